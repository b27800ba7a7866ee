"""The dashboard and the alerts, against a real Prometheus that scrapes a loaded server."""
import json
import math
import re
import urllib.parse
import urllib.request
from contextlib import closing
from string import Template

import pytest
import yaml

from harness import PATIENCE, ROOT, edges, fails, free_address, wait_until
from programs import output, require, running
from syncing import BLOCKS, Application

CONFIG = ROOT / "docker/prometheus"
DASHBOARD = json.loads((ROOT / "docker/grafana/dashboard.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}
ALERTS = yaml.safe_load((CONFIG / "alerts.yml").read_text())["groups"][0]["rules"]
# What Grafana would fill in.
VARIABLES = {"job": "mutuals", "instance": ".*", "__rate_interval": "10m"}


@pytest.fixture(autouse=True, scope="module")
def tools():
    require("prometheus")
    require("promtool")


@pytest.fixture(scope="module")
def scraped(serve_shared, pki):
    return serve_shared(*pki.flags(), credentials=pki.client(), transport="http")


@pytest.fixture(scope="module")
def follower(scraped, pki, shared_databases, tmp_path_factory):
    with closing(Application(shared_databases("debian"), tmp_path_factory.mktemp("app"))) as app:
        yield app.create(sections=BLOCKS).follow(scraped, "--tls-ca", pki / "ca.pem")


@pytest.fixture(scope="module")
def query(scraped, follower, pki, tmp_path_factory):
    """query(expression) gives its values, from a Prometheus that has watched load.sh at work."""
    directory, address = tmp_path_factory.mktemp("prometheus"), free_address()
    config = yaml.safe_load((CONFIG / "prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "1s"
    config["rule_files"] = [str(CONFIG / name) for name in config["rule_files"]]
    for job, target in zip(config["scrape_configs"], (scraped, follower), strict=True):
        del job["dns_sd_configs"]
        job["static_configs"] = [{"targets": [target.metrics_address]}]
    (directory / "prometheus.yml").write_text(yaml.safe_dump(config))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(expression):
        url = f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        with opener.open(url, timeout=PATIENCE) as reply:
            return [float(series["value"][1]) for series in json.load(reply)["data"]["result"]]

    def saw_everything():
        assert prometheus.poll() is None and load.poll() is None
        with fails("INVALID_ARGUMENT"):
            scraped.AddEdges(edges=edges("a-a"))
        try:
            return query("mutuals_sync_leading") and all(
                query(f"rate({name}[10m]) > 0") for name in (
                    "mutuals_answers_total", "mutuals_changes_total",
                    "grpc_server_handled_total{grpc_code='InvalidArgument'}"))
        except OSError:  # Prometheus is still starting.
            return False

    with (running("prometheus", f"--config.file={directory}/prometheus.yml",
                  f"--storage.tsdb.path={directory}", f"--web.listen-address={address}")
          as prometheus,
          running(ROOT / "docker/load.sh", env={"MUTUALS_SERVER": scraped.address,
                                                "MUTUALS_TLS_CA": str(pki / "ca.pem")}) as load):
        wait_until(saw_everything)
        yield query


@pytest.mark.parametrize("title", PANELS)
def test_every_query_of_the_dashboard_returns_data(query, title):
    for target in PANELS[title]["targets"]:
        values = query(Template(target["expr"]).substitute(VARIABLES))
        assert values and all(map(math.isfinite, values)), target["expr"]


def test_the_alerts_read_only_series_that_exist(query):
    """Their unit tests make up their input, so they cannot notice a series being renamed."""
    for alert in ALERTS:
        selectors = re.findall(r"\w+\{.*?\}|mutuals_\w+", alert["expr"], re.DOTALL)
        assert selectors and all(map(query, selectors)), alert["alert"]


def test_promtool_accepts_the_metrics_pages(scraped, follower):
    for target in (scraped, follower):
        output("promtool", "check", "metrics", input=target.metrics_text())


def test_promtool_accepts_the_configuration():
    output("promtool", "check", "config", CONFIG / "prometheus.yml")


def test_the_alerts_pass_their_unit_tests():
    output("promtool", "test", "rules", CONFIG / "alerts_test.yml")


@pytest.mark.parametrize("alert", ALERTS, ids=lambda alert: alert["alert"])
def test_each_alert_is_tested_and_says_what_to_do(alert):
    assert alert["annotations"]["action"]
    assert f'"{alert["alert"]}"' in (CONFIG / "alerts_test.yml").read_text()
    assert f'`{alert["alert"]}`' in (ROOT / "docs/monitoring.md").read_text()
