#include "file/sideband.h"

static void parse_file_identity(struct cursor *in, uint16_t misc, struct mmap_record *mmap)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(in);
		cursor_skip(in, 3);
		struct span id = cursor_bytes(in, BUILD_ID_MAX_SIZE);
		mmap->build_id = build_id_from((struct span){ id.data, MIN(id.size, size) });
		return;
	}
	mmap->major = cursor_u32(in);
	mmap->minor = cursor_u32(in);
	mmap->inode = cursor_u64(in);
	mmap->inode_generation = cursor_u64(in);
}

bool parse_mmap(const struct record *record, struct mmap_record *mmap)
{
	struct cursor in = record_body(record);
	*mmap = (struct mmap_record){ 0 };
	mmap->pid = cursor_s32(&in);
	mmap->tid = cursor_s32(&in);
	mmap->start = cursor_u64(&in);
	mmap->length = cursor_u64(&in);
	mmap->file_offset = cursor_u64(&in);
	if (record->type == RECORD_MMAP2) {
		parse_file_identity(&in, record->misc, mmap);
		mmap->protection = cursor_u32(&in);
		mmap->flags = cursor_u32(&in);
	} else if (!(record->misc & MISC_MMAP_DATA)) {
		mmap->protection = MAP_PROT_EXEC;
	}
	mmap->path = cursor_cstring(&in);
	return !cursor_overran(&in);
}

bool parse_comm(const struct record *record, struct comm_record *comm)
{
	struct cursor in = record_body(record);
	comm->pid = cursor_s32(&in);
	comm->tid = cursor_s32(&in);
	comm->name = cursor_cstring(&in);
	return !cursor_overran(&in);
}

bool parse_task(const struct record *record, struct task_record *task)
{
	struct cursor in = record_body(record);
	task->pid = cursor_s32(&in);
	task->parent_pid = cursor_s32(&in);
	task->tid = cursor_s32(&in);
	task->parent_tid = cursor_s32(&in);
	task->time = cursor_u64(&in);
	return !cursor_overran(&in);
}

bool parse_ksymbol(const struct record *record, struct ksymbol_record *ksymbol)
{
	struct cursor in = record_body(record);
	ksymbol->address = cursor_u64(&in);
	ksymbol->length = cursor_u32(&in);
	ksymbol->kind = cursor_u16(&in);
	ksymbol->flags = cursor_u16(&in);
	ksymbol->name = cursor_cstring(&in);
	return !cursor_overran(&in);
}

bool parse_cgroup(const struct record *record, struct cgroup_record *cgroup)
{
	struct cursor in = record_body(record);
	cgroup->id = cursor_u64(&in);
	cgroup->path = cursor_cstring(&in);
	return !cursor_overran(&in);
}

bool parse_build_id(const struct record *record, struct build_id_record *build_id)
{
	struct cursor in = record_body(record);
	build_id->machine_pid = cursor_s32(&in);
	build_id->mode = record_mode(record);
	struct span id = cursor_bytes(&in, BUILD_ID_MAX_SIZE);
	uint8_t size = cursor_u8(&in);
	if (record->misc & MISC_BUILD_ID_SIZE)
		id.size = MIN(id.size, size);
	build_id->id = build_id_from(id);
	cursor_skip(&in, 3);
	build_id->path = cursor_cstring(&in);
	return !cursor_overran(&in);
}

bool parse_deferred_chain(const struct record *record, struct deferred_chain_record *deferred)
{
	struct cursor in = record_body(record);
	deferred->cookie = cursor_u64(&in);
	deferred->chain = cursor_words(&in, cursor_u64(&in));
	return !cursor_overran(&in);
}

bool parse_aux_update(const struct record *record, struct aux_update *update)
{
	struct cursor in = record_body(record);
	update->offset = cursor_u64(&in);
	update->size = cursor_u64(&in);
	update->flags = cursor_u64(&in);
	return !cursor_overran(&in);
}

bool parse_aux_piece(const struct record *record, struct aux_piece *piece)
{
	struct cursor in = record_body(record);
	piece->size = cursor_u64(&in);
	piece->offset = cursor_u64(&in);
	piece->reference = cursor_u64(&in);
	piece->index = cursor_s32(&in);
	piece->tid = cursor_s32(&in);
	piece->cpu = cursor_s32(&in);
	return !cursor_overran(&in);
}

#define NAMED(type) [RECORD_##type] = #type

static const char *const type_names[RECORD_TOOL_END] = {
	NAMED(MMAP),
	NAMED(LOST),
	NAMED(COMM),
	NAMED(EXIT),
	NAMED(THROTTLE),
	NAMED(UNTHROTTLE),
	NAMED(FORK),
	NAMED(READ),
	NAMED(SAMPLE),
	NAMED(MMAP2),
	NAMED(AUX),
	NAMED(ITRACE_START),
	NAMED(LOST_SAMPLES),
	NAMED(SWITCH),
	NAMED(SWITCH_CPU_WIDE),
	NAMED(NAMESPACES),
	NAMED(KSYMBOL),
	NAMED(BPF_EVENT),
	NAMED(CGROUP),
	NAMED(TEXT_POKE),
	NAMED(AUX_OUTPUT_HW_ID),
	NAMED(CALLCHAIN_DEFERRED),
	NAMED(ATTR),
	NAMED(EVENT_TYPE),
	NAMED(TRACING_DATA),
	NAMED(BUILD_ID),
	NAMED(FINISHED_ROUND),
	NAMED(ID_INDEX),
	NAMED(AUXTRACE_INFO),
	NAMED(AUXTRACE),
	NAMED(AUXTRACE_ERROR),
	NAMED(THREAD_MAP),
	NAMED(CPU_MAP),
	NAMED(STAT_CONFIG),
	NAMED(STAT),
	NAMED(STAT_ROUND),
	NAMED(EVENT_UPDATE),
	NAMED(TIME_CONV),
	NAMED(FEATURE),
	NAMED(COMPRESSED),
	NAMED(FINISHED_INIT),
	NAMED(COMPRESSED2),
	NAMED(BPF_METADATA),
	NAMED(SCHEDSTAT_CPU),
	NAMED(SCHEDSTAT_DOMAIN),
};

const char *record_type_name(uint32_t type)
{
	return type < COUNT_OF(type_names) ? type_names[type] : NULL;
}
