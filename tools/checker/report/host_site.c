#include "checker/report/host_site.h"

#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "checker/report/source.h"
#include "checker/report/support.h"

#define MAX_CALLS 40

/* A program or library. It is remembered after dlclose(), since a report may come later. */
struct binary {
    char *path;
    bool is_program;
    bool opened;
    struct source *source;
};

struct call {
    struct binary *binary;
    uint64_t offset;
};

struct backtrace {
    size_t count;
    struct call calls[];
};

struct address_search {
    uintptr_t address;
    char *path; /* of the binary that holds it; "" for the program */
    uint64_t offset;
};

static struct hash_map binaries;   /* by path */
static struct hash_map site_ids;   /* by return addresses */
static struct hash_map backtraces; /* by id */
static uint32_t last_id;

static int find_binary(struct dl_phdr_info *binary, size_t size, void *context)
{
    struct address_search *search = context;
    uint64_t offset = search->address - binary->dlpi_addr;

    (void)size;
    for (size_t i = 0; i < binary->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &binary->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            search->path = report_need(strdup(binary->dlpi_name));
            search->offset = offset;
            return 1;
        }
    }
    return 0;
}

/* AT_BASE is 0 when the loader was run as a command, and /proc/self/exe is then the loader. */
static const char *own_program(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval() gives a pointer as a number. */
    return getauxval(AT_BASE) ? "/proc/self/exe" : (const char *)getauxval(AT_EXECFN);
}

static struct binary *binary_named(const char *name)
{
    void **known = hash_map_slot(&binaries, hash_text(0, name));

    if (!*known) {
        struct binary *binary = *known = report_need(calloc(1, sizeof(*binary)));
        binary->is_program = !*name;
        /* A relative path would be lost if the program changed its folder before the report. */
        if (*name != '/')
            binary->path = realpath(binary->is_program ? own_program() : name, NULL);
        if (!binary->path)
            binary->path = report_need(strdup(binary->is_program ? own_program() : name));
    }
    return *known;
}

/* dladdr() would wait for a dlopen() in progress, whose constructors may be waiting for the checker. */
static struct call locate(uintptr_t address)
{
    struct address_search search = {.address = address};

    if (!dl_iterate_phdr(find_binary, &search))
        return (struct call){0};
    struct call call = {binary_named(search.path), search.offset};
    free(search.path);
    return call;
}

static bool is_named(const struct binary *binary, const char *start)
{
    return strncmp(basename(binary->path), start, strlen(start)) == 0;
}

static bool is_runtime(const struct binary *binary)
{
    return is_named(binary, "libhip-check") || is_named(binary, "libhip-core.so") || is_named(binary, "libhip.so") ||
           is_named(binary, "libamdhip64") || is_named(binary, "libhsa-runtime64");
}

static struct backtrace *new_backtrace(void *const *returns, size_t count)
{
    struct backtrace *trace = report_need(malloc(sizeof(*trace) + (count * sizeof(*trace->calls))));

    trace->count = 0;
    for (size_t i = 0; i < count; i++) {
        /* A return address belongs to the line after the call, so the byte before it is looked up. */
        struct call call = locate((uintptr_t)returns[i] - 1);
        if (call.binary && (trace->count > 0 || !is_runtime(call.binary)))
            trace->calls[trace->count++] = call;
    }
    return trace;
}

static int read_unload_count(struct dl_phdr_info *binary, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = binary->dlpi_subs;
    return 1;
}

static struct host_site store(void *const *returns, size_t count)
{
    /* After a dlclose(), the same addresses may be another library's. */
    uint64_t hash = 0;
    dl_iterate_phdr(read_unload_count, &hash);
    for (size_t i = 0; i < count; i++)
        hash = hash_number(hash, (uintptr_t)returns[i]);

    report_lock();
    void **id = hash_map_slot(&site_ids, hash);
    if (!*id) {
        *id = (void *)(uintptr_t)++last_id;
        *hash_map_slot(&backtraces, last_id) = new_backtrace(returns, count);
    }
    struct host_site site = {(uintptr_t)*id};
    report_unlock();
    return site;
}

void host_site_capture(struct host_site *site)
{
    void *returns[MAX_CALLS];

    *site = store(returns, backtrace(returns, MAX_CALLS));
}

void host_site_capture_fault(struct host_site *site, uintptr_t pc)
{
    void *returns[MAX_CALLS];
    size_t count = backtrace(returns, MAX_CALLS);
    size_t first = 0;

    while (first < count && (uintptr_t)returns[first] != pc)
        first++;
    if (first == count) {
        first = 0;
        count = 1;
    }
    returns[first] = (void *)(pc + 1); /* as if it were a return address */
    *site = store(returns + first, count - first);
}

void host_site_prepare(void)
{
    void *unused;

    backtrace(&unused, 1);
}

/* The compiler turns kernel<<<...>>>() into a call of a stub, whose line is that of the kernel's definition. */
static bool is_launch_glue(const struct frame *frame)
{
    return frame->function && strstr(frame->function, "__device_stub__");
}

static bool is_in_hip_header(const struct frame *frame)
{
    return frame->file && strstr(frame->file, "include/hip/");
}

static bool is_main(const struct frame *frame)
{
    return frame->function && strcmp(frame->function, "main") == 0;
}

void host_site_resolve(struct host_site site, struct stack *stack)
{
    const struct backtrace *trace = site.id ? *hash_map_slot(&backtraces, site.id) : NULL;
    size_t count = trace ? trace->count : 0;

    /* The outermost calls are the C library's, which starts each thread. */
    while (count > 1 && is_named(trace->calls[count - 1].binary, "libc.so"))
        count--;

    stack->count = 0;
    for (size_t i = 0; i < count && (stack->count == 0 || !is_main(&stack->frames[stack->count - 1])); i++) {
        struct binary *binary = trace->calls[i].binary;
        if (!binary->opened)
            binary->source = source_open_file(binary->is_program && getauxval(AT_BASE) ? own_program() : binary->path);
        binary->opened = true;
        source_add_frames(binary->source, binary->path, trace->calls[i].offset, stack);
    }

    size_t glue = 0;
    while (glue + 1 < stack->count && (is_launch_glue(&stack->frames[glue]) || is_in_hip_header(&stack->frames[glue])))
        glue++;
    stack->count -= glue;
    memmove(stack->frames, stack->frames + glue, stack->count * sizeof(*stack->frames));
}
