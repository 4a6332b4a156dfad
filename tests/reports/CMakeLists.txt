if(NOT WARPTUNE_TUNER)
  return()
endif()

add_subdirectory(samples)
warptune_tests(reports warptune_report_samples warptune_formats nlohmann_json::nlohmann_json)
add_dependencies(reports_tests warptune_command)
