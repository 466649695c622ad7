/*
 * Answers about a binary's addresses, kept between runs. An index of all its debug information would take far longer to
 * make than any one run needs, so a memo holds what has been asked, and grows with each run. Any thread may use it.
 */
#pragma once

#include <pthread.h>

#include "base/interner.h"
#include "base/once.h"
#include "base/vec.h"
#include "symbols/index/index_file.h"

enum { MEMO_MOST_TEXTS = 255 };

/* The texts of one that is found live as long as the memo.  */
struct answer {
	uint64_t number;
	uint32_t count;
	const char *texts[MEMO_MOST_TEXTS];
};

struct new_answer {
	uint64_t address, number;
	uint32_t question, count;
	size_t first_text;
};

/* Zeroed but for its key, it has yet to be opened. */
struct memo {
	struct index_key key;
	struct once opening;
	struct index_file file;
	pthread_mutex_t lock;
	VEC(struct new_answer) added;
	VEC(const char *) added_texts;
	struct interner texts; /* the originals may be gone before the memo is saved */
};

/* Only the first call does anything. */
void memo_open(struct memo *memo, const char *directory);
/* `question` tells several about one address apart. */
bool memo_find(const struct memo *memo, uint64_t address, uint32_t question, struct answer *answer);
void memo_add(struct memo *memo, uint64_t address, uint32_t question, const struct answer *answer);
/* Gives whether there was anything new. */
bool memo_save(const struct memo *memo, const char *directory);
void memo_free(struct memo *memo);
