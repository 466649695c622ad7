/* Which registers the user asks for, and which the kernel or the tracer can give. */
#pragma once

#include "base/out.h"
#include "live/events/host.h"

enum { XMM_WORDS = 2, YMM_WORDS = 4, ZMM_WORDS = 8, OPMASK_COUNT = 8, X86_IP = 8, X86_SSP = 40 };

#define X86_EXTENDED_REGISTERS (BIT(X86_SSP) - BIT(24)) /* R16 to R31 */
#define X86_XMM_HALVES (~UINT64_C(0) << 32)

struct register_set {
	uint64_t scalars;	/* numbered as with REGS_ABI_SIMD */
	uint32_t vector_widths; /* a sum of XMM_WORDS, YMM_WORDS and ZMM_WORDS */
	bool predicates;
};

/* Those that every kernel samples with any event. */
uint64_t general_registers(const struct host *host);
/* A list of names in any case; an empty one means the general registers. */
MUST_CHECK enum sift_status parse_register_set(const struct host *host, const char *text, struct register_set *set,
					       struct sift_error *err);
/* The names, each after a blank. */
void print_register_set(struct out *out, const struct host *host, struct register_set set);

struct register_set registers_without(struct register_set set, struct register_set removed);
struct register_set registers_together(struct register_set a, struct register_set b);

static inline bool registers_any(struct register_set set)
{
	return set.scalars || set.vector_widths || set.predicates;
}

/* Of the widest class asked for, or 0. */
static inline uint16_t vector_words(struct register_set set)
{
	return set.vector_widths & ZMM_WORDS   ? ZMM_WORDS
	       : set.vector_widths & YMM_WORDS ? YMM_WORDS
					       : set.vector_widths & XMM_WORDS;
}

static inline uint16_t vector_count(uint32_t words)
{
	return words == ZMM_WORDS ? 32 : words ? 16 : 0;
}

/* Asks for the two sets in the layout that Linux merged. They share one vector width, the greater. */
void request_simd_registers(struct attr *attr, struct register_set user, struct register_set intr);

/* What the kernel samples with hardware events, found by opening trial events. */
struct register_set probe_kernel_registers(struct host *host, bool at_interrupt);
/* Whether it has the older way: XMM registers as pairs of scalars, at the interrupt, with precise events. */
bool probe_xmm_halves(struct host *host);
