"""The main block of a distributed script that holds several tests, for several stores."""

import itertools
from collections.abc import Iterator, Sequence

from checks.coverage.generation.recipes import Recipe
from checks.coverage.generation.style import Style, indented
from checks.mxnet.facts import P3


def types_of(recipes: Sequence[Recipe]) -> list[str]:
    """The values of the script's `--type`. Compression is set on a store that the others used."""
    return list(dict.fromkeys(s.partition("+")[0] for recipe in recipes for s in recipe.stores))


def main_block(recipes: Sequence[Recipe], style: Style) -> str:
    """A process can have only one distributed store, so each is a run of its own."""
    lines = ["if __name__ == '__main__':", *indented(_statements(recipes, style)), ""]
    return "\n".join(lines).replace("'", style.quote)


def _statements(recipes: Sequence[Recipe], style: Style) -> Iterator[str]:
    types = types_of(recipes)
    yield "parser = argparse.ArgumentParser()"
    yield f"parser.add_argument('--type', default={types[0]!r},"
    yield f"                    choices={types})"
    yield "store = parser.parse_args().type"
    if style.settings:
        yield f"os.environ.update({dict(style.settings)})"
    if "p3" in types:
        yield "if store == 'p3':"
        yield f"    os.environ.update({dict(P3)})"
        yield "kv = mx.kv.create('dist_sync' if store == 'p3' else store)"
    else:
        yield "kv = mx.kv.create(store)"
    for own, group in itertools.groupby(recipes, lambda recipe: types_of([recipe])):
        calls = [f"{recipe.name}(kv)" for recipe in group]
        yield from calls if len(own) == len(types) else [f"if store in {own}:", *indented(calls)]
