mutuals_test(store_test
  SOURCES blob_test.cc sqlite_erasure_test.cc support.cc
  LIBRARIES mutuals_store mutuals_storage_proto)
