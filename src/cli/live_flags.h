/* The flags that `record`, `stat` and `top` share. */
#pragma once

#include "cli/flags.h"
#include "live/events/options.h"

/* Tables for FLAG_GROUP rows. */
struct live_flags {
	struct flag events[6];	 /* -e, --filter, -G, --all-user, --all-kernel */
	struct flag targets[7];	 /* -p, -t, -u, -a, -C, -i */
	struct flag control[3];	 /* -D, --control */
	struct flag sampling[9]; /* -F, -c, -g, --call-graph, -m, and those of cgroups and namespaces */
};

void live_flags_init(struct live_flags *flags, struct live_options *options);

/* A number with B, K, M, G or T. */
bool parse_size(const char *text, uint64_t *bytes);

/* For live_options.on_turn. */
void announce_turn(bool paused);
