#include "support/traced.h"

#include <stdio.h>

enum { FIRST_ID = 300, COMMON_SIZE = 8, MOST_FIELDS = 16, PAYLOAD_ROOM = 1024 };

struct built_field {
	const char *name;
	uint32_t offset, item_size, count;
	bool is_text, is_dynamic;
};

struct built_format {
	const char *system, *text;
	uint32_t event, size;
	struct built_field fields[MOST_FIELDS];
};

static void pack_terminated(struct packer *packer, const char *text)
{
	pack_bytes(packer, (struct span){ (const uint8_t *)text, strlen(text) + 1 });
}

static void add_format(struct builder *builder, struct built_format format)
{
	assert_true(vec_append(&builder->formats, format));
	struct packer *data = build_feature(builder, FEATURE_TRACING_DATA);
	data->out.size = 0;
	pack_terminated(data, "\x17\x08\x44tracing0.5");
	pack_u8(data, data->big_endian);
	pack_u8(data, 8);
	pack_u32(data, 4096);
	/* perf refuses a file without it. */
	static const char page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				   "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				   "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";
	pack_terminated(data, "header_page");
	pack_u64(data, strlen(page));
	pack_bytes(data, (struct span){ (const uint8_t *)page, strlen(page) });
	pack_terminated(data, "header_event");
	pack_u64(data, 0);
	pack_u32(data, 0);
	pack_u32(data, (uint32_t)builder->formats.count);
	vec_each(each, &builder->formats) {
		pack_terminated(data, each->system);
		pack_u32(data, 1);
		pack_u64(data, strlen(each->text));
		pack_bytes(data, (struct span){ (const uint8_t *)each->text, strlen(each->text) });
	}
	pack_u32(data, 0);
	pack_u32(data, 0);
}

void build_trace_format(struct builder *builder, const char *system, const char *text)
{
	add_format(builder, (struct built_format){ system, text });
}

static uint32_t size_of_type(const char *type)
{
	if (strstr(type, "__data_loc"))
		return 4;
	if (strchr(type, '*') || strstr(type, "long") || strstr(type, "64") || strstr(type, "size_t"))
		return 8;
	if (strstr(type, "short") || strstr(type, "16"))
		return 2;
	return strstr(type, "char") || strstr(type, "u8") || strstr(type, "bool") ? 1 : 4;
}

/* Gives its line of the format. */
static const char *lay_out(const char *declaration, struct built_format *format, struct built_field *field)
{
	const char *name = strrchr(declaration, ' ') + 1, *bracket = strchr(name, '[');
	const char *type = textf("%.*s", (int)(name - declaration), declaration);
	field->name = textf("%.*s", (int)strcspn(name, "["), name);
	field->item_size = size_of_type(type);
	field->count = bracket ? (uint32_t)strtoul(bracket + 1, NULL, 10) : 1;
	field->is_dynamic = strstr(type, "__data_loc");
	field->is_text = strstr(type, "char") && (bracket || field->is_dynamic);
	field->offset = (uint32_t)round_up(format->size, field->item_size);
	format->size = field->offset + field->item_size * field->count;
	return textf("\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", declaration, field->offset,
		     field->item_size * field->count, type[0] != 'u' && !strchr(type, '*'));
}

uint32_t build_tracepoint(struct builder *builder, const char *name, const char *fields, const char *print,
			  uint64_t more_fields)
{
	size_t system_length = strcspn(name, ":");
	struct built_format format = { textf("%.*s", (int)system_length, name), .size = COMMON_SIZE };
	format.event = build_event(builder, name, .type = EVENT_TRACEPOINT, .config = FIRST_ID + builder->events.count,
				   .sample_type = USUAL_FIELDS | SAMPLE_RAW | more_fields);
	const char *lines = "";
	char *rest = (char *)textf("%s", fields);
	for (struct built_field *field = format.fields; rest; field++) {
		const char *declaration = strsep(&rest, ";");
		lines = textf("%s%s", lines, lay_out(declaration + strspn(declaration, " "), &format, field));
	}
	format.text = textf("name: %s\nID: %u\nformat:\n"
			    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n%s\nprint fmt: %s\n",
			    name + system_length + 1, FIRST_ID + format.event, lines, print);
	add_format(builder, format);
	return format.event;
}

static void put_number(const struct builder *builder, uint8_t *at, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		at[builder->records.big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static void put_field(const struct builder *builder, const struct built_field *field, char *value, uint8_t *payload,
		      size_t *size)
{
	uint8_t *at = payload + field->offset;
	size_t length = strlen(value) + 1;
	if (field->is_dynamic) {
		put_number(builder, at, length << 16 | *size, 4);
		memcpy(payload + *size, value, length);
		*size += length;
	} else if (field->is_text) {
		memcpy(at, value, MIN(length, field->count));
	} else {
		for (; value; at += field->item_size)
			put_number(builder, at, strtoull(strsep(&value, ","), NULL, 0), field->item_size);
	}
}

struct span payload_of(const struct builder *builder, uint32_t event, const char *format, ...)
{
	char words[PAYLOAD_ROOM / 2];
	va_list arguments;
	va_start(arguments, format);
	assert_in_range(vsnprintf(words, sizeof words, format, arguments), 0, sizeof words - 1);
	va_end(arguments);

	const struct built_format *layout = builder->formats.items;
	while (layout->event != event)
		layout++;
	uint8_t payload[PAYLOAD_ROOM] = { 0 };
	size_t size = layout->size;
	put_number(builder, payload, FIRST_ID + event, 2);
	for (char *rest = words; rest && *rest;) {
		char *value = strsep(&rest, " ");
		const char *name = strsep(&value, "=");
		const struct built_field *field = layout->fields;
		while (field->name && !same_text(field->name, name))
			field++;
		assert_non_null(field->name);
		put_field(builder, field, value, payload, &size);
	}
	/* With its length in front, a payload fills whole words. */
	size = round_up(size + 4, 8) - 4;
	return (struct span){ (const uint8_t *)arena_copy(test_arena(), payload, size), size };
}
