#include "analysis/counter.h"

#define USUAL_PARENT "^sys_|^do_page_fault"

enum verdict { NOT_TRIED, MATCHES, DIFFERS };

/* One sample, or one entry of its branch stack, on its way into a row. */
struct hit {
	const struct visit *visit;
	struct key_input inputs[SUBJECT_COUNT];
	uint64_t period, appearance;
};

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

enum sift_status counter_init(struct counter *counter, struct profile *profile, struct sift_error *err)
{
	const struct profile_options *options = &profile->options;
	counter->profile = profile;
	counter->reader = (struct key_reader){ &profile->layout, &options->keys, &profile->labels };
	counter->last_ring = NO_RING;
	if (profile->layout.subjects & BIT(SUBJECT_PARENT))
		TRY(compile(&counter->parent, options->parent ? options->parent : USUAL_PARENT, err));
	return options->stop_callees ? compile(&counter->stop_callees, options->stop_callees, err) : SIFT_OK;
}

uint32_t traces_count(struct traces *traces, struct span bytes, struct trace_counts counts)
{
	uint32_t id = intern(&traces->bytes, bytes.data, bytes.size);
	if (id == INTERN_FAILED)
		return id;
	if (id == traces->counts.count)
		return vec_append(&traces->counts, counts) ? id : INTERN_FAILED;
	struct trace_counts *sum = &traces->counts.items[id];
	sum->samples += counts.samples;
	sum->period += counts.period;
	sum->first = MIN(sum->first, counts.first);
	return id;
}

void traces_free(struct traces *traces)
{
	interner_free(&traces->bytes);
	vec_free(&traces->counts);
}

static void add_measures(const struct layout *layout, const struct hit *hit, uint64_t *counts)
{
	const struct key_input *input = &hit->inputs[SUBJECT_SAMPLE];
	for (const struct column *column = layout->columns; column < layout->columns + layout->count; column++) {
		if (column->measure && column->measure->amount)
			counts[column->place] += column->measure->amount(input, hit->period);
		else if (column->measure && column->measure->part)
			counts[column->place + column->measure->part(input)] += hit->period;
	}
}

static void add_hit(const struct layout *layout, const struct hit *hit, struct row *row)
{
	row->counts[SLOT_SAMPLES]++;
	row->counts[SLOT_PERIOD] += hit->period;
	if (layout->children_slot)
		row->counts[layout->children_slot] += hit->period;
	if (layout->sum_slots > FIXED_SLOTS + (layout->children_slot != NO_SLOT))
		add_measures(layout, hit, row->counts);
	if (hit->appearance >= row->first)
		return;
	row->first = hit->appearance;
	if (layout->task_slot)
		row->counts[layout->task_slot] = (uintptr_t)hit->visit->task;
	if (layout->address_slot)
		row->counts[layout->address_slot] = hit->inputs[SUBJECT_CODE].address;
}

/* Leaves the row's keys in last_keys. */
static bool count_hit(struct counter *counter, const struct hit *hit)
{
	const struct layout *layout = &counter->profile->layout;
	size_t size = layout->key_words * sizeof(uint32_t);
	uint32_t keys[MAX_KEY_WORDS];
	if (!key_reader_read(&counter->reader, hit->inputs, layout->subjects, keys))
		return false;
	if (counter->last_ring == NO_RING || memcmp(keys, counter->last_keys, size) != 0) {
		memcpy(counter->last_keys, keys, size);
		counter->last_ring = row_table_ring(&counter->table, keys, layout->key_words);
		if (counter->last_ring == NO_RING)
			return false;
	}
	struct row *row = row_table_row(&counter->table, layout, counter->last_ring, hit->visit->event->index);
	if (row)
		add_hit(layout, hit, row);
	return row;
}

static bool count_stack(struct counter *counter, const struct hit *hit, struct stack stack)
{
	const struct profile *profile = counter->profile;
	size_t offset = trace_entries_offset(&profile->layout);
	if (!vec_reserve(&counter->scratch, (offset + stack.count * sizeof *stack.entries) / sizeof(uint64_t)))
		return false;
	uint8_t *bytes = (uint8_t *)counter->scratch.items;
	struct stack_entry *entries = (struct stack_entry *)(bytes + offset);
	struct trace_head head = { hit->visit->event->index, 0 };
	for (const struct stack_entry *entry = stack.entries; entry < stack.entries + stack.count; entry++)
		if (entry->frame->symbol || !profile->options.hide_unresolved)
			entries[head.depth++] = *entry;
	memset(bytes, 0, offset);
	memcpy(bytes, &head, sizeof head);
	memcpy(bytes + sizeof head, counter->last_keys, profile->layout.key_words * sizeof(uint32_t));
	return !head.depth ||
	       traces_count(&counter->traces, (struct span){ bytes, offset + head.depth * sizeof *entries },
			    (struct trace_counts){ 1, hit->period, hit->appearance }) != INTERN_FAILED;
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

static const struct frame *find_parent(struct counter *counter, struct stack stack)
{
	for (uint32_t i = 0; i < stack.count; i++) {
		const struct frame *frame =
			stack.entries[counter->profile->options.callers_first ? stack.count - 1 - i : i].frame;
		if (matches(&counter->parent, frame))
			return frame;
	}
	return NULL;
}

static enum sift_status take_stack(struct counter *counter, struct hit *hit, struct stack *stack,
				   struct sift_error *err)
{
	uint32_t outermost = counter->profile->options.outermost;
	TRY(visit_stack(hit->visit, stack, err));
	if (outermost && stack->count > outermost)
		drop_innermost(stack, stack->count - outermost);
	for (uint32_t i = counter->stop_callees.compiled ? stack->count : 0; i--;) {
		if (matches(&counter->stop_callees, stack->entries[i].frame)) {
			drop_innermost(stack, i);
			aim(&hit->inputs[SUBJECT_CODE], stack->entries->frame, stack->entries->ip);
			break;
		}
	}
	if (counter->parent.compiled)
		hit->inputs[SUBJECT_PARENT].frame = find_parent(counter, *stack);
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

static enum sift_status count_branches(struct counter *counter, struct hit *hit, struct sift_error *err)
{
	const struct visit *visit = hit->visit;
	struct key_input *from = &hit->inputs[SUBJECT_FROM], *to = &hit->inputs[SUBJECT_TO];
	struct branch branch;
	hit->inputs[SUBJECT_SAMPLE].branch = &branch;
	hit->period = 1;
	for (uint32_t i = 0; i < visit->sample.branches.count; i++, hit->appearance++) {
		branch = branch_at(&visit->sample.branches, i);
		TRY_ALLOC(aim_at_branch_end(from, visit, branch.from) && aim_at_branch_end(to, visit, branch.to), err);
		if (counter->profile->options.hide_unresolved && !(from->frame->symbol && to->frame->symbol))
			continue;
		counter->totals.items[visit->event->index].period++;
		hit->inputs[SUBJECT_CODE] = *to;
		TRY_ALLOC(visit->filtered || count_hit(counter, hit), err);
	}
	hit->inputs[SUBJECT_SAMPLE].branch = NULL;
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

static void start_hit(const struct profile *profile, const struct visit *visit, struct hit *hit)
{
	hit->visit = visit;
	hit->period =
		profile->options.layout.mode == PROFILE_MEMORY ? MAX(visit->sample.weight, 1) : visit->sample.period;
	hit->appearance = visit->sequence * APPEARANCES_PER_SAMPLE;
	for (size_t subject = 0; subject < SUBJECT_COUNT; subject++)
		hit->inputs[subject] = (struct key_input){ &profile->options.keys, visit, .task = visit->task };
	aim(&hit->inputs[SUBJECT_CODE], visit->frame, visit->sample.ip);
}

enum sift_status counter_count(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	struct counter *counter = state;
	const struct profile *profile = counter->profile;
	const struct profile_options *options = &profile->options;
	bool of_branches = options->layout.mode == PROFILE_BRANCH;
	size_t event = visit->event->index;
	TRY_ALLOC(!options->count_hits || hit_counter_add(&counter->hits, visit), err);
	if ((options->hide_unresolved && !visit->frame->symbol) || (of_branches && !visit->sample.branches.count))
		return SIFT_OK;
	TRY_ALLOC(vec_extend_to(&counter->totals, event + 1) && vec_extend_to(&counter->kept_samples, event + 1), err);

	struct hit hit;
	struct stack stack = { 0 };
	start_hit(profile, visit, &hit);
	if (!visit->filtered && (profile->stacks || counter->parent.compiled || counter->stop_callees.compiled))
		TRY(take_stack(counter, &hit, &stack, err));
	bool kept = !visit->filtered && !(options->hide_orphans && !hit.inputs[SUBJECT_PARENT].frame);
	counter->totals.items[event].samples++;
	counter->kept_samples.items[event] += kept;
	if (of_branches)
		return count_branches(counter, &hit, err);
	counter->totals.items[event].period += hit.period;
	if (!kept)
		return SIFT_OK;

	struct frame data;
	if (profile->layout.subjects & BIT(SUBJECT_DATA))
		aim_at_data(&hit.inputs[SUBJECT_DATA], visit, &data);
	TRY_ALLOC(count_hit(counter, &hit), err);
	TRY_ALLOC(!profile->stacks || !stack.count || count_stack(counter, &hit, stack), err);
	return SIFT_OK;
}

bool hits_of_profile(struct hits *hits, const struct profile *profile)
{
	vec_each(counter, &profile->counters)
		if (!hits_merge(hits, &counter->hits))
			return false;
	return true;
}

void counter_free(struct counter *counter)
{
	hit_counter_free(&counter->hits);
	key_reader_free(&counter->reader);
	row_table_free(&counter->table);
	traces_free(&counter->traces);
	vec_free(&counter->totals);
	vec_free(&counter->kept_samples);
	free_pattern(&counter->parent);
	free_pattern(&counter->stop_callees);
	vec_free(&counter->scratch);
}
