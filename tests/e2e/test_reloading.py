"""Tokens and certificates change while the server runs, and a bad file changes nothing."""
import os
import signal
import ssl
import tempfile
import time
from pathlib import Path

import grpc
import pytest

from harness import both_transports, fails, wait_until
from load import steady_calls

DAY = 86_400
EXPIRY = "mutuals_tls_certificate_expiry_timestamp_seconds"


class Secret:
    """A directory whose files all change at once, by the links that Kubernetes makes."""

    def __init__(self, directory, **files):
        self.directory, self.files = directory, {}
        self.update(**files)
        for name in files:
            (directory / name).symlink_to(f"..data/{name}")

    def __truediv__(self, name):
        return self.directory / name

    def update(self, **files):
        self.files |= files
        version = Path(tempfile.mkdtemp(prefix="..", dir=self.directory))
        for name, text in self.files.items():
            if text is not None:
                (version / name).write_text(text)
        (self / "..data_tmp").symlink_to(version.name)
        (self / "..data_tmp").rename(self / "..data")


def identity(pki, name):
    return dict(cert=(pki / f"{name}.pem").read_text(), key=(pki / f"{name}.key").read_text())


@pytest.fixture
def secret(tmp_path, pki):
    return Secret(tmp_path, suggest="suggest-1", read="read-1", write="write-1",
                  ca=(pki / "ca.pem").read_text(), **identity(pki, "server"))


@pytest.fixture
def server(serve, secret, pki):
    return serve("--in-memory", "--max-connection-age", 0.2, "--tls-cert", secret / "cert",
                 "--tls-key", secret / "key", "--tls-client-ca", secret / "ca",
                 *(f"--{kind}-token-file={secret / kind}" for kind in ("suggest", "read", "write")),
                 token="write-1", credentials=pki.client("client"))


def reloads(server):
    return sum(server.metric(f"mutuals_credential_{name}_total")
               for name in ("reloads", "reload_failures"))


def hang_up(server):
    before = reloads(server)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: reloads(server) > before)


def accepts(server, token, credentials=None):
    try:
        client = server.connect(token=token, credentials=credentials or server.credentials)
        return bool(client.SuggestFriends(node="a").revision)
    except grpc.RpcError as error:
        assert error.code().name == ("UNAVAILABLE" if credentials else "UNAUTHENTICATED")
        return False


def presented(server, dial):
    """The name in the certificate that a new connection gets."""
    context = server.credentials.for_http()
    context.set_alpn_protocols(["h2"])
    with context.wrap_socket(dial(server.client_address), server_hostname="mutuals.test") as tls:
        return tls.getpeercert()["subject"][0][0][1]


@both_transports
def test_a_token_and_a_certificate_are_rotated_under_load(server, secret, pki, dial):
    assert server.metric(EXPIRY) == pytest.approx(time.time() + 30 * DAY, abs=DAY)
    clients = [server.connect(token="suggest-1", credentials=server.credentials) for _ in range(4)]
    with steady_calls(clients) as await_calls:
        secret.update(suggest="suggest-1\nsuggest-2", **identity(pki, "renewed"))
        wait_until(lambda: reloads(server) == 1)
        assert presented(server, dial) == "renewed"
        for client in clients:
            client.metadata = [("authorization", "Bearer suggest-2")]
        await_calls()
        secret.update(suggest="suggest-2")
        wait_until(lambda: not accepts(server, "suggest-1"))
        await_calls()
    assert server.metric(EXPIRY) == pytest.approx(time.time() + 90 * DAY, abs=DAY)
    assert server.metric("mutuals_credential_reload_failures_total") == 0


@both_transports
def test_sighup_reloads_every_file(server, secret, pki):
    secret.update(suggest="suggest-2", read="read-2", write="write-2")
    hang_up(server)
    for kind in ("suggest", "read", "write"):
        assert accepts(server, f"{kind}-2") and not accepts(server, f"{kind}-1")
    with fails("UNAUTHENTICATED"):
        server.GetStats()

    secret.update(ca=(pki / "other.pem").read_text())
    hang_up(server)
    assert accepts(server, "read-2", pki.client("other"))
    assert not accepts(server, "read-2", pki.client("client"))


def test_a_file_that_is_edited_in_place_is_reloaded(server, secret):
    (secret / "read").write_text("read-2")
    wait_until(lambda: accepts(server, "read-2"))


@both_transports
def test_a_bad_file_keeps_the_old_ones_and_is_logged_and_counted(server, secret, pki, dial):
    good = dict(secret.files)
    garbage = "-----BEGIN CERTIFICATE-----\nnonsense\n-----END CERTIFICATE-----\n"
    for files, logged in [(dict(suggest="", read="\n", write="# none"), "write holds no token"),
                          (dict(read=None), "read is missing"),
                          (dict(read="private words"), "read: token 1 must be"),
                          (dict(write="null"), "for a missing value"),
                          (dict(read="write-1"), "both read-only and read-write"),
                          (dict(cert=""), "cert is not a PEM file"),
                          (dict(cert=garbage), "certificate is unusable"),
                          (dict(key=garbage), "key is unusable"),
                          (dict(cert=identity(pki, "renewed")["cert"]), "key does not belong"),
                          (identity(pki, "expired"), "has expired"),
                          (identity(pki, "early"), "not valid yet"),
                          (dict(ca=""), "ca is not a PEM file"),
                          (dict(ca=garbage), "client CA is unusable")]:
        failures = server.metric("mutuals_credential_reload_failures_total")
        secret.update(**good | files)
        hang_up(server)
        assert server.metric("mutuals_credential_reload_failures_total") > failures
        assert server.metric("mutuals_credentials_stale") == 1
        assert logged in server.log()
        assert accepts(server, "read-1") and accepts(server, "write-1")
        assert not accepts(server, None) and not accepts(server, "read-1", pki.client())
        assert presented(server, dial) == "server"
    assert "private" not in server.log() and "write-1" not in server.log()

    secret.update(**good)
    wait_until(lambda: server.metric("mutuals_credentials_stale") == 0)


def test_a_bad_file_does_not_delay_revoking_a_token_in_another(server, secret):
    secret.update(cert="", read="", write="write-2")
    hang_up(server)
    assert accepts(server, "write-2") and not accepts(server, "write-1")


def test_a_file_that_keeps_changing_does_not_delay_another(server, secret):
    def is_revoked():
        (secret / "read").touch()
        return not accepts(server, "write-1")

    (secret / "write").write_text("write-2")
    wait_until(is_revoked)


def test_a_token_that_was_refused_does_not_take_effect_later(server, secret):
    for files in [dict(write="write-1\nread-1"), dict(write=None, read="read-2")]:
        secret.update(**files)
        hang_up(server)
    assert accepts(server, "write-1") and not accepts(server, "read-1")


def test_tokens_from_a_pipe_or_a_list_last_through_a_reload(serve):
    output, into = os.pipe()
    os.write(into, b"piped")
    os.close(into)
    server = serve("--in-memory", "--read-token-file", f"/dev/fd/{output}",
                   "--write-tokens", "listed", pass_fds=[output])
    os.close(output)
    hang_up(server)
    assert server.metric("mutuals_credentials_stale") == 0
    assert accepts(server, "piped") and accepts(server, "listed") and not accepts(server, None)


@pytest.mark.parametrize("transport", ["http"], indirect=True, scope="module")
def test_a_resumed_session_does_not_outlive_its_client_ca(server, secret, pki, dial):
    context = server.credentials.for_http()

    def visit(session=None):
        with context.wrap_socket(dial(server.http_address), server_hostname="mutuals.test",
                                 session=session) as tls:
            tls.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            if not tls.recv(100):
                raise ConnectionError
            return tls.session, tls.session_reused

    session, _ = visit()
    assert visit(session)[1]
    secret.update(ca=(pki / "other.pem").read_text())
    hang_up(server)
    with pytest.raises((ssl.SSLError, ConnectionError)):
        visit(session)
