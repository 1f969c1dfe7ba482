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

# Jansson is linked statically and hidden: the virtual GPU and the checker are preloaded into programs that may have
# another Jansson, or json-c, which uses some of the same names.
jansson_dep = dependency('jansson', version: '>= 2.11', static: true)
json_dep = declare_dependency(
  link_with: static_library(
    'hip-json',
    'json.c',
    include_directories: tools_include,
    dependencies: jansson_dep,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  link_args: '-Wl,--exclude-libs,libjansson.a',
  include_directories: tools_include,
  dependencies: [jansson_dep, m_dep],
)

tools_common_lib = static_library(
  'hip-tools',
  files('child.c', 'cli.c', 'layout.c', 'probe.c'),
  include_directories: [tools_include, src_include],
  dependencies: [dl_dep, jansson_dep],
  gnu_symbol_visibility: 'hidden',
)
tools_common_dep = declare_dependency(link_with: tools_common_lib, dependencies: json_dep)
if nvidia
  subdir_done()
endif

# libiberty is static and hidden too. The C++ runtime's demangler cannot be stopped, and to link the system's would load
# it before the newer one that a program's ROCm may need.
demangle_dep = declare_dependency(
  link_with: static_library(
    'hip-demangle',
    'demangle.c',
    include_directories: tools_include,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  link_args: '-Wl,--exclude-libs,libiberty.a',
  include_directories: tools_include,
  dependencies: cc.find_library('iberty', static: true),
)

# The tools' kernels, for each GPU from gfx9 on. hip-bench gives them to older runtimes too, so none is generic.
tool_kernels_bundle = custom_target(
  input: 'kernels.hip',
  output: 'kernels.hipfb',
  command: [build_kernels, '--targets=gfx(9|1.)..', hipcxx, '@INPUT@', '@OUTPUT@'],
)
tool_kernels_source = custom_target(
  input: tool_kernels_bundle,
  output: 'kernels.c',
  command: [embed, 'tool_kernels', '@INPUT@', '@OUTPUT@'],
)
tool_kernels_dep = declare_dependency(
  link_with: static_library('hip-tool-kernels', tool_kernels_source, gnu_symbol_visibility: 'hidden', pic: true),
  include_directories: tools_include,
)
