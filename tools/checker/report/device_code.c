#include "checker/report/device_code.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "checker/report/source.h"
#include "checker/report/support.h"

struct object {
    struct object *next;
    uint64_t base;
    uint64_t size;
    uint64_t delta;
    void *image; /* NULL if it has no source lines: a library's code objects can be hundreds of megabytes */
    size_t image_size;
    struct source *source; /* opened for the first report */
};

static struct object *objects;
static uint64_t generation;

static bool has_source_lines(const void *image, size_t size)
{
    size_t names = 0;
    bool found = false;

    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)image, size);
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *handle = elf_nextscn(elf, NULL); handle && !found; handle = elf_nextscn(elf, handle)) {
        GElf_Shdr section;
        const char *name = gelf_getshdr(handle, &section) ? elf_strptr(elf, names, section.sh_name) : NULL;
        found = name && strcmp(name, ".debug_line") == 0;
    }
    elf_end(elf);
    return found;
}

void device_code_add(uint64_t base, uint64_t size, uint64_t delta, const void *image, size_t image_size)
{
    struct object *object = report_need(malloc(sizeof(*object)));

    *object = (struct object){.base = base, .size = size, .delta = delta, .image_size = image_size};
    if (has_source_lines(image, image_size))
        object->image = memcpy(report_need(malloc(image_size)), image, image_size);
    report_lock();
    object->next = objects;
    objects = object;
    report_unlock();
}

static struct object **link_to(uint64_t address)
{
    struct object **link = &objects;

    while (*link && address - (*link)->base >= (*link)->size)
        link = &(*link)->next;
    return link;
}

void device_code_remove(uint64_t base)
{
    report_lock();
    struct object **link = link_to(base);
    struct object *object = *link;
    if (object) {
        *link = object->next;
        source_close(object->source);
        free(object->image);
        free(object);
        generation++;
    }
    report_unlock();
}

void device_code_add_frames(uint64_t pc, struct stack *stack)
{
    struct object *object = *link_to(pc);

    if (object && object->image && !object->source)
        object->source = source_open_image(object->image, object->image_size);
    source_add_frames(object ? object->source : NULL, NULL, object ? pc - object->delta : pc, stack);
}

uint64_t device_code_generation(void)
{
    return generation;
}
