from checks.coverage.lines.mutation import Mutation
from checks.model.lines import Mutant, Splice, Spot


def mutant(mark, *within):
    return Mutant(
        Spot("a.py", (mark,), mark, "f", mark, within), mark, Splice("a.py", 0, 0, ""), ""
    )


def test_a_survivor_under_a_surviving_condition_is_not_said_again():
    condition, inside, under_a_checked_one = mutant(1), mutant(2, 1), mutant(4, 3)

    found = Mutation(killed=[mutant(3)], survived=[inside, condition, under_a_checked_one])

    assert found.distinct_survivors == [condition, under_a_checked_one]
