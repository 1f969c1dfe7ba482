# The NVIDIA platform is headers alone, so every build makes and installs it, with or without CUDA (docs/nvidia.md).
gen_nvidia = find_program(meson.project_source_root() / 'tools/gen_nvidia.py')
nvidia_headers = custom_target(
  'nvidia-headers',
  command: [gen_nvidia, 'headers', '@OUTDIR@'],
  output: ['renamed_types.h', 'renamed_functions.h', 'uses_every_name.c'],
  depfile: 'renamed_types.d',
  install: true,
  install_dir: [get_option('includedir') / 'hip/nvidia', get_option('includedir') / 'hip/nvidia', false],
)

cuda_dir = get_option('nvidia_toolkit')
nvcc = find_program(cuda_dir == '' ? ['nvcc', '/usr/local/cuda/bin/nvcc'] : cuda_dir / 'bin/nvcc', required: nvidia)
if cuda_dir == ''
  cuda_dir = '/usr/local/cuda'
  if nvcc.found()
    # The nvcc on PATH may be a script or a compiler cache, so the compiler is asked where it lives.
    foreach line : run_command(nvcc, '--dryrun', '-x', 'cu', '-E', '/dev/null', check: false).stderr().split('\n')
      if line.startswith('#$ _HERE_=')
        home = import('fs').parent(line.split('_HERE_=')[1])
        cuda_dir = import('fs').exists(home / 'include/cuda.h') ? home : cuda_dir
      endif
    endforeach
  endif
endif

# The driver's library is linked as a stub, and only by programs that use a call which needs it.
import('pkgconfig').generate(
  name: 'hip-nvidia',
  description: 'The HIP API over CUDA, as headers',
  libraries: ['-L${cudadir}/lib64', '-L${cudadir}/lib64/stubs', '-lcudart', '-lcuda'],
  extra_cflags: ['-D__HIP_PLATFORM_NVIDIA__', '-I${cudadir}/include'],
  unescaped_variables: {
    'cudadir': cuda_dir.replace(' ', '\\ '),
    'hipcxx': '${cudadir}/bin/nvcc',
    'hipflags': '-x cu -I${includedir}',
  },
)

if not nvidia
  subdir_done()
endif

install_subdir(meson.project_source_root() / 'include/hip', install_dir: get_option('includedir'))
cuda_libdirs = [cuda_dir / 'lib64', cuda_dir / 'lib64/stubs']
cuda_dep = declare_dependency(
  compile_args: cuda_dir == '/usr' ? [] : ['-isystem' + cuda_dir / 'include'],
  link_args: ['-L' + cuda_libdirs[0], '-L' + cuda_libdirs[1], '-Wl,-rpath,' + cuda_libdirs[0], '-lcudart', '-lcuda'],
)
hip_include = include_directories('../../include', '.')
hip_dep = declare_dependency(
  sources: [nvidia_headers[0], nvidia_headers[1]],
  compile_args: '-D__HIP_PLATFORM_NVIDIA__',
  include_directories: hip_include,
  dependencies: cuda_dep,
)
meson.override_dependency('hip-nvidia', hip_dep)

# The counterparts of tests/compilers. Without a GPU to ask, nvcc builds for its default one, with PTX for later ones.
nvcc_flags = ['-x', 'cu', '-std=c++17', '-O2', '-Xcompiler=-fPIC,-Wall,-Wextra']
nvcc_flags += ['-I', meson.project_source_root() / 'include', '-I', meson.current_build_dir()]
nvcc_flags += get_option('werror') ? ['-Werror=all-warnings'] : []
nvcc_target_flags = import('fs').exists('/dev/nvidiactl') ? ['-arch=native'] : []
# A generator can depend on a target with one output only.
nvidia_headers_made = custom_target(output: 'headers.stamp', command: ['touch', '@OUTPUT@'], input: nvidia_headers)
cxx_runtime_dep = declare_dependency(link_args: '-lstdc++', dependencies: m_dep)
hip_objects = generator(
  nvcc,
  arguments: ['@EXTRA_ARGS@'] + nvcc_flags + nvcc_target_flags + ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  output: '@BASENAME@.o',
  depfile: '@BASENAME@.d',
  depends: nvidia_headers_made,
)
