#include "hsa_backend/topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology/nodes"

enum {
    MAX_NODES = 256
};

int64_t topology_number(unsigned node, const char *name, const char *key)
{
    char text[128];
    int64_t number = -1;
    snprintf(text, sizeof(text), TOPOLOGY "/%u/%s", node, name);
    FILE *file = fopen(text, "re");
    while (file && number < 0 && fgets(text, sizeof(text), file))
        if (strncmp(text, key, strlen(key)) == 0)
            number = strtoll(text + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return number;
}

/* Found by its place on the bus, since ROCr numbers only the nodes that it may use. */
unsigned topology_node(const struct hb_agent_info *info)
{
    unsigned node = 0;
    while (node < MAX_NODES && (topology_number(node, "gpu_id", "") <= 0 ||
                                topology_number(node, "properties", "location_id ") != info->pci_location ||
                                topology_number(node, "properties", "domain ") != info->pci_domain))
        node++;
    return node;
}

uint32_t topology_gpu_id(const struct hb_agent_info *info)
{
    int64_t id = topology_number(topology_node(info), "gpu_id", "");
    return id > 0 ? (uint32_t)id : 0;
}
