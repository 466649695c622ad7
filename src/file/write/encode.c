#include "file/write/encode.h"

static void pack_pair(struct packer *packer, int32_t first, int32_t second)
{
	pack_s32(packer, first);
	pack_s32(packer, second);
}

static void pack_if(struct packer *packer, uint64_t wanted, uint64_t value)
{
	if (wanted)
		pack_u64(packer, value);
}

void pack_trailer(struct packer *packer, const struct trailer *stamp)
{
	uint64_t fields = attr_has(stamp->attr, ATTR_SAMPLE_ID_ALL) ? stamp->attr->sample_type : 0;
	if (fields & SAMPLE_TID)
		pack_pair(packer, stamp->pid, stamp->tid);
	pack_if(packer, fields & SAMPLE_TIME, stamp->time);
	pack_if(packer, fields & SAMPLE_ID, stamp->id);
	pack_if(packer, fields & SAMPLE_STREAM_ID, stamp->id);
	if (fields & SAMPLE_CPU)
		pack_pair(packer, stamp->cpu, 0);
	pack_if(packer, fields & SAMPLE_IDENTIFIER, stamp->id);
}

void pack_mmap(struct packer *packer, const struct mmap_record *mmap, uint16_t misc, const struct trailer *stamp)
{
	if (mmap->build_id.size)
		misc |= MISC_MMAP_BUILD_ID;
	if (!(mmap->protection & MAP_PROT_EXEC))
		misc |= MISC_MMAP_DATA;
	size_t start = pack_record_begin(packer, RECORD_MMAP2, misc);
	pack_pair(packer, mmap->pid, mmap->tid);
	pack_u64(packer, mmap->start);
	pack_u64(packer, mmap->length);
	pack_u64(packer, mmap->file_offset);
	if (mmap->build_id.size) {
		pack_u8(packer, mmap->build_id.size);
		pack_zeros(packer, 3);
		pack_bytes(packer, (struct span){ mmap->build_id.bytes, BUILD_ID_MAX_SIZE });
	} else {
		pack_u32(packer, mmap->major);
		pack_u32(packer, mmap->minor);
		pack_u64(packer, mmap->inode);
		pack_u64(packer, mmap->inode_generation);
	}
	pack_u32(packer, mmap->protection);
	pack_u32(packer, mmap->flags);
	pack_string(packer, mmap->path);
	pack_trailer(packer, stamp);
	pack_record_end(packer, start);
}

void pack_comm(struct packer *packer, const struct comm_record *comm, uint16_t misc, const struct trailer *stamp)
{
	size_t start = pack_record_begin(packer, RECORD_COMM, misc);
	pack_pair(packer, comm->pid, comm->tid);
	pack_string(packer, comm->name);
	pack_trailer(packer, stamp);
	pack_record_end(packer, start);
}

void pack_ksymbol(struct packer *packer, const struct ksymbol_record *ksymbol, const struct trailer *stamp)
{
	size_t start = pack_record_begin(packer, RECORD_KSYMBOL, 0);
	pack_u64(packer, ksymbol->address);
	pack_u32(packer, ksymbol->length);
	pack_u16(packer, ksymbol->kind);
	pack_u16(packer, ksymbol->flags);
	pack_string(packer, ksymbol->name);
	pack_trailer(packer, stamp);
	pack_record_end(packer, start);
}

void pack_build_id(struct packer *packer, const struct build_id_record *build_id)
{
	size_t start = pack_record_begin(packer, RECORD_BUILD_ID, (uint16_t)(build_id->mode | MISC_BUILD_ID_SIZE));
	pack_s32(packer, build_id->machine_pid);
	pack_bytes(packer, (struct span){ build_id->id.bytes, BUILD_ID_MAX_SIZE });
	pack_u8(packer, build_id->id.size);
	pack_zeros(packer, 3);
	pack_string(packer, build_id->path);
	pack_zeros(packer, 4); /* the path starts at 36, and a record's size is a multiple of 8 */
	pack_record_end(packer, start);
}

void pack_aux_piece(struct packer *packer, const struct aux_piece *piece)
{
	size_t start = pack_record_begin(packer, RECORD_AUXTRACE, 0);
	pack_u64(packer, piece->size);
	pack_u64(packer, piece->offset);
	pack_u64(packer, piece->reference);
	pack_pair(packer, piece->index, piece->tid);
	pack_pair(packer, piece->cpu, 0);
	pack_record_end(packer, start);
}

/* `reads->words` holds a value, an id and a lost count for each counter, as far as the format has them.
 * A single counter that was parsed has the times among them too. */
static void pack_reads(struct packer *packer, uint64_t format, const struct counter_reads *reads)
{
	size_t at = 0;
	pack_u64(packer, format & READ_GROUP ? reads->count : words_at(reads->words, at++));
	pack_if(packer, format & READ_TIME_ENABLED, reads->time_enabled);
	pack_if(packer, format & READ_TIME_RUNNING, reads->time_running);
	if (!(format & READ_GROUP) && reads->words.count > 1 + count_bits(format & (READ_ID | READ_LOST)))
		at += count_bits(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
	while (at < reads->words.count)
		pack_u64(packer, words_at(reads->words, at++));
}

static void pack_raw(struct packer *packer, struct span raw)
{
	size_t size = round_up(raw.size + 4, 8) - 4;
	pack_u32(packer, (uint32_t)size);
	pack_bytes(packer, raw);
	pack_zeros(packer, size - raw.size);
}

static void pack_branches(struct packer *packer, const struct attr *attr, const struct branch_stack *branches)
{
	pack_u64(packer, branches->entries.count / 3);
	pack_if(packer, attr->branch_sample_type & BRANCH_SAMPLE_HW_INDEX, branches->hw_index);
	pack_words(packer, branches->entries);
	pack_words(packer, branches->counters);
}

/* Vector counts are written wide, as the layout that Linux merged has them. */
static void pack_registers(struct packer *packer, const struct registers *registers)
{
	pack_u64(packer, registers->abi);
	pack_words(packer, registers->values);
	if (!(registers->abi & REGS_ABI_SIMD))
		return;
	pack_u64(packer, registers->vector_count);
	pack_u64(packer, registers->vector_words);
	pack_u64(packer, registers->predicate_count);
	pack_u64(packer, registers->predicate_words);
	pack_words(packer, registers->vectors);
	pack_words(packer, registers->predicates);
}

/* A size, then the bytes, padded to that size. */
static void pack_sized(struct packer *packer, struct span bytes)
{
	size_t size = round_up(bytes.size, 8);
	pack_u64(packer, size);
	pack_bytes(packer, bytes);
	pack_zeros(packer, size - bytes.size);
}

static void pack_sample_head(struct packer *packer, uint64_t fields, const struct sample *sample)
{
	pack_if(packer, fields & SAMPLE_IDENTIFIER, sample->id);
	pack_if(packer, fields & SAMPLE_IP, sample->ip);
	if (fields & SAMPLE_TID)
		pack_pair(packer, sample->pid, sample->tid);
	pack_if(packer, fields & SAMPLE_TIME, sample->time);
	pack_if(packer, fields & SAMPLE_ADDR, sample->addr);
	pack_if(packer, fields & SAMPLE_ID, sample->id);
	pack_if(packer, fields & SAMPLE_STREAM_ID, sample->stream_id);
	if (fields & SAMPLE_CPU)
		pack_pair(packer, sample->cpu, 0);
	pack_if(packer, fields & SAMPLE_PERIOD, sample->period);
}

static void pack_sample_tail(struct packer *packer, uint64_t fields, const struct sample *sample)
{
	uint64_t weight = sample->weight;
	if (fields & SAMPLE_WEIGHT_STRUCT)
		weight = (uint32_t)weight | (uint64_t)sample->instruction_latency << 32 |
			 (uint64_t)sample->weight3 << 48;
	pack_if(packer, fields & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), weight);
	pack_if(packer, fields & SAMPLE_DATA_SRC, sample->data_src);
	pack_if(packer, fields & SAMPLE_TRANSACTION, sample->transaction);
	if (fields & SAMPLE_REGS_INTR)
		pack_registers(packer, &sample->intr_regs);
	pack_if(packer, fields & SAMPLE_PHYS_ADDR, sample->phys_addr);
	pack_if(packer, fields & SAMPLE_CGROUP, sample->cgroup);
	pack_if(packer, fields & SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	pack_if(packer, fields & SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	if (fields & SAMPLE_AUX)
		pack_sized(packer, sample->aux);
}

void pack_sample(struct packer *packer, const struct attr *attr, const struct sample *sample)
{
	uint64_t fields = attr->sample_type;
	size_t start = pack_record_begin(packer, RECORD_SAMPLE, (uint16_t)(sample->misc | sample->mode));
	pack_sample_head(packer, fields, sample);
	if (fields & SAMPLE_READ)
		pack_reads(packer, attr->read_format, &sample->reads);
	if (fields & SAMPLE_CALLCHAIN) {
		pack_u64(packer, sample->chain.count);
		pack_words(packer, sample->chain);
	}
	if (fields & SAMPLE_RAW)
		pack_raw(packer, sample->raw);
	if (fields & SAMPLE_BRANCH_STACK)
		pack_branches(packer, attr, &sample->branches);
	if (fields & SAMPLE_REGS_USER)
		pack_registers(packer, &sample->user_regs);
	if (fields & SAMPLE_STACK_USER) {
		pack_sized(packer, sample->stack);
		pack_if(packer, sample->stack.size, sample->stack.size);
	}
	pack_sample_tail(packer, fields, sample);
	pack_record_end(packer, start);
}
