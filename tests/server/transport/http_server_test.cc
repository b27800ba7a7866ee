// Calls through a real HTTP server in this process, where a sanitizer can watch each end in every
// way: by a reply from another thread, by its client leaving, and by the server stopping.
//
// It uses no message with a map, whose layout under ThreadSanitizer differs from the library's.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "server/transport/http/connect.h"
#include "tests/server/engine/test_engine.h"
#include "tests/server/status_matchers.h"

namespace mutuals::transport {
namespace {

using testing::HasSubstr;

class Client {
 public:
  Client(const HttpServer& server, std::string_view sent) {
    const std::string port = server.address().substr(server.address().rfind(':') + 1);
    const sockaddr_in address = {AF_INET, htons(std::stoi(port)), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)), 0);
    EXPECT_EQ(send(socket_, sent.data(), sent.size(), MSG_NOSIGNAL), std::ssize(sent));
  }
  Client(const Client&) = delete;
  ~Client() { close(socket_); }

  std::string ReadToEnd() const {
    std::string text;
    std::array<char, 4096> part;
    for (ssize_t size = 0; (size = read(socket_, part.data(), part.size())) > 0;) {
      text.append(part.data(), size);
    }
    return text;
  }

 private:
  const int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

std::string Request(std::string_view method, std::string_view body, std::string_view header = "") {
  return fmt::format(
      "POST /mutuals.v1.MutualsService/{} HTTP/1.1\r\nHost: localhost\r\n"
      "Content-Type: application/json\r\nContent-Length: {}\r\n{}\r\n{}",
      method, body.size(), header, body);
}

std::string LastRequest() {
  return Request("ListLinks", R"({"node":"hub"})", "Connection: close\r\n");
}

class HttpServerTest : public testing::Test {
 protected:
  ~HttpServerTest() override { test_.engine.Close(); }

  std::string WaitingRead() {
    return Request("ListLinks",
                   fmt::format(R"({{"node":"a","min_revision":"{}"}})", test_.NextRevision()));
  }

  // Waits until a series of ListLinks has this value.
  void AwaitCount(std::string_view name, std::string_view code_label, int count) {
    const std::string line =
        fmt::format(R"(grpc_method="ListLinks",transport="http"{}}} {})", code_label, count);
    const std::string series = fmt::format(
        "grpc_server_{}_total{{grpc_type=\"unary\",grpc_service=\"mutuals.v1.MutualsService\",{}\n",
        name, line);
    while (test_.registry.Render().find(series) == std::string::npos) dispatcher_.Tick();
  }

  engine::TestEngine test_;
  const Credentials credentials_;
  Dispatcher dispatcher_{
      {.http_address = "127.0.0.1:0", .threads = 2}, credentials_, test_.engine, test_.registry};
  const std::unique_ptr<HttpServer> server_ =
      StartConnectServer(dispatcher_, test_.registry).value();
};

TEST_F(HttpServerTest, RepliesFromOtherThreadsComeInOrder) {
  std::string star = R"({"edges":[)";
  for (int leaf = 0; leaf < 300; ++leaf) {
    star += fmt::format(R"({{"source":"hub","target":"{:x>200}"}},)", leaf);
  }
  star.back() = ']';
  const std::string calls = Request("AddEdges", star + "}", "Expect: 100-continue\r\n") +
                            Request("ListLinks", R"({"node":"hub","page_size":300})") +
                            LastRequest();
  std::vector<std::jthread> clients;
  clients.reserve(4);
  for (int i = 0; i < 4; ++i) {
    clients.emplace_back([&] {
      EXPECT_THAT(Client(*server_, calls).ReadToEnd(),
                  testing::ContainsRegex(R"(100 Continue.*"total_count":300.*"total_count":300)"));
    });
  }
}

TEST_F(HttpServerTest, AClientMayLeaveAtAnyByte) {
  const std::string call =
      Request("Write", R"({"changes":[{"delete_node":"a"}]})", "Expect: 100-continue\r\n");
  for (size_t size = 0; size <= call.size(); ++size) {
    const Client leaving(*server_, call.substr(0, size));
  }
  EXPECT_THAT(Client(*server_, LastRequest()).ReadToEnd(), HasSubstr("200 OK"));
}

TEST_F(HttpServerTest, AWaitingReadEndsWhenItsClientLeaves) {
  {
    const Client leaving(*server_, WaitingRead());
    AwaitCount("started", "", 1);
  }
  AwaitCount("handled", R"(,grpc_code="Canceled")", 1);
  EXPECT_THAT(Client(*server_, LastRequest()).ReadToEnd(), HasSubstr("200 OK"));
}

TEST_F(HttpServerTest, DrainingLetsAnOpenCallFinish) {
  const Client waiting(*server_, WaitingRead());
  AwaitCount("started", "", 1);
  server_->Drain();
  EXPECT_OK(test_.Commit({engine::Link("a", "b")}).status());
  EXPECT_THAT(waiting.ReadToEnd(), HasSubstr(R"("total_count":1)"));
}

TEST_F(HttpServerTest, StoppingCancelsOpenCalls) {
  const std::string call = WaitingRead();
  const Client waiting(*server_, call);
  const Client arriving(*server_, call.substr(0, call.size() - 1));
  AwaitCount("started", "", 2);
  server_->Stop(Clock::now());
  EXPECT_EQ(waiting.ReadToEnd() + arriving.ReadToEnd(), "");
  AwaitCount("handled", R"(,grpc_code="Canceled")", 2);
}

}  // namespace
}  // namespace mutuals::transport
