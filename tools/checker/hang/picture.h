/* Tells the user what every wave waits for, as an error or as a note. */
#pragma once

#include "checker/hang/threads.h"
#include "gpu/standstill.h"

/* `host` is NULL if no thread could help in any case. Returns whether the error was new, and was shown. */
bool picture_file_hang(const struct vgpu_picture *picture, const struct host_watch *host);
void picture_describe(const struct vgpu_picture *picture, const char *heading);
void picture_release(struct vgpu_picture *picture);
