#include "tui/browser.h"

#include "analysis/profile/build.h"
#include "analysis/profile/histogram.h"
#include "file/features.h"
#include "tui/browser_frame.h"
#include "tui/browser_keys.h"
#include "tui/pen.h"

static void announce_warnings(struct browser *browser)
{
	notes_print(browser->recording->notes, "Warning (w shows all): ", &browser->message);
	browser->message.size = strcspn(out_string(&browser->message), "\n");
}

static bool is_starved(const struct browser *browser)
{
	return browser->out_of_memory || browser->view.outline.out_of_memory || browser->view.text.failure;
}

struct browser *browser_new(const struct profile *profile, const struct report_style *style, const char *filter,
			    const char *symfs)
{
	struct browser *browser = malloc(sizeof *browser);
	if (!browser)
		return NULL;
	*browser = (struct browser){ profile, profile->options.keys.recording, *style,
				     .relative = profile->options.relative };
	browser->annotations = (struct annotation_view){ { .source = true, .search.symfs = symfs },
							 { .colour = style->colour },
							 &browser->hits,
							 profile->options.keys.types,
							 recorded_cache_line_size(browser->recording) };
	snprintf(browser->filter, sizeof browser->filter, "%s", filter ?: "");
	if (profile->histograms.count > 1 && !profile->options.watch)
		browser->done = browser_choose_event(browser) < 0;
	browser_select_rows(browser);
	announce_warnings(browser);
	if (!browser->done)
		browser_draw(browser);
	return browser;
}

static enum sift_status serve_keys(struct browser *browser, int (*next_key)(void), struct sift_error *err)
{
	for (int key; !browser->done && !is_starved(browser) && (key = next_key()) != NO_KEY; browser_draw(browser)) {
		if (key != REDRAW)
			browser->message.size = 0;
		browser_take_key(browser, key);
	}
	return is_starved(browser) ? no_memory(err) : SIFT_OK;
}

enum sift_status browser_serve(struct browser *browser, struct sift_error *err)
{
	TRY(serve_keys(browser, screen_waiting_key, err));
	return browser->done ? SIFT_CANCELLED : SIFT_OK;
}

/* The cursor follows its row, unless it rests on the first. */
enum sift_status browser_refresh(struct browser *browser, struct profile *profile, double kept, struct sift_error *err)
{
	struct table_view *view = &browser->view;
	if (browser_is_held(browser))
		return profile_refresh(profile, false, kept, err);
	uint32_t keys[MAX_KEY_WORDS];
	size_t size = view->cursor != outline_first(&view->outline) ? profile->layout.key_words * sizeof *keys : 0;
	if (size)
		memcpy(keys, table_view_row(view)->keys, size);
	view->cursor = NULL;
	hits_free(&browser->hits);
	browser->hits = (struct hits){ 0 };
	TRY(profile_refresh(profile, true, browser->zeroing ? 0 : kept, err));
	browser_select_rows(browser);
	struct node *root = &view->outline.root;
	for (uint32_t i = 0; size && i < root->child_count; i++)
		if (memcmp(view->table.histogram->rows.items[root->children[i].row]->keys, keys, size) == 0)
			view->cursor = &root->children[i];
	browser_draw(browser);
	return SIFT_OK;
}

void browser_free(struct browser *browser)
{
	if (!browser)
		return;
	annotation_view_free(&browser->annotations);
	hits_free(&browser->hits);
	table_view_free(&browser->view);
	histogram_free(&browser->selected);
	out_free(&browser->message);
	free(browser);
}

enum sift_status browse(const struct profile *profile, const struct report_style *style, const char *filter,
			const char *symfs, const char *waits, struct sift_error *err)
{
	if (waits)
		dialog_page("Waits (q goes on to the profile, and W comes back)", waits);
	struct browser *browser = browser_new(profile, style, filter, symfs);
	TRY_ALLOC(browser, err);
	browser->waits = waits;
	enum sift_status status = serve_keys(browser, screen_key, err);
	browser_free(browser);
	return status;
}
