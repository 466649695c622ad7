/*
 * Compiles the programs in programs/ in many ways, samples every instruction, and compares the members that `report`
 * names with those that the source lines state. objdump's line table ties the two together.
 */
#include <inttypes.h>
#include <regex.h>
#include <stdio.h>

#include "base/table.h"
#include "support/builder.h"

enum { MAX_LINES = 512, PID = 7 };

static const struct target {
	const char *arch, *tools, *triple;
	enum byte_order order;
	const char *access, *frame; /* patterns of objdump's text */
} powerpc = { "ppc64le", "powerpc64le-linux-gnu", "powerpc64le-linux-gnu", LITTLE, "^p?(l[bhwdfx]|st)", "\\(r1\\)" },
  powerpc_big = { "ppc64", "powerpc64le-linux-gnu", "powerpc64-linux-gnu", BIG, "^p?(l[bhwdfx]|st)", "\\(r1\\)" },
  arm64 = { "aarch64", "aarch64-linux-gnu", "aarch64-linux-gnu", LITTLE, "\\[[xs]", "\\[(sp|x29)" },
  x86 = {
	  "x86_64", "x86_64-linux-gnu", "x86_64-linux-gnu", LITTLE, "^([^ln]|lo|ne)[a-z0-9]* .*(\\(.*%|%fs:)", "\\(%rsp"
  };

struct build {
	const struct target *target;
	const char *source, *compiler, *flags;
};

struct line {
	const char *stated; /* "struct order: bid.units" */
	size_t expression;  /* the line where it starts */
	bool on_stack, accessed, right;
	const char *wrong;
	uint64_t address;
};

static bool matches(const char *pattern, const char *text)
{
	static struct table compiled;
	union table_value *place = table_put(&compiled, (uintptr_t)pattern, 0);
	if (!place->pointer)
		assert_int_equal(
			regcomp(place->pointer = arena_new(test_arena(), regex_t), pattern, REG_EXTENDED | REG_NOSUB),
			0);
	return regexec(place->pointer, text, 0, NULL, 0) == 0;
}

static char *copy_of(const char *text)
{
	return arena_string(test_arena(), text);
}

static void read_statements(const char *source, struct line *lines)
{
	char *rest = copy_of(read_text(source)), *text;
	for (size_t number = 1, expression = 0; (text = strsep(&rest, "\n")); number++) {
		expression = strspn(text + strspn(text, "\t"), "-[") ? expression : number;
		char *mark = strstr(text, "/* @ ");
		if (!mark)
			continue;
		assert_true(number < MAX_LINES);
		char *stack = strstr(mark, " (stack)");
		*(stack ? stack : strstr(mark, " */")) = '\0';
		lines[number] = (struct line){ mark + strlen("/* @ "), expression, stack != NULL };
	}
}

static const char *build_binary(const struct build *build, const char *source, const char *second_source)
{
	const char *binary = textf("%s/program", temp_directory()), *argv[32];
	bool is_gcc = build->compiler[0] == 'g';
	size_t count = 0;
	argv[count++] = need_tool(is_gcc ? textf("%s-%s", build->target->tools, build->compiler) : build->compiler);
	/* That flag of gcc's keeps each load on its own line. */
	const char *own =
		is_gcc ? "-fno-tree-ter -fno-ipa-icf" : textf("--target=%s -fuse-ld=lld", build->target->triple);
	char *flags = copy_of(
		textf("%s %s -g -w -nostdlib -Wl,-e,0,--build-id,--unresolved-symbols=ignore-all", own, build->flags));
	while (flags)
		argv[count++] = strsep(&flags, " ");
	memcpy(argv + count, STRINGS("-o", binary, source, second_source), 5 * sizeof *argv);
	output_of((struct command){ argv });
	return binary;
}

/* In the form of the statements, which give a scalar no member. clang spells two types differently. */
static const char *as_stated(const char *type, char *label)
{
	char *member = strstr(label, " +0") ? strrchr(label, '(') : NULL;
	/* A struct without a member is half an answer, and not a wrong one. */
	if (type[0] == '(' ||
	    (starts_with(type, "struct ") && !strchr(type, '*') && same_text(member ?: "", "(no field)")))
		return NULL;
	if (member)
		member[strlen(member) - 1] = '\0';
	type = same_text(type, "long") || same_text(type, "short") ? textf("%s int", type) : type;
	return !member || same_text(member, "(no field") ? textf("%s:", type) : textf("%s: %s", type, member + 1);
}

struct sampled {
	uint64_t address;
	struct line *line;
	bool in_frame;
};

struct samples {
	struct sampled *items;
	size_t count, capacity;
};

/* Without optimisation every variable is in the frame, behind a frame pointer. */
static bool lies_in_frame(const struct build *build, const char *text)
{
	return matches(build->target->frame, text) || (strstr(build->flags, "-O0") && matches("\\((%rbp|r31)", text));
}

/* Compilers give the loads of one expression to any of its lines. */
static struct line *line_meant(struct line *line, struct line *lines, const char *answer)
{
	for (struct line *other = &lines[line->expression]; answer && other->expression == line->expression; other++)
		if (same_text(answer, other->stated))
			return other;
	return line;
}

/* Gives a recording with a sample at each load and store of a line that has a statement. */
static const char *sample_accesses(const struct build *build, const char *binary, const char *source,
				   struct line *lines, struct samples *samples)
{
	const struct target *target = build->target;
	struct line *current = lines;
	struct builder *builder = builder_new(target->order);
	builder->arch = target->arch;
	build_event(builder, "cycles", .flags = PRECISE);
	build_program(builder, PID, binary, 0);
	char *rest = copy_of(tool_output(textf("%s-objdump", target->tools), "-dlw", "--no-show-raw-insn", binary)),
	     *text;
	while ((text = strsep(&rest, "\n"))) {
		char *end;
		uint64_t address = strtoull(text, &end, 16);
		if (text[0] == '/' || ends_with(text, ">:"))
			current = starts_with(text, source)
					  ? &lines[strtoul(text + strlen(source) + 1, NULL, 10) % MAX_LINES]
					  : lines;
		if (!starts_with(end, ":\t") || !current->stated || !matches(target->access, end + 2))
			continue;
		assert_true(vec_append(samples, (struct sampled){ address, current, lies_in_frame(build, end + 2) }));
		/* The period tells the rows apart. */
		build_sample(builder, 0, .pid = PID, .ip = address, .period = samples->count);
	}
	return builder_save(builder, AS_FILE);
}

static void judge_answers(const struct build *build, const char *recording, const struct samples *samples,
			  struct line *lines)
{
	char *text, *rest = copy_of(without_comments(perfsift_output("report", "-i", recording, "-t", "|", "-F",
								     "period,type,typeoff,addr", "-s", "addr")));
	while ((text = strsep(&rest, "\n")) && text[0]) {
		const struct sampled *sample = &samples->items[strtoul(strsep(&text, "|"), NULL, 10) - 1];

		const char *type = squeeze(strsep(&text, "|"));
		const char *answer = as_stated(type, copy_of(squeeze(strsep(&text, "|"))));
		struct line *line = line_meant(sample->line, lines, answer);
		bool right = answer && same_text(answer, line->stated);
		/* The line's other accesses to the frame are of its variables. */
		if (sample->in_frame && !right && (!line->on_stack || strstr(build->flags, "-O0") || !answer)) {
			line->accessed |= line->on_stack;
			continue;
		}
		line->accessed = true;
		line->right |= right;
		if (answer && !right)
			line->wrong = answer;
		if (!right && (answer || !line->wrong))
			line->address = sample->address;
	}
}

static void scores(void **state)
{
	const struct build *build = *state;
	const char *name = build->source;
	const char *source = fixture_path(textf("types/programs/%s", name));
	const char *binary = build_binary(build, source,
					  ends_with(name, ".c") ? fixture_path("types/programs/market_data.c") : NULL);
	struct line lines[MAX_LINES] = { 0 };
	read_statements(source, lines);
	AUTO_VEC struct samples samples = { 0 };
	judge_answers(build, sample_accesses(build, binary, source, lines, &samples), &samples, lines);

	uint32_t stated = 0, total = 0, right = 0, wrong = 0;
	for (const struct line *line = lines; line < lines + MAX_LINES; line++) {
		stated += line->stated != NULL;
		total += line->accessed;
		right += line->right && !line->wrong;
		wrong += line->wrong != NULL;
		if (line->accessed && (line->wrong || !line->right))
			print_message("  %s:%td at %#" PRIx64 " is %s, not %s\n", name, line - lines, line->address,
				      line->stated, line->wrong ? line->wrong : "unknown");
	}
	print_message("%s %s %s: %" PRIu32 " of %" PRIu32 " lines right, %" PRIu32 " wrong\n", build->target->arch,
		      build->compiler, build->flags, right, total, wrong);
	assert_true(total * 100 >= stated * 90);
	assert_true(right * 100 >= total * 97);
	assert_true(wrong * 100 <= total);
}

#define PIE " -fPIE -pie"
#define FIXED " -fno-PIE -no-pie"
#define LIBRARY " -fPIC -shared"
#define BUILD(source, target, compiler, flags)                                                                         \
	{                                                                                                              \
		source " " #target " " compiler " " flags, scores, .initial_state = &(struct build)                    \
		{                                                                                                      \
			&target, source, compiler, flags                                                               \
		}                                                                                                      \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BUILD("market.c", powerpc, "gcc", "-O0 -mcpu=power8" PIE),
		BUILD("market.c", powerpc, "gcc", "-O1 -mcpu=power8" FIXED),
		BUILD("market.c", powerpc, "gcc", "-O2 -mcpu=power8" PIE),
		BUILD("market.c", powerpc, "gcc", "-O3 -mcpu=power10" PIE),
		BUILD("market.c", powerpc, "gcc", "-Os -mcpu=power9" LIBRARY),
		BUILD("market.c", powerpc, "clang", "-O0 -mcpu=power10" FIXED),
		BUILD("market.c", powerpc, "clang", "-O2 -mcpu=power8" PIE),
		BUILD("zoo.cc", powerpc, "clang++", "-O2 -mcpu=power10" PIE),
		BUILD("market.c", powerpc_big, "gcc", "-O2 -mbig-endian -mabi=elfv1 -mcpu=power8" PIE),
		BUILD("market.c", powerpc_big, "gcc", "-O3 -mbig-endian -mabi=elfv2 -mcpu=power10 -gdwarf-4" FIXED),
		BUILD("market.c", powerpc_big, "clang", "-O1 -mabi=elfv2 -mcpu=power8" PIE),
		BUILD("market.c", x86, "gcc", "-O0" FIXED),
		BUILD("market.c", x86, "gcc", "-O1 -gdwarf-4" LIBRARY),
		BUILD("market.c", x86, "gcc", "-O2" PIE),
		BUILD("market.c", x86, "gcc", "-O3 -march=x86-64-v3" FIXED),
		BUILD("market.c", x86, "clang", "-O0" PIE),
		BUILD("market.c", x86, "clang", "-O2" FIXED),

		BUILD("market.c", x86, "gcc", "-O2 -gsplit-dwarf -gdwarf-4" FIXED),
		BUILD("market.c", x86, "clang", "-O2 -gsplit-dwarf" PIE),
		BUILD("market.c", x86, "gcc", "-O2 -fdebug-types-section" PIE),
		BUILD("zoo.cc", x86, "g++", "-O2 -fdebug-types-section -gdwarf-4" PIE),
		BUILD("zoo.cc", x86, "clang++", "-O2 -fdebug-types-section" PIE),
		BUILD("zoo.cc", x86, "g++", "-O0" PIE),
		BUILD("zoo.cc", x86, "g++", "-O2" PIE),
		BUILD("zoo.cc", x86, "clang++", "-O3" PIE),
		BUILD("market.c", arm64, "gcc", "-O0 -mno-outline-atomics" PIE),
		BUILD("market.c", arm64, "gcc", "-O1 -mno-outline-atomics" LIBRARY),
		BUILD("market.c", arm64, "gcc", "-O2 -march=armv8.2-a" PIE),
		BUILD("market.c", arm64, "gcc", "-O3 -mno-outline-atomics" FIXED),
		BUILD("market.c", arm64, "clang", "-O0 -mno-outline-atomics" FIXED),
		BUILD("market.c", arm64, "clang", "-O2 -march=armv8.2-a" PIE),
		BUILD("zoo.cc", arm64, "clang++", "-O1" PIE),
		/* clang gives many loads of this program no line, which objdump hides. */
		BUILD("engine.c", powerpc, "gcc", "-O2" PIE),
		BUILD("engine.c", powerpc, "gcc", "-O3 -mcpu=power10" FIXED),
		BUILD("engine.c", x86, "gcc", "-O3" PIE),
		BUILD("engine.c", x86, "gcc", "-O2" FIXED),
		BUILD("engine.c", arm64, "gcc", "-O3" PIE),
		BUILD("engine.c", arm64, "gcc", "-O1" FIXED),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
