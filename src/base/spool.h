/* Writes to a descriptor on a thread of its own, so that whoever has the bytes need not wait for a disk or a reader. */
#pragma once

#include "base/out.h"

struct spool;

/* NULL if memory or threads run out. */
struct spool *spool_new(int fd);
/* Empties `bytes`. It waits while more than `most` are unwritten. Gives the errno of the first write that failed, or 0.
 */
int spool_put(struct spool *spool, struct out *bytes, size_t most);
size_t spool_backlog(struct spool *spool);
/* Writes what is left and frees the spool. Gives the bytes that were written, which end where one of the pieces did. */
uint64_t spool_end(struct spool *spool);
