import gzip
import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import medkg
from medkg import RECIPES, Recipe
from medkg.embeddings.data.triples import AnswerIndex
from medkg.embeddings.encoders import cache as encoding
from medkg.embeddings.encoders.morgan import Morgan
from medkg.embeddings.encoders.text import TextEncoder
from medkg.embeddings.fusions.joint import suits_joint_fusion
from medkg.embeddings.fusions.split import suits_split_fusion
from medkg.embeddings.recipe import MODELS, RunOptions
from medkg.embeddings.training import checkpoints
from medkg.embeddings.training.losses import contrastive_loss, softmax_loss
from medkg.embeddings.training.sampling import Sampler
from medkg.embeddings.training.trainer import Trainer, TrainingData
from medkg.progress import silent
from tests.helpers import REPORTED, grouped_triples, split_folder, table

CPU = torch.device("cpu")
SMALL = Recipe(model="rotate", dimension=32)
FRAGMENTS = ["O", "N", "S", "Cl", "Br", "F", "I", "C#N", "C=O", "c1ccccc1", "P", "C1CC1"]


@pytest.fixture
def offline(tmp_path):
    with medkg.connect(tmp_path / "home") as graph:
        yield graph
        assert not (graph.home / "neo4j").exists()


@pytest.fixture
def folder(tmp_path):
    """A group's members share a chemical group; the last of each is cold."""
    triples = grouped_triples()
    folder = split_folder(tmp_path / "splits", [t for t in triples if not t[0].endswith("_24")])
    table(folder / "cold.tsv", *(t for t in triples if t[0].endswith("_24")))
    members = [
        (f"m{g}_{m}", "C" * (1 + m * 7 % 25) + FRAGMENTS[g]) for g in range(12) for m in range(25)
    ]
    table(folder / "entities.tsv", ("id", "smiles"), *members)
    return folder


@pytest.mark.parametrize("prefix", ["", "mri-"])
@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_alone_and_as_mris_base(offline, folder, name, prefix):
    result = offline.evaluate(
        folder, model=prefix + name, recipe=replace(SMALL, epochs=40, queries=256)
    )
    assert min(result.head["mrr"], result.tail["mrr"]) > 0.4  # chance is 0.02
    assert (result.cold["mrr"] > 0.5) == bool(prefix)


def test_joint_fusion_learns_and_is_chosen_only_for_inductive_entities(offline, folder):
    result = offline.evaluate(
        folder, recipe=replace(SMALL, model="mri-rotate", fusion="joint", epochs=25, queries=256)
    )
    assert min(result.head["mrr"], result.tail["mrr"], result.cold["mrr"]) > 0.5
    heads, has_features = np.arange(4000) % 2000, np.arange(2010) < 2000
    for tails, expected in ((2000 + heads % 10, True), ((heads + 1) % 2000, False)):
        assert suits_joint_fusion(np.stack([heads, 0 * heads, tails], 1), has_features) == expected


def test_split_fusion_learns_and_is_chosen_only_where_both_ends_have_content(offline, folder):
    recipe = replace(SMALL, model="mri-rotate", fusion="split")
    result = offline.evaluate(folder, recipe=recipe)
    assert min(result.head["mrr"], result.tail["mrr"], result.cold["mrr"]) > 0.5
    heads, has_features = np.arange(4000) % 2000, np.arange(2010) < 2000
    for tails, expected in ((2000 + heads % 10, False), ((heads + 1) % 2000, True)):
        assert suits_split_fusion(np.stack([heads, 0 * heads, tails], 1), has_features) == expected
    with pytest.raises(medkg.InputError, match="mri-rotate"):
        replace(recipe, model="mri-transe")


@pytest.mark.parametrize("name", ["transh", "transr", "transd", "pairre"])
def test_a_step_of_a_projecting_model_trains_several_relations(name):
    triples = np.unique(np.random.default_rng(0).integers(0, (200, 9, 200), (900, 3)), axis=0)
    data = TrainingData(200, 9, triples, triples[:0])
    trainer = Trainer(data, replace(SMALL, model=name), RunOptions(device="cpu"), None)
    before = trainer.embedder.model.relations.weight.clone()
    trainer.step(1, contrastive=False)
    assert (trainer.embedder.model.relations.weight != before).any(1).sum() >= 4


@pytest.mark.parametrize("reciprocal", [True, False])
def test_complex_learns_which_of_many_relations_joins_two_entities(reciprocal):
    triples = np.stack([np.arange(700), np.arange(700), (np.arange(700) + 1) % 700], 1)
    recipe = replace(SMALL, model="complex", epochs=20, reciprocal=reciprocal)
    data = TrainingData(700, 700, triples, triples[:0])
    trained = Trainer(data, recipe, RunOptions(device="cpu"), None).run(silent)
    model, vectors = trained.embedder.model, trained.vectors(700)
    scores = model.relation_query(vectors, vectors.roll(-1, 0)) @ model.relations.weight.T
    assert (scores.argmax(1) == torch.arange(700)).float().mean() > 0.9


def test_the_papers_recipe_learns(offline, folder):
    """MiniLM stands in for ChemBERTa, as any transformer takes the same path."""
    recipe = replace(
        RECIPES["paper"],
        dimension=32,
        epochs=60,
        learning_rate=0.02,
        smiles_encoder=SMALL.text_encoder,
    )
    assert offline.evaluate(folder, recipe=recipe).mrr > 0.4


def test_the_command_reads_other_names_and_counts_unseen_entities(offline, cli, tmp_path):
    folder = split_folder(tmp_path / "s", grouped_triples())
    (folder / "dev.txt.gz").write_bytes(gzip.compress((folder / "valid.tsv").read_bytes()))
    assert "both dev.txt.gz and valid.tsv" in cli("evaluate", folder)[2]
    (folder / "valid.tsv").unlink()
    rows = (folder / "test.tsv").read_text() + "stranger\tnew relation\tt0_0\n"
    (folder / "test.tsv").write_text(rows)
    result = json.loads(
        cli("evaluate", folder, "--model", "RotatE", "--dimension", 32, "--json")[1]
    )
    assert (result["queries"], result["unseen_triples"]) == (2 * rows.count("\n"), 1)
    assert result["mrr"] == pytest.approx((result["head"]["mrr"] + result["tail"]["mrr"]) / 2)
    assert result["mrr"] > 0.55
    assert result["relations"].keys() == {"r0", "r1", "r2", "new relation"}
    lines = cli("evaluate", folder, "--model", "all", "--epochs", 1, "--dimension", 8)[
        1
    ].splitlines()
    assert [line.split()[0] for line in lines[2:]] == [*MODELS, "mri-rotate"]


def test_an_interrupted_run_resumes_to_the_same_result(offline, folder, monkeypatch):
    recipe, reports = replace(SMALL, model="mri-rotate"), []
    whole = offline.evaluate(folder, recipe=recipe)
    assert offline.evaluate(folder, recipe=recipe, seed=1).mrr != whole.mrr
    monkeypatch.setattr(checkpoints, "INTERVAL_SECONDS", 0)

    def interrupt_once(step, *_):
        reports.append(step)
        if step.startswith("Training, phase 2") and reports.count(step) == 2:
            raise KeyboardInterrupt

    with medkg.connect(offline.home, progress=interrupt_once) as graph:
        with pytest.raises(KeyboardInterrupt):
            graph.evaluate(folder, recipe=recipe)
        before = len(reports)
        resumed = graph.evaluate(folder, recipe=recipe)
    assert "Training, phase 1 of 2" not in reports[before:]
    assert (resumed.steps, resumed.head, resumed.cold) == (whole.steps, whole.head, whole.cold)
    assert not any((offline.home / "checkpoints").iterdir())


@pytest.mark.parametrize("change", [{"loss": "hinge"}, {"dimension": 30}, {"epochs": 0}])
def test_a_mistyped_recipe_is_refused(change):
    with pytest.raises(medkg.InputError, match=next(iter(change))):
        Recipe(**change)


def test_a_time_limit_ends_training(offline, folder):
    assert offline.evaluate(folder, recipe=replace(SMALL, epochs=1e9), time_limit=0.5).steps < 1e5


def test_two_processes_match_one(offline, folder):
    arguments = ["evaluate", str(folder), "--dimension", "32", "--device", "cpu", "--json"]
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    together = json.loads(
        subprocess.check_output([sys.executable, *launcher, "-m", "medkg", *arguments], timeout=200)
    )
    alone = offline.evaluate(folder, recipe=Recipe(dimension=32))
    assert together["mrr"] == pytest.approx(alone.mrr, abs=0.03)


@pytest.mark.parametrize("by_relation", [False, True])
def test_batches_hold_every_known_answer_and_weigh_candidates_fairly(by_relation):
    random = np.random.default_rng(0)
    triples = np.unique(random.integers(0, (200, 3, 20), (600, 3)), axis=0)
    known = {*map(tuple, triples.tolist()), *((t, r + 3, h) for h, r, t in triples.tolist())}
    index = AnswerIndex(triples, 200, 3)
    sampler = Sampler(
        index, blocks=2, queries=16, negatives=16,
        weights=np.diff(index.starts) ** 0.75, by_relation=by_relation, seed=(0,),
    )  # fmt: skip
    totals = []
    for step in range(40):
        batch = sampler.batch(step, CPU)
        grid = torch.broadcast_tensors(
            batch.entities[..., None], batch.relations[..., None], batch.candidates[:, None]
        )
        pairs = torch.stack(grid, -1).flatten(0, 2).tolist()
        assert batch.positives.sort()[0].tolist() == [
            i for i, pair in enumerate(pairs) if tuple(pair) in known
        ]
        assert batch.positive_weights.sum() == pytest.approx(32)
        totals.append(batch.log_weights.exp().sum(1).mean())
    assert np.mean(totals) == pytest.approx(200, rel=0.05)

    scores = torch.randn(2, 16, 32, requires_grad=True)
    logits = (
        (-3 * scores + batch.log_weights[:, None])
        .flatten()
        .index_fill(0, batch.positives, -math.inf)
    )
    gaps = logits.view(32, 32).logsumexp(1)[batch.positives // 32] + 3 * scores.take(
        batch.positives
    )
    plain, fused = gaps.exp().log1p() @ batch.positive_weights, softmax_loss(scores, -3, batch)
    torch.testing.assert_close(fused, plain)
    torch.testing.assert_close(
        torch.autograd.grad(fused, scores), torch.autograd.grad(plain, scores)
    )


def test_batches_drawn_ahead_by_threads_are_the_same():
    triples = np.unique(np.random.default_rng(0).integers(0, (900, 3, 900), (9000, 3)), axis=0)
    index = AnswerIndex(triples, 900, 3)
    options = {"blocks": 8, "queries": 64, "negatives": 64, "by_relation": True, "seed": (0,)}
    plain, ahead = (
        Sampler(index, weights=np.ones(len(index.keys)), threads=count, **options)
        for count in (0, 4)
    )
    for step in (*range(5, 40), 0):
        torch.testing.assert_close(vars(ahead.batch(step, CPU)), vars(plain.batch(step, CPU)))


@torch.no_grad()
def test_the_contrastive_loss_is_the_papers_formula():
    torch.manual_seed(0)
    views, present = torch.randn(3, 4, 5), torch.ones(3, 4, dtype=torch.bool)
    present[1, 3] = False
    expected = 0
    for i in range(4):
        ring = [p for p in range(3) if present[p, i]]
        terms = [
            sum(
                math.exp(views[p, i] @ views[q, j] / 2)
                for p, q in zip(ring, ring[1:] + ring[:1], strict=True)
                if present[q, j]
            )
            for j in range(4)
        ]
        expected -= math.log(terms[i] / sum(terms))
    assert contrastive_loss(views, present, 2) == pytest.approx(expected, rel=1e-5)


def test_text_vectors_are_those_of_a_plain_float32_loop():
    from transformers import AutoModel, AutoTokenizer

    texts = ["Glucose is a sugar.", "x", "A long description of a lipid. " * 40]
    name = SMALL.text_encoder
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    for text, vector in zip(texts, TextEncoder(name, 96, "mean", CPU).encode(texts), strict=True):
        plain = model(**tokenizer(text, truncation=True, max_length=96, return_tensors="pt"))
        assert torch.cosine_similarity(plain[0].mean(1), torch.tensor(vector).float()[None]) > 0.999


def test_encoding_resumes_and_is_cached_by_content(tmp_path, monkeypatch):
    encoded, encode = [], Morgan.encode
    monkeypatch.setattr(Morgan, "chunk", 2)
    monkeypatch.setattr(
        Morgan, "encode", lambda self, chunk: encoded.extend(chunk) or encode(self, chunk)
    )

    def interrupt(step, done, total):
        if done:
            raise KeyboardInterrupt

    contents = {"smiles": ["C", "CC", None, "CCC", "C", "bad!"]}
    with pytest.raises(KeyboardInterrupt):
        encoding.encode_contents(contents, Recipe(), CPU, tmp_path, None, interrupt)
    for _ in range(2):
        result = encoding.encode_contents(contents, Recipe(), CPU, tmp_path, None, silent)
    assert encoded == ["C", "CC", "CCC", "bad!"]
    assert result.features["smiles"].rows.tolist() == [0, 1, -1, 2, 0, -1]


def test_reversed_and_twin_triples_are_reported_as_leaks(offline, cli, tmp_path):
    options = ["--model", "rotate", "--dimension", 8, "--epochs", 1]
    result = json.loads(
        cli("evaluate", REPORTED / "inverse-leak-unreported", *options, "--json")[1]
    )
    assert (result["leaked_triples"], result["reversed_triples"]) == (61, 61)

    pairs = [(f"a{i}", f"b{i % 7}") for i in range(20)]
    treats, cures = ([(h, name, t) for h, t in pairs] for name in ("treats", "cures"))
    table(tmp_path / "train.tsv", *treats, *cures[3:])
    table(tmp_path / "valid.tsv", cures[0])
    table(tmp_path / "test.tsv", *cures[1:3], ("a0", "cures", "b5"))
    assert "Warning: 2 of the 3 test triples leak" in cli("evaluate", tmp_path, *options)[1]


def test_held_out_splits_follow_the_training_files_column_order(offline):
    brief = Recipe("rotate", dimension=8, epochs=1)
    result = offline.evaluate(REPORTED / "head-tail-relation-order", recipe=brief)
    assert result.relations.keys() == {"part_of", "kind_of"}


@pytest.mark.parametrize("name", ["transh", "transr", "transd", "quate", "ermlp"])
def test_a_model_learns_without_reciprocal_relations(offline, folder, name):
    result = offline.evaluate(folder, model=name, recipe=replace(SMALL, reciprocal=False))
    assert min(result.head["mrr"], result.tail["mrr"]) > 0.3


def test_the_seed_reaches_a_gpus_generators(monkeypatch):
    from medkg.embeddings.devices import seeded

    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    with seeded(7, torch.device("cuda")):
        assert (seeds, torch.initial_seed()) == ([7], 7)
