/* The structs that sampled instructions touched, with the samples of each member, for the page's heat maps. */
#pragma once

#include "analysis/annotate/hits.h"
#include "export/html/page_input.h"
#include "text/json.h"

/* One that has no members of its own. */
struct heat_member {
	const char *name; /* "box.max.x" */
	const char *type;
	uint64_t offset, size, samples;
};

struct heat_map {
	uint32_t event;
	uint32_t line_size;
	const char *name;
	uint64_t size, samples;
	VEC(struct heat_member) members;
};

typedef VEC(struct heat_map) heat_maps;

/* Finds the types of the hits. A struct that has the layout of an earlier one is added to it. False without memory. */
MUST_CHECK bool heat_maps_add(heat_maps *maps, const struct hits *hits, const struct page_input *input);
void heat_maps_free(heat_maps *maps);

/* False when memory runs out. */
MUST_CHECK bool heat_maps_write(struct json *json, const heat_maps *maps, uint32_t event);
