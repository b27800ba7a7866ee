// What every stage of one query's search shares.
#pragma once

#include <span>
#include <vector>

#include "core/graph/view.h"
#include "core/rank/eligibility.h"
#include "core/rank/meter.h"
#include "core/rank/query.h"
#include "core/rank/search/buffers.h"

namespace mutuals::rank {

struct Search {
  // Gathers the vias.
  Search(const graph::View& graph_view, const Query& request, Scratch& memory, Meter& work_meter);

  std::span<Via> plain_vias() const { return vias.first(vias.size() - hub_count); }
  std::span<Via> hubs() const { return vias.last(hub_count); }

  // Those of the viewer's groups that have another member, smallest first. Each is a via whose list
  // is its members.
  std::vector<Via> GroupsBySize() const;

  const graph::View& view;
  const Query& query;
  Scratch::Buffers& scratch;
  Meter& meter;
  const Eligibility eligibility;
  // out(x), or what stands in for it.
  const graph::NodeSet sources;
  // Its size, with the seeds that it lacks.
  uint32_t following;
  // At least 1.
  const uint32_t min_mutuals;
  // The hubs, which are the vias that have a bitmap, come last and by rising size.
  std::span<Via> vias;
  size_t hub_count = 0;
  // The sum of the vias' paths.
  uint64_t paths = 0;
};

}  // namespace mutuals::rank
