# A project as it would be written for ROCm: kernels that call into a static library, and a host program with hiprtc.
HIPCC = $(shell hipconfig --path)/bin/hipcc
LLVM = $(ROCM_PATH)/llvm/bin

all: relocatable runtime_compiled targets.txt

%.o: %.cpp
	$(HIPCC) -fgpu-rdc -DFACTOR=3 -I$(dir $<) -c $< -o $@

libtriple.a: triple.o
	$(LLVM)/llvm-ar rcs $@ $^

targets.txt: main.o
	$(LLVM)/clang-offload-bundler --list --type=o --input=$< >$@

relocatable: main.o libtriple.a
	hipcc -fgpu-rdc main.o -L. -ltriple -o $@

runtime_compiled: runtime_compiled.c
	$(CC) -D__HIP_PLATFORM_AMD__ -I$(ROCM_PATH)/include $< -L$(HIP_PATH)/lib -lhiprtc -lamdhip64 -o $@
