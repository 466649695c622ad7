all: $(addprefix unit,$(shell seq 700))
unit%:
	@printf '#include <stdlib.h>\nint f(int x) { return abs(x) / $*; }\n' | gcc -O2 -c -xc - -o /dev/null
