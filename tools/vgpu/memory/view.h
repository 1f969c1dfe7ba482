/*
 * How a workgroup sees memory in a strict run: through its first cache, the stores of others that are in flight, and
 * the L2s. The first two apply to coarse-grained memory only, which the host does not watch while a kernel runs.
 */
#pragma once

#include "memory/in_flight.h"

struct view;

/* NULL unless the caches are modelled. view_close() accepts that. */
struct view *view_open(struct gpu *gpu, uint32_t die, const struct isa_dispatch_shape *shape);
void view_close(struct view *view);

/* For the interpreter to keep up to date. */
struct isa_stores *view_stores(const struct view *view);
/* Where an access, which lies within one page of `mapping`, finds its bytes. They are good until the next call. */
void *view_resolve(struct view *view, const struct mapping *mapping, uint64_t address, uint32_t size,
                   enum isa_access_kind kind, unsigned flags);
void view_control(struct view *view, enum isa_cache_operation operation);
