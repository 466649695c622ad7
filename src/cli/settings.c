#include "cli/settings.h"

#include <inttypes.h>
#include <strings.h>

#include "base/io.h"
#include "cli/flags.h"
#include "symbols/files.h"

enum form {
	AS_ARGUMENT,
	AS_PATH,	 /* the same, after ~/ is expanded */
	AS_SWITCH,	 /* true gives the flag, and false its negation */
	AS_OPPOSITE,	 /* the other way round */
	WHEN_FALSE,	 /* the flag, and nothing for true, which is what we do unasked where it makes sense */
	NOT_WHEN_FALSE,	 /* the same with its negation */
	WHEN_VALUE,	 /* the flag, if the value is the row's */
	AS_STACK_METHOD, /* with call-graph.dump-size, and only after -g */
	AS_PRINT_LIMIT,	 /* which must follow a threshold */
};

#define OTHER_TABLES "fields branch-stack branch-history mem-mode total-cycles latency simd waits"

/* Later rows win. */
static const struct mapping {
	const char *commands, *key, *flag;
	enum form form;
	const char *unless; /* flags that a default would be in the way of */
	const char *value;  /* with AS_ARGUMENT: one that asks for nothing */
} mappings[] = {
	{ "", "buildid.dir", "buildid-dir", AS_PATH },
	{ "report", "report.sort_order", "sort", AS_ARGUMENT, OTHER_TABLES, "comm,dso,symbol" },
	{ "report", "report.percent-limit", "percent-limit" },
	{ "report", "report.children", "children", NOT_WHEN_FALSE },
	{ "report", "report.group", "group", NOT_WHEN_FALSE },
	{ "report", "call-graph.order", "call-graph" },
	{ "report", "call-graph.sort-key", "call-graph" },
	{ "report", "call-graph.threshold", "call-graph" },
	{ "report", "call-graph.print-limit", "call-graph", AS_PRINT_LIMIT },
	{ "report", "call-graph.print-type", "call-graph" },
	{ "report top diff", "hist.percentage", "percentage" },
	{ "report", "tui.report", "stdio", WHEN_FALSE, "tui" },
	{ "annotate", "tui.annotate", "stdio", WHEN_FALSE, "tui" },
	{ "top", "tui.top", "stdio", WHEN_FALSE, "tui" },
	{ "top", "top.children", "children", NOT_WHEN_FALSE },
	{ "record top", "call-graph.record-mode", "call-graph", AS_STACK_METHOD },
	{ "top", "top.call-graph", "call-graph", AS_STACK_METHOD },
	{ "record", "record.call-graph", "call-graph", AS_STACK_METHOD },
	{ "record", "record.build-id", "no-buildid-cache", WHEN_VALUE, .value = "no-cache" },
	{ "record", "record.build-id", "no-buildid", WHEN_VALUE, "buildid-all", "skip" },
	{ "record", "buildid.dir", "no-buildid-cache", WHEN_VALUE, .value = "/dev/null" },
	{ "record", "record.aio", "aio", AS_ARGUMENT, "threads" },
	{ "annotate", "annotate.hide_src_code", "source", AS_OPPOSITE },
	{ "annotate", "annotate.show_nr_samples", "show-nr-samples", AS_SWITCH, "show-total-period" },
	{ "annotate", "annotate.show_total_period", "show-total-period", AS_SWITCH, "show-nr-samples" },
	{ "annotate", "annotate.disassembler_style", "disassembler-style" },
	{ "annotate", "annotate.demangle", "demangle", AS_SWITCH },
	{ "annotate", "annotate.demangle_kernel", "demangle-kernel", AS_SWITCH },
	{ "diff", "diff.order", "order" },
	{ "diff", "diff.compute", "compute" },
	{ "stat", "stat.big-num", "big-num", NOT_WHEN_FALSE },
};

/* One process has one configuration. */
static struct config config;
static struct flag_default defaults[COUNT_OF(mappings)];

/* Someone else's file could make a command that root runs write elsewhere. */
static enum sift_status load_file(const char *path, bool is_named, struct notes *notes, struct sift_error *err)
{
	struct stat status;
	if (!is_named && stat(path, &status) == 0 && status.st_uid && status.st_uid != geteuid()) {
		notes_add(notes, NOTE_WARNING, "ignored %s, which belongs to another user", path);
		return SIFT_OK;
	}
	AUTO_BLOB struct blob text = read_regular_file(path);
	if (text.data)
		return config_parse(&config, path, blob_span(text), notes, err);
	if (is_exhaustion(errno))
		return fail(err, errno == ENOMEM ? SIFT_NO_MEMORY : SIFT_IO, "cannot read %s: %m", path);
	if ((is_named || !is_absence(errno)) && !same_text(path, "/dev/null"))
		notes_add(notes, NOTE_WARNING, "ignored the configuration in %s: %m", path);
	return SIFT_OK;
}

enum sift_status load_user_settings(struct notes *notes, struct sift_error *err)
{
	const char *named = getenv("PERF_CONFIG"), *home = getenv("HOME");
	if (named && *named)
		return load_file(named, true, notes, err);
	if (!getenv("PERF_CONFIG_NOSYSTEM"))
		TRY(load_file("/etc/perfconfig", false, notes, err));
	if (!home || !*home || getenv("PERF_CONFIG_NOGLOBAL"))
		return SIFT_OK;
	const char *path = arena_printf(&config.arena, "%s/.perfconfig", home);
	TRY_ALLOC(path, err);
	return load_file(path, false, notes, err);
}

const struct config *user_settings(void)
{
	return &config;
}

static enum choice truth_of(const char *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1", "" };
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strcasecmp(value, words[i]) == 0)
			return i % 2 ? CHOICE_YES : CHOICE_NO;
	return CHOICE_UNSET;
}

static const char *value_of(const char *key, const char *fallback)
{
	const struct setting *setting = config_find(&config, key);
	return setting ? setting->value : fallback;
}

/* NULL when memory runs out. */
static const char *argument_of(enum form form, const char *value)
{
	if (form == AS_PATH && starts_with(value, "~/") && getenv("HOME"))
		return arena_printf(&config.arena, "%s%s", getenv("HOME"), value + 1);
	if (form == AS_PRINT_LIMIT)
		return arena_printf(&config.arena, "%s,%s", value_of("call-graph.threshold", "0.5"), value);
	if (form == AS_STACK_METHOD && same_text(value, "dwarf") && value_of("call-graph.dump-size", NULL))
		return arena_printf(&config.arena, "dwarf,%s", value_of("call-graph.dump-size", NULL));
	return value;
}

/* Leaves it without a flag if the setting asks for nothing. */
static enum sift_status make_default(const struct mapping *row, const struct setting *setting,
				     struct flag_default *made, struct sift_error *err)
{
	*made = (struct flag_default){ row->flag, .unless = row->unless ?: "" };
	made->origin = arena_printf(&config.arena, "%s:%" PRIu32 ": %s", setting->path, setting->line, setting->key);
	TRY_ALLOC(made->origin, err);
	if (row->form >= AS_SWITCH && row->form <= NOT_WHEN_FALSE) {
		enum choice truth = truth_of(setting->value);
		if (truth == CHOICE_UNSET)
			return fail(err, SIFT_INVALID, "%s wants true or false, not '%s'", made->origin,
				    setting->value);
		made->negated = (truth == CHOICE_NO) != (row->form == AS_OPPOSITE || row->form == WHEN_FALSE);
		made->flag = row->form >= WHEN_FALSE && truth == CHOICE_YES ? NULL : row->flag;
		return SIFT_OK;
	}
	if (!*setting->value || (row->value && same_text(setting->value, row->value) != (row->form == WHEN_VALUE)))
		made->flag = NULL;
	made->only_after = row->form == AS_STACK_METHOD ? 'g' : '\0';
	TRY_ALLOC(made->argument = argument_of(row->form, setting->value), err);
	return SIFT_OK;
}

enum sift_status use_settings_for(const char *command, struct sift_error *err)
{
	size_t count = 0;
	command = ends_with(command, " record") ? "record" : command;
	for (const struct mapping *row = mappings; row < mappings + COUNT_OF(mappings); row++) {
		bool applies = *command ? lists_word(row->commands, command) : !*row->commands;
		const struct setting *setting = applies ? config_find(&config, row->key) : NULL;
		if (setting)
			TRY(make_default(row, setting, &defaults[count], err));
		count += setting && defaults[count].flag;
	}
	set_flag_defaults(defaults, count);
	return SIFT_OK;
}
