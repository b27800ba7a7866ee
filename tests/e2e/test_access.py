"""Tokens, TLS and the refusal to face a network without them."""
import socket

import pytest

from harness import StartupError, both_transports, edge, edges, fails, free_address, methods, run

READERS, WRITERS = ["read-secret-1", "read-secret-2"], ["write-secret-1", "write-secret-2"]
SUGGESTER = "suggest-secret"
TOKENS = {"MUTUALS_READ_TOKENS": ",".join(READERS), "MUTUALS_WRITE_TOKENS": ",".join(WRITERS),
          "MUTUALS_SUGGEST_TOKENS": SUGGESTER}
SUGGESTIONS = {
    "SuggestFriends": dict(node="a"),
    "BatchSuggestFriends": dict(requests=[dict(node="a")]),
    "ScorePairs": dict(pairs=edges("a-b")),
    "ListMutuals": edge("a", "b"),
}
READS = SUGGESTIONS | {
    "ExplainSuggestion": dict(request=dict(node="a"), target="b"),
    "GetStats": {},
    "GetNode": dict(node="a"),
    "ListLinks": dict(node="a"),
    "ListNodes": {},
}
PRIVILEGED = {
    "AddEdges": dict(edges=edges("a-b")),
    "RemoveEdges": dict(edges=edges("a-b")),
    "ImportEdges": dict(stream=[dict(edges=edges("a-c"))]),
    "Write": dict(changes=[{"block": edge("a", "b")}]),
    "SetPolicy": dict(policy=dict(must_match=["age"])),
    "Export": {},
    "Backup": {},
    "Tune": {},
}


@pytest.fixture(scope="module")
def guarded(serve_shared):
    return serve_shared("--in-memory", "--slow-query-ms", 1, env=TOKENS, token=WRITERS[0])


def attempt(server, rpc, token):
    reply = server.connect(token=token).call(rpc, **(READS | PRIVILEGED)[rpc])
    return list(reply) if methods()[rpc].server_streaming else reply


@pytest.mark.parametrize("rpc", methods())
@both_transports
def test_each_rpc_checks_its_token(guarded, rpc):
    guarded.add(("hub", leaf) for leaf in range(20))  # Enough to tune on.
    before = guarded.GetStats()
    for token in (None, "wrong-secret", WRITERS[0][:-1], WRITERS[0] + "1", ",".join(WRITERS)):
        with fails("UNAUTHENTICATED"):
            attempt(guarded, rpc, token)
    for token in [SUGGESTER, *READERS]:
        if rpc in (SUGGESTIONS if token == SUGGESTER else READS):
            attempt(guarded, rpc, token)
        else:
            with fails("PERMISSION_DENIED"):
                attempt(guarded, rpc, token)
    assert guarded.GetStats() == before
    for token in WRITERS:
        attempt(guarded, rpc, token)
    assert "secret" not in guarded.log() + guarded.metrics_text()


@both_transports
def test_health_needs_no_token(guarded):
    assert guarded.connect().health() == "SERVING"
    assert guarded.output("health") == "SERVING\n"


@both_transports
def test_tokens_come_from_files(serve, tmp_path):
    (tmp_path / "read").write_text("\r\n".join(READERS) + "\r\n\r\n")
    (tmp_path / "write").write_text("\n".join(WRITERS))
    (tmp_path / "suggest").write_text(f"# The web tier\n{SUGGESTER}\n")
    server = serve("--in-memory", "--read-token-file", tmp_path / "read",
                   "--write-token-file", tmp_path / "write",
                   "--suggest-token-file", tmp_path / "suggest")
    assert attempt(server, "AddEdges", WRITERS[1]).changed_count == 1
    assert attempt(server, "GetStats", READERS[1]).edge_count == 1
    assert attempt(server, "SuggestFriends", SUGGESTER).node_known
    with fails("PERMISSION_DENIED", "read-only"):
        attempt(server, "GetStats", SUGGESTER)
    server.output("remove", "a", "b", "--token-file", tmp_path / "write")
    assert server.cli("add", "a", "b", "--token-file", tmp_path / "read").returncode == 1


@pytest.mark.parametrize("kind", ["suggest", "read", "write"])
def test_an_empty_token_file_does_not_open_the_server(serve, tmp_path, kind):
    (tmp_path / "tokens").write_text("\n")
    with pytest.raises(StartupError, match="token"):
        serve("--in-memory", f"--{kind}-token-file", tmp_path / "tokens")


def test_a_token_has_one_set_of_rights():
    done = run("serve", "--in-memory", "--listen", free_address(),
               "--metrics-listen", free_address(),
               env=TOKENS | {"MUTUALS_SUGGEST_TOKENS": WRITERS[0]})
    assert done.returncode == 2 and "both suggest-only and read-write" in done.stderr


def test_commands_send_a_token_and_never_print_it(guarded):
    guarded.output("stats", env={"MUTUALS_TOKEN": READERS[0]})
    for token, status in [("", 1), ("wrong-secret", 1), (READERS[0], 1), ("bad\nsecret", 2)]:
        done = guarded.cli("add", "a", "b", env={"MUTUALS_TOKEN": token})
        assert done.returncode == status
        assert "token" in done.stderr and "secret" not in done.stderr
    assert "secret" not in run("serve", "--help", env=TOKENS).stdout


def test_commands_keep_a_token_off_a_plain_network(guarded):
    # The same server, under a name that the command cannot vouch for.
    words = ["stats", "--server", f"dns:///{guarded.address}", "--token", READERS[0]]
    refused = run(*words)
    assert refused.returncode == 2 and "--allow-plaintext" in refused.stderr
    assert run(*words, "--allow-plaintext").returncode == 0


@both_transports
def test_tls(serve, pki):
    server = serve("--in-memory", *pki.flags(), credentials=pki.client())
    assert server.AddEdges(edges=edges("a-b")).changed_count == 1
    with fails("UNAVAILABLE"):
        server.connect().GetStats()

    trust = ["--tls-ca", pki / "ca.pem"]
    server.output("stats", *trust)
    server.output("stats", *trust, "--tls-server-name", "mutuals.test")
    for flags in ([], ["--tls"], ["--tls-ca", pki / "other.pem"],
                  [*trust, "--tls-server-name", "impostor.test"]):
        done = server.cli("stats", *flags)
        assert done.returncode == 1 and "--tls" in done.stderr and done.stderr.count("\n") == 1


def test_a_key_of_another_certificate_is_an_error(serve, pki):
    with pytest.raises(StartupError, match="key does not belong"):
        serve("--in-memory", "--tls-cert", pki / "server.pem", "--tls-key", pki / "other.key")


@both_transports
def test_mutual_tls(serve, pki):
    server = serve("--in-memory", *pki.flags(), "--tls-client-ca", pki / "ca.pem",
                   credentials=pki.client("client"))
    assert server.AddEdges(edges=edges("a-b")).changed_count == 1
    for identity in (None, "other"):
        with fails("UNAVAILABLE"):
            server.connect(credentials=pki.client(identity)).GetStats()

    def status(cert, key):
        return server.cli("stats", "--tls-ca", pki / "ca.pem", "--tls-client-cert", pki / cert,
                          "--tls-client-key", pki / key).returncode

    assert status("client.pem", "client.key") == 0
    assert status("other.pem", "other.key") == 1
    assert status("client.pem", "other.key") == 1


@pytest.mark.parametrize("flag", ["--listen", "--http-listen"])
def test_listening_beyond_loopback_needs_tls_and_authentication(pki, flag):
    def refusal(*flags, env=None):
        # The port is taken, so not even a broken check could expose a server.
        with socket.create_server(("127.0.0.1", 0)) as taken:
            done = run("serve", "--in-memory", flag, f"0.0.0.0:{taken.getsockname()[1]}",
                       "--metrics-listen", free_address(), *flags,
                       env={"MUTUALS_LISTEN": free_address()} | (env or {}))
        assert done.returncode != 0
        return done.stderr

    assert "--allow-plaintext" in refusal()
    assert "--allow-plaintext" in refusal(env=TOKENS)
    assert "--allow-plaintext" in refusal("--allow-unauthenticated")
    assert "--allow-unauthenticated" in refusal(*pki.flags())
    assert "--allow-unauthenticated" in refusal("--allow-plaintext")
