#include "text/hex_dump.h"

enum {
	ROW_BYTES = 16,
	HALF_ROW_BYTES = ROW_BYTES / 2,
	DIGITS_COLUMN = 9,
	TEXT_COLUMN = DIGITS_COLUMN + 3 * ROW_BYTES + 2,
	ROW_WIDTH = TEXT_COLUMN + ROW_BYTES + 1,
};

#if defined(__x86_64__) || defined(__i386__)
#define SHUFFLES_BYTES __attribute__((target("ssse3")))
#define CAN_SHUFFLE_BYTES __builtin_cpu_supports("ssse3")
#elif defined(__aarch64__) || defined(__POWER8_VECTOR__)
#define SHUFFLES_BYTES
#define CAN_SHUFFLE_BYTES true
#else
#define SHUFFLES_BYTES
#define CAN_SHUFFLE_BYTES false
#endif

typedef int8_t lanes __attribute__((vector_size(ROW_BYTES)));
typedef uint8_t unsigned_lanes __attribute__((vector_size(ROW_BYTES)));

static const char hex_digits[] = "0123456789abcdef";

/* Adds a row that has its offset and is otherwise blank. The caller has made room. */
static inline char *start_row(struct out *out, size_t offset)
{
	char *row = out->data + out->size;
	out->size += ROW_WIDTH;
	memset(row, ' ', ROW_WIDTH);
	row[0] = '.';
	for (size_t digit = 0; digit < 4; digit++)
		row[6 - digit] = hex_digits[offset >> 4 * digit & 15];
	row[7] = ':';
	row[ROW_WIDTH - 1] = '\n';
	return row;
}

static void print_rows_from(struct out *out, struct span bytes, size_t offset)
{
	for (; offset < bytes.size && out_room(out, ROW_WIDTH); offset += ROW_BYTES) {
		char *row = start_row(out, offset);
		for (size_t i = 0; i < MIN(bytes.size - offset, ROW_BYTES); i++) {
			uint8_t byte = bytes.data[offset + i];
			row[DIGITS_COLUMN + 3 * i + 1] = hex_digits[byte >> 4];
			row[DIGITS_COLUMN + 3 * i + 2] = hex_digits[byte & 15];
			row[TEXT_COLUMN + i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
		}
	}
}

void print_hex_dump_portably(struct out *out, struct span bytes)
{
	print_rows_from(out, bytes, 0);
}

SHUFFLES_BYTES static inline lanes to_digits(lanes nibbles)
{
	return nibbles + '0' + ((nibbles > 9) & ('a' - '0' - 10));
}

/* Eight pairs of digits take 24 columns, each after a space. Two stores that overlap cover them. */
SHUFFLES_BYTES static inline void store_pairs(char *at, lanes pairs)
{
	lanes spaces = (lanes){ 0 } + ' ';
	lanes head = __builtin_shufflevector(pairs, spaces, 16, 0, 1, 16, 2, 3, 16, 4, 5, 16, 6, 7, 16, 8, 9, 16);
	lanes tail = __builtin_shufflevector(pairs, spaces, 5, 16, 6, 7, 16, 8, 9, 16, 10, 11, 16, 12, 13, 16, 14, 15);
	memcpy(at, &head, sizeof head);
	memcpy(at + HALF_ROW_BYTES, &tail, sizeof tail);
}

/* `count` is a whole row or half of one, and a constant once this is inlined. */
SHUFFLES_BYTES static inline __attribute__((always_inline)) void fill_row(char *row, const uint8_t *data, size_t count)
{
	lanes bytes = { 0 };
	memcpy(&bytes, data, count);
	lanes high = to_digits((lanes)((unsigned_lanes)bytes >> 4)), low = to_digits(bytes & 15);
	store_pairs(row + DIGITS_COLUMN,
		    __builtin_shufflevector(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
	if (count == ROW_BYTES)
		store_pairs(row + DIGITS_COLUMN + 3 * count / 2,
			    __builtin_shufflevector(high, low, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
						    31));
	lanes printable = (bytes >= ' ') & (bytes <= '~');
	lanes text = (bytes & printable) | ('.' & ~printable);
	memcpy(row + TEXT_COLUMN, &text, count);
}

SHUFFLES_BYTES static void print_with_vectors(struct out *out, struct span bytes)
{
	if (!out_room(out, (bytes.size / ROW_BYTES + 1) * ROW_WIDTH))
		return;
	size_t offset = 0;
	for (; bytes.size - offset >= ROW_BYTES; offset += ROW_BYTES)
		fill_row(start_row(out, offset), bytes.data + offset, ROW_BYTES);
	/* Nearly all records are a multiple of 8 bytes long. */
	if (bytes.size - offset == HALF_ROW_BYTES)
		fill_row(start_row(out, offset), bytes.data + offset, HALF_ROW_BYTES);
	else if (offset < bytes.size)
		print_rows_from(out, bytes, offset);
}

void print_hex_dump(struct out *out, struct span bytes)
{
	if (CAN_SHUFFLE_BYTES)
		print_with_vectors(out, bytes);
	else
		print_hex_dump_portably(out, bytes);
}

void print_packet_bytes(struct out *out, uint64_t offset, struct span bytes)
{
	char text[3 * MOST_PACKET_BYTES + 1];
	memset(text, ' ', sizeof text);
	for (size_t i = 0; i < bytes.size; i++) {
		text[3 * i + 1] = "0123456789abcdef"[bytes.data[i] >> 4];
		text[3 * i + 2] = "0123456789abcdef"[bytes.data[i] & 15];
	}
	out_text(out, ".  ");
	out_hex_zeros(out, offset, 8);
	out_text(out, ": ");
	out_bytes(out, text, sizeof text);
}
