python = find_program('python3')
abi_env = {'PYTHONDONTWRITEBYTECODE': '1', 'REQUIRE_ALL': get_option('test_require_all').to_string()}

# tools/deps unpacks Debian's HIP 6 here.
hip6_root = deps_cache / 'hip-6/usr'
stock63 = rocm6_prefix / 'lib/libamdhip64.so.6'
stock64 = hip6_root / 'lib' / hip_multiarch / 'libamdhip64.so.6'

scripts = {
  'exports-6.3': ['exports.py', layer_libs['6'], 'covers', stock63],
  'exports-6.4': ['exports.py', layer_libs['6'], 'exact', stock64],
  'layouts-6': ['layouts.py', hipcxx.full_path(), '6', hip6_root / 'include'],
  'exports-7': ['exports.py', layer_libs['7'], 'covers', hip7_libdir / 'libamdhip64.so.7'],
  'layouts-7': ['layouts.py', hipcxx.full_path(), '7', hip7_root / 'include'],
  'names': ['names.py', layer_libs['6'], stock63],
  'libraries': ['libraries.py', dropin_dir],
  'headers': ['headers.py', hipcxx.full_path()],
  'includes': ['includes.py'],
  'exports-5': ['exports.py', layer_libs['5'], 'covers', stock5_libdir / 'libamdhip64.so.5'],
  'layouts-5': ['layouts.py', hipcxx.full_path(), '5', '/usr/include'],
}
foreach name, arguments : scripts
  test(
    'abi-' + name,
    python,
    args: arguments,
    env: abi_env,
    workdir: meson.current_source_dir(),
    depends: [hip_lib, dropin_libs],
    suite: 'unit',
  )
endforeach
test(
  'abi-plain-names',
  python,
  args: [files('plain_names.py'), hipcxx.full_path(), 'gcc', hip7_root / 'include'],
  env: abi_env,
  suite: ['unit', 'long'],
)
custom_target(
  'every-function-is-tested',
  command: [gen_api, 'tested', '@OUTPUT@'],
  output: 'tested.stamp',
  depfile: 'tested.d',
  build_by_default: true,
)
test('api-page', gen_api, args: ['docs', '--check'], suite: 'unit')

side_by_side = declare_dependency(
  compile_args: '-DLIBRARY_FOLDER="@0@"'.format(dropin_dir),
  include_directories: [hip_include, src_include],
  dependencies: [cmocka_dep, dl_dep, m_dep],
)
test('abi-without-gpu', executable('without-gpu', 'without_gpu.c', dependencies: side_by_side), depends: [hip_lib, dropin_libs], suite: 'unit')

# The same two files as C++. clang compiles them as plain host code.
as_cxx = generator(
  hipcxx,
  arguments: ['-x', 'c++', '-I', meson.project_source_root() / 'include', hip_common_flags, '-std=c++11', hip_file_flags],
  output: '@BASENAME@_cxx.o',
  depfile: '@BASENAME@_cxx.d',
)
spellings = files('names_2016.c', 'spellings.c')

programs = {
  'one-runtime': executable('one-runtime', 'one_runtime.c', dependencies: side_by_side),
  'spellings-c': executable('spellings-c', spellings, c_args: '-DHIP_API_PER_THREAD_DEFAULT_STREAM', dependencies: [hip_dep, cmocka_dep]),
  'spellings-c++': executable('spellings-cxx', as_cxx.process(spellings), dependencies: [hip_dep, cmocka_dep, cxx_runtime_dep], link_language: 'c'),
}

if stock5_libdir != '' and cc.get_define('HIP_VERSION_MINOR', prefix: '#include <hip/hip_version.h>') == '2'
  soname5 = executable('soname5', 'soname5.c', c_args: '-D__HIP_PLATFORM_AMD__', dependencies: [amd_runtime_dep, cmocka_dep])
  programs += {'soname5': soname5}
  test('abi-soname5-stock', launch, args: ['--stock', '5', '--', soname5], depends: launch_depends, suite: ['gpu', 'long'])
endif

# HIP 7, its ROCr and rocprofiler-register need a newer C library, and so its loader.
loader7 = [hip7_libdir / 'ld-linux-x86-64.so.2', '--library-path']

if fs.exists(hip7_root / 'include/hip/hip_runtime_api.h')
  soname7_code = custom_target(
    input: 'soname7_kernels.hip',
    output: 'soname7.bundle',
    command: [hipcxx, hipcxx_flags, gpu_target_flags, example_flags, '--cuda-device-only', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
  soname7 = executable(
    'soname7',
    'soname7.c',
    soname7_code,
    hip_objects.process('soname7_kernels.hip', extra_args: example_flags),
    c_args: ['-D__HIP_PLATFORM_AMD__', '-isystem', hip7_root / 'include', '-DBUNDLE="@0@"'.format(soname7_code.full_path())],
    link_with: layer_libs['7'],
    dependencies: [cmocka_dep, dl_dep],
  )
  programs += {'soname7': soname7}
  foreach name, first : {'stock': [], 'rocr7': [dropin_dir]}
    loader = [loader7, ':'.join(first + [hip7_libdir])]
    test(
      'abi-soname7-' + name,
      launch,
      args: ['--virtual', '--no-hip', '--gpus', '2', '--profile', 'svm', '--', loader, soname7],
      depends: launch_depends,
      suite: ['virtual', 'long'],
    )
  endforeach
elif get_option('test_require_all')
  error('test_require_all: HIP 7 is missing (see tools/deps)')
endif

foreach name, program : programs
  test('abi-' + name, launch, args: ['--', program], depends: [launch_depends, hip_lib], suite: 'gpu')
endforeach

library_code = custom_target(
  input: 'library_kernels.hip',
  output: 'library.bundle',
  command: [hipcxx, hipcxx_flags, gpu_target_flags, example_flags, '--cuda-device-only', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)
pretend_dep = declare_dependency(sources: 'pretend.c', link_args: '-rdynamic', dependencies: dl_dep)
newest = executable('newest', 'newest.c', dependencies: [hip_dep, cmocka_dep, pretend_dep])
test('abi-newest', launch, args: ['--', newest, library_code], depends: launch_depends, suite: 'gpu')
test(
  'abi-newest-xnack',
  launch,
  args: ['--virtual', '--rocr', '6', '--gpus', '2', '--profile', 'svm', '--', newest, library_code, 'xnack'],
  depends: launch_depends,
  suite: 'virtual',
)

consistent = executable(
  'consistent',
  hip_objects.process('consistent.hip', extra_args: ['--offload-arch=gfx1030', '--offload-arch=gfx942', '--offload-arch=gfx1100']),
  dependencies: [hip_dep, harness_dep, pretend_dep],
  link_language: 'c',
)
test('consistent', launch, args: ['--', consistent, 'executes'], depends: launch_depends, suite: 'gpu')
foreach arch : ['gfx1030', 'gfx942', 'gfx1100']
  flags = ['--virtual', '--rocr', '6', '--no-execute', '--arch', arch]
  test('consistent-' + arch, launch, args: [flags, '--', consistent], depends: launch_depends, suite: 'virtual')
endforeach
foreach mode : ['apu', 'fewer-units']
  flags = ['--virtual', '--no-execute']
  test('consistent-' + mode, launch, args: [flags, '--', consistent, mode], depends: launch_depends, suite: 'virtual')
endforeach

profiled_object = hip_objects.process('profiled.hip', extra_args: example_flags)
foreach release, headers : {'6': hip6_root / 'include', '7': hip7_root / 'include'}
  profiled = executable(
    'profiled-' + release,
    profiled_object,
    link_with: layer_libs[release],
    dependencies: dl_dep,
    link_language: 'c',
  )
  command = [launch.full_path(), '--virtual', '--no-hip', '--', loader7, ':'.join([dropin_dir, hip7_libdir]), profiled]
  test(
    'abi-profiler-' + release,
    python,
    args: [files('profiler.py'), release, headers, hip7_libdir, cc.cmd_array()[-1], command],
    env: abi_env,
    depends: launch_depends,
    suite: release == '7' ? 'virtual' : ['virtual', 'long'],
  )
endforeach

logged = executable('logged', hip_objects.process('logged.hip', extra_args: example_flags), dependencies: hip_dep, link_language: 'c')
test('amd-log', launch, args: ['--', python.full_path(), files('logged.py'), logged], env: abi_env, depends: launch_depends, suite: 'gpu')

lazy_images = []
foreach name, flags : {'bundle': [], 'compressed': ['--offload-compress'], 'bare': ['--no-gpu-bundle-output']}
  lazy_images += custom_target(
    input: '../../examples/module_kernel.hip',
    output: 'saxpy.' + name,
    command: [hipcxx, hipcxx_flags, '--offload-arch=gfx90a', flags, '--cuda-device-only', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
lazy = executable('lazy', 'lazy.c', dependencies: [hip_dep, hsa_dep, cmocka_dep])
test('abi-lazy', launch, args: ['--virtual', '--', lazy, lazy_images], depends: launch_depends, suite: 'virtual')

rocrand_dep = cc.find_library('rocrand', required: get_option('test_require_all'))
if rocrand_dep.found() and have_hipcc
  rocrand = executable(
    'rocrand',
    'rocrand.c',
    c_args: ['-D__HIP_PLATFORM_AMD__', f'-DSONAME="libamdhip64.so.@hipcc_soname@"'],
    dependencies: [rocrand_dep, amd_runtime_dep, cmocka_dep, dl_dep],
  )
  foreach arch : ['gfx90a', 'gfx1030']
    test('rocrand-' + arch, launch, args: ['--arch', arch, '--virtual', '--', rocrand], depends: launch_depends, suite: 'virtual')
  endforeach
endif

traced = executable('traced', 'traced.c', dependencies: hip_dep)
test('trace-api', launch, args: ['--', python.full_path(), files('trace.py'), traced], env: abi_env, depends: launch_depends, suite: 'gpu')

rtc = executable('rtc', 'rtc.c', dependencies: [hip_dep, cmocka_dep, dl_dep])
test('hiprtc', launch, args: ['--', rtc], depends: launch_depends, suite: 'gpu', timeout: 60)
# Only the later hiprtc has a linker.
test('hiprtc-6', launch, args: ['--rocr', '6', '--', rtc], depends: launch_depends, suite: ['gpu', 'long'], timeout: 60)

foreach arch : ['gfx90a', 'gfx1030']
  test(
    'properties-as-stock-' + arch,
    python,
    args: [files('properties.py'), launch.full_path(), '--arch', arch],
    env: abi_env,
    depends: launch_depends,
    suite: arch == 'gfx90a' ? 'virtual' : ['virtual', 'long'],
  )
endforeach
