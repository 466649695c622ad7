#include "live/counters/xsave.h"

#include "file/write/packer.h"

enum component { SSE = 1, YMM_HIGH = 2, OPMASK = 5, ZMM_HIGH = 6, ZMM_UPPER_SIXTEEN = 7, EXTENDED_GENERAL = 19 };
enum { XMM_OFFSET = 160, IN_USE_OFFSET = 512 };

#ifdef __x86_64__

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { LEAF_FEATURES = 7, LEAF_XSAVE = 0xd, HAS_SHADOW_STACK = 1 << 7, REGSET_SHADOW_STACK = 0x204 };

struct xsave_layout xsave_layout_of_cpu(void)
{
	struct xsave_layout layout = { 0 };
	uint32_t eax, ebx, ecx, edx, enabled;
	if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
		return layout;
	__asm__("xgetbv" : "=a"(enabled), "=d"(edx) : "c"(0));
	layout.offsets[SSE] = XMM_OFFSET;
	for (uint32_t component = YMM_HIGH; component < XSAVE_COMPONENTS; component++) {
		if (enabled & BIT(component) && __get_cpuid_count(LEAF_XSAVE, component, &eax, &ebx, &ecx, &edx) &&
		    ebx + eax <= XSAVE_MOST_BYTES)
			layout.offsets[component] = ebx;
	}
	layout.shadow_stack = __get_cpuid_count(LEAF_FEATURES, 0, &eax, &ebx, &ecx, &edx) && ecx & HAS_SHADOW_STACK;
	return layout;
}

bool read_thread_state(int32_t tid, bool shadow_stack, struct thread_state *state)
{
	struct user_regs_struct general;
	struct iovec image = { state->image, sizeof state->image };
	if (ptrace(PTRACE_GETREGS, tid, NULL, &general) != 0 ||
	    ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &image) != 0)
		return false;
	state->ip = general.rip;
	state->size = image.iov_len;
	/* This fails for a thread that has no shadow stack, whose pointer is then zero. */
	state->shadow_stack = 0;
	if (shadow_stack)
		ptrace(PTRACE_GETREGSET, tid, REGSET_SHADOW_STACK,
		       &(struct iovec){ &state->shadow_stack, sizeof(uint64_t) });
	return true;
}

#else

struct xsave_layout xsave_layout_of_cpu(void)
{
	return (struct xsave_layout){ 0 };
}

bool read_thread_state(int32_t tid __attribute__((unused)), bool shadow_stack __attribute__((unused)),
		       struct thread_state *state __attribute__((unused)))
{
	return false;
}

#endif

struct register_set xsave_registers(const struct xsave_layout *layout)
{
	const uint32_t *has = layout->offsets;
	return (struct register_set){
		.scalars = (has[EXTENDED_GENERAL] ? X86_EXTENDED_REGISTERS : 0) |
			   (layout->shadow_stack ? BIT(X86_SSP) : 0),
		.vector_widths =
			(has[SSE] ? XMM_WORDS : 0) | (has[YMM_HIGH] ? YMM_WORDS : 0) | (has[ZMM_HIGH] ? ZMM_WORDS : 0),
		.predicates = has[OPMASK],
	};
}

/* A component that is not in use is all zeros, whatever the image holds there. */
static uint64_t component_word(const struct xsave_layout *layout, const struct thread_state *state,
			       enum component component, uint32_t index)
{
	struct words image = host_words((const uint64_t *)state->image, state->size / 8);
	bool in_use = words_at(image, IN_USE_OFFSET / 8) & BIT(component);
	return in_use ? words_at(image, layout->offsets[component] / 8 + index) : 0;
}

static uint64_t vector_word(const struct xsave_layout *layout, const struct thread_state *state, uint32_t number,
			    uint32_t word)
{
	if (number >= 16)
		return component_word(layout, state, ZMM_UPPER_SIXTEEN, (number - 16) * ZMM_WORDS + word);
	if (word >= YMM_WORDS)
		return component_word(layout, state, ZMM_HIGH, number * YMM_WORDS + word - YMM_WORDS);
	return component_word(layout, state, word < XMM_WORDS ? SSE : YMM_HIGH, number * XMM_WORDS + word % XMM_WORDS);
}

void add_thread_state(const struct xsave_layout *layout, const struct thread_state *state, struct register_set wanted,
		      struct register_values *values, struct registers *registers)
{
	size_t count = 0;
	for (; count < registers->values.count; count++)
		values->scalars[count] = words_at(registers->values, count);
	for (uint32_t number = X86_FIRST_EXTENDED_REGISTER; number < X86_SSP; number++) {
		if (wanted.scalars & BIT(number))
			values->scalars[count++] = state ? component_word(layout, state, EXTENDED_GENERAL,
									  number - X86_FIRST_EXTENDED_REGISTER)
							 : 0;
	}
	if (wanted.scalars & BIT(X86_SSP))
		values->scalars[count++] = state ? state->shadow_stack : 0;
	registers->abi |= REGS_ABI_SIMD;
	registers->values = host_words(values->scalars, count);
	if (!state)
		return;

	uint16_t words = registers->vector_words = vector_words(wanted);
	registers->vector_count = vector_count(words);
	registers->predicate_count = wanted.predicates ? OPMASK_COUNT : 0;
	registers->predicate_words = wanted.predicates;
	registers->vectors = host_words(values->vectors, (size_t)registers->vector_count * words);
	registers->predicates = host_words(values->predicates, registers->predicate_count);
	for (uint32_t i = 0; i < registers->vectors.count; i++)
		values->vectors[i] = vector_word(layout, state, i / words, i % words);
	for (uint32_t i = 0; i < registers->predicate_count; i++)
		values->predicates[i] = component_word(layout, state, OPMASK, i);
}
