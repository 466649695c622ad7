/*
 * Arm SPE recordings for tests. The bytes are spelt out here, apart from the decoder's own constants.
 *
 *	struct builder *b = spe_builder_new(LITTLE, .midrs = { MIDR_NEOVERSE_N1 });
 *	struct out trace = { 0 };
 *	put_spe(&trace, .pc = 0x1000, .op = OP_LOAD, .address = 0x8000, .context = 7, .time = 100);
 *	build_spe_buffer(b, 0, &trace);
 */
#pragma once

#include "base/out.h"
#include "support/builder.h"

#define MIDR_NEOVERSE_N1 0x413fd0c1
#define MIDR_NEOVERSE_V2 0x410fd4f1
#define MIDR_NEOVERSE_N3 0x410fd8e0
#define MIDR_AMPEREONE 0xc00fac40
#define MIDR_HISILICON 0x480fd060

/* An operation's class, then its payload. */
enum { OP_OTHER = 0x000, OP_LOAD = 0x100, OP_STORE = 0x101, OP_BRANCH = 0x200 };

struct spe_setup {
	uint64_t midrs[4]; /* one for each CPU */
	uint64_t event_filter;
	bool old_metadata, timeless, without_clock;
};

/* Has one SPE event. The counter runs in nanoseconds. */
#define spe_builder_new(order, ...) spe_builder_from(order, (struct spe_setup){ __VA_ARGS__ })
struct builder *spe_builder_from(enum byte_order order, struct spe_setup setup);

/* A member that is zero gets no packet, except for the first three. Without a time the record ends in END. */
struct spe_fields {
	uint64_t pc;
	uint32_t op, events;
	uint64_t address, physical, target, previous_target;
	uint16_t latency, issue_latency, translation_latency;
	uint32_t source; /* as SOURCE() gives it */
	uint32_t context;
	uint64_t time;
};

#define SOURCE(value) (0x10000 | (value))

#define put_spe(trace, ...) put_spe_fields(trace, (struct spe_fields){ __VA_ARGS__ })
void put_spe_fields(struct out *trace, struct spe_fields fields);

/* Each adds an AUXTRACE record with the trace so far, and empties it. */
void build_spe_buffer(struct builder *builder, int32_t cpu, struct out *trace);
void build_spe_thread_buffer(struct builder *builder, int32_t index, int32_t tid, struct out *trace);
