/*
 * The records that describe threads, maps and binaries. Each parser gives false if the record is too short or a name
 * in it has no end. Names point into the record.
 */
#pragma once

#include "base/build_id.h"
#include "file/record.h"

enum { MAP_PROT_READ = 1, MAP_PROT_WRITE = 2, MAP_PROT_EXEC = 4 };
enum { MAP_FLAG_SHARED = 1, MAP_FLAG_HUGETLB = 0x40000 };

/* MMAP and MMAP2. An MMAP has no protection of its own: it is executable unless it is marked as data. */
struct mmap_record {
	int32_t pid, tid;
	uint64_t start, length, file_offset;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	struct build_id build_id; /* in place of the device and the inode */
	uint32_t protection, flags;
	const char *path;
};

struct comm_record {
	int32_t pid, tid;
	const char *name;
};

/* FORK and EXIT */
struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

enum { KSYMBOL_BPF = 1, KSYMBOL_OUT_OF_LINE = 2 };
enum { KSYMBOL_UNREGISTER = 1 };

struct ksymbol_record {
	uint64_t address;
	uint32_t length;
	uint16_t kind, flags;
	const char *name;
};

struct cgroup_record {
	uint64_t id;
	const char *path;
};

struct build_id_record {
	int32_t machine_pid; /* -1 for the host */
	enum cpu_mode mode;
	struct build_id id;
	const char *path;
};

struct deferred_chain_record {
	uint64_t cookie;
	struct words chain;
};

/* The flags of an AUX record. */
enum { AUX_TRUNCATED = 1, AUX_PARTIAL = 4, AUX_COLLISION = 8 };

/* An AUX record: the kernel has added these bytes to a CPU's or thread's trace. */
struct aux_update {
	uint64_t offset, size, flags;
};

/* Where a piece of AUX data came from. `tid` and `cpu` are -1 for "any". */
struct aux_piece {
	uint64_t size, offset, reference;
	int32_t index, tid, cpu;
};

bool parse_mmap(const struct record *record, struct mmap_record *mmap);
bool parse_comm(const struct record *record, struct comm_record *comm);
bool parse_task(const struct record *record, struct task_record *task);
bool parse_ksymbol(const struct record *record, struct ksymbol_record *ksymbol);
bool parse_cgroup(const struct record *record, struct cgroup_record *cgroup);
bool parse_build_id(const struct record *record, struct build_id_record *build_id);
bool parse_deferred_chain(const struct record *record, struct deferred_chain_record *deferred);
bool parse_aux_update(const struct record *record, struct aux_update *update);
bool parse_aux_piece(const struct record *record, struct aux_piece *piece);

/* perf's name for a record type, such as "MMAP2", or NULL if the type is unknown. */
const char *record_type_name(uint32_t type);
