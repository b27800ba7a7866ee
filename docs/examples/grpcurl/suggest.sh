#!/usr/bin/env bash
# suggest.sh USER FRIEND: adds a friendship, then prints whom USER might know. Needs jq.
set -euo pipefail
export MUTUALS_TOKEN=${MUTUALS_TOKEN:-}
transport=(-plaintext)
[[ -z ${MUTUALS_TLS_CA:-} ]] || transport=(-cacert "$MUTUALS_TLS_CA")

# call METHOD REQUEST. The server's reflection stands in for the proto.
call() {
  # shellcheck disable=SC2016  # grpcurl expands the token, which keeps it out of `ps`.
  grpcurl "${transport[@]}" -max-time 10 -expand-headers \
    -H 'authorization: Bearer ${MUTUALS_TOKEN}' -d "$2" \
    "${MUTUALS_SERVER:-127.0.0.1:50051}" "mutuals.v1.MutualsService/$1"
}

# grpcurl has no retries of its own. It exits with 64 plus the gRPC code.
call_with_retries() {
  local pause unavailable=78
  for pause in 0.05 0.15 0.45; do
    call "$@" && return
    (($? == unavailable)) || return 1
    sleep "$pause"
  done
  call "$@"
}

request=$(jq -n --arg source "$1" --arg target "$2" \
  '{edges: [{$source, $target, time: (now | todate)}]}')
added=$(call AddEdges "$request")
request=$(jq --arg node "$1" '{$node, max_named_mutuals: 3, min_revision: .revision}' <<<"$added")
call_with_retries SuggestFriends "$request" |
  jq -r '.suggestions[]? | "\(.node) knows \(.mutuals | join(", "))"'
