/* Folders with the recordings and programs that the manual's commands name. */
#pragma once

#include "support/programs.h"

/*
 * A new folder. Its perf.data is of this kind, or is the example recording if `kind` is empty. The folder also serves
 * as HOME, and its bin/ has stand-ins for other tools. The test is skipped if that kind cannot be made here.
 */
const char *stocked_folder(const char *kind);
