/* Built recordings like those of `record --off-cpu`, of one process. Times are in milliseconds since its start. */
#pragma once

#include "support/traced.h"

enum { MS = 1000000, START = 1000 * MS, PID = 7, CODE = 0x10000, CLOCK = 0 };
enum {
	IN_MAIN = CODE,
	IN_WORK = CODE + 0x100,
	IN_LOCK = CODE + 0x200,
	IN_UNLOCK = CODE + 0x300,
	IN_POLL = CODE + 0x400
};

struct scene {
	struct builder *b;
	uint32_t leaving, waking;
};

/* The flag that gives the code its names. */
const char *scene_symfs(void);
struct scene scene_new(enum byte_order order);
void scene_sample(struct scene scene, uint32_t event, int32_t tid, uint64_t ms, uint64_t ip, struct span raw);
void scene_switch(struct scene scene, int32_t tid, uint64_t ms, uint16_t misc);
void scene_leave(struct scene scene, int32_t tid, uint64_t ms, uint64_t ip, bool preempted);
void scene_wake(struct scene scene, int32_t waker, int32_t tid, uint64_t ms);
void scene_spawn(struct scene scene, int32_t tid, uint64_t ms, const char *name);
void scene_end(struct scene scene, int32_t tid, uint64_t ms);
/* Of 100 ms, the main thread runs 30, waits 60 for a lock and 10 for a CPU. Three threads do nothing. */
const char *contended_scene(enum byte_order order, enum form form);
