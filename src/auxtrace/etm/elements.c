#include "auxtrace/etm/elements.h"

enum { BYTES_AT_ONCE = 1024, TIME_SEARCH_LENGTH = 256 };
/* No CPU runs further ahead, and no unit says more in the meantime. */
enum { MOST_UNCOMMITTED = 255, MOST_WAITING = 4096 };
enum { COUNTS_DO_NOT_COMMIT = 1 << 29 }; /* of ETM_IDR0 */
enum { EXCEPTION_AT_TARGET = 2 };

static uint32_t most_uncommitted(const struct etm_elements *elements)
{
	return MIN(elements->packets.unit->registers[ETM_IDR8], MOST_UNCOMMITTED);
}

static bool is_committable(const struct etm_element *element)
{
	return element->kind < ETM_ADDRESS;
}

static void commit(struct etm_elements *elements, uint32_t count)
{
	uint32_t unseen = MIN(count, elements->unseen);
	elements->unseen -= unseen;
	count -= unseen;
	for (; !elements->unseen && elements->certain < elements->queue.count; elements->certain++) {
		if (!is_committable(&elements->queue.items[elements->certain]))
			continue;
		if (!count--)
			return;
		elements->uncommitted--;
	}
}

/* Removes the newest `count` that can be committed with what depends on them, or for 0 only what depends on the last.
 */
static void cancel(struct etm_elements *elements, uint32_t count)
{
	struct etm_element *items = elements->queue.items;
	uint32_t seen = MIN(count, elements->uncommitted), left = seen;
	size_t from = elements->queue.count;
	while (from > elements->certain && (count ? left : !is_committable(&items[from - 1])))
		left -= is_committable(&items[--from]);
	from = count > seen ? elements->certain : from;
	size_t kept = from;
	for (size_t i = from; i < elements->queue.count; i++)
		if (items[i].kind >= ETM_TRACE_INFO || (!count && items[i].kind != ETM_ADDRESS))
			items[kept++] = items[i];
	elements->queue.count = kept;
	elements->uncommitted -= seen;
	elements->unseen -= MIN(count - seen, elements->unseen);
	commit(elements, 0);
}

static void mispredict(struct etm_elements *elements)
{
	cancel(elements, 0);
	for (size_t i = elements->queue.count; i > elements->certain; i--) {
		if (elements->queue.items[i - 1].kind == ETM_ATOMS) {
			elements->queue.items[i - 1].value ^= 1;
			return;
		}
	}
}

static void add(struct etm_elements *elements, struct etm_element element)
{
	if (UNLIKELY(!vec_append(&elements->queue, element))) {
		elements->out_of_memory = true;
	} else if (LIKELY(!most_uncommitted(elements))) {
		elements->certain = elements->queue.count;
	} else {
		elements->uncommitted += is_committable(&element);
		bool too_many = elements->uncommitted + elements->unseen > most_uncommitted(elements);
		commit(elements, too_many || elements->queue.count - elements->certain > MOST_WAITING);
	}
}

static void add_gap(struct etm_elements *elements, enum flow_gap cause)
{
	cancel(elements, UINT32_MAX);
	if (elements->listening)
		add(elements, (struct etm_element){ .kind = ETM_GAP, .detail = (uint16_t)cause });
	elements->listening = false;
	elements->exception.count = 0;
}

static void add_atoms(struct etm_elements *elements, ocsd_pkt_atom atoms)
{
	if (LIKELY(!most_uncommitted(elements)) && atoms.num) {
		add(elements, (struct etm_element){ atoms.En_bits, .count = atoms.num, .kind = ETM_ATOMS });
		return;
	}
	for (uint32_t i = 0; i < atoms.num; i++)
		add(elements, (struct etm_element){ atoms.En_bits >> i & 1, .count = 1, .kind = ETM_ATOMS });
}

static void add_context(struct etm_elements *elements, const etmv4_context_t *context)
{
	if (!context->updated)
		return;
	uint64_t thread = context->updated_c ? context->ctxtID : ETM_SAME_THREAD;
	if (elements->packets.unit->registers[ETM_CONFIGR] & ETM_VMID_IS_CONTEXT_ID)
		thread = context->updated_v ? context->VMID : ETM_SAME_THREAD;
	add(elements, (struct etm_element){ thread, (uint16_t)(context->EL | (context->SF ? ETM_64_BIT : 0)),
					    .kind = ETM_CONTEXT });
}

/* The address after an exception packet is part of it. */
static void add_address(struct etm_elements *elements, const etm_packet *packet, bool has_context)
{
	struct etm_element exception = elements->exception;
	bool is_target = !exception.count || elements->exception_is_at_target;
	if (has_context && is_target)
		add_context(elements, &packet->context);
	if (is_target)
		add(elements, (struct etm_element){ packet->v_addr.val, packet->v_addr_ISA, .kind = ETM_ADDRESS });
	exception.value = packet->v_addr.val;
	if (exception.count)
		add(elements, exception);
	if (has_context && !is_target)
		add_context(elements, &packet->context);
	elements->exception.count = 0;
}

static void add_trace_info(struct etm_elements *elements, const etm_packet *packet)
{
	if (!elements->listening)
		elements->unseen = MIN(packet->curr_spec_depth, most_uncommitted(elements));
	elements->listening = true;
	add(elements, (struct etm_element){ .kind = ETM_TRACE_INFO });
}

static void take_speculation(struct etm_elements *elements, const etm_packet *packet)
{
	switch (packet->type) {
	case ETM4_PKT_I_CCNT_F1:
	case ETM4_PKT_I_CCNT_F2:
	case ETM4_PKT_I_CCNT_F3:
		if (!(elements->packets.unit->registers[ETM_IDR0] & COUNTS_DO_NOT_COMMIT))
			commit(elements, packet->commit_elements);
		break;
	case ETM4_PKT_I_COMMIT:
		commit(elements, packet->commit_elements);
		break;
	case ETM4_PKT_I_CANCEL_F1 ... ETM4_PKT_I_CANCEL_F3:
		add_atoms(elements, packet->atom);
		if (packet->type != ETM4_PKT_I_MISPREDICT && packet->cancel_elements)
			cancel(elements, packet->cancel_elements);
		if (packet->type != ETM4_PKT_I_CANCEL_F1)
			mispredict(elements);
		break;
	default:
		break;
	}
}

static void take_packet(void *context, const etm_packet *packet, uint32_t index)
{
	struct etm_elements *elements = context;
	(void)index;
	if (UNLIKELY(!elements->listening) && packet->type != ETM4_PKT_I_TRACE_INFO)
		return;
	switch (packet->type) {
	case ETM4_PKT_I_ATOM_F6 ... ETM4_PKT_I_ATOM_F3:
		add_atoms(elements, packet->atom);
		break;
	case ETM4_PKT_I_ADDR_MATCH ... ETM4_PKT_I_ADDR_L_64IS1:
		add_address(elements, packet, false);
		break;
	case ETM4_PKT_I_ADDR_CTXT_L_32IS0 ... ETM4_PKT_I_ADDR_CTXT_L_64IS1:
		add_address(elements, packet, true);
		break;
	case ETM4_PKT_I_CTXT:
		add_context(elements, &packet->context);
		break;
	case ETM4_PKT_I_EXCEPT:
		elements->exception = (struct etm_element){ 0, packet->exception_info.exceptionType, 1, ETM_EXCEPTION };
		elements->exception_is_at_target = packet->exception_info.addr_interp == EXCEPTION_AT_TARGET;
		break;
	case ETE_PKT_I_SRC_ADDR_MATCH ... ETE_PKT_I_SRC_ADDR_L_64IS1:
		add(elements, (struct etm_element){ packet->v_addr.val, .kind = ETM_SOURCE });
		break;
	case ETM4_PKT_I_Q:
		add(elements, (struct etm_element){ .kind = ETM_UNTOLD });
		if (packet->Q_pkt.addr_present || packet->Q_pkt.addr_match)
			add_address(elements, packet, false);
		break;
	case ETE_PKT_I_TRANS_ST:
		add(elements, (struct etm_element){ .kind = ETM_TRANSACTION });
		break;
	case ETM4_PKT_I_DISCARD:
		cancel(elements, UINT32_MAX);
		/* fall through */
	case ETE_PKT_I_PE_RESET:
	case ETE_PKT_I_TRANS_FAIL:
	case ETM4_PKT_I_TRACE_ON:
		add(elements, (struct etm_element){ .kind = ETM_TRACE_ON });
		break;
	case ETM4_PKT_I_TRACE_INFO:
		add_trace_info(elements, packet);
		break;
	case ETM4_PKT_I_TIMESTAMP:
		add(elements, (struct etm_element){ packet->ts.timestamp, .kind = ETM_TIME });
		break;
	case ETM4_PKT_I_OVERFLOW:
		add_gap(elements, GAP_OVERFLOW);
		break;
	case ETM4_PKT_I_NOTSYNC:
	case ETM4_PKT_I_BAD_SEQUENCE ... ETM4_PKT_I_RESERVED_CFG:
		add_gap(elements, GAP_BAD_PACKET);
		break;
	default:
		take_speculation(elements, packet);
	}
}

void etm_elements_start(struct etm_elements *elements, const struct opencsd *library, const struct etm_unit *unit,
			struct etm_sieve sieve, struct span bytes, struct span lookahead)
{
	elements->packets = (struct etm_packets){ library, unit, take_packet, elements };
	elements->sieve = sieve;
	elements->unread = bytes;
	elements->lookahead = (struct span){ lookahead.data, MIN(lookahead.size, ETM_SYNC_REACH) };
}

void etm_elements_free(struct etm_elements *elements)
{
	etm_packets_free(&elements->packets);
	vec_free(&elements->queue);
}

static void feed(struct etm_elements *elements, const uint8_t *bytes, size_t size)
{
	elements->out_of_memory |= !etm_packets_feed(&elements->packets, (struct span){ bytes, size }, 0);
}

static void read_own_bytes(struct etm_elements *elements)
{
	uint8_t own[BYTES_AT_ONCE];
	struct span some = { elements->unread.data, MIN(elements->unread.size, sizeof own) };
	feed(elements, own, etm_sift(&elements->sieve, &some, own));
	elements->unread = (struct span){ some.data + some.size, elements->unread.size - some.size };
	if (elements->sieve.at_barrier) {
		etm_packets_reset(&elements->packets);
		add_gap(elements, GAP_LOST_DATA);
	}
}

/* The next section lacks the bytes before its first trace id, so the alignment packet is looked for as it will. */
static void read_lookahead(struct etm_elements *elements)
{
	uint8_t own[ETM_SYNC_REACH];
	struct etm_sieve fresh = { elements->sieve.framed, elements->sieve.wanted };
	size_t size = etm_sift(&fresh, &elements->lookahead, own);
	size_t after = (size_t)MAX(etm_bytes_after_alignment((struct span){ own, size }), 0);
	size = etm_sift(&elements->sieve, &elements->lookahead, own);
	feed(elements, own, size - after);
	add(elements, (struct etm_element){ .kind = ETM_HANDOVER });
	feed(elements, own + size - after, after);
	elements->lookahead.size = 0;
}

bool etm_elements_read(struct etm_elements *elements)
{
	if (elements->out_of_memory || !(elements->unread.size || elements->lookahead.size))
		return false;
	if (elements->next) {
		elements->queue.count -= elements->next;
		elements->certain -= elements->next;
		memmove(elements->queue.items, elements->queue.items + elements->next,
			elements->queue.count * sizeof *elements->queue.items);
		elements->next = 0;
	}
	if (elements->unread.size)
		read_own_bytes(elements);
	else
		read_lookahead(elements);
	return true;
}

uint64_t etm_coming_time(struct etm_elements *elements)
{
	for (size_t ahead = 0; ahead < TIME_SEARCH_LENGTH; ahead++) {
		while (elements->next + ahead >= elements->queue.count)
			if (!etm_elements_read(elements))
				return 0;
		const struct etm_element *element = &elements->queue.items[elements->next + ahead];
		if (element->kind == ETM_TIME)
			return element->value;
	}
	return 0;
}
