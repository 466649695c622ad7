#include "auxtrace/pt/packet.h"

static const uint8_t psb[PT_PSB_SIZE] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };
static const struct pt_packet bad = { .kind = PT_BAD, .size = 1 }, cut_short = { .kind = PT_CUT_SHORT, .size = 1 };

/* With a payload of up to 8 bytes after `header` others. */
static inline struct pt_packet sized(enum pt_kind kind, struct span bytes, uint32_t header, uint32_t size)
{
	struct cursor in = cursor_over(bytes, false);
	uint64_t payload = 0;
	cursor_skip(&in, header);
	if (UNLIKELY(bytes.size < header + size))
		return cut_short;
	if (LIKELY(cursor_left(&in) >= sizeof payload))
		payload = size ? cursor_u64(&in) << (64 - 8 * size) >> (64 - 8 * size) : 0;
	else
		for (uint32_t i = 0; i < size; i++)
			payload |= (uint64_t)cursor_u8(&in) << 8 * i;
	return (struct pt_packet){ payload, .kind = (uint8_t)kind, (uint8_t)(header + size) };
}

static struct pt_packet with_address(enum pt_kind kind, struct span bytes)
{
	static const int8_t sizes[8] = { 0, 2, 4, 6, 6, -1, 8, -1 };
	uint8_t compression = bytes.data[0] >> 5;
	struct pt_packet packet = sizes[compression] < 0 ? bad : sized(kind, bytes, 1, (uint32_t)sizes[compression]);
	packet.count = compression;
	return packet;
}

static struct pt_packet cycles_packet(struct span bytes)
{
	struct pt_packet packet = { bytes.data[0] >> 3, .kind = PT_CYC, 1 };
	bool more = bytes.data[0] & 4;
	for (uint32_t shift = 5; more; shift += 7) {
		if (shift >= 64 || packet.size == bytes.size)
			return shift >= 64 ? bad : cut_short;
		more = bytes.data[packet.size] & 1;
		packet.payload |= (uint64_t)(bytes.data[packet.size++] >> 1) << shift;
	}
	return packet;
}

static struct pt_packet mode_packet(struct span bytes)
{
	struct pt_packet packet = sized(PT_MODE_EXEC, bytes, 1, 1);
	if (packet.payload >> 5 > 1 || (packet.payload & 3) == 3)
		return bad;
	packet.kind = packet.payload >> 5 ? PT_MODE_TSX : packet.kind;
	packet.payload &= 0x1f;
	return packet;
}

static struct pt_packet extended_packet(struct span bytes)
{
	static const struct {
		uint8_t kind, header, size;
	} forms[256] = {
		[0x03] = { PT_CBR, 2, 2 },	     [0x12] = { PT_PTW, 2, 4 },	   [0x13] = { PT_CFE, 2, 2 },
		[0x22] = { PT_PWRE, 2, 2 },	     [0x23] = { PT_PSBEND, 2, 0 }, [0x32] = { PT_PTW, 2, 8 },
		[0x33] = { PT_BEP, 2, 0 },	     [0x43] = { PT_PIP, 2, 6 },	   [0x53] = { PT_EVD, 3, 8 },
		[0x62] = { PT_EXSTOP, 2, 0 },	     [0x63] = { PT_BBP, 2, 1 },	   [0x73] = { PT_TMA, 2, 5 },
		[0x82] = { PT_PSB, PT_PSB_SIZE, 0 }, [0x83] = { PT_STOP, 2, 0 },   [0x92] = { PT_PTW, 2, 4 },
		[0xa2] = { PT_PWRX, 2, 5 },	     [0xa3] = { PT_TNT, 2, 6 },	   [0xb2] = { PT_PTW, 2, 8 },
		[0xb3] = { PT_BEP, 2, 0 },	     [0xc2] = { PT_MWAIT, 2, 8 },  [0xc3] = { PT_MNT, 3, 8 },
		[0xc8] = { PT_VMCS, 2, 5 },	     [0xe2] = { PT_EXSTOP, 2, 0 }, [0xf3] = { PT_OVF, 2, 0 },
	};
	if (bytes.size < 2)
		return cut_short;
	uint8_t second = bytes.data[1];
	struct pt_packet packet =
		forms[second].kind ? sized(forms[second].kind, bytes, forms[second].header, forms[second].size) : bad;
	switch (packet.kind) {
	case PT_PSB:
		return memcmp(bytes.data, psb, sizeof psb) ? bad : packet;
	case PT_MNT:
		return bytes.data[2] == 0x88 ? packet : bad;
	case PT_TNT:
		packet.count = (uint16_t)(63 - __builtin_clzll(packet.payload | 1));
		break;
	case PT_TMA:
		packet.count = (uint16_t)bit_field(packet.payload, 24, 9);
		packet.payload &= UINT16_MAX;
		break;
	case PT_EVD:
		packet.count = bytes.data[2] & 0x3f;
		break;
	case PT_CFE:
		packet.has_fup = packet.payload & 0x80;
		break;
	case PT_PTW:
	case PT_EXSTOP:
	case PT_BEP:
		packet.has_fup = second & 0x80;
		break;
	default:
		break;
	}
	return packet;
}

static inline struct pt_packet any_packet(struct span bytes, pt_item_size item_size)
{
	uint32_t first = bytes.data[0];
	if (item_size && (first & 7) == 4) {
		struct pt_packet packet = sized(PT_BIP, bytes, 1, item_size);
		packet.count = (uint16_t)(first >> 3);
		return packet;
	}
	if (!(first & 1) && first <= 2)
		return first ? extended_packet(bytes) : (struct pt_packet){ .kind = PT_PAD, 1 };
	if (!(first & 1))
		return pt_short_tnt(first);
	if (first & 2)
		return cycles_packet(bytes);
	switch (first & 0x1f) {
	case 0x0d:
		return with_address(PT_TIP, bytes);
	case 0x11:
		return with_address(PT_TIP_PGE, bytes);
	case 0x01:
		return with_address(PT_TIP_PGD, bytes);
	case 0x1d:
		return with_address(PT_FUP, bytes);
	default:
		return first == 0x59   ? sized(PT_MTC, bytes, 1, 1)
		       : first == 0x19 ? sized(PT_TSC, bytes, 1, 7)
		       : first == 0x99 ? mode_packet(bytes)
				       : bad;
	}
}

struct pt_packet pt_rarer_packet_at(struct span bytes, pt_item_size *item_size)
{
	const uint64_t ends_block = BIT(PT_TNT) | BIT(PT_TIP) | BIT(PT_TIP_PGE) | BIT(PT_TIP_PGD) | BIT(PT_MODE_EXEC) |
				    BIT(PT_MODE_TSX) | BIT(PT_PSB) | BIT(PT_PSBEND) | BIT(PT_OVF) | BIT(PT_STOP) |
				    BIT(PT_PIP) | BIT(PT_VMCS) | BIT(PT_PTW) | BIT(PT_BEP) | BIT(PT_CFE) | BIT(PT_EVD);
	struct pt_packet packet = any_packet(bytes, *item_size);
	if (UNLIKELY(packet.kind == PT_BBP))
		*item_size = packet.payload & 0x80 ? 4 : 8;
	else if (UNLIKELY(*item_size) && ends_block & BIT(packet.kind))
		*item_size = 0;
	return packet;
}

size_t pt_find_psb(struct span bytes)
{
	const uint8_t *found = bytes.size ? memmem(bytes.data, bytes.size, psb, sizeof psb) : NULL;
	if (!found)
		return bytes.size;
	/* The payload of the packet before may end like a PSB, but no packet after one starts so. */
	size_t at = (size_t)(found - bytes.data), last = at + sizeof(uint64_t);
	while (at < last && at + 2 + sizeof psb <= bytes.size && memcmp(bytes.data + at + 2, psb, sizeof psb) == 0)
		at += 2;
	return at;
}
