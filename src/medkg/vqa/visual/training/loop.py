"""The training loop of the answering network."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from medkg.embeddings.devices import fast_dtype
from medkg.errors import TrainingError
from medkg.progress import Progress
from medkg.vqa.retrieval.retriever import Evidence
from medkg.vqa.visual.data.annotations import Findings
from medkg.vqa.visual.data.batching import Row, batches_of, pack, rows_of
from medkg.vqa.visual.network.mkgvilt import Network, Output
from medkg.vqa.visual.training.targets import Targets, graph_loss

_WARM_UP = 0.05
_FEWEST_STEPS_AN_EPOCH = 4


@dataclass(frozen=True)
class TrainingSet:
    views: Tensor  # [pictures, views, tokens, channels]
    findings: Findings
    pictures: list[int]  # this and the rest have an item for each question
    texts: list[list[Tensor]]
    answers: Tensor
    wordings: Tensor  # its row in `evidence`
    evidence: Evidence | None
    targets: Targets | None


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, fast_dtype(device) == torch.bfloat16)


def fit(
    network: Network,
    data: TrainingSet,
    seconds: float | None,
    device: torch.device,
    progress: Progress,
) -> int:
    """Returns the number of steps. It draws from torch's own seed."""
    recipe, count = network.recipe, len(data.pictures)
    size = max(2, min(recipe.batch, count // _FEWEST_STEPS_AN_EPOCH))
    parameters = list(network.to(device).train().parameters())
    groups: list[dict[str, Any]] = [
        {"params": [p for p in parameters if p.ndim > 1]},
        {"params": [p for p in parameters if p.ndim < 2], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)
    started, seen, steps, done = time.perf_counter(), 0, 0, 0.0
    batches = _batches(data.pictures, size, recipe.joint)
    while done < 1:
        progress("Training the answering model", done, 1)
        rows = next(batches)
        for group in optimizer.param_groups:
            rate = min((done + 1e-3) / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
            group["lr"] = recipe.learning_rate * rate
        loss = _loss(network, data, rows, device)
        if not loss.isfinite():
            raise TrainingError(f"the loss is not finite at step {steps}: lower the learning rate")
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 5.0)
        optimizer.step()
        seen, steps = seen + sum(map(len, rows)), steps + 1
        by_time = (time.perf_counter() - started) / seconds if seconds else 0
        done = max(seen / (recipe.epochs * count), by_time)
    network.eval()
    return steps


def _batches(pictures: Sequence[int], size: int, joint: bool) -> Iterator[list[Row]]:
    def endless() -> Iterator[Row]:
        while True:
            rows = rows_of(torch.randperm(len(pictures)).tolist(), pictures, joint)
            yield from (rows[i] for i in torch.randperm(len(rows)).tolist())

    return batches_of(endless(), size)


def _loss(network: Network, data: TrainingSet, rows: list[Row], device: torch.device) -> Tensor:
    asked = torch.tensor([question for row in rows for question in row])
    pictures = torch.tensor([data.pictures[row[0]] for row in rows])
    views = torch.randint(data.views.shape[1], pictures.shape)
    features = data.views[pictures, views].to(device).float()
    if alpha := network.recipe.mixup:
        # The questions are about the first picture, so it keeps the larger share.
        share = torch.distributions.Beta(alpha, alpha).sample((len(rows), 1, 1))
        features = features.lerp(features.roll(1, 0), share.minimum(1 - share).to(device))
    with autocast(device):
        output = network(features, pack(rows, data.texts, device))
    answers = data.answers[asked].to(device)
    loss = cross_entropy(output.listed, answers, label_smoothing=0.05, reduction="sum")
    if (evidence := data.evidence) and data.targets:
        wordings, heads = data.wordings[asked], evidence.heads.to(device)
        targets = Targets(*(column[asked].to(device) for column in vars(data.targets).values()))
        given = network.given(evidence.clues[wordings].to(device))
        loss = loss + graph_loss(output, given, evidence.asked[wordings].to(device), heads, targets)
    return loss / len(asked) + _findings_loss(output, data.findings, pictures, views)


def _findings_loss(output: Output, findings: Findings, pictures: Tensor, views: Tensor) -> Tensor:
    device = output.cover.device
    if not findings.labels:
        return torch.zeros((), device=device)
    cover = findings.cover[pictures, views].to(device).float().sqrt()
    present = findings.present[pictures].to(device).float()
    chances = output.cover.sigmoid()
    # Dice's overlap, so that a nodule counts as much as a liver.
    overlap = (2 * (chances * cover).sum(1) + 0.1) / ((chances + cover).sum(1) + 0.1)
    each = (
        0.3 * binary_loss(output.present, present, reduction="none")
        + 2 * binary_loss(output.cover, cover, reduction="none").mean(1)
        + 0.5 * (1 - overlap) * present
    )
    return (each.sum(1) * findings.annotated[pictures].to(device)).mean()
