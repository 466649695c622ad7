/* Calls the functions of a script, by perf's names for them and with perf's arguments. */
#pragma once

#include "scripting/context_module.h"
#include "scripting/sample_dict.h"
#include "scripting/tables.h"

struct handlers {
	py_object *globals; /* the script's; borrowed */
	struct objects objects;
	struct dict_maker maker;
	struct script_context context;
	struct table tracepoints; /* by their fields */
	struct arena arena;
	bool wants_tables;
	struct tables tables;
};

/* Each gives false if an exception has been raised. */
bool call_plain_handler(struct handlers *handlers, const char *name);
bool handle_parcel(struct handlers *handlers, const struct parcel *parcel);

/* Lets go of Python's objects. */
void handlers_free(struct handlers *handlers);

/* What the script has under a name that lasts, or NULL. The reference is borrowed. */
py_object *script_global(struct handlers *handlers, const char *name);
