#include "scripting/dlfilter.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdio_ext.h>

#include "scripting/dlfilter_view.h"
#include "scripting/exec_path.h"

enum { NAME_WIDTH = 36 };

struct dlfilter {
	struct dl_view view;
	const char *name;
	void *data; /* the filter's own */
	dl_judge *judge_early, *judge;
	dl_stop *stop;
	struct out *out, *text; /* the command's output, and where the filter's text goes now */
	FILE *capture, *real_stdout;
};

#define FIND_FUNCTION(library, name, pointer) memcpy(&(pointer), &(void *){ dlsym(library, name) }, sizeof(pointer))

static ssize_t take_text(void *context, const char *text, size_t size)
{
	const struct dlfilter *filter = context;
	out_bytes(filter->text, text, size);
	return (ssize_t)size;
}

/* glibc lets a program assign to stdout. */
static bool capture_stdout(struct dlfilter *filter)
{
	filter->capture = fopencookie(filter, "w", (cookie_io_functions_t){ .write = take_text });
	if (filter->capture) {
		filter->real_stdout = stdout;
		stdout = filter->capture;
	}
	return filter->capture;
}

static enum sift_status after_call(struct dlfilter *filter, const char *function, int result, struct sift_error *err)
{
	if (__fpending(filter->capture))
		fflush(filter->capture);
	filter->text = filter->out;
	filter->view.visit = NULL;
	return result < 0 ? fail(err, SIFT_IO, "%s() of the filter %s failed with %d", function, filter->name, result)
			  : SIFT_OK;
}

/* The loader would not look in this folder by itself. */
static void *open_filter(const char *name)
{
	char path[PATH_MAX];
	const char *found = find_installed("dlfilters", name, path);
	if (!strchr(found, '/') && access(found, F_OK) == 0) {
		snprintf(path, sizeof path, "./%s", name);
		found = path;
	}
	return dlopen(found, RTLD_NOW);
}

enum sift_status dlfilter_start(const char *name, char **arguments, size_t count, struct out *out,
				struct dlfilter **made, struct sift_error *err)
{
	void *library = open_filter(name);
	if (!library)
		return fail(err, SIFT_IO, "cannot load the filter %s", dlerror());
	struct dlfilter *filter = *made = calloc(1, sizeof *filter);
	TRY_ALLOC(filter, err);
	*filter = (struct dlfilter){ { arguments, count }, name, .out = out, .text = out };
	TRY_ALLOC(capture_stdout(filter), err);
	void *services = dlsym(library, "perf_dlfilter_fns");
	if (services)
		memcpy(services, &dl_services, sizeof dl_services);
	dl_start *start;
	FIND_FUNCTION(library, "start", start);
	FIND_FUNCTION(library, "filter_event_early", filter->judge_early);
	FIND_FUNCTION(library, "filter_event", filter->judge);
	TRY(after_call(filter, "start", start ? start(&filter->data, &filter->view) : 0, err));
	FIND_FUNCTION(library, "stop", filter->stop);
	return SIFT_OK;
}

enum sift_status dlfilter_judge(void *context, const struct visit *visit, bool early, struct out *text, bool *keeps,
				struct sift_error *err)
{
	struct dlfilter *filter = context;
	dl_judge *judge = early ? filter->judge_early : filter->judge;
	*keeps = true;
	if (!judge)
		return SIFT_OK;
	TRY_ALLOC(dl_view_show(&filter->view, visit), err);
	filter->text = text;
	int result = judge(filter->data, &filter->view.sample, &filter->view);
	*keeps = !result;
	return after_call(filter, early ? "filter_event_early" : "filter_event", result, err);
}

enum sift_status dlfilter_end(struct dlfilter *filter, enum sift_status status, struct sift_error *err)
{
	if (!filter)
		return status;
	if (filter->stop) {
		struct sift_error later;
		enum sift_status stopped = after_call(filter, "stop", filter->stop(filter->data, &filter->view),
						      status == SIFT_OK ? err : &later);
		status = status == SIFT_OK ? stopped : status;
	}
	if (filter->capture) {
		stdout = filter->real_stdout;
		fclose(filter->capture);
	}
	dl_view_free(&filter->view);
	free(filter);
	return status;
}

struct listing {
	struct out *out;
	bool at_length;
};

static void print_dlfilter(void *context, const char *path, const char *name)
{
	const struct listing *listing = context;
	void *library = dlopen(path, RTLD_LAZY);
	if (!library || !(dlsym(library, "filter_event") || dlsym(library, "filter_event_early")))
		return;
	dl_describe *describe;
	FIND_FUNCTION(library, "filter_description", describe);
	const char *details = NULL, *summary = describe ? describe(&details) : NULL;
	out_text(listing->out, "  ");
	out_name(listing->out, name, -NAME_WIDTH);
	out_printf(listing->out, " %s\n", summary ?: "");
	for (const char *at = listing->at_length && details ? details : ""; *at; at += *at == '\n') {
		int length = (int)strcspn(at, "\n");
		out_printf(listing->out, "  %*s %.*s\n", NAME_WIDTH, "", length, at);
		at += length;
	}
}

void print_dlfilters(struct out *out, bool at_length)
{
	char folder[PATH_MAX];
	snprintf(folder, sizeof folder, "%s/dlfilters", settle_exec_path());
	out_text(out, "List of available dlfilters:\n");
	list_files(".", ".so", print_dlfilter, &(struct listing){ out, at_length });
	list_files(folder, ".so", print_dlfilter, &(struct listing){ out, at_length });
}
