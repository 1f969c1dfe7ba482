# What a program needs to build against an installed libhip (docs/building-programs.md).
install_subdir(meson.project_source_root() / 'include/hip', install_dir: get_option('includedir'))

# pkg-config splits at spaces, so those in a path are escaped.
escaped_hipflags = []
foreach flag : hipflags
  escaped_hipflags += flag.replace(' ', '\\ ')
endforeach

paths = {
  'PREFIX': get_option('prefix'),
  'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
  'LIBDIR': get_option('prefix') / get_option('libdir'),
  'ROCMDIR': get_option('prefix') / private_libdir / 'rocm',
  'HIPCXX': hipcxx.full_path(),
}
pc_config = {'VERSION': meson.project_version(), 'HIPFLAGS': ' '.join(escaped_hipflags)}
foreach name, path : paths
  pc_config += {name: path.replace(' ', '\\ ')}
endforeach
configure_file(input: 'hip.pc.in', output: 'hip.pc', configuration: pc_config, install_dir: get_option('libdir') / 'pkgconfig')

# A project that has libhip as a subproject gets the same variables.
meson.override_dependency(
  'hip',
  declare_dependency(
    dependencies: hip_dep,
    compile_args: '-D__HIP_PLATFORM_AMD__',
    variables: {
      'dropindir': dropin_dir,
      'hipcxx': hipcxx.full_path(),
      'hipflags': ' '.join(escaped_hipflags + ['-isystem', meson.project_source_root().replace(' ', '\\ ') / 'include']),
    },
  ),
)

hip_version_parts = []
foreach part : ['MAJOR', 'MINOR', 'PATCH']
  hip_version_parts += cc.get_define('HIP_VERSION_' + part, prefix: '#include "hip/hip_version.h"', include_directories: hip_include)
endforeach

hip_version = '.'.join(hip_version_parts)

cmake_config = paths + {
  'HIPFLAGS': '"' + '" "'.join(hipflags) + '"',
  'HIP_VERSION': hip_version,
  'HIP_VERSION_PARTS': ' '.join(hip_version_parts),
}

# CMake looks for hip-lang in lib/cmake alone, whatever the libdir is.
foreach folder, names : {
  'hip': ['hip-config.cmake', 'hip-targets.cmake', 'hip-toolchain.cmake', 'FindHIP.cmake'],
  'hip-lang': ['hip-lang-config.cmake'],
  'hiprtc': ['hiprtc-config.cmake'],
}
  foreach name : names
    configure_file(input: 'cmake' / name + '.in', output: name, configuration: cmake_config, format: 'cmake@', install_dir: 'lib/cmake' / folder)
  endforeach
  configure_file(
    input: 'cmake/config-version.cmake.in',
    output: folder + '-config-version.cmake',
    configuration: cmake_config,
    format: 'cmake@',
    install_dir: 'lib/cmake' / folder,
  )
endforeach

subdir('rocm')
