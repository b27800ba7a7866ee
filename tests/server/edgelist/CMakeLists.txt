mutuals_test(edgelist_test
  SOURCES dialect_test.cc membership_test.cc refusal_test.cc round_trip_test.cc row_filter_test.cc
          stream_test.cc time_column_test.cc
  LIBRARIES mutuals_edgelist z)

# Every build compiles the fuzz target, so that it cannot rot. Only the fuzz preset can link it.
add_library(reader_fuzz_target OBJECT reader_fuzz.cc)
mutuals_target(reader_fuzz_target)
target_link_libraries(reader_fuzz_target PUBLIC mutuals_edgelist)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=fuzzer")
  add_executable(reader_fuzz)
  target_link_libraries(reader_fuzz PRIVATE reader_fuzz_target -fsanitize=fuzzer)
  set_target_properties(reader_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
