# A folder in the shape of a ROCm, for builds that expect one. It is on no search path until hip-run or env.sh puts it there.
rocm_dir = private_libdir / 'rocm'

shell_words = {
  'ROOT': [paths['ROCMDIR']],
  'BINDIR': [get_option('prefix') / get_option('bindir')],
  'DROPINDIR': [get_option('prefix') / private_libdir],
  'INCLUDEDIR': [paths['INCLUDEDIR']],
  'LIBDIR': [paths['LIBDIR']],
  'HIPCXX': [paths['HIPCXX']],
  'HIPFLAGS': hipflags,
  'VERSION': [hip_version],
}
shell_config = {}
foreach name, words : shell_words
  quoted = []
  foreach word : words
    quoted += '\'' + word.replace('\'', '\'"\'"\'') + '\''
  endforeach
  shell_config += {name: ' '.join(quoted)}
endforeach

foreach name, folder : {'hipcc': 'bin', 'hipconfig': 'bin', 'clang': 'llvm/bin', 'env.sh': '.'}
  configure_file(input: name + '.in', output: name, configuration: shell_config, install_dir: rocm_dir / folder)
endforeach
install_data('rocm_agent_enumerator', 'hipcc_cmake_linker_helper', install_dir: rocm_dir / 'bin')

# clang knows a HIP by the first file, and projects a ROCm by the second.
version_config = {'MAJOR': hip_version_parts[0], 'MINOR': hip_version_parts[1], 'PATCH': hip_version_parts[2]}
install_data(configure_file(input: 'hip-version.in', output: 'hip-version', configuration: version_config), rename: 'version', install_dir: rocm_dir / 'share/hip')
install_data(configure_file(input: 'rocm-version.in', output: 'rocm-version', configuration: version_config), rename: 'version', install_dir: rocm_dir / '.info')

# A program that is linked with -lamdhip64 gets the drop-in whose layouts the headers have. That has no hiprtc, so
# -lhiprtc means libhip.so, which this link puts in the folder that hip-run and env.sh make the loader search.
install_symlink('libhip.so.1', install_dir: private_libdir, pointing_to: '../libhip.so.1')
rocm_links = [
  ['.', 'include', paths['INCLUDEDIR']],
  ['.', 'cmake', get_option('prefix') / 'lib/cmake/hip'],
  ['bin', 'amdclang', '../llvm/bin/clang'],
  ['bin', 'amdclang++', '../llvm/bin/clang'],
  ['llvm/bin', 'clang++', 'clang'],
  ['lib', 'cmake', get_option('prefix') / 'lib/cmake'],
  ['lib', 'pkgconfig', paths['LIBDIR'] / 'pkgconfig'],
  ['lib', 'libamdhip64.so', '../../libamdhip64.so.' + hip_version_parts[0]],
  ['lib', 'libhiprtc.so', '../../libhip.so.1'],
]
# Makefiles call LLVM's other tools by their place in a ROCm. These are the ones that belong to our clang, if installed.
llvm_tools = ['amdgpu-arch', 'clang-offload-bundler', 'ld.lld', 'llc', 'opt', 'llvm-ar', 'llvm-as', 'llvm-dis', 'llvm-link']
llvm_tools += ['llvm-mc', 'llvm-nm', 'llvm-objcopy', 'llvm-objdump', 'llvm-ranlib', 'llvm-readelf', 'llvm-strip']
foreach tool : llvm_tools
  found = run_command(hipcxx, '-print-prog-name=' + tool, check: true).stdout().strip()
  if found.startswith('/')
    rocm_links += [['llvm/bin', tool, found]]
  endif
endforeach
# With ROCM_PATH set, clang looks for the device libraries there.
if found_device_libs != ''
  rocm_links += [['amdgcn', 'bitcode', found_device_libs]]
endif
foreach link : rocm_links
  install_symlink(link[1], install_dir: rocm_dir / link[0], pointing_to: link[2])
endforeach
