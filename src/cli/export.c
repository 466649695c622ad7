#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/whole_file.h"
#include "export/formats.h"
#include "export/html/page.h"

static const char examples[] = "  perfsift export -o profile.html\n"
			       "  perfsift export --baseline perf.data.old -o change.html\n"
			       "  perfsift export --format folded | flamegraph.pl > flames.svg\n"
			       "  perfsift export -i a.data -i b.data --comms nginx -o nginx.folded\n";

struct export
{
	struct run *run;
	const struct format *format;
	const char *format_name, *output, *event;
	const char *baseline; /* it becomes the last of the inputs */
	enum choice inlines;
	bool event_found;
	struct whole_file file;
};

struct format {
	const char *name;
	const char *endings[4];
	bool binary; /* it is never written to a terminal */
	enum sift_status (*export)(struct export *export, struct sift_error *err);
	/* For export_census(). */
	census_writer *write;
	struct census_options needs;
};

/* Closes the input before, and makes the session of this one. */
static enum sift_status start_input(struct export *export, size_t index, struct sift_error *err)
{
	struct run *run = export->run;
	run_close_input(run);
	run->input = run->inputs.items[index];
	TRY(run_open(run, err));
	TRY(run_start_session(run, err));
	vec_each(event, &run->recording->events.list)
		export->event_found |= export->event && same_text((*event)->name, export->event);
	return SIFT_OK;
}

static enum sift_status check_samples(const struct export *export, bool any, struct sift_error *err)
{
	if (!any && export->event && !export->event_found)
		return fail(err, SIFT_INVALID, "there is no event '%s'; `perfsift evlist` lists them", export->event);
	if (!any)
		notes_add(&export->run->notes, NOTE_WARNING, "there are no samples to export");
	return SIFT_OK;
}

static struct census_options census_options_of(const struct export *export)
{
	struct census_options options = export->format->needs;
	options.event = export->event;
	if (export->inlines != CHOICE_UNSET)
		options.inlines = export->inlines == CHOICE_YES;
	return options;
}

static enum sift_status export_census(struct export *export, struct sift_error *err)
{
	struct run *run = export->run;
	AUTO(census_free) struct census census = { census_options_of(export) };
	for (size_t i = 0; i < run->inputs.count; i++) {
		TRY(start_input(export, i, err));
		TRY(census_add(&census, run->recording, run->session, NULL, err));
	}
	run_close_input(run);
	TRY(check_samples(export, census.counts.count, err));
	return export->format->write(&export->file.out, &census, &run->notes, err);
}

static enum sift_status export_page(struct export *export, struct sift_error *err)
{
	struct run *run = export->run;
	AUTO(page_free) struct page page = { { census_options_of(export) } };
	for (size_t i = 0; i < run->inputs.count; i++) {
		TRY(start_input(export, i, err));
		TRY(page_add(&page, run->recording, run->session, export->baseline && i + 1 == run->inputs.count, err));
	}
	run_close_input(run);
	TRY(check_samples(export, page.profile.stacks, err));
	return page_write(&export->file.out, &page, &run->notes, err);
}

static const struct format formats[] = {
	{ "html",
	  { ".html", ".htm" },
	  true,
	  export_page,
	  .needs = { .inlines = true, .threads = true, .moments = true } },
	{ "folded", { ".folded", ".collapsed" }, false, export_census, write_folded },
};

static const char *format_names(struct out *names)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		out_printf(names, "%s%s", i ? ", " : "", formats[i].name);
	return out_string(names);
}

static bool is_asked_for(const struct format *format, const struct export *export)
{
	if (export->format_name)
		return same_text(export->format_name, format->name);
	for (const char *const *ending = format->endings; *ending; ending++)
		if (ends_with(export->output, *ending))
			return true;
	return false;
}

static enum sift_status choose_format(struct export *export, struct sift_error *err)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		export->format = &formats[i];
		if (is_asked_for(export->format, export))
			return SIFT_OK;
	}
	AUTO(out_free) struct out names = { 0 };
	if (export->format_name)
		return fail(err, SIFT_INVALID, "there is no format '%s'; the formats are %s", export->format_name,
			    format_names(&names));
	return fail(err, SIFT_INVALID, "give --format, or -o with a known ending; the formats are %s",
		    format_names(&names));
}

static enum sift_status parse_export_flags(struct export *export, int argc, char **argv, struct sift_error *err)
{
	struct run *run = export->run;
	AUTO(out_free) struct out format_help = { 0 };
	format_names(&format_help);
	out_text(&format_help, " (default: by the output's ending)");
	const struct flag flags[] = {
		{ FLAG_TEXT, 0, "format", &export->format_name, "NAME", out_string(&format_help) },
		{ FLAG_TEXT, 'o', "output", &export->output, "FILE", "the file to write (default: standard output)" },
		{ FLAG_GROUP, .target = run->input_flags },
		{ FLAG_TEXT, 0, "baseline", &export->baseline, "FILE",
		  "for html: show what has changed since this recording" },
		{ FLAG_TEXT, 'e', "event", &export->event, "NAME", "only this event" },
		{ FLAG_GROUP, .target = run->filter_flags },
		{ FLAG_CHOICE, 0, "inline", &export->inlines, NULL, "add inlined calls to stacks" },
		{ FLAG_NUMBER, 0, "max-stack", &run->options.max_stack, "N", "keep the innermost N frames (127)" },
		{ FLAG_GROUP, .target = run->trace_flags },
		{ FLAG_GROUP, .target = run->symbol_flags },
		{ 0 },
	};
	return parse_flags(&(struct syntax){ "export [--format NAME] [-o FILE] [-i FILE]... [FLAGS]", examples, flags },
			   argc, argv, &run->out, err);
}

static enum sift_status check_output(const struct export *export, struct sift_error *err)
{
	struct stat output, input;
	if (same_text(export->output, "-") && export->format->binary && isatty(STDOUT_FILENO))
		return fail(err, SIFT_INVALID, "%s is not for a terminal; give -o FILE", export->format->name);
	if (same_text(export->output, "-") || stat(export->output, &output) != 0)
		return SIFT_OK;
	vec_each(path, &export->run->inputs)
		if (stat(*path ? *path : "perf.data", &input) == 0 && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return fail(err, SIFT_INVALID, "%s is an input, so it cannot be the output", export->output);
	return SIFT_OK;
}

enum sift_status command_export(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct export export = { run, .output = "-" };
	TRY(parse_export_flags(&export, argc, argv, err));
	TRY(choose_format(&export, err));
	TRY_ALLOC(run->inputs.count || vec_append(&run->inputs, NULL), err);
	if (export.baseline && export.format->export != export_page)
		return fail(err, SIFT_INVALID, "--baseline is for --format html");
	TRY_ALLOC(!export.baseline || vec_append(&run->inputs, export.baseline), err);
	TRY(check_output(&export, err));
	run->options.keep_exited = true;

	enum sift_status status = whole_file_open(&export.file, export.output, err);
	if (status == SIFT_OK)
		status = export.format->export(&export, err);
	/* A failed write is told best by the file, which knows its name. */
	if (status == SIFT_OK || export.file.out.failure)
		status = whole_file_commit(&export.file, err);
	whole_file_close(&export.file);
	return status;
}
