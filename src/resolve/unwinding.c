#include "resolve/unwinding.h"
#include "arch/instruction.h"
#include "resolve/resolver.h"
#include "resolve/runtime.h"
#include "symbols/binary.h"
#include "unwind/prologue.h"
#include "unwind/walk.h"

enum { FRAMES_WITHOUT_STACK = 8 };

static bool holds_code(const struct object *object)
{
	return object && object->kind != OBJECT_ANONYMOUS;
}

static bool is_user_code(const void *space, uint64_t address)
{
	const struct map *map = space_find(space, address);
	return map && (map->protection & MAP_PROT_EXEC);
}

static struct code_test user_code(const struct visit *visit)
{
	return (struct code_test){ is_user_code, visit->user_space };
}

static inline const struct unwind_rule *rule_of(const struct visit *visit, const struct frame *frame)
{
	const struct unwind_rule *rule = atomic_load_explicit(&frame->rule, memory_order_acquire);
	if (UNLIKELY(!rule)) {
		rule = rulebook_compile(visit->resolver->unwinding.rulebook, frame->object, frame->address);
		atomic_store_explicit(&((struct frame *)frame)->rule, rule, memory_order_release);
	}
	return rule;
}

/* makecontext() and its kin plant the start of a function as a return address, so the byte before it has no tables. */
static const struct frame *planted_return(const struct visit *visit, const struct walk *walk)
{
	const struct frame *frame = !walk->interrupted ? resolve_frame(visit, MODE_USER, walk->pc) : NULL;
	const struct unwind_rule *next =
		frame && frame->object && frame->object->kind == OBJECT_FILE ? rule_of(visit, frame) : NULL;
	return next && next->kind == RULE_CALL ? frame : NULL;
}

static bool end_walk(const struct visit *visit, enum unwind_status status, struct object *object)
{
	/* Go leaves a goroutine's stack to call the vdso, and its tables do not tell. */
	if ((status == UNWIND_NO_MAP || status == UNWIND_NO_TABLES) && object && object_is_go(object))
		status = UNWIND_OTHER_STACK;
	return status == UNWIND_COMPLETE || early_ends_count(&visit->resolver->unwinding.early_ends, status, object);
}

static bool append_frame(const struct visit *visit, const struct frame *frame, uint64_t ip)
{
	return frame && vec_append(&visit->resolver->stack, (struct stack_entry){ frame, ip });
}

static bool read_code(const struct frame *frame, uint64_t address, uint8_t *code, size_t size)
{
	struct image *image = frame->object ? object_runtime_image(frame->object) : NULL;
	return image && object_to_elf_address(frame->object, address, &address) &&
	       image_peek(image, address, code, size);
}

/* Generated code cannot be read, and so gets the benefit of the doubt. */
static bool follows_call(const void *context, uint64_t address)
{
	enum { LONGEST_CALL = 8 };
	const struct visit *visit = context;
	const struct recording *recording = visit->resolver->recording;
	const struct instruction_decoder *decoder = decoder_of(recording->arch);
	const struct frame *frame =
		is_user_code(visit->user_space, address) ? resolve_frame(visit, MODE_USER, address) : NULL;
	uint8_t code[LONGEST_CALL];
	if (!frame || !decoder || visit->sample.user_regs.abi & REGS_ABI_32 ||
	    !read_code(frame, frame->address - sizeof code, code, sizeof code))
		return frame;
	for (size_t size = 2; size <= sizeof code; size++) {
		struct instruction instruction;
		decode_instruction(decoder, (struct span){ code + sizeof code - size, size }, recording->big_endian, 0,
				   &instruction);
		if (instruction.control == CONTROL_CALL && instruction.size == size)
			return true;
	}
	return false;
}

static enum unwind_status step_by_search(const struct visit *visit, struct walk *walk, const struct frame *frame,
					 const struct unwind_rule *rule)
{
	enum { PROLOGUE_SIZE = 128 };
	const struct recording *recording = visit->resolver->recording;
	const struct stack_abi *abi = walk->state.abi;
	uint8_t code[PROLOGUE_SIZE];
	size_t size =
		frame->symbol && abi->word_size == 8 ? MIN(frame->address + 1 - frame->symbol->start, sizeof code) : 0;
	bool readable = size && read_code(frame, frame->symbol->start, code, size);
	uint64_t depth = readable ? prologue_depth(recording->arch, (struct span){ code, size }, recording->big_endian,
						   abi->sp, abi->fp)
				  : 0;
	return walk_step_by_search(walk, rule, depth, (struct code_test){ follows_call, visit });
}

/* Like perf, this shows no frame that has no binary to unwind it by. */
static bool walk_frames(const struct visit *visit, struct walk *walk)
{
	struct object *last_object = NULL;
	for (uint32_t depth = 0; depth < visit->resolver->max_stack; depth++) {
		uint64_t ip = walk_address(walk);
		const struct frame *frame = resolve_frame(visit, MODE_USER, ip);
		if (!frame)
			return false;
		/* During an exec the registers are still those of the program that is gone. */
		if (UNLIKELY(!holds_code(frame->object)))
			return (!depth && visit->sample.mode == MODE_KERNEL) ||
			       end_walk(visit, UNWIND_NO_MAP, last_object);
		last_object = frame->object;
		const struct unwind_rule *rule = rule_of(visit, frame);
		if (!rule)
			return false;
		const struct frame *planted =
			UNLIKELY(rule->kind == RULE_NO_TABLES) ? planted_return(visit, walk) : NULL;
		if (planted)
			return append_frame(visit, planted, walk->pc);
		/* No call precedes a signal return: the kernel only made it look like a return address. */
		if (UNLIKELY(rule->kind == RULE_SIGNAL))
			frame = resolve_frame(visit, MODE_USER, ip = walk->pc);
		if (rule->kind != RULE_NO_BINARY && !append_frame(visit, frame, ip))
			return false;
		enum unwind_status status = walk_step(walk, rule);
		if (UNLIKELY(status != UNWIND_OK) && walk_lacks_frame_pointer(walk, status))
			status = step_by_search(visit, walk, frame, rule);
		/* Each caller takes a word of the stack, so tables that give more of them go round in a circle. */
		if (status == UNWIND_OK && depth > visit->sample.stack.size / sizeof(uint32_t) + FRAMES_WITHOUT_STACK)
			status = UNWIND_BROKEN_TABLES;
		if (status != UNWIND_OK)
			return status == UNWIND_COMPLETE || is_stack_root(frame) ||
			       end_walk(visit, status, last_object);
	}
	return true;
}

static const struct stack_abi *task_abi(const struct visit *visit)
{
	return stack_abi_of_task(visit->resolver->recording->arch, visit->sample.user_regs.abi & REGS_ABI_32);
}

bool unwind_stack_copy(const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	/* A kernel thread has no user registers. */
	if (!sample->user_regs.abi)
		return true;
	const struct stack_abi *abi = task_abi(visit);
	if (!abi)
		return end_walk(visit, UNWIND_UNKNOWN_ABI, NULL);
	struct walk walk;
	if (!walk_start(&walk, abi, sample, visit_stack_attr(visit)->sample_stack_user, user_code(visit)))
		return end_walk(visit, UNWIND_REGISTER_LOST, NULL);
	return walk_frames(visit, &walk);
}

/* An arm64 function that has made no frame record is chained to its caller's caller. */
static bool insert_leaf_caller(const struct visit *visit, const struct stack_abi *abi, size_t leaf)
{
	uint64_t link;
	if (!registers_get(&visit->sample.user_regs, abi->sampled[abi->link], &link) || !link)
		return true;
	__auto_type stack = &visit->resolver->stack;
	const struct unwind_rule *rule = rule_of(visit, stack->items[leaf].frame);
	if (!rule || rule->elf_machine != abi->elf_machine || !rule_returns_by_link(rule, abi))
		return rule;
	uint64_t ip = (rule->return_is_signed ? strip_signature(link, user_code(visit)) : link) - 1;
	if (!append_frame(visit, resolve_frame(visit, MODE_USER, ip), ip))
		return false;
	struct stack_entry caller = vec_last(stack), *place = &stack->items[leaf + 1];
	memmove(place + 1, place, (stack->count - leaf - 2) * sizeof *place);
	*place = caller;
	return true;
}

/*
 * A powerpc kernel records both the link register and the slot where it would be saved, unable to tell which holds
 * the return address. Until the function has a frame, that slot is its caller's and both are right.
 */
static bool drop_stale_link(const struct visit *visit, const struct stack_abi *abi, size_t leaf)
{
	__auto_type stack = &visit->resolver->stack;
	const struct unwind_rule *rule = rule_of(visit, stack->items[leaf].frame);
	if (!rule || rule->elf_machine != abi->elf_machine)
		return rule;
	/* On its way to the stack it is copied to another register, which leaves the link register right. */
	bool in_link = rule->return_address.kind == RECOVER_IS_REGISTER;
	size_t stale = leaf + 1 + in_link;
	if (stale < stack->count && (!in_link || rule_has_frame(rule, abi)))
		memmove(&stack->items[stale], &stack->items[stale + 1],
			(--stack->count - stale) * sizeof *stack->items);
	return true;
}

bool repair_chain(const struct visit *visit, size_t leaf)
{
	const struct stack_abi *abi = task_abi(visit);
	if (!abi || !holds_code(visit->resolver->stack.items[leaf].frame->object))
		return true;
	if (abi->chain_flaw == CHAIN_LACKS_LINK)
		return insert_leaf_caller(visit, abi, leaf);
	/* perf on powerpc leaves the chain of a kernel sample alone. */
	return abi->chain_flaw != CHAIN_HAS_STALE_LINK || leaf > 0 || drop_stale_link(visit, abi, leaf);
}

/* A stripped C library does not name the functions that start a program or a thread. */
static bool may_be_stack_root(const struct frame *frame)
{
	return is_stack_root(frame) || (!frame->name && is_c_library(frame->object));
}

static bool has_caller(const struct visit *visit, size_t entry)
{
	return entry + 1 < visit->resolver->stack.count &&
	       holds_code(visit->resolver->stack.items[entry + 1].frame->object);
}

bool check_frame_pointers(const struct visit *visit, size_t leaf)
{
	const struct stack_abi *abi = task_abi(visit);
	struct unwinding *unwinding = &visit->resolver->unwinding;
	if (!abi || abi->chain == CHAIN_BACK_LINK)
		return true;
	unwinding->early_ends.chains_checked++;
	for (size_t i = leaf; i < visit->resolver->stack.count; i++) {
		const struct frame *frame = visit->resolver->stack.items[i].frame;
		if (!holds_code(frame->object) || (i > leaf && may_be_stack_root(frame)))
			return true;
		/* Go keeps frame pointers, and its tables do not tell. */
		if (object_is_go(frame->object))
			continue;
		const struct unwind_rule *rule = rule_of(visit, frame);
		if (!rule)
			return false;
		/* Without tables the one sign is a leaf that has no caller. */
		if (rule->kind != RULE_CALL && i == leaf && !has_caller(visit, leaf))
			return early_ends_count(&unwinding->early_ends, UNWIND_NO_FRAME_POINTER, frame->object);
		if (rule->kind == RULE_CALL && rule->return_address.kind == RECOVER_NOTHING)
			return true;
		if (rule->kind != RULE_CALL || rule->elf_machine != abi->elf_machine || rule_links_frame(rule, abi))
			continue;
		/* Any function is without a frame at its start and its end, and a small one throughout. */
		if (rule_breaks_chain(rule, abi) ||
		    (abi->link == NO_SLOT && rulebook_lacks_frame_pointers(unwinding->rulebook, frame->object)))
			return early_ends_count(&unwinding->early_ends, UNWIND_NO_FRAME_POINTER, frame->object);
	}
	return true;
}
