/*
 * Programs whose accesses have known types; they are compiled, never run. A line that touches one member ends in a
 * comment with an at sign, the type, a colon and the member. "(stack)" marks an object in the function's own frame.
 */
#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
/* Keeps a load on its own line, and an access from being merged with its neighbours. */
#define SETTLE(value) __asm__ volatile("" : "+r"(value) : : "memory")
#define FENCE() __asm__ volatile("" ::: "memory")
#define offset_of __builtin_offsetof

#ifndef __cplusplus
struct price { int units; short currency; long ticks; };
struct hook { struct hook *next, *prev; };
struct trader { char name[12]; unsigned rating; struct desk *desk; double balance; };
struct desk { short floor; struct trader *head; long limits[6]; int quota[4]; int used[4]; };
struct state { int code; unsigned open : 1; unsigned side : 2; int delta : 9; unsigned venue : 12; long wide : 40; };
union amount { long whole; double real; short small; unsigned char tiny; };
struct order { long id; struct price bid, ask; struct trader *owner; struct hook queue; union amount size; float fee; };
struct level { int depth; struct price steps[5]; short grid[3][7]; };
struct book { long serial; struct level levels[4]; struct order *best[8]; };
struct tree { struct tree *left, *right; int key; struct order *order; };
struct packet { int length; struct price quotes[]; };
struct header { int kind; struct header *link; };
struct text { struct header header; long length; int hash; };
struct stats { long fills; int rejects; short lag; };
struct ops { long version; struct order *(*fetch)(int); };
struct slice { struct price *first; long count; };
struct tagged { int tag; union { int code; struct trader *who; }; struct { short low, high; }; };
typedef struct { unsigned long key; struct order *value; int probes; } slot_t;
typedef struct table { unsigned long mask; slot_t *slots; struct tree **buckets; } *table_p;
typedef unsigned short port_t;

extern struct stats totals;
extern struct order orders[32];
extern __thread struct stats shared_per_thread;
struct order *find_order(int id);
void *allocate(unsigned long size);
void use(void *object);
void settle_trader(struct trader *trader);
#endif
