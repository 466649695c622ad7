/* The fields of a line, and which of them each kind of event shows: the defaults, -F, and what was recorded. */
#pragma once

#include "base/out.h"
#include "fields/key_texts.h"
#include "fields/quantities.h"
#include "file/recording.h"
#include "file/traced.h"

#define FIELD_OF_QUANTITY(id, ...) FIELD_##id,

/* In the order in which they are printed. */
/* clang-format off */
enum field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_MISC,
	FIELD_TOD,
	FIELD_TIME, /* the last that records other than samples have */
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_FLAGS,
	FIELD_TRACE,
	FIELD_SYNTH,
	FIELD_CALLINDENT,
	FIELD_ADDR,
	FIELD_DATA_SRC,
	LATENCIES(FIELD_OF_QUANTITY)
	FIELD_CGROUP,
	FIELD_KEYS, /* those that sort keys give */
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_DSOFF,
	FIELD_SRCLINE,
	FIELD_KERNEL_PATH,   /* --show-kernel-path: dso gives the files of the kernel and its modules */
	FIELD_PADDED_DSO,    /* --call-trace */
	FIELD_BRANCH_TARGET, /* what addr, ipc and srcline become in an event that samples every branch */
	FIELD_BRANCH_IPC,
	FIELD_BRANCH_SRCLINE,
	FIELD_IREGS,
	FIELD_UREGS,
	FIELD_BRSTACK,
	FIELD_BRSTACKSYM,
	FIELD_BRSTACKOFF,
	FIELD_BPF_OUTPUT,
	FIELD_BRSTACKINSN,
	FIELD_BRSTACKINSNLEN,
	FIELD_BRSTACKDISASM,
	FIELD_INSNLEN,
	FIELD_INSN,
	FIELD_DISASM,
	PLACEMENTS(FIELD_OF_QUANTITY)
	FIELD_IPC,
	FIELD_COUNT,
};
/* clang-format on */

/* A bit for each field. */
typedef uint64_t field_set;
#define FIELD(name) BIT(FIELD_##name)
#define DISASSEMBLY_FIELDS (FIELD(BRSTACKDISASM) | FIELD(DISASM))

/* An attr's type, with one kind for all the types that PMU drivers are given. */
enum { KIND_OTHER = EVENT_BREAKPOINT + 1, KIND_SYNTHESIZED, KIND_COUNT };

struct printer;
struct visit;
typedef void field_printer(struct printer *printer, const struct visit *visit, struct out *out);

struct field_descriptor {
	const char *name;      /* NULL if -F cannot ask for it */
	field_printer *print;  /* NULL if it only changes another field */
	uint64_t sample_types; /* the event must have one of these, if there are any */
	const char *attribute; /* perf's name for them */
};

extern const struct field_descriptor field_descriptors[FIELD_COUNT];

/* What the -F flags say about each kind of event. Zeroed, it asks for the defaults. */
struct field_request {
	bool changed[KIND_COUNT];
	field_set fields[KIND_COUNT];	/* where changed */
	field_set declined[KIND_COUNT]; /* removed, or left out of a plain list */
	field_set demanded[KIND_COUNT]; /* it is an error if these were not recorded */
	struct key_fields keys[KIND_COUNT];
};

/* Applies one -F flag: "[KIND:]FIELD,..." or "[KIND:]+FIELD,-FIELD,...". */
MUST_CHECK enum sift_status field_request_add(struct field_request *request, const char *text, struct sift_error *err);
/* Puts `replacement` wherever `field` was asked for. */
void field_request_replace(struct field_request *request, enum field field, enum field replacement);
/* Fails if the request needs something that the recording lacks. */
MUST_CHECK enum sift_status field_request_check(const struct field_request *request, const struct recording *recording,
						struct sift_error *err);
/* The fields of every kind. As in perf, the first event of a kind speaks for the others. */
void choose_fields(const struct field_request *request, const struct recording *recording, bool stacks,
		   field_set chosen[KIND_COUNT]);

static inline uint32_t event_kind(const struct event *event)
{
	return event->attr.type == EVENT_SYNTHESIZED ? KIND_SYNTHESIZED : MIN(event->attr.type, KIND_OTHER);
}

static inline bool event_has_stacks(const struct event *event)
{
	return event->attr.sample_type & SAMPLE_CALLCHAIN || event->off_cpu;
}
