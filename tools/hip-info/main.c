#include <hip/hip_runtime_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/probe.h"
#include "devices.h"
#include "driver.h"
#include "self_test.h"
#include "util/macros.h"

enum {
    EXIT_MISUSE = 2,
    MAX_ROUNDS = 1000000,
};

static const char help[] = "Usage: hip-info [--json] [--self-test [--rounds N]]\n"
                           "Shows the GPUs as HIP and the kernel driver see them, or says why there is none.\n"
                           "\n"
                           "  --json       print JSON instead of text\n"
                           "  --self-test  also check ordering and coherence on each GPU, for about 20 seconds\n"
                           "  --rounds N   repeat each check N times, however long that takes\n"
                           "  -h, --help   print this text\n"
                           "  --version    print the version\n"
                           "\n"
                           "The exit status is 1 if there is no GPU or a check fails, and 2 for a mistake in use.\n";

static const struct option flags[] = {
    {"json", no_argument, NULL, 'j'},
    {"self-test", no_argument, NULL, 's'},
    {"rounds", required_argument, NULL, 'r'},
    CLI_COMMON_FLAGS,
};

struct request {
    bool json;
    bool self_test;
    unsigned rounds;
};

static struct request read_flags(int argc, char **argv)
{
    struct request request = {0};
    for (int flag; (flag = cli_next_flag(argc, argv, flags, help)) != -1;) {
        request.json |= flag == 'j';
        request.self_test |= flag == 's';
        if (flag == 'r')
            request.rounds = (unsigned)cli_number("--rounds", optarg, 1, MAX_ROUNDS);
    }
    if (optind < argc)
        cli_fail("cannot understand \"%s\"; see hip-info --help", argv[optind]);
    if (request.rounds && !request.self_test)
        cli_fail("--rounds goes with --self-test");
    return request;
}

static bool steers_the_runtime(const char *variable)
{
    static const char *const prefixes[] = {"HIP_",  "LIBHIP_",     "HSA_",         "ROCR_",
                                           "ROC_",  "ROCM_KPACK_", "AMD_LOG_",     "AMD_SERIALIZE_",
                                           "VGPU_", "GPU_MAX_",    "CUDA_VISIBLE_"};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Writes what a bug report needs to know of the system, and nothing that identifies the machine. */
static void write_system(struct output *output)
{
    struct utsname system = {0};
    char rocr[PATH_MAX];
    uname(&system);
    probe_provider("hsa_init", rocr);
    output_text(output, "libhip", "%s", LIBHIP_VERSION);
    output_text(output, "rocr", "%s", rocr);
    output_text(output, "kernel", "%s %s %s", system.sysname, system.release, system.machine);
    output_flag(output, "virtual_gpu", probe_on_virtual_gpu());

    output_open_list(output, "environment");
    for (char **variable = environ; *variable; variable++)
        if (steers_the_runtime(*variable))
            output_text(output, output->as_json ? NULL : "variable", "%s", *variable);
    output_close_list(output);
}

/* Explains why HIP sees no GPU, in a text that the caller frees. */
static char *why_no_gpu(const struct driver_view *driver, hipError_t error)
{
    static const char *const filters[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"};
    struct probe_reason reason;
    if (!driver_has_gpu(driver) && probe_on_virtual_gpu())
        return cli_format("the virtual GPU did not start");
    if (!driver_has_gpu(driver) && !probe_amd_gpu("", &reason))
        return cli_format("%s", reason.text);

    /* The lists apply one after the other, and an empty one hides every GPU, so each that is set is named. */
    char lists[1024] = "";
    for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
        const char *value = getenv(filters[i]);
        size_t used = strlen(lists);
        if (value)
            snprintf(lists + used, sizeof(lists) - used, "%s%s=\"%.256s\"", used ? " with " : "", filters[i], value);
    }
    if (*lists)
        return cli_format("%s selects none of the driver's GPUs", lists);
    return cli_format("the driver has one, but HIP gives %s; this ROCr may be too old for it", hipGetErrorName(error));
}

static void write_absence(const struct driver_view *driver, hipError_t error, struct output *output)
{
    char *reason = why_no_gpu(driver, error);
    output_text(output, "no_gpu", "%s", reason);
    cli_note("no AMD GPU: %s", reason);
    if (!probe_on_virtual_gpu())
        cli_note("\"hip-run --gpu virtual -- COMMAND\" runs a HIP program with no GPU");
    free(reason);
}

int main(int argc, char **argv)
{
    cli_init("hip-info", EXIT_MISUSE);
    struct request request = read_flags(argc, argv);
    const struct driver_view *driver = driver_read();
    struct probe_reason reason;
    bool testable = request.self_test && (driver_has_gpu(driver) || probe_amd_gpu("", &reason));
    const struct self_test *self_test = testable ? self_test_run(request.rounds) : NULL;

    int devices = 0;
    hipError_t error = hipGetDeviceCount(&devices);
    struct output output;
    output_start(&output, request.json);
    write_system(&output);
    if (!devices)
        write_absence(driver, error, &output);
    bool good = devices_write(devices, &output) && devices;
    driver_write(driver, &output);
    if (self_test && devices)
        self_test_write(self_test, &output);
    output_finish(&output);

    if (self_test && devices && !self_test_passed(self_test)) {
        cli_note("the self-test failed. Please report it with this output; LIBHIP_CONSERVATIVE=1 may help meanwhile");
        good = false;
    }
    return cli_finish(good ? EXIT_SUCCESS : EXIT_FAILURE);
}
