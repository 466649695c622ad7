#include "path.h"

#include <Zydis/Zydis.h>
#include <elfutils/libdwelf.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { KNOWN_STEPS = 1 << 16 };

struct child {
	pid_t pid;
	int memory;
	struct step *known; /* by the low bits of their addresses */
};

static enum step_kind kind_of(const ZydisDecodedInstruction *instruction)
{
	bool direct = instruction->raw.imm[0].is_relative;
	switch (instruction->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return STEP_CONDITIONAL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return direct ? STEP_JUMP : STEP_INDIRECT_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return direct ? STEP_CALL : STEP_INDIRECT_CALL;
	case ZYDIS_CATEGORY_RET:
		return STEP_RETURN;
	case ZYDIS_CATEGORY_SYSCALL:
		return STEP_SYSTEM_CALL;
	default:
		return STEP_PLAIN;
	}
}

static struct step step_at(const struct child *child, uint64_t ip)
{
	struct step *step = &child->known[ip % KNOWN_STEPS];
	if (step->ip == ip)
		return *step;
	uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
	ssize_t size = pread(child->memory, code, sizeof code, (off_t)ip);
	ZydisDecoder decoder;
	ZydisDecodedInstruction instruction;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (size <= 0 || ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, (size_t)size, &instruction)))
		errx(1, "no instruction at %#" PRIx64, ip);
	return *step = (struct step){ ip, instruction.length, (uint8_t)kind_of(&instruction) };
}

static struct build_id build_id_of(const char *file)
{
	AUTO_CLOSE int fd = open(file, O_RDONLY);
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	struct build_id id = size > 0 ? build_id_from((struct span){ bytes, (size_t)size }) : (struct build_id){ 0 };
	elf_end(elf);
	return id;
}

static void read_maps(pid_t pid, struct path *path)
{
	char line[PATH_MAX + 128];
	snprintf(line, sizeof line, "/proc/%d/maps", pid);
	FILE *maps = fopen(line, "r");
	if (!maps)
		err(1, "%s", line);
	while (fgets(line, sizeof line, maps)) {
		char *rest = line, *file = strchr(line, '/');
		struct mmap_record map = { .start = strtoull(rest, &rest, 16) };
		map.length = strtoull(rest + 1, &rest, 16) - map.start;
		if (!file || !starts_with(rest, " r-xp "))
			continue;
		map.file_offset = strtoull(rest + strlen(" r-xp "), NULL, 16);
		map.protection = MAP_PROT_READ | MAP_PROT_EXEC;
		file[strcspn(file, "\n")] = '\0';
		map.path = arena_string(&path->names, file);
		map.build_id = build_id_of(file);
		if (!map.path || !vec_append(&path->maps, map))
			errx(1, "out of memory");
	}
	fclose(maps);
}

static void await_trap(pid_t pid)
{
	int status;
	if (waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP)
		errx(1, "the program did not start, or got a signal");
}

static struct child start_child(char *const *command)
{
	/* Taking turns on one CPU is several times faster than waking another. */
	cpu_set_t here = { 0 };
	CPU_SET((size_t)sched_getcpu(), &here);
	sched_setaffinity(0, sizeof here, &here);

	struct child child = { .pid = fork(), .known = calloc(KNOWN_STEPS, sizeof *child.known) };
	if (child.pid < 0 || !child.known)
		err(1, "cannot start %s", command[0]);
	if (child.pid == 0) {
		personality(ADDR_NO_RANDOMIZE);
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
			execve(command[0], command, (char *[]){ NULL });
		err(1, "cannot step %s", command[0]);
	}
	await_trap(child.pid);
	ptrace(PTRACE_SETOPTIONS, child.pid, NULL, PTRACE_O_EXITKILL);
	char memory[64];
	snprintf(memory, sizeof memory, "/proc/%d/mem", child.pid);
	child.memory = open(memory, O_RDONLY);
	return child;
}

static void begin_lap(struct path *path)
{
	if (path->laps.count && path->steps.items[path->laps.items[0] - 1].ip != vec_last(&path->steps).ip)
		errx(1, "the program calls getppid() from more than one place");
	if (!vec_append(&path->laps, path->steps.count))
		errx(1, "out of memory");
}

void step_program(char *const *command, struct path *path)
{
	struct child child = start_child(command);
	for (;;) {
		struct user_regs_struct registers;
		if (ptrace(PTRACE_GETREGS, child.pid, NULL, &registers) != 0)
			err(1, "cannot read the program's registers");
		struct step step = step_at(&child, registers.rip);
		/* A string instruction stops at each repetition, but is one instruction. */
		bool repeats = step.kind == STEP_PLAIN && path->steps.count && vec_last(&path->steps).ip == step.ip;
		if (!repeats && !vec_append(&path->steps, step))
			errx(1, "out of memory");
		if (step.kind == STEP_SYSTEM_CALL && (registers.rax == SYS_exit_group || registers.rax == SYS_exit))
			break;
		if (step.kind == STEP_SYSTEM_CALL && registers.rax == SYS_getppid)
			begin_lap(path);
		ptrace(PTRACE_SINGLESTEP, child.pid, NULL, NULL);
		await_trap(child.pid);
	}
	read_maps(child.pid, path);
	kill(child.pid, SIGKILL);
	waitpid(child.pid, NULL, 0);
	close(child.memory);
	free(child.known);
}
