"""This module reads from the environment where medkg keeps its state and which Neo4j it uses."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """These are the connection settings, which say where the home and the Neo4j server are.

    Each field is read from the environment variable of the same name, in upper case.
    """

    model_config = SettingsConfigDict(frozen=True, env_ignore_empty=True)

    medkg_home: Path = Field(default_factory=lambda: platformdirs.user_data_path("medkg"))
    neo4j_uri: str | None = None
    neo4j_username: str = "neo4j"
    neo4j_password: SecretStr | None = None
    neo4j_database: str = "neo4j"

    @field_validator("medkg_home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()


def cache_folder() -> Path:
    """Return the folder for downloads, which all homes share."""
    return platformdirs.user_cache_path("medkg")
