#include "analysis/simd/simd.h"

#include <inttypes.h>

#include "arch/x86_vector.h"
#include "file/simd.h"
#include "resolve/source_text.h"
#include "symbols/binary.h"

enum { X86_IP = 8, BYTES_TO_FALL_INTO_STEP = 128 };

/* One address of one event. */
struct simd_site {
	const struct event *event;
	const struct frame *frame;
	struct simd_counts counts;
	bool has_code;
	struct vector_use use;
};

static bool has_vectors(const struct event *event)
{
	return simd_requested(&event->attr, ARCH_X86, USER_REGISTERS) ||
	       simd_requested(&event->attr, ARCH_X86, INTERRUPT_REGISTERS);
}

/*
 * An interrupt lands just after the instruction that took the time. So
 * without this a loop of one slow multiplication and a counter would show no floats at all.
 */
static struct vector_use use_before(const struct frame *frame, struct image *image, uint64_t address)
{
	uint64_t back = MIN(frame->symbol ? frame->address - frame->symbol->start : address, BYTES_TO_FALL_INTO_STEP);
	struct span code = image_bytes_at(image, address - back);
	return x86_finished_vector_use((struct span){ code.data, code.size < back ? 0 : back },
				       image->machine == EM_X86_64);
}

static struct simd_site decode_site(const struct visit *visit)
{
	struct simd_site site = { visit->event, visit->frame };
	struct object *object = visit->frame->object;
	struct image *image = object ? object_runtime_image(object) : NULL;
	uint64_t address;
	if (HOST_DECODES_X86 && image && object_to_elf_address(object, visit->frame->address, &address)) {
		struct span code = image_bytes_at(image, address);
		site.has_code = code.size > 0;
		if (visit_has_skid(visit))
			site.use = use_before(visit->frame, image, address);
		if (!site.use.lanes)
			site.use = x86_vector_use(code, image->machine == EM_X86_64);
	}
	return site;
}

static struct simd_site *find_site(struct simd_worker *worker, const struct visit *visit)
{
	union table_value *number = table_put(
		&worker->site_numbers, 2 * (uint64_t)visit->event->index + visit_has_skid(visit), visit->frame->id);
	if (number && !number->number && vec_append(&worker->sites, decode_site(visit)))
		number->number = worker->sites.count;
	return number && number->number ? &worker->sites.items[number->number - 1] : NULL;
}

/* The block that describes the sampled instruction, or NULL. User registers do only if the sample is of user code. */
static const struct registers *sampled_registers(const struct visit *visit)
{
	const struct sample *sample = &visit->sample;
	uint64_t ip = sample->ip;
	if (sample->intr_regs.abi && simd_requested(&visit->event->attr, ARCH_X86, INTERRUPT_REGISTERS))
		return &sample->intr_regs;
	registers_get(&sample->user_regs, X86_IP, &ip);
	return sample->user_regs.abi && sample->mode == MODE_USER && ip == sample->ip ? &sample->user_regs : NULL;
}

enum { HOLDS_DENORMAL = 1, HOLDS_NAN = 2 };

static uint32_t classify(uint64_t value, uint32_t bits)
{
	uint32_t fraction_bits = bits == 16 ? 10 : bits == 32 ? 23 : 52, exponent_bits = bits - 1 - fraction_bits;
	uint64_t exponent = bit_field(value, fraction_bits, exponent_bits);
	if (!bit_field(value, 0, fraction_bits))
		return 0;
	return exponent == 0 ? HOLDS_DENORMAL : exponent == BIT(exponent_bits) - 1 ? HOLDS_NAN : 0;
}

static void count_finding(struct findings *findings, bool seen, bool saw_all)
{
	findings->seen += seen;
	findings->unsure += !seen && !saw_all;
}

static void count_findings(struct simd_site *site, uint32_t found, bool saw_all)
{
	if (!site->use.float_count && !site->use.hidden_float)
		return;
	site->counts.floats++;
	count_finding(&site->counts.denormals, found & HOLDS_DENORMAL, saw_all);
	count_finding(&site->counts.not_a_numbers, found & HOLDS_NAN, saw_all);
}

/* Gives false if some lane of some operand was not recorded. */
static bool count_floats(struct simd_site *site, const struct registers *registers, uint64_t active)
{
	const struct vector_use *use = &site->use;
	uint32_t found = 0, lanes_seen = 0;
	for (uint32_t operand = 0; operand < use->float_count; operand++) {
		struct words vector = simd_vector(registers, ARCH_X86, use->floats[operand]);
		uint32_t lanes = MIN(use->lanes, vector.count * 64 / use->float_bits);
		lanes_seen += lanes;
		for (uint32_t lane = 0; lane < lanes; lane++)
			if (active & BIT(lane))
				found |= classify(simd_lane(vector, use->float_bits, lane), use->float_bits);
	}
	bool recorded = lanes_seen == (uint32_t)use->lanes * use->float_count;
	count_findings(site, found, !active || (recorded && !use->hidden_float));
	return recorded;
}

/* Without its mask we cannot tell which lanes an instruction ignores, so none are looked at. */
static bool count_operands(struct simd_site *site, const struct registers *registers)
{
	uint64_t active = UINT64_MAX >> (64 - site->use.lanes);
	if (site->use.mask) {
		struct words mask = simd_predicate(registers, site->use.mask);
		if (!mask.count) {
			count_findings(site, 0, false);
			return false;
		}
		active &= words_at(mask, 0);
		site->counts.masked++;
		site->counts.lanes += site->use.lanes;
		site->counts.active_lanes += count_bits(active);
	}
	return count_floats(site, registers, active);
}

static void count_at_site(struct simd_site *site, const struct visit *visit, struct simd_gaps *gaps)
{
	site->counts.samples++;
	site->counts.period += visit->sample.period;
	if (!site->has_code && visit->sample.mode == MODE_USER) {
		gaps->without_code++;
		site->counts.unexamined++;
	}
	if (!site->use.lanes)
		return;
	const struct registers *registers = sampled_registers(visit);
	if (!registers) {
		gaps->without_registers++;
		count_findings(site, 0, false);
	} else if (!count_operands(site, registers)) {
		gaps->partly_recorded++;
	}
}

static enum sift_status count_sample(void *state, const struct visit *visit, struct out *text, struct sift_error *err)
{
	struct simd_worker *worker = state;
	(void)text;
	if (visit->filtered || !has_vectors(visit->event))
		return SIFT_OK;
	struct simd_site *site = find_site(worker, visit);
	TRY_ALLOC(site, err);
	count_at_site(site, visit, &worker->gaps);
	return SIFT_OK;
}

bool simd_examine(struct simd_worker *worker, const struct visit *visit, struct simd_counts *counts)
{
	*counts = (struct simd_counts){ 0 };
	if (!has_vectors(visit->event))
		return true;
	struct simd_site *site = find_site(worker, visit);
	if (!site)
		return false;
	site->counts = *counts;
	count_at_site(site, visit, &worker->gaps);
	*counts = site->counts;
	return true;
}

void simd_worker_free(struct simd_worker *worker)
{
	table_free(&worker->site_numbers);
	vec_free(&worker->sites);
}

static int compare_keys(const void *first, const void *second)
{
	const struct simd_row *a = first, *b = second;
	int order = COMPARE(a->event->index, b->event->index) ?: COMPARE(a->object, b->object) ?: COMPARE(a->symbol, b->symbol);
	for (size_t key = 0; !order && key < SIMD_KEY_COUNT; key++)
		order = strcmp(a->labels[key], b->labels[key]);
	return order;
}

static int compare_periods(const void *first, const void *second)
{
	const struct simd_row *a = first, *b = second;
	if (a->event != b->event || a->counts.period == b->counts.period)
		return compare_keys(a, b);
	return COMPARE(b->counts.period, a->counts.period);
}

static void add_findings(struct findings *sum, struct findings more)
{
	sum->seen += more.seen;
	sum->unsure += more.unsure;
}

static void add_counts(struct simd_counts *sum, const struct simd_counts *more)
{
	sum->period += more->period;
	sum->samples += more->samples;
	sum->unexamined += more->unexamined;
	sum->masked += more->masked;
	sum->lanes += more->lanes;
	sum->active_lanes += more->active_lanes;
	sum->floats += more->floats;
	add_findings(&sum->denormals, more->denormals);
	add_findings(&sum->not_a_numbers, more->not_a_numbers);
}

static void add_row(struct simd_row *sum, const struct simd_row *more)
{
	add_counts(&sum->counts, &more->counts);
}

static void describe(struct out *text, enum simd_key key, const struct frame *frame)
{
	if (key == SIMD_BY_LINE)
		print_source_line(text, frame, FALLBACK_SYMBOL);
	else if (key == SIMD_BY_FILE)
		out_name(text, frame_source_line(frame).shown_path ?: "[unknown]", 0);
	else if (key == SIMD_BY_SYMBOL)
		out_name(text, frame->name ?: "[unknown]", 0);
	else
		out_name(text, frame->object ? frame->object->short_name : "[unknown]", 0);
}

/* Addresses without a symbol make one row for each object. False when memory runs out. */
static bool add_site(struct simd_profile *profile, uint32_t keys, const struct simd_site *site)
{
	const struct frame *frame = site->frame;
	struct simd_row row = { site->event, .counts = site->counts };
	AUTO(out_free) struct out text = { 0 };
	if (keys & (BIT(SIMD_BY_OBJECT) | BIT(SIMD_BY_SYMBOL)))
		row.object = frame->object ? frame->object->id : UINT64_MAX;
	if (keys & BIT(SIMD_BY_SYMBOL))
		row.symbol = frame->symbol ? frame->symbol->start : UINT64_MAX;
	for (enum simd_key key = 0; key < SIMD_KEY_COUNT; key++) {
		text.size = 0;
		if (keys & BIT(key))
			describe(&text, key, frame);
		if (!(row.labels[key] = intern_string(&profile->labels, out_string(&text))))
			return false;
	}
	return !text.failure && vec_append(&profile->rows, row);
}

static void note_gap(const struct recording *recording, uint64_t samples, const char *cause)
{
	if (samples)
		notes_add(recording->notes, NOTE_WARNING, "--simd: %" PRIu64 " of the samples %s", samples, cause);
}

static enum sift_status collect(const struct recording *recording, const struct simd_worker *workers, uint32_t jobs,
				uint32_t keys, struct simd_profile *profile, struct sift_error *err)
{
	struct simd_gaps gaps = { 0 };
	for (const struct simd_worker *worker = workers; worker < workers + jobs; worker++) {
		vec_each(site, &worker->sites)
			TRY_ALLOC(add_site(profile, keys, site), err);
		gaps.without_code += worker->gaps.without_code;
		gaps.without_registers += worker->gaps.without_registers;
		gaps.partly_recorded += worker->gaps.partly_recorded;
	}
	vec_sort_and_join(&profile->rows, compare_keys, add_row);
	vec_sort(&profile->rows, compare_periods);
	note_gap(recording, gaps.without_code,
		 "were not examined, as their code is in no file at hand; --symfs may supply it");
	note_gap(recording, gaps.without_registers,
		 "were not examined, as they have no registers for their instruction");
	note_gap(recording, gaps.partly_recorded,
		 "use registers that were not recorded in full; --user-regs=ZMM,OPMASK records all");
	return SIFT_OK;
}

bool has_x86_vectors(const struct recording *recording)
{
	vec_each(event, &recording->events.list)
		if (has_vectors(*event))
			return recording->arch == ARCH_X86;
	return false;
}

enum sift_status analyse_simd(const struct recording *recording, struct session *session, uint32_t keys,
			      struct simd_profile *profile, struct sift_error *err)
{
	if (!has_x86_vectors(recording))
		return fail(
			err, SIFT_UNSUPPORTED,
			"%s has no x86 vector registers; record them with --user-regs=YMM or --user-regs=ZMM,OPMASK",
			recording->path);
	if (!HOST_DECODES_X86)
		return fail(err, SIFT_UNSUPPORTED, "--simd decodes x86 instructions, which needs a little-endian host");
	struct simd_worker workers[MAX_JOBS] = { 0 };
	struct consumer consumer = { .states = workers, .state_size = sizeof *workers, .sample = count_sample };
	enum sift_status status = session_run(session, &consumer, err);
	if (status == SIFT_OK)
		status = collect(recording, workers, session_jobs(session), keys, profile, err);
	for (uint32_t i = 0; i < session_jobs(session); i++)
		simd_worker_free(&workers[i]);
	return status;
}

void simd_profile_free(struct simd_profile *profile)
{
	vec_free(&profile->rows);
	interner_free(&profile->labels);
}
