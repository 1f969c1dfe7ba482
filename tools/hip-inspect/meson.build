hip_inspect = executable(
  'hip-inspect',
  files('archives.c', 'contents.c', 'input.c', 'main.c', 'present.c', 'print.c', 'verdict.c'),
  # The C++ runtime, which ROCr loads anyway, demangles the names.
  dependencies: [
    tools_common_dep,
    vgpu_settings_dep,
    codeobj_dep,
    elf_dep,
    cc.find_library('hsa-runtime64'),
    cc.find_library('stdc++'),
  ],
  install: true,
)
install_man('hip-inspect.1')
