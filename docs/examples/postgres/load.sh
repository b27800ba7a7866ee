#!/usr/bin/env bash
# Copies the tables into Mutuals. Blocks go first, so that no answer ever ignores one.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Through a file, because a pipe that broke at the end of a row would look like a whole table.
copy() {
  psql -Xc "COPY ($1) TO STDOUT (FORMAT csv, HEADER)" >"$work/pairs.csv"
  mutuals import "${@:2}" "$work/pairs.csv"
}

copy 'SELECT blocker_id, blocked_id FROM blocks' --blocks
copy 'SELECT user_id, friend_id FROM friendships'
