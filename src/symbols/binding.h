#pragma once

#include "symbols/object.h"

/* STB_LOCAL, STB_GLOBAL or STB_WEAK. An inlined call has that of its function. */
uint8_t symbol_binding(struct object *object, const struct symbol *symbol);
