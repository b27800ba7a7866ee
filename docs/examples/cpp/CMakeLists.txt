cmake_minimum_required(VERSION 3.25)
project(mutuals_examples LANGUAGES CXX)

if(MUTUALS_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(mutuals GIT_REPOSITORY ${MUTUALS_GIT_URL} GIT_TAG ${MUTUALS_GIT_TAG})
  FetchContent_MakeAvailable(mutuals)
else()
  find_package(mutuals 0.1 REQUIRED COMPONENTS core client)
endif()

add_executable(embed embed.cc)
target_link_libraries(embed PRIVATE mutuals::core)

add_executable(call call.cc)
target_link_libraries(call PRIVATE mutuals::client)
