#!/usr/bin/env bash
# with_buildah.sh TAG: builds the image and smoke-tests it, as root, where there is no container
# engine and no image registry. The base is bootstrapped once from apt's Debian mirror.
set -euo pipefail
cd "$(dirname "$0")/../.."
readonly tag=$1 base=localhost/mutuals-base:bookworm
# These two need neither a container runtime nor an overlay file system.
export BUILDAH_ISOLATION=${BUILDAH_ISOLATION:-chroot} STORAGE_DRIVER=${STORAGE_DRIVER:-vfs}

readonly container=mutuals-work-$$
trap 'buildah rm "$container" &>/dev/null || true' EXIT

make_base() {
  local mirror root
  # shellcheck disable=SC2016  # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' |
    sed -n 1p)
  buildah from --name "$container" scratch
  root=$(buildah mount "$container")
  debootstrap --variant=minbase bookworm "$root" ${mirror:+"$mirror"}
  # What Debian's slim image leaves out too.
  rm -rf "$root"/var/{cache/apt,lib/apt/lists}/* "$root"/usr/share/{info,locale,man}/*
  buildah commit --rm "$container" "$base"
}

buildah inspect --type image "$base" &>/dev/null || make_base
# The OCI format has no place for a health check.
buildah build --pull-never --format docker --build-arg BASE="$base" \
  --file docker/Dockerfile --tag "$tag" .

buildah from --pull-never --name "$container" "$tag"
for phase in first again; do
  # A chroot shares its caller's network, so the caller gets an empty one.
  unshare --net sh -c 'ip link set lo up && exec "$@"' - \
    buildah run --network host "$container" -- bash -c "$(<docker/image/smoke.sh)" smoke.sh "$phase"
done
