# Tests of the NVIDIA platform's headers, which need no GPU.
static_library('uses-every-name', nvidia_headers[2], dependencies: hip_dep)
