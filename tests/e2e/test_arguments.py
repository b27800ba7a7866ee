"""What all commands share: help, flags from the environment, errors and exit statuses."""
import re
import socket

import pytest

from harness import free_address, run

COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE)


def assert_one_line(done, status, *fragments):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1), done.stderr
    for fragment in fragments:
        assert fragment in done.stderr


def test_version_and_usage():
    assert re.fullmatch(r"mutuals \d+\.\d+\.\d+\n", run("--version").stdout)
    assert {"serve", "suggest", "bench"} <= set(COMMANDS)
    assert run().returncode == 2
    assert_one_line(run("befriend"), 2, "befriend")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    done = run(command, "--help")
    assert done.returncode == 0 and f"Usage: mutuals {command}" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 100


@pytest.mark.parametrize("words", [
    ["postgresql://me:secret@127.0.0.1/db"],
    ["--postgresql", "postgresql://me:secret@127.0.0.1/db"],
    ["--postgresql=postgresql://me:secret@127.0.0.1/db"],
    ["--password", "secret"],
    ["host=127.0.0.1", "password=secret"],
])
def test_unexpected_arguments_give_away_no_password(words):
    done = run("serve", *words)
    assert_one_line(done, 2, "not expected")
    assert "secret" not in done.stderr


@pytest.mark.parametrize("url", ["postgresql://me:secret@127.0.0.1/db", "host=/tmp password=secret",
                                 "postgres://me@127.0.0.1/db?password=secret",
                                 "postgres://me@server:secret@127.0.0.1/db",
                                 "postgres://127.0.0.1/db?sslpassword=secret"])
@pytest.mark.parametrize("words", [
    "serve --data-dir", "serve --listen", "serve --metrics-listen", "serve --threads",
    "serve --tls-cert", "serve --write-token-file", "serve --log-format", "stats --server",
    "restore", "import", "backup"])
def test_a_password_on_the_wrong_flag_is_neither_shown_nor_used(words, url, tmp_path):
    done = run(*words.split(), url, cwd=tmp_path)
    assert_one_line(done, 2, "password")
    assert "secret" not in done.stderr and not list(tmp_path.iterdir())


def test_a_password_in_the_wrong_variable_is_not_shown():
    done = run("stats", env={"MUTUALS_SERVER": "postgresql://me:secret@127.0.0.1/db"})
    assert_one_line(done, 2, "MUTUALS_SERVER")
    assert "secret" not in done.stderr


@pytest.mark.parametrize("words, fragment", [
    (["add", "a"], "B"),
    (["add", "a", "b", "c"], "not expected"),
    (["add", "a", "\udcff"], "UTF-8"),
    (["suggest", "a", "--no-such-flag"], "--no-such-flag"),
    (["suggest", "a", "--limit", "1001"], "from 1 to 1000"),
    (["suggest", "a", "--limit", "ten"], "--limit"),
    (["suggest", "a", "--scorer", "best"], "jaccard"),
    (["suggest", "a", "--json=perhaps"], "true or false"),
    (["stats", "--timeout", "nan"], "--timeout"),
    (["stats", "--tls-client-cert", "cert.pem"], "--tls-client-key"),
    (["visibility", "a"], "--suggestible"),
    (["bench", "--concurrency", "1", "--connections", "2"], "--concurrency"),
])
def test_wrong_arguments_exit_with_2(words, fragment):
    assert_one_line(run(*words, "--server", free_address()), 2, fragment, "--help")


@pytest.mark.parametrize("size", ["-1", "4 parsecs", "99999999999TiB", "GiB", "1.5GiB"])
def test_a_wrong_size_exits_with_2(size):
    done = run("serve", "--in-memory", "--listen", free_address(),
               "--metrics-listen", free_address(), f"--memory-limit={size}")
    assert_one_line(done, 2, "--memory-limit", "4GiB")


def test_flags_come_from_the_environment_and_arguments_win(server):
    server.add(("hub", leaf) for leaf in range(20))

    def rows(*words, **variables):
        done = run("suggest", "0", *words, env={"MUTUALS_SERVER": server.address, **variables})
        return len(done.stdout.splitlines()) - 1

    assert rows(MUTUALS_LIMIT="3") == 3
    assert rows("--limit", "012", MUTUALS_LIMIT="3") == 12
    assert rows(MUTUALS_LIMIT="", MUTUALS_JSON="false") == 10
    assert rows("--json=false", MUTUALS_JSON="true") == 10
    assert_one_line(server.cli("suggest", "0", env={"MUTUALS_LIMIT": "x"}), 2, "MUTUALS_LIMIT")


@pytest.mark.parametrize("node", ["-5", "--json", "-h", "--", "stats", "[a,b]", "++",
                                  "acct://a:b@c"])
def test_any_id_can_follow_two_dashes(server, node):
    server.output("add", "--", "a", node)
    assert server.ListLinks(node="a").nodes == [node]


def test_failures_exit_with_1(server, tmp_path):
    assert_one_line(server.cli("add", "a", "a"), 1, "mutuals add: ")
    assert_one_line(server.cli("stats", "--token-file", tmp_path / "absent"), 1, "absent")
    server.stop()
    assert_one_line(server.cli("stats"), 1, server.address, "mutuals serve")


def test_a_silent_server_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert_one_line(run("health", "--server", address, "--timeout", 0.1), 1, "--timeout")


def test_output_that_cannot_be_written_is_a_failure(server):
    with open("/dev/full", "w") as full:
        done = server.cli("stats", stdout=full)
    assert done.returncode == 1 and "No space" in done.stderr
