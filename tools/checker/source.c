#include "checker/source.h"

#include <dwarf.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct place {
    const char *file;
    Dwarf_Word line;
};

static bool is_in_library_header(const struct place *place)
{
    return strstr(place->file, "include/hip/") || strstr(place->file, "/lib/clang/") ||
           strstr(place->file, "include/c++/");
}

/* Clang writes no table of addresses, without which dwarf_addrdie() finds nothing. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) == 1)
            return true;
    return false;
}

static bool call_place(Dwarf_Die *unit, Dwarf_Die *inlined, struct place *place)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file;

    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &place->line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return false;
    place->file = dwarf_filesrc(files, file, NULL, NULL);
    return place->file != NULL;
}

/* Walks down to the address, and keeps the innermost call that the program's own code makes. */
static void find_own_call(Dwarf_Die *unit, Dwarf_Die *parent, uint64_t address, struct place *own)
{
    Dwarf_Die child;

    for (int end = dwarf_child(parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_namespace && dwarf_haspc(&child, address) != 1)
            continue;

        struct place place;
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine && call_place(unit, &child, &place) &&
            !is_in_library_header(&place))
            *own = place;
        find_own_call(unit, &child, address, own);
    }
}

bool source_line(Dwarf *dwarf, uint64_t address, bool own_only, char text[SOURCE_TEXT_SIZE])
{
    Dwarf_Die unit;
    int number = 0;

    if (!dwarf || !find_unit(dwarf, address, &unit))
        return false;
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    struct place place = {line ? dwarf_linesrc(line, NULL, NULL) : NULL, 0};
    if (!place.file || dwarf_lineno(line, &number) != 0)
        return false;

    place.line = number;
    if (is_in_library_header(&place))
        find_own_call(&unit, &unit, address, &place);
    if (own_only && is_in_library_header(&place))
        return false;
    /* Line 0 is what a compiler gives to an instruction that it merged from several lines. */
    snprintf(text, SOURCE_TEXT_SIZE, place.line ? "%s:%lu" : "%s", place.file, (unsigned long)place.line);
    return true;
}

struct frame_search {
    uintptr_t address;
    const char *binary;
    uint64_t offset;
};

static int find_binary(struct dl_phdr_info *binary, size_t size, void *context)
{
    struct frame_search *search = context;
    uint64_t offset = search->address - binary->dlpi_addr;

    (void)size;
    for (size_t i = 0; i < binary->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &binary->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            search->binary = binary->dlpi_name;
            search->offset = offset;
            return 1;
        }
    }
    return 0;
}

/* Not dladdr(): it waits for a dlopen() whose constructors may be waiting for the checker. */
static struct frame_search locate(const void *return_address)
{
    struct frame_search search = {.address = (uintptr_t)return_address - 1};

    dl_iterate_phdr(find_binary, &search);
    return search;
}

void host_site_capture(struct host_site *site)
{
    *site = (struct host_site){0};
    backtrace(site->frames, HOST_SITE_DEPTH);
}

static bool host_line(const struct frame_search *frame, char text[SOURCE_TEXT_SIZE])
{
    int descriptor = open(*frame->binary ? frame->binary : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;

    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    bool found = source_line(dwarf, frame->offset, true, text);
    dwarf_end(dwarf);
    close(descriptor);
    return found;
}

bool host_site_describe(const struct host_site *site, char text[SOURCE_TEXT_SIZE])
{
    const char *checker = locate(site->frames[0]).binary;
    const char *caller = NULL;

    for (size_t i = 1; i < HOST_SITE_DEPTH && site->frames[i]; i++) {
        struct frame_search frame = locate(site->frames[i]);
        if (!frame.binary || frame.binary == checker || (caller && frame.binary != caller))
            continue;
        if (host_line(&frame, text))
            return true;
        if (!caller)
            snprintf(text, SOURCE_TEXT_SIZE, "%s+%#lx", *frame.binary ? frame.binary : program_invocation_short_name,
                     (unsigned long)frame.offset);
        caller = frame.binary;
    }
    return caller != NULL;
}
