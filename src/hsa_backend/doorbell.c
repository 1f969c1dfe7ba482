#include "hsa_backend/doorbell.h"

#include "hsa_backend/agent.h"
#include "hsa_backend/rocr.h"

enum hb_status hb_doorbell_create(uint64_t *doorbell)
{
    hsa_signal_t signal = {0};
    enum hb_status status = rocr_check(hsa_signal_create(0, 0, NULL, &signal), "create a signal");
    *doorbell = signal.handle;
    return status;
}

int64_t hb_doorbell_wait(uint64_t doorbell, int64_t seen)
{
    hsa_signal_t signal = {doorbell};
    bool interrupts = ((const amd_signal_t *)doorbell)->event_mailbox_ptr != 0;
    uint64_t timeout = hb_ticks_per_second / 100;
    unsigned round = 0;

    int64_t value = hsa_signal_load_scacquire(signal);
    while (value == seen) {
        if (interrupts) {
            /* Timeouts make up for an interrupt that is lost. They grow, because ROCr spins at the start of each. */
            value = hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_NE, seen, timeout, HSA_WAIT_STATE_BLOCKED);
            timeout = min_u64(4 * timeout, 2 * hb_ticks_per_second);
        } else {
            backoff(&round);
            value = hsa_signal_load_scacquire(signal);
        }
    }
    return value;
}
