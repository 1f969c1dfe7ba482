/* launcher FUNCTION PROGRAM ARGUMENT: clears its environment, and starts the program through that function of libc. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int wait_for(int error, const pid_t *child)
{
    int status = 1;
    return error || waitpid(*child, &status, 0) < 0 || status;
}

/* Each of these returns only if it fails. */
static void replace_process(const char *function, char **words, char **environment)
{
    if (strcmp(function, "execve") == 0)
        execve(words[0], words, environment);
    if (strcmp(function, "execvpe") == 0)
        execvpe(words[0], words, environment);
    if (strcmp(function, "fexecve") == 0)
        fexecve(open(words[0], O_RDONLY | O_CLOEXEC), words, environment);
    if (strcmp(function, "execveat") == 0)
        execveat(AT_FDCWD, words[0], words, environment, 0);
    if (strcmp(function, "execle") == 0)
        execle(words[0], words[0], words[1], NULL, environment);
    if (strcmp(function, "execv") == 0)
        execv(words[0], words);
    if (strcmp(function, "execvp") == 0)
        execvp(words[0], words);
    if (strcmp(function, "execl") == 0)
        execl(words[0], words[0], words[1], NULL);
    if (strcmp(function, "execlp") == 0)
        execlp(words[0], words[0], words[1], NULL);
}

int main(int argc, char **argv)
{
    char *environment[] = {"OWN=1", NULL};
    char command[8192];
    pid_t child = 0;

    if (argc != 4)
        return 2;
    clearenv();
    putenv(environment[0]);
    snprintf(command, sizeof(command), "'%s' '%s'", argv[2], argv[3]);

    if (strcmp(argv[1], "posix_spawn") == 0)
        return wait_for(posix_spawn(&child, argv[2], NULL, NULL, argv + 2, environment), &child);
    if (strcmp(argv[1], "posix_spawnp") == 0)
        return wait_for(posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environment), &child);
    if (strcmp(argv[1], "system") == 0)
        return system(command) != 0;
    if (strcmp(argv[1], "popen") == 0)
        return pclose(popen(command, "w")) != 0;
    replace_process(argv[1], argv + 2, environment);
    return 1;
}
