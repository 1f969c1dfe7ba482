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

# clang knows a HIP by the first file, and projects a ROCm by the others.
version_config = {'MAJOR': hip_version_parts[0], 'MINOR': hip_version_parts[1], 'PATCH': hip_version_parts[2]}
install_data(configure_file(input: 'hip-version.in', output: 'hip-version', configuration: version_config), rename: 'version', install_dir: rocm_dir / 'share/hip')
install_data(configure_file(input: 'rocm-version.in', output: 'rocm-version', configuration: version_config), rename: 'version', install_dir: rocm_dir / '.info')
configure_file(input: 'rocm_version.h.in', output: 'rocm_version.h', configuration: version_config, install_dir: get_option('includedir') / 'rocm-core')

# A program that is linked with -lamdhip64 gets the drop-in whose layouts the headers have. That has no hiprtc, so
# -lhiprtc means libhip.so, which this link puts in the folder that hip-run and env.sh make the loader search.
install_symlink('libhip.so.1', install_dir: private_libdir, pointing_to: '../libhip.so.1')
rocm_links = [
  ['.', 'include', paths['INCLUDEDIR']],
  ['.', 'cmake', get_option('prefix') / 'lib/cmake/hip'],
  ['.info', 'version-dev', 'version'],
  ['bin', 'amdclang', '../llvm/bin/clang'],
  ['bin', 'amdclang++', '../llvm/bin/clang'],
  ['llvm/bin', 'clang++', 'clang'],
  ['llvm/bin', 'amdclang', 'clang'],
  ['llvm/bin', 'amdclang++', 'clang'],
  ['lib', 'llvm', '../llvm'],
  ['lib', 'cmake', get_option('prefix') / 'lib/cmake'],
  ['lib', 'pkgconfig', paths['LIBDIR'] / 'pkgconfig'],
  ['lib', 'libamdhip64.so', '../../libamdhip64.so.' + hip_version_parts[0]],
  ['lib', 'libhiprtc.so', '../../libhip.so.1'],
]
# These serve a program whose run path is $ROCM_PATH/lib.
foreach library : ['libamdhip64.so.' + hip_version_parts[0], 'libhip.so.1', 'libhip-core.so']
  rocm_links += [['lib', library, '../..' / library]]
endforeach
# LLVM's own tool of these names fails on a machine with no GPU.
foreach name : ['amdgpu-arch', 'offload-arch']
  rocm_links += [['bin', name, 'rocm_agent_enumerator'], ['llvm/bin', name, '../../bin/rocm_agent_enumerator']]
endforeach
# Tools that are no part of HIP, but that builds call by their place in a ROCm.
foreach tool : ['hipify-clang', 'hipify-perl', 'rocm-smi', 'rocminfo']
  if hip_fs.exists('/usr/bin' / tool)
    rocm_links += [['bin', tool, '/usr/bin' / tool]]
  endif
endforeach
# Makefiles call LLVM's other tools by their place in a ROCm. These are the ones that belong to our clang, if installed.
llvm_tools = ['clang-offload-bundler', 'ld.lld', 'lld', 'llc', 'opt', 'llvm-ar', 'llvm-as', 'llvm-dis', 'llvm-link']
llvm_tools += ['llvm-mc', 'llvm-nm', 'llvm-objcopy', 'llvm-objdump', 'llvm-ranlib', 'llvm-readelf', 'llvm-readobj', 'llvm-strip']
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
