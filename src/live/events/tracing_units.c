/* What Intel PT and CoreSight events need beyond the terms that the user gives. */
#include <inttypes.h>

#include "live/events/events.h"

enum { USUAL_PT_PERIOD = 3 };

uint64_t pmu_hex(struct host *host, const struct planned_event *event, const char *file)
{
	return strtoull(host_text(host, PMU_DIRECTORY "/%s/%s", event->pmu, file), NULL, 16);
}

uint64_t term_bits(struct host *host, const struct planned_event *event, const char *term)
{
	AUTO_VEC struct ranges places = { 0 };
	struct sift_error ignored;
	const char *format = host_text(host, PMU_DIRECTORY "/%s/format/%s", event->pmu, term);
	uint64_t bits = 0;
	if (starts_with(format, "config:") &&
	    parse_ranges(term, format + strlen("config:"), &places, &ignored) == SIFT_OK)
		vec_each(place, &places)
			for (uint64_t bit = place->first; bit <= MIN(place->last, 63); bit++)
				bits |= BIT(bit);
	return bits;
}

static uint64_t lowest_bit(uint64_t bits)
{
	return bits & -bits;
}

/* A term that the PMU lacks is left out. */
static void set_term(struct host *host, struct planned_event *event, const char *term, uint64_t value)
{
	event->attr.config |= value * lowest_bit(term_bits(host, event, term));
}

static uint64_t term_value(struct host *host, const struct planned_event *event, const char *term)
{
	uint64_t bits = term_bits(host, event, term);
	return bits ? (event->attr.config & bits) / lowest_bit(bits) : 0;
}

/* The file has a bit for each value that the CPU supports. */
static uint64_t usual_period(struct host *host, const struct planned_event *event, const char *file)
{
	uint64_t period = USUAL_PT_PERIOD;
	for (uint64_t supported = pmu_hex(host, event, file); period && !(supported & BIT(period));)
		period--;
	return period;
}

void apply_usual_trace_terms(struct host *host, struct planned_event *event)
{
	if (event->traces != AUX_INTEL_PT)
		return;
	set_term(host, event, "tsc", 1);
	set_term(host, event, "pt", 1);
	set_term(host, event, "branch", 1);
	if (!pmu_hex(host, event, "caps/mtc"))
		return;
	set_term(host, event, "mtc", 1);
	set_term(host, event, "mtc_period", usual_period(host, event, "caps/mtc_periods"));
	if (pmu_hex(host, event, "caps/psb_cyc"))
		set_term(host, event, "psb_period", usual_period(host, event, "caps/psb_periods"));
}

enum sift_status choose_sink(struct host *host, const char *sink, struct planned_event *event, struct sift_error *err)
{
	uint64_t id = pmu_hex(host, event, arena_printf(&host->arena, "sinks/%s", sink) ?: "");
	if (!id)
		return fail(err, SIFT_INVALID, "there is no sink '%s' in " PMU_DIRECTORY "/%s/sinks", sink, event->pmu);
	event->attr.config2 |= (uint32_t)id;
	return SIFT_OK;
}

static enum sift_status check_pt_terms(struct host *host, const struct planned_event *event, struct sift_error *err)
{
	static const char *const limited[][2] = {
		{ "psb_period", "caps/psb_periods" },
		{ "mtc_period", "caps/mtc_periods" },
		{ "cyc_thresh", "caps/cycle_thresholds" },
	};
	for (size_t i = 0; i < COUNT_OF(limited); i++) {
		uint64_t value = term_value(host, event, limited[i][0]);
		if (value && (value > 63 || !(pmu_hex(host, event, limited[i][1]) & BIT(value))))
			return fail(err, SIFT_INVALID,
				    "this CPU lacks %s=%" PRIu64 "; " PMU_DIRECTORY "/%s/%s has a bit for each value",
				    limited[i][0], value, event->pmu, limited[i][1]);
	}
	return SIFT_OK;
}

enum sift_status finish_instruction_trace(struct host *host, bool per_cpu, struct planned_event *event,
					  struct sift_error *err)
{
	event->attr.sample_period = 1;
	event->attr.sample_type |= SAMPLE_CPU;
	if (event->traces == AUX_INTEL_PT)
		return check_pt_terms(host, event, err);
	/* A CPU's trace must say whose code it is, and when. */
	if (per_cpu) {
		set_term(host, event, "contextid", 1);
		set_term(host, event, "timestamp", !term_value(host, event, "timestamp"));
	}
	return SIFT_OK;
}
