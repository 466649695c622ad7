/* What the parts of the page get of a recording that has just been read. They copy what they keep. */
#pragma once

#include "base/interner.h"
#include "base/out.h"
#include "file/recording.h"

/* Zeroed, it is empty. */
struct page_texts {
	struct interner kept;
	struct out draft;
	bool failed;
};

typedef VEC(const char *) text_list;

struct page_input {
	const struct recording *recording;
	const uint32_t *events; /* for each of its events, its index among the collapsed stacks' */
	struct page_texts *texts;
	uint32_t jobs;
	bool all_types;
};

/* The one copy of a text, made valid UTF-8. When memory runs out it is "", and `failed` is set. */
const char *page_keep(struct page_texts *texts, const char *text);
/* The same for what has been written to `draft`, which is emptied. */
const char *page_keep_draft(struct page_texts *texts);
/* The same for each line of `text`, added to a list. */
void page_keep_lines(struct page_texts *texts, struct out *text, text_list *lines);
void page_texts_free(struct page_texts *texts);
