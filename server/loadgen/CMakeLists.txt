add_library(mutuals_loadgen driver.cc scratch_nodes.cc viewers.cc workload.cc)
mutuals_target(mutuals_loadgen)
target_link_libraries(mutuals_loadgen PUBLIC mutuals_connection)
