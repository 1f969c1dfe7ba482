/* The machine as the driver describes it in sysfs. */
#pragma once

#define FILE_PATH_SIZE 128
#define SIMDS_PER_UNIT 4U
#define GWS_RESOURCES 64U
#define HARDWARE_QUEUES 24U
#define SHADER_CLOCK_MHZ 1000U

struct file {
    struct file *next;
    char path[FILE_PATH_SIZE];
    char *text; /* NULL for a device node. */
    int node;
};

/* Under the device's lock. The list lasts as long as the process, and keeps the files of a directory together. */
const struct file *topology_files(void);
void topology_forget(void);
