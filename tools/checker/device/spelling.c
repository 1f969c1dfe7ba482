#include "checker/device/spelling.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "checker/device/source_text.h"
#include "checker/report/device_code.h"
#include "checker/report/names.h"
#include "checker/report/source.h"
#include "checker/report/support.h"

/* A step on the way to SPELLING_NO_RELEASE and SPELLING_NO_FENCES. */
#define IS_RELAXED 0x10000

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ATOMIC_BUILTINS "__hip_atomic_", "__atomic_", "__scoped_atomic_", "__c11_atomic_", "__opencl_atomic_"
/* A fence that only releases is a wait, which the compiler leaves out where it has waited already. */
#define TRACELESS_FENCES "amdgcn_fence", "thread_fence", "atomic_fence", "waitcnt", "wait_storecnt"

static bool has_any(const char *text, const char *const *words)
{
    while (*words && !strcasestr(text, *words))
        words++;
    return *words != NULL;
}

static bool is_named(const struct frame *frame, const char *pattern)
{
    char *name = frame->function ? name_short(frame->function, false) : NULL;
    bool matches = name && fnmatch(pattern, name, FNM_EXTMATCH) == 0;

    free(name);
    return matches;
}

static struct source_text *own_text(const struct frame *frame)
{
    return frame && !frame_is_in_system_header(frame) ? source_text_of(frame) : NULL;
}

/* ---- Calls and statements ---- */

static const char *skip_blanks(const char *code)
{
    return code + strspn(code, " \t\r\n");
}

/* The end of the word at `code`, and of its arguments if it is called. */
static const char *end_of_call(const char *code)
{
    const char *at = skip_blanks(code + source_word_length(code));
    int depth = 0;

    if (at == code || *at != '(')
        return code + source_word_length(code);
    do {
        depth += (*at == '(') - (*at == ')');
    } while (*++at && depth > 0);
    return at;
}

/* Where the code before `at` ends, without blanks. */
static const char *back_over_blanks(const char *start, const char *at)
{
    while (at > start && isspace((unsigned char)at[-1]))
        at--;
    return at;
}

static bool ends_with(const char *start, const char *end, const char *word)
{
    return (size_t)(end - start) >= strlen(word) && strncmp(end - strlen(word), word, strlen(word)) == 0;
}

/* The bracket that is open at `at`, or `start`. */
static const char *back_to_opening(const char *start, const char *at, const char pair[2])
{
    for (int depth = 1; at > start && depth > 0;) {
        at--;
        depth += (*at == pair[1]) - (*at == pair[0]);
    }
    return at;
}

/* Whether the code before `at` ends like `if (...)`. */
static bool follows_condition(const char *start, const char *at)
{
    const char *end = back_over_blanks(start, at);
    if (!ends_with(start, end, ")"))
        return false;

    end = back_over_blanks(start, back_to_opening(start, end - 1, "()"));
    for (const char *const *word = WORDS("if", "constexpr", "for", "while", "switch"); *word; word++)
        if (ends_with(start, end, *word) &&
            (end - strlen(*word) == start || !source_word_length(end - strlen(*word) - 1)))
            return true;
    return false;
}

static bool starts_statement(const char *start, const char *code)
{
    const char *end = back_over_blanks(start, code);

    return end == start || strchr(";{}", end[-1]) || ends_with(start, end, "else") || ends_with(start, end, "(void)") ||
           follows_condition(start, code);
}

/* A compare-exchange also gives a result through its argument, and a macro may do anything with it. */
static bool drops_result(const struct frame *caller)
{
    struct source_text *text = own_text(caller);
    const char *code = text ? source_text_at(text, caller) : NULL;
    if (!code)
        return false;

    char *name = report_format("%.*s", (int)source_word_length(code), code);
    bool is_atomic = fnmatch("@(atomic[A-Z]*|__*atomic_@(fetch|exchange)*)", name, FNM_EXTMATCH) == 0;
    free(name);
    return is_atomic && *skip_blanks(end_of_call(code)) == ';' && starts_statement(source_text_code(text), code);
}

/* ---- Accesses ---- */

/* `call` has the definitions of its macros. Where it names two orders or scopes, the stronger one counts. */
static unsigned read_builtin(const char *call)
{
    bool is_relaxed = has_any(call, WORDS("relaxed")) && !has_any(call, WORDS("?", "release", "acq", "seq_cst"));
    bool is_narrow = has_any(call, WORDS("scope_workgroup", "scope_wrkgrp", "scope_wavefront", "scope_wvfrnt")) &&
                     !has_any(call, WORDS("?", "scope_agent", "scope_device", "scope_system"));

    return SPELLING_ATOMIC | (is_relaxed ? IS_RELAXED : 0) | (is_narrow ? SPELLING_BLOCK_SCOPE : 0);
}

static unsigned read_code(struct source_text *text, const char *code)
{
    size_t length = source_word_length(code);
    char *name = source_text_with_macros(text, code, length);
    char *call = source_text_with_macros(text, code, end_of_call(code) - code);
    bool may_be_unknown_macro = length > 0 && !source_text_is_complete(text);
    bool is_assembly = strcmp(name, "asm") == 0 || strncmp(name, "__asm", strlen("__asm")) == 0;
    unsigned spelling = 0;

    if (strstr(name, "atomic_") && has_any(name, WORDS(ATOMIC_BUILTINS)) && strchr(call, '('))
        spelling = read_builtin(call);
    else if (strlen(call) == length && !may_be_unknown_macro && !is_assembly)
        spelling = SPELLING_PLAIN;
    free(name);
    free(call);
    return spelling;
}

static unsigned read_access(const struct stack *stack)
{
    const struct frame *innermost = &stack->frames[0];
    size_t count = 0; /* Of the frames in headers of the system. */

    while (count < stack->count && frame_is_in_system_header(&stack->frames[count]))
        count++;
    unsigned dropped = count < stack->count && drops_result(&stack->frames[count]) ? SPELLING_DROPS_RESULT : 0;

    /* HIP's own atomics are all relaxed. */
    if (count > 0 && is_named(&stack->frames[count - 1], "@(atomic|safeAtomic|unsafeAtomic)[A-Z]*"))
        return SPELLING_ATOMIC | IS_RELAXED | dropped |
               (is_named(&stack->frames[count - 1], "*_block") ? SPELLING_BLOCK_SCOPE : 0);

    struct source_text *text = source_text_of(innermost);
    const char *code = text ? source_text_at(text, innermost) : NULL;
    unsigned spelling = code ? read_code(text, code) : 0;
    if (!spelling && is_named(innermost, "*atomic@(_|*::)@(load|store)?(_*)"))
        spelling = SPELLING_ATOMIC;
    if (!spelling && text && !code && count == 0)
        return (source_text_has(text, WORDS("_atomic_load")) ? SPELLING_MERGED_LOAD : 0) |
               (source_text_has(text, WORDS("_atomic_store")) ? SPELLING_MERGED_STORE : 0);
    /* What the system's headers do with operators, they do with care. */
    return count > 0 ? spelling & SPELLING_ATOMIC : spelling | dropped;
}

/* True too where a file is not at hand. */
static bool may_have(const struct stack *stack, const char *const *words)
{
    if (frame_is_in_system_header(stack_own_frame(stack)))
        return true;
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count; frame++)
        if (!frame_is_in_system_header(frame) &&
            (!own_text(frame) || !source_text_is_complete(own_text(frame)) || source_text_has(own_text(frame), words)))
            return true;
    return false;
}

static unsigned read_site(uint64_t pc, uint64_t kernel_entry)
{
    struct stack stack = {.count = 0};

    device_code_add_frames(pc, &stack);
    if (stack.count == 0 || !stack.frames[0].file)
        return 0;

    unsigned spelling = read_access(&stack);
    device_code_add_frames(kernel_entry, &stack);
    if (own_text(stack_own_frame(&stack)))
        spelling |= SPELLING_HAS_SOURCE;
    if ((spelling & (IS_RELAXED | SPELLING_PLAIN | SPELLING_BLOCK_SCOPE)) && !may_have(&stack, WORDS(TRACELESS_FENCES)))
        spelling |= SPELLING_NO_RELEASE;
    if ((spelling & IS_RELAXED) && !may_have(&stack, WORDS(TRACELESS_FENCES, "threadfence")))
        spelling |= SPELLING_NO_FENCES;
    return spelling & ~IS_RELAXED;
}

unsigned spelling_look_up(struct sites *sites, unsigned site, uint64_t pc)
{
    report_lock();
    unsigned spelling = SPELLING_IS_LOOKED_UP | (site == UNKNOWN_SITE ? 0 : read_site(pc, sites->entry));
    report_unlock();

    if (spelling & SPELLING_BLOCK_SCOPE)
        sites->has_block_scope = true;
    atomic_store_explicit(&sites->entries[site].spelling, spelling, memory_order_relaxed);
    return spelling;
}

/* ---- Barriers ---- */

static bool has_whole_word(const char *code, const char *const *words)
{
    for (size_t length = 0; *code; code += larger(length, 1)) {
        length = source_word_length(code);
        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && strncmp(code, *word, length) == 0)
                return true;
    }
    return false;
}

/* Where the statement or declaration starts whose block opens at `brace`. */
static const char *start_of_head(const char *start, const char *brace)
{
    const char *at = brace;

    while (at > start && !strchr(";{}", at[-1]))
        at = at[-1] == ')' ? back_to_opening(start, at - 1, "()") : at - 1;
    return at;
}

static const char *end_of_block(const char *brace)
{
    int depth = 0;

    do {
        depth += (*brace == '{') - (*brace == '}');
    } while (*++brace && depth > 0);
    return brace;
}

/*
 * Gives the offsets of what a function may have run before `place`: from the function's brace to the end of the call
 * there, which may be a macro's, or of the outermost loop around it. False if the function is in doubt.
 *
 * `NAME(...) {` may open a function or use a macro, so the outermost such block counts. If that is a statement, then a
 * macro or an #if hides the function's brace.
 */
static bool find_code_before(struct source_text *text, size_t place, size_t *from, size_t *to)
{
    const char *outline = source_text_outline(text);
    const char *loop = NULL;
    bool is_function = false;

    for (const char *brace = outline + place; (brace = back_to_opening(outline, brace, "{}")) > outline;) {
        const char *start = start_of_head(outline, brace);
        char *head = source_text_with_macros(text, start, brace - start);
        if (has_whole_word(head, WORDS("for", "while", "do")))
            loop = brace;
        if (memchr(start, ')', brace - start)) {
            is_function = loop != brace && !has_whole_word(head, WORDS("if", "else", "switch"));
            *from = brace - outline;
        }
        free(head);
    }
    *to = loop ? (size_t)(end_of_block(loop) - outline) : (size_t)(end_of_call(outline + place) - outline);
    return is_function;
}

static bool may_follow_return(const struct frame *frame)
{
    struct source_text *text = own_text(frame);
    const char *place = text ? source_text_at(text, frame) : NULL;
    if (!place || !source_text_is_complete(text))
        return true;

    const char *code = source_text_code(text);
    size_t from = 0, to = 0;
    if (!find_code_before(text, place - code, &from, &to))
        return true;

    /* An included file may hold a return, and ## may form the name of a macro that does. */
    char *before = source_text_with_macros(text, code + from, to - from);
    bool found = has_any(before, WORDS("return", "endpgm", "##")) || has_whole_word(before, WORDS("include"));
    free(before);
    return found;
}

static struct barrier_spelling read_barrier(const struct isa_location *location)
{
    struct barrier_spelling barrier = {0};
    struct stack stack = {.count = 0};

    device_code_add_frames(location->pc, &stack);
    for (size_t i = 0; i < location->caller_count; i++)
        device_code_add_frames(location->callers[i] - 1, &stack);
    for (const struct frame *frame = stack.frames; frame < stack.frames + stack.count; frame++) {
        if (frame_is_in_system_header(frame)) {
            barrier.is_whole_block |= is_named(frame, "__syncthreads*");
        } else {
            barrier.follows_return |= may_follow_return(frame);
            barrier.identity = hash_number(hash_number(barrier.identity, frame->line), frame->column);
        }
    }
    barrier.is_whole_block &= own_text(stack_own_frame(&stack)) != NULL;
    return barrier;
}

struct barrier_spelling spelling_of_barrier(const struct isa_location *location)
{
    static struct hash_map barriers;

    report_lock();
    uint64_t hash = hash_number(device_code_generation(), location->pc);
    for (size_t i = 0; i < location->caller_count; i++)
        hash = hash_number(hash, location->callers[i]);
    struct barrier_spelling **slot = (struct barrier_spelling **)hash_map_slot(&barriers, hash);
    if (!*slot) {
        *slot = new_zeroed(1, sizeof(**slot));
        **slot = read_barrier(location);
    }
    struct barrier_spelling barrier = **slot;
    report_unlock();
    return barrier;
}
