#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

#include "base/ordered_text.h"
#include "support/files.h"

enum { PIECES = 3000 };

/* Pieces take unequal times, and some are empty. */
static void write_piece(void *context, size_t piece, uint32_t worker, struct out *text)
{
	(void)worker;
	++*(atomic_size_t *)context;
	if (piece % 500 == 7)
		usleep(2000);
	for (size_t i = 0; i < piece % 40; i++)
		out_printf(text, "piece %zu\n", piece);
}

TEST(pieces_come_out_in_order_on_any_number_of_threads)
{
	atomic_size_t made = 0;
	AUTO(out_free) struct out expected = { 0 };
	for (size_t piece = 0; piece < PIECES; piece++)
		write_piece(&made, piece, 0, &expected);
	for (uint32_t jobs = 1; jobs < 8; jobs += 2) {
		AUTO(out_free) struct out out = { 0 };
		write_in_order(&out, jobs, PIECES, write_piece, &made);
		assert_text(out_string(&out), out_string(&expected));
	}
}

TEST(a_full_disk_stops_the_making_of_pieces)
{
	atomic_size_t made = 0;
	AUTO(out_free) struct out out = out_to_fd(open("/dev/full", O_WRONLY));
	write_in_order(&out, 4, 100 * (size_t)PIECES, write_piece, &made);
	close(out.fd);
	assert_int_equal(out.failure, ENOSPC);
	assert_in_range(made, 1, 10 * (size_t)PIECES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_come_out_in_order_on_any_number_of_threads),
		cmocka_unit_test(a_full_disk_stops_the_making_of_pieces),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
