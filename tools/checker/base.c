#include "checker/base.h"

#include <dlfcn.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/array.h"

#define ALLOWANCE_SHARE 20
#define LARGEST_CACHED_BYTES 1024
#define LEAST_MAPPED_BYTES ((size_t)64 << 20)

pthread_mutex_t checker_mutex = PTHREAD_MUTEX_INITIALIZER;
_Thread_local bool checker_lock_is_held;

static void *or_exit(void *memory)
{
    if (!memory) {
        dprintf(STDERR_FILENO, "hip-check: out of host memory; the check cannot go on\n");
        _exit(EXIT_FAILURE);
    }
    return memory;
}

void *new_zeroed(size_t count, size_t size)
{
    /* glibc's calloc() passes over the thread's cache of small blocks. Compilers would turn memset() back into it. */
    if (count == 1 && size <= LARGEST_CACHED_BYTES) {
        void *memory = or_exit(malloc(size));
        explicit_bzero(memory, size);
        return memory;
    }
    return or_exit(calloc(count ? count : 1, size));
}

void *new_sparse(size_t size)
{
    if (size < LEAST_MAPPED_BYTES)
        return new_zeroed(size, 1);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return or_exit(memory == MAP_FAILED ? NULL : memory);
}

void free_sparse(void *memory, size_t size)
{
    if (size < LEAST_MAPPED_BYTES)
        free(memory);
    else if (memory)
        syscall(SYS_munmap, memory, size); /* The virtual GPU's munmap() takes a lock that must come before ours. */
}

/* These go past the virtual GPU's functions too. */
void *new_huge(size_t size)
{
    long mapped =
        syscall(SYS_mmap, NULL, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *memory = or_exit(mapped == -1 ? NULL : (void *)mapped);
    size_t head = round_up(mapped, HUGE_PAGE_BYTES) - mapped;

    if (head > 0)
        syscall(SYS_munmap, memory, head);
    syscall(SYS_munmap, memory + head + size, HUGE_PAGE_BYTES - head);
    syscall(SYS_madvise, memory + head, size, MADV_HUGEPAGE);
    return memory + head;
}

void free_huge(void *memory, size_t size)
{
    syscall(SYS_munmap, memory, size);
}

void *with_room(void *array, size_t count, size_t *capacity, size_t size)
{
    return or_exit(array_reserve((void *)&array, capacity, count + 1, size) ? array : NULL);
}

uint64_t microseconds_now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return ((uint64_t)time.tv_sec * 1000000) + (time.tv_nsec / 1000);
}

bool allowance_take(struct allowance *allowance, uint64_t microseconds)
{
    uint64_t earned = (microseconds_now() - allowance->updated) / ALLOWANCE_SHARE;

    allowance->updated += earned * ALLOWANCE_SHARE;
    allowance->spent -= smaller(allowance->spent, earned);
    if (allowance->spent >= allowance->microseconds)
        return false;
    allowance->spent += microseconds;
    return true;
}

static int compare_text(const void *first, const void *second)
{
    return strcmp(first, second);
}

const char *intern(const char *text)
{
    static void *strings;
    const char **found = tfind(text, &strings, compare_text);

    if (!found)
        found = or_exit(tsearch(or_exit(strdup(text)), &strings, compare_text));
    return *found;
}

void *next_definition(void **cache, const char *name)
{
    void *definition = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (definition)
        return definition;

    /* RTLD_NEXT does not see a ROCr that came in with a plug-in, under RTLD_LOCAL. The handle keeps it loaded. */
    definition = dlsym(RTLD_NEXT, name);
    void *rocr = definition ? NULL : dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (rocr)
        definition = dlsym(rocr, name);
    if (!definition)
        dlerror(); /* the program must not take this failure for its own */
    __atomic_store_n(cache, definition, __ATOMIC_RELAXED);
    return definition;
}
