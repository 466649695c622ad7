/* What the tests of this folder share: a recording with a sample at each given address, and what script says of it. */
#pragma once

#include "support/builder.h"

enum { PID = 7 };
#define LOAD_BIAS UINT64_C(0x550000000000)

/* Assembly for a global function of 64 bytes. */
#define FUNCTION(name) ".globl " name "; .type " name ", %function\n" name ": .skip 64; .size " name ", 64\n"
#define assemble(source, ...)                                                                                          \
	compile("gcc", "demo.s", ".text\n" source, "-nostdlib", "-Wl,--build-id,-e,0", __VA_ARGS__)

static inline struct builder *start_recording(void)
{
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", 0);
	build_on_this_host(builder);
	return builder;
}

static inline void sample_at(struct builder *builder, struct words ips)
{
	for (uint32_t i = 0; i < ips.count; i++)
		build_sample(builder, 0, .pid = PID, .ip = words_at(ips, i));
}

/* The output of `script -F ip,...` with the addresses, the indents and the empty lines taken out. */
static inline struct outcome without_addresses(struct outcome run)
{
	const char *text = "";
	for (char *line, *rest = arena_string(test_arena(), run.out); (line = strtok_r(NULL, "\n", &rest));) {
		const char *start = line + strspn(line, " \t");
		size_t digits = strspn(start, "0123456789abcdef");
		text = textf("%s%s\n", text, start[digits] == ' ' ? start + digits + 1 : start);
	}
	run.out = text;
	assert_int_equal(run.status, 0);
	return run;
}

#define names_in(path, ...) without_addresses(run_perfsift("script", "-F", "ip,sym,symoff", "-i", path, ##__VA_ARGS__))

static inline const char *hex_of(struct build_id id)
{
	char hex[BUILD_ID_TEXT_SIZE];
	return textf("%s", build_id_text(&id, hex));
}

/* A new path under `root`, whose parents exist. */
static inline const char *path_under(const char *root, const char *path)
{
	const char *whole = textf("%s/%s", root, path);
	tool_output("mkdir", "-p", textf("%.*s", (int)(strrchr(whole, '/') - whole), whole));
	return whole;
}

static inline const char *path_by_id(const char *root, const char *program, const char *suffix)
{
	const char *hex = hex_of(elf_file_build_id(program));
	return path_under(root, textf(".build-id/%.2s/%s%s", hex, hex + 2, suffix));
}

static inline void move_file(const char *from, const char *to)
{
	write_bytes(to, read_bytes(from));
	assert_int_equal(unlink(from), 0);
}

/* The text as other systems and editors save it. */
enum saved_form {
	SAVED_PLAIN,
	SAVED_CRLF,
	SAVED_CR,
	SAVED_BOM,
	SAVED_BLANK_LINES,
	SAVED_PADDED,
	SAVED_UNENDED,
	SAVED_FORMS
};

static inline const char *saved_as(enum saved_form form, const char *text)
{
	static const char *const endings[] = {
		[SAVED_CRLF] = "\r\n", [SAVED_CR] = "\r", [SAVED_BLANK_LINES] = "\n\n \n", [SAVED_PADDED] = " \t\n  "
	};
	const char *saved = form == SAVED_BOM ? "\xef\xbb\xbf" : "";
	for (const char *end; (end = strchr(text, '\n')); text = end + 1)
		saved = textf("%s%.*s%s", saved, (int)(end - text), text,
			      form == SAVED_UNENDED && !end[1] ? "" : NAME_AT(endings, form, "\n"));
	return saved;
}
