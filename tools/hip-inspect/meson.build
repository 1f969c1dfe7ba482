hip_inspect = executable(
  'hip-inspect',
  files('archives.c', 'contents.c', 'input.c', 'main.c', 'present.c', 'print.c', 'verdict.c'),
  dependencies: [tools_common_dep, demangle_dep, vgpu_settings_dep, codeobj_dep, elf_dep, cc.find_library('hsa-runtime64')],
  install: true,
)
install_man('hip-inspect.1')
