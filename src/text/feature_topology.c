/* The features that only -I shows: how the recording machine's CPUs, caches and memory are laid out. */
#include <inttypes.h>

#include "text/feature_text.h"
#include "text/units.h"

/* Takes a list of CPU sets and prints each on a line. */
static void print_siblings(struct out *out, const char *label, struct cursor *in)
{
	for (uint64_t left = cursor_u32(in); next_entry(in, &left);)
		print_feature_string(out, label, in, "\n");
}

/* The section grew twice: first by each CPU's core and socket, then by dies. The text has dies before threads. */
void print_cpu_topology(struct out *out, const struct recording *recording, struct cursor *in)
{
	struct cursor counts = feature_cursor(recording, FEATURE_NRCPUS);
	uint32_t cpus = cursor_u32(&counts);
	AUTO(out_free) struct out threads = { 0 };

	print_siblings(out, "# sibling sockets : ", in);
	print_siblings(&threads, "# sibling threads : ", in);
	struct cursor places = cursor_slice(in, cursor_left(in) ? 8 * (uint64_t)cpus : 0);
	bool has_dies = cpus && cursor_left(in) >= 4;
	if (has_dies)
		print_siblings(out, "# sibling dies    : ", in);
	out_append(out, &threads);

	if (!cursor_left(&places))
		out_text(out, "# Core ID and Socket ID information is not available\n");
	for (uint32_t cpu = 0; cursor_left(&places); cpu++) {
		out_printf(out, "# CPU %" PRIu32 ": Core ID %" PRId32, cpu, cursor_s32(&places));
		if (has_dies)
			out_printf(out, ", Die ID %" PRId32, cursor_s32(in));
		out_printf(out, ", Socket ID %" PRId32 "\n", cursor_s32(&places));
	}
}

void print_numa_topology(struct out *out, struct cursor *in)
{
	for (uint64_t left = cursor_u32(in); next_entry(in, &left);) {
		uint32_t node = cursor_u32(in);
		uint64_t total = cursor_u64(in), unused = cursor_u64(in);
		out_printf(out,
			   "# node%" PRIu32 " meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB\n# node%" PRIu32,
			   node, total, unused, node);
		print_feature_string(out, " cpu list : ", in, "\n");
	}
}

void print_caches(struct out *out, struct cursor *in)
{
	cursor_u32(in); /* version */
	out_text(out, "# CPU cache info:\n");
	for (uint64_t left = cursor_u32(in); next_entry(in, &left);) {
		out_printf(out, "#  L%" PRIu32 " ", cursor_u32(in));
		cursor_skip(in, 3 * sizeof(uint32_t)); /* line size, sets, ways */
		out_name(out, cursor_feature_string(in), -15);
		out_char(out, ' ');
		out_name(out, cursor_feature_string(in), 8);
		print_feature_string(out, " [", in, "]\n");
	}
}

static void print_memory_node(struct out *out, uint64_t block_size, struct cursor *in)
{
	uint64_t node = cursor_u64(in);
	cursor_u64(in); /* the number of bits stands twice */
	struct words bitmap = cursor_words(in, round_up(cursor_u64(in), 64) / 64);
	AUTO(out_free) struct out ranges = { 0 };
	struct range_list blocks = { .out = &ranges };
	for (uint32_t word = 0; word < bitmap.count; word++)
		range_list_add_bits(&blocks, words_at(bitmap, word), 64 * (int64_t)word);
	range_list_finish(&blocks);

	out_printf(out, "#  %3" PRIu64 " [", node);
	print_byte_size(out, blocks.count * block_size);
	out_text(out, "]: ");
	out_append(out, &ranges);
	out_char(out, '\n');
}

void print_memory_topology(struct out *out, struct cursor *in)
{
	cursor_u64(in); /* version */
	uint64_t block_size = cursor_u64(in), left = cursor_u64(in);
	out_printf(out, "# memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):\n", left, block_size);
	while (next_entry(in, &left))
		print_memory_node(out, block_size, in);
}

void print_hybrid_topology(struct out *out, struct cursor *in)
{
	out_text(out, "# hybrid cpu system:\n");
	for (uint64_t left = cursor_u32(in); next_entry(in, &left);) {
		print_feature_string(out, "# ", in, " cpu list : ");
		print_feature_string(out, "", in, "\n");
	}
}

void print_scheduler_domains(struct out *out, struct cursor *in)
{
	uint32_t version = cursor_u32(in), most_domains = cursor_u32(in);
	out_printf(out, "# schedstat version\t: %" PRIu32 "\n# Maximum sched domains\t: %" PRIu32 "\n", version,
		   most_domains);
	while (cursor_left(in)) {
		out_printf(out, "# cpu\t\t: %" PRIu32 "\n", cursor_u32(in));
		uint64_t left = cursor_u32(in);
		out_printf(out, "# nr_domains\t: %" PRIu64 "\n", left);
		while (next_entry(in, &left)) {
			out_printf(out, "# Domain\t\t: %" PRIu32 "\n", cursor_u32(in));
			if (version >= FIRST_SCHEDSTAT_WITH_DOMAIN_NAMES)
				print_feature_string(out, "# Domain name      : ", in, "\n");
			print_feature_string(out, "# Domain cpu map   : ", in, "\n");
			print_feature_string(out, "# Domain cpu list  : ", in, "\n");
		}
	}
}
