"""Loads a Hugging Face model with its trained weights only, and offline once it is downloaded."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from medkg.embeddings.devices import fast_dtype
from medkg.errors import TrainingError
from medkg.io.images import content_hash

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


class Pretrained:
    """A model on the hub or in a folder. Each part of it is loaded at first use."""

    def __init__(self, name: str, device: torch.device, commit: str | None) -> None:
        self.name, self.device, self._commit = name, device, commit

    @cached_property
    def folder(self) -> Path:
        if Path(self.name).is_dir():
            return Path(self.name)
        import huggingface_hub as hub

        with self.reporting("load"):
            config = hub.try_to_load_from_cache(self.name, "config.json", revision=self._commit)
            if not isinstance(config, str):
                config = hub.hf_hub_download(self.name, "config.json", revision=self._commit)
        return Path(config).parent

    @cached_property
    def commit(self) -> str:
        """The model's commit on the hub, or a hash of its folder's files."""
        if not Path(self.name).is_dir():
            return self.folder.name
        hashes = (content_hash(path) for path in sorted(self.folder.iterdir()) if path.is_file())
        return hashlib.sha256("".join(hashes).encode()).hexdigest()

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        def load(source: str, **options: Any) -> Any:
            tokenizer = AutoTokenizer.from_pretrained(source, **options)
            # Without its files, a tokenizer loads empty and would give every text the same vector.
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("it has no vocabulary")
            return tokenizer

        return self._load(load)

    @cached_property
    def pixel_statistics(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The mean and standard deviation by which an image model's input is normalised."""
        from transformers.image_processing_base import ImageProcessingMixin

        def load(source: str, **options: Any) -> tuple[torch.Tensor, torch.Tensor]:
            config, _ = ImageProcessingMixin.get_image_processor_dict(source, **options)
            return torch.tensor(config["image_mean"]), torch.tensor(config["image_std"])

        statistics: tuple[torch.Tensor, torch.Tensor] = self._load(load)
        return statistics

    def model(self, tower: str) -> tuple[Any, bool]:
        """Return the network, and whether its pooling layer is trained or has no weights.

        A model with two towers, such as CLIP, gives its `vision_model` or `text_model`.
        Transformers fills the weights that a checkpoint lacks at random, so none may be used.
        """
        from transformers import AutoModel

        model, report = self._load(
            AutoModel.from_pretrained, dtype=fast_dtype(self.device), output_loading_info=True
        )
        missing = sorted(report["missing_keys"])
        if needed := [key for key in missing if "pooler." not in key and "mask_token" not in key]:
            raise TrainingError(
                f"cannot use the encoder {self.name!r}: its checkpoint lacks {len(needed)} of the "
                f"model's weights, such as {needed[0]}"
            )
        model = model.get_encoder() if model.config.is_encoder_decoder else model
        network = getattr(model, tower, model).to(self.device).eval()
        return network, not any("pooler." in key for key in missing)

    def _load(self, loader: Callable[..., Any], **options: Any) -> Any:
        """Load from the folder. Given a name, transformers asks the hub even for cached files."""
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        folder = str(self.folder)
        with self.reporting("load"):
            if Path(self.name).is_dir():
                return loader(folder, **options)
            with suppress(Exception):  # the files of this part are still to be downloaded
                return loader(folder, **options)
            return loader(self.name, revision=self.commit, **options)

    @contextmanager
    def reporting(self, action: str) -> Iterator[None]:
        """Turn any failure of the hub, its HTTP client or transformers into a `TrainingError`."""
        try:
            yield
        except TrainingError:
            raise
        except Exception as error:  # they share no base class
            reason = str(error).strip().partition("\n")[0]
            raise TrainingError(f"cannot {action} the encoder {self.name!r}: {reason}") from error
