"""The one trainer: every model, on a CPU, a GPU or several processes."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from medkg.embeddings import checkpoints, distributed, joint, split
from medkg.embeddings.answers import AnswerIndex, Ints, both_directions
from medkg.embeddings.devices import choose_device, free_bytes
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.fusion import Features, has_content
from medkg.embeddings.models import MODEL_CLASSES
from medkg.embeddings.objective import batch_loss
from medkg.embeddings.optimizer import Optimizer
from medkg.embeddings.ranking import rank_tails, summarize
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.sampling import Sampler
from medkg.embeddings.schedule import Schedule
from medkg.embeddings.updating import Earlier
from medkg.errors import TrainingError
from medkg.progress import Progress, silent

_FEWEST_VALID, _MOST_VALID = 50, 1500
_FREQUENCY_POWER = 0.75
# Validation creeps up for ever at the full rate, and the falling rate gains more than that.
_LONGEST, _LONGEST_JOINT = 5000, 2500
_REPORT_STEPS = 20  # reading the loss makes a GPU wait, so it is not read at each step
_TRIPLES_PER_GPU_BLOCK = 125_000
_KEYED_BLOCKS = 8


@dataclass(frozen=True)
class TrainingData:
    """Distinct (head, relation, tail) rows. Features may go on past `entity_count`."""

    entity_count: int
    relation_count: int
    train: Ints
    valid: Ints
    features: Mapping[str, Features] = field(default_factory=dict)
    learn_valid: bool = False  # once it has set the schedule, phase two trains on it too
    start: Earlier | None = None


@dataclass(frozen=True)
class Trained:
    embedder: Embedder
    features: Mapping[str, Features]  # on the embedder's device
    schedule: Schedule
    device: torch.device

    def vectors(self, count: int) -> Tensor:
        vectors = self.embedder.vectors(count, self.features)
        if not vectors.isfinite().all():
            raise TrainingError(
                "training gave vectors that are not finite: lower the learning rate"
            )
        return vectors


def train(
    data: TrainingData,
    recipe: Recipe,
    options: RunOptions,
    checkpoint_folder: Path | None = None,
    progress: Progress = silent,
) -> Trained:
    """With a `checkpoint_folder`, the same call resumes a run that was interrupted."""
    distributed.from_first((data, recipe, options))
    try:
        return Trainer(data, recipe, options, checkpoint_folder).run(progress)
    except torch.OutOfMemoryError as error:
        raise TrainingError("the GPU ran out of memory: lower the dimension, or use cpu") from error


def lead_or_assist(command: Callable[[], int]) -> int:
    """Under `torchrun`, the first process runs `command` and the others join its training."""
    distributed.join()
    status = 0
    if distributed.rank() == 0:
        # After a failure the others may be waiting for a gradient: torchrun ends them.
        if status := command():
            return status
        distributed.from_first(None)
    else:
        while job := distributed.from_first(None):
            data, recipe, options = job
            Trainer(data, recipe, options, None).run(silent)
    distributed.leave()
    return status


class Trainer:
    def __init__(
        self, data: TrainingData, recipe: Recipe, options: RunOptions, folder: Path | None
    ) -> None:
        self.started = time.perf_counter()
        self.validated = len(data.valid) >= _FEWEST_VALID and not recipe.epochs
        if data.learn_valid and not self.validated:
            data = replace(data, train=np.concatenate([data.train, data.valid]), learn_valid=False)
        self.data, self.recipe, self.options = data, recipe, options
        self.device = choose_device(options.device)
        self._check_memory()
        # A modality that no trained entity carries has nothing to be learned from.
        self.features = {
            name: encoded.to(self.device)
            for name, encoded in data.features.items()
            if name in recipe.used_modalities and (encoded.rows[: data.entity_count] >= 0).any()
        }
        widths = {name: encoded.vectors.shape[1] for name, encoded in self.features.items()}
        carrying = has_content(self.features, data.entity_count)
        self.recipe = recipe = _with_fusion(recipe, data.train, carrying)
        self.records = joint.find_records(data.train, carrying)
        traits = joint.common_traits(data.train, self.records) if recipe.fusion == "joint" else None
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(options.seed)
            self.embedder = Embedder(recipe, data.entity_count, data.relation_count, widths, traits)
        self.embedder.to(self.device)
        self._train_on(data.train)
        self.embedder.prepare(self.sampler.index, self.features)
        if data.start:
            data.start.carry_into(self.embedder)
        self.optimizer = Optimizer(self.embedder)
        epoch = self.sampler.steps_per_pass / distributed.world_size()
        longest = max(_LONGEST, data.entity_count / 8, epoch)
        if self.embedder.joint:  # records share their weights, so more of them need no more steps
            longest = max(_LONGEST_JOINT, int((~self.records).sum()) / 16)
        self.schedule = Schedule.plan(
            recipe.epochs, epoch, longest, self.validated, options.time_limit
        )
        self.checkpoint = folder and folder / f"{self._fingerprint()}.safetensors"
        self._resume()

    def run(self, progress: Progress) -> Trained:
        with torch.enable_grad(), _repeatable(self.device):
            while self.schedule.phase <= 2:
                if self.schedule.phase == 2 and self.data.learn_valid:
                    self._train_on(self._train_and_valid)
                self._run_phase(progress)
                # An earlier run has trained on the validation facts, so its balance stands.
                unspent = self.validated and self.schedule.phase == 1 and not self.data.start
                if self.embedder.split and unspent:
                    self._choose_balance(self.embedder.split.balance)
                self.schedule.next_phase()
        if self.checkpoint:
            checkpoints.discard(self.checkpoint)
        return Trained(self.embedder, self.features, self.schedule, self.device)

    def step(self, rate: float, contrastive: bool) -> Tensor:
        """One update; returns the loss per query."""
        batch = self.sampler.batch(self.schedule.step, self.device)
        loss = batch_loss(self.embedder, self.features, batch, contrastive)
        loss.backward()
        self.optimizer.step(rate)
        self.schedule.step += 1
        return loss.detach() / batch.entities.numel()

    def _run_phase(self, progress: Progress) -> None:
        schedule, saved = self.schedule, time.perf_counter()
        contrastive = schedule.phase == 1 or not self.recipe.second_phase
        losses = []
        while schedule.completion < 1:
            losses.append(self.step(schedule.rate, contrastive))
            if schedule.wants_check:
                schedule.record_check(distributed.from_first(self._validate()))
            schedule.seconds = time.perf_counter() - self.started
            if schedule.time_limit:
                schedule.seconds = distributed.from_first(schedule.seconds)
            if schedule.step % _REPORT_STEPS == 0 or schedule.completion >= 1:
                loss = float(distributed.summed(torch.stack(losses).mean()))
                if not math.isfinite(loss):
                    raise TrainingError(
                        f"the loss is not finite at step {schedule.step}: lower the learning rate"
                    )
                losses.clear()
                schedule.losses.append(round(loss / distributed.world_size(), 4))
                if self.checkpoint and time.perf_counter() - saved > checkpoints.INTERVAL_SECONDS:
                    checkpoints.save(self.checkpoint, self._state(), schedule)
                    saved = time.perf_counter()
                total = schedule.length or schedule.time_limit
                done = min(schedule.completion, 1) if total else schedule.step
                progress(f"Training, phase {schedule.phase} of 2", done, 1 if total else None)

    @cached_property
    def _train_and_valid(self) -> Ints:
        return np.concatenate([self.data.train, self.data.valid])

    @cached_property
    def _validation(self) -> tuple[Ints, AnswerIndex]:
        data = self.data
        sample = np.random.default_rng(0).permutation(data.valid)[:_MOST_VALID]
        known = AnswerIndex(self._train_and_valid, data.entity_count, data.relation_count)
        return both_directions(sample, data.relation_count), known

    def _validate(self) -> float:
        count = self.data.entity_count
        vectors = self.embedder.vectors(count, self.features)
        return summarize(rank_tails(self.embedder.model, vectors, count, *self._validation))["mrr"]

    def _choose_balance(self, balance: Tensor) -> None:
        def score(value: float) -> float:
            balance.fill_(value)
            return self._validate()

        balance.fill_(distributed.from_first(max(split.BALANCES, key=score)))

    def _train_on(self, triples: Ints) -> None:
        data, recipe, model = self.data, self.recipe, self.embedder.model
        size = 128 if model.fused else 512
        # A step on one relation alone would undo what the steps on the others learned.
        blocks = _KEYED_BLOCKS if model.keyed else 1
        queries = recipe.queries or size // blocks
        negatives = size // min(blocks, 2) if recipe.negatives is None else recipe.negatives
        if self.device.type == "cuda":  # small steps would leave a GPU waiting for Python
            rows = 2 * queries + negatives
            block_bytes = (
                64 * rows * (queries + recipe.dimension + sum(self.embedder.widths.values()))
            )
            fitting = free_bytes(self.device) // 2 // block_bytes
            usual_steps = min(max(len(triples) // _TRIPLES_PER_GPU_BLOCK, 1), 128)
            blocks = max(1, min(blocks * usual_steps, fitting))
        usual = joint.FREQUENCY_POWER if self.embedder.joint else _FREQUENCY_POWER
        power = usual if recipe.frequency_power is None else recipe.frequency_power
        index = AnswerIndex(triples, data.entity_count, data.relation_count)
        self.sampler = Sampler(
            index,
            blocks=blocks,
            queries=queries,
            negatives=negatives,
            weights=np.diff(index.starts) ** float(power),
            by_relation=model.keyed,
            seed=(self.options.seed, distributed.rank()),
            threads=min(torch.get_num_threads(), 8) if self.device.type == "cuda" else 0,
        )
        if self.embedder.joint:
            self.embedder.joint.spell(self.sampler.index, self.records)

    def _check_memory(self) -> None:
        by_entry = MODEL_CLASSES[self.recipe.base].by_entry
        copies = 2 + by_entry if self.recipe.optimizer == "adagrad" else 5
        needed = 4 * copies * self.data.entity_count * self.recipe.dimension
        if needed > free_bytes(self.device):
            raise TrainingError(
                f"{self.data.entity_count:,} entities need {needed / 1e9:.1f} GB, more than is "
                f"free on {self.device}: lower the dimension, or embed a part of the graph"
            )

    def _fingerprint(self) -> str:
        data = self.data
        settings = (self.recipe, self.options, data.entity_count, data.relation_count)
        context = (data.learn_valid, bool(data.start), distributed.world_size(), version("medkg"))
        digest = hashlib.sha256(repr((settings, context)).encode())
        arrays = [x.numpy() for f in data.features.values() for x in (f.rows, f.vectors)]
        for array in (data.train, data.valid, *arrays):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:24]

    def _state(self) -> dict[str, Tensor]:
        return self.embedder.state_dict() | self.optimizer.state()

    def _resume(self) -> None:
        if saved := distributed.from_first(self.checkpoint and checkpoints.load(self.checkpoint)):
            tensors, self.schedule = saved
            self.started -= self.schedule.seconds
            for name, tensor in self._state().items():
                tensor.copy_(tensors[name])


def _with_fusion(recipe: Recipe, triples: Ints, carrying: NDArray[np.bool_]) -> Recipe:
    """The fusion that suits the graph, where the recipe leaves it open or there is no content."""
    if recipe.fusion == "pooled" or (recipe.fusion != "auto" and carrying.any()):
        return recipe
    if MODEL_CLASSES[recipe.base].sign < 0 and joint.is_graph_of_records(triples, carrying):
        return replace(recipe, fusion="joint")
    if recipe.base == "rotate" and split.is_described_graph(triples, carrying):
        return replace(recipe, fusion="split")
    return replace(recipe, fusion="learned")


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """CUDA sums repeated rows in any order unless it is told not to."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
