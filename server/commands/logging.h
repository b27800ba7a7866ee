// The server's log, on stderr. gRPC's own messages go through it too.
#pragma once

namespace mutuals::commands {

enum class LogFormat { kText, kJson };

void StartLogging(LogFormat format);

}  // namespace mutuals::commands
