#include "checker/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "checker/code.h"
#include "checker/status.h"

#define MAX_PRINTED_ERRORS 100
#define MAX_PRINTED_LEAKS 20

/* One report, which goes out in one write so that nothing comes between its lines. */
struct text {
    char bytes[16384];
    size_t length;
};

/* What makes two findings the same error. */
struct place {
    enum error_kind kind;
    const char *name;
    uint64_t where;
    const char *rival;
};

static struct place places[MAX_PRINTED_ERRORS];
static size_t place_count;
static uint64_t unprinted_count;
static uint64_t first_own_serial;

/* Names and paths are the program's, and must not reach a terminal as control characters. */
__attribute__((format(printf, 2, 3))) static void add(struct text *text, const char *format, ...)
{
    char *start = text->bytes + text->length;
    size_t room = sizeof(text->bytes) - text->length - 64; /* the rest is for the ends of lines */
    va_list arguments;

    if (text->length + 65 >= sizeof(text->bytes))
        return;
    va_start(arguments, format);
    vsnprintf(start, room, format, arguments);
    va_end(arguments);
    for (; *start; start++, text->length++)
        if ((unsigned char)*start < ' ' || *start == 0x7f)
            *start = '?';
}

static void new_line(struct text *text)
{
    text->bytes[text->length++] = '\n';
    add(text, "    ");
}

static void print(struct text *text)
{
    dprintf(STDERR_FILENO, "hip-check: %.*s\n", (int)text->length, text->bytes);
}

static void add_name(struct text *text, const char *name)
{
    char *demangled = demangle(name);

    add(text, "%.4000s", demangled ? demangled : name);
    free(demangled);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static const char *use_name(enum use use)
{
    static const char *const names[] = {[USE_READ] = "read", [USE_WRITE] = "write", [USE_ATOMIC] = "atomic update"};

    return names[use];
}

static void add_site(struct text *text, const struct host_site *site)
{
    char line[SOURCE_TEXT_SIZE];

    if (site && host_site_describe(site, line))
        add(text, " at %s", line);
}

static void add_stream(struct text *text, int number)
{
    if (number == NULL_STREAM_NUMBER)
        add(text, " on the null stream");
    else if (number == PER_THREAD_STREAM_NUMBER)
        add(text, " on a per-thread stream");
    else
        add(text, " on stream %d", number);
}

static void add_thread(struct text *text, const struct actor *actor)
{
    char line[SOURCE_TEXT_SIZE];

    add(text, "thread (%u,%u,%u)", actor->thread[0], actor->thread[1], actor->thread[2]);
    if (code_source_line(actor->pc, line))
        add(text, ", at %s", line);
    else
        add(text, ", at code offset %#" PRIx64 " (build with -g for source lines)", code_offset(actor->pc));
}

static void add_actor(struct text *text, const struct actor *actor)
{
    new_line(text);
    add(text, actor->is_kernel ? "in kernel " : "in ");
    add_name(text, actor->name);
    if (actor->operation)
        add_stream(text, operation_label(actor->operation->slot, actor->operation->tick)->stream_number);
    add_site(text, actor->site);
    if (actor->is_kernel) {
        new_line(text);
        add(text, "by block (%u,%u,%u), ", actor->block[0], actor->block[1], actor->block[2]);
        add_thread(text, actor);
    }
}

static void add_allocation(struct text *text, const struct allocation *allocation)
{
    static const char *const kinds[] = {
        [ALLOCATION_DEVICE] = "a device allocation",      [ALLOCATION_POOL] = "a pool allocation",
        [ALLOCATION_PINNED] = "a pinned host allocation", [ALLOCATION_MANAGED] = "a managed allocation",
        [ALLOCATION_VARIABLE] = "the device variable ",   [ALLOCATION_REGISTERED] = "registered host memory",
        [ALLOCATION_MAPPED] = "a mapped allocation",
    };

    add(text, "%s", kinds[allocation->kind]);
    if (allocation->kind == ALLOCATION_VARIABLE)
        add_name(text, allocation->name);
    add(text, " of %" PRIu64 " byte%s at %#" PRIx64, allocation->size, plural(allocation->size), allocation->base);
    if (allocation->kind == ALLOCATION_VARIABLE)
        return;

    new_line(text);
    add(text, "made by %s", allocation->name);
    add_site(text, &allocation->made_at);
    if (allocation->freed_by) {
        new_line(text);
        add(text, "freed by %s", allocation->freed_by);
        add_site(text, &allocation->freed_at);
    }
}

static void add_address(struct text *text, const struct finding *finding)
{
    const struct allocation *allocation = finding->allocation;
    uint64_t address = finding->address;

    new_line(text);
    add(text, "address 0x%" PRIx64 " ", address);
    if (!allocation) {
        add(text, "is not in or near any allocation");
        return;
    }

    uint64_t end = allocation->base + allocation->size;
    if (address < allocation->base)
        add(text, "is %" PRIu64 " byte%s before ", allocation->base - address, plural(allocation->base - address));
    else if (address >= end)
        add(text, "is %" PRIu64 " byte%s past the end of ", address - end, plural(address - end));
    else if (finding->kind == ERROR_OUT_OF_BOUNDS && finding->size > end - address)
        add(text, "is at offset %" PRIu64 ", so the %s runs %" PRIu64 " byte%s past the end of ",
            address - allocation->base, use_name(finding->use), finding->size - (end - address),
            plural(finding->size - (end - address)));
    else
        add(text, "is at offset %" PRIu64 " of ", address - allocation->base);
    add_allocation(text, allocation);
}

static void add_rival(struct text *text, const struct finding *finding)
{
    new_line(text);
    if (finding->kind == ERROR_LDS_RACE) {
        add(text, "no barrier orders it with the %s of another wave, by ", use_name(finding->conflict.use));
        add_thread(text, &finding->rival);
        return;
    }

    const struct operation_label *label = operation_label(finding->conflict.slot, finding->conflict.tick);
    add(text, "no event or wait orders it with the %s %s", use_name(finding->conflict.use),
        label->is_kernel ? "in kernel " : "in ");
    add_name(text, label->name);
    add_stream(text, label->stream_number);
}

static void print_finding(const struct finding *finding)
{
    static const char *const titles[] = {
        [ERROR_OUT_OF_BOUNDS] = "out-of-bounds access",
        [ERROR_USE_AFTER_FREE] = "use after free",
        [ERROR_DOUBLE_FREE] = "double free",
        [ERROR_UNWRITTEN] = "uninitialized memory",
        [ERROR_STREAM_RACE] = "race between streams",
        [ERROR_LDS_RACE] = "race in shared memory",
        [ERROR_LDS_RANGE] = "out-of-bounds access to shared memory",
    };
    struct text text = {.length = 0};

    add(&text, "error: %s", titles[finding->kind]);
    if (finding->kind != ERROR_DOUBLE_FREE)
        add(&text, ": %s of %" PRIu64 " byte%s", use_name(finding->use), finding->size, plural(finding->size));
    if (finding->kind == ERROR_UNWRITTEN)
        add(&text, " never written");
    add_actor(&text, &finding->actor);
    if (finding->kind == ERROR_STREAM_RACE || finding->kind == ERROR_LDS_RACE)
        add_rival(&text, finding);

    if (finding->kind == ERROR_LDS_RACE || finding->kind == ERROR_LDS_RANGE) {
        new_line(&text);
        add(&text, "at offset %" PRId32 " of the block's %u bytes of shared memory (LDS)", (int32_t)finding->address,
            finding->lds_size);
    } else {
        add_address(&text, finding);
    }
    print(&text);
}

static struct place place_of(const struct finding *finding)
{
    const struct actor *actor = &finding->actor;
    struct place place = {.kind = finding->kind, .name = actor->name, .where = code_offset(actor->pc)};

    for (size_t i = 0; actor->site && i < HOST_SITE_DEPTH; i++)
        place.where = (place.where * 31) + (uintptr_t)actor->site->frames[i];
    if (finding->kind == ERROR_STREAM_RACE)
        place.rival = operation_label(finding->conflict.slot, finding->conflict.tick)->name;
    return place;
}

static bool is_printed(const struct place *place)
{
    for (size_t i = 0; i < place_count; i++)
        if (places[i].kind == place->kind && places[i].name == place->name && places[i].where == place->where &&
            places[i].rival == place->rival)
            return true;
    return false;
}

void report_finding(const struct finding *finding)
{
    if (finding->kind == ERROR_STREAM_RACE &&
        (finding->actor.operation->order_unknown ||
         operation_label(finding->conflict.slot, finding->conflict.tick)->order_unknown))
        return;

    struct place place = place_of(finding);
    if (place_count == MAX_PRINTED_ERRORS || is_printed(&place)) {
        unprinted_count++;
        return;
    }
    places[place_count++] = place;
    status_record_error();
    print_finding(finding);
    if (place_count == MAX_PRINTED_ERRORS)
        dprintf(STDERR_FILENO, "hip-check: that is %d errors; further ones are only counted\n", MAX_PRINTED_ERRORS);
}

void report_limit(const char *text)
{
    static const char *said[16];

    for (size_t i = 0; i < sizeof(said) / sizeof(*said) && said[i] != text; i++) {
        if (!said[i]) {
            said[i] = text;
            dprintf(STDERR_FILENO, "hip-check: note: %s\n", text);
            return;
        }
    }
}

static bool is_leak(const struct allocation *allocation)
{
    return allocation->kind < ALLOCATION_VARIABLE && !allocation->freed_by && allocation->serial > first_own_serial;
}

void report_at_exit(void)
{
    uint64_t leaks = 0;
    uint64_t leaked_bytes = 0;

    for (size_t i = 0; i < allocation_count(); i++) {
        const struct allocation *allocation = allocation_at(i);
        if (!is_leak(allocation))
            continue;
        leaked_bytes += allocation->size;
        if (++leaks > MAX_PRINTED_LEAKS)
            continue;

        struct text text = {.length = 0};
        add(&text, "warning: leak of ");
        add_allocation(&text, allocation);
        print(&text);
    }
    if (leaks > 0)
        dprintf(STDERR_FILENO, "hip-check: %" PRIu64 " leak%s, %" PRIu64 " bytes in all\n", leaks, plural(leaks),
                leaked_bytes);
    if (place_count > 0)
        dprintf(STDERR_FILENO, "hip-check: %zu error%s, and %" PRIu64 " repeat%s not shown\n", place_count,
                plural(place_count), unprinted_count, plural(unprinted_count));
}

void report_after_fork(void)
{
    place_count = 0;
    unprinted_count = 0;
    first_own_serial = next_serial();
}
