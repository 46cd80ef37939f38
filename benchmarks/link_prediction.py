"""Filtered MRR on test splits: `python -m benchmarks.link_prediction [PART...]`.

The parts are `hmdb25k`, `ablation` and `published`.
"""

import sys
from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.common import WORK, data_folder, report
from medkg import RECIPES, Recipe
from medkg.embeddings.data.dataset import read_dataset
from medkg.embeddings.data.triples import AnswerIndex
from medkg.embeddings.encoders.cache import encode_contents
from medkg.embeddings.evaluation.link_prediction import score_split
from medkg.embeddings.evaluation.ranking import rank_tails
from medkg.embeddings.recipe import RunOptions
from medkg.embeddings.training.trainer import TrainingData, train
from medkg.progress import silent

# A sixth of the automatic stop's steps. The power is joint fusion's, so that all take as many.
SHORT = Recipe(epochs=0.4, frequency_power=0.85)
ABLATIONS = {
    "all of it": SHORT,
    "no content, as plain RotatE": replace(SHORT, model="rotate"),
    "SMILES alone": replace(SHORT, modalities=("smiles",)),
    "text alone": replace(SHORT, modalities=("text",)),
    "no contrastive loss": replace(SHORT, contrastive_weight=0),
    "no second phase": replace(SHORT, second_phase=False),
    "learned fusion": replace(SHORT, fusion="learned"),
    "the paper's recipe, on the default encoders": replace(
        RECIPES["paper"],
        epochs=0.0523,
        **{
            f: getattr(SHORT, f)
            for f in ("smiles_encoder", "text_encoder", "text_tokens", "pooling")
        },
    ),
}
PUBLISHED = {
    ("FB15k-237", "rotate"): 0.33,
    ("WN18RR", "rotate"): 0.47,
    ("FB15k-237", "complex"): 0.35,
    ("WN18RR", "complex"): 0.47,
    ("WN18RR", "mri-rotate"): 0.5,
}


def run(
    dataset, recipe: Recipe, title: str, target: float | None = None, sample: int | None = None
):
    home, splits = WORK / "hmdb25k", dataset.splits
    encoded = encode_contents(dataset.contents, recipe, torch.device("cpu"), home, None, silent)
    sizes = (dataset.candidate_count, len(dataset.relations))
    data = TrainingData(*sizes, splits["train"], splits["valid"], encoded.features)
    trained = train(data, recipe, RunOptions(device="cpu"))
    scores = score_split(
        dataset, trained, np.random.default_rng(0).permutation(splits["test"])[:sample]
    )
    steps = f"{trained.schedule.step:,} steps in {trained.schedule.seconds:.0f} s"
    report(f"{title}, {steps}", scores["mrr"], at_least=target)
    for side in filter(scores.get, ("head", "tail", "cold")):
        report(f"  {side}", scores[side]["mrr"])
    return trained, scores


def against_a_vote(dataset, trained) -> None:
    """On cold compounds whose facts are not exactly another's. The vote is of the 20 nearest."""
    splits, count = dataset.splits, dataset.candidate_count
    every, cold = np.concatenate(list(splits.values())), splits["cold"]
    stated = {}
    for head, relation, tail in every.tolist():
        stated.setdefault(head, set()).add((relation, tail))
    seen = {frozenset(facts) for head, facts in stated.items() if head < count}
    cold = cold[[frozenset(stated[head]) not in seen for head in cold[:, 0].tolist()]]
    known = AnswerIndex(every, len(dataset.entities), len(dataset.relations))
    vectors = trained.vectors(len(dataset.entities))
    ours = np.mean(1 / rank_tails(trained.embedder.model, vectors, count, cold, known))
    texts, smiles = ([cell or "" for cell in dataset.contents[m]] for m in ("text", "smiles"))
    fragments = TfidfVectorizer(analyzer="char", ngram_range=(2, 4), lowercase=False)
    features = hstack(
        [TfidfVectorizer().fit_transform(texts), fragments.fit_transform(smiles)]
    ).tocsr()
    heads, relations, tails = splits["train"].T
    facts = csr_array(
        (np.ones(len(heads)), (heads, relations * count + tails)),
        (count, (relations.max() + 1) * count),
    )
    reciprocal = []
    for head in np.unique(cold[:, 0]):
        similarity = features[:count] @ features[head].toarray()[0]
        nearest = np.argsort(-similarity)[:20]
        votes = (similarity[nearest] @ facts[nearest]).reshape(-1, count)
        for relation, tail in cold[cold[:, 0] == head, 1:].tolist():
            competitors = np.delete(votes[relation], [t for r, t in stated[head] if r == relation])
            own = votes[relation, tail]
            reciprocal.append(1 / (1 + (competitors > own).sum() + (competitors == own).sum() / 2))
    report(
        f"  The vote on {len(np.unique(cold[:, 0]))} cold compounds with no twin",
        np.mean(reciprocal),
    )
    report("  The model on those", ours, at_least=round(np.mean(reciprocal) + 0.05, 3))


def main(part: str) -> None:
    if part == "published":
        for (name, model), target in PUBLISHED.items():
            run(
                read_dataset(data_folder() / "benchmarks" / name),
                Recipe(model),
                f"{name} {model}",
                target,
            )
        return
    dataset = read_dataset(data_folder() / "hmdb25k")
    if part == "ablation":
        for title, recipe in ABLATIONS.items():
            run(dataset, recipe, title, sample=2000)
        return
    _, plain = run(dataset, Recipe("rotate"), "RotatE", 0.81)
    trained, fused = run(dataset, Recipe(), "MRI-RotatE", round(plain["mrr"] + 0.03, 3))
    report("  Cold compounds", fused["cold"]["mrr"], at_least=0.9)
    against_a_vote(dataset, trained)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("hmdb25k", "ablation", "published"):
        main(name)
