/* perf_event_attr, in the host's byte order whatever wrote it. */
#pragma once

#include "base/cursor.h"
#include "file/format.h"

enum { ATTR_FIRST_SIZE = 64, ATTR_KNOWN_SIZE = 176 };

/* Bit numbers in attr.flags. */
enum attr_flag {
	ATTR_DISABLED,
	ATTR_INHERIT,
	ATTR_PINNED,
	ATTR_EXCLUSIVE,
	ATTR_EXCLUDE_USER,
	ATTR_EXCLUDE_KERNEL,
	ATTR_EXCLUDE_HV,
	ATTR_EXCLUDE_IDLE,
	ATTR_MMAP,
	ATTR_COMM,
	ATTR_FREQ,
	ATTR_INHERIT_STAT,
	ATTR_ENABLE_ON_EXEC,
	ATTR_TASK,
	ATTR_WATERMARK,
	ATTR_PRECISE_IP, /* two bits */
	ATTR_MMAP_DATA = 17,
	ATTR_SAMPLE_ID_ALL,
	ATTR_EXCLUDE_HOST,
	ATTR_EXCLUDE_GUEST,
	ATTR_EXCLUDE_CALLCHAIN_KERNEL,
	ATTR_EXCLUDE_CALLCHAIN_USER,
	ATTR_MMAP2,
	ATTR_COMM_EXEC,
	ATTR_USE_CLOCKID,
	ATTR_CONTEXT_SWITCH,
	ATTR_WRITE_BACKWARD,
	ATTR_NAMESPACES,
	ATTR_KSYMBOL,
	ATTR_BPF_EVENT,
	ATTR_AUX_OUTPUT,
	ATTR_CGROUP,
	ATTR_TEXT_POKE,
	ATTR_BUILD_ID,
	ATTR_INHERIT_THREAD,
	ATTR_REMOVE_ON_EXEC,
	ATTR_SIGTRAP,
	ATTR_DEFER_CALLCHAIN,
	ATTR_DEFER_OUTPUT,
};

/* The fields lie as in the kernel's structure. Those past `size` are zero. */
struct attr {
	uint32_t type, size;
	uint64_t config;
	uint64_t sample_period; /* a frequency with ATTR_FREQ */
	uint64_t sample_type, read_format;
	uint64_t flags; /* numbered as a little-endian machine numbers them */
	uint32_t wakeup_events, bp_type;
	uint64_t config1, config2;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack, reserved_2;
	uint32_t aux_sample_size, aux_action;
	uint64_t sig_data;
	uint64_t config3, config4;
	uint16_t simd_regs_enabled, simd_pred_reg_qwords, simd_vec_reg_qwords, reserved_4;
	uint32_t simd_pred_reg_intr, simd_pred_reg_user;
	uint64_t simd_vec_reg_intr, simd_vec_reg_user;

	bool early_simd_layout; /* not the kernel's: the SIMD fields were stored in a layout that was never merged */
};

/* Of an attr in the first layout of file/simd.h. */
enum { LAYOUT_A_SIZE = 168 };

static inline bool attr_has(const struct attr *attr, enum attr_flag flag)
{
	return attr->flags >> flag & 1;
}

static inline bool attr_is_clock(const struct attr *attr)
{
	return attr->type == EVENT_SOFTWARE && attr->config <= SOFTWARE_TASK_CLOCK;
}

static inline uint32_t attr_precise_ip(const struct attr *attr)
{
	return (uint32_t)bit_field(attr->flags, ATTR_PRECISE_IP, 2);
}

/* Takes one attr, as long as its own size field says. Bytes that a later kernel added are skipped. */
void attr_read(struct cursor *in, struct attr *attr);
/* Gives the attr's first ATTR_KNOWN_SIZE bytes as a machine of that byte order stores them. */
void attr_encode(const struct attr *attr, bool big_endian, uint8_t bytes[ATTR_KNOWN_SIZE]);
