/*
 * A breakdown whose items are things that an instruction did: a load from some level, a mispredicted branch. Workers
 * count them by frame. After each recording the frames become sites, which is how every section leads to code.
 */
#pragma once

#include "export/html/page_input.h"
#include "export/html/section_cells.h"
#include "export/html/spots.h"

enum { ITEM_TEXTS = 2, ITEM_NUMBERS = 5 };

/* An item as a worker sees it. */
struct counted_item {
	union {
		uint64_t source;	  /* whatever the section's texts are made from */
		const char *const *texts; /* or the texts themselves */
	};
	const struct frame *frame; /* or NULL */
	uint32_t event;
	uint16_t has_skid;
	uint16_t numbers[ITEM_NUMBERS];
};

/* One worker's. Zeroed, it is empty. */
struct section_counter {
	struct breakdown_counter counter;
	VEC(uint64_t) weights; /* by item: what the heat of its spot is made from */
};

struct section_item {
	const char *texts[ITEM_TEXTS]; /* from page_keep(), or NULL */
	int32_t site;
	uint32_t numbers[ITEM_NUMBERS];
};

/* page/details.js describes the columns. */
struct section_kind {
	const char *name;
	const char *texts[ITEM_TEXTS], *numbers[ITEM_NUMBERS]; /* the names of those in use */
	/* Completes an item that has the counted one's site and numbers. False leaves it out. May be NULL. */
	bool (*describe)(struct section_item *item, const struct counted_item *counted, struct page_texts *texts);
	bool by_binary; /* as in a breakdown: the sampled function is of no use to it */
};

struct listed_item {
	struct section_item is;
	uint32_t id; /* among the section's `items` */
};

typedef VEC(struct listed_item) listed_items;

/* Zeroed, it is empty. */
struct section {
	struct breakdown breakdown;
	struct interner items;

	/* Once it is finished. */
	listed_items listed;
	struct section_cells built;
};

/* The number of an item, which is added if it is new. INTERN_FAILED when memory runs out. */
uint32_t section_enter(struct section_counter *counter, const struct counted_item *item);
MUST_CHECK enum sift_status section_count(struct section_counter *counter, const struct counted_sample *sample,
					  const struct counted_item *item, uint64_t amount, uint64_t weight,
					  struct sift_error *err);
/* Adds a spot for each item. Those of one `number` and event have one measure. False when memory runs out. */
MUST_CHECK bool section_list_spots(const struct section_counter *counter, uint32_t number, bool sampled,
				   struct spots *spots);
void section_counter_free(struct section_counter *counter);

/* Once the spots have their sites. */
MUST_CHECK enum sift_status section_merge(struct section *section, const struct section_kind *kind,
					  const struct section_counter *counter, const struct spots *spots,
					  struct page_texts *texts, struct sift_error *err);
/* After the last recording. Several may be finished at once. */
MUST_CHECK enum sift_status section_finish(struct section *section, const struct section_kind *kind,
					   const struct page_stacks *stacks, struct sift_error *err);
void section_write(struct json *json, const struct section *section, const struct section_kind *kind,
		   const struct page_stacks *stacks);
void section_free(struct section *section);
