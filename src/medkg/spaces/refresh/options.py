"""Defines the options of a refresh."""

from dataclasses import dataclass

from medkg.embeddings.recipe import RunOptions


@dataclass(frozen=True)
class RefreshOptions:
    """The options of a refresh. A seed or time limit that is None is the served run's."""

    full: bool = False
    force: bool = False
    seed: int | None = None
    time_limit: float | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        RunOptions(self.seed or 0, self.time_limit)
        if self.device != "auto":  # a missing device is an error even if nothing has changed
            from medkg.embeddings.devices import choose_device

            choose_device(self.device)
