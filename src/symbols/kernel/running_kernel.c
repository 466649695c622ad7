#include "symbols/kernel/running_kernel.h"

#include <limits.h>
#include <stdio.h>

#include "symbols/elf/image.h"
#include "symbols/files.h"

static struct blob read_under(const char *root, const char *path)
{
	char whole[PATH_MAX];
	snprintf(whole, sizeof whole, "%s%s", root, path);
	return read_regular_file(whole);
}

static struct build_id build_id_from_notes(const char *root, const char *path)
{
	AUTO_BLOB struct blob notes = read_under(root, path);
	return build_id_in_notes(cursor_over(blob_span(notes), HOST_BIG_ENDIAN));
}

struct build_id running_kernel_build_id(const char *root)
{
	return build_id_from_notes(root, "/sys/kernel/notes");
}

struct build_id running_module_build_id(const char *root, const char *name)
{
	char path[PATH_MAX];
	if (name[0] != '[' || strchr(name, '/'))
		return (struct build_id){ 0 };
	snprintf(path, sizeof path, "/sys/module/%.*s/notes/.note.gnu.build-id", (int)strcspn(name + 1, "]"), name + 1);
	return build_id_from_notes(root, path);
}

/* A line of /proc/modules is the name, the size, three more fields and the address. */
static bool add_module(struct running_kernel *kernel, char *line)
{
	const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;
	if (!address)
		return true;
	struct kernel_part module = { arena_printf(&kernel->arena, "[%s]", name),
				      .start = strtoull(address, NULL, 16) };
	module.end = module.start ? module.start + strtoull(line, NULL, 10) : 0;
	return module.name && vec_append(&kernel->parts, module);
}

enum sift_status running_kernel_read_modules(struct running_kernel *kernel, const char *root, struct sift_error *err)
{
	AUTO_BLOB struct blob modules = read_under(root, "/proc/modules");
	struct line_reader lines = lines_of(modules);
	for (char *line; (line = next_line(&lines));)
		TRY_ALLOC(add_module(kernel, line), err);
	return SIFT_OK;
}

static bool line_ends_with(struct span line, const char *end)
{
	size_t length = strlen(end);
	return line.size >= length && memcmp(line.data + line.size - length, end, length) == 0;
}

static void take_kernel_line(struct kernel_part *text, struct span line)
{
	bool is_text = line_ends_with(line, " _text\n");
	if (is_text || (!text->start && line_ends_with(line, " _stext\n"))) {
		text->start = strtoull((const char *)line.data, NULL, 16);
		text->first_symbol = is_text ? "_text" : "_stext";
	} else if (line_ends_with(line, " _etext\n")) {
		text->end = strtoull((const char *)line.data, NULL, 16);
	}
}

/* ADDRESS TYPE NAME, a tab and the owner in brackets. */
static bool take_owned_line(struct running_kernel *kernel, struct span line, const char *tab, struct kernel_part **last)
{
	const char *text = (const char *)line.data, *owner = tab + 1;
	if (starts_with(owner, "[bpf]") || starts_with(owner, "[__builtin__")) {
		const char *name = (const char *)memrchr(text, ' ', (size_t)(tab - text)) ?: text;
		struct ksymbol_record code = {
			strtoull(text, NULL, 16), .kind = owner[1] == 'b' ? KSYMBOL_BPF : KSYMBOL_OUT_OF_LINE,
			.name = arena_printf(&kernel->arena, "%.*s", (int)(tab - name - 1), name + 1)
		};
		return code.name && (!code.address || vec_append(&kernel->generated, code));
	}
	for (size_t i = 0; i < kernel->parts.count && !starts_with(owner, (*last)->name); i++)
		*last = &kernel->parts.items[i];
	if (!starts_with(owner, (*last)->name))
		return true;
	struct span *lines = &(*last)->kallsyms;
	lines->data = lines->data ?: line.data;
	lines->size = (size_t)(line.data + line.size - lines->data);
	return true;
}

static bool split_kallsyms(struct running_kernel *kernel)
{
	struct kernel_part *last = kernel->parts.items;
	const uint8_t *end = kernel->kallsyms.data + kernel->kallsyms.size;
	for (const uint8_t *at = kernel->kallsyms.data, *newline;
	     at && (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
		struct span line = { at, (size_t)(newline + 1 - at) };
		const char *tab = memchr(line.data, '\t', line.size);
		if (!tab)
			take_kernel_line(kernel->parts.items, line);
		else if (!take_owned_line(kernel, line, tab, &last))
			return false;
	}
	return true;
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(((const struct ksymbol_record *)left)->address, ((const struct ksymbol_record *)right)->address);
}

static void bound_generated_code(struct running_kernel *kernel)
{
	enum { LONGEST = 1 << 20 };
	vec_sort(&kernel->generated, compare_addresses);
	vec_each(code, &kernel->generated) {
		uint64_t length =
			code == &vec_last(&kernel->generated) ? LONGEST : MIN(code[1].address - code->address, LONGEST);
		vec_each(part, &kernel->parts)
			length = part->start > code->address ? MIN(length, part->start - code->address) : length;
		code->length = (uint32_t)length;
	}
}

enum sift_status running_kernel_read(struct running_kernel *kernel, const char *root, struct sift_error *err)
{
	kernel->kallsyms = read_under(root, "/proc/kallsyms");
	struct kernel_part text = { KERNEL_NAME, running_kernel_build_id(root), .first_symbol = "_text",
				    .kallsyms = blob_span(kernel->kallsyms) };
	TRY_ALLOC(vec_append(&kernel->parts, text), err);
	TRY(running_kernel_read_modules(kernel, root, err));
	for (size_t i = 1; i < kernel->parts.count; i++)
		kernel->parts.items[i].build_id = running_module_build_id(root, kernel->parts.items[i].name);
	TRY_ALLOC(split_kallsyms(kernel), err);
	bound_generated_code(kernel);
	return SIFT_OK;
}

void running_kernel_free(struct running_kernel *kernel)
{
	vec_free(&kernel->parts);
	vec_free(&kernel->generated);
	free(kernel->kallsyms.data);
	arena_free(&kernel->arena);
}
