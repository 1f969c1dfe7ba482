project(
  'libhip',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DLIBHIP_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2'),
  language: 'c',
)

coverage_args = get_option('coverage') ? ['--coverage', '-fprofile-update=atomic'] : []
add_project_link_arguments(coverage_args, language: 'c')

# The drop-ins, the core and the virtual GPU stay out of the loader's path, so that they never shadow a system's ROCm.
private_libdir = get_option('libdir') / 'libhip'

threads_dep = dependency('threads')
dl_dep = dependency('dl')
m_dep = cc.find_library('m')
embed = find_program('tools/embed.py')

nvidia = get_option('platform') == 'nvidia'
build_tests = get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
subdir('src/nvidia')
if nvidia
  if build_tests
    # The tests and the demo need nothing but CUDA's toolkit. hip-bench needs Jansson too.
    if dependency('jansson', required: false).found()
      src_include = include_directories('src')
      subdir('tools/common')
      subdir('tools/hip-bench')
    endif
    subdir('tests/harness')
    subdir('tests/api')
    subdir('tests/nvidia')
  endif
  subdir_done()
endif

elf_dep = dependency('libelf')

# Debian 12's hipcc depends on clang 15, so a newer one has to be asked for by name.
hipcxx = find_program('clang++-22', 'clang++-21', 'clang++-20', 'clang++-19', 'clang++', 'amdclang++', version: '>= 19')

subdir('include')
subdir('src')
subdir('tools')
subdir('packaging')

if build_tests
  cmocka_dep = dependency('cmocka')
  subdir('tests/compilers')
  subdir('examples')
  subdir('tests')
endif
