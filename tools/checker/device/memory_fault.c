#include "checker/device/memory_fault.h"

#include "base/observer.h"
#include "checker/host/allocation.h"

/* NULL where the allocation suggests no cause. */
static const char *hint_for(const struct allocation *allocation, const struct report_place *place)
{
    if (!place->has_device || allocation->device == place->device || allocation->host_visible)
        return NULL;
    if (allocation->kind == ALLOCATION_DEVICE)
        return "to use this memory, a kernel of another device needs hipDeviceEnablePeerAccess()";
    if (allocation->kind == ALLOCATION_POOL)
        return "to use this memory, a kernel of another device needs hipMemPoolSetAccess()";
    return NULL;
}

void memory_fault_report(const struct block *block, const struct isa_fault *fault)
{
    static const char *const verbs[] = {
        [ISA_ACCESS_READ] = "read",
        [ISA_ACCESS_WRITE] = "write",
        [ISA_ACCESS_ATOMIC] = "atomic update",
        [ISA_ACCESS_FETCH] = "jump",
    };
    struct isa_wave_view wave;
    if (fault->kind != ISA_FAULT_MEMORY && fault->kind != ISA_FAULT_SCRATCH_RANGE)
        return;

    /* The fault's own location has no callers. */
    vgpu_view_wave(fault->location.group, fault->location.wave, &wave);
    if (block->has_started && block->waves[fault->location.wave].out_of_bounds_pc == wave.location->pc)
        return;

    struct report report = {.kind = REPORT_MEMORY_FAULT, .at = kernel_place(block->kernel, wave.location, fault->lane)};
    if (fault->kind == ISA_FAULT_SCRATCH_RANGE) {
        report_file(&report, "%s outside the thread's stack", verbs[fault->access]);
        return;
    }

    /* A call has put its own return address first. */
    if (report.at.caller_count > 0 && report.at.callers[0] - report.at.pc <= 2 * sizeof(uint32_t)) {
        report.at.callers++;
        report.at.caller_count--;
    }
    checker_lock();
    const struct allocation *allocation = allocation_find(fault->address);
    allocation_memory_at(allocation, fault->address, 0, &report.memory);
    report.note = allocation ? hint_for(allocation, &report.at) : NULL;
    checker_unlock();
    report_file(&report, "%s that the GPU refuses", verbs[fault->access]);
}
