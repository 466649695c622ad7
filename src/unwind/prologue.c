#include "unwind/prologue.h"

#include "arch/instruction.h"

enum { PROBE_DISTANCE = 4096, MOST_DEPTH = 1 << 20 };

struct frame_marks {
	int64_t sp, fp; /* from the stack pointer at the function's start */
	bool has_fp, has_locals;
};

static void follow(const struct instruction *instruction, uint8_t sp, uint8_t fp, struct frame_marks *marks)
{
	for (const struct step *step = instruction->steps; step < instruction->steps + instruction->step_count;
	     step++) {
		if (step->kind != STEP_SUM || step->a != sp || step->b != REG_ZERO || step->constant < -MOST_DEPTH ||
		    step->constant > MOST_DEPTH)
			continue;
		if (step->target == fp && !marks->has_fp) {
			marks->fp = marks->sp + step->constant;
			marks->has_fp = true;
		} else if (step->target == sp && step->constant < 0) {
			marks->sp += step->constant;
			marks->has_locals |= !instruction->memory.flags && step->constant != -PROBE_DISTANCE;
		}
	}
}

uint64_t prologue_depth(enum arch arch, struct span code, bool big_endian, uint8_t sp, uint8_t fp)
{
	const struct instruction_decoder *decoder = decoder_of(arch);
	struct frame_marks marks = { 0 };
	/* What is pushed after the locals are made is an argument, and may be gone again. */
	for (size_t at = 0; decoder && at < code.size && !(marks.has_fp && marks.has_locals);) {
		struct instruction instruction;
		decode_instruction(decoder, (struct span){ code.data + at, code.size - at }, big_endian, at,
				   &instruction);
		if (instruction.control == CONTROL_CALL || instruction.control == CONTROL_STOP ||
		    (marks.has_fp && instruction.control != CONTROL_NEXT && instruction.control != CONTROL_BRANCH))
			break;
		follow(&instruction, sp, fp, &marks);
		at += instruction.size;
	}
	return marks.has_fp && marks.fp > marks.sp ? (uint64_t)(marks.fp - marks.sp) : 0;
}
