#include "run/takeover/static_tls.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "run/takeover/elf_file.h"
#include "run/takeover/paths.h"

/* Linux takes at most 6 MiB of arguments and environment, the pointers to them included. */
enum {
    MAX_START_BYTES = 6 << 20
};

struct start {
    char program[PATH_MAX];
    char tunables[PATH_MAX];
    char words[MAX_START_BYTES];
    char *arguments[MAX_START_BYTES / sizeof(char *)];
    char *environment[MAX_START_BYTES / sizeof(char *)];
};

static size_t room_given(void)
{
    static const char setting[] = STATIC_TLS_TUNABLE "=";
    size_t room = STATIC_TLS_FOR_LATER;

    /* The last setting wins. */
    for (const char *at = getenv("GLIBC_TUNABLES"); at && (at = strstr(at, setting)); at++)
        room = strtoul(at + strlen(setting), NULL, 10);
    return room;
}

/* The words that the kernel was given. The loader drops some from argv when it is itself the command. */
static bool read_arguments(struct start *start)
{
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    size_t size = 0;

    if (file < 0)
        return false;
    for (ssize_t got; (got = read(file, start->words + size, sizeof(start->words) - 1 - size)) > 0;)
        size += got;
    close(file);

    char **argument = start->arguments;
    for (char *word = start->words; word < start->words + size; word += strlen(word) + 1)
        *argument++ = word;
    return true;
}

static bool make_environment(struct start *start, size_t room)
{
    static const char prefix[] = "GLIBC_TUNABLES=";
    const char *old = getenv("GLIBC_TUNABLES");
    char **entry = start->environment;

    for (size_t i = 0; environ[i]; i++)
        if (strncmp(environ[i], prefix, strlen(prefix)) != 0)
            *entry++ = environ[i];
    *entry = start->tunables;
    return path_format(start->tunables, "%s%s%s" STATIC_TLS_TUNABLE "=%zu", prefix, old ? old : "",
                       old && *old ? ":" : "", room);
}

/* No code of the program has run yet, so it cannot tell. If this fails, the loader names the library that is too large.
 */
static void start_again(size_t room)
{
    struct start *start = mmap(NULL, sizeof(*start), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED)
        return;
    if (path_resolve(start->program, "/proc/self/exe") && read_arguments(start) && make_environment(start, room))
        execve(start->program, start->arguments, start->environment);
    munmap(start, sizeof(*start));
}

void static_tls_make_room(const char *library)
{
    static size_t needed = STATIC_TLS_FOR_LATER;
    struct elf_file file;

    if (!elf_file_open(&file, library))
        return;
    const Elf64_Phdr *segment = elf_file_segment(&file, PT_TLS);
    size_t size = segment ? segment->p_memsz + segment->p_align : 0;
    elf_file_close(&file);

    needed += size;
    if (size && needed > room_given())
        start_again(needed + STATIC_TLS_USUAL);
}
