"""A registered GitHub App."""

import re
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from goesred_bot.sandbox.common import Json


@dataclass(eq=False)
class App:
    name: str
    owner: str
    permissions: dict[str, str]
    events: list[str]
    webhook_url: str  # only displayed: deliveries go to the URLs passed to Webhooks.set_target_urls
    id: int = 1
    webhook_secret: str = field(default_factory=lambda: secrets.token_hex(20))
    setup_url: str | None = None
    key: rsa.RSAPrivateKey = field(default_factory=lambda: rsa.generate_private_key(65537, 2048), repr=False)

    @classmethod
    def from_manifest(cls, manifest: Json, owner: str, app_id: int) -> Self:
        return cls(
            manifest["name"],
            owner,
            dict(manifest.get("default_permissions", {})),
            list(manifest.get("default_events", [])),
            manifest.get("hook_attributes", {}).get("url", ""),
            app_id,
            setup_url=manifest.get("setup_url"),
        )

    @property
    def slug(self) -> str:
        return re.sub(r"[^a-z0-9]+", "-", self.name.lower()).strip("-")

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    @property
    def client_id(self) -> str:
        return f"Iv23li{self.id:014}"

    @cached_property
    def pem(self) -> str:
        key_format = serialization.PrivateFormat.TraditionalOpenSSL
        return self.key.private_bytes(serialization.Encoding.PEM, key_format, serialization.NoEncryption()).decode()


def has_permission(permissions: dict[str, str], name: str, level: str) -> bool:
    return permissions.get(name) in (level, "write") or (name, level) == ("metadata", "read")
