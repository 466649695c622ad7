#include <stdio.h>

#include <perfsift/perfsift.h>

int main(void)
{
	printf("perfsift version %s\n", sift_version());
	return 0;
}
