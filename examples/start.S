/* An x86-64 entry point in place of the C library's, so that the recorded binary holds only this project's code. */
	.text
	.globl _start
	.type _start, @function
_start:
	.cfi_startproc
	.cfi_undefined rip
	xor %ebp, %ebp
	call main
	mov %eax, %edi
	mov $231, %eax /* exit_group */
	syscall
	.cfi_endproc
	.size _start, . - _start
	.section .note.GNU-stack, "", @progbits
