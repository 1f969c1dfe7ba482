#include "hip-inspect/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/demangle.h"
#include "common/json.h"

#define SHORT_LIST 40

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

/* Whose kernels to list by default: the target that the first GPU able to run the file would use, or target 0. */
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

static void write_kernel(const struct co_kernel *kernel, void *list)
{
    json_t *arguments = json_array();
    for (uint32_t i = 0; i < kernel->argument_count; i++)
        json_array_append_new(arguments, json_pack("{s:I, s:I}", "offset", (json_int_t)kernel->arguments[i].offset,
                                                   "size", (json_int_t)kernel->arguments[i].size));

    char *name = demangle(kernel->name);
    json_t *object = json_object();
    json_object_set_new(object, "name", json_text(kernel->name));
    json_object_set_new(object, "demangled", json_text(name ? name : kernel->name));
    json_object_set_new(object, "vgprs", json_integer(kernel->vgpr_count));
    json_object_set_new(object, "agprs", json_integer(kernel->agpr_count));
    json_object_set_new(object, "sgprs", json_integer(kernel->sgpr_count));
    json_object_set_new(object, "lds_bytes", json_integer(kernel->group_size));
    json_object_set_new(object, "scratch_bytes", json_integer(kernel->private_size));
    json_object_set_new(object, "dynamic_stack", json_boolean(kernel->dynamic_stack));
    json_object_set_new(object, "max_block_size", json_integer(kernel->max_block_size));
    json_object_set_new(object, "wave_size", json_integer(kernel->wave_size));
    json_object_set_new(object, "argument_bytes", json_integer(kernel->kernarg_size));
    json_object_set_new(object, "arguments", arguments);
    json_list_add(list, object);
    free(name);
}

/* A library may hold a hundred thousand kernels, so they are written one by one. */
static void write_target(struct json_list *targets, const struct contents *contents, size_t index)
{
    const struct target *target = &contents->targets[index];
    json_t *versions = json_array();
    for (unsigned version = 0; target->versions >> version; version++)
        if (target->versions & (1U << version))
            json_array_append_new(versions, json_integer(version));

    json_t *facts = json_pack("{s:o, s:I, s:I, s:o}", "target", json_text(target->name), "objects",
                              (json_int_t)target->objects, "bytes", (json_int_t)target->bytes, "versions", versions);
    struct json_list kernels = json_list_open_item(targets, facts, "kernels");
    visit_kernels(contents, index, write_kernel, &kernels);
    json_list_close(&kernels, NULL);
}

static json_t *strings_json(const struct strings *strings)
{
    json_t *array = json_array();
    for (size_t i = 0; i < strings->count; i++)
        json_array_append_new(array, json_text(strings->items[i]));
    return array;
}

static json_t *file_json(const struct contents *contents)
{
    json_t *object = json_object();
    json_object_set_new(object, "file", json_text(contents->path));
    json_object_set_new(object, "kind", json_text(contents->kind));
    json_object_set_new(object, "runtime", json_text(contents->runtime));
    json_object_set_new(object, "libraries", strings_json(&contents->libraries));
    json_object_set_new(object, "bundles", json_integer((json_int_t)contents->bundle_count));
    json_object_set_new(object, "compressed_bundles", json_integer((json_int_t)contents->compressed_count));
    json_object_set_new(object, "kpack_archives", strings_json(&contents->archived.files));
    json_object_set_new(object, "kpack_units", strings_json(&contents->archived.units));
    json_object_set_new(object, "unlinked_code", json_boolean(contents->has_unlinked_code));
    json_object_set_new(object, "problems", strings_json(&contents->problems));
    return object;
}

static json_t *verdicts_json(const struct verdicts *verdicts)
{
    static const char *const sources[] = {[GPUS_HERE] = "here", [GPUS_NAMED] = "named", [GPUS_VIRTUAL] = "virtual"};
    json_t *gpus = json_array();
    for (size_t i = 0; i < verdicts->count; i++) {
        const struct verdict *verdict = &verdicts->gpus[i];
        json_array_append_new(gpus, json_pack("{s:o, s:s, s:b, s:o, s:o}", "gpu", json_text(verdict->gpu), "source",
                                              sources[verdicts->source], "runs", verdict->runs, "target",
                                              json_text(verdict->target), "reason", json_text(verdict->reason)));
    }
    return json_pack("{s:o, s:o}", "why_no_gpu", json_text(verdicts->why_no_gpu), "gpus", gpus);
}

void print_json(const struct contents *contents, const struct verdicts *verdicts)
{
    struct json_list targets = json_list_open(stdout, file_json(contents), "targets");
    for (size_t i = 0; i < contents->target_count; i++)
        write_target(&targets, contents, i);
    json_list_close(&targets, verdicts_json(verdicts));
    putchar('\n');
}
