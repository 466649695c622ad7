#include <inttypes.h>

#include "cli/allocator.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/live_flags.h"
#include "cli/record_flags.h"
#include "live/events/access_events.h"
#include "live/events/trace_events.h"
#include "live/record/recorder.h"

static void say(struct out *line)
{
	struct sift_error nowhere_to_report;
	out_char(line, '\n');
	(void)!out_flush(line, &nowhere_to_report);
}

static bool asks_for_list(const char *registers)
{
	return registers && same_text(registers, "?");
}

static void announce_tracer(const struct plan *plan, struct out *messages)
{
	out_text(messages, "perfsift: the kernel cannot sample");
	print_register_set(messages, plan->host, plan->traced_registers);
	out_text(messages,
		 " here, so each thread is traced and stopped at its samples. That takes 20 to 150 us a sample "
		 "(2 to 10% at -F 1000) and samples user code only");
	say(messages);
}

static void announce_dump(const char *path)
{
	AUTO(out_free) struct out message = out_to_fd(STDERR_FILENO);
	out_text(&message, "[ perfsift record: Dump ");
	out_name(&message, path, 0);
	out_text(&message, " ]");
	say(&message);
}

static void request_free(struct record_request *request)
{
	live_options_free(&request->options);
}

static enum sift_status record_as_asked(struct record_request *request, struct host *host, struct run *run,
					struct sift_error *err)
{
	struct live_options *options = &request->options;
	AUTO(out_free) struct out messages = out_to_fd(STDERR_FILENO);
	if (asks_for_list(options->intr_registers) || asks_for_list(options->user_registers)) {
		out_text(&messages, "available registers:");
		print_register_set(&messages, host, available_registers(host, asks_for_list(options->intr_registers)));
		say(&messages);
		return SIFT_OK;
	}
	options->on_turn = request->quiet ? NULL : announce_turn;
	options->on_dump = request->quiet ? NULL : announce_dump;
	AUTO(plan_free) struct plan plan = { options, host, &run->notes };
	struct record_summary summary;
	TRY(plan_make(&plan, err));
	if (request->dry_run)
		return SIFT_OK;
	if (plan_traces(&plan) && !request->quiet)
		announce_tracer(&plan, &messages);
	TRY(record(&plan, &summary, err));
	if (allocator_forget_failure())
		notes_add(&run->notes, NOTE_WARNING,
			  "memory ran short: the recording is whole, but some binaries may not be kept");
	run->exit_status = summary.command_status;
	if (!request->quiet) {
		out_printf(&messages, "[ perfsift record: Captured and wrote %.3f MB ",
			   (double)summary.bytes / (1024 * 1024));
		out_name(&messages, options->output, 0);
		out_printf(&messages, "%s (%" PRIu64 " samples) ]",
			   switches_output(options) || options->timestamp_filename ? ".<timestamp>" : "",
			   summary.samples);
		say(&messages);
	}
	return SIFT_OK;
}

enum sift_status command_record(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(request_free) struct record_request request = { 0 };
	AUTO(host_free) struct host host = this_host();
	TRY(parse_record_flags(&request, "record [FLAGS] [--] [COMMAND...]", &(struct flag){ 0 }, run, argc, argv,
			       err));
	return record_as_asked(&request, &host, run, err);
}

enum sift_status command_record_accesses(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(request_free) struct record_request request = { 0 };
	AUTO(host_free) struct host host = this_host();
	struct live_options *options = &request.options;
	struct access_request access = { 0 };
	bool c2c = same_text(argv[0], "c2c");
	const char *kinds = "load,store", *events;
	struct flag own[] = {
		{ FLAG_TEXT, c2c ? 0 : 't', "type", &kinds, "KIND", "load, store or load,store (default)" },
		{ FLAG_TEXT, c2c ? 'l' : 0, "ldlat", &access.least_latency, "CYCLES",
		  "only loads that take so long (Intel: default 30)" },
		{ FLAG_SWITCH, c2c ? 'u' : 'U', NULL, &options->all_user, NULL, "the same as --all-user" },
		{ FLAG_SWITCH, c2c ? 'k' : 'K', NULL, &options->all_kernel, NULL, "the same as --all-kernel" },
		{ c2c ? FLAG_END : FLAG_SWITCH, 'p', NULL, &options->physical_data, NULL, "the same as --phys-data" },
		{ 0 },
	};
	options->data = options->weight = true;
	options->sample_cpu = c2c;
	/* Without physical addresses, `c2c report` only lacks the nodes of lines. */
	options->physical_data =
		c2c && (geteuid() == 0 || host_number(&host, 2, "/proc/sys/kernel/perf_event_paranoid") <= 1);
	TRY(parse_record_flags(&request,
			       c2c ? "c2c record [FLAGS] [--] [COMMAND...]" : "mem record [FLAGS] [--] [COMMAND...]",
			       own, run, drop_subcommand(argc, argv, "record"), argv, err));
	access.loads = strstr(kinds, "load");
	access.stores = strstr(kinds, "store");
	if (!access.loads && !access.stores)
		return fail(err, SIFT_INVALID, "--type wants load, store or load,store, not '%s'", kinds);
	if (!options->events.count) {
		TRY(choose_access_events(&host, access, &events, err));
		TRY_ALLOC(vec_append(&options->events, events), err);
	}
	return record_as_asked(&request, &host, run, err);
}

enum sift_status command_record_tracepoints(struct run *run, int argc, char **argv, struct sift_error *err)
{
	static const struct preset {
		const char *usage, *call_graph;
		tracepoint_chooser *choose;
		bool all_cpus; /* even with a command */
	} presets[] = {
		{ "sched record [FLAGS] [--] [COMMAND...]", NULL, choose_scheduler_events, true },
		{ "lock record [FLAGS] [--] [COMMAND...]", "fp,8", choose_lock_events },
		{ "trace record [FLAGS] [--] [COMMAND...]", NULL, choose_syscall_events },
	};
	const struct preset *preset = &presets[FIND_WORD(argv[0], "sched", "lock", "trace")];
	AUTO(request_free) struct record_request request = { .options.call_graph = preset->call_graph };
	AUTO(host_free) struct host host = this_host();
	struct live_options *options = &request.options;
	struct flag own[] = { { FLAG_SWITCH, 'f', "force" }, { 0 } };
	/* Theirs come first, so that a --filter is for them. */
	TRY_ALLOC(vec_append(&options->events, NULL), err);
	TRY(parse_record_flags(&request, preset->usage, own, run, drop_subcommand(argc, argv, "record"), argv, err));
	TRY(preset->choose(&host, &options->events.items[0], err));
	bool has_tasks = options->pids || options->tids || options->user || options->per_thread;
	options->all_cpus |= !has_tasks && (preset->all_cpus || !options->command[0]);
	options->in_bursts = true;
	return record_as_asked(&request, &host, run, err);
}
