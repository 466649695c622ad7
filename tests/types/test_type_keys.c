/* The sort keys type, typeoff and typecln, where the binary is found, and what happens when it is of no use. */
#include "support/builder.h"
#include "symbols/elf/image.h"

static const char source[] =
	"struct head { int kind; struct head *link; };\n"
	"struct long_body { struct head head; long length; };\n"
	"struct wide_body { struct head head; long width; };\n"
	"struct cell { long key; char pad[64]; unsigned a : 3, b : 5; union { long x, y; } twin; };\n"
	"struct long_body one; struct wide_body other; extern struct head imported;\n"
	"void *use(void) { return &imported; }\n"
	"#define AT(name, code) __asm__ volatile(#name \": \" code);\n"
	"void f(struct cell *c, struct head *h, long *n) {\n"
	"	AT(key, \"mov (%rdi),%rax\") AT(twin, \"mov 80(%rdi),%rax\") AT(bit, \"testb $8,72(%rdi)\")\n"
	"	AT(any_bit, \"cmpb $0,72(%rdi)\") AT(padding, \"movl $0,4(%rsi)\") AT(cast, \"mov 16(%rsi),%rax\")\n"
	"	AT(scalar, \"mov 24(%rdx),%rax\") AT(push, \"push %rax\") AT(sum, \"add %rax,%rax\")\n"
	"	AT(entry, \"mov imported@GOTPCREL(%rip),%rax\") AT(import, \"mov 8(%rax),%rax\")\n"
	"}\n";

static const char *library(void)
{
	static const char *path;
	return path = path ? path
			   : compile("x86_64-linux-gnu-gcc", "cells.c", source, "-O2", "-g", "-fPIC", "-shared",
				     "-nostdlib");
}

/* The nth label gets n samples, each of weight 10. */
static const char *recording(const char *binary, const char *const *labels)
{
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .flags = PRECISE,
		    .sample_type = USUAL_FIELDS | SAMPLE_ADDR | SAMPLE_WEIGHT | SAMPLE_DATA_SRC);
	build_program(builder, 7, binary, 0x10000);
	for (size_t i = 0; labels[i]; i++)
		for (size_t j = 0; j <= i; j++)
			build_sample(builder, 0, .pid = 7, .ip = 0x10000 + elf_symbol_address(library(), labels[i]),
				     .weight = 10);
	return builder_save(builder, AS_FILE);
}

#define rows(path, ...) squeeze(without_comments(perfsift_output("report", "-i", path, __VA_ARGS__)))

/* The layout is perf's: columns do not grow, and the last is not padded. */
TEST(the_keys_print_as_in_perf)
{
	const char *path = recording(library(), STRINGS("sum", "push", "scalar", "bit"));
	assert_contains(perfsift_output("report", "-i", path, "-s", "type,typeoff,typecln"),
			"# Overhead  Data Type  Data Type Offset  Data Type Cacheline\n"
			"# ........  .........  ................  ...................\n"
			"#\n"
			"    40.00%  struct cell  struct cell +0x48 (b:5)  struct cell: cache-line 1\n"
			"    30.00%  long int   long int n[]      long int: cache-line 0\n"
			"    20.00%  (stack operation)  (stack operation)  (stack operation): cache-line 0\n"
			"    10.00%  (unknown)  (unknown)         (unknown): cache-line 0\n");
}

TEST(offsets_nest_under_their_type)
{
	assert_text(rows(recording(library(), STRINGS("key", "sum", "bit")), "-H", "-s", "type,typeoff"),
		    "66.67% struct cell\n50.00% struct cell +0x48 (b:5)\n16.67% struct cell +0 (key)\n"
		    "33.33% (unknown)\n33.33% (unknown)\n");
}

TEST(memory_mode_sums_latency_by_member)
{
	assert_text(rows(recording(library(), STRINGS("key", "bit", "key")), "--mem-mode", "-s", "typeoff", "-F",
			 "period,typeoff"),
		    "40 struct cell +0 (key)\n20 struct cell +0x48 (b:5)\n");
}

TEST(what_cannot_be_told_apart_is_not_guessed)
{
	assert_text(rows(recording(library(), STRINGS("twin", "any_bit", "padding", "cast")), "-F", "sample,typeoff",
			 "-s", "typeoff"),
		    "7 (unknown)\n2 struct cell +0x48 (no field)\n1 struct cell +0x50 (twin)\n");
}

static const char *type_at(const char *code)
{
	const char *binary = compile("x86_64-linux-gnu-gcc", "one.c", code, "-O2", "-g", "-fno-toplevel-reorder",
				     "-no-pie", "-nostdlib", "-Wl,-e,0");
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .flags = PRECISE);
	build_program(builder, 7, binary, 0);
	build_sample(builder, 0, .pid = 7, .ip = elf_symbol_address(binary, "here"));
	return rows(builder_save(builder, AS_FILE), "-F", "typeoff", "-s", "typeoff");
}

TEST(a_struct_on_two_lists_is_named_only_where_one_reading_fits)
{
	const char *types = "struct link { struct link *next, *prev; };\n"
			    "struct task { long id, priority; struct link run, all; long cost, last; } task;\n";
	const char *access = "void f(struct link *p) { __asm__ volatile(\"here: mov %d(%%rdi),%%rax\"); }\n";
	/* all.prev from run, or last from all; run.next from all, or id from run. */
	assert_text(type_at(textf("%s%s", types, textf(access, 24))), "(unknown)\n");
	assert_text(type_at(textf("%s%s", types, textf(access, -16))), "(unknown)\n");
	assert_text(type_at(textf("%s%s", types, textf(access, 40))), "struct task +0x38 (last)\n");
}

TEST(an_index_below_an_array_does_not_name_the_one_before)
{
	const char *code = "struct grid { long cells[64]; } grid; struct ring { long slots[64]; } ring;\n"
			   "void f(long i) { __asm__ volatile(\"here: mov %s(,%%rdi,8),%%rax\"); }\n";
	assert_text(type_at(textf(code, "ring-24")), "(unknown)\n");
	assert_text(type_at(textf(code, "ring-8")), "struct ring +0 (slots)\n");
	assert_text(type_at(textf(code, "grid+24")), "struct grid +0 (cells)\n");
}

TEST(another_binarys_variable_has_its_declared_type)
{
	assert_text(rows(recording(library(), STRINGS("entry", "import")), "-s", "typeoff"),
		    "66.67% struct head +0x8 (link)\n33.33% (GOT entry)\n");
}

TEST(the_binary_may_be_under_symfs)
{
	const char *moved = write_bytes(temp_path("moved"), read_bytes(library()));
	const char *path = recording(moved, STRINGS("key"));
	write_bytes(temp_path(textf("root%s", moved)), read_bytes(moved));
	assert_int_equal(unlink(moved), 0);
	assert_text(rows(path, "-s", "type"), "100.00% (unknown)\n");
	assert_text(rows(path, "-s", "type", "--symfs", temp_path("root")), "100.00% struct cell\n");
}

TEST(a_binary_without_dwarf_is_named)
{
	const char *stripped = temp_path("stripped");
	tool_output("x86_64-linux-gnu-objcopy", "--strip-debug", library(), stripped);
	struct outcome outcome = run_perfsift("report", "-i", recording(stripped, STRINGS("key")), "-s", "type");
	assert_int_equal(outcome.status, 0);
	assert_contains(outcome.out, "100.00%  (unknown)");
	assert_contains(outcome.err, textf("%s has no DWARF", stripped));
}

TEST(damaged_code_and_dwarf_are_survived)
{
	static const char *const names[] = { ".debug_info", ".debug_abbrev", ".text" };
	struct span whole = read_bytes(library());
	const char *damaged = write_bytes(temp_path("damaged"), whole);
	const char *path = recording(damaged, STRINGS("key", "bit", "cast"));
	struct image *image = image_open(library(), &(struct notes)NOTES_EMPTY);
	uint64_t seed = 5;
	for (size_t round = 0; round < 60; round++) {
		const struct image_section *section = image_find_section(image, names[round % COUNT_OF(names)]);
		uint8_t *bytes = arena_copy(test_arena(), whole.data, whole.size);
		for (size_t i = 0; i < 3; i++)
			bytes[section->offset + next_random(&seed) % section->size] = (uint8_t)next_random(&seed);
		write_bytes(damaged, (struct span){ bytes, whole.size });
		assert_contains(rows(path, "-s", "typeoff"), "% ");
	}
	image_close(image);
}

TEST(a_cache_line_has_the_size_of_the_recorded_machine)
{
	const char *program =
		compile("powerpc64le-linux-gnu-gcc", "far.c",
			"struct far { char gap[192]; long last; };\nlong get(struct far *f) { return f->last; }\n",
			"-O2", "-g", "-fPIC", "-shared", "-nostdlib");
	struct builder *builder = builder_new(LITTLE);
	builder->arch = "ppc64le";
	build_event(builder, "cycles", .flags = PRECISE, .sample_type = USUAL_FIELDS);
	build_program(builder, 7, program, 0x10000);
	build_sample(builder, 0, .pid = 7, .ip = 0x10000 + elf_symbol_address(program, "get"));
	assert_text(rows(builder_save(builder, AS_FILE), "-s", "typecln"), "100.00% struct far: cache-line 1\n");
}

/* What each access of a function is named, in order. */
static const char *accesses_in(const char *binary, const char *function)
{
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .flags = PRECISE);
	build_program(builder, 7, binary, 0);
	build_sample(builder, 0, .pid = 7, .ip = elf_symbol_address(binary, function));
	const char *text = perfsift_output("annotate", "-i", builder_save(builder, AS_FILE), "--code-with-type"),
		   *all = "";
	for (; (text = strstr(text, "data-type: ")); text++)
		all = textf("%s%.*s", all, (int)strcspn(text, "\n") + 1 - (int)strlen("data-type: "),
			    text + strlen("data-type: "));
	return all;
}

#define built(compiler, name, code, ...)                                                                               \
	compile(compiler, name, code, "-O2", "-g", "-no-pie", "-nostdlib", "-Wl,-e,0,--unresolved-symbols=ignore-all", \
		##__VA_ARGS__)

TEST(a_scalar_is_named_by_what_leads_to_it)
{
	const char *binary =
		built("x86_64-linux-gnu-gcc", "pages.c",
		      "typedef struct page { long id; unsigned char *data; } page_t; long total; short table[9];\n"
		      "int byte(page_t *p, long i) { return p->data[i]; }\n"
		      "long global(void) { return total; }\n"
		      "int element(long i) { return table[i]; }\n");
	assert_text(accesses_in(binary, "byte"), "struct page +0x8 (data)\nunsigned char page.data[]\n");
	assert_text(accesses_in(binary, "global"), "long int total\n");
	assert_text(accesses_in(binary, "element"), "short int table[]\n");
}

TEST(casts_and_bit_fields_get_no_neighbours_name)
{
	const char *binary =
		built("x86_64-linux-gnu-gcc", "objects.c",
		      "struct object { unsigned kind : 4, coding : 4, age : 24; };\n"
		      "struct __attribute__((packed)) header { short length, room; char flags, text[]; };\n"
		      "void touch(struct object *o, unsigned now) { o->age = now; }\n"
		      "int length(char *s) { return ((struct header *)(s - 5))->length; }\n");
	assert_contains(accesses_in(binary, "touch"), "(age:24)\n");
	assert_lacks(accesses_in(binary, "touch"), "kind");
	assert_text(accesses_in(binary, "length"), "");
}

TEST(namesakes_get_their_scopes_and_containers_their_elements)
{
	const char *binary = built(
		"x86_64-linux-gnu-g++", "scopes.cc",
		"#include <map>\n#include <memory>\n#include <vector>\n"
		"namespace a { struct Node { long left; }; struct Only { long x; }; } namespace b { struct Node { long "
		"right; }; }\n"
		"extern \"C\" long both(a::Node *p, b::Node *q, a::Only *r) { return p->left + q->right * r->x; }\n"
		"struct Item { long id, price; }; struct Shop { std::vector<std::unique_ptr<Item>> items; "
		"std::map<long, Item> sold; };\n"
		"extern \"C\" long owned(Shop *s, long i) { return s->items[i]->price; }\n"
		"extern \"C\" long mapped(Shop *s) { return s->sold.begin()->second.price; }\n");
	assert_contains(accesses_in(binary, "both"), "struct a::Node +0 (left)\n");
	assert_contains(accesses_in(binary, "both"), "struct b::Node +0 (right)\n");
	assert_contains(accesses_in(binary, "both"), "struct Only +0 (x)\n");
	assert_contains(accesses_in(binary, "owned"), "struct Item +0x8 (price)\n");
	assert_contains(accesses_in(binary, "mapped"), "second.price)\n");
}

TEST(a_rust_vector_holds_its_elements)
{
	const char *binary = temp_path("jobs.so");
	tool_output("/usr/bin/rustc", "-O", "-g", "--crate-type=cdylib", "-o", binary,
		    write_text(temp_path("jobs.rs"),
			       "pub struct Job { ip: u64, cost: u64 } pub struct Queue { jobs: Vec<Job>, done: u64 }\n"
			       "#[no_mangle] pub fn last(q: &mut Queue) -> u64 { q.done += 1; q.jobs.pop().map_or(0, "
			       "|job| job.cost) }\n"));
	assert_contains(accesses_in(binary, "last"), "struct Job +0x8 (cost)\n");
	assert_lacks(accesses_in(binary, "last"), "u8");
}

TEST(types_are_found_in_what_dwz_and_dwp_have_moved)
{
	const char *code = "struct shared { long first, second; struct shared *next; };\n"
			   "long %s(struct shared *s) { return s->next->second; }\n";
	const char *wanted = "struct shared +0x10 (next)\nstruct shared +0x8 (second)\n";
	const char *packaged = built("x86_64-linux-gnu-gcc", "one.c", textf(code, "get"), "-gsplit-dwarf", "-gdwarf-4");
	assert_text(accesses_in(built("x86_64-linux-gnu-gcc", "one.c", textf(code, "get"), "-gsplit-dwarf"), "get"),
		    wanted);
	tool_output("llvm-dwp-19", "-e", packaged, "-o", textf("%s.dwp", packaged));
	tool_output("sh", "-c", "rm \"$(dirname \"$0\")\"/*.dwo", packaged);
	assert_text(accesses_in(packaged, "get"), wanted);
	for (size_t standard = 0; standard < 2; standard++) {
		const char *first = built("x86_64-linux-gnu-gcc", "one.c", textf(code, "get")),
			   *second = built("x86_64-linux-gnu-gcc", "one.c", textf(code, "other"));
		tool_output("dwz", standard ? "-5" : "-q", "-m", textf("%s.common", first), first, second);
		assert_text(accesses_in(first, "get"), wanted);
	}
}

TEST(constants_have_rows_of_their_own)
{
	assert_text(type_at("void f(void) { __asm__ volatile(\"here: mov 1f,%rax; .section .rodata; 1: .quad 5; "
			    ".text\"); }\n"),
		    "(literal)\n");
	assert_text(type_at("void f(long i) { __asm__ volatile(\"here: jmp *1f(,%rdi,8); .section .rodata; 1: .quad 5; "
			    ".text\"); }\n"),
		    "(jump table)\n");
}

TEST(script_has_the_type_and_the_line_as_fields)
{
	const char *text =
		perfsift_output("script", "-i", recording(library(), STRINGS("key")), "-F", "type,member,srcfile,line");
	assert_text(squeeze(text), "type=\"struct cell\" member=\"key\" srcfile=\"cells.c\" line=\"9\"\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_keys_print_as_in_perf),
		cmocka_unit_test(offsets_nest_under_their_type),
		cmocka_unit_test(memory_mode_sums_latency_by_member),
		cmocka_unit_test(what_cannot_be_told_apart_is_not_guessed),
		cmocka_unit_test(a_struct_on_two_lists_is_named_only_where_one_reading_fits),
		cmocka_unit_test(an_index_below_an_array_does_not_name_the_one_before),
		cmocka_unit_test(another_binarys_variable_has_its_declared_type),
		cmocka_unit_test(the_binary_may_be_under_symfs),
		cmocka_unit_test(a_binary_without_dwarf_is_named),
		cmocka_unit_test(damaged_code_and_dwarf_are_survived),
		cmocka_unit_test(a_cache_line_has_the_size_of_the_recorded_machine),
		cmocka_unit_test(a_scalar_is_named_by_what_leads_to_it),
		cmocka_unit_test(casts_and_bit_fields_get_no_neighbours_name),
		cmocka_unit_test(namesakes_get_their_scopes_and_containers_their_elements),
		cmocka_unit_test(a_rust_vector_holds_its_elements),
		cmocka_unit_test(types_are_found_in_what_dwz_and_dwp_have_moved),
		cmocka_unit_test(constants_have_rows_of_their_own),
		cmocka_unit_test(script_has_the_type_and_the_line_as_fields),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
