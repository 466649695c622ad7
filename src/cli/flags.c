#include "cli/flags.h"

#include <errno.h>
#include <getopt.h>

#include "base/arena.h"
#include "base/vec.h"
#include "cli/missing_flags.h"

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 32 };

/* A flag on the command line. */
struct use {
	size_t index;
	bool negated;
	const char *argument;
};

struct parser {
	VEC(struct use) uses;
	VEC(const struct flag *) flags;
	VEC(const char *) groups;   /* of each */
	VEC(struct option) options; /* the code of flag i is FIRST_LONG_CODE + 2i, and one more for its negation */
	struct out letters;
	struct arena arena;
};

static const struct flag help_flag = { FLAG_SWITCH, 'h', "help", .help = "show this text" };
static const struct flag list_flag = { FLAG_CALL, 0, "list-flags" };

/* Like getopt's own state. */
static struct pending_defaults {
	const struct flag_default *list;
	size_t count;
} pending_defaults;

void set_flag_defaults(const struct flag_default *list, size_t count)
{
	pending_defaults = (struct pending_defaults){ list, count };
}

static void parser_free(struct parser *parser)
{
	vec_free(&parser->uses);
	vec_free(&parser->flags);
	vec_free(&parser->groups);
	vec_free(&parser->options);
	out_free(&parser->letters);
	arena_free(&parser->arena);
}

static int argument_rule(const struct flag *flag)
{
	if (flag->kind == FLAG_CALL_MAYBE || flag->kind == FLAG_CALL_LOOSE)
		return optional_argument;
	return flag->argument || flag->kind == FLAG_TEXT || flag->kind == FLAG_NUMBER ? required_argument : no_argument;
}

static bool is_negatable(const struct flag *flag)
{
	return flag->kind == FLAG_SWITCH || flag->kind == FLAG_INVERSE || flag->kind == FLAG_CHOICE;
}

static bool add_flag(struct parser *parser, const struct flag *flag, const char *group)
{
	int code = FIRST_LONG_CODE + 2 * (int)parser->flags.count, rule = argument_rule(flag);
	if (flag->letter) {
		out_char(&parser->letters, flag->letter);
		out_repeat(&parser->letters, ':', rule);
	}
	if (!vec_append(&parser->flags, flag) || !vec_append(&parser->groups, group))
		return false;
	if (flag->name && !vec_append(&parser->options, (struct option){ flag->name, rule, NULL, code }))
		return false;
	if (!flag->name || !is_negatable(flag) || flag == &help_flag)
		return true;
	const char *opposite =
		starts_with(flag->name, "no-") ? flag->name + 3 : arena_printf(&parser->arena, "no-%s", flag->name);
	return opposite && vec_append(&parser->options, (struct option){ opposite, no_argument, NULL, code + 1 });
}

static bool add_table(struct parser *parser, const struct flag *flag, const char *group)
{
	for (; flag->kind != FLAG_END; flag++)
		if (!(flag->kind == FLAG_GROUP ? add_table(parser, flag->target, flag->name ?: group)
					       : add_flag(parser, flag, group)))
			return false;
	return true;
}

static enum sift_status refuse_missing(void *message, const char *argument, struct sift_error *err)
{
	(void)argument;
	return fail(err, SIFT_INVALID, "%s", (const char *)message);
}

/* `text` starts with a flag as the table has it. Of `sched record` and the like, a flag of their own comes first. */
static bool add_missing(struct parser *parser, const char *command, const char *text, const char *reason)
{
	const char *name = strstr(text, "--") + strlen("--");
	struct flag *flag = arena_new(&parser->arena, struct flag);
	if (!flag || !(flag->name = arena_printf(&parser->arena, "%.*s", (int)strcspn(name, ","), name)))
		return false;
	char letter = text[1];
	bool has_letter = letter != '-';
	vec_each(known, &parser->flags) {
		if (same_text((*known)->name ?: "", flag->name))
			return true;
		has_letter &= (*known)->letter != letter;
	}
	*flag = (struct flag){ FLAG_CALL_MAYBE, (char)(has_letter ? letter : 0), flag->name,
			       arena_printf(&parser->arena, "%s does not support the flag %.*s: %s", command,
					    (int)strcspn(text, ","), text, reason),
			       .parse = refuse_missing };
	return flag->target && add_flag(parser, flag, "");
}

/* They are refused with their reasons, and none is taken for the abbreviation of another. */
static bool add_all_missing(struct parser *parser, const char *command, const char *usage)
{
	for (const struct missing_flags *row = missing_flags; row->commands; row++)
		for (const char *at = missing_flags_apply(row, usage) ? row->flags : ""; *at; at += *at == ',') {
			if (!add_missing(parser, command, at, row->reason))
				return false;
			at = strchrnul(at, ',');
		}
	return true;
}

static void print_flag_help(struct out *out, const struct flag *flag)
{
	AUTO(out_free) struct out form = { 0 };
	if (flag->letter)
		out_printf(&form, "  -%c%s", flag->letter, flag->name ? ", " : "");
	if (flag->name)
		out_printf(&form, "%s--%s", flag->letter ? "" : "      ", flag->name);
	if (flag->argument)
		out_printf(&form, argument_rule(flag) == optional_argument ? "[=%s]" : " %s", flag->argument);
	out_append(out, &form);
	if (form.size >= HELP_COLUMN)
		out_char(out, '\n');
	out_repeat(out, ' ', HELP_COLUMN - (form.size >= HELP_COLUMN ? 0 : (int64_t)form.size));
	for (const char *text = flag->help; *text; text++) {
		out_char(out, *text);
		if (*text == '\n')
			out_repeat(out, ' ', HELP_COLUMN);
	}
	out_char(out, '\n');
}

static void print_help(struct out *out, const struct syntax *syntax, const struct parser *parser)
{
	out_printf(out, "Usage: perfsift %s\n\nFlags:\n", syntax->usage);
	vec_each(flag, &parser->flags)
		if ((*flag)->help)
			print_flag_help(out, *flag);
	if (syntax->examples)
		out_printf(out, "\nExamples:\n%s", syntax->examples);
}

/* A line for each spelling, with a tab and the start of its help. */
static void list_flags(struct out *out, const struct parser *parser)
{
	vec_each(listed, &parser->flags) {
		const struct flag *flag = *listed;
		const char *help = flag->help ?: "";
		if (flag->letter && flag->parse != refuse_missing)
			out_printf(out, "-%c\t%.*s\n", flag->letter, (int)strcspn(help, "\n"), help);
		if (flag->name && flag->parse != refuse_missing)
			out_printf(out, "--%s\t%.*s\n", flag->name, (int)strcspn(help, "\n"), help);
	}
}

static enum sift_status parse_number(const struct flag *flag, const char *text, struct sift_error *err)
{
	char *end;
	errno = 0;
	uint64_t number = strtoull(text, &end, 10);
	if (errno || end == text || *end || number > UINT32_MAX)
		return fail(err, SIFT_INVALID, "--%s wants a whole number, not '%s'", flag->name, text);
	*(uint32_t *)flag->target = (uint32_t)number;
	return SIFT_OK;
}

static enum sift_status apply(const struct flag *flag, bool negated, const char *argument, struct sift_error *err)
{
	if (flag->parse)
		return flag->parse(flag->target, argument, err);
	if (!flag->target)
		return SIFT_OK;
	if (flag->kind == FLAG_NUMBER)
		return parse_number(flag, argument, err);
	if (flag->kind == FLAG_TEXT)
		*(const char **)flag->target = argument;
	else if (flag->kind == FLAG_CHOICE)
		*(enum choice *)flag->target = negated ? CHOICE_NO : CHOICE_YES;
	else
		*(bool *)flag->target = negated == (flag->kind == FLAG_INVERSE);
	return SIFT_OK;
}

/* The number of flags if there is none. */
static size_t index_of_code(const struct parser *parser, int code)
{
	size_t index = code >= FIRST_LONG_CODE ? (size_t)(code - FIRST_LONG_CODE) / 2 : 0;
	while (code < FIRST_LONG_CODE && index < parser->flags.count && parser->flags.items[index]->letter != code)
		index++;
	return index;
}

static void remember(struct given_flags *given, struct given_flag flag, const char *argument)
{
	bool declines = starts_with(flag.name, "no-") ||
			(same_text(flag.name, "call-graph") && same_text(argument ?: "", "none"));
	if (!declines && given->count < MOST_GIVEN)
		given->list[given->count++] = flag;
}

static enum sift_status refuse(int code, char **argv, struct sift_error *err)
{
	const char letter[] = { '-', (char)optopt, '\0' };
	const char *word = optopt > 0 && optopt < FIRST_LONG_CODE ? letter : argv[optind - 1];
	if (code == ':')
		return fail(err, SIFT_INVALID, "%s needs a value", word);
	if (optopt >= FIRST_LONG_CODE)
		return fail(err, SIFT_INVALID, "%s: the flag takes no value", word);
	return fail(err, SIFT_INVALID, "%s does not support the flag %.*s", argv[0], (int)strcspn(word, "="), word);
}

static bool is_called_for(const struct parser *parser, const struct flag_default *preset)
{
	bool may = !preset->only_after;
	vec_each(use, &parser->uses) {
		const struct flag *flag = parser->flags.items[use->index];
		if (flag->name && !use->negated && lists_word(preset->unless, flag->name))
			return false;
		may |= flag->letter == preset->only_after;
	}
	return may;
}

static enum sift_status apply_default(const struct parser *parser, const struct flag_default *preset,
				      struct sift_error *err)
{
	enum sift_status status = SIFT_OK;
	vec_each(flag, &parser->flags)
		if (status == SIFT_OK && same_text((*flag)->name ?: "", preset->flag) && is_called_for(parser, preset))
			status = apply(*flag, preset->negated, preset->argument, err);
	if (status != SIFT_OK)
		error_prefix(err, preset->origin);
	return status;
}

static enum sift_status apply_all(const struct parser *parser, struct given_flags *given, struct sift_error *err)
{
	for (size_t i = 0, count = TAKE(pending_defaults.count); i < count; i++)
		TRY(apply_default(parser, &pending_defaults.list[i], err));
	vec_each(use, &parser->uses) {
		const struct flag *flag = parser->flags.items[use->index];
		TRY(apply(flag, use->negated, use->argument, err));
		if (given && flag->name && !use->negated)
			remember(given, (struct given_flag){ flag->name, parser->groups.items[use->index] },
				 use->argument);
	}
	return SIFT_OK;
}

enum sift_status parse_flags(const struct syntax *syntax, int argc, char **argv, struct out *out,
			     struct sift_error *err)
{
	AUTO(parser_free) struct parser parser = { 0 };
	out_text(&parser.letters, syntax->flags_first ? "+:" : ":");
	TRY_ALLOC(add_table(&parser, syntax->flags, "") && add_flag(&parser, &help_flag, "") &&
			  add_flag(&parser, &list_flag, "") && add_all_missing(&parser, argv[0], syntax->usage) &&
			  vec_append(&parser.options, (struct option){ 0 }),
		  err);

	optind = 0;
	for (int code;
	     (code = getopt_long(argc, argv, out_string(&parser.letters), parser.options.items, NULL)) >= 0;) {
		size_t index = index_of_code(&parser, code);
		if (index == parser.flags.count)
			return refuse(code, argv, err);
		const struct flag *flag = parser.flags.items[index];
		if (flag == &help_flag) {
			print_help(out, syntax, &parser);
			return SIFT_CANCELLED;
		}
		if (flag == &list_flag) {
			list_flags(out, &parser);
			return SIFT_CANCELLED;
		}
		if (flag->parse == refuse_missing)
			return refuse_missing(flag->target, NULL, err);
		const char *argument = optarg;
		if (!argument && flag->kind == FLAG_CALL_LOOSE && optind < argc && argv[optind][0] != '-')
			argument = argv[optind++];
		TRY_ALLOC(
			vec_append(&parser.uses, (struct use){ index, code >= FIRST_LONG_CODE && code % 2, argument }),
			err);
	}
	TRY(apply_all(&parser, syntax->given, err));
	if (syntax->subcommand &&
	    (optind == argc || strlen(argv[optind]) < 3 || !starts_with(syntax->subcommand, argv[optind++])))
		return fail(err, SIFT_INVALID, "%s needs a subcommand, such as %s", argv[0], syntax->subcommand);
	if (syntax->operands)
		*syntax->operands = (struct operands){ argv + optind, argc - optind };
	else if (optind < argc)
		return fail(err, SIFT_INVALID, "unexpected word '%s'; a recording is named with -i", argv[optind]);
	return SIFT_OK;
}

bool lists_word(const char *words, const char *word)
{
	size_t length = strlen(word);
	for (const char *at = words; length && (at = strstr(at, word)); at += length)
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

enum sift_status take_only(const struct given_flags *given, const char *mode, const char *words, struct sift_error *err)
{
	for (const struct given_flag *flag = given->list; flag < given->list + given->count; flag++)
		if (!same_text(flag->name, mode) && !same_text(flag->group, "input") &&
		    !lists_word(words, flag->name) && !lists_word(words, flag->group))
			return fail(err, SIFT_INVALID, "--%s does not go with --%s", flag->name, mode);
	return SIFT_OK;
}

bool was_given(const struct given_flags *given, const char *name)
{
	for (size_t i = 0; i < given->count; i++)
		if (same_text(given->list[i].name, name))
			return true;
	return false;
}

int drop_subcommand(int argc, char **argv, const char *name)
{
	for (int at = 1; at < argc; at++) {
		if (strlen(argv[at]) >= 3 && starts_with(name, argv[at])) {
			memmove(argv + at, argv + at + 1, (size_t)(argc - at) * sizeof *argv);
			return argc - 1;
		}
	}
	return argc;
}
