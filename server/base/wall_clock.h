// The time of day, which snoozes and `active_within` go by. Intervals use Clock, which never steps.
#pragma once

#include <google/protobuf/util/time_util.h>

#include <chrono>

#include "core/graph/node.h"

namespace mutuals {

inline graph::Time WallClockNow() {
  return std::chrono::floor<graph::Duration>(std::chrono::system_clock::now());
}

inline google::protobuf::Timestamp ToTimestamp(graph::Time time) {
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(time.time_since_epoch().count());
}

}  // namespace mutuals
