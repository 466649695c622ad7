/*
 * A sort key says what tells the rows of a profile apart. Its value in a row is a label, a number or both.
 *
 * A label is text that `describe` writes once for each distinct subject, so it may be slow. A number is taken from
 * every sample and formatted only when its row is shown. To add a key, add a row to one of the tables below.
 */
#pragma once

#include "base/table.h"
#include "fields/labels.h"

/* What a key is about, and so what it finds in its input. */
enum key_subject {
	SUBJECT_SAMPLE, /* `visit`, and `branch` in branch mode */
	SUBJECT_TASK,	/* `task` */
	SUBJECT_CODE,	/* `frame`: the sampled code or, for the rows that Children adds, a caller */
	SUBJECT_FROM,	/* `frame`: where a branch starts */
	SUBJECT_TO,	/* `frame`: where it ends */
	SUBJECT_DATA,	/* `frame`: the accessed data; it is described once for each symbol or object */
	SUBJECT_PARENT, /* `frame`: the first caller that matches --parent, or NULL */
	SUBJECT_COUNT,
};

enum {
	KEY_CUT = 1 << 0,	   /* text wider than the column is cut; else it overflows */
	KEY_RAGGED = 1 << 1,	   /* as the last column it is not padded */
	KEY_FITS = 1 << 2,	   /* the column is as wide as its widest label */
	KEY_FLUSH_RIGHT = 1 << 3,  /* aligned to the right */
	KEY_SYMBOL = 1 << 4,	   /* starts with a mark such as "[k] "; without a symbol the number is an address */
	KEY_SMALL_NUMBER = 1 << 5, /* the number fits 32 bits, which makes rows smaller */
	KEY_LAST_NAME = 1 << 6,	   /* reads the thread's last name, so it is described after the run */
	KEY_BRANCH_MODE = 1 << 7,  /* only with -b */
	KEY_MEMORY_MODE = 1 << 8,  /* only with --mem-mode */
	KEY_ACCESS =
		1 << 9, /* is about what the sample accessed, which depends on its skid; a caller accessed nothing */
	KEY_TRACED = 1 << 10, /* a field of a tracepoint: see trace_keys.h */
};

struct key_settings {
	const struct recording *recording;
	uint64_t time_quantum; /* in nanoseconds */
	bool nanoseconds;
	bool verbose;
	bool unknown_as_one; /* code without a symbol is not told apart by its address */
	bool by_name;	     /* a function is the same wherever a build put it */
	bool raw_trace;	     /* payloads are shown without their tracepoints' wording */
	/* Of the recording. */
	struct tracepoints *tracepoints; /* or NULL */
	struct type_finder *types;
	const struct table *ipc_texts; /* by symbol, once the run has ended; or NULL */
};

/* How many threads ran at the time of a sample, if its consumer carries that. */
static inline uint64_t parallelism_of(const struct visit *visit)
{
	return MAX(visit->carry, 1);
}

struct key_input {
	const struct key_settings *settings;
	const struct visit *visit; /* NULL for the rows that Children adds */
	const struct branch *branch;
	const struct task *task;
	const struct frame *frame;
	/* These two vary between samples of one frame, so they are for numbers only. */
	uint64_t ip;	  /* as sampled */
	uint64_t address; /* what perf shows in place of an unknown symbol */
};

static inline bool input_has_skid(const struct key_input *input)
{
	return input->visit && visit_has_skid(input->visit);
}

struct key_value {
	const struct label *label; /* NULL if the key has none */
	uint64_t number;
	uint64_t samples; /* of the row */
};

/* The callbacks run on any worker, several at once. */
struct sort_key {
	const char *name, *header;
	enum key_subject subject;
	uint32_t flags;
	uint8_t width; /* the least; the header's length is a least too */

	/*
	 * Writes the label, with out_name() for names. It may go on with a NUL and bytes that are not shown but
	 * keep equal texts apart; they must be the same in every run, so no pointers.
	 */
	void (*describe)(struct out *text, const struct key_input *input);
	/* For labels of SUBJECT_SAMPLE: samples of equal variant share a label. If NULL, each one is described. */
	uint64_t (*variant)(const struct key_input *input);

	uint64_t (*number)(const struct key_input *input);
	/* Appends the number to the label. If NULL, it is printed in decimal. */
	void (*print)(struct out *out, const struct key_value *value, const struct key_settings *settings);
	/* After a wide `number`, another that keeps rows apart but is not shown. It must be the same in every run. */
	uint64_t (*hidden)(const struct key_input *input);
	/* If set, the label is also a `script` field and a Parquet column of this name. It is about the code, or has a
	 * variant. */
	const char *field;
	uint64_t sample_type; /* without which that field is empty */
};

/* Each ends with a zeroed row. An abbreviation means the first key that it fits. */
extern const struct sort_key general_keys[], branch_keys[], memory_keys[], type_keys[], wait_keys[];
