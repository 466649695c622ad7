#include "text/feature_text.h"

#include <inttypes.h>

#include "file/pmu.h"
#include "text/attr_listing.h"
#include "text/event_group.h"
#include "text/units.h"

enum { COMPRESSION_ZSTD = 1, NS_PER_MICROSECOND = 1000 };

static void print_cpu_counts(struct out *out, struct cursor *in)
{
	uint32_t available = cursor_u32(in), online = cursor_u32(in);
	out_printf(out, "# nrcpus online : %" PRIu32 "\n# nrcpus avail : %" PRIu32 "\n", online, available);
}

static void print_total_memory(struct out *out, struct cursor *in)
{
	out_printf(out, "# total memory : %" PRIu64 " kB\n", cursor_u64(in));
}

/* perf marks a quote with a backslash. */
static void print_command_line(struct out *out, const struct recording *recording, struct cursor *in)
{
	out_text(out, "# cmdline : ");
	for (uint64_t left = cursor_argument_count(in, recording); next_entry(in, &left);) {
		const char *word = cursor_feature_string(in);
		for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
			out_name_bytes(out, word, (size_t)(quote - word));
			out_text(out, "\\'");
		}
		out_name(out, word, 0);
		out_char(out, ' ');
	}
	out_char(out, '\n');
}

static void print_event_descriptions(struct out *out, struct cursor *in)
{
	uint64_t left = cursor_u32(in);
	uint32_t attr_size = cursor_u32(in);
	while (next_entry(in, &left)) {
		struct attr attr;
		struct cursor attr_bytes = cursor_slice(in, attr_size);
		attr_read(&attr_bytes, &attr);
		uint32_t id_count = cursor_u32(in);
		const char *name = cursor_feature_string(in);
		struct words ids = cursor_words(in, id_count);

		out_text(out, "# event : name = ");
		out_name(out, name, 0);
		out_text(out, ", ");
		for (uint32_t i = 0; i < ids.count; i++)
			out_printf(out, "%s%" PRIu64, i ? ", " : ", id = { ", words_at(ids, i));
		out_text(out, ids.count ? " }" : "");
		print_attr(out, &attr, name, ATTR_STYLE_HEADER);
		out_char(out, '\n');
	}
}

static void print_pmu_mappings(struct out *out, struct cursor *in)
{
	uint64_t left = cursor_u32(in);
	out_text(out, left ? "# pmu mappings: " : "# pmu mappings: not available");
	while (next_entry(in, &left)) {
		uint32_t type = cursor_u32(in);
		print_feature_string(out, "", in, " = ");
		out_printf(out, "%" PRIu32 "%s", type, left ? ", " : "");
	}
	out_char(out, '\n');
}

static void print_groups(struct out *out, const struct recording *recording, struct cursor *in)
{
	(void)in; /* the reader has grouped the events already */
	vec_each(event, &recording->events.list) {
		if ((*event)->group_size > 1) {
			out_text(out, "# group: ");
			print_event_group(out, &recording->events, *event);
			out_char(out, '\n');
		}
	}
}

static void print_microseconds(struct out *out, uint64_t time)
{
	out_printf(out, "%" PRIu64 ".%06" PRIu64, time / NS_PER_SECOND, time % NS_PER_SECOND / NS_PER_MICROSECOND);
}

static void print_sample_times(struct out *out, struct cursor *in)
{
	uint64_t first = cursor_u64(in), last = cursor_u64(in);
	out_text(out, "# time of first sample : ");
	print_microseconds(out, first);
	out_text(out, "\n# time of last sample : ");
	print_microseconds(out, last);
	out_printf(out, "\n# sample duration : %10.3f ms\n", (double)(last - first) / 1e6);
}

static void print_clock_frequency(struct out *out, struct cursor *in)
{
	uint64_t resolution = cursor_u64(in);
	out_printf(out, "# clockid frequency: %g MHz\n", resolution ? NS_PER_MICROSECOND / (double)resolution : 0);
}

static void print_directory_version(struct out *out, struct cursor *in)
{
	out_printf(out, "# directory data version : %" PRIu64 "\n", cursor_u64(in));
}

static void print_compression(struct out *out, struct cursor *in)
{
	cursor_u32(in); /* version */
	uint32_t method = cursor_u32(in), level = cursor_u32(in), ratio = cursor_u32(in);
	out_printf(out, "# compressed : %s, level = %" PRIu32 ", ratio = %" PRIu32 "\n",
		   method == COMPRESSION_ZSTD ? "Zstd" : "Unknown", level, ratio);
}

static void print_capabilities(struct out *out, const char *pmu, struct cursor capabilities)
{
	uint64_t left = cursor_u32(&capabilities);
	out_text(out, "# ");
	out_name(out, pmu, 0);
	out_text(out, left ? " pmu capabilities: " : " pmu capabilities: not available");
	while (next_entry(&capabilities, &left)) {
		print_feature_string(out, "", &capabilities, "=");
		print_feature_string(out, "", &capabilities, left ? ", " : "");
	}
	out_char(out, '\n');
}

static void print_cpu_capabilities(struct out *out, struct cursor *in)
{
	print_capabilities(out, "cpu", take_pmu_capabilities(in));
}

static void print_pmu_capabilities(struct out *out, const struct recording *recording, struct cursor *in)
{
	for (uint64_t left = cursor_u32(in); next_entry(in, &left);) {
		struct cursor capabilities = take_pmu_capabilities(in);
		print_capabilities(out, cursor_feature_string(in), capabilities);
	}
	const char *max_precise = pmu_capability(recording, "max_precise");
	if (max_precise && same_text(max_precise, "0") && has_pmu(recording, "ibs_op"))
		out_text(out, "# AMD systems uses ibs_op// PMU for some precise events, e.g.: cycles:p, "
			      "see the 'perf list' man page for further details.\n");
}

static void print_reference_time(struct out *out, struct cursor *in)
{
	static const char *const clocks[] = { "realtime",
					      "monotonic", [4] = "monotonic_raw", [7] = "boottime", [11] = "tai" };
	cursor_u32(in); /* version */
	uint32_t clock = cursor_u32(in);
	uint64_t wall_time = cursor_u64(in), clock_time = cursor_u64(in);
	const char *name = NAME_AT(clocks, clock, "(not found)");

	out_printf(out, "# clockid: %s (%" PRIu32 ")\n# reference time: ", name, clock);
	print_local_time(out, "%F %T", (int64_t)(wall_time / NS_PER_SECOND));
	out_printf(out, ".%06" PRIu64 " = ", wall_time % NS_PER_SECOND / NS_PER_MICROSECOND);
	print_microseconds(out, wall_time);
	out_printf(out, " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n", clock_time / NS_PER_SECOND,
		   clock_time % NS_PER_SECOND, name);
}

static void print_elf_machine(struct out *out, struct cursor *in)
{
	uint32_t machine = cursor_u32(in), flags = cursor_u32(in);
	out_printf(out, "# e_machine : %" PRIu32 "\n#   e_flags : %" PRIu32 "\n", machine, flags);
}

static void print_cache_line_size(struct out *out, struct cursor *in)
{
	out_printf(out, "# cacheline size: %" PRIu32 "\n", cursor_u32(in));
}

struct feature_style {
	const char *name;
	feature_printer *print;
	joint_feature_printer *print_jointly;
	const char *label; /* of a feature that is one string */
	const char *line;  /* of a feature whose presence says all */
	bool lengthy;
};

#define FEATURE(id, ...) [FEATURE_##id] = { #id, __VA_ARGS__ }
static const struct feature_style styles[FEATURE_KNOWN_END] = {
	FEATURE(TRACING_DATA, NULL),
	FEATURE(BUILD_ID, NULL),
	FEATURE(HOSTNAME, .label = "# hostname : "),
	FEATURE(OSRELEASE, .label = "# os release : "),
	FEATURE(VERSION, .label = "# perf version : "),
	FEATURE(ARCH, .label = "# arch : "),
	FEATURE(NRCPUS, print_cpu_counts),
	FEATURE(CPUDESC, .label = "# cpudesc : "),
	FEATURE(CPUID, .label = "# cpuid : "),
	FEATURE(TOTAL_MEM, print_total_memory),
	FEATURE(CMDLINE, .print_jointly = print_command_line),
	FEATURE(EVENT_DESC, print_event_descriptions),
	FEATURE(CPU_TOPOLOGY, .print_jointly = print_cpu_topology, .lengthy = true),
	FEATURE(NUMA_TOPOLOGY, print_numa_topology, .lengthy = true),
	FEATURE(BRANCH_STACK, .line = "# contains samples with branch stack\n"),
	FEATURE(PMU_MAPPINGS, print_pmu_mappings),
	FEATURE(GROUP_DESC, .print_jointly = print_groups),
	FEATURE(AUXTRACE, .line = "# contains AUX area data (e.g. instruction trace)\n"),
	FEATURE(STAT, .line = "# contains stat data\n"),
	FEATURE(CACHE, print_caches, .lengthy = true),
	FEATURE(SAMPLE_TIME, print_sample_times),
	FEATURE(MEM_TOPOLOGY, print_memory_topology, .lengthy = true),
	FEATURE(CLOCKID, print_clock_frequency),
	FEATURE(DIR_FORMAT, print_directory_version),
	FEATURE(BPF_PROG_INFO, .print_jointly = print_bpf_programs),
	FEATURE(BPF_BTF, print_btf_ids),
	FEATURE(COMPRESSED, print_compression),
	FEATURE(CPU_PMU_CAPS, print_cpu_capabilities),
	FEATURE(CLOCK_DATA, print_reference_time),
	FEATURE(HYBRID_TOPOLOGY, print_hybrid_topology, .lengthy = true),
	FEATURE(PMU_CAPS, .print_jointly = print_pmu_capabilities),
	FEATURE(CPU_DOMAIN_INFO, print_scheduler_domains, .lengthy = true),
	FEATURE(E_MACHINE, print_elf_machine),
	FEATURE(CLN_SIZE, print_cache_line_size),
};

const char *feature_name(uint64_t feature)
{
	return feature < COUNT_OF(styles) ? styles[feature].name : NULL;
}

static void print_contents(struct out *out, const struct recording *recording, const struct feature_style *style,
			   struct span bytes)
{
	AUTO(out_free) struct out text = { 0 };
	struct cursor in = cursor_over(bytes, recording->big_endian);
	if (style->print)
		style->print(&text, &in);
	else if (style->print_jointly)
		style->print_jointly(&text, recording, &in);
	else if (style->label)
		print_feature_string(&text, style->label, &in, "\n");

	if (cursor_overran(&in))
		notes_add(recording->notes, NOTE_DAMAGE, "%s: the header's %s section is cut short, so it is not shown",
			  recording->path, style->name);
	else
		out_append(out, &text);
}

void print_feature(struct out *out, const struct recording *recording, uint64_t feature, struct span bytes, bool full)
{
	if (!feature_name(feature))
		return;
	const struct feature_style *style = &styles[feature];
	/* An empty section is one that the recorder could not fill, or the mark that ends a pipe's features. */
	if (!bytes.size && (recording->piped || !style->line))
		return;
	if (style->line)
		out_text(out, style->line);
	else if (style->lengthy && !full)
		out_printf(out, "# %s info available, use -I to display\n", style->name);
	else
		print_contents(out, recording, style, bytes);
}
