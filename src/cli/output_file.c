#include "cli/output_file.h"

#include "base/io.h"

enum sift_status open_output(const struct run *run, const char *path, const char *binary, struct whole_file *file,
			     struct sift_error *err)
{
	struct stat output, input;
	if (same_text(path, "-") && binary && isatty(STDOUT_FILENO))
		return fail(err, SIFT_INVALID, "%s is not for a terminal; give -o FILE", binary);
	bool exists = !same_text(path, "-") && stat(path, &output) == 0;
	if (exists && run->recording && is_same_file(&run->recording->status, &output))
		return fail(err, SIFT_INVALID, "%s is an input, so it cannot be the output", path);
	vec_each(name, &run->inputs)
		if (exists && stat(*name ?: "perf.data", &input) == 0 && is_same_file(&input, &output))
			return fail(err, SIFT_INVALID, "%s is an input, so it cannot be the output", path);
	return whole_file_open(file, path, err);
}

enum sift_status end_output(const struct run *run, struct whole_file *file, enum sift_status status,
			    struct sift_error *err)
{
	if (status == SIFT_OK)
		status = run_check(run, err);
	/* A failed write is told best by the file, which knows its name. */
	if (status == SIFT_OK || file->out.failure)
		status = whole_file_commit(file, err);
	whole_file_close(file);
	return status;
}
