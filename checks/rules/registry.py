"""Every rule. Adding one takes a module, a line here and its tested examples."""

from checks.failures import findings
from checks.model.findings import SLOWDOWN, TEST_FAILURE
from checks.rules import (
    arguments,
    attributes,
    compression,
    dense_tests,
    disabled_tests,
    distributed,
    entry_points,
    hollow_tests,
    imports,
    keys,
    names,
    native,
    side_effects,
    sparse,
    store_arguments,
    store_types,
    syntax,
    training,
    untested,
    variables,
)

RULES = (
    syntax.SYNTAX_ERROR,
    syntax.CONFLICT_MARKER,
    names.UNDEFINED_NAME,
    imports.BAD_IMPORT,
    attributes.MISSING_ATTRIBUTE,
    attributes.PROPERTY_CALLED,
    entry_points.ENTRY_POINT,
    arguments.UNKNOWN_KEYWORD,
    arguments.ARGUMENT_COUNT,
    arguments.RESULT_COUNT,
    store_types.STORE_TYPE,
    store_arguments.STORE_ARGUMENT,
    store_arguments.UNSUPPORTED_METHOD,
    store_arguments.NONE_RESULT,
    keys.KEY_MISUSE,
    sparse.SPARSE_MISUSE,
    compression.COMPRESSION_SETTINGS,
    compression.COMPRESSION_MISUSE,
    distributed.RANK_MISMATCH,
    distributed.OPTIMIZER_MISUSE,
    training.TRAINING_MISUSE,
    training.LOST_CHANGE,
    variables.STORE_VARIABLE,
    dense_tests.SPARSE_ONLY_TESTS,
    dense_tests.DENSE_SIZES,
    untested.UNTESTED_FEATURE,
    untested.UNTESTED_CHANGE,
    disabled_tests.COMMENTED_OUT,
    disabled_tests.SKIPPED,
    disabled_tests.DELETED,
    disabled_tests.UNCALLED,
    hollow_tests.NO_ASSERTION,
    hollow_tests.SWALLOWED,
    hollow_tests.EMPTY_LOOP,
    hollow_tests.IDLE_WITHOUT_GPUS,
    side_effects.LEAKED_VARIABLE,
    side_effects.TIMED_WITHOUT_WAIT,
    native.UNHANDLED_ENUMERATOR,
    native.UNREAD_VARIABLE,
    native.UNCOMPLETED_CALLBACK,
)
# These need the tests to run, and are in `checks.coverage`.
UNCHECKED, LOST, CANNOT_FAIL = "unchecked-behaviour", "lost-behaviour", "cannot-fail"
RULE_IDS = (*(rule.id for rule in RULES), UNCHECKED, LOST, CANNOT_FAIL, SLOWDOWN)
# No setting changes these two, or those of `checks.failures`.
BAD_CONFIGURATION, GENERATED_TEST_FAILURE = "bad-configuration", "generated-test-failure"
HELP = {rule.id: rule.help for rule in RULES} | {
    UNCHECKED: "No test would notice if a kvstore behaviour that the change touches went wrong.",
    LOST: "The base's tests check a kvstore behaviour, and the head's no longer do.",
    CANNOT_FAIL: "A test passes even when kvstore gives it wrong values.",
    SLOWDOWN: "A kvstore operation is slower than at the base.",
    BAD_CONFIGURATION: "The change leaves `.kvbot.toml` invalid.",
    GENERATED_TEST_FAILURE: "A test that the bot wrote passes at the base and fails at the head.",
    TEST_FAILURE: "A test fails, and the base does not fail in that way.",
    findings.BUILD_RULE: "The change does not build, and the base does.",
}
