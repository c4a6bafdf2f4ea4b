OUTPUT_FORMAT(binary)
SECTIONS {
  . = 0x100000;
  .text : { *(.start) *(.text*) }
  .rodata : { *(.rodata*) }
  .data : { *(.data*) *(.got*) }
  .bss : { *(.bss*) } /* Bochs starts with its memory clear. */
}
