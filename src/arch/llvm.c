#include "arch/llvm.h"

#include <pthread.h>
#include <stdio.h>

#include "base/library.h"

enum { OLDEST_RELEASE = 14, FIRST_WITH_DOTTED_NAME = 19, NEWEST_RELEASE = 30, NAME_SIZE = 64 };

/* In the order of `struct llvm`. */
#define FUNCTIONS                                                                                                      \
	"LLVMCreateDisasmCPUFeatures\0LLVMSetDisasmOptions\0LLVMDisasmInstruction\0LLVMDisasmDispose\0"                \
	"LLVMParseCommandLineOptions\0"
#define TARGET(name)                                                                                                   \
	"LLVMInitialize" name "TargetInfo\0LLVMInitialize" name "TargetMC\0LLVMInitialize" name "Disassembler\0"

static void name_library(uint32_t release, char file[NAME_SIZE])
{
	snprintf(file, NAME_SIZE, release >= FIRST_WITH_DOTTED_NAME ? "libLLVM.so.%u.1" : "libLLVM-%u.so", release);
}

static enum sift_status find_library(struct llvm *llvm, char file[NAME_SIZE], struct sift_error *err)
{
	for (uint32_t release = NEWEST_RELEASE; release >= OLDEST_RELEASE; release--) {
		name_library(release, file);
		llvm->release = release;
		enum sift_status status = library_load(file, "", FUNCTIONS, llvm, err);
		if (status != SIFT_UNSUPPORTED)
			return status;
	}
	return fail(err, SIFT_UNSUPPORTED,
		    "disassembly needs the library of LLVM %d or later; install the package libllvm14 or a "
		    "newer one (llvm-libs on Fedora and Arch)",
		    OLDEST_RELEASE);
}

/* A build of LLVM may leave any target out. */
static void register_targets(void)
{
	static const char *const targets[] = { TARGET("X86"), TARGET("AArch64"), TARGET("ARM"), TARGET("PowerPC"),
					       TARGET("SystemZ") };
	struct llvm llvm;
	struct sift_error unused;
	char file[NAME_SIZE];
	if (find_library(&llvm, file, &unused) != SIFT_OK)
		return;
	for (size_t i = 0; i < COUNT_OF(targets); i++) {
		void (*steps[3])(void);
		if (library_load(file, "", targets[i], steps, &unused) == SIFT_OK)
			for (size_t step = 0; step < COUNT_OF(steps); step++)
				steps[step]();
	}
	/* Otherwise "ld r9,16(r3)" reads "ld 9,16(3)". */
	llvm.parse_flags(2, (const char *const[]){ "perfsift", "-ppc-asm-full-reg-names" }, NULL);
}

enum sift_status llvm_load(struct llvm *llvm, struct sift_error *err)
{
	/* LLVM's registry belongs to the process, and has no lock. */
	static pthread_once_t registered = PTHREAD_ONCE_INIT;
	char file[NAME_SIZE];
	TRY(find_library(llvm, file, err));
	pthread_once(&registered, register_targets);
	return SIFT_OK;
}

llvm_demangle *llvm_load_demangler(void)
{
	enum { FIRST_WITH_CONCEPTS = 18 };
	static const char function[] = "_ZN4llvm15itaniumDemangleESt17basic_string_viewIcSt11char_traitsIcEEb\0";
	llvm_demangle *demangle = NULL;
	for (uint32_t release = NEWEST_RELEASE; !demangle && release >= FIRST_WITH_CONCEPTS; release--) {
		char file[NAME_SIZE];
		name_library(release, file);
		(void)!library_load(file, "", function, &demangle, &(struct sift_error){ 0 });
	}
	return demangle;
}
