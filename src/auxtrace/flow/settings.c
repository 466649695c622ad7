#include "auxtrace/flow/settings.h"

#include "auxtrace/synthetic.h"

enum { USUAL_PERIOD_NS = 100000, USUAL_CHAIN_DEPTH = 16 };

static const struct {
	char letter;
	const char *name; /* NULL for the one that follows from the attr */
	uint32_t type;
	uint64_t config;
} kinds[FLOW_EVENT_COUNT] = {
	[FLOW_BRANCHES] = { 'b', NULL, EVENT_HARDWARE, SYNTHETIC_BRANCHES },
	[FLOW_INSTRUCTIONS] = { 'i', NULL, EVENT_HARDWARE, SYNTHETIC_INSTRUCTIONS },
	[FLOW_CYCLES] = { 'y', NULL, EVENT_HARDWARE, SYNTHETIC_CYCLES },
	[FLOW_TRANSACTIONS] = { 'x', "transactions", EVENT_HARDWARE, SYNTHETIC_INSTRUCTIONS },
	[FLOW_PTWRITE] = { 'w', "ptwrite", EVENT_SYNTHESIZED, SYNTH_PTWRITE },
	[FLOW_CBR] = { 'p', "cbr", EVENT_SYNTHESIZED, SYNTH_CBR },
	[FLOW_PSB] = { 'p', "psb", EVENT_SYNTHESIZED, SYNTH_PSB },
	[FLOW_MWAIT] = { 'p', "mwait", EVENT_SYNTHESIZED, SYNTH_MWAIT },
	[FLOW_PWRE] = { 'p', "pwre", EVENT_SYNTHESIZED, SYNTH_PWRE },
	[FLOW_EXSTOP] = { 'p', "exstop", EVENT_SYNTHESIZED, SYNTH_EXSTOP },
	[FLOW_PWRX] = { 'p', "pwrx", EVENT_SYNTHESIZED, SYNTH_PWRX },
};

static enum sift_status refuse_missing_letters(const struct flow_format *format, const struct itrace *itrace,
					       struct sift_error *err)
{
	for (const char *letter = format->is_coresight ? "dGLq" : "dGLT"; *letter; letter++)
		if (itrace->chosen && itrace_has(itrace, *letter))
			return fail(err, SIFT_INVALID, "--itrace: perf's letter '%c' is not supported", *letter);
	return SIFT_OK;
}

static uint32_t branch_mask_of(const struct flow_format *format, const struct itrace *itrace)
{
	uint32_t mask = (itrace_has(itrace, 'c') ? TRACED_CALL | TRACED_ASYNC | TRACED_END : 0U) |
			(itrace_has(itrace, 'r') ? TRACED_RETURN | TRACED_BEGIN : 0U);
	mask |= mask && format->is_coresight ? TRACED_BEGIN | TRACED_END : 0U;
	return mask ?: itrace_has(itrace, 'b') ? TRACED_BRANCH : 0U;
}

static uint64_t ticks_in(const struct counter_clock *clock, uint64_t nanoseconds)
{
	return clock->multiplier ? time_to_counter(clock, clock->zero + nanoseconds) : nanoseconds;
}

/* Gives the period as the events state it. As in perf, one of ticks then counts as the power of two below it. */
static uint64_t choose_period(struct flow_settings *settings, const struct itrace *itrace)
{
	uint64_t period = itrace->unit == PERIOD_USUAL ? USUAL_PERIOD_NS : itrace->interval;
	if (itrace->quickness || !period || itrace->unit == PERIOD_INSTRUCTIONS || settings->format.is_coresight)
		return settings->period_instructions = itrace->quickness ? 1 : MAX(period, 1);
	if (itrace->unit != PERIOD_TICKS)
		period = MAX(ticks_in(&settings->format.clock, period), 1);
	settings->period_ticks = BIT(63 - __builtin_clzll(period));
	return period;
}

static struct attr attr_of(const struct flow_settings *settings, enum flow_event kind, uint64_t period)
{
	struct attr attr = synthetic_attr(&settings->format.source->attr, settings->timed);
	attr.type = kinds[kind].type;
	attr.sample_type &= settings->format.per_thread ? ~(uint64_t)SAMPLE_CPU : UINT64_MAX;
	attr.config = kinds[kind].config;
	attr.sample_period = kind == FLOW_INSTRUCTIONS || kind == FLOW_CYCLES ? period : 1;
	attr.sample_type |= kind <= FLOW_CYCLES ? SAMPLE_PERIOD : kind == FLOW_TRANSACTIONS ? 0U : SAMPLE_RAW;
	if (kind == FLOW_BRANCHES) {
		attr.sample_type |= SAMPLE_ADDR;
		return attr;
	}
	attr.sample_type |=
		(settings->chain_depth ? SAMPLE_CALLCHAIN : 0U) | (settings->branch_depth ? SAMPLE_BRANCH_STACK : 0U);
	attr.branch_sample_type = settings->branch_depth ? BRANCH_SAMPLE_HW_INDEX : 0;
	return attr;
}

/* Without letters, perf makes other samples of CoreSight than of Intel PT. */
static struct itrace with_usual_letters(const struct flow_format *format, struct itrace itrace)
{
	if (itrace.passages) {
		itrace.chosen = true;
		itrace.letters = BIT('i' - 'A');
		itrace.unit = PERIOD_INSTRUCTIONS;
	}
	if (format->is_coresight && !itrace.chosen) {
		itrace.chosen = true;
		itrace.letters = itrace.purpose == ITRACE_FOR_SCRIPT ? BIT('c' - 'A') : BIT('b' - 'A') | BIT('i' - 'A');
	}
	return itrace;
}

enum sift_status flow_settings_init(struct flow_settings *settings, const struct itrace *given, struct events *events,
				    struct sift_error *err)
{
	const struct flow_format *format = &settings->format;
	const struct itrace chosen = with_usual_letters(format, *given), *itrace = &chosen;
	TRY(refuse_missing_letters(format, itrace, err));
	settings->timed = format->clock.multiplier && !format->timeless && !itrace_has(itrace, 'Z') &&
			  events_sample_types(events) & SAMPLE_TIME;
	settings->branch_mask = branch_mask_of(format, itrace);
	settings->chain_depth = itrace_has(itrace, 'g') ? itrace->chain_depth ?: USUAL_CHAIN_DEPTH : 0;
	settings->branch_depth = itrace->branch_depth;
	settings->lends_chains = settings->timed && itrace_has(itrace, 'G');
	settings->exact_cycles = format->counts_cycles && !itrace_has(itrace, 'A');
	settings->passages = itrace->passages;
	settings->skipped = itrace->skipped;
	if (itrace_has(itrace, 'e'))
		settings->shown_gaps = ~((uint32_t)itrace->hides_overflows << GAP_OVERFLOW |
					 (uint32_t)itrace->hides_losses << GAP_LOST_DATA);
	uint64_t period = itrace_has(itrace, 'i') || itrace_has(itrace, 'y') ? choose_period(settings, itrace) : 0;

	uint64_t id = first_synthetic_id(format->source);
	for (enum flow_event kind = 0; kind < FLOW_EVENT_COUNT; kind++) {
		if (!(format->events & BIT(kind)) ||
		    !(kind == FLOW_BRANCHES ? settings->branch_mask : itrace_has(itrace, kinds[kind].letter)))
			continue;
		struct attr attr = attr_of(settings, kind, period);
		TRY(add_synthetic_event(events, &attr, id++, kinds[kind].name, &settings->events[kind], err));
	}
	return SIFT_OK;
}
