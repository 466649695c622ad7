/* What stands between the slashes of an event, and the PMUs in sysfs that give it meaning. */
#include <ctype.h>
#include <errno.h>

#include "base/out.h"
#include "live/events/events.h"
#include "live/events/vendor.h"

static const struct {
	const char *name;
	size_t offset;
} config_fields[] = {
	{ "config", offsetof(struct attr, config) },   { "config1", offsetof(struct attr, config1) },
	{ "config2", offsetof(struct attr, config2) }, { "config3", offsetof(struct attr, config3) },
	{ "config4", offsetof(struct attr, config4) },
};

bool parse_whole_number(const char *text, int base, uint64_t *number)
{
	char *end;
	errno = 0;
	*number = strtoull(text, &end, base ?: starts_with(text, "0x") ? 16 : 10);
	return isxdigit((uint8_t)*text) && !*end && !errno;
}

const char *tool_event_name(enum tool_event tool)
{
	static const char *const names[] = { "", "duration_time", "user_time", "system_time" };
	return names[tool];
}

bool choose_pmu(struct host *host, const char *name, struct planned_event *event)
{
	/* "arm_spe" stands for "arm_spe_0" if that is the only one. */
	struct name_list numbered = host_glob(host, PMU_DIRECTORY "/%s_[0-9]*", name);
	int64_t type = host_number(host, -1, PMU_DIRECTORY "/%s/type", name);
	if (type < 0)
		return numbered.count == 1 && !same_text(numbered.names[0], name) &&
		       choose_pmu(host, numbered.names[0], event);
	event->pmu = name;
	event->attr.type = (uint32_t)type;
	event->traces = trace_kind_of(name);
	const char *cpus = host_text(host, PMU_DIRECTORY "/%s/cpus", name);
	cpus = *cpus ? cpus : host_text(host, PMU_DIRECTORY "/%s/cpumask", name);
	event->cpus = *cpus ? cpus : NULL;
	return true;
}

static uint64_t *config_field(struct attr *attr, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(config_fields); i++) {
		if (same_text(name, config_fields[i].name))
			return (uint64_t *)((uint8_t *)attr + config_fields[i].offset);
	}
	return NULL;
}

/* A format such as "config:0-7,32-35" lists the places of a value's bits, lowest first. */
static enum sift_status place_bits(char *format, const char *term, uint64_t value, struct attr *attr,
				   struct sift_error *err)
{
	AUTO_VEC struct ranges places = { 0 };
	uint64_t *field = config_field(attr, strsep(&format, ":"));
	if (!field || !format)
		return fail(err, SIFT_UNSUPPORTED, "the kernel describes the term '%s' in an unknown way", term);
	TRY(parse_ranges(term, format, &places, err));
	uint32_t width = 0;
	vec_each(place, &places) {
		for (uint64_t bit = place->first; bit <= MIN(place->last, 63); bit++, width++, value >>= 1)
			*field = (*field & ~BIT(bit)) | (value & 1) << bit;
	}
	return value ? fail(err, SIFT_INVALID, "the value of '%s' does not fit its %u bits", term, width) : SIFT_OK;
}

static enum sift_status refuse_term(struct host *host, const char *term, const char *pmu, struct sift_error *err)
{
	AUTO(out_free) struct out known = { 0 };
	struct name_list formats = pmu ? host_glob(host, PMU_DIRECTORY "/%s/format/*", pmu) : (struct name_list){ 0 };
	for (size_t i = 0; i < formats.count; i++)
		out_printf(&known, "%s, ", formats.names[i]);
	return fail(err, SIFT_INVALID, "there is no term '%s'; there are %sconfig to config4, period, freq and name",
		    term, out_string(&known));
}

/* A term without a value may name a whole event. */
static bool apply_generic_name(const char *term, struct planned_event *event)
{
	struct attr generic = { 0 };
	if (term[0] == 'r' && parse_whole_number(term + 1, 16, &generic.config)) {
		event->attr.config = generic.config;
		return true;
	}
	if (!find_generic_event(term, &generic)) {
		if (!find_vendor_event(term, &generic))
			return false;
		event->attr.config = generic.config;
		event->attr.config1 = generic.config1;
		return true;
	}
	if (!is_generic_hardware(&generic))
		return false;
	event->attr.config = generic.config | (event->cpus ? (uint64_t)event->attr.type << 32 : 0);
	event->attr.type = generic.type;
	return true;
}

static enum sift_status apply_number(struct host *host, const char *term, const char *text, struct planned_event *event,
				     struct sift_error *err)
{
	uint64_t value = 1, *field = config_field(&event->attr, term);
	char *format = event->pmu ? host_text(host, PMU_DIRECTORY "/%s/format/%s", event->pmu, term) : "";
	bool is_rate = same_text(term, "period") || same_text(term, "freq");
	if (text && (field || is_rate || *format) && !parse_whole_number(text, 0, &value))
		return fail(err, SIFT_INVALID, "the term '%s' wants a number, not '%s'", term, text);
	if (field) {
		*field = value;
		return SIFT_OK;
	}
	if (is_rate) {
		event->attr.sample_period = value;
		attr_set_flag(&event->attr, ATTR_FREQ, same_text(term, "freq"));
		return SIFT_OK;
	}
	if (*format)
		return place_bits(format, term, value, &event->attr, err);
	if (event->pmu && !text && apply_generic_name(term, event))
		return SIFT_OK;
	return refuse_term(host, term, event->pmu, err);
}

static void take_unit(struct host *host, const char *alias, struct planned_event *event)
{
	const char *unit = host_text(host, PMU_DIRECTORY "/%s/events/%s.unit", event->pmu, alias);
	event->unit = *unit ? unit : NULL;
	event->scale = strtod(host_text(host, PMU_DIRECTORY "/%s/events/%s.scale", event->pmu, alias), NULL);
}

static enum sift_status apply_list(struct host *host, char *terms, bool in_alias, struct planned_event *event,
				   struct sift_error *err)
{
	for (char *value; (value = strsep(&terms, ","));) {
		const char *term = strsep(&value, "=");
		/* An alias leaves "?" for the user to fill in. */
		if (!*term || (in_alias && value && same_text(value, "?")))
			continue;
		char *alias = event->pmu && !value && !in_alias
				      ? host_text(host, PMU_DIRECTORY "/%s/events/%s", event->pmu, term)
				      : "";
		if (*alias)
			take_unit(host, term, event);
		if (*alias)
			TRY(apply_list(host, alias, true, event, err));
		else if (*term == '@' && event->traces == AUX_CORESIGHT)
			TRY(choose_sink(host, term + 1, event, err));
		else if (value && same_text(term, "name"))
			event->name = strsep((char *[]){ value + (*value == '\'') }, "'");
		else
			TRY(apply_number(host, term, value, event, err));
	}
	return SIFT_OK;
}

enum sift_status apply_terms(struct host *host, char *terms, struct planned_event *event, struct sift_error *err)
{
	return apply_list(host, terms, false, event, err);
}
