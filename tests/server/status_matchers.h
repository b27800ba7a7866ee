// Assertions on absl::Status.
#pragma once

#include <gmock/gmock.h>

#include <string_view>

#include "server/base/status.h"

#define ASSERT_OK(status) ASSERT_EQ(status, absl::OkStatus())
#define EXPECT_OK(status) EXPECT_EQ(status, absl::OkStatus())

namespace mutuals {

MATCHER_P2(Fails, code, text, "") {
  return arg.code() == code && MessageOf(arg).find(text) != std::string_view::npos;
}

}  // namespace mutuals
