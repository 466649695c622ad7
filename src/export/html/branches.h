/* How the branches at each address went, from branch stacks or from the branch samples of a trace. */
#pragma once

#include "export/html/page_input.h"
#include "resolve/visit.h"
#include "text/json.h"

struct branch_sums {
	uint64_t count, taken, mispredicted;
	bool predictions; /* the hardware said whether it predicted one */
	bool outcomes;	  /* it records branches that fall through too */
};

struct branch_site {
	const struct frame *frame; /* NULL once its recording is closed */
	uint32_t event;		   /* the recording's in a counter, else the collapsed stacks's */
	struct branch_sums sums;

	/* These are unset in a counter. Only the worst have a source. */
	const char *function, *binary, *source;
	uint64_t address, offset;
};

/* Zeroed, it is empty. Each worker counts into its own, and the page has one for the result. */
struct branch_sites {
	VEC(struct branch_site) list;
	struct table by_frame; /* in a counter: the index plus one, by frame and event */
};

/* These give false when memory runs out. */
MUST_CHECK bool branch_sites_count(struct branch_sites *counter, const struct visit *visit);
MUST_CHECK bool branch_sites_take(struct branch_sites *sites, const struct branch_sites *counter,
				  const struct page_input *input);
/* After an input's last counter: sums and ranks the sites, and looks up the sources of the worst. */
void branch_sites_settle(struct branch_sites *sites, const struct page_input *input);
void branch_sites_free(struct branch_sites *sites);

/* False when memory runs out. */
MUST_CHECK bool branch_sites_write(struct json *json, const struct branch_sites *sites, uint32_t event);
