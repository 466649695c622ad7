/* The perf.data file around the traces, as `perf record -e intel_pt//u` lays it out. Each call exits on failure. */
#pragma once

#include "file/write/writer.h"
#include "tracer.h"

enum { FIRST_TID = 4100, MOST_STREAMS = 64 };

/* Who does something, where and when. `stream` is the CPU, or in a trace per thread the thread's number. */
struct moment {
	int32_t stream, tid;
	uint64_t cycles;
};

struct container {
	bool per_cpu;
	enum timing timing;
	uint32_t stream_count;

	int fd;
	struct writer *writer;
	struct writer_event events[2];
	uint64_t ids[2][MOST_STREAMS], offsets[MOST_STREAMS];
};

/* The first three members are set. */
void container_open(struct container *container, const char *file, const struct path *path);
void container_close(struct container *container);

void put_exec(struct container *container, struct moment moment, const char *name, const struct path *path);
/* RECORD_FORK or RECORD_EXIT */
void put_task(struct container *container, struct moment moment, uint32_t type);
void put_trace_start(struct container *container, struct moment moment);
/* From the moment's thread to another; 0 is the idle one. */
void put_switch(struct container *container, struct moment moment, int32_t next_tid);
/* Empties `bytes`. */
void put_trace(struct container *container, struct moment moment, struct out *bytes);
void put_round(struct container *container);
