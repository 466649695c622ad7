#include "scripting/exec_path.h"

#include <stdio.h>

#include "base/io.h"
#include "base/vec.h"
#include "symbols/files.h"

#define WRAPPERS "scripts/python/bin"

enum { NAME_WIDTH = 36 };

const char *settle_exec_path(void)
{
	const char *path = getenv("PERF_EXEC_PATH");
	if (path && *path)
		return path;
	char own[PATH_MAX];
	snprintf(own, sizeof own, "%s/libexec/perf-core", getenv("HOME") ?: "");
	const char *const places[] = { own, "/usr/local/libexec/perf-core", "/usr/lib/perf-core",
				       "/usr/libexec/perf-core" };
	size_t found = 0;
	while (found + 1 < COUNT_OF(places) && access(places[found], X_OK) != 0)
		found++;
	setenv("PERF_EXEC_PATH", places[found], true);
	return getenv("PERF_EXEC_PATH") ?: "";
}

const char *find_installed(const char *folder, const char *name, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s/%s", settle_exec_path(), folder, name);
	return strchr(name, '/') || access(name, F_OK) == 0 || access(path, F_OK) != 0 ? name : path;
}

void list_files(const char *folder, const char *ending, installed_file_receiver *receive, void *context)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		char path[PATH_MAX];
		snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
		if (ends_with(entries[i]->d_name, ending))
			receive(context, path, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

static void print_script_line(void *out, const char *path, const char *name)
{
	AUTO_BLOB struct blob text = read_regular_file(path);
	if (!text.data || flaw_of_text(text))
		return;
	const char *description = "", *arguments = "";
	struct line_reader lines = lines_of(text);
	for (char *line; (line = next_line(&lines));) {
		const char *comment = *line == '#' ? line + strspn(line, "# ") : "", *colon = strchr(comment, ':');
		const char *value = colon ? colon + 1 + strspn(colon + 1, " ") : "";
		description = starts_with(comment, "description:") ? value : description;
		arguments = starts_with(comment, "args:") ? value : arguments;
	}
	char usage[256];
	snprintf(usage, sizeof usage, "%.*s %s", (int)(strlen(name) - strlen("-report")), name, arguments);
	out_text(out, "  ");
	out_name(out, usage, -NAME_WIDTH);
	out_char(out, ' ');
	out_name(out, description, 0);
	out_char(out, '\n');
}

void print_installed_scripts(struct out *out)
{
	char folder[PATH_MAX];
	snprintf(folder, sizeof folder, "%s/" WRAPPERS, settle_exec_path());
	out_text(out, "List of available trace scripts:\n");
	list_files(folder, "-report", print_script_line, out);
}

/* The wrappers call `perf`, which here is this program, whatever PATH has. $0 is the start of their paths. */
#define PRELUDE "program=$1; shift; perf() { \"$program\" \"$@\"; }; "

static const char recording[] = PRELUDE ". \"$0-record\"", reporting[] = PRELUDE ". \"$0-report\"";
static const char both[] = PRELUDE "set -o pipefail; "
				   "(set -- -q -o - \"$@\"; . \"$0-record\") | (set -- -i -; . \"$0-report\")";

static enum sift_status become_shell(const char *commands, const char *stem, char **arguments, struct sift_error *err)
{
	char program[PATH_MAX];
	if (!realpath("/proc/self/exe", program))
		return fail(err, SIFT_IO, "cannot find this program's file: %m");
	AUTO_VEC VEC(const char *) words = { 0 };
	const char *const start[] = { "bash", "-c", commands, stem, program };
	for (size_t i = 0; i < COUNT_OF(start); i++)
		TRY_ALLOC(vec_append(&words, start[i]), err);
	do
		TRY_ALLOC(vec_append(&words, *arguments), err);
	while (*arguments++);
	execvp("bash", (char **)words.items);
	return fail(err, SIFT_IO, "cannot run bash: %m");
}

enum sift_status run_installed_script(char **words, struct sift_error *err)
{
	if (!words[0] || words[0][0] == '-')
		return SIFT_OK;
	bool is_verb = strlen(words[0]) >= 3;
	bool records = is_verb && starts_with("record", words[0]), reports = is_verb && starts_with("report", words[0]);
	is_verb = records || reports;
	const char *name = words[is_verb];
	if (!name)
		return fail(err, SIFT_INVALID, "script %s needs the name of a script; -l lists them", words[0]);
	char stem[PATH_MAX], path[PATH_MAX + sizeof "-report"];
	int length = (int)(strlen(name) - (ends_with(name, ".py") ? strlen(".py") : 0));
	snprintf(stem, sizeof stem, "%s/" WRAPPERS "/%.*s", settle_exec_path(), length, name);
	snprintf(path, sizeof path, "%s-%s", stem, reports ? "report" : "record");
	if (access(path, R_OK) != 0)
		return is_verb ? fail(err, SIFT_IO, "cannot read %s: %m; set PERF_EXEC_PATH to perf's folder", path)
			       : SIFT_OK;
	return become_shell(records ? recording : reports ? reporting : both, stem, words + is_verb + 1, err);
}
