/* Text that is made in pieces on several threads, and written in the order of the pieces. */
#pragma once

#include "base/out.h"

/* `text` starts empty and does not drain. `worker` is as in parallel_for(). */
typedef void piece_writer(void *context, size_t piece, uint32_t worker, struct out *text);

/* Stops early once `out` has failed. */
void write_in_order(struct out *out, uint32_t jobs, size_t count, piece_writer *write_piece, void *context);
