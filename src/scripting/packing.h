/*
 * What the workers hand to the thread that runs a script: samples and records, resolved and copied into parcels. Every
 * pointer in them lasts as long as the session.
 */
#pragma once

#include "base/parcels.h"
#include "file/trace_error.h"
#include "text/script/script.h"
#include "tracepoint/tracepoints.h"

enum { PARCEL_OF_SAMPLE = PARCEL_OF_LINES + 1, PARCEL_OF_SWITCH, PARCEL_OF_THROTTLE, PARCEL_OF_NAME, PARCEL_OF_ERROR };

struct packed_place {
	struct map map; /* the rest is zero, but for the address, if it has no object */
	const char *build_id;
	const struct symbol *symbol;
	const char *name;
	uint64_t address;
};

struct packed_branch {
	struct branch branch;
	const struct frame *from, *to;
};

/* Its arrays follow it in the order of their counts. */
struct packed_sample {
	const struct event *event;
	const char *event_name;
	const struct trace_fields *fields; /* of a tracepoint, else NULL */
	const struct task *task;
	const struct frame *frame;
	struct packed_place at_ip, at_addr;
	uint64_t id, stream_id, ip, time, period, addr, phys_addr, weight, transaction, data_src;
	uint64_t time_enabled, time_running, instructions, cycles;
	int32_t pid, tid, cpu;
	uint32_t flags;
	uint16_t instruction_latency;
	uint8_t mode, instruction_set;
	bool names_addr;
	uint32_t frame_count, build_id_count, branch_count, read_count, raw_size, intr_text_size, user_text_size;
};

static inline const struct stack_entry *packed_frames(const struct packed_sample *sample)
{
	return (const struct stack_entry *)(sample + 1);
}

/* Of the frames' objects, if the packer was asked for them. */
static inline const char *const *packed_build_ids(const struct packed_sample *sample)
{
	return (const char *const *)(packed_frames(sample) + sample->frame_count);
}

static inline const struct packed_branch *packed_branches(const struct packed_sample *sample)
{
	return (const struct packed_branch *)(packed_build_ids(sample) + sample->build_id_count);
}

static inline const struct counter_read *packed_reads(const struct packed_sample *sample)
{
	return (const struct counter_read *)(packed_branches(sample) + sample->branch_count);
}

/* The texts of the registers follow it. */
static inline struct span packed_raw(const struct packed_sample *sample)
{
	return (struct span){ (const uint8_t *)(packed_reads(sample) + sample->read_count), sample->raw_size };
}

/* A context switch, a change of throttling, or a thread's new name. */
struct packed_record {
	uint32_t type;
	uint16_t misc;
	uint64_t time, id, stream_id;
	int32_t cpu, pid, tid, other_pid, other_tid;
	const char *name;
};

/* A worker's state. Zeroed but for the first three, it is ready. */
struct script_packer {
	struct tracepoints *tracepoints;
	bool without_stacks, with_build_ids;
	VEC(const char *) build_ids; /* by object id */
	struct arena arena;
	char cache_line_gap[CACHE_LINE];
};

/* Each writes a parcel, or nothing. That of an error is a struct trace_error, whose message follows it. */
visit_callback pack_for_script, pack_record_for_script;
void packer_free(struct script_packer *packer);

/* As perf gives it to scripts and filters: all ones if it was not recorded. */
static inline uint64_t shown_id(const struct visit *visit)
{
	bool has_id = visit->event->attr.sample_type & (SAMPLE_ID | SAMPLE_IDENTIFIER) || visit->event->synthetic;
	return has_id ? visit->sample.id : UINT64_MAX;
}

static inline uint64_t shown_stream_id(const struct visit *visit)
{
	if (visit->event->synthetic)
		return visit->sample.id;
	return visit->event->attr.sample_type & SAMPLE_STREAM_ID ? visit->sample.stream_id : UINT64_MAX;
}
