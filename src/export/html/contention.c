#include "export/html/contention.h"

#include <inttypes.h>

#include "export/html/operations.h"

enum { MOST_LINES = 100 };
enum { OFFSET, LOADS, STORES, HITS };

struct access_context {
	struct counted_item item;
	uint64_t object, owner, stack;
};

static bool count_hits(struct access_log *log, const struct visit *visit, struct contended_line line)
{
	uint32_t id = intern(&log->line_keys, &line.key, sizeof line.key);
	if (id == INTERN_FAILED)
		return false;
	if (id == log->lines.count) {
		const struct object *object = visit_place(visit, visit->sample.addr).map.object;
		line.object = object ? object->short_name : NULL;
		return vec_append(&log->lines, line);
	}
	log->lines.items[id].hits += line.hits;
	log->lines.items[id].address = MIN(log->lines.items[id].address, line.address);
	return true;
}

enum sift_status log_access(struct access_log *log, const struct contention *contention,
			    const struct counted_sample *sample, struct sift_error *err)
{
	const struct visit *visit = sample->visit;
	if (!visit->sample.addr)
		return SIFT_OK;
	uint32_t kinds;
	struct line_key key = line_of_sample(visit, contention->line_size, &kinds);
	uint64_t offset = visit->sample.addr % contention->line_size, hits = count_bits(kinds & contention->ranking);
	TRY_ALLOC(!hits || count_hits(log, visit, (struct contended_line){ key, hits, visit->sample.addr - offset }),
		  err);

	struct access_context context = { item_of_sample(visit), key.object, key.owner, sample->stack };
	context.item.numbers[LOADS] = !!(kinds & KIND(LOAD));
	context.item.numbers[STORES] = !!(kinds & KIND(STORE));
	context.item.numbers[HITS] = (uint16_t)hits;
	uint32_t id = intern(&log->contexts, &context, sizeof context);
	TRY_ALLOC(id != INTERN_FAILED && (id < log->stacks.count || vec_append(&log->stacks, sample->stack)), err);
	return time_slots_put(&log->entries,
			      (struct time_slot){ visit->sample.time, key.address + offset, visit->sample.weight, id },
			      err);
}

void access_log_settle(struct access_log *log, const uint32_t *stacks)
{
	vec_each(stack, &log->stacks)
		*stack = stacks[*stack];
}

void access_log_free(struct access_log *log)
{
	interner_free(&log->contexts);
	vec_free(&log->stacks);
	time_slots_free(&log->entries);
	interner_free(&log->line_keys);
	vec_free(&log->lines);
}

bool contention_take_lines(struct contention *contention, const struct access_log *log)
{
	vec_each(line, &log->lines)
		if (!vec_append(&contention->lines, *line))
			return false;
	return true;
}

static int compare_keys(const void *left, const void *right)
{
	const struct line_key *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: COMPARE(a->owner, b->owner) ?: COMPARE(a->object, b->object);
}

static int compare_hits(const void *left, const void *right)
{
	const struct contended_line *a = left, *b = right;
	return COMPARE(b->hits, a->hits) ?: compare_keys(a, b);
}

static void add_line(struct contended_line *sum, const struct contended_line *part)
{
	sum->hits += part->hits;
	sum->address = MIN(sum->address, part->address);
}

static void name_line(struct contended_line *line, struct page_texts *texts)
{
	out_printf(&texts->draft, "0x%" PRIx64, line->address);
	line->texts[0] = page_keep_draft(texts);
	if (line->key.owner)
		out_printf(&texts->draft, "process %" PRIu64, line->key.owner);
	else
		out_text(&texts->draft, line->object ?: "[unknown]");
	line->texts[1] = page_keep_draft(texts);
}

bool contention_choose_lines(struct contention *contention, struct page_texts *texts)
{
	uint64_t all = 0;
	vec_sort_and_join(&contention->lines, compare_keys, add_line);
	vec_sort(&contention->lines, compare_hits);
	vec_each(line, &contention->lines)
		all += line->hits;
	vec_each(line, &contention->lines) {
		if (contention->chosen.entries.count == MOST_LINES || !is_contended(line->hits, all))
			break;
		name_line(line, texts);
		if (intern(&contention->chosen, &line->key, sizeof line->key) == INTERN_FAILED)
			return false;
	}
	return true;
}

struct replay {
	const struct contention *contention;
	const struct access_log *log;
	struct section_counter *counter;
	struct counted_sample sample;
	struct visit visit; /* of which a breakdown reads only the time */
};

/* The hits of other lines count too, for the total. */
static enum sift_status count_entry(void *replay_pointer, struct time_slot entry, struct sift_error *err)
{
	struct replay *replay = replay_pointer;
	const struct contention *contention = replay->contention;
	const struct access_context *context = (const void *)replay->log->contexts.entries.items[entry.stack].data;
	struct counted_item item = context->item;
	uint64_t offset = entry.samples % contention->line_size;
	struct line_key key = { entry.samples - offset, context->object, context->owner };
	uint32_t line = interner_find(&contention->chosen, &key, sizeof key);
	if (line != INTERN_FAILED) {
		item.texts = contention->lines.items[line].texts;
		item.numbers[OFFSET] = (uint16_t)offset;
	} else if (item.numbers[HITS]) {
		item.frame = NULL;
	} else {
		return SIFT_OK;
	}
	replay->sample.stack = replay->log->stacks.items[entry.stack];
	replay->sample.start = replay->visit.sample.time = entry.time;
	return section_count(replay->counter, &replay->sample, &item, entry.period, 1, err);
}

enum sift_status contention_count(const struct contention *contention, const struct access_log *log, uint64_t duration,
				  struct section_counter *counter, struct sift_error *err)
{
	struct replay replay = { contention, log, counter, { &replay.visit, .duration = duration } };
	return contention->lines.count ? time_slots_each(&log->entries, count_entry, &replay, err) : SIFT_OK;
}

void contention_free(struct contention *contention)
{
	vec_free(&contention->lines);
	interner_free(&contention->chosen);
}

static bool describe_line(struct section_item *item, const struct counted_item *counted, struct page_texts *texts)
{
	(void)texts;
	if (counted->texts)
		memcpy(item->texts, counted->texts, sizeof item->texts);
	return true;
}

const struct section_kind line_section = {
	"cacheLines", { "address", "owner" }, { "offset", "loads", "stores", "hits" }, describe_line
};
