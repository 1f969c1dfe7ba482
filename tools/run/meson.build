# These go into every process of the command.
takeover_lib = static_library(
  'hip-takeover',
  files('takeover/elf_file.c', 'takeover/escape.c', 'takeover/paths.c'),
  include_directories: tools_include,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  pic: true,
)
auditor = shared_module(
  'hip-audit',
  files('takeover/audit.c', 'takeover/dropins.c', 'takeover/own_rocm.c', 'takeover/static_tls.c'),
  include_directories: tools_include,
  link_with: takeover_lib,
  link_args: ['-Wl,-z,now'],
  dependencies: dl_dep,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: private_libdir,
)

hip_run = executable(
  'hip-run',
  files('environment.c', 'main.c', 'records.c', 'summary.c', 'supervise.c', 'timeline.c', 'trace.c'),
  include_directories: src_include,
  dependencies: [tools_common_dep, dl_dep],
  link_depends: [auditor],
  install: true,
)
install_man('hip-run.1')
