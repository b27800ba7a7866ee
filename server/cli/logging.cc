#include "server/cli/logging.h"

#include <google/protobuf/stubs/logging.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "server/cli/output.h"

namespace mutuals::cli {
namespace {

// Keeps each message on one line, whatever it quotes.
class EscapedMessage : public spdlog::custom_flag_formatter {
 public:
  explicit EscapedMessage(LogFormat log_format) : format_(log_format) {}

  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/,
              spdlog::memory_buf_t& out) override {
    const std::string_view message(entry.payload.data(), entry.payload.size());
    out.append(format_ == LogFormat::kText
                   ? OneLine(message)
                   : nlohmann::json(message).dump(-1, ' ', true,
                                                  nlohmann::json::error_handler_t::replace));
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>(format_);
  }

 private:
  LogFormat format_;
};

}  // namespace

void BindLogFormat(CommandLine& line, LogFormat& format) {
  line.Choice("--log-format", format, {{"text", LogFormat::kText}, {"json", LogFormat::kJson}},
              "How to write the log on stderr");
}

void StartLogging(LogFormat format) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<EscapedMessage>('*', format)
      .set_pattern(format == LogFormat::kText
                       ? "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %*"
                       : R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})");
  const auto logger = spdlog::stderr_color_mt("mutuals");
  logger->set_formatter(std::move(formatter));
  spdlog::set_default_logger(logger);

  // Protobuf would log each malformed request, which its caller is told about already.
  google::protobuf::SetLogHandler(nullptr);
}

}  // namespace mutuals::cli
