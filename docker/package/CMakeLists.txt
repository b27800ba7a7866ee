# What `cmake --install` and CPack ship. The component `server` is the executable with its units and
# the API's proto. The component `dev` is the libraries, for find_package(mutuals).
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mutuals)

# Installs mutuals_`name` as mutuals::`name`. Each library has an export of its own, so that a user
# of one needs only that one's dependencies.
function(mutuals_install_library name include_dir)
  set_target_properties(mutuals_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS mutuals_${name} EXPORT mutuals-${name} COMPONENT dev
          FILE_SET HEADERS DESTINATION ${include_dir} COMPONENT dev
          INCLUDES DESTINATION ${include_dir})
  install(EXPORT mutuals-${name} NAMESPACE mutuals:: DESTINATION ${config_dir} COMPONENT dev)
endfunction()

mutuals_install_library(core ${CMAKE_INSTALL_INCLUDEDIR}/mutuals)

if(MUTUALS_BUILD_CLIENT)
  mutuals_install_library(client ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/mutuals/v1
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mutuals COMPONENT dev FILES_MATCHING PATTERN *.h)
endif()

write_basic_package_version_file(mutuals-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES mutuals-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/mutuals-config-version.cmake
        DESTINATION ${config_dir} COMPONENT dev)

if(MUTUALS_BUILD_SERVER)
  install(TARGETS mutuals COMPONENT server)
  install(FILES mutuals.service mutuals-sync.service
          DESTINATION lib/systemd/system COMPONENT server)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/mutuals/v1
          DESTINATION ${CMAKE_INSTALL_DATADIR}/mutuals/proto/mutuals COMPONENT server)
  if(PROJECT_IS_TOP_LEVEL)
    include(deb.cmake)
  endif()
endif()
