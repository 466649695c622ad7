/* Recordings that the tests of every export format share. */
#pragma once

#include "support/builder.h"

/* What the shop's worst name becomes. */
#define ODD_NAME "odd\\xff\"\\x09</a>é"

/*
 * Process 10, "my shop", whose thread 11 is "worker", runs JIT code. Samples are 1 ms apart, from 1 s on:
 *
 *	cycles  tid 10  period 100  main > serve
 *	cycles  tid 11  period  20  main > "semi;colon"
 *	misses  tid 10  period   7  main > serve
 *	cycles  tid 10  period 300  main > serve, at other addresses
 *	cycles  tid 11  period   4  main > ODD_NAME > "line 12"
 *	cycles  tid 10  period   5  main > somewhere unmapped > somewhere in /lib/gone.so
 *	cycles  tid 10  period   6  main, without a call chain
 */
struct builder *shop_builder(void);
/* The --symfs that names its code. */
const char *shop_root(void);

/* The arguments for the shop, followed by others. */
#define SHOP(...) "-i", builder_save(shop_builder(), AS_FILE), "--symfs", shop_root(), __VA_ARGS__

/* A sample with period 9 in `program`, taken in tiny() (inlined.c:2), which is inlined into work() at line 3. */
const char *inlined_recording(const char **program);

/* Runs `perfsift export -o NAME ...` in a new directory, and gives the file's path. */
#define export_to(name, ...) export_file(name, STRINGS(__VA_ARGS__))
const char *export_file(const char *name, const char *const *arguments);
