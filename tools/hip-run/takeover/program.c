#include "hip-run/takeover/program.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "hip-run/takeover/paths.h"

static bool is_program(const char *path)
{
    struct stat status;
    return fstatat(AT_FDCWD, path, &status, 0) == 0 && S_ISREG(status.st_mode) &&
           faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0;
}

bool program_find(char path[PATH_MAX], const char *name)
{
    if (strchr(name, '/'))
        return path_format(path, "%s", name) && is_program(path);

    const char *list = getenv("PATH");
    for (list = list ? list : "/bin:/usr/bin";; list++) {
        int length = (int)strcspn(list, ":");
        if (path_format(path, "%.*s%s%s", length, list, length ? "/" : "./", name) && is_program(path))
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

static const char *rights_of_file(const char *path)
{
    struct stat status;

    if (fstatat(AT_FDCWD, path, &status, 0) != 0)
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "it is set-user-ID";
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
        return "it is set-group-ID";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "it has file capabilities";
    return NULL;
}

const char *program_gains_rights(const char *path)
{
    struct statvfs mount;
    const char *rights = rights_of_file(path);

    /* In either case the kernel ignores what the file asks for. */
    if (rights &&
        (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 || (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID))))
        return NULL;
    return rights;
}
