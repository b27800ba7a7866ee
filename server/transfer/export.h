// `mutuals export`: the pairs of one relation, or the state of every node, all from one revision.
#pragma once

#include "server/client/client.h"
#include "server/edgelist/node_table.h"
#include "server/edgelist/writer.h"
#include "server/transfer/callbacks.h"

namespace mutuals::transfer {

// Gives `output` nothing until the server has answered.
absl::Status Export(const client::Client& client, graph::Relation relation, edgelist::Format format,
                    LineSink output, ProgressFn progress);

// The same for the labels or the visibility of every id that anything names.
absl::Status ExportNodes(const client::Client& client, edgelist::NodeTable table,
                         edgelist::Format format, LineSink output, ProgressFn progress);

}  // namespace mutuals::transfer
