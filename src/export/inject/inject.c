#include "export/inject/inject.h"

#include "base/io.h"
#include "engine/rewrite.h"
#include "export/inject/stage.h"
#include "file/features.h"
#include "file/read/open.h"

enum { MOST_STAGES = 6 };

enum sift_status copy_recording(struct stage *stage, struct sift_error *err)
{
	TRY(stage_make_writer(stage, err));
	return stage_copy_records(stage, NULL, NULL, err);
}

enum sift_status convert_stacks(struct stage *stage, struct sift_error *err)
{
	const struct recording *recording = stage->recording;
	if (!(events_sample_types(&recording->events) & SAMPLE_STACK_USER))
		return fail(err, SIFT_UNSUPPORTED,
			    "%s has no stack copies to convert; they come from --call-graph dwarf", recording->path);
	if (has_feature(recording, FEATURE_AUXTRACE))
		return fail(err, SIFT_UNSUPPORTED, "--convert-callchain cannot keep a hardware trace; add --itrace");
	TRY(stage_start_session(stage, err));
	TRY(stage_list_events(stage, err));
	for (uint32_t i = 0; i < stage->event_count; i++)
		stage->events[i].attr = attr_without_stack_copy(stage->events[i].attr, false);
	TRY(stage_make_writer(stage, err));
	TRY(writer_start(stage->writer, err));
	return rewrite_records(stage->session, stage->events, events_sample_types(&recording->events) & SAMPLE_READ,
			       stage->writer, err);
}

static bool can_be_opened_again(const struct recording *recording)
{
	return S_ISREG(recording->status.st_mode) && !same_text(recording->path, "-");
}

/* The list ends with NULL. */
static void plan_stages(const struct recording *recording, const struct inject_options *options,
			stage_work *stages[MOST_STAGES + 1])
{
	const struct filter_options *filters = &options->session.filters;
	stage_work **next = stages;
	if (options->session.itrace.given)
		*next++ = write_trace_samples;
	if (filters->time || filters->pids || filters->tids || filters->comms)
		*next++ = cut_recording;
	if (options->converts_stacks)
		*next++ = convert_stacks;
	if (options->jit_folder)
		*next++ = add_jit_code;
	if (options->build_ids)
		*next++ = add_build_ids;
	if (next == stages || (stages[0] != convert_stacks && !can_be_opened_again(recording))) {
		memmove(stages + 1, stages, (size_t)(next++ - stages) * sizeof *stages);
		stages[0] = copy_recording;
	}
	*next = NULL;
}

static enum sift_status run_stage(stage_work *work, struct stage stage, struct sift_error *err)
{
	stage.unheard = (struct notes)NOTES_EMPTY;
	enum sift_status status = work(&stage, err);
	if (status == SIFT_OK)
		status = notes_check(&stage.unheard, err);
	if (status == SIFT_OK)
		status = writer_finish(stage.writer, err);
	stage_free(&stage);
	return status;
}

/* Binaries are looked for, and judged, by the place and the age of the user's file. */
static void take_place_of(struct recording *original, struct recording *copy)
{
	copy->path = original->path;
	copy->status = original->status;
	copy->kallsyms_path = original->kallsyms_path;
	SWAP(copy->bundle, original->bundle);
}

static enum sift_status run_stages(stage_work *const *stages, struct stage stage, struct sift_error *err)
{
	if (!stages[1])
		return run_stage(stages[0], stage, err);
	struct recording *input = stage.recording;
	struct stage first = stage;
	AUTO_CLOSE int fd = -1;
	TRY(open_named_scratch_file(&input->arena, &fd, &stage.path, err));
	first.fd = fd;
	/* A pipe may bring parts of its header at any time. */
	first.piped = stages[0] == copy_recording && input->piped;
	TRY(run_stage(stages[0], first, err));
	TRY(recording_open(stage.path, input->notes, &stage.recording, err));
	take_place_of(input, stage.recording);
	enum sift_status status = run_stages(stages + 1, stage, err);
	SWAP(stage.recording->bundle, input->bundle);
	recording_close(stage.recording);
	return status;
}

enum sift_status inject(struct recording *recording, const struct inject_options *options, int fd, bool piped,
			struct sift_error *err)
{
	stage_work *stages[MOST_STAGES + 1];
	if (recording->recorder != RECORDER_PERF && !options->session.itrace.given)
		return fail(err, SIFT_UNSUPPORTED,
			    "%s is simpleperf's or hiperf's, whose own sections a copy would lose", recording->path);
	plan_stages(recording, options, stages);
	return run_stages(stages, (struct stage){ options, recording, recording->path, fd, piped }, err);
}
