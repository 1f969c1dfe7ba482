# Paths from the folder of a tool. In the build tree, each tool is in a folder beside this one.
bindir_to_prefix = '.'
foreach component : get_option('bindir').split('/')
  bindir_to_prefix = bindir_to_prefix / '..'
endforeach
if get_option('bindir').startswith('/')
  bindir_to_prefix = get_option('prefix')
endif

layout_config = configuration_data()
layout_config.set_quoted('INSTALLED_PRIVATE_LIBDIR', bindir_to_prefix / private_libdir)
layout_config.set_quoted(
  'BUILD_DROPINS',
  get_variable('dropin_dir', meson.project_build_root() / 'src/api').replace(meson.project_build_root(), '../..'),
)
configure_file(output: 'layout_config.h', configuration: layout_config)

tools_include = include_directories('..')
tools_common_lib = static_library(
  'hip-tools',
  files('cli.c', 'layout.c', 'probe.c'),
  include_directories: tools_include,
)
tools_common_dep = declare_dependency(link_with: tools_common_lib, include_directories: tools_include)
