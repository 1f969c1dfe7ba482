#include "macros.h"
// Saved as on Windows: a byte order mark before the #include, CRLF and tabs.
// clang-format off
#include "common.h"

#define LEAVE_IF_SPARE \
	LEAVE_IF(!Fixed && threadIdx.x >= 100)

BUG(return_in_windows_file)
{
	LEAVE_IF_SPARE;
	__syncthreads(); // return_in_windows_file
}

BUG(guard_in_windows_file)
{
	if (Fixed || threadIdx.x < 100)
	    __syncthreads(); // guard_in_windows_file
}
