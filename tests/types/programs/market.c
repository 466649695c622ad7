#include "market.h"

static struct desk home;
static struct level ladder[6];
static int histogram[40];
static long volume;
static __thread struct price last_quote;
static __thread long per_thread_counts[8];
const struct price tariffs[4] = { { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } };

KEEP long chain(struct order *o) {
	return o->owner                                 /* @ struct order: owner */
		->desk                                  /* @ struct trader: desk */
		->head                                  /* @ struct desk: head */
		->rating * 5L;                          /* @ struct trader: rating */
}
KEEP long search(struct tree *t, int key) {
	while (t) {
		int here = t->key; SETTLE(here);        /* @ struct tree: key */
		if (here == key)
			break;
		if (here < key) {
			t = t->right; FENCE();          /* @ struct tree: right */
			key--;
		} else
			t = t->left;                    /* @ struct tree: left */
	}
	return t->order                                 /* @ struct tree: order */
		->ask.ticks * 3;                        /* @ struct order: ask.ticks */
}
KEEP long probe(table_p table, unsigned long hash) {
	unsigned long mask = table->mask; FENCE();      /* @ struct table: mask */
	for (;; hash++) {
		slot_t *slot = &table->slots[hash & mask]; FENCE(); /* @ struct table: slots */
		slot->probes++;                         /* @ slot_t: probes */
		if (slot->key == hash)                  /* @ slot_t: key */
			return slot->value              /* @ slot_t: value */
				->id * 3;               /* @ struct order: id */
	}
}
KEEP long bucket(table_p table, unsigned hash) {
	return table->buckets                           /* @ struct table: buckets */
		[hash % 13]                             /* @ struct tree*: */
		->key * 3L;                             /* @ struct tree: key */
}
KEEP void unlink_key(struct tree **link, int key) {
	struct tree *t;
	while ((t = *link)) {                           /* @ struct tree*: */
		if (t->key == key)                      /* @ struct tree: key */
			break;
		link = key & 1 ? &t->right : &t->left;
		key >>= 1;
	}
	use(link);
}
KEEP double walk_up(struct order *o, int n) {
	double sum = 0;
	for (int i = 0; i < n; i++) {
		sum += o[i].fee; FENCE();               /* @ struct order: fee */
		o[i].bid.currency = (short)i;           /* @ struct order: bid.currency */
	}
	return sum;
}
KEEP long walk_down(const struct trader *t, long n) {
	long sum = 0;
	while (n--)
		sum = sum * 3 + t[n].rating;            /* @ struct trader: rating */
	return sum;
}
KEEP void walk_two(struct price *to, const struct stats *from, const struct stats *end) {
	for (; from != end; from++, to++) {
		int value = from->rejects; SETTLE(value); /* @ struct stats: rejects */
		to->ticks = value;                      /* @ struct price: ticks */
	}
}
KEEP void walk_stride(struct trader *t, long n, long step) {
	for (long i = 0; i < n; i += step)
		t[i].rating ^= 5;                       /* @ struct trader: rating */
}
KEEP void sort(struct stats *s, int n) {
	for (int i = 1; i < n; i++)
		for (int j = i; j > 0; j--) {
			int before = s[j - 1].rejects; FENCE(); /* @ struct stats: rejects */
			s[j].lag = (short)before;       /* @ struct stats: lag */
		}
}
KEEP long neighbour(const struct stats *s) {
	long r = s[1].rejects; SETTLE(r);               /* @ struct stats: rejects */
	return r + s[-2].lag;                           /* @ struct stats: lag */
}
KEEP long nested_arrays(struct book *b, int i, int j, int k) {
	long r = b->levels[i].steps[j].currency; SETTLE(r); /* @ struct book: levels.steps.currency */
	r += b->levels[k].grid[i][j]; SETTLE(r);        /* @ struct book: levels.grid */
	r += b->levels[2].depth; SETTLE(r);             /* @ struct book: levels.depth */
	return r + b->best[k]                           /* @ struct book: best */
		->bid.units;                            /* @ struct order: bid.units */
}
KEEP long nested_loops(struct book *b, int n, int m) {
	long r = 0;
	for (int i = 0; i < (n & 3); i++)
		for (int j = 0; j < m; j++) {
			r += b->levels[i].steps[j].ticks; /* @ struct book: levels.steps.ticks */
			FENCE();
		}
	return r;
}
KEEP long adjacent_arrays(struct desk *d, long i) {
	long r = d->used[i - 1]; SETTLE(r);             /* @ struct desk: used */
	r += d->quota[i]; SETTLE(r);                    /* @ struct desk: quota */
	d->limits[i & 3] = r;                           /* @ struct desk: limits */
	return r;
}
KEEP long letters(struct trader *t) {
	long r = 0;
	for (int i = 0; i < 12; i++) {
		r = r * 31 + t->name[i];                /* @ struct trader: name */
		FENCE();
	}
	return r;
}
KEEP long flexible(struct packet *p, int i) {
	return p->quotes[i].currency * 3L;              /* @ struct packet: quotes.currency */
}
KEEP void scalars(const double *in, float *out, port_t *ports, long rows, long columns) {
	for (long i = 0; i < rows; i++)
		for (long j = 0; j < columns; j++) {
			double value = in[j * rows + i]; FENCE(); /* @ double: */
			out[i * columns + j] = (float)(value + 1); /* @ float: */
			ports[j] = (port_t)i;           /* @ port_t: */
		}
}
KEEP long read_bits(struct state *s) {
	long r = s->side; SETTLE(r);                    /* @ struct state: side:2 */
	r += s->delta; SETTLE(r);                       /* @ struct state: delta:9 */
	r += s->venue; SETTLE(r);                       /* @ struct state: venue:12 */
	r += s->wide; SETTLE(r);                        /* @ struct state: wide:40 */
	if (s->open)                                    /* @ struct state: open:1 */
		use(s);
	return r;
}
KEEP void write_bits(struct state *s, int value) {
	s->venue = value; FENCE();                      /* @ struct state: venue:12 */
	s->side = 3; FENCE();                           /* @ struct state: side:2 */
	s->delta = 0; FENCE();                          /* @ struct state: delta:9 */
	s->open = value >> 3; FENCE();                  /* @ struct state: open:1 */
	s->venue++;                                     /* @ struct state: venue:12 */
}
KEEP double unions(struct order *o, struct tagged *t) {
	long r = o->size.whole; SETTLE(r);              /* @ struct order: size.whole */
	r += o->size.small; SETTLE(r);                  /* @ struct order: size.small */
	o->size.tiny = (unsigned char)r; FENCE();       /* @ struct order: size.tiny */
	r += t->code; SETTLE(r);                        /* @ struct tagged: code */
	r += t->high; SETTLE(r);                        /* @ struct tagged: high */
	r += t->who                                     /* @ struct tagged: who */
		->rating; SETTLE(r);                    /* @ struct trader: rating */
	return o->size.real * (double)r;                /* @ struct order: size.real */
}
KEEP long globals(int i, int j) {
	totals.rejects++; FENCE();                      /* @ struct stats: rejects */
	orders[i].ask.units = i; FENCE();               /* @ struct order: ask.units */
	home.quota[i] = i; FENCE();                     /* @ struct desk: quota */
	histogram[i - 1]++; FENCE();                    /* @ int: */
	volume += i; FENCE();                           /* @ long int: */
	ladder[i].steps[j + 1].units = i; FENCE();      /* @ struct level: steps.units */
	long r = tariffs[i].ticks; SETTLE(r);           /* @ struct price: ticks */
	return r + home.head                            /* @ struct desk: head */
		->rating;                               /* @ struct trader: rating */
}
KEEP long global_loop(void) {
	static struct stats calls;
	long r = 0;
	for (int i = 0; i < 32; i++) {
		r += orders[i].bid.ticks;               /* @ struct order: bid.ticks */
		use(&calls);
	}
	calls.lag++;                                    /* @ struct stats: lag */
	return r;
}
KEEP void thread_locals(int i) {
	last_quote.ticks += i; FENCE();                 /* @ struct price: ticks */
	per_thread_counts[i]++; FENCE();                /* @ long int: */
	shared_per_thread.rejects = i;                  /* @ struct stats: rejects */
}
KEEP void expose(void) {
	use(&home), use(ladder), use(histogram), use(&volume), use(&last_quote), use(per_thread_counts);
}
KEEP long on_stack(int i) {
	struct desk d;
	struct price p[4];
	d.floor = (short)i; FENCE();                    /* @ struct desk: floor (stack) */
	p[2].ticks = i;                                 /* @ struct price: ticks (stack) */
	use(&d), use(p);
	long r = p[i].units; SETTLE(r);                 /* @ struct price: units (stack) */
	return r + d.limits[i];                         /* @ struct desk: limits (stack) */
}
KEEP long shared_place(int i) {
	if (i) {
		struct stats s;
		use(&s);
		return s.rejects * 3L;                  /* @ struct stats: rejects (stack) */
	}
	struct price p;
	use(&p);
	return p.ticks * 5;                             /* @ struct price: ticks (stack) */
}
KEEP long over_aligned(int i) {
	struct stats s __attribute__((aligned(64)));
	use(&s);
	return s.lag * i;                               /* @ struct stats: lag (stack) */
}
KEEP long out_parameter(void) {
	struct trader *t = 0;
	use(&t);
	FENCE();
	struct trader *found = t;
	return found->rating * 3L;                      /* @ struct trader: rating */
}
#define OWNER_OF(h) ((struct order *)((char *)(h) - offset_of(struct order, queue)))
KEEP long container(struct hook *head) {
	long r = 0;
	for (struct hook *h = head; h; ) {
		struct order *o = OWNER_OF(h);
		r += o->bid.currency; FENCE();          /* @ struct order: bid.currency */
		h = h->next;                            /* @ struct hook: next */
	}
	return r;
}
KEEP long container_without_variable(struct hook *h) {
	return OWNER_OF(h)->ask.units * 3L;             /* @ struct order: ask.units */
}
KEEP long downcast(struct header *h) {
	struct text *t = (struct text *)h;
	return t->hash * 3L;                            /* @ struct text: hash */
}
KEEP long downcast_without_variable(struct header *h) {
	return ((struct text *)h)->length * 3;          /* @ struct text: length */
}
KEEP long returned(struct ops *ops, int i) {
	long r = find_order(i)->ask.currency;           /* @ struct order: ask.currency */
	struct order *(*fetch)(int) = ops->fetch; SETTLE(fetch); /* @ struct ops: fetch */
	return r + fetch(i)->id;                        /* @ struct order: id */
}
KEEP struct trader *fresh(int i) {
	struct trader *t = allocate(sizeof *t);
	t->rating = i;                                  /* @ struct trader: rating */
	return t;
}
KEEP void typed_by_later_use(void *opaque) {
	((struct trader *)opaque)->rating = 1;          /* @ struct trader: rating */
	settle_trader(opaque);
	FENCE();
}
KEEP long typed_by_caller(void *opaque) {
	return ((struct stats *)opaque)->lag * 3L;      /* @ struct stats: lag */
}
KEEP long the_caller(struct stats *s) { return typed_by_caller(s) + 1; }
KEEP long either(struct order *a, int i) {
	return (i & 1 ? a : i & 2 ? find_order(i) : &orders[3])->bid.units * 3L; /* @ struct order: bid.units */
}
KEEP long by_value(struct slice s) {
	return s.first
		[s.count].currency * 3L;                /* @ struct price: currency */
}
KEEP long many_arguments(long a, long b, double x, long c, long d, long e, long f, long g, long h, struct desk *last) {
	long r = a + b + c + d + e + f + g + h + (long)x; SETTLE(r);
	return r + last->floor;                         /* @ struct desk: floor */
}
INLINE long spread(const struct price *p) {
	return p->ticks * 7;                            /* @ struct price: ticks */
}
KEEP long inlined(struct order *o) {
	long r = spread(&o->ask); SETTLE(r);
	return r + o->ask.units;                        /* @ struct order: ask.units */
}
KEEP long cases(struct order *o, struct desk *d, int what) {
	long r = 0;
	for (; what < 99; what += (int)r, use(o))
		switch (what) {
		case 0: r += o->id; break;              /* @ struct order: id */
		case 1: r ^= d->floor; break;           /* @ struct desk: floor */
		case 2: r -= o->bid.units; break;       /* @ struct order: bid.units */
		case 3: d->used[1] = 4; break;          /* @ struct desk: used */
		case 4: r *= o->ask.currency; break;    /* @ struct order: ask.currency */
		case 5: o->queue.prev = 0; break;       /* @ struct order: queue.prev */
		case 6: r |= d->limits[2]; break;       /* @ struct desk: limits */
		}
	return r;
}
KEEP void atomics(struct stats *s) {
	__atomic_fetch_add(&s->fills, 1, __ATOMIC_RELAXED); /* @ struct stats: fills */
	__atomic_store_n(&s->rejects, 2, __ATOMIC_RELEASE); /* @ struct stats: rejects */
}
#define SIX(m, a) m(a##0) m(a##1) m(a##2) m(a##3) m(a##4) m(a##5)
#define ALL(m) SIX(m, a) SIX(m, b) SIX(m, c) SIX(m, d)
#define FETCH(name) struct order *name = find_order(i++);
#define ADD(name) r = r * 3 + name->ask.units; FENCE();
KEEP long spills(int i) {
	long r = 0;
	ALL(FETCH)
	use(0);
	ALL(ADD)                                        /* @ struct order: ask.units */
	return r;
}
