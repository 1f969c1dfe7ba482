#include "hip-run/debug.h"

#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "hip-run/environment.h"
#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/program.h"
#include "vgpu/base/settings.h"

/* hip_gdb.py gives variables with this prefix to the program, under their own names. */
#define FOR_PROGRAM "HIP_DEBUG_PROGRAM_"

static bool is_gdb(const char *command)
{
    const char *name = basename(command);

    return strcmp(name, "gdb") == 0 || strcmp(name, "gdb-multiarch") == 0;
}

static bool is_elf_file(const char *path)
{
    struct elf_file file;

    if (!elf_file_open(&file, path))
        return false;
    elf_file_close(&file);
    return true;
}

/* Only the choice of a target depends on this, so it need not know which of gdb's options take a value. */
const char *debug_program(char *const *command)
{
    for (char *const *word = command + 1; is_gdb(command[0]) && *word; word++) {
        if ((strcmp(*word, "--args") == 0 || strcmp(*word, "-args") == 0) && word[1])
            return word[1];
        if (is_elf_file(*word))
            return *word;
    }
    return command[0];
}

void debug_select(void)
{
    struct settings settings;

    settings_read(&settings);
    if (settings.strict)
        cli_fail("--debug cannot go with --strict, whose caches would hide a kernel's stores from gdb");
    if (settings.profile & PROFILE_SMALL_BAR)
        cli_fail("--debug cannot go with the profile small-bar, which hides device memory from gdb");
    if (!settings.execute)
        cli_fail("--debug cannot go with --no-execute");
    /* gdb follows one host thread through a step. */
    environment_set("VGPU_THREADS", "1");
    environment_preload(LAYOUT_DEBUG_AGENT);
}

static void keep_for_program(const char *name)
{
    const char *value = getenv(name);
    char *other_name = cli_format(FOR_PROGRAM "%s", name);

    if (value)
        cli_require_memory(setenv(other_name, value, 1) == 0 && unsetenv(name) == 0);
    free(other_name);
}

char **debug_command(char *const *command)
{
    char path[PATH_MAX];
    bool names_gdb = is_gdb(command[0]);
    size_t count = 0;

    if (!names_gdb && !program_find(path, "gdb"))
        cli_fail("--debug needs gdb, which is not on PATH");
    /* gdb would say so too, and then wait for commands. */
    if (!names_gdb && (!program_find(path, command[0]) || !is_elf_file(path)))
        cli_fail("--debug: \"%s\" is not a program that gdb can run. For a script, name its interpreter first",
                 command[0]);
    keep_for_program("LD_PRELOAD");
    keep_for_program("LD_AUDIT");

    while (command[count])
        count++;
    char **words = cli_need(calloc(count + 6, sizeof(*words)));
    char **next = words;
    *next++ = names_gdb ? *command++ : "gdb";
    *next++ = "-ix";
    *next++ = layout_need(LAYOUT_DEBUG_SCRIPT);
    if (!names_gdb) {
        *next++ = "--quiet";
        *next++ = "--args";
    }
    while (*command)
        *next++ = *command++;
    return words;
}
