#include "analysis/locks/lock_steps.h"

#include "analysis/locks/lock_type.h"
#include "symbols/kernel/kernel_files.h"
#include "tracepoint/matcher.h"

enum { ADDRESS_FIELD, FLAGS_FIELD, NAME_FIELD };

static const struct wanted_tracepoint wanted[] = {
	[WAIT_BEGINS] = { "lock", "contention_begin", { "lock_addr", "flags" } },
	[WAIT_ENDS] = { "lock", "contention_end", { "lock_addr" } },
	[LOCK_WANTED] = { "lock", "lock_acquire", { "lockdep_addr", "flags", "name" } },
	[LOCK_CONTENDED] = { "lock", "lock_contended", { "lockdep_addr", "?flags", "name" } },
	[LOCK_ACQUIRED] = { "lock", "lock_acquired", { "lockdep_addr", "?flags", "name" } },
	[LOCK_RELEASED] = { "lock", "lock_release", { "lockdep_addr", "?flags", "name" } },
	{ 0 },
};

/* The kernel links its sleeping and its spinning lock functions between these. */
static const char *const section_bounds[][2] = {
	{ "__sched_text_start", "__sched_text_end" },
	{ "__lock_text_start", "__lock_text_end" },
};

struct step_maker {
	const struct lock_options *options;
	struct trace_matcher matcher;
	const struct object *kernel; /* whose sections these are */
	uint64_t sections[COUNT_OF(section_bounds)][2];
} __attribute__((aligned(CACHE_LINE)));

static bool has_event(const struct recording *recording, const char *name)
{
	vec_each(event, &recording->events.list)
		if ((*event)->attr.type == EVENT_TRACEPOINT && starts_with((*event)->name, name))
			return true;
	return false;
}

bool has_contention_events(const struct recording *recording)
{
	return has_event(recording, "lock:contention_begin");
}

bool has_lockdep_events(const struct recording *recording)
{
	return has_event(recording, "lock:lock_acquire");
}

static void find_sections(struct step_maker *maker, struct object *kernel)
{
	maker->kernel = kernel;
	for (size_t i = 0; i < COUNT_OF(section_bounds); i++)
		if (!object_symbol_address(kernel, section_bounds[i][0], &maker->sections[i][0]) ||
		    !object_symbol_address(kernel, section_bounds[i][1], &maker->sections[i][1]))
			maker->sections[i][1] = 0;
}

static bool is_locking_code(struct step_maker *maker, const struct frame *frame)
{
	if (!frame->name || !frame->object || frame->object->kind != OBJECT_KERNEL)
		return false;
	if (maker->kernel != frame->object)
		find_sections(maker, frame->object);
	for (size_t i = 0; i < COUNT_OF(section_bounds); i++)
		if (frame_code_address(frame) >= maker->sections[i][0] &&
		    frame_code_address(frame) < maker->sections[i][1])
			return true;
	return starts_with(frame->name, "trace_contention_begin") ||
	       starts_with(frame->name, "__traceiter_contention_begin");
}

static void write_callers(struct step_maker *maker, struct stack stack, struct lock_step *step, struct out *steps)
{
	for (uint32_t i = 0; i < stack.count; i++) {
		const struct frame *frame = stack.entries[i].frame;
		if (is_locking_code(maker, frame))
			continue;
		if (i < maker->options->stack_skip) {
			step->skipped_caller |= i && frame->name;
			continue;
		}
		if (!step->caller && frame->name)
			step->caller = frame;
		out_bytes(steps, &stack.entries[i], sizeof *stack.entries);
		step->depth++;
	}
}

static bool passes_functions(const struct lock_options *options, struct stack stack)
{
	vec_each(part, &options->functions)
		for (uint32_t i = 0; i < stack.count; i++)
			if (stack.entries[i].frame->name && strstr(stack.entries[i].frame->name, *part))
				return true;
	return !options->functions.count;
}

static bool passes_locks(const struct lock_options *options, uint64_t address, const char *name)
{
	vec_each(listed, &options->addresses)
		if (*listed == address)
			return true;
	vec_each(listed, &options->lock_names)
		if (same_text(*listed, name))
			return true;
	return !options->addresses.count && !options->lock_names.count;
}

/* Of the kernel's variable that holds the lock. One on the heap has none. */
static const char *variable_name(const struct visit *visit, uint64_t address)
{
	struct place place = visit_place(visit, address);
	return place.symbol && is_kernel_code(place.map.object) ? symbol_name(place.map.object, place.symbol) : "";
}

static enum sift_status write_wait(struct step_maker *maker, const struct visit *visit, struct lock_step *step,
				   struct out *steps, struct sift_error *err)
{
	const struct lock_options *options = maker->options;
	struct stack stack = { 0 };
	if (visit->sample.chain.count && (options->grouping == BY_CALLER || options->functions.count))
		TRY(visit_stack_without_inlines(visit, &stack, err));
	if (options->grouping == BY_CALLER)
		write_callers(maker, stack, step, steps);
	const char *name =
		options->grouping == BY_LOCK || options->lock_names.count ? variable_name(visit, step->address) : "";
	out_text(steps, name);
	step->chosen = (!options->types || lock_types_hold(options->types, step->flags)) &&
		       passes_locks(options, step->address, name) && passes_functions(options, stack);
	return SIFT_OK;
}

static enum sift_status describe_sample(void *state, const struct visit *visit, struct out *steps,
					struct sift_error *err)
{
	struct step_maker *maker = state;
	const struct sample *sample = &visit->sample;
	const struct trace_match *match;
	TRY(trace_match(&maker->matcher, visit->event, &match, err));
	if (match->wanted == NOT_WANTED || (match->wanted >= LOCK_WANTED) != maker->options->lockdep) {
		step_skip(steps, visit);
		return SIFT_OK;
	}
	struct lock_step step = {
		sample->time,	    trace_number(match->fields[ADDRESS_FIELD], sample->raw),
		visit->task,	    .flags = (uint32_t)trace_number(match->fields[FLAGS_FIELD], sample->raw),
		.cpu = sample->cpu, .kind = (enum lock_step_kind)match->wanted,
		.chosen = true
	};
	size_t begin = step_begin(steps);
	out_bytes(steps, &step, sizeof step);
	struct span name = trace_text(match->fields[NAME_FIELD], sample->raw);
	out_bytes(steps, name.data, name.size);
	if (step.kind == WAIT_BEGINS)
		TRY(write_wait(maker, visit, &step, steps, err));
	/* Its stack has told more about it. */
	if (!steps->failure)
		memcpy(steps->data + begin, &step, sizeof step);
	step_end(steps, begin, visit);
	return SIFT_OK;
}

static enum sift_status describe_record(void *state, const struct visit *visit, struct out *steps,
					struct sift_error *err)
{
	(void)state, (void)err;
	step_skip(steps, visit);
	return SIFT_OK;
}

enum sift_status read_lock_steps(const struct lock_options *options, const struct recording *recording,
				 struct session *session, struct hindsight *hindsight, struct sift_error *err)
{
	struct tracepoints *tracepoints = tracepoints_new(recording);
	TRY_ALLOC(tracepoints, err);
	struct step_maker makers[MAX_JOBS];
	for (uint32_t i = 0; i < session_jobs(session); i++)
		makers[i] = (struct step_maker){ options, { tracepoints, wanted } };
	bool needs_symbols = !options->lockdep &&
			     (options->grouping != BY_THREAD || options->functions.count || options->lock_names.count);
	struct consumer consumer = { makers,
				     sizeof *makers,
				     describe_sample,
				     describe_record,
				     .without_symbols = !needs_symbols,
				     .take = hindsight_take,
				     .take_context = hindsight };
	enum sift_status status = session_run(session, &consumer, err);
	for (uint32_t i = 0; i < session_jobs(session); i++)
		trace_matcher_free(&makers[i].matcher);
	tracepoints_free(tracepoints);
	return status == SIFT_OK ? hindsight_finish(hindsight, recording, err) : status;
}
