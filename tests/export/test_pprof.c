/* Reads pprof files by the field numbers of Google's profile.proto, without our own definition. */
#include <inttypes.h>
#include <libdeflate.h>

#include "support/exports.h"
#include "support/wire.h"

enum { SAMPLE_TYPES = 1, SAMPLES, MAPPINGS, LOCATIONS, FUNCTIONS, STRING_TABLE, DURATION = 10, DEFAULT_TYPE = 14 };

static const char *text(struct span profile, struct span message, uint32_t id)
{
	struct wire_field field = nth(profile, STRING_TABLE, number(message, id));
	assert_true(field.found);
	return arena_copy(test_arena(), field.bytes.data, field.bytes.size);
}

static struct span with_id(struct span profile, uint32_t list, uint64_t id)
{
	each_field(item, profile, list)
		if (number(item.bytes, 1) == id)
			return item.bytes;
	fail_msg("field %u has no item %" PRIu64, list, id);
	return profile;
}

static struct span unzip(const char *path)
{
	enum { ROOM = 1 << 16 };
	struct span packed = read_bytes(path);
	uint8_t *bytes = arena_alloc(test_arena(), ROOM);
	size_t size = 0;
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	assert_int_equal(libdeflate_gzip_decompress(decompressor, packed.data, packed.size, bytes, ROOM, &size), 0);
	libdeflate_free_decompressor(decompressor);
	struct span profile = { bytes, size };
	assert_true(nth(profile, STRING_TABLE, 0).found && !nth(profile, STRING_TABLE, 0).bytes.size);
	return profile;
}

static const char *describe_location(struct span profile, uint64_t id)
{
	struct span location = with_id(profile, LOCATIONS, id),
		    mapping = with_id(profile, MAPPINGS, number(location, 2));
	uint64_t address = number(location, 3);
	assert_true(number(mapping, 2) <= address && address < number(mapping, 3));
	const char *names = "";
	each_field(line, location, 4) {
		struct span function = with_id(profile, FUNCTIONS, number(line.bytes, 1));
		names = textf("%s%s%s", names, *names ? "/" : "", text(profile, function, 2));
		if (number(line.bytes, 2))
			names = textf("%s@%s:%" PRIu64, names, basename(text(profile, function, 4)),
				      number(line.bytes, 2));
	}
	return *names ? names : textf("%s+%" PRIx64, text(profile, mapping, 5), address);
}

/* The columns, then a line for each sample. */
static const char *describe(struct span profile)
{
	const char *all = "";
	each_field(type, profile, SAMPLE_TYPES)
		all = textf("%s%s/%s ", all, text(profile, type.bytes, 1), text(profile, type.bytes, 2));
	each_field(sample, profile, SAMPLES) {
		all = textf("%s\n", all);
		for (struct span values = nth(sample.bytes, 2, 0).bytes; values.size;)
			all = textf("%s%" PRIu64 " ", all, take_varint(&values));
		for (struct span ids = nth(sample.bytes, 1, 0).bytes; ids.size;)
			all = textf("%s< %s ", all, describe_location(profile, take_varint(&ids)));
		each_field(label, sample.bytes, 3)
			all = textf("%s|%s=%s", all, text(profile, label.bytes, 1), text(profile, label.bytes, 2));
	}
	return all;
}

static const char *build_id_of(struct span profile, const char *path)
{
	each_field(mapping, profile, MAPPINGS)
		if (same_text(text(profile, mapping.bytes, 5), path))
			return text(profile, mapping.bytes, 6);
	return "no mapping";
}

#define SHOP_LABELS "|comm=my shop|pid=10|tid=10|host=till"
#define WORKER_LABELS "|comm=worker|pid=10|tid=11|host=till"

TEST(each_event_has_a_column_and_each_sample_its_labels)
{
	struct span profile = unzip(export_to("shop.pb.gz", SHOP("-f")));
	assert_text(describe(profile), "samples/count cycles/count misses/count \n"
				       "1 100 0 < serve < main |event=cycles" SHOP_LABELS "\n"
				       "1 20 0 < semi;colon < main |event=cycles" WORKER_LABELS "\n"
				       "1 0 7 < serve < main |event=misses" SHOP_LABELS "\n"
				       "1 300 0 < serve < main |event=cycles" SHOP_LABELS "\n"
				       "1 4 0 < line 12 < " ODD_NAME " < main |event=cycles" WORKER_LABELS "\n"
				       "1 5 0 < /lib/gone.so+8 < [unknown]+90000 < main |event=cycles" SHOP_LABELS "\n"
				       "1 6 0 < main |event=cycles" SHOP_LABELS);
	assert_text(text(profile, profile, DEFAULT_TYPE), "cycles");
	assert_int_equal(number(profile, DURATION), 6000000);
	assert_text(build_id_of(profile, "/lib/gone.so"), "0102030405060708090a0b0c0d0e0f1011121314");
}

TEST(locations_have_inlined_calls_and_lines)
{
	const char *program, *path = inlined_recording(&program);
	struct span profile = unzip(export_to("a.pb.gz", "-i", path));
	assert_contains(describe(profile), "cpu-clock/nanoseconds \n1 9 < tiny@inlined.c:2/work@inlined.c:3 |");
	struct build_id id = elf_file_build_id(program);
	assert_text(build_id_of(profile, program), build_id_text(&id, (char[BUILD_ID_TEXT_SIZE]){ 0 }));
	assert_contains(describe(unzip(export_to("b.pb.gz", "-i", path, "--no-inline"))), "\n1 9 < work@inlined.c:3 |");
}

TEST(inputs_share_functions)
{
	struct span profile =
		unzip(export_to("two.pb.gz", SHOP("-e", "misses", "-i", builder_save(shop_builder(), AS_FILE))));
	assert_int_equal(count_occurrences(describe(profile), "\n1 7 < serve < main |"), 2);
	assert_false(nth(profile, FUNCTIONS, 2).found);
}

TEST(no_samples_make_an_empty_profile)
{
	assert_text(describe(unzip(export_to("none.pb.gz", SHOP("--comms", "nobody")))), "samples/count ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_event_has_a_column_and_each_sample_its_labels),
		cmocka_unit_test(locations_have_inlined_calls_and_lines),
		cmocka_unit_test(inputs_share_functions),
		cmocka_unit_test(no_samples_make_an_empty_profile),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
