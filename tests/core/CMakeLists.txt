find_package(hwy CONFIG REQUIRED)

mutuals_test(core_test
  SOURCES ask_core.cc generator.cc model.cc same_graph.cc
          cases_test.cc concurrency_test.cc evaluate_test.cc graph_test.cc huge_group_test.cc
          journal_test.cc learned_test.cc rank_test.cc
  LIBRARIES mutuals_evaluate hwy::hwy Threads::Threads)
