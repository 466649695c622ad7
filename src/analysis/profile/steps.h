/*
 * A step is all that a profile needs of one entry of a stack: its site in call trees, and the keys of the row that it
 * adds to Children. Workers count stacks as lists of step ids, so stacks that differ only in their addresses within the
 * same functions are one.
 */
#pragma once

#include "analysis/profile/profile.h"

struct step {
	uint64_t ip;	 /* only if rows show an address */
	uint32_t site;	 /* a label; NO_LABEL without call trees */
	uint32_t keys[]; /* as in a row, but only those of SUBJECT_CODE are set */
};

/* Shared by the workers. Ids start at 1. */
struct steps {
	pthread_mutex_t lock;
	struct interner bytes;
};

/* One worker's own. */
struct step_reader {
	struct profile *profile;
	struct key_reader *keys;
	bool by_symbol;		/* all addresses in a function are one step */
	VEC(uint32_t) by_frame; /* where the frame alone decides */
	struct table known;
	struct out text;
};

enum { NO_STEP };

/* As call trees show it. */
void print_call_site(struct out *text, const struct stack_entry *entry, enum call_sites sites);

void step_reader_init(struct step_reader *reader, struct profile *profile, struct key_reader *keys);
/* Writes the ids in the order in which call trees read them. False when memory runs out. */
MUST_CHECK bool step_reader_read(struct step_reader *reader, struct stack stack, uint32_t *ids, uint32_t *count);
void step_reader_free(struct step_reader *reader);

/* Not while another thread adds steps. */
static inline const struct step *step_at(const struct steps *steps, uint32_t id)
{
	return (const struct step *)steps->bytes.entries.items[id - 1].data;
}
