#include "text/pt_dump.h"

#include <inttypes.h>

#include "auxtrace/pt/info.h"
#include "auxtrace/pt/packet.h"
#include "text/hex_dump.h"

void print_pt_info(struct out *out, const struct record *record)
{
	static const char *const labels[PT_INFO_WORDS] = {
		"PMU Type",
		"Time Shift",
		"Time Multiplier",
		"Time Zero",
		"Cap Time Zero",
		"TSC bit",
		"NoRETComp bit",
		"Have sched_switch",
		"Snapshot mode",
		"Per-cpu maps",
		"MTC bit",
		"MTC freq bits",
		"TSC:CTC numerator",
		"TSC:CTC denominator",
		"CYC bit",
		"Max non-turbo ratio",
		"Filter string len.",
	};
	const uint64_t masks = BIT(PT_TSC_BIT) | BIT(PT_NO_RETURN_COMPRESSION_BIT) | BIT(PT_MTC_BIT) |
			       BIT(PT_MTC_PERIOD_BITS) | BIT(PT_CYC_BIT);
	struct pt_info info = pt_info_of(record);
	for (uint32_t i = 0; i < info.count; i++)
		out_printf(out, masks & BIT(i) ? "  %-19s %#" PRIx64 "\n" : "  %-19s %" PRIu64 "\n", labels[i],
			   info.words[i]);
	if (info.count == PT_INFO_WORDS) {
		out_text(out, "  Filter string       ");
		out_name(out, info.filter, 0);
		out_char(out, '\n');
	}
	if (info.later.count)
		out_printf(out, "  Cap Event Trace     %d\n", words_at(info.later, 0) != 0);
}

static void print_number(struct out *out, const char *label, uint64_t value)
{
	out_text(out, label);
	out_unsigned(out, value, 0);
}

static void print_hex(struct out *out, const char *label, uint64_t value, uint32_t digits)
{
	out_text(out, label);
	out_text(out, "0x");
	out_hex_zeros(out, value, digits);
}

static void print_outcomes(struct out *out, struct pt_packet packet)
{
	out_char(out, ' ');
	for (uint32_t bit = packet.count; bit--;)
		out_char(out, packet.payload >> bit & 1 ? 'T' : 'N');
	print_number(out, " (", packet.count);
	out_char(out, ')');
}

/* Those that have more to say than one number. False for the rest. */
static bool print_fields(struct out *out, struct pt_packet packet)
{
	uint64_t payload = packet.payload;
	switch (packet.kind) {
	case PT_TNT:
		print_outcomes(out, packet);
		return true;
	case PT_TMA:
		print_hex(out, " CTC ", payload, 1);
		print_hex(out, " FC ", packet.count, 1);
		return true;
	case PT_MODE_EXEC:
		print_number(out, " IF:", !!(payload & PT_EXEC_INTERRUPTS));
		print_number(out, " ", payload & PT_EXEC_64 ? 64 : payload & PT_EXEC_32 ? 32 : 16);
		return true;
	case PT_MODE_TSX:
		print_number(out, " TXAbort:", !!(payload & PT_TSX_ABORT));
		print_number(out, " InTX:", payload & PT_TSX_INSIDE);
		return true;
	case PT_PIP:
		print_hex(out, " ", payload >> 1, 1);
		out_text(out, payload & 1 ? " (NR=1)" : " (NR=0)");
		return true;
	case PT_EXSTOP:
	case PT_BEP:
		print_number(out, " IP:", packet.has_fup);
		return true;
	case PT_BBP:
		print_hex(out, payload & 0x80 ? " SZ 4-byte Type " : " SZ 8-byte Type ", payload & 0x1f, 1);
		return true;
	case PT_BIP:
		print_hex(out, " ID ", packet.count, 2);
		print_hex(out, " Value ", payload, 1);
		return true;
	case PT_CFE:
		print_number(out, " IP:", packet.has_fup);
		print_hex(out, " Type ", payload & 0x1f, 2);
		print_hex(out, " Vector ", payload >> 8, 1);
		return true;
	case PT_EVD:
		print_hex(out, " Type ", packet.count, 2);
		print_hex(out, " Payload ", payload, 1);
		return true;
	default:
		return false;
	}
}

static void print_payload(struct out *out, struct pt_packet packet)
{
	uint64_t payload = packet.payload;
	if (packet.kind >= PT_TIP && packet.kind <= PT_FUP && !packet.count)
		out_text(out, " no ip");
	else if (packet.size > 2 ? packet.kind != PT_PSB : packet.kind == PT_MTC || packet.kind == PT_CYC)
		print_hex(out, " ", payload, 1);
	if (packet.kind == PT_PTW)
		print_number(out, " IP:", packet.has_fup);
	if (packet.kind == PT_MWAIT) {
		print_hex(out, " Hints ", payload & 0xff, 1);
		print_hex(out, " Extensions ", bit_field(payload, 32, 2), 1);
	}
	if (packet.kind == PT_PWRE) {
		print_number(out, " HW:", bit_field(payload, 7, 1));
		print_number(out, " CState:", bit_field(payload, 12, 4));
		print_number(out, " Sub-CState:", bit_field(payload, 8, 4));
	}
	if (packet.kind == PT_PWRX) {
		print_number(out, " Last CState:", bit_field(payload, 4, 4));
		print_number(out, " Deepest CState:", bit_field(payload, 0, 4));
		print_hex(out, " Wake Reason ", bit_field(payload, 8, 4), 1);
	}
}

void print_pt_packets(struct out *out, struct span trace)
{
	enum { MOST_WITH_PADDING = 8 };
	static const char *const names[PT_KIND_COUNT] = {
		"Bad packet!", "Bad packet!", "PAD",	   "TNT", "TIP",  "TIP.PGE",   "TIP.PGD",  "FUP",
		"TSC",	       "TMA",	      "MTC",	   "CYC", "CBR",  "MODE.Exec", "MODE.TSX", "PSB",
		"PSBEND",      "OVF",	      "TraceSTOP", "PIP", "VMCS", "MNT",       "PTWRITE",  "EXSTOP",
		"MWAIT",       "PWRE",	      "PWRX",	   "BBP", "BIP",  "BEP",       "CFE",	   "EVD",
	};
	pt_item_size item_size = 0;
	out_printf(out, ".\n. ... Intel Processor Trace data: size %zu bytes\n", trace.size);
	for (size_t at = 0; at < trace.size;) {
		struct span rest = { trace.data + at, trace.size - at };
		struct pt_packet packet = pt_packet_at(rest, &item_size);
		uint32_t size = packet.size;
		while (packet.kind >= PT_PAD && size < MIN(rest.size, (size_t)MOST_WITH_PADDING) && !rest.data[size])
			size++;
		print_packet_bytes(out, at, (struct span){ rest.data, size });
		out_text(out, names[packet.kind]);
		if (!print_fields(out, packet))
			print_payload(out, packet);
		out_char(out, '\n');
		at += size;
	}
}
