#include "checker/report/names.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "checker/report/support.h"

#define ANONYMOUS "(anonymous namespace)"

typedef char *demangle_function(const char *name, char *buffer, size_t *length, int *status);
static demangle_function *_Atomic demangler;

/*
 * ROCr brings a C++ runtime with it. Linking to one would load the system's first, which may be too old for the
 * program's ROCm. The search cannot wait for the first report: dlopen() needs the loader's lock, which the program may
 * hold while it waits for a kernel.
 */
void names_find_demangler(void)
{
    void *library = demangler ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);

    if (library)
        demangler = (demangle_function *)dlsym(library, "__cxa_demangle");
}

const char *name_readable(const char *name)
{
    static struct hash_map names;
    demangle_function *demangle = demangler;
    void **known = hash_map_slot(&names, hash_text(demangle != NULL, name));

    if (!*known && demangle && strncmp(name, "_Z", 2) == 0)
        *known = demangle(name, NULL, NULL, NULL);
    if (!*known)
        *known = report_need(strdup(name));
    return *known;
}

/* The length of "operator" and its symbol at the start of `text`, whose brackets are not a pair. Else 0. */
static size_t operator_length(const char *text)
{
    size_t word = strlen("operator");

    if (strncmp(text, "operator", word) != 0)
        return 0;
    return word + (strncmp(text + word, "()", 2) == 0 ? 2 : strspn(text + word, "<>=-"));
}

char *name_short(const char *readable, bool with_template_arguments)
{
    char *result = report_need(malloc(strlen(readable) + 1));
    size_t length = 0;
    unsigned depth = 0;        /* of brackets */
    bool keeps_inside = false; /* of the outermost open bracket */
    bool past_parameters = false;

    for (const char *at = readable; *at;) {
        size_t verbatim = strncmp(at, ANONYMOUS, strlen(ANONYMOUS)) == 0 ? strlen(ANONYMOUS) : operator_length(at);
        if (verbatim && depth == 0) {
            memcpy(result + length, at, verbatim);
            length += verbatim;
            at += verbatim;
            continue;
        }

        char letter = *at++;
        if ((letter == '<' || letter == '(') && depth++ == 0) {
            keeps_inside = letter == '<' && with_template_arguments;
            past_parameters |= letter == '(';
        }
        if (depth > 0) {
            if (keeps_inside)
                result[length++] = letter;
            depth -= letter == '>' || letter == ')';
        } else if (letter != ' ') {
            result[length++] = letter;
        } else if (past_parameters) {
            at += strcspn(at, ":"); /* skips "const" and "[clone .cold]" */
        } else if (*at != '<') {
            length = 0; /* what came before was the return type */
        }
    }
    result[length] = '\0';
    return result;
}

const char *name_without_scope(const char *name)
{
    for (unsigned depth = 0; *name; name++) {
        if (depth == 0 && name[0] == ':' && name[1] == ':')
            return name + 2;
        depth += (*name == '<') - (*name == '>' && depth > 0);
    }
    return NULL;
}
