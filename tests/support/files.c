#include "support/files.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"

static struct arena arena;
static char *root;
static pid_t root_owner;

struct arena *test_arena(void)
{
	return &arena;
}

const char *textf(const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;
	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	assert_true(length >= 0);
	return arena_string(&arena, text);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	remove(path);
	return 0;
}

static void remove_root(void)
{
	if (getpid() == root_owner && !getenv("KEEP_TEST_FILES"))
		nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *temp_path(const char *name)
{
	if (!root) {
		root = arena_printf(&arena, "%s/perfsift-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
		assert_non_null(mkdtemp(root));
		root_owner = getpid();
		atexit(remove_root);
	}
	char *path = arena_printf(&arena, "%s/%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

const char *temp_directory(void)
{
	static unsigned made;
	const char *path = temp_path(textf("directory%u", made++));
	assert_int_equal(mkdir(path, 0700), 0);
	return path;
}

const char *fixture_path(const char *name)
{
	return textf("%s/%s", TESTS_DIR, name);
}

const char *write_bytes(const char *path, struct span bytes)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || !write_fully(fd, bytes.data, bytes.size))
		fail_msg("cannot write %s", path);
	return path;
}

const char *write_text(const char *path, const char *text)
{
	return write_bytes(path, (struct span){ (const uint8_t *)text, strlen(text) });
}

struct span read_bytes(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status = { 0 };
	if (fd < 0 || fstat(fd, &status) != 0)
		fail_msg("cannot read %s", path);
	size_t size = (size_t)status.st_size;
	uint8_t *data = arena_zeroed(&arena, size + 1, 1);
	assert_int_equal(read_fully_at(fd, data, size, 0), size);
	return (struct span){ data, size };
}

const char *read_text(const char *path)
{
	return (const char *)read_bytes(path).data;
}

size_t count_occurrences(const char *text, const char *part)
{
	size_t count = 0, length = strlen(part);
	for (; *text; text++)
		count += *text == *part && strncmp(text, part, length) == 0;
	return count;
}

const char *squeeze(const char *text)
{
	char *result = arena_string(&arena, text), *end = result;
	for (bool blank = false; *text; text++) {
		if (*text == ' ' || *text == '\t') {
			blank = true;
			continue;
		}
		if (blank && *text != '\n' && end > result && end[-1] != '\n')
			*end++ = ' ';
		*end++ = *text;
		blank = false;
	}
	*end = '\0';
	return result;
}

const char *without_comments(const char *text)
{
	char *result = arena_string(&arena, text), *end = result;
	while (*text) {
		const char *newline = strchrnul(text, '\n');
		size_t length = (size_t)(newline - text) + (*newline == '\n');
		if (*text != '#' && *text != '\n')
			end = mempcpy(end, text, length);
		text += length;
	}
	*end = '\0';
	return result;
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
	if (!!strstr(text, part) == wanted)
		return;
	fprintf(stderr, "ERROR: \"%s\" is %s:\n%.4000s\n", part, wanted ? "missing from" : "not wanted in", text);
	_fail(file, line);
}

void check_text(const char *actual, const char *expected, const char *file, int line)
{
	if (same_text(actual, expected))
		return;
	size_t start = 0, number = 1;
	for (size_t at = 0; actual[at] == expected[at]; at++) {
		if (actual[at] == '\n') {
			start = at + 1;
			number++;
		}
	}
	fprintf(stderr, "ERROR: the texts differ from line %zu on.\n--- expected\n%.600s\n--- actual\n%.600s\n", number,
		expected + start, actual + start);
	_fail(file, line);
}
