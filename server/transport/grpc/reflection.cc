#include "server/transport/grpc/reflection.h"

#include <google/protobuf/descriptor.pb.h>

#include "grpc/health/v1/health.pb.h"
#include "grpc/reflection/v1alpha/reflection.pb.h"
#include "server/api/methods.h"

namespace mutuals::transport {
namespace {

namespace protobuf = google::protobuf;
using Request = grpc::reflection::v1alpha::ServerReflectionRequest;
using Reply = grpc::reflection::v1alpha::ServerReflectionResponse;

void AddWithImports(const protobuf::FileDescriptor& file, Reply& reply) {
  protobuf::FileDescriptorProto description;
  file.CopyTo(&description);
  reply.mutable_file_descriptor_response()->add_file_descriptor_proto(
      description.SerializeAsString());
  for (int i = 0; i < file.dependency_count(); ++i) AddWithImports(*file.dependency(i), reply);
}

void ListServices(Reply& reply) {
  for (const protobuf::FileDescriptor* file :
       {api::ServiceDescriptor().file(), grpc::health::v1::HealthCheckRequest::descriptor()->file(),
        Request::descriptor()->file()}) {
    reply.mutable_list_services_response()->add_service()->set_name(file->service(0)->full_name());
  }
}

Reply Answer(const Request& request) {
  const protobuf::DescriptorPool& pool = *protobuf::DescriptorPool::generated_pool();
  const protobuf::FileDescriptor* file =
      request.has_file_by_filename()
          ? pool.FindFileByName(request.file_by_filename())
          : pool.FindFileContainingSymbol(request.file_containing_symbol());
  Reply reply;
  reply.set_valid_host(request.host());
  *reply.mutable_original_request() = request;
  if (file != nullptr) {
    AddWithImports(*file, reply);
  } else if (request.has_list_services()) {
    ListServices(reply);
  } else if (pool.FindMessageTypeByName(request.all_extension_numbers_of_type()) != nullptr) {
    // No message here has an extension.
    reply.mutable_all_extension_numbers_response()->set_base_type_name(
        request.all_extension_numbers_of_type());
  } else {
    reply.mutable_error_response()->set_error_code(grpc::StatusCode::NOT_FOUND);
    reply.mutable_error_response()->set_error_message(
        "this server has no such file, symbol or type");
  }
  return reply;
}

class ReflectionHandler final : public GrpcCall::Handler {
 public:
  explicit ReflectionHandler(GrpcCall& call) : call_(call) {}

 private:
  void OnStart() override { call_.Read(); }

  void OnRead(bool ok) override {
    if (!ok) return call_.Finish(absl::OkStatus());
    Request request;
    const absl::Status status = call_.TakeSmallRequest(request);
    status.ok() ? call_.Write(Answer(request)) : call_.Finish(status);
  }

  void OnWritten(bool ok) override { ok ? call_.Read() : call_.Finish(absl::CancelledError()); }

  GrpcCall& call_;
};

}  // namespace

std::unique_ptr<GrpcCall::Handler> HandleReflection(GrpcCall& call) {
  return std::make_unique<ReflectionHandler>(call);
}

}  // namespace mutuals::transport
