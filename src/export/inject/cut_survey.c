#include "export/inject/cut_survey.h"

#include "engine/rewrite.h"

static bool is_switch(uint32_t type)
{
	return type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE;
}

static bool is_of_a_moment(uint32_t type)
{
	return type == RECORD_SAMPLE || is_switch(type) || type == RECORD_THROTTLE || type == RECORD_UNTHROTTLE ||
	       type == RECORD_READ;
}

static bool task_passes(struct cut_survey *survey, const struct task *task)
{
	if (task != survey->last_task) {
		survey->last_task = task;
		survey->last_task_passes = task && !filter_task(survey->filter, task);
	}
	return survey->last_task_passes;
}

bool cut_chooses(struct cut_survey *survey, const struct visit *visit)
{
	return is_of_a_moment(visit->record->type) && filter_admits_sample(survey->filter, &visit->sample) &&
	       task_passes(survey, visit->task);
}

static bool raise_to(struct table *table, uint64_t key, uint64_t subkey, uint64_t number)
{
	union table_value *value = table_put(table, key, subkey);
	if (value)
		value->number = MAX(value->number, number);
	return value;
}

static bool take_chosen(struct cut_survey *survey, const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	struct words chain = sample->chain;
	uint64_t time = sample->time ?: NO_TIME;
	survey->end = MAX(survey->end, time);
	survey->samples += visit->record->type == RECORD_SAMPLE;
	if (visit->record->type == RECORD_SAMPLE && time != NO_TIME) {
		survey->first_sample = MIN(survey->first_sample ?: time, time);
		survey->last_sample = MAX(survey->last_sample, time);
	}
	if (chain.count >= 2 && words_at(chain, chain.count - 2) == CONTEXT_USER_DEFERRED &&
	    !raise_to(&survey->cookies, words_at(chain, chain.count - 1), (uint32_t)sample->tid, true))
		return false;
	return raise_to(&survey->needed_until, (uint32_t)visit->task->pid, 0, time);
}

static enum sift_status survey_record(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct cut_survey *survey = state;
	uint32_t type = visit->record->type;
	struct task_record fork;
	(void)text;
	if (visit->task != survey->last_task && task_passes(survey, visit->task))
		TRY_ALLOC(raise_to(&survey->threads, (uint32_t)visit->task->tid, 0, true), err);
	if (cut_chooses(survey, visit))
		TRY_ALLOC(take_chosen(survey, visit), err);
	if (type == RECORD_FORK && parse_task(visit->record, &fork) && fork.pid != fork.parent_pid) {
		fork.time = visit->sample.time == NO_TIME ? 0 : visit->sample.time;
		TRY_ALLOC(vec_append(&survey->forks, fork), err);
	}
	if (type == RECORD_AUX || type == RECORD_AUXTRACE)
		TRY_ALLOC(trace_cut_take(&survey->trace, visit), err);
	return SIFT_OK;
}

static bool merge_table(struct table *sum, const struct table *part)
{
	for (const struct table_slot *slot = part->slots; slot && slot < part->slots + part->capacity; slot++)
		if (slot->used && !raise_to(sum, slot->key, slot->subkey, slot->value.number))
			return false;
	return true;
}

static bool merge(struct cut_survey *sum, const struct cut_survey *part)
{
	sum->samples += part->samples;
	sum->first_sample = MIN(sum->first_sample ?: part->first_sample, part->first_sample ?: sum->first_sample);
	sum->last_sample = MAX(sum->last_sample, part->last_sample);
	sum->end = MAX(sum->end, part->end);
	vec_each(fork, &part->forks)
		if (!vec_append(&sum->forks, *fork))
			return false;
	return merge_table(&sum->needed_until, &part->needed_until) && merge_table(&sum->threads, &part->threads) &&
	       merge_table(&sum->cookies, &part->cookies) && trace_cut_merge(&sum->trace, &part->trace);
}

static int compare_latest_first(const void *left, const void *right)
{
	const struct task_record *a = left, *b = right;
	return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(b->pid, a->pid);
}

/* A process has the name and the maps that its parent had then. Forks without a time may take several turns. */
static bool add_ancestors(struct cut_survey *sum)
{
	enum { MOST_TURNS = 64 };
	vec_sort(&sum->forks, compare_latest_first);
	for (size_t turn = 0, known = 0; turn < MOST_TURNS && known != sum->needed_until.count; turn++) {
		known = sum->needed_until.count;
		vec_each(fork, &sum->forks) {
			uint64_t until = table_get(&sum->needed_until, (uint32_t)fork->pid, 0).number;
			if (until && fork->time <= until &&
			    !raise_to(&sum->needed_until, (uint32_t)fork->parent_pid, 0, MAX(fork->time, 1)))
				return false;
		}
	}
	return true;
}

static struct range span_of(const struct ranges *times)
{
	struct range span = times->count ? times->items[0] : (struct range){ 0, UINT64_MAX };
	vec_each(range, times)
		span = (struct range){ MIN(span.first, range->first), MAX(span.last, range->last) };
	return span;
}

enum sift_status survey_cut(struct stage *stage, struct cut_survey *sum, struct sift_error *err)
{
	AUTO_VEC VEC(struct cut_survey) parts = { 0 };
	TRY(stage_start_session(stage, err));
	TRY_ALLOC(vec_extend_to(&parts, session_jobs(stage->session)), err);
	vec_each(part, &parts)
		part->filter = sum->filter;
	const struct consumer consumer = { parts.items, sizeof *parts.items, .record = survey_record,
					   .without_symbols = true, .raw_samples = true };
	enum sift_status status = stage_survey(stage, &consumer, err);
	bool merged = true;
	vec_each(part, &parts) {
		merged = merged && merge(sum, part);
		cut_survey_free(part);
	}
	TRY(status);
	TRY_ALLOC(merged && add_ancestors(sum) &&
			  trace_cut_choose(&sum->trace, span_of(filter_times(sum->filter)), &sum->threads),
		  err);
	return SIFT_OK;
}

/* The totals of losses come last, without a time, and are those of the whole recording. */
static bool keeps_loss(const struct cut_survey *sum, const struct visit *visit, uint64_t time)
{
	return time ? filter_admits_sample(sum->filter, &visit->sample) : !filter_times(sum->filter)->count;
}

static bool is_about_a_process(const struct record *record)
{
	uint32_t type = record->type;
	bool is_map = type == RECORD_MMAP || type == RECORD_MMAP2;
	return (is_map && record_mode(record) != MODE_KERNEL && record_mode(record) != MODE_GUEST_KERNEL) ||
	       type == RECORD_COMM || type == RECORD_FORK || type == RECORD_EXIT || type == RECORD_NAMESPACES;
}

/* Only decoding would tell which processes a trace is of, so it needs all of them and their switches. */
bool cut_needs(const struct cut_survey *sum, const struct visit *visit)
{
	const struct record *record = visit->record;
	uint64_t time = visit->sample.time == NO_TIME ? 0 : visit->sample.time;
	bool trace_needs = sum->trace.end && time <= sum->trace.end;
	struct deferred_chain_record deferred;
	if (is_of_a_moment(record->type))
		return is_switch(record->type) && trace_needs;
	if (record->type == RECORD_AUX || record->type == RECORD_AUXTRACE)
		return trace_cut_keeps(&sum->trace, visit);
	if (record->type == RECORD_LOST || record->type == RECORD_LOST_SAMPLES)
		return keeps_loss(sum, visit, time);
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		return parse_deferred_chain(record, &deferred) &&
		       table_get(&sum->cookies, deferred.cookie, (uint32_t)visit->sample.tid).number;
	if (trace_needs || !is_about_a_process(record) || !visit->task)
		return trace_needs || time <= sum->end;
	uint64_t until = table_get(&sum->needed_until, (uint32_t)visit->task->pid, 0).number;
	bool ends_chosen_thread = record->type == RECORD_EXIT && filter_admits_sample(sum->filter, &visit->sample) &&
				  !filter_task(sum->filter, visit->task);
	return until && (time <= until || ends_chosen_thread);
}

void cut_survey_free(struct cut_survey *survey)
{
	table_free(&survey->needed_until);
	table_free(&survey->threads);
	table_free(&survey->cookies);
	vec_free(&survey->forks);
	trace_cut_free(&survey->trace);
}
