#include "export/html/branches.h"

#include "export/html/call_nodes.h"
#include "fields/branch_outcome.h"
#include "resolve/source_text.h"

enum { MOST_LISTED = 200 };

static void add_sums(struct branch_sums *sums, struct branch_sums part)
{
	sums->count += part.count;
	sums->taken += part.taken;
	sums->mispredicted += part.mispredicted;
	sums->predictions |= part.predictions;
	sums->outcomes |= part.outcomes;
}

static bool count_branch(struct branch_sites *counter, const struct key_input *input)
{
	uint32_t event = input->visit->event->index;
	union table_value *index = input->frame ? table_put(&counter->by_frame, input->frame->id, event) : NULL;
	if (!index || (!index->number && !vec_append(&counter->list, (struct branch_site){ input->frame, event })))
		return false;
	index->number = index->number ?: counter->list.count;
	struct branch_outcome outcome = branch_outcome_of(input);
	bool traced = !input->branch;
	add_sums(&counter->list.items[index->number - 1].sums,
		 (struct branch_sums){ 1, !outcome.not_taken, outcome.mispredicted,
				       traced || outcome.mispredicted || input->branch->predicted,
				       traced || outcome.not_taken });
	return true;
}

bool branch_sites_count(struct branch_sites *counter, const struct visit *visit)
{
	struct key_input input = { .visit = visit, .frame = visit->frame };
	if (branch_outcome_of(&input).known)
		return count_branch(counter, &input);
	if (visit->event->attr.branch_sample_type & BRANCH_SAMPLE_CALL_STACK)
		return true;
	for (uint32_t i = 0; i < visit->sample.branches.count; i++) {
		struct branch branch = branch_at(&visit->sample.branches, i);
		input.branch = &branch;
		input.frame = visit_frame_any_mode(visit, branch.from);
		/* Hardware pads a short stack with empty entries. */
		if ((branch.from || branch.to) && !count_branch(counter, &input))
			return false;
	}
	return true;
}

bool branch_sites_take(struct branch_sites *sites, const struct branch_sites *counter, const struct page_input *input)
{
	vec_each(counted, &counter->list) {
		const struct frame *frame = counted->frame;
		const struct object *object = frame->object;
		struct branch_site site = *counted;
		site.event = input->events[site.event];
		site.function = page_keep(input->texts, frame->name ?: "");
		site.binary = page_keep(input->texts,
					object ? page_binary_name(object->kind, object->short_name) : "[unknown]");
		site.address = frame->address;
		site.offset = frame->address - (frame->symbol ? frame->symbol->start : 0);
		if (!vec_append(&sites->list, site))
			return false;
	}
	return true;
}

static int compare_places(const void *left, const void *right)
{
	const struct branch_site *a = left, *b = right;
	int order = COMPARE(a->event, b->event) ?: COMPARE(a->address, b->address) ?: COMPARE(a->offset, b->offset);
	return order ?: strcmp(a->binary, b->binary) ?: strcmp(a->function, b->function);
}

static int compare_worst_first(const void *left, const void *right)
{
	const struct branch_site *a = left, *b = right;
	int order = COMPARE(a->event, b->event) ?: COMPARE(b->sums.mispredicted, a->sums.mispredicted);
	return order ?: COMPARE(b->sums.count, a->sums.count) ?: compare_places(a, b);
}

static void add_site(struct branch_site *sum, const struct branch_site *part)
{
	add_sums(&sum->sums, part->sums);
	sum->frame = sum->frame ?: part->frame;
	sum->source = sum->source ?: part->source;
}

void branch_sites_settle(struct branch_sites *sites, const struct page_input *input)
{
	vec_sort_and_join(&sites->list, compare_places, add_site);
	vec_sort(&sites->list, compare_worst_first);
	size_t rank = 0;
	vec_each(site, &sites->list) {
		rank = site > sites->list.items && site[-1].event == site->event ? rank + 1 : 0;
		const struct frame *frame = TAKE(site->frame);
		if (rank < MOST_LISTED && frame && frame_source_line(frame).path) {
			print_source_line(&input->texts->draft, frame, FALLBACK_OBJECT);
			site->source = page_keep_draft(input->texts);
		}
	}
}

void branch_sites_free(struct branch_sites *sites)
{
	vec_free(&sites->list);
	table_free(&sites->by_frame);
}

static void write_site(struct json *json, const struct branch_site *site, struct out *place)
{
	place->size = 0;
	out_text(place, site->function);
	out_text(place, *site->function ? "+0x" : "0x");
	out_hex(place, site->offset, 0);
	json_open_object(json, NULL);
	json_name(json, "place", out_string(place));
	json_text(json, "source", site->source ?: "");
	json_text(json, "binary", site->binary);
	json_unsigned(json, "count", site->sums.count);
	json_unsigned(json, "taken", site->sums.taken);
	json_unsigned(json, "mispredicted", site->sums.mispredicted);
	json_close_object(json);
}

bool branch_sites_write(struct json *json, const struct branch_sites *sites, uint32_t event)
{
	AUTO(out_free) struct out place = { 0 };
	struct branch_sums all = { 0 };
	size_t places = 0;
	json_open_object(json, "branches");
	json_open_array(json, "worst");
	vec_each(site, &sites->list) {
		if (site->event != event)
			continue;
		add_sums(&all, site->sums);
		if (places++ < MOST_LISTED)
			write_site(json, site, &place);
	}
	json_close_array(json);
	json_unsigned(json, "places", places);
	json_unsigned(json, "count", all.count);
	json_unsigned(json, "mispredicted", all.mispredicted);
	json_bool(json, "takenOnly", !all.outcomes);
	json_bool(json, "predictions", all.predictions);
	json_close_object(json);
	return !place.failure;
}
