# The release of HIP that each drop-in reports, and the files in which it differs from the core.
abi_versions = {'5': 50221153, '5.7': 50731921, '6': 60443484, '7': 'HIP_VERSION'}
abi_sources = {
  '5': files('abi5.c', 'abi6.c', 'dropin.c'),
  '6': files('abi6.c', 'dropin.c'),
  '7': files('dropin.c'),
}

# Every library exports the device properties in HIP 5's layout, so this part is in the core.
api_sources += files('properties5.c')
