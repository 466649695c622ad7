/* The fields of a SAMPLE record, and of the trailer of other kernel records. Arrays stay in the record's bytes. */
#pragma once

#include "file/event.h"
#include "file/registers.h"
#include "file/traced.h"

/* Counter values, from SAMPLE_READ or a READ record. */
struct counter_reads {
	uint64_t format; /* attr.read_format */
	uint64_t time_enabled, time_running;
	uint32_t count;
	struct words words;
};

struct counter_read {
	uint64_t value, id, lost;
};

enum { WORDS_PER_BRANCH = 3 };

struct branch_stack {
	uint32_t count;
	bool has_hw_index;
	bool big_endian; /* bit fields are packed from the top */
	uint64_t hw_index;
	struct words entries;  /* from, to and flags of each; after `count` of them, those that were stitched on */
	struct words counters; /* one for each entry, or none */
};

struct branch {
	uint64_t from, to;
	bool mispredicted, predicted, in_transaction, abort, not_taken;
	uint16_t cycles;
	uint8_t type, speculation, new_type, privilege;
	uint32_t reserved;
};

/* A field that the event lacks is zero, except as noted. */
struct sample {
	uint64_t ip, addr, id, stream_id;
	uint64_t time;	       /* NO_TIME if absent */
	uint64_t period;       /* the attr's if absent */
	int32_t pid, tid, cpu; /* -1 if absent */
	uint16_t misc;
	enum cpu_mode mode;
	struct words chain; /* addresses and CONTEXT_* markers */
	uint64_t weight;
	uint16_t instruction_latency, weight3; /* from a weight struct; the third is a pipeline or retire latency */
	uint64_t data_src;		       /* DATA_SRC_UNKNOWN if absent */
	uint64_t transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct traced traced; /* of a synthetic event */

	struct counter_reads reads;
	struct span raw;
	struct branch_stack branches;
	struct registers user_regs, intr_regs;
	struct span stack;	 /* the part of the user stack that was really copied */
	uint32_t stack_position; /* of the stack's size word in the record */
	struct span aux;
};

/* The default of kernel.perf_event_max_stack, which holds where an attr gives no limit of its own. */
enum { USUAL_CHAIN_LIMIT = 127 };

#define NO_TIME UINT64_MAX
/* Every part says "not available". */
#define DATA_SRC_UNKNOWN UINT64_C(0x1e05080021)

/* Each gives false if the record is too short for what its event announces. */
bool sample_parse(const struct event *event, const struct record *record, struct sample *sample);
/* Faster, where `sample` still holds one of the same event as it was parsed. */
bool sample_parse_another(const struct event *event, const struct record *record, struct sample *sample);
/* For the other kernel records. Without sample_id_all there is no trailer, and all fields are absent. */
bool sample_parse_trailer(const struct event *event, const struct record *record, struct sample *sample);

/* The little that ordering needs of any kernel record. */
struct record_stamp {
	uint64_t time;
	int32_t pid, tid;
};

struct record_stamp sideband_peek(const struct event *event, const struct record *record);

static inline __attribute__((always_inline)) struct record_stamp record_peek(const struct event *event,
									     const struct record *record)
{
	if (UNLIKELY(record->type != RECORD_SAMPLE))
		return sideband_peek(event, record);
	uint64_t type = event->attr.sample_type;
	struct record_stamp stamp = { NO_TIME, -1, -1 };
	struct cursor in = record_body(record);
	cursor_skip(&in, (type & SAMPLE_IDENTIFIER ? 8U : 0U) + (type & SAMPLE_IP ? 8U : 0U));
	if (type & SAMPLE_TID) {
		stamp.pid = cursor_s32(&in);
		stamp.tid = cursor_s32(&in);
	}
	if (type & SAMPLE_TIME)
		stamp.time = cursor_u64(&in);
	return stamp;
}

/* Of a SAMPLE record; 0 if it has none. */
static inline uint64_t sample_peek_ip(const struct event *event, const struct record *record)
{
	struct cursor in = record_body(record);
	cursor_skip(&in, event->attr.sample_type & SAMPLE_IDENTIFIER ? 8 : 0);
	return event->attr.sample_type & SAMPLE_IP ? cursor_u64(&in) : 0;
}

void counter_reads_parse(struct cursor *in, uint64_t format, struct counter_reads *reads);
struct counter_read counter_read_at(const struct counter_reads *reads, uint32_t index);
struct branch branch_at(const struct branch_stack *stack, uint32_t index);
