# A project as it would be written for ROCm: kernels that call into a static library, and a host program with hiprtc.
HIPCC = $(shell hipconfig --path)/bin/hipcc
LLVM = $(ROCM_PATH)/llvm/bin

RETIRED = -use-sharedlib --hipcc-func-supp --amdhsa-code-object-version=5

all: relocatable without_hipcc runtime_compiled targets.txt

%.o: %.cpp
	$(HIPCC) $(RETIRED) --offload-arch=gfx000,$(shell $(LLVM)/amdgpu-arch) -fgpu-rdc -DFACTOR=3 -I$(dir $<) -c $< -o $@

libtriple.a: triple.o
	$(LLVM)/llvm-ar rcs $@ $^

targets.txt: main.o
	$(LLVM)/clang-offload-bundler --list --type=o --input=$< >$@

relocatable: main.o libtriple.a
	hipcc -fgpu-rdc main.o -L. -ltriple -o $@

# It names neither a GPU nor a library.
without_hipcc: main.cpp triple.cpp
	$(ROCM_PATH)/lib/llvm/bin/amdclang++ -Werror -parallel-jobs=2 -fgpu-rdc -DFACTOR=3 -x hip $^ -o $@

runtime_compiled: runtime_compiled.c
	$(CC) -D__HIP_PLATFORM_AMD__ -DRELEASE=$(shell cut -d. -f1 $(ROCM_PATH)/.info/version-dev) -I$(ROCM_PATH)/include $< \
	    -L$(HIP_PATH)/lib -Wl,-rpath,$(HIP_PATH)/lib -lhiprtc -lamdhip64 -o $@
