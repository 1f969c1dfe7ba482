/*
 * The arguments of the KFD's ioctls, up to version 1.15 and with the IPC calls of AMD's own driver. The system's
 * <linux/kfd_ioctl.h> may be older than that.
 */
#pragma once

#include <stdint.h>

#define KFD_MEMORY_VRAM (1U << 0)
#define KFD_MEMORY_GTT (1U << 1)
#define KFD_MEMORY_USERPTR (1U << 2)
#define KFD_MEMORY_DOORBELL (1U << 3)
#define KFD_MEMORY_MMIO (1U << 4)
#define KFD_MEMORY_KINDS 0x1fU
#define KFD_MEMORY_EXTENDED_COHERENT (1U << 24)
#define KFD_MEMORY_UNCACHED (1U << 25)
#define KFD_MEMORY_COHERENT (1U << 26)
#define KFD_MEMORY_PUBLIC (1U << 29)
#define KFD_MEMORY_EXECUTABLE (1U << 30)
#define KFD_MEMORY_WRITABLE (1U << 31)

enum kfd_queue_type {
    KFD_QUEUE_SDMA = 1,
    KFD_QUEUE_AQL = 2,
    KFD_QUEUE_SDMA_XGMI = 3,
};

enum kfd_event_type {
    KFD_EVENT_SIGNAL = 0,
    KFD_EVENT_HARDWARE_EXCEPTION = 3,
    KFD_EVENT_MEMORY = 8,
};

struct kfd_version {
    uint32_t major, minor;
};

struct kfd_clock_counters {
    uint64_t gpu, cpu, system, system_frequency;
    uint32_t gpu_id, pad;
};

struct kfd_apertures {
    uint64_t lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
    uint32_t gpu_id, pad;
};

struct kfd_get_apertures {
    uint64_t apertures;
    uint32_t count, pad;
};

struct kfd_tile_config {
    uint64_t tiles, macro_tiles;
    uint32_t tile_count, macro_tile_count, gpu_id, address_config, banks, ranks;
};

struct kfd_runtime_enable {
    uint64_t debugger;
    uint32_t mode, capabilities;
};

struct kfd_create_queue {
    uint64_t ring, write_pointer, read_pointer, doorbell_offset;
    uint32_t ring_bytes, gpu_id, type, percentage, priority, queue_id;
    uint64_t end_of_pipe, end_of_pipe_bytes, save_area;
    uint32_t save_area_bytes, control_stack_bytes;
};

struct kfd_update_queue {
    uint64_t ring;
    uint32_t queue_id, ring_bytes, percentage, priority;
};

struct kfd_cu_mask {
    uint32_t queue_id, bit_count;
    uint64_t words;
};

struct kfd_queue_gws {
    uint32_t queue_id, count, first, pad;
};

struct kfd_smi_events {
    uint32_t gpu_id;
    int32_t descriptor;
};

struct kfd_save_area_header {
    uint32_t offsets_and_sizes[6];
    uint64_t error_payload;
    uint32_t error_event_id, reserved;
};

struct kfd_create_event {
    uint64_t page;
    uint32_t trigger_data, type, auto_reset, node, id, slot;
};

struct kfd_memory_exception {
    uint32_t not_present, read_only, no_execute, imprecise;
    uint64_t address;
    uint32_t gpu_id, error_type;
};

struct kfd_hardware_exception {
    uint32_t reset_type, reset_cause, memory_lost, gpu_id;
};

union kfd_event_payload {
    struct kfd_memory_exception memory;
    struct kfd_hardware_exception hardware;
    uint64_t age;
};

struct kfd_event_entry {
    union kfd_event_payload payload;
    uint64_t extension;
    uint32_t id, pad;
};

struct kfd_wait_events {
    uint64_t entries;
    uint32_t count, wait_for_all, timeout_milliseconds, timed_out;
};

struct kfd_allocate {
    uint64_t address, size, handle, mmap_offset;
    uint32_t gpu_id, flags;
};

struct kfd_available_memory {
    uint64_t bytes;
    uint32_t gpu_id, pad;
};

struct kfd_map {
    uint64_t handle, gpu_ids;
    uint32_t count, done;
};

struct kfd_dmabuf_info {
    uint64_t size, metadata;
    uint32_t metadata_size, gpu_id, flags;
    int32_t descriptor;
};

struct kfd_import_dmabuf {
    uint64_t address, handle;
    uint32_t gpu_id;
    int32_t descriptor;
};

struct kfd_export_dmabuf {
    uint64_t handle;
    uint32_t flags;
    int32_t descriptor;
};

struct kfd_ipc_export {
    uint64_t handle;
    uint32_t share[4];
    uint32_t gpu_id, flags;
};

struct kfd_ipc_import {
    uint64_t handle, address, mmap_offset;
    uint32_t share[4];
    uint32_t gpu_id, flags;
};

struct kfd_svm_attribute {
    uint32_t type, value;
};

struct kfd_svm {
    uint64_t address, size;
    uint32_t operation, count;
    struct kfd_svm_attribute attributes[];
};
