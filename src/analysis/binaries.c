#include "analysis/binaries.h"

#include "symbols/store.h"

static int compare_binaries(const void *first, const void *second)
{
	const struct binary *a = first, *b = second;
	int order = strcmp(a->path, b->path);
	return order ? order : memcmp(a->build_id.bytes, b->build_id.bytes, BUILD_ID_MAX_SIZE);
}

static void sort_without_repeats(binary_list *binaries)
{
	size_t kept = 0;
	vec_sort(binaries, compare_binaries);
	vec_each(binary, binaries)
		if (!kept || compare_binaries(binary, &binaries->items[kept - 1]))
			binaries->items[kept++] = *binary;
	binaries->count = kept;
}

enum sift_status list_declared_binaries(const struct recording *recording, binary_list *binaries,
					struct sift_error *err)
{
	vec_each(entry, &recording->build_ids)
		TRY_ALLOC(vec_append(binaries, (struct binary){ entry->path, entry->id }), err);
	sort_without_repeats(binaries);
	return SIFT_OK;
}

static enum sift_status resolve_callers(void *state, const struct visit *visit, struct out *text,
					struct sift_error *err)
{
	struct stack stack;
	(void)state, (void)text;
	return visit_stack(visit, &stack, err);
}

/* The session keeps a frame for each address that it has resolved, so its frames tell which objects were hit. */
enum sift_status list_sampled_binaries(struct session *session, binary_list *binaries, struct sift_error *err)
{
	AUTO_VEC VEC(bool) listed = { 0 };
	TRY(session_run(session, &(struct consumer){ .sample = resolve_callers, .without_symbols = true }, err));
	for (uint32_t id = 0; id < session_frame_count(session); id++) {
		const struct object *object = session_frame(session, id)->object;
		if (!object)
			continue;
		TRY_ALLOC(vec_extend_to(&listed, (size_t)object->id + 1), err);
		if (!listed.items[object->id])
			TRY_ALLOC(vec_append(binaries, (struct binary){ object->path, recorded_build_id(object),
									object->kind == OBJECT_FILE
										? object_key(object)
										: recorded_build_id(object) }),
				  err);
		listed.items[object->id] = true;
	}
	sort_without_repeats(binaries);
	return SIFT_OK;
}
