/*
 * Python's ctypes, Triton and others take HIP's functions by dlsym() or hipGetProcAddress(), which go round a preload.
 * These wrappers of the look-ups hand out the adapter's hook wherever it has one.
 */
#include <dlfcn.h>
#include <string.h>

#include "checker/system/adapter.h"

typedef void *lookup_function(void *library, const char *name);

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static lookup_function *real_dlsym(void)
{
    static lookup_function *_Atomic function;

    if (!function)
        function = (lookup_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return function;
}

/* Gives `function` itself if the adapter has no wrapper of that name. */
static void *wrapper_or(void *function, const char *name)
{
    Dl_info own, found;
    void *next = NULL;

    if (!function || !name || !dladdr(wrapper_or, &own))
        return function;
    void *adapter = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    void *wrapper = adapter ? real_dlsym()(adapter, name) : NULL;
    bool usable =
        wrapper && dladdr(wrapper, &found) && found.dli_fbase == own.dli_fbase && runtime_function(&next, name);

    /* The program's look-up has succeeded, so it must find no error from ours. */
    dlerror();
    return usable ? wrapper : function;
}

static void *checked_dlsym(void *library, const char *name)
{
    return wrapper_or(real_dlsym()(library, name), name);
}

/* The checker and the runtimes look for each other's true functions. */
static bool wants_true_function(const void *caller)
{
    Dl_info file;
    const char *name = dladdr(caller, &file) ? basename(file.dli_fname) : "";
    return starts_with(name, "libamdhip64") || starts_with(name, "libhip-") || starts_with(name, "libhip.so");
}

/* The two special handles search the preloads by themselves. */
__attribute__((used)) static lookup_function *choose_dlsym(void *library, const char *name, const void *caller)
{
    bool checked = library != RTLD_DEFAULT && library != RTLD_NEXT && starts_with(name, "hip");
    return checked && !wants_true_function(caller) ? checked_dlsym : real_dlsym();
}

/* dlsym() reads its return address to know who asks, so it must be reached by a jump, which C cannot promise. */
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    movq (%rsp), %rdx\n"
        "    pushq %rdi\n"
        "    pushq %rsi\n"
        "    pushq %rdx\n" /* aligns the stack */
        "    call choose_dlsym\n"
        "    popq %rdx\n"
        "    popq %rsi\n"
        "    popq %rdi\n"
        "    jmp *%rax\n"
        ".size dlsym, . - dlsym\n"
        ".popsection");

/* The runtime may have chosen another symbol than the one that was named, such as a twin, so its address decides. */
static hipError_t hand_out_wrapper(hipError_t result, void **function)
{
    Dl_info symbol;

    if (result == hipSuccess && function && dladdr(*function, &symbol) && symbol.dli_saddr == *function)
        *function = wrapper_or(*function, symbol.dli_sname);
    return result;
}

#define WRAP_LOOKUP(symbol, parameters, arguments)                                                                     \
    EXPORT hipError_t checked_##symbol parameters __asm__(#symbol);                                                    \
    hipError_t checked_##symbol parameters                                                                             \
    {                                                                                                                  \
        static void *cache;                                                                                            \
        __typeof__(checked_##symbol) *real = (__typeof__(real))runtime_function(&cache, #symbol);                      \
        return real ? hand_out_wrapper(real arguments, function) : hipErrorNotSupported;                               \
    }

#define WRAP_LOOKUP_TWINS(symbol, ...) WRAP_LOOKUP(symbol, __VA_ARGS__) WRAP_LOOKUP(symbol##_spt, __VA_ARGS__)

WRAP_LOOKUP_TWINS(hipGetProcAddress, (const char *name, void **function, int version, uint64_t flags, void *status),
                  (name, function, version, flags, status))
WRAP_LOOKUP_TWINS(hipGetDriverEntryPoint, (const char *name, void **function, unsigned long long flags, void *status),
                  (name, function, flags, status))
