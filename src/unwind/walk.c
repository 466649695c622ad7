#include "unwind/walk.h"

#include "unwind/expression.h"

bool walk_start(struct walk *walk, const struct stack_abi *abi, const struct sample *sample, uint32_t size_asked,
		struct code_test code)
{
	const struct registers *registers = &sample->user_regs;
	*walk = (struct walk){
		.state = {
			.abi = abi,
			.stack = cursor_over(sample->stack, registers->values.swapped != HOST_BIG_ENDIAN),
			.copy_is_full = sample->stack.size >= size_asked,
		},
		.code = code,
		.interrupted = true,
		/* Real frames take room on the stack, so more steps than this go in a circle. */
		.steps_left = sample->stack.size / abi->word_size + 4,
	};
	struct frame_state *state = &walk->state;
	for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
		uint64_t value = 0;
		bool known = slot < abi->sampled_count && registers_get(registers, abi->sampled[slot], &value);
		state->status[slot] = known ? UNWIND_OK : UNWIND_REGISTER_LOST;
		state->values[slot] = cut_to_word(value, abi->word_size);
	}
	walk->without_fp =
		abi->fp == NO_SLOT ? abi->link != NO_SLOT && state->status[abi->link] : state->status[abi->fp];
	return registers_get(registers, abi->sampled_pc, &walk->pc) &&
	       state_register(state, abi->sp, &state->stack_address) == UNWIND_OK;
}

uint64_t strip_signature(uint64_t address, struct code_test code)
{
	/* The code fills the bits that addresses leave free, and no recording says how the kernel was configured. */
	static const uint8_t address_widths[] = { 52, 48, 47, 42, 39, 36 };
	for (size_t i = 0; i < COUNT_OF(address_widths); i++) {
		uint64_t stripped = bit_field(address, 0, address_widths[i]);
		if (code.is_code(code.context, stripped))
			return stripped;
	}
	return bit_field(address, 0, 48);
}

static enum unwind_status recover_any(const struct frame_state *state, const struct recovery *how, const uint64_t *cfa,
				      uint64_t *value)
{
	enum unwind_status status = UNWIND_OK;
	uint64_t place = 0;
	switch (how->kind) {
	case RECOVER_AT_CFA:
	case RECOVER_IS_CFA:
		place = (cfa ? *cfa : 0) + how->offset;
		break;
	case RECOVER_AT_REGISTER:
	case RECOVER_IS_REGISTER:
		status = state_register(state, how->base, &place);
		place += how->offset;
		break;
	case RECOVER_AT_EXPRESSION:
	case RECOVER_IS_EXPRESSION:
		status =
			expression_evaluate((struct span){ how->expression, how->expression_size }, state, cfa, &place);
		break;
	default:
		status = UNWIND_REGISTER_LOST;
	}
	uint32_t size = state->abi->word_size;
	*value = cut_to_word(place, size);
	bool in_memory =
		how->kind == RECOVER_AT_CFA || how->kind == RECOVER_AT_REGISTER || how->kind == RECOVER_AT_EXPRESSION;
	return status == UNWIND_OK && in_memory ? state_read(state, *value, size, value) : status;
}

/* `cfa` is NULL while it is itself being recovered. Nearly all rules are of the two kinds that are handled here. */
static inline enum unwind_status recover(const struct frame_state *state, const struct recovery *how,
					 const uint64_t *cfa, uint64_t *value)
{
	if (LIKELY(state->abi->word_size == 8)) {
		if (cfa && LIKELY(how->kind == RECOVER_AT_CFA))
			return state_read(state, *cfa + how->offset, 8, value);
		if (how->kind == RECOVER_IS_REGISTER && how->base < SLOT_COUNT) {
			*value = state->values[how->base] + how->offset;
			return (enum unwind_status)state->status[how->base];
		}
	}
	return recover_any(state, how, cfa, value);
}

/* Without a stack pointer, the place where the function saved the frame pointer is where its own one points. */
static enum unwind_status cfa_from_frame_record(const struct frame_state *state, const struct unwind_rule *rule,
						uint64_t *cfa)
{
	for (uint32_t i = 0; i < rule->count; i++) {
		const struct recovery *saved = &rule->saved[i];
		if (saved->slot == state->abi->fp && saved->kind == RECOVER_AT_CFA) {
			struct recovery how = recovery_by_offset(RECOVER_IS_REGISTER, state->abi->fp, -saved->offset);
			return recover(state, &how, NULL, cfa);
		}
	}
	return UNWIND_REGISTER_LOST;
}

static enum unwind_status recover_cfa(const struct walk *walk, const struct unwind_rule *rule, uint64_t *cfa)
{
	const struct frame_state *state = &walk->state;
	if (UNLIKELY(walk->came_by_chain) && state->abi->chain == CHAIN_RECORD_ANYWHERE && rule->kind == RULE_CALL &&
	    rule->cfa.kind == RECOVER_IS_REGISTER && rule->cfa.base == state->abi->sp)
		return cfa_from_frame_record(state, rule, cfa);
	return recover(state, &rule->cfa, NULL, cfa);
}

/* One register may be saved in another, so all are read before any is written. */
static void recover_registers(struct frame_state *state, const struct unwind_rule *rule, uint64_t cfa)
{
	uint64_t values[SLOT_COUNT];
	uint8_t status[SLOT_COUNT];
	for (uint32_t i = 0; i < rule->count; i++)
		status[i] = (uint8_t)recover(state, &rule->saved[i], &cfa, &values[i]);
	state->values[state->abi->sp] = cfa - state->abi->cfa_bias;
	state->status[state->abi->sp] = UNWIND_OK;
	for (uint32_t i = 0; i < rule->count; i++) {
		state->values[rule->saved[i].slot] = values[i];
		state->status[rule->saved[i].slot] = status[i];
	}
}

static enum unwind_status apply(struct walk *walk, const struct unwind_rule *rule)
{
	struct frame_state *state = &walk->state;
	const struct stack_abi *abi = state->abi;
	if (rule->return_address.kind == RECOVER_NOTHING || (rule->kind == RULE_CLONE && !state->values[0]))
		return UNWIND_COMPLETE;
	/* A function that called another and kept no return address has none, as at the start of a thread. */
	if (!walk->interrupted && rule_returns_by_link(rule, abi))
		return UNWIND_COMPLETE;

	uint64_t cfa, pc;
	enum unwind_status status = recover_cfa(walk, rule, &cfa);
	if (status == UNWIND_OK)
		status = recover(state, &rule->return_address, &cfa, &pc);
	if (status != UNWIND_OK)
		return status;
	if (rule->return_is_signed)
		pc = strip_signature(pc, walk->code);
	pc &= ~(uint64_t)abi->mode_in_low_bit;
	if (!pc)
		return UNWIND_COMPLETE;

	uint64_t sp = state->values[abi->sp];
	recover_registers(state, rule, cfa);
	if (!walk->steps_left-- || (pc == walk->pc && sp == state->values[abi->sp]))
		return UNWIND_BROKEN_TABLES;
	walk->pc = pc;
	walk->interrupted = rule->kind == RULE_SIGNAL;
	return UNWIND_OK;
}

/* The chain may be no chain at all, so its step counts only if it goes up the stack and into code. */
static enum unwind_status follow_chain(struct walk *walk)
{
	const struct frame_state *state = &walk->state;
	const struct stack_abi *abi = state->abi;
	uint64_t sp = state->values[abi->sp], link;
	bool by_record = abi->chain != CHAIN_BACK_LINK;
	enum unwind_status status =
		by_record ? state_register(state, abi->fp, &link) : state_read(state, sp, abi->word_size, &link);
	if (status == UNWIND_OK && !link)
		return UNWIND_COMPLETE;
	if (status == UNWIND_OK && (link < sp + !by_record || link % abi->word_size))
		return UNWIND_NO_TABLES;

	struct unwind_rule rule;
	rule_for_frame_chain(&rule, abi);
	status = apply(walk, &rule);
	if (status == UNWIND_COMPLETE || (status == UNWIND_PAST_COPY && walk->came_by_chain))
		return status;
	return status == UNWIND_OK && walk->code.is_code(walk->code.context, walk_address(walk)) ? UNWIND_OK
												 : UNWIND_NO_TABLES;
}

/* Whether the frame pointer is what the system call stub makes it: its stack pointer, or a register that it pushed. */
static bool is_in_system_call(const struct frame_state *state)
{
	const struct stack_abi *abi = state->abi;
	uint64_t sp = state->values[abi->sp], fp = state->values[abi->fp], pushed;
	for (uint32_t offset = 0; offset < abi->system_call_depth; offset += abi->word_size)
		if (state_read(state, sp + offset, abi->word_size, &pushed) == UNWIND_OK && (fp == sp || fp == pushed))
			return true;
	return false;
}

/* i386 makes its system calls through a stub in the vdso, whose frame pointer leads to no frame record. */
static bool leave_system_call(struct walk *walk)
{
	struct frame_state *state = &walk->state;
	const struct stack_abi *abi = state->abi;
	uint64_t *sp = &state->values[abi->sp], pc;
	if (!walk->interrupted || !is_in_system_call(state) ||
	    state_read(state, *sp + abi->system_call_depth, abi->word_size, &pc) != UNWIND_OK ||
	    !walk->code.is_code(walk->code.context, pc))
		return false;
	state->status[abi->fp] = (uint8_t)state_read(state, *sp, abi->word_size, &state->values[abi->fp]);
	*sp += abi->system_call_depth + abi->word_size;
	walk->pc = pc;
	walk->interrupted = false;
	return true;
}

static enum unwind_status step_without_rule(struct walk *walk, enum rule_kind reason)
{
	switch (reason) {
	case RULE_NO_TABLES:
		return follow_chain(walk);
	case RULE_NO_VDSO: /* kernels build it with frame pointers */
		return leave_system_call(walk) || follow_chain(walk) == UNWIND_OK ? UNWIND_OK : UNWIND_NO_BINARY;
	case RULE_BROKEN:
		return UNWIND_BROKEN_TABLES;
	default: /* also a binary of another machine */
		return UNWIND_NO_BINARY;
	}
}

/* A signal's frame takes a few kilobytes, so code that it interrupted on the same stack lies near the copy. */
static bool is_off_signal_stack(const struct walk *walk)
{
	enum { LARGEST_SIGNAL_FRAME = 32 << 10 };
	const struct frame_state *state = &walk->state;
	return walk->left_handler &&
	       state->values[state->abi->sp] - state->stack_address > cursor_left(&state->stack) + LARGEST_SIGNAL_FRAME;
}

enum unwind_status walk_step(struct walk *walk, const struct unwind_rule *rule)
{
	bool applies = rule->elf_machine == walk->state.abi->elf_machine;
	enum unwind_status status = LIKELY(applies) ? apply(walk, rule) : step_without_rule(walk, rule->kind);
	walk->came_by_chain = !applies;
	walk->left_handler |= rule->kind == RULE_SIGNAL;
	return UNLIKELY(status != UNWIND_OK) && is_off_signal_stack(walk) ? UNWIND_SIGNAL_STACK : status;
}

bool walk_lacks_frame_pointer(const struct walk *walk, enum unwind_status status)
{
	const struct frame_state *state = &walk->state;
	return walk->without_fp && (status == UNWIND_REGISTER_LOST || status == UNWIND_NO_TABLES) &&
	       (state->abi->fp == NO_SLOT ? walk->interrupted : state->status[state->abi->fp] != UNWIND_OK);
}

static bool find_frame_record(struct walk *walk, uint64_t depth, struct code_test follows_call)
{
	struct frame_state *state = &walk->state;
	const struct stack_abi *abi = state->abi;
	uint64_t size = abi->word_size, alignment = size == 8 ? 16 : size, pc;
	for (uint64_t at = round_up(state->values[abi->sp] + depth, alignment);
	     state_read(state, at + size, abi->word_size, &pc) == UNWIND_OK; at += alignment) {
		if (!follows_call.is_code(follows_call.context,
					  abi->signs_returns ? strip_signature(pc, walk->code) : pc))
			continue;
		state->values[abi->fp] = at;
		state->status[abi->fp] = UNWIND_OK;
		return true;
	}
	return false;
}

enum unwind_status walk_step_by_search(struct walk *walk, const struct unwind_rule *rule, uint64_t depth,
				       struct code_test follows_call)
{
	const struct stack_abi *abi = walk->state.abi;
	if (abi->chain != CHAIN_BACK_LINK && !find_frame_record(walk, depth, follows_call))
		return UNWIND_REGISTER_LOST;
	/* Without the link register, a leaf's caller is unknown. The record is that one's, and leads to the next. */
	bool is_leaf = rule->elf_machine == abi->elf_machine && rule_returns_by_link(rule, abi);
	return walk_step(walk, is_leaf ? &(struct unwind_rule){ RULE_NO_TABLES } : rule);
}
