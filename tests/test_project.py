import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = {"processors": 0, "modeling_vipg": 1, "modeling_vgp": 1, "run_scripts": 2}


def imported_packages(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.split(".")[0]


def test_imports_point_one_way():
    imports = {
        (package, imported)
        for package in LAYERS
        for file in (ROOT / package).rglob("*.py")
        for imported in imported_packages(file)
        if imported in LAYERS and imported != package
    }
    assert ("modeling_vipg", "processors") in imports
    assert not [(package, imported) for package, imported in imports if LAYERS[imported] >= LAYERS[package]]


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
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source], check=True)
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
