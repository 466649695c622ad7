#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "cli/commands.h"
#include "live/events/catalog.h"
#include "text/stat/counts.h"

/* Metrics are listed as one more kind. */
enum { KIND_METRIC = EVENT_KINDS, NAME_WIDTH = 50 };

static const struct {
	const char *word, *other_word, *topic, *type;
} kinds[] = {
	[KIND_TRACEPOINT] = { "tracepoint", "tracepoints", NULL, "Tracepoint event" },
	[KIND_HARDWARE] = { "hw", "hardware", "legacy hardware", "Kernel PMU event" },
	[KIND_CACHE] = { "cache", "hwcache", "legacy cache", "Kernel PMU event" },
	[KIND_SOFTWARE] = { "sw", "software", "software", "Kernel PMU event" },
	[KIND_TOOL] = { "tool", "tools", "tool", "Kernel PMU event" },
	[KIND_PMU] = { "pmu", "pmus", NULL, "Kernel PMU event" },
	[KIND_VENDOR] = { "pfm", "vendor", "vendor", "PFM event" },
	[KIND_METRIC] = { "metric", "metrics", "Metrics" },
};

struct listing {
	struct out *out;
	struct host *host;
	bool json, raw, descriptions, details;
	size_t count;
	int32_t last_kind;
};

static void print_member(struct out *out, const char *key, const char *value, bool first)
{
	if (!value)
		return;
	out_printf(out, "%s\t\"%s\": ", first ? "" : ",\n", key);
	print_json_text(out, value);
}

/* NULL if it has none. */
static const char *encoding_of(struct host *host, const struct listed_event *event)
{
	AUTO_VEC struct planned_events parsed = { 0 };
	struct sift_error unparsed;
	if ((int)event->kind == KIND_METRIC || event->kind == KIND_TOOL ||
	    parse_events(host, event->name, &parsed, &unparsed) != SIFT_OK)
		return NULL;
	const struct attr *attr = &parsed.items->attr;
	return arena_printf(&host->arena,
			    attr->config1 ? "%s/config=%#" PRIx64 ",config1=%#" PRIx64 "/" : "%s/config=%#" PRIx64 "/",
			    is_generic_hardware(attr)	 ? "legacy"
			    : event->kind == KIND_VENDOR ? "cpu"
							 : event->pmu,
			    attr->config, attr->config1);
}

static void print_as_json(struct listing *listing, const struct listed_event *event)
{
	struct out *out = listing->out;
	out_text(out, listing->count ? ",\n{\n" : "{\n");
	if ((int)event->kind == KIND_METRIC) {
		print_member(out, "MetricName", event->name, true);
	} else {
		print_member(out, "Unit", event->pmu, true);
		print_member(out, "Topic", kinds[event->kind].topic, false);
		print_member(out, "EventName", event->name, false);
		print_member(out, "EventAlias", event->alias, false);
		print_member(out, "EventType", kinds[event->kind].type, false);
	}
	print_member(out, "BriefDescription", event->description, false);
	print_member(out, "Encoding", event->kind == KIND_TRACEPOINT ? NULL : encoding_of(listing->host, event), false);
	out_text(out, "\n}");
}

/* Its own fields, which are what --filter can name. */
static void print_fields(struct listing *listing, const char *name)
{
	struct host *host = listing->host;
	int system = (int)strcspn(name, ":");
	const char *format =
		host_text(host, "%s/events/%.*s/%s/format", host_tracefs(host) ?: "", system, name, name + system + 1);
	for (const char *field = format; (field = strstr(field, "\tfield:"));) {
		field += strlen("\tfield:");
		size_t length = strcspn(field, ";");
		if (memmem(field, length, " common_", strlen(" common_")))
			continue;
		out_text(listing->out, "        ");
		out_name_bytes(listing->out, field, length);
		out_char(listing->out, '\n');
	}
}

static void print_as_text(struct listing *listing, const struct listed_event *event)
{
	struct out *out = listing->out;
	const char *topic = kinds[event->kind].topic;
	if (listing->last_kind != (int32_t)event->kind && (topic || listing->count))
		out_printf(out, topic ? "\n%s:\n" : "\n", topic);
	const char *names =
		event->alias ? arena_printf(&listing->host->arena, "%s OR %s", event->alias, event->name) : NULL;
	out_text(out, "  ");
	out_name(out, names ?: event->name, topic ? 0 : -NAME_WIDTH);
	out_printf(out, topic ? "\n" : " [%s]\n", kinds[event->kind].type);
	if (listing->descriptions && event->description)
		out_printf(out, event->pmu ? "       [%s. Unit: %s]\n" : "       [%s]\n", event->description,
			   event->pmu);
	if (listing->details && event->kind == KIND_TRACEPOINT)
		print_fields(listing, event->name);
	else if (listing->details && encoding_of(listing->host, event))
		out_printf(out, "        %s\n", encoding_of(listing->host, event));
}

static void print_event(struct listing *listing, const struct listed_event *event)
{
	if (listing->json) {
		print_as_json(listing, event);
	} else if (listing->raw) {
		out_name(listing->out, event->name, 0);
		out_char(listing->out, ' ');
	} else {
		print_as_text(listing, event);
	}
	listing->count++;
	listing->last_kind = (int32_t)event->kind;
}

static bool names_kind(const char *word, size_t kind)
{
	return same_text(word, kinds[kind].word) || same_text(word, kinds[kind].other_word);
}

static uint64_t kinds_named(const char *word)
{
	for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
		if (names_kind(word, kind))
			return BIT(kind);
	return 0;
}

static bool matches(const char *word, const char *name)
{
	return name && (strpbrk(word, "*?[") ? fnmatch(word, name, FNM_CASEFOLD) == 0 : strcasestr(name, word) != NULL);
}

static bool is_wanted(const struct operands *words, const struct listed_event *event)
{
	for (char **word = words->words; *word; word++)
		if (kinds_named(*word) ? names_kind(*word, event->kind)
				       : matches(*word, event->name) || matches(*word, event->alias))
			return true;
	return !words->count;
}

static enum sift_status print_list(struct listing *listing, const struct operands *words, struct sift_error *err)
{
	AUTO_VEC struct event_catalog catalog = { 0 };
	uint64_t wanted = words->count ? 0 : UINT64_MAX;
	for (char **word = words->words; *word; word++)
		wanted |= kinds_named(*word) ?: UINT64_MAX;
	TRY_ALLOC(catalog_events(listing->host, wanted, &catalog), err);
	for (size_t i = 0; metric_at(i); i++)
		TRY_ALLOC(vec_append(&catalog, (struct listed_event){ (enum event_kind)KIND_METRIC, metric_at(i)->name,
								      .description = metric_at(i)->description }),
			  err);
	out_text(listing->out, listing->json ? "[\n"
			       : !listing->raw && isatty(listing->out->fd)
				       ? "\nList of pre-defined events (to be used in -e or -M):\n\n"
				       : "");
	vec_each(event, &catalog)
		if (is_wanted(words, event) && host_has_event(listing->host, event))
			print_event(listing, event);
	out_text(listing->out, listing->json ? "\n]\n" : listing->raw ? "\n" : "");
	return out_flush(listing->out, err);
}

enum sift_status command_list(struct run *run, int argc, char **argv, struct sift_error *err)
{
	AUTO(host_free) struct host host = this_host();
	struct listing listing = { &run->out, &host, .descriptions = true, .last_kind = -1 };
	const char *path = NULL;
	struct operands words;
	const struct flag flags[] = {
		{ FLAG_SWITCH, 'j', "json", &listing.json, NULL, "print JSON" },
		{ FLAG_SWITCH, 0, "raw-dump", &listing.raw, NULL, "only the names, on one line" },
		{ FLAG_SWITCH, 'd', "desc", &listing.descriptions, NULL,
		  "say what each counts (default; or --no-desc)" },
		{ FLAG_SWITCH, 'v', "long-desc", &listing.descriptions },
		{ FLAG_SWITCH, 0, "details", &listing.details, NULL, "add encodings, and the fields of tracepoints" },
		{ FLAG_TEXT, 'o', "output", &path, "FILE", "print there" },
		{ 0 },
	};
	const struct syntax syntax = { "list [FLAGS] [hw|sw|cache|tracepoint|pmu|pfm|metric|TEXT|PATTERN]...",
				       "  perfsift list sw hw            the kernel's generic events\n"
				       "  perfsift list 'sched:*'        the scheduler's tracepoints\n"
				       "  perfsift list l3               whatever has this in its name\n",
				       flags, &words };
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	AUTO_CLOSE int fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
	if (path && fd < 0)
		return fail(err, SIFT_IO, "cannot write %s: %m", path);
	AUTO(out_free) struct out file = out_to_fd(fd);
	listing.out = path ? &file : listing.out;
	TRY(print_list(&listing, &words, err));
	if (!listing.count && !host_tracefs(&host))
		notes_add(&run->notes, NOTE_WARNING,
			  "nothing matches; tracepoints are listed only where tracefs may be read");
	return SIFT_OK;
}
