/* Settings of malloc() that hold for a whole process, and so are not the library's to make. */
#pragma once

/* Call it before any thread starts. */
void tune_allocator(void);
