/*
 * A preload that keeps a command's children under hip-run. It stands before each function of the C library that starts
 * a program, restores the environment, and says when a child is out of reach. A caller may be the child of vfork(), so
 * the copy of the environment is on the stack.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hip-run/takeover/escape.h"
#include "hip-run/takeover/inherited.h"
#include "hip-run/takeover/program.h"

/*
 * Exports a hook under the C library's name. Defining that name directly would clash with the parameter names in its
 * headers.
 */
#define EXPORT_AS(symbol, function)                                                                                    \
    extern __typeof__(function) export_##symbol __asm__(#symbol)                                                       \
        __attribute__((alias(#function), visibility("default")))

#define RESTORED(environment)                                                                                          \
    (__extension__({                                                                                                   \
        size_t room = inherited_room(environment);                                                                     \
        room ? inherited_restore(environment, alloca(room)) : (environment);                                           \
    }))

static struct {
    __typeof__(execve) *execve;
    __typeof__(execve) *execvpe;
    __typeof__(fexecve) *fexecve;
    __typeof__(posix_spawn) *posix_spawn;
    __typeof__(posix_spawn) *posix_spawnp;
    __typeof__(system) *system;
    __typeof__(popen) *popen;
} next;

#define FIND(name) ((__typeof__(next.name))dlsym(RTLD_NEXT, #name))
/* Another library's constructor may start a program before ours has run. */
#define NEXT(name) (next.name ? next.name : FIND(name))

/* The functions are looked up at the start, because dlsym() takes locks, which a child of vfork() must not do. */
__attribute__((constructor)) static void find_functions(void)
{
    next.execve = FIND(execve);
    next.execvpe = FIND(execvpe);
    next.fexecve = FIND(fexecve);
    next.posix_spawn = FIND(posix_spawn);
    next.posix_spawnp = FIND(posix_spawnp);
    next.system = FIND(system);
    next.popen = FIND(popen);
}

static void look_at_path(const char *path)
{
    const char *rights = program_gains_rights(path);
    if (rights)
        escape_report(inherited_escape_mark(), PROGRAM_OUT_OF_REACH, path, rights);
}

static void look_at_name(const char *name)
{
    char path[PATH_MAX];
    if (name && program_find(path, name))
        look_at_path(path);
}

static int hook_execve(const char *path, char *const *arguments, char *const *environment)
{
    look_at_path(path);
    return NEXT(execve)(path, arguments, RESTORED(environment));
}

static int hook_execvpe(const char *name, char *const *arguments, char *const *environment)
{
    look_at_name(name);
    return NEXT(execvpe)(name, arguments, RESTORED(environment));
}

static int hook_fexecve(int descriptor, char *const *arguments, char *const *environment)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
    look_at_path(path);
    return NEXT(fexecve)(descriptor, arguments, RESTORED(environment));
}

/* This makes the system call itself, since older C libraries have no execveat(). */
static int hook_execveat(int folder, const char *path, char *const *arguments, char *const *environment, int flags)
{
    if (folder == AT_FDCWD || path[0] == '/')
        look_at_path(path);
    return (int)syscall(SYS_execveat, folder, path, arguments, RESTORED(environment), flags);
}

static int hook_execv(const char *path, char *const *arguments)
{
    return hook_execve(path, arguments, environ);
}

static int hook_execvp(const char *name, char *const *arguments)
{
    return hook_execvpe(name, arguments, environ);
}

/* Serves execl() and its kin. With `has_environment`, one follows the NULL that ends the arguments. */
static int run_list(__typeof__(hook_execve) *run, const char *path, const char *first, va_list rest,
                    bool has_environment)
{
    size_t count = 1;
    va_list counted;

    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **arguments = alloca(count * sizeof(*arguments));
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return run(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

static int hook_execl(const char *path, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    int result = run_list(hook_execve, path, first, rest, false);
    va_end(rest);
    return result;
}

static int hook_execle(const char *path, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    int result = run_list(hook_execve, path, first, rest, true);
    va_end(rest);
    return result;
}

static int hook_execlp(const char *name, const char *first, ...)
{
    va_list rest;
    va_start(rest, first);
    int result = run_list(hook_execvpe, name, first, rest, false);
    va_end(rest);
    return result;
}

static int hook_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                      const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment)
{
    look_at_path(path);
    return NEXT(posix_spawn)(child, path, actions, attributes, arguments, RESTORED(environment));
}

static int hook_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment)
{
    look_at_name(name);
    return NEXT(posix_spawnp)(child, name, actions, attributes, arguments, RESTORED(environment));
}

/* system() and popen() take no environment but the process's own, so that is the one to restore. */
static void restore_own_environment(void)
{
    size_t size = inherited_room(environ);
    void *room = size ? malloc(size) : NULL;
    if (room)
        environ = inherited_restore(environ, room);
}

static int hook_system(const char *command)
{
    restore_own_environment();
    return NEXT(system)(command);
}

static FILE *hook_popen(const char *command, const char *mode)
{
    restore_own_environment();
    return NEXT(popen)(command, mode);
}

EXPORT_AS(execve, hook_execve);
EXPORT_AS(execvpe, hook_execvpe);
EXPORT_AS(fexecve, hook_fexecve);
EXPORT_AS(execveat, hook_execveat);
EXPORT_AS(execv, hook_execv);
EXPORT_AS(execvp, hook_execvp);
EXPORT_AS(execl, hook_execl);
EXPORT_AS(execle, hook_execle);
EXPORT_AS(execlp, hook_execlp);
EXPORT_AS(posix_spawn, hook_spawn);
EXPORT_AS(posix_spawnp, hook_spawnp);
EXPORT_AS(system, hook_system);
EXPORT_AS(popen, hook_popen);
