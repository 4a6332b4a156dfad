if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(gpu warptune_command_fixture warptune_device_cases)
