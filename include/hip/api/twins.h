/* The _spt twins by their own names, for a program that uses both default streams. per_thread.h says what they do. */
#pragma once

LIBHIP_BEGIN_DECLS

extern __typeof__(hipEventRecord) hipEventRecord_spt;
extern __typeof__(hipGetDriverEntryPoint) hipGetDriverEntryPoint_spt;
extern __typeof__(hipGetProcAddress) hipGetProcAddress_spt;
extern __typeof__(hipGraphLaunch) hipGraphLaunch_spt;
extern __typeof__(hipLaunchCooperativeKernel) hipLaunchCooperativeKernel_spt;
extern __typeof__(hipLaunchHostFunc) hipLaunchHostFunc_spt;
extern __typeof__(hipMemcpy) hipMemcpy_spt;
extern __typeof__(hipMemcpy2D) hipMemcpy2D_spt;
extern __typeof__(hipMemcpy2DAsync) hipMemcpy2DAsync_spt;
extern __typeof__(hipMemcpy2DFromArray) hipMemcpy2DFromArray_spt;
extern __typeof__(hipMemcpy2DFromArrayAsync) hipMemcpy2DFromArrayAsync_spt;
extern __typeof__(hipMemcpy2DToArray) hipMemcpy2DToArray_spt;
extern __typeof__(hipMemcpy2DToArrayAsync) hipMemcpy2DToArrayAsync_spt;
extern __typeof__(hipMemcpy3D) hipMemcpy3D_spt;
extern __typeof__(hipMemcpy3DAsync) hipMemcpy3DAsync_spt;
extern __typeof__(hipMemcpyAsync) hipMemcpyAsync_spt;
extern __typeof__(hipMemcpyFromArray) hipMemcpyFromArray_spt;
extern __typeof__(hipMemcpyFromSymbol) hipMemcpyFromSymbol_spt;
extern __typeof__(hipMemcpyFromSymbolAsync) hipMemcpyFromSymbolAsync_spt;
extern __typeof__(hipMemcpyToSymbol) hipMemcpyToSymbol_spt;
extern __typeof__(hipMemcpyToSymbolAsync) hipMemcpyToSymbolAsync_spt;
extern __typeof__(hipMemset) hipMemset_spt;
extern __typeof__(hipMemset2D) hipMemset2D_spt;
extern __typeof__(hipMemset2DAsync) hipMemset2DAsync_spt;
extern __typeof__(hipMemset3D) hipMemset3D_spt;
extern __typeof__(hipMemset3DAsync) hipMemset3DAsync_spt;
extern __typeof__(hipMemsetAsync) hipMemsetAsync_spt;
extern __typeof__(hipStreamAddCallback) hipStreamAddCallback_spt;
extern __typeof__(hipStreamBeginCapture) hipStreamBeginCapture_spt;
extern __typeof__(hipStreamEndCapture) hipStreamEndCapture_spt;
extern __typeof__(hipStreamGetCaptureInfo) hipStreamGetCaptureInfo_spt;
extern __typeof__(hipStreamGetCaptureInfo_v2) hipStreamGetCaptureInfo_v2_spt;
extern __typeof__(hipStreamGetFlags) hipStreamGetFlags_spt;
extern __typeof__(hipStreamGetPriority) hipStreamGetPriority_spt;
extern __typeof__(hipStreamIsCapturing) hipStreamIsCapturing_spt;
extern __typeof__(hipStreamQuery) hipStreamQuery_spt;
extern __typeof__(hipStreamSynchronize) hipStreamSynchronize_spt;
extern __typeof__(hipStreamWaitEvent) hipStreamWaitEvent_spt;

LIBHIP_END_DECLS
