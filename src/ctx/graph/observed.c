#include "ctx/graph/observed.h"

#include "ctx/graph/memory.h"

hipError_t step_submit_observed(const struct plan *plan, uint32_t index, struct stream *track)
{
    const struct step *step = &plan->steps[index];
    const struct work *work = &step->work;
    struct effect effect = {.stream = handle_of(&track->slot)};
    void *address = NULL;
    size_t size = 0;

    observers_part(&(struct effect){EFFECT_NODE, .index = index, .list = plan->indices + step->dependencies.first,
                                    .count = step->dependencies.count});
    switch (step->disabled ? hipGraphNodeTypeEmpty : work->type) {
    case hipGraphNodeTypeKernel:
        effect.kind = EFFECT_LAUNCH;
        break;
    case hipGraphNodeTypeMemcpy:
        effect = copy_effect(&work->copy.box, COPY_QUEUED);
        break;
    case hipGraphNodeTypeMemset:
        effect = copy_effect(&(struct box_copy){work->fill.to, .extent = work->fill.extent}, COPY_QUEUED);
        break;
    case hipGraphNodeTypeEventRecord:
    case hipGraphNodeTypeWaitEvent:
        effect = (struct effect){work->type == hipGraphNodeTypeWaitEvent ? EFFECT_WAIT_EVENT : EFFECT_RECORD,
                                 .event = work->event};
        break;
    case hipGraphNodeTypeBatchMemOp:
        effect = (struct effect){EFFECT_BATCH_VALUES, .list = work->batch.paramArray, .count = work->batch.count};
        break;
    case hipGraphNodeTypeMemAlloc:
    case hipGraphNodeTypeMemFree:
        effect.kind = work->type == hipGraphNodeTypeMemFree ? EFFECT_FREE_ASYNC : EFFECT_ALLOCATE_ASYNC;
        effect.address = address = graph_memory_address(work->memory.memory);
        size = work->memory.memory->block.range.size;
        effect.output = (void *)&address;
        effect.amount = &size;
        break;
    default:
        break;
    }
    observers_part(&effect);
    return step->disabled ? hipSuccess : work_submit(track, work);
}
