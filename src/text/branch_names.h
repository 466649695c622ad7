/* perf's words for the fields of a branch stack entry. Each gives "" where the hardware did not say. */
#pragma once

#include "file/sample.h"

/* "COND", "IND_CALL" and so on. */
const char *branch_type_name(const struct branch *branch);
/* "SPEC_WRONG_PATH" and so on. */
const char *branch_speculation_name(const struct branch *branch);

enum { TRACED_FLAGS_TEXT_SIZE = 64 };

/* Writes "call", "jcc/miss/" and so on for the TRACED_* flags of a traced branch, and gives the end of the text. */
const char *traced_flags_text(uint32_t flags, char text[TRACED_FLAGS_TEXT_SIZE]);
