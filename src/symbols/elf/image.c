#include "symbols/elf/image.h"

#include "base/arena.h"
#include "base/io.h"
#include "base/once.h"
#include "base/pages.h"
#include "symbols/files.h"

enum { MAX_HEADERS = 1 << 20, MAX_NOTES_SIZE = 1 << 16, GNU_ZLIB_HEADER_SIZE = 12 };
/* No stream of zlib or zstd can expand more, so a claim of more is damage. */
enum { MAX_COMPRESSION_RATIO = 32768 };

struct kept_bytes {
	struct once once;
	struct blob blob;
};

/* Unless held, a file is opened for each read, since a recording may name more binaries than a process may hold open.
 */
struct image_source {
	struct stat status;
	struct blob memory; /* the whole image, if it is not a file */
	uint64_t size;
	bool held;
	int fd; /* if it is held */
	struct notes *notes;
	atomic_bool failed;
	struct kept_bytes *sections, *segments;
	struct arena arena;
};

struct header_table {
	uint64_t offset, count;
	uint16_t entry_size;
};

/* Notes errno as the cause, and gives false. */
static bool note_failure(const struct image *image)
{
	int cause = errno;
	if (!atomic_exchange(&image->source->failed, true) || is_exhaustion(cause))
		notes_unreadable(image->source->notes, image->path);
	errno = cause;
	return false;
}

static bool note_change(const struct image *image)
{
	if (!atomic_exchange(&image->source->failed, true))
		notes_add(image->source->notes, NOTE_DAMAGE,
			  "%s changed while it was being read, so some of its symbols, lines or callers are missing",
			  image->path);
	return false;
}

static void *allocated(const struct image *image, void *memory)
{
	if (!memory) {
		errno = ENOMEM;
		note_failure(image);
	}
	return memory;
}

static bool holds_range(const struct image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->source->size && size <= MIN(image->source->size - offset, MAX_UNPACKED_SIZE);
}

static bool read_range(const struct image *image, uint64_t offset, uint64_t size, uint8_t *buffer)
{
	struct image_source *source = image->source;
	if (!holds_range(image, offset, size))
		return false;
	if (source->memory.data) {
		memcpy(buffer, source->memory.data + offset, (size_t)size);
		return true;
	}
	struct stat status;
	AUTO_CLOSE int opened = source->held ? -1 : open_regular_file(image->path, &status);
	int fd = source->held ? source->fd : opened;
	int64_t count = fd < 0 ? -1 : read_fully_at(fd, buffer, (size_t)size, offset);
	if (count < 0)
		return is_absence(errno) ? note_change(image) : note_failure(image);
	return (count == (int64_t)size && fstat(fd, &status) == 0 && is_unchanged(&source->status, &status)) ||
	       note_change(image);
}

bool image_has_failed(const struct image *image)
{
	return image->source->failed;
}

static struct blob copy_range(const struct image *image, uint64_t offset, uint64_t size)
{
	AUTO_FREE uint8_t *data =
		holds_range(image, offset, size) ? allocated(image, with_huge_pages(malloc((size_t)size + 1))) : NULL;
	if (!data || !read_range(image, offset, size, data))
		return (struct blob){ 0 };
	data[size] = '\0';
	return (struct blob){ TAKE(data), (size_t)size };
}

/* The size of the header before a section's compressed data, or 0 if it is not compressed. */
static size_t compression_header_size(const struct image *image, const struct image_section *section)
{
	if (section->flags & SHF_COMPRESSED)
		return image->wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
	return starts_with(section->name, ".zdebug_") ? GNU_ZLIB_HEADER_SIZE : 0;
}

size_t image_section_size(const struct image *image, const struct image_section *section)
{
	if (section->type == SHT_NOBITS || !holds_range(image, section->offset, section->size))
		return 0;
	uint8_t header[sizeof(Elf64_Chdr)];
	size_t header_size = compression_header_size(image, section);
	if (!header_size)
		return (size_t)section->size;
	if (section->size < header_size || !read_range(image, section->offset, header_size, header))
		return 0;
	bool standard = section->flags & SHF_COMPRESSED;
	struct cursor in = cursor_over((struct span){ header, header_size }, !standard || image->big_endian);
	cursor_skip(&in, standard && image->wide ? 8 : 4);
	uint64_t size = standard ? image_word(image, &in) : cursor_u64(&in);
	return size <= MIN(MAX_UNPACKED_SIZE, section->size * MAX_COMPRESSION_RATIO) ? (size_t)size : 0;
}

bool image_copy_section(const struct image *image, const struct image_section *section, uint8_t *buffer, size_t size)
{
	size_t header_size = compression_header_size(image, section);
	if (!header_size)
		return read_range(image, section->offset, size, buffer);
	AUTO_BLOB struct blob packed = copy_range(image, section->offset + header_size, section->size - header_size);
	return packed.data &&
	       (unpack_into(blob_span(packed), buffer, size) || (errno == ENOMEM && note_failure(image)));
}

static struct blob read_section(const struct image *image, const struct image_section *section)
{
	size_t size = image_section_size(image, section);
	AUTO_FREE uint8_t *data = size ? allocated(image, with_huge_pages(malloc(size + 1))) : NULL;
	if (!data || !image_copy_section(image, section, data, size))
		return (struct blob){ 0 };
	data[size] = '\0';
	return (struct blob){ TAKE(data), size };
}

struct span image_section_bytes(struct image *image, const struct image_section *section)
{
	if (!section)
		return (struct span){ 0 };
	struct kept_bytes *kept = &image->source->sections[section - image->sections];
	if (once_begin(&kept->once)) {
		kept->blob = read_section(image, section);
		once_end(&kept->once);
	}
	return blob_span(kept->blob);
}

struct span image_borrow_section(struct image *image, const struct image_section *section, struct blob *copy)
{
	if (!section || once_done(&image->source->sections[section - image->sections].once))
		return image_section_bytes(image, section);
	*copy = read_section(image, section);
	return blob_span(*copy);
}

static struct span segment_bytes(struct image *image, uint32_t index)
{
	struct kept_bytes *kept = &image->source->segments[index];
	if (once_begin(&kept->once)) {
		kept->blob = copy_range(image, image->segments[index].offset, image->segments[index].file_size);
		once_end(&kept->once);
	}
	return blob_span(kept->blob);
}

static struct span bytes_from(struct span bytes, uint64_t start)
{
	return start < bytes.size ? (struct span){ bytes.data + start, bytes.size - (size_t)start }
				  : (struct span){ 0 };
}

struct span image_bytes_at(struct image *image, uint64_t address)
{
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct image_section *section = &image->sections[i];
		if (section->flags & SHF_ALLOC && section->type != SHT_NOBITS &&
		    address - section->address < section->size)
			return bytes_from(image_section_bytes(image, section), address - section->address);
	}
	for (uint32_t i = 0; !image->section_count && i < image->segment_count; i++) {
		const struct image_segment *segment = &image->segments[i];
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return bytes_from(segment_bytes(image, i), address - segment->address);
	}
	return (struct span){ 0 };
}

bool image_peek(const struct image *image, uint64_t address, uint8_t *bytes, size_t size)
{
	uint64_t offset;
	return image_address_to_offset(image, address, &offset) && read_range(image, offset, size, bytes);
}

const struct image_section *image_find_section(const struct image *image, const char *name)
{
	for (uint32_t i = 0; i < image->section_count; i++) {
		const struct image_section *section = &image->sections[i];
		bool old_compressed =
			starts_with(section->name, ".zdebug_") && *name && same_text(section->name + 2, name + 1);
		if (section->type != SHT_NOBITS && (old_compressed || same_text(section->name, name)))
			return section;
	}
	return NULL;
}

bool image_offset_to_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	bool found = image->type == ET_REL;
	*address = offset;
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct image_segment *segment = &image->segments[i];
		uint64_t within = offset - segment->offset;
		if (segment->type != PT_LOAD || within >= MAX(segment->file_size, segment->memory_size))
			continue;
		*address = segment->address + within;
		found = true;
		/* The zeroed tail of a segment has no bytes in the file, so it counts only if no other segment does. */
		if (within < segment->file_size)
			break;
	}
	return found;
}

bool image_address_to_offset(const struct image *image, uint64_t address, uint64_t *offset)
{
	for (uint32_t i = 0; i < image->segment_count; i++) {
		const struct image_segment *segment = &image->segments[i];
		if (segment->type == PT_LOAD &&
		    address - segment->address < MAX(segment->file_size, segment->memory_size)) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	*offset = address;
	return image->type == ET_REL;
}

struct build_id build_id_in_notes(struct cursor notes)
{
	while (cursor_left(&notes)) {
		uint32_t name_size = cursor_u32(&notes), size = cursor_u32(&notes), type = cursor_u32(&notes);
		struct span name = cursor_bytes(&notes, round_up(name_size, 4));
		struct span content = cursor_bytes(&notes, size);
		if (!cursor_overran(&notes) && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
		    memcmp(name.data, ELF_NOTE_GNU, name_size) == 0)
			return build_id_from(content);
		cursor_skip(&notes, round_up(size, 4) - size);
	}
	return (struct build_id){ 0 };
}

static void look_for_build_id(struct image *image, uint64_t offset, uint64_t size)
{
	if (image->build_id.size)
		return;
	AUTO_BLOB struct blob notes = copy_range(image, offset, MIN(size, MAX_NOTES_SIZE));
	image->build_id = build_id_in_notes(image_cursor(image, blob_span(notes)));
}

static void read_build_id(struct image *image)
{
	for (uint32_t i = 0; i < image->section_count; i++)
		if (image->sections[i].type == SHT_NOTE)
			look_for_build_id(image, image->sections[i].offset, image->sections[i].size);
	for (uint32_t i = 0; !image->section_count && i < image->segment_count; i++)
		if (image->segments[i].type == PT_NOTE)
			look_for_build_id(image, image->segments[i].offset, image->segments[i].file_size);
}

/* Gives the offset of the section's name. */
static uint32_t parse_section(const struct image *image, struct cursor in, struct image_section *section)
{
	uint32_t name = cursor_u32(&in);
	section->name = "";
	section->type = cursor_u32(&in);
	section->flags = image_word(image, &in);
	section->address = image_word(image, &in);
	section->offset = image_word(image, &in);
	section->size = image_word(image, &in);
	section->link = cursor_u32(&in);
	section->info = cursor_u32(&in);
	section->alignment = image_word(image, &in);
	section->entry_size = image_word(image, &in);
	if (image->type == ET_REL && section->flags & SHF_ALLOC)
		section->address = section->offset;
	return name;
}

static struct image_segment parse_segment(const struct image *image, struct cursor in)
{
	struct image_segment segment = { .type = cursor_u32(&in) };
	if (image->wide)
		segment.flags = cursor_u32(&in);
	segment.offset = image_word(image, &in);
	segment.address = image_word(image, &in);
	image_word(image, &in);
	segment.file_size = image_word(image, &in);
	segment.memory_size = image_word(image, &in);
	if (!image->wide)
		segment.flags = cursor_u32(&in);
	return segment;
}

static struct blob copy_table(const struct image *image, struct header_table table)
{
	if (!table.offset || !table.count || !table.entry_size || table.count > MAX_HEADERS)
		return (struct blob){ 0 };
	return copy_range(image, table.offset, table.count * table.entry_size);
}

static void read_segments(struct image *image, struct header_table table)
{
	struct image_source *source = image->source;
	AUTO_BLOB struct blob bytes = copy_table(image, table);
	if (!bytes.data ||
	    !(image->segments = allocated(image, arena_array(&source->arena, struct image_segment, table.count))) ||
	    !(source->segments = allocated(image, arena_array(&source->arena, struct kept_bytes, table.count))))
		return;
	struct cursor in = image_cursor(image, blob_span(bytes));
	while (cursor_left(&in))
		image->segments[image->segment_count++] = parse_segment(image, cursor_slice(&in, table.entry_size));
}

static void read_sections(struct image *image, struct header_table table, uint32_t names_index)
{
	/* Numbers too large for the file's header stand in the first section's. */
	if (!table.count || names_index == SHN_XINDEX) {
		AUTO_BLOB struct blob bytes =
			copy_table(image, (struct header_table){ table.offset, 1, table.entry_size });
		struct image_section first;
		parse_section(image, image_cursor(image, blob_span(bytes)), &first);
		table.count = table.count ? table.count : first.size;
		names_index = names_index == SHN_XINDEX ? first.link : names_index;
	}
	struct image_source *source = image->source;
	AUTO_BLOB struct blob bytes = copy_table(image, table);
	AUTO_FREE uint32_t *name_offsets =
		bytes.data ? allocated(image, calloc(table.count, sizeof *name_offsets)) : NULL;
	if (!name_offsets ||
	    !(image->sections = allocated(image, arena_array(&source->arena, struct image_section, table.count))) ||
	    !(source->sections = allocated(image, arena_array(&source->arena, struct kept_bytes, table.count))))
		return;
	image->section_count = (uint32_t)table.count;
	struct cursor in = image_cursor(image, blob_span(bytes));
	for (uint32_t i = 0; i < image->section_count; i++)
		name_offsets[i] = parse_section(image, cursor_slice(&in, table.entry_size), &image->sections[i]);
	struct span names = image_section_bytes(image, image_section_at(image, names_index));
	for (uint32_t i = 0; i < image->section_count; i++)
		image->sections[i].name = section_string(names, name_offsets[i]);
}

static bool read_headers(struct image *image)
{
	uint8_t header[sizeof(Elf64_Ehdr)];
	if (!read_range(image, 0, sizeof header, header) || memcmp(header, ELFMAG, SELFMAG) != 0)
		return false;
	image->wide = header[EI_CLASS] == ELFCLASS64;
	image->big_endian = header[EI_DATA] == ELFDATA2MSB;

	struct cursor in = image_cursor(image, (struct span){ header + EI_NIDENT, sizeof header - EI_NIDENT });
	image->type = cursor_u16(&in);
	image->machine = cursor_u16(&in);
	cursor_u32(&in);
	image_word(image, &in);
	struct header_table segments = { .offset = image_word(image, &in) };
	struct header_table sections = { .offset = image_word(image, &in) };
	image->flags = cursor_u32(&in);
	cursor_u16(&in);
	segments.entry_size = cursor_u16(&in);
	segments.count = cursor_u16(&in);
	sections.entry_size = cursor_u16(&in);
	sections.count = cursor_u16(&in);

	read_segments(image, segments);
	read_sections(image, sections, cursor_u16(&in));
	read_build_id(image);
	return true;
}

static struct image *image_from(const char *path, struct image_source source)
{
	struct image *image = calloc(1, sizeof *image + sizeof source);
	if (!image) {
		free(source.memory.data);
		if (source.held)
			close(source.fd);
		return NULL;
	}
	image->source = memcpy(image + 1, &source, sizeof source);
	image->path = arena_string(&image->source->arena, path);
	if (image->path && read_headers(image))
		return image;
	int cause = image->path ? ENOEXEC : ENOMEM;
	image_close(image);
	errno = cause;
	return NULL;
}

struct image *image_adopt(const char *name, uint8_t *bytes, size_t size, struct notes *notes)
{
	return bytes ? image_from(name,
				  (struct image_source){ .memory = { bytes, size }, .size = size, .notes = notes })
		     : NULL;
}

static struct image *open_file(const char *path, bool held, struct notes *notes)
{
	struct stat status;
	int fd = open_regular_file(path, &status);
	if (fd < 0)
		return NULL;
	if (!held)
		close(fd);
	return image_from(
		path,
		(struct image_source){
			.status = status, .size = (uint64_t)status.st_size, .held = held, .fd = fd, .notes = notes });
}

struct image *image_open_held(const char *path, struct notes *notes)
{
	return open_file(path, true, notes);
}

struct image *image_open(const char *path, struct notes *notes)
{
	struct image *image = open_file(path, false, notes);
	if (image || errno != ENOEXEC || !strstr(path, ".ko."))
		return image;
	AUTO_BLOB struct blob packed = read_regular_file(path);
	struct blob module = packed.data ? unpack(blob_span(packed)) : packed;
	return image_adopt(path, module.data, module.size, notes);
}

const struct stat *image_status(const struct image *image)
{
	return &image->source->status;
}

bool image_as_cached_file(struct image *image, struct cached_file *file)
{
	struct image_source *source = image->source;
	struct stat now;
	if (!source->memory.data && !source->held)
		source->held = (source->fd = open_regular_file(image->path, &now)) >= 0;
	file->bytes = source->memory.data;
	file->fd = source->fd;
	file->size = source->size;
	return file->bytes || (source->held && fstat(source->fd, &now) == 0 && is_unchanged(&source->status, &now));
}

void image_close(struct image *image)
{
	if (!image)
		return;
	struct image_source *source = image->source;
	for (uint32_t i = 0; i < image->section_count; i++)
		free(source->sections[i].blob.data);
	for (uint32_t i = 0; i < image->segment_count; i++)
		free(source->segments[i].blob.data);
	free(source->memory.data);
	if (source->held)
		close(source->fd);
	arena_free(&source->arena);
	free(image);
}
