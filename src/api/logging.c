/* Switches the log of AMD_LOG_LEVEL on and off. trace.c makes its lines about calls, and util/log.c writes them. */
#include "api/logging.h"

#include "api/shims.h"
#include "ctx/core/runtime.h"
#include "util/lock.h"
#include "util/log.h"
#include "util/options.h"

static struct lock lock; /* guards `kept`, and keeps the gate in step with the log */
static struct log_settings kept;

/* The caller holds the lock. Failures are logged where they happen, so only lines about calls need the slow path. */
static void apply(struct log_settings settings)
{
    log_detail_configure(settings);
    if (log_detail_wanted(LOG_LEVEL_INFO, LOG_TOPIC_CALLS | LOG_TOPIC_KERNELS))
        runtime_gate |= RUNTIME_GATE_LOG;
    else
        runtime_gate &= ~(unsigned)RUNTIME_GATE_LOG;
}

void logging_configure(void)
{
    lock_acquire(&lock);
    kept = (struct log_settings){options.amd_log_level, options.amd_log_mask, options.amd_log_megabytes};
    apply(kept);
    lock_release(&lock);
}

hipError_t api_hipExtSetLoggingParams(size_t level, size_t megabytes, size_t mask)
{
    lock_acquire(&lock);
    kept = (struct log_settings){(unsigned)min_u64(level, UINT32_MAX), (unsigned)mask,
                                 (unsigned)min_u64(megabytes, UINT32_MAX)};
    lock_release(&lock);
    return hipSuccess;
}

hipError_t api_hipExtEnableLogging(void)
{
    lock_acquire(&lock);
    apply(kept);
    lock_release(&lock);
    return hipSuccess;
}

hipError_t api_hipExtDisableLogging(void)
{
    lock_acquire(&lock);
    apply((struct log_settings){0});
    lock_release(&lock);
    return hipSuccess;
}
