/* The image's entry. It maps the first gigabyte, enters 64-bit mode and turns AVX-512's state on. */
#ifndef XCR0
#define XCR0 0xe7
#endif

  .section .start, "ax"
  .code32
  .globl _start
_start:
  mov $level4, %eax
  mov %eax, %cr3
  mov $0x40620, %eax /* OSXSAVE, OSXMMEXCPT, OSFXSR and PAE */
  mov %eax, %cr4
  mov $0xc0000080, %ecx
  rdmsr
  or $0x100, %eax /* Long mode */
  wrmsr
  mov %cr0, %eax
  or $0x80000000, %eax /* Paging */
  mov %eax, %cr0
  ljmp $0x18, $long_mode

  .code64
long_mode:
  mov $0x3000000, %esp
  xor %ecx, %ecx
  xor %edx, %edx
  mov $XCR0, %eax
  xsetbv
  call run_and_stop

  .data
  .balign 4096
level4:
  .quad level3 + 3
  .balign 4096
level3:
  .quad level2 + 3
  .balign 4096
level2:
  .set page, 0
  .rept 512
  .quad page << 21 | 0x83
  .set page, page + 1
  .endr
