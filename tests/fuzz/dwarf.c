/*
 * The checker's search of debug information for the line of an address.
 *
 * fuzz-sources: tools/checker/source.c
 * fuzz-packages: libdw libelf
 * fuzz-seeds: tests/codeobj/debug.co
 */
#include <assert.h>
#include <string.h>

#include "checker/source.h"
#include "fuzz.h"

/* The seed's code lies in this range. */
#define FIRST_ADDRESS 0x1400
#define LAST_ADDRESS 0x2400

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *image = memcpy(malloc(size + 1), data, size);

    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image, size);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    for (uint64_t address = FIRST_ADDRESS; dwarf && address < LAST_ADDRESS; address += 12) {
        char text[SOURCE_TEXT_SIZE];
        if (source_line(dwarf, address, address % 8, text))
            assert(strlen(text) < sizeof(text));
    }
    dwarf_end(dwarf);
    elf_end(elf);
    free(image);
    return 0;
}
