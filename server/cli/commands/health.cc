#include <chrono>
#include <thread>

#include "grpc/health/v1/health.grpc.pb.h"
#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"

namespace mutuals::cli {

absl::Status Health(CommandLine& line) {
  using Response = grpc::health::v1::HealthCheckResponse;
  constexpr std::chrono::milliseconds kPollInterval(50);
  bool json = false;
  bool wait = false;
  line.Switch("--wait", wait, "Keep asking until the server is serving, or --timeout has passed");
  line.Switch("--json", json, "Print JSON");
  line.Footer("Asks gRPC's standard health service, which needs no token.");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line, {.timeout_seconds = 5}));

  Response response;
  const auto stub = grpc::health::v1::Health::NewStub(client.channel());
  const auto deadline = client.NewCall()->deadline();
  const auto check = [&] {
    const auto call = client.NewCall();
    call->set_deadline(deadline);
    call->set_wait_for_ready(wait);
    return client.Explain(stub->Check(call.get(), {}, &response));
  };
  RETURN_IF_ERROR(check());
  while (wait && response.status() != Response::SERVING &&
         std::chrono::system_clock::now() + 2 * kPollInterval < deadline) {
    std::this_thread::sleep_for(kPollInterval);
    RETURN_IF_ERROR(check());
  }
  if (json) {
    PrintJson(response);
  } else {
    fmt::print("{}\n", Response::ServingStatus_Name(response.status()));
  }
  if (response.status() == Response::SERVING) return absl::OkStatus();
  return absl::UnavailableError("the server is up but not serving; its log says why");
}

}  // namespace mutuals::cli
