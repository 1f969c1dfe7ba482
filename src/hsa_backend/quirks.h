/* All that differs between GPU families on the wire, and the fence policy that follows from it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct hb_agent_info;

struct hb_quirks {
    uint16_t dispatch_header;   /* of a dispatch that follows another with nothing foreign in between */
    uint16_t chained_header;    /* the same, where the program has not run in between either: inside a graph */
    uint8_t kernarg_kind;       /* enum hb_memory_kind */
    bool kernarg_read_back;     /* arguments cross a PCIe BAR, where writes are posted */
    bool uncached_by_flag;      /* no pool is uncached, so each allocation asks for that */
    bool cached_host_memory_ok; /* false: serve requests for coarse host memory from the coherent pool */

    /* A descriptor holds a pitch for a plain 2D image alone. The GPU works that of a volume or of layers out itself. */
    uint32_t max_image_pitch;      /* in elements; 0 where no descriptor holds one */
    uint32_t volume_row_alignment; /* in bytes */

    bool volumes_as_layers;     /* ROCr describes no volume in rows, but layers, which are laid out alike */
    bool dma_polls_twice;       /* a DMA engine's wait for a signal can pass early, once */
    uint32_t max_blocks_yz;     /* of a grid */
    bool filters_volumes;       /* linear filtering works on 3D images */
    bool hardware_grid_barrier; /* AMD's device library syncs a grid by GWS, which a kernel must set up first */

    /* What limits the waves of one SIMD. */
    uint32_t max_waves;
    uint32_t vgprs;        /* for each lane of a wave of the native size */
    uint32_t vgpr_granule; /* they are handed out in such steps */
    uint32_t sgprs;        /* 0 where waves do not share them */
};

void hb_quirks_choose(const struct hb_agent_info *info, struct hb_quirks *quirks);

/* "gfx90a" is 9, 0, 10. A name of another form gives zeros. */
void hb_parse_processor(const char *name, uint32_t *major, uint32_t *minor, uint32_t *stepping);
