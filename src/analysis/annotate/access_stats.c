#include "analysis/annotate/access_stats.h"

#include "base/interner.h"

static void count_verdict(struct verdicts *verdicts, enum access_outcome outcome)
{
	if (outcome == ACCESS_TYPED || outcome == ACCESS_STACK || outcome == ACCESS_CANARY)
		verdicts->good++;
	else
		verdicts->bad++;
}

static int compare_mnemonics(const void *left, const void *right)
{
	const struct mnemonic_verdicts *a = left, *b = right;
	return COMPARE(b->verdicts.good + b->verdicts.bad, a->verdicts.good + a->verdicts.bad)
		       ?: strcmp(a->mnemonic, b->mnemonic);
}

bool access_stats_count(struct access_stats *stats, const struct hits *hits, const struct data_access *const *accesses)
{
	AUTO(interner_free) struct interner names = { 0 };
	for (size_t i = 0; i < hits->list.count; i++) {
		const struct frame *frame = hits->list.items[i].frame,
				   *before = i ? hits->list.items[i - 1].frame : NULL;
		if (before && before->object == frame->object && before->address == frame->address)
			continue;
		const struct data_access *access = accesses[i];
		bool is_constant = access->outcome == ACCESS_GOT || access->outcome == ACCESS_JUMP_TABLE;
		stats->outcomes[is_constant ? ACCESS_LITERAL : access->outcome]++;
		count_verdict(&stats->all, access->outcome);
		if (!*access->mnemonic)
			continue;
		uint32_t id = intern(&names, access->mnemonic, strlen(access->mnemonic));
		if (id == INTERN_FAILED || !vec_extend_to(&stats->mnemonics, (size_t)id + 1))
			return false;
		stats->mnemonics.items[id].mnemonic = access->mnemonic;
		count_verdict(&stats->mnemonics.items[id].verdicts, access->outcome);
	}
	vec_sort(&stats->mnemonics, compare_mnemonics);
	return true;
}

void access_stats_free(struct access_stats *stats)
{
	vec_free(&stats->mnemonics);
}
