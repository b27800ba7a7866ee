# mutuals_client is the generated stubs, which are installed for other programs.
add_library(mutuals_connection client.cc request_encoder.cc)
mutuals_target(mutuals_connection)
target_link_libraries(mutuals_connection PUBLIC absl::time mutuals_base mutuals_client)
