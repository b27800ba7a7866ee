// A node's labels, as replies give them.
#pragma once

#include <google/protobuf/map.h>

#include <string>

#include "core/graph/view.h"

namespace mutuals::api {

// Returns the bytes of their keys and values.
inline size_t FillLabels(const graph::View& view, graph::Node node,
                         google::protobuf::Map<std::string, std::string>& labels) {
  size_t bytes = 0;
  for (const auto& [key, value] : view.labels().Of(node)) {
    labels[std::string(key)] = value;
    bytes += key.size() + value.size();
  }
  return bytes;
}

}  // namespace mutuals::api
