/* Lays the blocks of branch stacks over a function's instructions. */
#pragma once

#include "analysis/annotate/annotation.h"

/* Fills in the flows and the IPC of an annotation that has its lines. False when memory runs out. */
MUST_CHECK bool add_line_flows(struct annotation *annotation);
