#!/usr/bin/env bash
# Keeps the dashboard moving: light reads and writes, by each scorer in turn, until stopped.
# An empty graph first gets 10,000 made-up users. Arguments go to `mutuals bench`.
set -euo pipefail

# Users with low numbers are far more popular, as a few are in any real graph.
made_up_friendships() {
  awk 'BEGIN {
    print "source,target"
    for (user = 1; user < 10000; user++)
      for (i = 0; i < 10; i++) printf "demo-%d,demo-%d\n", user, user * rand() ^ 2
  }'
}

stats=$(mutuals stats --json)
if [[ $stats =~ \"edge_count\":\ *\"?0 ]]; then made_up_friendships | mutuals import -; fi

while true; do
  for scorer in adamic-adar common-neighbors jaccard preferential-attachment resource-allocation; do
    mutuals bench --scorer "$scorer" --rate 500 --write-fraction 0.05 --warmup 0 "$@"
  done
done
