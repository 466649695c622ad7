#include "machine/machine.h"

#include "machine/copied_text.h"
#include "symbols/jit/jit.h"

static struct live_thread *find_thread(const struct machine *machine, int32_t tid)
{
	return table_get(&machine->threads, (uint32_t)tid, 0).pointer;
}

bool machine_start(struct machine *machine)
{
	arc4random_buf(&machine->spaces.seed, sizeof machine->spaces.seed);
	machine->history.idle_name = intern_string(&machine->names, "swapper");
	return machine->history.idle_name;
}

static bool replace_space(struct machine *machine, struct process *process, struct space *space)
{
	return history_set_space(&machine->history, process, space) && !machine->spaces.failed;
}

static bool leave_process(struct machine *machine, struct live_thread *thread)
{
	return --thread->process->users || !thread->process->space || replace_space(machine, thread->process, NULL);
}

static bool change_task(struct machine *machine, struct live_thread *thread, struct task task)
{
	const struct task *copy = task.comm ? arena_copy(&machine->arena, &task, sizeof task) : NULL;
	if (copy)
		thread->task = copy;
	return copy && history_set_task(&machine->history, copy, thread->process);
}

static bool rename_thread(struct machine *machine, struct live_thread *thread, const char *name)
{
	struct task task = *thread->task;
	task.comm = intern_string(&machine->names, name);
	if (task.named && task.comm == thread->task->comm)
		return true;
	if (!task.named)
		thread->thread->first_name = task.comm;
	thread->thread->last_name = task.comm;
	task.named = true;
	return change_task(machine, thread, task);
}

static struct live_thread *add_thread(struct machine *machine, int32_t pid, int32_t tid, struct process *process)
{
	struct task task;
	struct live_thread *thread = arena_new(&machine->arena, struct live_thread);
	union table_value *slot = table_put(&machine->threads, (uint32_t)tid, 0);
	if (!thread || !slot || !process || !(thread->thread = history_unknown_thread(&machine->history, tid, &task)))
		return NULL;
	task.pid = pid;
	thread->process = process;
	if (!change_task(machine, thread, task))
		return NULL;
	process->users++;
	return slot->pointer = thread;
}

static struct process *process_for(struct machine *machine, int32_t pid, int32_t tid)
{
	if (pid == tid || pid == -1)
		return arena_new(&machine->arena, struct process);
	const struct live_thread *leader = machine_thread(machine, pid, pid);
	return leader ? leader->process : NULL;
}

/* A thread can be seen before its process is known. */
static bool learn_pid(struct machine *machine, struct live_thread *thread, int32_t pid)
{
	struct task task = *thread->task;
	task.pid = pid;
	if (pid != task.tid) {
		struct process *process = process_for(machine, pid, task.tid);
		if (!process)
			return false;
		process->users++;
		bool left = leave_process(machine, thread);
		thread->process = process;
		if (!left)
			return false;
	}
	return change_task(machine, thread, task);
}

struct live_thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	struct live_thread *thread = find_thread(machine, tid);
	if (UNLIKELY(!thread))
		return add_thread(machine, pid, tid, process_for(machine, pid, tid));
	if (UNLIKELY(thread->task->pid == -1 && pid != -1) && !learn_pid(machine, thread, pid))
		return NULL;
	return thread;
}

static bool forget_thread(struct machine *machine, int32_t tid)
{
	struct live_thread *thread = find_thread(machine, tid);
	if (!history_end_thread(&machine->history, tid))
		return false;
	if (!thread)
		return true;
	table_probe(&machine->threads, (uint32_t)tid, 0)->value.pointer = NULL;
	return leave_process(machine, thread);
}

static enum sift_status apply_comm(struct machine *machine, const struct record *record, uint64_t time,
				   const struct task **subject, struct sift_error *err)
{
	struct comm_record comm;
	if (!parse_comm(record, &comm))
		return SIFT_CORRUPT;
	struct live_thread *thread = machine_thread(machine, comm.pid, comm.tid);
	TRY_ALLOC(thread && rename_thread(machine, thread, comm.name), err);
	if (record->misc & MISC_COMM_EXEC) {
		thread->process->program = (struct map){ 0 };
		thread->thread->born = thread->thread->born ?: time;
	}
	*subject = thread->task;
	return SIFT_OK;
}

/* Each process writes a perf map of its own, so the child's generated code becomes its own object. */
static bool inherit_maps(struct machine *machine, struct process *child, const struct process *parent, int32_t pid,
			 uint64_t time)
{
	struct space *space = space_hold(parent->space);
	child->program = parent->program;
	child->jit = parent->jit ? jit_of_child(parent->jit, pid, time) : NULL;
	for (const struct map *map = child->jit ? space_next(parent->space, 0) : NULL; map;
	     map = space_next(parent->space, map->start)) {
		if (!map->jit)
			continue;
		struct map own = *map;
		own.object = map->object == map->jit ? child->jit : map->object;
		own.jit = child->jit;
		struct space *before = space;
		space = space_with(&machine->spaces, before, &own);
		space_release(before);
	}
	return replace_space(machine, child, space) && (child->jit || !parent->jit);
}

static enum sift_status apply_fork(struct machine *machine, const struct record *record, uint64_t time,
				   const struct task **subject, struct sift_error *err)
{
	struct task_record fork;
	if (!parse_task(record, &fork))
		return SIFT_CORRUPT;
	const struct live_thread *parent = machine_thread(machine, fork.parent_pid, fork.parent_tid);
	/* The tid has gone to another process, and the EXIT record was lost. */
	if (parent && parent->task->pid != fork.parent_pid) {
		TRY_ALLOC(forget_thread(machine, fork.parent_tid), err);
		parent = machine_thread(machine, fork.parent_pid, fork.parent_tid);
	}
	TRY_ALLOC(parent && forget_thread(machine, fork.tid), err);
	struct live_thread *child = machine_thread(machine, fork.pid, fork.tid);
	TRY_ALLOC(child && (!parent->task->named || rename_thread(machine, child, parent->task->comm)), err);
	if (fork.pid != fork.parent_pid && !(record->misc & MISC_FORK_EXEC) && !child->process->space)
		TRY_ALLOC(inherit_maps(machine, child->process, parent->process, fork.pid, time), err);
	child->thread->born = time;
	*subject = child->task;
	return SIFT_OK;
}

static enum sift_status apply_exit(struct machine *machine, const struct record *record, uint64_t time,
				   const struct task **subject, struct sift_error *err)
{
	struct task_record ended;
	if (!parse_task(record, &ended))
		return SIFT_CORRUPT;
	const struct live_thread *thread = machine_thread(machine, ended.pid, ended.tid);
	TRY_ALLOC(thread && (machine->keep_exited || forget_thread(machine, ended.tid)), err);
	thread->thread->ended = time;
	*subject = thread->task;
	return SIFT_OK;
}

static enum sift_status apply_namespaces(struct machine *machine, const struct record *record,
					 const struct task **subject, struct sift_error *err)
{
	struct cursor in = record_body(record);
	int32_t pid = cursor_s32(&in), tid = cursor_s32(&in);
	if (cursor_overran(&in))
		return SIFT_CORRUPT;
	const struct live_thread *thread = machine_thread(machine, pid, tid);
	TRY_ALLOC(thread, err);
	*subject = thread->task;
	return SIFT_OK;
}

/* To the thread's process, or without a thread to the kernel. */
static enum sift_status add_map(struct machine *machine, struct live_thread *thread, const struct map *map,
				struct sift_error *err)
{
	struct process *process = thread ? thread->process : &machine->history.kernel;
	if (map->object)
		TRY_ALLOC(replace_space(machine, process, space_with(&machine->spaces, process->space, map)), err);
	return SIFT_OK;
}

/*
 * Since Linux 6.4 a module's size counts its data too, which lies elsewhere, so recorded ranges overlap. Of modules
 * that were loaded at one time, each one's text ends before the next one's starts.
 */
static enum sift_status add_listed_module(struct machine *machine, struct map map, struct sift_error *err)
{
	const struct map *next = space_next(machine->history.kernel.space, map.start),
			 *around = space_find(machine->history.kernel.space, map.start);
	if (next && next->object->kind != OBJECT_KERNEL)
		map.end = MIN(map.end, next->start);
	if (around && around->object->kind == OBJECT_MODULE) {
		struct map before = *around;
		TRY_ALLOC(replace_space(machine, &machine->history.kernel,
					space_without(&machine->spaces, machine->history.kernel.space, &before)),
			  err);
		before.end = map.start;
		TRY(add_map(machine, NULL, &before, err));
	}
	return add_map(machine, NULL, &map, err);
}

static enum sift_status add_user_map(struct machine *machine, struct live_thread *thread, const struct map *map,
				     struct sift_error *err)
{
	struct process *process = thread->process;
	struct map text = find_copied_text(process, map);
	process->jit = map->jit ?: process->jit;
	if (!process->program.object && !map->jit && is_text(map))
		process->program = *map;
	if (continues_text(&process->program, map))
		process->program.end = MAX(process->program.end, map->end);
	TRY(add_map(machine, thread, map, err));
	return add_map(machine, thread, &text, err);
}

static enum sift_status apply_mmap(struct machine *machine, const struct record *record, uint64_t time,
				   const struct task **subject, struct sift_error *err)
{
	struct mmap_record mmap;
	if (!parse_mmap(record, &mmap))
		return SIFT_CORRUPT;
	struct live_thread *thread = machine_thread(machine, mmap.pid, mmap.tid);
	TRY_ALLOC(thread, err);
	*subject = thread->task;
	enum cpu_mode mode = record_mode(record);
	if (mode == MODE_GUEST_KERNEL)
		return SIFT_OK;
	struct map map;
	TRY(object_store_map(machine->objects, &mmap, mode, &map, err));
	if (map.object && map.object->kind == OBJECT_JITDUMP)
		TRY_ALLOC(jit_link_dump(machine->objects, map.object, mmap.pid, time), err);
	if (map.object && map.object->kind == OBJECT_MODULE && (time == 0 || time == UINT64_MAX))
		return add_listed_module(machine, map, err);
	return mode == MODE_KERNEL ? add_map(machine, NULL, &map, err) : add_user_map(machine, thread, &map, err);
}

static enum sift_status apply_ksymbol(struct machine *machine, const struct record *record, struct sift_error *err)
{
	struct ksymbol_record ksymbol;
	if (!parse_ksymbol(record, &ksymbol))
		return SIFT_CORRUPT;
	const struct map *old = space_find(machine->history.kernel.space, ksymbol.address);
	if (ksymbol.flags & KSYMBOL_UNREGISTER) {
		if (old && old->object->kind == OBJECT_KSYMBOL)
			TRY_ALLOC(replace_space(machine, &machine->history.kernel,
						space_without(&machine->spaces, machine->history.kernel.space, old)),
				  err);
		return SIFT_OK;
	}
	struct map map;
	TRY(object_store_map_ksymbol(machine->objects, &ksymbol, &map, err));
	return add_map(machine, NULL, &map, err);
}

static enum sift_status apply_cgroup(struct machine *machine, const struct record *record, struct sift_error *err)
{
	struct cgroup_record cgroup;
	if (!parse_cgroup(record, &cgroup))
		return SIFT_CORRUPT;
	union table_value *path = table_put(&machine->cgroups, cgroup.id, 0);
	TRY_ALLOC(path, err);
	if (!path->pointer)
		path->pointer = (void *)intern_string(&machine->names, cgroup.path);
	TRY_ALLOC(path->pointer, err);
	return SIFT_OK;
}

enum sift_status machine_apply(struct machine *machine, const struct record *record, uint64_t time,
			       const struct task **subject, struct sift_error *err)
{
	*subject = NULL;
	switch (record->type) {
	case RECORD_COMM:
		return apply_comm(machine, record, time, subject, err);
	case RECORD_FORK:
		return apply_fork(machine, record, time, subject, err);
	case RECORD_EXIT:
		return apply_exit(machine, record, time, subject, err);
	case RECORD_NAMESPACES:
		return apply_namespaces(machine, record, subject, err);
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return apply_mmap(machine, record, time, subject, err);
	case RECORD_KSYMBOL:
		return apply_ksymbol(machine, record, err);
	case RECORD_CGROUP:
		return apply_cgroup(machine, record, err);
	default:
		return SIFT_OK;
	}
}

void machine_free(struct machine *machine)
{
	for (size_t i = 0; i < machine->threads.capacity; i++) {
		const struct live_thread *thread = machine->threads.slots[i].value.pointer;
		if (thread)
			space_release(TAKE(thread->process->space));
	}
	history_free(&machine->history);
	table_free(&machine->threads);
	table_free(&machine->cgroups);
	interner_free(&machine->names);
	arena_free(&machine->arena);
}
