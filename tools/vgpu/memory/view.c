#include "memory/view.h"

#include "memory/first_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_LOAD 128
/* A load with one of these does not use the first cache. Atomic and volatile loads have one. */
#define PASSES_FIRST_CACHE (ISA_ACCESS_GLC | ISA_ACCESS_SLC | ISA_ACCESS_DLC | ISA_ACCESS_SCALAR)

struct view {
    struct gpu *gpu;
    uint32_t die;
    struct writer *writer;
    /* The first plain load that got old bytes. It is explained when the group ends. */
    struct old_bytes old;
    uint64_t old_address;
    _Alignas(16) uint8_t loaded[LARGEST_LOAD];
    struct first_cache cache;
};

struct view *view_open(struct gpu *gpu, uint32_t die, const struct isa_dispatch_shape *shape)
{
    if (!cache_is_modelled())
        return NULL;

    struct view *view = require_memory(malloc(sizeof(*view)));
    view->gpu = gpu;
    view->die = die;
    view->writer = writer_create(shape->keeps_stores_in_order);
    view->old.rule = 0;
    view->old_address = 0;
    first_cache_invalidate(&view->cache);
    return view;
}

/* Says once for each rule why a kernel has read old bytes. */
static void explain(const struct view *view, const struct old_bytes *why, uint64_t address)
{
    static bool has_noted[RULE_COUNT + 1];

    if (!why->rule || has_noted[why->rule])
        return;
    has_noted[why->rule] = true;
    rule_note(why->rule, "GPU %u: a kernel reads old bytes at %#" PRIx64 ": %s", view->gpu->index, address, why->cause);
}

void view_close(struct view *view)
{
    if (!view)
        return;
    explain(view, &view->old, view->old_address);
    writer_release(view->writer);
    free(view);
}

struct isa_stores *view_stores(const struct view *view)
{
    return &view->writer->stores;
}

static size_t part_in_line(const uint8_t *host, size_t size)
{
    return minimum(size, LINE_BYTES - ((uintptr_t)host % LINE_BYTES));
}

static void note_write(struct view *view, const uint8_t *host, size_t size, unsigned flags)
{
    /* A store of system scope passes the L2, so the host or a peer may have seen it and told another wave. */
    bool posted = view->writer->stores.number && !(flags & ISA_ACCESS_SYSTEM_SCOPE);

    for (size_t done = 0, part = 0; done < size; done += part) {
        part = part_in_line(host + done, size - done);
        first_cache_drop(&view->cache, host + done);
        in_flight_write(view->gpu, view->die, view->writer, host + done, part, posted);
    }
}

static void load_in_line(struct view *view, const uint8_t *host, size_t size, unsigned flags, const uint8_t *fresh,
                         uint8_t *bytes, struct old_bytes *why)
{
    bool is_plain = !(flags & PASSES_FIRST_CACHE);

    if (!is_plain)
        first_cache_drop(&view->cache, host);
    memcpy(bytes, is_plain ? first_cache_read(&view->cache, host, fresh) : fresh, size);
    if (!why->rule && memcmp(bytes, fresh, size) != 0)
        *why = (struct old_bytes){RULE_STALE_L2, "no agent acquire since its workgroup last read the line"};
    /* An atomic load may be polling, and then expects a store to be late. */
    if (in_flight_read(view->gpu, view->writer, host, size, bytes) && is_plain)
        *why = (struct old_bytes){RULE_REAL_LIMITS,
                                  "the wave that stored them did not wait for that before its next write or barrier"};
}

/* Compilers start a loop of compare-and-swap with a plain load, whose value is only a guess. That needs no note. */
static void note_old_bytes(struct view *view, const struct old_bytes *why, uint64_t address, enum isa_access_kind kind,
                           unsigned flags)
{
    if (kind == ISA_ACCESS_ATOMIC && address == view->old_address)
        view->old.rule = 0;
    if (kind != ISA_ACCESS_READ || (flags & ISA_ACCESS_GLC)) {
        explain(view, why, address);
    } else if (why->rule && !view->old.rule) {
        view->old = *why;
        view->old_address = address;
    }
}

void *view_resolve(struct view *view, const struct mapping *mapping, uint64_t address, uint32_t size,
                   enum isa_access_kind kind, unsigned flags)
{
    const uint8_t *host = mapping->host + (address - mapping->address);
    bool is_shared = cache_is_coarse(mapping) && !(flags & ISA_ACCESS_SCRATCH) && !vgpu.proof;
    struct old_bytes why;

    /* A proof that waves can never go on must not rest on bytes that will still change. */
    if (vgpu.proof) {
        first_cache_invalidate(&view->cache);
        in_flight_land(view->gpu);
    }
    if (is_shared && kind != ISA_ACCESS_READ)
        note_write(view, host, size, flags);
    why.rule = 0;
    uint8_t *bytes = cache_resolve(view->gpu, view->die, mapping, address, size, kind, flags, &why);

    if (is_shared && kind == ISA_ACCESS_READ && size <= LARGEST_LOAD) {
        for (size_t done = 0, part = 0; done < size; done += part) {
            part = part_in_line(host + done, size - done);
            load_in_line(view, host + done, part, flags, bytes + done, view->loaded + done, &why);
        }
        bytes = view->loaded;
    }
    note_old_bytes(view, &why, address, kind, flags);
    return bytes;
}

void view_control(struct view *view, enum isa_cache_operation operation)
{
    if (operation == ISA_CACHE_WRITE_BACK_L2) {
        cache_release(view->gpu, view->die, AQL_SCOPE_SYSTEM);
        return;
    }
    first_cache_invalidate(&view->cache);
    if (operation == ISA_CACHE_INVALIDATE_L2)
        cache_acquire(view->gpu, view->die, AQL_SCOPE_SYSTEM);
}
