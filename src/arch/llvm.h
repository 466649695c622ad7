/* The part of LLVM's C API that disassembles. It is stable, so it is declared here and any release will do. */
#pragma once

#include "base/error.h"

enum { LLVM_HEX_IMMEDIATES = 2, LLVM_OTHER_SYNTAX = 4 };

/* What a lookup callback is asked about. */
#define LLVM_BRANCH UINT64_C(1)
#define LLVM_ARM64_LITERAL UINT64_C(0x100000004)
#define LLVM_ARM64_ADR UINT64_C(0x100000005)

typedef const char *llvm_lookup(void *context, uint64_t value, uint64_t *kind, uint64_t pc, const char **comment);

struct llvm {
	void *(*create)(const char *triple, const char *cpu, const char *features, void *context, int tag_type,
			void *operand_callback, llvm_lookup *lookup);
	int (*set_options)(void *decoder, uint64_t options);
	size_t (*decode)(void *decoder, const uint8_t *bytes, uint64_t size, uint64_t pc, char *text, size_t text_size);
	void (*dispose)(void *decoder);
	void (*parse_flags)(int argc, const char *const *argv, const char *overview);
	uint32_t release;
};

/* Loads the newest release that is installed. Any thread may call this. */
MUST_CHECK enum sift_status llvm_load(struct llvm *llvm, struct sift_error *err);

/* LLVM's demangler has no C API. This is the GNU C++ library's std::string_view, which its symbol vouches for. */
struct llvm_text {
	size_t size;
	const char *data;
};
/* From malloc(), or NULL. Nothing bounds the size of the result. */
typedef char *llvm_demangle(struct llvm_text name, bool with_parameters);
/* NULL unless a release that knows C++20 is installed. */
llvm_demangle *llvm_load_demangler(void);
