#include <inttypes.h>

#include "text/attr_listing.h"
#include "text/dump_parts.h"
#include "text/feature_text.h"
#include "text/units.h"

static void print_attr_record(struct out *out, const struct recording *recording, struct cursor *in)
{
	struct attr attr;
	attr_read(in, &attr);
	const struct event *event = events_find(&recording->events, cursor_u64(in));
	print_attr(out, &attr, event ? event->name : NULL, ATTR_STYLE_HEADER);
}

static void print_id_index(struct out *out, struct cursor *in)
{
	enum { ENTRY_WORDS = 4, GUEST_WORDS = 2 };
	uint64_t count = cursor_u64(in);
	out_printf(out, " nr: %" PRIu64 "\n", count);
	struct words entries = cursor_words(in, MIN(count, UINT16_MAX) * ENTRY_WORDS);
	struct words guests = cursor_words(in, count * GUEST_WORDS);
	for (size_t i = 0; i < entries.count / ENTRY_WORDS; i++) {
		size_t at = i * ENTRY_WORDS;
		out_printf(out, " ... id: %" PRIu64 "  idx: %" PRIu64 "  cpu: %" PRId64 "  tid: %" PRId64,
			   words_at(entries, at), words_at(entries, at + 1), (int64_t)words_at(entries, at + 2),
			   (int64_t)words_at(entries, at + 3));
		if (guests.count)
			out_printf(out, "  machine_pid: %" PRId64 "  vcpu: %" PRIu64,
				   (int64_t)words_at(guests, i * GUEST_WORDS), words_at(guests, i * GUEST_WORDS + 1));
		out_char(out, '\n');
	}
}

static void print_thread_map(struct out *out, struct cursor *in)
{
	enum { COMM_SIZE = 16 };
	uint64_t left = cursor_u64(in);
	out_printf(out, " nr: %" PRIu64 " thread%s: ", left, left > 1 ? "s" : "");
	while (next_entry(in, &left)) {
		out_printf(out, "%" PRId32 "%s", (int32_t)cursor_u64(in), left ? ", " : "");
		cursor_skip(in, COMM_SIZE);
	}
	out_char(out, '\n');
}

static void list_cpu_mask(struct range_list *cpus, struct cursor *in)
{
	uint64_t left = cursor_u16(in);
	bool wide = cursor_u16(in) == sizeof(uint64_t);
	cursor_skip(in, wide ? sizeof(uint32_t) : 0);
	for (int64_t base = 0; next_entry(in, &left); base += wide ? 64 : 32)
		range_list_add_bits(cpus, wide ? cursor_u64(in) : cursor_u32(in), base);
}

static void list_cpu_range(struct range_list *cpus, struct cursor *in)
{
	if (cursor_u8(in))
		range_list_add(cpus, -1); /* any CPU */
	cursor_u8(in);
	for (int32_t cpu = cursor_u16(in), last = cursor_u16(in); cpu <= last; cpu++)
		range_list_add(cpus, cpu);
}

static void print_cpus(struct out *out, struct cursor *in)
{
	enum { FORM_LIST, FORM_MASK, FORM_RANGE };
	struct range_list cpus = { .out = out };
	uint16_t form = cursor_u16(in);
	if (form == FORM_LIST) {
		for (uint64_t left = cursor_u16(in); next_entry(in, &left);)
			range_list_add(&cpus, (int16_t)cursor_u16(in));
	} else if (form == FORM_MASK) {
		list_cpu_mask(&cpus, in);
	} else if (form == FORM_RANGE) {
		list_cpu_range(&cpus, in);
	}
	range_list_finish(&cpus);
	out_text(out, cpus.count ? "\n" : "failed to get cpumap from event\n");
}

static void print_cpu_map(struct out *out, struct cursor *in)
{
	out_text(out, ": ");
	print_cpus(out, in);
}

static void print_stat_config(struct out *out, struct cursor *in)
{
	enum { AGGREGATION, INTERVAL, SCALE, TERMS };
	uint64_t terms[TERMS] = { 0 };
	for (uint64_t left = cursor_u64(in); next_entry(in, &left);) {
		uint64_t tag = cursor_u64(in), value = cursor_u64(in);
		if (tag < TERMS)
			terms[tag] = value;
	}
	out_printf(out, "\n... aggr_mode %" PRIu64 "\n... scale     %" PRIu64 "\n... interval  %" PRIu64 "\n",
		   terms[AGGREGATION], terms[SCALE], terms[INTERVAL]);
}

static void print_stat(struct out *out, struct cursor *in)
{
	uint64_t id = cursor_u64(in);
	int32_t cpu = cursor_s32(in), thread = cursor_s32(in);
	uint64_t value = cursor_u64(in), enabled = cursor_u64(in), running = cursor_u64(in);
	out_printf(out, "\n... id %" PRIu64 ", cpu %" PRId32 ", thread %" PRId32 "\n", id, cpu, thread);
	out_printf(out, "... value %" PRIu64 ", enabled %" PRIu64 ", running %" PRIu64 "\n", value, enabled, running);
}

static void print_stat_round(struct out *out, struct cursor *in)
{
	uint64_t final = cursor_u64(in), time = cursor_u64(in);
	out_printf(out, "\n... time %" PRIu64 ", type %s\n", time, final ? "FINAL" : "INTERVAL");
}

static void print_event_update(struct out *out, struct cursor *in)
{
	uint64_t kind = cursor_u64(in), id = cursor_u64(in);
	out_printf(out, "\n... id:    %" PRIu64 "\n... ", id);
	if (kind == UPDATE_UNIT || kind == UPDATE_NAME) {
		out_text(out, kind == UPDATE_UNIT ? "unit:  " : "name:  ");
		out_name(out, cursor_cstring(in), 0);
		out_char(out, '\n');
	} else if (kind == UPDATE_SCALE) {
		union {
			uint64_t bits;
			double value;
		} scale = { cursor_u64(in) };
		out_printf(out, "scale: %f\n", scale.value);
	} else if (kind == UPDATE_CPUS) {
		print_cpus(out, in);
	} else {
		out_text(out, "unknown type\n");
	}
}

static void print_time_conversion(struct out *out, struct cursor *in)
{
	static const char *const words[] = { "Shift", "Multiplier", "Zero", "Cycles" };
	out_char(out, '\n');
	for (size_t i = 0; i < COUNT_OF(words) && cursor_left(in); i++)
		out_printf(out, "... Time %-10s %" PRIu64 "\n", words[i], cursor_u64(in));
	if (cursor_left(in)) {
		out_printf(out, "... Time Mask       %#" PRIx64 "\n", cursor_u64(in));
		uint8_t has_zero = cursor_u8(in), has_short = cursor_u8(in);
		out_printf(out, "... Cap Time Zero   %u\n... Cap Time Short  %u\n", has_zero, has_short);
	}
}

static void print_feature_record(struct out *out, const struct recording *recording, struct cursor *in)
{
	uint64_t feature = cursor_u64(in);
	struct span bytes = cursor_bytes(in, cursor_left(in));
	if (bytes.size && feature_name(feature)) {
		out_text(out, ", ");
		print_feature(out, recording, feature, bytes, true);
	}
}

static void print_bpf_metadata(struct out *out, struct cursor *in)
{
	enum { NAME_SIZE = 512, KEY_SIZE = 64, VALUE_SIZE = 256 };
	out_text(out, " prog ");
	out_name(out, cursor_padded_string(in, NAME_SIZE), 0);
	out_char(out, '\n');
	for (uint64_t i = 0, left = cursor_u64(in); next_entry(in, &left); i++) {
		out_printf(out, "  entry %" PRIu64 ": ", i);
		out_name(out, cursor_padded_string(in, KEY_SIZE), 20);
		out_text(out, " = ");
		out_name(out, cursor_padded_string(in, VALUE_SIZE), 0);
		out_char(out, '\n');
	}
}

static void print_cpu_schedstat(struct out *out, struct cursor *in)
{
	enum { NARROW_COUNTERS = 6, COUNTERS = 9 };
	cursor_u64(in); /* time */
	out_printf(out, "\ncpu%" PRIu32 " ", cursor_u32(in));
	cursor_u32(in); /* version */
	for (uint32_t i = 0; i < COUNTERS; i++)
		out_printf(out, "%" PRIu64 " ", i < NARROW_COUNTERS ? cursor_u32(in) : cursor_u64(in));
}

static void print_domain_schedstat(struct out *out, struct cursor *in)
{
	cursor_skip(in, sizeof(uint64_t) + sizeof(uint32_t)); /* time, cpu */
	uint64_t left = cursor_u16(in) >= FIRST_SCHEDSTAT_WITH_DOMAIN_NAMES ? 45 : 36;
	out_printf(out, "\ndomain%u ", cursor_u16(in));
	while (next_entry(in, &left))
		out_printf(out, "%" PRIu32 " ", cursor_u32(in));
}

static const struct {
	void (*print)(struct out *out, struct cursor *in);
	bool unhandled;
} styles[RECORD_TOOL_END] = {
	[RECORD_ID_INDEX] = { print_id_index },
	[RECORD_AUXTRACE_ERROR] = { NULL, true },
	[RECORD_THREAD_MAP] = { print_thread_map, true },
	[RECORD_CPU_MAP] = { print_cpu_map, true },
	[RECORD_STAT_CONFIG] = { print_stat_config, true },
	[RECORD_STAT] = { print_stat, true },
	[RECORD_STAT_ROUND] = { print_stat_round, true },
	[RECORD_EVENT_UPDATE] = { print_event_update },
	[RECORD_TIME_CONV] = { print_time_conversion, true },
	[RECORD_FINISHED_INIT] = { NULL, true },
	[RECORD_BPF_METADATA] = { print_bpf_metadata, true },
	[RECORD_SCHEDSTAT_CPU] = { print_cpu_schedstat, true },
	[RECORD_SCHEDSTAT_DOMAIN] = { print_domain_schedstat, true },
};

static bool is_used_by_script(uint32_t type)
{
	return type == RECORD_THREAD_MAP || type == RECORD_CPU_MAP || type == RECORD_STAT_CONFIG ||
	       type == RECORD_STAT || type == RECORD_STAT_ROUND;
}

void dump_tool_record(struct out *out, const struct dump_setting *setting, const struct record *record)
{
	const struct recording *recording = setting->recording;
	struct cursor in = record_body(record);
	if (record->type == RECORD_ATTR)
		print_attr_record(out, recording, &in);
	else if (record->type == RECORD_FEATURE)
		print_feature_record(out, recording, &in);
	else if (record->type == RECORD_FINISHED_ROUND)
		out_char(out, '\n');
	else if (styles[record->type].print)
		styles[record->type].print(out, &in);
	if (styles[record->type].unhandled && !(setting->for_script && is_used_by_script(record->type)))
		out_text(out, UNHANDLED);
}
