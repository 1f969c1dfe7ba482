/* The driver's files, through each way that libc has to reach them. The formats are those of Linux's sysfs. */
#include "scenario.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define RENDER_NODE "/sys/class/drm/renderD177"
#define DEVICE "/sys/devices/pci0000:11/0000:11:00.0"

static bool holds_text(int descriptor, const char *wanted)
{
    char text[256] = "";
    return read(descriptor, text, sizeof(text) - 1) >= 0 && close(descriptor) == 0 && strcmp(text, wanted) == 0;
}

static bool leads_to(const char *path, const char *wanted)
{
    char real[PATH_MAX];
    return realpath(path, real) && strcmp(real, wanted) == 0;
}

static void links_lead_to_the_device(int variant)
{
    char text[PATH_MAX] = "";
    struct stat status;

    (void)variant;
    REQUIRE(readlink(RENDER_NODE, text, sizeof(text)) > 0);
    REQUIRE(strcmp(text, "../../devices/pci0000:11/0000:11:00.0/drm/renderD177") == 0);
    REQUIRE(lstat(RENDER_NODE, &status) == 0 && S_ISLNK(status.st_mode));
    REQUIRE(stat(RENDER_NODE, &status) == 0 && S_ISDIR(status.st_mode));
    REQUIRE(leads_to("/sys//class/drm/renderD177/./device/", DEVICE));
    REQUIRE(leads_to("/sys/dev/char/226:177/device", DEVICE));
    REQUIRE(leads_to("/sys/bus/pci/devices/0000:11:00.0", DEVICE));
    /* As RCCL finds a GPU's place. */
    REQUIRE(leads_to("/sys/class/pci_bus/0000:11/../../0000:11:00.0", DEVICE));
    REQUIRE(leads_to("/dev/dri/../null", "/dev/null"));
}

static void mistakes_give_the_usual_errors(int variant)
{
    char text[8];

    (void)variant;
    REQUIRE(open(DEVICE "/absent", O_RDONLY) == -1 && errno == ENOENT);
    REQUIRE(open(DEVICE "/vendor/below", O_RDONLY) == -1 && errno == ENOTDIR);
    REQUIRE(!opendir(DEVICE "/vendor") && errno == ENOTDIR);
    REQUIRE(!fopen(DEVICE "/vendor", "w") && errno == EACCES);
    REQUIRE(access(DEVICE "/vendor", W_OK) == -1 && errno == EACCES);
    REQUIRE(open(RENDER_NODE, O_RDONLY | O_NOFOLLOW) == -1 && errno == ELOOP);
    REQUIRE(readlink(DEVICE, text, sizeof(text)) == -1 && errno == EINVAL);
    REQUIRE(open("/dev/dri/renderD178", O_RDWR) == -1 && errno == ENOENT);
}

/* As C++'s std::filesystem and find do. */
static void directories_have_descriptors(int variant)
{
    struct statx extended;
    struct stat status;
    int nodes = 0;

    (void)variant;
    int device = open(DEVICE, O_RDONLY | O_DIRECTORY);
    REQUIRE(fstat(device, &status) == 0 && S_ISDIR(status.st_mode));
    REQUIRE(holds_text(openat(dup(device), "vendor", O_RDONLY), "0x1002\n"));
    REQUIRE(statx(device, "drm", 0, STATX_TYPE, &extended) == 0 && S_ISDIR(extended.stx_mode));

    DIR *stream = fdopendir(openat(device, "drm", O_RDONLY | O_DIRECTORY));
    REQUIRE(stream != NULL);
    for (int round = 0; round < 2; round++, rewinddir(stream)) {
        for (const struct dirent *entry = readdir(stream); entry; entry = readdir(stream)) {
            REQUIRE(fstatat(dirfd(stream), entry->d_name, &status, 0) == 0 && entry->d_type == DT_DIR);
            nodes += *entry->d_name != '.';
        }
    }
    REQUIRE(nodes == 2 * 2 && closedir(stream) == 0);
}

static int is_our_render_node(const struct dirent *entry)
{
    return strncmp(entry->d_name, "renderD17", strlen("renderD17")) == 0;
}

static void patterns_find_the_nodes(int variant)
{
    struct dirent **entries = NULL;
    struct stat status;
    glob_t found;

    (void)variant;
    REQUIRE(glob("/sys/class/drm/renderD17*/device/mem_info_vram_total", 0, NULL, &found) == 0 && found.gl_pathc == 2);
    REQUIRE(holds_text(open(found.gl_pathv[0], O_RDONLY), "68719476736\n"));
    REQUIRE(holds_text(open(found.gl_pathv[1], O_RDONLY), "17179869184\n"));
    REQUIRE(glob("/dev/nul[l]", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    REQUIRE(scandir("/dev/dri", &entries, is_our_render_node, alphasort) == 2);
    REQUIRE(strcmp(entries[1]->d_name, "renderD177") == 0 && entries[1]->d_type == DT_CHR);
    REQUIRE(fstat(open("/dev/dri/renderD177", O_RDWR), &status) == 0 && status.st_rdev == makedev(226, 177));
}

#define TWO_CARDS "VGPU_ARCH=gfx90a,gfx1030"

static const struct scenario scenarios[] = {
    {"links lead to the device", TWO_CARDS, links_lead_to_the_device, 0, PASSES, NULL},
    {"mistakes give the usual errors", TWO_CARDS, mistakes_give_the_usual_errors, 0, PASSES, NULL},
    {"directories have descriptors", TWO_CARDS, directories_have_descriptors, 0, PASSES, NULL},
    {"patterns find the nodes", TWO_CARDS, patterns_find_the_nodes, 0, PASSES, NULL},
};

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
