#include "analysis/memory/cache_lines.h"

#include "file/features.h"

enum { SHOWN_SHARE = 1000 };

/* What a worker makes of a sample. They are counted in order, as `address_changes` and the first of each line need. */
struct access {
	struct line_key line;
	uint64_t ip, addr, phys_addr, weight, period;
	const struct frame *frame;
	const struct task *task;
	uint32_t kinds;
	int32_t cpu, node;
	uint32_t depth;
	struct stack_entry stack[];
};

/* Without data maps, equal user addresses of two processes are most likely those of their own heaps. */
static bool is_private_memory(const struct place *place)
{
	const struct map *map = &place->map;
	if (!map->object)
		return (int64_t)place->address >= 0;
	return (map->object->kind == OBJECT_ANONYMOUS || map->object->kind == OBJECT_JIT) &&
	       !(map->flags & MAP_FLAG_SHARED);
}

struct line_key line_of_sample(const struct visit *visit, uint32_t line_size, uint32_t *kinds)
{
	struct place place = visit_place(visit, visit->sample.addr);
	const struct object *object = place.map.object;
	*kinds = access_kinds(visit->sample.data_src, visit->sample.addr, object && visit->frame->object);
	return (struct line_key){ place.address & ~(uint64_t)(line_size - 1), object ? (uint64_t)object->id + 1 : 0,
				  is_private_memory(&place) ? (uint32_t)visit->task->pid : 0 };
}

/* Most Arm CPUs say that another core had a line, but not whether it was modified. */
uint32_t usual_ranking(const struct recording *recording)
{
	return recording->arch == ARCH_ARM64 ? PEER_KINDS : HITM_KINDS;
}

bool is_contended(uint64_t ranked, uint64_t all)
{
	return all && ranked * SHOWN_SHARE >= all;
}

static struct cache_line *find_line(struct cache_lines *lines, const struct access *access)
{
	uint64_t line_mask = ~(uint64_t)(lines->options.line_size - 1);
	uint32_t id = intern(&lines->line_keys, &access->line, sizeof access->line);
	if (id < lines->lines.count)
		return lines->lines.items[id];

	struct cache_line *line = arena_new(&lines->arena, struct cache_line);
	if (id == INTERN_FAILED || !line || !vec_append(&lines->lines, line))
		return NULL;
	line->address = access->addr & line_mask;
	line->id = id;
	return line;
}

static struct line_site *find_site(struct cache_lines *lines, struct cache_line *line, const struct access *access)
{
	uint32_t by = lines->options.site_keys;
	uint32_t offset = (uint32_t)access->addr & (lines->options.line_size - 1);
	const uint64_t key[] = {
		(uint64_t)line->id << 32 | offset,
		(uint64_t)(by & SITE_BY_PID ? access->task->pid : 0) << 32 |
			(uint32_t)(by & SITE_BY_TID ? access->task->tid : 0),
		by & SITE_BY_CODE ? access->ip : 0,
		by & SITE_BY_OBJECT ? (uintptr_t)access->frame->object : 0,
	};
	uint32_t id = intern(&lines->site_keys, key, sizeof key);
	if (id < lines->sites.count)
		return lines->sites.items[id];

	struct line_site *site = arena_new(&lines->arena, struct line_site);
	if (id == INTERN_FAILED || !site || !vec_append(&lines->sites, site))
		return NULL;
	*site = (struct line_site){ line->sites, offset, access->ip, access->frame, access->task };
	line->sites = site;
	return site;
}

static struct site_cpu *find_cpu(struct cache_lines *lines, struct line_site *site, int32_t number)
{
	struct site_cpu **link = &site->cpus;
	while (*link && (*link)->cpu < number)
		link = &(*link)->next;
	if (*link && (*link)->cpu == number)
		return *link;

	struct site_cpu *cpu = arena_new(&lines->arena, struct site_cpu);
	if (cpu) {
		*cpu = (struct site_cpu){ *link, number };
		*link = cpu;
	}
	return cpu;
}

static void note_residence(struct residence *residence, int32_t node, uint64_t address)
{
	residence->nodes |= BIT(node);
	residence->address_changes += address != residence->last_address;
	residence->last_address = address;
}

static void note_latency(struct line_site *site, uint32_t kinds, uint64_t cycles)
{
	static const uint32_t kind_of_group[LOAD_GROUPS] = { KIND(REMOTE_HITM), KIND(LOCAL_HITM), KIND(REMOTE_PEER),
							     KIND(LOCAL_PEER), KIND(LOAD) };
	for (size_t group = 0; group < LOAD_GROUPS; group++)
		if (kinds & kind_of_group[group]) {
			site->loads[group].count++;
			site->loads[group].cycles += cycles;
			return;
		}
}

static bool count_stack(struct cache_lines *lines, struct line_site *site, const struct access *access)
{
	uint32_t id = intern(&lines->stacks, access->stack, access->depth * sizeof *access->stack);
	union table_value *known = id == INTERN_FAILED ? NULL : table_put(&lines->site_stacks, (uintptr_t)site, id);
	if (known && !known->pointer) {
		const struct weighted_stack first = {
			{ (const struct stack_entry *)lines->stacks.entries.items[id].data, access->depth },
			.next = site->stacks
		};
		site->stacks = known->pointer = arena_copy(&lines->arena, &first, sizeof first);
	}
	if (known && known->pointer)
		event_total_add(&((struct weighted_stack *)known->pointer)->weight,
				(struct event_total){ 1, access->period });
	return known && known->pointer;
}

static enum sift_status count_access(struct cache_lines *lines, const struct access *access, struct sift_error *err)
{
	struct cache_line *line = find_line(lines, access);
	struct line_site *site = line ? find_site(lines, line, access) : NULL;
	TRY_ALLOC(site && (!access->depth || count_stack(lines, site, access)), err);
	line->period += access->period;

	access_counts_add(&lines->total, access->kinds);
	access_counts_add(&line->counts, access->kinds);
	access_counts_add(&site->counts, access->kinds);
	note_latency(site, access->kinds, access->weight);

	if (access->node != NO_NODE) {
		note_residence(&line->residence, access->node, access->phys_addr);
		note_residence(&site->residence, access->node, access->phys_addr);
	}
	if (access->cpu >= 0 && access->cpu < MAX_NUMA_CPUS) {
		struct site_cpu *cpu = find_cpu(lines, site, access->cpu);
		TRY_ALLOC(cpu, err);
		cpu->ranked += count_bits(access->kinds & lines->options.ranking);
		cpu->stores += !!(access->kinds & KIND(STORE));
	}
	return SIFT_OK;
}

static enum sift_status describe_sample(void *state, const struct visit *visit, struct out *accesses,
					struct sift_error *err)
{
	const struct cache_lines *lines = state;
	const struct sample *sample = &visit->sample;
	struct stack stack = { 0 };
	if (visit->filtered)
		return SIFT_OK;
	if (lines->options.stacks && (sample->chain.count || sample->stack.size))
		TRY(visit_stack(visit, &stack, err));
	struct access access = {
		.ip = sample->ip,
		.addr = sample->addr,
		.phys_addr = sample->phys_addr,
		.weight = sample->weight,
		.period = sample->period,
		.depth = stack.count,
		.frame = visit->frame,
		.task = visit->task,
		.cpu = sample->cpu,
		.node = sample->phys_addr ? numa_node_of_address(&lines->numa, sample->phys_addr) : NO_NODE,
	};
	access.line = line_of_sample(visit, lines->options.line_size, &access.kinds);
	out_bytes(accesses, &access, sizeof access);
	if (stack.count)
		out_bytes(accesses, stack.entries, stack.count * sizeof *stack.entries);
	return SIFT_OK;
}

static enum sift_status count_accesses(void *lines, const struct out *accesses, struct sift_error *err)
{
	TRY_ALLOC(!accesses->failure, err);
	for (size_t at = 0; at < accesses->size;) {
		const struct access *access = (const struct access *)(accesses->data + at);
		TRY(count_access(lines, access, err));
		at += sizeof *access + access->depth * sizeof *access->stack;
	}
	return SIFT_OK;
}

/* The most contended first. Where only local or only remote HITMs rank, the other kind breaks ties. */
static int compare_counts(const struct access_counts *a, const struct access_counts *b, uint32_t ranking)
{
	int order = COMPARE(access_counts_sum(b, ranking), access_counts_sum(a, ranking));
	if (order || ranking & PEER_KINDS)
		return order;
	return COMPARE(access_counts_sum(b, HITM_KINDS), access_counts_sum(a, HITM_KINDS));
}

static int compare_lines(const void *left, const void *right, void *ranking)
{
	const struct cache_line *a = *(struct cache_line *const *)left, *b = *(struct cache_line *const *)right;
	return compare_counts(&a->counts, &b->counts, *(uint32_t *)ranking) ?: COMPARE(a->id, b->id);
}

static int compare_sites(const void *left, const void *right, void *ranking)
{
	const struct line_site *a = *(struct line_site *const *)left, *b = *(struct line_site *const *)right;
	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	int order = compare_counts(&a->counts, &b->counts, *(uint32_t *)ranking);
	return order ?: COMPARE(a->ip, b->ip) ?: COMPARE(a->task->tid, b->task->tid);
}

static bool sort_sites(struct cache_line *line, uint32_t ranking)
{
	AUTO_VEC VEC(struct line_site *) sites = { 0 };
	for (struct line_site *site = line->sites; site; site = site->next)
		if (!vec_append(&sites, site))
			return false;
	if (sites.count > 1)
		qsort_r(sites.items, sites.count, sizeof *sites.items, compare_sites, &ranking);
	line->sites = NULL;
	while (sites.count) {
		struct line_site *site = sites.items[--sites.count];
		site->next = line->sites;
		line->sites = site;
	}
	return true;
}

static bool rank_lines(struct cache_lines *lines)
{
	uint32_t ranking = lines->options.ranking;
	uint64_t all = access_counts_sum(&lines->total, ranking);
	vec_each(entry, &lines->lines) {
		struct cache_line *line = *entry;
		if (access_counts_sum(&line->counts, HITM_KINDS | PEER_KINDS)) {
			lines->shared_line_count++;
			for (size_t kind = 0; kind < KIND_COUNT; kind++)
				lines->shared.of[kind] += line->counts.of[kind];
		}
		bool shown = lines->options.show_all || is_contended(access_counts_sum(&line->counts, ranking), all);
		if (shown && !(vec_append(&lines->shown, line) && sort_sites(line, ranking)))
			return false;
	}
	if (lines->shown.count > 1)
		qsort_r(lines->shown.items, lines->shown.count, sizeof *lines->shown.items, compare_lines, &ranking);
	return true;
}

enum sift_status cache_lines_collect(struct cache_lines *lines, const struct cache_line_options *options,
				     const struct recording *recording, struct session *session, struct sift_error *err)
{
	lines->options = *options;
	TRY_ALLOC(numa_read(&lines->numa, recording), err);
	TRY(session_run(
		session,
		&(struct consumer){
			.states = lines, .sample = describe_sample, .take = count_accesses, .take_context = lines },
		err));
	TRY_ALLOC(rank_lines(lines), err);
	return SIFT_OK;
}

bool cache_lines_find_members(struct cache_lines *lines, struct type_finder *finder)
{
	vec_each(line, &lines->shown)
		for (struct line_site *site = (*line)->sites; site; site = site->next) {
			const struct data_access *access =
				type_finder_access(finder, site->frame->object, site->frame->address);
			if (!access)
				return false;
			site->access = access->type ? access : NULL;
			lines->has_members |= access->type != NULL;
		}
	return true;
}

void cache_lines_free(struct cache_lines *lines)
{
	numa_free(&lines->numa);
	vec_free(&lines->shown);
	interner_free(&lines->line_keys);
	interner_free(&lines->site_keys);
	interner_free(&lines->stacks);
	table_free(&lines->site_stacks);
	vec_free(&lines->lines);
	vec_free(&lines->sites);
	arena_free(&lines->arena);
}
