"""Runs the training loop of the answering network."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from medkg.errors import TrainingError
from medkg.progress import Progress
from medkg.vqa.retrieval.retriever import Evidence
from medkg.vqa.visual.data.annotations import Findings
from medkg.vqa.visual.data.batching import Row, batch_rows, group_into_rows, pack
from medkg.vqa.visual.network.mkgvilt import Logits, Mkgvilt, autocast
from medkg.vqa.visual.training.targets import Targets, graph_loss

_WARM_UP_FRACTION = 0.05
_MIN_STEPS_PER_EPOCH = 4


@dataclass(frozen=True)
class TrainingSet:
    """The network's inputs and targets for the whole training split."""

    features: Tensor  # [images, views, tokens, channels]
    findings: Findings
    image_indices: list[int]  # the index of each question's image
    tokens: list[list[Tensor]]  # each question's token vectors, and then any retrieved fact's
    answers: Tensor  # the class of each question's answer
    text_indices: Tensor  # each question's row in `evidence`, which has one per distinct text
    evidence: Evidence | None
    targets: Targets | None


def fit(
    network: Mkgvilt,
    data: TrainingSet,
    time_limit: float | None,
    device: torch.device,
    progress: Progress,
) -> int:
    """Train with AdamW, warm-up and cosine decay, and return the number of steps.

    The schedule follows the epochs or the time limit, whichever runs out first.
    """
    recipe, count = network.recipe, len(data.image_indices)
    batch_size = max(2, min(recipe.batch, count // _MIN_STEPS_PER_EPOCH))
    parameters = list(network.to(device).train().parameters())
    groups: list[dict[str, Any]] = [
        {"params": [p for p in parameters if p.ndim > 1]},
        {"params": [p for p in parameters if p.ndim < 2], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)
    started, questions_seen, steps, done = time.perf_counter(), 0, 0, 0.0
    batches = _batches(data.image_indices, batch_size, recipe.joint)
    while done < 1:
        progress("Training the answering model", done, 1)
        rows = next(batches)
        for group in optimizer.param_groups:
            rate = min((done + 1e-3) / _WARM_UP_FRACTION, (1 + math.cos(math.pi * done)) / 2)
            group["lr"] = recipe.learning_rate * rate
        loss = _loss(network, data, rows, device)
        if not loss.isfinite():
            raise TrainingError(f"the loss is not finite at step {steps}: lower the learning rate")
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 5.0)
        optimizer.step()
        questions_seen, steps = questions_seen + sum(map(len, rows)), steps + 1
        by_time = (time.perf_counter() - started) / time_limit if time_limit else 0
        done = max(questions_seen / (recipe.epochs * count), by_time)
    network.eval()
    return steps


def _batches(image_indices: Sequence[int], batch_size: int, joint: bool) -> Iterator[list[Row]]:
    def endless() -> Iterator[Row]:
        while True:
            order = torch.randperm(len(image_indices)).tolist()
            rows = group_into_rows(order, image_indices, joint)
            yield from (rows[i] for i in torch.randperm(len(rows)).tolist())

    return batch_rows(endless(), batch_size)


def _loss(network: Mkgvilt, data: TrainingSet, rows: list[Row], device: torch.device) -> Tensor:
    questions = torch.tensor([question for row in rows for question in row])
    images = torch.tensor([data.image_indices[row[0]] for row in rows])
    views = torch.randint(data.features.shape[1], images.shape)
    features = data.features[images, views].to(device).float()
    if alpha := network.recipe.mixup:
        # The questions are about the first image of the pair, so it keeps the larger share.
        share = torch.distributions.Beta(alpha, alpha).sample((len(rows), 1, 1))
        features = features.lerp(features.roll(1, 0), share.minimum(1 - share).to(device))
    with autocast(device):
        logits = network(features, pack(rows, data.tokens, device))
    answers = data.answers[questions].to(device)
    loss = cross_entropy(logits.answer, answers, label_smoothing=0.05, reduction="sum")
    if (evidence := data.evidence) and data.targets:
        text_indices, heads = data.text_indices[questions], evidence.heads.to(device)
        targets = Targets(*(column[questions].to(device) for column in vars(data.targets).values()))
        match_logits = network.match_logits(evidence.match_features[text_indices].to(device))
        tail_probabilities = evidence.tail_probabilities[text_indices].to(device)
        loss = loss + graph_loss(logits, match_logits, tail_probabilities, heads, targets)
    return loss / len(questions) + _findings_loss(logits, data.findings, images, views)


def _findings_loss(logits: Logits, findings: Findings, images: Tensor, views: Tensor) -> Tensor:
    device = logits.coverage.device
    if not findings.labels:
        return torch.zeros((), device=device)
    coverage = findings.coverage[images, views].to(device).float().sqrt()
    presence = findings.presence[images].to(device).float()
    probabilities = logits.coverage.sigmoid()
    # The Dice coefficient makes a small nodule count as much as a liver.
    dice = (2 * (probabilities * coverage).sum(1) + 0.1) / ((probabilities + coverage).sum(1) + 0.1)
    label_losses = (
        0.3 * binary_loss(logits.presence, presence, reduction="none")
        + 2 * binary_loss(logits.coverage, coverage, reduction="none").mean(1)
        + 0.5 * (1 - dice) * presence
    )
    return (label_losses.sum(1) * findings.annotated[images].to(device)).mean()
