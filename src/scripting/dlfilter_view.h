/* What a filter can see of one sample, and the functions through which it asks. */
#pragma once

#include "resolve/instructions.h"
#include "scripting/dlfilter_abi.h"

/* Zeroed, it is ready. Filters get it as their context. */
struct dl_view {
	char **arguments;
	size_t argument_count;
	const struct visit *visit; /* NULL between samples */

	struct dl_sample sample;
	struct dl_place at_ip, at_addr;
	uint64_t attr[ATTR_KNOWN_SIZE / sizeof(uint64_t)];
	VEC(uint64_t) words;	/* the sample's arrays, aligned and in the host's byte order */
	struct table build_ids; /* by object */
	struct instruction_reader instructions;
	struct arena arena;
};

extern const struct dl_services dl_services;

/* False when memory runs out. */
MUST_CHECK bool dl_view_show(struct dl_view *view, const struct visit *visit);
void dl_view_free(struct dl_view *view);
