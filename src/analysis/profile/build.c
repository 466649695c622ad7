#include "analysis/profile/build.h"

#include "analysis/parallelism.h"
#include "analysis/profile/callers.h"
#include "analysis/profile/fading.h"
#include "analysis/profile/histogram.h"
#include "analysis/profile/row_counter.h"
#include "file/off_cpu.h"

enum { MOST_EVENTS_IN_A_RING = 16 };

enum sift_status profile_start(const struct profile_options *options, struct profile **started, struct sift_error *err)
{
	struct profile *profile = *started = malloc(sizeof *profile);
	TRY_ALLOC(profile, err);
	*profile = (struct profile){ .options = *options, .labels = LABELS_EMPTY };
	TRY(layout_make(&profile->layout, &options->layout, &options->keys, err));
	profile->table = (struct row_table){ &profile->layout, profile->layout.key_words };
	if (options->call_trees || options->layout.children) {
		TRY_ALLOC(profile->stacks = stacks_new(), err);
		profile->steps = &profile->stacks->steps;
	}
	return SIFT_OK;
}

/* To compare, perf also takes "cycles:u" for "cycles:P". Other numbers mean something else on each machine. */
static bool counts_the_same(const struct event *a, const struct event *b)
{
	uint32_t type = a->attr.type;
	return !a->synthetic && !b->synthetic && !a->wall_clock && !b->wall_clock && type == b->attr.type &&
	       a->attr.config == b->attr.config &&
	       (type == EVENT_HARDWARE || type == EVENT_SOFTWARE || type == EVENT_HW_CACHE);
}

/* Among the first `count` events. Each is taken once, as a recording may have two of one name. */
static const struct event *find_peer(const struct profile *profile, size_t count, bool *taken,
				     const struct event *event)
{
	for (int loosely = 0; loosely <= (profile->options.grouping == GROUP_INPUTS); loosely++) {
		for (size_t i = 0; i < count; i++) {
			const struct event *known = profile->events.items[i].event;
			if (taken[i] || known != profile->events.items[i].peer ||
			    !(loosely ? counts_the_same(known, event) : same_text(known->name, event->name)))
				continue;
			taken[i] = true;
			return known;
		}
	}
	return NULL;
}

static bool add_event(struct profile *profile, const struct event *event, const struct event *peer,
		      const uint32_t *indexes)
{
	if (profile->inputs) {
		struct event *copy = arena_copy(&profile->arena, event, sizeof *event);
		if (!copy)
			return false;
		copy->index = (uint32_t)profile->events.count;
		copy->leader =
			event->leader == event ? copy : profile->events.items[indexes[event->leader->index]].event;
		event = copy;
	}
	return vec_append(&profile->events, (struct profile_event){ event, peer ? peer : event, profile->inputs });
}

static void add_totals(const struct profile *profile, size_t recorded_index, struct event_counts *sum)
{
	vec_each(counter, &profile->counters) {
		if (recorded_index >= counter->totals.count)
			continue;
		const struct event_counts *part = &counter->totals.items[recorded_index];
		event_total_add(&sum->all, part->all);
		sum->kept_samples += part->kept_samples;
		sum->latency += part->latency;
		sum->parallel_samples += part->parallel_samples;
	}
}

/* Gives each of the recording's events its index in the profile. */
static bool match_events(struct profile *profile, const struct events *events, uint32_t *indexes)
{
	size_t known = profile->events.count;
	AUTO_FREE bool *taken = calloc(known + 1, sizeof *taken);
	for (size_t i = 0; taken && i < events->list.count; i++) {
		const struct event *event = events->list.items[i], *peer = find_peer(profile, known, taken, event);
		bool merged = peer && profile->options.grouping != GROUP_INPUTS;
		indexes[i] = merged ? peer->index : (uint32_t)profile->events.count;
		if (!merged && !add_event(profile, event, peer, indexes))
			return false;
		add_totals(profile, i, &profile->events.items[indexes[i]].counts);
	}
	return taken;
}

static void renumber_events(struct row *leader, const uint32_t *indexes)
{
	struct row *row = leader;
	do {
		row->event = indexes[row->event];
		row = row->peer;
	} while (row != leader);
}

static bool merge_rows(struct profile *profile, struct row_counter *counter, const uint32_t *indexes)
{
	if (!profile->inputs && !profile->table.leaders.count && !counter->reader.waiting.count) {
		struct row_table empty = profile->table;
		profile->table = counter->table;
		counter->table = empty;
		return true;
	}
	struct row **leaders = counter->table.leaders.items;
	for (size_t left = counter->table.leaders.count, count; left; left -= count, leaders += count) {
		count = MIN(left, (size_t)ROW_GROUP);
		for (size_t i = 0; i < count; i++) {
			if (!key_reader_settle(&counter->reader, leaders[i]->keys))
				return false;
			if (profile->inputs)
				renumber_events(leaders[i], indexes);
		}
		if (!row_table_adopt(&profile->table, leaders, count))
			return false;
	}
	arena_adopt(&profile->arena, &counter->table.rows);
	row_table_free_index(&counter->table);
	return true;
}

static bool merge_counters(struct profile *profile)
{
	const struct events *events = &profile->options.keys.recording->events;
	AUTO_FREE uint32_t *indexes = calloc(events->list.count + 1, sizeof *indexes);
	if (!indexes || !match_events(profile, events, indexes))
		return false;
	vec_each(counter, &profile->counters) {
		if (!row_counter_flush(counter) || !stack_table_flush(&counter->stacks) ||
		    !merge_rows(profile, counter, indexes))
			return false;
		profile->appearances = MAX(profile->appearances, counter->last_appearance + APPEARANCES_PER_SAMPLE);
	}
	return !profile->stacks || stacks_derive(profile, indexes);
}

static void free_counters(struct profile *profile)
{
	vec_each(counter, &profile->counters)
		row_counter_free(counter);
	vec_free(&profile->counters);
}

static enum sift_status count_live(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct intake *intake = &((struct row_counter *)state)->intake;
	intake->samples++;
	intake->in_kernel += visit->sample.mode == MODE_KERNEL;
	intake->exact += (visit->sample.misc & MISC_EXACT_IP) != 0;
	return row_counter_count(state, visit, text, err);
}

static enum sift_status count_for_both(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	const struct row_counter *counter = state;
	const struct consumer *also = counter->profile->options.also;
	TRY(also->sample(consumer_state(also, (size_t)(counter - counter->profile->counters.items)), visit, text, err));
	return row_counter_count(state, visit, text, err);
}

static enum sift_status count_in_window(void *state, const struct visit *visit, struct out *text,
					struct sift_error *err)
{
	struct row_counter *counter = state;
	if (event_switch_passes(&counter->window, visit->event))
		return row_counter_count(state, visit, text, err);
	counter->repeatable = false;
	return SIFT_OK;
}

/* What a profile learns from the records other than samples. */
struct follower {
	const struct profile_options *options;
	struct parallelism parallelism;
};

static void follower_free(struct follower *follower)
{
	parallelism_free(&follower->parallelism);
}

static enum sift_status follow(void *context, const struct event *event, const struct record *record, uint64_t *carry,
			       struct sift_error *err)
{
	struct follower *follower = context;
	struct thread_counts *counts = follower->options->thread_counts;
	TRY_ALLOC(parallelism_follow(&follower->parallelism, event, record) &&
			  (!counts ||
			   thread_counts_add(counts, &follower->options->keys.recording->events, event, record)),
		  err);
	*carry = parallelism_now(&follower->parallelism);
	return SIFT_OK;
}

static enum sift_status check_parallelism(const struct profile_options *options, struct sift_error *err)
{
	const struct recording *recording = options->keys.recording;
	if (!has_switch_records(recording))
		return fail(err, SIFT_UNSUPPORTED,
			    "%s has no context switches, which latency and parallelism need; record with --latency",
			    recording->path);
	if (options->layout.mode == PROFILE_BRANCH || vec_last(&recording->events.list)->wall_clock)
		return fail(err, SIFT_INVALID,
			    "latency and parallelism are for samples, not for branches or a wall-clock profile");
	return SIFT_OK;
}

static enum sift_status call_watcher(void *context, struct sift_error *err)
{
	struct profile *profile = context;
	return profile->options.watch(profile->options.watch_context, profile, err);
}

enum sift_status profile_add(struct profile *profile, struct session *session, const struct key_settings *keys,
			     struct sift_error *err)
{
	free_counters(profile);
	profile->options.keys = *keys;
	profile->jobs = session_jobs(session);
	enum event_grouping grouping = profile->options.grouping;
	if (!keys->by_name && !profile->inputs && (grouping == GROUP_AS_RECORDED || grouping == GROUP_NONE) &&
	    keys->recording->events.list.count > MOST_EVENTS_IN_A_RING)
		profile->table.kept_apart = &keys->recording->events;
	TRY_ALLOC(vec_extend_to(&profile->counters, profile->jobs), err);
	vec_each(counter, &profile->counters)
		TRY(row_counter_init(counter, profile, err));

	struct consumer consumer = { profile->counters.items, sizeof(struct row_counter),
				     .sample = profile->options.also ? count_for_both : row_counter_count,
				     .any_order = true, .prefetch = row_counter_prefetch };
	AUTO(follower_free) struct follower follower = { &profile->options };
	bool needs_parallelism = layout_needs_parallelism(&profile->layout) || profile->options.parallelism.count;
	if (needs_parallelism)
		TRY(check_parallelism(&profile->options, err));
	if (needs_parallelism || profile->options.thread_counts) {
		consumer.follow = follow;
		consumer.follow_context = &follower;
	}
	if (has_switch(&profile->options.window)) {
		TRY(switch_check(&profile->options.window, keys->recording, err));
		consumer.sample = count_in_window;
		consumer.any_order = false;
	}
	if (profile->options.watch) {
		consumer.sample = count_live;
		consumer.pause = call_watcher;
		consumer.pause_context = profile;
		consumer.pauses_every_round = true;
		return session_run(session, &consumer, err);
	}
	TRY(session_run(session, &consumer, err));
	profile->system_wide |= follower.parallelism.system_wide;
	profile->lost_samples += session_tally(session)->lost_samples;
	TRY_ALLOC(merge_counters(profile), err);
	profile->inputs++;
	return SIFT_OK;
}

/* As in perf: more than one sample in a hundred had company. On a whole machine that says little. */
static bool latency_is_telling(const struct profile *profile)
{
	uint64_t samples = 0, parallel = 0;
	vec_each(event, &profile->events) {
		samples += event->counts.all.samples;
		parallel += event->counts.parallel_samples;
	}
	return !profile->system_wide && parallel > samples / 100;
}

enum sift_status profile_finish(struct profile *profile, struct sift_error *err)
{
	if (!latency_is_telling(profile))
		layout_drop_optional(&profile->layout);
	TRY(histograms_make(profile, err));
	row_table_free_index(&profile->table);
	return SIFT_OK;
}

static void forget_results(struct profile *profile)
{
	vec_each(histogram, &profile->histograms)
		histogram_free(histogram);
	profile->histograms.count = profile->events.count = 0;
	arena_free(&profile->arena);
	row_table_free(&profile->table);
	profile->table = (struct row_table){ &profile->layout, profile->layout.key_words, profile->table.kept_apart };
	if (profile->stacks)
		profile->stacks->paths.count = profile->stacks->passages.count = profile->stacks->rows.count = 0;
}

enum sift_status profile_refresh(struct profile *profile, bool shown, double kept, struct sift_error *err)
{
	AUTO_VEC VEC(struct faded) faded = { 0 };
	bool done = vec_extend_to(&faded, profile->counters.count);
	for (size_t i = 0; done && i < faded.count; i++)
		done = fade_counter(&profile->counters.items[i], kept, &profile->random, &faded.items[i]);
	if (done && shown) {
		forget_results(profile);
		done = merge_counters(profile) && profile_finish(profile, err) == SIFT_OK;
		profile->appearances = 0;
	}
	for (size_t i = 0; i < faded.count; i++) {
		done = done && refill_counter(&profile->counters.items[i], &faded.items[i]);
		faded_free(&faded.items[i]);
	}
	return done ? SIFT_OK : no_memory(err);
}

struct intake profile_take_intake(struct profile *profile)
{
	struct intake sum = { 0 };
	vec_each(counter, &profile->counters) {
		struct intake part = counter->intake;
		sum = (struct intake){ sum.samples + part.samples, sum.in_kernel + part.in_kernel,
				       sum.exact + part.exact };
		counter->intake = (struct intake){ 0 };
	}
	return sum;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	forget_results(profile);
	vec_free(&profile->histograms);
	free_counters(profile);
	vec_free(&profile->events);
	stacks_free(profile->stacks);
	labels_free(&profile->labels);
	free(profile);
}
