#include "fields/trace_keys.h"

#include <stdio.h>

/* A word of -s, taken apart. */
struct wish {
	char text[128];
	const char *event; /* NULL for all */
	const char *field; /* "*" for all */
	bool raw;
};

static bool parse_wish(struct wish *wish, const char *word)
{
	snprintf(wish->text, sizeof wish->text, "%s", word);
	char *option = strchr(wish->text, '/');
	if (option)
		*option++ = '\0';
	char *dot = strchr(wish->text, '.');
	if (dot)
		*dot = '\0';
	wish->event = dot ? wish->text : NULL;
	wish->field = dot ? dot + 1 : same_text(wish->text, "trace_fields") ? "*" : wish->text;
	wish->raw = option;
	return !option || same_text(option, "raw");
}

/* By its place, from %1 on, by its name with or without the system, or by a part that only one name has. */
static enum sift_status find_event(const struct events *events, const char *word, const struct event **found,
				   struct sift_error *err)
{
	const struct event *other = NULL;
	*found = NULL;
	vec_each(event, &events->list) {
		const char *name = (*event)->name, *colon = strchr(name, ':');
		char place[16];
		snprintf(place, sizeof place, "%%%u", (*event)->index + 1);
		if (same_text(place, word) || same_text(name, word) || (colon && same_text(colon + 1, word))) {
			*found = *event;
			return SIFT_OK;
		}
		if (strstr(name, word)) {
			other = *found;
			*found = *event;
		}
	}
	if (other)
		return fail(err, SIFT_INVALID, "'%s' may mean %s or %s", word, other->name, (*found)->name);
	return *found ? SIFT_OK : fail(err, SIFT_INVALID, "the recording has no event '%s' to sort by", word);
}

/* Never called: the key reader knows these keys by their flag. It marks that they have labels. */
static void describe_nothing(struct out *text, const struct key_input *input)
{
	(void)text, (void)input;
}

static uint32_t usual_width(const struct trace_field *field)
{
	return field->kind == TRACE_TEXT ? field->size : 2 * field->size + 2;
}

static enum sift_status add_key(struct trace_keys *keys, const char *event, const struct trace_field *field, bool raw,
				uint64_t *named, struct sift_error *err)
{
	struct trace_key *key = keys->list;
	while (key < keys->list + keys->count && (key->event != event || key->size != field->size || key->raw != raw ||
						  !same_text(key->name, field->name)))
		key++;
	if (key == keys->list + MOST_TRACE_KEYS)
		return fail(err, SIFT_INVALID, "more than %d fields to sort by; name one event, as in EVENT.*",
			    MOST_TRACE_KEYS);
	*named |= BIT(key - keys->list);
	if (key < keys->list + keys->count)
		return SIFT_OK;
	keys->count++;
	*key = (struct trace_key){ { key->name, key->name, SUBJECT_SAMPLE, KEY_TRACED | KEY_FLUSH_RIGHT | KEY_FITS,
				     (uint8_t)MIN(usual_width(field), UINT8_MAX), describe_nothing },
				   event,
				   field->size,
				   raw };
	snprintf(key->name, sizeof key->name, "%s", field->name);
	return SIFT_OK;
}

static enum sift_status find_tracepoint(const struct key_settings *settings, const struct event *event,
					const struct tracepoint **found, struct sift_error *err)
{
	*found = NULL;
	if (event->attr.type != EVENT_TRACEPOINT || !settings->tracepoints)
		return SIFT_OK;
	return tracepoints_find(settings->tracepoints, event, found, err);
}

enum sift_status trace_keys_named(struct trace_keys *keys, const char *word, const struct key_settings *settings,
				  uint64_t *named, struct sift_error *err)
{
	struct wish wish;
	const struct event *only = NULL;
	*named = 0;
	if (!parse_wish(&wish, word))
		return SIFT_OK;
	if (wish.event)
		TRY(find_event(&settings->recording->events, wish.event, &only, err));
	bool all = same_text(wish.field, "*");
	vec_each(event, &settings->recording->events.list) {
		const struct tracepoint *tracepoint = NULL;
		if (!only || *event == only)
			TRY(find_tracepoint(settings, *event, &tracepoint, err));
		const struct trace_fields *fields = tracepoint ? tracepoint_fields(tracepoint) : NULL;
		for (size_t i = 0; fields && i < fields->count; i++)
			if (all || same_text(fields->list[i].name, wish.field))
				TRY(add_key(keys, all || only ? (*event)->name : NULL, &fields->list[i],
					    wish.raw || settings->raw_trace, named, err));
	}
	return SIFT_OK;
}

bool trace_key_find(const struct sort_key *key, const struct key_settings *settings, const struct event *event,
		    struct keyed_field *found)
{
	const struct trace_key *traced = (const struct trace_key *)key;
	struct sift_error err;
	*found = (struct keyed_field){ .settled = true };
	if (traced->event && !same_text(traced->event, event->name))
		return true;
	if (find_tracepoint(settings, event, &found->tracepoint, &err) != SIFT_OK)
		return false;
	const struct trace_field *field =
		found->tracepoint ? trace_field_named(tracepoint_fields(found->tracepoint), traced->name) : NULL;
	if (field && (traced->event || field->size == traced->size || settings->by_name))
		found->field = field;
	return true;
}

struct span trace_key_bytes(const struct keyed_field *found, const struct visit *visit)
{
	const struct trace_field *field = found->field;
	return field && field->kind == TRACE_TEXT ? trace_text(field, visit->sample.raw)
						  : trace_bytes(field, visit->sample.raw);
}

/* The word after NAME= in the tracepoint's text, which has the names of states and flags. False if there is none. */
static bool print_as_worded(struct out *text, const struct keyed_field *found, const struct visit *visit)
{
	AUTO(out_free) struct out line = { 0 }, scratch = { 0 };
	print_tracepoint(&line, found->tracepoint, visit, &scratch);
	text->failure = text->failure ?: line.failure;
	size_t length = strlen(found->field->name);
	for (const char *at = out_string(&line); *(at += strspn(at, " ")); at += strcspn(at, " ")) {
		if (strncmp(at, found->field->name, length) == 0 && at[length] == '=') {
			out_bytes(text, at + length + 1, strcspn(at + length + 1, " \n\t"));
			return true;
		}
	}
	return false;
}

void trace_key_describe(struct out *text, const struct sort_key *key, const struct keyed_field *found,
			const struct visit *visit)
{
	if (!found->field)
		return;
	struct span bytes = trace_key_bytes(found, visit);
	if (found->field->kind == TRACE_TEXT)
		out_name_bytes(text, (const char *)bytes.data, bytes.size);
	else if (((const struct trace_key *)key)->raw || !print_as_worded(text, found, visit))
		print_raw_fields(text, found->tracepoint, found->field, visit);
	out_char(text, '\0');
	out_bytes(text, bytes.data, bytes.size);
}

int trace_labels_compare(const struct label *a, const struct label *b)
{
	uint32_t size_a = a->full_size - a->size, size_b = b->full_size - b->size;
	int order = memcmp(b->text + b->size, a->text + a->size, MIN(size_a, size_b));
	return order ?: COMPARE(size_b, size_a) ?: labels_compare(a, b, 0);
}
