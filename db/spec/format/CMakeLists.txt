warptune_library(spec_format warptune_spec warptune_text)

set(kernels ${PROJECT_SOURCE_DIR}/kernels)
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${kernels}/*.json ${kernels}/*.cu ${kernels}/*.cuh ${kernels}/*.h)
warptune_embed(warptune_spec_format builtin_files BASE ${kernels} FILES ${kernel_files})
