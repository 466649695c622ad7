#include "file/sample.h"

#include "file/simd.h"

enum {
	TRAILER_FIELDS = SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER,
	/* What a tracepoint is recorded with, and the size of all that comes before its payload. */
	TRACEPOINT_FIELDS =
		SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD | SAMPLE_RAW,
	TRACEPOINT_HEAD_SIZE = 6 * sizeof(uint64_t),
};

static inline uint64_t optional_word(struct cursor *in, uint64_t present)
{
	return present ? cursor_u64(in) : 0;
}

static inline void start_sample(const struct event *event, const struct record *record, struct sample *sample)
{
	/* For memset() the compiler writes a string instruction, which takes longer to start than all the parsing. */
	explicit_bzero(sample, sizeof *sample);
	sample->time = NO_TIME;
	sample->period = event->attr.sample_period;
	sample->pid = sample->tid = sample->cpu = -1;
	sample->misc = record->misc;
	sample->mode = record_mode(record);
	sample->data_src = DATA_SRC_UNKNOWN;
}

static inline void parse_thread_and_time(struct cursor *in, uint64_t type, int32_t *pid, int32_t *tid, uint64_t *time)
{
	if (type & SAMPLE_TID) {
		*pid = cursor_s32(in);
		*tid = cursor_s32(in);
	}
	if (type & SAMPLE_TIME)
		*time = cursor_u64(in);
}

static inline void parse_ids_and_cpu(struct cursor *in, uint64_t type, struct sample *sample)
{
	if (type & SAMPLE_ID)
		sample->id = cursor_u64(in);
	sample->stream_id = optional_word(in, type & SAMPLE_STREAM_ID);
	if (type & SAMPLE_CPU) {
		sample->cpu = cursor_s32(in);
		cursor_skip(in, sizeof(uint32_t));
	}
}

static uint32_t words_per_read(uint64_t format)
{
	return 1 + count_bits(format & (READ_ID | READ_LOST));
}

void counter_reads_parse(struct cursor *in, uint64_t format, struct counter_reads *reads)
{
	*reads = (struct counter_reads){ .format = format };
	struct cursor whole = *in;
	uint64_t first = cursor_u64(in);
	reads->time_enabled = optional_word(in, format & READ_TIME_ENABLED);
	reads->time_running = optional_word(in, format & READ_TIME_RUNNING);
	if (format & READ_GROUP) {
		reads->words = cursor_words(in, MIN(first, UINT32_MAX) * words_per_read(format));
		reads->count = reads->words.count / words_per_read(format);
		return;
	}
	/* A single value has the times between it and its id. */
	cursor_words(in, words_per_read(format) - 1);
	reads->words = cursor_words(&whole, (cursor_position(in) - cursor_position(&whole)) / sizeof(uint64_t));
	reads->count = !cursor_overran(in);
}

struct counter_read counter_read_at(const struct counter_reads *reads, uint32_t index)
{
	size_t at = (size_t)index * words_per_read(reads->format);
	struct counter_read read = { .value = words_at(reads->words, at++) };
	if (!(reads->format & READ_GROUP))
		at += count_bits(reads->format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
	if (reads->format & READ_ID)
		read.id = words_at(reads->words, at++);
	if (reads->format & READ_LOST)
		read.lost = words_at(reads->words, at);
	return read;
}

static void parse_branches(struct cursor *in, const struct event *event, struct branch_stack *stack)
{
	uint64_t count = cursor_u64(in);
	stack->big_endian = in->swapped != HOST_BIG_ENDIAN;
	stack->has_hw_index = event->attr.branch_sample_type & BRANCH_SAMPLE_HW_INDEX;
	stack->hw_index = optional_word(in, stack->has_hw_index);
	stack->entries = cursor_words(in, MIN(count, UINT32_MAX) * WORDS_PER_BRANCH);
	stack->count = stack->entries.count / WORDS_PER_BRANCH;
	if (event->branch_counters)
		stack->counters = cursor_words(in, count);
}

struct branch branch_at(const struct branch_stack *stack, uint32_t index)
{
	size_t at = (size_t)index * WORDS_PER_BRANCH;
	uint64_t flags = words_at(stack->entries, at + 2);
#define FIELD(lowest, width) bit_field(flags, stack->big_endian ? 64 - (lowest) - (width) : (lowest), width)
	return (struct branch){
		.from = words_at(stack->entries, at),
		.to = words_at(stack->entries, at + 1),
		.mispredicted = FIELD(0, 1),
		.predicted = FIELD(1, 1),
		.in_transaction = FIELD(2, 1),
		.abort = FIELD(3, 1),
		.cycles = (uint16_t)FIELD(4, 16),
		.type = (uint8_t)FIELD(20, 4),
		.speculation = (uint8_t)FIELD(24, 2),
		.new_type = (uint8_t)FIELD(26, 4),
		.privilege = (uint8_t)FIELD(30, 3),
		.not_taken = FIELD(33, 1),
		.reserved = (uint32_t)FIELD(34, 30),
	};
#undef FIELD
}

static void parse_registers(struct cursor *in, const struct attr *attr, enum register_block block,
			    struct registers *registers)
{
	*registers = (struct registers){ .abi = cursor_u64(in) };
	if (!registers->abi)
		return;
	registers->mask = block == USER_REGISTERS ? attr->sample_regs_user : attr->sample_regs_intr;
	registers->values = cursor_words(in, count_bits(registers->mask));
	if (registers->abi & REGS_ABI_SIMD)
		simd_parse(in, attr, block, registers);
}

static void parse_user_stack(struct cursor *in, struct sample *sample)
{
	sample->stack_position = (uint32_t)cursor_position(in);
	uint64_t size = cursor_u64(in);
	sample->stack = (struct span){ 0 };
	if (!size)
		return;
	sample->stack = cursor_bytes(in, size);
	uint64_t filled = cursor_u64(in);
	sample->stack.size = (size_t)MIN(filled, sample->stack.size);
}

static void parse_weight(struct cursor *in, uint64_t type, struct sample *sample)
{
	sample->weight = cursor_u64(in);
	if (type & SAMPLE_WEIGHT)
		return;
	sample->instruction_latency = (uint16_t)(sample->weight >> 32);
	sample->weight3 = (uint16_t)(sample->weight >> 48);
	sample->weight = (uint32_t)sample->weight;
}

static void parse_tail(struct cursor *in, const struct event *event, struct sample *sample)
{
	uint64_t type = event->attr.sample_type;
	if (type & SAMPLE_RAW)
		sample->raw = cursor_bytes(in, cursor_u32(in));
	if (type & SAMPLE_BRANCH_STACK)
		parse_branches(in, event, &sample->branches);
	if (type & SAMPLE_REGS_USER)
		parse_registers(in, &event->attr, USER_REGISTERS, &sample->user_regs);
	if (type & SAMPLE_STACK_USER)
		parse_user_stack(in, sample);
	if (type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT))
		parse_weight(in, type, sample);
	if (type & SAMPLE_DATA_SRC)
		sample->data_src = cursor_u64(in);
	sample->transaction = optional_word(in, type & SAMPLE_TRANSACTION);
	if (type & SAMPLE_REGS_INTR)
		parse_registers(in, &event->attr, INTERRUPT_REGISTERS, &sample->intr_regs);
	sample->phys_addr = optional_word(in, type & SAMPLE_PHYS_ADDR);
	sample->cgroup = optional_word(in, type & SAMPLE_CGROUP);
	sample->data_page_size = optional_word(in, type & SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = optional_word(in, type & SAMPLE_CODE_PAGE_SIZE);
	if (type & SAMPLE_AUX)
		sample->aux = cursor_bytes(in, cursor_u64(in));
}

/* The BPF program runs in the task that takes over the CPU, so the waiting task is described in the payload. */
static bool parse_off_cpu_payload(const struct record *record, struct sample *sample)
{
	struct cursor in = cursor_over(sample->raw, record->big_endian);
	sample->pid = cursor_s32(&in);
	sample->tid = cursor_s32(&in);
	sample->period = cursor_u64(&in);
	sample->chain = cursor_words(&in, cursor_u64(&in));
	sample->ip = words_at(sample->chain, 1);
	sample->cgroup = cursor_u64(&in);
	return !cursor_overran(&in);
}

bool sample_parse(const struct event *event, const struct record *record, struct sample *sample)
{
	start_sample(event, record, sample);
	return sample_parse_another(event, record, sample);
}

static inline __attribute__((always_inline)) void parse_head(struct cursor *in, uint64_t type, struct sample *sample)
{
	sample->id = optional_word(in, type & SAMPLE_IDENTIFIER);
	sample->ip = optional_word(in, type & SAMPLE_IP);
	parse_thread_and_time(in, type, &sample->pid, &sample->tid, &sample->time);
	sample->addr = optional_word(in, type & SAMPLE_ADDR);
	parse_ids_and_cpu(in, type, sample);
	if (type & SAMPLE_PERIOD)
		sample->period = cursor_u64(in);
}

/* With the fields and their size known, the compiler leaves out every test. */
static inline bool parse_plain_tracepoint(const struct record *record, struct sample *sample)
{
	struct cursor in = record_body(record), head = cursor_slice(&in, TRACEPOINT_HEAD_SIZE);
	if (cursor_overran(&in))
		return false;
	parse_head(&head, TRACEPOINT_FIELDS, sample);
	sample->raw = cursor_bytes(&in, cursor_u32(&in));
	return !cursor_overran(&in);
}

bool sample_parse_another(const struct event *event, const struct record *record, struct sample *sample)
{
	uint64_t type = event->attr.sample_type;
	sample->misc = record->misc;
	sample->mode = record_mode(record);
	if (type == TRACEPOINT_FIELDS && !event->off_cpu)
		return parse_plain_tracepoint(record, sample);
	struct cursor in = record_body(record);
	parse_head(&in, type, sample);
	if (type & SAMPLE_READ)
		counter_reads_parse(&in, event->attr.read_format, &sample->reads);
	if (type & SAMPLE_CALLCHAIN)
		sample->chain = cursor_words(&in, cursor_u64(&in));
	if (type & ~(uint64_t)(SAMPLE_IDENTIFIER | (SAMPLE_RAW - 1)))
		parse_tail(&in, event, sample);
	return !cursor_overran(&in) && (!event->off_cpu || parse_off_cpu_payload(record, sample));
}

static uint32_t trailer_size(const struct attr *attr)
{
	return attr_has(attr, ATTR_SAMPLE_ID_ALL) ? 8 * count_bits(attr->sample_type & TRAILER_FIELDS) : 0;
}

static struct cursor trailer_cursor(const struct attr *attr, const struct record *record)
{
	struct cursor in = record_body(record);
	cursor_skip(&in, cursor_left(&in) - trailer_size(attr));
	return in;
}

bool sample_parse_trailer(const struct event *event, const struct record *record, struct sample *sample)
{
	uint64_t type = attr_has(&event->attr, ATTR_SAMPLE_ID_ALL) ? event->attr.sample_type : 0;
	struct cursor in = trailer_cursor(&event->attr, record);
	start_sample(event, record, sample);
	parse_thread_and_time(&in, type, &sample->pid, &sample->tid, &sample->time);
	parse_ids_and_cpu(&in, type, sample);
	if (type & SAMPLE_IDENTIFIER)
		sample->id = cursor_u64(&in);
	return !cursor_overran(&in);
}

struct record_stamp sideband_peek(const struct event *event, const struct record *record)
{
	struct record_stamp stamp = { .time = NO_TIME, .pid = -1, .tid = -1 };
	struct cursor in = trailer_cursor(&event->attr, record);
	if (attr_has(&event->attr, ATTR_SAMPLE_ID_ALL))
		parse_thread_and_time(&in, event->attr.sample_type, &stamp.pid, &stamp.tid, &stamp.time);
	return stamp;
}
