#include "file/recording.h"

#include <inttypes.h>

const char *recording_part_path(const struct recording *recording, uint16_t part)
{
	return recording->part_paths.items[part];
}

void recording_note_damage(const struct recording *recording, const struct record *record, const char *problem)
{
	const char *name = record_type_name(record->type);
	notes_count_at(recording->notes, NOTE_DAMAGE, problem, record->offset,
		       "%s: offset %#" PRIx64 ": the %s record %s", recording_part_path(recording, record->part),
		       record->offset, name ? name : "unknown", problem);
}
