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

struct page_options {
	bool with_arguments; /* of the recorder and its command, which may hold passwords */
	bool all_types;	     /* also of binaries whose debug information takes many seconds to analyse */
	bool with_source;    /* the text of the lines */
	const char *symfs;   /* where source files may be too; or NULL */
};

struct page_input {
	const struct recording *recording;
	const struct page_options *options;
	struct page_texts *texts;
	uint32_t jobs;
	bool inlines;	   /* the stacks have inlined calls */
	uint64_t duration; /* of its samples */
};

/* The one copy of a text, made valid UTF-8. When memory runs out it is "", and `failed` is set. */
const char *page_keep(struct page_texts *texts, const char *text);
/* The same for what has been written to `draft`, which is emptied. */
const char *page_keep_draft(struct page_texts *texts);
/* The same for each line of `text`, added to a list. */
void page_keep_lines(struct page_texts *texts, struct out *text, text_list *lines);
void page_texts_free(struct page_texts *texts);
