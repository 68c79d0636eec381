import ast
import math
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from run_scripts.vgp import main as vgp_main
from run_scripts.vipg import main as vipg_main

ROOT = Path(__file__).parent.parent
LAYERS = {"processors": 0, "modeling_vipg": 1, "modeling_vgp": 1, "run_scripts": 2}
# For each package, its folders and loose modules. Each may import only those on its own line and on the lines above.
ORDERS = {
    "processors": """
        hub threads
        batches checkpoints full_disk intervals limits pipelines tagger
        text
        datafiles
        results
        images
        phrases
        lexicon
        conservation sequences
        facts
        restyle
        corpora
        training
    """,
    "modeling_vipg": """
        checkpoint_format
        configuration_vipg
        network
        modeling_vipg
        processing_vipg
        judging
        rewording
        pipeline_vipg
        metrics
        training trainer_vipg
        studies
    """,
    "modeling_vgp": """
        checkpoint_format
        configuration_vgp
        scorers
        modeling_vgp
        processing_vgp
        extraction
        pipeline_vgp
        lexicon
        metrics
        evaluation training trainer_vgp
    """,
    "run_scripts": """
        options
        running
        vipg_check vipg_paraphrase vipg_train vgp_extract vgp_train
        commands
        studies
        vipg vgp
    """,
}


def modules(package):
    """Each module's name, as a tuple of its parts, and the names of all that it imports, even inside a function."""
    for file in (ROOT / package).rglob("*.py"):
        name, imported = file.relative_to(ROOT).with_suffix("").parts, []
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported += [tuple(alias.name.split(".")) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                start = (name[: -node.level] if node.level else ()) + tuple(
                    filter(None, (node.module or "").split("."))
                )
                imported += [(*start, alias.name) for alias in node.names]
        yield name, imported


def test_imports_point_one_way():
    imports = {
        (package, other[0])
        for package in LAYERS
        for _, imported in modules(package)
        for other in imported
        if other[0] in LAYERS and other[0] != package
    }
    assert ("modeling_vipg", "processors") in imports
    assert not [(package, imported) for package, imported in imports if LAYERS[imported] >= LAYERS[package]]


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_one_way_inside_each_package(package):
    ranks = {part: rank for rank, line in enumerate(ORDERS[package].splitlines()) for part in line.split()}
    found = {name: imported for name, imported in modules(package) if name[1] != "__init__"}
    assert {name[1] for name in found} == set(ranks), "ORDERS must list each folder and loose module"
    assert not [
        f"{'.'.join(name)} imports {'.'.join(other)}"
        for name, imported in found.items()
        for other in imported
        # What has no rank comes from the package's own __init__.py, which is above them all.
        if other[0] == package and (len(other) == 1 or ranks.get(other[1], math.inf) > ranks[name[1]])
    ]


def test_only_the_writers_import_the_rules():
    rules = ("processors", "restyle")
    users = {name for package in LAYERS for name, imported in modules(package) if rules in {i[:2] for i in imported}}
    assert {name[:3] for name in users if name[:2] != rules} == {("modeling_vipg", "rewording", "writers")}


def test_every_folder_says_its_job_and_is_small():
    sizes = Counter(file.parent for package in LAYERS for file in (ROOT / package).rglob("*.py"))
    openings = {folder: folder / "__init__.py" for folder in sizes}
    jobs = {
        folder: file.is_file() and ast.get_docstring(ast.parse(file.read_bytes())) for folder, file in openings.items()
    }
    assert not [folder for folder, job in jobs.items() if not job]
    assert not [folder for folder, size in sizes.items() if size > 15]


@pytest.mark.parametrize(
    ("main", "first", "study"), [(vipg_main, "paraphrase", "benchmark"), (vgp_main, "extract", "table")]
)
def test_help_lists_the_everyday_commands_first_and_the_studies_apart(main, first, study, capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    everyday, studies = (
        re.findall(r"^  ([a-z-]+) ", part, re.M) for part in capsys.readouterr().out.split("\nstudies")
    )
    assert everyday[0] == first and {"train", "evaluate"} < set(everyday)
    assert study in studies and study not in everyday


@pytest.mark.slow
def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "run_scripts.vipg", "paraphrase", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    assert "--model" in finished.stdout
    assert "argparse" in finished.stderr and "torch" not in finished.stderr


@pytest.mark.slow
def test_an_installed_wheel_paraphrases_outside_the_checkout(vipg, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "*.egg-info"))
    subprocess.run([sys.executable, "-m", "build", "-w", "--no-isolation", "-o", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "-t", site, wheel], check=True)
    shutil.rmtree(source)

    def run(*arguments):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
        return subprocess.check_output([sys.executable, *arguments], **options).strip()

    text = "A dog is running on the beach."
    assert run("-c", "import processors; print(processors.__file__)").startswith(str(site))
    assert (site / "modeling_vipg/recipes/paper.toml").is_file()
    assert run(site / "bin/vipg", "paraphrase", text) == vipg("paraphrase", text)[1].strip() != text
    assert (site / "modeling_vipg/checkpoints/paper/model.safetensors").is_file()
    assert "A dog | A puppy" in run(site / "bin/vgp", "extract", text, "A puppy runs on the sand.")
    assert (site / "modeling_vgp/recipes/default.toml").is_file()
    assert (site / "run_scripts/data/vgp_report.html").is_file()


def test_the_oldest_releases_that_are_tested_are_the_oldest_allowed():
    floors = dict(re.findall(r'"(\w+)>=([\d.]+)', (ROOT / "setup.py").read_text()))
    pins = dict(line.split("==") for line in (ROOT / "constraints-oldest.txt").read_text().split())
    assert {"torch", "transformers"} < pins.keys()
    assert {name: f"{floors[name]}.0.0".split(".")[:3] for name in pins} == {k: v.split(".") for k, v in pins.items()}
