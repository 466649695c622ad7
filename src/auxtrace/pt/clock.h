/*
 * The time of an Intel PT trace, in ticks of the TSC. A TSC packet gives it whole. MTC packets then count a slower
 * crystal, which a TMA packet has related to it, and CYC packets count the core's cycles, at the speed of the last CBR.
 */
#pragma once

#include "auxtrace/pt/packet.h"

struct pt_rates {
	uint32_t mtc_shift;		 /* an MTC comes every two to this power ticks of the crystal */
	uint32_t numerator, denominator; /* TSC ticks for each of those; 0 if unknown */
	uint32_t nominal_ratio;		 /* of the TSC to the bus clock; 0 if unknown */
	bool counts_cycles;		 /* else they are worked out from the time */
};

enum { CYCLE_FRACTION_BITS = 32 };

/* Zeroed but for its first two members, it knows nothing yet. */
struct pt_clock {
	const struct pt_rates *rates;
	uint64_t reference; /* a TSC value from about then, for the top byte */
	uint64_t time;
	uint64_t shown; /* the time, or a later estimate */
	uint32_t bus_ratio;
	uint64_t cycles;
	uint64_t cycle_length; /* in ticks, rounded up, with CYCLE_FRACTION_BITS */

	uint64_t tsc;
	uint64_t crystal_base, crystal_ticks; /* the time of some MTC, and the crystal's ticks since */
	uint32_t last_mtc, mtc_mask;	      /* the mask is 0 until there has been a TMA */
	uint64_t cycles_base, cycles_since;   /* a time, and the cycles since */
	uint64_t cycle_remainder;
	bool after_cyc; /* the last packet was one */
};

/* For TSC, TMA, MTC and CBR. `tracing` says whether code is being traced. */
void pt_clock_take(struct pt_clock *clock, struct pt_packet packet, bool tracing);
/* So many instructions have been executed since the time was last told. */
void pt_clock_estimate(struct pt_clock *clock, uint64_t instructions);

/* Nearly every other packet comes with a CYC. Up to 2^24 cycles the product is what a division would give. */
static inline void pt_clock_take_cycles(struct pt_clock *clock, uint64_t cycles, bool tracing)
{
	clock->cycles += tracing ? cycles : 0;
	clock->cycles_since += cycles;
	uint64_t ticks = (clock->cycles_since >> CYCLE_FRACTION_BITS / 2) * clock->cycle_length;
	ticks = (ticks + ((clock->cycles_since & UINT16_MAX) * clock->cycle_length >> CYCLE_FRACTION_BITS / 2)) >>
		CYCLE_FRACTION_BITS / 2;
	if (LIKELY(clock->time))
		clock->time = MAX(clock->time, clock->cycles_base + ticks);
	clock->shown = MAX(clock->shown, clock->time);
}
