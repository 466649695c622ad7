#include "auxtrace/pt/clock.h"

static uint64_t scale(uint64_t value, uint32_t numerator, uint32_t denominator)
{
	return LIKELY(value <= UINT32_MAX)
		       ? value * numerator / denominator
		       : value / denominator * numerator + value % denominator * numerator / denominator;
}

/* The one that is nearest to the reference. */
static uint64_t whole_tsc(uint64_t low_bits, uint64_t reference)
{
	uint64_t tsc = (reference & -BIT(56)) | low_bits;
	if (tsc < reference && reference - tsc > BIT(55))
		return tsc + BIT(56);
	return tsc > reference && tsc - reference > BIT(55) && tsc >= BIT(56) ? tsc - BIT(56) : tsc;
}

/* Estimates may have run ahead, but time never goes back. */
static void advance(struct pt_clock *clock, uint64_t time, bool tracing)
{
	const struct pt_rates *rates = clock->rates;
	if (clock->after_cyc || !clock->cycles_since) {
		clock->cycles_base = time;
		clock->cycles_since = 0;
	}
	if (time <= clock->time)
		return;
	if (tracing && !rates->counts_cycles && rates->nominal_ratio && clock->mtc_mask) {
		uint64_t scaled = (time - clock->time) * clock->bus_ratio + clock->cycle_remainder;
		clock->cycles += scaled / rates->nominal_ratio;
		clock->cycle_remainder = scaled % rates->nominal_ratio;
	}
	clock->time = time;
}

static void align_crystal(struct pt_clock *clock, struct pt_packet packet)
{
	enum { TMA_BITS = 16, MTC_BITS = 8 };
	const struct pt_rates *rates = clock->rates;
	if (!rates->denominator || !clock->tsc)
		return;
	clock->crystal_base = clock->tsc - packet.count -
			      scale(packet.payload & (BIT(rates->mtc_shift) - 1), rates->numerator, rates->denominator);
	clock->crystal_ticks = 0;
	clock->last_mtc = (uint32_t)(packet.payload >> rates->mtc_shift);
	/* With long periods the TMA lacks the top bits of the first MTC. */
	clock->mtc_mask = (uint32_t)BIT(MIN(TMA_BITS - rates->mtc_shift, MTC_BITS)) - 1;
}

static void take_mtc(struct pt_clock *clock, uint32_t mtc, bool tracing)
{
	const struct pt_rates *rates = clock->rates;
	if (!clock->mtc_mask)
		return;
	clock->crystal_ticks += (uint64_t)(((mtc - clock->last_mtc - 1) & clock->mtc_mask) + 1) << rates->mtc_shift;
	clock->last_mtc = mtc;
	clock->mtc_mask = UINT8_MAX;
	advance(clock, clock->crystal_base + scale(clock->crystal_ticks, rates->numerator, rates->denominator),
		tracing);
}

static void set_bus_ratio(struct pt_clock *clock, uint32_t ratio)
{
	if (ratio == clock->bus_ratio)
		return;
	clock->bus_ratio = ratio;
	clock->cycle_length =
		ratio ? (((uint64_t)clock->rates->nominal_ratio << CYCLE_FRACTION_BITS) + ratio - 1) / ratio : 0;
	clock->cycles_base = clock->time;
	clock->cycles_since = 0;
}

void pt_clock_take(struct pt_clock *clock, struct pt_packet packet, bool tracing)
{
	switch (packet.kind) {
	case PT_TSC:
		clock->tsc = whole_tsc(packet.payload, clock->reference);
		advance(clock, clock->tsc, tracing);
		break;
	case PT_TMA:
		align_crystal(clock, packet);
		break;
	case PT_MTC:
		take_mtc(clock, (uint32_t)packet.payload, tracing);
		break;
	default:
		set_bus_ratio(clock, (uint8_t)packet.payload);
		break;
	}
	clock->shown = MAX(clock->shown, clock->time);
}

void pt_clock_estimate(struct pt_clock *clock, uint64_t instructions)
{
	uint64_t cycles = clock->time ? 2 * instructions : 0;
	uint32_t nominal = clock->rates->nominal_ratio;
	clock->shown =
		MAX(clock->shown,
		    clock->time + (nominal && clock->bus_ratio ? scale(cycles, nominal, clock->bus_ratio) : cycles));
}
