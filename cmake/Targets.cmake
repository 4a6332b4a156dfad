# How every target of the project is declared: one folder, one target, all of the folder's sources.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The build tree has the installed layout, so programs find their helpers the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_library(warptune_settings INTERFACE)
target_include_directories(warptune_settings INTERFACE ${PROJECT_SOURCE_DIR})
# GCC 12 reports overlaps and uninitialised reads inside std::string and std::variant that are not there, and
# takes the sources of a unity build for headers.
target_compile_options(warptune_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized -Wno-subobject-linkage>
  $<$<BOOL:${WARPTUNE_WERROR}>:-Werror>)
target_link_options(warptune_settings INTERFACE -Wl,--gc-sections)
if(WARPTUNE_SANITIZE)
  target_compile_options(warptune_settings INTERFACE
    -fsanitize=${WARPTUNE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(warptune_settings INTERFACE -fsanitize=${WARPTUNE_SANITIZE})
endif()

# Adds every folder directly under `parent` that has a CMakeLists.txt.
function(warptune_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# warptune_library(name dependency...): the static library warptune_<name>, from the folder's sources
# other than *main.cpp. Sub-folders that are named after FOLDERS become a part of it.
function(warptune_library name)
  cmake_parse_arguments(arg "" "" FOLDERS ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.[ch]pp)
  file(GLOB sources CONFIGURE_DEPENDS *.[ch]pp ${arg_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(warptune_${name} STATIC ${sources})
  set_target_properties(warptune_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(warptune_${name} PUBLIC warptune_settings ${arg_UNPARSED_ARGUMENTS})
endfunction()

# warptune_helper(name source dependency...): a program that warptune starts, in libexec/warptune.
function(warptune_helper name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/warptune)
endfunction()
