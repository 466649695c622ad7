/* Where binaries and their debug files are found, which are refused, and what the user is told. */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "symbols/lookup.h"

#define SOURCE FUNCTION("exported") ".type private, %function; private: .skip 64; .size private, 64\n"
#define ALL_NAMES "exported+0x1\nprivate+0x1\n"
#define EXPORTED_NAMES "exported+0x1\n[unknown]\n"
#define NO_NAMES "[unknown]\n[unknown]\n"

static const char *program, *recording;

static void record(const char *built)
{
	struct builder *builder = start_recording();
	program = built;
	build_program(builder, PID, program, LOAD_BIAS);
	uint64_t first = LOAD_BIAS + elf_symbol_address(program, "exported");
	sample_at(builder, WORDS(first + 1, first + 65));
	recording = builder_save(builder, AS_FILE);
}

static void strip_into(const char *debug_file)
{
	tool_output("objcopy", "--only-keep-debug", program, debug_file);
	tool_output("objcopy", "--strip-all", program);
}

TEST(a_stripped_binary_names_what_it_exports_and_says_so)
{
	record(assemble(SOURCE, "-shared"));
	assert_text(names_in(recording).err, "");
	strip_into(temp_path("unused"));
	struct outcome run = names_in(recording);
	assert_text(run.out, EXPORTED_NAMES);
	assert_contains(run.err, textf("no symbols for 50.0%% of samples in %s (build id %s): it is stripped", program,
				       hex_of(elf_file_build_id(program))));
}

TEST(a_mistyped_directory_is_named_when_symbols_are_missing)
{
	record(assemble(SOURCE, "-shared"));
	const char *typo = temp_path("typo");
	struct outcome run = names_in(recording, "--symfs", typo, "--buildid-dir", typo);
	assert_int_equal(run.status, 0);
	assert_contains(run.err, textf("--symfs %s: No such file", typo));
	assert_contains(run.err, textf("--buildid-dir %s: No such file", typo));
	assert_text(names_in(recording, "--buildid-dir", typo).err, "");
}

TEST(debug_files_are_found_in_all_the_usual_places)
{
	record(assemble(SOURCE, "-shared"));
	const char *debug = temp_path("demo.symbols"), *root = temp_directory();
	const char *directory = textf("%.*s", (int)(strrchr(program, '/') - program), program);
	strip_into(debug);
	tool_output("objcopy", "--add-gnu-debuglink", debug, program);
	write_bytes(path_under(root, program), read_bytes(program));
	const char *const places[] = {
		path_under(root, textf("%s/demo.symbols", directory)),
		path_under(root, textf("%s/.debug/demo.symbols", directory)),
		path_under(root, textf("usr/lib/debug%s/demo.symbols", directory)),
		path_under(root, textf("usr/lib/debug%s.debug", program)),
		path_under(root, textf("usr/lib/debug%s", program)),
		path_by_id(textf("%s/usr/lib/debug", root), program, ".debug"),
		path_by_id(textf("%s/.debug", root), program, "/debug"),
	};
	const char *other_build = assemble(FUNCTION("wrong") FUNCTION("worse"), "-shared");
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		write_bytes(places[i], read_bytes(debug));
		assert_text(names_in(recording, "--symfs", root).out, ALL_NAMES);
		write_bytes(places[i], read_bytes(other_build));
	}
	assert_text(names_in(recording, "--symfs", root).out, EXPORTED_NAMES);
}

TEST(without_a_build_id_a_debug_link_goes_by_its_checksum)
{
	const char *built = assemble(SOURCE, "-shared", "-Wl,--build-id=none"), *debug = textf("%s.debug", built);
	record(built);
	strip_into(debug);
	tool_output("objcopy", "--add-gnu-debuglink", debug, program);
	tool_output("touch", "-r", program, recording);
	assert_text(names_in(recording).out, ALL_NAMES);
	tool_output("objcopy", "--redefine-sym", "private=altered", debug);
	assert_text(names_in(recording).out, EXPORTED_NAMES);
}

TEST(mini_debug_info_adds_to_the_exported_names)
{
	record(assemble(SOURCE, "-shared"));
	const char *mini = temp_path("mini");
	strip_into(mini);
	tool_output("objcopy", "--strip-all", "--keep-symbol=private", mini);
	tool_output("xz", "-0", mini);
	tool_output("objcopy", "--add-section", textf(".gnu_debugdata=%s.xz", mini), program);
	assert_text(names_in(recording).out, ALL_NAMES);
}

TEST(the_cache_or_a_debug_file_stands_in_for_a_binary_that_is_gone)
{
	program = assemble(SOURCE, "-shared", "-Wl,-z,separate-code,-z,max-page-size=4096");
	struct builder *builder = start_recording();
	build_mmap(builder, .pid = PID, .start = LOAD_BIAS, .length = 4096, .file_offset = 4096, .path = program,
		   .build_id = elf_file_build_id(program));
	sample_at(builder, WORDS(LOAD_BIAS + 1, LOAD_BIAS + 65));
	recording = builder_save(builder, AS_FILE);
	const char *cache = temp_directory(), *debug_cache = temp_directory();
	tool_output("objcopy", "--only-keep-debug", program, path_by_id(debug_cache, program, "/debug"));
	move_file(program, path_by_id(cache, program, "/elf"));
	assert_text(names_in(recording, "--buildid-dir", cache).out, ALL_NAMES);
	assert_text(names_in(recording, "--buildid-dir", debug_cache).out, ALL_NAMES);
	struct outcome run = names_in(recording);
	assert_text(run.out, NO_NAMES);
	assert_contains(run.err, "no readable ELF file there; give it with --symfs or --buildid-dir");
}

TEST(a_path_that_leads_to_no_file_does_not_block)
{
	record(assemble(SOURCE, "-shared"));
	assert_int_equal(unlink(program) || mkfifo(program, 0600), 0);
	assert_text(names_in(recording).out, NO_NAMES);
}

TEST(a_rebuilt_binary_is_refused_by_its_build_id)
{
	record(assemble(SOURCE, "-shared"));
	const char *id = hex_of(elf_file_build_id(program));
	move_file(assemble(FUNCTION("wrong") FUNCTION("worse"), "-shared"), program);
	struct outcome run = names_in(recording);
	assert_text(run.out, NO_NAMES);
	assert_contains(run.err,
			textf("100.0%% of samples in %s (build id %s): the file there is another build", program, id));
}

static void set_time(const char *path, time_t seconds)
{
	assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){ { seconds }, { seconds } }, 0), 0);
}

static void map_by_inode(struct builder *builder, int32_t pid, uint64_t inode_shift)
{
	struct stat file;
	assert_int_equal(stat(program, &file), 0);
	build_mmap(builder, .pid = pid, .start = LOAD_BIAS, .length = 0x20000, .path = program,
		   .major = major(file.st_dev), .minor = minor(file.st_dev), .inode = file.st_ino + inode_shift);
	uint64_t first = LOAD_BIAS + elf_symbol_address(program, "exported");
	build_sample(builder, 0, .pid = pid, .ip = first + 1);
	build_sample(builder, 0, .pid = pid, .ip = first + 65);
}

static void record_by_inode(uint64_t inode_shift, bool then_replaced)
{
	struct builder *builder = start_recording();
	map_by_inode(builder, PID, inode_shift);
	if (then_replaced)
		map_by_inode(builder, PID + 1, 0);
	recording = builder_save(builder, AS_FILE);
	set_time(program, 1000);
	set_time(recording, 2000);
}

TEST(without_a_build_id_a_rebuilt_binary_is_refused_or_doubted)
{
	program = assemble(SOURCE, "-shared");
	record_by_inode(0, false);
	struct outcome run = names_in(recording);
	assert_text(run.out, ALL_NAMES);
	assert_text(run.err, "");

	set_time(program, 3000);
	run = names_in(recording);
	assert_text(run.out, NO_NAMES);
	assert_contains(run.err, "the file has changed since the recording");

	/* A copy is newer whether or not it was rebuilt. */
	const char *root = temp_directory();
	write_bytes(path_under(root, program), read_bytes(program));
	run = names_in(recording, "--symfs", root);
	assert_text(run.out, ALL_NAMES);
	assert_contains(run.err, "is newer than the recording, and its map has no build id");

	record_by_inode(1, false);
	assert_text(names_in(recording).out, NO_NAMES);
	record_by_inode(1, true);
	assert_text(names_in(recording).out, NO_NAMES ALL_NAMES);
	assert_contains(names_in(recording, "--symfs", root).err, "was replaced during the recording");
}

TEST(the_summary_names_the_costliest_binaries_first)
{
	struct builder *builder = start_recording();
	for (uint64_t i = 1; i <= 8; i++) {
		build_mmap(builder, .pid = PID, .start = i << 12, .length = 1 << 12,
			   .path = textf("/nowhere/lib%d", (int)i));
		for (uint64_t count = 0; count < i; count++)
			sample_at(builder, WORDS(i << 12));
	}
	sample_at(builder, WORDS(1, 2, 3, 4));
	const char *expected = "";
	for (int i = 8; i > 3; i--)
		expected = textf(
			"%sperfsift: no symbols for %.1f%% of samples in /nowhere/lib%d: no readable ELF file there; "
			"give it with --symfs or --buildid-dir\n",
			expected, i * 2.5, i);
	assert_text(names_in(builder_save(builder, AS_FILE)).err,
		    textf("%sperfsift: no symbols for 15.0%% of samples in 3 more binaries; buildid-list names them\n",
			  expected));
}

static bool cut_program(void *context, const struct sift_sample *sample)
{
	*(const char **)context = sample->frame->symbol;
	return truncate(program, 100) == 0;
}

/* Symbols are read for the first sample; the second has a stack, and so needs the debug information. */
TEST(a_binary_that_shrinks_while_it_is_read_is_reported)
{
	program = assemble(SOURCE "nop", "-shared", "-g");
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles", .sample_type = USUAL_FIELDS | SAMPLE_CALLCHAIN);
	build_program(builder, PID, program, LOAD_BIAS);
	uint64_t first = LOAD_BIAS + elf_symbol_address(program, "exported");
	build_sample(builder, 0, .pid = PID, .ip = first);
	build_sample(builder, 0, .pid = PID, .ip = first + 64, .chain = WORDS(CONTEXT_USER, first + 64));

	struct sift_recording *handle;
	const char *last_name = NULL, *warnings = "";
	struct sift_options options = { sizeof options, .buildid_dir = temp_directory(), .flags = SIFT_INLINE };
	assert_ok(sift_open(builder_save(builder, AS_FILE), &options, &handle, &err));
	assert_ok(sift_read(handle, cut_program, &last_name, &err));
	assert_string_equal(last_name, "private");
	for (size_t i = 0; sift_warning(handle, i); i++)
		warnings = textf("%s%s\n", warnings, sift_warning(handle, i));
	assert_contains(warnings, textf("%s changed while it was being read", program));
	sift_close(handle);
}

/* Answers GET /buildid/ID/KIND with the file root/buildid/ID/KIND. */
static void serve(int listener, const char *root)
{
	for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
		char request[4096] = "";
		for (ssize_t size = 0, got = 1; got > 0 && !strstr(request, "\r\n\r\n"); size += got)
			got = read(client, request + size, sizeof request - 1 - size);
		const char *target = request + strlen("GET "),
			   *path = textf("%s%.*s", root, (int)strcspn(target, " "), target);
		struct span body = access(path, R_OK) == 0 ? read_bytes(path) : (struct span){ 0 };
		const char *head = textf("HTTP/1.1 %s\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n",
					 body.size ? "200 OK" : "404 Not Found", body.size);
		send(client, head, strlen(head), MSG_NOSIGNAL);
		send(client, body.data, body.size, MSG_NOSIGNAL);
	}
}

static pid_t start_server(const char *root, const char **url)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof address;
	AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	assert_int_equal(bind(listener, (void *)&address, size) || listen(listener, 8) ||
				 getsockname(listener, (void *)&address, &size),
			 0);
	*url = textf("http://127.0.0.1:%d", ntohs(address.sin_port));
	pid_t server = fork();
	assert_true(server >= 0);
	if (server == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		serve(listener, root);
		_exit(1);
	}
	return server;
}

static struct outcome names_with(const char *url, const char *cache, const char *flag)
{
	return without_addresses(run_command((struct command){
		.argv = STRINGS(PERFSIFT_PROGRAM, "script", "-F", "ip,sym,symoff", "-i", recording, flag),
		.environment = STRINGS(textf("DEBUGINFOD_URLS=%s", url), textf("DEBUGINFOD_CACHE_PATH=%s", cache),
				       "DEBUGINFOD_TIMEOUT=1", "no_proxy=127.0.0.1") }));
}

static struct outcome names_with_server(const char *url)
{
	return names_with(url, textf("%s/new", temp_directory()), "--debuginfod");
}

TEST(debuginfod_supplies_debug_files_and_binaries)
{
	const char *root = temp_directory(), *url;
	record(assemble(SOURCE, "-shared"));
	const char *folder = textf("buildid/%s", hex_of(elf_file_build_id(program)));
	const char *debug = path_under(root, textf("%s/debuginfo", folder));
	pid_t server = start_server(root, &url);
	strip_into(debug);
	const char *cache = temp_directory();
	assert_text(names_with(url, cache, NULL).out, EXPORTED_NAMES);
	assert_text(names_with("", cache, textf("--debuginfod=%s/none %s", url, url)).out, ALL_NAMES);
	assert_text(names_with("", cache, NULL).out, ALL_NAMES);

	move_file(assemble(FUNCTION("wrong") FUNCTION("worse"), "-shared"), debug);
	assert_text(names_with_server(url).out, EXPORTED_NAMES);

	assert_int_equal(unlink(debug), 0);
	move_file(program, path_under(root, textf("%s/executable", folder)));
	assert_text(names_with_server(url).out, EXPORTED_NAMES);
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
}

TEST(a_server_that_stalls_is_waited_for_once)
{
	const char *url;
	struct builder *builder = start_recording();
	for (uint8_t i = 1; i <= 3; i++) {
		build_mmap(builder, .pid = PID, .start = (uint64_t)i << 12, .length = 1 << 12,
			   .path = textf("/nowhere/lib%d", i), .build_id = { { i }, 20 });
		sample_at(builder, WORDS((uint64_t)i << 12));
	}
	recording = builder_save(builder, AS_FILE);
	pid_t server = start_server(temp_directory(), &url);
	kill(server, SIGSTOP);
	const char *said = names_with_server(url).err;
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	assert_int_equal(count_occurrences(said, textf("asking %s", url)), 1);
	assert_contains(said, "timed out; it was not asked again");
}

TEST(another_host_s_binary_without_a_build_id_is_taken_from_this_one_only_if_it_fits)
{
	program = assemble(SOURCE, "-shared");
	struct builder *builder = builder_new(LITTLE);
	build_event(builder, "cycles");
	map_by_inode(builder, PID, 1);
	recording = builder_save(builder, AS_FILE);
	struct outcome run = names_in(recording);
	assert_text(run.out, NO_NAMES);
	assert_contains(run.err, "recorded on another host");
	assert_text(names_in(recording, "--symfs", "/").out, ALL_NAMES);

	program = assemble(SOURCE, "-shared", "-Wl,--build-id=none");
	builder = builder_new(LITTLE);
	build_event(builder, "cycles");
	build_program(builder, PID, program, LOAD_BIAS);
	build_sample(builder, 0, .pid = PID, .ip = LOAD_BIAS + elf_symbol_address(program, "exported"));
	run = names_in(builder_save(builder, AS_FILE));
	assert_contains(run.out, "exported");
	assert_contains(run.err, "fits the map that another host recorded");
}

TEST(the_header_s_build_id_does_not_vouch_for_a_file_that_was_replaced)
{
	program = assemble(SOURCE, "-shared");
	struct builder *builder = start_recording();
	build_build_id(builder, MODE_USER, elf_file_build_id(program), program);
	map_by_inode(builder, PID, 1);
	map_by_inode(builder, PID + 1, 0);
	assert_text(names_in(builder_save(builder, AS_FILE)).out, NO_NAMES ALL_NAMES);
}

int main(void)
{
	unsetenv("DEBUGINFOD_URLS");
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stripped_binary_names_what_it_exports_and_says_so),
		cmocka_unit_test(a_mistyped_directory_is_named_when_symbols_are_missing),
		cmocka_unit_test(debug_files_are_found_in_all_the_usual_places),
		cmocka_unit_test(without_a_build_id_a_debug_link_goes_by_its_checksum),
		cmocka_unit_test(mini_debug_info_adds_to_the_exported_names),
		cmocka_unit_test(the_cache_or_a_debug_file_stands_in_for_a_binary_that_is_gone),
		cmocka_unit_test(a_path_that_leads_to_no_file_does_not_block),
		cmocka_unit_test(a_rebuilt_binary_is_refused_by_its_build_id),
		cmocka_unit_test(without_a_build_id_a_rebuilt_binary_is_refused_or_doubted),
		cmocka_unit_test(the_summary_names_the_costliest_binaries_first),
		cmocka_unit_test(a_binary_that_shrinks_while_it_is_read_is_reported),
		cmocka_unit_test(debuginfod_supplies_debug_files_and_binaries),
		cmocka_unit_test(a_server_that_stalls_is_waited_for_once),
		cmocka_unit_test(another_host_s_binary_without_a_build_id_is_taken_from_this_one_only_if_it_fits),
		cmocka_unit_test(the_header_s_build_id_does_not_vouch_for_a_file_that_was_replaced),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
