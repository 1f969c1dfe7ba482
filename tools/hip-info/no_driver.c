/* Takes the place of driver.c on a system that has no libhsakmt. */
#include "driver.h"

#include "common/probe.h"

const struct driver_view *driver_read(void)
{
    return NULL;
}

bool driver_has_gpu(const struct driver_view *view)
{
    (void)view;
    struct probe_reason reason;
    return probe_on_virtual_gpu() || probe_amd_gpu("", &reason);
}

void driver_write(const struct driver_view *view, struct output *output)
{
    (void)view;
    output_open_group(output, "driver");
    output_text(output, "problem", "hip-info was built without libhsakmt");
    output_close_group(output);
}
