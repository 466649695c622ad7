/* Writes JSON through yajl. A failure is remembered by the output, so a writer checks once, with out_flush(). */
#pragma once

#include "base/out.h"

struct json {
	struct yajl_gen_t *generator;
	struct out *out;
};

/* False when memory runs out. */
MUST_CHECK bool json_start(struct json *json, struct out *out);
void json_free(struct json *json);

/* In an object, `key` names the value. Elsewhere it is NULL. */
void json_open_object(struct json *json, const char *key);
void json_close_object(struct json *json);
void json_open_array(struct json *json, const char *key);
void json_close_array(struct json *json);

/* The text must be valid UTF-8, as out_unicode_name() makes it. NULL gives null. */
void json_text(struct json *json, const char *key, const char *text);
/* The same for a name from a binary. One that has a brief form is an array of both. */
void json_name(struct json *json, const char *key, const char *name);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);
/* Writes a time in milliseconds, with all six decimals. */
void json_nanoseconds(struct json *json, const char *key, uint64_t nanoseconds);
void json_bool(struct json *json, const char *key, bool value);

/* An array that runs `write`, which may use `i`, for each of `count` rows. */
#define JSON_COLUMN(json, key, count, write)                                                                           \
	do {                                                                                                           \
		json_open_array(json, key);                                                                            \
		for (size_t i = 0; i < (count); i++)                                                                   \
			write;                                                                                         \
		json_close_array(json);                                                                                \
	} while (0)
