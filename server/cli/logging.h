// The log of `serve` and `sync`, on stderr.
#pragma once

#include "server/cli/command_line.h"

namespace mutuals::cli {

enum class LogFormat { kText, kJson };

void BindLogFormat(CommandLine& line, LogFormat& format);
void StartLogging(LogFormat format);

}  // namespace mutuals::cli
