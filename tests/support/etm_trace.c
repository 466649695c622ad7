#include "support/etm_trace.h"

#include <elf.h>

#include "support/test.h"

enum { PMU_TYPE = 9, CONFIG_CONTEXT_ID = 1 << 14, CONFIG_VMID = 1 << 15, CONFIG_TIME = 1 << 28 };

static void build_info(struct builder *builder, const struct etm_setup *setup)
{
	struct packer *info = begin_record(builder, RECORD_AUXTRACE_INFO, 0);
	pack_u32(info, 3);
	pack_u32(info, 0);
	pack_words(info, WORDS(setup->first_version ? 0 : 2, (uint64_t)PMU_TYPE << 32 | builder->cpu_count, 0));
	for (uint32_t cpu = 0; cpu < builder->cpu_count; cpu++) {
		pack_words(info, WORDS(setup->ete ? 0x5050505050505050 : 0x4040404040404040, cpu));
		if (!setup->first_version)
			pack_u64(info, setup->ete ? 9 : 8);
		pack_words(info,
			   WORDS(setup->config, ETM_TRACE_ID(cpu), 0x28000ea1, setup->ete ? 0x4100fff0 : 0x4100f443,
				 setup->ete ? 0xc0001088 : 0x20001088, setup->speculation, 0xcc));
		if (setup->ete)
			pack_u64(info, 0x47705a13);
		if (!setup->first_version)
			pack_u64(info, setup->own_clock ? UINT64_MAX : 1);
	}
	end_record(builder, 0, 0);
}

struct builder *etm_builder_from(enum byte_order order, struct etm_setup setup)
{
	struct builder *builder = builder_new(order);
	builder->arch = "aarch64";
	builder->now = 0;
	builder->cpu_count = setup.cpus ?: 1;
	setup.config |= setup.config & WITH_VMID ? 0 : WITH_CONTEXT_ID;
	build_event(builder, "cs_etm//", .type = PMU_TYPE,
		    .config = (setup.config & WITH_VMID ? CONFIG_VMID : CONFIG_CONTEXT_ID) |
			      (setup.config & WITH_TIME ? CONFIG_TIME : 0U));
	build_record(builder, RECORD_TIME_CONV, 0, WORDS(0, 1, 0, 0, 0, 0));
	build_info(builder, &setup);
	return builder;
}

void build_etm_code(struct builder *builder, int32_t pid, uint64_t address, const uint32_t *words, size_t count)
{
	enum { PAGE = 4096 };
	AUTO(packer_free) struct packer file = { .big_endian = false };
	pack_bytes(&file, BYTES(0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0));
	const uint64_t fields[][2] = {
		{ ET_DYN, 2 }, { EM_AARCH64, 2 }, { 1, 4 },	    { 0, 8 },		{ 64, 8 },
		{ 0, 8 },      { 0, 4 },	  { 64, 2 },	    { 56, 2 },		{ 1, 2 },
		{ 64, 2 },     { 0, 4 },	  { PT_LOAD, 4 },   { PF_R | PF_X, 4 }, { PAGE, 8 },
		{ PAGE, 8 },   { PAGE, 8 },	  { 4 * count, 8 }, { 4 * count, 8 },	{ PAGE, 8 },
	};
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		put_little_endian(&file.out, fields[i][0], (uint32_t)fields[i][1]);
	pack_zeros(&file, PAGE - file.out.size);
	for (size_t i = 0; i < count; i++)
		put_little_endian(&file.out, words[i], 4);
	const char *path = write_bytes(textf("%s/code", temp_directory()), packer_bytes(&file));
	build_mmap(builder, .pid = pid, .start = address, .length = 4 * count, .file_offset = PAGE, .path = path);
}

void put_etm_sync(struct out *trace)
{
	put_etm(trace, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x00);
}

static void put_long_address(struct out *trace, uint8_t header, uint64_t address)
{
	put_etm(trace, header, address >> 2 & 0x7f, address >> 9 & 0x7f);
	put_little_endian(trace, address >> 16, 6);
}

void put_etm_address(struct out *trace, uint64_t address)
{
	put_long_address(trace, 0x9d, address);
}

/* The thread is both the VMID and the context id. */
void put_etm_address_in(struct out *trace, uint64_t address, int32_t tid)
{
	put_long_address(trace, 0x85, address);
	put_etm(trace, 0xf0);
	put_little_endian(trace, (uint32_t)tid, 4);
	put_little_endian(trace, (uint32_t)tid, 4);
}

void put_etm_start(struct out *trace, uint64_t address, int32_t tid)
{
	put_etm_sync(trace);
	put_etm(trace, 0x04);
	put_etm_address_in(trace, address, tid);
}

void put_etm_atoms(struct out *trace, const char *atoms)
{
	static const uint8_t headers[] = { 0, 0xf6, 0xd8, 0xf8 };
	for (size_t count; (count = strnlen(atoms, 3)); atoms += count) {
		uint8_t packet = headers[count];
		for (size_t i = 0; i < count; i++)
			packet |= (atoms[i] == 'E') << i;
		put_etm(trace, packet);
	}
}

void put_etm_exception(struct out *trace, uint8_t type, uint64_t return_address)
{
	put_etm(trace, 0x06, (uint8_t)(type << 1 | 1));
	put_etm_address(trace, return_address);
}

void put_etm_time(struct out *trace, uint64_t time)
{
	put_etm(trace, 0x02);
	for (uint32_t i = 0; i < 8; i++)
		put_etm(trace, (uint8_t)(time >> 7 * i | 0x80));
	put_etm(trace, (uint8_t)(time >> 56));
}

struct owned_byte {
	uint8_t id, value;
};

/* Gives how many bytes the frame took. `bytes` goes on with padding. */
static size_t put_frame(struct out *frames, const struct owned_byte *bytes, uint8_t *id)
{
	uint8_t frame[16] = { 0 };
	const struct owned_byte *next = bytes;
	for (uint32_t at = 0; at < 15; at += 2) {
		bool last = at == 14;
		if (next->id != *id) {
			frame[at] = (uint8_t)((*id = next->id) << 1 | 1);
		} else if (!last && next[1].id != *id) {
			frame[at] = (uint8_t)((*id = next[1].id) << 1 | 1);
			frame[15] |= 1 << at / 2;
		} else {
			frame[at] = next->value & 0xfe;
			frame[15] |= (next++->value & 1) << at / 2;
		}
		if (!last)
			frame[at + 1] = next++->value;
	}
	out_bytes(frames, frame, sizeof frame);
	return (size_t)(next - bytes);
}

void put_etm_frames(struct out *frames, struct out *traces, const uint8_t *ids, size_t count, uint64_t seed)
{
	size_t total = 0, taken[8] = { 0 };
	for (size_t i = 0; i < count; i++)
		total += traces[i].size;
	AUTO_FREE struct owned_byte *bytes = calloc(total + 32, sizeof *bytes);
	for (size_t filled = 0; filled < total;) {
		size_t turn = next_random(&seed) % count;
		for (size_t left = next_random(&seed) % 40; left && taken[turn] < traces[turn].size; left--)
			bytes[filled++] = (struct owned_byte){ ids[turn], (uint8_t)traces[turn].data[taken[turn]++] };
	}
	uint8_t id = 0;
	for (size_t at = 0; at < total;)
		at += put_frame(frames, bytes + at, &id);
	for (size_t i = 0; i < count; i++)
		traces[i].size = 0;
}

uint64_t add_etm_buffer(struct builder *builder, struct etm_buffer buffer)
{
	enum { OVERWRITTEN = 2, UNFRAMED = 0x100 };
	uint64_t size = buffer.trace->size;
	builder->cpu = buffer.cpu;
	builder->now += 1000;
	pack_words(begin_record(builder, RECORD_AUX, 0), WORDS(buffer.offset + (buffer.flags & OVERWRITTEN ? size : 0),
							       size, buffer.flags | (buffer.framed ? 0 : UNFRAMED)));
	end_record(builder, buffer.tid, buffer.tid);
	build_aux(builder,
		  (struct aux_piece){ .offset = buffer.offset,
				      builder->now,
				      buffer.per_thread ? 0 : buffer.cpu,
				      buffer.per_thread ? buffer.tid : -1,
				      buffer.per_thread ? -1 : buffer.cpu },
		  (struct span){ (const uint8_t *)buffer.trace->data, size });
	buffer.trace->size = 0;
	return buffer.offset + size;
}
