#include "cli/commands.h"
#include "cli/output_file.h"
#include "export/formats.h"
#include "export/html/page.h"
#include "export/parquet/parquet.h"
#include "export/perfetto/perfetto.h"
#include "export/table/sample_table.h"
#include "file/read/reader.h"

static const char examples[] = "  perfsift export -o profile.html\n"
			       "  perfsift export --baseline perf.data.old -o change.html\n"
			       "  perfsift export --format folded | flamegraph.pl > flames.svg\n"
			       "  perfsift export -o profile.pb.gz    for pprof\n"
			       "  perfsift export -o profile.json     for the Firefox Profiler\n"
			       "  perfsift export -o run.pftrace      a timeline of threads and CPUs, for Perfetto\n"
			       "  perfsift export -o samples.parquet  a row for each sample, for DuckDB or Spark\n"
			       "  perfsift export -i a.data -i b.data --comms nginx -o nginx.folded\n";

struct request {
	struct run *run;
	const struct format *format;
	const char *format_name, *output, *event;
	const char *baseline; /* it becomes the last of the inputs */
	enum choice inlines;
	struct page_options page;
	bool types, lines, event_found;
	bool wants_waits_beside; /* the recorded events, if the recording has context switches */
	struct whole_file file;
};

struct format {
	const char *name;
	const char *endings[4];
	bool binary; /* it is never written to a terminal */
	enum sift_status (*run)(struct request *request, struct sift_error *err);
	/* For export_collapsed(). */
	collapsed_writer *write;
	struct collapsed_options needs;
	enum off_cpu_kind wall_clock_from; /* if not the usual */
};

/* Closes the input before, and makes the session of this one. */
static enum sift_status start_input(struct request *request, size_t index, struct sift_error *err)
{
	struct run *run = request->run;
	run_close_input(run);
	run->input = run->inputs.items[index];
	TRY(run_open(run, err));
	whole_file_share_like(&request->file, &run->recording->status);
	run->options.keeps_recorded =
		request->wants_waits_beside && off_cpu_kind_of(run->recording) == OFF_CPU_POSSIBLE;
	enum off_cpu_kind least = run->options.keeps_recorded ? OFF_CPU_POSSIBLE : request->format->wall_clock_from ?: OFF_CPU_BY_PERF;
	run->wall_clock_from = events_named(&run->recording->events, request->event) ? OFF_CPU_NONE : least;
	TRY(run_start_session(run, err));
	request->event_found |= events_named(&run->recording->events, request->event) != NULL;
	return SIFT_OK;
}

static enum sift_status check_samples(const struct request *request, bool any, struct sift_error *err)
{
	if (!any && request->event && !request->event_found)
		return fail(err, SIFT_INVALID, "there is no event '%s'; `perfsift evlist` lists them", request->event);
	if (!any && request->file.target && access(request->file.target, F_OK) == 0)
		return fail(err, SIFT_IO, "there are no samples to export, so %s is left as it is", request->file.path);
	if (!any)
		notes_add(&request->run->notes, NOTE_WARNING, "there are no samples to export");
	return SIFT_OK;
}

static struct collapsed_options collapsed_options_of(const struct request *request)
{
	struct collapsed_options options = request->format->needs;
	options.event = request->event;
	if (request->inlines != CHOICE_UNSET)
		options.inlines = request->inlines == CHOICE_YES;
	return options;
}

static enum sift_status export_collapsed(struct request *request, struct sift_error *err)
{
	struct run *run = request->run;
	AUTO(collapsed_free) struct collapsed collapsed = { collapsed_options_of(request) };
	for (size_t i = 0; i < run->inputs.count; i++) {
		TRY(start_input(request, i, err));
		TRY(collapsed_add(&collapsed, run->recording, run->session, NULL, err));
	}
	run_close_input(run);
	TRY(check_samples(request, collapsed.counts.count, err));
	return request->format->write(&request->file.out, &collapsed, &run->notes, err);
}

/* The samples and the calls of a trace take a reading each, which a pipe does not allow. */
static enum sift_status add_calls(struct request *request, struct page *page, struct sift_error *err)
{
	struct run *run = request->run;
	if (run->inputs.count > 1 || !session_flow_trace(run->session) || !page->profile.stacks)
		return SIFT_OK;
	if (!run->recording->reader->total_size || same_text(run->recording->path, "-")) {
		notes_add(&run->notes, NOTE_WARNING, "the timeline has a trace's calls only if it is read from a file");
		return SIFT_OK;
	}
	run_close_input(run);
	run->options.itrace = (struct itrace){ .passages = true };
	run->wall_clock = CHOICE_NO;
	TRY(run_open(run, err));
	/* The first reading has given its warnings. */
	AUTO(notes_free) struct notes repeated = NOTES_EMPTY;
	run->recording->notes = &repeated;
	enum sift_status status = run_start_session(run, err) ?: page_add_calls(page, run->session, err);
	run_close_input(run);
	return status;
}

static enum sift_status export_page(struct request *request, struct sift_error *err)
{
	struct run *run = request->run;
	AUTO(page_free)
	struct page page = { { collapsed_options_of(request) }, request->page };
	page.options.symfs = run->options.symbols.symfs;
	request->wants_waits_beside = run->inputs.count == 1 && run->wall_clock == CHOICE_UNSET && !request->event;
	for (size_t i = 0; i < run->inputs.count; i++) {
		TRY(start_input(request, i, err));
		page.collapsed.options.waits_beside = run->options.keeps_recorded;
		TRY(page_add(&page, run->recording, run->session, request->baseline && i + 1 == run->inputs.count,
			     err));
	}
	TRY(add_calls(request, &page, err));
	run_close_input(run);
	TRY(check_samples(request, page.profile.stacks, err));

	AUTO(out_free) struct out filters = { 0 };
	for (const struct flag *flag = run->filter_flags; flag->kind == FLAG_TEXT; flag++) {
		const char *value = *(const char **)flag->target;
		if (value)
			out_printf(&filters, "%s--%s %s", filters.size ? " " : "", flag->name, value);
	}
	return page_write(&request->file.out, &page, out_string(&filters), &run->notes, err);
}

static enum sift_status export_parquet(struct request *request, struct sift_error *err)
{
	struct run *run = request->run;
	const struct sample_table_options options = { request->event, request->inlines == CHOICE_YES };
	AUTO(parquet_free) struct parquet file;
	parquet_start(&file, &request->file.out, SAMPLE_SCHEMA_KEY, SAMPLE_SCHEMA_VERSION);
	AUTO(sample_table_free) struct sample_table table;
	sample_table_start(&table, &file.rows);
	table.wanted |= (request->lines ? table.of_lines : 0) | (request->types ? table.of_types : 0);
	for (size_t i = 0; i < run->inputs.count; i++) {
		TRY(start_input(request, i, err));
		TRY(sample_table_prepare(&table, run->recording, err));
		TRY(sample_table_add(&table, &options, run->recording, run->session, run->types, err));
	}
	TRY(check_samples(request, file.rows.rows_written, err));
	return parquet_finish(&file, err);
}

static enum sift_status export_perfetto(struct request *request, struct sift_error *err)
{
	struct run *run = request->run;
	struct perfetto_options options = { request->event, request->inlines == CHOICE_YES };
	bool any;
	run->options.itrace.passages = !run->options.itrace.given;
	TRY(start_input(request, 0, err));
	TRY(write_perfetto(&request->file.out, &options, run->recording, run->session, &any, err));
	return check_samples(request, any, err);
}

static const struct format formats[] = {
	{ "html",
	  { ".html", ".htm" },
	  true,
	  export_page,
	  .needs = { .inlines = true, .threads = true, .slots = true } },
	{ "folded", { ".folded", ".collapsed" }, false, export_collapsed, write_folded },
	{ "pprof",
	  { ".pprof", ".pb.gz", ".pprof.gz" },
	  true,
	  export_collapsed,
	  write_pprof,
	  { .inlines = true, .addresses = true, .threads = true } },
	{ "firefox", { ".json" }, false, export_collapsed, write_firefox, { .threads = true, .moments = true } },
	{ "parquet", { ".parquet" }, true, export_parquet },
	{ "perfetto", { ".pftrace", ".perfetto-trace" }, true, export_perfetto, .wall_clock_from = OFF_CPU_POSSIBLE },
};

static const char *format_names(struct out *names)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		out_printf(names, "%s%s", i ? ", " : "", formats[i].name);
	return out_string(names);
}

static bool is_asked_for(const struct format *format, const struct request *request)
{
	if (request->format_name)
		return same_text(request->format_name, format->name);
	for (const char *const *ending = format->endings; *ending; ending++)
		if (ends_with(request->output, *ending))
			return true;
	return false;
}

static enum sift_status choose_format(struct request *request, struct sift_error *err)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		request->format = &formats[i];
		if (is_asked_for(request->format, request))
			return SIFT_OK;
	}
	AUTO(out_free) struct out names = { 0 };
	if (request->format_name)
		return fail(err, SIFT_INVALID, "there is no format '%s'; the formats are %s", request->format_name,
			    format_names(&names));
	return fail(err, SIFT_INVALID, "give --format, or -o with a known ending; the formats are %s",
		    format_names(&names));
}

static enum sift_status parse_export_flags(struct request *request, int argc, char **argv, struct sift_error *err)
{
	struct run *run = request->run;
	AUTO(out_free) struct out format_help = { 0 };
	format_names(&format_help);
	out_text(&format_help, " (default: by the output's ending)");
	/* Here the default depends on the format. */
	for (struct flag *flag = run->symbol_flags; flag->kind != FLAG_END; flag++)
		if (flag->target == &run->options.symbols.without_inlines)
			*flag = (struct flag){
				FLAG_CHOICE,	   0,	 "inline",
				&request->inlines, NULL, "add inlined calls to stacks (default: for html and pprof)"
			};
	const struct flag flags[] = {
		{ FLAG_TEXT, 0, "format", &request->format_name, "NAME", out_string(&format_help) },
		{ FLAG_TEXT, 'o', "output", &request->output, "FILE", "the file to write (default: standard output)" },
		{ FLAG_GROUP, .target = run->input_flags },
		{ FLAG_TEXT, 0, "baseline", &request->baseline, "FILE",
		  "for html: show what has changed since this recording" },
		{ FLAG_SWITCH, 0, "all-types", &request->page.all_types, NULL,
		  "for html: find struct members in very large binaries too" },
		{ FLAG_SWITCH, 0, "source", &request->page.with_source, NULL,
		  "for html: put the source text of hot code into the page" },
		{ FLAG_SWITCH, 0, "with-arguments", &request->page.with_arguments, NULL,
		  "for html: show the recorded command line, which may hold secrets" },
		{ FLAG_SWITCH, 0, "types", &request->types, NULL, "for parquet: fill the columns type and member" },
		{ FLAG_SWITCH, 0, "lines", &request->lines, NULL, "for parquet: fill the columns srcfile and line" },
		{ FLAG_TEXT, 'e', "event", &request->event, "NAME", "only this event" },
		{ FLAG_GROUP, .target = run->filter_flags },
		{ FLAG_NUMBER, 0, "max-stack", &run->options.max_stack, "N",
		  "keep the innermost N frames (default: all)" },
		{ FLAG_GROUP, .target = run->trace_flags },
		{ FLAG_GROUP, .target = run->symbol_flags },
		{ 0 },
	};
	return parse_flags(&(struct syntax){ "export [--format NAME] [-o FILE] [-i FILE]... [FLAGS]", examples, flags },
			   argc, argv, &run->out, err);
}

/* One that was given, or NULL. */
static const char *flag_for_page(const struct request *request)
{
	const struct page_options *page = &request->page;
	return request->baseline      ? "--baseline"
	       : page->all_types      ? "--all-types"
	       : page->with_source    ? "--source"
	       : page->with_arguments ? "--with-arguments"
				      : NULL;
}

enum sift_status command_export(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct request request = { run, .output = "-" };
	run->options.max_stack = ALL_FRAMES;
	TRY(parse_export_flags(&request, argc, argv, err));
	TRY(choose_format(&request, err));
	if (!run->options.max_stack)
		return fail(err, SIFT_INVALID, "--max-stack wants a number above 0");
	TRY_ALLOC(run->inputs.count || vec_append(&run->inputs, NULL), err);
	if (flag_for_page(&request) && request.format->run != export_page)
		return fail(err, SIFT_INVALID, "%s is for --format html", flag_for_page(&request));
	if ((request.types || request.lines) && request.format->run != export_parquet)
		return fail(err, SIFT_INVALID, "%s is for --format parquet", request.types ? "--types" : "--lines");
	if (run->inputs.count > 1 && request.format->run == export_perfetto)
		return fail(err, SIFT_INVALID, "--format perfetto takes one input");
	TRY_ALLOC(!request.baseline || vec_append(&run->inputs, request.baseline), err);

	run->merges_inputs = true;
	run->options.keep_exited = true;

	enum sift_status status = open_output(run, request.output, request.format->binary ? request.format->name : NULL,
					      &request.file, err);
	if (status == SIFT_OK)
		status = request.format->run(&request, err);
	return end_output(run, &request.file, status, err);
}
