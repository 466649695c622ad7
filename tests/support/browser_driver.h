/* What browser.c needs of each browser. */
#pragma once

#include <yajl/yajl_tree.h>

#include "support/programs.h"

struct point {
	int x, y;
};

struct key {
	const char *name;
	int code;	       /* as in KeyboardEvent.keyCode; 0 for a character */
	const char *webdriver; /* what stands for it there */
};

/* Each call returns when it is done. */
struct browser_driver {
	const char *name, *program;
	void (*start)(const char *program);
	void (*quit)(void);
	void (*load)(const char *url);
	void (*go)(int steps); /* in the history: -1, 1, or 0 to reload */
	void (*resize)(int width, int height);
	const char *(*evaluate)(const char *promise); /* of a string */
	const char *(*screenshot)(void);	      /* in base 64 */
	void (*drag)(struct point from, struct point to);
	void (*press)(struct key key, bool shift);
	void (*type)(const char *text);
};

extern const struct browser_driver chromium_driver, firefox_driver;

/* As a JSON string. */
const char *json_quoted(const char *text);
/* The string at a path of keys, or "". */
const char *json_text_at(yajl_val value, const char *const *path);
