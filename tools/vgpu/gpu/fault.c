#include "gpu/fault.h"

#include "base/rules.h"
#include "gpu/interrupt.h"
#include "memory/vm.h"

#include <inttypes.h>

static void freeze(struct gpu *gpu)
{
    gpu->frozen = true;
    vgpu.eviction_due = true;
}

void fault_raise_memory(struct gpu *gpu, uint64_t address, enum isa_access_kind kind)
{
    /* As in the real driver, `read_only` and `no_execute` tell the kind of access, even when the page is absent. */
    bool present = vm_find(gpu, address) != NULL;
    struct kfd_memory_exception fault = {
        .not_present = !present,
        .read_only = kind == ISA_ACCESS_WRITE || kind == ISA_ACCESS_ATOMIC,
        .no_execute = kind == ISA_ACCESS_FETCH,
        .address = address - (address % PAGE_BYTES),
        .gpu_id = gpu->id,
    };
    freeze(gpu);
    interrupt_handlers->memory_fault(&fault);
}

void fault_memory(struct gpu *gpu, uint64_t address, enum isa_access_kind kind, const char *engine)
{
    static const char *const verbs[] = {
        [ISA_ACCESS_READ] = "read",
        [ISA_ACCESS_WRITE] = "write",
        [ISA_ACCESS_ATOMIC] = "update",
        [ISA_ACCESS_FETCH] = "execute",
    };
    if (gpu->frozen)
        return;
    rule_note(RULE_PAGE_TABLES, "GPU %u: memory fault: %s may not %s %#" PRIx64, gpu->index, engine, verbs[kind],
              address);
    fault_raise_memory(gpu, address, kind);
}

void fault_lose_device(struct gpu *gpu)
{
    report("GPU %u is lost, as VGPU_LOSE_DEVICE asks", gpu->index);
    /* The driver resets all GPUs of an xGMI hive together, and all partitions of a card. */
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++) {
        if (gpus_share_xgmi(gpu, &vgpu.gpus[i])) {
            freeze(&vgpu.gpus[i]);
            interrupt_handlers->reset(&vgpu.gpus[i]);
        }
    }
}
