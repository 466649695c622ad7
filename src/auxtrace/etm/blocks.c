#include "auxtrace/etm/blocks.h"

struct etm_code_block etm_read_block(const struct flow_writer *writer, uint64_t start, enum instruction_set set,
				     bool with_waits, uint64_t most)
{
	struct flow_code code = flow_find_code(writer, start);
	struct etm_code_block block = { start, code.changes ? NULL : etm_space_of(writer, start),
					writer->world->missing, .set = (uint8_t)set, .with_waits = with_waits };
	struct cursor in = cursor_over((struct span){ code.bytes.data, MIN(code.bytes.size, most) }, false);
	while (block.waypoint.kind == WAYPOINT_NONE) {
		struct waypoint waypoint = waypoint_read(&in, set, start + block.size);
		if (cursor_overran(&in))
			break;
		if (waypoint.kind != WAYPOINT_WAIT || with_waits)
			block.waypoint = waypoint;
		block.last_size = (uint8_t)(cursor_position(&in) - block.size);
		block.size += block.last_size;
		block.instructions++;
	}
	return block;
}

bool etm_follows_supervisor_call(const struct flow_writer *writer, uint64_t address, enum instruction_set set)
{
	bool is_short = set == SET_THUMB;
	struct cursor in = cursor_over(flow_find_code(writer, address - (is_short ? 2 : 4)).bytes, false);
	return ends_in_supervisor_call(is_short ? (uint32_t)cursor_u16(&in) << 16 : cursor_u32(&in), set);
}
