/* Command-line flags as tables. One table gives both the parser and the help text. */
#pragma once

#include "base/out.h"

enum flag_kind {
	FLAG_END,
	FLAG_SWITCH,	 /* bool; --no-NAME clears it */
	FLAG_INVERSE,	 /* bool that --NAME clears and --no-NAME sets */
	FLAG_CHOICE,	 /* enum choice, for a switch whose default depends on the recording */
	FLAG_TEXT,	 /* const char * */
	FLAG_NUMBER,	 /* uint32_t */
	FLAG_CALL,	 /* `parse` gets the argument, or NULL if the flag takes none */
	FLAG_CALL_MAYBE, /* the argument is optional and must be attached: --name=VALUE or -xVALUE */
	FLAG_CALL_LOOSE, /* the same, or else the next word unless that is a flag */
	FLAG_GROUP,	 /* `target` is another table; `name` may name it, for take_only() */
};

enum choice { CHOICE_UNSET, CHOICE_YES, CHOICE_NO };

typedef enum sift_status flag_parser(void *target, const char *argument, struct sift_error *err);

/* A table ends with a zeroed row. A flag without a target asks for what is always so. */
struct flag {
	enum flag_kind kind;
	char letter; /* 0 if there is none */
	const char *name;
	void *target;
	const char *argument; /* its name in the help; NULL if the flag takes none */
	const char *help;     /* NULL hides the flag */
	flag_parser *parse;
};

/* The words of a command line that are not flags. */
struct operands {
	char **words; /* ends with NULL */
	int count;
};

enum { MOST_GIVEN = 128 };

/* The flags of a command line that ask for something: --no-NAME does not. */
struct given_flags {
	struct given_flag {
		const char *name, *group;
	} list[MOST_GIVEN];
	size_t count;
};

struct syntax {
	const char *usage;    /* what follows "perfsift " */
	const char *examples; /* whole lines */
	const struct flag *flags;
	struct operands *operands; /* NULL if the command takes none */
	bool flags_first;	   /* the first operand ends the flags, as it starts another program's command line */
	struct given_flags *given; /* or NULL */
	const char
		*subcommand; /* the one word that must stand among the flags, or NULL; it may be cut to three letters */
};

/* A flag that takes effect before those of the command line, and does not count as given. */
struct flag_default {
	const char *flag, *argument;
	bool negated;
	const char *unless; /* the names of flags with which it does not */
	char only_after;    /* the letter of a flag without which it does not; or 0 */
	const char *origin; /* for messages */
};

/* For the next parse_flags() alone, which passes over those whose flag it lacks. The list must last until then. */
void set_flag_defaults(const struct flag_default *list, size_t count);

/* Whether a list with spaces between its words has this one. */
bool lists_word(const char *words, const char *word);

/* `argv[0]` is the command's name. For --help this writes the help to `out` and gives SIFT_CANCELLED. */
MUST_CHECK enum sift_status parse_flags(const struct syntax *syntax, int argc, char **argv, struct out *out,
					struct sift_error *err);

/*
 * For the flag `mode`, which changes what a command does: refuses all others but those whose names or groups are in
 * `words`. The group "input" says where files are, which is never in the way.
 */
MUST_CHECK enum sift_status take_only(const struct given_flags *given, const char *mode, const char *words,
				      struct sift_error *err);

bool was_given(const struct given_flags *given, const char *name);

/* Takes out the first word that is `name`, cut to three letters or more; flags may stand before it. Gives the count. */
int drop_subcommand(int argc, char **argv, const char *name);
