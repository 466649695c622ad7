#include <dwarf.h>

#include "base/numbers.h"
#include "unwind/cfi.h"

enum { ENCODING_FORMAT = 0x0f, SORTED_PAIR_SIZE = 8 };

static uint64_t read_number(struct cursor *in, uint8_t encoding, uint8_t address_size)
{
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
		return cursor_word(in, address_size);
	case DW_EH_PE_uleb128:
		return cursor_uleb128(in);
	case DW_EH_PE_sleb128:
		return cursor_sleb128(in);
	case DW_EH_PE_udata2:
		return cursor_u16(in);
	case DW_EH_PE_sdata2:
		return extend_sign(cursor_u16(in), 16);
	case DW_EH_PE_udata4:
		return cursor_u32(in);
	case DW_EH_PE_sdata4:
		return extend_sign(cursor_u32(in), 32);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(in);
	default:
		cursor_abandon(in);
		return 0;
	}
}

/* Code addresses are absolute or relative to their own place; no Linux tool chain uses the other bases. */
static uint64_t read_address(const struct unwind_section *section, struct cursor *in, uint8_t encoding,
			     uint8_t address_size)
{
	uint64_t place = section->address + (uint64_t)(in->at - section->bytes.data);
	uint64_t number = read_number(in, encoding, address_size);
	uint8_t base = encoding & (uint8_t)~ENCODING_FORMAT;
	if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel)
		cursor_abandon(in);
	return cut_to_word(base == DW_EH_PE_pcrel ? place + number : number, address_size);
}

uint64_t cfi_read_address(const struct cfi_table *table, const struct cfi_entry *entry, struct cursor *in)
{
	return read_address(&table->section, in, entry->pointer_encoding, entry->address_size);
}

/* What both kinds of entry start with. */
struct entry_head {
	struct cursor body;
	bool is_common, is_terminator;
	uint64_t common_offset, next_offset;
};

static bool read_head(const struct cfi_table *table, uint64_t offset, struct entry_head *head)
{
	struct cursor in = cursor_over(table->section.bytes, table->section.big_endian);
	cursor_seek(&in, offset);
	uint64_t length = cursor_u32(&in);
	bool is_long = length == UINT32_MAX;
	if (is_long)
		length = cursor_u64(&in);
	uint64_t id_offset = cursor_position(&in);
	*head = (struct entry_head){ .body = cursor_slice(&in, length), .is_terminator = length == 0 };
	head->next_offset = cursor_position(&in);

	uint32_t id_size = is_long && table->is_debug_frame ? 8 : 4;
	uint64_t id = cursor_word(&head->body, id_size);
	head->is_common = id == (table->is_debug_frame ? cut_to_word(UINT64_MAX, id_size) : 0);
	head->common_offset = table->is_debug_frame ? id : id_offset - id;
	return !cursor_overran(&in);
}

static bool read_augmentation(struct cursor *in, const char *letters, struct cfi_entry *entry)
{
	entry->has_augmentation_data = *letters == 'z';
	struct cursor data = cursor_slice(in, entry->has_augmentation_data ? cursor_uleb128(in) : 0);
	for (letters += entry->has_augmentation_data; *letters; letters++) {
		switch (*letters) {
		case 'R':
			entry->pointer_encoding = cursor_u8(&data);
			break;
		case 'P':
			read_number(&data, cursor_u8(&data), entry->address_size);
			break;
		case 'L':
			cursor_u8(&data);
			break;
		case 'S':
			entry->is_signal_frame = true;
			break;
		case 'B': /* arm64: signed with the second key */
		case 'G': /* arm64: a tagged frame */
			break;
		default:
			return entry->has_augmentation_data && !cursor_overran(&data);
		}
	}
	return !cursor_overran(&data);
}

static bool read_common(const struct cfi_table *table, uint64_t offset, struct cfi_entry *entry)
{
	struct entry_head head;
	if (!read_head(table, offset, &head) || !head.is_common)
		return false;
	struct cursor *in = &head.body;
	*entry = (struct cfi_entry){ .address_size = table->section.address_size };
	uint8_t version = cursor_u8(in);
	const char *augmentation = cursor_cstring(in);
	if (version == 4) {
		entry->address_size = cursor_u8(in);
		uint8_t segment_size = cursor_u8(in);
		if (segment_size || (entry->address_size != 4 && entry->address_size != 8))
			return false;
	} else if (version != 1 && version != 3) {
		return false;
	}
	entry->code_alignment = cursor_uleb128(in);
	entry->data_alignment = cursor_sleb128(in);
	entry->return_register = version == 1 ? cursor_u8(in) : cursor_uleb128(in);
	bool understood = read_augmentation(in, augmentation, entry);
	entry->common_program = *in;
	return understood && !cursor_overran(in);
}

static bool read_entry(const struct cfi_table *table, struct entry_head head, struct cfi_entry *entry)
{
	if (head.is_common || !read_common(table, head.common_offset, entry))
		return false;
	struct cursor *in = &head.body;
	entry->start = cfi_read_address(table, entry, in);
	entry->size = read_number(in, entry->pointer_encoding, entry->address_size);
	if (entry->has_augmentation_data)
		cursor_skip(in, cursor_uleb128(in));
	entry->program = *in;
	return !cursor_overran(in);
}

static int compare_starts(const void *left, const void *right)
{
	const struct cfi_start *a = left, *b = right;
	return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->offset, b->offset);
}

static bool index_entries(struct cfi_table *table)
{
	struct entry_head head;
	for (uint64_t offset = 0; offset < table->section.bytes.size; offset = head.next_offset) {
		if (!read_head(table, offset, &head)) {
			table->damaged = true;
			break;
		}
		if (head.is_terminator && !table->is_debug_frame)
			break;
		if (head.is_terminator || head.is_common)
			continue;
		struct cfi_entry entry;
		if (!read_entry(table, head, &entry)) {
			table->damaged = true;
			continue;
		}
		/* A linker leaves the entries of discarded functions at address 0. */
		if (entry.start && entry.size && !vec_append(&table->starts, (struct cfi_start){ entry.start, offset }))
			return false;
	}
	vec_sort(&table->starts, compare_starts);
	return true;
}

struct frame_header {
	uint64_t frame_address;
	struct span sorted;
};

static struct frame_header read_frame_header(const struct unwind_section *section)
{
	struct frame_header header = { 0 };
	struct cursor in = cursor_over(section->bytes, section->big_endian);
	if (cursor_u8(&in) != 1)
		return header;
	uint8_t address_encoding = cursor_u8(&in), count_encoding = cursor_u8(&in), pair_encoding = cursor_u8(&in);
	uint64_t address = read_address(section, &in, address_encoding, section->address_size);
	header.frame_address = cursor_overran(&in) ? 0 : address;
	uint64_t count = read_number(&in, count_encoding, section->address_size);
	if (pair_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && count <= cursor_left(&in) / SORTED_PAIR_SIZE)
		header.sorted = cursor_bytes(&in, count * SORTED_PAIR_SIZE);
	return header;
}

uint64_t cfi_header_frame_address(struct unwind_section header)
{
	return read_frame_header(&header).frame_address;
}

bool cfi_table_from_eh_frame(struct cfi_table *table, struct unwind_section section, struct unwind_section header)
{
	*table = (struct cfi_table){
		.section = section,
		.sorted = read_frame_header(&header).sorted,
		.sorted_base = header.address,
	};
	return table->sorted.size || index_entries(table);
}

bool cfi_table_from_debug_frame(struct cfi_table *table, struct unwind_section section)
{
	*table = (struct cfi_table){ .section = section, .is_debug_frame = true };
	return index_entries(table);
}

void cfi_table_free(struct cfi_table *table)
{
	vec_free(&table->starts);
}

static struct cfi_start start_at(const struct cfi_table *table, size_t index)
{
	if (!table->sorted.size)
		return table->starts.items[index];
	struct cursor in = cursor_over(table->sorted, table->section.big_endian);
	cursor_skip(&in, index * SORTED_PAIR_SIZE);
	uint64_t address = table->sorted_base + extend_sign(cursor_u32(&in), 32);
	uint64_t entry_address = table->sorted_base + extend_sign(cursor_u32(&in), 32);
	return (struct cfi_start){ cut_to_word(address, table->section.address_size),
				   entry_address - table->section.address };
}

size_t cfi_table_count(const struct cfi_table *table)
{
	return table->sorted.size ? table->sorted.size / SORTED_PAIR_SIZE : table->starts.count;
}

uint64_t cfi_table_start(const struct cfi_table *table, size_t index)
{
	return start_at(table, index).address;
}

enum table_result cfi_table_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry)
{
	size_t low = 0, high = cfi_table_count(table);
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (start_at(table, middle).address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	/* A linker's index also lists empty functions, which share their address with the next one. */
	while (low--) {
		struct entry_head head;
		if (!read_head(table, start_at(table, low).offset, &head) || !read_entry(table, head, entry))
			return TABLE_BROKEN;
		if (address - entry->start < entry->size)
			return TABLE_FOUND;
		if (entry->size)
			break;
	}
	return table->damaged ? TABLE_BROKEN : TABLE_NO_ENTRY;
}
