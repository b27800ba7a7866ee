"""Each recipe of docs/recipes.md prints what the page shows."""
import re
import sys

import pytest

from harness import ROOT
from programs import output
from test_clients import python_env  # noqa: F401

_, *SECTIONS = re.split(r"^## (.*)\n", (ROOT / "docs/recipes.md").read_text(), flags=re.MULTILINE)
RECIPES = dict(zip(SECTIONS[::2], SECTIONS[1::2]))
SETUP = RECIPES.pop("Setting up")


def blocks(text, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(server, python_env, title):  # noqa: F811
    program = blocks(SETUP + RECIPES[title], "python")
    printed = output(sys.executable, "-c", program,
                     env=python_env | {"MUTUALS_SERVER": server.address})
    assert printed and printed == blocks(RECIPES[title], "text")
