#include "analysis/structs/samples.h"

#include "analysis/memory/access_kind.h"

struct counter {
	const struct struct_samples *samples;
	const char *event_name;
	struct hit_counter hits;
	struct interner keys;
	VEC(struct data_sample) data; /* by key */
};

static bool has_data_sources(const struct event *event)
{
	return event->attr.sample_type & SAMPLE_DATA_SRC;
}

static bool add_data_sample(struct counter *counter, const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	struct data_sample key = { visit->frame, sample->addr, visit->task->pid,
				   visit->task->tid == -1 ? sample->cpu : visit->task->tid, visit_has_skid(visit) };
	const uint64_t words[] = { (uintptr_t)key.frame | key.has_skid, key.address,
				   (uint64_t)key.pid << 32 | (uint32_t)key.agent };
	uint32_t id = intern(&counter->keys, words, sizeof words);
	if (id == INTERN_FAILED || (id == counter->data.count && !vec_append(&counter->data, key)))
		return false;
	struct data_sample *data = &counter->data.items[id];
	data->count++;
	data->contended += has_data_sources(visit->event) &&
			   access_kinds(sample->data_src, true, true) & (HITM_KINDS | PEER_KINDS);
	data->cpus |= sample->cpu < 0 ? UINT64_MAX : BIT(sample->cpu % 64);
	return true;
}

static enum sift_status count_sample(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	struct counter *counter = state;
	const struct struct_samples *samples = counter->samples;
	if (visit->event != samples->event && (counter->event_name || !has_data_sources(visit->event)))
		return SIFT_OK;
	uint64_t cost = samples->costs_latency ? MAX(visit->sample.weight, 1) : visit->sample.period;
	TRY_ALLOC(hit_counter_add_as(&counter->hits, visit, samples->event, cost), err);
	TRY_ALLOC(visit->filtered || !visit->frame->symbol || add_data_sample(counter, visit), err);
	return SIFT_OK;
}

static const struct event *choose_event(const struct recording *recording, const char *name)
{
	const struct event *first = NULL;
	vec_each(event, &recording->events.list) {
		if (name ? same_text((*event)->name, name) : has_data_sources(*event))
			return *event;
		first = first ?: *event;
	}
	return name ? NULL : first;
}

static bool merge_counter(struct struct_samples *samples, const struct counter *counter)
{
	vec_each(data, &counter->data)
		if (!vec_append(&samples->data, *data))
			return false;
	return hits_merge(&samples->hits, &counter->hits);
}

enum sift_status struct_samples_collect(struct struct_samples *samples, const struct recording *recording,
					struct session *session, const char *event_name, struct sift_error *err)
{
	if (!(samples->event = choose_event(recording, event_name)))
		return fail(err, SIFT_INVALID, "there is no event '%s'; `perfsift evlist` lists them",
			    event_name ?: "");
	samples->columns = (struct event_columns){ &samples->event, 1 };
	samples->costs_latency = samples->event->attr.sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT);
	AUTO_VEC VEC(struct counter) counters = { 0 };
	TRY_ALLOC(vec_extend_to(&counters, session_jobs(session)), err);
	vec_each(counter, &counters)
		*counter = (struct counter){ samples, event_name };
	const struct consumer consumer = { counters.items, sizeof *counters.items, .sample = count_sample,
					   .any_order = true, .ignores_filtered = true };
	enum sift_status status = session_run(session, &consumer, err);
	vec_each(counter, &counters) {
		if (status == SIFT_OK && !merge_counter(samples, counter))
			status = no_memory(err);
		hit_counter_free(&counter->hits);
		interner_free(&counter->keys);
		vec_free(&counter->data);
	}
	return status;
}

static bool mark_block(struct struct_samples *samples, const struct object *object, const struct data_access *access)
{
	union table_value *mark = access ? table_put(&samples->sampled_blocks, object->id, access->block) : NULL;
	if (mark)
		mark->number = 1;
	return mark;
}

bool struct_samples_find_types(struct struct_samples *samples, uint32_t jobs)
{
	if (!(samples->accesses = find_accesses(&samples->hits, samples->finder, jobs)))
		return false;
	vec_each(hit, &samples->hits.list) {
		struct object *object = hit->frame->object;
		if (!mark_block(samples, object, samples->accesses[hit - samples->hits.list.items]) ||
		    !mark_block(samples, object, type_finder_access(samples->finder, object, hit->frame->address)))
			return false;
	}
	return true;
}

void struct_samples_free(struct struct_samples *samples)
{
	hits_free(&samples->hits);
	free(samples->accesses);
	table_free(&samples->sampled_blocks);
	vec_free(&samples->data);
}
