#include "hip-run/takeover/static_tls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/escape.h"
#include "hip-run/takeover/paths.h"

/* Static TLS can be aligned no further than a thread's control block is, and no tunable raises that. */
enum {
    MAX_ALIGNMENT = 64
};

/* Linux takes at most 6 MiB of arguments and environment, the pointers to them included. */
enum {
    MAX_START_BYTES = 6 << 20
};

struct start {
    char program[PATH_MAX];
    char words[MAX_START_BYTES];
    char *arguments[MAX_START_BYTES / sizeof(char *)];
    char *environment[MAX_START_BYTES / sizeof(char *)];
};

static size_t room_given(void)
{
    static const char setting[] = STATIC_TLS_TUNABLE "=";
    size_t room = STATIC_TLS_FOR_LATER;

    /* GLIBC_TUNABLES may name the tunable several times, and glibc takes the last. */
    for (const char *at = getenv("GLIBC_TUNABLES"); at && (at = strstr(at, setting)); at++)
        room = strtoul(at + strlen(setting), NULL, 10);
    return room;
}

/*
 * Reads the arguments as the kernel was given them. argv will not do: the loader drops some when it is itself the
 * command.
 */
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

static void make_environment(struct start *start, char *setting)
{
    size_t length = strcspn(setting, "=") + 1;
    char **entry = start->environment;

    for (size_t i = 0; environ[i]; i++)
        if (strncmp(environ[i], setting, length) != 0)
            *entry++ = environ[i];
    *entry = setting;
}

/*
 * Runs the program anew with one variable changed. None of its code has run yet, so it cannot tell. If this fails, the
 * loader goes on to name the library that it cannot place.
 */
static void start_again(char *setting)
{
    struct start *start = mmap(NULL, sizeof(*start), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (start == MAP_FAILED)
        return;
    make_environment(start, setting);
    if (path_resolve(start->program, "/proc/self/exe") && read_arguments(start))
        execve(start->program, start->arguments, start->environment);
    munmap(start, sizeof(*start));
}

static void start_with_room(size_t room)
{
    static char setting[PATH_MAX];
    const char *old = getenv("GLIBC_TUNABLES");

    if (path_format(setting, "GLIBC_TUNABLES=%s%s" STATIC_TLS_TUNABLE "=%zu", old ? old : "", old && *old ? ":" : "",
                    room))
        start_again(setting);
}

void static_tls_make_room(const char *library)
{
    static size_t needed = STATIC_TLS_FOR_LATER;
    struct elf_file file;

    if (!elf_file_open(&file, library))
        return;
    const Elf64_Phdr *segment = elf_file_segment(&file, PT_TLS);
    size_t size = segment ? segment->p_memsz + segment->p_align : 0;
    bool never_fits = segment && segment->p_align > MAX_ALIGNMENT && elf_file_uses_static_tls(&file);
    elf_file_close(&file);

    if (never_fits) {
        escape_report(getenv(ESCAPE_VARIABLE),
                      "%s gets libhip only if LD_LIBRARY_PATH leads to it: under an auditor, the loader cannot align "
                      "the TLS of %s",
                      program_invocation_short_name, library);
        start_again("LD_AUDIT=");
    }
    needed += size;
    if (size && needed > room_given())
        start_with_room(needed + STATIC_TLS_USUAL);
}
