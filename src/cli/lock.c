#include <inttypes.h>

#include "analysis/locks/lock_type.h"
#include "cli/commands.h"
#include "cli/output_file.h"
#include "text/locks.h"

enum { USUAL_STACK_DEPTH = 8, USUAL_STACK_SKIP = 4 };

struct lock_request;
typedef void lock_printer(struct out *out, struct lock_stats *stats, const struct lock_request *request);

struct lock_request {
	struct lock_options options;
	struct lock_style style;
	lock_printer *print;
	bool only_contention;
	const char *key_name, *fields, *output;
	enum lock_figure key;
	bool combine, threads, addresses;
	struct arena words;

	/* Tables for FLAG_GROUP rows. */
	struct flag common_flags[6], table_flags[6];
};

static void lock_request_free(struct lock_request *request)
{
	vec_free(&request->options.addresses);
	vec_free(&request->options.lock_names);
	vec_free(&request->options.functions);
	arena_free(&request->words);
}

static void add_common_flags(struct lock_request *request, struct run *run)
{
	struct lock_style *style = &request->style;
	style->most_rows = UINT32_MAX;
	const struct flag common_flags[COUNT_OF(request->common_flags)] = {
		{ FLAG_GROUP, 0, "input", run->input_flags },
		{ FLAG_TEXT, 0, "output", &request->output, "FILE", "write there, not to standard output" },
		{ FLAG_SWITCH, 'q', "quiet", &style->quiet, NULL, "print only the rows" },
		{ FLAG_SWITCH, 'v', "verbose", &style->verbose, NULL,
		  "count the events that came out of turn, even if none did" },
		{ FLAG_GROUP, 0, "input", run->place_flags },
	};
	const struct flag table_flags[COUNT_OF(request->table_flags)] = {
		{ FLAG_TEXT, 'k', "key", &request->key_name, "FIELD", "sort by this field" },
		{ FLAG_TEXT, 'F', "field", &request->fields, "FIELD,...",
		  "the columns: contended, wait_total, wait_max, wait_min, avg_wait;\nin `lock report` also acquired" },
		{ FLAG_NUMBER, 'E', "entries", &style->most_rows, "N", "at most N rows" },
		{ FLAG_SWITCH, 't', "threads", &request->threads, NULL, "a row for each thread" },
		{ FLAG_GROUP, .target = request->common_flags },
	};
	/* Here -k is the sort key. */
	for (struct flag *flag = run->place_flags; flag->kind != FLAG_END; flag++)
		flag->letter = 0;
	memcpy(request->common_flags, common_flags, sizeof common_flags);
	memcpy(request->table_flags, table_flags, sizeof table_flags);
}

typedef enum sift_status word_taker(struct lock_request *request, const char *word, struct sift_error *err);

/* The words last as long as the request. */
static enum sift_status take_words(struct lock_request *request, const char *list, word_taker *take,
				   struct sift_error *err)
{
	char *rest = arena_string(&request->words, list);
	TRY_ALLOC(rest, err);
	for (const char *word; (word = strsep(&rest, ", "));)
		if (*word)
			TRY(take(request, word, err));
	return SIFT_OK;
}

static enum sift_status take_column(struct lock_request *request, const char *word, struct sift_error *err)
{
	struct lock_style *style = &request->style;
	enum lock_figure figure = request->only_contention ? CONTENDED : ACQUIRED;
	while (figure < LOCK_FIGURES && !same_text(word, lock_figure_name(figure)))
		figure++;
	if (figure == LOCK_FIGURES)
		return fail(err, SIFT_INVALID,
			    "'%s' is none of %scontended, wait_total, wait_max, wait_min and avg_wait", word,
			    request->only_contention ? "" : "acquired, ");
	request->key = figure;
	for (uint32_t i = 0; i < style->column_count; i++)
		if (style->columns[i] == figure)
			return SIFT_OK;
	style->columns[style->column_count++] = figure;
	return SIFT_OK;
}

/* The key is a column too, and as it comes last it stays in request->key. */
static enum sift_status choose_columns(struct lock_request *request, struct sift_error *err)
{
	TRY(take_words(request, request->fields, take_column, err));
	return take_column(request, request->key_name, err);
}

static enum sift_status take_type(struct lock_request *request, const char *word, struct sift_error *err)
{
	uint64_t types = lock_types_named(word);
	request->options.types |= types;
	return types ? SIFT_OK : fail(err, SIFT_INVALID, "--type-filter: '%s' is no type of lock", word);
}

static enum sift_status take_lock(struct lock_request *request, const char *word, struct sift_error *err)
{
	char *end;
	uint64_t address = strtoull(word, &end, 16);
	TRY_ALLOC(*end ? vec_append(&request->options.lock_names, word)
		       : vec_append(&request->options.addresses, address),
		  err);
	return SIFT_OK;
}

static enum sift_status take_function(struct lock_request *request, const char *word, struct sift_error *err)
{
	TRY_ALLOC(vec_append(&request->options.functions, word), err);
	return SIFT_OK;
}

static enum sift_status parse_types(void *request, const char *list, struct sift_error *err)
{
	return take_words(request, list, take_type, err);
}

static enum sift_status parse_locks(void *request, const char *list, struct sift_error *err)
{
	return take_words(request, list, take_lock, err);
}

static enum sift_status parse_functions(void *request, const char *list, struct sift_error *err)
{
	return take_words(request, list, take_function, err);
}

static void note_doubts(struct run *run, const struct lock_stats *stats)
{
	const char *path = run->recording->path;
	const struct lock_options *options = stats->options;
	uint64_t mixed = 0;
	vec_each(row, &stats->rows)
		mixed += row->mixes_types && options->grouping == BY_CALLER;
	if (stats->without_end || stats->without_begin || stats->interrupted)
		notes_add(&run->notes, NOTE_WARNING,
			  "%s: some waits have no known length, and are not in the times: %" PRIu64
			  " without an end, %" PRIu64 " without a start, %" PRIu64 " that may span a loss of records",
			  path, stats->without_end, stats->without_begin, stats->interrupted);
	if (mixed)
		notes_add(&run->notes, NOTE_WARNING,
			  "rows with waits of several types show only the first type: %" PRIu64, mixed);
	if (stats->skipped_callers && options->stack_skip == USUAL_STACK_SKIP)
		notes_add(
			&run->notes, NOTE_WARNING,
			"the functions that took the locks are among the %d skipped frames; --stack-skip 0 names them",
			USUAL_STACK_SKIP);
	if (!stats->rows.count)
		notes_add(&run->notes, NOTE_WARNING,
			  stats->threads.count ? "%s has no wait to show" : "%s has no samples of locks", path);
}

static enum sift_status show_locks(struct lock_request *request, struct run *run, struct sift_error *err)
{
	TRY(run_open(run, err));
	request->options.lockdep = !request->only_contention && has_lockdep_events(run->recording);
	if (!request->options.lockdep && !has_contention_events(run->recording))
		return fail(err, SIFT_UNSUPPORTED, "%s has no lock:contention_begin events; %s", run->recording->path,
			    has_lockdep_events(run->recording) ? "`lock report` reads lockdep's"
							       : "record with `lock record`");
	run->options.keep_exited = true;
	TRY(run_start_session(run, err));
	AUTO(lock_stats_free) struct lock_stats stats = { 0 };
	TRY(lock_stats_collect(&stats, &request->options, run->recording, run->session, err));
	if (!request->style.quiet)
		note_doubts(run, &stats);
	if (!request->output) {
		request->print(&run->out, &stats, request);
		return SIFT_OK;
	}
	struct whole_file file = { 0 };
	enum sift_status status = open_output(run, request->output, NULL, &file, err);
	if (status == SIFT_OK) {
		whole_file_share_like(&file, &run->recording->status);
		request->print(&file.out, &stats, request);
	}
	return end_output(run, &file, status, err);
}

static void print_table(struct out *out, struct lock_stats *stats, const struct lock_request *request)
{
	if (request->combine)
		lock_stats_combine(stats);
	lock_stats_sort(stats, request->key);
	(request->only_contention ? print_lock_contention : print_lock_report)(out, stats, &request->style);
}

enum sift_status command_lock_report(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(lock_request_free)
	struct lock_request request = { .print = print_table,
					.key_name = "acquired",
					.fields = "acquired,contended,avg_wait,wait_total,wait_max,wait_min" };
	add_common_flags(&request, run);
	const struct flag flags[] = {
		{ FLAG_SWITCH, 'c', "combine-locks", &request.combine, NULL,
		  "one row for the locks that have one name" },
		{ FLAG_GROUP, .target = request.table_flags },
		{ 0 },
	};
	const struct syntax syntax = {
		"lock report [FLAGS]",
		"  perfsift lock report -k wait_total -E 10     the locks that were waited for longest\n", flags,
		.subcommand = "report"
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	TRY(choose_columns(&request, err));
	request.options.grouping = request.threads ? BY_THREAD : BY_LOCK;
	return show_locks(&request, run, err);
}

static enum sift_status check_contention(const struct lock_request *request, const struct run *run,
					 struct sift_error *err)
{
	const char *separator = request->style.separator;
	if (request->threads + request->addresses + request->style.stacks > 1)
		return fail(err, SIFT_INVALID, "-t, -l and --stacks exclude each other");
	if (separator && strpbrk(separator, ":+."))
		return fail(err, SIFT_INVALID, "the separator cannot have ':', '+' or '.', which the columns have");
	return run->options.max_stack ? SIFT_OK : fail(err, SIFT_INVALID, "--max-stack must be at least 1");
}

enum sift_status command_lock_contention(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(lock_request_free)
	struct lock_request request = { .options.stack_skip = USUAL_STACK_SKIP,
					.print = print_table,
					.only_contention = true,
					.key_name = "wait_total",
					.fields = "contended,wait_total,wait_max,avg_wait" };
	add_common_flags(&request, run);
	run->options.max_stack = USUAL_STACK_DEPTH;
	const struct flag flags[] = {
		{ FLAG_SWITCH, 'l', "lock-addr", &request.addresses, NULL,
		  "a row for each lock (default: for each stack)" },
		{ FLAG_CALL, 'Y', "type-filter", &request, "TYPE,...",
		  "only semaphore, spinlock, mutex, mutex-spin, rt-mutex, or with :R, :W or\nneither: rwlock, rwsem, "
		  "rwlock-rt, pcpu-sem",
		  parse_types },
		{ FLAG_CALL, 'L', "lock-filter", &request, "LOCK,...", "only the locks with these addresses or names",
		  parse_locks },
		{ FLAG_CALL, 'S', "callstack-filter", &request, "NAME,...",
		  "only stacks with a function whose name holds one of these", parse_functions },
		{ FLAG_NUMBER, 0, "max-stack", &run->options.max_stack, "N", "use N frames of a stack (default 8)" },
		{ FLAG_NUMBER, 0, "stack-skip", &request.options.stack_skip, "N",
		  "look for the caller after N frames (default 4)" },
		{ FLAG_SWITCH, 0, "stacks", &request.style.stacks, NULL, "show each row's stack" },
		{ FLAG_TEXT, 'x', "field-separator", &request.style.separator, "TEXT",
		  "put this between the columns, with times in nanoseconds" },
		{ FLAG_GROUP, .target = request.table_flags },
		{ 0 },
	};
	const struct syntax syntax = {
		"lock contention [FLAGS]",
		"  perfsift lock contention --stack-skip 0 --stacks     the code that waited longest\n"
		"  perfsift lock contention -l -Y mutex                 each mutex\n",
		flags, .subcommand = "contention"
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	TRY(check_contention(&request, run, err));
	TRY(choose_columns(&request, err));
	request.options.grouping = request.threads ? BY_THREAD : request.addresses ? BY_LOCK : BY_CALLER;
	return show_locks(&request, run, err);
}

static void print_info(struct out *out, struct lock_stats *stats, const struct lock_request *request)
{
	bool both = request->threads == request->addresses;
	lock_stats_sort_for_listing(stats);
	if (both || request->threads)
		print_lock_threads(out, stats);
	out_text(out, both ? "\n" : "");
	if (both || request->addresses)
		print_lock_addresses(out, stats);
}

enum sift_status command_lock_info(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(lock_request_free) struct lock_request request = { .options.grouping = BY_LOCK, .print = print_info };
	add_common_flags(&request, run);
	const struct flag flags[] = {
		{ FLAG_SWITCH, 't', "threads", &request.threads, NULL, "only the threads" },
		{ FLAG_SWITCH, 'm', "map", &request.addresses, NULL, "only the locks" },
		{ FLAG_GROUP, .target = request.common_flags },
		{ 0 },
	};
	const struct syntax syntax = { "lock info [FLAGS]",
				       "  perfsift lock info -m     the address and name of each lock\n", flags,
				       .subcommand = "info" };
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	return show_locks(&request, run, err);
}

/* It is `script` under another name. */
enum sift_status command_lock_script(struct run *run, int argc, char **argv, struct sift_error *err)
{
	return command_script(run, drop_subcommand(argc, argv, "script"), argv, err);
}
