find_package(spdlog CONFIG REQUIRED)

add_library(mutuals_support loopback.cc read_file.cc resources.cc)
mutuals_target(mutuals_support)
target_link_libraries(mutuals_support PUBLIC absl::statusor fmt::fmt)

add_subdirectory(store)
add_subdirectory(metrics)
add_subdirectory(engine)
add_subdirectory(rpc)
add_subdirectory(edgelist)
add_subdirectory(commands)
