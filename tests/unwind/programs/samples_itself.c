/*
 * Takes samples of itself as the kernel would, so that stacks can be tested under qemu-user and without permission to
 * record. It prints "BIAS PATH" for each loaded file, and writes to the file named by its second argument, for each
 * sample: 48 u64 registers in perf's order, a u64 size and that much stack. The first argument says when:
 *
 *	plain   in fault(), under inner(), grown(), compare(), qsort(), sorter() and main()
 *	signal  in fault() again, under handler() and in_handler(), which handle the first fault
 *	steps   x86 only: at every instruction of stepped(), which calls through stubs and into the vdso
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
#define NO_TAIL_CALL __asm__ volatile("" ::: "memory")

enum { REGISTER_COUNT = 48 };

static int output;
static const char *stack_top;
static int *volatile nowhere;

/* Gives the stack pointer. */
static uintptr_t copy_registers(const mcontext_t *from, uint64_t *to)
{
#if defined(__x86_64__)
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP };
	for (int i = 0; i < 9; i++)
		to[i] = from->gregs[order[i]];
	for (int i = 0; i < 8; i++)
		to[16 + i] = from->gregs[REG_R8 + i];
	return to[7];
#elif defined(__i386__)
	static const int order[] = { REG_EAX, REG_EBX, REG_ECX, REG_EDX, REG_ESI, REG_EDI, REG_EBP, REG_ESP, REG_EIP };
	for (int i = 0; i < 9; i++)
		to[i] = (uint32_t)from->gregs[order[i]];
	return to[7];
#elif defined(__aarch64__)
	memcpy(to, from->regs, sizeof from->regs);
	to[32] = from->pc;
	return to[31] = from->sp;
#elif defined(__arm__)
	uint32_t words[16];
	memcpy(words, (const char *)from + offsetof(mcontext_t, arm_r0), sizeof words);
	for (int i = 0; i < 16; i++)
		to[i] = words[i];
	to[32] = to[15]; /* where an arm64 kernel has it */
	return to[13];
#elif defined(__powerpc64__)
	memcpy(to, from->gp_regs, 37 * sizeof *to);
	return to[1];
#elif defined(__s390x__)
	memcpy(to, from->gregs, 16 * sizeof *to);
	memcpy(to + 16, from->fpregs.fprs, 16 * sizeof *to);
	to[33] = from->psw.addr;
	return to[15];
#endif
}

static void take_sample(int number, siginfo_t *info __attribute__((unused)), void *context)
{
	uint64_t words[REGISTER_COUNT + 1] = { 0 };
	const char *sp = (const char *)copy_registers(&((ucontext_t *)context)->uc_mcontext, words);
	words[REGISTER_COUNT] = (stack_top - sp) & ~7;
	if (write(output, words, sizeof words) < 0 || write(output, sp, words[REGISTER_COUNT]) < 0)
		_exit(1);
	if (number == SIGSEGV)
		_exit(0);
}

static void handle(int number, void (*function)(int, siginfo_t *, void *))
{
	sigaction(number, &(struct sigaction){ .sa_sigaction = function, .sa_flags = SA_SIGINFO | SA_NODEFER }, NULL);
#if defined(__aarch64__) || defined(__s390x__) || defined(OWN_SIGNAL_RETURN)
	/* A signal return without tables. That of qemu-user lies in memory that belongs to no file. */
	void signal_return(void);
	unsigned long action[] = { (uintptr_t)function, SA_SIGINFO | SA_NODEFER | 0x04000000, (uintptr_t)signal_return,
				   0 };
	syscall(SYS_rt_sigaction, number, action, NULL, 8);
#endif
}

#if defined(__aarch64__)
__asm__(".text; .globl signal_return; nop; signal_return: mov x8, #139; svc #0");
#elif defined(__s390x__)
__asm__(".text; .globl signal_return; nopr; signal_return: svc 173");
#elif defined(OWN_SIGNAL_RETURN)
__asm__(".text; .globl signal_return; nop; signal_return: mov $15, %rax; syscall");
#endif

FRAME static void fault(void)
{
	*nowhere = 1;
}

FRAME static void in_handler(void)
{
	fault();
	NO_TAIL_CALL;
}

FRAME static void handler(int number, siginfo_t *info __attribute__((unused)), void *context __attribute__((unused)))
{
	handle(number, take_sample);
	in_handler();
	NO_TAIL_CALL;
}

FRAME static void inner(void)
{
	fault();
	NO_TAIL_CALL;
}

/* Its frame has no fixed size and is realigned, which takes an expression on x86. */
FRAME static void grown(int size)
{
	char varying[size], aligned[8] __attribute__((aligned(64)));
	__asm__ volatile("" ::"r"(varying), "r"(aligned) : "memory");
	inner();
	NO_TAIL_CALL;
}

FRAME static int compare(const void *a, const void *b)
{
	grown(*(const int *)a + *(const int *)b);
	return 0;
}

FRAME static void sorter(void)
{
	int numbers[] = { 100, 200 };
	qsort(numbers, 2, sizeof numbers[0], compare);
}

#if defined(__x86_64__) || defined(__i386__)
FRAME static void stepped(void)
{
	getppid();
	clock_gettime(CLOCK_MONOTONIC_COARSE, &(struct timespec){ 0 });
	NO_TAIL_CALL;
}

static void flip_trap_flag(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)), void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= 0x100;
}

FRAME static void stepper(void)
{
	handle(SIGTRAP, take_sample);
	handle(SIGUSR1, flip_trap_flag);
	if (write(output, "", 0) == 0) /* binds it for the handler */
		kill(getpid(), SIGUSR1);
	stepped();
	kill(getpid(), SIGUSR1);
	NO_TAIL_CALL;
}
#else
#define stepper abort
#endif

static int print_file(struct dl_phdr_info *file, size_t size __attribute__((unused)), void *program)
{
	printf("%llx %s\n", (unsigned long long)file->dlpi_addr, *file->dlpi_name ? file->dlpi_name : (char *)program);
	return fflush(stdout);
}

int main(int count, char **arguments)
{
	if (count != 3)
		return 2;
	stack_top = (const char *)arguments;
	output = open(arguments[2], O_WRONLY | O_CREAT | O_TRUNC, 0600);
	dl_iterate_phdr(print_file, arguments[0]);
	handle(SIGSEGV, strcmp(arguments[1], "signal") == 0 ? handler : take_sample);
	if (strcmp(arguments[1], "steps") == 0)
		stepper();
	else
		sorter();
	return 0;
}
