#include "text/etm_dump.h"

#include <inttypes.h>

#include "auxtrace/etm/frames.h"
#include "auxtrace/spe/info.h"
#include "file/read/lookahead.h"
#include "file/read/reader.h"

static void print_block(struct out *out, const struct etm_block *block, bool counted)
{
	static const char *const older[] = { "ETMCR\t\t\t", "ETMTRACEIDR\t\t", "ETMCCER\t\t\t", "ETMIDR\t\t\t" };
	static const char *const labels[ETM_REGISTERS] = {
		"TRCCONFIGR\t\t", "TRCTRACEIDR\t\t", "TRCIDR0\t\t\t",	  "TRCIDR1\t\t\t",
		"TRCIDR2\t\t\t",  "TRCIDR8\t\t\t",   "TRCAUTHSTATUS\t\t", "TRCDEVARCH              ",
		"TS_SOURCE\t\t",
	};
	out_printf(out, "\tMagic number\t\t       %" PRIx64 "\n\tCPU\t\t\t       %" PRId64 "\n", block->magic,
		   block->cpu);
	if (counted)
		out_printf(out, "\tNR_TRC_PARAMS\t\t       %" PRIx32 "\n", block->parameters.count);
	for (uint32_t place = 0; place < block->parameters.count; place++) {
		const char *label = block->magic == ETM_MAGIC_V3
					    ? NAME_AT(older, place, NULL)
					    : NAME_AT(labels, etm_register_at(block->magic, place), NULL);
		if (label == labels[ETM_TS_SOURCE])
			out_printf(out, "\t%s       %" PRId64 "\n",
				   block->magic == ETM_MAGIC_ETE ? "TS_SOURCE               " : label,
				   words_at(block->parameters, place));
		else if (label)
			out_printf(out, "\t%s       %" PRIx64 "\n", label, words_at(block->parameters, place));
		else
			out_printf(out, "\tUnknown parameter [%" PRIu32 "]\t       %" PRIx64 "\n", place + 3,
				   words_at(block->parameters, place));
	}
}

void print_etm_info(struct out *out, const struct record *record)
{
	static const char *const labels[ETM_HEADER_WORDS] = { "Header version\t\t", "PMU type/num cpus\t",
							      "Snapshot\t\t" };
	struct etm_info info = etm_info_start(record);
	for (size_t i = 0; i < ETM_HEADER_WORDS; i++)
		out_printf(out, "\t%s       %" PRIx64 "\n", labels[i], info.header[i]);
	for (struct etm_block block; etm_info_next(&info, &block);)
		print_block(out, &block, info.header[ETM_WORD_VERSION]);
}

static enum sift_status take_record(struct etm_dump *dump, const struct recording *recording,
				    const struct record *record, bool *per_thread, struct sift_error *err)
{
	struct aux_piece piece;
	struct sample trailer;
	if (record->type == RECORD_AUXTRACE_INFO && aux_info_kind(record) == AUX_CORESIGHT && !dump->layout.units.count)
		return etm_layout_read(&dump->layout, recording, record, err);
	if (record->type == RECORD_AUXTRACE && parse_aux_piece(record, &piece))
		*per_thread = piece.cpu < 0;
	if (!is_kernel_record(record->type) || record->type == RECORD_SAMPLE)
		return SIFT_OK;
	const struct event *event = events_owner(&recording->events, record);
	if (event && sample_parse_trailer(event, record, &trailer))
		TRY_ALLOC(etm_layout_take(&dump->layout, record, &trailer), err);
	return SIFT_OK;
}

enum sift_status etm_dump_open(struct etm_dump *dump, const struct recording *recording, struct sift_error *err)
{
	AUTO_FREE struct lookahead *ahead = malloc(sizeof *ahead);
	TRY_ALLOC(ahead, err);
	lookahead_start(ahead, recording);
	bool per_thread = false;
	vec_each(record, &recording->reader->read_ahead)
		TRY(take_record(dump, recording, record, &per_thread, err));
	for (struct record record; lookahead_next(ahead, &record);)
		TRY(take_record(dump, recording, &record, &per_thread, err));
	etm_layout_finish(&dump->layout, per_thread);
	return dump->layout.units.count ? opencsd_load(&dump->library, err) : SIFT_OK;
}

void etm_dump_free(struct etm_dump *dump)
{
	etm_layout_free(&dump->layout);
}

/* One trace id's part of a fragment. */
struct printer {
	struct etm_packets packets;
	struct out *out;
	uint8_t id;
};

static void print_packet(void *context, const etm_packet *packet, uint32_t index)
{
	const struct printer *printer = context;
	char text[ETM_TEXT_SIZE];
	etm_packet_text(printer->packets.library, packet, text);
	out_printf(printer->out, "\tIdx:%" PRIu32 "; ID:%x;\t%s\n", index, printer->id, text);
}

/* NULL for an id that no unit with this sink has. */
static const struct etm_unit *unit_with_id(const struct etm_layout *layout, const struct etm_unit *owner, uint8_t id)
{
	if (owner->trace_id == id)
		return owner;
	vec_each(unit, &layout->units)
		if (unit->trace_id == id && unit->sink == owner->sink)
			return unit;
	return NULL;
}

static bool print_part(struct printer *printer, struct span bytes, uint32_t index)
{
	return !printer->packets.unit || etm_packets_feed(&printer->packets, bytes, index);
}

static bool print_frames(struct printer printers[ETM_ID_MASK + 1], struct span bytes, uint32_t index)
{
	uint8_t id = ETM_NO_ID;
	for (uint32_t at = 0; bytes.size - at >= ETM_FRAME_SIZE; at += ETM_FRAME_SIZE) {
		struct etm_frame frame;
		if (!etm_unpack_frame(bytes.data + at, &id, &frame))
			for (size_t i = 0; i <= ETM_ID_MASK; i++)
				etm_packets_reset(&printers[i].packets);
		for (const struct etm_frame_part *part = frame.parts; part < frame.parts + frame.count; part++)
			if (part->id != ETM_NO_ID &&
			    !print_part(&printers[part->id], (struct span){ frame.data + part->start, part->size },
					index + at + part->place))
				return false;
	}
	return true;
}

static bool print_fragment(struct out *out, const struct etm_dump *dump, const struct etm_fragment *fragment,
			   struct span bytes, uint32_t index)
{
	const struct etm_unit *owner = etm_likely_unit(&dump->layout, fragment->cpu);
	struct printer printers[ETM_ID_MASK + 1];
	for (uint32_t id = 0; id <= ETM_ID_MASK; id++)
		printers[id] = (struct printer){ { &dump->library, unit_with_id(&dump->layout, owner, (uint8_t)id),
						   print_packet, &printers[id] },
						 out,
						 (uint8_t)id };
	out_printf(out, "\n. ... CoreSight %s Trace data: size %#zx bytes\n", owner->is_ete ? "ETE" : "ETMV4I",
		   bytes.size);
	bool printed = fragment->framed ? print_frames(printers, bytes, index)
					: print_part(&printers[owner->trace_id], bytes, index);
	for (size_t id = 0; id <= ETM_ID_MASK; id++)
		etm_packets_free(&printers[id].packets);
	return printed;
}

enum sift_status print_etm_packets(struct out *out, const struct etm_dump *dump, const struct record *record,
				   struct sift_error *err)
{
	struct aux_piece piece;
	struct span bytes = record_extra(record);
	if (!dump->layout.units.count || !parse_aux_piece(record, &piece))
		return SIFT_OK;
	piece.size = bytes.size;
	struct etm_fragments walk = etm_fragments_of(&dump->layout, piece);
	for (struct etm_fragment fragment; etm_next_fragment(&walk, &fragment);) {
		struct span own = { bytes.data + (fragment.offset - piece.offset), (size_t)fragment.size };
		TRY_ALLOC(print_fragment(out, dump, &fragment, own, (uint32_t)fragment.offset), err);
	}
	return SIFT_OK;
}
