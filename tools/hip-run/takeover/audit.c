/*
 * The auditor's entry points (see audit.h). The loader calls them one at a time, under its lock. Their C library is
 * bare_libc.c.
 */
#include "hip-run/takeover/audit.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hip-run/takeover/dropins.h"
#include "hip-run/takeover/elf_file.h"
#include "hip-run/takeover/escape.h"
#include "hip-run/takeover/names.h"
#include "hip-run/takeover/own_rocm.h"
#include "hip-run/takeover/paths.h"
#include "hip-run/takeover/static_tls.h"
#include "util/timeline_format.h"

#define EXPORT __attribute__((visibility("default")))

/* The library that the loader is looking for now. */
static struct {
    const char *name;
    bool keep;                /* the caller wants AMD's runtime itself */
    bool by_own_path;         /* it gave a path in our folder */
    const char *known_answer; /* a library that is loaded already, under another name */
    enum dropin dropin;       /* what was given in its place */
    char displaced[PATH_MAX]; /* or "" */
    bool displaced_by_run_path;
} search = {.dropin = DROPIN_NONE};

static bool started;
static const char *escape_mark;
static enum dropin first_dropin = DROPIN_NONE;
static const struct link_map *rocr;

static char scratch[PATH_MAX];

/*
 * The answer that makes the loader try its next folder: a path that does not exist. After NULL, a stale errno would
 * decide whether it goes on.
 */
#define SKIP ""

/* The loader starts each cookie as the address of its library's link_map, and we leave it so. */
static struct link_map *map_of(const uintptr_t *cookie)
{
    return *(struct link_map *const *)cookie;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/*
 * Notes that a drop-in takes the place of the file at `path`, and gives the drop-in's path. NULL if the file is no HIP
 * runtime of others, or has an ABI that libhip lacks.
 */
static const char *displace(const char *path, struct runtime_file runtime, bool by_run_path)
{
    if (runtime.kind != RUNTIME_OF_OTHERS || runtime.dropin == DROPIN_NONE ||
        !path_format(search.displaced, "%s", path))
        return NULL;
    search.dropin = runtime.dropin;
    search.displaced_by_run_path = by_run_path;
    return dropin_path(runtime.dropin);
}

/*
 * Answers when the loader's folders have no HIP runtime of that name. A ROCm may still be where programs look by
 * themselves, and then decides the ABI.
 */
static const char *last_resort(void)
{
    const char *roots[] = {getenv("HIP_PATH"), getenv("ROCM_PATH"), "/opt/rocm"};

    for (size_t i = 0; i < sizeof(roots) / sizeof(*roots); i++) {
        const char *answer = roots[i] && path_format(scratch, "%s/lib/%s", roots[i], search.name)
                                 ? displace(scratch, runtime_file_identify(scratch), false)
                                 : NULL;
        if (answer)
            return answer;
    }
    if (library_major_version(search.name))
        search.dropin = dropin_for_name(search.name);
    else if (first_dropin != DROPIN_NONE)
        search.dropin = first_dropin;
    else if (path_format(scratch, "%s/" HIP_STEM ".so", dropins_folder()))
        search.dropin = runtime_file_identify(scratch).dropin;
    return search.dropin == DROPIN_NONE ? SKIP : dropin_path(search.dropin);
}

/* Answers for a path that the loader is about to try in its search for a bare name. */
static const char *answer_candidate(const char *path, unsigned stage)
{
    if (search.known_answer)
        return search.known_answer;
    if (search.keep)
        return path;

    struct runtime_file runtime = runtime_file_identify(path);
    /* The search goes on past libhip's own files, to learn what the program would have loaded. */
    if (runtime.kind == RUNTIME_OF_LIBHIP)
        return SKIP;

    /*
     * A program that opens libhip's libamdhip64.so by its path expects today's layouts, so an old HIP of the
     * distribution does not decide the ABI.
     */
    bool too_old = search.by_own_path && stage != LA_SER_LIBPATH && runtime.dropin < DROPIN_6;
    if (runtime.kind == RUNTIME_OF_OTHERS && !too_old) {
        const char *answer = displace(path, runtime, stage == LA_SER_RUNPATH);
        return answer ? answer : path;
    }

    /* The system's folders come last, and ld.so.cache has answered for the libraries in them. */
    if (stage == LA_SER_DEFAULT && library_has_stem(search.name, HIP_STEM))
        return last_resort();
    return too_old ? SKIP : path;
}

static bool expand_origin(char out[PATH_MAX], const char *path, const struct link_map *requester)
{
    static char origin[PATH_MAX];

    if (path[0] != '$')
        return path_format(out, "%s", path);
    bool named = requester->l_name[0] ? path_format(out, "%s", requester->l_name) : path_resolve(out, "/proc/self/exe");
    return named && path_folder(origin, out) && path_expand(out, path, strlen(path), origin);
}

static bool is_in_own_folder(const char *path)
{
    static char own[PATH_MAX];
    return path_format(own, "%s/%s", dropins_folder(), basename(path)) && path_same_file(path, own);
}

static const char *answer_path(const char *path, const struct link_map *requester)
{
    if (search.keep || !expand_origin(scratch, path, requester))
        return path;

    /*
     * A program that walks LD_LIBRARY_PATH by itself stops at our folder, so the search for its ROCm is still to do.
     * A path to one of the two drop-ins of soname 5 has chosen between them.
     */
    if (library_has_stem(path, HIP_STEM) && library_major_version(path) != 5 && is_in_own_folder(scratch)) {
        search.by_own_path = true;
        return search.name = basename(path);
    }

    /* A program that asks dladdr() where HIP is looks for the rest of its ROCm in our folder. */
    if (own_rocm_folder() && starts_with(path, dropins_folder()) && path[strlen(dropins_folder())] == '/' &&
        access(path, F_OK) != 0 && path_format(scratch, "%s%s", own_rocm_folder(), path + strlen(dropins_folder())))
        path = scratch;

    const char *answer = displace(scratch, runtime_file_identify(scratch), false);
    return answer ? answer : path;
}

static const char *answer_core(const char *name)
{
    if (library_has_stem(name, HIPRTC_STEM))
        return own_rocm_hiprtc();
    if (!library_has_stem(name, ROCR_STEM))
        return own_rocm_private_copy(name);
    if (!rocr)
        return own_rocm_rocr();
    /* The loader needs the name that was asked for to check versions, and keeps it only for an answer in a search. */
    search.known_answer = rocr->l_name;
    return NULL;
}

/* Answers for a name as dlopen() or DT_NEEDED gives it. The loader asks only if no loaded library has that name. */
static const char *answer_request(const char *name, const struct link_map *requester)
{
    bool from_core = library_has_stem(requester->l_name, CORE_STEM);

    search.name = name;
    search.keep = from_core || starts_with(name, AUDITOR_KEEP_PREFIX);
    search.by_own_path = false;
    search.known_answer = NULL;
    search.dropin = DROPIN_NONE;
    search.displaced[0] = '\0';

    if (strchr(name, '/'))
        return answer_path(name, requester);
    /* To the loader, the $ORIGIN of a drop-in may be the folder of the file that it displaced. */
    if (names_is_stand_in(requester) && library_has_stem(name, CORE_STEM))
        return dropins_core();

    const char *answer = from_core ? answer_core(name) : own_rocm_brought_in(name);
    return answer ? answer : name;
}

EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    if (flag == LA_SER_ORIG)
        return (char *)answer_request(name, map_of(cookie));
    return (char *)answer_candidate(name, flag);
}

/*
 * Whether the library just loaded is the drop-in that the last search chose. That search may be stale: its answer may
 * have led to no load, and dlmopen() of a path starts no search.
 */
static bool is_the_dropin(const struct link_map *map)
{
    struct elf_file file;
    if (search.dropin == DROPIN_NONE || !elf_file_open(&file, dropin_path(search.dropin)))
        return false;
    const Elf64_Phdr *dynamic = elf_file_segment(&file, PT_DYNAMIC);
    bool same = dynamic && dynamic->p_vaddr == (uintptr_t)map->l_ld - map->l_addr;
    elf_file_close(&file);
    return same;
}

/*
 * Reports a process that cannot open the timeline's working file, which it reaches through hip-run's folder in /proc.
 */
static void check_timeline(void)
{
    const char *timeline = getenv(TIMELINE_VARIABLE);
    if (escape_mark && timeline && *timeline && access(timeline, W_OK) != 0)
        escape_report(escape_mark, "%s cannot be traced: it must have hip-run's user and PID namespace",
                      program_invocation_short_name);
}

static void dropin_opened(struct link_map *map)
{
    names_dropin_opened(map, dropin_path(search.dropin), search.displaced);
    if (search.displaced[0])
        own_rocm_adopt(search.displaced, dropin_soname_version(search.dropin), search.displaced_by_run_path);
    if (first_dropin == DROPIN_NONE)
        first_dropin = search.dropin;
}

static void other_library_opened(const struct link_map *map)
{
    struct runtime_file runtime = runtime_file_identify(map->l_name);

    if (runtime.kind == RUNTIME_OF_OTHERS && !search.keep)
        escape_report(escape_mark, "%s stays on %s: %s", program_invocation_short_name, map->l_name,
                      runtime.dropin == DROPIN_NONE ? "libhip has the ABIs of HIP 5, 6 and 7, and this file has another"
                                                    : "the loader offers no way to replace a path given to dlmopen()");
    if (runtime.kind == RUNTIME_OF_LIBHIP && first_dropin == DROPIN_NONE)
        first_dropin = runtime.dropin;
    if (library_has_stem(map->l_name, CORE_STEM))
        check_timeline();
    names_other_opened(map);
    if (!rocr && library_has_stem(map->l_name, ROCR_STEM))
        rocr = map;
}

EXPORT unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)lmid;
    (void)cookie;
    if (is_the_dropin(map))
        dropin_opened(map);
    else
        other_library_opened(map);
    search.dropin = DROPIN_NONE;
    search.keep = false;

    if (!started)
        static_tls_make_room(map->l_name);
    return 0;
}

EXPORT unsigned la_objclose(uintptr_t *cookie)
{
    struct link_map *map = map_of(cookie);

    names_closed(map);
    if (map == rocr)
        rocr = NULL;
    return 0;
}

EXPORT void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    started = started || flag == LA_ACT_CONSISTENT;
}

/*
 * Version 1 of the audit interface has all that is used here. Returning 0 makes the loader go on without the auditor.
 */
EXPORT unsigned la_version(unsigned version)
{
    (void)version;
    escape_mark = getenv(ESCAPE_VARIABLE);
    own_rocm_start();
    if (dropins_start())
        return 1;
    escape_report(escape_mark, "%s is not on libhip: " CORE_STEM ".so is missing from beside " AUDITOR_FILE,
                  program_invocation_short_name);
    return 0;
}
