/* The BPF programs that were loaded during the recording. Their functions are named by their BTF type data. */
#include <errno.h>
#include <inttypes.h>

#include "text/feature_text.h"

/* Offsets in the kernel's struct bpf_prog_info. Its pointers have become offsets into the data that follows it. */
enum {
	INFO_ID = 4,
	INFO_NAME = 64,
	INFO_FUNCTION_COUNT = 104,
	INFO_ADDRESSES = 112,
	INFO_LENGTHS = 120,
	INFO_BTF_ID = 128,
	INFO_FUNCTION_SIZE = 132,
	INFO_FUNCTIONS = 136,
	INFO_TAGS = 184,
};

enum { PROGRAM_NAME_SIZE = 16, TAG_SIZE = 8 };

/* A program or a blob of BTF. The text lists both by id. */
struct bpf_entry {
	uint32_t id;
	struct cursor body, arrays;
};

typedef VEC(struct bpf_entry) bpf_entries;

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct bpf_entry *)a)->id, ((const struct bpf_entry *)b)->id);
}

static struct cursor seek_to(struct cursor in, uint64_t position)
{
	cursor_seek(&in, position);
	return in;
}

static uint32_t u32_at(struct cursor in, uint64_t position)
{
	in = seek_to(in, position);
	return cursor_u32(&in);
}

/* The array that the pointer at `field` leads to. */
static struct cursor program_array(const struct bpf_entry *program, uint32_t field)
{
	struct cursor pointer = seek_to(program->body, field);
	uint64_t position = cursor_u64(&pointer);
	return seek_to(program->arrays, cursor_overran(&pointer) ? UINT64_MAX : position);
}

static struct bpf_entry take_program(struct cursor *in)
{
	uint32_t info_size = cursor_u32(in), arrays_size = cursor_u32(in);
	cursor_u64(in); /* which arrays are present */
	struct cursor info = cursor_slice(in, info_size);
	return (struct bpf_entry){ u32_at(info, INFO_ID), info, cursor_slice(in, arrays_size) };
}

static struct bpf_entry take_btf(struct cursor *in)
{
	uint32_t id = cursor_u32(in);
	return (struct bpf_entry){ id, cursor_slice(in, cursor_u32(in)) };
}

static void take_sorted(struct out *out, struct cursor *in, struct bpf_entry (*take)(struct cursor *),
			bpf_entries *entries)
{
	for (uint64_t left = cursor_u32(in); next_entry(in, &left);)
		if (!vec_append(entries, take(in)))
			out->failure = ENOMEM;
	vec_sort(entries, compare_ids);
}

/* Takes one BTF type, with the members that follow it, and gives the offset of its name. */
static uint32_t take_btf_type(struct cursor *in)
{
	enum {
		INT = 1,
		ARRAY = 3,
		STRUCT,
		UNION,
		ENUM,
		PROTOTYPE = 13,
		VARIABLE,
		SECTION,
		DECLARATION_TAG = 17,
		ENUM64 = 19,
		KINDS = 32
	};
	static const uint8_t tail_size[KINDS] = { [INT] = 4, [ARRAY] = 12, [VARIABLE] = 4, [DECLARATION_TAG] = 4 };
	static const uint8_t member_size[KINDS] = {
		[STRUCT] = 12, [UNION] = 12, [ENUM] = 8, [PROTOTYPE] = 8, [SECTION] = 12, [ENUM64] = 12
	};
	uint32_t name = cursor_u32(in), info = cursor_u32(in);
	uint64_t kind = bit_field(info, 24, 5);
	cursor_skip(in, sizeof(uint32_t) + tail_size[kind] + member_size[kind] * bit_field(info, 0, 16));
	return name;
}

static const char *btf_type_name(struct cursor btf, uint64_t type)
{
	enum { HEADER_SIZE = 4, TYPES = 8, STRINGS = 16 };
	uint64_t header_size = u32_at(btf, HEADER_SIZE), name = 0;
	struct cursor types = seek_to(btf, header_size + u32_at(btf, TYPES));
	while (next_entry(&types, &type))
		name = take_btf_type(&types);
	struct cursor text = seek_to(btf, header_size + u32_at(btf, STRINGS) + name);
	return cursor_overran(&types) ? "" : cursor_cstring(&text);
}

static const char *function_name(const struct bpf_entry *program, const struct bpf_entry *btf, uint32_t index)
{
	if (btf) {
		struct cursor functions = program_array(program, INFO_FUNCTIONS);
		cursor_skip(&functions, (uint64_t)index * u32_at(program->body, INFO_FUNCTION_SIZE) + sizeof(uint32_t));
		return btf_type_name(btf->body, cursor_u32(&functions));
	}
	struct cursor name = seek_to(program->body, INFO_NAME);
	return u32_at(program->body, INFO_FUNCTION_COUNT) == 1 ? cursor_padded_string(&name, PROGRAM_NAME_SIZE) : "F";
}

static void print_program(struct out *out, const struct bpf_entry *program, const bpf_entries *all_btf)
{
	struct bpf_entry wanted = { u32_at(program->body, INFO_BTF_ID) };
	const struct bpf_entry *btf =
		all_btf->count ? bsearch(&wanted, all_btf->items, all_btf->count, sizeof wanted, compare_ids) : NULL;
	struct cursor address_bytes = program_array(program, INFO_ADDRESSES);
	struct words addresses = cursor_words(&address_bytes, u32_at(program->body, INFO_FUNCTION_COUNT));
	struct cursor lengths = program_array(program, INFO_LENGTHS), tags = program_array(program, INFO_TAGS);

	out_printf(out, "# bpf_prog_info %" PRIu32 ":%s", program->id, addresses.count == 1 ? "" : "\n");
	for (uint32_t i = 0; i < addresses.count; i++) {
		if (addresses.count > 1)
			out_printf(out, "# \tsub_prog %" PRIu32 ":", i);
		out_text(out, " bpf_prog_");
		for (uint32_t byte = 0; byte < TAG_SIZE; byte++)
			out_hex_zeros(out, cursor_u8(&tags), 2);
		const char *name = function_name(program, btf, i);
		out_text(out, *name ? "_" : "");
		out_name(out, name, 0);
		out_printf(out, " addr 0x%" PRIx64 " size %" PRIu32 "\n", words_at(addresses, i), cursor_u32(&lengths));
	}
}

void print_bpf_programs(struct out *out, const struct recording *recording, struct cursor *in)
{
	AUTO_VEC bpf_entries programs = { 0 };
	AUTO_VEC bpf_entries all_btf = { 0 };
	struct cursor btf_section = feature_cursor(recording, FEATURE_BPF_BTF);
	take_sorted(out, in, take_program, &programs);
	take_sorted(out, &btf_section, take_btf, &all_btf);
	if (!programs.count)
		out_text(out, "# bpf_prog_info empty\n");
	vec_each(program, &programs)
		print_program(out, program, &all_btf);
}

void print_btf_ids(struct out *out, struct cursor *in)
{
	AUTO_VEC bpf_entries all_btf = { 0 };
	take_sorted(out, in, take_btf, &all_btf);
	if (!all_btf.count)
		out_text(out, "# btf info empty\n");
	vec_each(btf, &all_btf)
		out_printf(out, "# btf info of id %" PRIu32 "\n", btf->id);
}
