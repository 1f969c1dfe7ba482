#include "functions.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SLOTS = 1 << 16,
    MAX_PROBES = 256,
    MAX_LINES = 40,
};

static struct site {
    uintptr_t address;
    uint64_t count;
    const char *function;
    const char *library;
} sites[SLOTS];

void functions_visit(uintptr_t address)
{
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct site *site = &sites[((address * UINT64_C(0x9e3779b97f4a7c15) >> 40) + probe) % SLOTS];
        if (site->address == address || !site->address) {
            site->address = address;
            site->count++;
            return;
        }
    }
}

static int by_name(const void *left, const void *right)
{
    const struct site *a = left;
    const struct site *b = right;
    int order = strcmp(a->library, b->library);
    return order ? order : strcmp(a->function, b->function);
}

static int by_falling_count(const void *left, const void *right)
{
    const struct site *a = left;
    const struct site *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

/* Moves the used sites to the front, and gives their number. */
static size_t name_sites(Dwfl *process)
{
    size_t used = 0;
    for (size_t i = 0; i < SLOTS; i++) {
        struct site site = sites[i];
        if (!site.count)
            continue;
        Dwfl_Module *module = dwfl_addrmodule(process, site.address);
        const char *path = module ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL) : NULL;
        const char *function = module ? dwfl_module_addrname(module, site.address) : NULL;
        site.library = path ? basename(path) : "?";
        site.function = function ? function : "(no symbol)";
        sites[used++] = site;
    }
    return used;
}

static size_t merge_sites(size_t used)
{
    qsort(sites, used, sizeof(sites[0]), by_name);
    size_t merged = 0;
    for (size_t i = 0; i < used; i++) {
        if (merged && by_name(&sites[merged - 1], &sites[i]) == 0)
            sites[merged - 1].count += sites[i].count;
        else
            sites[merged++] = sites[i];
    }
    return merged;
}

void functions_print(const char *row, const char *subject, uint64_t calls)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    Dwfl *process = dwfl_begin(&callbacks);
    if (!process || dwfl_linux_proc_report(process, getpid()) != 0 || dwfl_report_end(process, NULL, NULL) != 0) {
        fprintf(stderr, "hip-bench: cannot read the symbols of this process: %s\n", dwfl_errmsg(-1));
        dwfl_end(process);
        return;
    }
    size_t count = merge_sites(name_sites(process));
    qsort(sites, count, sizeof(sites[0]), by_falling_count);

    fprintf(stderr, "\nInstructions of %s on %s, by function:\n", row, subject);
    for (size_t i = 0; i < count && i < MAX_LINES; i++)
        fprintf(stderr, "%10.1f  %s  (%s)\n", (double)sites[i].count / (double)calls, sites[i].function,
                sites[i].library);
    dwfl_end(process);
}
