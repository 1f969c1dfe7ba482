# The auditor and the library for children go into every process of the command.
takeover_sources = files('takeover/elf_file.c', 'takeover/escape.c', 'takeover/paths.c')
takeover_module = {
  'include_directories': [tools_include, src_include],
  'gnu_symbol_visibility': 'hidden',
  'override_options': ['b_sanitize=none', 'b_coverage=false', 'b_lto=false'],
  'install': true,
  'install_dir': private_libdir,
}
auditor = shared_module(
  'hip-audit',
  takeover_sources,
  files(
    'takeover/audit.c',
    'takeover/bare_libc.c',
    'takeover/dropins.c',
    'takeover/names.c',
    'takeover/own_rocm.c',
    'takeover/static_tls.c',
  ),
  c_args: ['-ffreestanding', '-fno-stack-protector', '-U_FORTIFY_SOURCE', '-Wp,-U_FORTIFY_SOURCE'],
  link_args: ['-nostdlib', '-Wl,-z,defs'],
  kwargs: takeover_module,
)
children_lib = shared_module(
  'hip-children',
  takeover_sources,
  files('takeover/children.c', 'takeover/inherited.c', 'takeover/program.c'),
  link_args: '-Wl,-z,now',
  dependencies: dl_dep,
  kwargs: takeover_module,
)

roctx_module = shared_module(
  'hip-roctx',
  'roctx.c',
  dependencies: util_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)
junit_module = shared_module(
  'hip-junit',
  'check/junit_xml.c',
  include_directories: tools_include,
  dependencies: dependency('libxml-2.0', include_type: 'system'),
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: private_libdir,
)

hip_run = executable(
  'hip-run',
  files(
    'check/check.c',
    'check/junit.c',
    'check/sarif.c',
    'command.c',
    'counters.c',
    'debug.c',
    'environment.c',
    'main.c',
    'output.c',
    'records.c',
    'results.c',
    'summary.c',
    'supervise.c',
    'takeover/program.c',
    'target.c',
    'timeline.c',
    'trace.c',
    'virtual_gpu.c',
    'watch.c',
  ),
  takeover_sources,
  report_shared_sources,
  include_directories: src_include,
  dependencies: [tools_common_dep, demangle_dep, vgpu_settings_dep, codeobj_dep, elf_dep, dl_dep],
  link_depends: [auditor, children_lib, junit_module, roctx_module],
  install: true,
)
install_man('hip-run.1')
