/*
 * What a consumer sees of one sample or record, on a worker thread. Frames, tasks, threads, objects and names live as
 * long as the session. The visit itself, its record, its maps and its stack last only until the callback returns.
 */
#pragma once

#include <stdatomic.h>

#include "file/sample.h"
#include "machine/history.h"
#include "resolve/stretch.h"
#include "symbols/object.h"

/* One distinct code address of one object. Equal frames have equal pointers, on all workers. */
struct frame {
	struct object *object;	     /* NULL if nothing is mapped there */
	const struct symbol *symbol; /* NULL if unknown */
	const char *name;	     /* of the symbol, or NULL */
	uint64_t address;	     /* in the object; the address itself if there is none */
	uint32_t id;		     /* dense, for indexing caches; it varies between runs, so never order by it */
	uint8_t mode;		     /* enum cpu_mode */
	uint8_t filtered;	     /* FILTERED_DSO and FILTERED_SYMBOL */

	/* In a stack, an address with inlined calls has a frame for each, and then one for the function itself. */
	uint8_t inline_depth; /* how many of those come before this one */
	bool inlined : 1;

	bool of_return : 1;  /* the address is a return address of a recorded chain */
	bool after_call : 1; /* and so the symbol, the line and the inlined calls are those of the byte before it */

	/* The resolver's own, filled in on first use. */
	_Atomic(const struct inline_frames *) inlines;
	_Atomic(const struct unwind_rule *) rule;
};

/* Of the instruction that the frame stands for: in a caller, within the call. */
static inline uint64_t frame_code_address(const struct frame *frame)
{
	return frame->address - frame->after_call;
}

/* Innermost first; the last is the function itself, at the line of its outermost inlined call. None if nothing is
 * inlined. */
struct inline_frames {
	uint32_t count;
	struct frame frames[];
};

struct stack_entry {
	const struct frame *frame;
	uint64_t ip;
};

/* Innermost first, without markers. */
struct stack {
	const struct stack_entry *entries;
	uint32_t count;
};

/* Where a data address lies. Unlike frames these are not kept, as there may be a new one in every sample. */
struct place {
	struct map map; /* its object is NULL if nothing is mapped there */
	const struct symbol *symbol;
	uint64_t address; /* in the object; the address itself if there is none */
	enum cpu_mode mode;
};

/* Which filters a sample fails. Samples outside --cpu and --time are never visited. */
enum { FILTERED_THREAD = 1, FILTERED_DSO = 2, FILTERED_SYMBOL = 4 };

/* How much a sample is like the one that its worker showed just before. A trace record yields several. */
enum likeness {
	UNRELATED,
	SAME_OPERATION, /* of the same record: all but the event, the data address and source, and the branch */
	SAME_FIELDS,	/* all but the event */
};

#define MOST_SEQUENCE_NUMBERS (UINT64_C(1) << 48)

struct visit {
	const struct record *record;
	const struct event *event;     /* NULL for the recorder's own records and for unknown ones */
	struct sample sample;	       /* of another kernel record: its trailer */
	const struct task *task;       /* of a record: the thread that it is about, or NULL */
	const struct frame *frame;     /* of a sample's ip */
	const char *cgroup;	       /* the path of a sample's cgroup, or NULL */
	const struct stretch *stretch; /* of a wall-clock profile's sample, else NULL */
	uint64_t sequence;	       /* rises in delivery order; ties between rows break by it */
	uint64_t carry;		       /* whatever the consumer's `preview` left */
	uint8_t filtered;
	enum likeness likeness;

	struct resolver *resolver;
	const struct space *user_space, *kernel_space;
};

/* Says how the sample's stack was recorded. */
static inline const struct attr *visit_stack_attr(const struct visit *visit)
{
	return UNLIKELY(visit->stretch) && visit->stretch->source ? &visit->stretch->source->attr : &visit->event->attr;
}

/* The sample's call stack, or an empty one. `max_stack` limits its recorded part and its unwound part separately. */
MUST_CHECK enum sift_status visit_stack(const struct visit *visit, struct stack *stack, struct sift_error *err);
MUST_CHECK enum sift_status visit_stack_without_inlines(const struct visit *visit, struct stack *stack,
							struct sift_error *err);
/* What visit_stack() puts in place of one frame of the latter. NULL when memory runs out. */
const struct inline_frames *visit_inline_frames(const struct visit *visit, const struct frame *frame);
/* The frame of a code address in the given mode. NULL when memory runs out. */
const struct frame *visit_frame(const struct visit *visit, enum cpu_mode mode, uint64_t ip);
/* The same for a return address of a recorded chain. */
const struct frame *visit_return_frame(const struct visit *visit, enum cpu_mode mode, uint64_t ip);
/* The same for an address whose mode was not recorded, such as the end of a branch: the sample's, else the other. */
const struct frame *visit_frame_any_mode(const struct visit *visit, uint64_t ip);
/*
 * Whether the sample was taken by an interrupt, which waits for the instruction under way and so lands after it.
 * Precise samples, faults and tracepoints name the instruction itself.
 */
bool visit_has_skid(const struct visit *visit);
/* The map that holds the sample's ip; its object may be NULL. It makes no frame. */
struct map visit_map(const struct visit *visit);
/* The machine code from an address on, in the sample's mode or else the other; empty if its binary is missing. */
struct span visit_code(const struct visit *visit, uint64_t ip);
/* Looks a data address up in the sample's mode, else in the other. */
struct place visit_place(const struct visit *visit, uint64_t address);
