/* Plays a program's path on made-up CPUs, in turns of equal length, and writes their traces. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>

#include "container.h"

static const char usage[] =
	"usage: make-pt [OPTION...] -o FILE PROGRAM [ARGUMENT...]\n"
	"Single-steps a program, and writes the Intel PT recording that a CPU would have made of it.\n"
	"  -n COUNT   repeat the laps between its calls of getppid(), in random order, until so many instructions\n"
	"  -t COUNT   threads, of which all but the first run only laps (default: 1)\n"
	"  -c COUNT   CPUs, each with a trace; the threads move between them (default: a trace per thread)\n"
	"  -T TIMING  none, tsc, mtc or cyc (default)\n"
	"  -s CYCLES  the length of a time slice (default: 300000)\n"
	"  -b FILE    write the true branches, as `perf script --itrace=b -F tid,ip,addr` prints them; those of\n"
	"             different threads are not in order of time\n";

enum { SYSTEM_CALL_CYCLES = 900, KERNEL_CYCLES = 3000, BUFFER_SIZE = 1 << 20 };
#define FIRST_CYCLE UINT64_C(3000000000000)

struct thread {
	int32_t tid;
	size_t at, next_lap; /* its next step, and the first of the path's laps that lies after it */
	bool ended;
};

struct simulation {
	uint64_t wanted, slice;
	uint32_t thread_count, cpu_count;
	struct path path;
	struct container container;
	struct out truth;

	uint64_t executed, random;
	uint32_t running;
	struct thread threads[MOST_STREAMS];
	struct tracer tracers[MOST_STREAMS];
};

static uint64_t draw(struct simulation *simulation, uint64_t limit)
{
	return hash_u64(hash_u64(++simulation->random)) % limit;
}

static void tell(struct simulation *simulation, const struct thread *thread, uint64_t from, uint64_t to)
{
	struct out *truth = &simulation->truth;
	if (!truth->drains)
		return;
	out_signed(truth, thread->tid, 7);
	out_hex(truth, from, 18);
	out_text(truth, " => ");
	out_hex(truth, to, 16);
	out_char(truth, '\n');
}

static void enter_lap(struct simulation *simulation, struct thread *thread, size_t lap)
{
	thread->at = simulation->path.laps.items[lap];
	thread->next_lap = lap + 1;
}

/* After a system call. */
static void choose_way(struct simulation *simulation, struct thread *thread)
{
	const struct path *path = &simulation->path;
	thread->ended = thread->at == path->steps.count;
	if (!simulation->wanted || thread->next_lap == path->laps.count ||
	    thread->at != path->laps.items[thread->next_lap])
		return;
	if (simulation->executed < simulation->wanted)
		enter_lap(simulation, thread, draw(simulation, path->laps.count - 1));
	else if (thread->tid == FIRST_TID)
		enter_lap(simulation, thread, path->laps.count - 1);
	else
		thread->ended = true;
}

/* About two instructions a cycle, with now and then a mispredicted branch. */
static uint64_t cost_of(struct simulation *simulation, const struct step *step)
{
	if (step->kind == STEP_PLAIN)
		return simulation->executed % 4 == 0;
	return draw(simulation, 32) ? 1 : 15;
}

static void run_slice(struct simulation *simulation, struct thread *thread, struct tracer *tracer, uint64_t end)
{
	const struct step *steps = simulation->path.steps.items;
	for (bool in_kernel = true; !thread->ended;) {
		const struct step *step = &steps[thread->at];
		if (in_kernel) {
			tracer_enter(tracer, step->ip);
			tell(simulation, thread, 0, step->ip);
		} else if (tracer->cycles >= end) {
			tracer_interrupt(tracer, step->ip);
			tell(simulation, thread, step->ip, 0);
			return;
		}
		in_kernel = step->kind == STEP_SYSTEM_CALL;
		uint64_t next = in_kernel ? 0 : step[1].ip;
		simulation->executed++;
		thread->at++;
		tracer_spend(tracer, cost_of(simulation, step));
		tracer_execute(tracer, step, next);
		if (step->kind > STEP_CONDITIONAL || next != step->ip + step->size)
			tell(simulation, thread, step->ip, next);
		if (in_kernel) {
			tracer_spend(tracer, SYSTEM_CALL_CYCLES);
			choose_way(simulation, thread);
			if (tracer->cycles >= end)
				break;
		}
	}
	simulation->running -= thread->ended;
}

static void run_turn(struct simulation *simulation, struct thread *thread, struct moment moment)
{
	struct container *container = &simulation->container;
	struct tracer *tracer = &simulation->tracers[moment.stream];
	if (container->per_cpu)
		put_switch(container, (struct moment){ moment.stream, 0, moment.cycles }, thread->tid);
	moment.cycles += KERNEL_CYCLES / 2;
	if (!tracer->cycles)
		put_trace_start(container, moment);
	tracer_start(tracer, moment.cycles);
	tracer_spend(tracer, KERNEL_CYCLES / 2);
	run_slice(simulation, thread, tracer, tracer->cycles + simulation->slice);
	moment.cycles = tracer->cycles + KERNEL_CYCLES;
	if (container->per_cpu)
		put_switch(container, moment, 0);
}

static void drain(struct simulation *simulation, uint64_t now, size_t least)
{
	for (int32_t stream = 0; stream < (int32_t)simulation->container.stream_count; stream++) {
		struct out *bytes = &simulation->tracers[stream].bytes;
		int32_t tid = FIRST_TID + (simulation->cpu_count ? 0 : stream);
		if (bytes->size >= least)
			put_trace(&simulation->container, (struct moment){ stream, tid, now }, bytes);
	}
	put_round(&simulation->container);
}

static void start_threads(struct simulation *simulation, const char *name)
{
	struct moment moment = { 0, FIRST_TID, FIRST_CYCLE };
	put_exec(&simulation->container, moment, name, &simulation->path);
	for (uint32_t i = 0; i < simulation->thread_count; i++, moment.tid++, moment.cycles += 10) {
		simulation->threads[i].tid = moment.tid;
		if (i) {
			enter_lap(simulation, &simulation->threads[i], i % (simulation->path.laps.count - 1));
			put_task(&simulation->container, moment, RECORD_FORK);
		}
	}
	simulation->running = simulation->thread_count;
}

static void simulate(struct simulation *simulation)
{
	uint32_t streams = simulation->container.stream_count, seats = MAX(streams, simulation->thread_count);
	uint64_t now = FIRST_CYCLE + KERNEL_CYCLES;
	for (uint64_t turn = 0; simulation->running; turn++) {
		for (uint32_t stream = 0; stream < streams; stream++) {
			uint64_t seat = simulation->cpu_count ? (turn + stream) % seats : stream;
			struct thread *thread = &simulation->threads[seat];
			if (thread->tid && !thread->ended)
				run_turn(simulation, thread,
					 (struct moment){ (int32_t)stream, thread->tid,
							  now + draw(simulation, KERNEL_CYCLES) });
		}
		now += simulation->slice + UINT64_C(4) * KERNEL_CYCLES;
		drain(simulation, now, simulation->running ? BUFFER_SIZE : 1);
	}
	for (int32_t i = (int32_t)simulation->thread_count; i-- > 0;)
		put_task(&simulation->container, (struct moment){ 0, FIRST_TID + i, now += 10 }, RECORD_EXIT);
}

static uint64_t number(const char *text, uint64_t least, uint64_t most)
{
	char *end;
	uint64_t value = strtoull(text, &end, 10);
	if (end == text || *end || value < least || value > most)
		errx(2, "%s is no number from %ju to %ju", text, (uintmax_t)least, (uintmax_t)most);
	return value;
}

static enum timing timing_named(const char *name)
{
	static const char *const names[] = { "none", "tsc", "mtc", "cyc" };
	for (uint32_t timing = 0; timing < COUNT_OF(names); timing++) {
		if (same_text(name, names[timing]))
			return (enum timing)timing;
	}
	errx(2, "no timing is named %s", name);
}

/* Gives the output file. */
static const char *parse_options(int count, char **arguments, struct simulation *simulation)
{
	const char *output = NULL;
	for (int option; (option = getopt(count, arguments, "+o:n:t:c:T:s:b:")) != -1;) {
		if (option == 'o')
			output = optarg;
		else if (option == 'n')
			simulation->wanted = number(optarg, 1, INT64_MAX);
		else if (option == 't')
			simulation->thread_count = (uint32_t)number(optarg, 1, MOST_STREAMS);
		else if (option == 'c')
			simulation->cpu_count = (uint32_t)number(optarg, 1, MOST_STREAMS);
		else if (option == 'T')
			simulation->container.timing = timing_named(optarg);
		else if (option == 's')
			simulation->slice = number(optarg, 1, INT32_MAX);
		else if (option != 'b')
			return NULL;
		else if ((simulation->truth = out_to_fd(creat(optarg, 0644))).fd < 0)
			err(1, "%s", optarg);
	}
	return optind < count ? output : NULL;
}

int main(int count, char **arguments)
{
	static struct simulation simulation = { .slice = 300000, .thread_count = 1, .container.timing = TIMING_CYC };
	struct container *container = &simulation.container;
	const char *output = parse_options(count, arguments, &simulation);
	if (!output) {
		fputs(usage, stderr);
		return 2;
	}
	if (simulation.cpu_count && container->timing == TIMING_NONE)
		errx(2, "a trace per CPU needs time");
	if (simulation.thread_count > 1 && !simulation.wanted)
		errx(2, "-t needs -n");
	step_program(arguments + optind, &simulation.path);
	if (simulation.wanted && simulation.path.laps.count < 2)
		errx(1, "-n needs a program that calls getppid() in a loop");

	container->per_cpu = simulation.cpu_count > 0;
	container->stream_count = simulation.cpu_count ?: simulation.thread_count;
	container_open(container, output, &simulation.path);
	for (uint32_t stream = 0; stream < container->stream_count; stream++)
		tracer_init(&simulation.tracers[stream], container->timing);
	char name[16];
	snprintf(name, sizeof name, "%s", basename(arguments[optind]));
	start_threads(&simulation, name);
	simulate(&simulation);
	for (uint32_t stream = 0; stream < container->stream_count; stream++)
		tracer_free(&simulation.tracers[stream]);
	container_close(container);

	struct sift_error error;
	if (out_flush(&simulation.truth, &error) != SIFT_OK)
		errx(1, "%s", error.message);
	fprintf(stderr, "%ju instructions, from %zu steps\n", (uintmax_t)simulation.executed,
		simulation.path.steps.count);
	return 0;
}
