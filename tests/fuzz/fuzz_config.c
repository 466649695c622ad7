/* The text of a configuration file. */
#include "base/config.h"
#include "fuzz/targets.h"

static void run(struct span input, uint8_t setting)
{
	(void)setting;
	AUTO(config_free) struct config config = { 0 };
	AUTO(notes_free) struct notes notes = NOTES_EMPTY;
	struct sift_error err;
	require(config_parse(&config, "config", input, &notes, &err) == SIFT_OK);
	vec_each(entry, &config.settings)
		require(strchr(entry->key, '.') && entry->line && entry->line <= input.size);
	if (config.settings.count)
		require(config_find(&config, vec_last(&config.settings).key) == &vec_last(&config.settings));
}

static void make_seeds(seed_taker *take)
{
	static const char text[] = "\xef\xbb\xbf# comment\r\n[report]\n\tchildren\n\tsort_order = comm,\\\ndso ; why\n"
				   "[man \"a\\\"b\"] cmd = \"x # \\t\" y\n[broken\n= 1\n";
	take((struct span){ (const uint8_t *)text, strlen(text) }, 0);
}

const struct fuzz_target fuzz_config = { "config", run, make_seeds };
