if(NOT WARPTUNE_TUNER)
  return()
endif()

add_subdirectory(fixture)
add_subdirectory(cases)
add_subdirectory(cuda_12)

warptune_tests(e2e warptune_command_fixture warptune_device_cases)
add_dependencies(e2e_tests cuda_12)

