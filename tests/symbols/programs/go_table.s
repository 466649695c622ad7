# The tables of a Go 1.20 program, made up and small enough to fuzz.
# main.outer has 32 bytes: line 10, and from byte 16 line 3 of main.inner, which the instruction at byte 4 stands for.
	.text
text:	.skip 32

	.section .gopclntab, "a"
header:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 1, 1, text, names - header, units - header, files - header, values - header, functions - header
names:	.asciz "main.outer"
inner:	.asciz "main.inner"
units:	.long 0
files:	.asciz "/src/main.go"
values:	.byte 0
file:	.byte 2, 32, 0
line:	.byte 22, 16, 13, 16, 0
inline:	.byte 0, 16, 2, 16, 0
	.balign 8
functions:
	.long 0, outer - functions, 32, 0
outer:	.long 0, 0, 0, 0, 0, file - values, line - values, 3, 0, 9
	.byte 0, 0, 0, 4
	.long 0, 0, inline - values
	.long -1, -1, -1, 0

	.section .rodata
tree:	.long 0, inner - names, 4, 2

	.section .noptrdata, "aw"
	.quad header, names
	.skip 19 * 8
	.quad text + 32, text
	.skip 17 * 8
	.quad tree
	.skip 8 * 8
