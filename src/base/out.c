#include "base/out.h"

#include <endian.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/io.h"
#include "base/vec.h"

enum { DRAIN_SIZE = 64 * 1024, MOST_DIGITS = 20 };

static void pass_on(struct out *out, const char *data, size_t size)
{
	if (!out->failure && !write_fully(out->fd, data, size))
		out->failure = errno;
}

static void drain(struct out *out)
{
	pass_on(out, out->data, out->size);
	out->size = 0;
}

bool out_make_room(struct out *out, size_t size)
{
	if (out->drains)
		drain(out);
	if (out->failure)
		return false;
	/* One byte always stays free for the NUL of out_string(). */
	size_t wanted = MAX(out->size + size + 1, out->drains ? DRAIN_SIZE : 64);
	if (wanted > out->capacity && !vec_grow(&out->data, &out->capacity, wanted, 1))
		out->failure = ENOMEM;
	return !out->failure;
}

void out_repeat(struct out *out, char character, int64_t count)
{
	if (count > 0 && out_room(out, (size_t)count)) {
		memset(out->data + out->size, character, (size_t)count);
		out->size += (size_t)count;
	}
}

static void pad_before(struct out *out, size_t length, int32_t width)
{
	out_repeat(out, ' ', width - (int64_t)length);
}

static void pad_after(struct out *out, size_t length, int32_t width)
{
	out_repeat(out, ' ', -(int64_t)width - (int64_t)length);
}

static void put_padded(struct out *out, const char *text, size_t length, int32_t width)
{
	pad_before(out, length, width);
	out_bytes(out, text, length);
	pad_after(out, length, width);
}

void out_padded(struct out *out, const char *text, int32_t width)
{
	put_padded(out, text, strlen(text), width);
}

/* How many bytes at `text` form a control character: C0, DEL, or C1 as UTF-8 writes it. */
static size_t control_length(const char *text, size_t left)
{
	uint8_t byte = (uint8_t)text[0];
	if (byte < 0x20 || byte == 0x7f)
		return 1;
	return byte == 0xc2 && left > 1 && ((uint8_t)text[1] & 0xe0) == 0x80 ? 2 : 0;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Whether eight bytes are all printable ASCII: one below ' ' borrows, and one above '~' has or gets its top bit. */
static inline bool is_plain_word(const char *text)
{
	uint64_t word;
	memcpy(&word, text, sizeof word);
	return !((word | (word - EACH_BYTE(' ')) | (word + EACH_BYTE(1))) & EACH_BYTE(0x80));
}

static inline bool is_plain(const char *text, size_t size)
{
	if (size < sizeof(uint64_t)) {
		bool plain = true;
		for (size_t at = 0; at < size; at++)
			plain &= text[at] >= ' ' && text[at] <= '~';
		return plain;
	}
	for (size_t at = 0; at + sizeof(uint64_t) < size; at += sizeof(uint64_t))
		if (!is_plain_word(text + at))
			return false;
	return is_plain_word(text + size - sizeof(uint64_t));
}

static __attribute__((noinline)) void put_escaped(struct out *out, const char *name, size_t size)
{
	size_t plain = 0;
	for (size_t at = 0; at < size;) {
		size_t control = control_length(name + at, size - at);
		if (LIKELY(!control)) {
			at++;
			continue;
		}
		out_bytes(out, name + plain, at - plain);
		for (plain = at + control; at < plain; at++) {
			out_text(out, "\\x");
			out_hex_zeros(out, (uint8_t)name[at], 2);
		}
	}
	out_bytes(out, name + plain, size - plain);
}

void out_name_bytes(struct out *out, const char *name, size_t size)
{
	if (LIKELY(is_plain(name, size)))
		out_bytes(out, name, size);
	else
		put_escaped(out, name, size);
}

/* The length of the UTF-8 character at `text`, or 0 if it is cut, overlong, a surrogate or out of range. */
static size_t character_length(const uint8_t *text)
{
	static const uint32_t least[] = { [2] = 0x80, 0x800, 0x10000 };
	if (text[0] < 0x80)
		return 1;
	size_t length = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : text[0] >= 0xc0 ? 2 : 0;
	uint32_t code = text[0] & 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

void out_unicode_name(struct out *out, const char *name)
{
	const char *valid = name, *at = name;
	while (*at) {
		size_t length = character_length((const uint8_t *)at);
		if (LIKELY(length)) {
			at += length;
			continue;
		}
		out_name_bytes(out, valid, (size_t)(at - valid));
		out_text(out, "\\x");
		out_hex_zeros(out, (uint8_t)*at, 2);
		valid = ++at;
	}
	out_name_bytes(out, valid, (size_t)(at - valid));
}

size_t name_width(const char *name)
{
	size_t size = strlen(name), width = size;
	if (LIKELY(is_plain(name, size)))
		return width;
	for (size_t at = 0; at < size; at++)
		width += 3 * control_length(name + at, size - at);
	return width;
}

void out_name(struct out *out, const char *name, int32_t width)
{
	size_t length = width ? name_width(name) : 0;
	pad_before(out, length, width);
	out_name_bytes(out, name, strlen(name));
	pad_after(out, length, width);
}

static inline uint32_t decimal_length(uint64_t value)
{
	static const uint64_t powers[MOST_DIGITS] = { 0,
						      10U,
						      100U,
						      1000U,
						      10000U,
						      100000U,
						      1000000U,
						      10000000U,
						      100000000U,
						      1000000000U,
						      10000000000U,
						      100000000000U,
						      1000000000000U,
						      10000000000000U,
						      100000000000000U,
						      1000000000000000U,
						      10000000000000000U,
						      100000000000000000U,
						      1000000000000000000U,
						      10000000000000000000U };
	/* 1233 / 4096 is just below log10(2). */
	uint32_t guess = (uint32_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;
	return guess + (value >= powers[guess]);
}

/* Makes room for a number, fills its padding and gives the place after its last digit. */
static inline char *place_number(struct out *out, uint32_t length, int32_t width, char fill)
{
	size_t total = MAX(length, (uint32_t)abs(width));
	if (!out_room(out, total + MOST_DIGITS))
		return NULL;
	char *start = out->data + out->size;
	/* A fixed size compiles to two stores. */
	if (LIKELY(total <= MOST_DIGITS))
		memset(start, fill, MOST_DIGITS);
	else
		memset(start, fill, total);
	out->size += total;
	return start + (width < 0 ? length : total);
}

static inline char *put_decimal(char *end, uint64_t value)
{
#define TENS(tens) tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
	static const char pairs[] =
		TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");
	for (; value >= 100; value /= 100)
		memcpy(end -= 2, pairs + value % 100 * 2, 2);
	if (value >= 10)
		memcpy(end -= 2, pairs + value * 2, 2);
	else
		*--end = (char)('0' + value);
	return end;
}

static inline __attribute__((always_inline)) void put_unsigned(struct out *out, uint64_t value, int32_t width,
							       char fill)
{
	char *end = place_number(out, decimal_length(value), width, fill);
	if (end)
		put_decimal(end, value);
}

/* Spreads the nibbles over a word's bytes, and makes them all digits at once. */
static inline void put_eight_digits(char *at, uint32_t value)
{
	uint64_t word = ((uint64_t)value << 16 | value) & UINT64_C(0x0000ffff0000ffff);
	word = (word << 8 | word) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word << 4 | word) & EACH_BYTE(15);
	uint64_t letters = (word + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);
	word = htobe64(word + EACH_BYTE('0') + letters * ('a' - '0' - 10));
	memcpy(at, &word, sizeof word);
}

static inline __attribute__((always_inline)) void put_hex(struct out *out, uint64_t value, int32_t width, char fill)
{
	uint32_t length = (uint32_t)(67 - __builtin_clzll(value | 1)) / 4;
	char *end = place_number(out, length, width, fill);
	if (!end)
		return;
	/* This writes past the last digit, into the room that place_number() left and perhaps over the padding. */
	value <<= 64 - 4 * length;
	put_eight_digits(end - length, (uint32_t)(value >> 32));
	if (length > 8)
		put_eight_digits(end - length + 8, (uint32_t)value);
	if (width < 0)
		memset(end, fill, 8);
}

void out_unsigned(struct out *out, uint64_t value, int32_t width)
{
	put_unsigned(out, value, width, ' ');
}

void out_unsigned_zeros(struct out *out, uint64_t value, uint32_t digits)
{
	put_unsigned(out, value, (int32_t)digits, '0');
}

void out_signed(struct out *out, int64_t value, int32_t width)
{
	if (value >= 0) {
		put_unsigned(out, (uint64_t)value, width, ' ');
		return;
	}
	uint64_t magnitude = -(uint64_t)value;
	char *end = place_number(out, decimal_length(magnitude) + 1, width, ' ');
	if (end)
		put_decimal(end, magnitude)[-1] = '-';
}

void out_hex(struct out *out, uint64_t value, int32_t width)
{
	put_hex(out, value, width, ' ');
}

void out_hex_zeros(struct out *out, uint64_t value, uint32_t digits)
{
	put_hex(out, value, (int32_t)digits, '0');
}

void out_hex_prefixed(struct out *out, uint64_t value)
{
	if (value)
		out_text(out, "0x");
	put_hex(out, value, 0, ' ');
}

void out_printf(struct out *out, const char *format, ...)
{
	for (size_t room = 256; out_room(out, room);) {
		va_list arguments;
		va_start(arguments, format);
		int length = vsnprintf(out->data + out->size, room + 1, format, arguments);
		va_end(arguments);
		if (length < 0) {
			out->failure = errno;
			return;
		}
		if ((size_t)length <= room) {
			out->size += (size_t)length;
			return;
		}
		room = (size_t)length;
	}
}

void out_append(struct out *out, const struct out *text)
{
	if (!out->failure)
		out->failure = text->failure;
	if (out->drains && text->size >= DRAIN_SIZE / 2) {
		drain(out);
		pass_on(out, text->data, text->size);
	} else {
		out_bytes(out, text->data, text->size);
	}
}

const char *out_string(struct out *out)
{
	if (out->failure || !out->data)
		return "";
	out->data[out->size] = '\0';
	return out->data;
}

const char *out_trimmed_string(struct out *out)
{
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	return out_string(out);
}

enum sift_status out_flush(struct out *out, struct sift_error *err)
{
	if (out->drains)
		drain(out);
	if (out->failure == ENOMEM)
		return no_memory(err);
	errno = out->failure;
	return out->failure ? fail(err, SIFT_IO, "cannot write the output: %m") : SIFT_OK;
}

void out_free(struct out *out)
{
	free(out->data);
	*out = (struct out){ 0 };
}
