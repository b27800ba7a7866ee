find_package(Protobuf REQUIRED)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# Compiles `root`/`stem`.proto into the library `name`; with GRPC, its services too.
function(mutuals_proto_library name root stem)
  cmake_parse_arguments(ARG "GRPC" "" "" ${ARGN})
  set(out ${CMAKE_CURRENT_BINARY_DIR})
  set(files ${out}/${stem}.pb.cc ${out}/${stem}.pb.h)
  set(flags --cpp_out=${out})
  if(ARG_GRPC)
    list(APPEND files ${out}/${stem}.grpc.pb.cc ${out}/${stem}.grpc.pb.h)
    list(APPEND flags --grpc_out=${out} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
  endif()
  add_custom_command(OUTPUT ${files} DEPENDS ${root}/${stem}.proto
                     COMMAND protobuf::protoc -I${root} ${flags} ${stem}.proto)
  add_library(${name} ${files})
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf $<$<BOOL:${ARG_GRPC}>:PkgConfig::GRPC>)
endfunction()

mutuals_proto_library(mutuals_client ${CMAKE_CURRENT_SOURCE_DIR} mutuals/v1/mutuals GRPC)
add_library(mutuals::client ALIAS mutuals_client)

if(MUTUALS_BUILD_SERVER)
  find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
  mutuals_proto_library(mutuals_health_proto ${GRPC_PROTO_DIR} grpc/health/v1/health GRPC)
  mutuals_proto_library(mutuals_reflection_proto ${GRPC_PROTO_DIR}
                        grpc/reflection/v1alpha/reflection)
  mutuals_proto_library(mutuals_storage_proto ${CMAKE_CURRENT_SOURCE_DIR} mutuals/storage/v1/storage)
endif()
