#include "cli/profile_inputs.h"

#include "analysis/profile/build.h"
#include "tracepoint/tracepoints.h"

static enum sift_status add_input(struct profile **profile, struct profile_options options, struct open_input input,
				  struct sift_error *err)
{
	struct key_settings *keys = &options.keys;
	keys->recording = input.recording;
	keys->types = input.types;
	TRY_ALLOC(keys->tracepoints = tracepoints_new(input.recording), err);
	enum sift_status status = *profile ? SIFT_OK : profile_start(&options, profile, err);
	if (status == SIFT_OK)
		status = profile_add(*profile, input.session, keys, err);
	tracepoints_free(keys->tracepoints);
	return status;
}

enum sift_status profile_inputs(struct run *run, const struct profile_options *options, struct profile **profile,
				struct sift_error *err)
{
	struct profile_options all = *options;
	all.keys.by_name = run->further.count;
	/* Instructions are counted by address, which means nothing across inputs. */
	all.count_hits &= !run->further.count;
	*profile = NULL;
	TRY(add_input(profile, all, (struct open_input){ run->recording, run->session, run->types }, err));
	vec_each(input, &run->further)
		TRY(add_input(profile, all, *input, err));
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
