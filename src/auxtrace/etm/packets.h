/*
 * Cuts one unit's bytes into packets, with Arm's libopencsd. Only its packet layer is used: its decoder reads every
 * instruction again each time that it is executed.
 */
#pragma once

/* Both the library and arch/arch.h have this name. */
#define ARCH_UNKNOWN OCSD_ARCH_UNKNOWN
#include <opencsd/c_api/opencsd_c_api.h>
#undef ARCH_UNKNOWN

#include "auxtrace/etm/layout.h"
#include "base/library.h"

#define OPENCSD_FUNCTIONS(X)                                                                                           \
	X(ocsd_def_errlog_init)                                                                                        \
	X(ocsd_create_dcd_tree)                                                                                        \
	X(ocsd_destroy_dcd_tree)                                                                                       \
	X(ocsd_dt_create_decoder)                                                                                      \
	X(ocsd_dt_attach_packet_callback) X(ocsd_dt_process_data) X(ocsd_pkt_str)

struct opencsd {
	OPENCSD_FUNCTIONS(LIBRARY_MEMBER)
};

MUST_CHECK enum sift_status opencsd_load(struct opencsd *library, struct sift_error *err);

/* Later versions of the library have more members after `Q_pkt`, so those from there on must not be read. */
typedef ocsd_etmv4_i_pkt etm_packet;

/* Set the first four members. It must not move once it has been fed. */
struct etm_packets {
	const struct opencsd *library;
	const struct etm_unit *unit;
	void (*take)(void *context, const etm_packet *packet, uint32_t index);
	void *context;
	dcd_tree_handle_t tree;
};

/* `index` is what the first byte counts as. False without memory. */
MUST_CHECK bool etm_packets_feed(struct etm_packets *packets, struct span bytes, uint32_t index);
/* Bytes are missing here, so it waits for an alignment packet. */
void etm_packets_reset(struct etm_packets *packets);
void etm_packets_free(struct etm_packets *packets);

enum { ETM_TEXT_SIZE = 1024 };

void etm_packet_text(const struct opencsd *library, const etm_packet *packet, char text[ETM_TEXT_SIZE]);
