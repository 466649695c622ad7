#include "live/record/kcore.h"

#include <fcntl.h>
#include <link.h>

#include "base/io.h"
#include "symbols/elf/image.h"
#include "symbols/kernel/running_kernel.h"

#define FOLDER "kcore_dir/"

static const char *kcore_path(struct host *host)
{
	return arena_printf(&host->arena, "%s/proc/kcore", host->root) ?: "";
}

enum sift_status check_kcore(struct host *host, struct sift_error *err)
{
	AUTO_CLOSE int fd = open(kcore_path(host), O_RDONLY | O_CLOEXEC);
	return fd >= 0 ? SIFT_OK
		       : fail(err, SIFT_IO,
			      "--kcore cannot read /proc/kcore (%m): that takes CAP_SYS_RAWIO, and a kernel that is "
			      "not locked down");
}

static enum sift_status put_file(const struct destination *destination, const char *name, struct span bytes,
				 struct sift_error *err)
{
	AUTO_CLOSE int fd = destination_add_file(destination, name);
	return fd >= 0 && write_fully(fd, bytes.data, bytes.size)
		       ? SIFT_OK
		       : fail(err, SIFT_IO, "cannot write %s/%s: %m", destination->path, name);
}

/* A module's size counts its data too, which must stay out of the copy. */
static uint64_t end_of_code(const struct kernel_part *part)
{
	uint64_t last = part->start;
	const char *line = (const char *)part->kallsyms.data, *end = line + part->kallsyms.size;
	for (const char *next; !part->first_symbol && line && (next = memchr(line, '\n', (size_t)(end - line)));
	     line = next + 1) {
		char *type;
		uint64_t address = strtoull(line, &type, 16);
		last = type + 1 < next && strchr("tT", type[1]) && address < part->end ? MAX(last, address) : last;
	}
	return part->first_symbol ? part->end : MIN(part->end, last + (uint64_t)getpagesize());
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct range *)a)->first, ((const struct range *)b)->first);
}

/* Sorted, with none that overlap. */
static bool list_code(const struct running_kernel *kernel, struct ranges *code)
{
	vec_each(part, &kernel->parts)
		if (part->start && end_of_code(part) > part->start &&
		    !vec_append(code, (struct range){ part->start, end_of_code(part) - 1 }))
			return false;
	vec_each(program, &kernel->generated)
		if (program->length &&
		    !vec_append(code, (struct range){ program->address,
						      program->address + MIN(program->length, 1U << 16) - 1 }))
			return false;
	vec_sort(code, compare_ranges);
	size_t count = 0;
	vec_each(range, code) {
		if (count && range->first <= code->items[count - 1].last)
			code->items[count - 1].last = MAX(code->items[count - 1].last, range->last);
		else
			code->items[count++] = *range;
	}
	code->count = count;
	return true;
}

/* A core file with a segment for each range. */
static void pack_core(struct out *core, struct image *memory, const struct ranges *code)
{
	ElfW(Ehdr) header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32,
				HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
			      ET_CORE,
			      (uint16_t)memory->machine,
			      EV_CURRENT,
			      .e_phoff = sizeof header,
			      .e_ehsize = sizeof header,
			      .e_phentsize = sizeof(ElfW(Phdr)),
			      .e_phnum = (uint16_t)code->count };
	size_t offset = sizeof header + code->count * sizeof(ElfW(Phdr)), page = (size_t)getpagesize();
	out_bytes(core, &header, sizeof header);
	vec_each(range, code) {
		size_t size = (size_t)(range->last - range->first + 1);
		ElfW(Phdr) segment = { .p_type = PT_LOAD,
				       .p_flags = PF_R | PF_X,
				       .p_offset = offset,
				       .p_vaddr = (uintptr_t)range->first,
				       .p_filesz = size,
				       .p_memsz = size,
				       .p_align = 1 };
		out_bytes(core, &segment, sizeof segment);
		offset += size;
	}
	vec_each(range, code) {
		for (uint64_t address = range->first; address <= range->last && out_room(core, page);) {
			size_t size = (size_t)MIN(page - address % page, range->last - address + 1);
			if (!image_peek(memory, address, (uint8_t *)core->data + core->size, size))
				memset(core->data + core->size, 0, size);
			core->size += size;
			address += size;
		}
	}
}

static enum sift_status copy_types(struct host *host, const struct destination *destination, struct sift_error *err)
{
	struct name_list names = host_glob(host, "/sys/kernel/btf/*");
	if (names.count)
		mkdirat(destination->folder, FOLDER "btf", S_IRWXU);
	for (size_t i = 0; i < names.count; i++)
		TRY(put_file(destination, arena_printf(&host->arena, FOLDER "btf/%s", names.names[i]) ?: "",
			     host_bytes(host, "/sys/kernel/btf/%s", names.names[i]), err));
	return SIFT_OK;
}

enum sift_status copy_kcore(struct host *host, const struct destination *destination, struct notes *notes,
			    struct sift_error *err)
{
	AUTO(running_kernel_free) struct running_kernel kernel = { 0 };
	AUTO_VEC struct ranges code = { 0 };
	AUTO(out_free) struct out core = { 0 };
	TRY(running_kernel_read(&kernel, host->root, err));
	TRY_ALLOC(list_code(&kernel, &code), err);
	struct image *memory = image_open_held(kcore_path(host), notes);
	if (!memory)
		return fail(err, SIFT_IO, "cannot read /proc/kcore");
	pack_core(&core, memory, &code);
	image_close(memory);
	TRY_ALLOC(!core.failure, err);
	mkdirat(destination->folder, FOLDER, S_IRWXU);
	TRY(put_file(destination, FOLDER "kallsyms", (struct span){ kernel.kallsyms.data, kernel.kallsyms.size }, err));
	TRY(put_file(destination, FOLDER "modules", host_bytes(host, "/proc/modules"), err));
	TRY(put_file(destination, FOLDER "kcore", (struct span){ (const uint8_t *)core.data, core.size }, err));
	return copy_types(host, destination, err);
}
