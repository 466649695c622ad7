/* The browser's views of memory accesses, instructions and data types, against the text of the same commands. */
#include <inttypes.h>

#include "support/builder.h"
#include "support/functions.h"
#include "support/terminal.h"

#define WORDCOUNT_DATA fixture_path("../examples/wordcount.data")
#define WORDCOUNT_ROOT fixture_path("../examples/symfs")

TEST(memory_reports_browse)
{
	static const char flags[] = "-i \"$0\" -F overhead,sample,op,mem -s mem";
	const char *path = fixture_path("spe/neoverse-n1.data");
	const char *text = squeeze(without_comments(
		output_of((struct command){ .argv = STRINGS("sh", "-c", textf("\"$1\" mem report --itrace=M %s", flags),
							    path, PERFSIFT_PROGRAM) })));
	assert_contains(text, "L1");
	terminal_start(160, 24, textf("sh -c '\"$P\" mem report --itrace=M %s' '%s'", flags, path));
	await_screen("Total weight: ");
	await_screen(text);
	await_screen("- Mem Op -");
	press("q");
	await_shell(0);
}

/* The percentage and the address of the instruction with this rank in the text of `annotate`. */
static const char *hot_instruction(const char *text, int rank)
{
	double ceiling = 101, best = 0;
	uint64_t address = 0;
	for (; rank; rank--, ceiling = best) {
		best = 0;
		for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
			char *end;
			double percent = strtod(line, &end);
			if (starts_with(end, " : ") && percent < ceiling && percent > best) {
				best = percent;
				address = strtoull(end + 3, NULL, 16);
			}
		}
	}
	assert_true(best > 0);
	return textf("%.2f │ %" PRIx64 " ", best, address);
}

TEST(annotation_opens_at_the_hottest_instruction)
{
	const char *text =
		perfsift_output("annotate", "--stdio", "-i", WORDCOUNT_DATA, "--symfs", WORDCOUNT_ROOT, "find_word");
	terminal_start(100, 12,
		       textf("\"$P\" report --no-children -i '%s' --symfs '%s'", WORDCOUNT_DATA, WORDCOUNT_ROOT));
	await_screen("[.] find_word");
	press("a");
	await_screen("Annotation of find_word\nPercent │ 60 samples of cpu-clock:u in wordcount\n");
	await_highlight(hot_instruction(text, 1));
	press("Tab");
	await_highlight(hot_instruction(text, 2));
	press("Tab", "Tab", "BTab");
	await_highlight(hot_instruction(text, 3));
	press("s", "End", "H");
	await_highlight(hot_instruction(text, 1));
	press("t");
	await_highlight("27 │");
	press("Enter");
	await_highlight("0x10(%rdi)");
	press("q", "/", "count_words", "Enter", "a");
	await_screen("Annotation of count_words\n");
	press("/", "<count_word>", "Enter", "Enter");
	await_screen("Annotation of count_word\n");
	press("Escape");
	await_highlight("<count_word>");
	press("C-c");
	await_shell(0);

	terminal_start(
		100, 12,
		textf("\"$P\" report -i '%s' -i '%s' --symfs '%s'", WORDCOUNT_DATA, WORDCOUNT_DATA, WORDCOUNT_ROOT));
	await_screen("Samples: 384 ");
	press("a");
	await_screen("annotation needs a single recording");
	press("q", "q");
	await_shell(0);
}

TEST(data_types_browse_and_show_their_members)
{
	const char *rows = perfsift_output("report", "-i", WORDCOUNT_DATA, "--symfs", WORDCOUNT_ROOT, "--no-children",
					   "-g", "none", "-s", "typeoff");
	assert_contains(rows, "struct word +");
	terminal_start(120, 30,
		       textf("\"$P\" report -i '%s' --symfs '%s' --no-children -g none -s typeoff", WORDCOUNT_DATA,
			     WORDCOUNT_ROOT));
	await_screen(squeeze(without_comments(rows)));
	press("/", "struct word +", "Enter", "a");
	await_screen("\n100.00 0 0x18 struct word {\n");
	await_screen(" 0x8 0x4 uint32_t length;\n");
	press("q", "q");
	await_shell(0);
}

TEST(a_long_name_keeps_its_last_part)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	const char *root = build_functions(
		b, 7,
		STRINGS("std::_Hashtable<StringPiece, std::pair<StringPiece const, Node*>, std::allocator<int> "
			">::find(StringPiece const&)",
			"a_namespace_with_a_long_name::and_another_one_inside_it::AndAClassOfSomeLength::method(int)"));
	build_sample(b, 0, .pid = 7, .ip = IN_FUNCTION(0));
	build_sample(b, 0, .pid = 7, .ip = IN_FUNCTION(1));
	terminal_start(60, 10, textf("\"$P\" report -s sym -i '%s' --symfs '%s'", builder_save(b, AS_FILE), root));
	await_screen("[.] std::_Hashtable<…>::find");
	await_screen("[.] …::AndAClassOfSomeLength::method");
	press("q");
	await_shell(0);
}

TEST(annotate_browses_functions_and_layouts)
{
	const char *input = textf("-i '%s' --symfs '%s'", WORDCOUNT_DATA, WORDCOUNT_ROOT);
	terminal_start(100, 20, textf("\"$P\" annotate --tui %s find_word", input));
	await_screen("# struct word +0x8 (length)");
	press("q");
	await_shell(0);
	terminal_start(100, 20, textf("\"$P\" report --no-children -s type %s", input));
	await_screen("struct word");
	press("/", "struct word", "Enter", "l");
	await_screen("Cost Reads Writes Offset Size Member\ncache line 0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_reports_browse),
		cmocka_unit_test(annotation_opens_at_the_hottest_instruction),
		cmocka_unit_test(data_types_browse_and_show_their_members),
		cmocka_unit_test(a_long_name_keeps_its_last_part),
		cmocka_unit_test(annotate_browses_functions_and_layouts),
	};
	return cmocka_run_group_tests(tests, NULL, terminal_teardown);
}
