from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="vipg",
    version="0.1.0",
    description="Paraphrase with images as the pivot",
    long_description=(Path(__file__).parent / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["modeling_*", "processors*", "run_scripts*"]),
    package_data={"": ["recipes/**/*.toml", "checkpoints/**/*", "data/*"]},
    install_requires=[
        "accelerate>=1.16,<2",
        "datasets>=5.2,<6",
        "evaluate>=0.4.6,<0.5",
        "huggingface_hub>=2.8",
        "jinja2>=3.1",
        "lemminflect>=0.2.3,<0.3",
        "matplotlib>=3.9",
        "numpy>=2",
        "pillow>=11",
        "sacrebleu>=2.4,<3",
        "safetensors>=0.8",
        "scikit-learn>=1.6,<2",
        "spacy>=3.8.21,<3.9",
        "tensorboard>=2.18",
        "tokenizers>=0.23",
        "torch>=2.13,<3",
        "tqdm>=4.66",
        "transformers>=5.27,<6",
    ],
    extras_require={"dev": ["build", "hypothesis", "mypy", "pycocotools", "pytest", "ruff", "setuptools>=69", "wheel"]},
    entry_points={"console_scripts": ["vipg = run_scripts.vipg:main"]},
)
