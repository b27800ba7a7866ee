// The server's log, on stderr.
#pragma once

namespace mutuals::cli {

enum class LogFormat { kText, kJson };

void StartLogging(LogFormat format);

}  // namespace mutuals::cli
