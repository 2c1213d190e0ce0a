"""Packaging. Besides the package, it installs the start-up hook that lets fairseq import on today's Python."""

import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

HOOK = "_fairseq_t2t_startup"


class BuildWithHook(build_py):
    """Put the hook and its `.pth` file at the top of the wheel, editable or not."""

    def run(self) -> None:
        super().run()
        top = Path(self.get_finalized_command("install").install_lib if self.editable_mode else self.build_lib)
        shutil.copyfile("fairseq_t2t/host/startup.py", top / f"{HOOK}.py")
        (top / "fairseq_t2t.pth").write_text(f"import {HOOK}; {HOOK}.install()\n")


setup(
    name="fairseq-t2t",
    version="0.1.0",
    description="Tables, meaning representations and passages to text, as a fairseq plugin",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10,<3.13",
    packages=find_packages(include=["fairseq_t2t*"]),
    package_data={"fairseq_t2t.report": ["page.html"], "fairseq_t2t": ["builtin/*"]},
    install_requires=[
        "fairseq==0.12.2",
        "torch>=2.13,<2.15",  # The releases that were tried. fairseq cannot be imported on 2.16.
        "anyascii",
        "babel",
        "defusedxml",  # For WebNLG's XML. openpyxl uses it too, against hostile workbooks.
        "filelock",
        "hanta",  # Parts of speech, for choosing a quiz's answers.
        "huggingface-hub",
        "markdown-it-py",
        "mdit-py-plugins",
        "msgspec",
        "nltk",
        "numpy",
        "openpyxl",
        "pooch",
        "rapidfuzz",
        "regex",
        "rouge-score",
        "sacrebleu>=2.4",
        "sacremoses>=0.2,<0.3",  # records/sentences.py reads the module that holds its lists.
        "safetensors",
        "tokenizers",
        "tqdm",
        "webencodings",
    ],
    extras_require={
        "meteor": ["pycocoevalcap==1.2"],
        "parquet": ["pyarrow"],  # An extra, since it takes 190 MB.
        "tensorboard": ["tensorboardX"],
        "test": [
            "hypothesis",
            "import-linter",
            "mypy",
            "pandas",
            "playwright",
            "pyarrow",
            "pytest",
            "pytest-xdist",
            "ruff",
            "tensorboardX",
            "transformers>=5.27,<6",  # The oracle for our own layers.
        ],
    },
    entry_points={"console_scripts": ["fairseq-t2t = fairseq_t2t.cli:main"]},
    cmdclass={"build_py": BuildWithHook},
)
