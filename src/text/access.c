#include "text/access.h"

void print_access(struct out *out, const struct data_access *access)
{
	out_name(out, access->type->name, 0);
	if (*access->origin) {
		out_char(out, ' ');
		out_name(out, access->origin, 0);
		return;
	}
	out_text(out, " +");
	out_hex_prefixed(out, access->offset);
	if (*access->member) {
		out_text(out, " (");
		out_name(out, access->member, 0);
		out_char(out, ')');
	}
}

void print_access_comment(struct out *out, const struct data_access *access)
{
	if (access && access->type) {
		out_text(out, "\t\t# data-type: ");
		print_access(out, access);
	}
}
