from checks.coverage.lines.mutation import Mutation
from checks.model.lines import Mutant, Splice, Spot


def mutant(mark, *within):
    return Mutant(
        Spot("a.py", (mark,), mark, "f", mark, within), mark, Splice("a.py", 0, 0, ""), ""
    )


def test_a_condition_is_not_reported_beside_a_survivor_in_its_branch():
    condition, inside, other_condition = mutant(1), mutant(2, 1), mutant(3)

    found = Mutation(killed=[mutant(4, 3)], survived=[inside, condition, other_condition])

    assert found.distinct_survivors == [inside, other_condition]
