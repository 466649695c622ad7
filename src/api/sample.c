#include "api/sample.h"

#include "file/simd.h"
#include "resolve/source_text.h"

_Static_assert((int)SIFT_MEMORY_CONTROL_STACK == MEM_OP_GCS && (int)SIFT_OP_CONDITIONAL == MEM_AFF_CONDITIONAL,
	       "the public values are the engine's");

/* NULL when memory runs out. */
static const struct known_line *line_of(struct public_sample *sample, const struct frame *frame)
{
	if (!vec_extend_to(&sample->lines, (size_t)frame->id + 1))
		return NULL;
	struct known_line *known = &sample->lines.items[frame->id];
	if (!known->looked_up) {
		struct source_line source = frame_source_line(frame);
		*known = (struct known_line){ source.path, source.line, true };
	}
	return known;
}

/* False when memory runs out. */
static bool describe_frame(struct public_sample *sample, struct stack_entry entry, struct sift_frame *described)
{
	const struct frame *frame = entry.frame;
	const struct known_line *line =
		sample->flags & SIFT_SOURCE_LINES ? line_of(sample, frame) : &(struct known_line){ 0 };
	if (!line)
		return false;
	*described = (struct sift_frame){
		.ip = entry.ip - frame->after_call,
		.symbol = frame->name,
		.symbol_offset = frame->symbol ? frame_code_address(frame) - frame->symbol->start : 0,
		.binary = frame->object ? frame->object->path : NULL,
		.file = line->file,
		.line = line->line,
		.kernel = frame->mode == MODE_KERNEL || frame->mode == MODE_GUEST_KERNEL,
		.inlined = frame->inlined,
	};
	return true;
}

static enum sift_status fill_stack(struct public_sample *sample, struct sift_error *err)
{
	struct stack stack = { 0 };
	if (!(sample->flags & SIFT_NO_STACKS))
		TRY(visit_stack(sample->visit, &stack, err));
	TRY_ALLOC(vec_reserve(&sample->stack, stack.count), err);
	sample->stack.count = stack.count;
	for (uint32_t i = 0; i < stack.count; i++)
		TRY_ALLOC(describe_frame(sample, stack.entries[i], &sample->stack.items[i]), err);
	return SIFT_OK;
}

static enum sift_status fill_branches(struct public_sample *sample, struct sift_error *err)
{
	const struct branch_stack *stack = &sample->visit->sample.branches;
	TRY_ALLOC(vec_reserve(&sample->branches, stack->count), err);
	sample->branches.count = stack->count;
	for (uint32_t i = 0; i < stack->count; i++) {
		struct branch branch = branch_at(stack, i);
		sample->branches.items[i] = (struct sift_branch){ branch.from, branch.to, branch.cycles,
								  branch.mispredicted, branch.not_taken };
	}
	return SIFT_OK;
}

static uint32_t flag_if(uint64_t condition, uint32_t flag)
{
	return condition ? flag : 0;
}

static uint32_t present_fields(const struct visit *visit)
{
	uint64_t type = visit->event->attr.sample_type;
	return flag_if(type & SAMPLE_TIME, SIFT_HAS_TIME) | flag_if(type & SAMPLE_ADDR, SIFT_HAS_ADDRESS) |
	       flag_if(type & SAMPLE_PHYS_ADDR, SIFT_HAS_PHYSICAL_ADDRESS) |
	       flag_if(type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), SIFT_HAS_WEIGHT) |
	       flag_if(type & SAMPLE_DATA_SRC, SIFT_HAS_DATA_SOURCE) | flag_if(visit->event->synthetic, SIFT_HAS_SPE);
}

static uint32_t operation_flags(const struct traced *traced)
{
	uint32_t branch = traced->branch_flags;
	return traced->mem_aff | flag_if(branch & TRACED_BRANCH, SIFT_OP_BRANCH) |
	       flag_if(branch & TRACED_CALL, SIFT_OP_CALL) | flag_if(branch & TRACED_RETURN, SIFT_OP_RETURN) |
	       flag_if(branch & TRACED_CONDITIONAL, SIFT_OP_CONDITIONAL) |
	       flag_if(branch & TRACED_MISPREDICTED, SIFT_OP_MISPREDICTED) |
	       flag_if(branch & TRACED_NOT_TAKEN, SIFT_OP_NOT_TAKEN);
}

enum sift_status public_sample_fill(struct public_sample *sample, const struct visit *visit, struct sift_error *err)
{
	const struct sample *recorded = &visit->sample;
	uint32_t present = present_fields(visit);
	sample->visit = visit;
	TRY_ALLOC(describe_frame(sample, (struct stack_entry){ visit->frame, recorded->ip }, &sample->frame), err);
	sample->fields = (struct sift_sample){
		.event = visit->event->name,
		.comm = visit->task->comm,
		.frame = &sample->frame,
		.time = present & SIFT_HAS_TIME ? recorded->time : 0,
		.period = recorded->period,
		.pid = recorded->pid,
		.tid = recorded->tid,
		.cpu = recorded->cpu,
		.present = present,
		.address = recorded->addr,
		.physical_address = recorded->phys_addr,
		.weight = recorded->weight,
		.data_source = present & SIFT_HAS_DATA_SOURCE ? recorded->data_src : 0,
		.issue_latency = recorded->traced.issue_latency,
		.translation_latency = recorded->traced.translation_latency,
		.memory_op = recorded->traced.mem_op,
		.operation = operation_flags(&recorded->traced),
	};
	TRY(fill_stack(sample, err));
	return fill_branches(sample, err);
}

void public_sample_free(struct public_sample *sample)
{
	vec_free(&sample->stack);
	vec_free(&sample->branches);
	vec_free(&sample->lines);
}

static const struct public_sample *whole(const struct sift_sample *fields)
{
	return (const struct public_sample *)fields;
}

const struct sift_frame *sift_sample_frame(const struct sift_sample *sample, size_t depth)
{
	return depth < whole(sample)->stack.count ? &whole(sample)->stack.items[depth] : NULL;
}

const struct sift_branch *sift_sample_branch(const struct sift_sample *sample, size_t index)
{
	return index < whole(sample)->branches.count ? &whole(sample)->branches.items[index] : NULL;
}

static bool is_class(const char *name, size_t length, const char *class_name)
{
	return strlen(class_name) == length && strncasecmp(name, class_name, length) == 0;
}

/* A narrower name gives the low part of a wider register: XMM3 of a recorded ZMM3. */
static struct words find_vector(const struct registers *registers, enum arch arch, const char *name)
{
	size_t length = strcspn(name, "0123456789");
	char *end;
	uint64_t number = strtoull(name + length, &end, 10);
	if (!name[length] || *end || number >= 64)
		return (struct words){ 0 };
	if (is_class(name, length, predicate_register_name(arch, registers->predicate_words)))
		return simd_predicate(registers, (uint32_t)number);
	struct words vector = simd_vector(registers, arch, (uint32_t)number);
	while (vector.count && !is_class(name, length, vector_register_name(arch, vector.count)))
		vector.count /= 2;
	return vector;
}

size_t sift_sample_register(const struct sift_sample *sample, enum sift_register_set set, const char *name,
			    uint64_t *words, size_t capacity)
{
	const struct sample *recorded = &whole(sample)->visit->sample;
	const struct registers *registers = set == SIFT_USER_REGISTERS ? &recorded->user_regs : &recorded->intr_regs;
	enum arch arch = whole(sample)->recording->arch;
	struct words vector = find_vector(registers, arch, name);
	for (size_t i = 0; i < MIN(vector.count, capacity); i++)
		words[i] = words_at(vector, i);
	if (vector.count)
		return vector.count;

	for (uint32_t number = 0; number < 64; number++) {
		uint64_t value;
		if (registers_get(registers, number, &value) &&
		    strcasecmp(name, register_name(arch, registers->abi, number)) == 0) {
			if (capacity)
				words[0] = value;
			return 1;
		}
	}
	return 0;
}
