#include "export/perfetto/packets.h"

/* Sequence 1 is that of Perfetto's own service. */
enum { PLAIN_SEQUENCE = 2, FIRST_EVENT_SEQUENCE };
enum { STARTS_DEFINITIONS = 1, NEEDS_DEFINITIONS = 2 };

void write_packet(struct packets *packets, const struct sequence *sequence, Perfetto__Packet *packet)
{
	packet->sequence = sequence ? sequence->id : PLAIN_SEQUENCE;
	packet->has_sequence_flags = sequence != NULL;
	packet->sequence_flags = packet->sequence_flags ?: NEEDS_DEFINITIONS;
	const Perfetto__Trace *trace = MESSAGE(Trace, trace, packet);
	struct out *out = packets->out;
	if (out_room(out, perfetto__trace__get_packed_size(trace)))
		out->size += perfetto__trace__pack(trace, (uint8_t *)out->data + out->size);
}

static const char *take_scratch(struct packets *packets)
{
	const char *text = out_string(&packets->scratch);
	packets->failed |= packets->scratch.failure != 0;
	packets->scratch.size = 0;
	return text;
}

char *packet_text(struct packets *packets, const char *name)
{
	union table_value *known = table_put(&packets->texts, (uintptr_t)name, 0);
	if (known && !known->pointer) {
		out_unicode_name(&packets->scratch, name);
		known->pointer = arena_string(&packets->arena, take_scratch(packets));
	}
	if (known && known->pointer)
		return known->pointer;
	packets->failed = true;
	return (char *)"";
}

struct sequence *sequence_of(struct packets *packets, const struct event *event)
{
	if (!vec_extend_to(&packets->sequences, (size_t)event->index + 1))
		return NULL;
	struct sequence **sequence = &packets->sequences.items[event->index];
	if (*sequence || !(*sequence = arena_new(&packets->arena, struct sequence)))
		return *sequence;
	(*sequence)->id = FIRST_EVENT_SEQUENCE + event->index;
	Perfetto__SampledEvent *named = MESSAGE(SampledEvent, sampled_event, packet_text(packets, event->name));
	Perfetto__Defaults *defaults = MESSAGE(Defaults, defaults, MESSAGE(SampleDefaults, sample_defaults, named));
	put_packet(packets, *sequence, .sequence_flags = STARTS_DEFINITIONS,
		   .defaults = event->wall_clock ? NULL : defaults);
	return *sequence;
}

/* Gives whether the bytes are new. */
static bool number(struct packets *packets, struct interner *list, const void *data, size_t size, uint64_t *id)
{
	size_t known = list->entries.count;
	*id = (uint64_t)intern(list, data, size) + 1;
	packets->failed |= *id == (uint64_t)INTERN_FAILED + 1;
	return list->entries.count > known;
}

#define define(packets, sequence, at, ...)                                                                             \
	put_packet(packets, sequence, .time = (at), .definitions = MESSAGE(Definitions, definitions, __VA_ARGS__))

uint64_t slice_name_id(struct packets *packets, struct sequence *sequence, uint64_t time, const char *name)
{
	uint64_t id;
	if (number(packets, &sequence->slice_names, name, strlen(name), &id))
		define(packets, sequence, time, .slice_name = MESSAGE(Text, text, id, (char *)name));
	return id;
}

/* The function's name, or else its binary's in brackets. */
static void print_frame_function(struct out *out, const struct frame *frame)
{
	const char *name = frame->name ?: frame->object ? frame->object->short_name : "unknown";
	bool bracketed = !frame->name && name[0] != '[';
	out_repeat(out, '[', bracketed);
	out_unicode_name(out, name);
	out_repeat(out, ']', bracketed);
}

static uint64_t function_name_id(struct packets *packets, struct sequence *sequence, uint64_t time,
				 const struct frame *frame)
{
	uint64_t id;
	print_frame_function(&packets->scratch, frame);
	const char *name = take_scratch(packets);
	if (number(packets, &sequence->function_names, name, strlen(name), &id))
		define(packets, sequence, time, .function_name = MESSAGE(Text, text, id, (char *)name));
	return id;
}

/* A mapping has the id of its path, before which the reader puts a slash. */
static uint64_t mapping_id(struct packets *packets, struct sequence *sequence, uint64_t time,
			   const struct object *object)
{
	uint64_t id;
	char *path = packet_text(packets, object ? object->path : "[unknown]");
	if (number(packets, &sequence->paths, path, strlen(path), &id))
		define(packets, sequence, time, .path = MESSAGE(Text, text, id, path + (path[0] == '/')),
		       .mapping = MESSAGE(Mapping, mapping, id, id));
	return id;
}

static uint64_t frame_id(struct packets *packets, struct sequence *sequence, uint64_t time, const struct frame *frame)
{
	uint64_t id;
	if (!number(packets, &sequence->frames, &frame, sizeof(const struct frame *), &id))
		return id;
	uint64_t name = function_name_id(packets, sequence, time, frame);
	uint64_t mapping = mapping_id(packets, sequence, time, frame->object);
	define(packets, sequence, time, .frame = MESSAGE(Frame, frame, id, name, mapping, frame_code_address(frame)));
	return id;
}

uint64_t stack_id(struct packets *packets, struct sequence *sequence, uint64_t time, struct frame_list stack)
{
	uint64_t id;
	if (!number(packets, &sequence->stacks, stack.frames, stack.count * sizeof(const struct frame *), &id))
		return id;
	if (!vec_reserve(&packets->frame_ids, stack.count)) {
		packets->failed = true;
		return id;
	}
	for (uint32_t i = 0; i < stack.count; i++)
		packets->frame_ids.items[i] = frame_id(packets, sequence, time, stack.frames[stack.count - 1 - i]);
	define(packets, sequence, time, .stack = MESSAGE(Stack, stack, id, stack.count, packets->frame_ids.items));
	return id;
}

static void sequence_free(struct sequence *sequence)
{
	interner_free(&sequence->slice_names);
	interner_free(&sequence->function_names);
	interner_free(&sequence->paths);
	interner_free(&sequence->frames);
	interner_free(&sequence->stacks);
	table_free(&sequence->counts);
}

void packets_free(struct packets *packets)
{
	vec_each(sequence, &packets->sequences)
		if (*sequence)
			sequence_free(*sequence);
	vec_free(&packets->sequences);
	table_free(&packets->texts);
	arena_free(&packets->arena);
	out_free(&packets->scratch);
	vec_free(&packets->frame_ids);
}
