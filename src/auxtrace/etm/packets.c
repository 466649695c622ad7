#include "auxtrace/etm/packets.h"

/* The library keeps its trees in one list and makes all texts in one buffer, without a lock. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

enum sift_status opencsd_load(struct opencsd *library, struct sift_error *err)
{
	TRY(library_load("libopencsd_c_api.so.1", "the libopencsd1 package", OPENCSD_FUNCTIONS(LIBRARY_NAME), library,
			 err));
	/* Else all threads would write their errors to one place. */
	pthread_mutex_lock(&library_lock);
	library->ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, false);
	pthread_mutex_unlock(&library_lock);
	return SIFT_OK;
}

static ocsd_datapath_resp_t pass_on(const void *context, ocsd_datapath_op_t operation, ocsd_trc_index_t index,
				    const void *packet)
{
	const struct etm_packets *packets = context;
	if (operation == OCSD_OP_DATA)
		packets->take(packets->context, packet, (uint32_t)index);
	return OCSD_RESP_CONT;
}

/*
 * The C interface of older versions cannot attach to an ETE decoder. But ETE's packets are read by the same code, as
 * those of version 5.
 */
static uint32_t version_register(const struct etm_unit *unit)
{
	enum { VERSION_MASK = 0xff0, ETE_VERSION = 0x500 };
	uint32_t idr1 = unit->registers[ETM_IDR1], revision = (uint32_t)bit_field(unit->registers[ETM_DEVARCH], 16, 4);
	return unit->is_ete ? (idr1 & ~(uint32_t)VERSION_MASK) | ETE_VERSION | revision << 4 : idr1;
}

static bool add_decoder(struct etm_packets *packets)
{
	const struct opencsd *library = packets->library;
	const uint32_t *registers = packets->unit->registers;
	const ocsd_etmv4_cfg config = {
		registers[ETM_IDR0],   version_register(packets->unit),	      registers[ETM_IDR2],
		registers[ETM_IDR8],   .reg_configr = registers[ETM_CONFIGR], .reg_traceidr = 1,
		.arch_ver = ARCH_AA64, .core_prof = profile_CortexA
	};
	unsigned char id;
	return library->ocsd_dt_create_decoder(packets->tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_PACKET_PROC,
					       &config, &id) == OCSD_OK &&
	       library->ocsd_dt_attach_packet_callback(packets->tree, id, OCSD_C_API_CB_PKT_SINK, (void *)pass_on,
						       packets) == OCSD_OK;
}

static bool start(struct etm_packets *packets)
{
	pthread_mutex_lock(&library_lock);
	packets->tree = packets->library->ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	bool started = packets->tree && add_decoder(packets);
	pthread_mutex_unlock(&library_lock);
	return started;
}

bool etm_packets_feed(struct etm_packets *packets, struct span bytes, uint32_t index)
{
	if (bytes.size && !packets->tree && !start(packets))
		return false;
	for (uint32_t at = 0, used; at < bytes.size; at += MAX(used, 1)) {
		used = 0;
		ocsd_datapath_resp_t response = packets->library->ocsd_dt_process_data(
			packets->tree, OCSD_OP_DATA, index + at, (uint32_t)bytes.size - at, bytes.data + at, &used);
		if (OCSD_DATA_RESP_IS_FATAL(response))
			etm_packets_reset(packets);
	}
	return true;
}

void etm_packets_reset(struct etm_packets *packets)
{
	if (packets->tree)
		packets->library->ocsd_dt_process_data(packets->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
}

void etm_packets_free(struct etm_packets *packets)
{
	if (!packets->tree)
		return;
	pthread_mutex_lock(&library_lock);
	packets->library->ocsd_destroy_dcd_tree(TAKE(packets->tree));
	pthread_mutex_unlock(&library_lock);
}

void etm_packet_text(const struct opencsd *library, const etm_packet *packet, char text[ETM_TEXT_SIZE])
{
	*text = 0;
	pthread_mutex_lock(&library_lock);
	library->ocsd_pkt_str(OCSD_PROTOCOL_ETMV4I, packet, text, ETM_TEXT_SIZE);
	pthread_mutex_unlock(&library_lock);
}
