#include "cli/commands.h"
#include "cli/flag_values.h"
#include "file/features.h"
#include "text/report/percent.h"
#include "text/struct_layout.h"

struct request {
	const char *type_name, *event;
	double least_percent;
	bool code_only;
};

static enum sift_status parse_layout_flags(struct request *request, struct run *run, int argc, char **argv,
					   struct sift_error *err)
{
	struct operands operands;
	const struct flag flags[] = {
		{ FLAG_GROUP, .target = run->input_flags },
		{ FLAG_TEXT, 'e', "event", &request->event, "NAME",
		  "the event that gives the cost (default: all with data sources, or the first)" },
		{ FLAG_CALL, 0, "percent-limit", &request->least_percent, "PERCENT",
		  "without TYPE: hide structs below this (default: 2)", parse_percent_limit },
		{ FLAG_SWITCH, 0, "code", &request->code_only, NULL, "only the proposed definition" },
		{ FLAG_SWITCH, 0, "stdio", NULL, NULL, NULL },
		{ FLAG_GROUP, .target = run->filter_flags },
		{ FLAG_GROUP, .target = run->symbol_flags },
		{ 0 },
	};
	const struct syntax syntax = {
		.usage = "layout [FLAGS] [TYPE]",
		.examples = "  perfsift layout                       each hot struct by cache lines, with advice\n"
			    "  perfsift layout --code node > node.h  a better definition of struct node\n",
		.flags = flags,
		.operands = &operands,
	};
	TRY(parse_flags(&syntax, argc, argv, &run->out, err));
	/* "struct node" may come as two words. */
	bool has_keyword =
		operands.count == 2 && (same_text(operands.words[0], "struct") ||
					same_text(operands.words[0], "union") || same_text(operands.words[0], "class"));
	if (operands.count > 1 + has_keyword)
		return fail(err, SIFT_INVALID, "layout takes one type");
	request->type_name = operands.count ? operands.words[has_keyword] : NULL;
	return SIFT_OK;
}

static bool is_wanted(const struct request *request, const struct struct_samples *samples,
		      const struct type_field *whole)
{
	double share = percent_of(whole->counts->period, hits_total(&samples->hits, samples->event).period);
	return whole->type->member_count &&
	       (request->type_name || (share >= request->least_percent && !whole->type->is_library));
}

enum sift_status command_layout(struct run *run, int argc, char **argv, struct sift_error *err)
{
	struct request request = { .least_percent = 2 };
	TRY(parse_layout_flags(&request, run, argc, argv, err));
	TRY(run_open(run, err));
	run->options.keep_exited = true;
	if (!request.event)
		run->options.itrace.omitted = SPE_ALL_EVENTS & ~(1U << SPE_EVENT_MEMORY);
	TRY(run_start_session(run, err));

	AUTO(struct_samples_free)
	struct struct_samples samples = { .finder = run->types, .line_size = recorded_cache_line_size(run->recording) };
	AUTO(type_profile_free) struct type_profile profile = { 0 };
	struct nearest nearest = { request.type_name };
	TRY(struct_samples_collect(&samples, run->recording, run->session, request.event, err));
	TRY_ALLOC(struct_samples_find_types(&samples, session_jobs(run->session)), err);
	TRY_ALLOC(type_profile_build(&profile, &samples.hits, samples.accesses, samples.columns), err);
	if (request.type_name)
		type_profile_keep(&profile, &nearest, &run->notes);
	bool any = false;
	vec_each(type, &profile.types) {
		if (!is_wanted(&request, &samples, type->fields.items))
			continue;
		(request.code_only ? print_proposed_code : print_struct_layout)(&run->out, &samples, type);
		any = true;
	}
	AUTO(out_free) struct out advice = { 0 };
	print_nearest(&advice, &nearest);
	if (!any && request.type_name)
		return fail(err, SIFT_UNSUPPORTED, "%s: no sample touches a struct named '%s'%s", run->recording->path,
			    request.type_name, profile.types.count ? "" : out_string(&advice));
	if (!any)
		notes_add(&run->notes, NOTE_WARNING,
			  "%s: no struct has %g%% of the samples; `report -s type` shows where they are",
			  run->recording->path, request.least_percent);
	return SIFT_OK;
}
