/*
 * The rows of bytes in `report -D`, which are most of its text. A row is 16 bytes, so one vector register holds it.
 * The vector version is written with the compiler's generic vectors and chosen at run time where the CPU can shuffle
 * bytes.
 */
#pragma once

#include "base/out.h"

/* At most 65536 bytes, as offsets have four digits. */
void print_hex_dump(struct out *out, struct span bytes);
/* The same text without vector instructions. */
void print_hex_dump_portably(struct out *out, struct span bytes);

enum { MOST_PACKET_BYTES = 16 };

/* The start of the line of a trace's packet. */
void print_packet_bytes(struct out *out, uint64_t offset, struct span bytes);
