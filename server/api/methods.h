// The table of RPCs: the one place that says who may call each and what handles it.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <span>
#include <variant>

#include "server/engine/write.h"

namespace mutuals::api {

class Stream;
struct Read;

// Each includes those before it.
enum class Access { kSuggest, kRead, kWrite };

struct Method {
  using Message = google::protobuf::Message;

  struct ReadSteps {
    absl::Status (*validate)(const Message& request, engine::MinRevision& min_revision);
    absl::Status (*answer)(const Message& request, Read& read, Message& reply);
  };
  struct WriteSteps {
    absl::StatusOr<engine::Write> (*translate)(const Message& request);
    void (*acknowledge)(const engine::Receipt& receipt, Message& reply);
  };
  using StreamBody = absl::Status (*)(Stream& stream);

  const char* name;
  Access access;
  std::variant<ReadSteps, WriteSteps, StreamBody> handler;
  // Prototypes, for unary methods.
  const Message* request = nullptr;
  const Message* reply = nullptr;
};

std::span<const Method> Methods();

const google::protobuf::ServiceDescriptor& ServiceDescriptor();

}  // namespace mutuals::api
