/*
 * How much memory is in use, for the tools that watch a GPU. They are usually other processes, so each process keeps
 * its counts in a small memory file, and a reader adds up those of its session that describe the same GPU.
 */
#pragma once

#include "base/device.h"

enum memory_domain {
    DOMAIN_VRAM,
    DOMAIN_GTT, /* The host's memory that the driver has allocated. */
    DOMAIN_COUNT,
};

/* Under the device's lock. An APU takes what a program asks for as VRAM from its GTT. */
void usage_add(const struct gpu *gpu, enum memory_domain domain, int64_t bytes);
void usage_forget(void);

/* These need no lock. "Visible" VRAM is the part behind the BAR. */
uint64_t usage_vram_total(const struct gpu *gpu);
uint64_t usage_vram_used(const struct gpu *gpu);
uint64_t usage_visible_total(const struct gpu *gpu);
uint64_t usage_visible_used(const struct gpu *gpu);
uint64_t usage_gtt_total(const struct gpu *gpu);
uint64_t usage_gtt_used(const struct gpu *gpu);
