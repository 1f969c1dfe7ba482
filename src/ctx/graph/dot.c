#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "ctx/graph/graph.h"
#include "ctx/graph/memory.h"

/* Writes text inside a quoted label. A kernel's name may hold any byte. */
static void write_text(FILE *file, const char *text)
{
    for (const unsigned char *letter = (const unsigned char *)text; *letter; letter++) {
        if (*letter < ' ' || *letter > '~' || strchr("\"\\&", *letter))
            fprintf(file, "&#%u;", *letter);
        else
            fputc(*letter, file);
    }
}

static void write_kernel(FILE *file, const struct work *work, unsigned flags)
{
    const struct launch *launch = &work->kernel.launch;
    fputs("\\n", file);
    write_text(file,
               handle_find(&function_table, work->kernel.function) ? launch->function->kernel->name : "(unloaded)");
    if (flags & hipGraphDebugDotFlagsKernelNodeParams)
        fprintf(file, "\\ngrid (%u, %u, %u), block (%u, %u, %u), %zu shared bytes", launch->blocks.x, launch->blocks.y,
                launch->blocks.z, launch->block.x, launch->block.y, launch->block.z, launch->shared_bytes);
    if (flags & hipGraphDebugDotFlagsKernelNodeAttributes)
        fprintf(file, "\\ncooperative %d, priority %d", work->kernel.cooperative, work->kernel.priority);
}

static void write_details(FILE *file, const struct work *work, unsigned flags)
{
    const struct box_copy *box = &work->copy.box;
    const hipMemsetParams *fill = &work->fill.described;
    bool is_event = work->type == hipGraphNodeTypeEventRecord || work->type == hipGraphNodeTypeWaitEvent;

    if (work->type == hipGraphNodeTypeKernel)
        write_kernel(file, work, flags);
    else if (work->type == hipGraphNodeTypeMemcpy && (flags & hipGraphDebugDotFlagsMemcpyNodeParams))
        fprintf(file, "\\n%zu by %zu by %zu bytes from %p to %p", box->extent.width, box->extent.height,
                box->extent.depth, box->from.address, box->to.address);
    else if (work->type == hipGraphNodeTypeMemset && (flags & hipGraphDebugDotFlagsMemsetNodeParams))
        fprintf(file, "\\n%zu by %zu elements of %u bytes at %p to 0x%x", fill->width, fill->height, fill->elementSize,
                fill->dst, fill->value);
    else if (work->type == hipGraphNodeTypeHost && (flags & hipGraphDebugDotFlagsHostNodeParams))
        fprintf(file, "\\n%p(%p)", (void *)work->host.fn, work->host.userData);
    else if (is_event && (flags & hipGraphDebugDotFlagsEventNodeParams))
        fprintf(file, "\\nevent %p", (void *)work->event);
    else if (work->type == hipGraphNodeTypeMemAlloc || work->type == hipGraphNodeTypeMemFree)
        fprintf(file, "\\n%zu bytes at %p", work->memory.memory->block.range.size,
                graph_memory_address(work->memory.memory));
}

static void write_graph(FILE *file, struct graph *graph, unsigned flags, unsigned depth)
{
    static const char *const kinds[hipGraphNodeTypeCount] = {
        [hipGraphNodeTypeKernel] = "KERNEL",
        [hipGraphNodeTypeMemcpy] = "MEMCPY",
        [hipGraphNodeTypeMemset] = "MEMSET",
        [hipGraphNodeTypeHost] = "HOST",
        [hipGraphNodeTypeGraph] = "GRAPH",
        [hipGraphNodeTypeEmpty] = "EMPTY",
        [hipGraphNodeTypeWaitEvent] = "EVENT_WAIT",
        [hipGraphNodeTypeEventRecord] = "EVENT_RECORD",
        [hipGraphNodeTypeMemAlloc] = "MEM_ALLOC",
        [hipGraphNodeTypeMemFree] = "MEM_FREE",
        [hipGraphNodeTypeBatchMemOp] = "BATCH_MEM_OP",
    };
    fprintf(file, "subgraph \"cluster_%p\" {\nlabel=\"graph %p\";\n", handle_of(&graph->slot), handle_of(&graph->slot));
    list_for_each_item(const struct node, node, &graph->nodes, link) {
        bool is_child = node->work.type == hipGraphNodeTypeGraph;
        fprintf(file, "\"%p\" [shape=box, label=\"%s", handle_of(&node->slot), kinds[node->work.type]);
        if (is_child)
            fprintf(file, "\\ngraph %p", handle_of(&node->work.child->slot));
        write_details(file, &node->work, flags);
        if (flags & hipGraphDebugDotFlagsHandles)
            fprintf(file, "\\nnode %p", handle_of(&node->slot));
        fputs("\"];\n", file);
        list_for_each(edge, &node->before.edges)
            fprintf(file, "\"%p\" -> \"%p\";\n", handle_of(&node_before(edge)->slot), handle_of(&node->slot));
        if (is_child && depth < GRAPH_MAX_DEPTH)
            write_graph(file, node->work.child, flags, depth + 1);
    }
    fputs("}\n", file);
}

hipError_t graph_write_dot(struct graph *graph, const char *path, unsigned flags)
{
    FILE *file = fopen(path, "we");
    if (file) {
        fputs("digraph dot {\n", file);
        write_graph(file, graph, flags & hipGraphDebugDotFlagsVerbose ? ~0U : flags, 0);
        fputs("}\n", file);
        bool written = !ferror(file);
        if (fclose(file) == 0 && written)
            return hipSuccess;
    }
    return error_report(hipErrorOperatingSystem, "cannot write \"%s\": %s", path, strerror(errno));
}
