/* A sample's instruction, and what only an instruction trace tells: IPC, and the data of its own events. */

#include "text/script/printer.h"

enum { SYNTH_WIDTH = 34 };

/* Prints insnlen, insn and disasm at once. */
void print_instruction_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	const struct executed *executed = visit->sample.traced.executed;
	const struct known_instruction *instruction =
		printer_read_instruction(printer, visit, visit->sample.ip, executed ? executed->set : SET_NONE);
	if (!instruction)
		return;
	field_set fields = printer->layout->fields;
	if (fields & FIELD(INSNLEN)) {
		out_text(out, " ilen: ");
		out_unsigned(out, instruction->bytes.size, 0);
	}
	if (fields & FIELD(INSN) && instruction->bytes.size) {
		out_text(out, " insn: ");
		print_instruction_bytes(out, instruction->bytes);
		out->size -= !out->failure;
	}
	if (fields & FIELD(DISASM) && instruction->text) {
		out_text(out, "\t\t");
		out_name(out, instruction->text, 0);
	}
}

void print_ipc_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	(void)printer;
	const struct executed *executed = visit->sample.traced.executed;
	if (!executed || !executed->ipc_cycles || !executed->ipc_instructions)
		return;
	uint64_t hundredths = executed->ipc_instructions * 100 / executed->ipc_cycles;
	out_text(out, " \t IPC: ");
	out_unsigned(out, hundredths / 100, 0);
	out_char(out, '.');
	out_unsigned_zeros(out, hundredths % 100, 2);
	out_text(out, " (");
	out_unsigned(out, executed->ipc_instructions, 0);
	out_char(out, '/');
	out_unsigned(out, executed->ipc_cycles, 0);
	out_text(out, ") ");
}

static void print_number(const char *label, uint64_t value, int32_t width, struct out *out)
{
	out_text(out, label);
	out_unsigned(out, value, width);
}

static void print_bits(const char *label, uint64_t value, struct out *out)
{
	out_text(out, label);
	out_hex_prefixed(out, value);
}

/* Programs often write short words. */
static void print_payload_as_text(uint64_t payload, struct out *out)
{
	out_char(out, ' ');
	for (uint64_t rest = payload; rest; rest >>= 8) {
		if ((uint8_t)rest < ' ' || (uint8_t)rest > '~')
			return;
	}
	for (; payload; payload >>= 8)
		out_char(out, (char)payload);
}

static void print_bus_ratio(uint32_t flags, uint64_t kilohertz, struct out *out)
{
	uint64_t ratio = bit_field(flags, 0, 8), nominal = bit_field(flags, 16, 8);
	print_number(" cbr: ", ratio, 2, out);
	print_number(" freq: ", ((uint32_t)kilohertz + UINT64_C(500)) / 1000, 4, out);
	out_text(out, " MHz");
	if (nominal) {
		print_number(" (", (200 * ratio + nominal) / (2 * nominal), 3, out);
		out_text(out, "%)");
	}
}

static void print_synthesized(uint64_t config, uint32_t flags, uint64_t payload, struct out *out)
{
	switch (config) {
	case SYNTH_PTWRITE:
		print_number(" IP: ", flags & 1, 0, out);
		print_bits(" payload: ", payload, out);
		print_payload_as_text(payload, out);
		break;
	case SYNTH_MWAIT:
		print_bits(" hints: ", bit_field(payload, 0, 8), out);
		print_bits(" extensions: ", bit_field(payload, 32, 2), out);
		break;
	case SYNTH_PWRE:
		print_number(" hw: ", bit_field(payload, 7, 1), 0, out);
		print_number(" cstate: ", bit_field(payload, 12, 4), 0, out);
		print_number(" sub-cstate: ", bit_field(payload, 8, 4), 0, out);
		break;
	case SYNTH_EXSTOP:
		print_number(" IP: ", flags & 1, 0, out);
		break;
	case SYNTH_PWRX:
		print_number(" deepest cstate: ", bit_field(payload, 0, 4), 0, out);
		print_number(" last cstate: ", bit_field(payload, 4, 4), 0, out);
		print_bits(" wake reason: ", bit_field(payload, 8, 4), out);
		break;
	case SYNTH_CBR:
		print_bus_ratio(flags, payload, out);
		break;
	case SYNTH_PSB:
		print_bits(" psb offs: ", payload, out);
		break;
	default:
		break;
	}
}

void print_synth_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	(void)printer;
	const struct sample *sample = &visit->sample;
	struct cursor in =
		cursor_over(sample->raw, sample->traced.executed ? HOST_BIG_ENDIAN : visit->record->big_endian);
	uint32_t flags = cursor_u32(&in);
	uint64_t config = visit->event->attr.config, payload = config == SYNTH_EXSTOP ? 0 : cursor_u64(&in);
	if (cursor_overran(&in))
		return;
	size_t start = out->size;
	print_synthesized(config, flags, payload, out);
	out_repeat(out, ' ', MAX(SYNTH_WIDTH - (int64_t)(out->size - start), 1));
}
