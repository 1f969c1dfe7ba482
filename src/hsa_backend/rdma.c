#include "hsa_backend/rdma.h"

#include <dlfcn.h>

#include "hsa_backend/rocr.h"

enum {
    SYSTEM_DMABUF_SUPPORTED = 0x204 /* later than ROCr 5.2.3, which refuses it */
};

typedef hsa_status_t export_function(const void *address, size_t size, int *descriptor, uint64_t *offset);

bool hb_dmabuf_works(void)
{
    bool supported = false;
    hsa_system_get_info((hsa_system_info_t)SYSTEM_DMABUF_SUPPORTED, &supported);
    return supported;
}

enum hb_status hb_dmabuf_export(const void *address, size_t size, int *descriptor, uint64_t *offset)
{
    export_function *export = (export_function *)dlsym(RTLD_DEFAULT, "hsa_amd_portable_export_dmabuf");
    return export ? rocr_check(export(address, size, descriptor, offset), "export a dma-buf") : HB_UNSUPPORTED;
}

bool hb_rdma_flush(const struct hb_agent *agent)
{
    hsa_amd_hdp_flush_t registers = {0};
    hsa_agent_get_info(rocr_agent(agent), (hsa_agent_info_t)HSA_AMD_AGENT_INFO_HDP_FLUSH, &registers);
    volatile uint32_t *flush = registers.HDP_MEM_FLUSH_CNTL;
    if (!flush)
        return false;
    *flush = 1;
    /* PCIe keeps a read behind earlier writes, so this read returns once the GPU has taken the request. */
    (void)*flush;
    return true;
}
