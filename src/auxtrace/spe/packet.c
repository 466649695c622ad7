#include "auxtrace/spe/packet.h"

static const struct spe_packet bad_packet = { .kind = SPE_BAD, .size = 1 };

static bool is_extension(uint32_t header)
{
	return (header & 0xfc) == 0x20;
}

static struct spe_packet classify(uint32_t header)
{
	if ((header & 0xf8) == 0xb0)
		return (struct spe_packet){ SPE_ADDRESS, header & 7 };
	if ((header & 0xf8) == 0x98)
		return (struct spe_packet){ SPE_COUNTER, header & 7 };
	if ((header & 0xfc) == 0x48)
		return (struct spe_packet){ SPE_OPERATION, header & 3 };
	if ((header & 0xfc) == 0x64)
		return (struct spe_packet){ SPE_CONTEXT, header & 3 };
	if ((header & 0xcf) == 0x42)
		return (struct spe_packet){ SPE_EVENTS };
	if ((header & 0xcf) == 0x43)
		return (struct spe_packet){ SPE_DATA_SOURCE };
	return (struct spe_packet){ header == 0x71 ? SPE_TIMESTAMP : SPE_BAD };
}

static uint64_t read_payload(struct cursor *in, uint32_t size)
{
	if (size <= 2)
		return size == 1 ? cursor_u8(in) : cursor_u16(in);
	return size == 4 ? cursor_u32(in) : cursor_u64(in);
}

static struct spe_packet alignment_packet(uint32_t alignment, size_t available, uint64_t offset)
{
	if (available < alignment)
		return bad_packet;
	return (struct spe_packet){ .kind = SPE_PADDING, .size = alignment - (uint32_t)(offset % alignment) };
}

struct spe_packet spe_packet_at(struct span bytes, uint64_t offset)
{
	struct cursor in = cursor_over(bytes, false);
	uint32_t first = cursor_u8(&in);
	if (first <= 1)
		return (struct spe_packet){ .kind = first ? SPE_END : SPE_PADDING, .size = 1 };

	bool extended = is_extension(first);
	uint32_t header = extended ? cursor_u8(&in) : first;
	if (!header)
		return alignment_packet(2U << (first & 3), bytes.size, offset);

	struct spe_packet packet = classify(header);
	if (extended) {
		if (packet.kind != SPE_ADDRESS && packet.kind != SPE_COUNTER)
			return bad_packet;
		packet.index |= (first & 3) << 3;
	}
	packet.payload = read_payload(&in, spe_payload_size(header));
	packet.size = (uint32_t)cursor_position(&in);
	return packet.kind == SPE_BAD || cursor_overran(&in) ? bad_packet : packet;
}
