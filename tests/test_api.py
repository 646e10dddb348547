"""docs/api.md is true: its examples print what it shows, and what it lists exists."""

import importlib
import re
import subprocess
import sys

import pytest

from tests.support.needs import ROOT

PAGE = (ROOT / "docs/api.md").read_text(encoding="utf-8")
MODULES = sorted(set(re.findall(r"`(qapla_\w+(?:\.\w+)+)`", PAGE)))


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_examples_print_what_the_page_shows(tmp_path):
    assert len(blocks("python")) == len(blocks("text")) >= 4
    program = "\n".join(blocks("python"))
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout == "".join(blocks("text"))


@pytest.mark.parametrize("name", MODULES)
def test_a_module_offers_the_names_that_the_page_lists(name):
    module = importlib.import_module(name)
    (row,) = (line for line in PAGE.splitlines() if line.startswith("|") and f"`{name}`" in line)
    listed = re.findall(r"`(\w+)`", row.split("|")[2])
    assert set(module.__all__) == {each for each in listed if hasattr(module, each)} != set()


def test_the_examples_import_only_what_is_offered():
    imports = re.findall(r"^from (qapla\S+) import (.+)$", PAGE, re.MULTILINE)
    assert imports
    for module, names in imports:
        assert module in MODULES
        assert set(names.split(", ")) <= set(importlib.import_module(module).__all__)


def test_the_listed_headers_exist():
    headers = re.findall(r"`(\w+/[\w/]+\.h)`", PAGE)
    assert headers
    assert [header for header in headers if not (ROOT / "device/core" / header).is_file()] == []
