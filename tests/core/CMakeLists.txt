find_package(hwy CONFIG REQUIRED)

mutuals_test(core_test
  SOURCES cases_test.cc concurrency_test.cc evaluate_test.cc graph_test.cc learned_test.cc model.cc
          rank_test.cc
  LIBRARIES mutuals_evaluate hwy::hwy Threads::Threads)
