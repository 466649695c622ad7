#include "unwind/rule.h"

void rule_pack(struct unwind_rule *rule, const struct stack_abi *abi)
{
	rule->elf_machine = abi->elf_machine;
	rule->count = 0;
	for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
		if (rule->saved[slot].kind == RECOVER_SAME)
			continue;
		rule->saved[rule->count] = rule->saved[slot];
		rule->saved[rule->count++].slot = (uint16_t)slot;
	}
}

void rule_for_frame_chain(struct unwind_rule *rule, const struct stack_abi *abi)
{
	uint64_t word = abi->word_size;
	rule->kind = RULE_CALL;
	rule->elf_machine = abi->elf_machine;
	rule->return_is_signed = abi->signs_returns;
	rule->count = 1;
	if (abi->chain == CHAIN_BACK_LINK) {
		rule->cfa = recovery_by_offset(RECOVER_AT_REGISTER, abi->sp, 0);
		rule->return_address = recovery_by_offset(RECOVER_AT_CFA, 0, abi->link_saved_at);
		rule->saved[0] = recovery_by_offset(RECOVER_IS_CFA, 0, 0);
		rule->saved[0].slot = abi->sp;
	} else {
		rule->cfa = recovery_by_offset(RECOVER_IS_REGISTER, abi->fp, 2 * word);
		rule->return_address = recovery_by_offset(RECOVER_AT_CFA, 0, -word);
		rule->saved[0] = recovery_by_offset(RECOVER_AT_CFA, 0, -(2 * word));
		rule->saved[0].slot = abi->fp;
	}
}

void rule_for_stub(struct unwind_rule *rule, const struct stack_abi *abi, uint32_t depth)
{
	bool call_pushes = abi->link == NO_SLOT;
	uint64_t word = abi->word_size;
	*rule = (struct unwind_rule){
		.cfa = recovery_by_offset(RECOVER_IS_REGISTER, abi->sp, depth + (call_pushes ? word : abi->cfa_bias)),
		.return_address = call_pushes ? recovery_by_offset(RECOVER_AT_CFA, 0, -word)
					      : recovery_by_offset(RECOVER_IS_REGISTER, abi->link, 0),
	};
	rule_pack(rule, abi);
}

void rule_for_signal_return(struct unwind_rule *rule, const struct stack_abi *abi, const struct signal_return *layout)
{
	*rule = (struct unwind_rule){
		.kind = RULE_SIGNAL,
		.cfa = recovery_by_offset(RECOVER_IS_REGISTER, abi->sp, 0),
		.return_address = recovery_by_offset(RECOVER_AT_CFA, 0, layout->pc_at),
	};
	for (size_t i = 0; i < layout->register_count; i++)
		rule->saved[layout->order ? layout->order[i] : i] =
			recovery_by_offset(RECOVER_AT_CFA, 0, layout->registers_at + i * abi->word_size);
	rule_pack(rule, abi);
}

static const struct recovery *saved_frame_pointer(const struct unwind_rule *rule, const struct stack_abi *abi)
{
	for (uint32_t i = 0; i < rule->count; i++)
		if (rule->saved[i].slot == abi->fp)
			return &rule->saved[i];
	return NULL;
}

bool rule_links_frame(const struct unwind_rule *rule, const struct stack_abi *abi)
{
	/* A frame that is realigned has expressions, and gcc on arm64 goes on counting from the stack pointer. */
	if (rule->cfa.kind != RECOVER_IS_REGISTER || rule->cfa.base != abi->sp)
		return true;
	return abi->chain == CHAIN_RECORD_ANYWHERE && saved_frame_pointer(rule, abi);
}

bool rule_breaks_chain(const struct unwind_rule *rule, const struct stack_abi *abi)
{
	if (rule_links_frame(rule, abi))
		return false;
	if (abi->link != NO_SLOT)
		return !rule_returns_by_link(rule, abi);
	/* Every prologue pushes the frame pointer just before it sets it. */
	return rule->cfa.offset > (uint64_t)abi->word_size * (saved_frame_pointer(rule, abi) ? 2 : 1);
}
