#include "analysis/between/distribution.h"

static uint32_t width_of(uint64_t value)
{
	return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

static size_t bucket_of(uint64_t value)
{
	uint32_t shift = width_of(value >> (BUCKET_BITS + 1));
	return ((size_t)shift << BUCKET_BITS) + (size_t)(value >> shift);
}

static uint64_t middle_of(size_t bucket)
{
	size_t shift = MAX(bucket >> BUCKET_BITS, 1) - 1;
	return ((uint64_t)(bucket - (shift << BUCKET_BITS)) << shift) + BIT(shift) / 2;
}

void distribution_add(struct distribution *distribution, uint64_t value)
{
	distribution->least = distribution->count++ ? MIN(distribution->least, value) : value;
	distribution->most = MAX(distribution->most, value);
	distribution->total += MIN(value, UINT64_MAX - distribution->total);
	distribution->by_width[width_of(value)]++;
	distribution->buckets[bucket_of(value)]++;
}

uint64_t distribution_quantile(const struct distribution *distribution, uint32_t thousandths)
{
	uint64_t rank = (distribution->count * thousandths + 999) / 1000;
	if (rank <= 1 || rank >= distribution->count)
		return rank <= 1 ? distribution->least : distribution->most;
	size_t bucket = 0;
	for (uint64_t seen = distribution->buckets[0]; seen < rank;)
		seen += distribution->buckets[++bucket];
	return MIN(MAX(middle_of(bucket), distribution->least), distribution->most);
}
