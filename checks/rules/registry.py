"""Every rule. Adding one takes a module, a line here and its examples in docs/rules.md."""

from checks.rules import arguments, dense_tests

RULES = (
    arguments.UNKNOWN_KEYWORD,
    arguments.ARGUMENT_COUNT,
    dense_tests.SPARSE_ONLY_TESTS,
    dense_tests.DENSE_SIZES,
)
RULE_IDS = tuple(rule.id for rule in RULES)
