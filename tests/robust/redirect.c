#include "redirect.h"

#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct request {
    const char *library, *function;
    void *replacement;
    unsigned count;
};

/* Looks up a tag in a library's dynamic section, whose addresses glibc has already made absolute. */
static uintptr_t dynamic_value(const ElfW(Dyn) * dynamic, ElfW(Sxword) tag)
{
    for (; dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag)
            return dynamic->d_un.d_val;
    return 0;
}

static void patch_table(struct request *request, uintptr_t base, const ElfW(Dyn) * dynamic, int table_tag, int size_tag)
{
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_value(dynamic, DT_SYMTAB);
    const char *names = (const char *)dynamic_value(dynamic, DT_STRTAB);
    const ElfW(Rela) *table = (const ElfW(Rela) *)dynamic_value(dynamic, table_tag);
    uintptr_t page = (uintptr_t)getpagesize();
    for (size_t i = 0; table && i < dynamic_value(dynamic, size_tag) / sizeof(*table); i++) {
        uintptr_t slot = base + table[i].r_offset;
        if (strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, request->function) != 0 ||
            mprotect((void *)(slot & -page), page, PROT_READ | PROT_WRITE) != 0)
            continue;
        *(void **)slot = request->replacement;
        request->count++;
    }
}

static int patch_library(struct dl_phdr_info *library, size_t size, void *data)
{
    struct request *request = data;
    (void)size;
    for (int i = 0; i < library->dlpi_phnum && strstr(library->dlpi_name, request->library); i++) {
        if (library->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *dynamic = (const ElfW(Dyn) *)(library->dlpi_addr + library->dlpi_phdr[i].p_vaddr);
        patch_table(request, library->dlpi_addr, dynamic, DT_RELA, DT_RELASZ);
        patch_table(request, library->dlpi_addr, dynamic, DT_JMPREL, DT_PLTRELSZ);
    }
    return 0;
}

unsigned redirect(const char *library, const char *function, void *replacement)
{
    struct request request = {library, function, replacement, 0};
    dl_iterate_phdr(patch_library, &request);
    return request.count;
}
