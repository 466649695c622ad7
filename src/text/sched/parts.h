/* What the `sched` commands' texts share. Times are cut, not rounded. */
#pragma once

#include "text/sched/sched.h"

/* With six decimals, in `width` columns. */
void print_seconds(struct out *out, uint64_t time, int32_t width);
/* With three decimals, in `width` columns, and a space. An unknown time is 0. */
void print_milliseconds(struct out *out, uint64_t time, int32_t width);
/* "name[tid]" or "name[tid/pid]" */
void print_thread_label(struct out *out, const char *name, int32_t pid, int32_t tid);
/* Nothing unless events were lost. */
void print_lost_share(struct out *out, const struct tally *tally);
void print_timeline_summary(struct out *out, const struct timeline *timeline, bool by_state, int32_t label_width);
