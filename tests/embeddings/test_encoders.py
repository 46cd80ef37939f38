"""Checkpoints in the shapes that are published, made small so that they load at once."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file, save_file

from medkg import Recipe, TrainingError
from medkg.embeddings.encoders.factory import encoder_for

SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 8,
}
CHECKPOINTS = {
    "no pooler": lambda: transformers.ViTForImageClassification(transformers.ViTConfig(**SIZES)),
    "384 pixels": lambda: transformers.ViTModel(transformers.ViTConfig(image_size=384, **SIZES)),
    "masked": lambda: transformers.ViTMAEModel(transformers.ViTMAEConfig(**SIZES)),
    "clip": lambda: transformers.CLIPModel(
        transformers.CLIPConfig(text_config=SIZES, vision_config=SIZES)
    ),
}


def encoder(modality, name, folder=None):
    recipe = replace(Recipe(), **{f"{modality}_encoder": str(name)})
    return encoder_for(modality, recipe, torch.device("cpu"), lambda file: folder / file)


def save_backbone(folder, kind):
    CHECKPOINTS[kind]().save_pretrained(folder / "model")
    statistics = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "model" / "preprocessor_config.json").write_text(json.dumps(statistics))
    for shade, name in enumerate(("a.png", "b.png")):
        Image.linear_gradient("L").point(lambda x, shade=shade: x >> 4 * shade).save(folder / name)
    return folder / "model"


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_an_image_gets_the_same_vector_at_every_load(tmp_path, kind):
    model = save_backbone(tmp_path, kind)
    first, second = (encoder("image", model, tmp_path).encode(["a.png", "b.png"]) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert not np.allclose(*first, atol=1e-2)


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    weights = save_backbone(tmp_path, "no pooler") / "model.safetensors"
    kept = {key: x.clone() for key, x in load_file(weights).items() if "cls_token" not in key}
    save_file(kept, weights, {"format": "pt"})
    with pytest.raises(TrainingError, match=r"lacks 1 of the model's weights.*cls_token"):
        encoder("image", weights.parent, tmp_path).encode(["a.png"])


def test_smiles_are_read_by_atom_where_the_tokenizer_drops_characters(tmp_path):
    """Like ChemBERTa-2's, this tokenizer has whole atoms in its vocabulary and no merges."""
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    atoms = ["C", "N", "O", "Cl", "Br", "[C@H]", "[C@@H]", "(", ")", "="]
    vocabulary = {token: number for number, token in enumerate(special + atoms)}
    (tmp_path / "vocab.json").write_text(json.dumps(vocabulary))
    (tmp_path / "merges.txt").write_text("#version: 0.2\n")
    transformers.RobertaModel(transformers.RobertaConfig(vocab_size=20, **SIZES)).save_pretrained(
        tmp_path
    )
    own = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert own("ClCCl")["input_ids"] == own("CCC")["input_ids"]

    smiles = ["ClCCl", "CCC", "C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O", "C[Se]C", "CC"]
    vectors = encoder("smiles", tmp_path).encode(smiles)
    assert len({vector.tobytes() for vector in vectors}) == len(smiles)


def test_morgan_counts_keep_stereoisomers_apart_and_near():
    smiles = ["C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O", "NCCC(=O)O", "C/C=C/C", "C/C=C\\C"]
    left, right, beta, trans, cis = np.float32(encoder("smiles", "morgan").encode(smiles))
    assert 0 < np.linalg.norm(left - right) < np.linalg.norm(left - beta) / 3
    assert (trans != cis).any()


ENCODE = """
import pathlib, sys, torch, medkg
from medkg.embeddings.encoders.factory import encoder_for
for modality, content in (("text", "A sugar."), ("image", sys.argv[1])):
    encoder = encoder_for(modality, medkg.Recipe(), torch.device("cpu"), pathlib.Path)
    print(encoder.encode([content])[0].shape)
"""


def test_downloaded_encoders_never_ask_the_network(tmp_path):
    Image.linear_gradient("L").save(tmp_path / "a.png")
    encoder("text", Recipe().text_encoder).encode(["A sugar."])
    encoder("image", Recipe().image_encoder, tmp_path).encode(["a.png"])
    with socket.create_server(("127.0.0.1", 0)) as hub:
        address = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        command = [sys.executable, "-c", ENCODE, tmp_path / "a.png"]
        output = subprocess.check_output(command, env=os.environ | address, text=True, timeout=120)
        assert output.split() == ["(384,)", "(384,)"]
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            hub.accept()
