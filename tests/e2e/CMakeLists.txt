# Debian's own Python, because that is the one its python3-* packages serve.
find_program(SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)

file(GLOB suites CONFIGURE_DEPENDS test_*.py)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  add_test(NAME e2e.${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${SYSTEM_PYTHON} -B -m pytest -q -p no:cacheprovider ${suite})
  set_tests_properties(e2e.${name} PROPERTIES
                       ENVIRONMENT MUTUALS_BINARY=${PROJECT_BINARY_DIR}/mutuals)
endforeach()

# test_packaging.py builds these as a user would. This target only tells clang-tidy their flags.
file(GLOB examples ${PROJECT_SOURCE_DIR}/docs/examples/cpp/*.cc)
add_library(examples OBJECT EXCLUDE_FROM_ALL ${examples})
target_link_libraries(examples PRIVATE mutuals::client mutuals::core)
