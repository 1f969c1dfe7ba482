# How the examples and the tests compile kernels. Add a generator's output to a target's sources:
#   executable('x', hip_objects.process('x.hip', extra_args: ['-O0']), dependencies: [..., cxx_runtime_dep])

# The virtual GPU's default, and whatever this machine has.
gpu_targets = ['gfx90a']
foreach target : get_option('test_targets') + run_command('../../packaging/rocm/rocm_agent_enumerator', check: true).stdout().split()
  if target not in gpu_targets
    gpu_targets += target
  endif
endforeach
gpu_target_flags = []
foreach target : gpu_targets
  gpu_target_flags += '--offload-arch=' + target
endforeach

# Every target of the virtual GPU, and the flags that add code for them all. Run such a program with `launch --target`.
virtual_targets = ['gfx90a', 'gfx942', 'gfx950', 'gfx1030', 'gfx1100', 'gfx1151', 'gfx1201']
compiles_gfx950 = hipcxx.version().version_compare('>= 20')
virtual_target_flags = []
foreach target : virtual_targets
  if target not in gpu_targets and (compiles_gfx950 or target != 'gfx950')
    virtual_target_flags += '--offload-arch=' + target
  endif
endforeach

hip_common_flags = ['-std=c++17', '-O2', '-fPIC', '-Wall', '-Wextra'] + (get_option('werror') ? ['-Werror'] : [])
hip_file_flags = ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
cxx_runtime_dep = declare_dependency(link_args: '-lstdc++', dependencies: m_dep)

# clang with our headers.
hipcxx_flags = hipflags + ['-I', meson.project_source_root() / 'include'] + hip_common_flags
hip_objects = generator(
  hipcxx,
  arguments: hipcxx_flags + gpu_target_flags + hip_file_flags,
  output: '@BASENAME@.o',
  depfile: '@BASENAME@.d',
)

# The system's hipcc with AMD's headers, if it is there and knows these GPUs. Its programs link AMD's library, as a
# user's would, and hip-run puts ours in its place.
hipcc = find_program('hipcc', required: false)
amd_runtime_dep = cc.find_library('amdhip64', required: false)
have_hipcc = hipcc.found() and amd_runtime_dep.found()
if have_hipcc
  hipcc_probe = run_command(hipcc, gpu_target_flags, '-###', '-c', '-x', 'hip', '/dev/null', check: false)
  have_hipcc = hipcc_probe.returncode() == 0 and not hipcc_probe.stderr().contains('error:')
endif
if have_hipcc
  hipcc_objects = generator(
    hipcc,
    arguments: hip_common_flags + gpu_target_flags + hip_file_flags,
    output: '@BASENAME@.o',
    depfile: '@BASENAME@.d',
  )
elif get_option('test_require_all')
  error('test_require_all: hipcc is missing, or cannot compile for', ', '.join(gpu_targets))
endif

# The number in the soname that hipcc's programs link.
hipcc_soname = have_hipcc ? cc.get_define('HIP_VERSION_MAJOR', prefix: '#include <hip/hip_version.h>') : ''
