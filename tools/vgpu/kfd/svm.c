#include "kfd/svm.h"

#include "base/report.h"
#include "gpu/scheduler.h"
#include "memory/vm.h"

#include <errno.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#define LOCATION_UNDEFINED 0xffffffffU

enum svm_operation {
    SVM_SET,
    SVM_GET,
};

enum svm_attribute {
    SVM_PREFERRED_LOCATION,
    SVM_PREFETCH_LOCATION,
    SVM_ACCESS,
    SVM_ACCESS_IN_PLACE,
    SVM_NO_ACCESS,
    SVM_SET_FLAGS,
    SVM_CLEAR_FLAGS,
    SVM_GRANULARITY,
};

enum svm_flag {
    SVM_HOST_ACCESS = 0x1,
    SVM_COHERENT = 0x2,
    SVM_READ_ONLY = 0x8,
    SVM_EXECUTABLE = 0x10,
};

struct range {
    uint64_t address;
    uint64_t size;
    uint32_t locations[2];
    uint32_t flags;
    uint32_t granularity;
    uint32_t access[MAX_GPUS]; /* SVM_ACCESS, SVM_ACCESS_IN_PLACE or SVM_NO_ACCESS. */
};

static void *ranges;
static atomic_bool in_use;

static struct range *find_overlap(uint64_t address, uint64_t size)
{
    struct range key = {.address = address, .size = size};
    struct range **found = (struct range **)tfind(&key, &ranges, compare_ranges);
    return found ? *found : NULL;
}

/* The attributes at `address`, for as far as they hold but not past `end`. */
static struct range describe(uint64_t address, uint64_t end)
{
    struct range range = {.locations = {LOCATION_UNDEFINED, LOCATION_UNDEFINED},
                          .flags = SVM_HOST_ACCESS | SVM_COHERENT,
                          .granularity = 9};
    for (size_t i = 0; i < MAX_GPUS; i++)
        range.access[i] = SVM_NO_ACCESS;

    const struct range *known = find_overlap(address, end - address);
    for (; known && known->address > address; known = find_overlap(address, end - address))
        end = known->address;
    if (known) {
        range = *known;
        end = minimum(end, known->address + known->size);
    }
    range.address = address;
    range.size = end - address;
    return range;
}

static void insert(const struct range *attributes, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct range *range = allocate(sizeof(*range));
    *range = *attributes;
    range->address = start;
    range->size = end - start;
    require_memory(tsearch(range, &ranges, compare_ranges));
    in_use = true;
}

static void remove_ranges(uint64_t address, uint64_t size)
{
    for (struct range *old = find_overlap(address, size); old; old = find_overlap(address, size)) {
        uint64_t start = old->address > address ? old->address : address;
        uint64_t end = minimum(old->address + old->size, address + size);
        tdelete(old, &ranges, compare_ranges);
        insert(old, old->address, start);
        insert(old, end, old->address + old->size);
        for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++) {
            const struct mapping *mapping = vm_find(&vgpu.gpus[i], start);
            if (mapping && !mapping->buffer)
                vm_unmap(&vgpu.gpus[i], start, end - start);
        }
        free(old);
    }
}

static void store(const struct range *range)
{
    uint32_t flags = KFD_MEMORY_USERPTR | (range->flags & SVM_COHERENT ? KFD_MEMORY_COHERENT : 0) |
                     (range->flags & SVM_READ_ONLY ? 0 : KFD_MEMORY_WRITABLE) |
                     (range->flags & SVM_EXECUTABLE ? KFD_MEMORY_EXECUTABLE : 0);
    struct mapping mapping = {range->address, range->size, pointer_from(range->address), flags, NULL};

    remove_ranges(range->address, range->size);
    insert(range, range->address, range->address + range->size);
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++) {
        if (range->access[i] != SVM_NO_ACCESS)
            vm_map(&vgpu.gpus[i], &mapping);
    }
}

static bool names_gpu(const struct kfd_svm_attribute *attribute)
{
    return attribute->type >= SVM_ACCESS && attribute->type <= SVM_NO_ACCESS;
}

static bool is_valid(const struct kfd_svm_attribute *attribute, enum svm_operation operation)
{
    if (names_gpu(attribute))
        return gpu_from_id(attribute->value) != NULL;
    if (operation == SVM_SET && attribute->type <= SVM_PREFETCH_LOCATION)
        return attribute->value == 0 || attribute->value == LOCATION_UNDEFINED || gpu_from_id(attribute->value);
    return attribute->type <= SVM_GRANULARITY;
}

static void apply(struct range *range, const struct kfd_svm_attribute *attribute)
{
    if (names_gpu(attribute))
        range->access[gpu_from_id(attribute->value)->index] = attribute->type;
    else if (attribute->type == SVM_SET_FLAGS)
        range->flags |= attribute->value;
    else if (attribute->type == SVM_CLEAR_FLAGS)
        range->flags &= ~attribute->value;
    else if (attribute->type == SVM_GRANULARITY)
        range->granularity = attribute->value;
    else
        range->locations[attribute->type] = attribute->value;
}

static void set_attributes(const struct kfd_svm *request)
{
    uint64_t end = request->address + request->size;
    for (uint64_t address = request->address; address < end;) {
        struct range range = describe(address, end);
        for (uint32_t i = 0; i < request->count; i++)
            apply(&range, &request->attributes[i]);
        store(&range);
        address += range.size;
    }
}

/* Answers with the value that is true of the whole range. */
static void get_attribute(const struct kfd_svm *request, struct kfd_svm_attribute *attribute)
{
    uint64_t end = request->address + request->size;
    struct kfd_svm_attribute question = *attribute;

    for (uint64_t address = request->address; address < end;) {
        struct range range = describe(address, end);
        bool first = address == request->address;
        uint32_t so_far = first ? UINT32_MAX : attribute->value;
        if (names_gpu(&question)) {
            uint32_t access = range.access[gpu_from_id(question.value)->index];
            attribute->type = first || attribute->type == access ? access : SVM_NO_ACCESS;
        } else if (question.type <= SVM_PREFETCH_LOCATION) {
            uint32_t location = range.locations[question.type];
            attribute->value = first || so_far == location ? location : LOCATION_UNDEFINED;
        } else if (question.type == SVM_GRANULARITY) {
            attribute->value = minimum(so_far, range.granularity);
        } else {
            attribute->value = so_far & (question.type == SVM_SET_FLAGS ? range.flags : ~range.flags);
        }
        address += range.size;
    }
}

int svm_attributes(const struct ioctl_call *call)
{
    struct kfd_svm *request = call->arguments;

    if (!has_profile(PROFILE_SVM))
        return -EPERM;
    if (!request->size || (request->address | request->size) % PAGE_BYTES || request->operation > SVM_GET ||
        sizeof(*request) + (request->count * sizeof(request->attributes[0])) > call->size)
        return -EINVAL;
    for (uint32_t i = 0; i < request->count; i++) {
        if (!is_valid(&request->attributes[i], request->operation))
            return -EINVAL;
    }
    if (msync(pointer_from(request->address), request->size, MS_ASYNC) != 0)
        return -EFAULT;

    if (request->operation == SVM_SET) {
        set_attributes(request);
        return 0;
    }
    for (uint32_t i = 0; i < request->count; i++)
        get_attribute(request, &request->attributes[i]);
    return 0;
}

void svm_host_unmapped(uint64_t address, uint64_t size)
{
    if (!in_use || !size || device_locked_by_this_thread())
        return;
    size = round_up(size, PAGE_BYTES);
    device_lock();
    if (find_overlap(address, size)) {
        sched_pause();
        remove_ranges(address, size);
        sched_resume();
    }
    device_unlock();
}

void svm_forget_all(void)
{
    ranges = NULL;
    in_use = false;
}
