import gzip
import json
import tarfile

import pytest
import webdataset

from tests.file_runs import paraphrase, save, save_shard

MEMBERS = {
    "000.jpg": b"\xff\xd8",
    "000.json": b'{\n    "caption": "A dog",\n    "key": "000",\n    "score": 0.10\n}',
    "000.txt": b"A dog",
    "README": b"Not a sample.",
    "a.b/001.txt": b"A cat\n",
    "a.b/001.mask.png": b"\x89" * 600,
    "002.txt": b"caf\xe9",
}


def members(path):
    with tarfile.open(path) as shard:
        return {info.name: shard.extractfile(info).read() for info in shard}


def samples(path):
    with path.open("rb") as file:
        files = webdataset.tariterators.tar_file_expander([{"url": str(path), "stream": file}])
        return list(webdataset.tariterators.group_by_keys(files))


def test_paraphrases_go_in_the_json_and_every_other_member_is_kept(tmp_path):
    run = paraphrase("--input", save_shard(tmp_path / "in.tar", MEMBERS), "--output", output := tmp_path / "out.tar")
    assert "sample 002: its .txt member: not UTF-8" in run.messages
    found = members(output)
    assert [name for name in found if name in MEMBERS] == list(MEMBERS)
    assert [name for name in MEMBERS if found[name] != MEMBERS[name]] == ["000.json"]
    assert found["000.json"].startswith(MEMBERS["000.json"][:-2])
    results = [json.loads(sample["json"])["paraphrases"][0] for sample in samples(output)]
    assert [result["generated_text"] for result in results if result["changed"]] == ["See A hound", "See A cat"]


def test_added_samples_follow_their_source(tmp_path):
    file = save(tmp_path / "in.tar.gz", gzip.compress(save_shard(tmp_path / "in.tar", MEMBERS).read_bytes()))
    output = tmp_path / "out.tar"
    assert paraphrase("--input", file, "--output", output, "--provenance").status == 0
    assert [pair for pair in members(output).items() if "_paraphrase" not in pair[0]] == list(MEMBERS.items())
    _, dog, _, cat, _ = samples(output)
    assert (dog["jpg"], dog["txt"], cat["txt"]) == (MEMBERS["000.jpg"], b"See A hound", b"See A cat\n")
    assert dog["json"] == (
        b'{"caption": "See A hound", "key": "000_paraphrase1", "score": 0.10, "source_row": 1, "paraphrase_rank": 1}'
    )
    assert "an earlier run" in paraphrase("--input", output, "--layout", "rows").error


def test_a_folder_of_shards_keeps_its_other_files_and_is_recounted(tmp_path):
    for name in ("00", "01"):
        save_shard(tmp_path / f"in/{name}.tar", {f"{name}.json": b'{"meta": {"alt": "A dog"}}'})
        save(tmp_path / f"in/{name}.parquet", b"As img2dataset leaves it.")
    save(tmp_path / "in/sizes.json", {"00.tar": 1, "01.tar": 1})
    for source, output in (("in", "one"), ("in/{00..01}.tar", "two")):
        flags = [
            "--input",
            tmp_path / source,
            "--output",
            tmp_path / output,
            "--column",
            "meta.alt",
            "--layout",
            "rows",
        ]
        assert paraphrase(*flags).status == 0
        assert samples(tmp_path / output / "01.tar")[1]["json"] == b'{"meta": {"alt": "See A hound"}}'
    assert json.loads((tmp_path / "one/sizes.json").read_text()) == {"00.tar": 2, "01.tar": 2}


@pytest.mark.parametrize(
    "damage", [lambda d: d[:2048], lambda d: d[:1800], lambda d: d[:2048] + b"x" + d[2049:], lambda d: d * 2]
)
def test_a_damaged_shard_is_refused_and_not_cut_short(damage, tmp_path):
    file = save_shard(tmp_path / "in.tar", MEMBERS)
    assert "not a whole tar file" in paraphrase("--input", save(file, damage(file.read_bytes()))).error
