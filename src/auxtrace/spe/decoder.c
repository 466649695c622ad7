#include "auxtrace/spe/decoder.h"

/* What a packet is to the decoder if it is not an enum spe_field. */
enum { IGNORED = SPE_FIELD_COUNT, END, INVALID };

enum {
	HAS_PC = 1 << (SPE_FIELD_ADDRESS + SPE_PC),
	HAS_TIMESTAMP = 1 << SPE_FIELD_TIMESTAMP,
	/* What is asked of a record after damage until the stream has shown its own habits. */
	USUAL_FIELDS = HAS_PC | 1 << SPE_FIELD_OPERATION | 1 << SPE_FIELD_EVENTS,
	/* Those that do not depend on the operation or on the exception level. */
	STEADY_FIELDS = USUAL_FIELDS | 1 << (SPE_FIELD_COUNTER + SPE_TOTAL_LATENCY) | HAS_TIMESTAMP,
	NO_RECORD_YET = 1 << SPE_FIELD_COUNT,
	MAX_IGNORED_PACKETS = 64,
};

static uint8_t field_of(struct spe_packet packet)
{
	switch (packet.kind) {
	case SPE_ADDRESS:
		return (uint8_t)(packet.index < SPE_ADDRESS_COUNT ? SPE_FIELD_ADDRESS + packet.index : IGNORED);
	case SPE_COUNTER:
		return (uint8_t)(packet.index < SPE_COUNTER_COUNT ? SPE_FIELD_COUNTER + packet.index : IGNORED);
	case SPE_OPERATION:
		return packet.index < SPE_CLASS_COUNT ? SPE_FIELD_OPERATION : INVALID;
	case SPE_EVENTS:
		return SPE_FIELD_EVENTS;
	case SPE_DATA_SOURCE:
		return SPE_FIELD_DATA_SOURCE;
	case SPE_CONTEXT:
		return SPE_FIELD_CONTEXT;
	case SPE_TIMESTAMP:
		return SPE_FIELD_TIMESTAMP;
	case SPE_PADDING:
		return IGNORED;
	case SPE_END:
		return END;
	default:
		return INVALID;
	}
}

void spe_decoder_init(struct spe_decoder *decoder)
{
	*decoder = (struct spe_decoder){ .common = STEADY_FIELDS | NO_RECORD_YET };
	for (uint32_t header = 0; header < COUNT_OF(decoder->field_by_header); header++) {
		const uint8_t bytes[SPE_MAX_PACKET_SIZE] = { (uint8_t)header };
		decoder->field_by_header[header] = field_of(spe_packet_at((struct span){ bytes, sizeof bytes }, 0));
	}
}

void spe_decoder_start_buffer(struct spe_decoder *decoder)
{
	decoder->new_buffer = true;
}

static uint64_t input_offset(const struct aux_input *input)
{
	return input->offset + cursor_position(&input->bytes);
}

static struct spe_packet take_packet(struct aux_input *input)
{
	struct span rest = { input->bytes.at, cursor_left(&input->bytes) };
	struct spe_packet packet = spe_packet_at(rest, input_offset(input));
	cursor_skip(&input->bytes, packet.size);
	return packet;
}

static bool can_read(const struct aux_input *input)
{
	return cursor_left(&input->bytes) > (input->last ? 0 : SPE_MAX_RECORD_SIZE);
}

/* Whether a whole, ordinary record starts here. An optional packet at its start might be the end of the damage. */
static bool starts_record(const struct spe_decoder *decoder, struct aux_input input)
{
	uint32_t wanted = decoder->common & NO_RECORD_YET ? USUAL_FIELDS : decoder->common;
	uint32_t present = 0, ignored = 0;
	uint64_t limit = input_offset(&input) + SPE_MAX_RECORD_SIZE;
	while (cursor_left(&input.bytes) && input_offset(&input) < limit) {
		struct spe_packet packet = take_packet(&input);
		uint8_t field = field_of(packet);
		if (field == INVALID || present >> field & 1 || (!present && !(wanted >> field & 1)))
			return false;
		if (field != IGNORED)
			present |= 1U << field;
		else if (packet.kind != SPE_PADDING && ++ignored > MAX_IGNORED_PACKETS)
			return false;
		if (field == END || field == SPE_FIELD_TIMESTAMP)
			return (present & wanted) == wanted;
	}
	return false;
}

static void clear_record(struct spe_decoder *decoder)
{
	/* In two halves, as compilers clear more than 64 bytes with a string instruction that is slow to start. */
	enum { HALF = 8 };
	memset(decoder->payloads, 0, HALF * sizeof(uint64_t));
	memset(decoder->payloads + HALF, 0, (SPE_FIELD_COUNT - HALF) * sizeof(uint64_t));
	decoder->present = 0;
	decoder->op_class = SPE_OTHER;
}

static void drop_record(struct spe_decoder *decoder, uint64_t offset)
{
	if (!decoder->damage.places++)
		decoder->damage.first_offset = offset;
	clear_record(decoder);
}

static void find_record_start(struct spe_decoder *decoder, struct aux_input *input)
{
	while (can_read(input)) {
		if (starts_record(decoder, *input)) {
			decoder->lost = false;
			return;
		}
		cursor_skip(&input->bytes, 1);
		decoder->damage.bytes++;
	}
}

/* A buffer that filled up may end in half a record, whose other half never comes. */
static void drop_truncated_record(struct spe_decoder *decoder, const struct aux_input *input)
{
	decoder->new_buffer = false;
	if (decoder->present & HAS_PC && starts_record(decoder, *input))
		drop_record(decoder, input_offset(input));
}

static inline uint64_t word_at(const uint8_t *bytes)
{
	return words_at((struct words){ bytes, 1, HOST_BIG_ENDIAN }, 0);
}

/* The zero bytes at the start of these 32, counted without a branch. */
static inline size_t count_padding(const uint8_t *bytes)
{
	size_t count = 32;
#pragma GCC unroll 4
	for (int at = 24; at >= 0; at -= 8) {
		uint64_t word = word_at(bytes + at);
		size_t here = (size_t)at + (size_t)__builtin_ctzll(word | BIT(63)) / 8;
		count = word ? here : count;
	}
	return count;
}

/*
 * Takes padding and the packets that have a one-byte header and a field, with no branch on which they are. Gives true
 * after a timestamp, and false before any other packet or near the end of the input.
 */
static bool take_plain_packets(struct spe_decoder *decoder, struct cursor *in)
{
	enum { LONGEST_READ = 32 };
	static const uint64_t masks[] = { UINT8_MAX, UINT16_MAX, UINT32_MAX, UINT64_MAX };
	if (cursor_left(in) < LONGEST_READ)
		return false;
	const uint8_t *at = in->at, *last = in->end - LONGEST_READ;
	uint32_t present = decoder->present, op_class = decoder->op_class, field = INVALID;

	while (field != SPE_FIELD_TIMESTAMP && at <= last) {
		uint32_t header = *at;
		if (!header) {
			at += count_padding(at);
			continue;
		}
		field = decoder->field_by_header[header];
		if (UNLIKELY(field >= SPE_FIELD_COUNT))
			break;
		decoder->payloads[field] = word_at(at + 1) & masks[header >> 4 & 3];
		present |= 1U << field;
		op_class = field == SPE_FIELD_OPERATION ? header & 3 : op_class;
		at += 1 + spe_payload_size(header);
	}
	in->at = at;
	decoder->present = present;
	decoder->op_class = (uint8_t)op_class;
	return field == SPE_FIELD_TIMESTAMP;
}

/* Gives true if the packet closes the record. */
static bool take_any_packet(struct spe_decoder *decoder, struct aux_input *input)
{
	uint64_t offset = input_offset(input);
	struct spe_packet packet = take_packet(input);
	uint8_t field = field_of(packet);

	if (field < SPE_FIELD_COUNT) {
		decoder->payloads[field] = packet.payload;
		decoder->present |= 1U << field;
		if (field == SPE_FIELD_OPERATION)
			decoder->op_class = (uint8_t)packet.index;
	} else if (field == INVALID) {
		cursor_seek(&input->bytes, offset - input->offset + 1);
		drop_record(decoder, offset);
		decoder->damage.bytes++;
		decoder->lost = true;
	} else if (packet.kind == SPE_ADDRESS) {
		decoder->unknown_addresses |= 1U << packet.index;
	}
	return field == END || field == SPE_FIELD_TIMESTAMP;
}

static void finish_record(struct spe_decoder *decoder, struct spe_record *record)
{
	const uint64_t *payloads = decoder->payloads;
	memcpy(record->addresses, payloads + SPE_FIELD_ADDRESS, sizeof record->addresses);
	for (uint32_t i = 0; i < SPE_COUNTER_COUNT; i++)
		record->latencies[i] = (uint16_t)payloads[SPE_FIELD_COUNTER + i];
	record->timestamp = payloads[SPE_FIELD_TIMESTAMP];
	record->events = (uint32_t)payloads[SPE_FIELD_EVENTS];
	record->context = (uint32_t)payloads[SPE_FIELD_CONTEXT];
	record->data_source = (uint16_t)payloads[SPE_FIELD_DATA_SOURCE];
	record->operation = (uint8_t)payloads[SPE_FIELD_OPERATION];
	record->op_class = decoder->op_class;
	record->present = (uint16_t)decoder->present;
	decoder->common &= decoder->present;
	clear_record(decoder);
}

bool spe_decode(struct spe_decoder *decoder, struct aux_input *input, struct spe_record *record)
{
	while (can_read(input)) {
		if (UNLIKELY(decoder->new_buffer))
			drop_truncated_record(decoder, input);
		if (UNLIKELY(decoder->lost)) {
			find_record_start(decoder, input);
			continue;
		}
		if (!take_plain_packets(decoder, &input->bytes) &&
		    !(can_read(input) && take_any_packet(decoder, input)))
			continue;
		if (LIKELY(decoder->present & HAS_PC)) {
			finish_record(decoder, record);
			return true;
		}
		/* Without an instruction there is nothing to charge a sample to. */
		drop_record(decoder, input_offset(input) - 1);
	}
	return false;
}
