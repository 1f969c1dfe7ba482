#include "driver.h"

#if __has_include(<hsakmt/hsakmt.h>)
#include <hsakmt/hsakmt.h>
#else
#include <hsakmt.h>
#endif

#include "common/child.h"
#include "util/macros.h"

enum {
    MAX_NODES = 256,
    MAX_BANKS = 16,
    TIME_LIMIT_SECONDS = 60,
};

struct node {
    HsaNodeProperties properties;
    char room_for_a_newer_library[512]; /* later libhsakmt fills in a larger struct under the same soname */
    HsaMemoryProperties banks[MAX_BANKS];
    HsaIoLinkProperties links[MAX_NODES];
};

struct driver_view {
    char problem[256]; /* why the driver could not be read, or "" if the other fields are valid */
    HsaVersionInfo version;
    unsigned node_count;
    struct node nodes[MAX_NODES];
};

static struct driver_view *shared;

static bool succeeded(HSAKMT_STATUS status, const char *call)
{
    if (status != HSAKMT_STATUS_SUCCESS)
        snprintf(shared->problem, sizeof(shared->problem), "%s gave status %d", call, status);
    return status == HSAKMT_STATUS_SUCCESS;
}

static bool read_node(unsigned index, struct node *node)
{
    HsaNodeProperties *properties = &node->properties;
    if (!succeeded(hsaKmtGetNodeProperties(index, properties), "hsaKmtGetNodeProperties"))
        return false;
    properties->NumMemoryBanks = min_u64(properties->NumMemoryBanks, MAX_BANKS);
    properties->NumIOLinks = min_u64(properties->NumIOLinks, MAX_NODES);
    return succeeded(hsaKmtGetNodeMemoryProperties(index, properties->NumMemoryBanks, node->banks),
                     "hsaKmtGetNodeMemoryProperties") &&
           (!properties->NumIOLinks ||
            succeeded(hsaKmtGetNodeIoLinkProperties(index, properties->NumIOLinks, node->links),
                      "hsaKmtGetNodeIoLinkProperties"));
}

static void read_view(const void *unused)
{
    (void)unused;
    HsaSystemProperties system;
    if (!succeeded(hsaKmtOpenKFD(), "hsaKmtOpenKFD") ||
        !succeeded(hsaKmtGetVersion(&shared->version), "hsaKmtGetVersion") ||
        !succeeded(hsaKmtAcquireSystemProperties(&system), "hsaKmtAcquireSystemProperties"))
        return;
    while (shared->node_count < min_u64(system.NumNodes, MAX_NODES) &&
           read_node(shared->node_count, &shared->nodes[shared->node_count]))
        shared->node_count++;
}

const struct driver_view *driver_read(void)
{
    shared = child_share(sizeof(*shared));
    child_run(read_view, NULL, TIME_LIMIT_SECONDS, shared->problem, sizeof(shared->problem));
    return shared;
}

bool driver_has_gpu(const struct driver_view *view)
{
    for (unsigned i = 0; i < view->node_count; i++)
        if (view->nodes[i].properties.NumFComputeCores > 0)
            return true;
    return false;
}

static void write_memory(const struct node *node, struct output *output)
{
    uint64_t sizes[HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE + 1] = {0};
    for (unsigned i = 0; i < node->properties.NumMemoryBanks; i++)
        if (node->banks[i].HeapType < ARRAY_SIZE(sizes))
            sizes[node->banks[i].HeapType] += node->banks[i].SizeInBytes;

    if (node->properties.NumFComputeCores) {
        output_size(output, "vram", sizes[HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC] + sizes[HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE]);
        output_flag(output, "large_bar", sizes[HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC] > 0);
    } else {
        output_size(output, "memory", sizes[HSA_HEAPTYPE_SYSTEM]);
    }
}

static void write_links(const struct node *node, struct output *output)
{
    output_open_list(output, "links");
    for (unsigned i = 0; i < node->properties.NumIOLinks; i++) {
        const HsaIoLinkProperties *link = &node->links[i];
        output_open_item(output, "link", i);
        output_integer(output, "to_node", link->NodeTo);
        if (link->IoLinkType == HSA_IOLINKTYPE_PCIEXPRESS || link->IoLinkType == HSA_IOLINK_TYPE_XGMI)
            output_text(output, "type", "%s", link->IoLinkType == HSA_IOLINK_TYPE_XGMI ? "xGMI" : "PCIe");
        else
            output_text(output, "type", "%d", link->IoLinkType);
        output_flag(output, "atomics", !link->Flags.ui32.NoAtomics32bit && !link->Flags.ui32.NoAtomics64bit);
        output_close_group(output);
    }
    output_close_list(output);
}

static void write_gpu(const struct node *node, struct output *output)
{
    const HsaNodeProperties *gpu = &node->properties;
    output_text(output, "target", "gfx%u%u%x", (unsigned)gpu->EngineId.ui32.Major, (unsigned)gpu->EngineId.ui32.Minor,
                (unsigned)gpu->EngineId.ui32.Stepping);
    output_text(output, "pci_id", "%04x:%04x", gpu->VendorId, gpu->DeviceId);
    output_text(output, "render_node", "/dev/dri/renderD%d", gpu->DrmRenderMinor);
    output_integer(output, "simds", gpu->NumFComputeCores);
    output_integer(output, "compute_queues", gpu->NumCpQueues);
    output_integer(output, "sdma_engines", gpu->NumSdmaEngines);
    output_integer(output, "firmware", gpu->EngineId.ui32.uCode);
    output_integer(output, "sdma_firmware", gpu->uCodeEngineVersions.uCodeSDMA);
    output_flag(output, "svm", gpu->Capability.ui32.SVMAPISupported);
    write_memory(node, output);
    write_links(node, output);
}

void driver_write(const struct driver_view *view, struct output *output)
{
    output_open_group(output, "driver");
    if (view->problem[0])
        output_text(output, "problem", "%s", view->problem);
    else
        output_text(output, "kfd_version", "%u.%u", view->version.KernelInterfaceMajorVersion,
                    view->version.KernelInterfaceMinorVersion);

    output_open_list(output, "nodes");
    for (unsigned i = 0; i < view->node_count; i++) {
        const struct node *node = &view->nodes[i];
        output_open_item(output, "node", i);
        output_text(output, "kind", "%s", node->properties.NumFComputeCores ? "GPU" : "CPU");
        if (node->properties.NumFComputeCores) {
            write_gpu(node, output);
        } else {
            output_integer(output, "cores", node->properties.NumCPUCores);
            write_memory(node, output);
        }
        output_close_group(output);
    }
    output_close_list(output);
    output_close_group(output);
}
