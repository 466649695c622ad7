#include "market.h"

namespace zoo {
struct Tag {};
struct Named : Tag { int id; short age; };
class Animal {
public:
	virtual ~Animal() {}
	virtual long feed();
	long weight;
	static long population;
};
class Keeper { public: long wage; Animal *favourite; };
class Cat : public Animal, public Named {
public:
	long feed() override;
	long groom();
	int lives;
	Keeper *keeper;
};
template <typename T> struct Box { long serial; T item; };
template <typename T> class List {
public:
	typedef T value_type;
	struct Cursor {
		value_type *at;
		__attribute__((always_inline)) value_type &operator*() const { return *at; }
		__attribute__((always_inline)) void operator++() { ++at; }
		__attribute__((always_inline)) bool operator!=(const Cursor &other) const { return at != other.at; }
	};
	__attribute__((always_inline)) Cursor begin() const { return { first }; }
	__attribute__((always_inline)) Cursor end() const { return { last }; }
	value_type *first, *last;
};

long Animal::population;
Keeper head_keeper;

KEEP long Animal::feed() {
	population++; FENCE();                          /* @ long int: */
	return weight * 3;                              /* @ Animal: weight */
}
KEEP long Cat::feed() { return groom() + 1; }
KEEP long Cat::groom() {
	long r = weight; SETTLE(r);                     /* @ Cat: weight */
	r += age; SETTLE(r);                            /* @ Cat: age */
	lives--; FENCE();                               /* @ Cat: lives */
	return r + keeper                               /* @ Cat: keeper */
		->wage;                                 /* @ Keeper: wage */
}
KEEP long by_reference(const Keeper &keeper, Box<Named> &box, Box<double> *boxes, int i) {
	long r = keeper.favourite                       /* @ Keeper: favourite */
		->weight; SETTLE(r);                    /* @ Animal: weight */
	box.item.age = (short)r; FENCE();               /* @ struct Box<zoo::Named>: item.age */
	boxes[i].item *= 3; FENCE();                    /* @ struct Box<double>: item */
	head_keeper.wage = r;                           /* @ Keeper: wage */
	return r;
}
KEEP long second_base(Named *named) {
	Cat &cat = *static_cast<Cat *>(named);
	return cat.weight * 3;                          /* @ Cat: weight */
}
KEEP long range_for(const List<Named> &list) {
	long r = 0;
	for (const Named &named : list) {
		r += named.age;                         /* @ struct Named: age */
		FENCE();
	}
	return r;
}
KEEP Keeper &keeper_of(Cat *cat) { FENCE(); return *cat->keeper; }
KEEP long returned_reference(Cat *cat) {
	return keeper_of(cat).wage * 3;                 /* @ Keeper: wage */
}
/* Named as in the standard library, whose insides give way to the struct that holds them. */
struct Counter {
	long _M_value;
	__attribute__((always_inline)) void add() {
#ifdef __OPTIMIZE__
		_M_value++;                             /* @ struct Cage: visits._M_value */
#endif
	}
};
struct Cage { int number; Counter visits; };
KEEP void visit(Cage *cage) { cage->visits.add(); }
KEEP long lambda(Keeper *keepers, int n) {
	auto wage_of = [keepers](int i) KEEP {
		Keeper *all = keepers;
		return all[i].wage * 3;                 /* @ Keeper: wage */
	};
	return wage_of(n) + wage_of(n + 1);
}
}
void operator delete(void *) noexcept {}
void operator delete(void *, unsigned long) noexcept {}
