#include "hip-inspect/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/json.h"

#define SHORT_LIST 40

/* Of the C++ runtime, whose header is not for C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

typedef void kernel_visitor(const struct co_kernel *kernel, void *context);

static void visit_kernels(const struct contents *contents, size_t target, kernel_visitor *visit, void *context)
{
    for (size_t i = 0; i < contents->piece_count; i++) {
        const struct piece *piece = &contents->pieces[i];
        size_t count = piece->target == target && piece->object ? co_object_kernel_count(piece->object) : 0;
        for (size_t kernel = 0; kernel < count; kernel++)
            visit(co_object_kernel(piece->object, kernel), context);
    }
}

/* NULL for a name that is not mangled. The prefix matters: "f" alone would become "float". */
static char *demangle(const char *name)
{
    return strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
}

/* Text from the file must not reach a terminal as control characters. */
static void put_text(const char *text)
{
    for (; *text; text++)
        putchar((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_list(const char *heading, const struct strings *list, const char *separator)
{
    if (list->count == 0)
        return;
    printf("%s:", heading);
    for (size_t i = 0; i < list->count; i++) {
        fputs(separator, stdout);
        put_text(list->items[i]);
    }
    putchar('\n');
}

static void print_summary(const struct contents *contents)
{
    put_text(contents->path);
    printf(": %s", contents->kind);
    if (contents->bundle_count > 0 && co_bundle_packing(contents->bundles[0].table) != CO_BARE_ELF)
        printf(", %zu bundle%s", contents->bundle_count, plural(contents->bundle_count));
    if (contents->compressed_count > 0)
        printf(" (%zu compressed)", contents->compressed_count);
    if (contents->archived.files.count > 0)
        printf(", %zu translation unit%s", contents->archived.units.count, plural(contents->archived.units.count));
    if (contents->runtime) {
        printf(", links ");
        put_text(contents->runtime);
    }
    putchar('\n');

    if (contents->has_unlinked_code)
        puts("It holds GPU code that is not linked yet. Inspect the program or library that it goes into.");
    else if (contents_unit_count(contents) == 0 && contents->problems.count == 0)
        puts("It holds no GPU code of its own.");
    if (contents->archived.reference.name)
        print_list("Its code is in kpack archives", &contents->archived.files, "\n  ");
    print_list("Libraries that may bring GPU code", &contents->libraries, " ");
}

static void print_targets(const struct contents *contents)
{
    if (contents->target_count > 0)
        printf("\n%-28s %8s %8s %12s  %s\n", "Target", "Objects", "Kernels", "Bytes", "Format");
    for (size_t i = 0; i < contents->target_count; i++) {
        const struct target *target = &contents->targets[i];
        printf("%-28s %8zu %8zu %12" PRIu64 " ", target->name, target->objects, target->kernels, target->bytes);
        for (unsigned version = 0; target->versions >> version; version++)
            if (target->versions & (1U << version))
                printf(" v%u", version);
        puts(target->versions ? "" : " not loadable");
    }
}

static void print_kernel(const struct co_kernel *kernel, void *context)
{
    size_t *rows_left = context;
    if (*rows_left == 0)
        return;

    char *name = demangle(kernel->name);
    printf("%5u %5u %5u %6u %7u%c %5u %5u %4u  ", kernel->vgpr_count, kernel->agpr_count, kernel->sgpr_count,
           kernel->group_size, kernel->private_size, kernel->dynamic_stack ? '+' : ' ', kernel->kernarg_size,
           kernel->max_block_size, kernel->wave_size);
    put_text(name ? name : kernel->name);
    putchar('\n');
    free(name);
    --*rows_left;
}

static void print_kernels(const struct contents *contents, size_t index, size_t rows)
{
    const struct target *target = &contents->targets[index];
    if (target->kernels == 0)
        return;

    printf("\nKernels for %s\n VGPR  AGPR  SGPR    LDS Scratch   Args Block Wave  Name\n", target->name);
    size_t rows_left = rows;
    visit_kernels(contents, index, print_kernel, &rows_left);
    if (target->kernels > rows)
        printf("... and %zu more; --all lists them\n", target->kernels - rows);
}

static void print_verdict(const struct contents *contents, const struct verdict *verdict, const char *place)
{
    if (verdict->runs) {
        printf("Runs on %s%s, with the code for %s.\n", place, verdict->gpu, verdict->target);
        return;
    }
    if (verdict->target && verdict->units_without_code > 0)
        printf("Runs only in part on %s%s. In %zu of %zu %s: ", place, verdict->gpu, verdict->units_without_code,
               contents_unit_count(contents), contents->bundle_count > 0 ? "bundles" : "translation units");
    else
        printf("Does not run on %s%s: ", place, verdict->gpu);
    put_text(verdict->reason);
    puts(".");

    int processor_length = (int)strcspn(verdict->gpu, ":");
    if (verdict->units_without_code > 0 && contents->bundle_count > 0)
        printf("  Build it with --offload-arch=%.*s\n", processor_length, verdict->gpu);
    else if (verdict->units_without_code > 0 && contents->archived.reference.name)
        printf("  Install its archive for %.*s, or name that file in ROCM_KPACK_PATH_PREFIX\n", processor_length,
               verdict->gpu);
}

/* The one that the first GPU to run it would take, or else the first. */
static size_t target_to_list(const struct contents *contents, const struct verdicts *verdicts)
{
    for (size_t gpu = 0; gpu < verdicts->count; gpu++)
        for (size_t i = 0; verdicts->gpus[gpu].target && i < contents->target_count; i++)
            if (strcmp(contents->targets[i].name, verdicts->gpus[gpu].target) == 0)
                return i;
    return 0;
}

void print_text(const struct contents *contents, const struct verdicts *verdicts, bool all)
{
    static const char *const places[] = {
        [GPUS_HERE] = "this machine's ",
        [GPUS_NAMED] = "",
        [GPUS_VIRTUAL] = "hip-run's virtual ",
    };

    print_summary(contents);
    if (contents_unit_count(contents) == 0)
        return;

    print_targets(contents);
    for (size_t i = 0; i < contents->target_count; i++)
        if (all || i == target_to_list(contents, verdicts))
            print_kernels(contents, i, all ? SIZE_MAX : SHORT_LIST);

    putchar('\n');
    if (verdicts->why_no_gpu)
        printf("This machine has no usable AMD GPU: %s.\n", verdicts->why_no_gpu);
    for (size_t i = 0; i < verdicts->count; i++)
        print_verdict(contents, &verdicts->gpus[i], places[verdicts->source]);
}

static void write_kernel(const struct co_kernel *kernel, void *context)
{
    struct json *json = context;
    char *name = demangle(kernel->name);

    json_open_object(json, NULL);
    json_string(json, "name", kernel->name);
    json_string(json, "demangled", name ? name : kernel->name);
    json_integer(json, "vgprs", kernel->vgpr_count);
    json_integer(json, "agprs", kernel->agpr_count);
    json_integer(json, "sgprs", kernel->sgpr_count);
    json_integer(json, "lds_bytes", kernel->group_size);
    json_integer(json, "scratch_bytes", kernel->private_size);
    json_bool(json, "dynamic_stack", kernel->dynamic_stack);
    json_integer(json, "max_block_size", kernel->max_block_size);
    json_integer(json, "wave_size", kernel->wave_size);
    json_integer(json, "argument_bytes", kernel->kernarg_size);
    json_open_array(json, "arguments");
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        json_open_object(json, NULL);
        json_integer(json, "offset", kernel->arguments[i].offset);
        json_integer(json, "size", kernel->arguments[i].size);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
    free(name);
}

static void write_target(struct json *json, const struct contents *contents, size_t index)
{
    const struct target *target = &contents->targets[index];

    json_open_object(json, NULL);
    json_string(json, "target", target->name);
    json_integer(json, "objects", (int64_t)target->objects);
    json_integer(json, "bytes", (int64_t)target->bytes);
    json_open_array(json, "versions");
    for (unsigned version = 0; target->versions >> version; version++)
        if (target->versions & (1U << version))
            json_integer(json, NULL, version);
    json_close_array(json);
    json_open_array(json, "kernels");
    visit_kernels(contents, index, write_kernel, json);
    json_close_array(json);
    json_close_object(json);
}

static void write_strings(struct json *json, const char *key, const struct strings *strings)
{
    json_open_array(json, key);
    for (size_t i = 0; i < strings->count; i++)
        json_string(json, NULL, strings->items[i]);
    json_close_array(json);
}

void print_json(const struct contents *contents, const struct verdicts *verdicts)
{
    static const char *const sources[] = {[GPUS_HERE] = "here", [GPUS_NAMED] = "named", [GPUS_VIRTUAL] = "virtual"};
    struct json json = {.file = stdout, .indented_depth = 4};

    json_open_object(&json, NULL);
    json_string(&json, "file", contents->path);
    json_string(&json, "kind", contents->kind);
    json_string(&json, "runtime", contents->runtime);
    write_strings(&json, "libraries", &contents->libraries);
    json_integer(&json, "bundles", (int64_t)contents->bundle_count);
    json_integer(&json, "compressed_bundles", (int64_t)contents->compressed_count);
    write_strings(&json, "kpack_archives", &contents->archived.files);
    write_strings(&json, "kpack_units", &contents->archived.units);
    json_bool(&json, "unlinked_code", contents->has_unlinked_code);
    write_strings(&json, "problems", &contents->problems);
    json_open_array(&json, "targets");
    for (size_t i = 0; i < contents->target_count; i++)
        write_target(&json, contents, i);
    json_close_array(&json);

    json_string(&json, "why_no_gpu", verdicts->why_no_gpu);
    json_open_array(&json, "gpus");
    for (size_t i = 0; i < verdicts->count; i++) {
        json_open_object(&json, NULL);
        json_string(&json, "gpu", verdicts->gpus[i].gpu);
        json_string(&json, "source", sources[verdicts->source]);
        json_bool(&json, "runs", verdicts->gpus[i].runs);
        json_string(&json, "target", verdicts->gpus[i].target);
        json_string(&json, "reason", verdicts->gpus[i].reason);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
}
