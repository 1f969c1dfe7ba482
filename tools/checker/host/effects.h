/*
 * What the checker does for each kind of effect: begin_* before the runtime sees the call or the part, and end_* after
 * a call's success. Each is called without the lock.
 */
#pragma once

#include "checker/host/call.h"

typedef void effect_handler(struct call *call, const struct effect *effect);

/* effects_order.c */
effect_handler end_create_stream, begin_destroy_stream, end_import_event, begin_destroy_event, begin_record,
    begin_wait_event, begin_wait_outside, begin_sync_stream, begin_sync_events, begin_sync_device, begin_host_function,
    begin_launch, end_configure, begin_launch_configured, begin_launch_many;

/* effects_graph.c */
effect_handler begin_launch_graph, begin_node, begin_destroy_graph;
/* It is called after a failure too, under the lock. Gives a reference to the marker of the end. */
struct operation *graph_launch_end(struct call *call);

/* effects_memory.c */
effect_handler end_allocate_device, end_allocate_pinned, end_allocate_managed, begin_allocate_async, end_allocate_async,
    begin_add_array, begin_add_variable, begin_free, end_free, begin_free_async, end_register, begin_unregister,
    end_unregister, end_export, end_import, end_map, begin_unmap, end_unmap, begin_reset, end_reset;
/* For writes whose place a runtime does not tell: every byte that has been allocated so far counts as written. */
void assume_all_written(void);
/* A kernel is being launched with these arguments. It needs the lock. */
void expect_kernel_arguments(struct operation *operation, const void *arguments, size_t size);

/* effects_copy.c */
effect_handler begin_transfer, begin_transfer_in_parts, end_transfer, begin_wait_value, begin_write_value,
    begin_batch_values;
