/*
 * The tables through which rocprofiler-sdk, and so rocprofv3 and PyTorch's profiler, see a program's calls.
 *
 * In libamdhip64.so.6 and .7 an export is one jump through its slot, and a profiler overwrites slots with wrappers of
 * its own, at the start or whenever it attaches. So no call ever tests for a profiler. Until a table's first use, each
 * slot leads to profiler_first_call, which fills the table and hands it to rocprofiler-register.
 *
 * ROCm's profilers exist for x86-64 only. Elsewhere the functions are exported directly.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "hip/hip_runtime_api.h"

/* Laid out as AMD's HipDispatchTable and HipCompilerDispatchTable. */
struct profiler_table {
    size_t size; /* in bytes, with this field */
    void (*slots[])(void);
};

/* The generated code defines each table, and a constant one of the same size with the functions that do the work. */
extern struct profiler_table profiler_runtime_table, profiler_compiler_table;
extern const struct profiler_table profiler_runtime_functions, profiler_compiler_functions;

/* Stands in the slots of functions that the library does not export. */
hipError_t profiler_unexported(void);

#ifdef __x86_64__

/* The symbol of the function behind an export. */
#define PROFILED_SYMBOL(name) "behind_" #name

/* What profiler_first_call finds in %eax is a slot's number, plus this for the compiler's table. */
#define PROFILER_COMPILER_SLOTS 0x10000

/* An export, and after it the stub to which its slot leads at first. `table` is runtime or compiler. */
#define PROFILED_EXPORT(name, table, slot)                                                                             \
    __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"               \
            "jmp *profiler_" #table "_table + 8 + 8 * " #slot "(%rip)\n"                                               \
            "first_" #name ": movl $" PROFILER_BASE_##table " + " #slot ", %eax\njmp profiler_first_call\n"            \
                                                            ".size " #name ", . - " #name "\n.popsection")
#define PROFILER_BASE_runtime "0"
#define PROFILER_BASE_compiler "0x10000"

#else

#define PROFILED_SYMBOL(name) #name

#endif
