"""Certificates for tests."""
import shutil
import subprocess

from harness import Tls


class Pki:
    """A directory of NAME.pem and NAME.key, which `pki / "ca.pem"` finds.

    `ca` signed `server`, `client` and `renewed`, which lasts longer. `other`, `expired` and `early`
    signed themselves.
    """

    def __init__(self, directory):
        self.directory = directory
        signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE",
                  "-addext", "subjectAltName=IP:127.0.0.1,DNS:mutuals.test"]
        for name, extra in dict(ca=[], other=[], server=signed, client=signed,
                                renewed=[*signed, "-days", "90"]).items():
            self._openssl("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                          "-noenc", "-subj", f"/CN={name}", "-keyout", f"{name}.key",
                          "-out", f"{name}.pem", *extra)
        self._openssl("x509", "-in", "other.pem", "-key", "other.key", "-days", "-1",
                      "-out", "expired.pem")
        (self / "index").touch()
        (self / "ca.cnf").write_text("[ca]\ndatabase = index\nrand_serial = yes\npolicy = any\n"
                                     "[any]\ncommonName = supplied\n")
        self._openssl("req", "-new", "-key", "other.key", "-subj", "/CN=early", "-out", "early.csr")
        self._openssl("ca", "-batch", "-config", "ca.cnf", "-name", "ca", "-selfsign",
                      "-md", "sha256", "-keyfile", "other.key", "-in", "early.csr", "-outdir", ".",
                      "-notext", "-startdate", "21000101000000Z", "-enddate", "21010101000000Z",
                      "-out", "early.pem")
        for name in ("expired", "early"):
            shutil.copy(self / "other.key", self / f"{name}.key")

    def __truediv__(self, name):
        return self.directory / name

    def flags(self):
        """For a server."""
        return ["--tls-cert", self / "server.pem", "--tls-key", self / "server.key"]

    def client(self, identity=None):
        own = [f"{identity}.key", f"{identity}.pem"] if identity else []
        return Tls(*(self / name for name in ["ca.pem", *own]))

    def _openssl(self, *words):
        subprocess.run(["openssl", *words], cwd=self.directory, check=True, capture_output=True)
