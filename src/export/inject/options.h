/* What is to change in a recording. */
#pragma once

#include "engine/session.h"

enum build_id_scope { NO_BINARIES, SAMPLED_BINARIES, ALL_BINARIES };

/* Zeroed, it asks for a plain copy. */
struct inject_options {
	struct session_options session; /* its filters cut; a given `itrace` turns a trace into samples */
	bool strips;			/* of all that the trace's samples do not need */
	bool converts_stacks;
	const char *jit_folder; /* NULL to leave JIT code alone; else where it goes if its dump is not in place */
	enum build_id_scope build_ids;
	bool build_ids_in_maps;
	const char *known_build_ids; /* "ID PATH,..." or "file://LIST"; or NULL */
};
