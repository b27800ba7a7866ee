add_library(store_test_support OBJECT support.cc)
mutuals_target(store_test_support)
target_link_libraries(store_test_support PUBLIC mutuals_store GTest::gmock)

mutuals_test(store_test
  SOURCES blob_test.cc disk_hook.cc sqlite_damage_test.cc sqlite_erasure_test.cc
          sqlite_fault_test.cc
  LIBRARIES mutuals_storage_proto store_test_support)

# CTest runs this as one test, so that its cases share one PostgreSQL.
add_executable(shared_store_test contract_test.cc postgres_server.cc postgres_test.cc)
mutuals_target(shared_store_test)
target_compile_definitions(shared_store_test PRIVATE TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_compile_options(shared_store_test PRIVATE -O1)
target_link_libraries(shared_store_test PRIVATE absl::cleanup store_test_support GTest::gmock_main)
add_test(NAME shared_store_test COMMAND shared_store_test)

# `./dev test` installs the newest PostgreSQL there if it can. In CI it must have.
set(newest_postgres ${PROJECT_SOURCE_DIR}/.tools/postgres/bin)
add_test(NAME shared_store_test.newest_postgres COMMAND sh -c [[
  [ -x "$1/postgres" ] || [ "$CI" = true ] || exit 77
  MUTUALS_TEST_POSTGRES=$1 exec "$0"]] $<TARGET_FILE:shared_store_test> ${newest_postgres})
set_tests_properties(shared_store_test.newest_postgres PROPERTIES SKIP_RETURN_CODE 77)

# For the end-to-end tests.
add_library(failing_sync MODULE failing_sync.cc)
mutuals_target(failing_sync)
