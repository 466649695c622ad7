#include "analysis/profile/row_counter.h"

#define USUAL_PARENT "^sys_|^do_page_fault"

enum verdict { NOT_TRIED, MATCHES, DIFFERS };

/* Each worker compiles its own, as glibc lets only one thread at a time use an expression. */
static enum sift_status compile(struct frame_pattern *pattern, const char *text, struct sift_error *err)
{
	int failure = regcomp(&pattern->regex, text, REG_EXTENDED | REG_NOSUB);
	if (failure) {
		char reason[128];
		regerror(failure, &pattern->regex, reason, sizeof reason);
		return fail(err, SIFT_INVALID, "bad regular expression '%s': %s", text, reason);
	}
	pattern->compiled = true;
	return SIFT_OK;
}

static bool matches(struct frame_pattern *pattern, const struct frame *frame)
{
	if (!frame->name)
		return false;
	uint8_t unkept = NOT_TRIED;
	uint8_t *verdict = vec_extend_to(&pattern->verdicts, (size_t)frame->id + 1)
				   ? &pattern->verdicts.items[frame->id]
				   : &unkept;
	if (*verdict == NOT_TRIED)
		*verdict = regexec(&pattern->regex, frame->name, 0, NULL, 0) == 0 ? MATCHES : DIFFERS;
	return *verdict == MATCHES;
}

static void free_pattern(struct frame_pattern *pattern)
{
	if (pattern->compiled)
		regfree(&pattern->regex);
	vec_free(&pattern->verdicts);
}

bool row_counter_restart(struct row_counter *counter)
{
	counter->repeatable = false;
	const struct layout *layout = &counter->profile->layout;
	for (size_t i = 0; i < ROW_GROUP; i++) {
		struct row *row =
			arena_zeroed(&counter->table.rows, 1, row_size(layout) + layout->key_words * sizeof *row->keys);
		if (!row)
			return false;
		row->keys = (uint32_t *)(row->counts + layout->slots);
		counter->waiting_rows[i] = row;
	}
	return true;
}

enum sift_status row_counter_init(struct row_counter *counter, struct profile *profile, struct sift_error *err)
{
	const struct profile_options *options = &profile->options;
	const struct layout *layout = &profile->layout;
	counter->profile = profile;
	counter->window = event_switch_of(&options->window);
	counter->table = (struct row_table){ layout, layout->key_words, profile->table.kept_apart };
	key_reader_init(&counter->reader, layout, &options->keys, &profile->labels);
	step_reader_init(&counter->steps, profile, &counter->reader);
	for (size_t subject = 0; subject < SUBJECT_COUNT; subject++)
		counter->input.inputs[subject].settings = &options->keys;
	bool of_code = !(layout->subjects & ~(BIT(SUBJECT_TASK) | BIT(SUBJECT_CODE))) && !has_own_measures(layout);
	counter->enough_likeness = of_code ? SAME_OPERATION : SAME_FIELDS;
	TRY_ALLOC(row_counter_restart(counter), err);
	if (layout->subjects & BIT(SUBJECT_PARENT))
		TRY(compile(&counter->parent, options->parent ? options->parent : USUAL_PARENT, err));
	return options->stop_callees ? compile(&counter->stop_callees, options->stop_callees, err) : SIFT_OK;
}

bool row_counter_flush(struct row_counter *counter)
{
	uint32_t count = counter->waiting;
	counter->waiting = 0;
	return row_table_add(&counter->table, counter->additions, count);
}

static void set_measures(const struct layout *layout, const struct row_input *counted, uint64_t *counts)
{
	const struct key_input *input = &counted->inputs[SUBJECT_SAMPLE];
	if (layout->latency_slot)
		counts[layout->latency_slot] = counts[layout->children_latency_slot ?: layout->latency_slot] =
			counted->latency;
	for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++) {
		if (column->measure && column->measure->amount) {
			counts[column->place] = column->measure->amount(input, counted->period);
			if (column->measure->whole)
				counts[column->place + 1] = column->measure->whole(input, counted->period);
		} else if (column->measure && column->measure->part) {
			memset(counts + column->place, 0, BREAKDOWN_PARTS * sizeof *counts);
			counts[column->place + column->measure->part(input)] = counted->period;
		}
	}
}

/* Gives the keys of the input's row, or NULL when memory runs out. */
static const uint32_t *count_input(struct row_counter *counter)
{
	const struct layout *layout = &counter->profile->layout;
	const struct row_input *counted = &counter->input;
	if (counter->waiting == ROW_GROUP && !row_counter_flush(counter))
		return NULL;
	struct row *row = counter->waiting_rows[counter->waiting];
	if (!key_reader_read(&counter->reader, counted->inputs, layout->subjects, row->keys))
		return NULL;
	counter->additions[counter->waiting++] = (struct row_addition){ row };
	row->event = counted->visit->event->index;
	row->first = counted->appearance;
	/* What a layout has no slot for goes to NO_SLOT, which is set last. */
	row->counts[layout->children_slot] = counted->period;
	row->counts[layout->task_slot] = (uintptr_t)counted->visit->task;
	row->counts[layout->address_slot] = counted->inputs[SUBJECT_CODE].address;
	row->counts[SLOT_SAMPLES] = 1;
	row->counts[SLOT_PERIOD] = counted->period;
	if (has_own_measures(layout))
		set_measures(layout, counted, row->counts);
	return row->keys;
}

static bool count_noted_stack(struct row_counter *counter, struct span bytes, struct stack_counts counts)
{
	uint32_t id = stack_table_count(&counter->stacks, bytes, counts);
	if (id == INTERN_FAILED)
		return false;
	const uint32_t *words = (const uint32_t *)counter->stacks.bytes.entries.items[id].data;
	return branch_history_count(&counter->history, words + stack_head_words(&counter->profile->layout),
				    counter->profile->options.callers_first);
}

static bool count_stack(struct row_counter *counter, const uint32_t *keys, struct stack stack)
{
	const struct layout *layout = &counter->profile->layout;
	const struct row_input *counted = &counter->input;
	uint32_t head = stack_head_words(layout), depth;
	if (!vec_reserve(&counter->stack_words, (size_t)head + stack.count) ||
	    !step_reader_read(&counter->steps, stack, counter->stack_words.items + head, &depth))
		return false;
	uint32_t *words = counter->stack_words.items;
	words[0] = counted->visit->event->index;
	memcpy(words + 1, keys, layout->key_words * sizeof *keys);
	struct span bytes = { (const uint8_t *)words, ((size_t)head + depth) * sizeof *words };
	struct stack_counts counts = { 1, counted->period, counted->appearance, counted->latency };
	if (UNLIKELY(counter->profile->options.history == HISTORY_WITH_NOTES))
		return !depth || count_noted_stack(counter, bytes, counts);
	return !depth || stack_table_queue(&counter->stacks, bytes, counts);
}

static void aim(struct key_input *input, const struct frame *frame, uint64_t ip)
{
	input->frame = frame;
	input->ip = ip;
	input->address = frame->address;
}

static void drop_innermost(struct stack *stack, uint32_t count)
{
	stack->entries += count;
	stack->count -= count;
}

static const struct frame *find_parent(struct row_counter *counter, struct stack stack)
{
	for (uint32_t i = 0; i < stack.count; i++) {
		const struct frame *frame =
			stack.entries[counter->profile->options.callers_first ? stack.count - 1 - i : i].frame;
		if (matches(&counter->parent, frame))
			return frame;
	}
	return NULL;
}

static enum sift_status take_stack(struct row_counter *counter, struct row_input *counted, struct stack *stack,
				   struct sift_error *err)
{
	uint32_t outermost = counter->profile->options.outermost;
	TRY(visit_stack(counted->visit, stack, err));
	if (outermost && stack->count > outermost)
		drop_innermost(stack, stack->count - outermost);
	for (uint32_t i = counter->stop_callees.compiled ? stack->count : 0; i--;) {
		if (matches(&counter->stop_callees, stack->entries[i].frame)) {
			drop_innermost(stack, i);
			aim(&counted->inputs[SUBJECT_CODE], stack->entries->frame, stack->entries->ip);
			break;
		}
	}
	if (counter->parent.compiled)
		counted->inputs[SUBJECT_PARENT].frame = find_parent(counter, *stack);
	return SIFT_OK;
}

/* perf marks an address that no map holds as the hypervisor's, the last mode that it tries. */
static bool aim_at_branch_end(struct key_input *input, const struct visit *visit, uint64_t ip)
{
	static const enum cpu_mode modes[] = { MODE_USER, MODE_KERNEL, MODE_HYPERVISOR };
	for (size_t i = 0; i < COUNT_OF(modes); i++) {
		const struct frame *frame = visit_frame(visit, modes[i], ip);
		if (!frame)
			return false;
		aim(input, frame, ip);
		if (frame->object)
			break;
	}
	return true;
}

static enum sift_status count_branches(struct row_counter *counter, struct row_input *counted, struct sift_error *err)
{
	const struct visit *visit = counted->visit;
	struct key_input *from = &counted->inputs[SUBJECT_FROM], *to = &counted->inputs[SUBJECT_TO];
	struct branch branch;
	counted->inputs[SUBJECT_SAMPLE].branch = &branch;
	counted->period = 1;
	for (uint32_t i = 0; i < visit->sample.branches.count; i++, counted->appearance++) {
		branch = branch_at(&visit->sample.branches, i);
		TRY_ALLOC(aim_at_branch_end(from, visit, branch.from) && aim_at_branch_end(to, visit, branch.to), err);
		if (counter->profile->options.hide_unresolved && !(from->frame->symbol && to->frame->symbol))
			continue;
		counter->totals.items[visit->event->index].all.period++;
		counted->inputs[SUBJECT_CODE] = *to;
		TRY_ALLOC(visit->filtered || count_input(counter), err);
	}
	counted->inputs[SUBJECT_SAMPLE].branch = NULL;
	return SIFT_OK;
}

static void aim_at_data(struct key_input *input, const struct visit *visit, struct frame *data)
{
	struct place place = visit_place(visit, visit->sample.addr);
	*data = (struct frame){ place.map.object, place.symbol, .address = place.address, .mode = (uint8_t)place.mode };
	if (data->symbol)
		data->name = symbol_name(data->object, data->symbol);
	aim(input, data, visit->sample.addr);
	input->address = input->ip;
}

static void start_input(struct row_counter *counter, const struct visit *visit)
{
	const struct profile *profile = counter->profile;
	struct row_input *counted = &counter->input;
	/* A worker shows all its samples in one place. */
	if (UNLIKELY(counted->visit != visit))
		for (size_t subject = 0; subject < SUBJECT_COUNT; subject++)
			counted->inputs[subject].visit = visit;
	counted->visit = visit;
	counted->period =
		profile->options.layout.mode == PROFILE_MEMORY ? MAX(visit->sample.weight, 1) : visit->sample.period;
	counted->appearance = profile->appearances + visit->sequence * APPEARANCES_PER_SAMPLE;
	counter->last_appearance = MAX(counter->last_appearance, counted->appearance);
	counted->inputs[SUBJECT_TASK].task = visit->task;
	counted->inputs[SUBJECT_PARENT].frame = NULL;
	aim(&counted->inputs[SUBJECT_CODE], visit->frame, visit->sample.ip);
}

static void total_latency(const struct row_input *counted, const struct visit *visit, struct event_counts *totals)
{
	totals->latency += counted->latency;
	totals->parallel_samples += parallelism_of(visit) > 1;
}

static bool is_kept(const struct profile_options *options, const struct row_input *counted)
{
	return !counted->visit->filtered && !(options->hide_orphans && !counted->inputs[SUBJECT_PARENT].frame) &&
	       (!options->parallelism.count || ranges_hold(&options->parallelism, parallelism_of(counted->visit)));
}

static bool needs_stack(const struct row_counter *counter, const struct visit *visit)
{
	return !visit->filtered && (!visit->event->synthetic || visit->sample.chain.count) &&
	       !counter->profile->options.without_stacks &&
	       (counter->profile->stacks || counter->parent.compiled || counter->stop_callees.compiled);
}

static __attribute__((noinline)) enum sift_status count_new(struct row_counter *counter, const struct visit *visit,
							    struct event_counts *totals, struct sift_error *err)
{
	const struct profile *profile = counter->profile;
	const struct profile_options *options = &profile->options;
	struct row_input *counted = &counter->input;
	bool of_branches = options->layout.mode == PROFILE_BRANCH;
	counter->repeatable = false;
	if ((options->hide_unresolved && !visit->frame->symbol) || (of_branches && !visit->sample.branches.count))
		return SIFT_OK;

	struct stack stack = { 0 };
	start_input(counter, visit);
	if (needs_stack(counter, visit))
		TRY(take_stack(counter, counted, &stack, err));
	if (UNLIKELY(options->history) && !visit->filtered && !options->without_stacks)
		TRY_ALLOC(branch_history_read(&counter->history, visit, options->hide_unresolved, &stack), err);
	bool kept = is_kept(options, counted);
	totals->all.samples++;
	totals->kept_samples += kept;
	if (of_branches)
		return count_branches(counter, counted, err);
	totals->all.period += counted->period;
	if (UNLIKELY(profile->layout.latency_slot)) {
		counted->latency = latency_of(visit, counted->period);
		total_latency(counted, visit, totals);
	}
	if (!kept)
		return SIFT_OK;

	if (profile->layout.subjects & BIT(SUBJECT_DATA))
		aim_at_data(&counted->inputs[SUBJECT_DATA], visit, &counted->data);
	const uint32_t *keys = count_input(counter);
	TRY_ALLOC(keys && (!profile->stacks || !stack.count || count_stack(counter, keys, stack)), err);
	counter->repeatable = !stack.count;
	return SIFT_OK;
}

enum sift_status row_counter_count(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	struct row_counter *counter = state;
	size_t event = visit->event->index;
	TRY_ALLOC(!counter->profile->options.count_hits || hit_counter_add(&counter->hits, visit), err);
	TRY_ALLOC(vec_extend_to(&counter->totals, event + 1), err);
	struct event_counts *totals = &counter->totals.items[event];
	if (visit->likeness < counter->enough_likeness || !counter->repeatable || event >= 64)
		return count_new(counter, visit, totals, err);
	counter->additions[counter->waiting - 1].other_events |= BIT(event);
	totals->all.samples++;
	totals->all.period += counter->input.period;
	if (counter->profile->layout.latency_slot)
		total_latency(&counter->input, visit, totals);
	totals->kept_samples++;
	return SIFT_OK;
}

void row_counter_prefetch(void *state, const struct frame *const *frames, size_t count)
{
	key_reader_prefetch(&((struct row_counter *)state)->reader, frames, count);
}

bool hits_of_profile(struct hits *hits, const struct profile *profile)
{
	vec_each(counter, &profile->counters)
		if (!hits_merge(hits, &counter->hits))
			return false;
	return true;
}

void row_counter_free(struct row_counter *counter)
{
	hit_counter_free(&counter->hits);
	branch_history_free(&counter->history);
	key_reader_free(&counter->reader);
	row_table_free(&counter->table);
	stack_table_free(&counter->stacks);
	vec_free(&counter->totals);
	step_reader_free(&counter->steps);
	free_pattern(&counter->parent);
	free_pattern(&counter->stop_callees);
	vec_free(&counter->stack_words);
}
