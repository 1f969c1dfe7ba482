/* How many of a watched wave's calls are listed in its location. */
#ifndef VGPU_ISA_WATCH_DEPTH_H
#define VGPU_ISA_WATCH_DEPTH_H

/* Compiled code gets no deeper: a lane's stack has at most 128 KiB, and a caller saves 8 bytes of return address. */
#define ISA_MAX_CALLERS 16384

#endif
