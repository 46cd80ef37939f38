"""Where state lives and which Neo4j to use, read from the environment."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """Each field is read from the environment variable of its name, in upper case."""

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
    """Downloads, shared between homes."""
    return platformdirs.user_cache_path("medkg")
