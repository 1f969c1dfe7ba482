#include "checker/report/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "checker/report/support.h"
#include "common/demangle.h"

#define ANONYMOUS "(anonymous namespace)"

const char *name_readable(const char *name)
{
    static struct hash_map names;
    void **known = hash_map_slot(&names, hash_text(0, name));

    if (!*known)
        *known = demangle(name);
    if (!*known)
        *known = report_need(strdup(name));
    return *known;
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || (unsigned char)letter >= 0x80;
}

/* The length of "operator" and its symbol at `text` within `name`, whose brackets are not a pair. Else 0. */
static size_t operator_length(const char *name, const char *text)
{
    size_t word = strlen("operator");

    if (strncmp(text, "operator", word) != 0 || (text > name && is_in_word(text[-1])))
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
        size_t verbatim =
            strncmp(at, ANONYMOUS, strlen(ANONYMOUS)) == 0 ? strlen(ANONYMOUS) : operator_length(readable, at);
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
