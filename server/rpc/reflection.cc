#include "server/rpc/reflection.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/server_interceptor.h>

#include <list>
#include <mutex>
#include <string_view>

#include "server/base/limits.h"

namespace mutuals::rpc {
namespace {

namespace hooks = grpc::experimental;

class OpenStreams : public hooks::ServerInterceptorFactoryInterface {
 public:
  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* info) override {
    if (!std::string_view(info->method()).starts_with("/grpc.reflection.")) return nullptr;
    return new Entry(*this, info->server_context());
  }

 private:
  // Lists a stream from its arrival to its status, during which its context is alive.
  class Entry : public hooks::Interceptor {
   public:
    Entry(OpenStreams& streams, grpc::ServerContextBase* context)
        : streams_(streams), context_(context) {}

    void Intercept(hooks::InterceptorBatchMethods* batch) override {
      using Point = hooks::InterceptionHookPoints;
      if (batch->QueryInterceptionHookPoint(Point::POST_RECV_INITIAL_METADATA))
        streams_.Add(context_);
      if (batch->QueryInterceptionHookPoint(Point::PRE_SEND_STATUS)) streams_.Remove(context_);
      batch->Proceed();
    }

   private:
    OpenStreams& streams_;
    grpc::ServerContextBase* context_;
  };

  void Add(grpc::ServerContextBase* context) {
    const std::lock_guard lock(mutex_);
    open_.push_back(context);
    if (open_.size() <= limits::kStreams) return;
    open_.front()->TryCancel();
    open_.pop_front();
  }

  void Remove(grpc::ServerContextBase* context) {
    const std::lock_guard lock(mutex_);
    open_.remove(context);
  }

  std::mutex mutex_;
  std::list<grpc::ServerContextBase*> open_;
};

}  // namespace

// Unless it is named, the linker drops it.
void RegisterReflection() { grpc::reflection::InitProtoReflectionServerBuilderPlugin(); }

void BoundReflection(grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<hooks::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<OpenStreams>());
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

}  // namespace mutuals::rpc
