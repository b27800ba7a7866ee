find_package(prometheus-cpp CONFIG REQUIRED)

add_library(mutuals_metrics process.cc registry.cc)
mutuals_target(mutuals_metrics)
target_compile_definitions(mutuals_metrics PRIVATE MUTUALS_VERSION="${PROJECT_VERSION}")
target_link_libraries(mutuals_metrics PUBLIC mutuals_base PRIVATE prometheus-cpp::core)
