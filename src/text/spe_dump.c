#include "text/spe_dump.h"

#include <inttypes.h>

#include "auxtrace/spe/operation.h"
#include "text/etm_dump.h"
#include "text/hex_dump.h"
#include "text/pt_dump.h"

enum { LATE_PREFETCH_BIT = 12 };

static void print_word(struct out *out, int indent, const char *label, bool hex, uint64_t value)
{
	out_printf(out, "%*s%-*s:", indent, "", 21 - indent, label);
	out_printf(out, hex ? "0x%" PRIx64 "\n" : "%" PRId64 "\n", value);
}

static void print_spe_info(struct out *out, const struct spe_info *info)
{
	static const char *const header[SPE_HEADER_WORDS] = { "Header version", "Header size", "PMU type v2",
							      "CPU number" };
	static const char *const cpu[SPE_CPU_WORDS] = { "Magic",    "CPU #",	    "Num of params", "MIDR",
							"PMU Type", "Min Interval", "Event Filter" };
	if (info->version == 1) {
		print_word(out, 2, "PMU Type", false, words_at(info->words, 0));
		print_word(out, 2, "Per CPU mmaps", false, words_at(info->words, 1));
		return;
	}
	for (uint32_t word = 0; word < SPE_HEADER_WORDS; word++)
		print_word(out, 2, header[word], false, words_at(info->words, word));
	for (uint32_t block = 0; block < info->cpu_count; block++)
		for (uint32_t word = 0; word < MIN(info->block_size, SPE_CPU_WORDS); word++) {
			bool hex = word == SPE_WORD_MAGIC || word == SPE_WORD_MIDR || word == SPE_WORD_EVENT_FILTER;
			print_word(out, 4, cpu[word], hex, spe_info_cpu_word(info, block, word));
		}
}

void dump_trace_info(struct out *out, const struct record *record)
{
	struct spe_info info;
	out_printf(out, " type: %" PRIu32 "\n", aux_info_kind(record));
	if (aux_info_kind(record) == AUX_ARM_SPE && spe_info_parse(record, &info))
		print_spe_info(out, &info);
	if (aux_info_kind(record) == AUX_INTEL_PT)
		print_pt_info(out, record);
	if (aux_info_kind(record) == AUX_CORESIGHT)
		print_etm_info(out, record);
}

static void print_events(struct out *out, uint64_t events, struct spe_model model)
{
	static const char *const names[64] = {
		" EXCEPTION-GEN", " RETIRED",	       " L1D-ACCESS",
		" L1D-REFILL",	  " TLB-ACCESS",       " TLB-REFILL",
		" NOT-TAKEN",	  " MISPRED",	       " LLC-ACCESS",
		" LLC-REFILL",	  " REMOTE-ACCESS",    " ALIGNMENT",
		[16] = " TXN",	  " SVE-PARTIAL-PRED", " SVE-EMPTY-PRED",
		" L2D-ACCESS",	  " L2D-MISS",	       " HITM",
		" LFB",		  " SNOOPED",	       " STREAMING-SVE",
		" SMCU",
	};
	uint64_t unnamed = 0;
	out_text(out, "EV");
	for (; events; events &= events - 1) {
		int bit = __builtin_ctzll(events);
		if (names[bit])
			out_text(out, names[bit]);
		else
			unnamed |= BIT(bit);
	}
	if (model.neoverse_n1 && unnamed & BIT(LATE_PREFETCH_BIT)) {
		out_text(out, " LATE-PREFETCH");
		unnamed &= ~BIT(LATE_PREFETCH_BIT);
	}
	for (const char *separator = " IMPDEF:"; unnamed; unnamed &= unnamed - 1, separator = ",") {
		out_text(out, separator);
		out_signed(out, __builtin_ctzll(unnamed), 0);
	}
}

static void print_hex(struct out *out, const char *label, uint64_t value)
{
	out_text(out, label);
	out_hex(out, value, 0);
}

static void print_address(struct out *out, uint32_t index, uint64_t payload)
{
	static const char *const labels[SPE_ADDRESS_COUNT] = { "PC 0x", "TGT 0x", "VA 0x", "PA 0x", "PBT 0x" };
	if (index >= SPE_ADDRESS_COUNT) {
		out_printf(out, "ADDR 0x%" PRIx64 " (%u)", payload, index);
		return;
	}
	print_hex(out, labels[index], index == SPE_VIRTUAL ? payload : spe_address_bits(payload));
	if (index == SPE_VIRTUAL)
		return;
	if (index != SPE_PHYSICAL)
		print_hex(out, " el", spe_exception_level(payload));
	print_hex(out, " ns=", spe_non_secure(payload));
	if (index == SPE_PHYSICAL) {
		print_hex(out, " ch=", bit_field(payload, 62, 1));
		print_hex(out, " pat=", bit_field(payload, 56, 4));
	}
}

static void print_packet(struct out *out, struct spe_packet packet, struct spe_model model)
{
	static const char *const counters[SPE_COUNTER_COUNT] = { " TOT", " ISSUE", " XLAT" };
	switch (packet.kind) {
	case SPE_BAD:
		out_text(out, "Bad packet!");
		break;
	case SPE_PADDING:
	case SPE_END:
		out_text(out, packet.kind == SPE_END ? "END" : "PAD");
		break;
	case SPE_TIMESTAMP:
	case SPE_DATA_SOURCE:
		out_text(out, packet.kind == SPE_TIMESTAMP ? "TS " : "DATA-SOURCE ");
		out_signed(out, (int64_t)packet.payload, 0);
		break;
	case SPE_EVENTS:
		print_events(out, packet.payload, model);
		break;
	case SPE_CONTEXT:
		print_hex(out, "CONTEXT 0x", packet.payload);
		print_hex(out, " el", packet.index + 1);
		break;
	case SPE_OPERATION:
		print_spe_operation(out, packet.index, (uint8_t)packet.payload);
		break;
	case SPE_ADDRESS:
		print_address(out, packet.index, packet.payload);
		break;
	case SPE_COUNTER:
		out_text(out, "LAT ");
		out_unsigned(out, packet.payload, 0);
		out_text(out, packet.index < SPE_COUNTER_COUNT ? counters[packet.index] : " ");
		break;
	}
}

static void print_spe_packets(struct out *out, struct span trace, uint64_t offset, struct spe_model model)
{
	out_printf(out, ".\n. ... ARM SPE data: size %#zx bytes\n", trace.size);
	for (size_t at = 0; at < trace.size;) {
		struct span rest = { trace.data + at, trace.size - at };
		struct spe_packet packet = spe_packet_at(rest, offset + at);
		while (packet.kind == SPE_PADDING && packet.size < MIN(rest.size, MOST_PACKET_BYTES) &&
		       !rest.data[packet.size])
			packet.size++;

		print_packet_bytes(out, at, (struct span){ rest.data, packet.size });
		print_packet(out, packet, model);
		out_char(out, '\n');
		at += packet.size;
	}
}

void dump_trace_buffer(struct out *out, const struct record *record, const struct spe_models *models)
{
	struct aux_piece piece;
	parse_aux_piece(record, &piece);
	out_printf(out,
		   " size: %#" PRIx64 "  offset: %#" PRIx64 "  ref: %#" PRIx64 "  idx: %" PRIu32 "  tid: %" PRId32
		   "  cpu: %" PRId32 "\n",
		   piece.size, piece.offset, piece.reference, (uint32_t)piece.index, piece.tid, piece.cpu);
	if (models)
		print_spe_packets(out, record_extra(record), record->offset + record->size,
				  spe_model_of(models, piece.cpu));
}
