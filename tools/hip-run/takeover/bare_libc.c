/*
 * The few functions of the C library that the auditor uses. The loader would give an auditor a second copy of the real
 * one, which slows the start of every process, and leaves Valgrind unable to follow the program's copy.
 *
 * There is no errno: a system call that fails gives -1, or MAP_FAILED. Names in parentheses are macros in newer
 * headers.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc uses reserved names. */
char **environ;
char *program_invocation_short_name;

/* The loader gives each constructor the arguments of main(). */
__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
    environ = environment;
    program_invocation_short_name = basename(count > 0 ? arguments[0] : "");
}

static long call_kernel(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number < 0 && number > -4096 ? -1 : number;
}

#define CALL(name, a, b, c) call_kernel(SYS_##name, (long)(a), (long)(b), (long)(c), 0, 0, 0)

/* This open() ignores its mode, and creates files that only their owner can read. */
int open(const char *path, int flags, ...)
{
    return (int)CALL(open, path, flags, 0600);
}

int close(int descriptor)
{
    return (int)CALL(close, descriptor, 0, 0);
}

ssize_t read(int descriptor, void *bytes, size_t size)
{
    return CALL(read, descriptor, bytes, size);
}

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    return CALL(write, descriptor, bytes, size);
}

ssize_t getdents64(int descriptor, void *entries, size_t size)
{
    return CALL(getdents64, descriptor, entries, size);
}

int stat(const char *restrict path, struct stat *restrict status)
{
    return (int)CALL(newfstatat, AT_FDCWD, path, status);
}

int access(const char *path, int mode)
{
    return (int)CALL(faccessat, AT_FDCWD, path, mode);
}

ssize_t readlink(const char *restrict path, char *restrict out, size_t size)
{
    return CALL(readlink, path, out, size);
}

char *getcwd(char *out, size_t size)
{
    return CALL(getcwd, out, size, 0) < 0 ? NULL : out;
}

int execve(const char *path, char *const arguments[], char *const environment[])
{
    return (int)CALL(execve, path, arguments, environment);
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    return (void *)call_kernel(SYS_mmap, (long)address, (long)size, protection, flags, descriptor, offset);
}

int munmap(void *address, size_t size)
{
    return (int)CALL(munmap, address, size, 0);
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

void *(memchr)(const void *bytes, int byte, size_t size)
{
    for (const char *at = bytes; size > 0; size--, at++)
        if (*at == (char)byte)
            return (void *)at;
    return NULL;
}

size_t strspn(const char *text, const char *wanted)
{
    size_t length = 0;
    while (text[length] && strchr(wanted, text[length]))
        length++;
    return length;
}

size_t strcspn(const char *text, const char *unwanted)
{
    size_t length = 0;
    while (!strchr(unwanted, text[length]))
        length++;
    return length;
}

size_t strlen(const char *text)
{
    return strchr(text, '\0') - text;
}

char *(strchr)(const char *text, int byte)
{
    while (*text && *text != (char)byte)
        text++;
    return *text == (char)byte ? (char *)text : NULL;
}

int strncmp(const char *first, const char *second, size_t size)
{
    for (; size > 0 && *first && *first == *second; size--, first++)
        second++;
    return size ? (unsigned char)*first - (unsigned char)*second : 0;
}

int strcmp(const char *first, const char *second)
{
    return strncmp(first, second, SIZE_MAX);
}

char *(strstr)(const char *text, const char *wanted)
{
    for (size_t length = strlen(wanted); strncmp(text, wanted, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

char *basename(const char *path)
{
    for (const char *slash; (slash = strchr(path, '/'));)
        path = slash + 1;
    return (char *)path;
}

char *getenv(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

/* This strtoul() reads decimal digits, whatever the base. */
unsigned long strtoul(const char *restrict text, char **restrict rest, int base)
{
    unsigned long number = 0;

    (void)base;
    for (; *text >= '0' && *text <= '9'; text++)
        number = number * 10 + (unsigned long)(*text - '0');
    if (rest)
        *rest = (char *)text;
    return number;
}

/* Writes backwards from `end`, and gives the first digit. */
static const char *decimal(char *end, size_t number)
{
    *--end = '\0';
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

/* This vsnprintf() knows only %s, %.*s and %zu. */
int vsnprintf(char *restrict out, size_t size, const char *restrict format, va_list arguments)
{
    size_t length = 0;

    for (; *format; format++) {
        char digits[24];
        const char *text = format;
        size_t most = *format == '%' ? SIZE_MAX : 1;

        if (strncmp(format, "%.*s", 4) == 0)
            most = (size_t)va_arg(arguments, int);
        if (*format == '%') {
            format += strcspn(format, "su");
            text = *format == 's' ? va_arg(arguments, const char *)
                                  : decimal(digits + sizeof(digits), va_arg(arguments, size_t));
        }
        for (; most > 0 && *text; most--, text++, length++)
            if (length + 1 < size)
                out[length] = *text;
    }
    if (size)
        out[length < size ? length : size - 1] = '\0';
    return (int)length;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
