/* Names as compilers write them, and as people read and type them. */
#include "support/functions.h"
#include "symbols/lookup.h"
#include "symbols/names/brief.h"
#include "symbols/names/demangle.h"

static const char *readable(const char *name)
{
	AUTO_FREE char *text = NULL;
	assert_true(demangle(&(struct demangler){ 0 }, name, &text));
	return textf("%s", text ?: name);
}

TEST(java_methods_read_as_java)
{
	assert_text(readable("Lshop/Basket;total(Ljava/lang/String;I)I"), "shop.Basket.total(java.lang.String, int)");
	assert_text(readable("La/B$C;<init>([[IJZ[La/B;)V"), "a.B$C.<init>(int[][], long, boolean, a.B[])");
	static const char *const others[] = { "Lookup",	  "La/B;c",	"La/B;c(", "La/B;c(Q)V",
					      "La/B;c()", "La/B;c()VV", "L;(La" };
	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_text(readable(others[i]), others[i]);
}

TEST(rust_names_keep_their_letters)
{
	assert_text(readable("_ZN4shop13gr$uf6$$udf$e17h0f1e2d3c4b5a6978E"), "shop::größe");
	assert_text(readable("_ZN40_$LT$$u6570$..$u1d538$$u20$as$u20$x$GT$_1f17h0f1e2d3c4b5a6978E"),
		    "<数::𝔸 as x>_::f");
}

static struct outcome name_of_function(const char *symbol)
{
	const char *program = assemble(FUNCTION("f"), "-static");
	uint64_t ip = elf_symbol_address(program, "f");
	tool_output("objcopy", "--redefine-sym", textf("f=%s", symbol), program);
	struct builder *builder = start_recording();
	build_program(builder, PID, program, 0);
	sample_at(builder, WORDS(ip));
	return names_in(builder_save(builder, AS_FILE));
}

/* The names are clang 19's, and the texts c++filt's of LLVM 19. */
TEST(concepts_and_explicit_objects_are_read)
{
	need_tool("llvm-cxxfilt-19");
	static const char *const names[] = { "_Z5twiceITk8integraliET_S0_", "_ZNH1S3getERS_", "_Z1fIiEvT_Q1CIS0_E" };
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *wanted = tool_output("llvm-cxxfilt-19", names[i]);
		assert_lacks(wanted, "_Z");
		assert_text(name_of_function(names[i]).out, textf("%.*s+0x0\n", (int)strlen(wanted) - 1, wanted));
	}
}

TEST(a_new_name_that_stands_for_terabytes_stays_raw)
{
#if SANITIZED
	skip_because("a sanitizer's allocator cannot bound it");
#endif
	const char *name = "_ZNH1S1fE1AIS_S_E";
	for (int part = '1'; part <= 'Z'; part = part == '9' ? 'A' : part + 1)
		name = textf("%sS0_IS%c_S%c_E", name, part, part);
	assert_text(name_of_function(name).out, textf("%s+0x0\n", name));
}

TEST(brief_names_leave_out_types)
{
	static const char *const cases[][2] = {
		{ "main", "main" },
		{ "State::AddIn(Edge*, StringPiece, unsigned long)", "State::AddIn" },
		{ "std::pair<int, int> ns::find<std::less<int> >(int (*)(char)) const", "ns::find<…>" },
		{ "(anonymous namespace)::Heap::operator<(Heap const&) const",
		  "(anonymous namespace)::Heap::operator<" },
		{ "Box::operator()(int) const [clone .cold]", "Box::operator() [clone .cold]" },
		{ "run(int)::{lambda(long)#1}::operator()(long) const", "run::{lambda#1}::operator()" },
		{ "void f<int>(int) requires C<int>", "f<…>" },
		{ "<T as core::fmt::Debug>::fmt", "<T as core::fmt::Debug>::fmt" },
		{ "main.(*Tree).insert", "main.(*Tree).insert" },
		{ "a::b<c", "a::b<c" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO(out_free) struct out brief = { 0 };
		print_brief_name(&brief, cases[i][0], "…");
		assert_text(out_string(&brief), cases[i][1]);
	}
}

TEST(any_text_has_a_brief_form_and_matches_itself)
{
	static const char *const parts[] = { "a",	 "::",	   "<", ">", "(", ")",	" ",
					     "operator", " const", "[", "]", "&", "->", "." };
	for (uint64_t round = 0, seed = 1; round < 20000; round++) {
		AUTO(out_free) struct out name = { 0 }, bare = { 0 };
		for (uint64_t left = round % 12; left; left--)
			out_text(&name, parts[next_random(&seed) % COUNT_OF(parts)]);
		print_bare_name(&bare, out_string(&name));
		assert_true(bare.size <= name.size);
		assert_int_equal(match_name(out_string(&name), out_string(&name)), NAME_EQUAL);
	}
}

static const char *root;

static const char *record_functions(void)
{
	struct builder *builder = start_recording();
	root = build_functions(builder, PID,
			       STRINGS("State::AddIn(Edge*)", "State::AddIn(Node*, int)",
				       "bool ns::Map<int>::find<char>(char) const", "find",
				       "State::name[abi:cxx11]() const"));
	for (uint32_t i = 0; i < 5; i++)
		build_sample(builder, 0, .pid = PID, .ip = IN_FUNCTION(i), .period = 5 - i);
	return builder_save(builder, AS_FILE);
}

TEST(a_filter_takes_a_name_without_its_types)
{
	const char *path = record_functions();
	struct outcome run = names_in(path, "--symfs", root, "-S", "State::AddIn");
	assert_text(run.out, "State::AddIn(Edge*)+0x10\nState::AddIn(Node*, int)+0x10\n");
	assert_contains(run.err, "'State::AddIn' stands for 2 names");
	assert_contains(run.err, "  State::AddIn(Node*, int)\n");
	assert_contains(report_rows("-i", path, "--symfs", root, "-S", "State::AddIn"), "[.] State::AddIn(Edge*)");
	assert_text(names_in(path, "--symfs", root, "-S", "State::AddIn(Edge*)").out, "State::AddIn(Edge*)+0x10\n");
	assert_text(names_in(path, "--symfs", root, "-S", "find").out, "find+0x10\n");
	run = names_in(path, "--symfs", root, "-S", "Map::find,State::name");
	assert_text(run.out, "bool ns::Map<int>::find<char>(char) const+0x10\nState::name[abi:cxx11]() const+0x10\n");
	assert_text(run.err, "");
}

TEST(a_filter_that_matches_nothing_gives_the_nearest_names)
{
	const char *path = record_functions();
	assert_contains(names_in(path, "--symfs", root, "-S", "adin").err,
			"--symbols 'adin' matches no sampled function; did you mean 'State::AddIn'?");
	assert_contains(names_in(path, "--symfs", root, "--comms", "Demo").err, "did you mean 'demo'?");
	assert_contains(names_in(path, "--symfs", root, "--dsos", "qqqq").err, "--dsos 'qqqq' matches no binary\n");
}

TEST(short_names_of_operators_and_of_other_languages)
{
	static const char *const cases[][2] = {
		{ "ns::Box<int>::operator()(int)", "Box::operator()" },
		{ "ns::Box<int>::operator<(ns::Box<int> const&) const", "Box::operator<" },
		{ "ns::Box<int>::operator<=>(int)", "Box::operator<=>" },
		{ "ns::(anonymous namespace)::hidden(int)", "ns::hidden" },
		{ "decltype (({parm#1}>{parm#1})) ns::greater<int>(int)", "ns::greater" },
		{ "<r::Point<r::main::{closure#0}>>::own::<3>", "Point::own" },
		{ "<r::Point<[u8; 3]> as r::Walk>::go", "Point::go" },
		{ "main.(*T[go.shape.int]).Sum", "main.(*T).Sum" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_true(match_name(cases[i][0], cases[i][1]) != NAME_DIFFERS);
	assert_int_equal(match_name("ns::Box<int>::operator<<(int)", "Box::operator<"), NAME_DIFFERS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(java_methods_read_as_java),
		cmocka_unit_test(rust_names_keep_their_letters),
		cmocka_unit_test(concepts_and_explicit_objects_are_read),
		cmocka_unit_test(a_new_name_that_stands_for_terabytes_stays_raw),
		cmocka_unit_test(brief_names_leave_out_types),
		cmocka_unit_test(any_text_has_a_brief_form_and_matches_itself),
		cmocka_unit_test(a_filter_takes_a_name_without_its_types),
		cmocka_unit_test(a_filter_that_matches_nothing_gives_the_nearest_names),
		cmocka_unit_test(short_names_of_operators_and_of_other_languages),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
