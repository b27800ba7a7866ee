"""The packages, the libraries as other projects use them, and the files that deploy the image."""
import json
import re
from pathlib import Path

import pytest
import yaml

from harness import BINARY, ROOT, free_address, run, wait_until
from programs import BUILD_PATIENCE, attempt, output, require, running

BUILD = Path(BINARY).parent
DOCKER = ROOT / "docker"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("packages")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory,
           timeout=BUILD_PATIENCE)
    return {path.name.split("_")[0]: path for path in directory.glob("*.deb")}


@pytest.fixture(scope="module")
def prefix(packages, tmp_path_factory):
    """Where both packages are unpacked, outside the checkout."""
    root = tmp_path_factory.mktemp("root")
    for package in packages.values():
        output("dpkg-deb", "--extract", package, root)
    return root / "usr"


def test_the_packaged_executable_imports_and_suggests(prefix, tmp_path):
    mutuals, address = prefix / "bin/mutuals", free_address()
    options = {"cwd": tmp_path, "env": {"MUTUALS_SERVER": address}}
    with running(mutuals, "serve", "--listen", address, "--metrics-listen", free_address(),
                 **options):
        wait_until(lambda: attempt(mutuals, "health", **options).returncode == 0)
        output(mutuals, "import", "-", input="source,target\nana,bo\nbo,carmen\n", **options)
        assert "carmen" in output(mutuals, "suggest", "ana", **options)


def test_the_package_has_its_dependencies_the_proto_and_its_units(packages, prefix):
    depends = output("dpkg-deb", "--field", packages["mutuals"], "Depends")
    assert "libgrpc++" in depends and "-dev" not in depends
    assert (prefix / "share/mutuals/proto/mutuals/v1/mutuals.proto").is_file()
    assert {unit.name for unit in (prefix / "lib/systemd/system").iterdir()} == {
        "mutuals.service", "mutuals-sync.service"}


def check_consumer(directory, server, *settings):
    """Builds docs/examples/cpp unoptimised, through ccache, and runs its programs."""
    env = {"CCACHE_BASEDIR": str(directory.parent), "CMAKE_CXX_COMPILER_LAUNCHER": "ccache"}
    output("cmake", "-GNinja", "-S", ROOT / "docs/examples/cpp", "-B", directory, *settings,
           env=env)
    output("cmake", "--build", directory, "--parallel", 2, env=env, timeout=BUILD_PATIENCE)
    assert output(directory / "embed") == "cy\n"
    server.add("ana-bo bo-di")
    assert output(directory / "call", server.address, "ana") == "di\n"


def test_find_package(prefix, server, tmp_path):
    check_consumer(tmp_path, server, f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_fetch_content(server, tmp_path):
    commit = output("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    check_consumer(tmp_path, server, f"-DMUTUALS_GIT_URL=file://{ROOT}",
                   f"-DMUTUALS_GIT_TAG={commit}")


def test_the_protos_pass_buf_lint():
    require("buf")
    output("buf", "lint", ROOT / "proto")


@pytest.mark.parametrize("overlays", [[], ["--file=compose.replicas.yaml"]])
def test_compose_publishes_only_on_loopback_and_mounts_files_that_exist(overlays):
    require("docker-compose")
    services = json.loads(output(
        "docker-compose", "--file=compose.yaml", *overlays, "--profile=load", "--profile=sync",
        "config", "--format=json", cwd=DOCKER, env={"POSTGRES_PASSWORD": "secret"}))["services"]
    assert len(services["mutuals"]["ports"]) == 1
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert all(Path(volume["source"]).exists()
                   for volume in service.get("volumes", []) if volume["type"] == "bind")


@pytest.mark.parametrize("folder", ["kubernetes", "kubernetes/sync"])
def test_kubernetes_selectors_match_the_pods(folder):
    directory = DOCKER / folder
    names = yaml.safe_load((directory / "kustomization.yaml").read_text())["resources"]
    manifests = [yaml.safe_load((directory / name).read_text()) for name in names]
    specs = {manifest["kind"]: manifest["spec"] for manifest in manifests}
    labels = specs["Deployment"]["template"]["metadata"]["labels"]
    assert specs["Service"]["selector"] == labels
    for kind in specs.keys() - {"Service"}:
        assert specs[kind]["selector"]["matchLabels"] == labels


@pytest.mark.parametrize("name", ["Dockerfile", "compose.yaml", "compose.replicas.yaml",
                                  "kubernetes/deployment.yaml", "kubernetes/sync/deployment.yaml"])
def test_each_setting_names_a_flag(name):
    """The server ignores a variable that it does not know."""
    flags = set(re.findall(r"--([\w-]+)", run("serve", "--help").stdout
                           + run("sync", "--help").stdout))
    settings = set(re.findall(r"\bMUTUALS_([A-Z_]+)", (DOCKER / name).read_text()))
    assert settings and {setting.lower().replace("_", "-") for setting in settings} <= flags
