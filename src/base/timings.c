#include "base/timings.h"

#include <time.h>

#include "base/io.h"

uint64_t thread_cpu_time(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void timings_enter(struct timings *timings, enum phase phase)
{
	if (!timings)
		return;
	struct phase_time now = { read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_PROCESS_CPUTIME_ID),
				  thread_cpu_time() };
	struct phase_time *ended = &timings->phases[timings->phase];
	if (timings->start.wall) {
		ended->wall += now.wall - timings->start.wall;
		ended->cpu += now.cpu - timings->start.cpu;
		ended->own += now.own - timings->start.own;
	}
	timings->start = now;
	timings->phase = phase;
}

/* Outside the engine all threads take equal shares of parallel work, so the serial part is this thread's excess. */
static uint64_t serial_time(const struct timings *timings, enum phase phase)
{
	struct phase_time time = timings->phases[phase];
	uint64_t others = time.cpu - MIN(time.own, time.cpu);
	uint64_t parallel = phase == PHASE_READ ? timings->shared
			    : timings->jobs > 1 ? others / (timings->jobs - 1)
						: 0;
	return time.own - MIN(parallel, time.own);
}

static void print_row(struct out *out, const char *name, struct phase_time time, uint64_t serial)
{
	out_printf(out, "%-8s %8.3f %8.3f %8.3f %7.1f%%\n", name, (double)time.wall / NS_PER_SECOND,
		   (double)time.cpu / NS_PER_SECOND, (double)serial / NS_PER_SECOND,
		   100 * (double)MIN(serial, time.cpu) / (double)MAX(time.cpu, 1));
}

void print_timings(struct out *out, struct timings *timings)
{
	static const char *const names[] = { "open", "read", "analyse", "print", "save" };
	struct phase_time total = { 0 };
	uint64_t serial = 0;
	timings_enter(timings, timings->phase);
	out_printf(out, "%-8s %8s %8s %8s %8s\n", "phase", "wall s", "CPU s", "serial s", "share");
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		print_row(out, names[phase], timings->phases[phase], serial_time(timings, phase));
		total.wall += timings->phases[phase].wall;
		total.cpu += timings->phases[phase].cpu;
		serial += serial_time(timings, phase);
	}
	print_row(out, "total", total, serial);
}
