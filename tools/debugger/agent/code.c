#include "debugger/agent/code.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/observer.h"
#include "checker/report/rocr.h"
#include "debugger/agent/visit.h"

#define EXPORT __attribute__((visibility("default")))
#define PAGE_MASK ((uint64_t)ISA_PAGE_SIZE - 1)

struct entry {
    struct entry *next;
    uint64_t executable;
    uint64_t offset;
    struct code code;
};

/* Guards the list, and the control block's fields for events. The device's lock is never taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;

EXPORT void hip_debug_notify(void);
EXPORT __attribute__((noinline)) void hip_debug_notify(void)
{
    __asm__ volatile("" ::: "memory");
}

uint64_t code_tell_gdb(enum stage_event event, uint64_t offset)
{
    STAGE->control.event = event;
    STAGE->control.offset = offset;
    hip_debug_notify();
    return STAGE->control.offset;
}

bool code_find(uint64_t pc, struct code *code)
{
    pthread_mutex_lock(&lock);
    const struct entry *entry = entries;
    while (entry && pc - entry->code.start >= entry->code.size)
        entry = entry->next;
    if (entry)
        *code = entry->code;
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

/* Clang before 16 reads the apertures with s_getreg from a register that holds only their top 16 bits. */
static bool reads_own_apertures(const uint8_t *instructions, uint64_t size)
{
    for (uint64_t at = 0; at + 4 <= size; at += 4) {
        uint32_t word;
        memcpy(&word, instructions + at, sizeof(word));
        if ((word & 0xff80fbff) == 0xb880780f || (word & 0xff80fbff) == 0xb900780f)
            return true;
    }
    return false;
}

/* gdb looks for a device variable beside the slots, so the pages that hold it are mapped there as well. */
static void map_variables(uint64_t address, uint64_t size, uint64_t to_slot)
{
    uint64_t start = address & ~PAGE_MASK;
    uint64_t length = (address + size - start + PAGE_MASK) & ~PAGE_MASK;
    void *pages = vgpu_backing(start, length);
    void *alias = pages ? mremap(pages, 0, length, MREMAP_MAYMOVE | MREMAP_FIXED, slot_bytes(start + to_slot)) : NULL;

    /* visit() may run the byte before the first slot, which can be the last of these. */
    if (alias && alias != MAP_FAILED)
        mprotect(alias, length, PROT_READ | PROT_WRITE | PROT_EXEC);
    else
        dprintf(STDERR_FILENO, "hip-debug: gdb will show device variables as zeros: %s\n",
                pages ? strerror(errno) : "their memory was not found");
}

/* ROCr has loaded the image, so its headers are sound. */
static void read_segments(const struct loaded_object *loaded, struct code *code)
{
    const uint8_t *image = loaded->image;
    Elf64_Ehdr header;

    memcpy(&header, image, sizeof(header));
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, image + header.e_phoff + (i * sizeof(segment)), sizeof(segment));
        if (segment.p_type != PT_LOAD || segment.p_memsz == 0)
            continue;
        if (segment.p_flags & PF_X) {
            code->start = loaded->delta + segment.p_vaddr;
            code->size = segment.p_memsz;
            code->exit_slot =
                (uintptr_t)memmem(slot_bytes(code->start + code->to_slot), code->size, SLOT_EXIT, SLOT_BYTES);
            code->reads_own_apertures = reads_own_apertures(image + segment.p_offset, segment.p_filesz);
        } else {
            map_variables(loaded->delta + segment.p_vaddr, segment.p_memsz, code->to_slot);
        }
    }
}

static void add_code(hsa_executable_t executable, const struct loaded_object *loaded)
{
    pthread_mutex_lock(&lock);
    STAGE->control.image = (uintptr_t)loaded->image;
    STAGE->control.image_size = loaded->image_size;
    uint64_t offset = code_tell_gdb(EVENT_LOAD, 0);
    pthread_mutex_unlock(&lock);

    struct entry *entry = offset ? malloc(sizeof(*entry)) : NULL;
    if (!entry)
        return;
    *entry = (struct entry){NULL, executable.handle, offset, {.to_slot = offset - loaded->delta}};
    read_segments(loaded, &entry->code);

    pthread_mutex_lock(&lock);
    entry->next = entries;
    entries = entry;
    pthread_mutex_unlock(&lock);
}

static void remove_code(uint64_t executable)
{
    pthread_mutex_lock(&lock);
    for (struct entry **link = &entries; *link;) {
        struct entry *entry = *link;
        if (entry->executable != executable) {
            link = &entry->next;
            continue;
        }
        code_tell_gdb(EVENT_UNLOAD, entry->offset);
        *link = entry->next;
        free(entry);
    }
    pthread_mutex_unlock(&lock);
}

EXPORT hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options)
{
    hsa_status_t status = ROCR(hsa_executable_freeze)(executable, options);

    if (status == HSA_STATUS_SUCCESS && agent_is_attached && !rocr_visit_loaded_objects(executable, add_code))
        dprintf(STDERR_FILENO, "hip-debug: ROCr does not describe a code object, so gdb cannot stop in its kernels\n");
    return status;
}

EXPORT hsa_status_t hsa_executable_destroy(hsa_executable_t executable)
{
    if (agent_is_attached)
        remove_code(executable.handle);
    return ROCR(hsa_executable_destroy)(executable);
}
