// The design's definitions, written as plainly as they can be, for the core to be compared with.
#pragma once

#include <array>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/graph/graph.h"
#include "core/rank/pair.h"
#include "core/rank/suggest.h"

namespace mutuals::test {

using Ids = std::set<std::string>;

struct Request {
  std::string viewer;
  rank::Scorer scorer = rank::Scorer::kAdamicAdar;
  uint32_t limit = 10;
  uint32_t min_mutuals = 0;
  Ids exclude;
  bool fill_with_popular = false;
};

struct Answer {
  std::string id;
  double score;
  uint32_t mutual_count;

  bool operator==(const Answer&) const = default;
};
std::ostream& operator<<(std::ostream& out, const Answer& answer);

class Model {
 public:
  explicit Model(graph::Kind kind) : kind_(kind) {}

  // Returns how many had an effect.
  size_t Apply(const std::vector<graph::Change>& changes);

  const Ids& Links(const std::string& id, graph::Relation relation,
                   graph::Direction direction) const;
  const Ids& Out(const std::string& id) const;
  const Ids& In(const std::string& id) const;
  uint32_t Degree(const std::string& id) const;
  graph::Visibility VisibilityOf(const std::string& id) const;
  // Every id that anything names.
  Ids Named() const;
  graph::Counts Count() const;

  // Most telling first.
  std::vector<std::string> Mutuals(const std::string& viewer, const std::string& other) const;
  double Score(rank::Scorer scorer, const std::string& viewer, const std::string& other,
               const std::vector<uint32_t>& mutual_degrees) const;
  std::vector<std::string> Popular() const;
  std::vector<Answer> Suggest(const Request& request) const;

 private:
  using Lists = std::map<std::string, Ids>;

  bool ApplyOne(const graph::Change& change);
  bool SetLink(graph::Relation relation, const std::string& from, const std::string& to,
               bool present);
  bool Blocked(const std::string& a, const std::string& b) const;
  bool IsMutualFor(const std::string& viewer, const std::string& via) const;

  graph::Kind kind_;
  // By relation, then direction. No list is empty.
  std::array<std::array<Lists, 2>, 3> links_;
  // Only those that are not the default.
  std::map<std::string, graph::Visibility> visibility_;
};

// Asks the real thing the same question.
std::vector<Answer> Suggest(const graph::View& view, const Request& request, rank::Plan plan = {});

// Fails the test unless `view` holds exactly what `model` does.
void ExpectSameGraph(const graph::View& view, const Model& model);

// Draws changes and requests over a fixed set of ids, in which low numbers are hubs.
class Generator {
 public:
  Generator(uint64_t seed, size_t id_count);

  size_t Below(size_t bound) { return random_() % bound; }
  const std::string& AnyId() { return ids_[Below(ids_.size())]; }
  const std::string& SkewedId();

  graph::Change Link(graph::Relation relation = graph::Relation::kEdge);
  // Of any kind. Removals mostly hit links that `model` has.
  graph::Change AnyChange(const Model& model, int percent_removals);
  Request AnyRequest();

 private:
  std::mt19937_64 random_;
  std::vector<std::string> ids_;
};

}  // namespace mutuals::test
