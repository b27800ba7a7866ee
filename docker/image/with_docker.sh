#!/usr/bin/env bash
# with_docker.sh TAG: builds the image with Docker and smoke-tests it.
set -euo pipefail
cd "$(dirname "$0")/../.."
readonly tag=$1

DOCKER_BUILDKIT=1 docker build --file docker/Dockerfile --tag "$tag" .

volume=$(docker volume create)
trap 'docker volume rm "$volume" >/dev/null' EXIT
for phase in first again; do
  docker run --rm --network none --volume "$volume:/data" --entrypoint bash "$tag" \
    -c "$(<docker/image/smoke.sh)" smoke.sh "$phase"
done
