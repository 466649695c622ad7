/*
 * How often each instruction of an instruction trace was executed, and which way each conditional branch went. Workers
 * count whole runs, and find the instructions of each distinct one once.
 */
#pragma once

#include "analysis/annotate/hits.h"

/* As hits_collect(), for a session whose itrace options ask for passages. Each execution is a sample of period 1. */
MUST_CHECK enum sift_status hits_collect_executions(struct hits *hits, struct session *session, struct sift_error *err);
