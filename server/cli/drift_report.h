// How far a server was from its source, as `sync` and `import --replace` print it.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

#include "server/cli/output.h"
#include "server/reconcile/difference.h"

namespace mutuals::cli {

inline std::vector<std::string> DriftHeader() {
  return {"kind", "before", "added", "changed", "removed", "withheld"};
}

inline std::vector<std::string> DriftRow(std::string_view kind, const reconcile::Drift& drift) {
  return {std::string(kind),      Grouped(drift.on_server), Grouped(drift.added),
          Grouped(drift.changed), Grouped(drift.removed),   Grouped(drift.withheld)};
}

inline nlohmann::ordered_json DriftJson(const reconcile::Drift& drift) {
  return {{"before", drift.on_server},
          {"added", drift.added},
          {"changed", drift.changed},
          {"removed", drift.removed},
          {"withheld", drift.withheld}};
}

}  // namespace mutuals::cli
