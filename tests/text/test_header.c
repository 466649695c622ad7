/* The stored text is what perf 7.3.8 prints for the little-endian recording that is generated here. */
#include "support/builder.h"

/* Packs words of the form 4:NUMBER, 8:NUMBER or TEXT, which spaces part. */
static void pack_spelled(struct packer *packer, const char *spelling)
{
	char *rest = arena_string(test_arena(), spelling);
	for (const char *word; (word = strsep(&rest, " "));) {
		if (starts_with(word, "4:"))
			pack_u32(packer, (uint32_t)strtoull(word + 2, NULL, 0));
		else if (starts_with(word, "8:"))
			pack_u64(packer, strtoull(word + 2, NULL, 0));
		else if (*word)
			pack_feature_string(packer, word);
	}
}

static const char *const spellings[FEATURE_KNOWN_END] = {
	[FEATURE_OSRELEASE] = "7.3.0",
	[FEATURE_VERSION] = "7.3.8",
	[FEATURE_NRCPUS] = "4:2 4:2",
	[FEATURE_CPUDESC] = "Generated",
	[FEATURE_CPUID] = "AuthenticAMD,25,1,1",
	[FEATURE_TOTAL_MEM] = "8:4096",
	[FEATURE_CMDLINE] = "4:3 perf record it's",
	[FEATURE_CPU_TOPOLOGY] = "4:1 0-1 4:2 0 1 4:0 4:7 4:1 4:7 4:1 0-1 4:3 4:3",
	[FEATURE_NUMA_TOPOLOGY] = "4:1 4:0 8:4096 8:1024 0-1",
	[FEATURE_BRANCH_STACK] = "",
	[FEATURE_PMU_MAPPINGS] = "4:2 4:4 cpu 4:11 ibs_op",
	[FEATURE_CACHE] = "4:1 4:1 4:2 4:64 4:512 4:8 Unified 256K 0-1",
	[FEATURE_SAMPLE_TIME] = "8:1999 8:5000000999",
	[FEATURE_MEM_TOPOLOGY] = "8:1 8:0x100000 8:1 8:0 8:70 8:70 8:0x8000000000000017 8:3",
	[FEATURE_CLOCKID] = "8:1",
	[FEATURE_COMPRESSED] = "4:1 4:1 4:3 4:4 4:4096",
	[FEATURE_CPU_PMU_CAPS] = "4:2 max_precise 0 branches 32",
	[FEATURE_CLOCK_DATA] = "4:1 4:4 8:86400123456789 8:7",
	[FEATURE_HYBRID_TOPOLOGY] = "4:2 cpu_core 0 cpu_atom 1",
	[FEATURE_PMU_CAPS] = "4:1 4:1 zen4_ibs_extensions 1 ibs_op",
	[FEATURE_CPU_DOMAIN_INFO] = "4:17 4:1 4:0 4:1 4:0 MC 03 0-1 4:1 4:0",
	[FEATURE_E_MACHINE] = "4:62 4:5",
	[FEATURE_CLN_SIZE] = "4:64",
};

/* A bpf_prog_info, then its arrays: addresses, lengths, tags, and each function's BTF type. */
static void pack_bpf_program(struct packer *packer, uint32_t id, uint32_t functions, uint32_t btf_id)
{
	pack_spelled(packer, textf("4:192 4:56 8:0x138 4:1 4:%u", id));
	pack_zeros(packer, 56);
	pack_string(packer, "eight_or_more");
	pack_zeros(packer, 24);
	pack_spelled(packer, textf("4:%u 4:%u 8:0 8:16 4:%u 4:8 8:40 4:%u", functions, functions, btf_id, functions));
	pack_zeros(packer, 32);
	pack_spelled(packer, textf("4:%u 8:24 8:0x1000 8:0x2000 4:72 4:80", functions));
	pack_bytes(packer, BYTES(1, 2, 3, 4, 5, 6, 7, 8, 0xa, 0xb, 0xc, 0xd, 0xe, 0xf, 0, 1));
	pack_spelled(packer, "4:0 4:3 4:9 4:4");
}

/* The types are an int, a prototype with one parameter, and two functions. */
static void pack_btf(struct packer *packer)
{
	static const char names[] = "\0int\0outer\0inner\0\0\0";
	pack_spelled(packer, "4:1 4:9 4:104");
	pack_u16(packer, 0xeb9f);
	pack_bytes(packer, BYTES(1, 0));
	pack_spelled(packer, "4:24 4:0 4:60 4:60 4:20 4:1 4:0x1000000 4:4 4:32 4:0 4:0xd000001 4:1 4:1 4:1 "
			     "4:5 4:0xc000000 4:2 4:11 4:0xc000000 4:2");
	pack_bytes(packer, (struct span){ (const uint8_t *)names, sizeof names });
}

static struct builder *every_feature(enum byte_order order)
{
	struct builder *b = builder_new(order);
	build_event(b, "misses", .type = EVENT_HW_CACHE, .config = 0x10102, .flags = BIT(ATTR_DEFER_OUTPUT + 1) - 1);
	build_event(b, "watch", .type = EVENT_BREAKPOINT, .sample_type = SAMPLE_WEIGHT_STRUCT * 2 - 1,
		    .read_format = 31, .wakeup_events = 1, .bp_type = 2, .config1 = 3, .config2 = 4,
		    .branch_sample_type = 0xfffff, .sample_regs_user = 17, .sample_stack_user = 18, .clockid = -19,
		    .sample_regs_intr = 20, .aux_watermark = 21, .sample_max_stack = 22, .aux_sample_size = 23,
		    .aux_action = 7, .sig_data = 24);
	b->events.items[0].group_size = 2;
	b->events.items[0].group_name = "pair";
	build_round(b);
	for (uint32_t feature = 0; feature < FEATURE_KNOWN_END; feature++)
		if (spellings[feature])
			pack_spelled(build_feature(b, feature), spellings[feature]);
	struct packer *programs = build_feature(b, FEATURE_BPF_PROG_INFO);
	pack_u32(programs, 3);
	pack_bpf_program(programs, 8, 2, 9);
	pack_bpf_program(programs, 5, 1, 0);
	pack_bpf_program(programs, 6, 2, 0);
	pack_btf(build_feature(b, FEATURE_BPF_BTF));
	return b;
}

TEST(every_feature_has_perfs_text)
{
	for (enum byte_order order = LITTLE; order <= BIG; order++) {
		const char *header = perfsift_output("report", "--header-only", "-I", "-i",
						     builder_save(every_feature(order), AS_FILE));
		assert_stored_text(strstr(header, "# header version"), "text/every-feature.txt");
	}
}

TEST(long_features_wait_for_dash_i)
{
	const char *header =
		perfsift_output("report", "--header-only", "-i", builder_save(every_feature(LITTLE), AS_FILE));
	assert_contains(header, "# CPU_TOPOLOGY info available, use -I to display\n");
	assert_lacks(header, "sibling");
}

TEST(a_pipes_features_follow_the_block)
{
	const char *header =
		perfsift_output("report", "--header-only", "-i", builder_save(every_feature(LITTLE), AS_PIPE));
	assert_contains(header, "# feat offset    : 0\n# ========\n#\n# hostname : ");
	assert_lacks(header, "missing features");
}

TEST(the_clocks_frequency_is_the_inverse_of_its_resolution)
{
	struct builder *b = builder_new(LITTLE);
	build_event(b, "cycles");
	build_round(b);
	pack_u64(build_feature(b, FEATURE_CLOCKID), 4000);
	assert_contains(perfsift_output("report", "--header-only", "-i", builder_save(b, AS_FILE)),
			"# clockid frequency: 0.25 MHz\n");
}

TEST(a_section_that_is_cut_short_costs_only_its_own_lines)
{
	struct builder *b = every_feature(LITTLE);
	b->features[FEATURE_CACHE]->out.size -= 70;
	struct outcome outcome = run_perfsift("report", "--header-only", "-I", "-i", builder_save(b, AS_FILE));
	assert_int_equal(outcome.status, 3);
	assert_contains(outcome.err, "CACHE section is cut short");
	assert_lacks(outcome.out, "cache info");
	assert_contains(outcome.out, "# cacheline size: 64\n");
}

TEST(damaged_sections_are_survived)
{
	uint64_t seed = 5;
	for (int round = 0; round < 40; round++) {
		struct builder *b = every_feature(round % 2 ? BIG : LITTLE);
		for (uint32_t feature = 0; feature < FEATURE_KNOWN_END; feature++) {
			struct out *bytes = b->features[feature] ? &b->features[feature]->out : NULL;
			for (int hit = 0; bytes && bytes->size && hit <= round / 4; hit++)
				bytes->data[next_random(&seed) % bytes->size] = (char)next_random(&seed);
		}
		struct outcome outcome = run_perfsift("report", "--header-only", "-I", "-i", builder_save(b, AS_FILE));
		assert_true(outcome.status == 0 || outcome.status == 3);
		assert_contains(outcome.out, "# missing features: ");
		assert_lacks(outcome.out, "\033");
	}
}

int main(void)
{
	setenv("TZ", "UTC", 1);
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_feature_has_perfs_text),
		cmocka_unit_test(long_features_wait_for_dash_i),
		cmocka_unit_test(a_pipes_features_follow_the_block),
		cmocka_unit_test(the_clocks_frequency_is_the_inverse_of_its_resolution),
		cmocka_unit_test(a_section_that_is_cut_short_costs_only_its_own_lines),
		cmocka_unit_test(damaged_sections_are_survived),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
