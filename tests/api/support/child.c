/* New processes for a case: the same program, started with --child. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

enum {
    MAX_BODIES = 128,
    MAX_LOADER_WORDS = 8,
    LONGEST_COMMAND = 16384,
    MAX_EXTRA_VARIABLES = 8
};

struct child {
    const char *name;
    pid_t pid;
    int channel; /* a socket whose other end is the child's stdin */
    int output;
};

static struct {
    const char *name;
    void (*run)(void);
} bodies[MAX_BODIES];
static size_t body_count;

void child_register(const char *name, void (*run)(void))
{
    if (body_count == MAX_BODIES)
        abort();
    bodies[body_count].name = name;
    bodies[body_count++].run = run;
}

int child_main(const struct suite *suite, const char *name, const struct test_case *test)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (size_t i = 0; i < body_count && test; i++) {
        if (strcmp(bodies[i].name, name) == 0)
            return harness_run_as_child(suite, test, bodies[i].run);
    }
    fprintf(stderr, "--child %s: expected the name of a CHILD, and then that of a case\n", name);
    return EXIT_MISUSED;
}

static bool is_overridden(const char *variable, char *const *extras, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(variable, extras[i], strcspn(extras[i], "=") + 1) == 0)
            return true;
    return false;
}

static char **environment_with(va_list extras)
{
    size_t inherited = 0;
    while (environ[inherited])
        inherited++;
    char **environment = (char **)host_buffer((inherited + MAX_EXTRA_VARIABLES + 1) * sizeof(char *));

    size_t extra_count = 0;
    while (extra_count < MAX_EXTRA_VARIABLES && (environment[extra_count] = va_arg(extras, char *)))
        extra_count++;
    size_t count = extra_count;
    for (size_t i = 0; i < inherited; i++)
        if (!is_overridden(environ[i], environment, extra_count))
            environment[count++] = environ[i];
    return environment;
}

/* Copies the command line up to the program's name, and returns the count. A loader and its flags may come first. */
static size_t own_command(const char **words)
{
    size_t count = 0;
    int descriptor = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    REQUIRE(descriptor >= 0);
    char *line = host_buffer(LONGEST_COMMAND + 1);
    ssize_t size = read(descriptor, line, LONGEST_COMMAND);
    close(descriptor);
    REQUIRE(size > 0);
    line[size] = '\0';

    for (size_t at = 0; line[at] && count < MAX_LOADER_WORDS && strcmp(line + at, program_invocation_name) != 0;
         at += strlen(line + at) + 1)
        words[count++] = line + at;
    words[count] = program_invocation_name;
    return count + 1;
}

struct child *child_start(const char *name, ...)
{
    va_list extras;
    va_start(extras, name);
    char **environment = environment_with(extras);
    va_end(extras);

    struct child *child = host_buffer(sizeof(*child));
    int ends[2];
    child->name = name;
    child->output = memfd_create("child output", MFD_CLOEXEC);
    REQUIRE(child->output >= 0 && fcntl(child->output, F_SETFL, O_APPEND) == 0);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    child->channel = ends[0];

    const char *own[] = {"--differences", differences_folder, "--child", name, case_current()->name, NULL};
    const char *arguments[MAX_LOADER_WORDS + 1 + COUNT_OF(own)];
    memcpy((void *)(arguments + own_command(arguments)), (const void *)own, sizeof(own));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, child->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, child->output, STDERR_FILENO);
    int error = posix_spawn(&child->pid, "/proc/self/exe", &actions, NULL, (char *const *)arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    REQUIRE(error == 0);
    return child;
}

const char *child_finish(struct child *child)
{
    int status = 0;
    close(child->channel);
    case_note_step(__FILE__, __LINE__, "waiting for a child");
    REQUIRE(waitpid(child->pid, &status, 0) == child->pid);
    char *output = read_descriptor(child->output, NULL);
    close(child->output);
    at_case_end(free, output);

    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_KNOWN) {
        case_count_known();
    } else if (status != 0) {
        fputs(output, stderr);
        case_fail("child %s ended with %s %d", child->name, WIFSIGNALED(status) ? "signal" : "status",
                  WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    }
    return output;
}

static void abandon_child(struct child *child)
{
    child_finish(child);
    case_fail("child %s left before it was done", child->name);
    case_abandon();
}

void child_send(struct child *child, const void *data, size_t bytes)
{
    if (send(child->channel, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes)
        return;
    abandon_child(child);
}

void child_receive(struct child *child, void *data, size_t bytes)
{
    case_note_step(__FILE__, __LINE__, "waiting to hear from a child");
    if (recv(child->channel, data, bytes, MSG_WAITALL) == (ssize_t)bytes)
        return;
    abandon_child(child);
}

void parent_send(const void *data, size_t bytes)
{
    REQUIRE(send(STDIN_FILENO, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes);
}

void parent_receive(void *data, size_t bytes)
{
    REQUIRE(recv(STDIN_FILENO, data, bytes, MSG_WAITALL) == (ssize_t)bytes);
}
