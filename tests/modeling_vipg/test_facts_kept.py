import json

from modeling_vipg.metrics.facts_kept import FactsKept
from processors.lexicon.table import Entry, Lexicon


def test_it_gives_the_share_kept_and_the_share_of_each_kind_of_fault():
    result = FactsKept().compute(
        references=["Two dogs run on a red mat."] * 4,
        predictions=[
            "A pair of dogs are running on a red mat.",
            "Three dogs run on a red mat.",
            "Three dogs run on a blue mat.",
            "Two dogs run under a red mat.",
        ],
    )
    assert result["facts_kept"] == 25
    assert {kind: share for kind, share in result["facts_failed"].items() if share} == {
        "count": 50,
        "colour": 25,
        "place": 25,
    }
    assert json.loads(json.dumps(result["faults"][:2])) == [
        [],
        [{"kind": "count", "message": '"Two" became "Three"', "source_spans": [[0, 3]], "output_spans": [[0, 5]]}],
    ]


def test_it_takes_a_lexicon_file(tagger, tmp_path):
    Lexicon([Entry("mat", "rug")]).write(tmp_path / "lexicon.tsv")
    pair = {"references": ["A dog sleeps on a mat."], "predictions": ["A dog sleeps on a rug."], "tagger": tagger}
    assert FactsKept().compute(**pair)["facts_kept"] == 0
    assert FactsKept().compute(**pair, lexicon=tmp_path / "lexicon.tsv")["facts_kept"] == 100
