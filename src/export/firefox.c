/*
 * Version 47 of the Firefox Profiler's processed format, which the profiler upgrades as it loads. Unlike the Gecko
 * format it can weigh samples. Each thread has a track for each event, and each track has its own tables.
 */
#include <ctype.h>

#include "export/formats.h"
#include "export/tracks.h"
#include "text/json.h"

enum { PROCESSED_VERSION = 47, GECKO_VERSION = 27, RESOURCE_LIBRARY = 1 };
enum category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_JIT };

#define NO_NODE UINT32_MAX

/* The entries of a track's tables. Each number in them is an index into the next table. */
struct node {
	uint32_t prefix, frame;
};

struct track_frame {
	uint32_t function, inline_depth;
};

struct tables {
	struct interner nodes, frames;
	struct interner functions, resources; /* of their ids among the collapsed stacks */
	struct interner texts;
};

struct timeline {
	const struct collapsed *collapsed;
	struct json json;
	struct tracks tracks;
	VEC(uint32_t) node_of_stack; /* plus one */
	struct tables tables;	     /* of the track that is being written */
	struct out text;
	bool failed;
};

static void tables_free(struct tables *tables)
{
	interner_free(&tables->nodes);
	interner_free(&tables->frames);
	interner_free(&tables->functions);
	interner_free(&tables->resources);
	interner_free(&tables->texts);
}

static void timeline_free(struct timeline *timeline)
{
	json_free(&timeline->json);
	tracks_free(&timeline->tracks);
	vec_free(&timeline->node_of_stack);
	tables_free(&timeline->tables);
	out_free(&timeline->text);
}

static uint32_t enter(struct timeline *timeline, struct interner *table, const void *entry, size_t size)
{
	uint32_t index = intern(table, entry, size);
	timeline->failed |= index == INTERN_FAILED;
	return index;
}

#define entry_at(type, table, index) (*(const type *)(table).entries.items[index].data)

/* Takes timeline->text. It lasts until that is written to again. */
static const char *take_text(struct timeline *timeline)
{
	const char *text = out_string(&timeline->text);
	timeline->text.size = 0;
	return text;
}

static uint32_t text_index(struct timeline *timeline, const char *text)
{
	return enter(timeline, &timeline->tables.texts, text, strlen(text));
}

static void write_empty_array(struct json *json, const char *key)
{
	json_open_array(json, key);
	json_close_array(json);
}

static void write_meta(struct timeline *timeline)
{
	static const char *const categories[][2] = { [CATEGORY_OTHER] = { "Other", "grey" },
						     [CATEGORY_USER] = { "User", "yellow" },
						     [CATEGORY_KERNEL] = { "Kernel", "orange" },
						     [CATEGORY_JIT] = { "JIT", "green" } };
	struct json *json = &timeline->json;
	const struct collapsed_input *input = timeline->collapsed->inputs.items;
	json_open_object(json, "meta");
	json_unsigned(json, "version", GECKO_VERSION);
	json_unsigned(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_text(json, "product", input->path);
	json_text(json, "importedFrom", "perfsift");
	json_nanoseconds(json, "interval", timeline->tracks.usual_interval);
	json_nanoseconds(json, "startTime", input->wall_clock && input->start ? input->start + input->wall_clock : 0);
	json_unsigned(json, "processType", 0);
	json_unsigned(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_open_object(json, "sampleUnits");
	json_text(json, "time", "ms");
	json_text(json, "eventDelay", "ms");
	json_text(json, "threadCPUDelta", "ns");
	json_close_object(json);
	write_empty_array(json, "markerSchema");
	json_open_array(json, "categories");
	for (size_t i = 0; i < COUNT_OF(categories); i++) {
		json_open_object(json, NULL);
		json_text(json, "name", categories[i][0]);
		json_text(json, "color", categories[i][1]);
		json_open_array(json, "subcategories");
		json_text(json, NULL, "Other");
		json_close_array(json);
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
}

/* A build id's first 16 bytes, read as a little-endian GUID, and an age of 0. */
static void print_breakpad_id(struct out *out, const char *build_id)
{
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	for (size_t i = 0; *build_id && i <= 2 * COUNT_OF(order); i++) {
		size_t at = i < 2 * COUNT_OF(order) ? 2 * (size_t)order[i / 2] + i % 2 : SIZE_MAX;
		out_char(out, (char)(at < strlen(build_id) ? toupper(build_id[at]) : '0'));
	}
}

static void write_libraries(struct timeline *timeline)
{
	struct json *json = &timeline->json;
	json_open_array(json, "libs");
	for (uint32_t id = 0; id < collapsed_binary_count(timeline->collapsed); id++) {
		const struct collapsed_binary *binary = collapsed_binary_at(timeline->collapsed, id);
		json_open_object(json, NULL);
		json_text(json, "arch", "");
		json_text(json, "name", binary->short_name);
		json_text(json, "path", binary->path);
		json_text(json, "debugName", binary->short_name);
		json_text(json, "debugPath", binary->path);
		print_breakpad_id(&timeline->text, binary->build_id);
		json_text(json, "breakpadId", take_text(timeline));
		json_text(json, "codeId", *binary->build_id ? binary->build_id : NULL);
		json_close_object(json);
	}
	json_close_array(json);
}

static uint32_t node_of(struct timeline *timeline, uint32_t stack_id)
{
	struct tables *tables = &timeline->tables;
	uint32_t *known = &timeline->node_of_stack.items[stack_id];
	if (*known)
		return *known - 1;
	const struct collapsed_stack *stack = collapsed_stack_at(timeline->collapsed, stack_id);
	uint32_t index = NO_NODE;
	for (uint32_t i = stack->depth; i--;) {
		const struct collapsed_location *location =
			collapsed_location_at(timeline->collapsed, stack->locations[i]);
		for (uint32_t depth = 0; depth < location->count; depth++) {
			uint32_t function = location->lines[location->count - 1 - depth].function;
			struct track_frame frame = { enter(timeline, &tables->functions, &function, sizeof function),
						     depth };
			struct node node = { index, enter(timeline, &tables->frames, &frame, sizeof frame) };
			index = enter(timeline, &tables->nodes, &node, sizeof node);
		}
	}
	*known = index + 1;
	return index;
}

static void write_nulls(struct json *json, const char *key, size_t count)
{
	JSON_COLUMN(json, key, count, json_text(json, NULL, NULL));
}

static void write_copies(struct json *json, const char *key, size_t count, int64_t value)
{
	JSON_COLUMN(json, key, count, json_signed(json, NULL, value));
}

static void open_table(struct json *json, const char *key, size_t length)
{
	json_open_object(json, key);
	json_unsigned(json, "length", length);
}

static void write_samples(struct timeline *timeline, const struct track *track, const struct collapsed_event *event)
{
	struct json *json = &timeline->json;
	const struct tick *ticks = track->ticks.items;
	size_t count = track->ticks.count;
	open_table(json, "samples", count);
	JSON_COLUMN(json, "stack", count, json_unsigned(json, NULL, node_of(timeline, ticks[i].stack)));
	JSON_COLUMN(json, "time", count, json_nanoseconds(json, NULL, ticks[i].time));
	JSON_COLUMN(json, "weight", count, json_unsigned(json, NULL, ticks[i].period));
	json_text(json, "weightType", "samples");
	if (event->nanoseconds && !event->off_cpu)
		JSON_COLUMN(json, "threadCPUDelta", count,
			    json_unsigned(
				    json, NULL,
				    collapsed_stack_waits(timeline->collapsed, ticks[i].stack) ? 0 : ticks[i].period));
	json_close_object(json);
}

static const struct collapsed_function *function_at(const struct timeline *timeline, size_t index)
{
	return collapsed_function_at(timeline->collapsed, entry_at(uint32_t, timeline->tables.functions, index));
}

static enum category category_of(const struct timeline *timeline, size_t frame)
{
	const struct collapsed_function *function =
		function_at(timeline, entry_at(struct track_frame, timeline->tables.frames, frame).function);
	enum object_kind kind = collapsed_binary_at(timeline->collapsed, function->binary)->kind;
	if (function->kernel)
		return CATEGORY_KERNEL;
	if (kind == OBJECT_JIT || kind == OBJECT_JITDUMP)
		return CATEGORY_JIT;
	return kind == OBJECT_ANONYMOUS ? CATEGORY_OTHER : CATEGORY_USER;
}

static void write_prefix(struct json *json, uint32_t prefix)
{
	if (prefix == NO_NODE)
		json_text(json, NULL, NULL);
	else
		json_unsigned(json, NULL, prefix);
}

static void write_stack_table(struct timeline *timeline)
{
	struct json *json = &timeline->json;
	const struct interner nodes = timeline->tables.nodes;
	size_t count = nodes.entries.count;
	open_table(json, "stackTable", count);
	JSON_COLUMN(json, "prefix", count, write_prefix(json, entry_at(struct node, nodes, i).prefix));
	JSON_COLUMN(json, "frame", count, json_unsigned(json, NULL, entry_at(struct node, nodes, i).frame));
	JSON_COLUMN(json, "category", count,
		    json_unsigned(json, NULL, category_of(timeline, entry_at(struct node, nodes, i).frame)));
	write_copies(json, "subcategory", count, 0);
	json_close_object(json);
}

static void write_frame_table(struct timeline *timeline)
{
	struct json *json = &timeline->json;
	const struct interner frames = timeline->tables.frames;
	size_t count = frames.entries.count;
	open_table(json, "frameTable", count);
	JSON_COLUMN(json, "func", count, json_unsigned(json, NULL, entry_at(struct track_frame, frames, i).function));
	JSON_COLUMN(json, "inlineDepth", count,
		    json_unsigned(json, NULL, entry_at(struct track_frame, frames, i).inline_depth));
	JSON_COLUMN(json, "category", count, json_unsigned(json, NULL, category_of(timeline, i)));
	write_copies(json, "subcategory", count, 0);
	write_copies(json, "address", count, -1);
	write_copies(json, "innerWindowID", count, 0);
	write_nulls(json, "nativeSymbol", count);
	write_nulls(json, "implementation", count);
	write_nulls(json, "line", count);
	write_nulls(json, "column", count);
	json_close_object(json);
}

static uint32_t function_name_index(struct timeline *timeline, size_t index)
{
	print_collapsed_function(&timeline->text, timeline->collapsed,
				 entry_at(uint32_t, timeline->tables.functions, index));
	return text_index(timeline, take_text(timeline));
}

static uint32_t resource_of(struct timeline *timeline, size_t function)
{
	return enter(timeline, &timeline->tables.resources, &function_at(timeline, function)->binary, sizeof(uint32_t));
}

static void write_function_table(struct timeline *timeline)
{
	struct json *json = &timeline->json;
	size_t count = timeline->tables.functions.entries.count;
	open_table(json, "funcTable", count);
	JSON_COLUMN(json, "name", count, json_unsigned(json, NULL, function_name_index(timeline, i)));
	JSON_COLUMN(json, "resource", count, json_unsigned(json, NULL, resource_of(timeline, i)));
	JSON_COLUMN(json, "isJS", count, json_bool(json, NULL, false));
	JSON_COLUMN(json, "relevantForJS", count, json_bool(json, NULL, false));
	write_nulls(json, "fileName", count);
	write_nulls(json, "lineNumber", count);
	write_nulls(json, "columnNumber", count);
	json_close_object(json);
}

static uint32_t resource_name_index(struct timeline *timeline, size_t index)
{
	uint32_t binary = entry_at(uint32_t, timeline->tables.resources, index);
	return text_index(timeline, collapsed_binary_at(timeline->collapsed, binary)->short_name);
}

static void write_resource_table(struct timeline *timeline)
{
	struct json *json = &timeline->json;
	size_t count = timeline->tables.resources.entries.count;
	open_table(json, "resourceTable", count);
	JSON_COLUMN(json, "lib", count, json_unsigned(json, NULL, entry_at(uint32_t, timeline->tables.resources, i)));
	JSON_COLUMN(json, "name", count, json_unsigned(json, NULL, resource_name_index(timeline, i)));
	write_nulls(json, "host", count);
	write_copies(json, "type", count, RESOURCE_LIBRARY);
	json_close_object(json);
}

/* `keys` ends with NULL. */
static void write_empty_table(struct json *json, const char *key, const char *const *keys)
{
	open_table(json, key, 0);
	for (; *keys; keys++)
		write_empty_array(json, *keys);
	json_close_object(json);
}

/* Ids must be unique in the profile, so later inputs and several events add to them. */
static void print_id(struct out *out, int32_t id, uint32_t input)
{
	out_signed(out, id, 0);
	if (input)
		out_printf(out, ".%u", input);
}

static void write_identity(struct timeline *timeline, const struct track *track)
{
	struct track_key key = track->key;
	struct json *json = &timeline->json;
	struct out *text = &timeline->text;
	const char *event = timeline->collapsed->events.items[key.event].name;
	out_printf(text, timeline->tracks.several_events ? "%s (%s)" : "%s", track->name, event);
	json_text(json, "name", take_text(timeline));
	print_id(text, key.pid, key.input);
	json_text(json, "pid", take_text(timeline));
	if (key.input || timeline->tracks.several_events) {
		print_id(text, key.tid, key.input);
		if (timeline->tracks.several_events)
			out_printf(text, " %s", event);
		json_text(json, "tid", take_text(timeline));
	} else {
		json_signed(json, "tid", key.tid);
	}
	/* A process has one main thread, whose track stands for it. */
	json_bool(json, "isMainThread", key.pid == key.tid && !timeline->tracks.several_events);
	json_text(json, "processName", track->process_name);
	json_text(json, "processType", "default");
	json_unsigned(json, "processStartupTime", 0);
	json_text(json, "processShutdownTime", NULL);
	json_unsigned(json, "registerTime", 0);
	json_text(json, "unregisterTime", NULL);
	write_empty_array(json, "pausedRanges");
}

/* Each table adds to those after it. */
static bool write_track(struct timeline *timeline, size_t index)
{
	static void (*const writers[])(struct timeline *) = { write_stack_table, write_frame_table,
							      write_function_table, write_resource_table };
	struct json *json = &timeline->json;
	const struct track *track = &timeline->tracks.list.items[index];
	json_open_object(json, NULL);
	write_identity(timeline, track);
	write_samples(timeline, track, &timeline->collapsed->events.items[track->key.event]);
	for (size_t i = 0; i < COUNT_OF(writers) && !timeline->failed; i++)
		writers[i](timeline);
	const __auto_type texts = &timeline->tables.texts.entries;
	JSON_COLUMN(json, "stringArray", texts->count, json_text(json, NULL, (const char *)texts->items[i].data));
	write_empty_table(json, "markers",
			  (const char *const[]){ "data", "name", "startTime", "endTime", "phase", "category", NULL });
	write_empty_table(json, "nativeSymbols",
			  (const char *const[]){ "libIndex", "address", "name", "functionSize", NULL });
	json_close_object(json);
	tables_free(&timeline->tables);
	return !timeline->failed && !timeline->text.failure;
}

enum sift_status write_firefox(struct out *out, const struct collapsed *collapsed, struct notes *notes,
			       struct sift_error *err)
{
	(void)notes;
	AUTO(timeline_free) struct timeline timeline = { collapsed };
	struct json *json = &timeline.json;
	TRY(tracks_make(&timeline.tracks, collapsed, err));
	TRY_ALLOC(vec_extend_to(&timeline.node_of_stack, collapsed_stack_count(collapsed)) && json_start(json, out),
		  err);
	json_open_object(json, NULL);
	write_meta(&timeline);
	write_libraries(&timeline);
	json_open_array(json, "threads");
	for (size_t i = 0; i < timeline.tracks.list.count; i++) {
		TRY(tracks_load(&timeline.tracks, i, err));
		TRY_ALLOC(write_track(&timeline, i), err);
	}
	json_close_array(json);
	json_close_object(json);
	out_char(out, '\n');
	return SIFT_OK;
}
