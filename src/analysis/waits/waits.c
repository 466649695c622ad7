#include "analysis/waits/waits.h"

#include "analysis/event_total.h"

/* It is compared as bytes, and has no padding. */
struct stretch_key {
	const struct thread *thread, *waker;
	struct site site, waker_site;
	uint32_t state, by_interrupt;
};

struct wait_counter {
	struct interner keys;
	VEC(struct event_total) totals; /* by key */
	struct site waker_site;		/* for the stretch that comes next */
	char cache_line_gap[CACHE_LINE];
};

static bool add_total(struct wait_counter *counter, const struct stretch_key *key, struct event_total total)
{
	uint32_t id = intern(&counter->keys, key, sizeof *key);
	if (id == INTERN_FAILED || !vec_extend_to(&counter->totals, (size_t)id + 1))
		return false;
	event_total_add(&counter->totals.items[id], total);
	return true;
}

static const struct stretch_key *key_at(const struct wait_counter *counter, size_t id)
{
	return (const struct stretch_key *)counter->keys.entries.items[id].data;
}

static enum sift_status count_stretch(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct wait_counter *counter = state;
	const struct stretch *stretch = visit->stretch;
	(void)text;
	if (!stretch)
		return SIFT_OK;
	if (visit->event->wall_clock == EVENT_OF_WAKE_UPS)
		return site_of_visit(visit, &counter->waker_site, err);
	struct stretch_key key = { stretch->task->thread,
				   stretch->waker && !stretch->by_interrupt ? stretch->waker->thread : NULL,
				   .waker_site = counter->waker_site, stretch->state, stretch->by_interrupt };
	counter->waker_site = (struct site){ 0 };
	if (visit->filtered)
		return SIFT_OK;
	if (stretch->state == STATE_BLOCKED)
		TRY(site_of_visit(visit, &key.site, err));
	TRY_ALLOC(add_total(counter, &key, (struct event_total){ 1, visit->sample.period }), err);
	return SIFT_OK;
}

enum sift_status waits_start(struct waits *waits, uint32_t jobs, struct consumer *consumer, struct sift_error *err)
{
	TRY_ALLOC(vec_extend_to(&waits->counters, jobs), err);
	*consumer = (struct consumer){ waits->counters.items, sizeof(struct wait_counter), count_stretch };
	return SIFT_OK;
}

/* NULL when memory runs out. */
static struct wait *add_to_part(struct waits *waits, struct wait *whole, const struct crew *waker, struct site site,
				struct event_total total)
{
	struct {
		const struct wait *whole;
		const struct crew *waker;
		struct site site;
	} key = { whole, waker, site };
	uint32_t id = intern(&waits->keys, &key, sizeof key);
	if (id == waits->all.count) {
		struct wait *added = arena_copy(&waits->arena, &(struct wait){ waker, site }, sizeof *added);
		if (!added || !vec_append(&waits->all, added) || !vec_append(&whole->parts, added))
			return NULL;
	}
	if (id == INTERN_FAILED)
		return NULL;
	struct wait *part = waits->all.items[id];
	part->time += total.period;
	part->count += total.samples;
	return part;
}

/* What tells which crew a thread is of. */
struct habit {
	struct site site; /* where it waited longest */
	uint64_t time;
	struct crew *crew;
};

struct crewing {
	struct waits *waits;
	struct table habits; /* by thread */
	struct interner keys;
	struct arena arena;
};

static void crewing_free(struct crewing *crewing)
{
	table_free(&crewing->habits);
	interner_free(&crewing->keys);
	arena_free(&crewing->arena);
}

static struct habit *habit_of(struct crewing *crewing, const struct thread *thread)
{
	union table_value *slot = table_put(&crewing->habits, (uintptr_t)thread, 0);
	return slot ? slot->pointer = slot->pointer ?: arena_new(&crewing->arena, struct habit) : NULL;
}

static void counter_free(struct wait_counter *counter)
{
	interner_free(&counter->keys);
	vec_free(&counter->totals);
}

static bool find_habits(struct crewing *crewing, const struct wait_counter *all)
{
	AUTO(counter_free) struct wait_counter by_site = { 0 };
	for (size_t id = 0; id < all->totals.count; id++) {
		struct stretch_key key = { key_at(all, id)->thread, .site = key_at(all, id)->site };
		if (key.site.names[0] && !add_total(&by_site, &key, all->totals.items[id]))
			return false;
	}
	for (size_t id = 0; id < by_site.totals.count; id++) {
		const struct stretch_key *key = key_at(&by_site, id);
		uint64_t time = by_site.totals.items[id].period;
		struct habit *habit = habit_of(crewing, key->thread);
		if (!habit)
			return false;
		if (time > habit->time || (time == habit->time && compare_sites(&key->site, &habit->site) < 0))
			*habit = (struct habit){ key->site, time };
	}
	return true;
}

/* NULL when memory runs out. */
static struct crew *crew_of(struct crewing *crewing, const struct thread *thread)
{
	struct waits *waits = crewing->waits;
	struct habit *habit = habit_of(crewing, thread);
	if (!habit || habit->crew)
		return habit ? habit->crew : NULL;
	struct {
		const char *name;
		struct site site;
	} key = { thread->last_name, habit->site };
	uint32_t id = intern(&crewing->keys, &key, sizeof key);
	if (id == waits->crews.count) {
		struct crew *added = arena_copy(&waits->arena, &(struct crew){ key.name, thread->tid }, sizeof *added);
		if (!added || !vec_append(&waits->crews, added))
			return NULL;
	}
	if (id == INTERN_FAILED)
		return NULL;
	habit->crew = waits->crews.items[id];
	habit->crew->size++;
	habit->crew->tid = MIN(habit->crew->tid, thread->tid);
	return habit->crew;
}

static bool add_to_crew(struct crewing *crewing, const struct stretch_key *key, struct event_total total)
{
	struct crew *crew = crew_of(crewing, key->thread), *waker = key->waker ? crew_of(crewing, key->waker) : NULL;
	if (!crew || (key->waker && !waker))
		return false;
	crew->times[key->state] += total.period;
	if (key->state != STATE_BLOCKED)
		return true;
	struct wait *wait = add_to_part(crewing->waits, &crew->blocked, NULL, key->site, total);
	return wait &&
	       (!(waker || key->by_interrupt) || add_to_part(crewing->waits, wait, waker, key->waker_site, total));
}

static int compare_waits(const void *first, const void *second)
{
	const struct wait *a = *(struct wait *const *)first, *b = *(struct wait *const *)second;
	return COMPARE(b->time, a->time) ?: compare_sites(&a->site, &b->site) ?: COMPARE(a->waker ? a->waker->tid : -1, b->waker ? b->waker->tid : -1);
}

static int compare_crews(const void *first, const void *second)
{
	const struct crew *a = *(struct crew *const *)first, *b = *(struct crew *const *)second;
	return COMPARE(b->times[STATE_RUNNING], a->times[STATE_RUNNING]) ?: COMPARE(a->tid, b->tid) ?: strcmp(a->name, b->name);
}

enum sift_status waits_finish(struct waits *waits, struct sift_error *err)
{
	AUTO(crewing_free) struct crewing crewing = { waits };
	struct wait_counter *all = waits->counters.items;
	for (const struct wait_counter *counter = all + 1; counter < all + waits->counters.count; counter++)
		for (size_t id = 0; id < counter->totals.count; id++)
			TRY_ALLOC(add_total(all, key_at(counter, id), counter->totals.items[id]), err);
	TRY_ALLOC(find_habits(&crewing, all), err);
	for (size_t id = 0; id < all->totals.count; id++)
		TRY_ALLOC(add_to_crew(&crewing, key_at(all, id), all->totals.items[id]), err);
	vec_each(wait, &waits->all)
		vec_sort(&(*wait)->parts, compare_waits);
	vec_each(crew, &waits->crews)
		vec_sort(&(*crew)->blocked.parts, compare_waits);
	vec_sort(&waits->crews, compare_crews);
	return SIFT_OK;
}

void waits_free(struct waits *waits)
{
	vec_each(counter, &waits->counters)
		counter_free(counter);
	vec_each(wait, &waits->all)
		vec_free(&(*wait)->parts);
	vec_each(crew, &waits->crews)
		vec_free(&(*crew)->blocked.parts);
	vec_free(&waits->counters);
	vec_free(&waits->all);
	vec_free(&waits->crews);
	interner_free(&waits->keys);
	arena_free(&waits->arena);
}
