#include "cli/live_flags.h"

#include <ctype.h>

#include "base/io.h"

static enum sift_status take_event(void *target, const char *argument, struct sift_error *err)
{
	struct live_options *options = target;
	TRY_ALLOC(vec_append(&options->events, argument), err);
	return SIFT_OK;
}

static enum sift_status take_filter(void *target, const char *argument, struct sift_error *err)
{
	struct live_options *options = target;
	TRY_ALLOC(vec_append(&options->qualifiers,
			     (struct event_qualifier){ QUALIFY_FILTER, options->events.count, argument }),
		  err);
	return SIFT_OK;
}

static enum sift_status take_cgroups(void *target, const char *argument, struct sift_error *err)
{
	struct live_options *options = target;
	TRY_ALLOC(vec_append(&options->qualifiers,
			     (struct event_qualifier){ QUALIFY_CGROUPS, options->events.count, argument }),
		  err);
	return SIFT_OK;
}

static enum sift_status take_stacks(void *target, const char *unused, struct sift_error *err)
{
	const char **method = target;
	(void)unused, (void)err;
	*method = *method ?: "fp";
	return SIFT_OK;
}

void live_flags_init(struct live_flags *flags, struct live_options *options)
{
	*flags = (struct live_flags){
		.events = {
			{ FLAG_CALL, 'e', "event", options, "EVENT,...", "the events; `perfsift list` shows them", take_event },
			{ FLAG_CALL, 0, "filter", options, "CONDITION", "for the tracepoints of the last -e, such as 'fd == 1'", take_filter },
			{ FLAG_CALL, 'G', "cgroup", options, "NAME,...", "the cgroup of each event so far, or one for all", take_cgroups },
			{ FLAG_SWITCH, 0, "all-user", &options->all_user, NULL, "only user code" },
			{ FLAG_SWITCH, 0, "all-kernel", &options->all_kernel, NULL, "only the kernel" },
		},
		.targets = {
			{ FLAG_TEXT, 'p', "pid", &options->pids, "PID,...", "these running processes" },
			{ FLAG_TEXT, 't', "tid", &options->tids, "TID,...", "these running threads" },
			{ FLAG_TEXT, 'u', "uid", &options->user, "USER", "this user's running processes" },
			{ FLAG_SWITCH, 'a', "all-cpus", &options->all_cpus, NULL, "every task" },
			{ FLAG_TEXT, 'C', "cpu", &options->cpus, "CPU,...", "every task on these CPUs" },
			{ FLAG_SWITCH, 'i', "no-inherit", &options->no_inherit, NULL, "leave out new threads and children" },
		},
		.control = {
			{ FLAG_TEXT, 'D', "delay", &options->delay, "MS", "start so late; -1 waits for --control; or spans, as 10-20,30-40" },
			{ FLAG_TEXT, 0, "control", &options->control, "CHANNEL", "take enable, disable, snapshot, stop and ping from\nfifo:WORDS[,ANSWERS] or fd:WORDS[,ANSWERS]" },
		},
		.sampling = {
			{ FLAG_TEXT, 'F', "freq", &options->frequency, "HZ", "samples a second, or max (default 4000)" },
			{ FLAG_TEXT, 'c', "count", &options->period, "N", "one sample for every N events" },
			{ FLAG_CALL, 'g', NULL, &options->call_graph, NULL, "call stacks by frame pointers", take_stacks },
			{ FLAG_TEXT, 0, "call-graph", &options->call_graph, "HOW", "call stacks by fp[,DEPTH], dwarf[,SIZE] or lbr" },
			{ FLAG_TEXT, 'm', "mmap-pages", &options->mmap_pages, "SIZE[,AUX]", "each CPU's buffers, in pages or with K, M or G" },
			{ FLAG_SWITCH, 0, "all-cgroups", &options->all_cgroups, NULL, "the cgroup of each sample" },
			{ FLAG_SWITCH, 0, "namespaces", &options->namespaces, NULL, "the namespaces of each task" },
			{ FLAG_SWITCH, 0, "no-bpf-event" },
		},
	};
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "BKMGT";
	char *end;
	uint64_t number = strtoull(text, &end, 10);
	const char *unit = *end && !end[1] ? strchr(units, toupper((uint8_t)*end)) : NULL;
	return isdigit((uint8_t)*text) && unit && !__builtin_mul_overflow(number, BIT(10 * (unit - units)), bytes);
}

void announce_turn(bool paused)
{
	const char *line = paused ? "Events disabled\n" : "Events enabled\n";
	write_fully(STDERR_FILENO, line, strlen(line));
}
