/*
 * Turns the bytes of one SPE stream into records. The caller gives the bytes in pieces and pulls records out.
 *
 * Packets have no checksum and records no start marker, and about one byte in seven is a valid header. So after a bad
 * byte the record in progress is dropped, and decoding starts again only where a whole record follows that has every
 * packet that this stream's records have had in common.
 */
#pragma once

#include "auxtrace/decoder.h"
#include "auxtrace/spe/packet.h"

enum { SPE_MAX_RECORD_SIZE = 2048 }; /* the architecture's limit */

/* Where a record keeps each packet's payload. */
enum spe_field {
	SPE_FIELD_ADDRESS,					   /* plus enum spe_address */
	SPE_FIELD_COUNTER = SPE_FIELD_ADDRESS + SPE_ADDRESS_COUNT, /* plus enum spe_counter */
	SPE_FIELD_OPERATION = SPE_FIELD_COUNTER + SPE_COUNTER_COUNT,
	SPE_FIELD_EVENTS,
	SPE_FIELD_DATA_SOURCE,
	SPE_FIELD_CONTEXT,
	SPE_FIELD_TIMESTAMP,
	SPE_FIELD_COUNT,
};

/* Payloads as the packets have them; zero for a packet that is missing. */
struct spe_record {
	uint64_t addresses[SPE_ADDRESS_COUNT];
	uint64_t timestamp;
	uint32_t events, context;
	uint16_t latencies[SPE_COUNTER_COUNT];
	uint16_t data_source;
	uint16_t present; /* a bit for each enum spe_field */
	uint8_t operation, op_class;
};

struct spe_damage {
	uint64_t places, bytes; /* skipped */
	uint64_t first_offset;
};

struct spe_decoder {
	uint8_t field_by_header[256];
	uint64_t payloads[SPE_FIELD_COUNT]; /* of the record in progress */
	uint32_t present;
	uint8_t op_class;
	uint32_t common; /* the fields that every record so far has had */
	bool lost;	 /* looking for the start of a record */
	bool new_buffer;
	uint32_t unknown_addresses; /* a bit for each index met */
	struct spe_damage damage;
};

void spe_decoder_init(struct spe_decoder *decoder);
/* Call before the first bytes of each buffer. A record may go on in the next buffer; a packet may not. */
void spe_decoder_start_buffer(struct spe_decoder *decoder);
/* Gives the next record, or false when more input is needed. */
bool spe_decode(struct spe_decoder *decoder, struct aux_input *input, struct spe_record *record);

static inline bool spe_record_has(const struct spe_record *record, enum spe_field field)
{
	return record->present >> field & 1;
}
