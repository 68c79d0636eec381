import re
import shutil
from pathlib import Path

import pytest
from transformers import ViTConfig, ViTImageProcessorPil, ViTModel

from modeling_vipg import DEFAULT_CHECKPOINT, PAPER_CHECKPOINT

ROOT = Path(__file__).parent.parent
CARDS = [Path(checkpoint) / "README.md" for checkpoint in (DEFAULT_CHECKPOINT, PAPER_CHECKPOINT)]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *CARDS]


def python_examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(python_examples, PAGES)), ids=lambda page: page.name)
def test_the_python_examples_run(page, photos, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(photos, tmp_path / "photos"))
    # A local folder of the backbone's name stands in for the download.
    backbone = "google/vit-base-patch16-224-in21k"
    ViTModel(ViTConfig(num_hidden_layers=1, intermediate_size=8)).save_pretrained(backbone)
    ViTImageProcessorPil().save_pretrained(backbone)
    exec("\n".join(python_examples(page)), {})
    assert capsys.readouterr().out


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))]
    assert links
    assert not [link for page, link in links if not (page.parent / link).exists()]


def test_the_readme_shows_what_the_demo_prints(vipg):
    demo = re.search(r"vipg paraphrase -n (\d)(.*?)\n\n", (ROOT / "Makefile").read_text(), re.DOTALL)
    status, output, _ = vipg("paraphrase", "-n", demo[1], *re.findall(r'"(.*?)"', demo[2]))
    assert status == 0
    assert output.strip() in (ROOT / "README.md").read_text(encoding="utf-8")
