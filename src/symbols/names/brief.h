/* C++ names can be thousands of columns long and differ only at the end, so people read and type shorter forms. */
#pragma once

#include "base/out.h"

/* Without the return type and the parameters, and with "<…>" for template arguments. Other names stay as they are. */
void print_brief_name(struct out *out, const char *name, const char *ellipsis);
/* The same without any mark of what was left out. */
void print_bare_name(struct out *out, const char *name);
/* What follows the last scope of a bare name. */
const char *last_part(const char *bare_name);

enum name_match {
	NAME_DIFFERS,
	NAME_ENDS_SO, /* the typed name lacks some of the scopes too */
	NAME_SHORTENED,
	NAME_EQUAL,
};

/* How a name that someone typed stands for a whole one. */
enum name_match match_name(const char *name, const char *typed);
