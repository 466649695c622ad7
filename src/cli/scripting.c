#include "cli/scripting.h"

#include <strings.h>

#include "cli/event_files.h"
#include "cli/output_file.h"
#include "cli/settings.h"
#include "scripting/dlfilter.h"
#include "scripting/exec_path.h"
#include "scripting/python.h"
#include "scripting/starter.h"
#include "text/dump.h"

static enum sift_status add_filter_argument(void *target, const char *argument, struct sift_error *err)
{
	struct scripting *scripting = target;
	TRY_ALLOC(vec_append(&scripting->filter_arguments, (char *)argument), err);
	return SIFT_OK;
}

void scripting_init(struct scripting *scripting)
{
	*scripting = (struct scripting){ .flags = {
						 { FLAG_TEXT, 's', "script", &scripting->script, "FILE",
						   "hand the samples to a Python script; its arguments follow --" },
						 { FLAG_TEXT, 'g', "gen-script", &scripting->starter, "python",
						   "write a first script, as perf-script.py or as a given NAME.py" },
						 { FLAG_SWITCH, 'l', "list", &scripting->lists_scripts, NULL,
						   "list the scripts under PERF_EXEC_PATH" },
						 { FLAG_TEXT, 0, "dlfilter", &scripting->filter_name, "FILE",
						   "let this shared object choose the samples" },
						 { FLAG_CALL, 0, "dlarg", scripting, "WORD",
						   "an argument for it; may be repeated", add_filter_argument },
						 { FLAG_SWITCH, 0, "list-dlfilters", &scripting->lists_filters, NULL,
						   "list those here and under PERF_EXEC_PATH" },
						 { FLAG_SWITCH, 'D', "dump-raw-trace", &scripting->dumps, NULL,
						   "also print every record as bytes and as text" },
						 { FLAG_SWITCH, 0, "dump-unsorted-raw-trace",
						   &scripting->dumps_unsorted, NULL, "the same, in the file's order" },
						 { FLAG_SWITCH, 0, "per-event-dump", &scripting->splits, NULL,
						   "write each event's samples to RECORDING.EVENT.dump" },
					 } };
}

static bool names_python(const char *word, size_t length)
{
	return (length == strlen("python") || length == strlen("py")) && strncasecmp(word, "python", length) == 0;
}

static enum sift_status find_script(struct scripting *scripting, struct sift_error *err)
{
	const char *name = scripting->script, *colon = strchr(name, ':');
	if (colon && names_python(name, (size_t)(colon - name)))
		name = colon + 1;
	else if (!ends_with(name, ".py"))
		return fail(err, SIFT_INVALID, "-s wants a Python script, as NAME.py or python:NAME, not '%s'", name);
	scripting->script = find_installed("scripts/python", name, scripting->script_path);
	return SIFT_OK;
}

static enum sift_status check_combination(const struct scripting *scripting, const struct filter_options *filters,
					  struct sift_error *err)
{
	if (scripting->arguments.count && !scripting->script)
		return fail(err, SIFT_INVALID, "unexpected word '%s'; a recording is named with -i",
			    scripting->arguments.words[0]);
	if (scripting->filter_arguments.count && !scripting->filter_name)
		return fail(err, SIFT_INVALID, "--dlarg is for --dlfilter");
	if ((scripting->script != NULL) + scripting->dumps + scripting->splits > 1)
		return fail(err, SIFT_INVALID, "-s, -D and --per-event-dump exclude each other");
	if (scripting->dumps && (filters->comms || filters->dsos || filters->symbols || filters->pids || filters->tids))
		return fail(err, SIFT_INVALID, "of the filters, only --cpu and --time go with -D");
	const char *starter = scripting->starter;
	if (starter && !names_python(starter, strlen(starter)) && !ends_with(starter, ".py"))
		return fail(err, SIFT_INVALID, "-g wants python or NAME.py, not '%s'", starter);
	return SIFT_OK;
}

enum sift_status scripting_check(struct scripting *scripting, struct run *run, const struct given_flags *given,
				 struct sift_error *err)
{
	scripting->dumps |= scripting->dumps_unsorted;
	run->options.file_order |= scripting->dumps_unsorted;
	TRY(check_combination(scripting, &run->options.filters, err));
	if (scripting->lists_scripts)
		print_installed_scripts(&run->out);
	if (scripting->lists_filters)
		print_dlfilters(&run->out, run->options.symbols.names_sources);
	if (scripting->lists_scripts || scripting->lists_filters)
		return SIFT_CANCELLED;
	if (scripting->starter)
		return take_only(given, "gen-script", "", err);
	return scripting->script ? find_script(scripting, err) : SIFT_OK;
}

static enum sift_status write_starter(struct run *run, const char *name, struct sift_error *err)
{
	const char *path = ends_with(name, ".py") ? name : "perf-script.py";
	struct whole_file file = { 0 };
	TRY(open_output(run, path, NULL, &file, err));
	TRY(end_output(run, &file, print_starter_script(&file.out, run->recording, err), err));
	notes_add(&run->notes, NOTE_WARNING, "generated Python script: %s", path);
	return SIFT_CANCELLED;
}

static bool hide_progress(void *context, uint64_t done, uint64_t total)
{
	(void)context, (void)done, (void)total;
	return true;
}

enum sift_status scripting_start(struct scripting *scripting, struct run *run, struct script_options *options,
				 struct sift_error *err)
{
	if (scripting->starter)
		return write_starter(run, scripting->starter, err);
	if (scripting->dumps && !run->options.file_order)
		print_dump_order_warning(&run->out, run->recording);
	if (scripting->filter_name) {
		TRY(dlfilter_start(scripting->filter_name, scripting->filter_arguments.items,
				   scripting->filter_arguments.count, &run->out, &scripting->filter, err));
		options->judge = dlfilter_judge;
		options->judge_context = scripting->filter;
	}
	if (!scripting->script)
		return SIFT_OK;
	/* The terminal is the script's. */
	run->options.progress = hide_progress;
	TRY(out_flush(&run->out, err));
	struct python_options python = { scripting->script, scripting->arguments.words, user_settings(), &run->options,
					 &run->exit_status };
	return python_start(&python, &scripting->python, err);
}

struct printing {
	struct run *run;
	struct script_options options;
};

static enum sift_status print_lines(void *context, struct session *session, struct consumer *dump,
				    struct sift_error *err)
{
	struct printing *printing = context;
	struct run *run = printing->run;
	printing->options.dump = dump;
	return print_script(&run->out, &printing->options, run->recording, session, &run->options, err);
}

enum sift_status scripting_run(struct scripting *scripting, struct run *run, struct script_options *options,
			       struct sift_error *err)
{
	struct printing printing = { run, *options };
	if (scripting->python)
		return python_run(scripting->python, options, run->recording, run->session, err);
	if (scripting->dumps)
		return with_dump(run->recording, run->session, (struct dump_style){ options->lanes, true }, print_lines,
				 &printing, err);
	if (!scripting->splits)
		return print_lines(&printing, run->session, NULL, err);
	AUTO(event_files_free) struct event_files files = { run->recording };
	printing.options.event_outputs = (struct event_outputs){ event_file_for_sample, &files };
	TRY(print_lines(&printing, run->session, NULL, err));
	return event_files_finish(&files, &run->out, err);
}

enum sift_status scripting_end(struct scripting *scripting, enum sift_status status, struct sift_error *err)
{
	status = dlfilter_end(scripting->filter, python_end(scripting->python, status, err), err);
	vec_free(&scripting->filter_arguments);
	return status;
}
