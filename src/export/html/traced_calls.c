#include "export/html/traced_calls.h"

#include "export/html/call_nodes.h"

/* At about 14 bytes each. */
enum { MOST_CALLS = 200000, MOST_LEVELS = 64 };

struct timed_call {
	uint64_t start, length;
	uint32_t thread, function;
	uint16_t level;
	bool partial;
};

struct timed_function {
	const char *name, *binary;
	enum code_kind kind;
};

struct timed_thread {
	const char *name;
	int32_t tid;
	uint32_t kept;
};

/* A thread's open calls. */
struct nest {
	VEC(struct timed_call) calls;
	uint64_t too_deep;
	const char *comm;
};

struct listener {
	struct traced_calls *calls;
	struct page_texts *texts;
	struct table threads, functions; /* their indexes plus one */
	VEC(struct nest) nests;		 /* by thread */
};

static void listener_free(struct listener *listener)
{
	table_free(&listener->threads);
	table_free(&listener->functions);
	vec_each(nest, &listener->nests)
		vec_free(&nest->calls);
	vec_free(&listener->nests);
}

/* NULL when memory runs out. */
static struct nest *nest_of(struct listener *listener, const struct task *task)
{
	__auto_type threads = &listener->calls->threads;
	union table_value *place = table_put(&listener->threads, (uint32_t)task->tid, 0);
	if (!place || (!place->number && !vec_append(threads, (struct timed_thread){ "", task->tid })) ||
	    !vec_extend_to(&listener->nests, threads->count))
		return NULL;
	place->number = place->number ?: threads->count;
	struct nest *nest = &listener->nests.items[place->number - 1];
	if (nest->comm != task->comm)
		threads->items[place->number - 1].name = page_keep(listener->texts, nest->comm = task->comm);
	return nest;
}

static struct timed_function describe_function(struct page_texts *texts, const struct called_function *function)
{
	const struct frame *frame = function->frame;
	const struct object *object = frame->object;
	enum code_kind kind = frame->mode == MODE_KERNEL	     ? CODE_KERNEL
			      : object && object->kind == OBJECT_JIT ? CODE_JIT
								     : CODE_USER;
	print_called_function(&texts->draft, function);
	const char *name = page_keep_draft(texts);
	return (struct timed_function){
		name, page_keep(texts, object ? page_binary_name(object->kind, object->short_name) : "[unknown]"), kind
	};
}

static void keep_longer_calls(struct traced_calls *calls)
{
	size_t count = calls->list.count;
	calls->shortest += calls->shortest / 4 + 1;
	calls->list.count = 0;
	for (size_t i = 0; i < count; i++)
		if (calls->list.items[i].length >= calls->shortest)
			calls->list.items[calls->list.count++] = calls->list.items[i];
	calls->omitted += count - calls->list.count;
}

static bool end_call(struct listener *listener, struct timed_call call, const struct call_edge *edge)
{
	struct traced_calls *calls = listener->calls;
	call.length = edge->time - call.start;
	call.partial |= !edge->is_seen;
	if (call.length < calls->shortest) {
		calls->omitted++;
		return true;
	}
	union table_value *place = table_put(&listener->functions, (uintptr_t)edge->function, 0);
	if (!place ||
	    (!place->number && !vec_append(&calls->functions, describe_function(listener->texts, edge->function))))
		return false;
	place->number = place->number ?: calls->functions.count;
	call.function = (uint32_t)place->number - 1;
	while (calls->list.count == MOST_CALLS && calls->shortest < INT64_MAX)
		keep_longer_calls(calls);
	if (call.length >= calls->shortest && calls->list.count < MOST_CALLS)
		return vec_append(&calls->list, call);
	calls->omitted++;
	return true;
}

static bool take_edge(void *context, const struct call_edge *edge)
{
	struct listener *listener = context;
	/* All CPUs' idle threads have one tid, so their calls would not nest. */
	if (edge->task->tid <= 0)
		return true;
	struct nest *nest = nest_of(listener, edge->task);
	if (!nest)
		return false;
	if (edge->begins ? nest->calls.count == MOST_LEVELS : nest->too_deep > 0) {
		nest->too_deep = edge->begins ? nest->too_deep + 1 : nest->too_deep - 1;
		listener->calls->omitted += edge->begins;
		return true;
	}
	if (!edge->begins)
		return !nest->calls.count || end_call(listener, nest->calls.items[--nest->calls.count], edge);
	struct timed_call call = { edge->time, .thread = (uint32_t)(nest - listener->nests.items),
				   .level = (uint16_t)nest->calls.count, .partial = !edge->is_seen };
	return vec_append(&nest->calls, call);
}

static int compare_calls(const void *left, const void *right)
{
	const struct timed_call *a = left, *b = right;
	int order = COMPARE(a->thread, b->thread) ?: COMPARE(a->level, b->level) ?: COMPARE(a->start, b->start);
	return order ?: COMPARE(a->length, b->length) ?: COMPARE(a->function, b->function) ?: COMPARE(a->partial, b->partial);
}

enum sift_status traced_calls_collect(struct traced_calls *calls, struct session *session, struct page_texts *texts,
				      struct sift_error *err)
{
	AUTO(listener_free) struct listener listener = { calls, texts };
	AUTO(call_profile_free) struct call_profile profile = { take_edge, &listener };
	TRY(call_profile_collect(&profile, session, err));
	if (!profile.timed)
		calls->list.count = 0;
	vec_sort(&calls->list, compare_calls);
	calls->start = UINT64_MAX;
	vec_each(call, &calls->list) {
		calls->start = MIN(calls->start, call->start);
		calls->end = MAX(calls->end, call->start + call->length);
		calls->threads.items[call->thread].kept++;
	}
	return SIFT_OK;
}

static void write_names(struct json *json, const struct traced_calls *calls)
{
	json_open_array(json, "functions");
	vec_each(function, &calls->functions) {
		json_open_object(json, NULL);
		json_name(json, "name", function->name);
		json_text(json, "binary", function->binary);
		json_unsigned(json, "kind", function->kind);
		json_close_object(json);
	}
	json_close_array(json);
	json_open_array(json, "threads");
	vec_each(thread, &calls->threads) {
		json_open_object(json, NULL);
		json_text(json, "name", thread->name);
		json_signed(json, "tid", thread->tid);
		json_unsigned(json, "count", thread->kept);
		json_close_object(json);
	}
	json_close_array(json);
}

void traced_calls_write(struct json *json, const struct traced_calls *calls, uint64_t origin)
{
	const struct timed_call *list = calls->list.items;
	size_t count = calls->list.count;
	if (!count)
		return;
	json_open_object(json, "calls");
	write_names(json, calls);
	JSON_COLUMN(json, "level", count, json_unsigned(json, NULL, list[i].level));
	JSON_COLUMN(json, "gap", count,
		    json_signed(json, NULL,
				(int64_t)(list[i].start - (i ? list[i - 1].start + list[i - 1].length : origin))));
	JSON_COLUMN(json, "length", count, json_unsigned(json, NULL, list[i].length));
	JSON_COLUMN(json, "fn", count, json_unsigned(json, NULL, 2 * (uint64_t)list[i].function + list[i].partial));
	json_unsigned(json, "shortest", calls->shortest);
	json_unsigned(json, "deepest", MOST_LEVELS);
	json_unsigned(json, "omitted", calls->omitted);
	json_close_object(json);
}

void traced_calls_free(struct traced_calls *calls)
{
	vec_free(&calls->list);
	vec_free(&calls->functions);
	vec_free(&calls->threads);
}
