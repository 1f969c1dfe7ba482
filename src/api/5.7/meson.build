# HIP 5.7 has other numbers and layouts than 5.2 under the same soname, so its drop-in needs a folder of its own.
layer_libs += {
  '5.7': shared_library(
    settings['name'],
    layer_sources,
    c_args: [layer_c_args, '-DLAYER_VERSION=@0@'.format(abi_versions['5.7'])],
    kwargs: layer_target + {'install_dir': private_libdir / '5.7', 'install_rpath': '$ORIGIN/..'},
  ),
}
