/* The instructions of A64, A32 and T32 for which a trace unit writes an atom: branches, and a few others. */
#pragma once

#include "arch/disassembler.h"
#include "base/cursor.h"
#include "file/traced.h"

enum waypoint_kind {
	WAYPOINT_NONE,
	WAYPOINT_DIRECT,
	WAYPOINT_INDIRECT,
	WAYPOINT_BARRIER,   /* execution goes on after it */
	WAYPOINT_WAIT,	    /* the same, but only some units trace these */
	WAYPOINT_UNDEFINED, /* no CPU gets past it */
};

struct waypoint {
	int32_t distance; /* of a direct branch's target from the instruction */
	uint16_t flags;	  /* TRACED_*, for a branch */
	uint8_t kind;
	bool changes_set; /* a direct branch between A32 and T32 */
};

/* Takes one instruction. Code is little-endian whatever the order of data. */
struct waypoint waypoint_read(struct cursor *in, enum instruction_set set, uint64_t address);
/* Whether the instruction that ends with these four bytes, or their last two, is a supervisor call. */
bool ends_in_supervisor_call(uint32_t word, enum instruction_set set);
