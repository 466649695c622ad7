#include "text/access.h"

void print_access(struct out *out, const struct data_access *access)
{
	out_name(out, access->type->name, 0);
	out_text(out, " +");
	out_hex_prefixed(out, access->offset);
	if (*access->member) {
		out_text(out, " (");
		out_name(out, access->member, 0);
		out_char(out, ')');
	}
}
