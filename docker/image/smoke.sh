#!/usr/bin/env bash
# Runs inside the image, as its user and with its settings, in a container with no network.
# `smoke.sh first` fills the data volume; `smoke.sh again` expects to find the graph there.
set -euo pipefail

fail() {
  echo "smoke test: $*" >&2
  exit 1
}

((EUID != 0)) || fail "the image runs as root"
refusal=$(timeout 10 mutuals serve 2>&1) && fail "it served without TLS or authentication"
[[ $refusal == *--allow-plaintext*--allow-unauthenticated* ]] || fail "unexpected: $refusal"

export MUTUALS_ALLOW_PLAINTEXT=true MUTUALS_WRITE_TOKENS=smoke MUTUALS_TOKEN=smoke
mutuals serve &
readonly server=$!
trap 'kill -KILL $server' EXIT
timeout 60 sh -c 'until mutuals health 2>/dev/null; do sleep 0.1; done' || fail "never healthy"

[[ $1 == again ]] || printf 'source,target\nana,bo\nbo,carmen\n' | mutuals import -
[[ $(mutuals suggest ana) == *carmen* ]] || fail "ana was not offered carmen"

SECONDS=0
kill -TERM $server
trap - EXIT
wait $server || fail "it did not stop cleanly"
((SECONDS < 10)) || fail "it took longer to stop than Docker allows"
echo "smoke test: '$1' passed as user $EUID"
