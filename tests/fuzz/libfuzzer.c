/* Runs the target that FUZZ_TARGET names, after writing its seeds into the directory FUZZ_SEEDS. */
#include "fuzz/targets.h"

static const struct fuzz_target *chosen;

static void save_seed(struct span seed, uint8_t setting)
{
	static unsigned count;
	uint8_t *bytes = arena_copy(test_arena(), seed.data, seed.size);
	bytes[seed.size] = setting;
	write_bytes(textf("%s/seed%u", getenv("FUZZ_SEEDS"), count++), (struct span){ bytes, seed.size + 1 });
}

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
	const struct fuzz_target *const targets[] = FUZZ_TARGETS;
	for (size_t i = 0; i < COUNT_OF(targets); i++)
		if (same_text(targets[i]->name, getenv("FUZZ_TARGET") ?: ""))
			chosen = targets[i];
	require(chosen);
	if (getenv("FUZZ_SEEDS"))
		chosen->make_seeds(save_seed);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	run_target(chosen, (struct span){ data, size });
	return 0;
}

/* libtraceevent loses a few bytes whenever it gives up on a format. */
const char *__lsan_default_suppressions(void)
{
	return "leak:tep_parse_format\n";
}
