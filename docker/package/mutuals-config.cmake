# find_package(mutuals [COMPONENTS core client]) defines mutuals::core and mutuals::client.
include(CMakeFindDependencyMacro)

if(NOT mutuals_FIND_COMPONENTS)
  set(mutuals_FIND_COMPONENTS core client)
endif()

if(core IN_LIST mutuals_FIND_COMPONENTS)
  find_dependency(absl CONFIG)
  find_dependency(hwy CONFIG)
endif()
if(client IN_LIST mutuals_FIND_COMPONENTS)
  find_dependency(PkgConfig)
  find_dependency(Protobuf)
  pkg_check_modules(GRPC REQUIRED QUIET IMPORTED_TARGET grpc++)
endif()

foreach(mutuals_component IN LISTS mutuals_FIND_COMPONENTS)
  include(${CMAKE_CURRENT_LIST_DIR}/mutuals-${mutuals_component}.cmake
          OPTIONAL RESULT_VARIABLE mutuals_${mutuals_component}_FOUND)
  if(NOT mutuals_${mutuals_component}_FOUND AND mutuals_FIND_REQUIRED_${mutuals_component})
    set(mutuals_FOUND FALSE)
    set(mutuals_NOT_FOUND_MESSAGE "This installation has no component ${mutuals_component}.")
  endif()
endforeach()
