#include "checker/device/empty_list.h"

#include <string.h>

#include "checker/device/global.h"
#include "checker/host/allocation.h"
#include "checker/host/order.h"
#include "checker/shadow/tally.h"

/* Bytes after a list's header that must be unwritten, for a zero in that header to pass for the count. */
#define FIRST_ITEM_BYTES 64

static bool read_memory(const struct isa_host *host, uint64_t address, void *bytes, size_t size)
{
    struct isa_mapping mapping;

    if (!host->translate(host->context, address, ISA_ACCESS_READ, &mapping) ||
        address - mapping.base + size > mapping.size)
        return false;
    memcpy(bytes, (const char *)mapping.host + (address - mapping.base), size);
    return true;
}

/* Whether the word has a small allocation to itself, or heads one whose items are unwritten. */
static bool is_lone_word(const struct allocation *allocation, uint64_t offset)
{
    if (allocation->size <= LARGEST_TALLY_ALLOCATION)
        return true;
    return allocation->written && offset < LARGEST_LIST_HEADER &&
           written_end(allocation->written, LARGEST_LIST_HEADER,
                       smaller(FIRST_ITEM_BYTES, allocation->size - LARGEST_LIST_HEADER)) == LARGEST_LIST_HEADER;
}

void empty_list_note_arguments(struct kernel *kernel, const struct isa_host *host)
{
    uint64_t address = 0;

    for (uint32_t at = 0; at + sizeof(address) <= kernel->argument_bytes && kernel->pointer_count < KERNEL_POINTERS &&
                          read_memory(host, kernel->arguments + at, &address, sizeof(address));
         at += sizeof(address)) {
        if (address < PAGE_BYTES)
            continue;

        struct location location;
        checker_lock();
        bool is_known = allocation_locate(address, kernel->operation->serial, &location) &&
                        !location.allocation->dead && address - location.base < location.allocation->size;
        bool may_count = is_known && is_lone_word(location.allocation, address - location.base);
        checker_unlock();

        uint32_t value = 0;
        if (is_known)
            kernel->pointers[kernel->pointer_count++] = (struct pointer_argument){
                address, may_count && read_memory(host, address, &value, sizeof(value)) && value == 0};
    }
}

/* NULL if the kernel has used it. */
static struct allocation *unused_allocation(const struct kernel *kernel, const struct pointer_argument *pointer)
{
    struct location location;

    return allocation_locate(pointer->address, kernel->operation->serial, &location) &&
                   !global_has_used(kernel, location.allocation)
               ? location.allocation
               : NULL;
}

void empty_list_end_kernel(const struct kernel *kernel)
{
    bool has_count = false;

    for (unsigned i = 0; i < kernel->pointer_count; i++)
        has_count |= kernel->pointers[i].is_lone_zero && unused_allocation(kernel, &kernel->pointers[i]);
    for (unsigned i = 0; has_count && i < kernel->pointer_count; i++) {
        struct allocation *list = unused_allocation(kernel, &kernel->pointers[i]);
        if (list)
            list->may_be_empty_list = true;
    }
}
