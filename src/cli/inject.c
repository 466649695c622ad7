#include "cli/commands.h"
#include "cli/output_file.h"
#include "engine/rewrite.h"

static const char examples[] =
	"  perfsift inject -i packed.data -o plain.data    one plain file of a compressed one, a pipe or a directory\n"
	"  perfsift inject --convert-callchain -o small.data   call chains in place of stack copies\n";

static enum sift_status check_conversion(const struct recording *recording, struct sift_error *err)
{
	if (!(events_sample_types(&recording->events) & SAMPLE_STACK_USER))
		return fail(err, SIFT_UNSUPPORTED,
			    "%s has no stack copies to convert; they come from --call-graph dwarf", recording->path);
	if (events_sample_types(&recording->events) & SAMPLE_READ || recording->features[FEATURE_AUXTRACE].present)
		return fail(err, SIFT_UNSUPPORTED,
			    "--convert-callchain cannot keep the counts of :S or a hardware trace");
	return SIFT_OK;
}

static enum sift_status write_copy(struct run *run, const struct whole_file *file, bool converts,
				   struct sift_error *err)
{
	struct recording *recording = run->recording;
	struct writer_event *events;
	TRY_ALLOC(list_recorded_events(recording, &recording->arena, &events), err);
	struct writer_options options = { events, (uint32_t)recording->events.list.count, recording->big_endian,
					  .piped = !file->target };
	for (uint32_t i = 0; converts && i < options.event_count; i++)
		events[i].attr = attr_without_stack_copy(events[i].attr, false);
	struct writer *writer = writer_new(file->out.fd, &options);
	TRY_ALLOC(writer, err);
	copy_features(recording, writer);
	enum sift_status status = writer_start(writer, err);
	if (status == SIFT_OK)
		status = converts ? rewrite_records(run->session, events, writer, err)
				  : copy_records(recording, writer, err);
	if (status == SIFT_OK)
		status = writer_finish(writer, err);
	writer_free(writer);
	return status;
}

enum sift_status command_inject(struct run *run, int argc, char **argv, struct sift_error *err)
{
	const char *path = "-";
	bool converts = false;
	const struct flag flags[] = {
		{ FLAG_GROUP, .target = run->input_flags },
		{ FLAG_TEXT, 'o', "output", &path, "FILE", "the copy (default: standard output, in pipe format)" },
		{ FLAG_SWITCH, 0, "convert-callchain", &converts, NULL,
		  "unwind the stack copies, and keep only the call chains" },
		{ FLAG_GROUP, .target = run->place_flags },
		{ 0 },
	};
	TRY(parse_flags(&(struct syntax){ "inject [FLAGS]", examples, flags }, argc, argv, &run->out, err));
	TRY(run_open(run, err));
	if (run->recording->recorder != RECORDER_PERF)
		return fail(err, SIFT_UNSUPPORTED,
			    "%s is simpleperf's or hiperf's, whose own sections a copy would lose",
			    run->recording->path);
	run->options.keep_exited = true;
	if (converts) {
		TRY(check_conversion(run->recording, err));
		TRY(run_start_session(run, err));
	}
	struct whole_file file = { 0 };
	enum sift_status status = open_output(run, path, "a recording", &file, err);
	whole_file_share_like(&file, &run->recording->status);
	return end_output(run, &file, status == SIFT_OK ? write_copy(run, &file, converts, err) : status, err);
}
