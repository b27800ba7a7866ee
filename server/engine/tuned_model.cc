#include "server/engine/tuned_model.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

namespace mutuals::engine {
namespace {

using rank::learned::Weights;
using Networks = std::array<rank::learned::Network, 2>;
using FlatWeights = std::array<float, sizeof(Networks) / sizeof(float)>;

std::optional<rank::Scorer> FormulaNamed(std::string_view name) {
  for (const rank::Scorer formula : rank::kFormulas) {
    if (name == rank::NameOf(formula)) return formula;
  }
  return std::nullopt;
}

std::optional<rank::Model> Decode(const storage::v1::Model& record) {
  if (const auto formula = FormulaNamed(record.name())) return *formula;
  FlatWeights flat;
  const auto in_range = [](float weight) {
    return std::abs(weight) <= rank::learned::Network::kLargest;
  };
  if (record.feature_set() != rank::learned::kFeatureSet ||
      record.finalists() > rank::learned::kMaxFinalists ||
      record.weights_size() != std::ssize(flat) ||
      !std::ranges::all_of(record.weights(), in_range)) {
    return std::nullopt;
  }
  std::ranges::copy(record.weights(), flat.begin());
  const auto networks = std::bit_cast<Networks>(flat);
  return Weights{
      {record.uses_times(), record.uses_groups()}, record.finalists(), networks[0], networks[1]};
}

}  // namespace

TunedModel::TunedModel(storage::v1::Model stored_model) : record(std::move(stored_model)) {
  const std::optional<rank::Model> decoded = Decode(record);
  outdated = !decoded;
  model = decoded.value_or(FormulaNamed(record.best_formula()).value_or(rank::Scorer::kAdamicAdar));
}

std::string_view TunedModel::name() const {
  const auto* formula = std::get_if<rank::Scorer>(&model);
  return formula != nullptr ? rank::NameOf(*formula) : record.name();
}

storage::v1::Model ToStored(const rank::Model& model, rank::Scorer best_formula) {
  storage::v1::Model record;
  if (const auto* formula = std::get_if<rank::Scorer>(&model)) {
    record.mutable_name()->assign(rank::NameOf(*formula));
    return record;
  }
  const auto& weights = std::get<Weights>(model);
  const auto flat = std::bit_cast<FlatWeights>(Networks{weights.screening, weights.final});
  record.set_name(fmt::format(
      "learned-{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(flat.data()), sizeof(flat))));
  record.set_feature_set(rank::learned::kFeatureSet);
  record.mutable_weights()->Add(flat.begin(), flat.end());
  record.set_finalists(weights.finalists);
  record.set_uses_times(weights.inputs.times);
  record.set_uses_groups(weights.inputs.groups);
  record.mutable_best_formula()->assign(rank::NameOf(best_formula));
  return record;
}

}  // namespace mutuals::engine
