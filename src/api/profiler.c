#include "api/profiler.h"

#ifdef __x86_64__

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

#include "ctx/core/error.h"

/* From rocprofiler-register.h. */
enum {
    REGISTER_SUCCESS = 0,
    REGISTER_NO_TOOLS = 1,
};
typedef int register_function(const char *name, uint32_t (*version_function)(void), uint32_t version, void **tables,
                              uint64_t table_count, uint64_t *identifier);

hipError_t profiler_unexported(void)
{
    return hipErrorNotSupported;
}

/* Under ROCPROFILER_REGISTER_SECURE, this function's address must lie in a file that is named libamdhip64. */
static uint32_t release(void)
{
    return LAYER_VERSION / 10000000 * 10000 + LAYER_VERSION / 100000 % 100 * 100;
}

static void hand_over(const char *name, struct profiler_table *table, const struct profiler_table *functions)
{
    /* Other threads may jump through these meanwhile. Either value of a slot serves them. */
    for (size_t i = 0; i < (table->size - sizeof(*table)) / sizeof(table->slots[0]); i++)
        __atomic_store_n(&table->slots[i], functions->slots[i], __ATOMIC_RELAXED);

    void *library = dlopen("librocprofiler-register.so.0", RTLD_LAZY);
    register_function *add =
        library ? (register_function *)dlsym(library, "rocprofiler_register_library_api_table") : NULL;
    if (!add) {
        dlerror(); /* so that the program does not take our failure for one of its own */
        return;
    }

    /* rocprofiler-register keeps the table's address for profilers that attach later, so this library must stay. */
    Dl_info own;
    if (dladdr(table, &own))
        dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);

    uint64_t identifier = 0;
    int status = add(name, release, release(), &(void *){table}, 1, &identifier);
    if (status != REGISTER_SUCCESS && status != REGISTER_NO_TOOLS)
        error_log("rocprofiler-register refused the table \"%s\" with code %d, so profilers will not see its calls",
                  name, status);
}

static void hand_over_runtime_table(void)
{
    hand_over("hip", &profiler_runtime_table, &profiler_runtime_functions);
}

static void hand_over_compiler_table(void)
{
    hand_over("hip_compiler", &profiler_compiler_table, &profiler_compiler_functions);
}

/*
 * The two tables go over separately, as from AMD's runtime. The compiler's is first used before main(), and a profiler
 * that the program sets up after that must still get the other.
 */
__attribute__((used)) static void (*resolve(uint32_t slot))(void)
{
    static pthread_once_t runtime_once = PTHREAD_ONCE_INIT, compiler_once = PTHREAD_ONCE_INIT;

    if (slot >= PROFILER_COMPILER_SLOTS) {
        pthread_once(&compiler_once, hand_over_compiler_table);
        return profiler_compiler_table.slots[slot - PROFILER_COMPILER_SLOTS];
    }
    pthread_once(&runtime_once, hand_over_runtime_table);
    return profiler_runtime_table.slots[slot];
}

/* Keeps the registers of arguments across resolve(), as the dynamic loader does. No function has three floats. */
__asm__(".pushsection .text\n"
        ".globl profiler_first_call\n"
        ".hidden profiler_first_call\n"
        ".type profiler_first_call, @function\n"
        "profiler_first_call:\n"
        ".cfi_startproc\n"
        "subq $72, %rsp\n"
        ".cfi_adjust_cfa_offset 72\n"
        "movq %rdi, 0(%rsp); movq %rsi, 8(%rsp); movq %rdx, 16(%rsp); movq %rcx, 24(%rsp)\n"
        "movq %r8, 32(%rsp); movq %r9, 40(%rsp); movq %xmm0, 48(%rsp); movq %xmm1, 56(%rsp)\n"
        "movl %eax, %edi\n"
        "call resolve\n"
        "movq 0(%rsp), %rdi; movq 8(%rsp), %rsi; movq 16(%rsp), %rdx; movq 24(%rsp), %rcx\n"
        "movq 32(%rsp), %r8; movq 40(%rsp), %r9; movq 48(%rsp), %xmm0; movq 56(%rsp), %xmm1\n"
        "addq $72, %rsp\n"
        ".cfi_adjust_cfa_offset -72\n"
        "jmp *%rax\n"
        ".cfi_endproc\n"
        ".size profiler_first_call, . - profiler_first_call\n"
        ".popsection");

#endif
