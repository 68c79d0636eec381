"""The way to the Hub: the options that reach every model we fetch, and an upload that takes folders whole."""

import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi

HubOptions = Mapping[str, Any]

_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "token")
_PUSH_OPTIONS = ("repo_id", "commit_message", "commit_description", "private", "token", "revision", "create_pr", "tags")


def hub_options(options: HubOptions) -> dict[str, Any]:
    return {option: options[option] for option in _OPTIONS if options.get(option) is not None}


def options_to_pass_on(checkpoint: str | os.PathLike[str], options: HubOptions) -> dict[str, Any]:
    """For the other models that a checkpoint uses. A Hub checkpoint's revision is its own alone."""
    kept = hub_options(options)
    return kept if Path(checkpoint).is_dir() else {name: value for name, value in kept.items() if name != "revision"}


def located(name: str | os.PathLike[str], options: HubOptions) -> tuple[str, dict[str, Any]]:
    """What `from_pretrained` needs for a folder, a Hub id, or an id with its revision.

    >>> located("org/model@v2", {"token": "secret"})
    ('org/model', {'token': 'secret', 'revision': 'v2'})
    """
    repository, at, revision = os.fspath(name).partition("@")
    if not at or Path(name).exists():
        return os.fspath(name), dict(options)
    return repository, {**options, "revision": revision}


class Pushable:
    """Comes before the library's class, whose upload fails on a folder inside a folder."""

    def save_files(self, folder: Path, **kwargs: Any) -> Any:
        raise NotImplementedError

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> Any:
        """With `push_to_hub`, the repository is `repo_id`, or else is named after the folder."""
        folder = Path(save_directory)
        if folder.is_file():
            raise NotADirectoryError(f"{folder} is a file. Give a folder to save to.")
        saved = self.save_files(folder, **{name: value for name, value in kwargs.items() if name not in _PUSH_OPTIONS})
        if push_to_hub:
            self.push_to_hub(kwargs.pop("repo_id", folder.resolve().name), **kwargs)
        return saved

    def push_to_hub(
        self,
        repo_id: str,
        *,
        commit_message: str | None = None,
        commit_description: str | None = None,
        private: bool | None = None,
        token: bool | str | None = None,
        revision: str | None = None,
        create_pr: bool = False,
        tags: list[str] | None = None,
        **kwargs: Any,
    ) -> Any:
        """One commit, of this object's own files and nothing else of the user's."""
        from transformers.utils.hub import create_and_tag_model_card

        hub = HfApi(token=token)
        repo_id = hub.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision and not revision.startswith("refs/pr") and not create_pr:
            hub.create_branch(repo_id, branch=revision, exist_ok=True)
        with TemporaryDirectory() as aside:
            self.save_pretrained(aside, **kwargs)
            create_and_tag_model_card(repo_id, tags, token=token).save(Path(aside, "README.md"))
            return hub.upload_folder(
                repo_id=repo_id,
                folder_path=aside,
                commit_message=commit_message or f"Upload {type(self).__name__}",
                commit_description=commit_description,
                revision=revision,
                create_pr=create_pr,
            )
