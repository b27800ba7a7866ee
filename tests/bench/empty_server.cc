// A gRPC server whose handlers do nothing: the floor under the cost of a call.
// Usage: empty_server ADDRESS THREADS
//
// It answers what `mutuals bench` calls, from completion queues, one for each thread, with the
// allocator and the settings that Mutuals has.
#include <absl/synchronization/mutex.h>
#include <grpcpp/server_builder.h>

#include <cstdlib>
#include <thread>
#include <vector>

#include "mutuals/v1/mutuals.grpc.pb.h"

namespace {

namespace v1 = mutuals::v1;
using Service = v1::MutualsService::AsyncService;

struct Step {
  virtual ~Step() = default;
  virtual void Take() = 0;
};

template <typename Request, typename Reply, auto kAwait>
class Call : public Step {
 public:
  Call(Service& service, grpc::ServerCompletionQueue& queue) : service_(service), queue_(queue) {
    (service.*kAwait)(&context_, &request_, &responder_, &queue, &queue, this);
  }

  void Take() override {
    if (std::exchange(answered_, true)) return delete this;
    responder_.Finish(Reply(), grpc::Status::OK, this);
    new Call(service_, queue_);
  }

 private:
  Service& service_;
  grpc::ServerCompletionQueue& queue_;
  grpc::ServerContext context_;
  Request request_;
  grpc::ServerAsyncResponseWriter<Reply> responder_{&context_};
  bool answered_ = false;
};

void Serve(Service& service, grpc::ServerCompletionQueue& queue) {
  for (int i = 0; i < 8; ++i) {
    new Call<v1::SuggestFriendsRequest, v1::SuggestFriendsResponse,
             &Service::RequestSuggestFriends>(service, queue);
    new Call<v1::AddEdgesRequest, v1::AddEdgesResponse, &Service::RequestAddEdges>(service, queue);
    new Call<v1::RemoveEdgesRequest, v1::RemoveEdgesResponse, &Service::RequestRemoveEdges>(service,
                                                                                            queue);
  }
  new Call<v1::GetStatsRequest, v1::GetStatsResponse, &Service::RequestGetStats>(service, queue);
  new Call<v1::WriteRequest, v1::WriteResponse, &Service::RequestWrite>(service, queue);
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) static_cast<Step*>(tag)->Take();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  Service service;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(argv[1], grpc::InsecureServerCredentials()).RegisterService(&service);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues(std::atoi(argv[2]));
  for (auto& queue : queues) queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  if (!server) return 1;
  std::vector<std::jthread> threads;
  threads.reserve(queues.size());
  for (const auto& queue : queues) threads.emplace_back(Serve, std::ref(service), std::ref(*queue));
}
