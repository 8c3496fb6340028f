"""Rewrites a program in other styles that do the same."""

import ast
import random
import re

from tests.support.faults import indented

_STORE_NAME = re.compile(r'"(local|device|dist_a?sync)"')


def in_function(text):
    return f"def main():\n{indented(text)}if __name__ == '__main__':\n    main()\n"


def in_methods(text):
    """The first statement goes in a constructor, and the rest in a method."""
    tree, lines = ast.parse(text), text.splitlines(keepends=True)
    cut = tree.body[0].end_lineno
    names = [n.id for n in ast.walk(tree.body[0]) if isinstance(getattr(n, "ctx", 0), ast.Store)]
    keep = "".join(f"self.{name} = {name}\n" for name in names)
    fetch = "".join(f"{name} = self.{name}\n" for name in names)
    first, rest = "".join(lines[:cut]) + keep, fetch + "".join(lines[cut:]) + "pass\n"
    return (
        f"class Job:\n    def __init__(self):\n{indented(first, 2)}"
        f"    def run(self):\n{indented(rest, 2)}Job().run()\n"
    )


def as_option(text):
    """The first store's name becomes the default of an option."""
    if not (found := _STORE_NAME.search(text)):
        return text
    return (
        "import argparse\nparser = argparse.ArgumentParser()\n"
        f"parser.add_argument('--where', default={found[0]})\noptions = parser.parse_args([])\n"
        + text.replace(found[0], "options.where")
    )


def with_aliases(text):
    text = re.sub(r"(mx\.)?gluon\.Trainer", "Coach", text.replace("mx.kv.create", "make"))
    imports = "from mxnet.kvstore import create as make\nfrom mxnet.gluon import Trainer as Coach\n"
    return f"{imports}from mxnet import ndarray as arrays\n{text.replace('mx.nd.', 'arrays.')}"


def renamed(text):
    for old, new in (("kv", "thing"), ("trainer", "it"), ("module", "other"), ("net", "subject")):
        text = re.sub(rf"(?<![.\w]){old}\b", new, text)
    return text


def behind_a_setting(text):
    return f"settings = dict(wanted=True)\nif settings['wanted']:\n{indented(text)}"


STYLES = (in_function, in_methods, as_option, with_aliases, renamed, behind_a_setting)


def mixed(text, seed):
    chance = random.Random(seed)
    for style in sorted(chance.sample(STYLES, 3), key=lambda style: style is not in_methods):
        text = style(text)
    return text
