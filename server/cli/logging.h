// The server's log, on stderr.
#pragma once

namespace mutuals::cli {

enum class LogFormat { kText, kJson };

void StartLogging(LogFormat format);

// From now on gRPC's own messages, such as a failed TLS handshake, go to the log too.
void LogGrpcErrors();

}  // namespace mutuals::cli
