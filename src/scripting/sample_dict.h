/*
 * A sample as perf's dictionary, key for key and in its order. What samples share is built once, as a template. A
 * script gets copies, which cost little, so it may keep and change them.
 */
#pragma once

#include "scripting/objects.h"
#include "scripting/packing.h"

struct frame_template {
	py_object *entry, *symbol; /* the latter is borrowed from `symbols` */
	uint64_t ip;
};

/* Zeroed but for `objects`, it is ready. */
struct dict_maker {
	struct objects *objects;
	bool with_lines;		   /* a call chain's entries have sym_srcline */
	VEC(struct frame_template) frames; /* by frame id */
	struct table symbols;
	struct out scratch;
};

py_object *new_call_chain(struct dict_maker *maker, const struct packed_sample *sample);
/* Takes over `chain`. */
py_object *new_sample_dict(struct dict_maker *maker, const struct packed_sample *sample, py_object *chain);
void dict_maker_free(struct dict_maker *maker);
