"""The operator's settings and the app's credentials."""

from goesred_bot.settings.environment import Settings, SettingsError, load_settings

__all__ = ["Settings", "SettingsError", "load_settings"]
