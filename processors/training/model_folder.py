"""The folder that training writes to. One run holds it at a time, and nothing in it is ever replaced."""

import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from transformers.utils import CONFIG_NAME

from processors.full_disk import naming_a_full_disk

_LOCK_FILE, _DRAFT_FOLDER = ".training-lock", ".unsaved-model"
# Moved into place last, since a folder that has one of them is taken for a whole model.
_LAST_FILES = ("README.md", CONFIG_NAME, "config.cfg")
# What a saved model may have, so that a clash is refused before the training, and not after it.
MODEL_FILES = (
    *("README.md", CONFIG_NAME, "generation_config.json", "model.safetensors", "scales.safetensors"),
    *("processor_config.json", "tokenizer.json", "tokenizer_config.json", "tagger", "usage.json", "lexicon.tsv"),
    *("words.json", "word_vectors.safetensors", "phrase_finder.safetensors", "phrase_features.safetensors"),
)


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Keeps other runs out, and names a full disk. A folder that was made for nothing is taken away again."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file. Choose an output folder.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / _LOCK_FILE).acquire(timeout=0)
    except Timeout:
        raise OSError(f"Another run is training into {folder}. Wait for it, or choose another output folder.") from None
    with held, naming_a_full_disk(folder):
        try:
            yield
        finally:
            with suppress(OSError):
                (folder / _LOCK_FILE).unlink()
                if is_new:
                    folder.rmdir()


def refuse_taken(folder: Path, names: Iterable[str], own: Collection[str] = ()) -> None:
    """`own` are the names that this same run has saved before."""
    taken = [name for name in names if name not in own and ((folder / name).exists() or (folder / name).is_symlink())]
    if CONFIG_NAME in taken:
        raise FileExistsError(
            f"{folder} already holds a model, or another {CONFIG_NAME}. Choose another output folder."
        )
    if taken:
        raise FileExistsError(
            f"{folder} has its own {', '.join(taken)}, which training won't replace. Choose another output folder."
        )


def save_model(
    folder: Path,
    export: Callable[[Path], None],
    own: Collection[str] = (),
    announce: Callable[[list[str]], None] = lambda _: None,
) -> None:
    """`export` writes into a draft, whose files move into the held `folder` once all are whole.

    `announce` hears their names first.
    """
    draft = folder / _DRAFT_FOLDER
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        export(draft)
        names = sorted((file.name for file in draft.iterdir()), key=lambda name: (name in _LAST_FILES, name))
        refuse_taken(folder, names, own)
        announce(names)
        for name in names:
            if not (folder / name).exists():
                (draft / name).rename(folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
