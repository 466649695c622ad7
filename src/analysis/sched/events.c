#include "analysis/sched/events.h"

#include "file/sideband.h"
#include "tracepoint/matcher.h"

enum { ID, COMM, PRIORITY, STATE, NEXT_ID, NEXT_COMM, NEXT_PRIORITY };
enum { FROM_CPU = STATE, TO_CPU, RUNTIME = STATE };

static const struct wanted_tracepoint wanted[] = {
	[SCHED_SWITCH] = { "sched",
			   "sched_switch",
			   { "prev_pid", "prev_comm", "prev_prio", "prev_state", "next_pid", "next_comm",
			     "next_prio" } },
	[SCHED_WAKING] = { "sched", "sched_waking", { "pid", "?comm" } },
	[SCHED_WAKEUP] = { "sched", "sched_wakeup", { "pid", "?comm" } },
	[SCHED_WAKEUP_NEW] = { "sched", "sched_wakeup_new", { "pid", "?comm" } },
	[SCHED_MIGRATE] = { "sched", "sched_migrate_task", { "pid", "?comm", "?prio", "orig_cpu", "dest_cpu" } },
	[SCHED_RUNTIME] = { "sched", "sched_stat_runtime", { "pid", "?comm", "?prio", "runtime" } },
	{ 0 },
};

enum { USUAL_STATES = 257 };

struct decoder {
	const struct sched_source *source;
	struct trace_matcher matcher;
	struct table letters;	      /* by state and event */
	const struct event *switches; /* the first event of them, whose usual states need no hashing */
	char usual_letters[USUAL_STATES];
	char cache_line_gap[CACHE_LINE];
};

/* The bits of a state differ between kernels. So the recorded format prints a payload that holds nothing else. */
static char print_state_letter(const struct trace_match *match, const struct visit *visit)
{
	enum { COMMON_FIELDS_SIZE = 8 };
	static const char label[] = "prev_state=";
	AUTO(out_free) struct out payload = { 0 }, text = { 0 }, scratch = { 0 };
	struct span raw = visit->sample.raw, state = trace_bytes(match->fields[STATE], raw);
	out_repeat(&payload, 0, (int64_t)raw.size);
	if (payload.failure || !state.size)
		return '?';
	memcpy(payload.data, raw.data, MIN(raw.size, COMMON_FIELDS_SIZE));
	memcpy(payload.data + (state.data - raw.data), state.data, state.size);
	struct visit blank = *visit;
	blank.sample.raw.data = (const uint8_t *)payload.data;
	print_tracepoint(&text, match->tracepoint, &blank, &scratch);
	const char *found = strstr(out_string(&text), label);
	if (found && found[strlen(label)] >= 'A')
		return found[strlen(label)];
	return trace_number(match->fields[STATE], raw) ? '?' : 'R';
}

/* Every kernel so far has ints and arrays of 16 characters here, which are read without a call. */
static inline int32_t read_int(const struct trace_field *field, struct span payload)
{
	if (UNLIKELY(!field || field->size != sizeof(int32_t)))
		return field ? (int32_t)trace_number(field, payload) : 0;
	struct cursor in = cursor_over(payload, field->big_endian);
	cursor_skip(&in, field->offset);
	return cursor_s32(&in);
}

static inline uint64_t read_long(const struct trace_field *field, struct span payload)
{
	if (UNLIKELY(field->size != sizeof(uint64_t)))
		return trace_number(field, payload);
	struct cursor in = cursor_over(payload, field->big_endian);
	cursor_skip(&in, field->offset);
	return cursor_u64(&in);
}

static enum sift_status find_state_letter(struct decoder *decoder, const struct trace_match *match,
					  const struct visit *visit, char *letter, struct sift_error *err)
{
	uint64_t state = read_long(match->fields[STATE], visit->sample.raw);
	decoder->switches = decoder->switches ?: visit->event;
	char *usual = state < USUAL_STATES && visit->event == decoder->switches ? &decoder->usual_letters[state] : NULL;
	if (LIKELY(usual && (*letter = *usual)))
		return SIFT_OK;
	union table_value *slot = table_put(&decoder->letters, state, visit->event->index);
	TRY_ALLOC(slot, err);
	slot->number = slot->number ?: (uint8_t)print_state_letter(match, visit);
	*letter = (char)slot->number;
	if (usual)
		*usual = *letter;
	return SIFT_OK;
}

static inline void read_comm(char comm[SCHED_COMM_SIZE], const struct trace_field *field, struct span payload)
{
	struct cursor in = cursor_over(payload, false);
	cursor_skip(&in, field && field->size == SCHED_COMM_SIZE ? field->offset : UINT64_MAX);
	struct span text = cursor_bytes(&in, SCHED_COMM_SIZE);
	if (LIKELY(text.size)) {
		memcpy(comm, text.data, SCHED_COMM_SIZE);
	} else {
		text = trace_text(field, payload);
		memset(comm, 0, SCHED_COMM_SIZE);
		if (text.size)
			memcpy(comm, text.data, MIN(text.size, SCHED_COMM_SIZE));
	}
	comm[SCHED_COMM_SIZE - 1] = 0;
}

/* `fields` are its id, comm and priority. */
static inline void decode_party(struct sched_party *party, const struct trace_field *const *fields, struct span payload)
{
	party->id = read_int(fields[ID], payload);
	party->priority = read_int(fields[PRIORITY], payload);
	read_comm(party->comm, fields[COMM], payload);
}

/* Members that only some kinds have are left as they are, as clearing them would cost more than all the rest. */
static inline struct sched_event *add_event(struct out *text, const struct visit *visit, enum sched_kind kind)
{
	if (!out_room(text, sizeof(struct sched_event)))
		return NULL;
	struct sched_event *event = (void *)(text->data + text->size);
	text->size += sizeof *event;
	event->time = visit->sample.time;
	event->task = visit->task;
	event->pid = visit->sample.pid;
	event->tid = visit->sample.tid;
	event->cpu = visit->sample.cpu;
	event->stack_size = 0;
	event->kind = (uint8_t)kind;
	return event;
}

static enum sift_status add_stack(const struct decoder *decoder, const struct visit *visit, struct out *text,
				  struct sift_error *err)
{
	size_t start = text->size;
	TRY(decoder->source->describe_stack(NULL, visit, text, err));
	out_repeat(text, 0, (int64_t)(round_up(text->size + 1, sizeof(uint64_t)) - text->size));
	TRY_ALLOC(!text->failure, err);
	struct sched_event *event = (void *)(text->data + start - sizeof *event);
	event->stack_size = (uint32_t)(text->size - start);
	return SIFT_OK;
}

static enum sift_status decode_sample(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct decoder *decoder = state;
	const struct trace_match *match;
	TRY(trace_match(&decoder->matcher, visit->event, &match, err));
	if (match->wanted == NOT_WANTED || (match->wanted == SCHED_RUNTIME && decoder->source->without_runtimes))
		return SIFT_OK;
	const struct recording *recording = decoder->source->recording;
	const uint64_t needed = SAMPLE_TIME | SAMPLE_CPU | SAMPLE_RAW;
	if ((visit->event->attr.sample_type & needed) != needed)
		return fail(err, SIFT_UNSUPPORTED, "%s: the samples of %s lack a time, a CPU or a payload",
			    recording->path, visit->event->name);
	if ((uint32_t)visit->sample.cpu >= MOST_SCHED_CPUS || visit->sample.time == NO_TIME) {
		recording_note_damage(recording, visit->record, "has an impossible CPU or time");
		return SIFT_OK;
	}
	struct span payload = visit->sample.raw;
	struct sched_event *event = add_event(text, visit, (enum sched_kind)match->wanted);
	TRY_ALLOC(event, err);
	decode_party(&event->subject, match->fields, payload);
	if (event->kind == SCHED_RUNTIME) {
		event->amount = read_long(match->fields[RUNTIME], payload);
	} else if (event->kind == SCHED_MIGRATE) {
		event->from_cpu = read_int(match->fields[FROM_CPU], payload);
		event->to_cpu = read_int(match->fields[TO_CPU], payload);
	} else if (event->kind == SCHED_SWITCH) {
		decode_party(&event->next, match->fields + NEXT_ID, payload);
		TRY(find_state_letter(decoder, match, visit, &event->state, err));
		if (decoder->source->describe_stack && event->subject.id)
			TRY(add_stack(decoder, visit, text, err));
	}
	return SIFT_OK;
}

static enum sift_status decode_record(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)state;
	const struct record *record = visit->record;
	struct sched_event *event;
	struct task_record fork;
	if (record->type == RECORD_COMM && visit->task) {
		TRY_ALLOC(add_event(text, visit, SCHED_NAME), err);
	} else if (record->type == RECORD_FORK && visit->task && parse_task(record, &fork)) {
		TRY_ALLOC(event = add_event(text, visit, SCHED_FORK), err);
		event->parent = fork.parent_tid;
	} else if (record->type == RECORD_LOST) {
		TRY_ALLOC(event = add_event(text, visit, SCHED_LOST), err);
		struct cursor in = record_body(record);
		cursor_skip(&in, sizeof(uint64_t));
		event->amount = cursor_u64(&in);
		event->cpu = (uint32_t)event->cpu < MOST_SCHED_CPUS ? event->cpu : -1;
	}
	return SIFT_OK;
}

struct delivery {
	sched_event_handler *handle;
	void *context;
};

static enum sift_status deliver(void *context, const struct out *text, struct sift_error *err)
{
	const struct delivery *delivery = context;
	TRY_ALLOC(!text->failure, err);
	if (!text->size)
		return SIFT_OK;
	return delivery->handle(delivery->context, (const void *)text->data, (const void *)(text->data + text->size),
				err);
}

enum sift_status sched_events_read(const struct sched_source *source, sched_event_handler *handle, void *context,
				   struct sift_error *err)
{
	uint32_t jobs = session_jobs(source->session);
	AUTO_FREE struct decoder *decoders = calloc(jobs, sizeof *decoders);
	TRY_ALLOC(decoders, err);
	struct tracepoints *tracepoints = tracepoints_new(source->recording);
	TRY_ALLOC(tracepoints, err);
	for (uint32_t i = 0; i < jobs; i++)
		decoders[i] = (struct decoder){ source, { tracepoints, wanted } };
	const struct consumer consumer = {
		decoders,
		sizeof *decoders,
		decode_sample,
		decode_record,
		.without_symbols = !source->describe_stack,
		.raw_samples = !source->describe_stack, /* they need no frames */
		.without_sample_records = true,
		.take = deliver,
		.take_context = &(struct delivery){ handle, context },
	};
	enum sift_status status = session_run(source->session, &consumer, err);
	for (uint32_t i = 0; i < jobs; i++) {
		trace_matcher_free(&decoders[i].matcher);
		table_free(&decoders[i].letters);
	}
	tracepoints_free(tracepoints);
	return status;
}
