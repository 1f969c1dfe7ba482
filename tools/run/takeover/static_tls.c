#include "run/takeover/static_tls.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/takeover/elf_file.h"

static size_t room_given(void)
{
    static const char setting[] = STATIC_TLS_TUNABLE "=";
    size_t room = STATIC_TLS_FOR_LATER;

    /* The last setting wins. */
    for (const char *at = getenv("GLIBC_TUNABLES"); at && (at = strstr(at, setting)); at++)
        room = strtoul(at + strlen(setting), NULL, 0);
    return room;
}

/* The words that the kernel was given. The loader drops some from argv when it is itself the command. */
static char **original_arguments(void)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    char **words = NULL;

    for (size_t count = 0; file; count++) {
        char **longer = realloc(words, (count + 1) * sizeof(*words));
        if (!longer) {
            free(words);
            words = NULL;
            break;
        }
        words = longer;
        words[count] = NULL;
        if (getdelim(&words[count], &(size_t){0}, '\0', file) < 0) {
            free(words[count]);
            words[count] = NULL;
            break;
        }
    }
    if (file)
        fclose(file);
    return words;
}

/* No code of the program has run yet, so it cannot tell. If this fails, the loader names the library that is too large.
 */
static void start_again(size_t room)
{
    static char program[PATH_MAX];
    const char *old = getenv("GLIBC_TUNABLES");
    char *tunables = NULL;

    if (!realpath("/proc/self/exe", program) ||
        asprintf(&tunables, "%s%s" STATIC_TLS_TUNABLE "=%zu", old ? old : "", old && *old ? ":" : "", room) < 0)
        return;
    char **arguments = original_arguments();
    if (arguments && setenv("GLIBC_TUNABLES", tunables, 1) == 0)
        execv(program, arguments);
    free(arguments);
    free(tunables);
}

void static_tls_make_room(const char *library)
{
    static size_t needed = STATIC_TLS_FOR_LATER;
    struct elf_file file;

    /* The loader has set room aside for the C library. */
    if (library_has_stem(library, "libc") || !elf_file_open(&file, library))
        return;
    const Elf64_Phdr *segment = elf_file_segment(&file, PT_TLS);
    size_t size = segment ? segment->p_memsz + segment->p_align : 0;
    elf_file_close(&file);

    needed += size;
    if (size && needed > room_given())
        start_again(needed + STATIC_TLS_USUAL);
}
