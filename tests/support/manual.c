#include "support/manual.h"

#include <glob.h>

static struct manual_page read_page(const char *path)
{
	const char *name = path + strlen(fixture_path("../"));
	char *rest = (char *)textf("%s", read_text(path));
	struct manual_page page = { .name = name + (starts_with(name, "./") ? 2 : 0), .path = path };
	page.lines = arena_array(test_arena(), struct page_line, count_occurrences(rest, "\n") + 1);
	const char *fence = NULL;
	bool opened = false;
	for (const char *text; (text = strsep(&rest, "\n"));) {
		bool is_fence = starts_with(text, "```");
		page.lines[page.count++] =
			is_fence ? (struct page_line){ "" } : (struct page_line){ text, fence, opened };
		if (is_fence)
			fence = fence ? NULL : text + strlen("```");
		opened = is_fence && fence;
	}
	return page;
}

const struct manual_page *manual_pages(void)
{
	glob_t found;
	assert_int_equal(glob(fixture_path("../{.,examples,docs,docs/*}/*.md"), GLOB_BRACE, NULL, &found), 0);
	struct manual_page *pages = arena_array(test_arena(), struct manual_page, found.gl_pathc + 1);
	for (size_t i = 0; i < found.gl_pathc; i++)
		pages[i] = read_page(textf("%s", found.gl_pathv[i]));
	pages[found.gl_pathc] = (struct manual_page){ 0 };
	globfree(&found);
	return pages;
}
