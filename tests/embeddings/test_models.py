"""The contract that every model keeps, with PyKEEN as the reference."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import ERModel
from pykeen.nn import Embedding, modules
from pykeen.nn.init import PretrainedInitializer
from pykeen.triples import KGInfo
from torch.nn.functional import normalize

from benchmarks.kernel_check import check_kernels
from medkg import Recipe
from medkg.embeddings.data.triples import AnswerIndex, both_directions
from medkg.embeddings.evaluation.ranking import rank_tails, score_all, summarize
from medkg.embeddings.kernels.similarities import distance
from medkg.embeddings.models import MODEL_CLASSES
from medkg.embeddings.recipe import MODELS

SIZE, ENTITIES, RELATIONS = 16, 30, 3


class PapersSimplE(modules.SimplEInteraction):
    """PyKEEN 1.11 pairs like halves of head and tail, which makes it DistMult; the paper crosses them."""

    def forward(self, h, r, t):
        return super().forward(h, r, t[::-1])


def as_complex(rows):
    return torch.complex(*rows.chunk(2, -1))


def in_pykeens_terms(name, model, e):
    """Its interaction, and the same weights as its entity and relation representations."""
    r, p = model.relations.weight, model.norm
    match name:
        case "transe":
            return modules.TransEInteraction(p=p), [e], [r]
        case "transh":
            translation, normal = r.chunk(2, -1)
            return modules.TransHInteraction(p=p), [e], [normalize(normal), translation]
        case "transr":
            interaction = modules.TransRInteraction(p=p, power_norm=False)
            return interaction, [e], [r[:, :SIZE], model.matrix(r).mT]
        case "transd":
            return modules.TransDInteraction(p=p, power_norm=False), e.chunk(2, -1), r.chunk(2, -1)
        case "rotate":
            interaction = modules.RotatEInteraction(p=p)
            return interaction, [as_complex(e)], [torch.polar(torch.ones_like(r), r)]
        case "pairre":
            return modules.PairREInteraction(p=p, power_norm=False), [e], r.chunk(2, -1)
        case "quate":  # PyKEEN negates the score, which is the same model with -r
            return modules.QuatEInteraction(), [e.view(-1, 4, SIZE // 4).mT], [-model.unit(r).mT]
        case "distmult" | "nodepiece":
            return modules.DistMultInteraction(), [e], [r]
        case "simple":
            return PapersSimplE(), e.chunk(2, -1), r.chunk(2, -1)
        case "complex":
            return modules.ComplExInteraction(), [as_complex(e)], [as_complex(r)]
    return modules.ERMLPInteraction(SIZE), [e], [r]


def representation(weights):
    is_complex = weights.is_complex()
    values = torch.view_as_real(weights) if is_complex else weights
    return Embedding(
        max_id=len(weights),
        shape=weights.shape[1:],
        initializer=PretrainedInitializer(values.contiguous()),
        dtype=torch.cfloat if is_complex else None,
    )


@pytest.mark.parametrize(
    ("name", "norm"),  # PyKEEN's RotatE has no L1 form
    [
        *((name, 2) for name in MODELS),
        *((name, 1) for name in MODELS if name[:4] in ("tran", "pair")),
    ],
)
@torch.no_grad()
def test_scores_and_ranks_equal_pykeens(name, norm):
    torch.manual_seed(0)
    model = MODEL_CLASSES[name](RELATIONS, Recipe(name, SIZE, norm))
    for weights in model.state_dict().values():
        weights.normal_(0, 0.3)
    vectors = torch.randn(ENTITIES, SIZE) * 0.3
    interaction, entities, relations = in_pykeens_terms(name, model, vectors)
    reference = ERModel(
        triples_factory=KGInfo(ENTITIES, 2 * RELATIONS, False),
        interaction=interaction,
        entity_representations=[representation(part) for part in entities],
        relation_representations=[representation(part) for part in relations],
        random_seed=0,
    )
    if name == "ermlp":
        interaction.hidden.weight.copy_(torch.cat([model.from_query, model.from_tail], 1))
        interaction.hidden.bias.copy_(model.bias)
        interaction.hidden_to_score.weight.copy_(model.output[None])
        interaction.hidden_to_score.bias.zero_()
    for relation in range(2 * RELATIONS):
        expected = reference.predict_t(torch.tensor([[h, relation] for h in range(ENTITIES)]))
        assert torch.allclose(score_all(model, vectors, relation, vectors), expected, atol=1e-4)

    triples = np.unique(
        np.random.default_rng(0).integers(0, (ENTITIES, RELATIONS, ENTITIES), (300, 3)), axis=0
    )
    test, known = both_directions(triples[::4], RELATIONS), both_directions(triples, RELATIONS)
    ours = summarize(
        rank_tails(model, vectors, ENTITIES, test, AnswerIndex(triples, ENTITIES, RELATIONS))
    )
    theirs = RankBasedEvaluator().evaluate(
        reference, torch.tensor(test), additional_filter_triples=torch.tensor(known),
        targets=("tail",), batch_size=64, use_tqdm=False,
    )  # fmt: skip
    for metric, key in (("mrr", "mrr"), ("mean_rank", "mr"), ("hits_at_3", "hits@3")):
        assert ours[metric] == pytest.approx(theirs.get_metric(f"tail.realistic.{key}"))


@pytest.mark.parametrize("name", MODELS)
def test_without_reciprocals_both_directions_score_alike(name):
    model = MODEL_CLASSES[name](RELATIONS, replace(Recipe(name, SIZE), reciprocal=False))
    vectors = torch.randn(ENTITIES, SIZE)
    forward, backward = (score_all(model, vectors, r, vectors) for r in (1, 1 + RELATIONS))
    assert torch.allclose(forward, backward.T, atol=1e-2)


@given(st.integers(0, 10_000))
def test_a_relation_query_gives_the_triples_score(seed):
    torch.manual_seed(seed)
    model, (head, tail) = (
        MODEL_CLASSES["complex"](1, Recipe("complex", SIZE)),
        torch.randn(2, 1, SIZE),
    )
    scores = model.relation_query(head, tail) @ model.relations.weight.T
    expected = torch.cat([score_all(model, head, relation, tail) for relation in (0, 1)], 1)
    assert torch.allclose(scores, expected, atol=1e-2)


@given(st.integers(0, 10_000))
def test_ties_take_their_mean_rank(seed):
    random = np.random.default_rng(seed)
    model = MODEL_CLASSES["distmult"](1, Recipe("distmult", 4))
    model.relations.weight.fill_(1)
    vectors = random.integers(-1, 2, (12, 4))
    triples = np.unique(random.integers(0, (12, 1, 12), (30, 3)), axis=0)
    ranks = rank_tails(
        model, torch.tensor(vectors).float(), 12, triples, AnswerIndex(triples, 12, 1)
    )
    for (head, _, tail), rank in zip(triples, ranks, strict=True):
        scores = vectors @ vectors[head]
        competitors = np.delete(scores, triples[triples[:, 0] == head, 2])
        assert (
            rank == 1 + (competitors > scores[tail]).sum() + (competitors == scores[tail]).sum() / 2
        )


def test_the_euclidean_gradient_is_autograds():
    queries, keys = (torch.randn(2, n, 8, requires_grad=True) for n in (5, 7))
    weights = torch.randn(2, 5, 7)
    ours = torch.autograd.grad(distance(queries, keys, 2), (queries, keys), weights)
    exact = torch.autograd.grad(torch.cdist(queries, keys), (queries, keys), weights)
    torch.testing.assert_close(ours, exact, atol=0.05, rtol=0.02)


def test_numba_kernels():
    from medkg.embeddings.kernels import cpu

    assert check_kernels(cpu, "cpu") < 1e-4


def test_triton_kernels_in_its_interpreter():
    pytest.importorskip("triton", reason="torch brings Triton on Linux only")
    script = (
        "from benchmarks.kernel_check import check_kernels;"
        "from medkg.embeddings.kernels import gpu; print(check_kernels(gpu, 'cpu'))"
    )
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    assert float(subprocess.check_output([sys.executable, "-c", script], env=environment)) < 1e-4
