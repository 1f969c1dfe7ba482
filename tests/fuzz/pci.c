/*
 * The address that hipDeviceGetByPCIBusId takes. Only one that spells the GPU's own may find it.
 *
 * fuzz-sources: src/api/properties.c src/ctx/core/error.c src/util/options.c src/util/log.c
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "api/shims.h"
#include "ctx/core/device.h"
#include "fuzz.h"
#include "support/surroundings.h"

struct device *devices;
int device_count = 1;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct hb_agent agent = {.info.pci_location = 0xc3 << 8 | 2 << 3};
    static struct device device = {.agent = &agent};
    char *address = fuzz_text(data, size);
    int found = -1;

    devices = &device;
    if (api_hipDeviceGetByPCIBusId(&found, address) == hipSuccess)
        assert(found == 0 && strcasestr(address, "c3:") && strchr(address, '2'));
    free(address);
    return 0;
}
