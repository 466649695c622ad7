#include "support/pt_trace.h"

#include <elf.h>
#include <stdio.h>

enum {
	PMU_TYPE = 8,
	CYC_BIT = 2,
	MTC_BIT = 0x200,
	TSC_BIT = 0x400,
	MTC_SHIFT = 3,
	CRYSTAL_TICKS = 10,
	CODE_OFFSET = 0x100
};

static const uint8_t program[] = { 0x90, 0x90, 0xe8, 0x0a, 0,	 0,    0, 0x90, 0x75, 0xf7, 0x0f, 0x05, 0x90, 0xff,
				   0xe0, 0xeb, 0xfe, 0x90, 0xe8, 0x01, 0, 0,	0,    0xc3, 0x48, 0x90, 0xc3 };
const struct span pt_program = { program, sizeof program };

static struct span kept(struct out *out)
{
	struct span bytes = { arena_copy(test_arena(), out->data, out->size), out->size };
	out_free(out);
	return bytes;
}

struct span pt_program_file(uint64_t address)
{
	const uint64_t words[] = { 0x010102464c457f,
				   0,
				   ET_EXEC | EM_X86_64 << 16 | BIT(32),
				   address,
				   sizeof(Elf64_Ehdr),
				   0,
				   (uint64_t)sizeof(Elf64_Ehdr) << 32 | (uint64_t)sizeof(Elf64_Phdr) << 48,
				   1,
				   PT_LOAD | (uint64_t)(PF_R | PF_X) << 32,
				   CODE_OFFSET,
				   address,
				   address,
				   sizeof program,
				   sizeof program,
				   1 };
	struct out file = { 0 };
	for (size_t i = 0; i < CODE_OFFSET / 8; i++)
		put_little_endian(&file, i < COUNT_OF(words) ? words[i] : 0, 8);
	out_bytes(&file, program, sizeof program);
	return kept(&file);
}

const char *pt_root(void)
{
	static const char *root;
	if (!root)
		write_bytes(temp_path("pt/traced"), pt_program_file(PT_START));
	return root = root ?: temp_path("pt");
}

struct builder *pt_builder_of(struct pt_setup setup)
{

	struct builder *b = builder_new(LITTLE);
	build_event(b, "intel_pt//", .type = PMU_TYPE,
		    .config = TSC_BIT | MTC_BIT | MTC_SHIFT << 14 | (setup.cycles ? CYC_BIT : 0),
		    .sample_type = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_CPU |
				   (setup.timeless ? 0 : SAMPLE_TIME));
	build_record(b, RECORD_AUXTRACE_INFO, 0,
		     WORDS(AUX_INTEL_PT, PMU_TYPE, 0, !setup.without_clock, 0, 1, TSC_BIT, 0x800, setup.per_cpu ? 3 : 0,
			   setup.snapshot, setup.per_cpu, MTC_BIT, 0x3c000, CRYSTAL_TICKS, 1, CYC_BIT,
			   setup.without_nominal_ratio ? 0 : 20, 0));
	b->now = 1;
	build_comm(b, 7, 7, "demo");
	build_mmap(b, .pid = 7, .start = PT_START, .length = 0x100, .file_offset = CODE_OFFSET, .path = "/traced");
	return b;
}

static void put_outcomes(struct out *trace, const char *letters)
{
	uint64_t bits = 1;
	for (const char *at = letters; *at; at++)
		bits = bits << 1 | (*at == 'T');
	if (strlen(letters) <= 6)
		put_little_endian(trace, bits << 1, 1);
	else
		put_little_endian(trace, 0xa302 | bits << 16, 8);
}

static void put_cycles(struct out *trace, uint64_t cycles)
{
	put_little_endian(trace, (cycles & 31) << 3 | (cycles > 31 ? 7 : 3), 1);
	for (cycles >>= 5; cycles; cycles >>= 7)
		put_little_endian(trace, (cycles & 127) << 1 | (cycles > 127), 1);
}

static void put_psb(struct out *trace, uint64_t time, uint64_t ip)
{
	for (uint32_t i = 0; i < 8; i++)
		put_little_endian(trace, 0x8202, 2);
	put_little_endian(trace, 0x19 | time << 8, 8);
	put_little_endian(trace, 0x7302 | (time / CRYSTAL_TICKS & 0xffff) << 16 | time % CRYSTAL_TICKS << 40, 7);
	put_little_endian(trace, 0x019900140302, 6);
	put_little_endian(trace, 0x7d | ip << 8, ip ? 7 : 0);
	put_little_endian(trace, 0x2302, 2);
}

static void put_word(struct out *trace, const char *word)
{
	static const struct {
		const char *name;
		uint32_t header, header_size, size;
	} forms[] = {
		{ "tip:", 0x6d, 1, 6 },	  { "tip16:", 0x2d, 1, 2 }, { "pge:", 0x71, 1, 6 }, { "pgd:", 0x61, 1, 6 },
		{ "pgd", 0x01, 1, 0 },	  { "fup:", 0x7d, 1, 6 },   { "tsc:", 0x19, 1, 7 }, { "mtc:", 0x59, 1, 1 },
		{ "cbr:", 0x0302, 2, 2 }, { "ovf", 0xf302, 2, 0 },
	};
	const char *colon = strchr(word, ':'), *comma = strchr(word, ',');
	uint64_t value = colon ? strtoull(colon + 1, NULL, 16) : 0;
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		if (starts_with(word, forms[i].name)) {
			put_little_endian(trace, forms[i].header, forms[i].header_size);
			put_little_endian(trace, value, forms[i].size);
			return;
		}
	}
	if (starts_with(word, "psb:"))
		put_psb(trace, value, comma ? strtoull(comma + 1, NULL, 16) : 0);
	else if (starts_with(word, "cyc:"))
		put_cycles(trace, value);
	else if (!starts_with(word, "x:"))
		put_outcomes(trace, word);
	else
		for (const char *at = word + 2; *at; at += 2)
			put_little_endian(trace, strtoull((char[]){ at[0], at[1], 0 }, NULL, 16), 1);
}

void put_pt(struct out *trace, const char *format, ...)
{
	char words[1024], *rest = NULL;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(words, sizeof words, format, arguments);
	va_end(arguments);
	for (const char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		put_word(trace, word);
}

struct span pt_bytes(const char *words)
{
	struct out trace = { 0 };
	put_pt(&trace, "%s", words);
	return kept(&trace);
}

void build_pt_buffer(struct builder *builder, int32_t cpu, uint64_t offset, struct span trace)
{
	build_aux(builder,
		  (struct aux_piece){
			  .offset = offset, .reference = 1, .index = MAX(cpu, 0), .tid = cpu < 0 ? 7 : -1, .cpu = cpu },
		  trace);
}
