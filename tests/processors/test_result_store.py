import pytest

from processors.results.digests import model_digest
from processors.results.store import ResultStore
from tests.file_runs import save


def test_the_store_keeps_what_a_stopped_run_made_and_tells_keys_apart(tmp_path):
    pairs, asked = [("", "b"), ("cc", "d")], []

    def stopped(missing):
        yield missing[0], 0
        raise KeyboardInterrupt

    def lengths(missing):
        asked.append(missing)
        return [(pair, len(pair[0])) for pair in missing]

    with pytest.raises(KeyboardInterrupt), ResultStore(tmp_path / "db") as store:
        store.get_each({"layer": 1}, pairs, stopped)
    with ResultStore(tmp_path / "db") as store:
        for layer in (1, 1, 2):
            assert list(store.get_each({"layer": layer}, pairs, lengths).values()) == [0, 2]
    assert asked == [pairs[1:], pairs]


def test_a_file_that_is_no_store_is_left_alone(tmp_path):
    notes = save(tmp_path / "notes.txt", "Not a database, and not to be overwritten.")
    with pytest.raises(OSError, match="Cannot keep results"), ResultStore(notes):
        pass
    assert notes.read_text().startswith("Not a database")


def test_a_model_is_known_by_its_contents(tmp_path):
    for name, weights in (("a", "1"), ("b", "1"), ("c", "2")):
        save(tmp_path / name / "weights", weights)
        save(tmp_path / name / "README.md", name)
    assert model_digest(tmp_path / "a") == model_digest(tmp_path / "b") != model_digest(tmp_path / "c")
