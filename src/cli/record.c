#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/io.h"
#include "cli/allocator.h"
#include "cli/commands.h"
#include "live/record/recorder.h"
#include "symbols/build_id_cache.h"

enum { MOST_COMPRESSION = 22 };

static const char examples[] = "  perfsift record -g ./server                     sample a command, with call stacks\n"
			       "  perfsift record -p 1234 sleep 10                a running process, for ten seconds\n"
			       "  perfsift record -F 1000 --user-regs=ymm ./sim   with vector registers\n"
			       "  perfsift record -e arm_spe_0/min_latency=50/ ./db\n";

static enum sift_status take_event(void *target, const char *argument, struct sift_error *err)
{
	struct record_options *options = target;
	TRY_ALLOC(vec_append(&options->events, argument), err);
	return SIFT_OK;
}

static enum sift_status take_registers(void *target, const char *argument,
				       struct sift_error *err __attribute__((unused)))
{
	*(const char **)target = argument ? argument + (*argument == '=') : "";
	return SIFT_OK;
}

static enum sift_status take_compression(void *target, const char *argument, struct sift_error *err)
{
	uint64_t level = 1;
	if (argument && (!parse_whole_number(argument, 10, &level) || level > MOST_COMPRESSION))
		return fail(err, SIFT_INVALID, "-z wants a level up to %d, not '%s'", MOST_COMPRESSION, argument);
	*(uint32_t *)target = (uint32_t)level;
	return SIFT_OK;
}

static enum sift_status take_cache_limit(void *target, const char *argument, struct sift_error *err)
{
	static const char units[] = "BKMGT";
	char *end;
	uint64_t number = strtoull(argument, &end, 10);
	const char *unit = *end && !end[1] ? strchr(units, toupper((uint8_t)*end)) : NULL;
	if (!isdigit((uint8_t)*argument) || !unit ||
	    __builtin_mul_overflow(number, BIT(10 * (unit - units)), (uint64_t *)target))
		return fail(err, SIFT_INVALID, "--max-cache wants a size such as 500M or 20G, not '%s'", argument);
	return SIFT_OK;
}

/* A path such as /dev/stdout must neither be moved to .old nor be shared with the command. */
static const char *choose_output(const char *path)
{
	struct stat standard, named;
	if (fstat(STDOUT_FILENO, &standard) != 0 || S_ISCHR(standard.st_mode))
		return path ?: "perf.data";
	if (!path)
		return S_ISFIFO(standard.st_mode) ? "-" : "perf.data";
	bool same = stat(path, &named) == 0 && is_same_file(&named, &standard);
	return same ? "-" : path;
}

static enum sift_status parse_record_flags(struct run *run, int argc, char **argv, struct record_options *options,
					   bool *quiet, struct sift_error *err)
{
	bool stacks = false, branches = false;
	struct operands command;
	const struct flag flags[] = {
		{ FLAG_CALL, 'e', "event", options, "EVENT,...", "what to sample (default: cycles, or else cpu-clock)",
		  take_event },
		{ FLAG_TEXT, 'p', "pid", &options->pids, "PID,...", "record these running processes" },
		{ FLAG_TEXT, 't', "tid", &options->tids, "TID,...", "record these running threads" },
		{ FLAG_SWITCH, 'a', "all-cpus", &options->all_cpus, NULL, "record every task" },
		{ FLAG_TEXT, 'C', "cpu", &options->cpus, "CPU,...", "record every task on these CPUs" },
		{ FLAG_SWITCH, 'i', "no-inherit", &options->no_inherit, NULL, "leave out new threads and children" },
		{ FLAG_TEXT, 'F', "freq", &options->frequency, "HZ", "samples a second, or max (default 4000)" },
		{ FLAG_TEXT, 'c', "count", &options->period, "N", "one sample for every N events" },
		{ FLAG_SWITCH, 'g', NULL, &stacks, NULL, "call stacks by frame pointers" },
		{ FLAG_TEXT, 0, "call-graph", &options->call_graph, "HOW",
		  "call stacks by fp[,DEPTH], dwarf[,SIZE] or lbr" },
		{ FLAG_SWITCH, 'b', "branch-any", &branches, NULL, "the last taken branches" },
		{ FLAG_TEXT, 'j', "branch-filter", &options->branch_filter, "KIND,...",
		  "only some, such as any_call,u" },
		{ FLAG_SWITCH, 'd', "data", &options->data, NULL, "data addresses and where they were served from" },
		{ FLAG_SWITCH, 0, "phys-data", &options->physical_data, NULL, "physical data addresses" },
		{ FLAG_SWITCH, 'W', "weight", &options->weight, NULL, "latencies" },
		{ FLAG_SWITCH, 0, "sample-cpu", &options->sample_cpu, NULL, "the CPU of each sample" },
		{ FLAG_SWITCH, 'T', "timestamp", NULL, NULL, "the time of each sample (always so)" },
		{ FLAG_CALL_MAYBE, 'I', "intr-regs", &options->intr_registers, "REG,...",
		  "registers at the interrupt; -I? lists them", take_registers },
		{ FLAG_CALL_MAYBE, 0, "user-regs", &options->user_registers, "REG,...",
		  "registers of user code, also XMM, YMM, ZMM, OPMASK,\nR16 to R31 and SSP; --user-regs=? lists them",
		  take_registers },
		{ FLAG_SWITCH, 0, "all-user", &options->all_user, NULL, "only user code" },
		{ FLAG_SWITCH, 0, "all-kernel", &options->all_kernel, NULL, "only the kernel" },
		{ FLAG_SWITCH, 0, "switch-events", &options->switch_events, NULL, "a record for each context switch" },
		{ FLAG_TEXT, 'k', "clockid", &options->clock, "CLOCK", "take times from mono, raw, real, boot or tai" },
		{ FLAG_TEXT, 'o', "output", &options->output, "FILE",
		  "the recording (default perf.data; - for stdout)" },
		{ FLAG_CALL_MAYBE, 'z', "compression-level", &options->compression_level, "N",
		  "compress with zstd (default level 1)", take_compression },
		{ FLAG_TEXT, 'm', "mmap-pages", &options->mmap_pages, "SIZE[,AUX]",
		  "each CPU's buffers, in pages or with K, M or G" },
		{ FLAG_SWITCH, 'B', "no-buildid", &options->no_build_ids, NULL, "leave out build ids" },
		{ FLAG_SWITCH, 'N', "no-buildid-cache", &options->no_cache, NULL,
		  "copy no binaries to the build-id cache" },
		{ FLAG_SWITCH, 0, "buildid-all", &options->all_build_ids, NULL,
		  "also copy those of processes without samples" },
		{ FLAG_CALL, 0, "max-cache", &options->cache_limit, "SIZE",
		  "the most that recordings keep in the cache (default 4G)", take_cache_limit },
		{ FLAG_SWITCH, 'q', "quiet", quiet, NULL, "print only warnings and errors" },
		{ 0 },
	};
	const struct syntax syntax = { "record [FLAGS] [--] [COMMAND...]", examples, flags, &command, true };
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	if ((options->no_cache || options->no_build_ids) &&
	    (options->all_build_ids || options->cache_limit != DEFAULT_CACHE_LIMIT))
		return fail(err, SIFT_INVALID,
			    "-N and -B keep no binaries, so --buildid-all and --max-cache do not go with them");
	options->cache_directory = run->options.symbols.buildid_dir;
	options->command = command.words;
	options->command_line = argv;
	options->call_graph = options->call_graph ?: stacks ? "fp" : NULL;
	options->branch_filter = options->branch_filter ?: branches ? "any" : NULL;
	options->output = choose_output(options->output);
	return SIFT_OK;
}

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
		 " here, so each thread is traced and stopped at its samples. That takes 20 to 100 us a sample "
		 "(2 to 10% at -F 1000) and samples user code only");
	say(messages);
}

static void options_free(struct record_options *options)
{
	vec_free(&options->events);
}

enum sift_status command_record(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(options_free) struct record_options options = { .cache_limit = DEFAULT_CACHE_LIMIT };
	bool quiet = false;
	TRY(parse_record_flags(run, argc, argv, &options, &quiet, err));
	AUTO(out_free) struct out messages = out_to_fd(STDERR_FILENO);
	AUTO(host_free) struct host host = this_host();
	if (asks_for_list(options.intr_registers) || asks_for_list(options.user_registers)) {
		out_text(&messages, "available registers:");
		print_register_set(&messages, &host, available_registers(&host, asks_for_list(options.intr_registers)));
		say(&messages);
		return SIFT_OK;
	}

	AUTO(plan_free) struct plan plan = { .options = &options, .host = &host, .notes = &run->notes };
	struct record_summary summary;
	TRY(plan_make(&plan, err));
	if (plan_traces(&plan) && !quiet)
		announce_tracer(&plan, &messages);
	TRY(record(&plan, &summary, err));
	if (allocator_forget_failure())
		notes_add(&run->notes, NOTE_WARNING,
			  "memory ran short: the recording is whole, but some binaries may not be kept");
	run->exit_status = summary.command_status;
	if (!quiet) {
		out_printf(&messages, "[ perfsift record: Captured and wrote %.3f MB ",
			   (double)summary.bytes / (1024 * 1024));
		out_name(&messages, options.output, 0);
		out_printf(&messages, " (%" PRIu64 " samples) ]", summary.samples);
		say(&messages);
	}
	return SIFT_OK;
}
