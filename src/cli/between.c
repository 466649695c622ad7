#include "cli/between.h"

#include <inttypes.h>

#include "text/intervals.h"

enum { USUAL_SLOWEST = 5 };

void between_init(struct between_request *request)
{
	*request = (struct between_request){
		.slowest = USUAL_SLOWEST,
		.flags = {
			{ FLAG_TEXT, 0, "between", &request->events, "A,B", "the time from event A to event B in each thread" },
			{ FLAG_NUMBER, 0, "slowest", &request->slowest, "N", "with --between: show the N slowest (default 5)" },
			{ FLAG_CHOICE, 0, "nested", &request->nested, NULL, "with --between: pair like brackets (default for a return probe)" },
		},
	};
}

enum fit { FITS_NOT, FITS_PART, FITS_WITHOUT_SYSTEM, FITS_WHOLE };

static enum fit fit_of(const struct event *event, const char *word)
{
	const char *colon = strchr(event->name, ':');
	if (same_text(event->name, word))
		return FITS_WHOLE;
	if (colon && same_text(colon + 1, word))
		return FITS_WITHOUT_SYSTEM;
	return strstr(event->name, word) && !event_is_dummy(event) ? FITS_PART : FITS_NOT;
}

static enum sift_status find_event(const struct recording *recording, const char *word, const struct event **found,
				   struct sift_error *err)
{
	enum fit best = FITS_NOT;
	const struct event *rival = NULL;
	*found = NULL;
	vec_each(event, &recording->events.list) {
		enum fit fit = fit_of(*event, word);
		if (fit > best) {
			best = fit;
			*found = *event;
			rival = NULL;
		} else if (fit == best && !rival) {
			rival = *event;
		}
	}
	if (!*found)
		return fail(err, SIFT_INVALID, "--between: %s has no event '%s'; `evlist` names them", recording->path,
			    word);
	if (rival)
		return fail(err, SIFT_INVALID, "--between: '%s' may be %s or %s", word, (*found)->name, rival->name);
	if (~(*found)->attr.sample_type & (SAMPLE_TIME | SAMPLE_TID))
		return fail(err, SIFT_UNSUPPORTED, "%s: the samples of %s lack times or threads; record with -T",
			    recording->path, (*found)->name);
	return SIFT_OK;
}

/* Names such as cpu/event=1,umask=2/ have commas of their own. NULL if there is no other. */
static char *parting_comma(char *text)
{
	char *first = strchr(text, ',');
	for (bool in_terms = false; *text; text++) {
		in_terms ^= *text == '/';
		if (*text == ',' && !in_terms)
			return text;
	}
	return first;
}

static enum sift_status find_events(const struct recording *recording, const char *names,
				    struct interval_options *options, struct sift_error *err)
{
	AUTO_FREE char *start = strdup(names);
	TRY_ALLOC(start, err);
	char *comma = parting_comma(start);
	if (!comma || comma == start || !comma[1])
		return fail(err, SIFT_INVALID, "--between wants two events, as in sys_enter,sys_exit, not '%s'", names);
	*comma = '\0';
	TRY(find_event(recording, start, &options->start, err));
	return find_event(recording, comma + 1, &options->end, err);
}

static enum sift_status show_intervals(struct run *run, const struct interval_options *options, struct sift_error *err)
{
	AUTO(intervals_free) struct intervals intervals = { 0 };
	TRY(run_start_session(run, err));
	TRY(intervals_collect(&intervals, options, run->recording, run->session, err));
	print_intervals(&run->out, &intervals);
	if (intervals.hindsight.era)
		notes_add(&run->notes, NOTE_WARNING,
			  "%s: records were lost; intervals that may span a loss are left out as unknown: %" PRIu64,
			  run->recording->path, intervals.interrupted);
	return SIFT_OK;
}

enum sift_status report_between(const struct between_request *request, struct run *run, struct sift_error *err)
{
	static const enum nesting nestings[] = {
		[CHOICE_UNSET] = NESTING_AS_FITS, [CHOICE_YES] = NESTED, [CHOICE_NO] = NOT_NESTED
	};
	struct interval_options options = { .nesting = nestings[request->nested], .slowest = request->slowest };
	TRY(find_events(run->recording, request->events, &options, err));
	if (options.start == options.end && request->nested == CHOICE_YES)
		return fail(err, SIFT_INVALID, "--nested needs two different events");

	struct filter_options *filters = &run->options.filters;
	struct filter_options of_starts = { .cpus = TAKE(filters->cpus), .time = TAKE(filters->time) };
	struct filter *filter;
	TRY(filter_new(&of_starts, run->recording, &filter, err));
	options.filter = filter;
	enum sift_status status = show_intervals(run, &options, err);
	filter_free(filter);
	return status;
}
