/* The last 64 KB of a 4 MB ROM. It enters 32-bit mode, copies the rest to RAM and jumps there. */
#define ROM 0xffc00000
#define HERE 0xffff0000
#define ALIAS 0xf0000 /* They are here too. */
#define IMAGE 0x100000

  .code16
start:
  cli
  lgdtl %cs:descriptor - start
  mov %cr0, %eax
  and $0x9fffffff, %eax /* Caches on. */
  or $1, %eax
  mov %eax, %cr0
  ljmpl $0x08, $HERE + flat - start

  .code32
flat:
  mov $0x10, %eax
  mov %eax, %ds
  mov %eax, %es
  mov %eax, %ss
  mov $ROM, %esi
  mov $IMAGE, %edi
  mov $(HERE - ROM) / 4, %ecx
  rep movsl
  ljmp $0x08, $IMAGE

  .balign 8
segments: /* Marked as accessed, since the processor cannot write here. */
  .quad 0
  .quad 0x00cf9b000000ffff /* 0x08: 32-bit code */
  .quad 0x00cf93000000ffff /* 0x10: data */
  .quad 0x00af9b000000ffff /* 0x18: 64-bit code */
descriptor:
  .word descriptor - segments - 1
  .long ALIAS + segments - start

  .code16
  .org 0xfff0
  ljmp $ALIAS >> 4, $0
  .org 0x10000
