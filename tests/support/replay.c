#include "support/replay.h"

#include "file/read/open.h"

struct replayed replay(const char *path, struct session_options options, visit_callback *describe)
{
	AUTO(notes_free) struct notes notes = NOTES_EMPTY;
	AUTO(out_free) struct out text = { 0 }, lines = { 0 };
	struct recording *recording = NULL;
	struct session *session = NULL;
	options.symbols.symfs = options.symbols.symfs ?: temp_path("nowhere/");
	options.symbols.buildid_dir = options.symbols.buildid_dir ?: temp_path("nowhere/");
	assert_ok(recording_open(path, &notes, &recording, &err));
	assert_ok(session_new(recording, &options, &session, &err));
	assert_ok(session_run(session, &(struct consumer){ .sample = describe, .output = &text }, &err));
	session_free(session);
	recording_close(recording);
	vec_each(note, &notes.list)
		out_printf(&lines, "%s\n", note->text);
	return (struct replayed){ arena_string(test_arena(), out_string(&text)),
				  arena_string(test_arena(), out_string(&lines)), notes.damaged };
}

const char *replay_text(const char *path, visit_callback *describe)
{
	struct replayed replayed = replay(path, (struct session_options){ 0 }, describe);
	if (replayed.damaged)
		fail_msg("%s", replayed.notes);
	return replayed.text;
}
