#include "cli/profile_inputs.h"

#include <errno.h>

#include "analysis/profile/build.h"
#include "tracepoint/tracepoints.h"

static void print_payload(void *tracepoints, const struct visit *visit, struct out *text)
{
	AUTO(out_free) struct out scratch = { 0 };
	const struct tracepoint *tracepoint;
	struct sift_error err;
	if (tracepoints_find(tracepoints, visit->event, &tracepoint, &err) != SIFT_OK)
		text->failure = ENOMEM;
	else if (tracepoint)
		print_tracepoint(text, tracepoint, visit, &scratch);
}

static enum sift_status add_input(struct profile *profile, struct open_input input, struct sift_error *err)
{
	struct key_settings keys = profile->options.keys;
	keys.recording = input.recording;
	keys.print_payload = print_payload;
	keys.payload_context = tracepoints_new(input.recording);
	keys.types = input.types;
	TRY_ALLOC(keys.payload_context, err);
	enum sift_status status = profile_add(profile, input.session, &keys, err);
	tracepoints_free(keys.payload_context);
	return status;
}

enum sift_status profile_inputs(struct run *run, const struct profile_options *options, struct profile **profile,
				struct sift_error *err)
{
	struct profile_options all = *options;
	all.keys.recording = run->recording;
	all.keys.types = run->types;
	all.keys.by_name = run->further.count;
	/* Instructions are counted by address, which means nothing across inputs. */
	all.count_hits &= !run->further.count;
	TRY(profile_start(&all, profile, err));
	TRY(add_input(*profile, (struct open_input){ run->recording, run->session, run->types }, err));
	vec_each(input, &run->further)
		TRY(add_input(*profile, *input, err));
	return options->watch ? SIFT_OK : profile_finish(*profile, err);
}

static const char *only_name(const char *list)
{
	return list && !strchr(list, ',') && !starts_with(list, "file://") ? list : NULL;
}

void style_for_run(struct report_style *style, enum choice colour, const struct run *run)
{
	style->colour = colour == CHOICE_UNSET ? run_wants_colour() : colour == CHOICE_YES;
	style->jobs = session_jobs(run->session);
	style->times = run->options.filters.time;
	style->only_command = only_name(run->options.filters.comms);
	style->only_object = only_name(run->options.filters.dsos);
	style->only_symbol =
		session_symbols_matched_as_typed(run->session) ? only_name(run->options.filters.symbols) : NULL;
}

enum sift_status check_separator(const struct report_style *style, struct sift_error *err)
{
	if (style->separator && same_text(style->separator, "."))
		return fail(err, SIFT_INVALID, "'.' cannot separate fields, as it replaces the separator in names");
	return SIFT_OK;
}
