# hip-run --debug (docs/debug.md). The agent is preloaded into the program, and gdb runs the script.
debug_agent = shared_module(
  'hip-debug',
  files('../checker/report/rocr.c', 'agent/code.c', 'agent/control.c', 'agent/visit.c', 'agent/waves.c'),
  include_directories: [tools_include, include_directories('../vgpu')],
  # gdb's script stops at a function by its name, and the agent changes stacks behind a sanitizer's back.
  override_options: ['b_sanitize=none', 'b_lto=false'],
  dependencies: [threads_dep, dl_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)

debug_convert_sources = files(
  'symbols/alignment.c',
  'symbols/builtins.c',
  'symbols/convert.c',
  'symbols/entries.c',
  'symbols/expression.c',
  'symbols/image.c',
  'symbols/indirect.c',
  'symbols/shared_memory.c',
)
debug_symbols = executable(
  'hip-debug-symbols',
  'symbols/main.c',
  debug_convert_sources,
  include_directories: src_include,
  dependencies: [tools_common_dep, vgpu_settings_dep, codeobj_dep, elf_dep, dependency('libdw')],
  install: true,
  install_dir: private_libdir,
)

foreach script : ['hip_gdb.py', 'start_gdb.py']
  configure_file(input: script, output: script, copy: true, install_dir: private_libdir)
endforeach

debugger_parts = [debug_agent, debug_symbols]
