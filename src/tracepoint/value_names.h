/* The names that a tracepoint's print format gives to the bits or the values of its fields. */
#pragma once

#include "tracepoint/fields.h"

struct value_name {
	const char *field;
	const char *delimiter; /* between the names of bits; NULL if whole values are named */
	bool is_first;	       /* of its list */
	uint64_t value;
	const char *name;
};

typedef void value_name_receiver(void *context, const struct value_name *name);

void list_value_names(const struct trace_fields *fields, value_name_receiver *receive, void *context);
