// Draws changes and requests over a fixed set of ids, in which low numbers are hubs.
#pragma once

#include <deque>
#include <random>
#include <string>
#include <vector>

#include "tests/core/model.h"

namespace mutuals::test {

class Generator {
 public:
  Generator(uint64_t seed, size_t id_count);

  size_t Below(size_t bound) { return random_() % bound; }
  const std::string& AnyId() { return ids_[Below(ids_.size())]; }
  const std::string& SkewedId();

  // It has no time.
  graph::Change Link(graph::Relation relation = graph::Relation::kEdge);
  // Groups have the ids of nodes. A few are large and loose, and the rest small and tight.
  graph::Change Join();
  // Of any kind. Removals mostly hit links that `model` has.
  graph::Change AnyChange(const Model& model, int percent_removals);
  // With none of the fields that the next one adds.
  Request PlainRequest();
  Request AnyRequest();
  graph::Policy AnyPolicy();
  // Among the times that snoozes are drawn from.
  graph::Time AnyTime() { return graph::Time(graph::Duration(Below(100))); }
  // Among the times of edges and touches. They span months, and many share a second.
  graph::Time AnyDate();

 private:
  graph::Change MaybeUnlink(graph::Change change, const Model& model, int percent_removals);
  graph::Label AnyLabel();

  std::mt19937_64 random_;
  std::vector<std::string> ids_;
  // What changes have pointed to.
  std::deque<std::vector<graph::Label>> labels_;
};

}  // namespace mutuals::test
