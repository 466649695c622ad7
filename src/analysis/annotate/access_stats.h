/* How many sampled addresses got a type, and why the others did not. */
#pragma once

#include "analysis/annotate/hits.h"
#include "types/data_type.h"

/* An address is good if its access has a type, or is the stack's. */
struct verdicts {
	uint64_t good, bad;
};

struct mnemonic_verdicts {
	const char *mnemonic;
	struct verdicts verdicts;
};

/* It counts each sampled address once. Zeroed, it is empty. */
struct access_stats {
	struct verdicts all;
	uint64_t outcomes[ACCESS_OUTCOME_COUNT];
	VEC(struct mnemonic_verdicts) mnemonics; /* of those that touch memory, the commonest first */
};

MUST_CHECK bool access_stats_count(struct access_stats *stats, const struct hits *hits,
				   const struct data_access *const *accesses);
void access_stats_free(struct access_stats *stats);
