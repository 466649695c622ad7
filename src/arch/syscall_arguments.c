#include "arch/syscall_arguments.h"

/*
 * Constants are words in perf's order. At first, and after "|", each names the next bit. After "/MASK" each names the
 * next value of those bits, from 0. "NUMBER=" before a name skips to that number.
 */
#define VALUES "/0xffffffff "
#define OPEN_FLAGS(direct, directory, large, nofollow)                                                                 \
	"/3 RDONLY 2=RDWR | 0x400=APPEND 0x2000=ASYNC 0x80000=CLOEXEC 0x40=CREAT " direct "=DIRECT " directory         \
	"=DIRECTORY 0x80=EXCL " large "=LARGEFILE " nofollow                                                           \
	"=NOFOLLOW 0x400000=TMPFILE 0x40000=NOATIME 0x100=NOCTTY "                                                     \
	"0x800=NONBLOCK 0x200000=PATH 0x101000=SYNC 0x1000=DSYNC 0x200=TRUNC /3 1=WRONLY"
#define MAP_FLAGS(locked, unreserved)                                                                                  \
	"SHARED PRIVATE 0x10=FIXED ANONYMOUS 0x100=GROWSDOWN 0x800=DENYWRITE EXECUTABLE " locked "=LOCKED " unreserved \
	"=NORESERVE 0x8000=POPULATE NONBLOCK STACK HUGETLB SYNC FIXED_NOREPLACE"
#define DESCRIPTOR_FLAGS "0x80000=CLOEXEC 0x800=NONBLOCK"
#define ARM_OPEN_FLAGS OPEN_FLAGS("0x10000", "0x4000", "0x20000", "0x8000")
#define POWERPC_OPEN_FLAGS OPEN_FLAGS("0x20000", "0x4000", "0x10000", "0x8000")
#define USUAL_OPEN_FLAGS OPEN_FLAGS("0x4000", "0x10000", "0x8000", "0x20000")
#define OPENS "open openat open_by_handle_at"
#define MMAPS "mmap mmap2"
#define FUTEXES "futex futex_time64"
#define FCNTLS "fcntl fcntl64"

enum { ARMS = 1 << ARCH_ARM | 1 << ARCH_ARM64, POWERPC = 1 << ARCH_POWERPC, X86 = 1 << ARCH_X86 };
enum { CREATES = 0x400040, FUTEX_COMMAND = 0x7f, ALL = INT32_MAX };

static const struct argument_rule rules[] = {
	{ "open", "mode", AS_UNUSED, .when = { 1, CREATES, 0 } },
	{ "openat", "mode", AS_UNUSED, .when = { 2, CREATES, 0 } },
	{ OPENS, "flags", AS_HEX, ARM_OPEN_FLAGS, .arches = ARMS },
	{ OPENS, "flags", AS_HEX, POWERPC_OPEN_FLAGS, .arches = POWERPC },
	{ OPENS, "flags", AS_HEX, USUAL_OPEN_FLAGS },
	{ "pipe2 eventfd2 dup3 accept4 epoll_create1 inotify_init1 signalfd4 timerfd_create", "flags", AS_HEX,
	  DESCRIPTOR_FLAGS },
	{ "access faccessat faccessat2", "mode", AS_HEX, "/7 1=X W WX R RX RW RWX" },
	{ "open openat creat mkdir mkdirat chmod fchmod fchmodat fchmodat2", "mode", AS_HEX,
	  "0777=IRWXUGO 0444=IRUGO 0222=IWUGO 0111=IXUGO 04000=ISUID 02000=ISGID 01000=ISVTX 0700=IRWXU 0400=IRUSR "
	  "0200=IWUSR 0100=IXUSR 070=IRWXG 040=IRGRP 020=IWGRP 010=IXGRP 07=IRWXO 04=IROTH 02=IWOTH 01=IXOTH" },
	{ NULL, "dfd olddfd newdfd", AS_INT, VALUES "0xffffff9c=CWD" },
	{ "newfstatat statx unlinkat linkat fchownat utimensat", "flag flags", AS_HEX,
	  "0x100=SYMLINK_NOFOLLOW REMOVEDIR SYMLINK_FOLLOW NO_AUTOMOUNT EMPTY_PATH" },
	{ "statx", "mask", AS_HEX, "TYPE MODE NLINK UID GID ATIME MTIME CTIME INO SIZE BLOCKS BTIME MNT_ID DIOALIGN" },
	{ "lseek", "whence", AS_DECIMAL, VALUES "SET CUR END DATA HOLE", true },
	{ "flock", "cmd", AS_HEX, "SH EX NB UN" },
	{ FCNTLS, "cmd", AS_DECIMAL,
	  VALUES
	  "DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN SETSIG GETSIG 36=OFD_GETLK OFD_SETLK "
	  "OFD_SETLKW 1024=SETLEASE GETLEASE NOTIFY 1030=DUPFD_CLOEXEC SETPIPE_SZ GETPIPE_SZ ADD_SEALS GET_SEALS",
	  true },
	{ FCNTLS, "arg", AS_UNUSED, .when = { 1, ALL & ~2, 1 } }, /* GETFD and GETFL */
	{ FCNTLS, "arg", AS_DECIMAL, .when = { 1, ALL, 0 } },
	{ FCNTLS, "arg", AS_DECIMAL, .when = { 1, ALL, 1030 } },
	{ FCNTLS, "=", AS_DECIMAL, "CLOEXEC", .when = { 1, ALL, 1 } },
	{ FCNTLS, "=", AS_HEX, ARM_OPEN_FLAGS, .when = { 1, ALL, 3 }, .arches = ARMS },
	{ FCNTLS, "=", AS_HEX, POWERPC_OPEN_FLAGS, .when = { 1, ALL, 3 }, .arches = POWERPC },
	{ FCNTLS, "=", AS_HEX, USUAL_OPEN_FLAGS, .when = { 1, ALL, 3 } },
	{ "ioctl", "cmd", AS_HEX,
	  VALUES
	  "0x5401=TCGETS TCSETS TCSETSW TCSETSF 0x540e=TIOCSCTTY TIOCGPGRP TIOCSPGRP 0x5413=TIOCGWINSZ TIOCSWINSZ "
	  "0x541b=FIONREAD 0x5421=FIONBIO 0x5450=FIONCLEX FIOCLEX",
	  .arches = ~(uint32_t)POWERPC },
	{ "ioctl", "cmd", AS_HEX },
	{ "epoll_ctl", "op", AS_DECIMAL, VALUES "1=ADD DEL MOD" },

	{ MMAPS " mprotect pkey_mprotect", "prot", AS_HEX, VALUES "NONE | READ WRITE EXEC SEM", true },
	{ MMAPS, "flags", AS_HEX, MAP_FLAGS("0x80", "0x40"), .arches = POWERPC },
	{ MMAPS, "flags", AS_HEX, MAP_FLAGS("0x2000", "0x4000") },
	{ MMAPS, "fd off pgoff", AS_UNUSED, .when = { 3, 0x20, 0x20 } },
	{ "mremap", "flags", AS_HEX, "MAYMOVE FIXED DONTUNMAP" },
	{ "mremap", "new_addr", AS_UNUSED, .when = { 3, 6, 0 } },
	{ "madvise", "behavior", AS_DECIMAL,
	  VALUES
	  "MADV_NORMAL MADV_RANDOM MADV_SEQUENTIAL MADV_WILLNEED MADV_DONTNEED 8=MADV_FREE MADV_REMOVE "
	  "MADV_DONTFORK MADV_DOFORK MADV_MERGEABLE MADV_UNMERGEABLE MADV_HUGEPAGE MADV_NOHUGEPAGE MADV_DONTDUMP "
	  "MADV_DODUMP MADV_WIPEONFORK MADV_KEEPONFORK MADV_COLD MADV_PAGEOUT",
	  true },

	{ FUTEXES, "op", AS_HEX,
	  "/0x7f WAIT WAKE FD REQUEUE CMP_REQUEUE WAKE_OP LOCK_PI UNLOCK_PI TRYLOCK_PI WAIT_BITSET WAKE_BITSET "
	  "WAIT_REQUEUE_PI CMP_REQUEUE_PI LOCK_PI2 | 0x80=PRIVATE_FLAG CLOCK_REALTIME",
	  true },
	{ FUTEXES, "uaddr2 val3", AS_UNUSED, .when = { 1, FUTEX_COMMAND, 0 } },
	{ FUTEXES, "utime uaddr2 val3", AS_UNUSED, .when = { 1, FUTEX_COMMAND, 1 } },
	{ FUTEXES, "uaddr2", AS_UNUSED, .when = { 1, FUTEX_COMMAND, 9 } },
	{ FUTEXES, "utime uaddr2", AS_UNUSED, .when = { 1, FUTEX_COMMAND, 10 } },
	{ FUTEXES, "val3", AS_HEX, VALUES "0xffffffff=MATCH_ANY" },

	{ "clone", "clone_flags", AS_HEX,
	  "0x100=VM FS FILES SIGHAND PIDFD PTRACE VFORK PARENT THREAD NEWNS SYSVSEM SETTLS PARENT_SETTID "
	  "CHILD_CLEARTID "
	  "DETACHED UNTRACED CHILD_SETTID NEWCGROUP NEWUTS NEWIPC NEWUSER NEWPID NEWNET IO /0xff 17=SIGCHLD" },
	{ "clone", "parent_tidptr", AS_UNUSED, .when = { 0, 0x101000, 0 }, .arches = ~(1U << ARCH_S390) },
	{ "clone", "tls", AS_UNUSED, .when = { 0, 0x80000, 0 }, .arches = ~(1U << ARCH_S390) },
	{ "wait4 waitid", "options", AS_HEX, "NOHANG UNTRACED EXITED CONTINUED 0x1000000=NOWAIT" },
	{ "rt_sigaction kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal", "sig", AS_HEX,
	  VALUES
	  "1=HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN "
	  "TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS" },
	{ "rt_sigprocmask", "how", AS_DECIMAL, VALUES "BLOCK UNBLOCK SETMASK", true },
	{ "getrlimit setrlimit prlimit64", "resource", AS_DECIMAL,
	  VALUES "CPU FSIZE DATA STACK CORE RSS NPROC NOFILE MEMLOCK AS LOCKS SIGPENDING MSGQUEUE NICE RTPRIO RTTIME",
	  true },
	{ "getitimer setitimer", "which", AS_DECIMAL, VALUES "REAL VIRTUAL PROF", true },
	{ NULL, "which_clock", AS_INT,
	  VALUES "REALTIME MONOTONIC PROCESS_CPUTIME_ID THREAD_CPUTIME_ID MONOTONIC_RAW REALTIME_COARSE "
		 "MONOTONIC_COARSE BOOTTIME" },
	{ "getrandom", "flags", AS_HEX, "NONBLOCK RANDOM INSECURE" },
	{ "arch_prctl", "option", AS_HEX, VALUES "0x1001=SET_GS SET_FS GET_FS GET_GS", .arches = X86 },
	{ "arch_prctl", "arg2", AS_HEX },
	{ "prctl", "option", AS_DECIMAL,
	  VALUES "1=SET_PDEATHSIG GET_PDEATHSIG GET_DUMPABLE SET_DUMPABLE 15=SET_NAME GET_NAME 21=GET_SECCOMP "
		 "SET_SECCOMP CAPBSET_READ CAPBSET_DROP 29=SET_TIMERSLACK GET_TIMERSLACK 38=SET_NO_NEW_PRIVS" },
	{ "prctl", "arg2", AS_HEX, .when = { 0, ALL, 15 } },
	{ "prctl", "arg3 arg4 arg5", AS_UNUSED, .when = { 0, ALL, 15 } },

	{ "socket socketpair", "family", AS_DECIMAL, VALUES "UNSPEC LOCAL INET 10=INET6 16=NETLINK PACKET 40=VSOCK" },
	{ "socket socketpair", "type", AS_HEX, "/0xf 1=STREAM DGRAM RAW RDM SEQPACKET | " DESCRIPTOR_FLAGS },
	/* INET is 2, and INET6 10. */
	{ "socket", "protocol", AS_DECIMAL, VALUES "1=ICMP 6=TCP 17=UDP", .when = { 0, ALL & ~8, 2 } },
	{ "sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg", "flags", AS_HEX,
	  "OOB PEEK DONTROUTE CTRUNC PROBE TRUNC DONTWAIT EOR WAITALL 0x2000=ERRQUEUE NOSIGNAL MORE WAITFORONE "
	  "0x40000000=CMSG_CLOEXEC" },

	{ NULL, "fd oldfd newfd", AS_INT },
	{ NULL, "pid upid tgid", AS_THREAD },
	{ NULL, "addr new_addr start brk off newsp tls arg", AS_HEX },
};

const struct argument_rule *next_argument_rule(const struct syscall *call, uint32_t index,
					       const struct argument_rule *previous)
{
	for (const struct argument_rule *rule = previous ? previous + 1 : rules; rule < rules + COUNT_OF(rules); rule++)
		if ((!rule->arches || rule->arches >> call->abi.arch & 1) &&
		    (!rule->calls || is_among(call->name, rule->calls)) &&
		    is_among(index == RESULT_INDEX ? "=" : call->arguments[index].name, rule->arguments))
			return rule;
	return NULL;
}

bool next_constant(struct constant_reader *reader, struct constant *constant)
{
	while (reader->text && *reader->text) {
		const char *word = reader->text, *end = word + strcspn(word, " ");
		reader->text = end + (*end == ' ');
		if (*word == '/' || *word == '|') {
			reader->field = *word == '/' ? (uint32_t)strtoul(word + 1, NULL, 0) : 0;
			reader->next = 0;
			continue;
		}
		char *after;
		uint32_t value = (uint32_t)strtoul(word, &after, 0);
		if (*after == '=')
			word = after + 1;
		else
			value = reader->field ? reader->next : MAX(reader->next, 1);
		*constant = (struct constant){ reader->field ?: value, value, word, (uint32_t)(end - word) };
		reader->next = reader->field ? value + 1 : value << 1;
		return true;
	}
	return false;
}
