add_subdirectory(edgelist)
add_subdirectory(store)

mutuals_test(server_test
  SOURCES api/page_cache_test.cc
          base/resources_test.cc
          base/spool_test.cc
          base/thread_pool_test.cc
          engine/engine_test.cc
          engine/revision_test.cc
          engine/tuned_model_test.cc
          engine/write_admission_test.cc
          engine/write_test.cc
          transport/admission_test.cc
          transport/http_parser_test.cc
          transport/http_server_test.cc
          transport/json_test.cc
          transport/unary_call_test.cc
  LIBRARIES mutuals_http store_test_support)

mutuals_test(grpc_test SOURCES transport/grpc_test.cc LIBRARIES mutuals_grpc mutuals_health_proto)
