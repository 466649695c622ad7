/* The module perf_trace_context, through which a script asks for more about the sample that it is handling. */
#pragma once

#include "analysis/annotate/source_files.h"
#include "base/config.h"
#include "resolve/instructions.h"
#include "scripting/objects.h"
#include "scripting/packing.h"

struct script_context {
	const struct packed_sample *sample; /* NULL between samples */
	struct itrace *itrace;		    /* NULL once it is too late to change it */
	const struct config *config;
	py_object *handle; /* what scripts get as `context` */
	struct instruction_reader instructions;
	struct source_files sources;
};

/* There can be one at a time. A failure leaves an exception raised. */
void add_context_module(struct script_context *context, struct objects *objects);
void script_context_free(struct script_context *context);
