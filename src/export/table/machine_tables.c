#include "export/table/machine_tables.h"

enum { THREAD_PID, THREAD_TID, THREAD_COMM, THREAD_START, THREAD_END, THREAD_COLUMNS };

static const struct typed_column thread_columns[THREAD_COLUMNS] = {
	[THREAD_PID] = { "pid", TYPED_INT32 },	    [THREAD_TID] = { "tid", TYPED_INT32 },
	[THREAD_COMM] = { "comm", TYPED_TEXT },	    [THREAD_START] = { "start_time", TYPED_INT64 },
	[THREAD_END] = { "end_time", TYPED_INT64 },
};

struct thread_list {
	VEC(const struct task *) tasks; /* the latest of each thread */
	struct table places;		/* by thread */
};

static void thread_list_free(struct thread_list *list)
{
	vec_free(&list->tasks);
	table_free(&list->places);
}

/* Other records' trailers may name a thread 0 that the recorder made up. */
static bool tells_of_thread(const struct visit *visit)
{
	uint32_t type = visit->record->type;
	return visit->task && visit->task->tid != -1 &&
	       (type == RECORD_SAMPLE || type == RECORD_COMM || type == RECORD_FORK || type == RECORD_EXIT);
}

static enum sift_status note_thread(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	struct thread_list *list = state;
	if (!tells_of_thread(visit))
		return SIFT_OK;
	union table_value *place = table_put(&list->places, (uintptr_t)visit->task->thread, 0);
	TRY_ALLOC(place, err);
	if (!place->number)
		place->number = list->tasks.count + 1;
	TRY_ALLOC(vec_extend_to(&list->tasks, place->number), err);
	list->tasks.items[place->number - 1] = visit->task;
	return SIFT_OK;
}

/* What the recorder writes of the time before its start has time 0. */
static void set_time(struct typed_row *row, uint32_t column, uint64_t time)
{
	if (time && time != NO_TIME)
		row_set(row, column, time);
}

static enum sift_status fill_threads(struct row_group *rows, const struct recording *recording, struct session *session,
				     struct sift_error *err)
{
	(void)recording;
	AUTO(thread_list_free) struct thread_list list = { 0 };
	TRY(session_run(session, &(struct consumer){ &list, 0, note_thread, note_thread, .without_symbols = true },
			err));
	AUTO(out_free) struct out packed = { 0 };
	struct typed_row row = { 0 };
	vec_each(task, &list.tasks) {
		const struct thread *thread = (*task)->thread;
		row_set_id(&row, THREAD_PID, (*task)->pid);
		row_set_id(&row, THREAD_TID, thread->tid);
		row_set_text(&row, THREAD_COMM, thread->last_name);
		set_time(&row, THREAD_START, thread->born);
		set_time(&row, THREAD_END, thread->ended);
		row_pack(&row, &packed);
	}
	TRY(row_group_take(rows, &packed, err));
	return row_group_flush(rows, err);
}

const struct machine_table thread_table = { thread_columns, THREAD_COLUMNS, fill_threads };

enum { MAP_TIME, MAP_PID, MAP_TID, MAP_START, MAP_END, MAP_OFFSET, MAP_PROT, MAP_DSO, MAP_BUILD_ID, MAP_COLUMNS };

static const struct typed_column map_columns[MAP_COLUMNS] = {
	[MAP_TIME] = { "time", TYPED_INT64 },	     [MAP_PID] = { "pid", TYPED_INT32 },
	[MAP_TID] = { "tid", TYPED_INT32 },	     [MAP_START] = { "start_addr", TYPED_UINT64 },
	[MAP_END] = { "end_addr", TYPED_UINT64 },    [MAP_OFFSET] = { "pgoff", TYPED_UINT64 },
	[MAP_PROT] = { "prot", TYPED_TEXT },	     [MAP_DSO] = { "dso", TYPED_TEXT },
	[MAP_BUILD_ID] = { "build_id", TYPED_TEXT },
};

struct map_lister {
	const struct recording *recording;
	struct interner texts;
	struct table listed_ids; /* their texts, by path */
};

static void map_lister_free(struct map_lister *lister)
{
	interner_free(&lister->texts);
	table_free(&lister->listed_ids);
}

static const char *keep_build_id(struct map_lister *lister, struct build_id id)
{
	char text[BUILD_ID_TEXT_SIZE];
	build_id_text(&id, text);
	return intern_string(&lister->texts, text);
}

/* "" if the recording has none. NULL when memory runs out. */
static const char *build_id_of(struct map_lister *lister, const struct mmap_record *mmap, const char *path)
{
	if (mmap->build_id.size)
		return keep_build_id(lister, mmap->build_id);
	union table_value *known = table_put(&lister->listed_ids, (uintptr_t)path, 0);
	const char *listed_as = starts_with(path, "[kernel.kallsyms]") ? NULL : path;
	if (known && !known->pointer)
		known->pointer = (void *)keep_build_id(lister, listed_build_id(lister->recording, listed_as));
	return known ? known->pointer : NULL;
}

static enum sift_status list_map(void *state, const struct visit *visit, struct out *packed, struct sift_error *err)
{
	static const char *const protections[] = { "---", "r--", "-w-", "rw-", "--x", "r-x", "-wx", "rwx" };
	struct map_lister *lister = state;
	struct mmap_record mmap;
	if ((visit->record->type != RECORD_MMAP && visit->record->type != RECORD_MMAP2) ||
	    !parse_mmap(visit->record, &mmap))
		return SIFT_OK;
	const char *path = intern_string(&lister->texts, mmap.path);
	const char *build_id = path ? build_id_of(lister, &mmap, path) : NULL;
	TRY_ALLOC(build_id, err);
	struct typed_row row = { 0 };
	set_time(&row, MAP_TIME, visit->sample.time);
	row_set_id(&row, MAP_PID, mmap.pid);
	row_set_id(&row, MAP_TID, mmap.pid == -1 ? -1 : mmap.tid);
	row_set(&row, MAP_START, mmap.start);
	row_set(&row, MAP_END, mmap.start + MIN(mmap.length, UINT64_MAX - mmap.start));
	row_set(&row, MAP_OFFSET, mmap.file_offset);
	row_set_text(&row, MAP_PROT, protections[mmap.protection % COUNT_OF(protections)]);
	row_set_text(&row, MAP_DSO, path);
	row_set_text(&row, MAP_BUILD_ID, *build_id ? build_id : NULL);
	row_pack(&row, packed);
	return SIFT_OK;
}

static enum sift_status fill_maps(struct row_group *rows, const struct recording *recording, struct session *session,
				  struct sift_error *err)
{
	AUTO(map_lister_free) struct map_lister lister = { recording };
	TRY(session_run(session,
			&(struct consumer){ &lister, .record = list_map, .take = row_group_take, .take_context = rows },
			err));
	return row_group_flush(rows, err);
}

const struct machine_table map_table = { map_columns, MAP_COLUMNS, fill_maps };
