#include <perfsift/perfsift.h>

const char *sift_version(void)
{
	return PERFSIFT_VERSION;
}
