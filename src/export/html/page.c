/* Gathers what the page shows. page_writer.c writes it. */
#include "export/html/page.h"

#include "text/feature_text.h"

/* What the workers count beside the collapsed stacks. */
struct counters {
	struct page *page;
	struct detail_counters details;
	VEC(struct mark_counter) marks;
};

static enum sift_status count_sample(void *context, const struct counted_sample *sample, struct sift_error *err)
{
	struct counters *counters = context;
	TRY(detail_counters_add(&counters->details, sample, err));
	return mark_counter_add(&counters->marks.items[sample->worker], &counters->page->marks, sample, err);
}

static void settle_worker(void *context, uint32_t worker, const uint32_t *stacks)
{
	struct counters *counters = context;
	detail_counters_settle(&counters->details, worker, stacks);
	mark_counter_settle(&counters->marks.items[worker], stacks);
}

static void counters_free(struct counters *counters)
{
	detail_counters_free(&counters->details);
	vec_each(marks, &counters->marks)
		mark_counter_free(marks);
	vec_free(&counters->marks);
}

static enum sift_status add_to_profile(struct page *page, const struct recording *recording, struct session *session,
				       struct sift_error *err)
{
	struct collapsed *collapsed = &page->collapsed;
	uint32_t jobs = session_jobs(session);
	AUTO(counters_free) struct counters counters = { page };
	TRY_ALLOC(detail_counters_start(&counters.details, recording, collapsed->options.event, jobs) &&
			  vec_extend_to(&counters.marks, jobs),
		  err);
	TRY(collapsed_add(collapsed, recording, session,
			  &(struct collapsed_watcher){ &counters, count_sample, settle_worker }, err));
	page->main_event = collapsed_main_event(collapsed) ? collapsed_main_event(collapsed)->name : NULL;
	page->profile = (struct profile_extent){ (uint32_t)collapsed->inputs.count, collapsed_binary_count(collapsed),
						 collapsed_stack_count(collapsed) };

	struct page_input input = { recording,
				    &page->options,
				    &page->texts,
				    jobs,
				    collapsed->options.inlines,
				    vec_last(&collapsed->inputs).end - vec_last(&collapsed->inputs).start };
	TRY(details_merge(&page->details, &counters.details, &input, err));
	vec_each(marks, &counters.marks)
		TRY(marks_merge(&page->marks, marks, &page->texts, err));
	return SIFT_OK;
}

static bool keep_header(struct page *page, const struct recording *recording, bool baseline)
{
	static const enum feature shown[] = { FEATURE_CMDLINE, FEATURE_HOSTNAME,  FEATURE_OSRELEASE,
					      FEATURE_ARCH,    FEATURE_CPUDESC,	  FEATURE_CPUID,
					      FEATURE_NRCPUS,  FEATURE_TOTAL_MEM, FEATURE_VERSION };
	AUTO(out_free) struct out text = { 0 };
	for (size_t i = 0; i < COUNT_OF(shown); i++)
		if (has_feature(recording, shown[i]) && (shown[i] != FEATURE_CMDLINE || page->options.with_arguments))
			print_feature(&text, recording, shown[i], recording->features[shown[i]].bytes, false);
	if (!vec_append(&page->recordings, (struct page_recording){ baseline }))
		return false;
	page_keep_lines(&page->texts, &text, &vec_last(&page->recordings).header);
	return true;
}

enum sift_status page_add(struct page *page, const struct recording *recording, struct session *session, bool baseline,
			  struct sift_error *err)
{
	TRY(baseline ? collapsed_add(&page->collapsed, recording, session, NULL, err)
		     : add_to_profile(page, recording, session, err));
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
	details_free(&page->details);
	marks_free(&page->marks);
	traced_calls_free(&page->calls);
}
