# Each folder cuda<major> gets the libraries of the first driver of that CUDA version, under their real names.
# A program gets them from dlopen if it links them, or if LD_LIBRARY_PATH names the folder.
function(warptune_mock_library target name major source)
  add_library(${target} SHARED ${source})
  target_link_libraries(${target} PUBLIC warptune_settings warptune_cuda_headers)
  target_compile_definitions(${target} PRIVATE MOCK_CUDA_MAJOR=${major})
  target_compile_options(${target} PRIVATE -O0)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mock-drivers/cuda${major})
endfunction()

add_custom_target(warptune_mock_drivers)
foreach(major 12 13)
  warptune_mock_library(warptune_mock_driver_${major} cuda ${major} mock_driver.cpp)
  warptune_mock_library(warptune_mock_nvml_${major} nvidia-ml ${major} mock_nvml.cpp)
  add_dependencies(warptune_mock_drivers warptune_mock_driver_${major} warptune_mock_nvml_${major})
endforeach()
