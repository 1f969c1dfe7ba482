/* Code objects: their metadata, and each kind of damage that ROCr's loader would follow. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "codeobj/cursor.h"
#include "samples.h"

static struct bytes input;

static Elf64_Ehdr *header(void)
{
    return (Elf64_Ehdr *)input.data;
}

static Elf64_Shdr *section_at(size_t index)
{
    return (Elf64_Shdr *)(input.data + header()->e_shoff) + index;
}

static Elf64_Shdr *section(const char *name)
{
    const char *names = (const char *)input.data + section_at(header()->e_shstrndx)->sh_offset;
    size_t index = 0;

    while (strcmp(names + section_at(index)->sh_name, name) != 0)
        assert_true(++index < header()->e_shnum);
    return section_at(index);
}

static void *contents(const char *name)
{
    return input.data + section(name)->sh_offset;
}

static Elf64_Phdr *load(size_t index)
{
    Elf64_Phdr *segment = (Elf64_Phdr *)(input.data + header()->e_phoff);

    while (segment->p_type != PT_LOAD)
        segment++;
    return segment + index;
}

static Elf64_Sym *symbol(const char *name)
{
    Elf64_Sym *found = contents(".symtab");

    while (strcmp((const char *)contents(".strtab") + found->st_name, name) != 0)
        found++;
    return found;
}

static Elf64_Rela *relocation(void)
{
    return contents(".rela.dyn");
}

/* The first MessagePack value after `text` in the metadata. */
static unsigned char *after(const char *text)
{
    unsigned char *found = memmem(contents(".note"), section(".note")->sh_size, text, strlen(text));

    assert_non_null(found);
    return found + strlen(text);
}

static struct co_object *open_input(void)
{
    struct co_object *object = NULL;
    struct co_error error = {""};

    /* Odd, as in a bundle that was made with no alignment. */
    memmove(input.data + 1, input.data, input.size);
    co_object_open(&(struct co_image){input.data + 1, input.size, NULL}, &object, &error);
    assert_string_equal(error.text, "");
    free(input.data);
    return object;
}

static void arguments_lie_where_the_c_abi_puts_them(void **state)
{
    (void)state;
    const struct co_argument expected[] = {{0, 1}, {8, 8}, {16, 16}, {32, 2}};
    input = sample("v5.co");
    struct co_object *object = open_input();
    const struct co_kernel *kernel = co_object_find_kernel(object, "mixed");

    assert_int_equal(co_object_version(object), 5);
    assert_int_equal(co_object_kernel_count(object), 3);
    assert_null(co_object_find_kernel(object, "mixed.kd"));
    assert_int_equal(co_object_find_kernel(object, "empty")->argument_count, 0);
    assert_string_equal(kernel->symbol, "mixed.kd");
    assert_int_equal(kernel->argument_count, 4);
    assert_memory_equal(kernel->arguments, expected, sizeof(expected));
    assert_int_equal(kernel->explicit_size, 34);
    assert_int_equal(kernel->group_size, 400);
    assert_int_equal(kernel->max_block_size, 128);

    /* LLVM's table of implicit arguments for version 5, counted from the next multiple of 8. */
    assert_int_equal(kernel->kernarg_size, 40 + 256);
    assert_int_equal(kernel->hidden_offset[CO_HIDDEN_BLOCK_COUNT_Y], 40 + 4);
    assert_int_equal(kernel->hidden_offset[CO_HIDDEN_GROUP_SIZE_Z], 40 + 16);
    assert_int_equal(kernel->hidden_offset[CO_HIDDEN_REMAINDER_X], 40 + 18);
    assert_int_equal(kernel->hidden_offset[CO_HIDDEN_GRID_DIMS], 40 + 64);
    assert_int_equal(kernel->hidden_offset[CO_HIDDEN_HOSTCALL_BUFFER], 40 + 80);
    assert_int_equal(kernel->hidden_offset[CO_HIDDEN_HEAP], 40 + 96);
    co_object_close(object);
}

static void version_4_has_its_own_hidden_arguments(void **state)
{
    (void)state;
    input = sample("v4.co");
    struct co_object *object = open_input();
    const struct co_kernel *kernel = co_object_find_kernel(object, "mixed");

    assert_int_equal(co_object_version(object), 4);
    assert_int_equal(kernel->hidden_mask, 1U << CO_HIDDEN_HOSTCALL_BUFFER | 1U << CO_HIDDEN_MULTIGRID_SYNC);
    assert_int_equal(kernel->hidden_offset[CO_HIDDEN_HOSTCALL_BUFFER], 40 + 24);
    assert_int_equal(kernel->hidden_offset[CO_HIDDEN_MULTIGRID_SYNC], 40 + 48);
    co_object_close(object);
}

static void assert_target(unsigned abi, uint32_t flags, const char *expected)
{
    input = sample("v4.co");
    header()->e_ident[EI_ABIVERSION] = abi;
    header()->e_flags = flags;

    struct co_object *object = open_input();
    assert_string_equal(co_object_target(object), expected);
    co_object_close(object);
}

static void the_header_gives_the_target(void **state)
{
    (void)state;
    assert_target(1, 0x23f, "gfx90a:sramecc+:xnack-");
    assert_target(1, 0x036, "gfx1030");
    assert_target(2, 0xb3f, "gfx90a:sramecc-:xnack+");
    assert_target(2, 0x5ff, "gfx90a"); /* an unknown processor: the metadata names it */
}

#define ASSERT_DAMAGE(change, words)                                                                                   \
    do {                                                                                                               \
        input = sample("v5.co");                                                                                       \
        change;                                                                                                        \
        assert_refused(input, words);                                                                                  \
    } while (0)

static void damaged_headers_are_refused(void **state)
{
    (void)state;
    ASSERT_DAMAGE(header()->e_machine = EM_X86_64, "not for an AMD GPU");
    ASSERT_DAMAGE(header()->e_ident[EI_ABIVERSION] = 0, "version 2");
    ASSERT_DAMAGE(header()->e_ident[EI_ABIVERSION] = 5, "version 7");
    ASSERT_DAMAGE(header()->e_type = ET_REL, "not linked");
    ASSERT_DAMAGE(header()->e_shnum = CO_MAX_SECTIONS + 1, "the limit is");
    ASSERT_DAMAGE(header()->e_shstrndx = 999, "damaged name");
    ASSERT_DAMAGE(header()->e_phoff = input.size, "outside the file");
    ASSERT_DAMAGE(section(".text")->sh_size = input.size, "outside the file");
    ASSERT_DAMAGE(section(".comment")->sh_type = SHT_NULL, "wrong type");
    ASSERT_DAMAGE(section(".symtab")->sh_type = SHT_PROGBITS, "wrong type for its name");
    ASSERT_DAMAGE(section(".symtab")->sh_name++, "wrong type for its name");
    ASSERT_DAMAGE(section(".bss")->sh_addralign = UINT64_C(1) << 32, "alignment of 4 GiB");
    ASSERT_DAMAGE(section(".strtab")->sh_size--, "has no names");
    ASSERT_DAMAGE(section(".symtab")->sh_link = 1, "has no names");
    ASSERT_DAMAGE(load(1)->p_offset = input.size, "outside the file");
    ASSERT_DAMAGE(load(1)->p_memsz = 1, "outside the file");
    ASSERT_DAMAGE(load(1)->p_vaddr = 0, "out of order");
    ASSERT_DAMAGE(load(2)->p_memsz = CO_MAX_LOADED_SIZE, "limit of 256 GiB");
    ASSERT_DAMAGE(((Elf64_Nhdr *)contents(".note"))->n_descsz += 64, "note of the code object is cut short");
}

static void damaged_symbols_and_relocations_are_refused(void **state)
{
    (void)state;
    ASSERT_DAMAGE(symbol("mixed")->st_name = 1 << 20, "damaged name");
    ASSERT_DAMAGE(symbol("counter")->st_shndx = SHN_ABS, "counter is not defined");
    ASSERT_DAMAGE(symbol("counter")->st_shndx = SHN_UNDEF, "counter is not defined");
    ASSERT_DAMAGE(symbol("counter")->st_size = 1 << 20, "counter lies outside");
    ASSERT_DAMAGE(symbol("mixed.kd")->st_value = 0, "mixed.kd lies outside its section");
    ASSERT_DAMAGE(input.data[symbol("mixed.kd")->st_value + 19] = 1, "points outside the code");
    ASSERT_DAMAGE(relocation()->r_offset = 1 << 20, "relocation lies outside");
    ASSERT_DAMAGE(relocation()->r_info = ELF64_R_INFO(999, 3), "names no symbol");
    ASSERT_DAMAGE(relocation()->r_info = ELF64_R_INFO(0, 99), "unknown type 99");
    ASSERT_DAMAGE(section(".rela.dyn")->sh_info = 999, "wrong section");
    ASSERT_DAMAGE(section(".rela.dyn")->sh_link = 1, "wrong section");
}

static void damaged_metadata_is_refused(void **state)
{
    (void)state;
    ASSERT_DAMAGE(((Elf64_Nhdr *)contents(".note"))->n_type = 1, "no metadata note");
    ASSERT_DAMAGE(memcpy(after("amdhsa.kernels"), "\xdd\xff\xff\xff\xff", 5), "longer than the data");
    ASSERT_DAMAGE(*after("amdhsa.kernels") = 0xc1, "not MessagePack");
    ASSERT_DAMAGE(*after(".wavefront_size") = 48, "neither 32 nor 64");
    ASSERT_DAMAGE(*after(".kernarg_segment_align") = 3, "power of two");
    ASSERT_DAMAGE(*after(".sgpr_count") = 0xff, "number was expected");
    ASSERT_DAMAGE(after("mixed.kd")[-1] = 'x', "kernel mixed is damaged: its descriptor");
    ASSERT_DAMAGE(after(".offset")[-1] = 'x', "lacks its offset");
    ASSERT_DAMAGE(*after(".offset\x28\xa5.size") = 8, "wrong size");
    ASSERT_DAMAGE(after("hidden_queue_pt")[0] = 'x';
                  *after(".offset\xcc\xf0\xa5.size") = 0x7f, "lies outside the kernel's arguments");
}

static void nesting_is_limited(void **state)
{
    (void)state;
    char nested[CO_MAX_NESTING + 2] = {0};
    memset(nested, 0x91, CO_MAX_NESTING + 1);

    struct co_cursor cursor = {.data = nested + 1, .size = sizeof(nested) - 1};
    co_cursor_skip(&cursor);
    assert_null(cursor.fault);
    assert_int_equal(cursor.offset, cursor.size);

    cursor = (struct co_cursor){.data = nested, .size = sizeof(nested)};
    co_cursor_skip(&cursor);
    assert_string_equal(cursor.fault, "it is nested past the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_lie_where_the_c_abi_puts_them),
        cmocka_unit_test(version_4_has_its_own_hidden_arguments),
        cmocka_unit_test(the_header_gives_the_target),
        cmocka_unit_test(damaged_headers_are_refused),
        cmocka_unit_test(damaged_symbols_and_relocations_are_refused),
        cmocka_unit_test(damaged_metadata_is_refused),
        cmocka_unit_test(nesting_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
