"""Decides the learning rate, and when each of the two phases of training ends.

Phase one runs at the full learning rate until validation stops improving, or up to a step limit.
Phase two takes as many steps again, while the rate falls linearly to zero. A recipe with `epochs`
has two phases of cosine decay instead.
"""

import math
from dataclasses import dataclass, field

_FIRST_CHECK = 100  # the first validation comes after this many steps, or after one epoch
_CHECK_GROWTH = 1.4
_MIN_RELATIVE_GAIN = 0.01  # a smaller gain in the validation MRR counts as none
_PATIENCE = 2
_MIN_STEPS = 150
_UNVALIDATED_EPOCHS = 60
_PHASE_ONE_SHARE = 0.4  # the share of a time limit that phase one may take


@dataclass
class Schedule:
    """The progress of a training, in plain numbers that a checkpoint and a manifest can hold."""

    time_limit: float | None
    cosine: bool
    length: int | None  # the number of steps in each phase, once it is known
    next_check: int
    longest: int = 1 << 62  # the step limit of phase one
    step: int = 0
    seconds: float = 0.0
    phase: int = 1
    phase_start: tuple[int, float] = (0, 0.0)
    stale_checks: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)

    @classmethod
    def plan(
        cls,
        epochs: float | None,
        epoch_steps: float,
        longest: float,
        validated: bool,
        time_limit: float | None,
        unvalidated_steps: int | None = None,
    ) -> "Schedule":
        length = None
        if epochs:
            length = math.ceil(epochs * epoch_steps)
        elif not validated:
            usual = math.ceil(min(_UNVALIDATED_EPOCHS * epoch_steps, longest))
            length = max(_MIN_STEPS, unvalidated_steps or usual)
        last_check = math.ceil(longest)
        first_check = min(max(_FIRST_CHECK, math.ceil(epoch_steps)), last_check)
        return cls(time_limit, bool(epochs), length, first_check, last_check)

    @property
    def wants_check(self) -> bool:
        return self.length is None and self.step >= self.next_check

    def record_check(self, mrr: float) -> None:
        best = max((check["valid_mrr"] for check in self.history), default=0)
        self.stale_checks = 0 if mrr > best * (1 + _MIN_RELATIVE_GAIN) else self.stale_checks + 1
        self.history.append({"step": self.step, "seconds": self.seconds, "valid_mrr": mrr})
        self.next_check = min(math.ceil(self.step * _CHECK_GROWTH), self.longest)
        if self.stale_checks == _PATIENCE or self.step >= self.longest:
            self.length = self.step

    @property
    def completion(self) -> float:
        """The share of this phase that is done, by steps or by time, whichever is larger."""
        first_step, first_second = self.phase_start
        by_steps = (self.step - first_step) / self.length if self.length else 0
        if self.time_limit is None or self.step == first_step:
            return by_steps
        end = self.time_limit * (_PHASE_ONE_SHARE if self.phase == 1 else 1)
        return max(by_steps, (self.seconds - first_second) / max(end - first_second, 1e-9))

    @property
    def rate(self) -> float:
        """The factor by which the learning rate is multiplied at this step."""
        if self.cosine:
            return (1 + math.cos(math.pi * self.completion)) / 2
        return 1 if self.phase == 1 else 1 - self.completion

    def next_phase(self) -> None:
        self.phase += 1
        self.phase_start = (self.step, self.seconds)
        # If the time limit ended phase one, phase two gets the rest of the time.
        self.length = self.length or 4 * self.step
