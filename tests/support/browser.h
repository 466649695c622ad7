/*
 * Drives a headless Chromium or Firefox, which a program starts once. Clicks and keys are real input events.
 * An exception in the page fails the test; in Chromium, so does a logged error or a request for anything but a page.
 */
#pragma once

#include "support/programs.h"

/* For main(): runs the tests in each browser, but in a sanitizer build in one. Those of an absent browser are skipped.
 * $BROWSER_UNDER_TEST may name the only one. */
#define run_in_browsers(tests, setup) browser_run(tests, COUNT_OF(tests), setup)
int browser_run(const struct CMUnitTest *tests, size_t count, CMFixtureFunction setup);

/* Exports a page with these flags, and gives its path. */
#define export_page(...) export_page_with(STRINGS(__VA_ARGS__))
const char *export_page_with(const char *const *flags);

/* Loads a file afresh, in a window of 1200 by 800 pixels. The path may end in a fragment. */
void browser_open(const char *path);
/* The path and fragment of the page's address, once that has caught up. */
const char *browser_address(void);
void browser_reload(void);
void browser_back(void);
void browser_forward(void);
void browser_resize(int width, int height);
/* Writes a PNG, for a person to look at. */
void browser_screenshot(const char *path);

/* The value of a script expression, as text, once the page has drawn what is pending. It sees the document, but not the
 * page's own variables. */
const char *browser_value(const char *expression);
/* The visible text of the elements that match a CSS selector, a line each, with single spaces between its parts. */
const char *browser_text(const char *selector);

/* A point in the first element that matches: `across` is a part of its width, `down` is in pixels. */
struct spot {
	const char *selector;
	double across, down;
};

void browser_click_at(struct spot spot);
#define browser_click(selector) browser_click_at((struct spot){ selector, 0.5, 8 })
void browser_drag(struct spot from, struct spot to);
/* Keys by their names in KeyboardEvent.key, each perhaps after "Shift+". */
#define browser_press(...) browser_press_keys(STRINGS(__VA_ARGS__))
void browser_press_keys(const char *const *keys);
/* Into the field that has the focus. */
void browser_type(const char *text);
/* Takes the option of a <select> that has this text. */
void browser_choose(const char *selector, const char *option);
