#include "cli/record_flags.h"

#include <sys/stat.h>

#include "base/io.h"
#include "cli/flag_values.h"
#include "cli/live_flags.h"
#include "live/events/events.h"
#include "symbols/build_id_cache.h"

enum { MOST_COMPRESSION = 22 };

static const char examples[] =
	"  perfsift record -g ./server                     sample a command, with call stacks\n"
	"  perfsift record -p 1234 sleep 10                a running process, for ten seconds\n"
	"  perfsift record --off-cpu ./server              where its threads run, and where they wait\n"
	"  perfsift record -F 1000 --user-regs=ymm ./sim   with vector registers\n"
	"  perfsift record -e arm_spe_0/min_latency=50/ ./db\n"
	"  perfsift record --call-graph dwarf --unwind ./a  whole stacks in a small file\n"
	"  perfsift record -a --overwrite --switch-output  the last moments, at each SIGUSR2\n";

static enum sift_status take_registers(void *target, const char *argument,
				       struct sift_error *err __attribute__((unused)))
{
	*(const char **)target = argument ? argument + (*argument == '=') : "";
	return SIFT_OK;
}

static enum sift_status take_compression(void *target, const char *argument, struct sift_error *err)
{
	uint64_t level = 1;
	if (argument && (!parse_whole_number(argument + (*argument == '='), 10, &level) || level > MOST_COMPRESSION))
		return fail(err, SIFT_INVALID, "-z wants a level up to %d, not '%s'", MOST_COMPRESSION, argument);
	*(uint32_t *)target = (uint32_t)level;
	return SIFT_OK;
}

static enum sift_status take_size(void *target, const char *argument, struct sift_error *err)
{
	return parse_size(argument, target)
		       ? SIFT_OK
		       : fail(err, SIFT_INVALID, "--max-cache and --max-size want a size such as 500M or 20G, not '%s'",
			      argument);
}

/* For a flag whose argument makes no difference here. */
static enum sift_status take_as_switch(void *target, const char *unused, struct sift_error *err)
{
	(void)unused, (void)err;
	*(bool *)target = true;
	return SIFT_OK;
}

static enum sift_status take_threads(void *target, const char *argument, struct sift_error *err)
{
	static const enum cpu_group groups[] = { GROUP_CPU, GROUP_CORE, GROUP_SOCKET, GROUP_NODE };
	struct live_options *options = target;
	int found = argument ? FIND_WORD(argument, "cpu", "core", "package", "numa") : 0;
	if (found < 0)
		return fail(err, SIFT_INVALID, "--threads wants cpu, core, package or numa, not '%s'", argument);
	options->threads = true;
	options->thread_group = groups[found];
	return SIFT_OK;
}

/* As in perf, m is a minute and M a megabyte. */
static enum sift_status take_switch(void *target, const char *argument, struct sift_error *err)
{
	static const char units[] = "smhd";
	static const uint32_t seconds[] = { 1, 60, 3600, 86400 };
	struct live_options *options = target;
	options->switch_on_signal = true;
	if (!argument || same_text(argument, "signal"))
		return SIFT_OK;
	char *end;
	uint64_t count = strtoull(argument, &end, 10);
	const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;
	if (unit && count && count <= INT32_MAX)
		options->switch_time = count * seconds[unit - units] * 1000;
	else if (unit || !parse_size(argument, &options->switch_size) || !options->switch_size)
		return fail(err, SIFT_INVALID,
			    "--switch-output wants signal, a size such as 100M or a time such as 30s, not '%s'",
			    argument);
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

static void give_up_letters(struct flag *table, const struct flag *own)
{
	for (; table->kind != FLAG_END; table++) {
		if (table->kind == FLAG_GROUP)
			give_up_letters(table->target, own);
		for (const struct flag *other = own; other->kind != FLAG_END; other++)
			if (other->letter == table->letter)
				table->letter = 0;
	}
}

/* The recorder stamps samples of its own, so the kernel must use a clock that it can read. */
static void prepare_for_waits(struct live_options *options)
{
	options->unwind |= !options->call_graph || !starts_with(options->call_graph, "dwarf");
	options->call_graph = options->call_graph ?: "dwarf";
	options->clock = options->clock ?: "mono";
	options->sample_cpu = options->switch_events = options->in_bursts = true;
}

static enum sift_status check(const struct live_options *options, struct sift_error *err)
{
	if ((options->no_cache || options->no_build_ids) &&
	    (options->all_build_ids || options->cache_limit != DEFAULT_CACHE_LIMIT))
		return fail(err, SIFT_INVALID,
			    "-N and -B keep no binaries, so --buildid-all and --max-cache do not go with them");
	if (options->most_files && !switches_output(options))
		return fail(err, SIFT_INVALID, "--switch-max-files goes with --switch-output");
	if (options->user_chains && options->kernel_chains)
		return fail(err, SIFT_INVALID, "--user-callchains and --kernel-callchains exclude each other");
	return SIFT_OK;
}

enum sift_status parse_record_flags(struct record_request *request, const char *usage, struct flag *own,
				    struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct live_options *options = &request->options;
	bool branches = false;
	struct live_flags shared;
	live_flags_init(&shared, options);
	options->cache_limit = DEFAULT_CACHE_LIMIT;
	struct flag file_flags[] = {
		{ FLAG_SWITCH, 0, "overwrite", &options->overwrite, NULL,
		  "keep only the latest samples; write them at SIGUSR2 and at the end" },
		{ FLAG_CALL_MAYBE, 'S', "snapshot", &options->aux_snapshots, "e", "the same for a hardware trace",
		  take_as_switch },
		{ FLAG_CALL_MAYBE, 0, "switch-output", options, "WHEN",
		  "start a new file at SIGUSR2, and at a size (100M) or a time (30s)", take_switch },
		{ FLAG_NUMBER, 0, "switch-max-files", &options->most_files, "N", "keep only the last N of them" },
		{ FLAG_CALL, 0, "max-size", &options->max_size, "SIZE", "stop once so much is written", take_size },
		{ FLAG_SWITCH, 0, "timestamp-filename", &options->timestamp_filename, NULL,
		  "add the time to the file's name" },
		{ FLAG_CALL_MAYBE, 0, "threads", options, "GROUP",
		  "a thread and a file for each cpu (default), core, package or numa node", take_threads },
		{ FLAG_CALL_MAYBE, 0, "aio", &options->asynchronous, "N",
		  "write on another thread, so that a slow disk loses no samples", take_as_switch },
		{ FLAG_SWITCH, 0, "kcore", &options->kcore, NULL, "also keep the kernel's code, symbols and types" },
		{ FLAG_SWITCH, 0, "dry-run", &request->dry_run, NULL, "only check the flags" },
		{ 0 },
	};
	struct flag usual[] = {
		{ FLAG_GROUP, .target = shared.events },
		{ FLAG_GROUP, .target = shared.targets },
		{ FLAG_SWITCH, 0, "per-thread", &options->per_thread, NULL,
		  "a buffer for each thread; new ones are left out" },
		{ FLAG_GROUP, .target = shared.control },
		{ FLAG_GROUP, .target = shared.sampling },
		{ FLAG_SWITCH, 0, "unwind", &options->unwind, NULL,
		  "with dwarf: store call chains in place of stack copies" },
		{ FLAG_SWITCH, 0, "user-callchains", &options->user_chains, NULL, "only the user's part of stacks" },
		{ FLAG_SWITCH, 0, "kernel-callchains", &options->kernel_chains, NULL, "only the kernel's part" },
		{ FLAG_SWITCH, 0, "data-mmap", &options->data_maps, NULL, "the maps of data too" },
		{ FLAG_SWITCH, 0, "data-page-size", &options->data_page_size, NULL, "the size of the data's page" },
		{ FLAG_SWITCH, 0, "code-page-size", &options->code_page_size, NULL, "the size of the code's page" },
		{ FLAG_SWITCH, 'P', "period" },
		{ FLAG_SWITCH, 'R', "raw-samples" },
		{ FLAG_SWITCH, 0, "buildid-mmap" },
		{ FLAG_SWITCH, 0, "timestamp-boundary" },
		{ FLAG_SWITCH, 0, "no-bpf-event" },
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
		{ FLAG_SWITCH, 0, "off-cpu", &options->off_cpu, NULL,
		  "also where threads wait, for a wall-clock profile" },
		{ FLAG_SWITCH, 0, "switch-events", &options->switch_events, NULL, "a record for each context switch" },
		{ FLAG_SWITCH, 0, "latency", &options->switch_events, NULL, "the same, for report --latency" },
		{ FLAG_TEXT, 'k', "clockid", &options->clock, "CLOCK", "take times from mono, raw, real, boot or tai" },
		{ FLAG_TEXT, 'o', "output", &options->output, "FILE",
		  "the recording (default perf.data; - for stdout)" },
		{ FLAG_CALL_MAYBE, 'z', "compression-level", &options->compression_level, "N",
		  "compress with zstd (default level 1)", take_compression },
		{ FLAG_SWITCH, 'B', "no-buildid", &options->no_build_ids, NULL, "leave out build ids" },
		{ FLAG_SWITCH, 'N', "no-buildid-cache", &options->no_cache, NULL,
		  "copy no binaries to the build-id cache" },
		{ FLAG_SWITCH, 0, "buildid-all", &options->all_build_ids, NULL,
		  "also copy those of processes without samples" },
		{ FLAG_CALL, 0, "max-cache", &options->cache_limit, "SIZE",
		  "the most that recordings keep in the cache (default 4G)", take_size },
		{ FLAG_SWITCH, 'q', "quiet", &request->quiet, NULL, "print only warnings and errors" },
		{ FLAG_GROUP, .target = file_flags },
		{ 0 },
	};
	give_up_letters(usual, own);
	struct operands command;
	const struct flag flags[] = { { FLAG_GROUP, .target = own }, { FLAG_GROUP, .target = usual }, { 0 } };
	const struct syntax syntax = { usage, own->kind == FLAG_END ? examples : NULL, flags, &command, true };
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	/* `mem record` and `c2c record` also take record's flags after a "--". */
	if (own->kind != FLAG_END && command.count && command.words[0][0] == '-')
		TRY(parse_flags(&syntax, command.count + 1, command.words - 1, &run->out, err));
	options->cache_directory = run->options.symbols.buildid_dir;
	options->command = command.words;
	options->command_line = argv;
	options->branch_filter = options->branch_filter ?: branches ? "any" : NULL;
	if (options->off_cpu)
		prepare_for_waits(options);
	options->output = choose_output(options->output);
	return check(options, err);
}
