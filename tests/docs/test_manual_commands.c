/*
 * Runs the manual's commands. Each `sh` or `console` block gets a folder of its own, where its lines that call perfsift
 * must succeed. A word after the language, as in "sh spe", says what perf.data holds; see support/stock.c. In a
 * `console` block the lines below a command must be in its output.
 *
 * A line that starts with sudo, or whose comment starts with "needs", is never run. Only its flags are checked.
 */
#include "support/manual.h"
#include "support/stock.h"
#include "support/subject.h"

#include "cli/flags.h"

struct block {
	const struct manual_page *page;
	size_t first;
};

enum { MOST_BLOCKS = 256, MOST_WORDS = 64 };

struct call {
	const char *command, *subcommand; /* the latter may be NULL */
	const char *flags[MOST_WORDS];	  /* ends with NULL; without their values, if those are words of their own */
	bool names_app;
};

static bool is_command(const char *first, const char *second)
{
	static const char *listing;
	listing = listing ?: perfsift_output("--help");
	return strstr(listing, textf("\n  %s %s  ", first, second));
}

/* Reads the next call of perfsift in a line, up to the command that it runs. False if there is none. */
static bool next_call(char **rest, struct call *call)
{
	const char *word;
	do {
		word = strsep(rest, " ");
		if (!word || same_text(word, "#"))
			return false;
	} while (!lists_word("perfsift build/perfsift", word));
	*call = (struct call){ .command = strsep(rest, " ") };
	for (size_t count = 0; (word = strsep(rest, " ")) && count + 1 < MOST_WORDS;) {
		call->names_app = strstr(word, "./app");
		if (same_text(word, "#"))
			*rest = NULL;
		if (call->names_app || lists_word("| && #", word))
			break;
		if (same_text(word, "--")) {
			call->names_app = *rest && starts_with(*rest, "./app");
			break;
		}
		if (word[0] == '-' && word[1])
			call->flags[count++] = word;
		else if (word[0] && !count && !call->subcommand && is_command(call->command, word))
			call->subcommand = word;
	}
	return call->command;
}

/* Each flag alone, without operands and before --help, which it may take for its value. So nothing can start. */
static void parse_only(const struct call *call, const char *place)
{
	for (const char *const *flag = call->flags; *flag; flag++) {
		struct outcome outcome =
			call->subcommand ? run_perfsift(call->command, call->subcommand, *flag, "--help", "--help")
					 : run_perfsift(call->command, *flag, "--help", "--help");
		if (outcome.status != 0 || !starts_with(outcome.out, "Usage: "))
			fail_msg("%s\n%s", place, outcome.err);
	}
	if (!call->flags[0])
		perfsift_output("help", call->command, call->subcommand);
}

static bool measures(const struct call *call)
{
	return lists_word("record stat top", call->subcommand ?: call->command);
}

/* Whether it keeps to its folder and to the program there, whatever rights it has. */
static bool is_harmless(const struct call *call, const char *line)
{
	if (strstr(line, "--debuginfod") || strstr(line, "script record"))
		return false;
	if (!measures(call))
		return true;
	for (const char *const *flag = call->flags; *flag; flag++)
		if (!lists_word("-g -o -F -r --call-graph --unwind --latency --off-cpu --compare", *flag))
			return false;
	return call->names_app && !call->subcommand;
}

/* Gives false for a line that is not to be run. */
static bool check_calls(const char *line, const char *place)
{
	bool marked = starts_with(line, "sudo ") || strstr(line, "# needs "), any = false;
	char *rest = (char *)textf("%s", line);
	for (struct call call; next_call(&rest, &call); any = true) {
		if (marked)
			parse_only(&call, place);
		else if (!is_harmless(&call, line))
			fail_msg("%s\nis not run by the tests; say what it \"# needs\"", place);
		else if (measures(&call))
			subject();
	}
	return any && !marked;
}

/* Gives standard output and standard error. */
static const char *run_line(const char *line, const char *folder, const char *place)
{
	struct outcome outcome = run_command(
		(struct command){ STRINGS("bash", "-o", "pipefail", "-c", textf("exec </dev/null; %s", line)),
				  STRINGS(textf("PATH=%s/bin:%s", folder, getenv("PATH")), textf("HOME=%s", folder),
					  "PERF_CONFIG=/dev/null"),
				  folder });
	if (outcome.status != 0)
		fail_msg("%s\nhas exit status %d:\n%s", place, outcome.status, outcome.err);
	return squeeze(textf("%s%s", outcome.out, outcome.err));
}

static void the_block_works(void **state)
{
	const struct block *block = *state;
	const struct manual_page *page = block->page;
	const char *fence = page->lines[block->first].fence, *kind = strchrnul(fence, ' ');
	const char *folder = NULL, *output = NULL;
	bool transcript = starts_with(fence, "console");
	for (size_t i = block->first; i < page->count && page->lines[i].fence; i++) {
		const char *line = page->lines[i].text, *place = textf("%s:%zu: %s", page->name, i + 1, line);
		if (transcript && !starts_with(line, "$ ")) {
			if (output && !strstr(output, squeeze(line)))
				fail_msg("%s\nis not in the output:\n%s", place, output);
			continue;
		}
		line += transcript ? strlen("$ ") : 0;
		output = NULL;
		if (check_calls(line, place)) {
			folder = folder ?: stocked_folder(kind + (*kind == ' '));
			output = run_line(line, folder, place);
		}
	}
}

static bool is_shell(const char *fence)
{
	return fence && lists_word("sh console", textf("%.*s", (int)strcspn(fence, " "), fence));
}

TEST(no_command_stands_outside_a_shell_block)
{
	for (const struct manual_page *page = manual_pages(); page->name; page++)
		for (size_t i = 0; i < page->count; i++) {
			const struct page_line *line = &page->lines[i];
			if (!is_shell(line->fence) &&
			    starts_with(line->text, line->fence ? "perfsift " : "    perfsift "))
				fail_msg("%s:%zu: put this command in an `sh` block", page->name, i + 1);
		}
}

TEST(the_examples_in_the_help_have_known_flags)
{
	size_t count = 0;
	const char *at = read_text(fixture_path("../docs/reference/commands.md"));
	for (struct call call; (at = strstr(at, "\n  perfsift ")); count++) {
		at += strlen("\n  ");
		const char *line = textf("%.*s", (int)strcspn(at, "\n"), at), *comment = strstr(line, "  ");
		char *rest = (char *)textf("%.*s", comment ? (int)(comment - line) : INT_MAX, line);
		assert_true(next_call(&rest, &call));
		parse_only(&call, line);
	}
	assert_true(count > 20);
}

TEST(what_reaches_beyond_the_folder_is_told_apart)
{
	const char *const *lines = STRINGS("perfsift record -a ./app", "perfsift record -g -p 1 ./app", "perfsift top",
					   "perfsift stat", "perfsift record -e sched:sched_switch ./app",
					   "perfsift sched record ./app", "perfsift report --debuginfod");
	for (struct call call; *lines; lines++) {
		char *rest = (char *)textf("%s", *lines);
		assert_true(next_call(&rest, &call));
		assert_false(is_harmless(&call, *lines));
	}
}

int main(void)
{
	static struct block blocks[MOST_BLOCKS];
	static struct CMUnitTest tests[MOST_BLOCKS] = {
		cmocka_unit_test(no_command_stands_outside_a_shell_block),
		cmocka_unit_test(the_examples_in_the_help_have_known_flags),
		cmocka_unit_test(what_reaches_beyond_the_folder_is_told_apart),
	};
	size_t count = 0;
	while (tests[count].name)
		count++;
	for (const struct manual_page *page = manual_pages(); page->name; page++)
		for (size_t i = 0; i < page->count; i++) {
			if (!page->lines[i].starts_block || !is_shell(page->lines[i].fence))
				continue;
			assert_true(count < MOST_BLOCKS);
			blocks[count] = (struct block){ page, i };
			tests[count] = (struct CMUnitTest){ textf("%s:%zu", page->name, i), the_block_works,
							    .initial_state = &blocks[count] };
			count++;
		}
	return _cmocka_run_group_tests("manual", tests, count, NULL, NULL);
}
