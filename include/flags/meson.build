# `hipflags`: what `hipcxx` needs, besides the path of our headers, to compile kernels (docs/kernel-language.md).
hip_library_flags = []
hip_probe = [hipcxx, '-x', 'hip', '--offload-arch=gfx90a', '--cuda-device-only', '-nogpuinc', '-fsyntax-only', '/dev/null']
hip_multiarch = host_machine.cpu_family() + '-linux-gnu'
hip_fs = import('fs')

device_libs_dir = get_option('device_libs_dir')
if device_libs_dir != ''
  assert(hip_fs.exists(device_libs_dir / 'ocml.bc'), 'device_libs_dir: there is no ocml.bc in ' + device_libs_dir)
elif run_command(hip_probe, check: false).returncode() != 0
  hip_candidates = ['/usr/lib' / hip_multiarch, '/usr/lib64', '/usr/lib', '/opt/rocm']
  # A compiler reads the bitcode of earlier releases, but not that of later ones.
  foreach release : range(17, hipcxx.version().split('.')[0].to_int())
    hip_candidates = ['/usr/lib/llvm-@0@/lib/clang/@0@'.format(release)] + hip_candidates
  endforeach
  foreach candidate : hip_candidates
    if device_libs_dir == '' and hip_fs.exists(candidate / 'amdgcn/bitcode/ocml.bc')
      device_libs_dir = candidate / 'amdgcn/bitcode'
    endif
  endforeach
  if device_libs_dir == ''
    warning('The ROCm device libraries were not found: kernels that call the math library will not link.')
    hip_library_flags = ['-nogpulib']
  endif
endif

# Libraries that the compiler did not find by itself were built by another release of it, and may not know the GPU.
# Only the math library is taken from them: it is plain arithmetic, the same for every GPU with a fast FMA.
if device_libs_dir != ''
  hip_library_flags = ['-mcode-object-version=5', '--hip-device-lib-path=' + device_libs_dir]
  foreach library : [
    'ocml',
    'oclc_correctly_rounded_sqrt_on',
    'oclc_daz_opt_off',
    'oclc_finite_only_off',
    'oclc_isa_version_900',
    'oclc_unsafe_math_off',
  ]
    if hip_fs.exists(device_libs_dir / library + '.bc')
      hip_library_flags += '--hip-device-lib=@0@.bc'.format(library)
    endif
  endforeach
endif

# The folder of the device libraries, also when the compiler finds them by itself.
found_device_libs = device_libs_dir
foreach word : device_libs_dir == '' ? run_command(hip_probe, '-###', check: false).stderr().split('"') : []
  if word.endswith('/ocml.bc')
    found_device_libs = hip_fs.parent(word)
  endif
endforeach

# One list serves compiling and linking, so each step leaves some of it unused.
hipflags = ['--start-no-unused-arguments', '-nogpuinc', '-no-hip-rt', '-include', 'hip/device/prelude.h']
# clang wraps <new>, <algorithm> and <complex> for kernels only if it believes that HIP is later than 3.5, which is what
# it assumes on a machine with no HIP of AMD's.
hipflags += '--hip-version=7.0'
# A program's own wrapper of a shuffle may be passed a variable that only one lane has set. clang would take that for
# impossible and drop the branch that sets it, which nvcc never does.
hipflags += ['-Xclang', '-no-enable-noundef-analysis']
hipflags += hip_library_flags + ['--end-no-unused-arguments']
