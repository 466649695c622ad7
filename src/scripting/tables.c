#include "scripting/tables.h"

#include <stdio.h>

#include "symbols/binding.h"

enum { HOST = 1, ROOT_PATH = 1 };
enum { BRANCH_KIND_FLAGS = (2 * TRACED_END - 1) | TRACED_VM_ENTRY | TRACED_VM_EXIT };

struct comm_row {
	int64_t id;
	const char *name;
	uint64_t since;
	bool by_exec;
};

struct thread_row {
	int64_t id;
	int32_t pid, tid;
	struct comm_row *comm, *program; /* the latter is its name at its last exec, or else its first */
	bool is_named;
};

static const char *const function_names[TABLE_KINDS] = {
	"evsel_table",	"machine_table",   "thread_table", "comm_table",	   "comm_thread_table", "dso_table",
	"symbol_table", "call_path_table", "sample_table", "context_switch_table", "branch_type_table", "synth_data",
};

static void add_row(struct tables *tables, enum table_kind kind, py_object *row)
{
	py_object *name = borrow_name(tables->objects, function_names[kind]);
	call_with(name ? py.PyDict_GetItem(tables->globals, name) : NULL, row);
}

/* Databases have no unsigned numbers. */
static void add_numbers(struct tables *tables, enum table_kind kind, const int64_t *numbers, size_t count)
{
	py_object *row = py.PyTuple_New((ssize_t)count);
	for (size_t i = 0; i < count; i++)
		set_tuple_item(row, i, new_signed(numbers[i]));
	add_row(tables, kind, row);
}

#define ADD_NUMBERS(kind, ...)                                                                                         \
	add_numbers(tables, kind, (const int64_t[]){ __VA_ARGS__ }, COUNT_OF(((const int64_t[]){ __VA_ARGS__ })))
#define NAME(text) new_name(tables->objects, text)

/* Gives the row's number, and whether the row is still to be added. */
static bool is_new_row(struct tables *tables, enum table_kind kind, uint64_t key, uint64_t subkey, int64_t *id)
{
	union table_value *place = table_put(&tables->ids[kind], key, subkey);
	bool is_new = place && !place->number;
	if (is_new)
		place->number = (uint64_t)++tables->last_id[kind];
	if (!place)
		py.PyErr_NoMemory();
	*id = place ? (int64_t)place->number : 0;
	return is_new;
}

static void add_branch_type(struct tables *tables, uint32_t flags, const char *before, const char *name,
			    const char *after)
{
	char text[64];
	snprintf(text, sizeof text, "%s%s%s", before, name, after);
	add_row(tables, TABLE_BRANCH_TYPE, py.Py_BuildValue("(Is)", flags, text));
}

bool add_branch_type_rows(struct tables *tables)
{
	static const struct {
		uint32_t flags;
		const char *name;
	} types[] = {
		{ 0, "no branch" },
		{ TRACED_BRANCH | TRACED_CALL, "call" },
		{ TRACED_BRANCH | TRACED_RETURN, "return" },
		{ TRACED_BRANCH | TRACED_CONDITIONAL, "conditional jump" },
		{ TRACED_BRANCH, "unconditional jump" },
		{ TRACED_BRANCH | TRACED_CALL | TRACED_INTERRUPT, "software interrupt" },
		{ TRACED_BRANCH | TRACED_RETURN | TRACED_INTERRUPT, "return from interrupt" },
		{ TRACED_BRANCH | TRACED_CALL | TRACED_SYSTEM, "system call" },
		{ TRACED_BRANCH | TRACED_RETURN | TRACED_SYSTEM, "return from system call" },
		{ TRACED_BRANCH | TRACED_ASYNC, "asynchronous branch" },
		{ TRACED_BRANCH | TRACED_CALL | TRACED_ASYNC | TRACED_INTERRUPT, "hardware interrupt" },
		{ TRACED_BRANCH | TRACED_ABORT, "transaction abort" },
		{ TRACED_BRANCH | TRACED_BEGIN, "trace begin" },
		{ TRACED_BRANCH | TRACED_END, "trace end" },
		{ TRACED_BRANCH | TRACED_CALL | TRACED_VM_ENTRY, "vm entry" },
		{ TRACED_BRANCH | TRACED_CALL | TRACED_VM_EXIT, "vm exit" },
	};
	for (size_t i = 0; i < COUNT_OF(types); i++)
		add_branch_type(tables, types[i].flags, "", types[i].name, "");
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (types[i].flags == TRACED_BRANCH || types[i].flags & (TRACED_BEGIN | TRACED_END))
			continue;
		add_branch_type(tables, types[i].flags | TRACED_BEGIN, "trace begin / ", types[i].name, "");
		add_branch_type(tables, types[i].flags | TRACED_END, "", types[i].name, " / trace end");
	}
	return !py.PyErr_Occurred();
}

/* NULL when memory runs out. */
static struct thread_row *find_thread(struct tables *tables, int32_t pid, int32_t tid)
{
	union table_value *place = table_put(&tables->threads, (uint32_t)tid, 0);
	if (place && !place->pointer) {
		const char *name = tid ? arena_printf(&tables->arena, ":%d", tid) : "swapper";
		struct comm_row *comm = arena_copy(&tables->arena, &(struct comm_row){ 0, name }, sizeof *comm);
		if (name && comm)
			place->pointer = arena_copy(&tables->arena, &(struct thread_row){ 0, pid, tid, comm, comm },
						    sizeof(struct thread_row));
	}
	return place ? place->pointer : NULL;
}

bool note_thread_name(struct tables *tables, const struct packed_record *record)
{
	struct thread_row *thread = find_thread(tables, record->pid, record->tid);
	struct comm_row *comm = arena_new(&tables->arena, struct comm_row);
	if (!thread || !comm)
		return py.PyErr_NoMemory();
	if (record->type == RECORD_FORK)
		*thread = (struct thread_row){ 0, record->pid, record->tid, thread->comm, thread->comm };
	if (!record->name)
		return true;
	*comm = (struct comm_row){ 0, record->name, record->time == NO_TIME ? 0 : record->time,
				   record->type == RECORD_COMM && record->misc & MISC_COMM_EXEC };
	if (comm->by_exec || !thread->is_named)
		thread->program = comm;
	thread->comm = comm;
	thread->is_named = true;
	return true;
}

static void add_host(struct tables *tables)
{
	if (!tables->last_id[TABLE_MACHINE]++)
		add_row(tables, TABLE_MACHINE, py.Py_BuildValue("(iis)", HOST, -1, ""));
}

static void add_thread(struct tables *tables, struct thread_row *thread, const struct thread_row *leader)
{
	if (thread->id)
		return;
	thread->id = ++tables->last_id[TABLE_THREAD];
	ADD_NUMBERS(TABLE_THREAD, thread->id, HOST, leader->id, thread->pid, thread->tid);
}

static void add_comm(struct tables *tables, struct comm_row *comm, const struct thread_row *thread)
{
	if (comm->id)
		return;
	comm->id = ++tables->last_id[TABLE_COMM];
	add_row(tables, TABLE_COMM,
		py.Py_BuildValue("(NNNNi)", new_signed(comm->id), NAME(comm->name), new_signed(thread->id),
				 new_signed((int64_t)comm->since), comm->by_exec));
}

struct task_ids {
	int64_t thread, program;
};

static struct task_ids add_task(struct tables *tables, int32_t pid, int32_t tid)
{
	struct thread_row *thread = find_thread(tables, pid, tid), *leader = find_thread(tables, pid, pid);
	if (!thread || !leader) {
		py.PyErr_NoMemory();
		return (struct task_ids){ 0 };
	}
	add_thread(tables, leader, leader);
	add_comm(tables, leader->program, leader);
	int64_t id;
	if (is_new_row(tables, TABLE_COMM_THREAD, (uint64_t)leader->program->id, (uint64_t)leader->id, &id))
		ADD_NUMBERS(TABLE_COMM_THREAD, id, leader->program->id, leader->id);
	add_thread(tables, thread, leader);
	if (is_new_row(tables, TABLE_COMM_THREAD, (uint64_t)leader->program->id, (uint64_t)thread->id, &id))
		ADD_NUMBERS(TABLE_COMM_THREAD, id, leader->program->id, thread->id);
	add_comm(tables, thread->comm, thread);
	return (struct task_ids){ thread->id, leader->program->id };
}

struct place_ids {
	int64_t object, symbol, offset;
};

/* An address without a symbol gets one of its own. */
static struct place_ids add_place(struct tables *tables, const struct packed_place *place)
{
	struct place_ids ids = { 0 };
	struct object *object = place->map.object;
	if (!object)
		return ids;
	if (is_new_row(tables, TABLE_OBJECT, object->id, 0, &ids.object))
		add_row(tables, TABLE_OBJECT,
			py.Py_BuildValue("(NiNNN)", new_signed(ids.object), HOST, NAME(object->short_name),
					 NAME(object->path), NAME(place->build_id)));
	const struct symbol *symbol = place->symbol ?: &(struct symbol){ place->address, place->address };
	if (is_new_row(tables, TABLE_SYMBOL, place->symbol ? (uintptr_t)symbol : place->address,
		       place->symbol ? 0 : (uint64_t)ids.object, &ids.symbol))
		add_row(tables, TABLE_SYMBOL,
			py.Py_BuildValue("(NNNNiN)", new_signed(ids.symbol), new_signed(ids.object),
					 new_signed((int64_t)symbol->start), new_signed((int64_t)symbol->end),
					 place->symbol ? symbol_binding(object, symbol) : 0,
					 NAME(place->name ?: "unknown")));
	ids.offset = (int64_t)(place->address - symbol->start);
	return ids;
}

/* 0 if it has no symbol. */
static int64_t add_frame(struct tables *tables, const struct packed_sample *sample, uint32_t index)
{
	const struct frame *frame = packed_frames(sample)[index].frame;
	struct packed_place place = {
		{ .object = frame->object }, packed_build_ids(sample)[index], frame->symbol, frame->name, frame->address
	};
	return frame->symbol ? add_place(tables, &place).symbol : 0;
}

static int64_t add_call_path(struct tables *tables, const struct packed_sample *sample)
{
	for (uint32_t i = sample->frame_count; i--;)
		add_frame(tables, sample, i);
	int64_t path;
	if (is_new_row(tables, TABLE_CALL_PATH, 0, 0, &path))
		ADD_NUMBERS(TABLE_CALL_PATH, ROOT_PATH, 0, 0, 0);
	for (uint32_t i = sample->frame_count; i--;) {
		int64_t parent = path, symbol = add_frame(tables, sample, i);
		uint64_t ip = symbol ? 0 : packed_frames(sample)[i].ip;
		if (is_new_row(tables, TABLE_CALL_PATH, 2 * (uint64_t)parent + !symbol, ip ?: (uint64_t)symbol, &path))
			ADD_NUMBERS(TABLE_CALL_PATH, path, parent, symbol, (int64_t)ip);
	}
	return path;
}

bool add_sample_rows(struct tables *tables, const struct packed_sample *sample)
{
	int64_t event;
	if (is_new_row(tables, TABLE_EVENT, sample->event->index, 0, &event))
		add_row(tables, TABLE_EVENT, py.Py_BuildValue("(NN)", new_signed(event), NAME(sample->event_name)));
	add_host(tables);
	struct task_ids task = add_task(tables, sample->pid, sample->tid);
	struct place_ids from = add_place(tables, &sample->at_ip);
	int64_t path = tables->with_call_paths && sample->frame_count ? add_call_path(tables, sample) : 0;
	struct place_ids to = add_place(tables, &sample->at_addr);
	int64_t id = ++tables->last_id[TABLE_SAMPLE];
	ADD_NUMBERS(TABLE_SAMPLE, id, event, HOST, task.thread, task.program, from.object, from.symbol, from.offset,
		    (int64_t)sample->ip, (int64_t)sample->time, sample->cpu, to.object, to.symbol, to.offset,
		    (int64_t)sample->addr, (int64_t)sample->period, (int64_t)sample->weight,
		    (int64_t)sample->transaction, (int64_t)sample->data_src, sample->flags & BRANCH_KIND_FLAGS,
		    !!(sample->flags & TRACED_IN_TRANSACTION), path, (int64_t)sample->instructions,
		    (int64_t)sample->cycles, sample->flags, (int64_t)sample->id, (int64_t)sample->stream_id,
		    sample->instruction_latency);
	if (sample->event->attr.type == EVENT_SYNTHESIZED)
		add_row(tables, TABLE_SYNTHESIZED,
			py.Py_BuildValue("(NNN)", new_signed(id), new_unsigned(sample->event->attr.config),
					 new_bytes(packed_raw(sample))));
	return !py.PyErr_Occurred();
}

/* Zero for a thread that the recording tells nothing of. */
static struct task_ids add_known_task(struct tables *tables, int32_t pid, int32_t tid, bool *is_of_interest)
{
	const struct thread_row *thread = table_get(&tables->threads, (uint32_t)tid, 0).pointer;
	bool is_named = thread && thread->is_named;
	*is_of_interest |= is_named && tid;
	return is_named || !tid ? add_task(tables, pid, tid) : (struct task_ids){ 0 };
}

bool add_switch_rows(struct tables *tables, const struct packed_record *record)
{
	bool leaves = record->misc & MISC_SWITCH_OUT, is_of_interest = false;
	add_host(tables);
	struct task_ids own = add_known_task(tables, record->pid, record->tid, &is_of_interest);
	struct task_ids other = add_known_task(tables, record->other_pid, record->other_tid, &is_of_interest);
	struct task_ids out = leaves ? own : other, in = leaves ? other : own;
	if (is_of_interest) {
		int64_t id = ++tables->last_id[TABLE_SWITCH];
		ADD_NUMBERS(TABLE_SWITCH, id, HOST, (int64_t)record->time, record->cpu, out.thread, out.program,
			    in.thread, in.program, leaves + 2 * (leaves && record->misc & MISC_SWITCH_OUT_PREEMPT));
	}
	return !py.PyErr_Occurred();
}

void tables_free(struct tables *tables)
{
	for (size_t kind = 0; kind < TABLE_KINDS; kind++)
		table_free(&tables->ids[kind]);
	table_free(&tables->threads);
	arena_free(&tables->arena);
}
