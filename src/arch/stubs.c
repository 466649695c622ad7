#include "arch/stubs.h"

#include <elf.h>

#include "base/numbers.h"

/* Each takes a stub's instructions and gives its slot, or else 0. The cursor starts at the code's start. */
typedef uint64_t stub_reader(struct cursor *in, const struct stub_code *code);

static uint64_t address_of(const struct cursor *in, const struct stub_code *code)
{
	return code->address + cursor_position(in);
}

static bool take_bytes(struct cursor *in, const char *bytes)
{
	bool found = span_starts_with((struct span){ in->at, cursor_left(in) }, bytes);
	cursor_skip(in, found ? strlen(bytes) : 0);
	return found;
}

/* Takes a word that has these bits under the mask. */
static bool take_word_like(struct cursor *in, uint32_t mask, uint32_t bits, uint32_t *word)
{
	struct cursor ahead = *in;
	*word = cursor_u32(&ahead);
	bool found = (*word & mask) == bits;
	*in = found ? ahead : *in;
	return found;
}

static bool take_exact_word(struct cursor *in, uint32_t bits)
{
	return take_word_like(in, UINT32_MAX, bits, &(uint32_t){ 0 });
}

/* A branch target mark, mold's load of the import's number, and MPX's prefix may precede the jump. */
static void skip_x86_preamble(struct cursor *in, const char *mark, const char *numbering)
{
	take_bytes(in, mark);
	if (take_bytes(in, numbering))
		cursor_skip(in, 4);
	take_bytes(in, "\xf2");
}

static uint64_t read_x86_64(struct cursor *in, const struct stub_code *code)
{
	skip_x86_preamble(in, "\xf3\x0f\x1e\xfa", "\x41\xbb");
	/* jmp *slot(%rip), or a retpoline's mov slot(%rip),%r11 */
	if (!take_bytes(in, "\xff\x25") && !take_bytes(in, "\x4c\x8b\x1d"))
		return 0;
	uint64_t distance = extend_sign(cursor_u32(in), 32);
	return address_of(in, code) + distance;
}

static uint64_t read_i386(struct cursor *in, const struct stub_code *code)
{
	skip_x86_preamble(in, "\xf3\x0f\x1e\xfb", "\xb9");
	/* jmp *slot and jmp *slot(%ebx), or a retpoline's loads of the same */
	if (take_bytes(in, "\xff\x25") || take_bytes(in, "\x50\xa1"))
		return cursor_u32(in);
	return take_bytes(in, "\xff\xa3") || take_bytes(in, "\x50\x8b\x83")
		       ? (uint32_t)(code->table_base + cursor_u32(in))
		       : 0;
}

/* [bti c;] adrp x16,page; ldr x17,[x16,offset] */
static uint64_t read_arm64(struct cursor *in, const struct stub_code *code)
{
	uint32_t page, load;
	take_exact_word(in, 0xd503245f);
	uint64_t pc = address_of(in, code);
	if (!take_word_like(in, 0x9f00001f, 0x90000010, &page) || !take_word_like(in, 0xffc003ff, 0xf9400211, &load))
		return 0;
	uint64_t pages = extend_sign(bit_field(page, 5, 19) << 2 | bit_field(page, 29, 2), 21);
	return (((pc >> 12) + pages) << 12) + bit_field(load, 10, 12) * 8;
}

static uint32_t arm_immediate(uint32_t word)
{
	uint32_t value = word & 0xff, turn = 2 * (uint32_t)bit_field(word, 8, 4);
	return value >> turn | value << (-turn & 31);
}

static uint64_t read_arm(struct cursor *in, const struct stub_code *code)
{
	enum { PC_LEAD = 8 };
	uint32_t word;
	take_word_like(in, 0xffff, 0x4778, &word); /* Thumb's bx pc */
	uint32_t slot = (uint32_t)address_of(in, code) + PC_LEAD;
	/* ldr ip,1f; add ip,ip,pc; ldr pc,[ip]; 1: .word */
	if (take_exact_word(in, 0xe59fc004))
		return take_exact_word(in, 0xe08cc00f) && take_exact_word(in, 0xe59cf000) ? slot + 4 + cursor_u32(in)
											  : 0;
	/* add ip,pc,#n; add ip,ip,#n ...; ldr pc,[ip,#n]! */
	if (!take_word_like(in, 0xfffff000, 0xe28fc000, &word))
		return 0;
	slot += arm_immediate(word);
	for (uint32_t adds = 0; adds < 2 && take_word_like(in, 0xfffff000, 0xe28cc000, &word); adds++)
		slot += arm_immediate(word);
	return take_word_like(in, 0xfffff000, 0xe5bcf000, &word) ? slot + (word & 0xfff) : 0;
}

/* larl %r1,slot; lg %r1,0(%r1) */
static uint64_t read_s390(struct cursor *in, const struct stub_code *code)
{
	uint64_t pc = address_of(in, code);
	if (cursor_u16(in) != 0xc010)
		return 0;
	uint64_t slot = pc + 2 * extend_sign(cursor_u32(in), 32);
	return take_exact_word(in, 0xe3101000) && cursor_u16(in) == 4 ? slot : 0;
}

/* [std r2,24(r1);] [addis r12,r2,high;] ld r12,low(r12 or r2); mtctr r12; bctr */
static uint64_t read_powerpc(struct cursor *in, const struct stub_code *code)
{
	uint32_t high, low;
	take_exact_word(in, 0xf8410018);
	bool is_far = take_word_like(in, 0xffff0000, 0x3d820000, &high);
	if (!take_word_like(in, 0xffff0003, is_far ? 0xe98c0000 : 0xe9820000, &low) ||
	    !take_exact_word(in, 0x7d8903a6) || !take_exact_word(in, 0x4e800420))
		return 0;
	return code->table_base + (is_far ? extend_sign(high, 16) << 16 : 0) + extend_sign(low, 16);
}

/* auipc t3,high; lw or ld t3,low(t3) */
static uint64_t read_riscv(struct cursor *in, const struct stub_code *code)
{
	uint32_t high, low;
	uint64_t pc = address_of(in, code);
	if (!take_word_like(in, 0xfff, 0xe17, &high) || !take_word_like(in, 0xfefff, 0xe2e03, &low))
		return 0;
	return pc + extend_sign(high & 0xfffff000, 32) + extend_sign(low >> 20, 12);
}

/* pcaddu12i $t3,high; ld.d $t3,$t3,low */
static uint64_t read_loongarch(struct cursor *in, const struct stub_code *code)
{
	uint32_t high, low;
	uint64_t pc = address_of(in, code);
	if (!take_word_like(in, 0xfe00001f, 0x1c00000f, &high) || !take_word_like(in, 0xffc003ff, 0x28c001ef, &low))
		return 0;
	return pc + (extend_sign(high >> 5, 20) << 12) + extend_sign(low >> 10, 12);
}

bool next_stub(const struct stub_code *code, size_t *offset, struct stub *stub)
{
	static const struct stub_form {
		uint16_t elf_machine;
		uint8_t alignment;
		stub_reader *read;
	} forms[] = {
		{ EM_X86_64, 8, read_x86_64 }, { EM_386, 8, read_i386 },
		{ EM_AARCH64, 4, read_arm64 }, { EM_ARM, 4, read_arm },
		{ EM_S390, 4, read_s390 },     { EM_PPC64, 4, read_powerpc },
		{ EM_RISCV, 4, read_riscv },   { EM_LOONGARCH, 4, read_loongarch },
	};
	const struct stub_form *form = forms;
	while (form->elf_machine != code->elf_machine)
		if (++form == forms + COUNT_OF(forms))
			return false;
	/* Arm's instructions keep their byte order whatever that of the data is. */
	bool big_endian = code->big_endian && (code->elf_machine == EM_S390 || code->elf_machine == EM_PPC64);
	for (size_t at = (size_t)round_up(*offset, form->alignment); at < code->bytes.size; at += form->alignment) {
		struct cursor in = cursor_over(code->bytes, big_endian);
		cursor_seek(&in, at);
		uint64_t slot = form->read(&in, code);
		if (slot && !cursor_overran(&in)) {
			*stub = (struct stub){ code->address + at, address_of(&in, code), slot };
			*offset = cursor_position(&in);
			return true;
		}
	}
	return false;
}
