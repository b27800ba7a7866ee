cmake_minimum_required(VERSION 3.25)
project(mutuals VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Exact friend suggestions from a live social graph")

option(MUTUALS_BUILD_CLIENT "Build the generated gRPC stubs" ON)
option(MUTUALS_BUILD_SERVER "Build the executable (needs the stubs)" ${PROJECT_IS_TOP_LEVEL})
option(MUTUALS_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MUTUALS_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)

# The settings shared by every target that is written, not generated.
function(mutuals_target name)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${mutuals_SOURCE_DIR}>)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    $<$<BOOL:${mutuals_IS_TOP_LEVEL}>:-Werror>)
endfunction()

add_subdirectory(core)
if(MUTUALS_BUILD_CLIENT)
  add_subdirectory(proto)
endif()
if(MUTUALS_BUILD_SERVER)
  add_subdirectory(server)
endif()
if(MUTUALS_INSTALL)
  add_subdirectory(docker/package)
endif()
if(MUTUALS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
