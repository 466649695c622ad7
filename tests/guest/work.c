/* Work for a recording to find: `work hash|bpf|jit SECONDS`. It prints a line once it is under way. */
#include <linux/bpf.h>
#include <linux/if_alg.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static char data[1 << 16];

static int hash_in_a_module(void)
{
	struct sockaddr_alg address = { .salg_family = AF_ALG, .salg_type = "hash", .salg_name = "md4" };
	int algorithm = socket(AF_ALG, SOCK_SEQPACKET, 0);
	if (algorithm < 0 || bind(algorithm, (struct sockaddr *)&address, sizeof address) != 0)
		return 1;
	int hash = accept(algorithm, NULL, NULL);
	puts("ready");
	while (hash >= 0 && send(hash, data, sizeof data, MSG_MORE) > 0)
		continue;
	return 1;
}

static int run_bpf_program(void)
{
	enum { STEPS = 2000 };
	static struct bpf_insn code[STEPS + 2] = { { BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 } };
	for (int i = 1; i <= STEPS; i++)
		code[i] = (struct bpf_insn){ BPF_ALU64 | BPF_MUL | BPF_K, .imm = 3 };
	code[STEPS + 1].code = BPF_JMP | BPF_EXIT;
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .prog_name = "planted" }, run;
	load.insn_cnt = STEPS + 2;
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "Dual MIT/GPL";
	run.test.prog_fd = (uint32_t)syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
	run.test.data_in = (uintptr_t)data;
	run.test.data_size_in = 64;
	run.test.repeat = 10000;
	puts("ready");
	while (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof run) == 0)
		continue;
	return 1;
}

__attribute__((noinline)) static void compiled(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

static int run_generated_code(void)
{
	enum { SIZE = 256 };
	char name[64];
	void *code = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	snprintf(name, sizeof name, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(name, "w");
	if (!map)
		return 1;
	fprintf(map, "%p %x generated\n", code, SIZE);
	fclose(map);
	memcpy(code, (void *)compiled, SIZE);
	puts("ready");
	for (;; compiled())
		((void (*)(void))code)();
}

static void end(int signal)
{
	(void)signal;
	_exit(0);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	setlinebuf(stdout);
	signal(SIGALRM, end);
	alarm((unsigned)strtoul(argv[2], NULL, 10));
	return *argv[1] == 'h' ? hash_in_a_module() : *argv[1] == 'b' ? run_bpf_program() : run_generated_code();
}
