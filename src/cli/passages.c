#include "cli/passages.h"

enum sift_status run_start_passages(struct run *run, const char *flag, struct sift_error *err)
{
	if (run->options.itrace.given)
		return fail(err, SIFT_INVALID, "%s uses the whole trace, so it does not go with --itrace", flag);
	run->options.itrace.passages = true;
	TRY(run_start_session(run, err));
	if (!session_flow_trace(run->session))
		return fail(err, SIFT_UNSUPPORTED,
			    "%s has no instruction trace, which %s needs; record with -e intel_pt// or -e cs_etm//",
			    run->recording->path, flag);
	return SIFT_OK;
}
