#include "support/made_host.h"

#include <errno.h>
#include <sys/mman.h>

#include "live/events/access_events.h"
#include "live/record/recorder.h"

/* The counter's values lie past all that is mapped. Each buffer holds 16 bytes before its end. */
enum { COUNTER_OFFSET = 64 * 1024 * 1024, BEFORE_END = 16 };

static struct made_host made;
static const struct plan *current_plan;

struct made_host *make_host(const char *machine)
{
	made = (struct made_host){ .root = temp_directory(), .machine = machine };
	host_file(CPU_DIRECTORY "/online", "0-1");
	host_file("/proc/sys/kernel/perf_event_paranoid", "2");
	host_file("/proc/kallsyms", "ffffffff81000000 T _text\nffffffff82000000 T _etext");
	return &made;
}

void host_file(const char *path, const char *text)
{
	write_text(temp_path(textf("%s%s", made.root + strlen(temp_path("")), path)), textf("%s\n", text));
}

void host_pmu_from(const char *name, uint32_t type, const char *const *files)
{
	host_file(textf(PMU_DIRECTORY "/%s/type", name), textf("%u", type));
	for (; *files; files += 2)
		host_file(textf(PMU_DIRECTORY "/%s/%s", name, files[0]), files[1]);
}

static void put_at(int fd, const void *bytes, size_t size, size_t offset)
{
	assert_int_equal(pwrite(fd, bytes, size, (off_t)offset), size);
}

static void fill_buffer(int fd, size_t start, size_t size, struct span bytes, __u64 *head, __u64 *tail)
{
	if (!bytes.size)
		return;
	*tail = size - BEFORE_END;
	*head = *tail + bytes.size;
	put_at(fd, bytes.data, BEFORE_END, start + size - BEFORE_END);
	put_at(fd, bytes.data + BEFORE_END, bytes.size - BEFORE_END, start);
}

static void fill_buffers(int fd)
{
	struct perf_event_mmap_page page = { .cap_user_time_zero = 1, .time_mult = 1 };
	size_t start = (size_t)getpagesize(), size = current_plan->ring_size;
	fill_buffer(fd, start, size, made.records, &page.data_head, &page.data_tail);
	fill_buffer(fd, start + size, current_plan->aux_size, made.trace, &page.aux_head, &page.aux_tail);
	put_at(fd, &page, sizeof page, 0);
}

static int open_event(uint8_t attr[ATTR_KNOWN_SIZE], int32_t pid, int32_t cpu, int group_fd, uint32_t flags)
{
	struct opening opening = { .pid = pid, .cpu = cpu, .group_fd = group_fd, .flags = flags, .output_fd = -1 };
	memcpy(opening.bytes, attr, ATTR_FIRST_SIZE);
	memcpy(opening.bytes, attr, opening.attr.size);
	int refusal = made.refusal ? made.refusal(&opening) : 0;
	if (refusal) {
		/* The recorder closes all and starts again. */
		made.count = 0;
		errno = refusal;
		return -1;
	}
	int fd = opening.fd = memfd_create("event", MFD_CLOEXEC);
	if (cpu < 0)
		return fd;
	assert_true(made.count < COUNT_OF(made.opened));
	made.opened[made.count++] = opening;
	const uint64_t value_and_id[] = { 0, made.count, 0 }, group_of_one[] = { 1, 0, made.count, 0 };
	if (opening.attr.read_format & PERF_FORMAT_GROUP)
		put_at(fd, group_of_one, sizeof group_of_one, COUNTER_OFFSET);
	else
		put_at(fd, value_and_id, sizeof value_and_id, COUNTER_OFFSET);
	lseek(fd, COUNTER_OFFSET, SEEK_SET);
	if (cpu == 0)
		fill_buffers(fd);
	return fd;
}

static int control(int fd, unsigned long request, uintptr_t argument)
{
	for (struct opening *opening = made.opened; opening < made.opened + made.count; opening++) {
		if (opening->fd == fd && request == PERF_EVENT_IOC_SET_OUTPUT)
			opening->output_fd = (int)argument;
		if (opening->fd == fd && request == PERF_EVENT_IOC_SET_FILTER)
			opening->filter = textf("%s", (const char *)argument);
		opening->enabled |= opening->fd == fd && request == PERF_EVENT_IOC_ENABLE;
	}
	return 0;
}

struct host as_host(void)
{
	return (struct host){ made.root, made.machine, arch_from_name(made.machine), open_event, control };
}

enum sift_status record_with(const char *event, struct live_options options)
{
	static char *const command[] = { "true", NULL };
	options.events.items = &event;
	options.events.count = event != NULL;
	options.command = options.command ?: command;
	options.command_line = command;
	options.no_cache = true;
	options.output = made.path = textf("%s/perf.data", temp_directory());
	made.count = 0;

	AUTO(host_free) struct host host = as_host();
	AUTO(notes_free) struct notes notes = NOTES_EMPTY;
	AUTO(plan_free) struct plan plan = { .options = &options, .host = &host, .notes = &notes };
	struct record_summary summary;
	struct sift_error err;
	current_plan = &plan;
	enum sift_status status = plan_make(&plan, &err);
	if (status == SIFT_OK)
		status = record(&plan, &summary, &err);
	current_plan = NULL;
	made.messages = textf("%s", status == SIFT_OK ? "" : err.message);
	vec_each(note, &notes.list)
		made.messages = textf("%s%s\n", made.messages, note->text);
	return status;
}

const char *registers_there(bool at_interrupt)
{
	AUTO(host_free) struct host host = as_host();
	AUTO(out_free) struct out names = { 0 };
	print_register_set(&names, &host, available_registers(&host, at_interrupt));
	return textf("%s", out_string(&names));
}

const char *access_events_there(bool loads, bool stores)
{
	AUTO(host_free) struct host host = as_host();
	const char *events;
	struct sift_error err;
	return textf("%s",
		     choose_access_events(&host, (struct access_request){ loads, stores }, &events, &err) == SIFT_OK
			     ? events
			     : err.message);
}
