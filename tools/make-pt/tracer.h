/*
 * One CPU's trace unit, as chapter "Intel Processor Trace" of Intel's manual describes it, tracing user code only:
 * short TNTs, compressed addresses and returns, a PSB+ every few KiB, and timing packets. libipt encodes the packets.
 */
#pragma once

#include <intel-pt.h>

#include "base/out.h"
#include "path.h"

/* Each includes those before. */
enum timing { TIMING_NONE, TIMING_TSC, TIMING_MTC, TIMING_CYC };

/* The core runs at 3 GHz, the TSC at 2 GHz and the crystal at 25 MHz. */
enum { CORE_RATIO = 30, TSC_RATIO = 20, TSC_PER_CRYSTAL = 80, MTC_PERIOD = 3 };
enum { RETURN_STACK_DEPTH = 64, PSB_PERIOD = 4096, LONGEST_PACKET = 16 };

struct tracer {
	enum timing timing;
	struct out bytes; /* the caller takes them away */
	uint64_t cycles;  /* the time */

	struct pt_encoder *encoder;
	uint8_t packet[LONGEST_PACKET];
	uint64_t last_ip, counted_cycles, next_mtc;
	size_t since_psb;
	struct pt_packet_tnt outcomes;
	uint64_t returns[RETURN_STACK_DEPTH];
	uint32_t top, depth;
};

static inline uint64_t cycles_to_tsc(uint64_t cycles)
{
	return cycles * TSC_RATIO / CORE_RATIO;
}

/* It must not move afterwards. */
void tracer_init(struct tracer *tracer, enum timing timing);
void tracer_free(struct tracer *tracer);

/* The kernel switches the unit on at this time, and later returns to user code. */
void tracer_start(struct tracer *tracer, uint64_t cycles);
void tracer_enter(struct tracer *tracer, uint64_t ip);
void tracer_spend(struct tracer *tracer, uint64_t cycles);
/* Executes a step that leads to `next`. After a system call the kernel is running. */
void tracer_execute(struct tracer *tracer, const struct step *step, uint64_t next);
/* The kernel takes over before the instruction at `ip`. */
void tracer_interrupt(struct tracer *tracer, uint64_t ip);
