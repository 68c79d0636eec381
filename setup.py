from pathlib import Path

from setuptools import find_packages, setup

APP = ["gradio>=6,<7"]
STUDIES = ["openpyxl>=3.1", "sacremoses>=0.1"]
TEST = [
    *STUDIES,
    "build",
    "hypothesis",
    "pycocotools",
    "pytest",
    "pytest-xdist",
    "setuptools>=69",
    "webdataset",
    "wheel",
]

setup(
    name="vipg",
    version="0.1.0",
    description="Paraphrase with images as the pivot",
    long_description=(Path(__file__).parent / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["modeling_*", "processors*", "run_scripts*"]),
    package_data={"": ["recipes/**/*.toml", "checkpoints/**/*", "data/*", "templates/*"]},
    install_requires=[
        "accelerate>=1.10,<2",
        "backports.zstd>=1.0; python_version < '3.14'",
        "braceexpand>=0.1.7",
        "ctranslate2>=4.6,<5",
        "datasets>=4.6,<6",
        "evaluate>=0.4.6,<0.5",
        "filelock>=3.16",
        "huggingface_hub>=1.3",
        "jinja2>=3.1",
        "lemminflect>=0.2.3,<0.3",
        "matplotlib>=3.9",
        "numpy>=2.0.2",
        "pandas>=2.2",
        "pillow>=11.3",
        "pyarrow>=24",
        "pyyaml>=6",
        "sacrebleu>=2.4,<3",
        "safetensors>=0.6.2",
        "scikit-learn>=1.6,<2",
        "scipy>=1.15",
        "sentencepiece>=0.2",
        "simplejson>=3.19",
        "spacy>=3.8.21,<3.9",
        "tensorboard>=2.18",
        "tokenizers>=0.22.1",
        "torch>=2.6,<3",  # With an older one, transformers refuses to resume training.
        "tqdm>=4.66",
        "transformers>=5.0,<6",
    ],
    extras_require={
        "app": APP,
        "studies": STUDIES,
        "test": TEST,
        "dev": [*TEST, *APP, "mypy", "playwright", "ruff"],
    },
    entry_points={"console_scripts": ["vipg = run_scripts.vipg:main", "vgp = run_scripts.vgp:main"]},
)
