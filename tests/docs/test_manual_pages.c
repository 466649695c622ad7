/* The manual's links lead somewhere, and its generated pages are current. */
#include <ctype.h>
#include <unistd.h>

#include "support/manual.h"

/* As GitHub makes it. */
static const char *anchor_of(const char *heading)
{
	char *anchor = (char *)textf("%s", heading), *end = anchor;
	for (const char *at = heading + strspn(heading, "#") + 1; *at; at++)
		if (isalnum((unsigned char)*at) || strchr(" -_", *at))
			*end++ = (char)(*at == ' ' ? '-' : tolower(*at));
	*end = '\0';
	return anchor;
}

static bool is_same_file(const char *a, const char *b)
{
	char real_a[PATH_MAX], real_b[PATH_MAX];
	return realpath(a, real_a) && realpath(b, real_b) && same_text(real_a, real_b);
}

static bool has_anchor(const struct manual_page *page, const char *path, const char *anchor)
{
	while (page->name && !is_same_file(page->path, path))
		page++;
	for (const struct page_line *line = page->lines; page->name && line < page->lines + page->count; line++)
		if (!line->fence && line->text[0] == '#' && same_text(anchor_of(line->text), anchor))
			return true;
	return false;
}

static bool resolves(const struct manual_page *pages, const struct manual_page *from, const char *link)
{
	int length = (int)strcspn(link, "#"), folder = (int)(strrchr(from->path, '/') - from->path);
	const char *path = length ? textf("%.*s/%.*s", folder, from->path, length, link) : from->path;
	return link[length] ? has_anchor(pages, path, link + length + 1) : access(path, F_OK) == 0;
}

TEST(every_link_and_anchor_resolves)
{
	const struct manual_page *pages = manual_pages();
	const char *broken = "";
	size_t count = 0;
	for (const struct manual_page *page = pages; page->name; page++)
		for (size_t i = 0; i < page->count; i++)
			for (const char *at = page->lines[i].text; !page->lines[i].fence && (at = strstr(at, "]("));) {
				at += strlen("](");
				const char *link = textf("%.*s", (int)strcspn(at, ")"), at);
				count++;
				if (!starts_with(link, "https://") && !resolves(pages, page, link))
					broken = textf("%s%s:%zu: %s\n", broken, page->name, i + 1, link);
			}
	assert_true(count > 100);
	if (*broken)
		fail_msg("these links lead nowhere:\n%s", broken);
}

TEST(the_index_has_every_page)
{
	const char *index = read_text(fixture_path("../docs/README.md"));
	for (const struct manual_page *page = manual_pages(); page->name; page++)
		if (starts_with(page->name, "docs/") && !same_text(page->name, "docs/README.md"))
			assert_contains(index, textf("](%s)", page->name + strlen("docs/")));
}

TEST(the_generated_pages_are_current)
{
	const char *directory = temp_directory();
	tool_output("python3", fixture_path("../packaging/make-reference"), PERFSIFT_PROGRAM, directory);
	for (const char *const *name = STRINGS("commands.md", "missing-flags.md"); *name; name++)
		if (!same_text(read_text(textf("%s/%s", directory, *name)),
			       read_text(fixture_path(textf("../docs/reference/%s", *name)))))
			fail_msg("docs/reference/%s is out of date; run `make reference`", *name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_link_and_anchor_resolves),
		cmocka_unit_test(the_index_has_every_page),
		cmocka_unit_test(the_generated_pages_are_current),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
