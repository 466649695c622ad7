/* The instructions that a branch stack says were executed: brstackinsn, brstackinsnlen and brstackdisasm. */
#include "file/taken_branches.h"
#include "resolve/source_text.h"
#include "text/report/percent.h"
#include "text/script/printer.h"

/* The two ends of a longer block belong to different ones, as when the branches between them were filtered out. */
enum { LONGEST_BLOCK = 16384, BRANCH_TEXT_WIDTH = 30 };

struct path {
	struct printer *printer;
	const struct visit *visit;
	struct out *out;
	field_set fields;
	const struct symbol *symbol; /* that was named last */
	uint64_t cycles;
};

/* NULL if its code is not at hand. */
static const struct known_instruction *instruction_at(const struct path *path, uint64_t ip)
{
	const struct known_instruction *instruction =
		printer_read_instruction(path->printer, path->visit, ip, SET_NONE);
	return instruction && instruction->bytes.size ? instruction : NULL;
}

static void name_function(struct path *path, const struct frame *frame)
{
	if (!frame || !frame->symbol || frame->symbol == path->symbol)
		return;
	path->symbol = frame->symbol;
	out_char(path->out, '\t');
	out_name(path->out, frame->name, 0);
	if (frame->address != frame->symbol->start) {
		out_char(path->out, '+');
		out_unsigned(path->out, frame->address - frame->symbol->start, 0);
	}
	out_char(path->out, ':');
	if (path->fields & FIELD(SRCLINE)) {
		out_char(path->out, '\t');
		print_source_line(path->out, frame, FALLBACK_OBJECT);
	}
	out_char(path->out, '\n');
}

static void start_line(const struct path *path, uint64_t ip, const struct known_instruction *instruction, int64_t width)
{
	struct out *out = path->out;
	out_char(out, '\t');
	out_hex_zeros(out, ip, 16);
	out_char(out, '\t');
	if (path->fields & FIELD(BRSTACKDISASM)) {
		out_name(out, instruction->text, (int32_t)-width);
	} else {
		out_text(out, "insn: ");
		print_instruction_bytes(out, instruction->bytes);
		out_repeat(out, ' ', width - (int64_t)(strlen("insn: ") + 3 * instruction->bytes.size));
	}
	if (path->fields & FIELD(BRSTACKINSNLEN)) {
		out_text(out, "\tilen: ");
		out_unsigned(out, instruction->bytes.size, 0);
	}
}

static void print_plain(const struct path *path, uint64_t ip, const struct known_instruction *instruction)
{
	start_line(path, ip, instruction, 0);
	out_char(path->out, '\n');
}

/* `count` is of the block's instructions, or 0 if its start is unknown. */
static void print_branch(struct path *path, const struct branch *branch, const struct known_instruction *instruction,
			 uint32_t count)
{
	struct out *out = path->out;
	start_line(path, branch->from, instruction, BRANCH_TEXT_WIDTH);
	if (path->fields & FIELD(SRCLINE)) {
		out_text(out, "\t srcline: ");
		print_source_line(out, instruction->frame, FALLBACK_OBJECT);
	}
	out_text(out, "\t#");
	out_text(out, branch->predicted ? " PRED" : "");
	out_text(out, branch->mispredicted ? " MISPRED" : "");
	out_text(out, branch->not_taken ? " NOT_TAKEN" : "");
	out_text(out, branch->in_transaction ? " INTX" : "");
	out_text(out, branch->abort ? " ABORT" : "");
	if (branch->cycles) {
		out_char(out, ' ');
		out_unsigned(out, branch->cycles, 0);
		out_text(out, " cycles [");
		out_unsigned(out, path->cycles += branch->cycles, 0);
		out_char(out, ']');
	}
	if (branch->cycles && count) {
		out_char(out, ' ');
		print_decimal(out, (double)((float)count / (float)branch->cycles), 2, 0);
		out_text(out, " IPC");
	}
	out_char(out, '\n');
}

/* Where execution went on; 0 if that is unknown. */
static uint64_t address_after(const struct path *path, const struct branch *branch)
{
	if (!branch->not_taken)
		return branch->to;
	const struct known_instruction *instruction = instruction_at(path, branch->from);
	return instruction ? branch->from + instruction->bytes.size : 0;
}

static void print_block(struct path *path, uint64_t ip, const struct branch *end)
{
	const struct known_instruction *instruction = end->from - ip < LONGEST_BLOCK ? instruction_at(path, ip) : NULL;
	if (!instruction)
		return;
	name_function(path, instruction->frame);
	uint32_t count = 1;
	for (; instruction && ip < end->from; instruction = instruction_at(path, ip), count++) {
		print_plain(path, ip, instruction);
		ip += instruction->bytes.size;
	}
	if (instruction && ip == end->from)
		print_branch(path, end, instruction, count);
	else
		out_text(path->out, "\tmismatch of LBR data and executable\n");
}

/* The stack may have been frozen some branches before the sample was taken. */
static void print_way_to_sample(struct path *path, uint64_t start)
{
	uint64_t end = path->visit->sample.ip;
	const struct known_instruction *instruction = instruction_at(path, start);
	name_function(path, visit_frame_any_mode(path->visit, start));
	if (!instruction || MAX(start, end) - MIN(start, end) >= LONGEST_BLOCK) {
		if ((instruction = instruction_at(path, end)))
			print_plain(path, end, instruction);
		return;
	}
	for (uint64_t ip = start; instruction && ip - start < LONGEST_BLOCK; instruction = instruction_at(path, ip)) {
		print_plain(path, ip, instruction);
		if (ip == end)
			return;
		ip += instruction->bytes.size;
		if (instruction->leaves || (start < end && ip > end))
			break;
	}
	out_text(path->out, "\t... not reaching sample ...\n");
}

void print_branch_path_field(struct printer *printer, const struct visit *visit, struct out *out)
{
	const struct branch_stack *stack = &visit->sample.branches;
	uint32_t most_blocks = printer->script->options->max_blocks;
	if (!stack->count || !records_every_branch(&visit->event->attr))
		return;
	struct path path = { printer, visit, out, printer->layout->fields };
	uint32_t index = most_blocks ? MIN(stack->count - 1, most_blocks) : stack->count - 1;
	struct branch branch = branch_at(stack, index);
	const struct known_instruction *first = instruction_at(&path, branch.from);
	out_char(out, '\n');
	if (first) {
		name_function(&path, first->frame);
		print_branch(&path, &branch, first, 0);
	}
	while (index--) {
		uint64_t start = address_after(&path, &branch);
		branch = branch_at(stack, index);
		print_block(&path, start, &branch);
	}
	/* A precise sample may be of the last branch itself. */
	if (branch.from != visit->sample.ip && !branch.abort)
		print_way_to_sample(&path, address_after(&path, &branch));
}
