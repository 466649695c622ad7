/* The fuzz targets check their own properties and abort; the sanitizers see the rest. */
#include <glob.h>
#include <stdio.h>

#include "fuzz/targets.h"

static const struct fuzz_target *const targets[] = FUZZ_TARGETS;
static const struct fuzz_target *current;
static size_t seed_count;

static void run_seed(struct span seed, uint8_t setting)
{
	AUTO_FREE uint8_t *copy = exact_copy(seed);
	current->run((struct span){ copy, seed.size }, setting);
	seed_count++;
}

TEST(every_target_has_seeds_and_takes_them)
{
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		current = targets[i];
		seed_count = 0;
		current->make_seeds(run_seed);
		assert_int_not_equal(seed_count, 0);
	}
}

TEST(what_the_fuzzers_found_stays_fixed)
{
	glob_t all;
	size_t replayed = 0;
	glob(fixture_path("fuzz/findings/*/*"), 0, NULL, &all);
	for (size_t file = 0; file < all.gl_pathc; file++) {
		for (size_t i = 0; i < COUNT_OF(targets); i++) {
			if (!strstr(all.gl_pathv[file], textf("/findings/%s/", targets[i]->name)))
				continue;
			puts(all.gl_pathv[file]);
			run_target(targets[i], read_bytes(all.gl_pathv[file]));
			replayed++;
		}
	}
	assert_int_equal(replayed, all.gl_pathc);
	globfree(&all);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_target_has_seeds_and_takes_them),
		cmocka_unit_test(what_the_fuzzers_found_stays_fixed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
