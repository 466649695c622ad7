/* The packets of Intel PT, as chapter 33.4 of the Intel SDM's third volume defines them. */
#pragma once

#include "base/cursor.h"

enum pt_kind {
	PT_BAD,
	PT_CUT_SHORT,
	PT_PAD,
	PT_TNT, /* `count` outcomes, the first in the highest of so many bits */
	/* In these four `count` is an enum pt_compression. */
	PT_TIP,
	PT_TIP_PGE,
	PT_TIP_PGD,
	PT_FUP,
	PT_TSC,
	PT_TMA, /* `count` is the fast counter */
	PT_MTC,
	PT_CYC,
	PT_CBR,
	PT_MODE_EXEC,
	PT_MODE_TSX,
	PT_PSB,
	PT_PSBEND,
	PT_OVF,
	PT_STOP,
	PT_PIP,
	PT_VMCS,
	PT_MNT,
	PT_PTW,
	PT_EXSTOP,
	PT_MWAIT,
	PT_PWRE,
	PT_PWRX,
	PT_BBP,
	PT_BIP, /* `count` is its id */
	PT_BEP,
	PT_CFE,
	PT_EVD,
	PT_KIND_COUNT,
};

enum pt_compression { PT_NO_IP, PT_IP_16, PT_IP_32, PT_IP_48_SIGNED, PT_IP_48, PT_IP_64 = 6 };

enum { PT_EXEC_64 = 1, PT_EXEC_32 = 2, PT_EXEC_INTERRUPTS = 4 };
enum { PT_TSX_INSIDE = 1, PT_TSX_ABORT = 2 };
enum { PT_PSB_SIZE = 16 };

struct pt_packet {
	uint64_t payload;
	uint16_t count;
	uint8_t kind, size;
	bool has_fup; /* a FUP follows that says where it happened */
};

/* Between a BBP and its end, some bytes that would start a TNT start an item of this many bytes. Else it is 0. */
typedef uint8_t pt_item_size;

struct pt_packet pt_rarer_packet_at(struct span bytes, pt_item_size *item_size);

/* The commonest forms are read without a branch on their sizes, from so many bytes. */
enum { PT_SHORT_REACH = 9 };

static inline bool pt_is_short_tnt(uint32_t first)
{
	return !(first & 1) && first > 2;
}

static inline bool pt_is_short_cyc(const uint8_t *bytes)
{
	return (bytes[0] & 3) == 3 && LIKELY(!(bytes[0] >> 2 & bytes[1] & 1));
}

static inline bool pt_is_short_tip(uint32_t first)
{
	return (first & 0x1f) == 0x0d && first >> 5 != PT_NO_IP && first >> 5 <= PT_IP_48_SIGNED;
}

static inline struct pt_packet pt_short_tnt(uint32_t first)
{
	return (struct pt_packet){ first >> 1, (uint16_t)(30 - __builtin_clz(first)), PT_TNT, 1 };
}

static inline struct pt_packet pt_short_cyc(const uint8_t *bytes)
{
	uint32_t more = bytes[0] >> 2 & 1;
	return (struct pt_packet){ bytes[0] >> 3 | (bytes[1] & -more) << 4, .kind = PT_CYC, (uint8_t)(1 + more) };
}

static inline struct pt_packet pt_short_tip(const uint8_t *bytes)
{
	struct cursor in = cursor_over((struct span){ bytes + 1, sizeof(uint64_t) }, false);
	uint32_t pairs = bytes[0] >> 5;
	return (struct pt_packet){ cursor_u64(&in) & (BIT(16 * pairs) - 1), (uint16_t)pairs, PT_TIP,
				   (uint8_t)(1 + 2 * pairs) };
}

/* There is at least one byte. A bad packet has the size 1. */
static inline struct pt_packet pt_packet_at(struct span bytes, pt_item_size *item_size)
{
	if (UNLIKELY(bytes.size < PT_SHORT_REACH || *item_size))
		return pt_rarer_packet_at(bytes, item_size);
	if (pt_is_short_tnt(bytes.data[0]))
		return pt_short_tnt(bytes.data[0]);
	if (pt_is_short_cyc(bytes.data))
		return pt_short_cyc(bytes.data);
	return pt_is_short_tip(bytes.data[0]) ? pt_short_tip(bytes.data) : pt_rarer_packet_at(bytes, item_size);
}

/* The address of a packet that has one. */
static inline uint64_t pt_address(struct pt_packet packet, uint64_t last)
{
	static const uint64_t kept[] = { [PT_IP_16] = UINT64_MAX << 16,
					 [PT_IP_32] = UINT64_MAX << 32,
					 [PT_IP_48] = UINT64_MAX << 48,
					 [PT_IP_64] = 0 };
	return packet.count == PT_IP_48_SIGNED ? (uint64_t)((int64_t)(packet.payload << 16) >> 16)
					       : (last & kept[packet.count]) | packet.payload;
}

/* The place of the first PSB, or the size. */
size_t pt_find_psb(struct span bytes);
