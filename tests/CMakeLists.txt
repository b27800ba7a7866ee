find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

function(mutuals_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  mutuals_target(${name})
  # Tests spend their time in the libraries, and compile in half the time this way.
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${name})
endfunction()

add_subdirectory(core)
if(MUTUALS_BUILD_SERVER)
  add_subdirectory(server)
  add_subdirectory(e2e)
  add_subdirectory(bench)
endif()
