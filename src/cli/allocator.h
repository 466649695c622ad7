/* The program's heap. */
#pragma once

#include "base/error.h"

/* Call it first. */
MUST_CHECK enum sift_status allocator_start(struct sift_error *err);
/* Fails if any allocation has, as a result made since may lack parts. */
MUST_CHECK enum sift_status allocator_check(struct sift_error *err);

/* For a command whose result is whole all the same. Gives whether an allocation had failed. */
bool allocator_forget_failure(void);

/* Runs the work, and abandons it if it tries to grow a block past this size. Sanitizers do not let it. */
void allocator_bound_growth(size_t size, void (*work)(void *context), void *context);
