#include "ctx/fault.h"

#include <inttypes.h>
#include <stdio.h>

#include "ctx/device.h"
#include "ctx/pointer_map.h"
#include "hsa_backend/fault.h"
#include "util/log.h"

static void report(const struct hb_fault *fault)
{
    char place[384] = "";
    if (fault->has_address) {
        int length = snprintf(place, sizeof(place), ", at or in the page of 0x%" PRIx64 ", ", fault->address);
        pointer_map_describe(fault->address, place + length, sizeof(place) - (size_t)length);
    }
    for (int i = 0; i < device_count; i++)
        if (devices[i].agent == fault->agent)
            log_error("device %d (%s) is lost to %s%s. Its calls fail from here on; LIBHIP_ABORT_ON_FAULT=1 aborts "
                      "instead",
                      i, fault->agent->info.processor, fault->cause, place);
}

hipError_t fault_listen(void)
{
    return error_from_status(hb_fault_listen(report));
}
