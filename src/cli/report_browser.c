#include "cli/report_browser.h"

#include "cli/report_modes.h"
#include "tui/browser.h"
#include "tui/screen.h"

/* A flag that means something only in text, or NULL. */
static const char *text_flag(const struct report_request *request)
{
	const char *other = request->threads ? "threads" : request->style.separator ? "field-separator" : NULL;
	return request->header ? "header" : report_mode_of(request).flag ?: other;
}

/* The screen stays the shell's until there is something to show: the writer of a pipe may still be using it. */
static bool show_progress(void *progress, uint64_t done, uint64_t total)
{
	progress_update(progress, done, total);
	return true;
}

enum sift_status choose_browser(struct report_request *request, struct run *run, struct sift_error *err)
{
	if (request->tui && !request->stdio) {
		if (text_flag(request))
			return fail(err, SIFT_INVALID, "--%s gives text, so it cannot go with --tui",
				    text_flag(request));
		TRY(screen_check(err));
	} else {
		request->tui =
			!request->stdio && !text_flag(request) && isatty(STDOUT_FILENO) && screen_check(err) == SIFT_OK;
	}
	if (!request->tui)
		return SIFT_OK;
	request->profile.count_hits = true;
	request->first_filter = TAKE(request->profile.symbol_part);
	if (isatty(STDERR_FILENO)) {
		run->options.progress = show_progress;
		run->options.progress_context = &run->progress;
		progress_show(&run->progress);
	}
	return SIFT_OK;
}

enum sift_status open_browser(const struct report_request *request, struct run *run, const struct profile *profile,
			      const struct waits *waits, struct sift_error *err)
{
	progress_erase(&run->progress);
	AUTO(out_free) struct out text = { 0 };
	if (waits)
		print_waits(&text, waits, false);
	TRY(screen_open(request->style.colour, err));
	enum sift_status status = browse(profile, &request->style, request->first_filter, run->options.symbols.symfs,
					 waits ? out_string(&text) : NULL, err);
	run->exit_status = exit_status_of_signal(screen_close());
	return status;
}
