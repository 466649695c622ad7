/*
 * Python shows a signal only to its main thread. DuckDB pulls on threads of its own, and after Ctrl-C waits for them.
 * So a handler in front of the one that is there counts the interrupts, for any thread to see.
 */
#include "native.h"

#include <signal.h>
#include <stdatomic.h>

static struct sigaction next_action;
static atomic_uint count;

static void count_interrupt(int number, siginfo_t *info, void *context)
{
	count++;
	if (next_action.sa_flags & SA_SIGINFO)
		next_action.sa_sigaction(number, info, context);
	else
		next_action.sa_handler(number);
}

/* A handler that came after ours may call ours, so only the first one is ever put behind it. */
void watch_interrupts(void)
{
	struct sigaction action;
	if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
	    (next_action.sa_handler && action.sa_handler != next_action.sa_handler))
		return;
	next_action = action;
	action.sa_sigaction = count_interrupt;
	action.sa_flags |= SA_SIGINFO;
	sigaction(SIGINT, &action, NULL);
}

uint32_t interrupt_count(void)
{
	return count;
}
