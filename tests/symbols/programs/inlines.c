/* Valid as C and as C++. Each SPOT labels an instruction; the test knows the numbers of these lines. */
#define SPOT(name) __asm__ volatile(".globl " #name ", after_" #name "\n" #name ": nop\nafter_" #name ":")
#define INLINE inline __attribute__((always_inline))
extern volatile int flag;

INLINE void inner(void)
{
	SPOT(in_inner);
}

INLINE void middle(void)
{
	flag = 1;
	inner();
	if (__builtin_expect(flag, 0))
		SPOT(in_rare_part);
}

void outer(void)
{
	SPOT(in_outer);
	middle();
	flag = 2;
}
