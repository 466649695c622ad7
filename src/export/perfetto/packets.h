/*
 * A Perfetto trace is a list of packets, which its reader sorts by time, so each is written as soon as it is known.
 * Names and stacks are defined once and then named by number, within a sequence. Each event of the recording has one.
 *
 * A failure is remembered, and the calls then give ids that are safe to write.
 */
#pragma once

#include <perfetto.pb-c.h>

#include "base/interner.h"
#include "base/out.h"
#include "resolve/visit.h"

enum { MOST_PERFETTO_CPUS = 4096 };

/* Innermost first. */
struct frame_list {
	const struct frame *const *frames;
	uint32_t count;
};

struct sequence {
	uint32_t id;
	struct interner slice_names, function_names, paths, frames, stacks;
	struct table counts; /* by CPU: the sum of the periods so far */
};

/* Zeroed but for `out`, it is at the start of a trace. */
struct packets {
	struct out *out;
	bool failed;
	VEC(struct sequence *) sequences; /* by event index */
	struct table texts;		  /* by the session's pointer */
	struct arena arena;
	struct out scratch;
	VEC(uint64_t) frame_ids;
};

/* MESSAGE(TrackOwner, track_owner, .pid = 7) points to a message that lives to the end of the block. */
#define MESSAGE(Type, type, ...)                                                                                       \
	(&(Perfetto__##Type){ PROTOBUF_C_MESSAGE_INIT(&perfetto__##type##__descriptor), __VA_ARGS__ })
/* `sequence` is NULL for a packet that needs no definitions. The rest of the arguments set its content. */
#define put_packet(packets, sequence, ...) write_packet(packets, sequence, MESSAGE(Packet, packet, __VA_ARGS__))
void write_packet(struct packets *packets, const struct sequence *sequence, Perfetto__Packet *packet);

/* A name that lives as long as the session, as valid UTF-8. */
char *packet_text(struct packets *packets, const char *name);
/* NULL when memory runs out. */
struct sequence *sequence_of(struct packets *packets, const struct event *event);
/* These define what is new, in packets of the given time. `name` is valid UTF-8. */
uint64_t slice_name_id(struct packets *packets, struct sequence *sequence, uint64_t time, const char *name);
uint64_t stack_id(struct packets *packets, struct sequence *sequence, uint64_t time, struct frame_list stack);
void packets_free(struct packets *packets);

static inline bool is_perfetto_cpu(int32_t cpu)
{
	return cpu >= 0 && cpu < MOST_PERFETTO_CPUS;
}
