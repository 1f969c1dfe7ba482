/* hip-inspect: the GPU code in a file, and whether it can run here. */
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "hip-inspect/input.h"
#include "hip-inspect/present.h"
#include "hip-inspect/print.h"

enum {
    EXIT_DOES_NOT_RUN = 1,
    EXIT_TROUBLE = 2,
};

static const char help[] = "Usage: hip-inspect [OPTION]... FILE\n"
                           "Lists the GPU targets, kernels and resources in a program, a library, an offload\n"
                           "bundle, a kpack archive or a code object, and says whether it can run here.\n"
                           "\n"
                           "  --arch GPU[,GPU]  Answer for these GPUs, such as gfx1100 or gfx90a:xnack-\n"
                           "  --all             List every kernel of every target\n"
                           "  --json            Print everything as JSON\n"
                           "  --must-run        Exit with 1 unless it runs on each GPU here, or of --arch\n"
                           "  --help            Print this text\n"
                           "  --version         Print the version\n"
                           "\n"
                           "The exit status is 2 if the file cannot be read or its GPU code is damaged\n"
                           "or in archives that are missing.\n";

struct request {
    const char *path;
    bool all;
    bool json;
    bool must_run;
};

static void take_path(struct request *request, const char *path)
{
    if (request->path)
        cli_fail("takes one file, and was given \"%s\" too", path);
    request->path = path;
}

static void read_arguments(int argc, char **argv, struct request *request, struct verdicts *verdicts)
{
    static const struct option flags[] = {
        {"arch", required_argument, NULL, 'a'},
        {"all", no_argument, NULL, 'l'},
        {"json", no_argument, NULL, 'j'},
        {"must-run", no_argument, NULL, 'm'},
        CLI_COMMON_FLAGS,
    };

    while (optind < argc && strcmp(argv[optind], "--") != 0) {
        int flag = cli_next_flag(argc, argv, flags, help);
        if (flag == -1)
            take_path(request, argv[optind++]);
        else if (flag == 'a')
            verdicts_add_named(verdicts, optarg);
        request->all |= flag == 'l';
        request->json |= flag == 'j';
        request->must_run |= flag == 'm';
    }
    for (int i = optind + 1; i < argc; i++)
        take_path(request, argv[i]);
    if (!request->path)
        cli_fail("needs a file; see hip-inspect --help");
}

static bool runs_everywhere(const struct verdicts *verdicts)
{
    for (size_t i = 0; i < verdicts->count; i++)
        if (!verdicts->gpus[i].runs)
            return false;
    return verdicts->count > 0 && verdicts->source != GPUS_VIRTUAL;
}

int main(int argc, char **argv)
{
    static struct verdicts verdicts;
    static struct contents contents;
    struct request request = {0};

    cli_init("hip-inspect", EXIT_TROUBLE);
    read_arguments(argc, argv, &request, &verdicts);
    input_read(request.path, &contents);
    if (contents_unit_count(&contents) == 0)
        verdicts_release(&verdicts);
    else if (verdicts.count == 0)
        present_gpus_add(&verdicts);
    verdicts_reach(&verdicts, &contents);

    if (request.json)
        print_json(&contents, &verdicts);
    else
        print_text(&contents, &verdicts, request.all);
    int status = cli_finish(request.must_run && !runs_everywhere(&verdicts) ? EXIT_DOES_NOT_RUN : EXIT_SUCCESS);

    for (size_t i = 0; i < contents.problems.count; i++)
        cli_note("%s: %s", request.path, contents.problems.items[i]);
    if (contents.problems.count > 0)
        status = EXIT_TROUBLE;
    verdicts_release(&verdicts);
    contents_release(&contents);
    return status;
}
