# Tests that hold on any device. e2e_tests runs them on the CPU device, and gpu_tests on a GPU.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warptune_device_cases OBJECT ${sources})
target_link_libraries(warptune_device_cases PUBLIC warptune_command_fixture)
target_compile_options(warptune_device_cases PRIVATE -O0)
