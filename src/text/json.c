#include "text/json.h"

#include <errno.h>
#include <yajl/yajl_gen.h>

#include "symbols/names/brief.h"

static void pass_on(void *out, const char *text, size_t size)
{
	out_bytes(out, text, size);
}

bool json_start(struct json *json, struct out *out)
{
	*json = (struct json){ yajl_gen_alloc(NULL), out };
	return json->generator && yajl_gen_config(json->generator, yajl_gen_print_callback, pass_on, out);
}

void json_free(struct json *json)
{
	if (json->generator)
		yajl_gen_free(TAKE(json->generator));
}

static void check(struct json *json, yajl_gen_status status)
{
	if (status != yajl_gen_status_ok && !json->out->failure)
		json->out->failure = EINVAL;
}

static yajl_gen generator_after_key(struct json *json, const char *key)
{
	if (key)
		check(json, yajl_gen_string(json->generator, (const unsigned char *)key, strlen(key)));
	return json->generator;
}

void json_open_object(struct json *json, const char *key)
{
	check(json, yajl_gen_map_open(generator_after_key(json, key)));
}

void json_close_object(struct json *json)
{
	check(json, yajl_gen_map_close(json->generator));
}

void json_open_array(struct json *json, const char *key)
{
	check(json, yajl_gen_array_open(generator_after_key(json, key)));
}

void json_close_array(struct json *json)
{
	check(json, yajl_gen_array_close(json->generator));
}

void json_text(struct json *json, const char *key, const char *text)
{
	yajl_gen generator = generator_after_key(json, key);
	check(json,
	      text ? yajl_gen_string(generator, (const unsigned char *)text, strlen(text)) : yajl_gen_null(generator));
}

void json_name(struct json *json, const char *key, const char *name)
{
	AUTO(out_free) struct out brief = { 0 };
	print_brief_name(&brief, name, "…");
	bool differs = !same_text(out_string(&brief), name) && brief.size;
	if (!differs) {
		json_text(json, key, name);
		return;
	}
	json_open_array(json, key);
	json_text(json, NULL, name);
	json_text(json, NULL, brief.data);
	json_close_array(json);
}

/* yajl would use sprintf, so it gets an empty number, for which it writes the separator, and the digits follow. */
static struct out *start_number(struct json *json, const char *key)
{
	check(json, yajl_gen_number(generator_after_key(json, key), "", 0));
	return json->out;
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	out_unsigned(start_number(json, key), value, 0);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
	out_signed(start_number(json, key), value, 0);
}

void json_nanoseconds(struct json *json, const char *key, uint64_t nanoseconds)
{
	enum { NS_PER_MILLISECOND = 1000000 };
	json_unsigned(json, key, nanoseconds / NS_PER_MILLISECOND);
	out_char(json->out, '.');
	out_unsigned_zeros(json->out, nanoseconds % NS_PER_MILLISECOND, 6);
}

void json_bool(struct json *json, const char *key, bool value)
{
	check(json, yajl_gen_bool(generator_after_key(json, key), value));
}
