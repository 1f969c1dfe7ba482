api_sources = files(
  'array.c',
  'box.c',
  'capture.c',
  'context.c',
  'cooperative.c',
  'description.c',
  'device.c',
  'entry.c',
  'error.c',
  'event.c',
  'function.c',
  'graph.c',
  'graph_exec.c',
  'graph_queries.c',
  'graph_work.c',
  'ipc.c',
  'launch.c',
  'library.c',
  'link.c',
  'logging.c',
  'managed.c',
  'memcpy.c',
  'memcpy_array.c',
  'memcpy_batch.c',
  'memcpy_box.c',
  'memory.c',
  'memset.c',
  'module.c',
  'occupancy.c',
  'peer.c',
  'pointer.c',
  'pool.c',
  'properties.c',
  'register.c',
  'rtc.c',
  'stream.c',
  'texture.c',
  'texture_reference.c',
  'trace.c',
  'undeclared.c',
  'virtual_memory.c',
)
subdir('abi')

layers = ['libhip', '5', '6', '7']
glue_files = ['shims.h', 'slow_paths.c']
foreach layer : layers
  glue_files += [f'entries_@layer@.c', f'exports_@layer@.map']
endforeach
glue_files += 'shorthands.c'
gen_api = find_program(meson.project_source_root() / 'tools/gen_api.py')
glue = custom_target('glue', command: [gen_api, 'sources', '@OUTDIR@'], output: glue_files, depfile: 'shims.d')
shims_header = glue[0]

# Gathering a packet's fields into vectors takes more instructions than storing them one by one.
api_c_args = cc.get_supported_arguments('-fno-plt', '-fno-semantic-interposition', '-fno-tree-slp-vectorize')
api_link_args = ['-Wl,-Bsymbolic-functions', '-Wl,-z,noexecstack']

# A call passes through all three layers, in small functions. Across files, only the linker can inline them.
optimized = get_option('optimization') != '0' and get_option('b_sanitize') == 'none' and not get_option('coverage')
core_options = optimized and cc.links('int main(void) { return 0; }', args: '-flto', name: 'LTO') ? ['b_lto=true'] : []

# It is never unloaded: its threads and the program's own exit handlers may still be inside it.
core_lib = shared_library(
  'hip-core',
  backend_sources,
  ctx_sources,
  api_sources,
  shims_header,
  glue[1],
  glue[-1],
  c_args: [api_c_args, coverage_args],
  link_args: [api_link_args, '-Wl,-z,nodelete'],
  include_directories: hip_include,
  dependencies: [backend_deps, codeobj_dep, util_dep, dl_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: core_options,
  install: true,
  install_dir: private_libdir,
)

# Meson wants a name of its own for each target, so the three files libamdhip64.so.N are spelled in three ways.
drop_in = {'install_dir': private_libdir, 'install_rpath': '$ORIGIN'}
layer_settings = {
  'libhip': {'name': 'hip', 'target': {'soversion': '1', 'install_rpath': '$ORIGIN/libhip:$ORIGIN'}},
  '5': {'name': 'amdhip64.so', 'target': drop_in + {'name_suffix': '5'}},
  '6': {'name': 'libamdhip64.so', 'target': drop_in + {'name_prefix': '', 'name_suffix': '6', 'sources': 'profiler.c'}},
  '7': {'name': 'amdhip64', 'target': drop_in + {'soversion': '7', 'sources': 'profiler.c'}},
}

layer_libs = {}
index = 2
foreach layer : layers
  settings = layer_settings[layer]
  layer_sources = [files('entry_lookup.c'), abi_sources.get(layer, []), shims_header, glue[index]]
  # Unused sections go, and with them the translations for shims that are not built.
  layer_c_args = [api_c_args, coverage_args, '-ffunction-sections', '-DLAYER_ABI=(LAYER_VERSION/10000000)']
  layer_target = settings['target'] + {
    'link_args': [api_link_args, '-Wl,--gc-sections', '-Wl,--version-script=' + glue[index + 1].full_path()],
    'link_depends': glue[index + 1],
    'link_with': core_lib,
    'include_directories': [hip_include, src_include],
    'dependencies': dl_dep,
    'gnu_symbol_visibility': 'hidden',
    'install': true,
  }
  library = shared_library(
    settings['name'],
    layer_sources,
    c_args: [layer_c_args, '-DLAYER_VERSION=@0@'.format(abi_versions.get(layer, 'HIP_VERSION'))],
    kwargs: layer_target,
  )
  layer_libs += {layer: library}
  if layer == '5'
    subdir('5.7')
  endif
  index += 2
endforeach

hip_lib = layer_libs['libhip']
dropin_libs = [layer_libs['5'], layer_libs['5.7'], layer_libs['6'], layer_libs['7']]
dropin_dir = meson.current_build_dir()

hip_dep = declare_dependency(link_with: hip_lib, include_directories: hip_include)
