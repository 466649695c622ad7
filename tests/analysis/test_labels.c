#include "fields/labels.h"
#include "support/test.h"

TEST(a_label_stays_where_it_is_as_others_come)
{
	AUTO(labels_free) struct labels labels = LABELS_EMPTY;
	AUTO(out_free) struct out text = { 0 };
	const struct label *first = NULL;
	for (uint32_t number = 1; number <= 100000; number++) {
		out_unsigned(&text, number, 0);
		assert_int_equal(labels_add(&labels, 0, &text, NULL), number);
		first = first ?: label_at(&labels, 1);
		assert_ptr_equal(label_at(&labels, 1), first);
	}
	assert_string_equal(first->text, "1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_label_stays_where_it_is_as_others_come),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
