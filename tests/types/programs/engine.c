/* Algorithms as people write them, so that the optimiser is free to rebase, merge and vectorise. */
#include "market.h"

struct vec { float x, y, z; };
struct particle { struct vec position, speed; double mass; int alive; };
struct edge { int to; long cost; struct edge *next; };
struct vertex { struct edge *first; long distance; char seen; };
struct graph { int count; struct vertex *vertices; };
struct entry { unsigned hash; struct entry *chain; const char *name; long value; };
struct dictionary { long size; struct entry *heads[61]; };
struct item { long priority; int ticket; };
struct heap { int length; struct item items[100]; };
struct ring { unsigned head, tail; struct item cells[16]; long dropped; };
struct matrix { int rows, columns; double *cells; };
struct pixel { unsigned char red, green, blue; };
struct machine { const unsigned char *next; long *top; long registers[8]; };
struct base { int kind; short flags; };
struct derived { struct base base; long extra; };
struct pool { char *free; long used; };

struct particle swarm[50];
struct graph *world;
static struct heap queue;
static struct { long reads; int writes; } tallies[4];
static struct particle *chosen[8];
static __thread struct pool *own_pool;

KEEP void move(struct particle *p, int n, float dt) {
	for (int i = 0; i < n; i++) {
		if (!p[i].alive)                        /* @ struct particle: alive */
			continue;
		float v = p[i].speed.y * dt;            /* @ struct particle: speed.y */
		p[i].position.z += v;                   /* @ struct particle: position.z */
	}
}
KEEP double pairs(int n) {
	double sum = 0;
	for (int i = 0; i < n; i++)
		for (int j = i + 1; j < n; j++) {
			sum += swarm[j].mass;           /* @ struct particle: mass */
			swarm[i].alive = j; FENCE();    /* @ struct particle: alive */
		}
	return sum;
}
KEEP void relax(struct graph *g, int from) {
	struct vertex *all = g->vertices; SETTLE(all);  /* @ struct graph: vertices */
	for (struct edge *e = all[from].first;          /* @ struct vertex: first */
	     e; e = e->next) {                          /* @ struct edge: next */
		long to = e->to; SETTLE(to);            /* @ struct edge: to */
		long cost = e->cost; SETTLE(cost);      /* @ struct edge: cost */
		if (cost < all[to].distance)            /* @ struct vertex: distance */
			all[to].seen = 1;               /* @ struct vertex: seen */
	}
}
KEEP long through_global(int i) {
	return world                                    /* @ struct graph*: */
		->vertices                              /* @ struct graph: vertices */
		[i].distance * 3;                       /* @ struct vertex: distance */
}
KEEP long look_up(struct dictionary *d, unsigned hash) {
	struct entry *e = d->heads[hash % 61]; SETTLE(e); /* @ struct dictionary: heads */
	while (e && e->hash != hash)                    /* @ struct entry: hash */
		{ e = e->chain; SETTLE(e); }            /* @ struct entry: chain */
	return e ? e->value : 0;                        /* @ struct entry: value */
}
KEEP void sift_up(struct heap *h, int i, long priority) {
	while (i > 0) {
		int parent = (i - 1) / 2;
		long above = h->items[parent].priority; /* @ struct heap: items.priority */
		if (above <= priority)
			break;
		h->items[i].ticket = parent;            /* @ struct heap: items.ticket */
		i = parent;
	}
}
KEEP long sift_down(long i) {
	long r = 0;
	for (; i < 49; i = 2 * i + 1)
		r += queue.items[2 * i + 2].ticket;     /* @ struct heap: items.ticket */
	return r;
}
KEEP void push(struct ring *r, int ticket) {
	unsigned at = r->tail++;                        /* @ struct ring: tail */
	r->cells[at % 16].ticket = ticket;              /* @ struct ring: cells.ticket */
}
KEEP long bisect(const struct item *items, long n, long wanted) {
	long low = 0;
	while (low < n) {
		long middle = (low + n) / 2;
		if (items[middle].priority < wanted)    /* @ struct item: priority */
			low = middle + 1;
		else
			n = middle;
	}
	return low;
}
KEEP void reverse(struct item *low, struct item *high) {
	for (; low < high; low++, high--) {
		int a = low->ticket; SETTLE(a);         /* @ struct item: ticket */
		high->priority = a;                     /* @ struct item: priority */
	}
}
KEEP double trace(struct matrix *m) {
	double sum = 0;
	int n = m->columns; SETTLE(n);                  /* @ struct matrix: columns */
	double *cells = m->cells; FENCE();              /* @ struct matrix: cells */
	for (int i = 0; i < n; i++)
		sum += cells[i * n + i];                /* @ double: */
	return sum;
}
KEEP void add(int *restrict to, const short *restrict from, long n) {
	for (long i = 0; i < n; i++) {
		int value = from[i] * 3;                /* @ short int: */
		to[i] += value;                         /* @ int: */
	}
}
KEEP long brightness(struct pixel *image, int width, int height) {
	long sum = 0;
	for (int y = 0; y < height; y++)
		for (int x = 0; x < width; x++) {
			sum += image[y * width + x].green; /* @ struct pixel: green */
			FENCE();
		}
	return sum;
}
KEEP long rows(struct item (*table)[5], int n, int column) {
	long sum = 0;
	for (int i = 0; i < n; i++)
		sum = sum * 3 + table[i][column].ticket; /* @ struct item: ticket */
	return sum;
}
KEEP long indirect(struct particle **list, const int *order, int n) {
	long sum = 0;
	for (int i = 0; i < n; i++) {
		long k = order[i]; SETTLE(k);           /* @ int: */
		sum += list[k]                          /* @ struct particle*: */
			->alive;                        /* @ struct particle: alive */
	}
	return sum + chosen[n & 7]                      /* @ struct particle*: */
		->alive;                                /* @ struct particle: alive */
}
KEEP long interpret(struct machine *m) {
	const unsigned char *next = m->next; FENCE();   /* @ struct machine: next */
	for (long r = 0;;) {
		switch (*next++) {                      /* @ unsigned char: */
		case 0: return r;
		case 1: r += m->registers[r & 7]; break; /* @ struct machine: registers */
		case 2: m->top++; break;                /* @ struct machine: top */
		case 3: r *= 9; break;
		case 4: m->registers[2] = r; break;     /* @ struct machine: registers */
		case 5: r = -r; break;
		}
	}
}
KEEP long untagged(unsigned long word) {
	struct edge *e = (struct edge *)(word & ~7UL);
	return e->cost * 3;                             /* @ struct edge: cost */
}
KEEP struct item *carve(void) {
	struct pool *pool = own_pool; FENCE();          /* @ struct pool*: */
	struct item *item = (struct item *)pool->free; FENCE(); /* @ struct pool: free */
	item->ticket = 1; FENCE();                      /* @ struct item: ticket */
	pool->used++;                                   /* @ struct pool: used */
	return item;
}
KEEP long by_kind(struct base *b) {
	if (b->kind != 3)                               /* @ struct base: kind */
		return 0;
	struct derived *d = (struct derived *)b;
	return d->extra * 3;                            /* @ struct derived: extra */
}
KEEP int compare(const void *left, const void *right) {
	const struct item *a = left, *b = right;
	long r = a->priority; SETTLE(r);                /* @ struct item: priority */
	return r < b->ticket;                           /* @ struct item: ticket */
}
KEEP long local_array(int n) {
	struct item items[8];
	for (int i = 0; i < 8; i++) {
		items[i].ticket = n; FENCE();           /* @ struct item: ticket (stack) */
	}
	struct item some[n];
	use(items), use(some);
	return some[n / 2].priority * 3;                /* @ struct item: priority */
}
static KEEP long specialised(struct ring *r, int unused, long step) {
	return r->dropped += step;                      /* @ struct ring: dropped */
}
KEEP long keeps_scratch_registers(struct ring *r, struct graph *g, int i) {
	tallies[i].writes++;                            /* @ struct (anonymous): writes */
	long dropped = specialised(r, 1, 8);
	return dropped + g->count;                      /* @ struct graph: count */
}
KEEP void expose(void) { use(&queue), use(tallies), use(chosen), use(&own_pool); }
