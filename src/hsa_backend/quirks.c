#include "hsa_backend/quirks.h"

#include <stdlib.h>
#include <string.h>

#include "hsa_backend/agent_info.h"
#include "hsa_backend/aql.h"
#include "util/log.h"
#include "util/options.h"

void hb_parse_processor(const char *name, uint32_t *major, uint32_t *minor, uint32_t *stepping)
{
    size_t length = strlen(name);
    *major = *minor = *stepping = 0;
    if (length < 6 || strncmp(name, "gfx", 3) != 0 || strspn(name + 3, "0123456789abcdef") != length - 3)
        return;
    /* The last two digits are hexadecimal, those before them decimal. */
    uint32_t digits = (uint32_t)strtoul(name + 3, NULL, 16);
    *stepping = digits & 0xf;
    *minor = digits >> 4 & 0xf;
    *major = (digits >> 12 & 0xf) * 10 + (digits >> 8 & 0xf);
}

static uint16_t dispatch_header(const struct hb_agent_info *info)
{
    /* AMD's runtime fences at agent scope (rocvirtual.cpp). We follow it on the families that we have read up on. */
    if (!options.conservative && info->major >= 9 && info->major <= 11)
        return AQL_HEADER(AQL_DISPATCH, AQL_SCOPE_AGENT, AQL_SCOPE_AGENT);
    /* gfx1200 and gfx1201 need a system acquire on every dispatch (the VirtualGPU constructor of ROCm 7's clr). */
    if (!options.conservative && info->major == 12 && info->minor == 0)
        return AQL_HEADER(AQL_DISPATCH, AQL_SCOPE_SYSTEM, AQL_SCOPE_AGENT);
    return AQL_DISPATCH_SYSTEM;
}

static enum hb_memory_kind kernarg_kind(const struct hb_agent_info *info)
{
    /* AMD's runtime uses device memory on gfx94x, and trusts the read-back there and on gfx90a (setKernelArgImpl). */
    bool gfx94x = info->major == 9 && info->minor >= 4;
    bool gfx90a = info->major == 9 && info->minor == 0 && info->stepping == 10;
    bool device_ok = info->large_bar && (gfx94x || gfx90a);
    bool known = info->major >= 8 && info->major <= 12;

    if (options.conservative || options.kernarg_home == KERNARG_UNCACHED || !known)
        return HB_MEMORY_HOST_UNCACHED;
    if (options.kernarg_home == KERNARG_DEVICE && !device_ok)
        log_always("ignoring LIBHIP_KERNARG=device: it needs a large BAR and gfx90a or gfx94x, and this is %s",
                   info->processor);
    bool preferred = options.device_kernarg == OPTION_UNSET ? gfx94x : options.device_kernarg;
    if (device_ok && (options.kernarg_home == KERNARG_DEVICE || (options.kernarg_home == KERNARG_AUTO && preferred)))
        return HB_MEMORY_DEVICE;
    return HB_MEMORY_HOST_COARSE;
}

/* From LLVM's AMDGPUBaseInfo.cpp, except that the dispatcher of gfx9 and before starts 8 waves on a SIMD at most. */
static void choose_register_files(const struct hb_agent_info *info, struct hb_quirks *quirks)
{
    uint32_t gfx = info->major << 8 | info->minor << 4 | info->stepping;
    bool doubled = gfx == 0x90a || (gfx >= 0x940 && gfx < 0xa00);
    bool half_again = gfx == 0xb00 || gfx == 0xb01 || gfx == 0xb51 || gfx == 0xc00 || gfx == 0xc01;

    if (info->major < 10) {
        quirks->max_waves = 8;
        quirks->vgprs = doubled ? 512 : 256;
        quirks->vgpr_granule = doubled ? 8 : 4;
        quirks->sgprs = info->major < 8 ? 512 : 800;
    } else {
        quirks->max_waves = 16;
        quirks->vgprs = half_again ? 1536 : 1024;
        quirks->vgpr_granule = gfx < 0xa30 ? 8 : quirks->vgprs / 64;
    }
}

void hb_quirks_choose(const struct hb_agent_info *info, struct hb_quirks *quirks)
{
    quirks->chained_header = dispatch_header(info);
    /* Through a large BAR the CPU stores to device memory with no call of ours, behind the back of the GPU's L2. */
    bool acquires = info->large_bar && options.bar_stores;
    quirks->dispatch_header = acquires ? AQL_WITH_SYSTEM_ACQUIRE(quirks->chained_header) : quirks->chained_header;
    quirks->kernarg_kind = kernarg_kind(info);
    quirks->kernarg_read_back = quirks->kernarg_kind == HB_MEMORY_DEVICE;
    /* PopulateImageSrd() of each of ROCr's image managers, and its address library. */
    quirks->max_image_pitch = info->major == 10 && info->minor < 3     ? 0
                              : info->major == 10 || info->major == 11 ? 1U << 14
                                                                       : 1U << 16;
    quirks->volume_row_alignment = info->major >= 12 ? 128 : 256;
    quirks->volumes_as_layers = info->major == 11;
    /* BlitSdma::SubmitCommand(), which does so itself only since 2025. */
    quirks->dma_polls_twice = info->major == 9 && info->minor == 0 && info->stepping != 10;
    /* A wave gets both in halves of one register (LLVM's architected SGPRs). */
    quirks->max_blocks_yz = info->major >= 12 ? 1U << 16 : UINT32_MAX;
    /* ihipCreateTextureObject() in clr's hip_texture.cpp. */
    quirks->filters_volumes = strcmp(info->processor, "gfx90a") != 0;
    /* gwsInitSupported_ in clr's rocsettings.cpp. */
    quirks->hardware_grid_barrier = info->major < 11 && !(info->major == 9 && info->minor >= 4);
    /* deviceLocalAlloc() in the rocdevice.cpp of ROCm 7's clr. */
    quirks->uncached_by_flag = info->major == 12 && info->minor == 0;
    choose_register_files(info, quirks);
    quirks->cached_host_memory_ok = !options.conservative;
}
