/*
 * Packets of the Arm Statistical Profiling Extension: a header byte, perhaps after an extension byte, and a
 * little-endian payload whose size the header gives.
 */
#pragma once

#include "base/cursor.h"

enum { SPE_MAX_PACKET_SIZE = 16 }; /* an alignment packet; the others are shorter */

enum spe_packet_kind {
	SPE_BAD,
	SPE_PADDING,
	SPE_END,
	SPE_TIMESTAMP,
	SPE_EVENTS,
	SPE_DATA_SOURCE,
	SPE_CONTEXT,
	SPE_OPERATION,
	SPE_ADDRESS,
	SPE_COUNTER,
};

/* The indexes of address, counter and operation packets. */
enum spe_address { SPE_PC, SPE_TARGET, SPE_VIRTUAL, SPE_PHYSICAL, SPE_PREVIOUS_TARGET, SPE_ADDRESS_COUNT };
enum spe_counter { SPE_TOTAL_LATENCY, SPE_ISSUE_LATENCY, SPE_TRANSLATION_LATENCY, SPE_COUNTER_COUNT };
enum spe_class { SPE_OTHER, SPE_LOAD_STORE, SPE_BRANCH, SPE_CLASS_COUNT };

/* The payload of an events packet. */
enum {
	SPE_L1_ACCESS = 1 << 2,
	SPE_L1_MISS = 1 << 3,
	SPE_TLB_ACCESS = 1 << 4,
	SPE_TLB_MISS = 1 << 5,
	SPE_NOT_TAKEN = 1 << 6,
	SPE_MISPREDICTED = 1 << 7,
	SPE_LLC_ACCESS = 1 << 8,
	SPE_LLC_MISS = 1 << 9,
	SPE_REMOTE_ACCESS = 1 << 10,
	SPE_IN_TRANSACTION = 1 << 16,
	SPE_PARTIAL_PREDICATE = 1 << 17,
	SPE_EMPTY_PREDICATE = 1 << 18,
	SPE_L2_ACCESS = 1 << 19,
	SPE_L2_MISS = 1 << 20,
	SPE_MODIFIED = 1 << 21,
	SPE_RECENTLY_FETCHED = 1 << 22,
	SPE_SNOOPED = 1 << 23,
};

struct spe_packet {
	enum spe_packet_kind kind;
	uint32_t index;
	uint32_t size; /* with its header; 1 for a bad packet */
	uint64_t payload;
};

/* The packet at the start of `bytes`, which is not empty and lies at `offset` in the file. */
struct spe_packet spe_packet_at(struct span bytes, uint64_t offset);

/* An address packet's payload without the attributes in its top byte. */
static inline uint64_t spe_address_bits(uint64_t payload)
{
	return bit_field(payload, 0, 56);
}

static inline uint32_t spe_exception_level(uint64_t payload)
{
	return (uint32_t)bit_field(payload, 61, 2);
}

static inline bool spe_non_secure(uint64_t payload)
{
	return payload >> 63;
}

/* For the headers that have a payload. */
static inline uint32_t spe_payload_size(uint32_t header)
{
	return 1U << (header >> 4 & 3);
}
