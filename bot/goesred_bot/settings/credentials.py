"""The app's id and secrets, and the file that stores them."""

import json
import os
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

CREDENTIALS_FILE_NAME = "credentials.json"
CREDENTIALS_LOCATION = f"{CREDENTIALS_FILE_NAME} in GOESRED_DATA_DIR"  # for messages, which omit setting values
_FORMAT_VERSION = 1


class CredentialsError(Exception):
    """The message never contains a secret."""


@dataclass(frozen=True)
class Credentials:
    app_id: str
    private_key: str = field(repr=False)  # PEM
    webhook_secret: str = field(repr=False)
    api_url: str  # of the GitHub instance that issued them

    @cached_property
    def signing_key(self) -> RSAPrivateKey:
        try:
            key = load_pem_private_key(self.private_key.encode(), password=None)
        except ValueError, TypeError, UnsupportedAlgorithm:
            key = None
        if not isinstance(key, RSAPrivateKey):
            raise CredentialsError("does not contain an unencrypted RSA private key in PEM format")
        return key

    def derive_key(self, purpose: bytes) -> bytes:
        """Return a 32-byte secret for `purpose`. Every process with the same private key derives the same one."""
        key_material = self.signing_key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
        return HKDF(SHA256(), length=32, salt=None, info=purpose).derive(key_material)


def write_credentials_file(data_directory: Path, credentials: Credentials) -> None:
    """Write the file atomically, with mode 0600."""
    record = {
        "version": _FORMAT_VERSION,
        "app_id": credentials.app_id,
        "private_key": credentials.private_key,
        "webhook_secret": credentials.webhook_secret,
        "api_url": credentials.api_url,
    }
    data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=data_directory, delete=False) as file:
        json.dump(record, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    os.replace(file.name, data_directory / CREDENTIALS_FILE_NAME)


def read_credentials_file(data_directory: Path) -> Credentials | None:
    """Return None if the file does not exist."""
    try:
        record = json.loads((data_directory / CREDENTIALS_FILE_NAME).read_bytes())
        if record["version"] != _FORMAT_VERSION:
            raise CredentialsError(f"{CREDENTIALS_LOCATION} was written by a later release of goesred")
        return Credentials(*(str(record[key]) for key in ("app_id", "private_key", "webhook_secret", "api_url")))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise CredentialsError(f"{CREDENTIALS_LOCATION} cannot be read: {error.strerror}") from None
    except ValueError, KeyError, TypeError:
        raise CredentialsError(
            f"{CREDENTIALS_LOCATION} is corrupt: restore it from a backup, or delete it and run the setup again"
        ) from None
