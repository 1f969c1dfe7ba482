#include "strict/kernel.h"

#include "memory/vm.h"

#include <elf.h>
#include <inttypes.h>
#include <msgpack.h>
#include <stdio.h>
#include <string.h>

#define MACHINE_AMDGPU 224
#define NOTE_METADATA 32
#define DESCRIPTOR_SUFFIX ".kd"

/* A loaded code object. Its first segment holds the headers, the dynamic symbols and the metadata. */
struct image {
    const uint8_t *bytes;
    uint64_t size; /* To the end of the mapping. */
    uint64_t descriptor_offset;
};

static const void *bytes_at(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

static bool find_image(const struct packet *packet, struct image *image)
{
    uint64_t descriptor = packet->body.dispatch.kernel_object;
    const struct mapping *mapping = vm_find(packet->queue->gpu, descriptor);
    if (!mapping)
        return false;

    uint64_t offset = descriptor - mapping->address;
    for (uint64_t pages = (offset / PAGE_BYTES) + 1; pages > 0; pages--) {
        uint64_t start = (pages - 1) * PAGE_BYTES;
        const Elf64_Ehdr *header = (const Elf64_Ehdr *)(mapping->host + start);
        if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == MACHINE_AMDGPU) {
            *image = (struct image){mapping->host + start, mapping->size - start, offset - start};
            return true;
        }
    }
    return false;
}

static const void *find_segment(const struct image *image, uint32_t type, uint64_t *size)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image->bytes;
    const Elf64_Phdr *segments = bytes_at(image, header->e_phoff, header->e_phnum * sizeof(*segments));

    for (size_t i = 0; segments && i < header->e_phnum; i++) {
        *size = segments[i].p_filesz;
        if (segments[i].p_type == type)
            return bytes_at(image, segments[i].p_vaddr, *size);
    }
    return NULL;
}

static uint64_t dynamic_value(const struct image *image, int64_t tag)
{
    uint64_t size = 0;
    const Elf64_Dyn *entries = find_segment(image, PT_DYNAMIC, &size);
    for (size_t i = 0; entries && i < size / sizeof(*entries); i++) {
        if (entries[i].d_tag == tag)
            return entries[i].d_un.d_val;
    }
    return UINT64_MAX;
}

/* The descriptor's symbol, or NULL. */
static const char *find_symbol(const struct image *image)
{
    uint64_t names_size = dynamic_value(image, DT_STRSZ);
    const char *names = bytes_at(image, dynamic_value(image, DT_STRTAB), names_size);
    const uint32_t *hash = bytes_at(image, dynamic_value(image, DT_HASH), 2 * sizeof(*hash));
    uint64_t count = hash ? hash[1] : 0;
    const Elf64_Sym *symbols = bytes_at(image, dynamic_value(image, DT_SYMTAB), count * sizeof(*symbols));

    if (!names || !symbols || !names_size || names[names_size - 1] != '\0')
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].st_value == image->descriptor_offset && symbols[i].st_name < names_size)
            return names + symbols[i].st_name;
    }
    return NULL;
}

const char *kernel_name(const struct packet *packet, char name[KERNEL_NAME_SIZE])
{
    struct image image;
    const char *symbol = !packet->from_rocr && find_image(packet, &image) ? find_symbol(&image) : NULL;
    if (!symbol) {
        snprintf(name, KERNEL_NAME_SIZE, "%#" PRIx64, packet->body.dispatch.kernel_object);
        return packet->from_rocr ? "(ROCr's copy or fill)" : name;
    }

    size_t length = strlen(symbol);
    size_t suffix = strlen(DESCRIPTOR_SUFFIX);
    if (length > suffix && strcmp(symbol + length - suffix, DESCRIPTOR_SUFFIX) == 0)
        length -= suffix;
    snprintf(name, KERNEL_NAME_SIZE, "%.*s", (int)minimum(length, KERNEL_NAME_SIZE - 1), symbol);
    return name;
}

static bool is_text(const msgpack_object *object, const char *text)
{
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(text) &&
           memcmp(object->via.str.ptr, text, object->via.str.size) == 0;
}

/* All zeros when the key is absent or its value has another type. */
static msgpack_object field(const msgpack_object *map, const char *key, msgpack_object_type type)
{
    msgpack_object absent;
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (is_text(&pair->key, key) && pair->val.type == type)
            return pair->val;
    }
    memset(&absent, 0, sizeof(absent));
    return absent;
}

static msgpack_object_array arguments_of(const msgpack_object *metadata, const char *symbol)
{
    msgpack_object_array kernels = field(metadata, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY).via.array;
    for (uint32_t i = 0; i < kernels.size; i++) {
        msgpack_object name = field(&kernels.ptr[i], ".symbol", MSGPACK_OBJECT_STR);
        if (is_text(&name, symbol))
            return field(&kernels.ptr[i], ".args", MSGPACK_OBJECT_ARRAY).via.array;
    }
    return (msgpack_object_array){0, NULL};
}

static struct kernel_argument describe_argument(const msgpack_object *map)
{
    msgpack_object_str kind = field(map, ".value_kind", MSGPACK_OBJECT_STR).via.str;
    struct kernel_argument argument = {
        .offset = field(map, ".offset", MSGPACK_OBJECT_POSITIVE_INTEGER).via.u64,
        .size = field(map, ".size", MSGPACK_OBJECT_POSITIVE_INTEGER).via.u64,
    };
    if (kind.size)
        memcpy(argument.kind, kind.ptr, minimum(kind.size, sizeof(argument.kind) - 1));
    return argument;
}

void kernel_for_each_argument(const struct packet *packet,
                              void (*visit)(void *context, const struct kernel_argument *argument), void *context)
{
    struct image image;
    uint64_t size = 0;
    const char *symbol = !packet->from_rocr && find_image(packet, &image) ? find_symbol(&image) : NULL;
    const char *notes = symbol ? find_segment(&image, PT_NOTE, &size) : NULL;

    /* A linked code object has a metadata note from each of its parts. */
    for (uint64_t offset = 0; notes && offset + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
        uint64_t start = offset + sizeof(*note) + round_up(note->n_namesz, 4);
        offset = start + round_up(note->n_descsz, 4);
        if (note->n_type != NOTE_METADATA || start + note->n_descsz > size)
            continue;

        msgpack_unpacked metadata;
        msgpack_unpacked_init(&metadata);
        if (msgpack_unpack_next(&metadata, notes + start, note->n_descsz, NULL) == MSGPACK_UNPACK_SUCCESS) {
            msgpack_object_array arguments = arguments_of(&metadata.data, symbol);
            for (uint32_t i = 0; i < arguments.size; i++) {
                struct kernel_argument argument = describe_argument(&arguments.ptr[i]);
                visit(context, &argument);
            }
        }
        msgpack_unpacked_destroy(&metadata);
    }
}
