#include "server/base/span.h"

#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <google/protobuf/util/time_util.h>
#include <re2/re2.h>

#include "server/base/limits.h"

namespace mutuals {
namespace {

using google::protobuf::util::TimeUtil;

constexpr absl::Duration kDay = absl::Hours(24);
// Abseil reads what follows the days.
constexpr LazyRE2 kSpan = {R"((?:(\d+)d)?(\d.*)?)"};

}  // namespace

absl::StatusOr<google::protobuf::Duration> ParseSpan(std::string_view name,
                                                     const std::string& text) {
  std::string days_text;
  std::string rest;
  uint32_t days = 0;
  absl::Duration span;
  const bool parsed = !text.empty() && RE2::FullMatch(text, *kSpan, &days_text, &rest) &&
                      (days_text.empty() || absl::SimpleAtoi(days_text, &days)) &&
                      (rest.empty() || absl::ParseDuration(rest, &span));
  span += days * kDay;
  if (!parsed || span > absl::FromChrono(std::chrono::seconds(limits::kRemovalCooldown))) {
    return Error(Code::kInvalidArgument,
                 "{} must be a span such as 30d, 12h, 90m or 45s, up to 100 years, not {:?}", name,
                 text);
  }
  return TimeUtil::NanosecondsToDuration(absl::ToInt64Nanoseconds(span));
}

std::string FormatSpan(const google::protobuf::Duration& span) {
  absl::Duration rest = absl::Seconds(span.seconds()) + absl::Nanoseconds(span.nanos());
  const int64_t days = absl::IDivDuration(rest, kDay, &rest);
  if (days == 0) return absl::FormatDuration(rest);
  return fmt::format("{}d{}", days, rest == absl::ZeroDuration() ? "" : absl::FormatDuration(rest));
}

}  // namespace mutuals
