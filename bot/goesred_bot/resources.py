"""Data files that are at the root of the source tree, and inside this package in a wheel."""

from pathlib import Path
from typing import Any

import yaml

_PACKAGE_DIRECTORY = Path(__file__).parent


def get_resource_path(name: str) -> Path:
    installed_path = _PACKAGE_DIRECTORY / name
    return installed_path if installed_path.exists() else _PACKAGE_DIRECTORY.parents[1] / name


def load_app_manifest() -> dict[str, Any]:
    return dict(yaml.safe_load(get_resource_path("app-manifest.yml").read_bytes()))
