#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(struct sift_error *err, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(err->message, sizeof err->message, format, arguments);
	va_end(arguments);
}

void error_set_at(struct sift_error *err, uint64_t offset, const char *format, ...)
{
	size_t used = (size_t)snprintf(err->message, sizeof err->message, "at offset 0x%" PRIx64 ": ", offset);
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(err->message + used, sizeof err->message - used, format, arguments);
	va_end(arguments);
}

void error_prefix(struct sift_error *err, const char *prefix)
{
	struct sift_error cause = *err;
	error_set(err, "%s: %s", prefix, cause.message);
}
