if(NOT WARPTUNE_TUNER)
  return()
endif()

add_subdirectory(fixture)
add_subdirectory(cases)
warptune_tests(e2e warptune_command_fixture warptune_device_cases)
