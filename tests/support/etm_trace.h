/*
 * CoreSight recordings for tests. The packets are spelt out here by the ETMv4 specification, apart from the decoder.
 *
 *	struct builder *b = etm_builder_new(LITTLE, .cpus = 1);
 *	build_etm_code(b, 7, 0x1000, CODE(A64_NOP, A64_B(-4)));
 *	struct out trace = { 0 };
 *	put_etm_start(&trace, 0x1000, 7);
 *	put_etm_atoms(&trace, "EE");
 *	build_etm_buffer(b, .trace = &trace);
 */
#pragma once

#include "base/out.h"
#include "support/builder.h"

#define A64_NOP 0xd503201f
#define A64_ISB 0xd5033fdf
#define A64_WFI 0xd503207f
#define A64_SVC 0xd4000001
#define A64_RET 0xd65f03c0
#define A64_ERET 0xd69f03e0
#define A64_BR 0xd61f0220
#define A64_BLR 0xd63f0220
#define A64_B(distance) (0x14000000 | ((uint32_t)((distance) / 4) & 0x3ffffff))
#define A64_BL(distance) (0x80000000 | A64_B(distance))
#define A64_BNE(distance) (0x54000001 | ((uint32_t)((distance) / 4) & 0x7ffff) << 5)

#define CODE(...) (const uint32_t[]){ __VA_ARGS__ }, COUNT_OF(((const uint32_t[]){ __VA_ARGS__ }))

/* Bits of TRCCONFIGR. */
enum { WITH_CONTEXT_ID = 0x40, WITH_VMID = 0x8080, WITH_TIME = 0x800, WITH_RETURN_STACK = 0x1000 };
enum { ETM_CALL = 2, ETM_DATA_FAULT = 12, ETM_IRQ = 14 };

struct etm_setup {
	uint32_t cpus;	 /* 1 by default */
	uint32_t config; /* WITH_CONTEXT_ID is added unless there is WITH_VMID */
	uint32_t speculation;
	bool ete, first_version, own_clock;
};

#define ETM_TRACE_ID(cpu) (uint8_t)(0x10 + 2 * (cpu))

/* Has one cs_etm event. The counter runs in nanoseconds. */
#define etm_builder_new(order, ...) etm_builder_from(order, (struct etm_setup){ __VA_ARGS__ })
struct builder *etm_builder_from(enum byte_order order, struct etm_setup setup);
/* Maps an ELF file without symbols that holds these words. */
void build_etm_code(struct builder *builder, int32_t pid, uint64_t address, const uint32_t *words, size_t count);

#define put_etm(trace, ...) out_bytes(trace, BYTES(__VA_ARGS__).data, BYTES(__VA_ARGS__).size)
/* Alignment and trace info. */
void put_etm_sync(struct out *trace);
/* That, trace on, and an address in a thread's A64 code. */
void put_etm_start(struct out *trace, uint64_t address, int32_t tid);
void put_etm_address(struct out *trace, uint64_t address);
void put_etm_address_in(struct out *trace, uint64_t address, int32_t tid);
/* E for taken, N for not taken. */
void put_etm_atoms(struct out *trace, const char *atoms);
void put_etm_exception(struct out *trace, uint8_t type, uint64_t return_address);
void put_etm_time(struct out *trace, uint64_t time);

/* Appends frames that mix the traces, in turns of random length, and empties those. */
void put_etm_frames(struct out *frames, struct out *traces, const uint8_t *ids, size_t count, uint64_t seed);

struct etm_buffer {
	struct out *trace;
	int32_t cpu, tid;
	uint64_t offset;
	uint64_t flags; /* of the AUX record */
	bool framed;	/* already */
	bool per_thread;
};

/* Adds an AUX and an AUXTRACE record and empties the trace. Gives the offset of the next. */
#define build_etm_buffer(builder, ...) add_etm_buffer(builder, (struct etm_buffer){ __VA_ARGS__ })
uint64_t add_etm_buffer(struct builder *builder, struct etm_buffer buffer);
