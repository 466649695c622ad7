#include "export/perfetto/switches.h"

/* The kernel's numbers, but for the last, which is no state of any kernel. */
enum left_state { LEFT_RUNNABLE, LEFT_SLEEPING, LEFT_UNINTERRUPTIBLE, LEFT_DEAD = 16, LEFT_UNKNOWN = 0xffff };
enum { IN_INTERRUPT = 8 };

/* It needs both the state of the thread that left and who came next. Whichever is learned last writes it. */
struct cpu_switch {
	const struct task *from, *to; /* NULL for the idle task */
	uint64_t time;
	int32_t cpu;
	enum left_state state;
};

struct switching_thread {
	struct cpu_switch leaving; /* at the end of its last run; `from` is NULL once that is passed on */
	struct stretch last;
	uint64_t known_until;
	struct placed_stretch woken; /* `end` is 0 unless a wake-up is held */
};

struct switching_cpu {
	uint64_t taken_until;
	uint32_t holder;	   /* the number plus one of the thread that still holds its last switch, or 0 */
	struct cpu_switch leaving; /* else that switch, if `from` is set */
};

#define put_event(packets, on, at, ...)                                                                                \
	put_packet(packets, NULL, .time = (at),                                                                        \
		   .cpu_event = MESSAGE(CpuEvent, cpu_event, (uint32_t)(on),                                           \
					MESSAGE(KernelEvent, kernel_event, at, __VA_ARGS__)))

static void write_switch(struct packets *packets, struct cpu_switch change)
{
	static const struct task idle = { .comm = "swapper" };
	const struct task *from = change.from ?: &idle, *to = change.to ?: &idle;
	char *from_name = packet_text(packets, from->comm), *to_name = packet_text(packets, to->comm);
	put_event(packets, change.cpu, change.time, (uint32_t)from->tid,
		  .cpu_switch = MESSAGE(Switch, switch, from_name, from->tid, change.state, to_name, to->tid));
}

static void write_waking(struct packets *packets, const struct placed_stretch *woken)
{
	const struct stretch *stretch = &woken->stretch;
	int32_t cpu = is_perfetto_cpu(woken->waker_cpu) ? woken->waker_cpu : woken->cpu;
	if (is_perfetto_cpu(cpu))
		put_event(packets, cpu, woken->end, (uint32_t)MAX(stretch->waker->tid, 0), .has_flags = true,
			  .flags = stretch->by_interrupt ? IN_INTERRUPT : 0,
			  .waking = MESSAGE(Waking, waking, packet_text(packets, stretch->task->comm),
					    stretch->task->tid));
}

static uint32_t holder_of(const struct switches *switches, const struct switching_thread *thread)
{
	return (uint32_t)(thread - switches->threads.items) + 1;
}

static bool is_last_on_its_cpu(const struct switches *switches, const struct switching_thread *thread)
{
	return thread->leaving.from && switches->cpus.items[thread->leaving.cpu].holder == holder_of(switches, thread);
}

static void end_wait(struct switches *switches, struct switching_thread *thread)
{
	if (is_last_on_its_cpu(switches, thread)) {
		struct switching_cpu *cpu = &switches->cpus.items[thread->leaving.cpu];
		*cpu = (struct switching_cpu){ cpu->taken_until, .leaving = thread->leaving };
	} else if (thread->leaving.from) {
		write_switch(switches->packets, thread->leaving);
	}
	if (thread->woken.end)
		write_waking(switches->packets, &thread->woken);
	thread->leaving.from = NULL;
	thread->woken.end = 0;
}

static void end_unknown_wait(struct switches *switches, struct switching_thread *thread)
{
	thread->leaving.state = LEFT_UNKNOWN;
	thread->woken.end = 0;
	end_wait(switches, thread);
}

static void take_cpu(struct switches *switches, struct switching_cpu *cpu, const struct placed_stretch *run)
{
	struct cpu_switch *last = cpu->holder ? &switches->threads.items[cpu->holder - 1].leaving : &cpu->leaving;
	if (last->from && last->time == run->start)
		last->to = run->stretch.task;
	if (last->from && !cpu->holder)
		write_switch(switches->packets, *last);
	if (!last->from || !last->to)
		write_switch(switches->packets, (struct cpu_switch){ NULL, run->stretch.task, run->start, run->cpu });
}

static void add_run(struct switches *switches, struct switching_thread *thread, const struct placed_stretch *run)
{
	struct switching_cpu *cpu = &switches->cpus.items[run->cpu];
	if (cpu->holder != holder_of(switches, thread) || cpu->taken_until != run->start) {
		end_wait(switches, thread);
		take_cpu(switches, cpu, run);
	}
	*cpu = (struct switching_cpu){ run->end, holder_of(switches, thread) };
	thread->leaving = (struct cpu_switch){ run->stretch.task, NULL, run->end, run->cpu, LEFT_RUNNABLE };
}

static void add_wait(struct switching_thread *thread, const struct placed_stretch *wait)
{
	if (wait->stretch.state == STATE_BLOCKED && thread->last.state == STATE_RUNNING)
		thread->leaving.state = thread->last.uninterruptible ? LEFT_UNINTERRUPTIBLE : LEFT_SLEEPING;
	if (wait->stretch.state == STATE_BLOCKED && wait->stretch.next_state == STATE_RUNNABLE && wait->stretch.waker)
		thread->woken = *wait;
}

bool switches_add(struct switches *switches, const struct trace_thread *of, const struct placed_stretch *placed,
		  bool *on_cpu)
{
	enum run_state state = placed->stretch.state;
	bool has_cpu = is_perfetto_cpu(placed->cpu);
	if (!vec_extend_to(&switches->threads, (size_t)of->number + 1) ||
	    (has_cpu && !vec_extend_to(&switches->cpus, (size_t)placed->cpu + 1)))
		return false;
	struct switching_thread *thread = &switches->threads.items[of->number];
	*on_cpu = state == STATE_RUNNING && has_cpu && switches->cpus.items[placed->cpu].taken_until <= placed->start;
	bool waits = state == STATE_BLOCKED || state == STATE_RUNNABLE;
	/* A filter leaves gaps. */
	if (placed->start != thread->known_until || (!*on_cpu && !waits))
		end_unknown_wait(switches, thread);
	if (*on_cpu)
		add_run(switches, thread, placed);
	else if (waits)
		add_wait(thread, placed);
	thread->last = placed->stretch;
	thread->known_until = placed->end;
	switches->last_time = MAX(switches->last_time, placed->end);
	return true;
}

void switches_finish(struct switches *switches)
{
	vec_each(thread, &switches->threads) {
		bool exited = thread->last.state == STATE_RUNNING && thread->last.next_state == STATE_ENDED;
		if (exited)
			thread->leaving.state = LEFT_DEAD;
		(exited || thread->known_until == switches->last_time ? end_wait : end_unknown_wait)(switches, thread);
	}
	vec_each(cpu, &switches->cpus)
		if (cpu->leaving.from)
			write_switch(switches->packets, cpu->leaving);
}

void switches_free(struct switches *switches)
{
	vec_free(&switches->threads);
	vec_free(&switches->cpus);
}
