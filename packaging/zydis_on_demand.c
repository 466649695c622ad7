/*
 * For libperfsift.a alone. Distributions have no static Zydis, so a fully static program could not be linked with it.
 * These stand in for its functions, and load it when x86 code is first decoded. Without it nothing decodes, which shows
 * as errors in an instruction trace and as unknown data types.
 */
#define ZYDIS_STATIC_BUILD /* keeps the names hidden */
#include <Zydis/Zydis.h>
#include <stdio.h>

#include "base/library.h"
#include "base/once.h"

#define ZYDIS_FUNCTIONS(X)                                                                                             \
	X(ZydisDecoderInit)                                                                                            \
	X(ZydisDecoderDecodeFull)                                                                                      \
	X(ZydisDecoderDecodeInstruction) X(ZydisMnemonicGetString) X(ZydisRegisterGetLargestEnclosing)

static struct {
	ZYDIS_FUNCTIONS(LIBRARY_MEMBER)
} zydis;

static bool is_loaded(void)
{
	static struct once loading;
	static bool loaded;
	if (once_begin(&loading)) {
		char file[32];
		struct sift_error unwanted;
		snprintf(file, sizeof file, "libZydis.so.%d.%d", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
			 ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
		loaded = library_load(file, "Zydis", ZYDIS_FUNCTIONS(LIBRARY_NAME), &zydis, &unwanted) == SIFT_OK;
		once_end(&loading);
	}
	return loaded;
}

ZyanStatus ZydisDecoderInit(ZydisDecoder *decoder, ZydisMachineMode machine_mode, ZydisStackWidth stack_width)
{
	return is_loaded() ? zydis.ZydisDecoderInit(decoder, machine_mode, stack_width) : ZYAN_STATUS_FAILED;
}

ZyanStatus ZydisDecoderDecodeFull(const ZydisDecoder *decoder, const void *buffer, ZyanUSize length,
				  ZydisDecodedInstruction *instruction,
				  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
	return is_loaded() ? zydis.ZydisDecoderDecodeFull(decoder, buffer, length, instruction, operands)
			   : ZYAN_STATUS_FAILED;
}

ZyanStatus ZydisDecoderDecodeInstruction(const ZydisDecoder *decoder, ZydisDecoderContext *context, const void *buffer,
					 ZyanUSize length, ZydisDecodedInstruction *instruction)
{
	return is_loaded() ? zydis.ZydisDecoderDecodeInstruction(decoder, context, buffer, length, instruction)
			   : ZYAN_STATUS_FAILED;
}

/* These two are only asked about what has been decoded. */
const char *ZydisMnemonicGetString(ZydisMnemonic mnemonic)
{
	return zydis.ZydisMnemonicGetString(mnemonic);
}

ZydisRegister ZydisRegisterGetLargestEnclosing(ZydisMachineMode mode, ZydisRegister reg)
{
	return zydis.ZydisRegisterGetLargestEnclosing(mode, reg);
}
