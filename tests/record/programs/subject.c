/*
 * A program to record. It carries out the steps that its arguments name. On x86-64 it spins in held_loop() with known
 * registers: word W of vector N is TID << 32 | N << 8 | W, mask N is 0x100 + N, and vector 0 follows the count in AX.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TURNS = 1000000, SPIN_MILLISECONDS = 30, SIGNALS_OF_A_KIND = 20, MOST_SECONDS = 180 };

#ifdef __x86_64__

void hold_ymm(const void *vectors, long turns);
void hold_zmm(const void *vectors, long turns);

__asm__(".text\n"
	"hold_zmm:\n"
	".irp n,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	"	vmovdqu64 \\n*64(%rdi), %zmm\\n\n"
	".endr\n"
	".irp n,0,1,2,3,4,5,6,7\n"
	"	mov $0x100+\\n, %eax\n"
	"	kmovw %eax, %k\\n\n"
	".endr\n"
	"	jmp 1f\n"
	"hold_ymm:\n"
	".irp n,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"	vmovdqu \\n*64(%rdi), %ymm\\n\n"
	".endr\n"
	"1:	mov %rsi, %rax\n"
	"	vmovq %rax, %xmm0\n"
	".type held_loop, @function\n"
	"held_loop:\n"
	"	dec %rax\n"
	"	vmovq %rax, %xmm0\n"
	"	jnz held_loop\n"
	".size held_loop, .-held_loop\n"
	".type let_go, @function\n"
	"let_go:\n"
	"	vzeroupper\n"
	"	ret\n"
	".size let_go, .-let_go\n");

/* Each turn waits for one slow division, of a denormal. */
__attribute__((noinline)) void divide(void)
{
	double tiny = 1e-310, one = 1;
	for (long i = 0; i < TURNS; i++)
		__asm__ volatile("divsd %1, %0" : "+x"(tiny) : "x"(one));
}

static void turn(void)
{
	uint64_t vectors[32][8], tid = (uint64_t)gettid();
	for (uint64_t i = 0; i < 32 * 8; i++)
		vectors[i / 8][i % 8] = tid << 32 | i / 8 << 8 | i % 8;
	(__builtin_cpu_supports("avx512f") ? hold_zmm : hold_ymm)(vectors, TURNS);
}

#else

__attribute__((noinline)) void held_loop(void)
{
	for (volatile long i = 0; i < TURNS; i++) {
	}
}

static void turn(void)
{
	held_loop();
}

#endif

static long cpu_milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void spin_in(void (*work)(void))
{
	for (long end = cpu_milliseconds() + SPIN_MILLISECONDS; cpu_milliseconds() < end;)
		work();
}

static void spin(void)
{
	spin_in(turn);
}

static volatile sig_atomic_t caught[NSIG];

static void count(int number)
{
	caught[number]++;
}

static void send_signals(void)
{
	const int kinds[] = { SIGUSR1, SIGTRAP, SIGURG, SIGRTMIN };
	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
		signal(kinds[i], count);
		for (int sent = 0; sent < SIGNALS_OF_A_KIND; sent++) {
			kill(getpid(), kinds[i]);
			turn();
		}
		printf("%d ", caught[kinds[i]]);
	}
}

/* Says how many SIGURG came while it was blocked, and how many after. */
static void send_blocked_signal(void)
{
	sigset_t urgent;
	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	signal(SIGURG, count);
	sigprocmask(SIG_BLOCK, &urgent, NULL);
	spin();
	kill(getpid(), SIGURG);
	spin();
	printf("%d ", caught[SIGURG]);
	sigprocmask(SIG_UNBLOCK, &urgent, NULL);
	printf("%d ", caught[SIGURG]);
}

/* As Go preempts. Says how many of them did not arrive. */
static void signal_own_thread(void)
{
	enum { SENT = 20000 };
	signal(SIGURG, count);
	for (int sent = 0; sent < SENT; sent++)
		raise(SIGURG);
	printf("%d ", SENT - caught[SIGURG]);
}

static void touch_pages(void)
{
	enum { PAGES = 1000 };
	for (int page = 0; page < PAGES; page++)
		*(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void stop_and_continue_child(void)
{
	int status;
	pid_t child = fork();
	if (child == 0) {
		raise(SIGSTOP);
		spin();
		_exit(7);
	}
	waitpid(child, &status, WUNTRACED);
	spin();
	printf("%s ", WIFSTOPPED(status) && waitpid(child, &status, WNOHANG) == 0 ? "stopped" : "ran on");
	kill(child, SIGCONT);
	waitpid(child, &status, 0);
	printf("%d ", WEXITSTATUS(status));
}

static char *program;

static void *take_steps(void *argument);

static void take_step(char **step)
{
	const char *value = strchr(*step, '=') ? strchr(*step, '=') + 1 : "";
	sigset_t all;
	pthread_t thread;
#define IS(name) (strncmp(*step, name, sizeof name - 1) == 0)
	if (IS("spin")) {
		spin();
#ifdef __x86_64__
	} else if (IS("divide")) {
		spin_in(divide);
#endif
	} else if (IS("fork")) { /* the child takes the remaining steps */
		if (fork() != 0)
			exit(wait(NULL) < 0);
	} else if (IS("thread")) { /* and so does the thread */
		pthread_create(&thread, NULL, take_steps, step + 1);
		exit(pthread_join(thread, NULL));
	} else if (IS("helper")) { /* a thread takes the next step too */
		static char *next[2];
		next[0] = step[1];
		pthread_create(&thread, NULL, take_steps, next);
	} else if (IS("exec")) {
		*step = program;
		execv(program, step);
	} else if (IS("block-all")) {
		sigfillset(&all);
		pthread_sigmask(SIG_BLOCK, &all, NULL);
	} else if (IS("signals")) {
		send_signals();
	} else if (IS("blocked-signal")) {
		send_blocked_signal();
	} else if (IS("preempt")) {
		signal_own_thread();
	} else if (IS("pages")) {
		touch_pages();
	} else if (IS("job-control")) {
		stop_and_continue_child();
	} else if (IS("forever")) {
		for (;;)
			turn();
	} else if (IS("raise=")) {
		raise(atoi(value));
	} else if (IS("to-parent=")) {
		kill(getppid(), atoi(value));
	} else if (IS("touch=")) {
		close(creat(value, 0600));
	} else if (IS("while=")) {
		while (access(value, F_OK) == 0)
			turn();
	} else {
		exit(IS("exit=") ? atoi(value) : 99);
	}
}

static void *take_steps(void *argument)
{
	for (char **step = argument; *step; step++)
		take_step(step);
	return NULL;
}

int main(int argc, char **argv)
{
	program = argv[0];
	alarm(MOST_SECONDS);
	take_steps(argv + (argc > 0));
	return 0;
}
