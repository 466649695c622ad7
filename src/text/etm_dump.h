/* What `report -D` says about a CoreSight trace. The text of a packet is libopencsd's. */
#pragma once

#include "auxtrace/etm/packets.h"
#include "base/out.h"

/* Zeroed, it shows no packets. */
struct etm_dump {
	struct opencsd library;
	struct etm_layout layout;
};

/*
 * Looks ahead for the records that say how the buffers are divided, so call it before the reader has given any. A pipe
 * cannot be read ahead, so each of its buffers is shown as one.
 */
MUST_CHECK enum sift_status etm_dump_open(struct etm_dump *dump, const struct recording *recording,
					  struct sift_error *err);
void etm_dump_free(struct etm_dump *dump);

void print_etm_info(struct out *out, const struct record *record);
/* Of an AUXTRACE record. */
MUST_CHECK enum sift_status print_etm_packets(struct out *out, const struct etm_dump *dump, const struct record *record,
					      struct sift_error *err);
