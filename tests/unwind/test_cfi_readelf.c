/* Every row of a whole C library's unwind tables, for each architecture, against what readelf makes of it. */
#include <inttypes.h>
#include <stdio.h>

#include "support/programs.h"
#include "symbols/elf/image.h"
#include "unwind/cfi.h"

enum { MAX_COLUMNS = 200, RETURN_COLUMN = -1, OTHER_COLUMN = -2 };

struct check {
	const struct stack_abi *abi;
	struct cfi_table table;
	uint64_t start, end; /* of the function; equal within a common entry */
	int columns[MAX_COLUMNS];
	size_t column_count, rows;
};

/* readelf's name for a DWARF register that has a slot. */
static const char *slot_name(const struct stack_abi *abi, uint32_t slot, char name[16])
{
	static const char *const names64[] = { "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp" };
	static const char *const names32[] = { "eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi" };
	if (slot < 8 && abi->link == NO_SLOT)
		return abi->word_size == 8 ? names64[slot] : names32[slot];
	if (abi->elf_machine == EM_AARCH64 && slot == abi->sp)
		return "sp";
	snprintf(name, 16, "%c%u", abi->elf_machine == EM_AARCH64 ? 'x' : 'r', slot);
	return name;
}

static const char *cfa_text(const struct stack_abi *abi, struct recovery cfa, char text[64])
{
	char name[16];
	if (cfa.kind == RECOVER_IS_EXPRESSION)
		return "exp";
	snprintf(text, 64, "%s%+" PRId64, slot_name(abi, cfa.base, name), (int64_t)cfa.offset);
	return text;
}

static bool matches(const struct stack_abi *abi, struct recovery how, const char *text)
{
	int64_t number = strtoll(text + 1, NULL, 10);
	/* readelf prints "u" both for a register that is undefined and for one without a rule. */
	if (same_text(text, "u") || same_text(text, "s"))
		return how.kind == RECOVER_SAME || (how.kind == RECOVER_NOTHING && *text == 'u');
	if (ends_with(text, "exp"))
		return how.kind == (*text == 'v' ? RECOVER_IS_EXPRESSION : RECOVER_AT_EXPRESSION);
	if (*text == 'r')
		return how.kind == RECOVER_IS_REGISTER && how.base == stack_abi_slot(abi, number);
	return how.kind == (*text == 'c' ? RECOVER_AT_CFA : RECOVER_IS_CFA) && (int64_t)how.offset == number;
}

static bool column_matches(const struct check *check, const struct unwind_rule *rule, int column, const char *text)
{
	if (column == RETURN_COLUMN)
		return matches(check->abi, rule->return_address, text) ||
		       (strchr("us", *text) && rule->return_address.kind == RECOVER_IS_REGISTER);
	struct recovery how = { 0 };
	for (uint32_t i = 0; i < rule->count; i++)
		if (rule->saved[i].slot == column)
			how = rule->saved[i];
	return column == OTHER_COLUMN || matches(check->abi, how, text);
}

static void read_columns(struct check *check, char *names)
{
	check->column_count = 0;
	for (const char *name; (name = strtok_r(NULL, " ", &names));) {
		int column = same_text(name, "ra") ? RETURN_COLUMN : OTHER_COLUMN;
		char buffer[16];
		for (int slot = 0; slot < SLOT_EXTRA; slot++)
			if (same_text(name, slot_name(check->abi, slot, buffer)))
				column = slot;
		assert_true(check->column_count < MAX_COLUMNS);
		check->columns[check->column_count++] = column;
	}
}

static void check_row(struct check *check, uint64_t address, char *cells)
{
	struct unwind_rule rule;
	char buffer[64];
	if (cfi_compile(&check->table, check->abi, address, &rule) != TABLE_FOUND)
		fail_msg("no rule at %" PRIx64, address);
	const char *cell = strtok_r(NULL, " ", &cells), *cfa = cfa_text(check->abi, rule.cfa, buffer);
	if (!same_text(cell, cfa))
		fail_msg("at %" PRIx64 " the frame address is %s, not %s", address, cell, cfa);
	size_t index = 0;
	while ((cell = strtok_r(NULL, " ", &cells)))
		if (*cell != '(' && !column_matches(check, &rule, check->columns[index++], cell))
			fail_msg("at %" PRIx64 " column %zu is not %s", address, index, cell);
	check->rows++;
}

static void check_line(struct check *check, char *line, const char *next_line)
{
	char *place = strstr(line, " pc="), *rest;
	if (place) {
		check->start = strtoull(place + 4, &rest, 16);
		check->end = strtoull(rest + 2, NULL, 16);
	} else if (strstr(line, " CIE") || strstr(line, " ZERO")) {
		check->start = check->end = 0;
	} else if ((place = strstr(line, " CFA"))) {
		read_columns(check, place + 4);
	} else {
		uint64_t address = strtoull(line, &rest, 16);
		bool is_replaced = strncmp(line, next_line, rest - line + 1) == 0;
		if (address >= check->start && address < check->end && !is_replaced)
			check_row(check, address, rest);
	}
}

static struct unwind_section section_of(struct image *image, const char *name)
{
	const struct image_section *section = image_find_section(image, name);
	assert_non_null(section);
	return (struct unwind_section){ image_section_bytes(image, section), section->address, image->big_endian,
					image->wide ? 8 : 4 };
}

static void check_library(const char *compiler, bool use_header)
{
	const char *found = tool_output(compiler, "-print-file-name=libc.so.6");
	const char *path = textf("%.*s", (int)strcspn(found, "\n"), found);
	char *text = (char *)tool_output("readelf", "--debug-dump=frames-interp,no-follow-links", "--wide", path);
	struct image *image = image_open(path, &(struct notes)NOTES_EMPTY);
	assert_non_null(image);
	struct check check = { .abi = stack_abi_of_binary(image->machine) };
	struct unwind_section header = use_header ? section_of(image, ".eh_frame_hdr") : (struct unwind_section){ 0 };
	assert_true(cfi_table_from_eh_frame(&check.table, section_of(image, ".eh_frame"), header));
	assert_int_equal(check.table.sorted.size != 0, use_header);

	for (char *line; (line = strtok_r(NULL, "\n", &text));)
		check_line(&check, line, text);
	assert_true(check.rows > 10000);
	cfi_table_free(&check.table);
	image_close(image);
}

TEST(x86_64)
{
	check_library("x86_64-linux-gnu-gcc", true);
}

TEST(i386_without_the_linkers_index)
{
	check_library("i686-linux-gnu-gcc", false);
}

TEST(arm64)
{
	check_library("aarch64-linux-gnu-gcc", true);
}

TEST(ppc64le)
{
	check_library("powerpc64le-linux-gnu-gcc", true);
}

TEST(s390x)
{
	check_library("s390x-linux-gnu-gcc", true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_64), cmocka_unit_test(i386_without_the_linkers_index),
		cmocka_unit_test(arm64),  cmocka_unit_test(ppc64le),
		cmocka_unit_test(s390x),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
