/* Bit-fields share their bytes. The masks and shifts that follow a load tell which one is meant. */
#include "arch/decoder.h"
#include "types/flow/function.h"

enum { REACH = 24 };

/* The loaded bits that a register still has, and how far left they have moved. */
struct remnant {
	uint64_t kept;
	int32_t shift;
	uint32_t generation; /* how many steps of the first chain of masks led to it */
};

struct tracker {
	struct remnant registers[REG_UNKNOWN + 1];
	uint64_t all, used;
	uint32_t generation;
};

static uint64_t unshifted(uint64_t bits, int32_t shift)
{
	return shift <= -64 || shift >= 64 ? 0 : shift < 0 ? bits << -shift : bits >> shift;
}

static struct remnant masked(struct tracker *tracker, struct remnant from, const struct step *step)
{
	struct remnant to = { .shift = from.shift + step->factor, .generation = from.generation };
	to.kept = from.kept & unshifted((uint64_t)step->constant, to.shift);
	if (to.kept && to.kept != from.kept && from.generation == tracker->generation) {
		to.generation = ++tracker->generation;
		tracker->used = to.kept;
	}
	return to;
}

static struct remnant mixed(const struct tracker *tracker, struct remnant a, struct remnant b, uint64_t constant)
{
	if (!a.kept || (b.kept && !b.shift && (a.shift || count_bits(b.kept) > count_bits(a.kept))))
		SWAP(a, b);
	/* x ^ ((x ^ new) & mask) replaces the bits under the mask. */
	if (a.kept == tracker->all && b.kept != tracker->all && !b.shift)
		a.kept &= ~b.kept;
	a.kept &= ~unshifted(constant, a.shift);
	return a;
}

static struct remnant after_step(struct tracker *tracker, const struct step *step)
{
	struct remnant a = tracker->registers[step->a], b = tracker->registers[step->b];
	if (step->kind == STEP_BITS || step->kind == STEP_SIGNED)
		return masked(tracker, a, step);
	if (step->kind == STEP_MIX)
		return mixed(tracker, a, b, (uint64_t)step->constant);
	bool copies = step->kind == STEP_SUM && step->b == REG_ZERO && !step->constant;
	return copies ? a : (struct remnant){ 0 };
}

static void set_bit(struct function *function, uint32_t index, uint64_t bits)
{
	int32_t lowest = __builtin_ctzll(bits), width = (int32_t)function->code.items[index].memory.width;
	function->sites.items[index].bit = function->lane->catalog.big_endian ? width * 8 - 1 - lowest : lowest;
}

/* Gives the bits that are changed if the step stores the loaded value back. */
static uint64_t changed_bits(const struct function *function, const struct tracker *tracker, uint32_t load,
			     uint32_t index, const struct step *step)
{
	struct remnant stored = tracker->registers[step->a];
	bool same_place = function->sites.items[index].address == function->sites.items[load].address;
	/* At -O0 the address is computed anew. */
	bool same_operand =
		function->code.items[index].memory.displacement == function->code.items[load].memory.displacement;
	bool same_width = (uint32_t)step->factor == function->code.items[load].memory.width;
	return stored.kept && !stored.shift && same_width && (same_place || same_operand) ? tracker->all & ~stored.kept
											  : 0;
}

/* To replace a field that fills whole bytes, compilers load only the others, and store them all. */
static uint64_t bits_beside_load(const struct function *function, const struct tracker *tracker, uint32_t load,
				 uint32_t index, const struct step *step)
{
	struct remnant stored = tracker->registers[step->a];
	value_id from = function->sites.items[load].address, to = function->sites.items[index].address;
	uint64_t narrow = function->code.items[load].memory.width, wide = (uint64_t)step->factor;
	if (!stored.kept || !from || !to || narrow >= wide || wide > POINTER_SIZE || stored.shift < 0)
		return 0;
	const struct sum *a = sum_of(&function->values, from), *b = sum_of(&function->values, to);
	uint64_t within = a->constant - b->constant;
	uint64_t below = function->lane->catalog.big_endian ? wide - narrow - within : within;
	bool stays = a->count == b->count && memcmp(a->terms, b->terms, (size_t)a->count * sizeof *a->terms) == 0 &&
		     within <= wide - narrow && (uint64_t)stored.shift == below * 8;
	return stays ? low_bits((uint32_t)wide * 8) & ~(stored.kept << stored.shift) : 0;
}

static void follow_load(struct function *function, uint32_t load)
{
	struct tracker tracker = { .all = low_bits(function->code.items[load].memory.width * 8) };
	for (uint32_t index = load; index < function->code.count && index - load < REACH; index++) {
		const struct instruction *instruction = &function->code.items[index];
		for (const struct step *step = instruction->steps; step < instruction->steps + instruction->step_count;
		     step++) {
			uint64_t changed =
				step->kind == STEP_STORE ? changed_bits(function, &tracker, load, index, step) : 0;
			if (changed) {
				set_bit(function, load, changed);
				set_bit(function, index, changed);
				return;
			}
			if (step->kind == STEP_STORE &&
			    (changed = bits_beside_load(function, &tracker, load, index, step)))
				set_bit(function, index, changed);
			struct remnant result = after_step(
				&tracker, step->kind == STEP_AND ? &function->sites.items[index].masking : step);
			if (index == load && step->kind == STEP_LOAD && !step->constant)
				result = (struct remnant){ low_bits((uint32_t)step->factor * 8) };
			if (step->target < REG_WRITABLE_COUNT)
				tracker.registers[step->target] = result;
		}
		for (uint64_t left = instruction->clobbers; left; left &= left - 1)
			tracker.registers[__builtin_ctzll(left)].kept = 0;
		if (instruction->control > CONTROL_PADDING && (instruction->control != CONTROL_BRANCH || tracker.used))
			break;
	}
	if (tracker.used && function->sites.items[load].bit == NO_BIT)
		set_bit(function, load, tracker.used);
}

void find_used_bits(struct function *function)
{
	vec_each(site, &function->sites)
		site->bit = NO_BIT;
	for (uint32_t index = 0; index < function->code.count; index++) {
		const struct memory_operand *memory = &function->code.items[index].memory;
		if ((memory->flags & (MEMORY_READ | MEMORY_FLOAT | MEMORY_STACK)) == MEMORY_READ &&
		    memory->width <= POINTER_SIZE)
			follow_load(function, index);
	}
}
