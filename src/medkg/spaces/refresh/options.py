"""Defines the options of a refresh."""

from dataclasses import dataclass

from medkg.embeddings.recipe import RunOptions


@dataclass(frozen=True)
class RefreshOptions:
    """A seed or time limit that is None is the served run's."""

    full: bool = False
    force: bool = False
    seed: int | None = None
    time_limit: float | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        RunOptions(self.seed or 0, self.time_limit)
        if self.device != "auto":  # a missing one is an error even when there is nothing to do
            from medkg.embeddings.devices import choose_device

            choose_device(self.device)
