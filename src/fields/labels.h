/* The texts of a profile, one copy of each, so that rows and call trees hold and compare small numbers. */
#pragma once

#include "base/interner.h"
#include "base/out.h"
#include "base/parallel.h"
#include "resolve/visit.h"

struct label {
	const char *text; /* control characters are escaped; hidden bytes may follow its NUL */
	uint32_t size;	  /* of the text */
	uint32_t full_size;
	/* Of one of the frames that have this label, or NULL. */
	struct object *object;
	const struct symbol *symbol;
	bool inlined;
};

/* Ids start at 1 and vary between runs, so never order by them. */
enum { NO_LABEL };

struct labels {
	pthread_mutex_t lock;
	struct interner texts;
	VEC(const struct label *) list; /* they never move, as the browser of a live profile keeps some */
	struct label *spare;
	struct arena arena;
};

#define LABELS_EMPTY                                                                                                   \
	{                                                                                                              \
		.lock = BUSY_LOCK                                                                                      \
	}

/*
 * The id of the label in `text`, which is emptied. Equal texts of different `kind` stay apart. `frame` may be NULL.
 * Any thread may call this. NO_LABEL when memory runs out.
 */
uint32_t labels_add(struct labels *labels, uint8_t kind, struct out *text, const struct frame *frame);

/* Not while another thread adds labels. */
static inline const struct label *label_at(const struct labels *labels, uint32_t id)
{
	return id == NO_LABEL ? NULL : labels->list.items[id - 1];
}

/* As in perf, the mark after an inlined function's name does not count towards the width of a column. */
static inline uint32_t inlined_mark_size(const struct label *label)
{
	return label->inlined ? sizeof " (inlined)" - 1 : 0;
}

/* Orders by the bytes from `start` on, hidden ones included. */
int labels_compare(const struct label *a, const struct label *b, uint32_t start);
void labels_free(struct labels *labels);
