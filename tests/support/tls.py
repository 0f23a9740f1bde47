"""A private certificate authority, as on many GitHub Enterprise Server hosts."""

import trustme


def create_private_ca(directory):
    """Return the paths of the CA certificate and of a server key and certificate for `Sandbox(certificate_path=)`."""
    ca, ca_path, certificate_path = trustme.CA(), directory / "ca.pem", directory / "server.pem"
    ca.cert_pem.write_to_path(ca_path)
    ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate_path)
    return ca_path, certificate_path
