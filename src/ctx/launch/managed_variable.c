#include "ctx/launch/managed_variable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ctx/copy/copy.h"
#include "ctx/memory/managed.h"
#include "ctx/memory/memory.h"
#include "ctx/stream/order.h"

#define SUFFIX ".managed"

struct managed_variable {
    struct managed_variable *next;
    const void *initial;
    void *memory; /* NULL for a registered one */
    size_t size;
    char name[];
};

struct walk {
    struct managed_variable **list;
    hipError_t error;
};

static hipError_t copy_now(struct device *device, void *to, const void *from, size_t size)
{
    struct stream *stream = NULL;
    hipError_t error = stream_create(device, hipStreamNonBlocking, 0, &stream);
    if (error != hipSuccess)
        return error;
    error = copy_range(stream, to, from, size, hipMemcpyDefault, COPY_SYNC);
    stream_destroy(stream);
    return error;
}

static hipError_t bind_one(struct managed_variable *variable, struct device *device,
                           const struct hb_executable *executable, const struct symbol *symbols)
{
    void *pointer = NULL;
    size_t pointer_size = 0;
    if (hb_executable_variable(executable, variable->name, &pointer, &pointer_size) != HB_OK ||
        pointer_size != sizeof(void *))
        return hipSuccess;

    for (const struct symbol *symbol = symbols; symbol; symbol = symbol->next)
        if (symbol->managed_size && strcmp(symbol->name, variable->name) == 0)
            return copy_now(device, pointer, (const void *)&symbol->key, pointer_size);

    hipError_t error = managed_allocate(device, ALLOCATION_MANAGED_VARIABLE, variable->size, 0, &variable->memory);
    if (error == hipSuccess)
        error = copy_now(device, variable->memory, variable->initial, variable->size);
    return error == hipSuccess ? copy_now(device, pointer, (void *)&variable->memory, pointer_size) : error;
}

static bool visit(const char *name, void *address, size_t size, void *data)
{
    struct walk *walk = data;
    size_t length = strlen(name);
    if (length <= strlen(SUFFIX) || strcmp(name + length - strlen(SUFFIX), SUFFIX) != 0)
        return true;

    struct managed_variable *variable = calloc(1, sizeof(*variable) + length);
    if (!variable) {
        walk->error = hipErrorOutOfMemory;
        return false;
    }
    snprintf(variable->name, length - strlen(SUFFIX) + 1, "%s", name);
    variable->initial = address;
    variable->size = size;
    variable->next = *walk->list;
    *walk->list = variable;
    return true;
}

hipError_t managed_variables_bind(struct managed_variable **list, struct device *device,
                                  const struct hb_executable *executable, const struct symbol *symbols)
{
    /* ROCr holds the executable's lock during the walk, so the rest comes after it. */
    struct walk walk = {list, hipSuccess};
    hb_executable_each_variable(executable, visit, &walk);
    for (struct managed_variable *variable = *list; variable && walk.error == hipSuccess; variable = variable->next)
        walk.error = bind_one(variable, device, executable, symbols);
    return walk.error;
}

void managed_variables_free(struct managed_variable **list)
{
    while (*list) {
        struct managed_variable *variable = *list;
        *list = variable->next;
        memory_free_unused(variable->memory);
        free(variable);
    }
}

bool managed_variable_find(const struct managed_variable *list, const char *name, void **address, size_t *size)
{
    for (const struct managed_variable *variable = list; variable; variable = variable->next) {
        if (variable->memory && strcmp(variable->name, name) == 0) {
            *address = variable->memory;
            *size = variable->size;
            return true;
        }
    }
    return false;
}
