#include "auxtrace/etm/follower.h"

enum { TRACES_WAITS = 31 }; /* a bit of ETM_IDR2 */

enum exception_type {
	EXCEPTION_RESET,
	EXCEPTION_DEBUG_HALT,
	EXCEPTION_CALL,
	EXCEPTION_SYSTEM_ERROR = 4,
	EXCEPTION_INSTRUCTION_DEBUG = 6,
	EXCEPTION_DATA_DEBUG,
	EXCEPTION_IRQ = 14,
	EXCEPTION_FIQ,
};

static uint32_t unit_register(const struct etm_follower *follower, enum etm_register which)
{
	return follower->elements.packets.unit->registers[which];
}

static enum instruction_set current_set(const struct etm_follower *follower)
{
	return follower->context & ETM_64_BIT ? SET_ARM64 : follower->place.thumb ? SET_THUMB : SET_ARM;
}

static struct flow_run *open_run(const struct etm_follower *follower)
{
	return follower->has_open_run ? &vec_last(&follower->writer->page.runs) : NULL;
}

/* Tracing stops after the open run. Like perf, this does not say where the last branch went. */
static void stop(struct etm_follower *follower)
{
	struct flow_run *run = open_run(follower);
	if (run) {
		run->target = 0;
		run->flags |= TRACED_BRANCH | TRACED_END;
	}
	follower->has_open_run = false;

	follower->knowledge = PLACE_UNKNOWN;
	follower->link.address = 0;
}

/* Calls may go unseen from here on, so the return stack is of no more use. */
static void lose_track(struct etm_follower *follower, enum flow_gap cause)
{
	stop(follower);
	follower->return_count = 0;
	if (!follower->in_gap || (cause != GAP_NO_CODE && cause != GAP_MISMATCH))
		flow_add_gap(follower->writer, cause, follower->place.address);
	follower->in_gap = true;
}

static void close_run(const struct etm_follower *follower, struct flow_run *run)
{
	enum { EXCEPTION_RETURN = TRACED_RETURN | TRACED_INTERRUPT };
	uint64_t target = follower->place.address;
	run->target = run->flags & TRACED_BRANCH ? target : 0;
	if (UNLIKELY((run->flags & EXCEPTION_RETURN) == EXCEPTION_RETURN) &&
	    etm_follows_supervisor_call(follower->writer, target, current_set(follower)))
		run->flags ^= TRACED_INTERRUPT | TRACED_SYSTEM;
}

static void begin(struct etm_follower *follower)
{
	follower->in_gap = false;
	flow_add_run(follower->writer, (struct flow_run){ .target = follower->place.address,
							  .set = (uint8_t)current_set(follower),
							  .flags = TRACED_BRANCH | TRACED_BEGIN });
}

/* The next instruction is about to be executed. */
static void lead_on(struct etm_follower *follower)
{
	if (LIKELY(follower->has_open_run))
		close_run(follower, open_run(follower));
	else
		begin(follower);
}

static void open_next(struct etm_follower *follower, struct flow_run run)
{
	flow_add_run(follower->writer, run);
	follower->has_open_run = !follower->writer->out_of_memory;
	follower->place.address += run.size;
}

/* It stands for an exception or the end of tracing, if one comes before the next instruction. */
static void open_empty_run(struct etm_follower *follower)
{
	open_next(follower, (struct flow_run){ follower->place.address, .set = (uint8_t)current_set(follower) });
}

static void execute(struct etm_follower *follower, const struct etm_code_block *block, uint16_t flags)
{
	lead_on(follower);
	open_next(follower, (struct flow_run){ block->start, 0, block->size, block->instructions, block->last_size,
					       block->set, flags });
}

static void push_return(struct etm_follower *follower, struct etm_place place)
{
	follower->returns[++follower->return_top % ETM_RETURN_STACK_SIZE] = place;
	follower->return_count = MIN(follower->return_count + 1, ETM_RETURN_STACK_SIZE);
}

static void arrive(struct etm_follower *follower, struct etm_place place)
{
	follower->place = place;
	follower->knowledge = PLACE_KNOWN;
	if (follower->link.address)
		push_return(follower, follower->link);
	follower->link.address = 0;
}

/* Whether it is known where the next instruction is. A unit leaves out a target that is on top of its return stack. */
static bool find_place(struct etm_follower *follower)
{
	if (UNLIKELY(follower->knowledge == PLACE_AFTER_INDIRECT) && follower->return_count &&
	    unit_register(follower, ETM_CONFIGR) & ETM_HAS_RETURN_STACK) {
		follower->return_count--;
		arrive(follower, follower->returns[follower->return_top-- % ETM_RETURN_STACK_SIZE]);
	}
	if (LIKELY(follower->knowledge == PLACE_KNOWN && follower->has_context))
		return true;
	if (follower->has_open_run)
		lose_track(follower, GAP_MISMATCH);
	follower->knowledge = PLACE_UNKNOWN;
	return false;
}

/* Under a kernel at EL2, EL1 is a guest's kernel, which the recording has no maps of. */
static bool is_in_guest(const struct etm_follower *follower)
{
	return (follower->context & ETM_LEVEL_MASK) == 1 &&
	       unit_register(follower, ETM_CONFIGR) & ETM_VMID_IS_CONTEXT_ID;
}

static const struct etm_code_block *block_here(const struct etm_follower *follower)
{
	return etm_block_at(follower->blocks, follower->writer, follower->place.address, current_set(follower),
			    unit_register(follower, ETM_IDR2) >> TRACES_WAITS);
}

static bool has_code_here(const struct etm_follower *follower)
{
	return follower->has_context && !is_in_guest(follower) && block_here(follower)->size;
}

/* One gap lasts for as long as the trace stays in the same binary. */
static void miss_code(struct etm_follower *follower, const void *binary)
{
	follower->in_gap &= binary == follower->missing;
	follower->missing = follower->writer->world->missing = binary;
	lose_track(follower, GAP_NO_CODE);
}

/* NULL after a gap. */
static const struct etm_code_block *next_block(struct etm_follower *follower)
{
	const struct etm_code_block *block = block_here(follower);
	if (LIKELY(block->size && !is_in_guest(follower)))
		return block;
	miss_code(follower, is_in_guest(follower) ? NULL : block->binary);
	return NULL;
}

static void pass_waypoint(struct etm_follower *follower, const struct etm_code_block *block, bool taken)
{
	struct waypoint waypoint = block->waypoint;
	/* In AArch32, any instruction may be conditional. */
	bool must_branch = block->set == SET_ARM64 && waypoint.flags && !(waypoint.flags & TRACED_CONDITIONAL);
	if (UNLIKELY(waypoint.kind == WAYPOINT_UNDEFINED || (must_branch && !taken))) {
		lose_track(follower, GAP_MISMATCH);
		return;
	}
	execute(follower, block, taken || !waypoint.flags ? waypoint.flags : TRACED_CONDITIONAL);
	if (!taken || !waypoint.flags)
		return;
	if (waypoint.flags & TRACED_CALL)
		follower->link = follower->place;
	if (waypoint.kind == WAYPOINT_INDIRECT) {
		follower->knowledge = PLACE_AFTER_INDIRECT;
		return;
	}
	/* In a module's file, a branch that the kernel will link leads to itself. */
	if (UNLIKELY(!waypoint.distance && block->start >> 63)) {
		miss_code(follower, block->binary);
		return;
	}
	uint64_t target = follower->place.address - block->last_size + (uint64_t)waypoint.distance;
	arrive(follower, (struct etm_place){ block->set == SET_ARM64 ? target : (uint32_t)target,
					     follower->place.thumb != waypoint.changes_set });
}

static void take_atom(struct etm_follower *follower, bool taken)
{
	for (const struct etm_code_block *block; find_place(follower) && (block = next_block(follower));) {
		if (LIKELY(block->waypoint.kind != WAYPOINT_NONE)) {
			pass_waypoint(follower, block, taken);
			return;
		}
		execute(follower, block, 0);
	}
}

/* Executes what lies before `end`, among which there is no waypoint. False after a gap. */
static bool run_up_to(struct etm_follower *follower, uint64_t end)
{
	while (follower->place.address != end) {
		const struct etm_code_block *whole = next_block(follower);
		if (!whole)
			return false;
		uint64_t distance = MIN(end - whole->start, whole->size);
		struct etm_code_block part =
			etm_read_block(follower->writer, whole->start, whole->set, whole->with_waits, distance);
		if (end < whole->start || !part.size || part.waypoint.kind != WAYPOINT_NONE) {
			lose_track(follower, GAP_MISMATCH);
			return false;
		}
		execute(follower, &part, 0);
	}
	return true;
}

static uint16_t exception_flags(const struct etm_follower *follower, enum exception_type type)
{
	enum { ENTRY = TRACED_BRANCH | TRACED_CALL };
	switch (type) {
	case EXCEPTION_RESET:
	case EXCEPTION_DEBUG_HALT:
	case EXCEPTION_SYSTEM_ERROR:
	case EXCEPTION_INSTRUCTION_DEBUG:
	case EXCEPTION_DATA_DEBUG:
	case EXCEPTION_IRQ:
	case EXCEPTION_FIQ:
		return ENTRY | TRACED_INTERRUPT | TRACED_ASYNC;
	case EXCEPTION_CALL:
		if (etm_follows_supervisor_call(follower->writer, follower->place.address, current_set(follower)))
			return ENTRY | TRACED_SYSTEM;
		/* fall through */
	default:
		return ENTRY | TRACED_INTERRUPT;
	}
}

/* As in perf, an exception is a branch of the last instruction. But a call or return must stay one, for the stack. */
static void take_exception(struct etm_follower *follower, const struct etm_element *exception)
{
	if (find_place(follower) && run_up_to(follower, exception->value) && follower->has_open_run) {
		uint16_t flags = exception_flags(follower, exception->detail);
		if (open_run(follower)->flags & (TRACED_CALL | TRACED_RETURN)) {
			lead_on(follower);
			open_empty_run(follower);
		}
		if (follower->has_open_run)
			open_run(follower)->flags = flags;
	}
	follower->knowledge = PLACE_UNKNOWN;
}

/* No branch before the one at this address was taken. */
static void take_source(struct etm_follower *follower, uint64_t address)
{
	for (const struct etm_code_block *block; find_place(follower) && (block = next_block(follower));) {
		uint64_t last = block->start + block->size - block->last_size;
		if (last > address) {
			lose_track(follower, GAP_MISMATCH);
			return;
		}
		pass_waypoint(follower, block, last == address);
		if (last == address)
			return;
	}
}

static void take_address(struct etm_follower *follower, struct etm_place place)
{
	if (follower->knowledge == PLACE_KNOWN && follower->has_open_run && place.address != follower->place.address)
		lose_track(follower, GAP_MISMATCH);
	arrive(follower, place);
	if (follower->handover == HANDOVER_AT_ADDRESS)
		follower->handover = HANDOVER_DONE;
	if (TAKE(follower->takes_over) && has_code_here(follower))
		open_empty_run(follower);
}

/* A timestamp comes soon after tracing starts, and is nearer the truth than the last one before. */
static void look_for_time(struct etm_follower *follower)
{
	uint64_t time = follower->uses_timestamps ? etm_coming_time(&follower->elements) : 0;
	time = time ?: follower->writer->time ? 0 : follower->end_time;
	if (time)
		flow_set_time(follower->writer, time, 0);
}

static void take_element(struct etm_follower *follower, struct etm_element element)
{
	switch (element.kind) {
	case ETM_ATOMS:
		for (uint32_t i = 0; i < element.count; i++)
			take_atom(follower, element.value >> i & 1);
		break;
	case ETM_EXCEPTION:
		take_exception(follower, &element);
		break;
	case ETM_SOURCE:
		take_source(follower, element.value);
		break;
	case ETM_UNTOLD:
		lose_track(follower, GAP_LOST_DATA);
		break;
	case ETM_ADDRESS:
		take_address(follower, (struct etm_place){ element.value, element.detail });
		break;
	case ETM_CONTEXT:
		follower->context = element.detail;
		follower->has_context = true;
		if (element.value != ETM_SAME_THREAD)
			flow_set_thread(follower->writer, (int32_t)element.value);
		break;
	case ETM_TRACE_ON:
		stop(follower);
		look_for_time(follower);
		break;
	case ETM_TRACE_INFO:
		follower->return_count = 0;
		if (follower->handover == HANDOVER_AT_INFO)
			follower->handover = HANDOVER_AT_ADDRESS;
		else if (!follower->has_context)
			look_for_time(follower);
		break;
	case ETM_TIME:
		if (follower->uses_timestamps && element.value)
			flow_set_time(follower->writer, element.value, 0);
		break;
	case ETM_GAP:
		lose_track(follower, element.detail);
		follower->has_context = false;
		break;
	case ETM_HANDOVER:
		follower->handover = HANDOVER_AT_INFO;
		break;
	default:
		break;
	}
}

/* As in perf, the last run of a CPU's trace does not end in a branch. */
static void finish(struct etm_follower *follower)
{
	if (follower->handover == HANDOVER_DONE && has_code_here(follower))
		lead_on(follower);
	else if (follower->has_open_run && follower->ends_stream)
		open_run(follower)->flags = TRACED_END;
	else
		stop(follower);
	follower->writer->out_of_memory |= follower->elements.out_of_memory;
}

/* The open run moves to the next page, unless marks have followed it. */
static bool can_turn_page(struct etm_follower *follower)
{
	struct flow_page *page = &follower->writer->page;
	if (!follower->has_open_run)
		return true;
	if (page->runs.count == 1 || (page->marks.count && vec_last(&page->marks).runs_before == page->runs.count))
		return false;
	follower->carried = page->runs.items[--page->runs.count];
	return true;
}

bool etm_follow(struct etm_follower *follower, struct flow_writer *writer)
{
	follower->writer = writer;
	follower->blocks = writer->world->workspace ?: (writer->world->workspace = calloc(1, sizeof *follower->blocks));
	writer->out_of_memory |= !follower->blocks;
	if (follower->has_open_run)
		flow_add_run(writer, follower->carried);
	while (!writer->out_of_memory) {
		const struct etm_element *element = etm_peek(&follower->elements);
		if (!element || follower->handover == HANDOVER_DONE) {
			finish(follower);
			break;
		}
		follower->elements.next++;
		take_element(follower, *element);
		if (flow_is_full(writer) && can_turn_page(follower))
			return false;
	}
	return true;
}
