#include "text/script/script.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/scripting.h"
#include "fields/catalog.h"
#include "scripting/exec_path.h"
#include "text/header.h"

static const char examples[] =
	"  perfsift script                                 every sample, with its call stack\n"
	"  perfsift script -F +pid --header > profile.txt  for the Firefox Profiler or a flame graph script\n"
	"  perfsift script -F time,ip,sym --ns -G          chosen fields, one line for each sample\n"
	"  perfsift script -F trace:-cpu --show-task-events\n"
	"  perfsift script -F event,addr,data_src,weight   what served each memory access\n"
	"  perfsift script -F ip,brstacksym                branch stacks\n"
	"  perfsift script --call-trace                    every call of an instruction trace\n"
	"  perfsift script -s count.py -- 10               a Python script, with an argument\n"
	"  perfsift script report stackcollapse            one of perf's; `script record NAME` records for it\n";

/* The records that each --show flag adds. */
static const struct shown_records {
	const char *flag, *help;
	uint64_t types;
} shown_records[] = {
	{ "show-task-events", "print COMM, FORK and EXIT records",
	  BIT(RECORD_COMM) | BIT(RECORD_FORK) | BIT(RECORD_EXIT) },
	{ "show-mmap-events", "print MMAP and MMAP2 records", BIT(RECORD_MMAP) | BIT(RECORD_MMAP2) },
	{ "show-switch-events", "print context switches", BIT(RECORD_SWITCH) | BIT(RECORD_SWITCH_CPU_WIDE) },
	{ "show-namespace-events", "print NAMESPACES records", BIT(RECORD_NAMESPACES) },
	{ "show-cgroup-events", "print CGROUP records", BIT(RECORD_CGROUP) },
	{ "show-lost-events", "print LOST records", BIT(RECORD_LOST) },
	{ "show-bpf-events", "print KSYMBOL and BPF_EVENT records", BIT(RECORD_KSYMBOL) | BIT(RECORD_BPF_EVENT) },
	{ "show-text-poke-events", "print KSYMBOL and TEXT_POKE records", BIT(RECORD_KSYMBOL) | BIT(RECORD_TEXT_POKE) },
};

#define CALL_FIELDS "-ip,-addr,-event,-period,+callindent"

struct script_command {
	struct script_options options;
	struct scripting scripting;
	bool shows[COUNT_OF(shown_records)];
	bool header, header_only, full_header;
	bool since_first, since_previous;
	enum choice extended_memory;
	bool calls, returns, instructions, xed;
};

static enum sift_status parse_fields(void *request, const char *argument, struct sift_error *err)
{
	return field_request_add(request, argument, err);
}

static enum sift_status parse_call_trace(void *target, const char *unused, struct sift_error *err)
{
	(void)unused;
	struct script_command *command = target;
	command->calls = command->options.pads_objects = true;
	return field_request_add(&command->options.fields, CALL_FIELDS, err);
}

static enum sift_status parse_call_ret_trace(void *target, const char *unused, struct sift_error *err)
{
	(void)unused;
	struct script_command *command = target;
	command->returns = true;
	return field_request_add(&command->options.fields, CALL_FIELDS ",+flags", err);
}

static enum sift_status parse_insn_trace(void *target, const char *form, struct sift_error *err)
{
	struct script_command *command = target;
	bool raw = !form || same_text(form, "raw");
	if (!raw && !same_text(form, "disasm"))
		return fail(err, SIFT_INVALID, "--insn-trace wants raw or disasm, not '%s'", form);
	command->instructions = true;
	return field_request_add(&command->options.fields, raw ? "-event,-period,+insn" : "-event,-period,+disasm",
				 err);
}

static void describe_fields(struct out *help)
{
	size_t column = HELP_WIDTH;
	out_text(help, "what to print: [hw:|sw:|trace:|raw:|break:|synth:]FIELD,... or +FIELD,-FIELD:");
	for (uint32_t field = 0; field < FIELD_COUNT; field++)
		if (field_descriptors[field].name)
			list_name(help, field_descriptors[field].name, &column);
	for_each_key(key)
		if (key->field)
			list_name(help, key->field, &column);
}

static enum sift_status parse_script_flags(struct run *run, struct script_command *command, int argc, char **argv,
					   struct sift_error *err)
{
	struct script_options *options = &command->options;
	AUTO(out_free) struct out fields_help = { 0 };
	describe_fields(&fields_help);
	/* In perf's script, -d is a debugging mode. */
	for (struct flag *flag = run->filter_flags; flag->kind != FLAG_END; flag++)
		if (flag->letter == 'd')
			flag->letter = 0;
	struct flag show_flags[COUNT_OF(shown_records) + 1] = { 0 };
	for (size_t i = 0; i < COUNT_OF(shown_records); i++)
		show_flags[i] = (struct flag){ FLAG_SWITCH,	   0,	 shown_records[i].flag,
					       &command->shows[i], NULL, shown_records[i].help };

	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_CALL, 'F', "fields", &options->fields, "LIST", out_string(&fields_help), parse_fields },
		{ FLAG_SWITCH, 0, "ns", &options->nanoseconds, NULL, "print times to the nanosecond" },
		{ FLAG_SWITCH, 0, "reltime", &command->since_first, NULL, "print times from the first line" },
		{ FLAG_SWITCH, 0, "deltatime", &command->since_previous, NULL, "print times from the line before" },
		{ FLAG_SWITCH, 'L', "Latency", &options->narrow, NULL, "print short thread names and CPU numbers" },
		{ FLAG_CHOICE, 0, "mem-ext", &command->extended_memory, NULL,
		  "add extended operations to data_src (default: for Arm SPE samples)" },
		{ FLAG_CALL, 0, "lanes", &options->lanes, "TYPE",
		  "show vector registers as f32, f64, i8, i16, i32 or i64", parse_lanes },
		{ FLAG_SWITCH, 'G', "hide-call-graph", &options->hide_stacks, NULL, "print no call stacks" },
		{ FLAG_NUMBER, 0, "max-stack", &run->options.max_stack, "N", "print at most N frames (default: all)" },
		{ FLAG_NUMBER, 0, "max-blocks", &options->max_blocks, "N",
		  "print only the last N blocks of brstackinsn" },
		STITCH_FLAG(&run->options),
		{ FLAG_TEXT, 0, "stop-bt", &options->stop_at, "SYMBOLS", "end stacks at these functions" },
		{ FLAG_INVERSE, 0, "merge-callchains", &run->options.keep_deferred_apart, NULL,
		  "join deferred call chains to their samples (the default)" },
		{ FLAG_SWITCH, 0, "header", &command->header, NULL, "print the recording's header first" },
		{ FLAG_SWITCH, 0, "header-only", &command->header_only, NULL, "print only the header" },
		{ FLAG_SWITCH, 'I', "show-info", &command->full_header, NULL, "add the topology to the header" },
		{ FLAG_SWITCH, 0, "show-kernel-path", &options->kernel_paths, NULL,
		  "name the kernel and its modules by their files" },
		{ FLAG_GROUP, .target = show_flags },
		{ FLAG_SWITCH, 0, "show-round-events", &options->show_rounds, NULL,
		  "print FINISHED_ROUND records, and keep the file's order" },
		{ FLAG_GROUP, 0, "filters", run->filter_flags },
		{ FLAG_TEXT, 0, "switch-on", &options->window.on, "EVENT", "print samples only after this event" },
		{ FLAG_TEXT, 0, "switch-off", &options->window.off, "EVENT", "stop printing at this event" },
		{ FLAG_SWITCH, 0, "show-on-off-events", &options->window.shows_both, NULL,
		  "print those two events too" },
		{ FLAG_CALL, 0, "call-trace", command, NULL, "print an instruction trace's calls, indented",
		  parse_call_trace },
		{ FLAG_CALL, 0, "call-ret-trace", command, NULL, "and its returns", parse_call_ret_trace },
		{ FLAG_CALL_MAYBE, 0, "insn-trace", command, "FORM", "print its instructions: raw (default) or disasm",
		  parse_insn_trace },
		{ FLAG_SWITCH, 0, "xed", &command->xed, NULL, "print disasm in place of insn; LLVM does it" },
		{ FLAG_TEXT, 0, "graph-function", &options->graphed, "SYMBOLS",
		  "print only the calls of these functions, and what is within" },
		{ FLAG_GROUP, 0, "input", run->trace_flags },
		{ FLAG_GROUP, 0, "input", run->symbol_flags },
		{ FLAG_SWITCH, 'v', "verbose", &run->options.symbols.names_sources, NULL,
		  "say which file each binary's symbols come from" },
		{ FLAG_GROUP, .target = command->scripting.flags },
		{ 0 },
	};
	struct given_flags given = { 0 };
	const struct syntax syntax = { "script [FLAGS] [-s FILE [--] [ARGUMENT...]]",
				       examples,
				       flags,
				       &command->scripting.arguments,
				       true,
				       &given };
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	TRY(scripting_check(&command->scripting, run, &given, err));
	command->header |= command->full_header;
	return command->header_only ? take_only(&given, "header-only", "header show-info", err) : SIFT_OK;
}

static enum sift_status complete_options(struct script_command *command, struct sift_error *err)
{
	struct script_options *options = &command->options;
	if (command->since_first && command->since_previous)
		return fail(err, SIFT_INVALID, "--reltime and --deltatime exclude each other");
	if (command->since_first || command->since_previous)
		options->time_style = command->since_first ? TIME_SINCE_FIRST : TIME_SINCE_PREVIOUS;
	if (command->extended_memory != CHOICE_UNSET)
		options->extended_memory = command->extended_memory == CHOICE_YES ? EXTENDED_ALWAYS : EXTENDED_NEVER;
	for (size_t i = 0; i < COUNT_OF(shown_records); i++)
		options->shown_records |= command->shows[i] ? shown_records[i].types : 0;
	return SIFT_OK;
}

static enum sift_status complete_trace_options(struct script_command *command, struct itrace *itrace,
					       struct sift_error *err)
{
	if (command->calls || command->returns)
		TRY(itrace_add(command->returns ? "crewp" : "cewp", itrace, err));
	if (command->instructions)
		TRY(itrace_add("i0nse", itrace, err));
	if (command->xed)
		field_request_replace(&command->options.fields, FIELD_INSN, FIELD_DISASM);
	command->options.nanoseconds |= command->calls || command->returns || command->instructions;
	return SIFT_OK;
}

static enum sift_status run_script(struct run *run, struct script_command *command, int argc, char **argv,
				   struct sift_error *err)
{
	run->options.max_stack = ALL_FRAMES;
	TRY(parse_script_flags(run, command, argc, argv, err));
	TRY(complete_options(command, err));
	TRY(complete_trace_options(command, &run->options.itrace, err));

	TRY(run_open(run, err));
	if (command->header || command->header_only)
		print_header(&run->out, run->recording, command->full_header);
	if (command->header_only)
		return SIFT_OK;
	TRY(scripting_start(&command->scripting, run, &command->options, err));
	script_prepare(&command->options, run->recording, &run->options);
	TRY(run_start_session(run, err));
	if ((command->calls || command->returns || command->options.graphed) && !session_flow_trace(run->session))
		notes_add(&run->notes, NOTE_WARNING, "%s has no instruction trace, so its calls are unknown",
			  run->recording->path);
	command->options.types = run->types;
	return scripting_run(&command->scripting, run, &command->options, err);
}

enum sift_status command_script(struct run *run, int argc, char **argv, struct sift_error *err)
{
	TRY(run_installed_script(argv + 1, err));
	struct script_command command = { 0 };
	scripting_init(&command.scripting);
	return scripting_end(&command.scripting, run_script(run, &command, argc, argv, err), err);
}
