#include "codeobj/error.h"

#include <stdarg.h>
#include <stdio.h>

void co_error_set(struct co_error *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(error->text, sizeof(error->text), format, arguments);
    va_end(arguments);

    for (char *character = error->text; *character; character++)
        if (*character < ' ' || *character > '~')
            *character = '?';
}
