// MutualsService as gRPC sees it. It stands in for the generated class so that calls arrive as raw
// bytes (wire.h says why): unary ones on completion queues, and streams on threads of their own.
#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <deque>
#include <functional>
#include <string>
#include <utility>

namespace mutuals::rpc {

using RawStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

class Service : public grpc::Service {
 public:
  using grpc::Service::RequestAsyncUnary;

  void AddUnary(std::string path) { Add(std::move(path), Type::NORMAL_RPC, nullptr); }

  // On the wire, a stream in one direction is a stream in both.
  void AddStream(std::string path,
                 const std::function<grpc::Status(grpc::ServerContext&, RawStream&)>& serve) {
    Add(std::move(path), Type::BIDI_STREAMING,
        new grpc::internal::BidiStreamingHandler<Service, grpc::ByteBuffer, grpc::ByteBuffer>(
            [serve](Service* /*service*/, grpc::ServerContext* context, RawStream* stream) {
              return serve(*context, *stream);
            },
            this));
  }

 private:
  using Type = grpc::internal::RpcMethod::RpcType;

  void Add(std::string path, Type type, grpc::internal::MethodHandler* handler) {
    const char* kept = paths_.emplace_back(std::move(path)).c_str();
    AddMethod(new grpc::internal::RpcServiceMethod(kept, type, handler));
    if (handler == nullptr) MarkMethodRaw(paths_.size() - 1);
  }

  std::deque<std::string> paths_;
};

}  // namespace mutuals::rpc
