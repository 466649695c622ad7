/* A second unit, so that the first must look for these in another. */
#include "market.h"

char gap[1 << 17] = { 1 };
struct stats totals;
struct order orders[32];
__thread struct stats shared_per_thread;

struct order *find_order(int id) { return &orders[id & 31]; }
void *allocate(unsigned long size) { return gap + size; }
void use(void *object) { SETTLE(object); }
void settle_trader(struct trader *trader) { SETTLE(trader); }
