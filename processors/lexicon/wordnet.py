"""The nouns of WordNet, from the folder that holds its `index.noun` and `data.noun`."""

from collections.abc import Iterator
from pathlib import Path

from processors.text.files import read_lines


def _records(file: Path) -> Iterator[list[str]]:
    if not file.is_file():
        raise FileNotFoundError(f"{file.parent} is not WordNet's dict folder: it has no {file.name}.")
    return (line.partition("|")[0].split() for line in read_lines(file) if line and not line.startswith(" "))


class WordNet:
    def __init__(self, folder: Path) -> None:
        try:
            self._senses = {
                fields[0].replace("_", " "): fields[-int(fields[2]) :] for fields in _records(folder / "index.noun")
            }
            self._parents = {
                fields[0]: [fields[at + 1] for at, field in enumerate(fields) if field == "@"]
                for fields in _records(folder / "data.noun")
            }
        except (IndexError, ValueError) as error:
            raise ValueError(f"{folder} does not hold WordNet's own files: {error}") from error

    def __contains__(self, noun: object) -> bool:
        return bool(self.senses(str(noun)))

    def senses(self, noun: str) -> list[str]:
        """The commonest first."""
        return self._senses.get(noun) or self._senses.get(noun.replace("-", " ")) or []

    def shared_sense(self, first: str, second: str) -> tuple[int, int] | None:
        """If the nouns can mean the same, where that sense ranks among each one's, from 0."""
        others = self.senses(second)
        return next(((at, others.index(sense)) for at, sense in enumerate(self.senses(first)) if sense in others), None)

    def is_kind_of(self, narrow: str, broad: str) -> bool:
        above, level = set[str](), set(self.senses(narrow))
        while level := {parent for sense in level for parent in self._parents.get(sense, ())} - above:
            above |= level
        return not above.isdisjoint(self.senses(broad))
