/*
 * Tracepoints in built recordings.
 *
 *	uint32_t waking = build_tracepoint(b, "sched:sched_waking", "char comm[16]; pid_t pid", "\"%d\", REC->pid", 0);
 *	build_sample(b, waking, .pid = 7, .raw = payload_of(b, waking, "comm=idler pid=%d", 8));
 */
#pragma once

#include "support/builder.h"

/*
 * `fields` are C declarations, which are laid out as on a 64-bit kernel; "__data_loc char[] name" is a string. The
 * event has USUAL_FIELDS, SAMPLE_RAW and `more_fields`. Gives its index.
 */
uint32_t build_tracepoint(struct builder *builder, const char *name, const char *fields, const char *print,
			  uint64_t more_fields);
/* From words such as pid=7, comm=make and args=1,0x20,3. Fields that are not named are zero. */
PRINTF_LIKE(3) struct span payload_of(const struct builder *builder, uint32_t event, const char *format, ...);
/* The tracing data of one tracepoint whose format is given whole. */
void build_trace_format(struct builder *builder, const char *system, const char *text);
