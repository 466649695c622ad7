/*
 * One fuzz target for each of our parsers. tools/fuzz runs them under libFuzzer, and test_findings.c replays their
 * seeds and what they have found. Where a target needs a setting, it takes it from the input's last byte.
 */
#pragma once

#include "cli/commands.h"
#include "support/builder.h"

typedef void seed_taker(struct span seed, uint8_t setting);

struct fuzz_target {
	const char *name;
	void (*run)(struct span input, uint8_t setting);
	void (*make_seeds)(seed_taker *take);
};

extern const struct fuzz_target fuzz_container, fuzz_samples, fuzz_spe, fuzz_pt, fuzz_etm, fuzz_cfi, fuzz_instructions,
	fuzz_jitdump, fuzz_text_maps, fuzz_config, fuzz_binaries, fuzz_btf, fuzz_events;

#define FUZZ_TARGETS                                                                                                   \
	{                                                                                                              \
		&fuzz_container, &fuzz_samples, &fuzz_spe, &fuzz_pt, &fuzz_etm, &fuzz_cfi, &fuzz_instructions,         \
			&fuzz_jitdump, &fuzz_text_maps, &fuzz_config, &fuzz_binaries, &fuzz_btf, &fuzz_events          \
	}

/* In this process, and without its output. */
void run_on_file(command_function *function, const char *const *words, const char *path);

/* A copy of the exact size, so that a read past its end is seen. */
static inline uint8_t *exact_copy(struct span bytes)
{
	uint8_t *copy = malloc(bytes.size ? bytes.size : 1);
	if (bytes.size)
		memcpy(copy, bytes.data, bytes.size);
	return copy;
}

static inline void run_target(const struct fuzz_target *target, struct span input)
{
	if (!input.size)
		return;
	AUTO_FREE uint8_t *copy = exact_copy((struct span){ input.data, input.size - 1 });
	target->run((struct span){ copy, input.size - 1 }, input.data[input.size - 1]);
}

static inline void require(bool condition)
{
	if (!condition)
		abort();
}

/* The example program, which has symbols, DWARF and call frame information. */
#define EXAMPLE_BINARY (TESTS_DIR "/../examples/symfs/tmp/perfsift/wordcount")
#define EXAMPLE_SYMFS (TESTS_DIR "/../examples/symfs")
