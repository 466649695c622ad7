#include "text/tasks.h"

#include <inttypes.h>

#include "machine/machine.h"

enum { MAP_INDENT = 32 };

struct task_node {
	const struct live_thread *thread;
	int32_t parent; /* its tid, or -1 */
	int32_t above;	/* in the tree, where a thread without a parent is below the idle one */
	bool printed;
};

struct open_node {
	size_t next_child; /* its index among the nodes */
	int32_t tid;
};

/* How an MMAP record told which file it means. */
struct file_mark {
	uint64_t inode;
	bool by_build_id;
};

struct task_tree {
	struct table parents; /* by tid; the parent's plus one */
	struct interner paths;
	VEC(struct file_mark) marks; /* by path */
	uint32_t jobs;
	struct table *sampled; /* for each worker: pids and tids */

	VEC(struct task_node) nodes; /* by `above`, then by tid */
	VEC(struct open_node) open;
	bool with_maps;
};

static void task_tree_free(struct task_tree *tree)
{
	for (uint32_t i = 0; tree->sampled && i < tree->jobs; i++)
		table_free(&tree->sampled[i]);
	free(tree->sampled);
	table_free(&tree->parents);
	interner_free(&tree->paths);
	vec_free(&tree->marks);
	vec_free(&tree->nodes);
	vec_free(&tree->open);
}

static enum sift_status note_record(void *context, const struct event *event, const struct record *record,
				    uint64_t *carry, struct sift_error *err)
{
	(void)event, (void)carry;
	struct task_tree *tree = context;
	struct task_record fork;
	struct mmap_record mmap;
	if (record->type == RECORD_FORK && parse_task(record, &fork)) {
		union table_value *parent = table_put(&tree->parents, (uint32_t)fork.tid, 0);
		TRY_ALLOC(parent, err);
		parent->number = (uint32_t)fork.parent_tid + 1;
	} else if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) && parse_mmap(record, &mmap)) {
		uint32_t path = intern(&tree->paths, mmap.path, strlen(mmap.path));
		TRY_ALLOC(path != INTERN_FAILED && vec_extend_to(&tree->marks, (size_t)path + 1), err);
		tree->marks.items[path] = (struct file_mark){ mmap.inode, (record->misc & MISC_MMAP_BUILD_ID) != 0 };
	}
	return SIFT_OK;
}

static enum sift_status note_sample(void *sampled, const struct visit *visit, struct out *text, struct sift_error *err)
{
	(void)text;
	TRY_ALLOC(table_put(sampled, (uint32_t)visit->task->pid, (uint32_t)visit->task->tid), err);
	return SIFT_OK;
}

/* The machine knows only the threads that other records have told of. */
static bool add_sampled_threads(const struct task_tree *tree, struct machine *machine)
{
	for (const struct table *table = tree->sampled; table < tree->sampled + tree->jobs; table++)
		for (size_t i = 0; i < table->capacity; i++)
			if (table->slots[i].used &&
			    !machine_thread(machine, (int32_t)table->slots[i].key, (int32_t)table->slots[i].subkey))
				return false;
	return true;
}

static int compare_nodes(const void *left, const void *right)
{
	const struct task_node *a = left, *b = right;
	return a->above != b->above ? COMPARE(a->above, b->above) : COMPARE(a->thread->task->tid, b->thread->task->tid);
}

static bool list_nodes(struct task_tree *tree, const struct machine *machine)
{
	for (size_t i = 0; i < machine->threads.capacity; i++) {
		const struct live_thread *thread = machine->threads.slots[i].value.pointer;
		/* Thread -1 stands for the kernel's own records. */
		if (!thread || thread->task->tid == -1)
			continue;
		int32_t tid = thread->task->tid;
		int32_t parent = (int32_t)(uint32_t)(table_get(&tree->parents, (uint32_t)tid, 0).number - 1);
		if (!vec_append(&tree->nodes, (struct task_node){ thread, parent, tid ? MAX(parent, 0) : -1 }))
			return false;
	}
	vec_sort(&tree->nodes, compare_nodes);
	return vec_reserve(&tree->open, tree->nodes.count + 1);
}

static size_t first_child(const struct task_tree *tree, int32_t tid)
{
	size_t low = 0, high = tree->nodes.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (tree->nodes.items[middle].above < tid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void print_file_mark(struct out *out, const struct task_tree *tree, const struct object *object)
{
	uint32_t path = interner_find(&tree->paths, object->path, strlen(object->path));
	struct file_mark mark = path == INTERN_FAILED ? (struct file_mark){ 0 } : tree->marks.items[path];
	char text[BUILD_ID_TEXT_SIZE];
	if (mark.by_build_id || object->kind == OBJECT_VDSO || (!mark.inode && object->build_id.size))
		out_text(out, build_id_text(&object->build_id, text));
	else
		out_unsigned(out, mark.inode, 0);
}

static void print_maps(struct out *out, const struct task_tree *tree, const struct space *space)
{
	for (const struct map *map = space_find(space, 0) ?: space_next(space, 0); map;
	     map = space_next(space, map->start)) {
		out_repeat(out, ' ', MAP_INDENT + (int64_t)tree->open.count);
		out_printf(out, "%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " ", map->start, map->end,
			   map->protection & MAP_PROT_READ ? 'r' : '-', map->protection & MAP_PROT_WRITE ? 'w' : '-',
			   map->protection & MAP_PROT_EXEC ? 'x' : '-', map->flags & MAP_FLAG_SHARED ? 's' : 'p',
			   map->start - map->bias);
		print_file_mark(out, tree, map->object);
		out_char(out, ' ');
		out_name(out, map->object->path, 0);
		out_char(out, '\n');
	}
}

/* Prints the node below those that are open, and opens it. */
static void enter(struct out *out, struct task_tree *tree, struct task_node *node)
{
	const struct task *task = node->thread->task;
	out_printf(out, "  %8" PRId32 " %8" PRId32 " %8" PRId32 " |", task->pid, task->tid, node->parent);
	out_repeat(out, ' ', (int64_t)tree->open.count);
	out_name(out, task->comm, 0);
	out_char(out, '\n');
	if (tree->with_maps)
		print_maps(out, tree, node->thread->process->space);
	node->printed = true;
	tree->open.items[tree->open.count++] = (struct open_node){ first_child(tree, task->tid), task->tid };
}

static void print_family(struct out *out, struct task_tree *tree, struct task_node *eldest)
{
	for (enter(out, tree, eldest); tree->open.count;) {
		struct open_node *open = &vec_last(&tree->open);
		struct task_node *child = tree->nodes.items + open->next_child++;
		if (child == tree->nodes.items + tree->nodes.count || child->above != open->tid)
			tree->open.count--;
		else if (!child->printed)
			enter(out, tree, child);
	}
}

enum sift_status print_tasks(struct out *out, struct session *session, bool with_maps, struct sift_error *err)
{
	AUTO(task_tree_free) struct task_tree tree = { .jobs = session_jobs(session), .with_maps = with_maps };
	TRY_ALLOC(tree.sampled = calloc(tree.jobs, sizeof *tree.sampled), err);
	struct consumer consumer = { tree.sampled,	     sizeof *tree.sampled,    note_sample,
				     .any_order = true,	     .without_symbols = true, .follow = note_record,
				     .follow_context = &tree };
	TRY(session_run(session, &consumer, err));
	struct machine *machine = session_machine(session);
	TRY_ALLOC(machine_thread(machine, 0, 0) && add_sampled_threads(&tree, machine) && list_nodes(&tree, machine),
		  err);
	out_text(out, "#      pid      tid     ppid  comm\n");
	/* The idle thread comes first. Reused ids can make a circle, which is left for the end. */
	vec_each(node, &tree.nodes)
		if (!node->printed)
			print_family(out, &tree, node);
	return SIFT_OK;
}
