#include "export/html/details.h"

#include "arch/x86_vector.h"
#include "base/parallel.h"
#include "export/html/operations.h"
#include "file/features.h"

enum counter { OF_CODE, OF_ACCESSES, OF_BRANCHES, OF_LANES, OF_LINES, COUNTER_COUNT };

static const struct {
	const struct section_kind *kind;
	enum counter from;
} sections[SECTION_COUNT] = {
	{ &code_section, OF_CODE },	  { &level_section, OF_ACCESSES }, { &access_section, OF_ACCESSES },
	{ &branch_section, OF_BRANCHES }, { &lane_section, OF_LANES },	   { &line_section, OF_LINES },
};

struct detail_counter {
	struct section_counter counters[COUNTER_COUNT];
	struct access_log accesses;
	struct simd_worker decoder;
};

bool detail_counters_start(struct detail_counters *counters, const struct recording *recording, const char *event,
			   uint32_t jobs)
{
	*counters = (struct detail_counters){
		.contention = { recorded_cache_line_size(recording), usual_ranking(recording) },
		.traced_accesses = events_named(&recording->events, event ?: "memory"),
		.has_vectors = HOST_DECODES_X86 && has_x86_vectors(recording),
	};
	return vec_extend_to(&counters->workers, jobs);
}

enum sift_status detail_counters_add(struct detail_counters *counters, const struct counted_sample *counted,
				     struct sift_error *err)
{
	const struct visit *visit = counted->visit;
	struct detail_counter *worker = &counters->workers.items[counted->worker];
	uint32_t pair;
	TRY(count_code(&worker->counters[OF_CODE], counted, &pair, err));
	bool repeated = visit->event->synthetic && visit->event != counters->traced_accesses;
	bool accesses = !repeated && is_memory_access(visit);
	if (!accesses && !counters->has_vectors && !has_branches(visit))
		return SIFT_OK;

	struct counted_sample sample = *counted;
	sample.stack = worker->counters[OF_CODE].counter.counted.pairs.items[pair].stack;
	if (accesses) {
		TRY(count_access(&worker->counters[OF_ACCESSES], &sample, err));
		TRY(log_access(&worker->accesses, &counters->contention, &sample, err));
	}
	if (counters->has_vectors)
		TRY(count_lanes(&worker->counters[OF_LANES], &worker->decoder, &sample, err));
	return count_branches(&worker->counters[OF_BRANCHES], &sample, err);
}

void detail_counters_settle(struct detail_counters *counters, uint32_t worker, const uint32_t *stacks)
{
	struct detail_counter *own = &counters->workers.items[worker];
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		breakdown_counter_settle(&own->counters[i].counter, stacks);
	access_log_settle(&own->accesses, stacks);
}

void detail_counters_free(struct detail_counters *counters)
{
	vec_each(worker, &counters->workers) {
		for (size_t i = 0; i < COUNTER_COUNT; i++)
			section_counter_free(&worker->counters[i]);
		access_log_free(&worker->accesses);
		simd_worker_free(&worker->decoder);
	}
	vec_free(&counters->workers);
	contention_free(&counters->contention);
}

static enum sift_status count_contended_lines(struct detail_counters *counters, const struct page_input *input,
					      struct sift_error *err)
{
	struct contention *contention = &counters->contention;
	vec_each(worker, &counters->workers)
		TRY_ALLOC(contention_take_lines(contention, &worker->accesses), err);
	TRY_ALLOC(contention_choose_lines(contention, input->texts), err);
	vec_each(worker, &counters->workers)
		TRY(contention_count(contention, &worker->accesses, input->duration, &worker->counters[OF_LINES], err));
	return SIFT_OK;
}

enum sift_status details_merge(struct details *details, struct detail_counters *counters,
			       const struct page_input *input, struct sift_error *err)
{
	AUTO(spots_free) struct spots spots = { 0 };
	TRY(count_contended_lines(counters, input, err));
	details->peer_hits = counters->contention.ranking == PEER_KINDS;
	vec_each(worker, &counters->workers)
		for (uint32_t i = 0; i < COUNTER_COUNT; i++)
			TRY_ALLOC(section_list_spots(&worker->counters[i], i, i == OF_CODE, &spots), err);
	TRY_ALLOC(spots_rank(&spots) && page_structs_add(&details->structs, &spots, input), err);
	TRY(sites_add(&details->sites, &spots, input, err));
	vec_each(worker, &counters->workers)
		for (size_t i = 0; i < SECTION_COUNT; i++)
			TRY(section_merge(&details->sections[i], sections[i].kind, &worker->counters[sections[i].from],
					  &spots, input->texts, err));
	return SIFT_OK;
}

struct finishing {
	struct details *details;
	const struct page_stacks *stacks;
	enum sift_status statuses[SECTION_COUNT];
	struct sift_error errors[SECTION_COUNT];
};

static bool finish_section(void *context, size_t i, uint32_t worker)
{
	(void)worker;
	struct finishing *finishing = context;
	finishing->statuses[i] = section_finish(&finishing->details->sections[i], sections[i].kind, finishing->stacks,
						&finishing->errors[i]);
	return finishing->statuses[i] == SIFT_OK;
}

static enum sift_status finish_sections(struct details *details, const struct page_stacks *stacks,
					struct sift_error *err)
{
	struct finishing finishing = { details, stacks };
	if (parallel_for(stacks->collapsed->jobs, SECTION_COUNT, finish_section, &finishing))
		return SIFT_OK;
	size_t failed = 0;
	while (failed + 1 < SECTION_COUNT && finishing.statuses[failed] == SIFT_OK)
		failed++;
	*err = finishing.errors[failed];
	return finishing.statuses[failed];
}

enum sift_status details_write(struct json *json, struct details *details, const struct page_stacks *stacks,
			       struct sift_error *err)
{
	TRY(finish_sections(details, stacks, err));
	json_open_object(json, "details");
	json_bool(json, "peerHits", details->peer_hits);
	sites_write(json, &details->sites);
	TRY_ALLOC(page_structs_write(json, &details->structs), err);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		section_write(json, &details->sections[i], sections[i].kind, stacks);
	json_close_object(json);
	return SIFT_OK;
}

void details_free(struct details *details)
{
	for (size_t i = 0; i < SECTION_COUNT; i++)
		section_free(&details->sections[i]);
	sites_free(&details->sites);
	page_structs_free(&details->structs);
}
