/* The table of all fields, and the fields that print one value of a sample. */
#include "fields/data_source.h"
#include "text/script/printer.h"
#include "text/units.h"

enum { VALUE_WIDTH = 16, BPF_BYTES_PER_LINE = 8 };

/* For fields that need nothing but the sample. */
#define DEFINE_FIELD(name, ...)                                                                                        \
	static void name(struct printer *printer, const struct visit *visit, struct out *out)                          \
	{                                                                                                              \
		(void)printer;                                                                                         \
		const struct sample *sample = &visit->sample;                                                          \
		__VA_ARGS__;                                                                                           \
	}

static void print_decimal(struct out *out, uint64_t value)
{
	out_unsigned(out, value, VALUE_WIDTH);
}

static void print_hex(struct out *out, uint64_t value)
{
	out_hex(out, value, VALUE_WIDTH);
}

static void print_page_size(struct out *out, uint64_t size)
{
	out_char(out, ' ');
	if (size)
		print_byte_size(out, size);
	else
		out_text(out, "N/A");
}

static void print_registers(const struct script *script, const struct registers *registers, struct out *out)
{
	print_registers_inline(out, (struct register_style){ script->recording->arch, script->options->lanes },
			       registers);
}

DEFINE_FIELD(print_period, out_unsigned(out, sample->period, 10), out_char(out, ' '))
#define DEFINE_QUANTITY(id, name, value, types, text, style, ...) DEFINE_FIELD(print_##name, print_##style(out, value))
LATENCIES(DEFINE_QUANTITY)
PLACEMENTS(DEFINE_QUANTITY)
DEFINE_FIELD(print_iregs, print_registers(printer->script, &sample->intr_regs, out))
DEFINE_FIELD(print_uregs, print_registers(printer->script, &sample->user_regs, out))

static void print_event(struct printer *printer, const struct visit *visit, struct out *out)
{
	(void)visit;
	copy_text(out, printer->layout->label.data, printer->layout->label.size);
}

static void print_cgroup(struct printer *printer, const struct visit *visit, struct out *out)
{
	(void)printer;
	out_char(out, ' ');
	out_name(out, visit->cgroup ? visit->cgroup : "unknown", 0);
}

static void print_keys(struct printer *printer, const struct visit *visit, struct out *out)
{
	const struct key_fields *fields = &printer->script->options->fields.keys[event_kind(visit->event)];
	for (uint32_t i = 0; i < fields->count; i++) {
		const char *text = key_text(&printer->key_texts, fields->keys[i], visit);
		if (!text) {
			printer_out_of_memory(printer);
			return;
		}
		out_char(out, ' ');
		out_text(out, fields->keys[i]->field);
		out_text(out, "=\"");
		for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
			out_bytes(out, text, (size_t)(quote - text));
			out_text(out, "\\x22");
		}
		out_text(out, text);
		out_char(out, '"');
	}
}

static void print_trace(struct printer *printer, const struct visit *visit, struct out *out)
{
	if (printer->layout->tracepoint)
		print_tracepoint(out, printer->layout->tracepoint, visit, &printer->scratch);
}

/* The text is in the cache, or else in the scratch buffer. */
static struct span data_source_text(struct printer *printer, const struct sample *sample, bool extended)
{
	uint32_t extension = extended ? 1U << 16 | (uint32_t)sample->traced.mem_op << 8 | sample->traced.mem_aff : 0;
	size_t slot = hash_u64(hash_u64(sample->data_src) + extension) % COUNT_OF(printer->data_sources);
	struct data_source_text *cached = &printer->data_sources[slot];
	if (LIKELY(cached->size && cached->data_src == sample->data_src && cached->extension == extension))
		return (struct span){ (const uint8_t *)cached->text, cached->size };

	struct out *text = &printer->scratch;
	text->size = 0;
	print_data_source(text, sample->data_src, extended ? &sample->traced : NULL);
	if (text->failure) {
		printer_out_of_memory(printer);
	} else if (text->size <= sizeof cached->text) {
		*cached = (struct data_source_text){ sample->data_src, extension, (uint32_t)text->size };
		memcpy(cached->text, text->data, text->size);
	}
	return (struct span){ (const uint8_t *)text->data, text->size };
}

size_t data_source_width(struct printer *printer, const struct sample *sample, bool extended)
{
	return data_source_text(printer, sample, extended).size;
}

static void print_data_src(struct printer *printer, const struct visit *visit, struct out *out)
{
	struct span text = data_source_text(printer, &visit->sample, printer->layout->extended_memory);
	printer->data_source_width =
		printer->script->previews ? visit->carry : MAX(printer->data_source_width, text.size);
	out_bytes(out, text.data, text.size);
	out_repeat(out, ' ', (int64_t)printer->data_source_width - (int64_t)text.size);
}

static bool is_printable(uint8_t byte)
{
	return byte >= ' ' && byte <= '~';
}

static void print_bpf_line(struct span bytes, size_t offset, struct out *out)
{
	out_padded(out, offset ? "" : "BPF output:", VALUE_WIDTH + 1);
	out_char(out, ' ');
	out_hex_zeros(out, offset, 4);
	out_char(out, ':');
	for (size_t i = 0; i < bytes.size; i++) {
		out_char(out, ' ');
		out_hex_zeros(out, bytes.data[i], 2);
	}
	int64_t missing = BPF_BYTES_PER_LINE - (int64_t)bytes.size;
	out_repeat(out, ' ', 3 * missing + 2);
	for (size_t i = 0; i < bytes.size; i++)
		out_char(out, (char)(is_printable(bytes.data[i]) ? bytes.data[i] : '.'));
	out_repeat(out, ' ', missing);
	out_char(out, '\n');
}

/* Whether the payload is printable text followed by NULs alone. */
static bool is_padded_text(struct span bytes)
{
	size_t length = 0;
	while (length < bytes.size && is_printable(bytes.data[length]))
		length++;
	for (size_t at = length; at < bytes.size; at++) {
		if (bytes.data[at])
			return false;
	}
	return length < bytes.size;
}

static void print_bpf_output(struct printer *printer, const struct visit *visit, struct out *out)
{
	(void)printer;
	struct span raw = visit->sample.raw;
	out_char(out, '\n');
	for (size_t at = 0; at < raw.size; at += BPF_BYTES_PER_LINE)
		print_bpf_line((struct span){ raw.data + at, MIN(raw.size - at, BPF_BYTES_PER_LINE) }, at, out);
	if (is_padded_text(raw)) {
		out_text(out, "      BPF string: \"");
		out_text(out, (const char *)raw.data);
		out_text(out, "\"\n");
	}
}

#define DESCRIBE_QUANTITY(id, name, value, types, text, ...) [FIELD_##id] = { #name, print_##name, types, text },

const struct field_descriptor field_descriptors[FIELD_COUNT] = {
	[FIELD_COMM] = { "comm", print_task_field },
	[FIELD_PID] = { "pid", print_task_field, SAMPLE_TID, "TID" },
	[FIELD_TID] = { "tid", print_task_field, SAMPLE_TID, "TID" },
	[FIELD_CPU] = { "cpu", print_cpu_field, SAMPLE_CPU, "CPU" },
	[FIELD_MISC] = { "misc", print_misc_field },
	[FIELD_TOD] = { "tod", print_tod_field },
	[FIELD_TIME] = { "time", print_time_field, SAMPLE_TIME, "TIME" },
	[FIELD_PERIOD] = { "period", print_period },
	[FIELD_EVENT] = { "event", print_event },
	[FIELD_FLAGS] = { "flags", print_flags_field },
	[FIELD_TRACE] = { "trace", print_trace },
	[FIELD_SYNTH] = { "synth", print_synth_field },
	[FIELD_CALLINDENT] = { "callindent", print_call_field },
	[FIELD_ADDR] = { "addr", print_addr_field, SAMPLE_ADDR, "ADDR" },
	[FIELD_DATA_SRC] = { "data_src", print_data_src, SAMPLE_DATA_SRC, "DATA_SRC" },
	[FIELD_CGROUP] = { "cgroup", print_cgroup, SAMPLE_CGROUP, "CGROUP" },
	[FIELD_KEYS] = { NULL, print_keys },
	[FIELD_IP] = { "ip", print_ip_field, SAMPLE_IP, "IP" },
	[FIELD_SYM] = { "sym" },
	[FIELD_SYMOFF] = { "symoff" },
	[FIELD_DSO] = { "dso" },
	[FIELD_DSOFF] = { "dsoff" },
	[FIELD_SRCLINE] = { "srcline" },
	[FIELD_BRANCH_TARGET] = { NULL, print_branch_target_field },
	[FIELD_BRANCH_IPC] = { NULL, print_ipc_field },
	[FIELD_BRANCH_SRCLINE] = { NULL, print_branch_srcline_field },
	[FIELD_IREGS] = { "iregs", print_iregs, SAMPLE_REGS_INTR, "IREGS" },
	[FIELD_UREGS] = { "uregs", print_uregs, SAMPLE_REGS_USER, "UREGS" },
	[FIELD_BRSTACK] = { "brstack", print_brstack_field },
	[FIELD_BRSTACKSYM] = { "brstacksym", print_brstacksym_field },
	[FIELD_BRSTACKOFF] = { "brstackoff", print_brstackoff_field },
	[FIELD_BRSTACKINSN] = { "brstackinsn", print_branch_path_field },
	[FIELD_BRSTACKINSNLEN] = { "brstackinsnlen", print_branch_path_field },
	[FIELD_BRSTACKDISASM] = { "brstackdisasm", print_branch_path_field },
	[FIELD_BPF_OUTPUT] = { "bpf-output", print_bpf_output },
	[FIELD_INSNLEN] = { "insnlen", print_instruction_field },
	[FIELD_INSN] = { "insn", print_instruction_field },
	[FIELD_DISASM] = { "disasm", print_instruction_field },
	[FIELD_IPC] = { "ipc", print_ipc_field },
	LATENCIES(DESCRIBE_QUANTITY) PLACEMENTS(DESCRIBE_QUANTITY)
};
