/* What `report` makes of the blocks of branch stacks: --total-cycles, and the IPC of functions. */
#pragma once

#include "analysis/branches/blocks.h"
#include "cli/report_flags.h"

MUST_CHECK enum sift_status show_total_cycles(struct report_request *request, struct run *run, struct sift_error *err);

/* Zeroed, it is empty. */
struct function_ipcs {
	struct blocks blocks;
	struct consumer consumer;
	struct table texts;
	struct arena arena;
};

/* Has the blocks counted while a profile with these options is built. */
MUST_CHECK enum sift_status function_ipcs_start(struct function_ipcs *ipcs, struct profile_options *options,
						const struct run *run, struct sift_error *err);
/* After that. A function whose code is not at hand gets none. */
MUST_CHECK enum sift_status function_ipcs_finish(struct function_ipcs *ipcs, struct notes *notes,
						 struct sift_error *err);
void function_ipcs_free(struct function_ipcs *ipcs);
