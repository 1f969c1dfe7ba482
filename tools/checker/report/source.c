#include "checker/report/source.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/report/names.h"
#include "checker/report/support.h"

#define MAX_SCOPE_DEPTH 256

struct source {
    Elf *elf;
    Dwarf *dwarf; /* NULL without debug information */
    Elf_Data *symbols;
    size_t symbol_names;     /* the index of their section of strings */
    Dwarf_Die last_function; /* spares a search of the whole unit, as addresses often come from one function */
    bool has_last_function;
};

/* The function that holds an address, and then those inlined into it, outermost first. */
struct scopes {
    Dwarf_Die functions[MAX_FRAMES];
    size_t count;
};

/* Reads all that will be needed, so that no descriptor stays open in the user's program. */
static struct source *open_elf(Elf *elf)
{
    if (!elf)
        return NULL;

    struct source *source = report_need(calloc(1, sizeof(*source)));
    source->elf = elf;
    source->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    for (Elf_Scn *handle = elf_nextscn(elf, NULL); handle; handle = elf_nextscn(elf, handle)) {
        GElf_Shdr section;
        if (!gelf_getshdr(handle, &section))
            continue;
        if (section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && !source->symbols)) {
            source->symbols = elf_getdata(handle, NULL);
            source->symbol_names = section.sh_link;
            elf_strptr(elf, section.sh_link, 0);
        }
    }
    return source;
}

struct source *source_open_file(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;

    /* The file is read, not mapped: the virtual GPU's mmap() takes a lock that the reporting thread may hold. */
    elf_version(EV_CURRENT);
    struct source *source = open_elf(elf_begin(descriptor, ELF_C_READ, NULL));
    if (source)
        elf_cntl(source->elf, ELF_C_FDDONE);
    close(descriptor);
    return source;
}

struct source *source_open_image(void *image, size_t size)
{
    elf_version(EV_CURRENT);
    return open_elf(elf_memory(image, size));
}

void source_close(struct source *source)
{
    if (!source)
        return;
    dwarf_end(source->dwarf);
    elf_end(source->elf);
    free(source);
}

static const char *symbol_at(const struct source *source, uint64_t offset)
{
    GElf_Sym symbol;

    for (int i = 0; source && source->symbols && gelf_getsym(source->symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || offset - symbol.st_value >= symbol.st_size)
            continue;
        const char *name = elf_strptr(source->elf, source->symbol_names, symbol.st_name);
        return name ? name_readable(name) : NULL;
    }
    return NULL;
}

/* Clang writes no table of addresses, without which dwarf_addrdie() finds nothing. */
static bool find_unit(Dwarf *dwarf, uint64_t offset, Dwarf_Die *unit)
{
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, offset) == 1)
            return true;
    return false;
}

/* A function's entry may lie inside one that does not hold its code: a namespace, or a lambda's enclosing function. */
static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static bool find_scopes(Dwarf_Die *parent, uint64_t offset, unsigned depth, struct scopes *scopes)
{
    Dwarf_Die child;

    if (depth == MAX_SCOPE_DEPTH)
        return false;
    for (int end = dwarf_child(parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

        if (is_function && scopes->count < MAX_FRAMES && dwarf_haspc(&child, offset) == 1) {
            scopes->functions[scopes->count++] = child;
            find_scopes(&child, offset, depth + 1, scopes);
            return true;
        }
        if (may_hold_functions(tag) && find_scopes(&child, offset, depth + 1, scopes))
            return true;
    }
    return false;
}

static void find_functions(struct source *source, Dwarf_Die *unit, uint64_t offset, struct scopes *scopes)
{
    if (source->has_last_function && dwarf_haspc(&source->last_function, offset) == 1) {
        scopes->functions[scopes->count++] = source->last_function;
        find_scopes(&source->last_function, offset, 0, scopes);
    } else if (find_scopes(unit, offset, 0, scopes)) {
        source->last_function = scopes->functions[0];
        source->has_last_function = true;
    }
}

static const char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

    return name ? name_readable(name) : dwarf_diename(function);
}

static unsigned number_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;

    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}

static void set_line(struct frame *frame, Dwarf_Die *unit, uint64_t offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Line *line = dwarf_getsrc_die(unit, offset);
    int number = 0, column = 0;

    frame->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (!line)
        return;
    dwarf_lineno(line, &number);
    dwarf_linecol(line, &column);
    frame->file = dwarf_linesrc(line, NULL, NULL);
    frame->line = number;
    frame->column = column;
}

static void move_to_call_of(struct frame *frame, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;

    frame->file = NULL;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
        frame->file = dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), NULL, NULL);
    frame->line = number_attribute(inlined, DW_AT_call_line);
    frame->column = number_attribute(inlined, DW_AT_call_column);
}

static void push(struct stack *stack, const struct frame *frame)
{
    if (stack->count < MAX_FRAMES)
        stack->frames[stack->count++] = *frame;
}

void source_add_frames(struct source *source, const char *binary, uint64_t offset, struct stack *stack)
{
    struct frame frame = {.binary = binary, .offset = offset};
    struct scopes scopes = {.count = 0};
    Dwarf_Die unit;

    if (source && source->dwarf && find_unit(source->dwarf, offset, &unit)) {
        set_line(&frame, &unit, offset);
        find_functions(source, &unit, offset, &scopes);
    }
    while (scopes.count > 0 && dwarf_tag(&scopes.functions[scopes.count - 1]) == DW_TAG_inlined_subroutine) {
        Dwarf_Die *inlined = &scopes.functions[--scopes.count];
        frame.function = function_name(inlined);
        frame.inlined = true;
        push(stack, &frame);
        move_to_call_of(&frame, &unit, inlined);
    }
    frame.function = scopes.count > 0 ? function_name(&scopes.functions[scopes.count - 1]) : NULL;
    if (!frame.function)
        frame.function = symbol_at(source, offset);
    frame.inlined = false;
    push(stack, &frame);
}

bool frame_is_in_system_header(const struct frame *frame)
{
    return frame->file && (strstr(frame->file, "include/hip/") || strstr(frame->file, "/lib/clang/") ||
                           strstr(frame->file, "include/c++/"));
}

char *frame_path(const struct frame *frame)
{
    if (!frame->file)
        return NULL;
    if (frame->file[0] != '/' && (!frame->directory || frame->directory[0] != '/'))
        return report_format("%s", frame->file);

    char *joined =
        report_format("%s/%s", frame->file[0] == '/' ? "" : frame->directory, frame->file + (frame->file[0] == '/'));
    char *resolved = realpath(joined, NULL);
    if (!resolved)
        return joined;
    free(joined);
    return resolved;
}

const struct frame *stack_own_frame(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (!frame_is_in_system_header(&stack->frames[i]))
            return &stack->frames[i];
    return stack->count > 0 ? &stack->frames[0] : NULL;
}
