#include "text/report/percent.h"

void print_decimal(struct out *out, double value, uint32_t decimals, int32_t width)
{
	uint32_t scale = decimals == 1 ? 10 : 100;
	double raised = value * scale + 0.5;
	uint32_t rounded = raised < 1e9 ? (uint32_t)raised : 0;
	/* Next to a tie only printf, which works on the exact value, knows the way to round. */
	if (UNLIKELY(raised - rounded < 1e-6 || raised - rounded > 1 - 1e-6) && value != 0) {
		out_printf(out, "%*.*f", MAX(width, 0), (int)decimals, value);
		return;
	}
	out_unsigned(out, rounded / scale, MAX(width - 1 - (int32_t)decimals, 0));
	out_char(out, '.');
	if (decimals == 2)
		out_char(out, (char)('0' + rounded / 10 % 10));
	out_char(out, (char)('0' + rounded % 10));
}

const char *percent_colour(double percent)
{
	return percent >= HOT_PERCENT ? "\033[31m" : percent > WARM_PERCENT ? "\033[32m" : NULL;
}

void print_percent(struct out *out, double percent, int32_t width, bool colour)
{
	const char *shade = colour ? percent_colour(percent) : NULL;
	begin_colour(out, shade);
	print_decimal(out, percent, 2, width - 1);
	out_char(out, '%');
	end_colour(out, shade);
}
