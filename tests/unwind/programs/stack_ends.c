/* Spins on the kind of stack that its argument names. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static char room[1 << 18];

APART static void spin(void)
{
	for (volatile long i = 0; i < 30000000; i++)
		;
}

APART static void spin_below(void)
{
	spin();
	__asm__ volatile("");
}

APART static void *in_thread(void *unused)
{
	spin_below();
	return unused;
}

APART static void in_handler(int number)
{
	(void)number;
	spin_below();
	__asm__ volatile("");
}

APART static void in_large_frame(void)
{
	char large[100000];
	memset(large, 1, sizeof large);
	__asm__ volatile("" : : "r"(large) : "memory");
	spin_below();
	__asm__ volatile("");
}

static void run_coroutine(void)
{
	static ucontext_t coroutine, back;
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = room, .ss_size = sizeof room / 2 };
	coroutine.uc_link = &back;
	makecontext(&coroutine, spin_below, 0);
	swapcontext(&back, &coroutine);
}

/* The code pushes rbp, clears it and calls its argument, so only its table leads on. */
APART static void run_generated(void)
{
	static const char name[] = "made", code[8] = "\x55\x31\xed\xff\xd7\x5d\xc3";
	static const int table[] = { 20, 0,   0x00527a01, 0x01107801, 0x08070c1b, 0x0190, 20,
				     28, -40, 8,	  0x100e4100, 0x0286,	  0 };
	void *at = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int header[10] = { 0x4a695444, 1, 40, 62 };
	const long unwinding[] = { 4 | (long)(40 + sizeof table) << 32, 1, sizeof table, 0, 0 };
	const long load[] = { (long)(56 + sizeof name + sizeof code) << 32, 1, 0, (long)at, (long)at, sizeof code, 1 };
	FILE *dump = fopen("jit-1.dump", "w+");
	if (!dump || !fwrite(header, sizeof header, 1, dump) || !fwrite(unwinding, sizeof unwinding, 1, dump) ||
	    !fwrite(table, sizeof table, 1, dump) || !fwrite(load, sizeof load, 1, dump) ||
	    !fwrite(name, sizeof name, 1, dump) || !fwrite(code, sizeof code, 1, dump) || fflush(dump) ||
	    mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		_exit(1);
	((void (*)(void (*)(void)))memcpy(at, code, sizeof code))(spin_below);
	(void)fclose(dump);
}

int main(int argc, char **argv)
{
	const char *kind = argc > 1 ? argv[1] : "";
	pthread_t thread;
	memset(room, 1, sizeof room);
	sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof room / 2 }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = in_handler, .sa_flags = SA_ONSTACK }, NULL);
	if (strcmp(kind, "signal") == 0)
		return raise(SIGUSR1);
	if (strcmp(kind, "large") == 0) {
		in_large_frame();
	} else if (strcmp(kind, "generated") == 0) {
		run_generated();
	} else {
		spin_below();
		run_coroutine();
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	}
	return 0;
}
