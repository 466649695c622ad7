/*
 * A rule says how to get from a frame at one address to its caller. Whatever it came from (call frame information,
 * an Arm exception table, a frame chain, a linker stub), it has this one form, and applying it parses nothing but the
 * rare expression. Equal rules are equal in their first rule_size() bytes, so they can be interned.
 */
#pragma once

#include "arch/stack_abi.h"

enum recovery_kind {
	RECOVER_SAME,
	RECOVER_NOTHING,
	RECOVER_AT_CFA,	     /* from memory at the canonical frame address plus `offset` */
	RECOVER_IS_CFA,	     /* that address itself */
	RECOVER_AT_REGISTER, /* from memory at slot `base` plus `offset` */
	RECOVER_IS_REGISTER,
	RECOVER_AT_EXPRESSION,
	RECOVER_IS_EXPRESSION,
};

struct recovery {
	uint8_t kind, base;
	uint16_t slot; /* that is recovered, once the rule is packed */
	uint32_t expression_size;
	union {
		uint64_t offset;
		const uint8_t *expression; /* in the binary's section */
	};
};

enum rule_kind {
	RULE_CALL,
	RULE_SIGNAL, /* the caller is the code that a signal interrupted */
	RULE_CLONE,  /* x86-64's clone(): a new thread, where the call has returned 0, has no caller */
	/* The rest hold nothing but their kind. */
	RULE_NO_TABLES,
	RULE_NO_BINARY,
	RULE_NO_VDSO,
	RULE_BROKEN,
};

struct unwind_rule {
	uint16_t kind;
	uint16_t elf_machine; /* whose slots it speaks of */
	uint16_t return_is_signed;
	uint16_t count; /* of `saved`, once packed; until then it is indexed by slot */
	struct recovery cfa, return_address;
	struct recovery saved[SLOT_COUNT];
};

static inline struct recovery recovery_by_offset(enum recovery_kind kind, uint8_t base, uint64_t offset)
{
	return (struct recovery){ .kind = (uint8_t)kind, .base = base, .offset = offset };
}

static inline size_t rule_size(const struct unwind_rule *rule)
{
	return offsetof(struct unwind_rule, saved) + rule->count * sizeof rule->saved[0];
}

/* Keeps only the registers that change. */
void rule_pack(struct unwind_rule *rule, const struct stack_abi *abi);

/* Each of these makes a packed rule. */
void rule_for_frame_chain(struct unwind_rule *rule, const struct stack_abi *abi);
/* For code that has only pushed `depth` bytes since it was called. */
void rule_for_stub(struct unwind_rule *rule, const struct stack_abi *abi, uint32_t depth);
void rule_for_signal_return(struct unwind_rule *rule, const struct stack_abi *abi, const struct signal_return *layout);

/* Whether the return address is still in the link register. */
static inline bool rule_returns_by_link(const struct unwind_rule *rule, const struct stack_abi *abi)
{
	return rule->return_address.kind == RECOVER_IS_REGISTER && rule->return_address.base == abi->link;
}

/* Whether the function has moved the stack pointer. */
static inline bool rule_has_frame(const struct unwind_rule *rule, const struct stack_abi *abi)
{
	return rule->cfa.kind != RECOVER_IS_REGISTER || rule->cfa.base != abi->sp || rule->cfa.offset != abi->cfa_bias;
}

/* Whether the function has a frame, and has not linked it into the chain. */
bool rule_breaks_chain(const struct unwind_rule *rule, const struct stack_abi *abi);
/* Whether it has linked one in. */
bool rule_links_frame(const struct unwind_rule *rule, const struct stack_abi *abi);
