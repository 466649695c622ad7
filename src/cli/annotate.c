#include "analysis/annotate/executions.h"
#include "base/parallel.h"
#include "cli/annotate_flags.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/passages.h"
#include "file/features.h"
#include "symbols/names/candidates.h"
#include "symbols/names/nearest.h"
#include "text/annotate/code.h"
#include "text/annotate/types.h"
#include "text/report/percent.h"
#include "tui/annotation_view.h"
#include "tui/screen.h"

/* Functions are written in order, so only so many are made ahead. */
enum { FUNCTIONS_AT_ONCE = 128 };

/* One function's text, and what the user should hear about it. */
struct page {
	struct out text;
	enum sift_status status;
	struct sift_error err;
	bool has_dwarf;
	const char *missing_source;
};

struct job {
	struct run *run;
	struct annotate_request *request;
	struct hits hits;
	const struct data_access **accesses;
	VEC(struct annotator *) annotators; /* one for each worker */

	struct event_columns columns;
	const struct ranked_function *functions; /* of the pages */
	struct page *pages;
	size_t printed, refused;
	struct nearest nearest_types;
	struct table objects_without_source;
};

static void job_free(struct job *job)
{
	vec_each(annotator, &job->annotators)
		annotator_free(*annotator);
	vec_free(&job->annotators);
	for (size_t i = 0; job->pages && i < FUNCTIONS_AT_ONCE; i++)
		out_free(&job->pages[i].text);
	free(job->pages);
	free(job->accesses);
	hits_free(&job->hits);
	table_free(&job->objects_without_source);
}

static bool reaches_limit(const struct job *job, const struct event_total *totals)
{
	for (uint32_t column = 0; column < job->columns.count; column++)
		if (percent_of(totals[column].period, hits_total(&job->hits, job->columns.events[column]).period) >=
		    job->request->least_percent)
			return true;
	return false;
}

static bool make_page(void *context, size_t index, uint32_t worker)
{
	const struct job *job = context;
	struct page *page = &job->pages[index];
	AUTO(annotation_free) struct annotation annotation = { 0 };
	page->text.size = 0;
	page->status = annotate_function(job->annotators.items[worker], job->functions[index].hits, job->columns,
					 &annotation, &page->err);
	if (page->status == SIFT_OK)
		(job->request->compact ? print_compact_annotation : print_annotation)(&page->text, &annotation,
										      &job->hits, &job->request->style);
	page->has_dwarf = annotation.has_dwarf;
	page->missing_source = annotation.missing_source;
	return true;
}

static enum sift_status note_missing_source(struct job *job, const struct page *page, const struct object *object,
					    struct sift_error *err)
{
	const struct annotation_options *options = &job->request->options;
	if (job->request->quiet || !(options->source || options->lines) || (page->has_dwarf && !page->missing_source))
		return SIFT_OK;
	union table_value *told = table_put(&job->objects_without_source, object->id, 0);
	TRY_ALLOC(told, err);
	if (told->number++)
		return SIFT_OK;
	if (page->missing_source)
		notes_add(
			&job->run->notes, NOTE_WARNING,
			"%s: source files such as %s are missing; say where they are with --prefix and --prefix-strip",
			object->path, page->missing_source);
	else if (object->kind != OBJECT_JITDUMP && object->kind != OBJECT_VDSO)
		notes_add(&job->run->notes, NOTE_WARNING,
			  "%s has no DWARF, so no source lines; build it with -g, or install its debug package",
			  object->path);
	return SIFT_OK;
}

static enum sift_status write_page(struct job *job, size_t index, struct sift_error *err)
{
	const struct page *page = &job->pages[index];
	if (page->status == SIFT_UNSUPPORTED) {
		job->refused++;
		if (!job->request->quiet && !job->request->skip_missing)
			notes_add(&job->run->notes, NOTE_WARNING, "%s", page->err.message);
		return SIFT_OK;
	}
	if (page->status != SIFT_OK) {
		*err = page->err;
		return page->status;
	}
	job->printed++;
	out_append(&job->run->out, &page->text);
	return note_missing_source(job, page, job->functions[index].hits.object, err);
}

static enum sift_status print_functions(struct job *job, struct sift_error *err)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO_VEC ranked_functions functions = { 0 };
	TRY_ALLOC(rank_functions(&job->hits, job->columns, &arena, &functions), err);
	size_t count = 0;
	vec_each(function, &functions)
		if (reaches_limit(job, function->totals))
			functions.items[count++] = *function;

	for (size_t first = 0; first < count && !job->run->out.failure; first += FUNCTIONS_AT_ONCE) {
		size_t pages = MIN(count - first, FUNCTIONS_AT_ONCE);
		job->functions = functions.items + first;
		TRY_ALLOC(parallel_for((uint32_t)job->annotators.count, pages, make_page, job), err);
		for (size_t i = 0; i < pages; i++)
			TRY(write_page(job, i, err));
	}
	return SIFT_OK;
}

static enum sift_status print_types(struct job *job, struct sift_error *err)
{
	AUTO(type_profile_free) struct type_profile profile = { 0 };
	TRY_ALLOC(type_profile_build(&profile, &job->hits, job->accesses, job->columns), err);
	if (job->request->type_name)
		type_profile_keep(&profile, &job->nearest_types, &job->run->notes);
	vec_each(type, &profile.types) {
		if (!reaches_limit(job, type->fields.items->counts))
			continue;
		print_sampled_type(&job->run->out, type, job->columns, &job->hits, &job->request->style);
		job->printed++;
	}
	return SIFT_OK;
}

static enum sift_status print_stats(struct job *job, struct sift_error *err)
{
	AUTO(access_stats_free) struct access_stats stats = { 0 };
	TRY_ALLOC(access_stats_count(&stats, &job->hits, job->accesses), err);
	if (job->request->type_stats)
		print_outcome_counts(&job->run->out, &stats);
	if (job->request->instruction_stats)
		print_mnemonic_counts(&job->run->out, &stats);
	return SIFT_OK;
}

static enum sift_status browse_group(struct job *job, struct sift_error *err)
{
	const struct annotate_request *request = job->request;
	struct annotation_view view = { .options = request->options,
					request->style,
					&job->hits,
					job->run->types,
					recorded_cache_line_size(job->run->recording) };
	uint64_t samples = 0;
	for (uint32_t column = 0; column < job->columns.count; column++)
		samples += hits_total(&job->hits, job->columns.events[column]).samples;
	if (!samples || !job->hits.list.count || job->run->exit_status)
		return SIFT_OK;
	TRY(screen_open(request->style.colour, err));
	bool worked = request->types ? browse_types(&view, job->columns, request->type_name)
				     : browse_functions(&view, job->columns);
	job->run->exit_status = exit_status_of_signal(screen_close());
	annotation_view_free(&view);
	job->printed++;
	TRY_ALLOC(worked, err);
	return SIFT_OK;
}

static enum sift_status print_each_group(struct job *job, struct sift_error *err)
{
	struct annotate_request *request = job->request;
	const struct events *events = &job->run->recording->events;
	enum event_grouping grouping = choose_grouping(request->group, job->run->recording);
	request->style.grouped_as_recorded = grouping == GROUP_AS_RECORDED;
	AUTO_VEC VEC(const struct event *) shown = { 0 };
	for (size_t i = 0; i < events->list.count; i++) {
		const struct event *event = events->list.items[i];
		if (!request->skip_empty || hits_total(&job->hits, event).samples)
			TRY_ALLOC(vec_append(&shown, event), err);
		if (i + 1 < events->list.count && grouping != GROUP_NONE &&
		    (grouping == GROUP_ALL || events->list.items[i + 1]->leader == event->leader))
			continue;
		job->columns = (struct event_columns){ shown.items, (uint32_t)shown.count };
		TRY(request->tui     ? browse_group(job, err)
		    : request->types ? print_types(job, err)
				     : print_functions(job, err));
		shown.count = 0;
	}
	return SIFT_OK;
}

static enum sift_status make_annotators(struct job *job, struct sift_error *err)
{
	job->request->options.types = job->request->code_with_types ? job->run->types : NULL;

	TRY_ALLOC(job->pages = calloc(FUNCTIONS_AT_ONCE, sizeof *job->pages), err);
	TRY_ALLOC(vec_extend_to(&job->annotators, session_jobs(job->run->session)), err);
	vec_each(annotator, &job->annotators)
		TRY(annotator_new(&job->request->options, annotator, err));
	return SIFT_OK;
}

static enum sift_status choose_function(struct job *job, struct sift_error *err)
{
	struct nearest nearest = { job->request->function };
	AUTO(candidates_free) struct candidates candidates = { 0 };
	bool found = hits_keep_function(&job->hits, nearest.typed);
	vec_each(hit, &job->hits.list)
		candidates_add(&candidates, hit->frame->name);
	if (found) {
		candidates_note(&candidates, nearest.typed, &job->run->notes);
		return SIFT_OK;
	}
	AUTO(out_free) struct out advice = { 0 };
	vec_each(name, &candidates.names.entries)
		nearest_consider(&nearest, (const char *)name->data);
	print_nearest(&advice, &nearest);
	return fail(err, SIFT_UNSUPPORTED, "%s has no samples in a function named '%s'%s", job->run->recording->path,
		    nearest.typed, out_string(&advice));
}

static enum sift_status explain_silence(const struct job *job, struct sift_error *err)
{
	const struct annotate_request *request = job->request;
	const char *path = job->run->recording->path;
	AUTO(out_free) struct out advice = { 0 };
	print_nearest(&advice, &job->nearest_types);
	if (job->refused && !request->skip_missing)
		return fail(err, SIFT_UNSUPPORTED, "%s: no function could be annotated", path);
	if (request->quiet || job->refused)
		return SIFT_OK;
	if (!job->hits.list.count)
		notes_add(&job->run->notes, NOTE_WARNING, "%s has no samples in a known function", path);
	else if (request->least_percent > 0)
		notes_add(&job->run->notes, NOTE_WARNING, "%s: nothing reaches --percent-limit", path);
	else if (request->type_name)
		notes_add(&job->run->notes, NOTE_WARNING, "%s: no sample touches a type named '%s'%s", path,
			  request->type_name, out_string(&advice));
	else
		notes_add(&job->run->notes, NOTE_WARNING, "%s: no sample touches a known type; --type-stat says why",
			  path);
	return SIFT_OK;
}

enum sift_status command_annotate(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct annotate_request request;
	TRY(parse_annotate_flags(&request, run, argc, argv, err));
	if (request.tui)
		TRY(screen_check(err));
	TRY(run_open(run, err));
	run->options.keep_exited = true;
	TRY(request.style.executions ? run_start_passages(run, "--executions", err) : run_start_session(run, err));

	AUTO(job_free) struct job job = { run, &request, .nearest_types = { request.type_name } };
	request.options.search.symfs = run->options.symbols.symfs;
	bool stats = request.type_stats || request.instruction_stats;

	if (!request.types && !request.tui)
		TRY(make_annotators(&job, err));
	TRY((request.style.executions ? hits_collect_executions : hits_collect)(&job.hits, run->session, err));
	if (request.function)
		TRY(choose_function(&job, err));
	if (request.types || stats)
		TRY_ALLOC(job.accesses = find_accesses(&job.hits, run->types, session_jobs(run->session)), err);
	if (stats)
		TRY(print_stats(&job, err));
	TRY(print_each_group(&job, err));
	return job.printed ? SIFT_OK : explain_silence(&job, err);
}
