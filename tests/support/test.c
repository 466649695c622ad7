#include "support/test.h"

uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005u + 1442695040888963407u;
	return hash_u64(*seed ^ *seed >> 29);
}
