/* Writes the page. page/profile.js describes its JSON. */
#include "export/html/cells.h"
#include "export/html/page.h"
#include "export/html/page_text.h"

struct writer {
	struct page *page;
	const char *filters;
	struct notes *notes;
	struct call_nodes tree;
	struct cells cells;
	struct out text;
	struct json json;
};

static void write_recordings(struct json *json, const struct page *page)
{
	json_open_array(json, "recordings");
	vec_each(recording, &page->recordings) {
		json_open_object(json, NULL);
		json_text(json, "path", page->collapsed.inputs.items[recording - page->recordings.items].path);
		json_bool(json, "baseline", recording->baseline);
		JSON_COLUMN(json, "header", recording->header.count, json_text(json, NULL, recording->header.items[i]));
		json_close_object(json);
	}
	json_close_array(json);
}

static void write_tree(struct json *json, const struct call_nodes *tree)
{
	const struct page_node *nodes = tree->nodes.list.items;
	size_t functions = tree->functions.entries.count;
	JSON_COLUMN(json, "binaries", tree->binaries.entries.count,
		    json_text(json, NULL, (const char *)tree->binaries.entries.items[i].data));
	json_open_object(json, "functions");
	JSON_COLUMN(json, "name", functions, json_name(json, NULL, page_function_at(tree, i)->name));
	JSON_COLUMN(json, "binary", functions, json_unsigned(json, NULL, page_function_at(tree, i)->binary));
	JSON_COLUMN(json, "kind", functions, json_unsigned(json, NULL, page_function_at(tree, i)->kind));
	json_close_object(json);
	json_open_object(json, "nodes");
	JSON_COLUMN(json, "up", tree->nodes.list.count, json_unsigned(json, NULL, i - nodes[i].parent));
	JSON_COLUMN(json, "fn", tree->nodes.list.count, json_unsigned(json, NULL, nodes[i].function));
	json_close_object(json);
}

static void write_threads(struct json *json, const struct collapsed *collapsed)
{
	json_open_array(json, "threads");
	for (uint32_t id = 0; id < collapsed_thread_count(collapsed); id++) {
		json_open_object(json, NULL);
		json_text(json, "name", collapsed_thread_at(collapsed, id)->comm);
		json_unsigned(json, "recording", collapsed_thread_at(collapsed, id)->input);
		json_signed(json, "tid", collapsed_thread_at(collapsed, id)->tid);
		json_close_object(json);
	}
	json_close_array(json);
}

static bool write_events(struct writer *writer)
{
	const struct page *page = writer->page;
	struct json *json = &writer->json;
	json_open_array(json, "events");
	for (uint32_t id = 0; id < page->collapsed.events.count; id++) {
		const struct collapsed_event *event = &page->collapsed.events.items[id];
		struct event_total own = cells_total(&writer->cells, id, false);
		if (!own.samples)
			continue;
		if (vec_last(&page->recordings).baseline && !cells_total(&writer->cells, id, true).samples)
			notes_add(writer->notes, NOTE_WARNING, "the baseline has no samples of %s to compare with",
				  event->name);
		json_open_object(json, NULL);
		json_text(json, "name", event->name);
		json_bool(json, "preferred", event->name == page->main_event);
		json_bool(json, "nanoseconds", event->nanoseconds);
		json_bool(json, "wallClock", event->wall_clock == EVENT_OF_STRETCHES);
		json_bool(json, "wakeUps", event->wall_clock == EVENT_OF_WAKE_UPS);
		json_unsigned(json, "samples", own.samples);
		json_unsigned(json, "period", own.period);
		cells_write(json, "counts", &writer->cells, id, false);
		cells_write(json, "baseline", &writer->cells, id, true);
		if (!marks_write(json, &page->marks, id))
			return false;
		json_close_object(json);
	}
	json_close_array(json);
	return true;
}

static void write_notes(struct writer *writer)
{
	AUTO(out_free) struct out text = { 0 };
	AUTO_VEC text_list lines = { 0 };
	notes_print(writer->notes, "", &text);
	page_keep_lines(&writer->page->texts, &text, &lines);
	JSON_COLUMN(&writer->json, "notes", lines.count, json_text(&writer->json, NULL, lines.items[i]));
}

static void write_pruning(struct writer *writer)
{
	struct page_texts *texts = &writer->page->texts;
	json_open_array(&writer->json, "pruning");
	if (writer->tree.pruned_share > 0) {
		out_printf(&texts->draft,
			   "The rarest stacks, %.2f%% of the profile, lack their innermost callers and inlined calls; "
			   "[pruned] marks the gap. Self is exact for functions that are not inlined. Other figures "
			   "may be too low by up to that share. Filters such as --comms and --time keep more detail.",
			   100 * writer->tree.pruned_share);
		json_text(&writer->json, NULL, page_keep_draft(texts));
	}
	if (writer->cells.coarsened) {
		out_printf(&texts->draft, "Time is divided into only %u slices. The figures are exact.",
			   writer->cells.slices);
		json_text(&writer->json, NULL, page_keep_draft(texts));
	}
	json_close_array(&writer->json);
}

static enum sift_status write_profile(struct writer *writer, struct sift_error *err)
{
	struct json *json = &writer->json;
	struct page *page = writer->page;
	json_open_object(json, NULL);
	write_recordings(json, page);
	json_text(json, "filters", page_keep(&page->texts, writer->filters));
	write_tree(json, &writer->tree);
	write_threads(json, &page->collapsed);
	json_unsigned(json, "slices", writer->cells.slices);
	json_unsigned(json, "sliceTime", writer->cells.slice_time);
	TRY_ALLOC(write_events(writer), err);
	TRY(details_write(json, &page->details,
			  &(struct page_stacks){ &page->collapsed, page->profile, &writer->tree, &writer->cells },
			  err));
	traced_calls_write(json, &page->calls, page_time_origin(page->collapsed.inputs.items));
	write_notes(writer);
	write_pruning(writer);
	json_close_object(json);
	TRY_ALLOC(!writer->text.failure && !page->texts.failed, err);
	return SIFT_OK;
}

/* Without a '<', nothing can end the script element or start a comment in it. JSON has that sign only in strings. */
static void write_as_script_text(struct out *out, const char *json)
{
	for (const char *sign; (sign = strchr(json, '<')); json = sign + 1) {
		out_bytes(out, json, (size_t)(sign - json));
		out_text(out, "\\u003c");
	}
	out_text(out, json);
}

static void writer_free(struct writer *writer)
{
	call_nodes_free(&writer->tree);
	cells_free(&writer->cells);
	json_free(&writer->json);
	out_free(&writer->text);
}

enum sift_status page_write(struct out *out, struct page *page, const char *filters, struct notes *notes,
			    struct sift_error *err)
{
	AUTO(writer_free) struct writer writer = { page, filters, notes };
	TRY_ALLOC(call_nodes_build(&writer.tree, &page->collapsed, page->profile), err);
	TRY(cells_build(&writer.cells, &page->collapsed, page->profile, &writer.tree, NULL, err));
	TRY(marks_finish(&page->marks, &page->collapsed, page->profile, &writer.tree, err));
	TRY_ALLOC(sites_link(&page->details.sites, &writer.tree, &page->collapsed) &&
			  json_start(&writer.json, &writer.text),
		  err);
	TRY(write_profile(&writer, err));
	out_text(out, page_before_data);
	write_as_script_text(out, out_string(&writer.text));
	out_text(out, page_after_data);
	return SIFT_OK;
}
