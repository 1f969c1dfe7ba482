/* A profiler, as rocprofiler-register sees one in the place of rocprofiler-sdk. It prints the name of each call. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* profiler.py defines it from AMD's header, with every slot. */
#ifndef EACH_SLOT
#define EACH_SLOT(EACH) EACH("hip", hipApiName, 0)
#endif

typedef uint64_t word;

/* Enough integer arguments for any of the wrapped functions. */
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k
typedef word function(PARAMETERS);

struct table {
    size_t size;
    function *slots[];
};

#define WRAPPER(table, name, slot)                                                                                     \
    static function *next_##name;                                                                                      \
    static word wrap_##name(PARAMETERS)                                                                                \
    {                                                                                                                  \
        puts(#name);                                                                                                   \
        return next_##name(a, b, c, d, e, f, g, h, i, j, k);                                                           \
    }
EACH_SLOT(WRAPPER)

int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables, uint64_t count);
int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables, uint64_t count)
{
    struct table *given = tables[0];
    size_t slots = (given->size - sizeof(*given)) / sizeof(given->slots[0]);

    printf("table %s of HIP %d: instance %d of %d, with %zu slots\n", name, (int)version / 10000, (int)instance,
           (int)count, slots);
#define WRAP(table, function, slot)                                                                                    \
    if (strcmp(name, table) == 0 && (slot) < slots) {                                                                  \
        next_##function = given->slots[slot];                                                                          \
        given->slots[slot] = wrap_##function;                                                                          \
    }
    EACH_SLOT(WRAP)
    return 0;
}
