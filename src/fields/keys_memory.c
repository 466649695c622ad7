/* The sort keys for what a sample says of one operation: its cost, its kind and the data that it touched. */
#include "fields/data_source.h"
#include "fields/key_parts.h"
#include "fields/quantities.h"
#include "file/features.h"

#define DEFINE_NUMBER(id, name, value, ...)                                                                            \
	static uint64_t number_of_##name(const struct key_input *input)                                                \
	{                                                                                                              \
		const struct sample *sample = &input->visit->sample;                                                   \
		return value;                                                                                          \
	}
LATENCIES(DEFINE_NUMBER)

/* A "global" key groups as its local one does, but shows the sum over the row. */
static void print_sum(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	(void)settings;
	out_unsigned(out, value->number * value->samples, 0);
}

static uint64_t data_source_variant(const struct key_input *input)
{
	return input->visit->sample.data_src;
}

#define DEFINE_DATA_SOURCE_PART(part)                                                                                  \
	static void describe_##part(struct out *text, const struct key_input *input)                                   \
	{                                                                                                              \
		print_memory_##part(text, input->visit->sample.data_src);                                              \
	}
#define BY_DATA_SOURCE(part) .describe = describe_##part, .variant = data_source_variant

DEFINE_DATA_SOURCE_PART(level)
DEFINE_DATA_SOURCE_PART(snoop)
DEFINE_DATA_SOURCE_PART(tlb)
DEFINE_DATA_SOURCE_PART(lock)
DEFINE_DATA_SOURCE_PART(blocked)

static uint64_t operation_variant(const struct key_input *input)
{
	const struct sample *sample = &input->visit->sample;
	return (uint64_t)sample->traced.mem_op << 8 | data_source_decode(sample->data_src).access;
}

static void describe_operation(struct out *text, const struct key_input *input)
{
	print_memory_op(text, input->visit->sample.data_src, input->visit->sample.traced.mem_op);
}

static uint64_t attributes_variant(const struct key_input *input)
{
	return input->visit->sample.traced.mem_aff;
}

static void describe_attributes(struct out *text, const struct key_input *input)
{
	print_memory_attributes(text, input->visit->sample.traced.mem_aff);
}

static uint64_t simd_variant(const struct key_input *input)
{
	const struct traced *traced = &input->visit->sample.traced;
	return (uint64_t)traced->simd << 8 | traced->predicate;
}

static void describe_simd(struct out *text, const struct key_input *input)
{
	const struct traced *traced = &input->visit->sample.traced;
	if (traced->simd != SIMD_NONE)
		out_printf(text, "[%c] %s", ".dpef"[traced->predicate], simd_kind_name(traced->simd));
}

static uint64_t number_of_cache_line(const struct key_input *input)
{
	uint64_t into = input->ip & (recorded_cache_line_size(input->settings->recording) - 1);
	const struct frame *data = input->frame;
	if (!data->symbol)
		return (data->object && data->object->kind == OBJECT_FILE ? data->address : input->ip) - into;
	/* A variable may start inside its first line. */
	uint64_t offset = data->address - data->symbol->start;
	return offset - MIN(into, offset);
}

/* perf marks lines that no map holds. */
static void describe_cache_line(struct out *text, const struct key_input *input)
{
	if (input->frame->object)
		describe_symbol(text, input);
	else
		out_text(text, "[X] ");
}

/* Equal addresses in the private memory of two processes are different lines. */
static uint64_t owner_of_cache_line(const struct key_input *input)
{
	struct map map = visit_place(input->visit, input->ip).map;
	bool shared = input->frame->mode == MODE_KERNEL || (map.flags & MAP_FLAG_SHARED);
	return (map.object ? (uint64_t)map.object->id + 1 : 0) << 32 |
	       (shared ? 0 : (uint32_t)input->visit->sample.pid);
}

static uint64_t number_of_physical_address(const struct key_input *input)
{
	return input->visit->sample.phys_addr;
}

static void print_physical_address(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	describe_mode(out, MODE_USER);
	print_address(out, value, settings);
}

static uint64_t data_page_size_variant(const struct key_input *input)
{
	return input->visit->sample.data_page_size;
}

static void describe_data_page_size(struct out *text, const struct key_input *input)
{
	describe_page_size(text, data_page_size_variant(input));
}

#define MEMORY KEY_MEMORY_MODE
#define ACCESS_FIELD(name) .field = name, .sample_type = SAMPLE_DATA_SRC
#define WIDE (MODE_MARK_WIDTH + ADDRESS_WIDTH)

#define SMALL_IF_TYPED_INT32 KEY_SMALL_NUMBER
#define SMALL_IF_TYPED_INT64 0
#define LATENCY_KEYS(name, title, getter, key_flags)                                                                   \
	{ "local_" name, "Local " title, .flags = key_flags, .number = getter },                                       \
		{ name, title, .flags = key_flags, .width = 12, .number = getter, .print = print_sum },
#define KEYS_OF_LATENCY(id, name, value, types, text, style, type, column_flags, title, ...)                           \
	LATENCY_KEYS(#name, title, number_of_##name, SMALL_IF_##type)

const struct sort_key memory_keys[] = {
	/* clang-format off */
	LATENCIES(KEYS_OF_LATENCY)
	LATENCY_KEYS("p_stage_cyc", "Pipeline Stage Cycle", number_of_retire_lat, KEY_SMALL_NUMBER)
	/* clang-format on */
	{ "simd", "Simd   ", .flags = KEY_RAGGED, .describe = describe_simd, .variant = simd_variant },
	{ "mem", "Memory access", .flags = MEMORY, .width = 39, BY_DATA_SOURCE(level), ACCESS_FIELD("mem_level") },
	{ "mem_op", "Operation", .flags = KEY_FITS, .describe = describe_operation, .variant = operation_variant,
	  ACCESS_FIELD("mem_op") },
	{ "mem_aff", "Attributes", .flags = KEY_FITS, .describe = describe_attributes, .variant = attributes_variant,
	  ACCESS_FIELD("mem_aff") },
	{ "symbol_daddr", "Data Symbol", SUBJECT_DATA, MEMORY | SYMBOL_KEY_FLAGS, BY_SYMBOL_OFFSET },
	{ "symbol_iaddr", "Code Symbol", SUBJECT_CODE, MEMORY | SYMBOL_KEY_FLAGS, .describe = describe_symbol,
	  .number = number_of_unknown_instruction, .print = print_unknown_symbol },
	{ "dso_daddr", "Data Object", SUBJECT_DATA, MEMORY | OBJECT_KEY_FLAGS, .describe = describe_object },
	{ "locked", "Locked", .flags = MEMORY, BY_DATA_SOURCE(lock) },
	{ "tlb", "TLB access", .flags = MEMORY, .width = 22, BY_DATA_SOURCE(tlb), ACCESS_FIELD("mem_tlb") },
	{ "snoop", "Snoop", .flags = MEMORY, .width = 12, BY_DATA_SOURCE(snoop), ACCESS_FIELD("mem_snoop") },
	{ "blocked", "Blocked", .flags = MEMORY | KEY_RAGGED, .width = 10, BY_DATA_SOURCE(blocked),
	  ACCESS_FIELD("mem_blocked") },
	{ "dcacheline", "Data Cacheline", SUBJECT_DATA, MEMORY | SYMBOL_KEY_FLAGS, .describe = describe_cache_line,
	  .number = number_of_cache_line, .print = print_symbol_offset, .hidden = owner_of_cache_line },
	{ "phys_daddr", "Data Physical Address", .flags = MEMORY, .width = WIDE, .number = number_of_physical_address,
	  .print = print_physical_address },
	{ "data_page_size", "Data Page Size", .flags = MEMORY, .width = WIDE, .describe = describe_data_page_size,
	  .variant = data_page_size_variant },
	{ 0 },
};
