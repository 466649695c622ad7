#include "live/record/keeper.h"

#include <time.h>

#define MEGABYTES(bytes) ((double)(bytes) / (1024 * 1024))

struct keeper keeper_start(struct build_id_cache *cache, uint64_t limit, struct notes *notes)
{
	return (struct keeper){ cache, limit, notes, read_clock(CLOCK_REALTIME) };
}

void keeper_use(struct keeper *keeper, const struct build_id *id)
{
	if (id->size)
		cache_renew(keeper->cache, id);
}

void keeper_add(struct keeper *keeper, const struct cached_file *file)
{
	struct sift_error err;
	if (file->size > keeper->limit - keeper->added)
		notes_count(keeper->notes, NOTE_WARNING,
			    "%s was not kept in %s, as that would pass its limit of %.4g MB; see --max-cache",
			    file->path, keeper->cache->directory, MEGABYTES(keeper->limit));
	else if (cache_add(keeper->cache, file, &err) != SIFT_OK)
		notes_count(keeper->notes, NOTE_WARNING, "%s; the recording is whole, but needs the file where it is",
			    err.message);
	else
		keeper->added += file->size;
	keeper_use(keeper, &file->id);
}

static int compare_last_uses(const void *left, const void *right)
{
	return COMPARE(((const struct cache_entry *)left)->last_use, ((const struct cache_entry *)right)->last_use);
}

static enum sift_status remove_oldest(struct keeper *keeper, uint64_t *removed, struct sift_error *err)
{
	AUTO_VEC cache_entries entries = { 0 };
	uint64_t total = 0;
	TRY(cache_list(keeper->cache, &entries, err));
	vec_sort(&entries, compare_last_uses);
	vec_each(entry, &entries)
		total += entry->size;
	vec_each(entry, &entries) {
		if (total - *removed <= keeper->limit || entry->last_use >= keeper->started)
			break;
		if (entry->last_use)
			TRY(cache_remove(keeper->cache, entry, err));
		*removed += entry->size;
	}
	return SIFT_OK;
}

void keeper_finish(struct keeper *keeper)
{
	uint64_t removed = 0;
	struct sift_error err;
	if (keeper->added && remove_oldest(keeper, &removed, &err) != SIFT_OK)
		notes_add(keeper->notes, NOTE_WARNING, "%s", err.message);
	if (removed)
		notes_add(keeper->notes, NOTE_WARNING,
			  "removed the %.4g MB of binaries in %s that were recorded longest ago, for its limit of %.4g "
			  "MB; see --max-cache",
			  MEGABYTES(removed), keeper->cache->directory, MEGABYTES(keeper->limit));
}
