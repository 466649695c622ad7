#include "text/c2c.h"

struct total {
	const char *label;
	uint32_t kinds;
	uint32_t share_of; /* if set, it is shown as a percentage of these kinds */
};

static const struct total trace_totals[] = {
	{ "Total records", KIND(ANY) },
	{ "Locked Load/Store Operations", KIND(LOCKED) },
	{ "Load Operations", KIND(LOAD) },
	{ "Loads - uncacheable", KIND(LOAD_UNCACHED) },
	{ "Loads - IO", KIND(LOAD_IO) },
	{ "Loads - Miss", KIND(LOAD_MISS) },
	{ "Loads - no mapping", KIND(LOAD_NO_ADDRESS) },
	{ "Load Fill Buffer Hit", KIND(FILL_BUFFER_HIT) },
	{ "Load L1D hit", KIND(L1_HIT) },
	{ "Load L2D hit", KIND(L2_HIT) },
	{ "Load LLC hit", LLC_HIT_KINDS },
	{ "Load Local HITM", KIND(LOCAL_HITM) },
	{ "Load Remote HITM", KIND(REMOTE_HITM) },
	{ "Load Remote HIT", KIND(REMOTE_HIT) },
	{ "Load Local DRAM", KIND(LOCAL_DRAM) },
	{ "Load Remote DRAM", KIND(REMOTE_DRAM) },
	{ "Load MESI State Exclusive", KIND(DRAM_EXCLUSIVE) },
	{ "Load MESI State Shared", KIND(DRAM_SHARED) },
	{ "Load LLC Misses", LLC_MISS_KINDS },
	{ "Load access blocked by data", KIND(BLOCKED_BY_DATA) },
	{ "Load access blocked by address", KIND(BLOCKED_BY_ADDRESS) },
	{ "Load HIT Local Peer", KIND(LOCAL_PEER) },
	{ "Load HIT Remote Peer", KIND(REMOTE_PEER) },
	{ "LLC Misses to Local DRAM", KIND(LOCAL_DRAM), LLC_MISS_KINDS },
	{ "LLC Misses to Remote DRAM", KIND(REMOTE_DRAM), LLC_MISS_KINDS },
	{ "LLC Misses to Remote cache (HIT)", KIND(REMOTE_HIT), LLC_MISS_KINDS },
	{ "LLC Misses to Remote cache (HITM)", KIND(REMOTE_HITM), LLC_MISS_KINDS },
	{ "Store Operations", KIND(STORE) },
	{ "Store - uncacheable", KIND(STORE_UNCACHED) },
	{ "Store - no mapping", KIND(STORE_NO_ADDRESS) },
	{ "Store L1D Hit", KIND(STORE_L1_HIT) },
	{ "Store L1D Miss", KIND(STORE_L1_MISS) },
	{ "Store No available memory level", KIND(STORE_NO_LEVEL) },
	{ "No Page Map Rejects", KIND(UNMAPPED) },
	{ "Unable to parse data source", KIND(NEITHER) },
	{ 0 },
};

static const struct total shared_totals[] = {
	{ "Load HITs on shared lines", KIND(LOAD) },
	{ "Fill Buffer Hits on shared lines", KIND(FILL_BUFFER_HIT) },
	{ "L1D hits on shared lines", KIND(L1_HIT) },
	{ "L2D hits on shared lines", KIND(L2_HIT) },
	{ "LLC hits on shared lines", LLC_HIT_KINDS },
	{ "Load hits on peer cache or nodes", PEER_KINDS },
	{ "Locked Access on shared lines", KIND(LOCKED) },
	{ "Blocked Access on shared lines", KIND(BLOCKED_BY_DATA) | KIND(BLOCKED_BY_ADDRESS) },
	{ "Store HITs on shared lines", KIND(STORE) },
	{ "Store L1D hits on shared lines", KIND(STORE_L1_HIT) },
	{ "Store No available memory level", KIND(STORE_NO_LEVEL) },
	{ "Total Merged records", KIND(STORE) | HITM_KINDS },
	{ 0 },
};

void print_c2c_title(struct out *out, const char *title)
{
	static const char rule[] = "=================================================";
	out_printf(out, "%s\n%-*s\n%s\n", rule, (int)strlen(rule), title, rule);
}

static void print_label(struct out *out, const char *label)
{
	out_printf(out, "  %-34s: ", label);
}

static void print_totals(struct out *out, const struct total *totals, const struct access_counts *counts)
{
	for (const struct total *total = totals; total->label; total++) {
		uint64_t count = access_counts_sum(counts, total->kinds);
		uint64_t whole = access_counts_sum(counts, total->share_of);
		print_label(out, total->label);
		if (!total->share_of)
			out_unsigned(out, count, 10);
		else if (whole)
			out_printf(out, "%10.1f%%", (double)count / (double)whole * 100);
		else
			out_padded(out, "-nan%", 11);
		out_char(out, '\n');
	}
	out_char(out, '\n');
}

static const char *ranking_name(uint32_t ranking)
{
	if (ranking == PEER_KINDS)
		return "Peer Snoop";
	return ranking == HITM_KINDS ? "Total HITMs" : ranking == KIND(LOCAL_HITM) ? "Local HITMs" : "Remote HITMs";
}

void print_c2c_totals(struct out *out, const struct cache_lines *lines, const struct c2c_style *style,
		      const struct recording *recording)
{
	print_c2c_title(out, "            Trace Event Information");
	print_totals(out, trace_totals, &lines->total);

	print_c2c_title(out, "    Global Shared Cache Line Event Information");
	print_label(out, "Total Shared Cache Lines");
	out_unsigned(out, lines->shared_line_count, 10);
	out_char(out, '\n');
	print_totals(out, shared_totals, &lines->shared);

	print_c2c_title(out, "                 c2c details");
	vec_each(event, &recording->events.list) {
		print_label(out, (*event)->index ? "" : "Events");
		out_name(out, (*event)->name, 0);
		out_char(out, '\n');
	}
	print_label(out, "Cachelines sort on");
	out_printf(out, "%s\n", ranking_name(lines->options.ranking));
	print_label(out, "Cacheline data grouping");
	out_printf(out, "offset,%s\n", style->grouping);
}
