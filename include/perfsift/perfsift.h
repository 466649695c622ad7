/* libperfsift: reads Linux perf.data recordings. */
#ifndef PERFSIFT_PERFSIFT_H
#define PERFSIFT_PERFSIFT_H

#ifdef __cplusplus
extern "C" {
#endif

#define SIFT_API __attribute__((visibility("default")))

/* The library's version, as "MAJOR.MINOR.PATCH". The text is static. Any thread may call this. */
SIFT_API const char *sift_version(void);

#ifdef __cplusplus
}
#endif

#endif
