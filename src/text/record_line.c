#include "text/record_line.h"

#include <inttypes.h>

#include "file/sideband.h"
#include "file/trace_error.h"

static void print_map_start(struct out *out, const struct mmap_record *mmap)
{
	out_printf(out, " %" PRId32 "/%" PRId32 ": [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap->pid, mmap->tid,
		   mmap->start, mmap->length, mmap->file_offset);
}

static void print_map_identity(struct out *out, const struct record *record, const struct mmap_record *mmap)
{
	char id[BUILD_ID_TEXT_SIZE];
	if (record->misc & MISC_MMAP_BUILD_ID)
		out_printf(out, " <%s>", build_id_text(&mmap->build_id, id));
	else
		out_printf(out, " %02" PRIx32 ":%02" PRIx32 " %" PRIu64 " %" PRIu64, mmap->major, mmap->minor,
			   mmap->inode, mmap->inode_generation);
}

static void print_mmap(struct out *out, const struct record *record)
{
	struct mmap_record mmap;
	if (!parse_mmap(record, &mmap))
		return;
	print_map_start(out, &mmap);
	if (record->type == RECORD_MMAP) {
		out_text(out, record->misc & MISC_MMAP_DATA ? "]: r " : "]: x ");
	} else {
		print_map_identity(out, record, &mmap);
		out_printf(out, "]: %c%c%c%c ", mmap.protection & MAP_PROT_READ ? 'r' : '-',
			   mmap.protection & MAP_PROT_WRITE ? 'w' : '-', mmap.protection & MAP_PROT_EXEC ? 'x' : '-',
			   mmap.flags & MAP_FLAG_SHARED ? 's' : 'p');
	}
	out_name(out, mmap.path, 0);
}

static void print_lost(struct out *out, const struct record *record)
{
	struct cursor in = record_body(record);
	cursor_u64(&in); /* the event's id */
	out_printf(out, " lost %" PRIu64, cursor_u64(&in));
}

static void print_comm(struct out *out, const struct record *record)
{
	struct comm_record comm;
	if (!parse_comm(record, &comm))
		return;
	out_text(out, record->misc & MISC_COMM_EXEC ? " exec: " : ": ");
	out_name(out, comm.name, 0);
	out_printf(out, ":%" PRId32 "/%" PRId32, comm.pid, comm.tid);
}

static void print_task(struct out *out, const struct record *record)
{
	struct task_record task;
	if (parse_task(record, &task))
		out_printf(out, "(%" PRId32 ":%" PRId32 "):(%" PRId32 ":%" PRId32 ")", task.pid, task.tid,
			   task.parent_pid, task.parent_tid);
}

static void print_aux(struct out *out, const struct record *record)
{
	static const char letters[] = "TOPC"; /* truncated, overwritten, partial, collision */
	struct cursor in = record_body(record);
	uint64_t offset = cursor_u64(&in), size = cursor_u64(&in), flags = cursor_u64(&in);
	out_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [", offset, size, flags);
	for (uint32_t bit = 0; letters[bit]; bit++)
		if (flags & BIT(bit))
			out_char(out, letters[bit]);
	out_char(out, ']');
}

static void print_trace_start(struct out *out, const struct record *record)
{
	struct cursor in = record_body(record);
	uint32_t pid = cursor_u32(&in), tid = cursor_u32(&in);
	out_printf(out, " pid: %" PRIu32 " tid: %" PRIu32, pid, tid);
}

static void print_switch(struct out *out, const struct record *record)
{
	bool leaving = record->misc & MISC_SWITCH_OUT;
	const char *leaving_text = record->misc & MISC_SWITCH_OUT_PREEMPT ? " OUT preempt" : " OUT        ";
	out_text(out, leaving ? leaving_text : " IN         ");
	if (record->type != RECORD_SWITCH_CPU_WIDE)
		return;
	struct cursor in = record_body(record);
	out_text(out, leaving ? "  next pid/tid: " : "  prev pid/tid: ");
	out_signed(out, cursor_s32(&in), 5);
	out_char(out, '/');
	out_signed(out, cursor_s32(&in), -5);
}

static void print_namespaces(struct out *out, const struct record *record)
{
	enum { PER_LINE = 4 };
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct cursor in = record_body(record);
	int32_t pid = cursor_s32(&in), tid = cursor_s32(&in);
	uint64_t count = cursor_u64(&in);
	out_printf(out, " %" PRId32 "/%" PRId32 " - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (uint64_t i = 0; i < count && cursor_left(&in); i++) {
		uint64_t device = cursor_u64(&in), inode = cursor_u64(&in);
		if (i)
			out_text(out, i % PER_LINE ? ", " : ", \n\t\t ");
		out_printf(out, "%" PRIu64 "/%s: %" PRIu64 "/%#" PRIx64, i, NAME_AT(names, i, "UNKNOWN"), device,
			   inode);
	}
	out_char(out, ']');
}

static void print_ksymbol(struct out *out, const struct record *record)
{
	struct ksymbol_record ksymbol;
	if (!parse_ksymbol(record, &ksymbol))
		return;
	out_printf(out, " addr %" PRIx64 " len %" PRIu32 " type %u flags 0x%x name ", ksymbol.address, ksymbol.length,
		   ksymbol.kind, ksymbol.flags);
	out_name(out, ksymbol.name, 0);
}

static void print_bpf_event(struct out *out, const struct record *record)
{
	struct cursor in = record_body(record);
	uint16_t kind = cursor_u16(&in), flags = cursor_u16(&in);
	out_printf(out, " type %u, flags %u, id %" PRIu32, kind, flags, cursor_u32(&in));
}

static void print_cgroup(struct out *out, const struct record *record)
{
	struct cgroup_record cgroup;
	if (!parse_cgroup(record, &cgroup))
		return;
	out_printf(out, " cgroup: %" PRIu64 " ", cgroup.id);
	out_name(out, cgroup.path, 0);
}

static void print_poked_bytes(struct out *out, const char *label, struct span bytes)
{
	enum { PER_LINE = 16 };
	for (size_t i = 0; i < bytes.size; i++) {
		if (i % PER_LINE == 0)
			out_printf(out, "\n            %s bytes:", label);
		out_char(out, ' ');
		out_hex_zeros(out, bytes.data[i], 2);
	}
}

static void print_text_poke(struct out *out, const struct record *record)
{
	struct cursor in = record_body(record);
	uint64_t address = cursor_u64(&in);
	uint16_t old_size = cursor_u16(&in), new_size = cursor_u16(&in);
	out_printf(out, " %" PRIx64 "  old len %u new len %u", address, old_size, new_size);
	print_poked_bytes(out, "Old", cursor_bytes(&in, old_size));
	print_poked_bytes(out, "New", cursor_bytes(&in, new_size));
}

static void print_hardware_id(struct out *out, const struct record *record)
{
	struct cursor in = record_body(record);
	out_printf(out, " hw_id: %#" PRIx64, cursor_u64(&in));
}

static void (*const printers[RECORD_KERNEL_END])(struct out *, const struct record *) = {
	[RECORD_MMAP] = print_mmap,
	[RECORD_LOST] = print_lost,
	[RECORD_COMM] = print_comm,
	[RECORD_EXIT] = print_task,
	[RECORD_FORK] = print_task,
	[RECORD_MMAP2] = print_mmap,
	[RECORD_AUX] = print_aux,
	[RECORD_ITRACE_START] = print_trace_start,
	[RECORD_SWITCH] = print_switch,
	[RECORD_SWITCH_CPU_WIDE] = print_switch,
	[RECORD_NAMESPACES] = print_namespaces,
	[RECORD_KSYMBOL] = print_ksymbol,
	[RECORD_BPF_EVENT] = print_bpf_event,
	[RECORD_CGROUP] = print_cgroup,
	[RECORD_TEXT_POKE] = print_text_poke,
	[RECORD_AUX_OUTPUT_HW_ID] = print_hardware_id,
};

void print_record_name(struct out *out, const struct record *record)
{
	const char *name = record_type_name(record->type);
	out_text(out, "PERF_RECORD_");
	out_text(out, name ? name : "UNKNOWN");
}

void print_record_summary(struct out *out, const struct record *record)
{
	if (record->type < COUNT_OF(printers) && printers[record->type])
		printers[record->type](out, record);
	out_char(out, '\n');
}

void print_record_line(struct out *out, const struct record *record)
{
	print_record_name(out, record);
	print_record_summary(out, record);
}

void print_trace_error(struct out *out, const struct record *record)
{
	struct trace_error error;
	if (!parse_trace_error(record, &error))
		return;
	out_printf(out, " %s error type %" PRIu32,
		   error.type == TRACE_ERROR_OF_INSTRUCTIONS ? "instruction trace" : "unknown AUX", error.type);
	if (error.time)
		out_printf(out, " time %" PRIu64 ".%09" PRIu64, error.time / NS_PER_SECOND, error.time % NS_PER_SECOND);
	out_printf(out, " cpu %" PRId32 " pid %" PRId32 " tid %" PRId32 " ip %#" PRIx64 " code %" PRIu32 ": ",
		   error.cpu, error.pid, error.tid, error.ip, error.code);
	out_name(out, error.message, 0);
	out_char(out, '\n');
}
