/* What is known of the standard libraries' own types. */
#pragma once

#include "types/type_reader.h"

/* Containers hold their elements as bytes, or point at a mere base of their nodes. */
struct erasure {
	const char *start; /* of the container's name */
	enum language language;
	bool is_value;	    /* the container itself stands for the real type; else its pointers lead to it */
	const char *nested; /* the typedef in it that names the real type; NULL for its first type argument */
};

/* `name` may be NULL, here and below. */
const struct erasure *erasure_of(enum language language, const char *name);
bool is_rust_library(const char *name, const char *crate);
/* Whether all its members have names that C and C++ keep for the library. */
bool has_reserved_members(const struct data_type *type);
