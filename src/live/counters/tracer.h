/*
 * Adds vector registers to samples on kernels that cannot. Each thread gets its own events, which signal it at every
 * sample. It takes the signal before it runs another instruction, and since we trace it, it stops there: we read its
 * registers, drop the signal and let it go on.
 *
 * The signal is SIGURG, or SIGWINCH if the program uses that, as Go does. Programs ignore both unless they ask for
 * them. So if the recorder dies with one on its way, the program is neither stopped, as by SIGSTOP, nor killed, as by
 * SIGTRAP. Tracing ends when the recorder does.
 */
#pragma once

#include "live/counters/command.h"
#include "live/counters/counters.h"

struct tracer;

/* Attaches to the command or to the plan's threads. Records go to `records`. The caller frees it, even on failure. */
MUST_CHECK enum sift_status tracer_start(struct plan *plan, struct launched *command, struct packer *records,
					 struct tracer **made, struct sift_error *err);
void tracer_free(struct tracer *tracer);

/* Deals with the threads that have stopped or ended. True if there may be more. */
bool tracer_serve(struct tracer *tracer);
/* Looks after samples that no stop has come for. Call it every few milliseconds. */
void tracer_sweep(struct tracer *tracer);
/* Before each FINISHED_ROUND: gives up on samples that have waited since the last. */
void tracer_end_round(struct tracer *tracer);
void tracer_pause(struct tracer *tracer, bool paused);
/* Ends the sampling and passes on the last records. */
void tracer_finish(struct tracer *tracer);

size_t tracer_thread_count(const struct tracer *tracer);
uint64_t tracer_samples_without_vectors(const struct tracer *tracer);
