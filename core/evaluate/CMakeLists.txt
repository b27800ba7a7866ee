find_package(Eigen3 CONFIG REQUIRED)

add_library(mutuals_evaluate
  fit.cc
  holdout.cc
  job.cc
  training_examples.cc
  measures.cc
  edge_list.cc
  split.cc
  trial.cc)
mutuals_target(mutuals_evaluate)
target_link_libraries(mutuals_evaluate PUBLIC absl::function_ref mutuals_core PRIVATE Eigen3::Eigen)
