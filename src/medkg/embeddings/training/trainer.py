"""Trains every model, on a CPU, a GPU or several processes."""

import hashlib
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from medkg.embeddings.data.features import Features, entities_with_features
from medkg.embeddings.data.triples import AnswerIndex, Ints, both_directions
from medkg.embeddings.devices import choose_device, free_bytes, repeatable, seeded
from medkg.embeddings.embedder import Embedder
from medkg.embeddings.evaluation.ranking import rank_tails, summarize
from medkg.embeddings.fusions import choose_fusion
from medkg.embeddings.models import MODEL_CLASSES
from medkg.embeddings.recipe import Recipe, RunOptions
from medkg.embeddings.training import checkpoints, distributed
from medkg.embeddings.training.batch_size import make_sampler, query_weights
from medkg.embeddings.training.objective import batch_loss, regularization_weight
from medkg.embeddings.training.optimizer import Optimizer
from medkg.embeddings.training.schedule import Schedule
from medkg.embeddings.training.warm_start import WarmStart
from medkg.errors import TrainingError
from medkg.progress import Progress, silent

_MIN_VALID, _MAX_VALID = 50, 1500
_REPORT_STEPS = 20  # reading the loss makes a GPU wait, so it is not read at each step


@dataclass(frozen=True)
class TrainingData:
    """The distinct (head, relation, tail) rows to train and validate on, with their features.

    The features may also cover entities beyond `entity_count`, which are not trained.
    """

    entity_count: int
    relation_count: int
    train: Ints
    valid: Ints
    features: Mapping[str, Features] = field(default_factory=dict)
    train_on_valid: bool = False  # phase two then trains on the validation triples too
    start: WarmStart | None = None  # it must not have been trained on `valid`
    phase_steps: int | None = None  # the length of a phase, if `valid` is too small to set it


@dataclass(frozen=True)
class TrainedModel:
    """The result of a training, still on its device."""

    embedder: Embedder
    features: Mapping[str, Features]  # on the embedder's device
    schedule: Schedule
    device: torch.device

    def vectors(self, count: int) -> Tensor:
        vectors = self.embedder.representation.vectors(count, self.features)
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
) -> TrainedModel:
    """Train a model. With a `checkpoint_folder`, the same call resumes an interrupted training."""
    distributed.broadcast((data, recipe, options))
    try:
        return Trainer(data, recipe, options, checkpoint_folder).run(progress)
    except torch.OutOfMemoryError as error:
        raise TrainingError("the GPU ran out of memory: lower the dimension, or use cpu") from error


def run_distributed(command: Callable[[], int]) -> int:
    """Under `torchrun`, the first process runs `command` and the others join its training."""
    distributed.join()
    status = 0
    if distributed.rank() == 0:
        # After a failure the others may be waiting for a gradient: torchrun ends them.
        if status := command():
            return status
        distributed.broadcast(None)
    else:
        while job := distributed.broadcast(None):
            data, recipe, options = job
            Trainer(data, recipe, options, None).run(silent)
    distributed.leave()
    return status


class Trainer:
    """Runs the two phases of one training."""

    def __init__(
        self, data: TrainingData, recipe: Recipe, options: RunOptions, folder: Path | None
    ) -> None:
        self.started = time.perf_counter()
        self.validated = len(data.valid) >= _MIN_VALID and not recipe.epochs
        if data.train_on_valid and not self.validated:
            data = replace(
                data, train=np.concatenate([data.train, data.valid]), train_on_valid=False
            )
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
        has_features = entities_with_features(self.features, data.entity_count)
        self.recipe = recipe = choose_fusion(recipe, data.train, has_features)
        with seeded(options.seed):
            self.embedder = Embedder.untrained(
                recipe, data.train, data.relation_count, has_features, widths
            )
        self.embedder.to(self.device)
        self._train_on(data.train)
        self.embedder.representation.initialize(self.sampler.index, self.features)
        if data.start:
            self.embedder.warm_start(data.start.embedder, data.start.entities, data.start.relations)
        self.optimizer = Optimizer(self.embedder)
        epoch = self.sampler.steps_per_pass / distributed.world_size()
        max_steps = self.embedder.representation.max_phase_steps(epoch)
        self.schedule = Schedule.plan(
            recipe.epochs, epoch, max_steps, self.validated, options.time_limit, data.phase_steps
        )
        self.checkpoint = folder and folder / f"{self._fingerprint()}.safetensors"
        self._resume()

    def run(self, progress: Progress) -> TrainedModel:
        with torch.enable_grad(), repeatable(self.device):
            while self.schedule.phase <= 2:
                if self.schedule.phase == 2 and self.data.train_on_valid:
                    self._train_on(self._train_and_valid)
                self._run_phase(progress)
                # After a warm start, validation has only new facts, which are too few to tune on.
                if self.validated and self.schedule.phase == 1 and not self.data.start:
                    self.embedder.representation.tune(self._validate)
                self.schedule.next_phase()
        if self.checkpoint:
            checkpoints.discard(self.checkpoint)
        return TrainedModel(self.embedder, self.features, self.schedule, self.device)

    def step(self, rate: float, contrastive: bool) -> Tensor:
        """Make one update, and return the loss per query."""
        batch = self.sampler.batch(self.schedule.step, self.device)
        loss = batch_loss(self.embedder, self.features, batch, self.regularization, contrastive)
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
                schedule.record_check(self._validate())
            schedule.seconds = time.perf_counter() - self.started
            if schedule.time_limit:
                schedule.seconds = distributed.broadcast(schedule.seconds)
            if schedule.step % _REPORT_STEPS == 0 or schedule.completion >= 1:
                loss = float(distributed.all_reduce_sum(torch.stack(losses).mean()))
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
        sample = np.random.default_rng(0).permutation(data.valid)[:_MAX_VALID]
        known = AnswerIndex(self._train_and_valid, data.entity_count, data.relation_count)
        return both_directions(sample, data.relation_count), known

    def _validate(self) -> float:
        """Return the first process's validation MRR, so that all processes decide alike."""
        count = self.data.entity_count
        vectors = self.embedder.representation.vectors(count, self.features)
        ranks = rank_tails(self.embedder.model, vectors, count, *self._validation)
        return float(distributed.broadcast(summarize(ranks)["mrr"]))

    def _train_on(self, triples: Ints) -> None:
        index = AnswerIndex(triples, self.data.entity_count, self.data.relation_count)
        weights, seed = query_weights(self.embedder, index), (self.options.seed, distributed.rank())
        self.sampler = make_sampler(self.embedder, index, weights, seed, self.device)
        self.embedder.representation.set_triples(index)
        self.regularization = regularization_weight(self.embedder, index)

    def _check_memory(self) -> None:
        elementwise = MODEL_CLASSES[self.recipe.base].elementwise
        copies = 2 + elementwise if self.recipe.optimizer == "adagrad" else 5
        needed = 4 * copies * self.data.entity_count * self.recipe.dimension
        if needed > free_bytes(self.device):
            raise TrainingError(
                f"{self.data.entity_count:,} entities need {needed / 1e9:.1f} GB, more than is "
                f"free on {self.device}: lower the dimension, or embed a part of the graph"
            )

    def _fingerprint(self) -> str:
        data = self.data
        settings = (self.recipe, self.options, data.entity_count, data.relation_count)
        context = (
            data.train_on_valid,
            bool(data.start),
            distributed.world_size(),
            version("medkg"),
        )
        digest = hashlib.sha256(repr((settings, context)).encode())
        arrays = [x.numpy() for f in data.features.values() for x in (f.rows, f.vectors)]
        for array in (data.train, data.valid, *arrays):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:24]

    def _state(self) -> dict[str, Tensor]:
        return self.embedder.tensors() | self.optimizer.state()

    def _resume(self) -> None:
        if saved := distributed.broadcast(self.checkpoint and checkpoints.load(self.checkpoint)):
            tensors, self.schedule = saved
            self.started -= self.schedule.seconds
            for name, tensor in self._state().items():
                tensor.copy_(tensors[name])
