/* The first reading of a cut: what the chosen records are about, and so which other records they need. */
#pragma once

#include "export/inject/stage.h"
#include "export/inject/trace_cut.h"

/* One for each worker, and then their sum. Zeroed but for `filter`, it is empty. */
struct cut_survey {
	const struct filter *filter;
	struct table needed_until; /* by pid: the time of the last record that depends on the process */
	struct table threads;	   /* the tids that have passed the filter at some time */
	struct table cookies;	   /* of the call chains that chosen samples wait for, and their tids */
	VEC(struct task_record) forks;
	struct trace_cut trace;
	uint64_t samples, first_sample, last_sample, end;

	const struct task *last_task;
	bool last_task_passes;
	char cache_line_gap[CACHE_LINE];
};

/* Surveys the stage's recording into `sum`. */
MUST_CHECK enum sift_status survey_cut(struct stage *stage, struct cut_survey *sum, struct sift_error *err);
/* Whether a record tells of a moment of a thread, as a sample does, and passes the filter. Only changes the cache. */
bool cut_chooses(struct cut_survey *survey, const struct visit *visit);
/* Whether the cut needs a record that it does not choose. */
bool cut_needs(const struct cut_survey *sum, const struct visit *visit);
void cut_survey_free(struct cut_survey *survey);
