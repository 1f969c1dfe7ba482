#include "hip-run/takeover/paths.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hip-run/takeover/elf_file.h"

bool path_format(char out[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(out, PATH_MAX, format, arguments);
    va_end(arguments);
    return length >= 0 && length < PATH_MAX;
}

static bool append(char out[PATH_MAX], const char *text, size_t length)
{
    size_t used = strlen(out);
    if (length >= PATH_MAX - used)
        return false;
    memcpy(out + used, text, length);
    out[used + length] = '\0';
    return true;
}

bool path_folder(char out[PATH_MAX], const char *file)
{
    out[0] = '\0';
    if (file[0] != '/' && (!getcwd(out, PATH_MAX) || !append(out, "/", 1)))
        return false;
    if (!append(out, file, strlen(file)))
        return false;
    basename(out)[-1] = '\0';
    return true;
}

bool path_resolve(char out[PATH_MAX], const char *path)
{
    char link[PATH_MAX];
    int descriptor = open(path, O_PATH | O_CLOEXEC);
    if (descriptor < 0)
        return false;

    ssize_t length = path_format(link, "/proc/self/fd/%zu", (size_t)descriptor) ? readlink(link, out, PATH_MAX) : -1;
    close(descriptor);
    if (length < 0 || length == PATH_MAX)
        return false;
    out[length] = '\0';
    return true;
}

bool path_expand(char out[PATH_MAX], const char *text, size_t length, const char *origin)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};

    for (size_t i = 0; i < sizeof(spellings) / sizeof(*spellings); i++) {
        size_t skipped = strlen(spellings[i]);
        if (length >= skipped && strncmp(text, spellings[i], skipped) == 0)
            return path_format(out, "%s%.*s", origin, (int)(length - skipped), text + skipped);
    }
    return path_format(out, "%.*s", (int)length, text);
}

bool path_search(char out[PATH_MAX], const char *list, const char *origin, const char *name)
{
    for (size_t length; list && *list; list += length + (list[length] != '\0')) {
        struct elf_file file;
        length = strcspn(list, ":");
        if (length && path_expand(out, list, length, origin) && append(out, "/", 1) &&
            append(out, name, strlen(name)) && elf_file_open(&file, out)) {
            elf_file_close(&file);
            return true;
        }
    }
    return false;
}

bool path_same_file(const char *first, const char *second)
{
    struct stat one, other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}
