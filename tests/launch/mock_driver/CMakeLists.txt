# This library has the driver's name, so a program that links it gets it from dlopen("libcuda.so.1") too.
# Whatever else the product asks of a driver gets a stub that fails.
set(driver_header ${PROJECT_SOURCE_DIR}/tuner/driver/driver.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${driver_header})
file(READ ${driver_header} driver_text)
string(REGEX MATCHALL "WARPTUNE_DRIVER\\(cu[^)]+\\)" entry_points "${driver_text}")
list(JOIN entry_points "\n" entry_points)
configure_file(stubs.cpp.in stubs.cpp @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/stubs.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(warptune_mock_driver SHARED mock_driver.cpp ${CMAKE_CURRENT_BINARY_DIR}/stubs.cpp)
target_link_libraries(warptune_mock_driver PUBLIC warptune_settings warptune_cuda_headers)
set_target_properties(warptune_mock_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
