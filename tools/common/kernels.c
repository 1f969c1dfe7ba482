#include "common/kernels.h"

/* AMD's runtime wants a bundle on a page boundary. */
__asm__(".pushsection .rodata\n"
        ".balign 4096\n"
        ".globl tool_kernels\n"
        ".hidden tool_kernels\n"
        "tool_kernels:\n"
        ".incbin \"" TOOL_KERNELS_FILE "\"\n"
        ".popsection\n");
