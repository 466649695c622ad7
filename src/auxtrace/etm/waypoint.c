#include "auxtrace/etm/waypoint.h"

enum {
	JUMP = TRACED_BRANCH,
	MAYBE = TRACED_BRANCH | TRACED_CONDITIONAL,
	CALL = TRACED_BRANCH | TRACED_CALL,
	RETURN = TRACED_BRANCH | TRACED_RETURN,
	EXCEPTION_RETURN = RETURN | TRACED_INTERRUPT,
};

/* An instruction is of the first pattern that it fits. */
struct pattern {
	uint32_t mask, bits;
	uint8_t kind;
	uint16_t flags;
};

static const struct pattern a64_patterns[] = {
	{ 0xffff0000, 0x00000000, WAYPOINT_UNDEFINED },
	{ 0xffff0000, 0xd65f0000, WAYPOINT_INDIRECT, RETURN },		 /* ret, retaa, retab */
	{ 0xffc0001f, 0x5500001f, WAYPOINT_INDIRECT, RETURN },		 /* retaasppc, retabsppc */
	{ 0xffff0000, 0xd69f0000, WAYPOINT_INDIRECT, EXCEPTION_RETURN }, /* eret, eretaa, eretab */
	{ 0xfeff0000, 0xd61f0000, WAYPOINT_INDIRECT, JUMP },		 /* br, braa and so on */
	{ 0xfeff0000, 0xd63f0000, WAYPOINT_INDIRECT, CALL },		 /* blr, blraa and so on */
	{ 0xfffff0ff, 0xd50330df, WAYPOINT_BARRIER },			 /* isb */
	{ 0xffffffe0, 0xd5233060, WAYPOINT_BARRIER },			 /* tstart */
	{ 0xffffffdf, 0xd503205f, WAYPOINT_WAIT },			 /* wfe, wfi */
	{ 0xffffffc0, 0xd5031000, WAYPOINT_WAIT },			 /* wfet, wfit */
};

static const struct pattern a32_patterns[] = {
	{ 0xfffffff0, 0xf57ff060, WAYPOINT_BARRIER },			 /* isb */
	{ 0xfe50ffff, 0xf8100a00, WAYPOINT_INDIRECT, EXCEPTION_RETURN }, /* rfe */
	{ 0xf0000000, 0xf0000000, WAYPOINT_NONE },
	{ 0x0ffffffe, 0x0320f002, WAYPOINT_WAIT },			 /* wfe, wfi */
	{ 0x0fffffff, 0x012fff1e, WAYPOINT_INDIRECT, RETURN },		 /* bx lr */
	{ 0x0fffffff, 0x01a0f00e, WAYPOINT_INDIRECT, RETURN },		 /* mov pc, lr */
	{ 0x0ffffff0, 0x012fff30, WAYPOINT_INDIRECT, CALL },		 /* blx */
	{ 0x0fffffc0, 0x012fff00, WAYPOINT_INDIRECT, JUMP },		 /* bx, bxj */
	{ 0x0fffffff, 0x0160006e, WAYPOINT_INDIRECT, EXCEPTION_RETURN }, /* eret */
	{ 0x0e1f8000, 0x081d8000, WAYPOINT_INDIRECT, RETURN },		 /* ldm sp, {pc} */
	{ 0x0e108000, 0x08108000, WAYPOINT_INDIRECT, JUMP },		 /* ldm {pc} */
	{ 0x0f7ff000, 0x041df000, WAYPOINT_INDIRECT, RETURN },		 /* ldr pc, [sp], #n */
	{ 0x0e000010, 0x06000010, WAYPOINT_NONE },			 /* media instructions */
	{ 0x0c50f000, 0x0410f000, WAYPOINT_INDIRECT, JUMP },		 /* ldr pc */
	{ 0x0d800000, 0x01000000, WAYPOINT_NONE },			 /* comparisons, hints, msr */
	{ 0x0e000090, 0x00000090, WAYPOINT_NONE },			 /* multiplications, more loads */
	{ 0x0c00f000, 0x0000f000, WAYPOINT_INDIRECT, JUMP },		 /* arithmetic into pc */
};

/* The first halfword is the upper one. */
static const struct pattern t32_patterns[] = {
	{ 0xffff0000, 0x47700000, WAYPOINT_INDIRECT, RETURN },		 /* bx lr */
	{ 0xffff0000, 0x46f70000, WAYPOINT_INDIRECT, RETURN },		 /* mov pc, lr */
	{ 0xff000000, 0xbd000000, WAYPOINT_INDIRECT, RETURN },		 /* pop {pc} */
	{ 0xff800000, 0x47800000, WAYPOINT_INDIRECT, CALL },		 /* blx */
	{ 0xff800000, 0x47000000, WAYPOINT_INDIRECT, JUMP },		 /* bx */
	{ 0xfd870000, 0x44870000, WAYPOINT_INDIRECT, JUMP },		 /* add pc, mov pc */
	{ 0xffef0000, 0xbf200000, WAYPOINT_WAIT },			 /* wfe, wfi */
	{ 0xfffffffe, 0xf3af8002, WAYPOINT_WAIT },			 /* wfe.w, wfi.w */
	{ 0xfffffff0, 0xf3bf8f60, WAYPOINT_BARRIER },			 /* isb */
	{ 0xfff0ffe0, 0xe8d0f000, WAYPOINT_INDIRECT, JUMP },		 /* tbb, tbh */
	{ 0xfff0d000, 0xf3c08000, WAYPOINT_INDIRECT, JUMP },		 /* bxj */
	{ 0xffffff00, 0xf3de8f00, WAYPOINT_INDIRECT, EXCEPTION_RETURN }, /* subs pc, lr */
	{ 0xffd0ffff, 0xe810c000, WAYPOINT_INDIRECT, EXCEPTION_RETURN }, /* rfedb */
	{ 0xffd0ffff, 0xe990c000, WAYPOINT_INDIRECT, EXCEPTION_RETURN }, /* rfeia */
	{ 0xfe5f8000, 0xe81d8000, WAYPOINT_INDIRECT, RETURN },		 /* ldm sp, {pc} */
	{ 0xfe508000, 0xe8108000, WAYPOINT_INDIRECT, JUMP },		 /* ldm {pc} */
	{ 0xffffff00, 0xf85dfb00, WAYPOINT_INDIRECT, RETURN },		 /* ldr pc, [sp], #n */
	{ 0xff70f000, 0xf850f000, WAYPOINT_INDIRECT, JUMP },		 /* ldr pc */
};

static struct waypoint match(const struct pattern *patterns, size_t count, uint32_t word)
{
	for (const struct pattern *pattern = patterns; pattern < patterns + count; pattern++)
		if ((word & pattern->mask) == pattern->bits)
			return (struct waypoint){ .flags = pattern->flags, .kind = pattern->kind };
	return (struct waypoint){ 0 };
}

static int32_t signed_field(uint64_t word, uint32_t lowest, uint32_t width)
{
	return (int32_t)((int64_t)(bit_field(word, lowest, width) ^ BIT(width - 1)) - (int64_t)BIT(width - 1));
}

static struct waypoint direct(int32_t distance, uint16_t flags)
{
	return (struct waypoint){ distance, flags, WAYPOINT_DIRECT };
}

static struct waypoint a64_waypoint(uint32_t word)
{
	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		return direct(4 * signed_field(word, 0, 26), word >> 31 ? CALL : JUMP);
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz, cbnz */
		return direct(4 * signed_field(word, 5, 19), MAYBE);
	if ((word & 0x7e000000) == 0x36000000) /* tbz, tbnz */
		return direct(4 * signed_field(word, 5, 14), MAYBE);
	if ((word & 0x7e000000) == 0x74000000) /* cb<cond> */
		return direct(4 * signed_field(word, 5, 9), MAYBE);
	return match(a64_patterns, COUNT_OF(a64_patterns), word);
}

static struct waypoint a32_waypoint(uint32_t word)
{
	enum { ALWAYS = 14, PC_AHEAD = 8 };
	uint32_t condition = word >> 28;
	bool is_direct = (word & 0x0e000000) == 0x0a000000, links = word >> 24 & 1;
	int32_t distance = PC_AHEAD + 4 * signed_field(word, 0, 24);
	if (is_direct && condition > ALWAYS) /* blx */
		return (struct waypoint){ distance + 2 * links, CALL, WAYPOINT_DIRECT, true };
	struct waypoint waypoint =
		is_direct ? direct(distance, links ? CALL : JUMP) : match(a32_patterns, COUNT_OF(a32_patterns), word);
	waypoint.flags |= waypoint.flags == JUMP && condition < ALWAYS ? TRACED_CONDITIONAL : 0;
	return waypoint;
}

static struct waypoint t32_waypoint(uint32_t word, uint64_t address)
{
	enum { PC_AHEAD = 4 };
	uint64_t sign = word >> 26 & 1, j1 = word >> 13 & 1, j2 = word >> 11 & 1, low = word & 0x7ff;
	if ((word & 0xf0000000) == 0xd0000000 && bit_field(word, 25, 3) != 7) /* b<cond> */
		return direct(PC_AHEAD + 2 * signed_field(word, 16, 8), MAYBE);
	if ((word & 0xf8000000) == 0xe0000000) /* b */
		return direct(PC_AHEAD + 2 * signed_field(word, 16, 11), JUMP);
	if ((word & 0xf5000000) == 0xb1000000) /* cbz, cbnz */
		return direct(PC_AHEAD + 2 * (int32_t)(bit_field(word, 25, 1) << 5 | bit_field(word, 19, 5)), MAYBE);
	if ((word & 0xf800d000) == 0xf0008000 && bit_field(word, 23, 3) != 7) { /* b<cond>.w */
		uint64_t halves = sign << 19 | j2 << 18 | j1 << 17 | bit_field(word, 16, 6) << 11 | low;
		return direct(PC_AHEAD + 2 * signed_field(halves, 0, 20), MAYBE);
	}
	if ((word & 0xf8008000) != 0xf0008000 || !(word & 0x5000))
		return match(t32_patterns, COUNT_OF(t32_patterns), word);
	uint64_t halves =
		sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 | bit_field(word, 16, 10) << 11 | low;
	int32_t distance = PC_AHEAD + 2 * signed_field(halves, 0, 24);
	if (!(word & 0x1000)) /* blx */
		return (struct waypoint){ distance - (int32_t)(address & 2), CALL, WAYPOINT_DIRECT, true };
	return direct(distance, word & 0x4000 ? CALL : JUMP);
}

struct waypoint waypoint_read(struct cursor *in, enum instruction_set set, uint64_t address)
{
	if (set != SET_THUMB)
		return set == SET_ARM64 ? a64_waypoint(cursor_u32(in)) : a32_waypoint(cursor_u32(in));
	uint32_t first = cursor_u16(in);
	return t32_waypoint(first << 16 | (first >= 0xe800 ? cursor_u16(in) : 0), address);
}

bool ends_in_supervisor_call(uint32_t word, enum instruction_set set)
{
	if (set == SET_ARM64)
		return (word & 0xffe0001f) == 0xd4000001;
	return set == SET_THUMB ? word >> 24 == 0xdf : bit_field(word, 24, 4) == 15 && word >> 28 != 15;
}
