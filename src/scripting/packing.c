#include "scripting/packing.h"

#include "symbols/binary.h"

/* NULL when memory runs out. */
static const char *build_id_of(struct script_packer *packer, struct object *object)
{
	if (!vec_extend_to(&packer->build_ids, (size_t)object->id + 1))
		return NULL;
	const char **kept = &packer->build_ids.items[object->id];
	if (!*kept) {
		char text[BUILD_ID_TEXT_SIZE];
		struct build_id id = known_build_id(object);
		*kept = arena_string(&packer->arena, build_id_text(&id, text));
	}
	return *kept;
}

static bool pack_place(struct script_packer *packer, struct place place, struct packed_place *packed)
{
	struct object *object = place.map.object;
	*packed = (struct packed_place){ .address = place.address };
	if (!object)
		return true;
	*packed = (struct packed_place){ place.map, build_id_of(packer, object), place.symbol,
					 place.symbol ? symbol_name(object, place.symbol) : NULL, place.address };
	return packed->build_id;
}

static bool pack_places(struct script_packer *packer, const struct visit *visit, struct packed_sample *packed)
{
	const struct frame *frame = visit->frame;
	struct place at_ip = { visit_map(visit), frame->symbol, frame->address };
	at_ip.map.object = frame->object;
	return pack_place(packer, at_ip, &packed->at_ip) &&
	       (!packed->names_addr || pack_place(packer, visit_place(visit, visit->sample.addr), &packed->at_addr));
}

static struct packed_sample numbers_of(const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	const struct executed *executed = sample->traced.executed;
	return (struct packed_sample){
		visit->event,
		visit->event->name,
		.task = visit->task,
		.frame = visit->frame,
		.id = shown_id(visit),
		.stream_id = shown_stream_id(visit),
		.ip = sample->ip,
		.time = sample->time,
		.period = sample->period,
		.addr = sample->addr,
		.phys_addr = sample->phys_addr,
		.weight = sample->weight,
		.transaction = sample->transaction,
		.data_src = executed || visit->event->attr.type == EVENT_SYNTHESIZED ? 0 : sample->data_src,
		.time_enabled = sample->reads.time_enabled,
		.time_running = sample->reads.time_running,
		.instructions = executed ? executed->ipc_instructions : 0,
		.cycles = executed ? executed->ipc_cycles : 0,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.flags = sample->traced.branch_flags,
		.instruction_latency = sample->instruction_latency,
		.mode = (uint8_t)sample->mode,
		.instruction_set = executed ? executed->set : 0,
		.names_addr = has_program_addr(&visit->event->attr),
		.branch_count = sample->branches.count,
		.read_count = sample->reads.count,
		.raw_size = (uint32_t)sample->raw.size,
	};
}

static bool pack_build_ids(struct script_packer *packer, const struct stack_entry *entries, uint32_t count,
			   struct out *out)
{
	for (uint32_t i = 0; i < count; i++) {
		const char *id = entries[i].frame->object ? build_id_of(packer, entries[i].frame->object) : "";
		if (!id)
			return false;
		out_bytes(out, &id, sizeof id);
	}
	return true;
}

static bool pack_branches(const struct visit *visit, struct out *out)
{
	for (uint32_t i = 0; i < visit->sample.branches.count; i++) {
		struct packed_branch packed = { branch_at(&visit->sample.branches, i) };
		packed.from = visit_frame_any_mode(visit, packed.branch.from);
		packed.to = visit_frame_any_mode(visit, packed.branch.to);
		if (!packed.from || !packed.to)
			return false;
		out_bytes(out, &packed, sizeof packed);
	}
	return true;
}

static uint32_t pack_registers(const struct script_packer *packer, const struct registers *registers, struct out *out)
{
	size_t start = out->size;
	print_register_values(out, (struct register_style){ tracepoints_recording(packer->tracepoints)->arch },
			      registers);
	return (uint32_t)(out->size - start);
}

enum sift_status pack_for_script(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct script_packer *packer = state;
	const struct sample *sample = &visit->sample;
	struct packed_sample packed = numbers_of(visit);
	if (visit->event->attr.type == EVENT_TRACEPOINT) {
		const struct tracepoint *tracepoint;
		TRY(tracepoints_find(packer->tracepoints, visit->event, &tracepoint, err));
		if (!tracepoint)
			return SIFT_OK;
		packed.fields = tracepoint_fields(tracepoint);
	}
	TRY_ALLOC(pack_places(packer, visit, &packed), err);
	struct stack stack = { 0 };
	if (!packer->without_stacks && event_has_stacks(visit->event))
		TRY(visit_stack(visit, &stack, err));
	packed.frame_count = stack.count;
	packed.build_id_count = packer->with_build_ids ? stack.count : 0;

	size_t start = begin_parcel(text, PARCEL_OF_SAMPLE), head = text->size;
	out_bytes(text, &packed, sizeof packed);
	out_bytes(text, stack.entries, stack.count * sizeof *stack.entries);
	TRY_ALLOC(pack_build_ids(packer, stack.entries, packed.build_id_count, text) && pack_branches(visit, text),
		  err);
	for (uint32_t i = 0; i < packed.read_count; i++) {
		struct counter_read read = counter_read_at(&sample->reads, i);
		out_bytes(text, &read, sizeof read);
	}
	out_bytes(text, sample->raw.data, sample->raw.size);
	packed.intr_text_size = pack_registers(packer, &sample->intr_regs, text);
	packed.user_text_size = pack_registers(packer, &sample->user_regs, text);
	if (!text->failure && (packed.intr_text_size || packed.user_text_size))
		memcpy(text->data + head, &packed, sizeof packed);
	end_parcel(text, start);
	return SIFT_OK;
}

static void pack_error(const struct record *record, struct out *out)
{
	struct trace_error error;
	if (!parse_trace_error(record, &error))
		return;
	size_t start = begin_parcel(out, PARCEL_OF_ERROR);
	out_bytes(out, &error, sizeof error);
	out_bytes(out, error.message, strlen(error.message) + 1);
	end_parcel(out, start);
}

/* Gives the kind of its parcel, or 0 if no script gets it. */
static uint32_t read_record(const struct visit *visit, struct packed_record *packed)
{
	struct cursor in = record_body(visit->record);
	switch (visit->record->type) {
	case RECORD_SWITCH_CPU_WIDE:
		packed->other_pid = cursor_s32(&in);
		packed->other_tid = cursor_s32(&in);
		return PARCEL_OF_SWITCH;
	case RECORD_SWITCH:
		return PARCEL_OF_SWITCH;
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		packed->time = cursor_u64(&in);
		packed->id = cursor_u64(&in);
		packed->stream_id = cursor_u64(&in);
		return PARCEL_OF_THROTTLE;
	case RECORD_COMM:
	case RECORD_FORK:
		if (!visit->task)
			return 0;
		packed->pid = visit->task->pid;
		packed->tid = visit->task->tid;
		packed->name = visit->task->named ? visit->task->comm : NULL;
		return PARCEL_OF_NAME;
	default:
		return 0;
	}
}

enum sift_status pack_record_for_script(void *state, const struct visit *visit, struct out *text,
					struct sift_error *err)
{
	(void)state, (void)err;
	const struct record *record = visit->record;
	const struct sample *trailer = &visit->sample;
	if (record->type == RECORD_AUXTRACE_ERROR)
		pack_error(record, text);
	if (!visit->event)
		return SIFT_OK;
	struct packed_record packed = {
		record->type, record->misc, trailer->time, 0, 0, trailer->cpu, trailer->pid, trailer->tid, -1, -1,
	};
	uint32_t kind = read_record(visit, &packed);
	if (kind) {
		size_t start = begin_parcel(text, kind);
		out_bytes(text, &packed, sizeof packed);
		end_parcel(text, start);
	}
	return SIFT_OK;
}

void packer_free(struct script_packer *packer)
{
	vec_free(&packer->build_ids);
	arena_free(&packer->arena);
}
