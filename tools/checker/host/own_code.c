#include "checker/host/own_code.h"

#include <link.h>
#include <string.h>

#include "util/macros.h"

#define MAX_RUNTIME_SEGMENTS 32

static struct {
    uintptr_t start, size;
} runtime_code[MAX_RUNTIME_SEGMENTS];
static _Atomic size_t runtime_code_count;

bool is_own_code(uintptr_t address)
{
    for (size_t i = 0; i < runtime_code_count; i++)
        if (address - runtime_code[i].start < runtime_code[i].size)
            return true;
    return false;
}

static int note_runtime_code(struct dl_phdr_info *binary, size_t size, void *unused)
{
    static const char *const starts[] = {"libhip-", "libhip.so", "libamdhip64", "libhsa-runtime64", "libhsakmt"};
    bool is_runtime = false;

    (void)size;
    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
        is_runtime |= strncmp(basename(binary->dlpi_name), starts[i], strlen(starts[i])) == 0;
    for (const ElfW(Phdr) *segment = binary->dlpi_phdr; segment < binary->dlpi_phdr + binary->dlpi_phnum; segment++) {
        if (!is_runtime || segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
            runtime_code_count == MAX_RUNTIME_SEGMENTS)
            continue;
        runtime_code[runtime_code_count].start = binary->dlpi_addr + segment->p_vaddr;
        runtime_code[runtime_code_count].size = segment->p_memsz;
        runtime_code_count++;
    }
    return 0;
}

void own_code_find(void)
{
    dl_iterate_phdr(note_runtime_code, NULL);
}
