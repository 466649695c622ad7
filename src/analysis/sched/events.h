/*
 * The scheduler's events in order of time. Workers decode samples and records into one flat form, so the serial part
 * of an analysis reads no payload.
 */
#pragma once

#include "engine/session.h"

enum { SCHED_COMM_SIZE = 16, MOST_SCHED_CPUS = 16384 };

enum sched_kind {
	SCHED_SWITCH,
	SCHED_WAKING,
	SCHED_WAKEUP, /* follows a SCHED_WAKING, if both were recorded */
	SCHED_WAKEUP_NEW,
	SCHED_MIGRATE,
	SCHED_RUNTIME,
	SCHED_NAME, /* a COMM record */
	SCHED_FORK, /* a FORK record */
	SCHED_LOST, /* a LOST record */
};

/* A thread as a payload gives it. */
struct sched_party {
	int32_t id, priority;
	char comm[SCHED_COMM_SIZE]; /* ends with a NUL */
};

struct sched_event {
	uint64_t time;
	const struct task *task; /* that was running, or that a record is about */
	union {
		uint64_t amount; /* of run time, or of lost events */
		int32_t parent;
		struct {
			int32_t from_cpu, to_cpu;
		};
	};
	int32_t pid, tid;    /* of a sample; they spare the serial part a look at its task */
	int32_t cpu;	     /* below MOST_SCHED_CPUS; only a record's may be -1 */
	uint32_t stack_size; /* of the text that follows, with its NUL and padding */
	uint8_t kind;
	char state;		    /* the letter of the state in which a switch leaves its subject */
	struct sched_party subject; /* of a sample */
	struct sched_party next;    /* of a switch */
};

static inline const char *sched_event_stack(const struct sched_event *event)
{
	return event->stack_size ? (const char *)(event + 1) : "";
}

static inline const struct sched_event *sched_event_after(const struct sched_event *event)
{
	return (const void *)((const char *)(event + 1) + event->stack_size);
}

/* Gets a run of events, which last until it returns. */
typedef enum sift_status sched_event_handler(void *context, const struct sched_event *first,
					     const struct sched_event *end, struct sift_error *err);

struct sched_source {
	struct recording *recording;
	struct session *session;
	visit_callback *describe_stack; /* writes the text that goes with a switch, on a worker; or NULL */
	bool without_runtimes;
};

/* Runs the session. The handler runs on one thread at a time. */
MUST_CHECK enum sift_status sched_events_read(const struct sched_source *source, sched_event_handler *handle,
					      void *context, struct sift_error *err);
