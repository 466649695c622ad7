#pragma once

#include "base/out.h"
#include "types/data_type.h"

/* "struct shape +0x28 (style)", for an access that has a type. */
void print_access(struct out *out, const struct data_access *access);

/* What follows an instruction that has a type. `access` may be NULL. */
void print_access_comment(struct out *out, const struct data_access *access);
