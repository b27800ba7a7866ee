find_package(spdlog CONFIG REQUIRED)

add_subdirectory(store)
add_subdirectory(metrics)
add_subdirectory(engine)
add_subdirectory(rpc)
add_subdirectory(edgelist)
add_subdirectory(commands)
