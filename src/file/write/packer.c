#include "file/write/packer.h"

#include <errno.h>

enum { FEATURE_STRING_ALIGNMENT = 64, RECORD_SIZE_POSITION = 6 };

void pack_words(struct packer *packer, struct words words)
{
	for (size_t i = 0; i < words.count; i++)
		pack_u64(packer, words_at(words, i));
}

void pack_padded(struct packer *packer, const char *text, size_t size)
{
	out_text(&packer->out, text);
	pack_zeros(packer, size - strlen(text));
}

void pack_string(struct packer *packer, const char *text)
{
	pack_padded(packer, text, round_up(strlen(text) + 1, 8));
}

void pack_feature_string(struct packer *packer, const char *text)
{
	size_t size = round_up(strlen(text) + 1, FEATURE_STRING_ALIGNMENT);
	pack_u32(packer, (uint32_t)size);
	pack_padded(packer, text, size);
}

size_t pack_record_begin(struct packer *packer, uint32_t type, uint16_t misc)
{
	size_t start = packer->out.size;
	pack_u32(packer, type);
	pack_u16(packer, misc);
	pack_u16(packer, 0);
	return start;
}

void pack_record_end(struct packer *packer, size_t start)
{
	size_t end = packer->out.size;
	if (end - start > UINT16_MAX)
		packer->out.failure = EMSGSIZE;
	if (packer->out.failure)
		return;
	packer->out.size = start + RECORD_SIZE_POSITION;
	pack_u16(packer, (uint16_t)(end - start));
	packer->out.size = end;
}
