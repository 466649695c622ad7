#include <Zydis/Zydis.h>

#include "arch/instruction_size.h"

/* ERETS and ERETU are CLAC with a prefix, and newer than Zydis 4.0. */
static bool is_event_return(struct span code)
{
	return code.size >= 4 && (code.data[0] & 0xfe) == 0xf2 && memcmp(code.data + 1, "\x0f\x01\xca", 3) == 0;
}

static enum x86_transfer transfer_of(const ZydisDecodedInstruction *instruction)
{
	bool direct = instruction->raw.imm[0].is_relative, far = instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return direct ? X86_JUMP : X86_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return direct ? X86_CALL : far ? X86_FAR_CALL : X86_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET:
		return far ? X86_FAR_RETURN : X86_RETURN;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
		return X86_INTERRUPT;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		return X86_INTERRUPT_RETURN;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
		return X86_SYSTEM_CALL;
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return X86_SYSTEM_RETURN;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return X86_VM_ENTRY;
	case ZYDIS_MNEMONIC_XBEGIN: /* names a target, but only an abort goes there */
		return X86_PLAIN;
	default:
		return direct ? X86_CONDITIONAL : X86_PLAIN;
	}
}

struct x86_step x86_step_at(struct span code, bool wide)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction instruction;
	if (is_event_return(code))
		return (struct x86_step){ 4, X86_INTERRUPT_RETURN };
	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!code.size ||
	    ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code.data, code.size, &instruction)))
		return (struct x86_step){ 0 };
	return (struct x86_step){ instruction.length, transfer_of(&instruction),
				  (int32_t)instruction.raw.imm[0].value.s };
}
