#include "common/demangle.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* Of libiberty, whose header lies in another folder on each distribution. It allocates nothing, so it may be left. */
int cplus_demangle_v3_callback(const char *name, int options, void (*take)(const char *, size_t, void *),
                               void *context);
#define WITH_PARAMETERS 1

struct output {
    jmp_buf give_up;
    char *text;
    size_t length;
};

static void append(const char *piece, size_t length, void *context)
{
    struct output *output = context;
    size_t total = output->length + length;
    char *grown = total <= DEMANGLED_MAX_BYTES ? realloc(output->text, total + 1) : NULL;

    if (!grown)
        longjmp(output->give_up, 1);
    memcpy(grown + output->length, piece, length);
    grown[total] = '\0';
    output->text = grown;
    output->length = total;
}

static int write_name(const char *name, struct output *output)
{
    if (setjmp(output->give_up))
        return 0;
    return cplus_demangle_v3_callback(name, WITH_PARAMETERS, append, output);
}

char *demangle(const char *name)
{
    struct output output = {.text = NULL};

    if (write_name(name, &output))
        return output.text;
    free(output.text);
    return NULL;
}
