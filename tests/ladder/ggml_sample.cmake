# Read by ggml's project(). ggml has a generated file for each instance of its largest kernel templates, and no option
# to leave them out. This keeps a sample. A case that needs another instance ends with a symbol lookup error.
function(keep_sample_of_instances)
  file(GLOB left_out "${PROJECT_SOURCE_DIR}/src/ggml-cuda/template-instances/*.cu")
  list(FILTER left_out EXCLUDE REGEX "(fattn-tile-.*|fattn-vec-.*|ncols1_16-ncols2_1|mmq-instance-q4_[0k]|mmf-instance-ncols_16)\\.cu$")
  set_source_files_properties(${left_out} TARGET_DIRECTORY ggml-hip PROPERTIES HEADER_FILE_ONLY TRUE)
  target_link_options(test-backend-ops PRIVATE LINKER:--allow-shlib-undefined LINKER:-z,lazy)
endfunction()
cmake_language(DEFER CALL keep_sample_of_instances)
