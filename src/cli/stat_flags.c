#include "cli/stat_flags.h"

#include "cli/live_flags.h"

enum { USUAL_PAIRS = 10, NO_REPEATS = UINT32_MAX };

static const char examples[] =
	"  perfsift stat ./build.sh                       the usual counts and ratios\n"
	"  perfsift stat -r 5 -e cycles,instructions ./a  means of five runs\n"
	"  perfsift stat -a -I 1000 -e 'sched:*'          the whole machine, every second\n"
	"  perfsift stat --compare './old' './new'        which is faster, and how sure that is\n";

static enum sift_status raise_detail(void *detail, const char *unused, struct sift_error *err)
{
	(void)unused, (void)err;
	++*(uint32_t *)detail;
	return SIFT_OK;
}

static enum sift_status take_cache_level(void *target, const char *text, struct sift_error *err)
{
	if (text && (strlen(text) != 2 || !strchr("Ll", text[0]) || !strchr("1234", text[1])))
		return fail(err, SIFT_INVALID, "--per-cache wants a level such as L2, not '%s'", text);
	*(struct places_wanted *)target =
		(struct places_wanted){ PLACES_CPUS, GROUP_CACHE, text ? (uint32_t)(text[1] - '0') : 0 };
	return SIFT_OK;
}

static enum sift_status choose_places(struct places_wanted *places, const bool groups[GROUP_NODE + 1], bool threads,
				      struct sift_error *err)
{
	int32_t count = (places->kind != PLACES_NONE) + threads;
	for (enum cpu_group group = 0; group <= GROUP_NODE; group++) {
		count += groups[group];
		*places = groups[group] ? (struct places_wanted){ PLACES_CPUS, group } : *places;
	}
	places->kind = threads ? PLACES_THREADS : places->kind;
	return count > 1 ? fail(err, SIFT_INVALID, "-A and the --per- flags exclude each other") : SIFT_OK;
}

static enum sift_status check(const struct stat_request *request, int words, struct sift_error *err)
{
	const struct counting_options *counting = &request->counting;
	const struct {
		bool wrong;
		const char *message;
	} rules[] = {
		{ request->style.json && request->style.separator, "-x and -j exclude each other" },
		{ request->style.separator && !*request->style.separator, "the separator of -x is empty" },
		{ request->output && request->log_fd != NO_LOG_FD, "-o and --log-fd exclude each other" },
		{ request->append && !request->output && request->log_fd == NO_LOG_FD,
		  "--append goes with -o or --log-fd" },
		{ request->repeats != 1 && !words, "-r needs a command to repeat" },
		{ request->repeats != 1 && counting->interval, "-r and -I exclude each other" },
		{ request->table && request->repeats < 2, "--table goes with -r" },
		{ (counting->intervals || request->summary || request->clear) && !counting->interval,
		  "--interval-count, --interval-clear and --summary go with -I" },
		{ request->style.only_metrics && request->live.events.count && !counting->metrics && !counting->detail,
		  "--metric-only with -e needs -M or -d" },
		{ request->compare && words != 2, "--compare wants two commands, each as one word: --compare 'A' 'B'" },
		{ request->compare && request->repeats < 2, "--compare needs two pairs of runs or more" },
	};
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (rules[i].wrong)
			return fail(err, SIFT_INVALID, "%s", rules[i].message);
	return SIFT_OK;
}

enum sift_status parse_stat_flags(struct stat_request *request, struct run *run, int argc, char **argv,
				  struct sift_error *err)
{
	struct live_options *live = &request->live;
	struct counting_options *counting = &request->counting;
	struct count_style *style = &request->style;
	struct live_flags shared;
	live_flags_init(&shared, live);
	bool groups[GROUP_NODE + 1] = { 0 }, threads = false;
	request->log_fd = NO_LOG_FD;
	request->repeats = NO_REPEATS;
	style->grouped_digits = true;
	struct flag place_flags[] = {
		{ FLAG_SWITCH, 'A', "no-aggr", &groups[GROUP_CPU], NULL,
		  "a count for each CPU, and for each PMU of a kind" },
		{ FLAG_SWITCH, 0, "no-merge", &groups[GROUP_CPU] },
		{ FLAG_SWITCH, 0, "per-thread", &threads, NULL, "for each thread" },
		{ FLAG_SWITCH, 0, "per-core", &groups[GROUP_CORE], NULL, "for each core" },
		{ FLAG_SWITCH, 0, "per-cluster", &groups[GROUP_CLUSTER], NULL, "for each cluster" },
		{ FLAG_CALL_MAYBE, 0, "per-cache", &counting->places, "LEVEL",
		  "for the CPUs of each last cache, or of L1, L2 and so on", take_cache_level },
		{ FLAG_SWITCH, 0, "per-die", &groups[GROUP_DIE], NULL, "for each die" },
		{ FLAG_SWITCH, 0, "per-socket", &groups[GROUP_SOCKET], NULL, "for each socket" },
		{ FLAG_SWITCH, 0, "per-node", &groups[GROUP_NODE], NULL, "for each NUMA node" },
		{ 0 },
	};
	struct flag time_flags[] = {
		{ FLAG_NUMBER, 'I', "interval-print", &counting->interval, "MS", "print the counts of each interval" },
		{ FLAG_NUMBER, 0, "interval-count", &counting->intervals, "N", "stop after so many" },
		{ FLAG_SWITCH, 0, "interval-clear", &request->clear, NULL, "clear the screen before each" },
		{ FLAG_SWITCH, 0, "summary", &request->summary, NULL, "print their sums at the end" },
		{ FLAG_NUMBER, 0, "timeout", &counting->timeout, "MS", "stop after this time, and end the command" },
		{ FLAG_GROUP, .target = shared.control },
		{ FLAG_SWITCH, 0, "table", &request->table, NULL, "with -r: list the time of each run" },
		{ FLAG_SWITCH, 0, "metric-only", &style->only_metrics, NULL, "only the ratios, on one line" },
		{ 0 },
	};
	struct flag general_flags[] = {
		{ FLAG_GROUP, .target = shared.events },
		{ FLAG_CALL, 'd', "detailed", &counting->detail, NULL,
		  "add data caches; twice, TLBs; three times, prefetches", raise_detail },
		{ FLAG_TEXT, 'M', "metrics", &counting->metrics, "NAME,...",
		  "these ratios; `perfsift list metric` shows them" },
		{ FLAG_SWITCH, 'n', "null", &counting->no_events, NULL, "only the time" },
		{ FLAG_INVERSE, 0, "scale", &counting->unscaled, NULL,
		  "make up for events' turns at a counter (default; or --no-scale)" },
		{ FLAG_GROUP, .target = shared.targets },
		{ FLAG_NUMBER, 'r', "repeat", &request->repeats, "N", "give the means of N runs; 0 repeats for ever" },
		{ FLAG_SWITCH, 0, "compare", &request->compare, NULL,
		  "run two lines of shell by turns (-r pairs, default 10)" },
		{ FLAG_TEXT, 0, "pre", &request->before, "LINE", "run this before each run" },
		{ FLAG_TEXT, 0, "post", &request->after, "LINE", "and this after it" },
		{ FLAG_SWITCH, 'S', "sync", &request->sync, NULL, "write the disks' caches out before each run" },
		{ FLAG_TEXT, 'x', "field-separator", &style->separator, "TEXT", "print fields with this between them" },
		{ FLAG_SWITCH, 'j', "json-output", &style->json, NULL, "print a line of JSON for each count" },
		{ FLAG_SWITCH, 'B', "big-num", &style->grouped_digits, NULL,
		  "group digits as the locale does (default; or --no-big-num)" },
		{ FLAG_SWITCH, 0, "hide-zero-events", &style->hide_zeros, NULL, "leave out counts of 0" },
		{ FLAG_TEXT, 'o', "output", &request->output, "FILE", "print there (default: standard error)" },
		{ FLAG_NUMBER, 0, "log-fd", &request->log_fd, "N", "print to this descriptor" },
		{ FLAG_SWITCH, 0, "append", &request->append, NULL, "keep what the file holds" },
		{ FLAG_SWITCH, 0, "quiet", &request->quiet, NULL, "print no counts" },
		{ 0 },
	};
	const struct flag flags[] = {
		{ FLAG_GROUP, 0, "general", general_flags },
		{ FLAG_GROUP, .target = place_flags },
		{ FLAG_GROUP, .target = time_flags },
		{ 0 },
	};
	struct operands command;
	struct given_flags given = { 0 };
	TRY(parse_flags(&(struct syntax){ "stat [FLAGS] [--] [COMMAND...]", examples, flags, &command, true, &given },
			argc, argv, &run->out, err));
	if (request->compare)
		TRY(take_only(&given, "compare", "general", err));
	if (style->separator && same_text(style->separator, "\\t"))
		style->separator = "\t";
	live->command = command.words;
	live->all_cpus |= !command.count && !live->pids && !live->tids && !live->user;
	request->repeats = request->repeats != NO_REPEATS ? request->repeats : request->compare ? USUAL_PAIRS : 1;
	TRY(choose_places(&counting->places, groups, threads, err));
	return check(request, command.count, err);
}
