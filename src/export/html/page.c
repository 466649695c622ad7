/* Gathers what the page shows. page_writer.c writes it. */
#include "export/html/page.h"

#include "text/feature_text.h"

/* What one worker counts beside the collapsed stacks. */
struct details {
	struct latency_counter latencies;
	struct branch_sites branches;
	struct hit_counter hits;
	struct mark_counter marks;
	struct marks *all_marks;
};

typedef VEC(struct details) details_list;

static enum sift_status count_details(void *workers, const struct counted_sample *sample, struct sift_error *err)
{
	struct details *details = (struct details *)workers + sample->worker;
	const struct visit *visit = sample->visit;
	TRY_ALLOC(!is_memory_access(&visit->sample) || latency_counter_add(&details->latencies, visit), err);
	TRY_ALLOC(branch_sites_count(&details->branches, visit) && hit_counter_add(&details->hits, visit), err);
	return mark_counter_add(&details->marks, details->all_marks, sample, err);
}

static void settle_details(void *workers, uint32_t worker, const uint32_t *stacks)
{
	struct details *details = (struct details *)workers + worker;
	mark_counter_settle(&details->marks, stacks);
}

static void details_list_free(details_list *workers)
{
	vec_each(details, workers) {
		latency_counter_free(&details->latencies);
		branch_sites_free(&details->branches);
		hit_counter_free(&details->hits);
		mark_counter_free(&details->marks);
	}
	vec_free(workers);
}

static uint32_t collapsed_event_of(struct page *page, const struct event *event)
{
	const char *name = page_keep(&page->texts, event->name);
	uint32_t index = 0;
	while (index + 1 < page->collapsed.events.count && !same_text(page->collapsed.events.items[index].name, name))
		index++;
	return index;
}

static bool merge_details(struct page *page, const struct recording *recording, const details_list *workers)
{
	AUTO_VEC VEC(uint32_t) events = { 0 };
	vec_each(event, &recording->events.list)
		if (!vec_append(&events, collapsed_event_of(page, *event)))
			return false;
	page->main_event = collapsed_main_event(&page->collapsed) ? collapsed_main_event(&page->collapsed)->name : NULL;
	struct page_input input = { recording, events.items, &page->texts, (uint32_t)workers->count, page->all_types };
	AUTO(hits_free) struct hits hits = { 0 };
	vec_each(details, workers)
		if (!hits_merge(&hits, &details->hits) ||
		    !latencies_merge(&page->latencies, &details->latencies, &input) ||
		    !branch_sites_take(&page->branches, &details->branches, &input))
			return false;
	branch_sites_settle(&page->branches, &input);
	return heat_maps_add(&page->structs, &hits, &input);
}

static bool keep_header(struct page *page, const struct recording *recording, bool baseline)
{
	static const enum feature shown[] = { FEATURE_CMDLINE, FEATURE_HOSTNAME,  FEATURE_OSRELEASE,
					      FEATURE_ARCH,    FEATURE_CPUDESC,	  FEATURE_CPUID,
					      FEATURE_NRCPUS,  FEATURE_TOTAL_MEM, FEATURE_VERSION };
	AUTO(out_free) struct out text = { 0 };
	for (size_t i = 0; i < COUNT_OF(shown); i++)
		if (has_feature(recording, shown[i]) && (shown[i] != FEATURE_CMDLINE || page->with_arguments))
			print_feature(&text, recording, shown[i], recording->features[shown[i]].bytes, false);
	if (!vec_append(&page->recordings, (struct page_recording){ baseline }))
		return false;
	page_keep_lines(&page->texts, &text, &vec_last(&page->recordings).header);
	return true;
}

enum sift_status page_add(struct page *page, const struct recording *recording, struct session *session, bool baseline,
			  struct sift_error *err)
{
	struct collapsed *collapsed = &page->collapsed;
	if (baseline) {
		TRY(collapsed_add(collapsed, recording, session, NULL, err));
	} else {
		AUTO(details_list_free) details_list workers = { 0 };
		TRY_ALLOC(vec_extend_to(&workers, session_jobs(session)), err);
		vec_each(details, &workers)
			details->all_marks = &page->marks;
		struct collapsed_watcher also = { workers.items, count_details, settle_details };
		TRY(collapsed_add(collapsed, recording, session, &also, err));
		TRY_ALLOC(merge_details(page, recording, &workers), err);
		vec_each(details, &workers)
			TRY(marks_merge(&page->marks, &details->marks, &page->texts, err));
		page->profile =
			(struct profile_extent){ (uint32_t)collapsed->inputs.count, collapsed_binary_count(collapsed),
						 collapsed_stack_count(collapsed) };
	}
	TRY_ALLOC(keep_header(page, recording, baseline) && !page->texts.failed, err);
	return SIFT_OK;
}

enum sift_status page_add_calls(struct page *page, struct session *session, struct sift_error *err)
{
	TRY(traced_calls_collect(&page->calls, session, &page->texts, err));
	struct collapsed_input *input = page->collapsed.inputs.items;
	if (page->calls.list.count) {
		input->start = MIN(input->start, page->calls.start);
		input->end = MAX(input->end, page->calls.end);
	}
	return SIFT_OK;
}

void page_free(struct page *page)
{
	collapsed_free(&page->collapsed);
	vec_each(recording, &page->recordings)
		vec_free(&recording->header);
	vec_free(&page->recordings);
	page_texts_free(&page->texts);
	vec_free(&page->latencies);
	branch_sites_free(&page->branches);
	heat_maps_free(&page->structs);
	marks_free(&page->marks);
	traced_calls_free(&page->calls);
}
