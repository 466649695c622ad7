/*
 * Drives one headless Chromium through its DevTools protocol, over pipes. Clicks and keys are real input events.
 * An exception, a logged error or a request for anything but the page itself fails the test.
 */
#pragma once

#include "support/programs.h"

/* Skips the test without Chromium, and in a sanitizer build, which could learn nothing more from it. */
void chromium_open(const char *path);
/* For a group's teardown. */
int chromium_quit(void **state);

/* The value of a script expression, as text, once the page has drawn what is pending. */
const char *chromium_value(const char *expression);
/* The visible text of the elements that match a CSS selector, a line each, with single spaces between its parts. */
const char *chromium_text(const char *selector);

/* A point in the first element that matches: `across` is a part of its width, `down` is in pixels. */
struct spot {
	const char *selector;
	double across, down;
};

void chromium_click_at(struct spot spot);
#define chromium_click(selector) chromium_click_at((struct spot){ selector, 0.5, 8 })
void chromium_drag(struct spot from, struct spot to);
/* Keys by their names in KeyboardEvent.key. */
#define chromium_press(...) chromium_press_keys(STRINGS(__VA_ARGS__))
void chromium_press_keys(const char *const *keys);
/* Into the field that has the focus. */
void chromium_type(const char *text);
