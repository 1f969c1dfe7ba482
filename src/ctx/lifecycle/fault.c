#include <inttypes.h>
#include <stdio.h>

#include "ctx/launch/function.h"
#include "ctx/lifecycle/lifecycle.h"
#include "ctx/memory/pointer_map.h"
#include "hsa_backend/blit.h"
#include "hsa_backend/fault.h"
#include "util/log.h"

enum {
    NAME_BYTES = 160
};

/*
 * The kernel's module cannot go away during this search: an unload is put off until the kernel has ended or the device
 * is known to be lost.
 */
static const char *kernel_name(const struct device *device, uint64_t kernel_object)
{
    uint32_t cursor = 0;
    for (const struct function *function; (function = handle_next(&function_table, &cursor));)
        if (function->device == device && function->kernel_object == kernel_object)
            return function->kernel->name;
    return hb_blit_has_kernel(device->agent, kernel_object) ? "a copy or fill" : "an unknown kernel";
}

bool fault_report(const struct hb_fault *fault)
{
    const struct device *device = device_of_agent(fault->agent);
    if (!device)
        return false;
    char place[384] = "";
    char kernels[HB_FAULT_KERNELS * (NAME_BYTES + 16)] = "";
    if (fault->has_address) {
        int length = snprintf(place, sizeof(place), ", at or in the page of 0x%" PRIx64 ", ", fault->address);
        pointer_map_describe(fault->address, place + length, sizeof(place) - (size_t)length);
    }
    for (size_t i = 0, length = 0; i < fault->kernel_count; i++)
        length += (size_t)snprintf(kernels + length, sizeof(kernels) - length, "%s%.*s",
                                   i ? ", " : ". In flight: ", NAME_BYTES, kernel_name(device, fault->kernels[i]));
    /* log_error() prints each format only a few times, and every lost GPU must be named. */
    if (log_level != LOG_OFF)
        log_always("device %d (%s) is lost to %s%s%s%s. Its calls fail from here on; LIBHIP_ABORT_ON_FAULT=1 aborts "
                   "instead",
                   device->ordinal, fault->agent->info.processor, fault->cause, place, kernels,
                   fault->more_kernels ? ", and others" : "");
    return true;
}
