# find_package(warptune [COMPONENTS lookup launch tune]) gives warptune::lookup and, unless only lookup was built,
# warptune::launch and warptune::tune.
include("${CMAKE_CURRENT_LIST_DIR}/warptune-targets.cmake")

foreach(warptune_component IN LISTS warptune_FIND_COMPONENTS)
  if(TARGET warptune::${warptune_component})
    set(warptune_${warptune_component}_FOUND TRUE)
  elseif(warptune_FIND_REQUIRED_${warptune_component})
    set(warptune_FOUND FALSE)
    set(warptune_NOT_FOUND_MESSAGE "this installation has no component '${warptune_component}'")
  endif()
endforeach()
