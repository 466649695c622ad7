/* For analyses that pair a thread's samples: which samples follow each other, and which records break the series. */
#pragma once

#include "resolve/visit.h"

/* Each CPU has an idle thread of its own, though all have tid 0. Threads that have given up their tid have -1. */
static inline uint64_t thread_lane(const struct task *task, int32_t cpu)
{
	return (uint32_t)task->tid | (task->tid > 0 ? 0 : (uint64_t)(uint32_t)cpu << 32);
}

/* Of visit->task. */
static inline bool changes_owner_of_tid(const struct visit *visit)
{
	return visit->task && (visit->record->type == RECORD_FORK || visit->record->type == RECORD_EXIT);
}
