"""Holds every page to the code: its examples run or parse, and its links and paths lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from transformers import Dinov2Config, Dinov2Model, ViTConfig, ViTModel

from run_scripts import vgp as vgp_script
from run_scripts import vipg as vipg_script
from run_scripts.options import command_line
from tests import tiny

ROOT = Path(__file__).parent.parent
PACKAGES = ("modeling_vipg", "modeling_vgp", "processors", "run_scripts")
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CARDS = sorted(ROOT.glob("modeling_*/checkpoints/*/README.md"))
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "training_data/README.md", *CARDS]
# test_how_to.py follows these from top to bottom.
FOLLOWED = {ROOT / "docs/quick-start.md", *ROOT.glob("docs/how-to/*.md")}
SCRIPTS = {"vipg": vipg_script, "vgp": vgp_script}


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", read(page), re.DOTALL)


def commands(page):
    lines = "\n".join(examples(page, "bash")).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?:^|\| )((?:vipg|vgp) [^|>\n]+)", lines, re.M)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p, "python") and p not in FOLLOWED], ids=name)
def test_the_python_examples_run(page, photos, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(photos, tmp_path / "photos"))
    # A local folder of each backbone's name stands in for the download.
    backbone = "google/vit-base-patch16-224-in21k"
    ViTModel(ViTConfig(num_hidden_layers=1, intermediate_size=8)).save_pretrained(backbone)
    tiny.save_image_processor(backbone, 224)
    Dinov2Model(Dinov2Config(hidden_size=384, num_hidden_layers=1, mlp_ratio=1)).save_pretrained(
        "facebook/dinov2-small"
    )
    tiny.save_image_processor("facebook/dinov2-small", 224)
    exec("\n".join(examples(page, "python")), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=name)
def test_the_commands_parse(page, monkeypatch):
    parsed = []
    monkeypatch.setattr(command_line, "is_pattern", lambda name: True)  # The examples' data needn't exist.
    for script in SCRIPTS.values():
        for module in (script.COMMANDS | script.STUDIES).values():
            monkeypatch.setattr(module, "run", parsed.append)
    assert [SCRIPTS[tool].main(arguments) for tool, *arguments in commands(page)] == [0] * len(parsed)


def test_links_lead_to_files_and_headings():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)]+)\)", read(page))]

    def leads_somewhere(page, link):
        file, _, heading = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not heading or heading in anchors(target))

    assert links and not [(name(page), link) for page, link in links if not leads_somewhere(page, link)]


def test_the_readme_links_to_every_page():
    assert not [name(page) for page in PAGES[1:] if f"]({name(page)})" not in read(ROOT / "README.md")]


def test_the_paths_that_the_manual_and_the_source_name_exist():
    code = [path for page in MANUAL for path in re.findall(r"`([\w/]+\.py)`", read(page))]
    # The architecture page shortens the paths in this folder.
    missing = [
        path for path in code if not (ROOT / path).exists() and not (ROOT / "modeling_vipg/rewording" / path).exists()
    ]
    sources = [*CARDS, *(file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))]
    pages = [path for file in sources for path in re.findall(r"\bdocs/[\w/-]+\.md", read(file))]
    assert code and pages and not missing + [path for path in pages if not (ROOT / path).exists()]


def test_the_readme_shows_what_the_demo_prints(vipg):
    demo = re.search(r"vipg paraphrase -n (\d)(.*?)\n\n", (ROOT / "Makefile").read_text(), re.DOTALL)
    status, output, _ = vipg("paraphrase", "-n", demo[1], *re.findall(r'"(.*?)"', demo[2]))
    assert status == 0
    assert output.strip() in read(ROOT / "README.md")
