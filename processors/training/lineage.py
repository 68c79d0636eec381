"""What a fine-tuned model's card says of the model that it started from."""

from dataclasses import dataclass, field
from pathlib import Path

from huggingface_hub import metadata_load

NON_COMMERCIAL = "non-commercial-research"
_PACKAGES = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Base:
    """`metadata` is for the head of a card. It names the nearest ancestor that is on the Hub, and the licence."""

    name: str
    metadata: dict[str, str] = field(default_factory=dict)

    @property
    def terms(self) -> str:
        if self.metadata.get("license_name") == NON_COMMERCIAL:
            return "It inherits the terms of its base: **non-commercial research and education only.**"
        return "It inherits the terms of its base, which that model's card gives."

    @property
    def head(self) -> str:
        return "".join(f"{key}: {value}\n" for key, value in self.metadata.items())


def base_of(name: str | Path) -> Base:
    """A card gets published, so a folder shows only its last part."""
    folder = Path(name).resolve()
    if not folder.is_dir():
        return Base(f"`{name}`", {"base_model": str(name)})
    card = (metadata_load(folder / "README.md") if (folder / "README.md").is_file() else None) or {}
    kept = {key: card[key] for key in ("base_model", "license", "license_name") if isinstance(card.get(key), str)}
    is_shipped = folder.parent.name == "checkpoints" and folder.parents[2] == _PACKAGES
    shown = f"the `{folder.name}` checkpoint of `{folder.parents[1].name}`" if is_shipped else f"`{folder.name}`"
    return Base(shown, kept)
