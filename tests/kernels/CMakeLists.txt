if(NOT WARPTUNE_TUNER)
  return()
endif()

warptune_tests(kernels warptune_cpu_device warptune_compile warptune_space warptune_spec_load nlohmann_json::nlohmann_json)
add_dependencies(kernels_tests warptune_command warptune-compiler)
