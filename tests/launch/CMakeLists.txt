if(NOT WARPTUNE_TUNER)
  return()
endif()

add_subdirectory(mock_driver)
warptune_tests(launch warptune_launch warptune_lookup warptune warptune_mock_driver_13)
add_dependencies(launch_tests warptune_mock_drivers)

# The same cases over the symbols of a CUDA 12.0 driver, which is told to load the code of any NVRTC. The link
# option lets LD_LIBRARY_PATH win over the path in the program.
target_link_options(launch_tests PRIVATE LINKER:--enable-new-dtags)
add_test(NAME Launching.OverCuda12Driver COMMAND launch_tests --gtest_filter=Launching*)
set_tests_properties(Launching.OverCuda12Driver PROPERTIES LABELS launch
  ENVIRONMENT "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/mock-drivers/cuda12;WARPTUNE_MOCK_CUDA_VERSION=13000")

add_subdirectory(gpu)
