/* The sort keys that suit every recording. */
#include <errno.h>

#include "fields/key_parts.h"
#include "file/features.h"
#include "resolve/source_text.h"
#include "tracepoint/tracepoints.h"

void describe_mode(struct out *text, enum cpu_mode mode)
{
	static const char *const marks[] = {
		[MODE_KERNEL] = "[k] ",
		[MODE_USER] = "[.] ",
		[MODE_GUEST_KERNEL] = "[g] ",
		[MODE_GUEST_USER] = "[u] ",
	};
	out_text(text, NAME_AT(marks, mode, "[H] "));
}

void describe_object(struct out *text, const struct key_input *input)
{
	const struct object *object = input->frame->object;
	if (!object)
		out_text(text, "[unknown]");
	else
		out_name(text, input->settings->verbose ? object->path : object->short_name, 0);
}

void describe_symbol(struct out *text, const struct key_input *input)
{
	const struct frame *frame = input->frame;
	describe_mode(text, frame->mode);
	if (!frame->symbol)
		return;
	out_name(text, frame->name, 0);
	print_inlined_mark(text, frame);
	out_char(text, '\0');
	if (input->settings->by_name) {
		print_lasting_identity(text, frame->object, frame->symbol);
		return;
	}
	out_text(text, frame->object->short_name);
	out_hex_zeros(text, frame->symbol->start, 16);
}

void describe_source_line(struct out *text, const struct key_input *input)
{
	print_source_line(text, input->frame, FALLBACK_SYMBOL);
}

static void describe_source_file(struct out *text, const struct key_input *input)
{
	struct source_line source = frame_source_line(input->frame);
	out_name(text, source.path ? source.shown_path : "", 0);
}

static void describe_line_number(struct out *text, const struct key_input *input)
{
	struct source_line source = frame_source_line(input->frame);
	if (source.path && source.line)
		out_unsigned(text, source.line, 0);
}

uint64_t number_of_unknown_symbol(const struct key_input *input)
{
	return input->frame->symbol || input->settings->unknown_as_one ? 0 : input->address;
}

uint64_t number_of_unknown_instruction(const struct key_input *input)
{
	return input->frame->symbol ? 0 : input->ip;
}

uint64_t number_of_symbol_offset(const struct key_input *input)
{
	const struct frame *frame = input->frame;
	return frame->symbol ? frame->address - frame->symbol->start : input->address;
}

/* Like %#.16llx, which gives zero no prefix. */
void print_address(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	(void)settings;
	if (value->number)
		out_text(out, "0x");
	out_hex_zeros(out, value->number, 16);
}

void print_unknown_symbol(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	if (value->label->symbol)
		return;
	if (settings->unknown_as_one)
		out_text(out, "[unknown]");
	else
		print_address(out, value, settings);
}

void print_symbol_offset(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	if (!value->label->symbol) {
		print_address(out, value, settings);
		return;
	}
	out_text(out, "+0x");
	out_hex(out, value->number, 0);
}

void describe_page_size(struct out *text, uint64_t size)
{
	static const char units[] = "BKMG";
	size_t unit = 0;
	if (!size) {
		out_text(text, "N/A");
		return;
	}
	for (; size >= 1024 && units[unit + 1]; unit++)
		size /= 1024;
	out_unsigned(text, size, 0);
	out_char(text, units[unit]);
}

const char *command_of(const struct task *task)
{
	return task->named ? task->comm : task->thread->first_name;
}

static void describe_command(struct out *text, const struct key_input *input)
{
	out_name(text, command_of(input->task), 0);
}

static void describe_command_without_digits(struct out *text, const struct key_input *input)
{
	static const char digits[] = "0123456789";
	for (const char *at = command_of(input->task); *at; at += strspn(at, digits)) {
		size_t plain = strcspn(at, digits);
		out_name_bytes(text, at, plain);
		at += plain;
		if (*at)
			out_text(text, "<N>");
	}
}

static void describe_numbered_task(struct out *text, int32_t id, const char *name)
{
	out_signed(text, id, TASK_ID_WIDTH);
	out_char(text, ':');
	out_name(text, name, 0);
}

static void describe_thread(struct out *text, const struct key_input *input)
{
	describe_numbered_task(text, input->task->tid, input->task->thread->last_name);
}

static void describe_parent(struct out *text, const struct key_input *input)
{
	out_name(text, input->frame ? input->frame->name : "[other]", 0);
}

static void describe_symbol_size(struct out *text, const struct key_input *input)
{
	const struct symbol *symbol = input->frame->symbol;
	if (symbol)
		out_unsigned(text, symbol->end - symbol->start, 11);
	else
		out_text(text, "unknown");
}

/* Like %.3d. */
static void describe_three_digits(struct out *text, int32_t number)
{
	if (number < 0)
		out_char(text, '-');
	out_unsigned_zeros(text, (uint64_t)llabs(number), 3);
}

static uint64_t cpu_variant(const struct key_input *input)
{
	return (uint32_t)input->visit->sample.cpu;
}

static void describe_cpu(struct out *text, const struct key_input *input)
{
	describe_three_digits(text, input->visit->sample.cpu);
}

static int32_t socket_of_cpu(const struct recording *recording, int32_t cpu)
{
	struct cursor counts = feature_cursor(recording, FEATURE_NRCPUS);
	if (cpu < 0 || (uint32_t)cpu >= cursor_u32(&counts))
		return -1;
	struct cursor in = feature_cursor(recording, FEATURE_CPU_TOPOLOGY);
	for (int list = 0; list < 2; list++)
		for (uint32_t left = cursor_u32(&in); left && !cursor_overran(&in); left--)
			cursor_feature_string(&in);
	cursor_skip(&in, (uint64_t)cpu * 8 + 4);
	int32_t socket = cursor_s32(&in);
	return cursor_overran(&in) ? -1 : socket;
}

static void describe_socket(struct out *text, const struct key_input *input)
{
	describe_three_digits(text, socket_of_cpu(input->settings->recording, input->visit->sample.cpu));
}

static uint64_t cgroup_variant(const struct key_input *input)
{
	return input->visit->cgroup ? (uintptr_t)input->visit->cgroup : input->visit->sample.cgroup != 0;
}

static void describe_cgroup(struct out *text, const struct key_input *input)
{
	const struct visit *visit = input->visit;
	out_name(text, visit->cgroup ? visit->cgroup : visit->sample.cgroup ? "unknown" : "N/A", 0);
}

static uint64_t code_page_size_variant(const struct key_input *input)
{
	return input->visit->sample.code_page_size;
}

static void describe_code_page_size(struct out *text, const struct key_input *input)
{
	describe_page_size(text, code_page_size_variant(input));
}

static uint64_t transaction_variant(const struct key_input *input)
{
	return input->visit->sample.transaction;
}

static void describe_transaction(struct out *text, const struct key_input *input)
{
	enum { SYNCHRONOUS_OR_NOT = 4 | 8 };
	static const char *const flags[] = { "EL ",    "TX ",  "SYNC ",	     "ASYNC ",
					     "RETRY ", "CON ", "CAP-WRITE ", "CAP-READ " };
	uint64_t word = transaction_variant(input);
	for (uint32_t bit = 0; bit < COUNT_OF(flags); bit++)
		if (word & BIT(bit))
			out_text(text, flags[bit]);
	if (word && !(word & SYNCHRONOUS_OR_NOT))
		out_text(text, "NEITHER ");
	if (word >> 32) {
		out_char(text, ':');
		out_hex(text, word >> 32, 0);
	}
}

static uint64_t number_of_time(const struct key_input *input)
{
	uint64_t time = input->visit->sample.time;
	return time == NO_TIME ? 0 : time - time % input->settings->time_quantum;
}

static void print_time(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	uint64_t fraction = value->number % NS_PER_SECOND;
	out_unsigned(out, value->number / NS_PER_SECOND, 0);
	out_char(out, '.');
	out_unsigned_zeros(out, settings->nanoseconds ? fraction : fraction / 1000, settings->nanoseconds ? 9 : 6);
}

static uint64_t number_of_ip(const struct key_input *input)
{
	return input->ip;
}

static void print_hex(struct out *out, const struct key_value *value, const struct key_settings *settings)
{
	(void)settings;
	out_hex_prefixed(out, value->number);
}

static void describe_payload(struct out *text, const struct key_input *input)
{
	const struct key_settings *settings = input->settings;
	AUTO(out_free) struct out scratch = { 0 };
	const struct tracepoint *tracepoint;
	struct sift_error err;
	if (input->visit->event->attr.type != EVENT_TRACEPOINT || !settings->tracepoints)
		out_text(text, "N/A");
	else if (tracepoints_find(settings->tracepoints, input->visit->event, &tracepoint, &err) != SIFT_OK)
		text->failure = ENOMEM;
	else if (tracepoint && settings->raw_trace)
		print_raw_fields(text, tracepoint, NULL, input->visit);
	else if (tracepoint)
		print_tracepoint(text, tracepoint, input->visit, &scratch);
}

static uint64_t parallelism_variant(const struct key_input *input)
{
	return parallelism_of(input->visit);
}

static void describe_parallelism(struct out *text, const struct key_input *input)
{
	out_unsigned(text, parallelism_of(input->visit), 0);
}

static uint64_t single_variant(const struct key_input *input)
{
	(void)input;
	return 0;
}

static void describe_no_ipc(struct out *text, const struct key_input *input)
{
	(void)input;
	out_text(text, NO_IPC);
}

const struct sort_key general_keys[] = {
	{ "pid", "    Pid:Command", SUBJECT_TASK, KEY_CUT | KEY_LAST_NAME, .describe = describe_thread },
	{ "comm", "Command", SUBJECT_TASK, KEY_CUT, .describe = describe_command },
	{ "comm_nodigit", "CommandNoDigit", SUBJECT_TASK, KEY_FITS, .describe = describe_command_without_digits },
	{ "dso", "Shared Object", SUBJECT_CODE, OBJECT_KEY_FLAGS, .describe = describe_object },
	{ "symbol", "Symbol", SUBJECT_CODE, SYMBOL_KEY_FLAGS, BY_SYMBOL },
	{ "parent", "Parent symbol", SUBJECT_PARENT, KEY_FITS | KEY_CUT, .describe = describe_parent },
	{ "cpu", "CPU", .describe = describe_cpu, .variant = cpu_variant },
	{ "socket", "Socket", .flags = KEY_FLUSH_RIGHT, .describe = describe_socket, .variant = cpu_variant },
	{ "srcline", "Source:Line", SUBJECT_CODE, KEY_FITS | KEY_CUT | KEY_RAGGED, .describe = describe_source_line },
	{ "srcfile", "Source File", SUBJECT_CODE, KEY_FITS | KEY_CUT | KEY_RAGGED, .describe = describe_source_file,
	  .field = "srcfile" },
	{ "transaction", "Transaction                ", .describe = describe_transaction,
	  .variant = transaction_variant },
	{ "trace", "Trace output", .flags = KEY_FITS | KEY_CUT | KEY_RAGGED, .describe = describe_payload },
	{ "symbol_size", "Symbol size", SUBJECT_CODE, KEY_FLUSH_RIGHT, .describe = describe_symbol_size },
	{ "cgroup", "Cgroup", .flags = KEY_FITS | KEY_RAGGED, .describe = describe_cgroup, .variant = cgroup_variant },
	{ "time", "Time", .flags = KEY_RAGGED, .width = 12, .number = number_of_time, .print = print_time },
	{ "code_page_size", "Code Page Size", .describe = describe_code_page_size, .variant = code_page_size_variant },
	{ "addr", "Address", SUBJECT_CODE, .width = ADDRESS_WIDTH, .number = number_of_ip, .print = print_hex },
	{ "symoff", "Symbol Offset", SUBJECT_CODE, KEY_RAGGED, BY_SYMBOL_OFFSET },
	{ "ipc_null", "IPC   [IPC Coverage]", .describe = describe_no_ipc, .variant = single_variant },
	{ "srclinenr", "Line", SUBJECT_CODE, KEY_FLUSH_RIGHT, .describe = describe_line_number, .field = "line" },
	{ "parallelism", "Parallelism", .flags = KEY_FLUSH_RIGHT, .describe = describe_parallelism,
	  .variant = parallelism_variant },
	{ 0 },
};
