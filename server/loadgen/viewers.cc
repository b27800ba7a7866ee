#include "server/loadgen/viewers.h"

#include <numeric>
#include <random>
#include <set>
#include <utility>

#include "server/base/limits.h"

namespace mutuals::loadgen {
namespace {

using Ids = google::protobuf::RepeatedPtrField<std::string>;

// Enough that the server cannot keep the sampled neighbourhoods in its CPU caches.
constexpr size_t kSampleSize = 100'000;

// Independent weighted draws from a stream of batches: a batch that brings a share p of the weight
// so far takes over each slot with probability p.
class Reservoir {
 public:
  explicit Reservoir(uint64_t seed) : random_(seed) {}

  void Offer(const Ids& ids, const std::vector<double>& weights) {
    const double weight = std::reduce(weights.begin(), weights.end());
    if (weight == 0) return;
    total_weight_ += weight;
    slots_.resize(kSampleSize);
    std::discrete_distribution<int> pick(weights.begin(), weights.end());
    const size_t taken = std::binomial_distribution(kSampleSize, weight / total_weight_)(random_);
    for (size_t i = 0; i < taken; ++i) {
      std::swap(slots_[i], slots_[std::uniform_int_distribution(i, kSampleSize - 1)(random_)]);
      slots_[i] = ids[pick(random_)];
    }
  }

  std::vector<std::string> Take() && { return std::move(slots_); }

 private:
  std::mt19937_64 random_;
  double total_weight_ = 0;
  std::vector<std::string> slots_;
};

// Against a node with no edges, total_neighbors is |out(x)|: 10,000 degrees in one cheap call.
absl::StatusOr<std::vector<double>> Degrees(const client::Client& client, const Ids& ids,
                                            const std::string& absent_id) {
  std::vector<double> degrees;
  for (auto id = ids.begin(); id != ids.end();) {
    v1::ScorePairsRequest request;
    for (size_t i = 0; i < limits::kPairsPerRead && id != ids.end(); ++i, ++id) {
      v1::Edge& pair = *request.add_pairs();
      pair.set_source(*id);
      pair.set_target(absent_id);
    }
    ASSIGN_OR_RETURN(const auto response, client.Call(&client::Stub::ScorePairs, request));
    for (const v1::PairScore& score : response.scores()) degrees.push_back(score.total_neighbors());
  }
  return degrees;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> DrawViewers(const client::Client& client, Draw draw,
                                                     size_t hub_count, const std::string& absent_id,
                                                     uint64_t seed) {
  Reservoir reservoir(seed);
  std::set<std::pair<double, std::string>> hubs;
  const auto consider = [&](const v1::ListNodesResponse& batch) {
    std::vector<double> weights(batch.nodes_size(), 1);
    if (draw != Draw::kUniform) {
      ASSIGN_OR_RETURN(weights, Degrees(client, batch.nodes(), absent_id));
    }
    if (draw != Draw::kHubs) {
      reservoir.Offer(batch.nodes(), weights);
      return absl::OkStatus();
    }
    for (int i = 0; i < batch.nodes_size(); ++i) {
      hubs.emplace(weights[i], batch.nodes(i));
      if (hubs.size() > hub_count) hubs.erase(hubs.begin());
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(client.Read(&client::Stub::ListNodes, {}, consider));

  std::vector<std::string> viewers = std::move(reservoir).Take();
  for (const auto& [degree, id] : hubs) viewers.push_back(id);
  if (viewers.empty()) {
    return absl::FailedPreconditionError("the graph is empty; load one with `mutuals import`");
  }
  return viewers;
}

}  // namespace mutuals::loadgen
