#include "live/events/register_set.h"

#include "arch/registers.h"
#include "live/events/events.h"

uint64_t general_registers(const struct host *host)
{
	switch (host->arch) {
	case ARCH_X86:
		return same_text(host->machine, "x86_64") ? 0xff0fff : 0xfff;
	case ARCH_ARM:
		return BIT(16) - 1;
	case ARCH_ARM64:
		return BIT(33) - 1;
	case ARCH_POWERPC:
		return BIT(45) - 1;
	case ARCH_S390:
		return BIT(34) - 1;
	case ARCH_MIPS:
		return BIT(32) - 1 - BIT(26) - BIT(27);
	case ARCH_RISCV:
	case ARCH_LOONGARCH:
		return BIT(32) - 1;
	case ARCH_UNKNOWN:
		break;
	}
	return 0;
}

/* A class may be named as -I? lists it: "YMM0-15". */
static bool names_class(const char *name, const char *class, uint32_t count)
{
	char listed[32];
	snprintf(listed, sizeof listed, "%s0-%u", class, count - 1);
	return strcasecmp(name, class) == 0 || strcasecmp(name, listed) == 0;
}

static bool add_register(const struct host *host, const char *name, struct register_set *set)
{
	if (strcasecmp(name, "unknown") == 0)
		return false;
	for (uint32_t words = XMM_WORDS; words <= ZMM_WORDS; words *= 2) {
		if (names_class(name, vector_register_name(host->arch, words), vector_count(words))) {
			set->vector_widths |= words;
			return true;
		}
	}
	if (names_class(name, predicate_register_name(host->arch, 1), OPMASK_COUNT)) {
		set->predicates = true;
		return true;
	}
	for (uint32_t number = 0; number < 64; number++) {
		if (strcasecmp(name, register_name(host->arch, REGS_ABI_64 | REGS_ABI_SIMD, number)) == 0) {
			set->scalars |= BIT(number);
			return true;
		}
		/* One XMM register brings its whole class. */
		if (strcasecmp(name, register_name(host->arch, REGS_ABI_64, number)) == 0) {
			set->vector_widths |= XMM_WORDS;
			return true;
		}
	}
	return false;
}

enum sift_status parse_register_set(const struct host *host, const char *text, struct register_set *set,
				    struct sift_error *err)
{
	AUTO_FREE char *copy = strdup(text);
	TRY_ALLOC(copy, err);
	*set = (struct register_set){ .scalars = *text ? 0 : general_registers(host) };
	for (char *rest = *text ? copy : NULL, *name; (name = strsep(&rest, ","));) {
		if (!add_register(host, name, set))
			return fail(err, SIFT_INVALID, "there is no register '%s'; -I? and --user-regs=? list them",
				    name);
	}
	return SIFT_OK;
}

void print_register_set(struct out *out, const struct host *host, struct register_set set)
{
	for (uint32_t number = 0; number < 64; number++) {
		if (set.scalars & BIT(number))
			out_printf(out, " %s", register_name(host->arch, REGS_ABI_64 | REGS_ABI_SIMD, number));
	}
	for (uint32_t words = XMM_WORDS; words <= ZMM_WORDS; words *= 2) {
		if (set.vector_widths & words)
			out_printf(out, " %s0-%d", vector_register_name(host->arch, words), vector_count(words) - 1);
	}
	if (set.predicates)
		out_printf(out, " %s0-%d", predicate_register_name(host->arch, 1), OPMASK_COUNT - 1);
}

struct register_set registers_without(struct register_set set, struct register_set removed)
{
	return (struct register_set){ set.scalars & ~removed.scalars, set.vector_widths & ~removed.vector_widths,
				      set.predicates && !removed.predicates };
}

struct register_set registers_together(struct register_set a, struct register_set b)
{
	return (struct register_set){ a.scalars | b.scalars, a.vector_widths | b.vector_widths,
				      a.predicates || b.predicates };
}

void request_simd_registers(struct attr *attr, struct register_set user, struct register_set intr)
{
	struct register_set both = registers_together(user, intr);
	uint64_t vectors = BIT(vector_count(vector_words(both))) - 1;
	uint32_t predicates = (uint32_t)BIT(OPMASK_COUNT) - 1;
	attr->sample_type |=
		(registers_any(user) ? SAMPLE_REGS_USER : 0) | (registers_any(intr) ? SAMPLE_REGS_INTR : 0);
	attr->sample_regs_user |= user.scalars;
	attr->sample_regs_intr |= intr.scalars;
	attr->simd_regs_enabled = 1;
	attr->simd_vec_reg_qwords = vector_words(both);
	attr->simd_vec_reg_user = user.vector_widths ? vectors : 0;
	attr->simd_vec_reg_intr = intr.vector_widths ? vectors : 0;
	attr->simd_pred_reg_qwords = both.predicates;
	attr->simd_pred_reg_user = user.predicates ? predicates : 0;
	attr->simd_pred_reg_intr = intr.predicates ? predicates : 0;
}

static struct attr trial_event(struct host *host, bool precise)
{
	uint64_t hybrid_core = (uint64_t)host_number(host, 0, PMU_DIRECTORY "/cpu_core/type");
	struct attr attr = { .type = EVENT_HARDWARE,
			     .config = hybrid_core << 32,
			     .sample_period = 1,
			     .flags = BIT(ATTR_DISABLED) | BIT(ATTR_EXCLUDE_KERNEL) | BIT(ATTR_EXCLUDE_HV) };
	attr_set_precise_ip(&attr, precise);
	return attr;
}

struct register_set probe_kernel_registers(struct host *host, bool at_interrupt)
{
	static const struct register_set trials[] = {
		{ .scalars = X86_EXTENDED_REGISTERS }, { .scalars = BIT(X86_SSP) },    { .vector_widths = XMM_WORDS },
		{ .vector_widths = YMM_WORDS },	       { .vector_widths = ZMM_WORDS }, { .predicates = true },
	};
	struct register_set found = { .scalars = general_registers(host) }, none = { 0 };
	for (size_t i = 0; host->arch == ARCH_X86 && i < COUNT_OF(trials); i++) {
		struct attr attr = trial_event(host, trials[i].scalars);
		request_simd_registers(&attr, at_interrupt ? none : trials[i], at_interrupt ? trials[i] : none);
		if (host_accepts(host, attr))
			found = registers_together(found, trials[i]);
	}
	return found;
}

bool probe_xmm_halves(struct host *host)
{
	struct attr attr = trial_event(host, true);
	attr.sample_type = SAMPLE_REGS_INTR;
	attr.sample_regs_intr = X86_XMM_HALVES;
	return host->arch == ARCH_X86 && host_accepts(host, attr);
}
