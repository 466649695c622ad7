#include "cli/report_flags.h"

#include <stdio.h>

#include "cli/flag_values.h"
#include "cli/profile_inputs.h"
#include "fields/catalog.h"
#include "file/data_src.h"

enum { WIDEST_COLUMN = 4096 };

static enum sift_status parse_report_call_graph(void *target, const char *text, struct sift_error *err)
{
	struct report_request *request = target;
	struct call_graph graph = { request->style.chains, request->profile.call_sites };
	TRY(parse_call_graph(&graph, text, err));

	request->style.chains = graph.style;
	request->profile.call_sites = graph.sites;
	if (graph.branches && !request->profile.history)
		request->profile.history = HISTORY_STEPS;
	if (graph.order_given)
		request->callers_first = graph.callers_first ? CHOICE_YES : CHOICE_NO;
	return SIFT_OK;
}

static enum sift_status parse_no_call_graph(void *request, const char *unused, struct sift_error *err)
{
	(void)unused;
	return parse_report_call_graph(request, "none", err);
}

static enum sift_status parse_branch_history(void *target, const char *unused, struct sift_error *err)
{
	(void)unused, (void)err;
	struct profile_options *profile = target;
	profile->history = HISTORY_WITH_NOTES;
	profile->call_sites = SITES_BY_ADDRESS;
	profile->layout.branch_history = true;
	return SIFT_OK;
}

static enum sift_status parse_row_limit(void *target, const char *text, struct sift_error *err)
{
	struct report_style *style = target;
	TRY(parse_percent_limit(&style->least_percent, text, err));
	style->chains.least_percent = style->least_percent;
	return SIFT_OK;
}

static enum sift_status parse_widths(void *target, const char *text, struct sift_error *err)
{
	uint32_t *widths = target;
	const char *rest = text;
	for (size_t i = 0; *rest; i++) {
		char *end;
		uint64_t width = strtoull(rest, &end, 10);
		if (i == MAX_COLUMNS || width > WIDEST_COLUMN || (*end && *end != ','))
			return fail(err, SIFT_INVALID, "--column-widths wants numbers up to %d, not '%s'",
				    WIDEST_COLUMN, text);
		widths[i] = (uint32_t)width;
		rest = end + (*end == ',');
	}
	return SIFT_OK;
}

static enum sift_status parse_time_quantum(void *quantum, const char *text, struct sift_error *err)
{
	static const struct {
		const char *name;
		uint64_t nanoseconds;
	} units[] = { { "", 1 }, { "ns", 1 }, { "us", 1000 }, { "ms", 1000000 }, { "s", NS_PER_SECOND } };
	char *end;
	uint64_t count = strtoull(text, &end, 10);
	for (size_t i = 0; count && i < COUNT_OF(units); i++)
		if (same_text(end + strspn(end, " "), units[i].name) &&
		    !__builtin_mul_overflow(count, units[i].nanoseconds, (uint64_t *)quantum))
			return SIFT_OK;
	return fail(err, SIFT_INVALID, "--time-quantum wants a time such as 100ms, not '%s'", text);
}

static enum sift_status parse_parallelism(void *target, const char *text, struct sift_error *err)
{
	struct ranges *levels = target;
	TRY(parse_ranges("--parallelism", text, levels, err));
	if (!levels->count || ranges_hold(levels, 0))
		return fail(err, SIFT_INVALID, "--parallelism wants numbers of threads from 1 on, not '%s'", text);
	return SIFT_OK;
}

static enum sift_status parse_access_type(void *operations, const char *text, struct sift_error *err)
{
	static const char *const kinds[] = { "load", "store", "load,store", "store,load" };
	static const uint32_t wanted[COUNT_OF(kinds)] = { ACCESS_LOAD, ACCESS_STORE };
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		*(uint32_t *)operations = wanted[i];
		if (same_text(text, kinds[i]))
			return SIFT_OK;
	}
	return fail(err, SIFT_INVALID, "--type wants load, store or load,store, not '%s'", text);
}

struct mem_columns {
	bool types, physical, page_size;
};

static void add_mem_columns(struct report_request *request, struct mem_columns added)
{
	const char *sort = request->profile.layout.sort;
	if (!added.types && !added.physical && !added.page_size)
		return;
	if (!sort)
		sort = added.types ? "mem,snoop,tlb"
				   : "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked";
	snprintf(request->longer_sort, sizeof request->longer_sort, "%s%s%s%s", sort, added.types ? ",type" : "",
		 added.physical ? ",phys_daddr" : "", added.page_size ? ",data_page_size" : "");
	request->profile.layout.sort = request->longer_sort;
}

static const char mem_examples[] =
	"  perfsift mem report -s mem,sym                  which memory level served each function\n"
	"  perfsift mem report -s symbol_daddr,mem         the variables that cost most\n"
	"  perfsift mem report -F overhead,cache,memory,snoop,sym\n"
	"  perfsift mem report -s mem_op,mem_aff,sym       Arm SPE: tag, copy, vector and atomic operations\n";

static const char examples[] =
	"  perfsift report                                browse ./perf.data on the terminal\n"
	"  perfsift report --stdio                        the hottest functions, with their callees\n"
	"  perfsift report --no-children -s dso -g none   time by binary\n"
	"  perfsift report -H -s comm,dso,sym -g none     each command's binaries and functions\n"
	"  perfsift report --no-children -g folded,0,caller,count\n"
	"  perfsift report -i a.data -i b.data            several recordings as one\n"
	"  perfsift report -b -F taken,not_taken,mispredicted,addr_from\n";

static const char call_graph_help[] = "call chains; any of, with commas between:\n"
				      "graph|fractal|flat|folded|none, least percent, print limit,\n"
				      "caller|callee, function|address|srcline, percent|period|count,\n"
				      "branch (the last branches first)";

enum sift_status parse_report_flags(struct report_request *request, struct run *run, int argc, char **argv,
				    struct sift_error *err)
{
	struct profile_options *profile = &request->profile;
	struct layout_options *layout = &profile->layout;
	struct report_style *style = &request->style;
	style->chains.least_percent = USUAL_CHAIN_PERCENT;
	AUTO(out_free) struct out sort_help = { 0 };
	AUTO(out_free) struct out fields_help = { 0 };
	out_text(&sort_help, "what tells rows apart (default comm,dso,sym; +KEY adds to it)");
	list_keys(&sort_help);
	out_text(&sort_help, "\nof tracepoints: FIELD EVENT.FIELD EVENT.* trace_fields, each also with /raw");
	out_text(&fields_help, "the columns, in order (+KEY adds to the usual ones): sort keys, and");
	list_measures(&fields_help);
	request->max_stack = ALL_FRAMES;
	between_init(&request->between);
	profile->keys.time_quantum = USUAL_TIME_QUANTUM;

	/* perf gives some letters another meaning in `mem report`. */
	bool mem = request->memory;
	struct mem_columns mem_columns = { 0 };
	struct flag mem_flags[] = {
		{ FLAG_SWITCH, 'T', "type-profile", &mem_columns.types, NULL, "add the data type of each access" },
		{ FLAG_SWITCH, 'p', "phys-data", &mem_columns.physical, NULL, "add the physical address" },
		{ FLAG_SWITCH, 0, "data-page-size", &mem_columns.page_size, NULL, "add the size of the data's page" },
		{ FLAG_CALL, 't', "type", &run->options.filters.operations, "KIND",
		  "only load or only store (default: every sample)", parse_access_type },

		{ 0 },
	};
	struct flag column_flags[] = {
		{ FLAG_TEXT, 's', "sort", &layout->sort, "KEY,...", out_string(&sort_help) },
		{ FLAG_TEXT, 'F', "fields", &layout->fields, "KEY,...", out_string(&fields_help) },
		{ FLAG_SWITCH, 'n', "show-nr-samples", &layout->samples, NULL, "add the number of samples" },
		{ FLAG_SWITCH, 0, "show-total-period", &layout->period, NULL, "add the sum of periods" },
		{ FLAG_SWITCH, 0, "show-cpu-utilization", &layout->cpu_utilization, NULL,
		  "add kernel and user shares" },
		{ FLAG_SWITCH, 0, "showcpuutilization", &layout->cpu_utilization },
		{ FLAG_SWITCH, 'H', "hierarchy", &layout->hierarchy, NULL, "nest the rows, one level for each key" },
		{ FLAG_CHOICE, 0, "group", &request->group, NULL,
		  "show all events side by side (default: recorded groups)" },
		{ FLAG_NUMBER, 0, "group-sort-idx", &profile->group_sort_member, "N", "sort by this event of a group" },
		{ FLAG_CHOICE, 'b', "branch-stack", &request->branches, NULL,
		  "count branches (default if they were recorded)" },
		{ FLAG_SWITCH, 0, "total-cycles", &request->total_cycles, NULL,
		  "list the blocks between branches by their cycles" },
		{ FLAG_SWITCH, 0, "mem-mode", &request->memory, NULL, "count memory accesses by their weight" },
		{ FLAG_SWITCH, 0, "raw-trace", &profile->keys.raw_trace, NULL,
		  "show tracepoints' fields as recorded, not in their wording" },
		{ FLAG_SWITCH, 0, "latency", &request->latency, NULL,
		  "order by share of the wall clock; needs record --latency" },
		{ FLAG_CALL, 0, "time-quantum", &profile->keys.time_quantum, "TIME",
		  "the step of the time key (default 100ms)", parse_time_quantum },
		{ 0 },
	};
	struct flag chain_flags[] = {
		{ FLAG_CHOICE, 0, "children", &request->children, NULL,
		  "also count a sample for its callers (default)" },
		{ FLAG_CALL_LOOSE, 'g', "call-graph", request, "HOW", call_graph_help, parse_report_call_graph },
		{ FLAG_CALL, 0, "no-call-graph", request, NULL, NULL, parse_no_call_graph },
		{ FLAG_CALL, 0, "branch-history", profile, NULL, "show the branches that led to each sample",
		  parse_branch_history },
		{ FLAG_CHOICE, 'G', "inverted", &request->callers_first, NULL, "the same as -g caller" },
		{ FLAG_NUMBER, 0, "max-stack", &request->max_stack, "N",
		  "use at most N frames of a stack (default: all)" },
		{ FLAG_TEXT, mem ? 0 : 'p', "parent", &profile->parent, "REGEX",
		  "add a column with the first caller that matches" },
		{ FLAG_SWITCH, mem ? 0 : 'x', "exclude-other", &profile->hide_orphans, NULL,
		  "only samples that have such a caller" },
		STITCH_FLAG(&run->options),
		{ FLAG_TEXT, 0, "ignore-callees", &profile->stop_callees, "REGEX",
		  "count what these functions call as their own" },
		{ 0 },
	};
	struct flag selection_flags[] = {
		{ FLAG_GROUP, 0, "filters", run->filter_flags },
		{ FLAG_TEXT, 0, "symbol-filter", &profile->symbol_part, "TEXT",
		  "only rows whose symbol holds this text" },
		{ FLAG_SWITCH, 'U', "hide-unresolved", &profile->hide_unresolved, NULL,
		  "only samples that have a symbol" },
		{ FLAG_TEXT, 0, "switch-on", &profile->window.on, "EVENT", "count samples only after this event" },
		{ FLAG_TEXT, 0, "switch-off", &profile->window.off, "EVENT", "stop counting at this event" },
		{ FLAG_SWITCH, 0, "show-on-off-events", &profile->window.shows_both, NULL,
		  "count those two events too" },
		{ FLAG_CALL, 0, "parallelism", &profile->parallelism, "N,...",
		  "only samples taken while so many threads ran, such as 1 or 2-4", parse_parallelism },
		{ FLAG_CALL, 0, "percent-limit", style, "PERCENT", "hide rows and call chains below this",
		  parse_row_limit },
		{ FLAG_CALL, 0, "percentage", &profile->relative, "HOW",
		  "absolute (default), or relative to what filters keep", parse_percentage },
		{ 0 },
	};
	struct flag text_flags[] = {
		{ FLAG_SWITCH, 0, "stdio", &request->stdio, NULL,
		  "print text (default unless the output is a terminal)" },
		{ FLAG_SWITCH, 0, "tui", &request->tui, NULL, "browse on the terminal; ? lists the keys" },
		{ FLAG_CALL_LOOSE, 0, "stdio-color", &request->colour, "WHEN", "always, never or auto (default)",
		  parse_colour },
		{ FLAG_TEXT, mem ? 'x' : 't', "field-separator", &style->separator, "TEXT",
		  "put this between the columns" },
		{ FLAG_CALL, 'w', "column-widths", style->widths, "N,...", "fix the columns' widths; 0 fits",
		  parse_widths },
		{ FLAG_SWITCH, 'q', "quiet", &style->quiet, NULL, "print only the rows" },
		{ FLAG_SWITCH, 'v', "verbose", &profile->keys.verbose, NULL, "show addresses and whole paths" },
		{ FLAG_SWITCH, 0, "ns", &profile->keys.nanoseconds, NULL, "show times in nanoseconds" },
		{ 0 },
	};
	struct flag record_flags[] = {
		{ FLAG_SWITCH, 0, "header", &request->header, NULL, "first describe the machine and the events" },
		{ FLAG_SWITCH, 0, "header-only", &request->header_only, NULL, "only describe them" },
		{ FLAG_SWITCH, 'I', "show-info", &request->full_header, NULL, "add topology and caches to the header" },
		{ FLAG_SWITCH, 0, "stats", &request->stats, NULL, "count the records of each type" },
		{ FLAG_SWITCH, 0, "tasks", &request->tasks, NULL, "show the tree of threads" },
		{ FLAG_SWITCH, 0, "mmaps", &request->mmaps, NULL, "the same, with their maps" },
		{ FLAG_SWITCH, mem ? 0 : 'T', "threads", &request->threads, NULL,
		  "add each thread's counts; needs record -s" },
		{ FLAG_SWITCH, mem ? 0 : 'D', "dump-raw-trace", &request->dump, NULL,
		  "show every record as bytes and as text" },
		{ FLAG_SWITCH, 0, "skip-empty", NULL, NULL, "leave out events without samples (always so)" },
		{ FLAG_SWITCH, 0, "disable-order", &run->options.file_order, NULL, "take the records in file order" },
		{ FLAG_SWITCH, 0, "simd", &request->simd, NULL,
		  "show each function's use of masks, denormals and NaNs" },
		{ FLAG_SWITCH, 0, "waits", &request->waits, NULL,
		  "show each thread's time, where it waited, and who woke it" },
		{ FLAG_SWITCH, 0, "calls", &request->calls, NULL,
		  "count and time each function's calls in an instruction trace" },
		{ FLAG_CALL, 0, "lanes", &request->lanes, "TYPE",
		  "with -D: show vector registers as f32, f64, i8, i16, i32 or i64", parse_lanes },
		{ 0 },
	};
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_GROUP, .target = column_flags },
		{ FLAG_GROUP, .target = mem ? mem_flags : &(struct flag){ 0 } },
		{ FLAG_GROUP, .target = chain_flags },
		{ FLAG_GROUP, .target = selection_flags },
		{ FLAG_GROUP, .target = text_flags },
		{ FLAG_GROUP, .target = record_flags },
		{ FLAG_GROUP, .target = mem ? &(struct flag){ 0 } : request->between.flags },
		{ FLAG_GROUP, 0, "input", run->symbol_flags },
		{ FLAG_GROUP, 0, "input", run->trace_flags },
		{ 0 },
	};
	const struct syntax syntax = { mem ? "mem report [FLAGS]" : "report [FLAGS]", mem ? mem_examples : examples,
				       flags, .given = &request->given, .subcommand = mem ? "report" : NULL };
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	request->chains_given = was_given(&request->given, "call-graph");
	add_mem_columns(request, mem_columns);
	request->header |= request->full_header;
	return SIFT_OK;
}
