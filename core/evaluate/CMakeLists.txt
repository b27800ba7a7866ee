find_package(Eigen3 CONFIG REQUIRED)

add_library(mutuals_evaluate
  fit.cc
  holdout.cc
  job.cc
  lessons.cc
  measures.cc
  network.cc
  trial.cc)
mutuals_target(mutuals_evaluate)
target_link_libraries(mutuals_evaluate PUBLIC mutuals_core PRIVATE Eigen3::Eigen Threads::Threads)
