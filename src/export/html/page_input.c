#include "export/html/page_input.h"

const char *page_keep(struct page_texts *texts, const char *text)
{
	AUTO(out_free) struct out valid = { 0 };
	out_unicode_name(&valid, text);
	const char *copy = intern_string(&texts->kept, out_string(&valid));
	texts->failed |= !copy || valid.failure;
	return copy ?: "";
}

const char *page_keep_draft(struct page_texts *texts)
{
	const char *copy = page_keep(texts, out_string(&texts->draft));
	texts->failed |= texts->draft.failure != 0;
	texts->draft.size = 0;
	return copy;
}

void page_keep_lines(struct page_texts *texts, struct out *text, text_list *lines)
{
	for (const char *line = out_string(text), *end; (end = strchr(line, '\n')); line = end + 1) {
		out_bytes(&texts->draft, line, (size_t)(end - line));
		const char *kept = page_keep_draft(texts);
		texts->failed |= !vec_append(lines, kept);
	}
	texts->failed |= text->failure != 0;
}

void page_texts_free(struct page_texts *texts)
{
	interner_free(&texts->kept);
	out_free(&texts->draft);
}
