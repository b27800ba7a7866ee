find_package(hwy CONFIG REQUIRED)

mutuals_test(core_test
  SOURCES cases_test.cc concurrency_test.cc graph_test.cc model.cc rank_test.cc
  LIBRARIES mutuals_core hwy::hwy Threads::Threads)
