# Lists the files that `cmake --install`, the Debian package and the wheel contain. The programs find their
# helpers and the shipped database by relative paths (see db/base/locations.hpp), so the layout is fixed,
# except for the name of the library folder.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME warptune)
set(libraries warptune)
set(headers db/include/warptune/lookup.h db/include/warptune/lookup.hpp)

install(FILES ${PROJECT_BINARY_DIR}/share/warptune/shipped.db DESTINATION share/warptune)
install(FILES LICENSE DESTINATION share/doc/warptune RENAME copyright)
if(WARPTUNE_TUNER)
  list(APPEND libraries warptune_launch warptune_tune)
  list(APPEND headers tuner/include/warptune/launch.h tuner/include/warptune/launch.hpp
                      tuner/include/warptune/tune.h tuner/include/warptune/tune.hpp)
  install(TARGETS warptune_command DESTINATION bin)
  install(TARGETS warptune-compiler warptune-worker warptune-capture DESTINATION libexec/warptune)
  if(TARGET warptune-mpi)
    install(TARGETS warptune-mpi DESTINATION libexec/warptune COMPONENT mpi)
  endif()
  install(FILES reports/web/chart-licence.txt DESTINATION share/doc/warptune)
  install(FILES db/spec/starter/warptune.schema.json DESTINATION share/warptune)
endif()

if(SKBUILD)
  # A wheel has no symbolic links, so each library gets only the name that Python loads.
  foreach(library ${libraries})
    set_target_properties(${library} PROPERTIES VERSION 1)
  endforeach()
  install(TARGETS ${libraries} LIBRARY DESTINATION lib NAMELINK_SKIP)
  if(TARGET warptune_python_calls)
    install(TARGETS warptune_python_calls DESTINATION lib/warptune)
  endif()
  # pip builds with a temporary CUDA folder. Its path must not be compiled in, because anyone who created that
  # folder again could get their own library loaded as NVRTC.
  set_source_files_properties(tuner/compile/cuda_installations.cpp TARGET_DIRECTORY warptune_compile
    PROPERTIES COMPILE_DEFINITIONS WARPTUNE_CUDA_INCLUDE_DIR="/opt/cuda/include")
  return()
endif()

install(TARGETS ${libraries} EXPORT warptune LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} INCLUDES DESTINATION include)
install(FILES ${headers} DESTINATION include/warptune)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/warptune)
install(EXPORT warptune NAMESPACE warptune:: FILE warptune-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(warptune-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/warptune-config.cmake ${PROJECT_BINARY_DIR}/warptune-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH up_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
foreach(library ${libraries})
  string(REPLACE _ - module ${library})
  configure_file(cmake/warptune.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Debian.cmake)
endif()
