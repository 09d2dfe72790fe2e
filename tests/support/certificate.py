"""A self-signed certificate for test servers on loopback."""

import ssl
import subprocess
from pathlib import Path


def server_context(folder, name="IP:127.0.0.1"):
    """Returns a TLS context for a server, and the file that a client has to trust."""
    stem = name.replace(":", "-")
    certificate, key = Path(folder) / f"{stem}.pem", Path(folder) / f"{stem}.key"
    if not certificate.exists():
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        names = ["-days", "2", "-subj", "/CN=penstock-test", "-addext", f"subjectAltName={name}"]
        files = ["-keyout", key, "-out", certificate]
        subprocess.run(request.split() + names + files, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, str(certificate)
