#include "grpc/health/v1/health.grpc.pb.h"
#include "server/commands/client.h"
#include "server/commands/commands.h"
#include "server/commands/output.h"

namespace mutuals::commands {

absl::Status Health(CommandLine& line) {
  using Response = grpc::health::v1::HealthCheckResponse;
  bool json = false;
  line.Switch("--json", json, "Print JSON");
  line.Footer("Asks gRPC's standard health service, which needs no token.");
  ASSIGN_OR_RETURN(const Client client, Client::ParseAndConnect(line, {.timeout_seconds = 5}));

  Response response;
  const auto stub = grpc::health::v1::Health::NewStub(client.channel());
  RETURN_IF_ERROR(client.Explain(stub->Check(client.NewCall().get(), {}, &response)));
  if (json) {
    PrintJson(response);
  } else {
    fmt::print("{}\n", Response::ServingStatus_Name(response.status()));
  }
  if (response.status() == Response::SERVING) return absl::OkStatus();
  return absl::UnavailableError("the server is up but not serving; its log says why");
}

}  // namespace mutuals::commands
