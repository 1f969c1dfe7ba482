#include "hip-run/command.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli.h"
#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/program.h"
#include "util/array.h"

#define GLIBC_LOADER "ld-linux-x86-64.so.2"

static void add_file(struct command_files *files, const char *path)
{
    cli_require_memory(ARRAY_RESERVE(files->paths, files->capacity, files->count + 1));
    files->paths[files->count++] = cli_format("%s", path);
}

/* A line of the loader's list is "\tNAME => PATH (ADDRESS)" or "\tPATH (ADDRESS)". */
static void add_listed_file(struct command_files *files, char *line)
{
    char *arrow = strstr(line, " => ");
    char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
    char *address = strrchr(path, '(');

    if (address && address > path && strchr(path, '/')) {
        address[-1] = '\0';
        add_file(files, path);
    }
}

/* Asks the loader to list the program's libraries, as ldd does. That runs none of their code. */
static void add_libraries(struct command_files *files, char *loader, char *program)
{
    posix_spawn_file_actions_t actions;
    pid_t child;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error = posix_spawn(&child, loader, &actions, NULL, (char *[]){loader, "--list", program, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    FILE *list = cli_need(fdopen(ends[0], "r"));
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, list) > 0;)
        add_listed_file(files, line);
    free(line);
    fclose(list);
    if (!error)
        waitpid(child, NULL, 0);
}

/* The loader that the file names, which the caller frees, or NULL. */
static char *loader_of(const struct elf_file *file)
{
    const Elf64_Phdr *segment = elf_file_segment(file, PT_INTERP);
    if (!segment || segment->p_offset >= file->size)
        return NULL;
    return cli_need(strndup(file->bytes + segment->p_offset, file->size - segment->p_offset));
}

struct command_files command_files(const char *name)
{
    struct command_files files = {0};
    struct elf_file file;
    char found[PATH_MAX], program[PATH_MAX];

    /* Links are resolved first, because the loader takes $ORIGIN from the file that they lead to. */
    if (!program_find(found, name) || !realpath(found, program) || !elf_file_open(&file, program))
        return files;
    char *loader = loader_of(&file);
    elf_file_close(&file);

    add_file(&files, program);
    if (loader && strcmp(basename(loader), GLIBC_LOADER) == 0)
        add_libraries(&files, loader, program);
    free(loader);
    return files;
}

void command_files_release(struct command_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->paths[i]);
    free(files->paths);
}

bool command_is_static(const char *name)
{
    struct elf_file file;
    char path[PATH_MAX];
    if (!program_find(path, name) || !elf_file_open(&file, path))
        return false;
    /*
     * The loader itself can be run as a command, and names no loader either. Its soname tells it from a static program.
     */
    bool alone = !elf_file_segment(&file, PT_INTERP) && !elf_file_string(&file, DT_SONAME);
    elf_file_close(&file);
    return alone;
}

void command_check_reach(const char *name, bool must_see)
{
    char path[PATH_MAX];
    if (!program_find(path, name))
        return;

    const char *rights = program_gains_rights(path);
    if (rights) {
        char *text = cli_format(PROGRAM_OUT_OF_REACH, path, rights);
        if (must_see)
            cli_fail("%s", text);
        cli_note("%s", text);
        free(text);
    } else if (command_is_static(name)) {
        cli_note("cannot take over %s: it is statically linked. The programs that it starts are taken over, unless it "
                 "clears their environment",
                 path);
    }
}
