#include "text/script/fields.h"

#include "fields/catalog.h"
#include "file/features.h"
#include "file/taken_branches.h"

#define LINE_START (FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT))
#define LOCATION (FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))
#define COUNTER_FIELDS (LINE_START | FIELD(PERIOD) | LOCATION)
#define MEMORY_FIELDS                                                                                                  \
	(FIELD(ADDR) | FIELD(DATA_SRC) | FIELD(WEIGHT) | FIELD(INS_LAT) | FIELD(RETIRE_LAT) | FIELD(PHYS_ADDR) |       \
	 FIELD(DATA_PAGE_SIZE) | FIELD(CODE_PAGE_SIZE))

static const struct kind {
	const char *prefix; /* for -F */
	field_set defaults;
} kinds[KIND_COUNT] = {
	[EVENT_HARDWARE] = { "hw:", COUNTER_FIELDS },
	[EVENT_SOFTWARE] = { "sw:", COUNTER_FIELDS | FIELD(BPF_OUTPUT) },
	[EVENT_TRACEPOINT] = { "trace:", LINE_START | FIELD(TRACE) },
	[EVENT_HW_CACHE] = { NULL, COUNTER_FIELDS },
	[EVENT_RAW] = { "raw:", COUNTER_FIELDS | MEMORY_FIELDS },
	[EVENT_BREAKPOINT] = { "break:", COUNTER_FIELDS },
	[KIND_OTHER] = { NULL, COUNTER_FIELDS },
	[KIND_SYNTHESIZED] = { "synth:", LINE_START | LOCATION | FIELD(SYNTH) },
};

/* Fields of perf that we lack. */
static const char *const missing_fields[] = {
	"brcntr", "metric", "srccode", "machine_pid", "vcpu",
};

/* The fields that make no sense for a kind. */
static field_set foreign_fields(uint32_t kind)
{
	return (FIELD(TRACE) | FIELD(BPF_OUTPUT)) & ~kinds[kind].defaults;
}

static field_set requested_fields(const struct field_request *request, uint32_t kind)
{
	return request->changed[kind] ? request->fields[kind] : kinds[kind].defaults;
}

struct field_list {
	field_set listed, added, removed;
	struct key_fields added_keys, removed_keys;
	bool adjusts; /* it has signs */
};

static enum sift_status add_word(struct field_list *list, const char *word, struct sift_error *err)
{
	field_set *set = word[0] == '+' ? &list->added : word[0] == '-' ? &list->removed : &list->listed;
	if (set != &list->listed) {
		list->adjusts = true;
		word++;
	}
	for (uint32_t field = 0; field < FIELD_COUNT; field++) {
		if (field_descriptors[field].name && same_text(field_descriptors[field].name, word)) {
			list->added &= ~BIT(field);
			list->removed &= ~BIT(field);
			*set |= BIT(field);
			return SIFT_OK;
		}
	}
	const struct sort_key *key = key_of_field(word);
	if (key) {
		key_fields_add(set == &list->removed ? &list->removed_keys : &list->added_keys, key);
		*set |= set == &list->removed ? 0 : FIELD(KEYS);
		return SIFT_OK;
	}
	for (size_t i = 0; i < COUNT_OF(missing_fields); i++) {
		if (!same_text(missing_fields[i], word))
			continue;
		if (set == &list->removed)
			return SIFT_OK;
		return fail(err, SIFT_INVALID, "perf's field '%s' is not supported", word);
	}
	return fail(err, SIFT_INVALID, "there is no field '%s'", word);
}

static enum sift_status parse_list(const char *text, struct field_list *list, struct sift_error *err)
{
	AUTO_FREE char *copy = strdup(text);
	TRY_ALLOC(copy, err);
	char *rest = NULL;
	for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
		TRY(add_word(list, word, err));
	if (list->adjusts && list->listed)
		return fail(err, SIFT_INVALID, "'%s' mixes plain fields with +field or -field", text);
	return SIFT_OK;
}

static void apply_list(struct field_request *request, uint32_t kind, const struct field_list *list, bool demands)
{
	field_set kept = list->adjusts ? requested_fields(request, kind) & ~list->removed : 0;
	field_set asked = (list->listed | list->added) & ~foreign_fields(kind);
	if (!list->adjusts)
		request->keys[kind].count = 0;
	for (uint32_t i = 0; i < list->added_keys.count; i++)
		key_fields_add(&request->keys[kind], list->added_keys.keys[i]);
	for (uint32_t i = 0; i < list->removed_keys.count; i++)
		key_fields_remove(&request->keys[kind], list->removed_keys.keys[i]);
	request->changed[kind] = true;
	request->fields[kind] = kept | asked;
	request->declined[kind] = (list->adjusts ? request->declined[kind] | list->removed : ~kept) & ~asked;
	request->demanded[kind] = (request->demanded[kind] & kept) | (demands ? asked : 0);
}

static enum sift_status add_for_kind(struct field_request *request, uint32_t kind, const char *text,
				     struct sift_error *err)
{
	struct field_list list = { 0 };
	TRY(parse_list(text, &list, err));
	field_set foreign = (list.listed | list.added) & foreign_fields(kind);
	if (foreign)
		return fail(err, SIFT_INVALID, "the field '%s' is not valid after '%s'",
			    field_descriptors[__builtin_ctzll(foreign)].name, kinds[kind].prefix);
	apply_list(request, kind, &list, false);
	return SIFT_OK;
}

enum sift_status field_request_add(struct field_request *request, const char *text, struct sift_error *err)
{
	for (uint32_t kind = 0; kind < KIND_COUNT; kind++) {
		if (kinds[kind].prefix && starts_with(text, kinds[kind].prefix))
			return add_for_kind(request, kind, text + strlen(kinds[kind].prefix), err);
	}
	if (strchr(text, ':'))
		return fail(err, SIFT_INVALID, "the event type in '%s' must be hw, sw, trace, raw, break or synth",
			    text);

	struct field_list list = { 0 };
	TRY(parse_list(text, &list, err));
	if (!list.listed && !list.adjusts)
		return fail(err, SIFT_INVALID, "the list of fields is empty");
	for (uint32_t kind = 0; kind < KIND_COUNT; kind++)
		apply_list(request, kind, &list, true);
	return SIFT_OK;
}

void field_request_replace(struct field_request *request, enum field field, enum field replacement)
{
	for (uint32_t kind = 0; kind < KIND_COUNT; kind++) {
		if (request->fields[kind] & BIT(field))
			request->fields[kind] = (request->fields[kind] & ~BIT(field)) | BIT(replacement);
	}
}

static const struct event *first_of_kind(const struct recording *recording, uint32_t kind)
{
	vec_each(event, &recording->events.list) {
		if (event_kind(*event) == kind && !event_is_dummy(*event))
			return *event;
	}
	return NULL;
}

static field_set unrecorded_fields(const struct event *event)
{
	field_set fields = 0;
	for (uint32_t field = 0; event && field < FIELD_COUNT; field++) {
		uint64_t needed = field_descriptors[field].sample_types;
		if (needed && !(event->attr.sample_type & needed))
			fields |= BIT(field);
	}
	return fields;
}

static bool has_traced_samples(const struct recording *recording)
{
	vec_each(event, &recording->events.list) {
		if ((*event)->synthetic)
			return true;
	}
	return false;
}

static bool has_whole_branch_stacks(const struct recording *recording)
{
	vec_each(event, &recording->events.list) {
		if (records_every_branch(&(*event)->attr))
			return true;
	}
	return has_feature(recording, FEATURE_AUXTRACE);
}

static enum sift_status check_kind(const struct field_request *request, const struct recording *recording,
				   uint32_t kind, struct sift_error *err)
{
	const struct event *event = first_of_kind(recording, kind);
	field_set fields = event ? requested_fields(request, kind) : 0;
	if (fields & FIELD(SYMOFF) && !(fields & FIELD(SYM)))
		return fail(err, SIFT_INVALID, "the field 'symoff' needs 'sym'");
	if (fields & FIELD(SRCLINE) && !(fields & FIELD(IP)))
		return fail(err, SIFT_INVALID, "the field 'srcline' needs 'ip'");
	if (fields & (FIELD(BRSTACKINSN) | FIELD(BRSTACKINSNLEN) | FIELD(BRSTACKDISASM)) &&
	    !has_whole_branch_stacks(recording))
		return fail(err, SIFT_UNSUPPORTED,
			    "the instructions of branch stacks need a recording made with -b or -j any");
	if (fields & FIELD(TOD) && !has_feature(recording, FEATURE_CLOCK_DATA))
		return fail(err, SIFT_UNSUPPORTED, "the field 'tod' needs a recording made with -k or --clockid");
	if (fields & (FIELD(ISSUE_LAT) | FIELD(TRANS_LAT)) && !has_traced_samples(recording))
		return fail(err, SIFT_UNSUPPORTED, "the fields 'issue_lat' and 'trans_lat' need an Arm SPE trace");

	/* The samples of a trace have more than the attr of the event that recorded it says. */
	field_set lacking = request->demanded[kind] & unrecorded_fields(event);
	if (!event || !lacking || has_feature(recording, FEATURE_AUXTRACE) || has_traced_samples(recording))
		return SIFT_OK;
	const struct field_descriptor *field = &field_descriptors[__builtin_ctzll(lacking)];
	/* Other programs look for these very words: they tell perf2bolt that it may go on without data addresses. */
	return fail(err, SIFT_UNSUPPORTED,
		    "Samples for '%s' event do not have %s attribute set. Cannot print '%s' field.", event->name,
		    field->attribute, field->name);
}

enum sift_status field_request_check(const struct field_request *request, const struct recording *recording,
				     struct sift_error *err)
{
	for (uint32_t kind = 0; kind < KIND_COUNT; kind++)
		TRY(check_kind(request, recording, kind, err));
	return SIFT_OK;
}

static bool tracepoints_have_stacks(const struct recording *recording)
{
	vec_each(event, &recording->events.list) {
		if (event_kind(*event) == EVENT_TRACEPOINT && event_has_stacks(*event))
			return true;
	}
	return false;
}

/* In a pipe perf settles the matter when the first tracepoint arrives, by all the events so far. */
static bool has_stacks_by_first_tracepoint(const struct recording *recording)
{
	vec_each(event, &recording->events.list) {
		if (event_has_stacks(*event) || event_kind(*event) == EVENT_TRACEPOINT)
			return event_has_stacks(*event);
	}
	return false;
}

/* Tracepoints show no address by default, unless there are stacks. */
static field_set tracepoint_location(const struct field_request *request, const struct recording *recording)
{
	if (!recording->piped)
		return !request->changed[EVENT_TRACEPOINT] && tracepoints_have_stacks(recording) ? LOCATION : 0;
	field_set fields = has_stacks_by_first_tracepoint(recording) ? FIELD(IP) | FIELD(SYM) : 0;
	return fields & ~request->declined[EVENT_TRACEPOINT];
}

void choose_fields(const struct field_request *request, const struct recording *recording, bool stacks,
		   field_set chosen[KIND_COUNT])
{
	for (uint32_t kind = 0; kind < KIND_COUNT; kind++) {
		field_set dropped = unrecorded_fields(first_of_kind(recording, kind)) & ~request->demanded[kind];
		chosen[kind] = requested_fields(request, kind) & ~dropped;
		if (chosen[kind] & FIELD(DSOFF))
			chosen[kind] |= FIELD(DSO);
	}
	if (stacks)
		chosen[EVENT_TRACEPOINT] |= tracepoint_location(request, recording);
}
