/*
 * loader FILE FIRST COUNT: damages the fields of a code object in COUNT seeded ways, and loads each on the GPU.
 * Whatever our checks let through goes to ROCr's own loader, which must not crash on it. `loader FILE N 1` repeats way
 * N.
 */
#include <elf.h>
#include <hip/hip_runtime_api.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_SIZE = 1 << 16
};

static _Alignas(8) unsigned char sound[MAX_SIZE], damaged[MAX_SIZE];
static size_t size;
static char last_words[64];

static void say_which(int number)
{
    if (write(STDERR_FILENO, last_words, strlen(last_words)) < 0)
        _exit(EXIT_FAILURE);
    raise(number);
}

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state ^ *state >> 29) >> 16;
}

/* In the header, one of its two tables, or a section that is not code. */
static size_t pick_offset(uint64_t *state)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)sound;
    const Elf64_Shdr *section = (const Elf64_Shdr *)(sound + header->e_shoff) + next_random(state) % header->e_shnum;
    uint64_t choice = next_random(state);
    if (choice % 4 == 0)
        return next_random(state) % (header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr));
    if (choice % 4 == 1 || !section->sh_size || section->sh_type == SHT_NOBITS || section->sh_flags & SHF_EXECINSTR)
        return (size_t)((const unsigned char *)section - sound) + next_random(state) % sizeof(*section);
    return section->sh_offset + next_random(state) % section->sh_size;
}

/* A field gets a small number, one bit changed, a step up or down, all ones, or the value of another field. */
static void damage_field(uint64_t *state)
{
    size_t width = (size_t)1 << next_random(state) % 4;
    size_t offset = pick_offset(state) / width * width;
    uint64_t value = 0;
    uint64_t other = 0;
    memcpy(&value, damaged + offset, width);
    memcpy(&other, sound + pick_offset(state) / width * width, width);
    uint64_t number = next_random(state);
    const uint64_t values[] = {number % 20, value ^ UINT64_C(1) << number % (8 * width), value + number % 129 - 64,
                               UINT64_MAX, other};
    memcpy(damaged + offset, &values[next_random(state) % 5], width);
}

static bool loads(const void *image)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    void *address = NULL;
    if (hipModuleLoadData(&module, image) != hipSuccess)
        return false;
    (void)hipModuleGetFunction(&function, module, "mixed");
    (void)hipModuleGetGlobal(&address, NULL, module, "counter");
    if (hipModuleUnload(module) != hipSuccess)
        abort();
    return true;
}

int main(int count, char **words)
{
    FILE *file = count == 4 ? fopen(words[1], "rb") : NULL;
    size = file ? fread(sound, 1, sizeof(sound), file) : 0;
    if (!file || !feof(file) || fclose(file) != 0 || !loads(sound)) {
        fputs("usage: loader FILE FIRST COUNT, where FILE is a small and sound code object for this GPU\n", stderr);
        return 2;
    }
    const int deaths[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
    for (size_t i = 0; i < sizeof(deaths) / sizeof(*deaths); i++)
        sigaction(deaths[i], &(struct sigaction){.sa_handler = say_which, .sa_flags = SA_RESETHAND}, NULL);

    unsigned long first = strtoul(words[2], NULL, 10);
    unsigned long ways = strtoul(words[3], NULL, 10);
    unsigned long loaded = 0;
    for (unsigned long way = first; way < first + ways; way++) {
        uint64_t state = way * 0x9e3779b97f4a7c15U;
        snprintf(last_words, sizeof(last_words), "died on way %lu\n", way);
        memcpy(damaged, sound, size);
        for (unsigned long fields = 1 + way % 4; fields > 0; fields--)
            damage_field(&state);
        loaded += loads(damaged);
    }
    printf("%lu loaded, and %lu were refused\n", loaded, ways - loaded);
    return !loads(sound) || (ways >= 100 && (loaded == 0 || loaded == ways));
}
