# mutuals_client is the generated stubs, which are installed for other programs.
add_library(mutuals_connection client.cc)
mutuals_target(mutuals_connection)
target_link_libraries(mutuals_connection PUBLIC mutuals_base mutuals_client)
