#include "export/archive.h"

#include "cli/commands.h"
#include "cli/output_file.h"

static const char examples[] = "  perfsift archive                        perf.data.tar.bz2, as perf names it\n"
			       "  perfsift archive -o run.tar.zst a.data  many times faster to write and to read\n"
			       "  perfsift report -i run.tar.zst          on any other machine\n";

static enum sift_status write_to(struct run *run, const char *path, struct sift_error *err)
{
	struct whole_file file = { 0 };
	enum sift_status status = open_output(run, path, "an archive", &file, err);
	if (status == SIFT_OK) {
		whole_file_share_like(&file, &run->recording->status);
		status = write_archive(&file.out, path, run->recording, run->session, err);
	}
	return end_output(run, &file, status, err);
}

enum sift_status command_archive(struct run *run, int argc, char **argv, struct sift_error *err)
{
	const char *output = NULL;
	struct operands operands;
	const struct flag flags[] = {
		{ FLAG_GROUP, .target = run->input_flags },
		{ FLAG_TEXT, 'o', "output", &output, "FILE",
		  "a .tar.zst, .tar.bz2, .tar.gz, .tar.xz or .tar (default: FILE.tar.bz2)" },
		{ FLAG_SWITCH, 0, "all", NULL, NULL, "pack the recording too (always so)" },
		{ FLAG_GROUP, .target = run->place_flags },
		{ 0 },
	};
	TRY(parse_flags(&(struct syntax){ "archive [FLAGS] [FILE]", examples, flags, &operands }, argc, argv, &run->out,
			err));
	if ((size_t)operands.count + run->inputs.count > 1)
		return fail(err, SIFT_INVALID, "archive takes one recording");
	run->input = operands.count ? operands.words[0] : run->input;
	TRY_ALLOC(run->inputs.count || vec_append(&run->inputs, run->input), err);
	run->options.keep_exited = true;
	TRY(run_open(run, err));
	TRY(run_start_session(run, err));

	AUTO(out_free) struct out usual = { 0 };
	out_text(&usual, run->input);
	while (usual.size > 1 && usual.data[usual.size - 1] == '/')
		usual.size--;
	out_text(&usual, ".tar.bz2");
	output = output ?: out_string(&usual);
	TRY(write_to(run, output, err));
	if (!same_text(output, "-"))
		notes_add(&run->notes, NOTE_WARNING, "wrote %s; `perfsift report -i` opens it as it is", output);
	return SIFT_OK;
}
