#include "analysis/profile/fading.h"

struct fader {
	double kept;
	uint64_t *random;
};

/* Rounds up or down by chance, so that the mean is right. */
static struct event_total thin(struct fader fader, struct event_total total)
{
	double dither = (double)(hash_u64(hash_u64(++*fader.random)) >> 11) / (double)BIT(53);
	uint64_t samples = MIN((uint64_t)((double)total.samples * fader.kept + dither), total.samples);
	return (struct event_total){
		samples, samples ? (uint64_t)((double)total.period * (double)samples / (double)total.samples) : 0
	};
}

static struct event_total total_of(const struct row *row)
{
	return (struct event_total){ row->counts[SLOT_SAMPLES], row->counts[SLOT_PERIOD] };
}

static bool add_to_row(struct row_table *table, const uint32_t *keys, uint32_t event, struct event_total total)
{
	struct row *row = row_table_row(table, keys, event);
	if (row) {
		row->counts[SLOT_SAMPLES] += total.samples;
		row->counts[SLOT_PERIOD] += total.period;
	}
	return row;
}

/* A row keeps just what its stacks keep, so that its call tree adds up. `stacked` gets what they had. */
static bool fade_stacks(struct row_counter *counter, struct fader fader, struct row_table *stacked, struct faded *faded)
{
	for (size_t id = 0; id < counter->stacks.counts.count; id++) {
		struct span bytes = counter->stacks.bytes.entries.items[id];
		struct stack_counts counts = counter->stacks.counts.items[id];
		const uint32_t *words = (const uint32_t *)bytes.data;
		struct event_total before = { counts.samples, counts.period }, left = thin(fader, before);
		if (!add_to_row(stacked, words + 1, words[0], before))
			return false;
		if (left.samples && (!add_to_row(&faded->rows, words + 1, words[0], left) ||
				     stack_table_count(&faded->stacks, bytes,
						       (struct stack_counts){ left.samples, left.period,
									      counts.first }) == INTERN_FAILED))
			return false;
	}
	return true;
}

static bool fade_row(const struct row *row, struct fader fader, struct row_table *stacked, struct faded *faded)
{
	const struct row *with_stacks = row_table_row(stacked, row->keys, row->event);
	if (!with_stacks)
		return false;
	struct event_total before = total_of(row), taken = total_of(with_stacks);
	struct event_total left = thin(fader, (struct event_total){ before.samples - taken.samples,
								    before.period - MIN(taken.period, before.period) });
	return !left.samples || add_to_row(&faded->rows, row->keys, row->event, left);
}

/* The rest of a row is as it was: its first appearance, its task and its address. */
static bool complete_row(struct row_counter *counter, struct row *row, struct faded *faded)
{
	const struct layout *layout = counter->table.layout;
	const struct row *before = row_table_row(&counter->table, row->keys, row->event);
	if (!before)
		return false;
	row->first = before->first;
	memcpy(row->counts + layout->sum_slots, before->counts + layout->sum_slots,
	       (layout->slots - layout->sum_slots) * sizeof *row->counts);
	if (layout->children_slot)
		row->counts[layout->children_slot] = row->counts[SLOT_PERIOD];
	event_total_add(&faded->totals.items[row->event].all, total_of(row));
	faded->totals.items[row->event].kept_samples += row->counts[SLOT_SAMPLES];
	return true;
}

#define each_peer(row, leader) for (struct row *row = (leader); row; row = row->peer == (leader) ? NULL : row->peer)

static void fade_hits(struct hit_counter *hits, struct fader fader)
{
	vec_each(event, &hits->events)
		event->total = thin(fader, event->total);
	vec_each(hit, &hits->list)
		hit->total = thin(fader, hit->total);
}

bool fade_counter(struct row_counter *counter, double kept, uint64_t *random, struct faded *faded)
{
	struct fader fader = { kept, random };
	faded->rows = (struct row_table){ counter->table.layout, counter->table.key_words, counter->table.kept_apart };
	AUTO(row_table_free) struct row_table stacked = faded->rows;
	if (!row_counter_flush(counter) || !stack_table_flush(&counter->stacks) ||
	    !vec_extend_to(&faded->totals, counter->totals.count) || !fade_stacks(counter, fader, &stacked, faded))
		return false;
	/* The totals are first set to what no row has, as a filter has kept it out. */
	for (size_t event = 0; event < counter->totals.count; event++)
		faded->totals.items[event].all = counter->totals.items[event].all;
	vec_each(leader, &counter->table.leaders) {
		each_peer(row, *leader)
		{
			faded->totals.items[row->event].all.samples -= row->counts[SLOT_SAMPLES];
			faded->totals.items[row->event].all.period -= row->counts[SLOT_PERIOD];
			if (!fade_row(row, fader, &stacked, faded))
				return false;
		}
	}
	vec_each(totals, &faded->totals)
		totals->all = thin(fader, totals->all);
	vec_each(leader, &faded->rows.leaders) {
		each_peer(row, *leader)
		{
			if (!complete_row(counter, row, faded))
				return false;
		}
	}
	fade_hits(&counter->hits, fader);
	return true;
}

bool refill_counter(struct row_counter *counter, struct faded *faded)
{
	SWAP(counter->table, faded->rows);
	SWAP(counter->stacks, faded->stacks);
	for (size_t event = 0; event < counter->totals.count; event++)
		counter->totals.items[event] = faded->totals.items[event];
	return row_counter_restart(counter);
}

void faded_free(struct faded *faded)
{
	row_table_free(&faded->rows);
	stack_table_free(&faded->stacks);
	vec_free(&faded->totals);
}
