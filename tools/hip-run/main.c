/*
 * hip-run sets up the environment and becomes the command, so that its exit status and signals need no passing on.
 * Only for --check, --counters and --trace does it stay as the parent.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/probe.h"
#include "hip-run/command.h"
#include "hip-run/debug.h"
#include "hip-run/environment.h"
#include "hip-run/status.h"
#include "hip-run/virtual_gpu.h"
#include "hip-run/watch.h"
#include "vgpu/base/settings.h"

enum gpu {
    GPU_AUTO,
    GPU_REAL,
    GPU_VIRTUAL,
};

enum runtime {
    RUNTIME_LIBHIP,
    RUNTIME_SYSTEM,
};

struct request {
    enum gpu gpu;
    enum runtime runtime;
    const char *virtual_flag; /* the last flag that only the virtual GPU can serve */
    const char *check_flag;   /* the last flag that only --check has a use for */
    const char *log;
    struct watch watch;
    bool toolchain;
    bool debugs;
};

static const char help[] =
    "Usage: hip-run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
    "Runs a command on libhip, with a real AMD GPU or the virtual one.\n"
    "\n"
    "  --gpu auto|real|virtual  auto (the default) takes a real GPU when there is one\n"
    "  --runtime libhip|system  system leaves the command on the libamdhip64 that it would load\n"
    "  --trace FILE             write a timeline for Perfetto to FILE, and print a summary\n"
    "  --toolchain              for builds: put libhip's hipcc first, and set ROCM_PATH and HIP_PATH\n"
    "  -h, --help               print this text\n"
    "  --version                print the version\n"
    "\n"
    "Each of these selects the virtual GPU:\n"
    "  --arch NAME              its target, or a list (default: one that the command has code for)\n"
    "  --gpus N                 how many GPUs there are (default 1), or the list of their targets\n"
    "  --memory SIZE            how much memory each has, such as 8G (default: as the real card)\n"
    "  --profile NAME           the kind of machine that they are in\n"
    "  --seed N                 the seed of its scheduling and noise\n"
    "  --strict                 also enforce the rules that cost time, such as the cache model\n"
    "  --no-execute             retire kernels without running them\n"
    "  --log FILE               write each packet to FILE\n"
    "  --check                  find bad accesses, races and leaks in the command\n"
    "  --counters               count what its kernels would waste on hardware, by source line\n"
    "  --debug                  run the command under gdb, which can then stop in kernels\n"
    "\n"
    "With --check (those with a PATTERN, and --suppressions, may be repeated):\n"
    "  --json FILE              write the findings as JSON; also for --counters\n"
    "  --sarif FILE             write them as SARIF\n"
    "  --junit FILE             write them as JUnit XML\n"
    "  --log-file FILE          print them to FILE instead of stderr\n"
    "  --suppressions FILE      hide those that the rules in FILE match\n"
    "  --write-suppressions FILE  add a rule for each one to FILE\n"
    "  --only-kernel PATTERN    show only those of a kernel; --skip-kernel hides them\n"
    "  --only-library PATTERN   show only those of a library's calls; --skip-library hides them\n"
    "  --error-exitcode N       exit with N after an error; 0 leaves the status alone\n"
    "\n"
    "The exit status is the command's, or 125 if hip-run fails, 126 if the command\n"
    "cannot be run, and 127 if it is not found.\n";

/* The flags of --check. Those of the filters are FLAG_FILTER plus an enum filter. */
enum {
    FLAG_SARIF = 256,
    FLAG_JUNIT,
    FLAG_LOG_FILE,
    FLAG_SUPPRESSIONS,
    FLAG_WRITE_SUPPRESSIONS,
    FLAG_ERROR_EXITCODE,
    FLAG_FILTER,
};

static const struct option flags[] = {
    {"counters", no_argument, NULL, 'C'},
    {"json", required_argument, NULL, 'j'},
    {"debug", no_argument, NULL, 'd'},
    {"sarif", required_argument, NULL, FLAG_SARIF},
    {"junit", required_argument, NULL, FLAG_JUNIT},
    {"log-file", required_argument, NULL, FLAG_LOG_FILE},
    {"suppressions", required_argument, NULL, FLAG_SUPPRESSIONS},
    {"write-suppressions", required_argument, NULL, FLAG_WRITE_SUPPRESSIONS},
    {"error-exitcode", required_argument, NULL, FLAG_ERROR_EXITCODE},
    {"only-kernel", required_argument, NULL, FLAG_FILTER + FILTER_ONLY_KERNEL},
    {"skip-kernel", required_argument, NULL, FLAG_FILTER + FILTER_SKIP_KERNEL},
    {"only-library", required_argument, NULL, FLAG_FILTER + FILTER_ONLY_LIBRARY},
    {"skip-library", required_argument, NULL, FLAG_FILTER + FILTER_SKIP_LIBRARY},
    {"gpu", required_argument, NULL, 'g'},
    {"runtime", required_argument, NULL, 'r'},
    {"trace", required_argument, NULL, 't'},
    {"arch", required_argument, NULL, 'a'},
    {"gpus", required_argument, NULL, 'n'},
    {"profile", required_argument, NULL, 'p'},
    {"seed", required_argument, NULL, 's'},
    {"strict", no_argument, NULL, 'S'},
    {"no-execute", no_argument, NULL, 'x'},
    {"log", required_argument, NULL, 'l'},
    {"check", no_argument, NULL, 'c'},
    {"memory", required_argument, NULL, 'm'},
    {"toolchain", no_argument, NULL, 'T'},
    CLI_COMMON_FLAGS,
};

static void set_number(const char *name, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof(text), "%" PRIu64, value);
    environment_set(name, text);
}

/*
 * Only an empty value is refused here, since the virtual GPU would take it as unset. virtual_gpu_select() checks the
 * rest.
 */
static void set_text(const char *name, const char *flag, const char *value)
{
    if (!value[strspn(value, " \t\r\n")])
        cli_fail("%s needs a value; see hip-run --help", flag);
    environment_set(name, value);
}

/* Gives the flag's name. */
static const char *read_virtual_flag(int flag, struct request *request)
{
    switch (flag) {
    case 'a':
        set_text("VGPU_ARCH", "--arch", optarg);
        return "--arch";
    case 'n':
        if (strncasecmp(optarg, "gfx", strlen("gfx")) == 0)
            set_text("VGPU_ARCH", "--gpus", optarg);
        else
            set_number("VGPU_GPUS", cli_number("--gpus", optarg, 1, MAX_GPUS));
        return "--gpus";
    case 'm':
        set_text("VGPU_VRAM", "--memory", optarg);
        return "--memory";
    case 'p':
        set_text("VGPU_PROFILE", "--profile", optarg);
        return "--profile";
    case 's':
        set_number("VGPU_SEED", cli_number("--seed", optarg, 0, UINT64_MAX));
        return "--seed";
    case 'S':
        environment_set("VGPU_STRICT", "1");
        return "--strict";
    case 'x':
        environment_set("VGPU_EXECUTE", "0");
        return "--no-execute";
    case 'C':
        request->watch.counts = true;
        return "--counters";
    case 'l':
        request->log = optarg;
        return "--log";
    case 'd':
        request->debugs = true;
        return "--debug";
    default:
        request->watch.checks = true;
        return "--check";
    }
}

/* Gives the flag's name. */
static const char *read_check_flag(int flag, struct check *check)
{
    static const char *const filter_flags[FILTER_COUNT] = {"--only-kernel", "--skip-kernel", "--only-library",
                                                           "--skip-library"};
    switch (flag) {
    case FLAG_SARIF:
        check->sarif = (struct output){.flag = "--sarif", .path = optarg};
        return check->sarif.flag;
    case FLAG_JUNIT:
        check->junit = (struct output){.flag = "--junit", .path = optarg};
        return check->junit.flag;
    case FLAG_WRITE_SUPPRESSIONS:
        check->new_rules = (struct output){.flag = "--write-suppressions", .path = optarg};
        return check->new_rules.flag;
    case FLAG_LOG_FILE:
        check->log = optarg;
        return "--log-file";
    case FLAG_SUPPRESSIONS:
        check_add_suppressions(check, optarg);
        return "--suppressions";
    case FLAG_ERROR_EXITCODE:
        check->has_exit_code = true;
        check->exit_code = (int)cli_number("--error-exitcode", optarg, 0, 255);
        return "--error-exitcode";
    default:
        check_add_filter(check, flag - FLAG_FILTER, filter_flags[flag - FLAG_FILTER], optarg);
        return filter_flags[flag - FLAG_FILTER];
    }
}

static struct request read_flags(int argc, char **argv)
{
    static const char *const gpus[] = {"auto", "real", "virtual", NULL};
    static const char *const runtimes[] = {"libhip", "system", NULL};
    struct request request = {0};

    for (int flag; (flag = cli_next_flag(argc, argv, flags, help)) != -1;) {
        if (flag == 'g')
            request.gpu = (enum gpu)cli_choice("--gpu", optarg, gpus);
        else if (flag == 'r')
            request.runtime = (enum runtime)cli_choice("--runtime", optarg, runtimes);
        else if (flag == 't')
            request.watch.trace = optarg;
        else if (flag == 'j')
            request.watch.json = (struct output){.flag = "--json", .path = optarg};
        else if (flag >= FLAG_SARIF)
            request.check_flag = read_check_flag(flag, &request.watch.check);
        else if (flag == 'T')
            request.toolchain = true;
        else
            request.virtual_flag = read_virtual_flag(flag, &request);
    }
    if (optind == argc)
        cli_fail("no command to run; see hip-run --help");
    if (request.gpu == GPU_REAL && request.virtual_flag)
        cli_fail("%s needs the virtual GPU, so it cannot go with --gpu real", request.virtual_flag);
    if (request.check_flag && !request.watch.checks)
        cli_fail("%s needs --check", request.check_flag);
    if (request.watch.json.path && !request.watch.checks && !request.watch.counts)
        cli_fail("--json needs --check or --counters");
    if (request.watch.trace && request.runtime == RUNTIME_SYSTEM)
        cli_fail("--trace needs libhip, so it cannot go with --runtime system");
    request.watch.command = argv + optind;
    return request;
}

/* Chooses the real or the virtual GPU, and gives whether it chose the virtual one. */
static bool select_gpu(const struct request *request, const char *command)
{
    struct probe_reason reason;
    bool inside = probe_on_virtual_gpu();
    bool asked = inside || request->gpu == GPU_VIRTUAL || request->virtual_flag;

    if (inside && request->gpu == GPU_REAL)
        cli_fail("--gpu real cannot be used inside a command that runs on the virtual GPU");
    if (!asked && probe_amd_gpu("", &reason))
        return false;
    if (request->gpu == GPU_REAL)
        cli_fail("no AMD GPU: %s", reason.text);
    virtual_gpu_select(command, asked ? NULL : reason.text);
    return true;
}

int main(int argc, char **argv)
{
    cli_init("hip-run", EXIT_OWN_FAILURE);
    struct request request = read_flags(argc, argv);
    const char *command = request.debugs ? debug_program(argv + optind) : argv[optind];
    bool watched = watch_is_wanted(&request.watch);

    if (request.log)
        output_share("VGPU_LOG", "--log", request.log);
    if (request.toolchain)
        environment_select_toolchain();
    if (request.runtime == RUNTIME_LIBHIP)
        environment_select_libhip();
    else
        environment_select_system();

    bool is_virtual = select_gpu(&request, command);
    if (request.debugs)
        debug_select();
    if (is_virtual || request.runtime == RUNTIME_LIBHIP) {
        command_check_reach(command, watched);
        if (watched)
            watch_rest_of_process(&request.watch);
        if (request.runtime == RUNTIME_SYSTEM)
            environment_adapt_checker();
        environment_follow_children();
    }

    char **words = request.debugs ? debug_command(argv + optind) : argv + optind;
    execvp(words[0], words);
    int error = errno;
    cli_note("cannot run \"%s\": %s", words[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
