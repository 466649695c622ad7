/* One function under analysis. Each stage, in the order of this file, fills in its part. */
#pragma once

#include "types/flow/value.h"
#include "types/infer/member.h"
#include "types/program.h"

#define NO_INDEX UINT32_MAX

/* The registers, and then the stack slots that hold a spilled one. */
enum { FIRST_SLOT = REG_WRITABLE_COUNT, LOCATION_COUNT = 256 };

/* A lexical block or an inlined call. They are numbered in preorder; 0 is the function. */
struct scope {
	uint32_t end;	/* of its descendants' numbers */
	uint32_t depth; /* of inlining */
};

/* Where a variable, or a pointer in one, is for a while. */
struct binding {
	const struct data_type *type;
	uint32_t scope;
	bool lasting;	     /* for all of its scope */
	uint64_t start, end; /* if not */
	uint64_t at;	     /* if so, an address at which it is certain to have arrived */
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	const char *name; /* or else it is that of this entry */
	void *entry;
};

struct block {
	uint32_t first, end; /* instructions */
	uint32_t next[2];    /* successors, or NO_INDEX */
	uint32_t first_source, source_count;
	uint32_t rank;			      /* in reverse postorder */
	uint32_t dominator;		      /* the nearest block that all ways to it pass; itself if there is none */
	bool dispatched;		      /* only an indirect jump can lead here */
	uint64_t joined[LOCATION_COUNT / 64]; /* locations that a loop changes */
};

struct state {
	value_id at[LOCATION_COUNT];
};

/* A variable that lives in the stack frame. */
struct frame_object {
	const struct binding *binding;
	uint64_t atom, offset;
};

enum evidence {
	EVIDENCE_USE,	   /* the pointer is passed, stored or returned as this type */
	EVIDENCE_VARIABLE, /* a variable of this type holds it */
};

enum { MAX_FACTS_PER_POINTER = 256 };

/* Some atoms plus `constant` point at a `type`. */
struct fact {
	const struct data_type *type;
	uint64_t constant;
	uint64_t start, end; /* of the variable's life */
	uint32_t scope;
	enum evidence evidence;
	uint32_t next;		       /* about the same atoms, plus one */
	const struct binding *binding; /* of a variable */
	uint32_t block;		       /* the first in which the variable holds it, or NO_INDEX */
};

/* A binding to be evaluated before an instruction. */
struct check {
	const struct binding *binding;
	uint32_t next; /* at the same instruction, plus one */
};

/* The variable in which an access lies. Zeroed if it is reached through a pointer. */
struct holder {
	const char *name; /* of a static one */
	const struct binding *binding;
	bool is_array;
};

/* What is found out about one instruction. */
struct site {
	value_id address, stored, target;
	int32_t bit;	 /* see struct probe */
	bool is_pointer; /* likewise */
	enum access_outcome outcome;
	const struct data_type *type;
	struct fit fit;
	struct holder holder;
	bool disputed;
	uint32_t inferred, news;	/* when it was last read, and when its targets last changed */
	uint32_t first_check;		/* plus one */
	struct step masking;		/* what its STEP_AND comes to, if one side is a constant */
	const struct signature *callee; /* of a call, or of a jump to another function; NULL if unknown */
	value_id arguments[MAX_ARGUMENTS];
	const struct data_type *called;	    /* the function type, if it calls through memory */
	const struct data_type *targets[2]; /* of the pointers that it loads, or that its callee returns */
};

struct function {
	struct lane *lane;
	struct program *program;
	const struct abi *abi;
	struct routine routine;
	const struct signature *signature; /* NULL if unknown */

	struct range_map ranges;
	struct code_range first_range;

	VEC(struct scope) scopes;
	struct range_map innermost;
	VEC(struct binding) bindings;

	bool by_gcc;
	uint8_t frame_base; /* a register, or REG_UNKNOWN for the canonical frame address */

	uint64_t entry;
	VEC(struct instruction) code; /* by address */
	VEC(struct site) sites;	      /* by instruction */
	VEC(struct block) blocks;     /* by address; the last is empty and stands for the targets of jump tables */
	VEC(uint32_t) sources, order;
	size_t reached; /* how many blocks of `order` the entry leads to */

	struct values values;
	value_id zero, image, thread, cpu;
	struct state entry_state, *before, *after; /* by block */
	struct table slots;
	uint32_t location_count;
	uint64_t frame_registers; /* those that variables in the frame are addressed from */
	value_id usual[REG_TEMP]; /* what they hold for longest */
	struct table tenures;	  /* for how long, by register and value */
	VEC(struct frame_object) objects;

	VEC(struct check) checks;
	VEC(struct fact) facts;
	struct table first_facts; /* by the value of the atoms alone */
	struct table expansions;  /* by atom */
	uint32_t observed_block;
	uint32_t clock; /* ticks whenever something is learnt */
	struct arena arena;

	/* A function that is analysed only to learn what it passes to another knows that call. */
	uint32_t watched;
	bool callers_sought;
	VEC(struct function) callers;
};

/* function.c */
/* Runs all stages on the function at an address. Gives ACCESS_TYPED, or what stands in the way. */
enum access_outcome function_analyse(struct function *function, struct lane *lane, uint64_t address,
				     uint64_t watched_return);
/* Fills in `callers`, unless they are many or unknown. */
void function_find_callers(struct function *function);
void function_free(struct function *function);

/* code.c; false if the function is beyond the limits. */
bool read_code(struct function *function);
/* The first instruction at or after an address. */
uint32_t instruction_from(const struct function *function, uint64_t address);
uint32_t block_of(const struct function *function, uint32_t instruction);
bool dominates(const struct function *function, uint32_t earlier, uint32_t block);

/* flow.c */
typedef void state_observer(struct function *function, uint32_t instruction, const struct state *before);
void start_flow(struct function *function);
/* One pass over the blocks. `observe` may be NULL. False if another pass is needed. */
bool run_flow(struct function *function, state_observer *observe);
value_id register_value(const struct function *function, const struct state *state, uint64_t reg);
/* What a stack slot is known to hold. */
value_id slot_value(const struct function *function, const struct state *state, value_id address);
/* Whether a sum is a fixed address in the binary, which is then its constant. */
bool is_static_address(const struct function *function, const struct sum *sum);

/* locations.c */
struct location {
	value_id value;
	bool in_memory; /* then the value is the variable's address */
};

/* Without a state, registers have their usual values. */
struct location evaluate_location(struct function *function, const struct binding *binding, const struct state *state);
void place_frame_objects(struct function *function);

/* facts.c */
/* A last pass, which turns variables, arguments and results into facts. */
void gather_facts(struct function *function);
/* False if nothing new was learnt. */
bool type_arguments(struct function *function, const struct site *call, const struct signature *callee);
/* False if that was known. `binding` is NULL for a use. */
bool add_fact(struct function *function, value_id pointer, const struct data_type *target,
	      const struct binding *binding);

/* bits.c */
void find_used_bits(struct function *function);

/* joins.c */
enum { MAX_ORIGINS = 16 };

/* A join or choice is one of its origins plus a multiple of `stride`. */
struct expansion {
	struct sum origins[MAX_ORIGINS];
	uint32_t count;
	uint64_t stride;
};

/* NULL for other atoms, and for those with too many origins. */
const struct expansion *expansion_of(struct function *function, const struct term *term);

/* skid.c */
#define HELD_BY_NOTHING NO_INDEX
#define HELD_BY_EITHER (NO_INDEX - 1)
/* The instruction whose access held up an interrupt that landed on this one. `accesses` are by instruction. */
uint32_t find_holder(const struct function *function, const struct data_access *accesses, uint32_t landing);

/* infer.c */
void infer_accesses(struct function *function);

/* origin.c */
/* What a scalar is known by, such as "count" or "page.data[]". NULL if nothing tells. */
const char *origin_of(struct function *function, const struct site *site);

static inline void note_news(struct function *function, const struct sum *about)
{
	function->clock++;
	for (size_t i = 0; i < about->count; i++)
		atom_of(&function->values, &about->terms[i])->news = function->clock;
}

static inline bool function_allocated(struct function *function, bool worked)
{
	return allocated(&function->lane->catalog, worked);
}

static inline bool function_failed(const struct function *function)
{
	return function->lane->catalog.out_of_memory || function->values.out_of_memory;
}
