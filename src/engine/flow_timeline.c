#include "engine/flow_timeline.h"

#include "symbols/code.h"
#include "symbols/jit/jit.h"

#define NO_THREAD UINT64_MAX

bool set_dated(dated_values *values, uint64_t since, uint64_t value)
{
	if (values->count && vec_last(values).value == value)
		return true;
	values->count -= values->count && vec_last(values).since == since;
	return vec_append(values, (struct dated){ since, value });
}

/* Lowers `until` to when the value changes. */
static uint64_t value_at(const dated_values *values, uint64_t time, uint64_t before_first, uint64_t *until)
{
	size_t low = 0, high = values->count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (values->items[middle].since <= time)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < values->count)
		*until = MIN(*until, values->items[low].since);
	return low ? values->items[low - 1].value : before_first;
}

bool flow_timeline_set_epoch(struct flow_timeline *timeline, uint64_t since, uint64_t epoch)
{
	return set_dated(&timeline->epochs, since, epoch);
}

bool flow_timeline_set_thread(struct flow_timeline *timeline, uint64_t since, uint32_t cpu, int32_t pid, int32_t tid)
{
	return vec_extend_to(&timeline->threads, (size_t)cpu + 1) &&
	       set_dated(&timeline->threads.items[cpu], since, (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid);
}

void flow_timeline_free(struct flow_timeline *timeline)
{
	vec_each(threads, &timeline->threads)
		vec_free(threads);
	vec_free(&timeline->threads);
	vec_free(&timeline->epochs);
}

static void find_view(struct flow_world *world, struct flow_writer *writer)
{
	struct timeline_reader *reader = (struct timeline_reader *)world;
	const struct flow_timeline *timeline = reader->timeline;
	struct flow_view view = { -1, writer->traced_tid, .until = UINT64_MAX };
	view.epoch = value_at(&timeline->epochs, writer->time, 0, &view.until);
	if (view.tid == -1 && (uint32_t)writer->cpu < timeline->threads.count) {
		uint64_t thread = value_at(&timeline->threads.items[writer->cpu], writer->time, NO_THREAD, &view.until);
		view.pid = (int32_t)(thread >> 32);
		view.tid = (int32_t)thread;
	}
	if (view.tid == -1)
		view.tid = writer->tid;
	const struct thread_state *thread = thread_at(&reader->threads, view.pid, view.tid, view.epoch);
	writer->out_of_memory |= !thread;
	view.user_space = thread ? thread->space : NULL;
	view.kernel_space = space_at(&reader->threads.history->kernel, view.epoch);
	writer->view = view;
}

static struct map find_map(const struct timeline_reader *reader, const struct flow_view *view, uint64_t address)
{
	const struct map *user = space_find(view->user_space, address),
			 *kernel = space_find(view->kernel_space, address);
	struct map map;
	if (user)
		return *user;
	return (kernel || address >> 63) && object_store_kernel_map(reader->objects, address, kernel, &map)
		       ? map
		       : (struct map){ 0 };
}

static struct flow_code find_code(struct flow_world *world, const struct flow_writer *writer, uint64_t address)
{
	const struct timeline_reader *reader = (struct timeline_reader *)world;
	const struct flow_settings *settings = reader->settings;
	struct map map = find_map(reader, &writer->view, address);
	struct jit_place place = { 0 };
	if (map.jit)
		place = jit_find_code(map.jit, address,
				      settings->timed ? counter_to_time(&settings->format.clock, writer->time)
						      : NO_TIME);
	/* A perf map has names but no code. */
	if (!place.object || place.object->kind != OBJECT_JITDUMP) {
		place.object = map.object;
		place.address = address - map.bias;
	}
	world->missing = place.object;
	return (struct flow_code){ place.object ? object_code_at(place.object, place.address) : (struct span){ 0 },
				   place.depends_on_time };
}

void timeline_reader_open(struct timeline_reader *reader, const struct flow_timeline *timeline,
			  const struct flow_settings *settings, struct machine *machine)
{
	reader->world = (struct flow_world){ find_view, find_code };
	reader->timeline = timeline;
	reader->settings = settings;
	reader->objects = machine->objects;
	reader->threads.history = &machine->history;
}
