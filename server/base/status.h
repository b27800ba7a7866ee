// Helpers for absl::Status, which carries every error outside the core.
#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

#define MUTUALS_JOIN_EXPANDED(a, b) a##b
#define MUTUALS_JOIN(a, b) MUTUALS_JOIN_EXPANDED(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression)                                                  \
  auto MUTUALS_JOIN(result_, __LINE__) = (expression);                                        \
  if (!MUTUALS_JOIN(result_, __LINE__).ok()) return MUTUALS_JOIN(result_, __LINE__).status(); \
  target = *std::move(MUTUALS_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace mutuals {

using Code = absl::StatusCode;

template <typename... Args>
absl::Status Error(Code code, fmt::format_string<Args...> format, Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

// Debian's absl::string_view is not std::string_view.
inline std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

// The same error with "`context`: " before its message.
inline absl::Status Annotate(std::string_view context, const absl::Status& status) {
  return status.ok() ? status : Error(status.code(), "{}: {}", context, MessageOf(status));
}

}  // namespace mutuals
