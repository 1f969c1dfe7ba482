#include "hsa_backend/cooperative_errors.h"

#include <dlfcn.h>

#include "hsa_backend/rocr.h"

enum {
    /* How much of ROCr's record of a queue is searched. From 5.2.3 to 7.2 the handler is in the first half of that. */
    SEARCHED_WORDS = 96
};

/* ROCr's SharedSignal. Processes share such signals, which has kept the layout from changing. */
struct shared_signal {
    amd_signal_t signal;
    uint64_t copy_start;
    uintptr_t *record; /* the C++ object behind the signal. That of a doorbell is a part of the queue's. */
    uint64_t check;
};

#define SHARED_SIGNAL_CHECK UINT64_C(0x71FCCA6A3D5D5276)

static uintptr_t *record_of(const struct hb_queue *queue)
{
    const struct shared_signal *doorbell = (const struct shared_signal *)queue->doorbell;
    return doorbell->check == SHARED_SIGNAL_CHECK ? doorbell->record : NULL;
}

static bool is_rocr_function(uintptr_t address)
{
    Dl_info function;
    Dl_info rocr;
    return dladdr((void *)address, &function) && dladdr((void *)hsa_queue_create, &rocr) &&
           function.dli_fbase == rocr.dli_fbase;
}

__attribute__((no_sanitize("address"))) void hb_cooperative_errors_listen(struct hb_queue *cooperative,
                                                                          const struct hb_queue *ordinary)
{
    uintptr_t *record = record_of(cooperative);
    const uintptr_t *model = record_of(ordinary);
    /* A C++ object begins with its class's table of virtual functions, so this checks that both are of one class. */
    if (!record || !model || record[0] != model[0])
        return;

    /* The handler and its argument lie side by side. Where ours are in one record, ROCr's are in the other. */
    for (size_t i = 1; i < SEARCHED_WORDS; i++) {
        if (model[i] != (uintptr_t)rocr_queue_error || model[i + 1] != (uintptr_t)ordinary)
            continue;
        if (is_rocr_function(record[i]) && !record[i + 1]) {
            record[i + 1] = (uintptr_t)cooperative;
            record[i] = (uintptr_t)rocr_queue_error;
        }
        return;
    }
}
