#include "arch/syscalls.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "arch/syscall_tables.h"

#define CLONE_WITH_TLS_FIRST "clone(clone_flags:z,newsp:z,parent_tidptr:p,tls:z,child_tidptr:p) "
#define MMAP_BY_PAGES "mmap2(addr:z,len:z,prot:z,flags:z,fd:z,pgoff:z) "
#define MMAP_BY_STRUCT "mmap(arg:p) "

struct abi_tables {
	const char *calls;
	const char *signatures;	   /* those that differ from x86-64's */
	const char *private_calls; /* which the headers number apart */
};

/* By architecture, and then 64-bit and 32-bit. */
static const struct abi_tables abis[][2] = {
	[ARCH_X86] = { { x86_64_calls },
		       { i386_calls, CLONE_WITH_TLS_FIRST MMAP_BY_PAGES MMAP_BY_STRUCT "select(arg:p) " } },
	[ARCH_ARM64] = { { arm64_calls, CLONE_WITH_TLS_FIRST },
			 { arm_calls, CLONE_WITH_TLS_FIRST MMAP_BY_PAGES,
			   "983041=breakpoint cacheflush usr26 usr32 set_tls get_tls " } },
	[ARCH_POWERPC] = { { powerpc64_calls, CLONE_WITH_TLS_FIRST },
			   { powerpc_calls, CLONE_WITH_TLS_FIRST MMAP_BY_PAGES } },
	[ARCH_S390] = { { s390x_calls,
			  MMAP_BY_STRUCT "clone(newsp:z,clone_flags:z,parent_tidptr:p,child_tidptr:p,tls:z) " } },
	[ARCH_RISCV] = { { riscv64_calls, CLONE_WITH_TLS_FIRST } },
};

/* NULL if there are none. */
static const struct abi_tables *tables_of(struct syscall_abi abi)
{
	size_t family = abi.arch == ARCH_ARM ? ARCH_ARM64 : abi.arch;
	return family < COUNT_OF(abis) && abis[family][abi.narrow].calls ? &abis[family][abi.narrow] : NULL;
}

bool syscall_names_known(struct syscall_abi abi)
{
	return tables_of(abi) != NULL;
}

/* Copies up to one of the `ends`, and gives its place. */
static const char *take_name(const char *text, const char *ends, char name[SYSCALL_NAME_SIZE])
{
	size_t length = strcspn(text, ends), kept = MIN(length, SYSCALL_NAME_SIZE - 1);
	memcpy(name, text, kept);
	name[kept] = '\0';
	return text + length;
}

static bool next_numbered(const char **words, uint64_t *number, char name[SYSCALL_NAME_SIZE])
{
	if (!*words || !**words)
		return false;
	char *after;
	uint64_t given = strtoull(*words, &after, 10);
	*number = *after == '=' ? given : *number + 1;
	*words = take_name(after + (*after == '='), " ", name) + 1;
	return true;
}

static bool find_numbered(const char *words, uint64_t wanted, char name[SYSCALL_NAME_SIZE])
{
	for (uint64_t number = 0; next_numbered(&words, &number, name) && number <= wanted;)
		if (number == wanted)
			return true;
	return false;
}

static bool has_fitting(const char *words, const char *pattern)
{
	char name[SYSCALL_NAME_SIZE];
	for (uint64_t number = 0; next_numbered(&words, &number, name);)
		if (fnmatch(pattern, name, 0) == 0)
			return true;
	return false;
}

bool syscall_exists(enum arch arch, const char *pattern)
{
	for (int narrow = 0; narrow < 2; narrow++) {
		const struct abi_tables *tables = tables_of((struct syscall_abi){ arch, narrow });
		if (tables && (has_fitting(tables->calls, pattern) || has_fitting(shared_calls, pattern) ||
			       has_fitting(tables->private_calls, pattern)))
			return true;
	}
	return starts_with(pattern, "syscall_");
}

/* What follows the first of the words that starts with `length` bytes of `name` and then one of the `ends`, or NULL. */
static const char *find_after(const char *words, const char *name, size_t length, const char *ends)
{
	for (; words && *words; words += strcspn(words, " "), words += *words == ' ')
		if (strncmp(words, name, length) == 0 && strchr(ends, words[length]))
			return words + length;
	return NULL;
}

bool is_among(const char *name, const char *names)
{
	return find_after(names, name, strlen(name), " ") != NULL;
}

/* 32-bit tasks have wider forms of some calls, such as getuid32, with the same arguments. */
static const char *find_signature(const struct abi_tables *tables, const struct syscall *call)
{
	static const char *const endings[] = { "", "_time64", "32" };
	const char *found = find_after(tables->signatures, call->name, strlen(call->name), "(");
	for (size_t i = 0; !found && i < COUNT_OF(endings); i++)
		if (ends_with(call->name, endings[i]))
			found = find_after(call_signatures, call->name, strlen(call->name) - strlen(endings[i]), "(");
	return found;
}

/* False for a 64-bit argument of a 32-bit task, as each architecture splits it in its own way. */
static bool take_arguments(const char *text, struct syscall *call)
{
	while (*text != ')' && text[1] != ')' && call->argument_count < MOST_ARGUMENTS) {
		struct syscall_argument *argument = &call->arguments[call->argument_count++];
		text = take_name(text + 1, ":", argument->name);
		argument->kind = (enum argument_kind)text[1];
		if (argument->kind == ARGUMENT_64_BITS && call->abi.narrow)
			return false;
		text += 2;
	}
	return true;
}

void syscall_describe(struct syscall_abi abi, uint64_t number, struct syscall *call)
{
	*call = (struct syscall){ abi, number };
	const struct abi_tables *tables = tables_of(abi);
	bool named = tables && (find_numbered(tables->calls, number, call->name) ||
				find_numbered(shared_calls, number, call->name) ||
				find_numbered(tables->private_calls, number, call->name));
	if (!named)
		snprintf(call->name, sizeof call->name, "syscall_%" PRIu64, number);
	const char *signature = named ? find_signature(tables, call) : NULL;
	if (signature && take_arguments(signature, call))
		return;
	call->argument_count = MOST_ARGUMENTS;
	for (uint32_t i = 0; i < MOST_ARGUMENTS; i++)
		call->arguments[i] = (struct syscall_argument){ { 'a', 'r', 'g', (char)('0' + i) }, ARGUMENT_POINTER };
}

/* The C library words the errors, which is sound where it numbers them as the tables do. */
static const char *meaning_of(uint32_t number)
{
	enum { GENERIC_ENOSYS = 38, LAST_OF_UNIX = 34 };
	return number <= LAST_OF_UNIX || ENOSYS == GENERIC_ENOSYS ? strerrordesc_np((int)number) : NULL;
}

void syscall_error_describe(enum arch arch, uint32_t number, struct syscall_error *error)
{
	/* A trace sees these before the kernel restarts the call or turns them into EINTR. */
	static const char interruptions[] = "512=ERESTARTSYS ERESTARTNOINTR ERESTARTNOHAND 516=ERESTART_RESTARTBLOCK ";
	bool generic = tables_of((struct syscall_abi){ arch }) != NULL;
	error->meaning = NULL;
	if (find_numbered(interruptions, number, error->name))
		error->meaning = "Interrupted by a signal";
	else if (generic && find_numbered(error_names, number, error->name))
		error->meaning = meaning_of(number);
	else if (!find_numbered("524=ENOTSUPP ", number, error->name))
		snprintf(error->name, sizeof error->name, "errno_%" PRIu32, number);
	error->meaning = error->meaning ?: "Unknown error";
}
