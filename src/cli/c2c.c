#include "text/c2c.h"

#include "cli/commands.h"
#include "cli/flag_values.h"
#include "file/features.h"

struct word {
	const char *name;
	uint32_t value;
};

/* `words` ends with a zeroed row, which is also the answer for an unknown word. */
static uint32_t look_up(const struct word *words, const char *text, size_t length)
{
	while (words->name && (strlen(words->name) != length || memcmp(words->name, text, length) != 0))
		words++;
	return words->value;
}

static enum sift_status parse_display(void *ranking, const char *text, struct sift_error *err)
{
	static const struct word words[] = {
		{ "tot", HITM_KINDS },
		{ "lcl", KIND(LOCAL_HITM) },
		{ "rmt", KIND(REMOTE_HITM) },
		{ "peer", PEER_KINDS },
		{ 0 },
	};
	if (!(*(uint32_t *)ranking = look_up(words, text, strlen(text))))
		return fail(err, SIFT_INVALID, "--display: '%s' is none of tot, lcl, rmt and peer", text);
	return SIFT_OK;
}

static enum sift_status parse_grouping(const char *text, uint32_t *keys, struct sift_error *err)
{
	static const struct word words[] = {
		{ "pid", SITE_BY_PID },
		{ "tid", SITE_BY_TID },
		{ "iaddr", SITE_BY_CODE },
		{ "dso", SITE_BY_OBJECT },
		{ 0 },
	};
	do {
		size_t length = strcspn(text, ",");
		uint32_t key = look_up(words, text, length);
		if (!key)
			return fail(err, SIFT_INVALID, "--coalesce: '%.*s' is none of pid, tid, iaddr and dso",
				    (int)length, text);
		*keys |= key;
		text += length;
	} while (*text++);
	return SIFT_OK;
}

static enum sift_status raise_node_detail(void *target, const char *unused, struct sift_error *err)
{
	(void)unused, (void)err;
	enum node_detail *detail = target;
	*detail = *detail == NODES_ONLY ? NODES_WITH_SHARES : NODES_WITH_CPUS;
	return SIFT_OK;
}

/* As in perf, callees come first unless the flag stands alone. */
static enum sift_status parse_graph(void *target, const char *text, struct sift_error *err)
{
	struct call_graph *graph = target;
	graph->callers_first = !text;
	TRY(parse_call_graph(graph, text, err));
	return graph->branches ? fail(err, SIFT_INVALID, "--call-graph does not support 'branch'") : SIFT_OK;
}

static enum sift_status print_report(struct run *run, struct cache_line_options options, const struct c2c_style *style,
				     bool only_totals, struct sift_error *err)
{
	TRY(run_open(run, err));
	const struct recording *recording = run->recording;
	options.ranking = options.ranking ?: usual_ranking(recording);
	options.line_size = recorded_cache_line_size(recording) * (style->double_lines ? 2 : 1);

	options.stacks = !only_totals && style->graph.style.form != CHAIN_NONE;
	run->options.keep_exited = true;
	run->options.itrace.omitted = SPE_ALL_EVENTS & ~(1U << SPE_EVENT_MEMORY);
	TRY(run_start_session(run, err));

	AUTO(cache_lines_free) struct cache_lines lines = { 0 };
	TRY(cache_lines_collect(&lines, &options, recording, run->session, err));
	if (!(events_sample_types(&recording->events) & SAMPLE_DATA_SRC))
		notes_add(&run->notes, NOTE_WARNING, "%s: no event has data sources; record with `perf c2c record`",
			  recording->path);
	print_c2c_totals(&run->out, &lines, style, recording);
	if (only_totals)
		return SIFT_OK;
	TRY_ALLOC(cache_lines_find_members(&lines, run->types), err);
	print_c2c_tables(&run->out, &lines, style);
	return SIFT_OK;
}

enum sift_status command_c2c(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct cache_line_options options = { 0 };
	struct c2c_style style = { .grouping = "iaddr",
				   .source_lines = true,
				   .graph.style.least_percent = USUAL_CHAIN_PERCENT };

	struct given_flags given = { 0 };
	bool only_totals = false;
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_SWITCH, 0, "stdio", NULL, NULL, "print text (the default)" },
		{ FLAG_SWITCH, 0, "stats", &only_totals, NULL, "only the totals" },
		{ FLAG_CALL, 'd', "display", &options.ranking, "TYPE",
		  "rank by tot, lcl or rmt HITMs, or by peer hits (default: tot; peer on arm64)", parse_display },
		{ FLAG_TEXT, 'c', "coalesce", &style.grouping, "KEY,...",
		  "tell an offset's accesses apart by pid, tid, iaddr (default) or dso" },
		{ FLAG_CALL, 'N', "node-info", &style.node_detail, NULL, "each node's share; twice: its CPUs",
		  raise_node_detail },
		{ FLAG_CALL_LOOSE, 'g', "call-graph", &style.graph, "HOW",
		  "the call graph under each row, as in `report`", parse_graph },
		STITCH_FLAG(&run->options),
		{ FLAG_SWITCH, 0, "double-cl", &style.double_lines, NULL, "take adjacent cache lines as one" },
		{ FLAG_SWITCH, 0, "show-all", &options.show_all, NULL, "also lines below 0.1%" },
		{ FLAG_SWITCH, 0, "full-symbols", &style.full_symbols, NULL, "do not cut names" },
		{ FLAG_INVERSE, 0, "no-source", &style.source_lines, NULL, "leave out the source lines" },
		{ FLAG_GROUP, 0, "input", run->symbol_flags },
		{ 0 },
	};
	const struct syntax syntax = {
		.usage = "c2c report [FLAGS]",
		.examples = "  perfsift c2c report --stdio              the cache lines that CPUs contend for\n"
			    "  perfsift c2c report -c tid,iaddr -NN     with each thread and its CPUs\n",
		.flags = flags,
		.subcommand = "report",
		.given = &given,
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if (only_totals)
		TRY(take_only(&given, "stats", "stdio display double-cl show-all", err));
	TRY(parse_grouping(style.grouping, &options.site_keys, err));
	return print_report(run, options, &style, only_totals, err);
}
