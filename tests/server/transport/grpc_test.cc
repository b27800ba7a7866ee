// Each kind of call through a real gRPC server in this process, where a sanitizer can watch it end
// in every way: by its reply, by its client leaving, and by the server stopping.
#include <grpcpp/create_channel.h>

#include "grpc/health/v1/health.grpc.pb.h"
#include "mutuals/v1/mutuals.grpc.pb.h"
#include "server/transport/grpc/server.h"
#include "tests/server/engine/test_engine.h"
#include "tests/server/status_matchers.h"

namespace mutuals::transport {
namespace {

using HealthReply = grpc::health::v1::HealthCheckResponse;

class GrpcTest : public testing::Test {
 protected:
  ~GrpcTest() override { Stop(); }

  void Stop() {
    test_.engine.Close();
    server_->Stop(std::chrono::milliseconds(100));
  }

  static v1::ImportEdgesRequest Star(int leaves) {
    v1::ImportEdgesRequest request;
    for (int leaf = 0; leaf < leaves; ++leaf) {
      v1::Edge& edge = *request.add_edges();
      edge.set_source("hub");
      edge.set_target(std::to_string(leaf));
    }
    return request;
  }

  engine::TestEngine test_;
  const Credentials credentials_;
  Dispatcher dispatcher_{
      {.address = "127.0.0.1:0", .threads = 2}, credentials_, test_.engine, test_.registry};
  const std::unique_ptr<GrpcServer> server_ =
      GrpcServer::Start(dispatcher_, test_.registry).value();
  const std::shared_ptr<grpc::Channel> channel_ = [this] {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(server_->address(), grpc::InsecureChannelCredentials(),
                                     arguments);
  }();
  v1::MutualsService::Stub stub_{channel_};
  grpc::health::v1::Health::Stub health_{channel_};
};

TEST_F(GrpcTest, StreamsInThenAnswersThenStreamsOut) {
  grpc::ClientContext importing;
  v1::ImportEdgesResponse imported;
  const auto writer = stub_.ImportEdges(&importing, &imported);
  ASSERT_TRUE(writer->Write(Star(10'000)) && writer->WritesDone() && writer->Finish().ok());
  EXPECT_EQ(imported.changed_count(), 10'000U);

  grpc::ClientContext listing;
  v1::ListLinksRequest request;
  request.set_node("hub");
  request.set_page_size(10'000);
  v1::ListLinksResponse links;
  ASSERT_TRUE(stub_.ListLinks(&listing, request, &links).ok());
  EXPECT_EQ(links.nodes_size(), 10'000);

  grpc::ClientContext exporting;
  const auto reader = stub_.Export(&exporting, {});
  int pairs = 0;
  for (v1::ExportResponse part; reader->Read(&part);) pairs += part.pairs_size();
  EXPECT_TRUE(reader->Finish().ok());
  EXPECT_EQ(pairs, 10'000);
}

TEST_F(GrpcTest, CallsThatTheirClientsAbandonLeaveTheServerAnswering) {
  v1::GetNodeRequest waiting;
  waiting.set_node("a");
  waiting.set_min_revision(test_.NextRevision());
  for (int round = 0; round < 20; ++round) {
    grpc::ClientContext importing;
    v1::ImportEdgesResponse imported;
    const auto writer = stub_.ImportEdges(&importing, &imported);
    writer->Write({});
    importing.TryCancel();
    EXPECT_EQ(writer->Finish().error_code(), grpc::CANCELLED);

    grpc::ClientContext watching;
    const auto watch = health_.Watch(&watching, {});
    if (HealthReply reply; round % 2 == 0) {
      EXPECT_TRUE(watch->Read(&reply));
    }
    watching.TryCancel();
    watch->Finish();

    grpc::ClientContext reading;
    reading.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(round));
    v1::GetNodeResponse node;
    EXPECT_EQ(stub_.GetNode(&reading, waiting, &node).error_code(), grpc::DEADLINE_EXCEEDED);
    dispatcher_.Tick();
    server_->Tick();
  }
  grpc::ClientContext checking;
  HealthReply reply;
  ASSERT_TRUE(health_.Check(&checking, {}, &reply).ok());
  EXPECT_EQ(reply.status(), HealthReply::SERVING);
}

TEST_F(GrpcTest, StoppingEndsOpenCalls) {
  grpc::ClientContext importing;
  v1::ImportEdgesResponse imported;
  const auto writer = stub_.ImportEdges(&importing, &imported);
  ASSERT_TRUE(writer->Write(Star(1)));
  grpc::ClientContext watching;
  const auto watch = health_.Watch(&watching, {});
  HealthReply reply;
  ASSERT_TRUE(watch->Read(&reply));

  Stop();
  ASSERT_TRUE(watch->Read(&reply));
  EXPECT_EQ(reply.status(), HealthReply::NOT_SERVING);
  EXPECT_EQ(watch->Finish().error_code(), grpc::UNAVAILABLE);
  EXPECT_EQ(writer->Finish().error_code(), grpc::UNAVAILABLE);
}

}  // namespace
}  // namespace mutuals::transport
