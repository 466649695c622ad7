#include "live/events/host.h"

#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "file/write/writer.h"
#include "symbols/files.h"

#define FORMAT_PATH(path, host, format)                                                                                \
	char path[PATH_MAX];                                                                                           \
	va_list arguments;                                                                                             \
	va_start(arguments, format);                                                                                   \
	size_t root_length = (size_t)snprintf(path, sizeof path / 2, "%s", (host)->root);                              \
	vsnprintf(path + MIN(root_length, sizeof path / 2), sizeof path / 2, format, arguments);                       \
	va_end(arguments)

static int open_event(uint8_t attr[ATTR_KNOWN_SIZE], int32_t pid, int32_t cpu, int group_fd, uint32_t flags)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
}

static int control(int fd, unsigned long request, uintptr_t argument)
{
	return ioctl(fd, request, argument);
}

struct host this_host(void)
{
	struct host host = { .root = "", .open_event = open_event, .control = control };
	struct utsname names = { 0 };
	uname(&names);
	host.machine = arena_string(&host.arena, names.machine) ?: "";
	host.arch = arch_from_name(host.machine);
	return host;
}

struct host host_for_a_moment(const struct host *host)
{
	struct host brief = *host;
	brief.arena = (struct arena){ 0 };
	return brief;
}

void host_free(struct host *host)
{
	arena_free(&host->arena);
}

int host_open_event(const struct host *host, struct attr attr, struct event_target target, int group_fd)
{
	_Alignas(8) uint8_t bytes[ATTR_KNOWN_SIZE];
	attr.size = attr_smallest_size(&attr);
	attr_encode(&attr, HOST_BIG_ENDIAN, bytes);
	return host->open_event(bytes, target.task, target.cpu, group_fd, target.is_cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

bool host_accepts(const struct host *host, struct attr attr)
{
	AUTO_CLOSE int fd = host_open_event(host, attr, (struct event_target){ 0, -1 }, -1);
	return fd >= 0;
}

static struct span read_path(struct host *host, const char *path)
{
	AUTO_BLOB struct blob file = read_regular_file(path);
	const uint8_t *copy = file.size ? arena_copy(&host->arena, file.data, file.size) : NULL;
	return copy ? (struct span){ copy, file.size } : (struct span){ (const uint8_t *)"", 0 };
}

struct span host_bytes(struct host *host, const char *format, ...)
{
	FORMAT_PATH(path, host, format);
	return read_path(host, path);
}

char *host_text(struct host *host, const char *format, ...)
{
	FORMAT_PATH(path, host, format);
	struct span bytes = read_path(host, path);
	char *text = (char *)bytes.data;
	if (bytes.size && text[bytes.size - 1] == '\n')
		text[bytes.size - 1] = '\0';
	return text;
}

int64_t host_number(struct host *host, int64_t absent, const char *format, ...)
{
	FORMAT_PATH(path, host, format);
	const char *text = (const char *)read_path(host, path).data;
	char *end;
	int64_t number = (int64_t)strtoull(text, &end, 0);
	return end == text ? absent : number;
}

struct name_list host_glob(struct host *host, const char *format, ...)
{
	FORMAT_PATH(pattern, host, format);
	AUTO(globfree) glob_t found = { 0 };
	if (glob(pattern, 0, NULL, &found) != 0)
		return (struct name_list){ 0 };
	struct name_list list = { arena_array(&host->arena, const char *, found.gl_pathc), 0 };
	for (size_t i = 0; list.names && i < found.gl_pathc; i++) {
		list.names[list.count] = arena_string(&host->arena, basename(found.gl_pathv[i]));
		list.count += list.names[list.count] != NULL;
	}
	return list;
}

const char *host_field(struct host *host, const char *text, const char *key)
{
	for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
		if (!starts_with(line, key))
			continue;
		const char *colon = line + strlen(key) + strspn(line + strlen(key), " \t");
		if (*colon != ':')
			continue;
		const char *value = colon + 1 + strspn(colon + 1, " \t");
		return arena_copy(&host->arena, value, strcspn(value, "\n")) ?: "";
	}
	return "";
}

const char *host_tracefs(struct host *host)
{
	static const char *const places[] = { "/sys/kernel/tracing", "/sys/kernel/debug/tracing" };
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		if (host_bytes(host, "%s/events/header_page", places[i]).size)
			return places[i];
	}
	return NULL;
}

const char *host_cgroup_root(struct host *host)
{
	const char *unified = NULL;
	char *lines = host_text(host, "/proc/mounts");
	for (char *line; *lines && (line = strsep(&lines, "\n"));) {
		strsep(&line, " ");
		const char *place = strsep(&line, " "), *type = strsep(&line, " ");
		/* A first-version hierarchy that has the controller takes it away from the unified one. */
		if (line && same_text(type, "cgroup") && strstr(line, "perf_event"))
			return place;
		if (line && same_text(type, "cgroup2"))
			unified = unified ?: place;
		if (!lines)
			break;
	}
	return unified;
}

static struct id_list as_ids(struct host *host, struct name_list names)
{
	struct id_list ids = { arena_array(&host->arena, int32_t, names.count), 0 };
	for (; ids.items && ids.count < names.count; ids.count++)
		ids.items[ids.count] = (int32_t)strtol(names.names[ids.count], NULL, 10);
	return ids;
}

struct id_list host_processes(struct host *host)
{
	return as_ids(host, host_glob(host, "/proc/[0-9]*"));
}

struct id_list host_threads(struct host *host, int32_t pid)
{
	return as_ids(host, host_glob(host, "/proc/%d/task/[0-9]*", pid));
}

const char *host_task_field(struct host *host, int32_t tid, const char *key)
{
	return host_field(host, host_text(host, "/proc/%d/status", tid), key);
}

bool host_task_runs(const struct host *host, int32_t tid)
{
	AUTO(host_free) struct host brief = host_for_a_moment(host);
	return !strchr("ZX", *host_task_field(&brief, tid, "State"));
}
