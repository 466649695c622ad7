#include "cli/annotate_flags.h"

#include "cli/flag_values.h"

static enum sift_status parse_percent_type(void *target, const char *text, struct sift_error *err)
{
	struct annotate_style *style = target;
	int found = FIND_WORD(text, "local-period", "local-hits", "global-period", "global-hits");
	if (found < 0)
		return fail(err, SIFT_INVALID,
			    "--percent-type wants local-period, local-hits, global-period or global-hits, not '%s'",
			    text);
	style->global = found >= 2;
	style->by_samples = found % 2;
	return SIFT_OK;
}

static enum sift_status parse_syntax(void *intel, const char *text, struct sift_error *err)
{
	*(bool *)intel = same_text(text, "intel");
	if (!*(bool *)intel && !same_text(text, "att"))
		return fail(err, SIFT_INVALID, "--disassembler-style wants intel or att, not '%s'", text);
	return SIFT_OK;
}

static enum sift_status parse_data_type(void *target, const char *name, struct sift_error *err)
{
	(void)err;
	struct annotate_request *request = target;
	request->types = true;
	request->type_name = name;
	return SIFT_OK;
}

enum sift_status parse_annotate_flags(struct annotate_request *request, struct run *run, int argc, char **argv,
				      struct sift_error *err)
{
	*request = (struct annotate_request){ 0 };
	enum choice source = CHOICE_UNSET;
	struct annotation_options *options = &request->options;
	struct annotate_style *style = &request->style;
	enum choice colour = CHOICE_UNSET;
	bool samples = false, periods = false;
	struct operands operands;
	struct given_flags given = { 0 };
	struct flag code_flags[] = {
		{ FLAG_TEXT, 's', "symbol", &request->function, "NAME", "only this function, like SYMBOL" },
		{ FLAG_CHOICE, 0, "source", &source, NULL,
		  "source among the instructions (default, but not with --stdio2)" },
		{ FLAG_SWITCH, 'l', "print-line", &options->lines, NULL, "first list the hottest source lines" },
		{ FLAG_SWITCH, 'P', "full-paths", &style->full_paths, NULL, "do not shorten paths" },
		{ FLAG_TEXT, 0, "prefix", &options->search.prefix, "DIR",
		  "look for source files under this directory" },
		{ FLAG_NUMBER, 0, "prefix-strip", &options->search.strip, "N",
		  "and drop N directories from their paths" },
		{ FLAG_SWITCH, 0, "asm-raw", &style->raw_bytes, NULL, "show each instruction's bytes" },
		{ FLAG_CALL, 'M', "disassembler-style", &options->intel_syntax, "STYLE",
		  "on x86: att (default) or intel", parse_syntax },
		{ FLAG_SWITCH, 0, "skip-missing", &request->skip_missing, NULL, "pass over code that is not at hand" },
		{ FLAG_SWITCH, 0, "code-with-type", &request->code_with_types, NULL, "name the member of each access" },
		{ FLAG_CALL_MAYBE, 0, "data-type", request, "NAME",
		  "instead of code, the members of each type, or of one", parse_data_type },
		{ FLAG_SWITCH, 0, "type-stat", &request->type_stats, NULL,
		  "how many addresses got a type, and why not" },
		{ FLAG_SWITCH, 0, "insn-stat", &request->instruction_stats, NULL, "the same by mnemonic" },
		{ 0 },
	};
	struct flag count_flags[] = {
		{ FLAG_SWITCH, 'n', "show-nr-samples", &samples, NULL, "numbers of samples instead of percentages" },
		{ FLAG_SWITCH, 0, "show-total-period", &periods, NULL, "periods instead of percentages" },
		{ FLAG_SWITCH, 0, "executions", &style->executions, NULL,
		  "of an instruction trace: exact counts, and how often branches were taken" },
		{ FLAG_CALL, 0, "percent-type", style, "TYPE",
		  "local-period (default), local-hits, global-period or global-hits", parse_percent_type },
		{ FLAG_CALL, 0, "percent-limit", &request->least_percent, "PERCENT",
		  "hide functions and types below this", parse_percent_limit },
		{ FLAG_CHOICE, 0, "group", &request->group, NULL, "show events side by side (default: as recorded)" },
		{ FLAG_SWITCH, 0, "skip-empty", &request->skip_empty, NULL, "leave out events without samples" },
		{ FLAG_SWITCH, 0, "stdio", NULL, NULL, "print text (the default)" },
		{ FLAG_SWITCH, 0, "stdio2", &request->compact, NULL, "print text as the browser shows it" },
		{ FLAG_SWITCH, 0, "tui", &request->tui, NULL, "browse the functions, or the types" },
		{ FLAG_CALL_LOOSE, 0, "stdio-color", &colour, "WHEN", "always, never or auto (default)", parse_colour },
		{ FLAG_SWITCH, 'q', "quiet", &request->quiet, NULL, "say nothing of missing code and source" },
		{ FLAG_SWITCH, 'm', "modules", NULL, NULL, "read the symbols of kernel modules (always so)" },
		{ 0 },
	};
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_GROUP, .target = code_flags },
		{ FLAG_GROUP, 0, "counts", count_flags },
		{ FLAG_GROUP, 0, "filters", run->filter_flags },
		{ FLAG_GROUP, 0, "input", run->symbol_flags },
		{ FLAG_GROUP, 0, "input", run->trace_flags },
		{ 0 },
	};
	const struct syntax syntax = {
		.usage = "annotate [FLAGS] [SYMBOL]",
		.examples =
			"  perfsift annotate --stdio parse             one function's instructions and source\n"
			"  perfsift annotate --percent-limit 5 -l      the hot functions, with their hottest lines\n"
			"  perfsift annotate --code-with-type parse    the member that each load and store touches\n"
			"  perfsift annotate --data-type=node          the hot members of struct node\n",
		.flags = flags,
		.operands = &operands,
		.given = &given,
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if (request->types)
		TRY(take_only(&given, "data-type", "counts filters symbol type-stat insn-stat skip-missing", err));
	if (operands.count > 1)
		return fail(err, SIFT_INVALID, "annotate takes one symbol; --symbols takes a list");
	if (samples && periods)
		return fail(err, SIFT_INVALID, "-n and --show-total-period exclude each other");
	if (options->search.strip && !options->search.prefix)
		return fail(err, SIFT_INVALID, "--prefix-strip needs --prefix");
	request->function = operands.count ? operands.words[0] : request->function;
	if (request->compact && (request->tui || options->lines || style->raw_bytes))
		return fail(err, SIFT_INVALID, "--stdio2 cannot go with --tui, -l or --asm-raw");
	options->source = source == CHOICE_UNSET ? !request->compact : source == CHOICE_YES;
	style->form = samples ? COUNT_SAMPLES : periods || style->executions ? COUNT_PERIOD : COUNT_PERCENT;
	style->colour = colour == CHOICE_UNSET ? run_wants_colour() : colour == CHOICE_YES;
	style->line_summary = options->lines;
	run->options.symbols.full_source_paths |= style->full_paths;
	return SIFT_OK;
}
