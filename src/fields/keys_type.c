/* The sort keys that name the data type behind a sampled instruction. */
#include <errno.h>

#include "fields/sort_key.h"
#include "file/features.h"
#include "types/data_type.h"

/* Starts the label with the type's name. */
static struct named_access describe_access(struct out *text, const struct key_input *input)
{
	struct named_access access = { "" };
	if (!type_finder_name_access(input->settings->types, input->frame->object, input->frame->address,
				     input_has_skid(input), &access))
		text->failure = ENOMEM;
	out_name(text, access.type, 0);
	return access;
}

static void describe_type(struct out *text, const struct key_input *input)
{
	describe_access(text, input);
}

static void describe_type_offset(struct out *text, const struct key_input *input)
{
	struct named_access access = describe_access(text, input);
	if (!access.member)
		return;
	if (*access.origin) {
		out_char(text, ' ');
		out_name(text, access.origin, 0);
		return;
	}
	out_text(text, " +");
	out_hex_prefixed(text, access.offset);
	out_text(text, " (");
	out_name(text, access.member[0] ? access.member : "no field", 0);
	out_char(text, ')');
}

static void describe_member(struct out *text, const struct key_input *input)
{
	size_t start = text->size;
	struct named_access access = describe_access(text, input);
	text->size = start;
	out_name(text, !access.member ? "(unknown)" : *access.origin ? access.origin : access.member, 0);
}

static void describe_direction(struct out *text, const struct key_input *input)
{
	const struct data_access *access = type_finder_sampled_access(input->settings->types, input->frame->object,
								      input->frame->address, input_has_skid(input));
	if (!access)
		text->failure = ENOMEM;
	else
		out_text(text, access->reads ? access->writes ? "update" : "read" : access->writes ? "write" : "N/A");
}

static void describe_type_cache_line(struct out *text, const struct key_input *input)
{
	struct named_access access = describe_access(text, input);
	out_text(text, ": cache-line ");
	out_unsigned(text, access.offset / recorded_cache_line_size(input->settings->recording), 0);
}

const struct sort_key type_keys[] = {
	{ "type", "Data Type", SUBJECT_CODE, KEY_RAGGED | KEY_ACCESS, .describe = describe_type, .field = "type" },
	{ "typeoff", "Data Type Offset", SUBJECT_CODE, KEY_RAGGED | KEY_ACCESS, .describe = describe_type_offset },
	{ "typecln", "Data Type Cacheline", SUBJECT_CODE, KEY_RAGGED | KEY_ACCESS,
	  .describe = describe_type_cache_line },
	{ "member", "Member", SUBJECT_CODE, KEY_RAGGED | KEY_ACCESS, .describe = describe_member, .field = "member" },
	{ "access", "Access", SUBJECT_CODE, KEY_ACCESS, .describe = describe_direction },
	{ 0 },
};
