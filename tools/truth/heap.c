/*
 * An allocator that gives the nth block of a size the same address in every build of a program, and never reuses one.
 * In the unoptimised twin, it also notes which types the program sees at the addresses that were sampled.
 */
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { STEP = 16, SMALL_CLASSES = 256, CLASSES = SMALL_CLASSES + 20, REGION_BITS = 34 };
enum { MOST_ADDRESSES = 1 << 18, MOST_SIGHTS = 24, RECENT = 1 << 16 };
#define HEAP (UINT64_C(1) << 45)

static uint64_t counts[CLASSES];

static struct watched {

	struct sight {
		const char *type;
		uint64_t offset;
	} sights[MOST_SIGHTS];
} watched[MOST_ADDRESSES];
static uint64_t addresses[MOST_ADDRESSES];
static size_t address_count;

void note_sight(const void *start, uint64_t size, const char *type, int32_t is_open_ended);

static uint64_t size_of_class(uint64_t class)
{
	return class < SMALL_CLASSES ? (class + 1) * STEP
				     : (uint64_t)SMALL_CLASSES * STEP << (class - SMALL_CLASSES + 1);
}

size_t malloc_usable_size(void *block)
{
	uint64_t class = ((uintptr_t)block - HEAP) >> REGION_BITS;
	return class < CLASSES ? size_of_class(class) : 0;
}

static void *take_block(size_t size)
{
	uint64_t class = size <= (size_t)SMALL_CLASSES * STEP ? (size - !!size) / STEP : SMALL_CLASSES;
	while (class < CLASSES - 1 && size_of_class(class) < size)
		class ++;
	uint64_t region = HEAP + (class << REGION_BITS),
		 number = __atomic_fetch_add(&counts[class], 1, __ATOMIC_RELAXED);
	if (!number && mmap((void *)region, UINT64_C(1) << REGION_BITS, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
		abort();
	return (void *)(region + number * size_of_class(class));
}

void *malloc(size_t size)
{
	return take_block(size);
}

void free(void *block)
{
	(void)block;
}

void *calloc(size_t count, size_t size)
{
	return take_block(count * size);
}

void *realloc(void *block, size_t size)
{
	size_t old = malloc_usable_size(block);
	if (block && size <= old)
		return block;
	void *larger = take_block(size);
	return block ? memcpy(larger, block, old) : larger;
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return take_block((size + alignment - 1) / alignment * alignment);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
	*block = aligned_alloc(alignment, size);
	return 0;
}

/* Every run must do the same. */
void srandom(unsigned seed)
{
	(void)seed;
}

/* Of the structs whose open ends may reach an address, the nearest counts. */
static void add_sight(struct watched *place, struct sight sight, uint64_t size)
{
	struct sight *known = place->sights;
	for (; known < place->sights + MOST_SIGHTS - 1 && known->type; known++) {
		if (known->type != sight.type && strcmp(known->type, sight.type) != 0)
			continue;
		if (known->offset == sight.offset || (known->offset < sight.offset && sight.offset >= size))
			return;
		if (known->offset >= size)
			break;
	}
	*known = sight;
}

void note_sight(const void *start, uint64_t size, const char *type, int32_t is_open_ended)
{
	static uint64_t recent[RECENT];
	uint64_t first = (uintptr_t)start, block_size = malloc_usable_size((void *)start);
	uint64_t key = (first ^ (uintptr_t)type << 24) * UINT64_C(0x9e3779b97f4a7c15);
	if (recent[key >> 48] == key)
		return;
	recent[key >> 48] = key;
	uint64_t reach = size;
	if (is_open_ended && block_size)
		reach = block_size - (first & ((UINT64_C(1) << REGION_BITS) - 1)) % block_size;
	size_t low = 0, high = address_count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (addresses[middle] < first)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < address_count && addresses[low] - first < reach; low++)
		add_sight(&watched[low], (struct sight){ type, type[0] == '(' ? 0 : addresses[low] - first }, size);
}

static __attribute__((constructor)) void read_addresses(void)
{
	const char *path = getenv("TRUTH_ADDRESSES");
	FILE *file = fopen(path ? path : "/dev/null", "r");
	static char buffer[BUFSIZ];
	if (!file || setvbuf(file, buffer, _IOFBF, sizeof buffer) != 0)
		abort();
	address_count = fread(addresses, sizeof *addresses, MOST_ADDRESSES, file);
	fclose(file);
}

static __attribute__((destructor)) void write_sights(void)
{
	const char *path = getenv("TRUTH_OUTPUT");
	FILE *file = path ? fopen(path, "w") : NULL;
	for (uint64_t class = 0; file && class < CLASSES; class ++)
		fprintf(file, "blocks\t%" PRIu64 "\t%" PRIu64 "\n", class, counts[class]);
	for (size_t i = 0; file && i < address_count; i++)
		for (const struct sight *sight = watched[i].sights;
		     sight < watched[i].sights + MOST_SIGHTS && sight->type; sight++)
			fprintf(file, "%s\t%" PRIu64 "\t%" PRIu64 "\n", sight->type, addresses[i], sight->offset);
	if (file)
		fclose(file);
}
