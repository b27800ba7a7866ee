// call HOST:PORT USER: prints whom USER might know, from a server that needs no TLS or token.
#include <grpcpp/create_channel.h>

#include <chrono>
#include <iostream>

#include "mutuals/v1/mutuals.grpc.pb.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: call HOST:PORT USER\n";
    return 2;
  }
  const auto stub = mutuals::v1::MutualsService::NewStub(
      grpc::CreateChannel(argv[1], grpc::InsecureChannelCredentials()));

  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(10));
  mutuals::v1::SuggestFriendsRequest request;
  request.set_node(argv[2]);
  mutuals::v1::SuggestFriendsResponse page;
  if (const grpc::Status status = stub->SuggestFriends(&context, request, &page); !status.ok()) {
    std::cerr << status.error_message() << '\n';
    return 1;
  }
  for (const auto& suggestion : page.suggestions()) std::cout << suggestion.node() << '\n';
}
