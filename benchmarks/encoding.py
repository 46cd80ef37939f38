"""Descriptions a second, beside a plain loop: `python -m benchmarks.encoding`."""

import time

import pandas as pd
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.common import data_folder, report
from medkg import Recipe
from medkg.embeddings.encoders.factory import encoder_for

entities = pd.read_csv(data_folder() / "hmdb25k" / "entities.tsv.gz", sep="\t", quoting=3)
texts, recipe = list(entities["description"].dropna().sample(1024, random_state=0)), Recipe()
tokenizer, model = (
    kind.from_pretrained(recipe.text_encoder) for kind in (AutoTokenizer, AutoModel)
)
encoder = encoder_for("text", recipe, torch.device("cpu"), None)


@torch.inference_mode()
def plain_loop(texts: list[str]) -> None:
    texts, limit = sorted(texts, key=len), recipe.text_tokens
    for start in range(0, len(texts), 32):
        part = texts[start : start + 32]
        model(
            **tokenizer(part, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        )


rates = []
for encode in (plain_loop, encoder.encode):
    encode(texts[:64])
    started = time.perf_counter()
    encode(texts)
    rates.append(len(texts) / (time.perf_counter() - started))
report("A length-sorted float32 loop, descriptions a second", rates[0])
report("medkg, times as fast", rates[1] / rates[0], at_least=2)
