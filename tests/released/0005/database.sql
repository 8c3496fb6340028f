BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('3120f9d9-16b0-47c8-9e92-5eb1a1373b6d','1',1798717521000,1798717521000,'kvbot');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE kvbot_assignments (
	run_id VARCHAR NOT NULL, 
	queue VARCHAR NOT NULL, 
	attempt INTEGER NOT NULL, 
	starts INTEGER NOT NULL, 
	state VARCHAR NOT NULL, 
	since FLOAT NOT NULL, 
	runner VARCHAR NOT NULL, 
	brief JSON NOT NULL, 
	token VARCHAR, 
	renew_token_at FLOAT, 
	progress JSON, 
	report JSON, 
	problem TEXT NOT NULL, gpus INTEGER DEFAULT '0' NOT NULL, on_wheel BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (run_id, queue)
);
INSERT INTO "kvbot_assignments" VALUES('615cd1d210bc279b0c9f8ed0d816642e','cpu',0,1,'running',1.79871763053400659558e+09,'host-server','{"git_url": "http://127.0.0.1:42555/sample/mxnet.git", "config": "[runner]\ncores = 3\n[tests]\nstall_seconds = 300\n", "kept": [{"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 10.3, "cached": true, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 2.1, "cached": true, "cpu_seconds": 0.5, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_wrong", "outcome": "failed", "cause": "new", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_wrong.py", "line": 9, "detail": "tests/test_kvstore_wrong.py:9 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_wrong.py", 9]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 10.8, "cached": true, "cpu_seconds": 2.7, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}], "is_whole": true, "suspects": ["unit/test_kvstore_wrong"]}',NULL,NULL,'{"lines": ["Started on host-server", "[1/1] unit/test_kvstore_awaited"], "cells": {"unit/test_kvstore_awaited": null}, "phase": "cells", "shares": {"unit/test_kvstore_awaited": 11.0}}',NULL,'',0,1);
INSERT INTO "kvbot_assignments" VALUES('56d8e9dafda6114e8809b4fd00c86c75','cpu',0,1,'running',1.798717646466006279e+09,'host-server','{"git_url": "http://127.0.0.1:42555/sample/mxnet.git", "config": "[runner]\ncores = 3\n[tests]\nstall_seconds = 300\n", "kept": [], "is_whole": true, "suspects": []}',NULL,NULL,'{"lines": ["Started on host-server", "[1/4] unit/test_kvstore_wrong", "[2/4] unit/test_kvstore_awaited", "unit/test_kvstore_wrong failed; trying it again", "[3/4] unit/test_kvstore_old", "[4/4] unit/test_kvstore"], "cells": {"unit/test_kvstore_wrong": {"id": "unit/test_kvstore_wrong", "outcome": "failed", "cause": "new", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_wrong.py", "line": 9, "detail": "tests/test_kvstore_wrong.py:9 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_wrong.py", 9]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 9.0, "cached": false, "cpu_seconds": 2.8, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "unit/test_kvstore_awaited": null, "unit/test_kvstore_old": {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 2.1, "cached": true, "cpu_seconds": 0.5, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "unit/test_kvstore": {"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 10.3, "cached": true, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}}, "phase": "cells", "shares": {"unit/test_kvstore": 4.291666666666667, "unit/test_kvstore_awaited": 4.583333333333333, "unit/test_kvstore_old": 0.875, "unit/test_kvstore_wrong": 1.25}}',NULL,'',0,1);
CREATE TABLE kvbot_branches (
	repository VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	installation BIGINT, 
	used_at FLOAT NOT NULL, 
	tip VARCHAR NOT NULL, 
	moves INTEGER NOT NULL, 
	brief JSON NOT NULL, 
	lends BOOLEAN NOT NULL, 
	wants_token BOOLEAN NOT NULL, 
	token VARCHAR, 
	health JSON, 
	PRIMARY KEY (repository, name)
);
INSERT INTO "kvbot_branches" VALUES('sample/mxnet','main',7,1.79871764590101242066e+09,'0df17e94e0404ee64c3f07e038e81c4aa1bcab59',0,'{"git_url": "http://127.0.0.1:42555/sample/mxnet.git", "config": "[runner]\ncores = 3\n[tests]\nstall_seconds = 300\n", "kept": [], "is_whole": true, "suspects": []}',0,0,NULL,'{"commit": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "moves": 0, "cells": [{"result": {"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 9.3, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "red_since": "", "last_passed": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59"}, {"result": {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 8.5, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "red_since": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "last_passed": ""}], "problem": ""}');
CREATE TABLE kvbot_dismissals (
	repository VARCHAR NOT NULL, 
	rule VARCHAR NOT NULL, 
	times INTEGER NOT NULL, 
	last_run VARCHAR NOT NULL, 
	PRIMARY KEY (repository, rule)
);
INSERT INTO "kvbot_dismissals" VALUES('sample/mxnet','unknown-keyword',1,'8ba34926da62b3cfd9b78b1143c4d30a');
CREATE TABLE kvbot_heads (
	repository VARCHAR NOT NULL, 
	number BIGINT NOT NULL, 
	sha VARCHAR NOT NULL, 
	approved_by VARCHAR, 
	PRIMARY KEY (repository, number, sha)
);
INSERT INTO "kvbot_heads" VALUES('sample/mxnet',1,'4e4acfe48c35e3842101102e3660ff87ceb0b35f',NULL);
INSERT INTO "kvbot_heads" VALUES('sample/mxnet',2,'f18e50cfae425acd85daa11848470fdb474b15bc',NULL);
CREATE TABLE kvbot_inbox (
	sequence INTEGER NOT NULL, 
	delivery VARCHAR NOT NULL, 
	event JSON NOT NULL, 
	PRIMARY KEY (sequence)
);
CREATE TABLE kvbot_intermittent (
	repository VARCHAR NOT NULL, 
	cell VARCHAR NOT NULL, 
	test VARCHAR NOT NULL, 
	times INTEGER NOT NULL, 
	last_run VARCHAR NOT NULL, 
	PRIMARY KEY (repository, cell, test)
);
CREATE TABLE kvbot_logs (
	id INTEGER NOT NULL, 
	run_id VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	runner VARCHAR NOT NULL, 
	cell VARCHAR NOT NULL, 
	sha VARCHAR NOT NULL, 
	outcome VARCHAR NOT NULL, 
	roles JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "kvbot_logs" VALUES(1,'8ba34926da62b3cfd9b78b1143c4d30a',1.79871755380398631093e+09,'host-server','unit/test_kvstore','4e4acfe48c35e3842101102e3660ff87ceb0b35f','passed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore.py .\n\n============================== 1 passed in 0.07s ===============================\n", "stack": "", "rank": null, "has_failed": false}]');
INSERT INTO "kvbot_logs" VALUES(2,'8ba34926da62b3cfd9b78b1143c4d30a',1.79871755438201570516e+09,'host-server','unit/test_kvstore_wrong','4e4acfe48c35e3842101102e3660ff87ceb0b35f','failed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore_wrong.py F\n\n=================================== FAILURES ===================================\n__________________________________ test_pull ___________________________________\ntests/test_kvstore_wrong.py:9: in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nE   assert [1.0, 1.0] == [2, 2]\nE     \nE     At index 0 diff: 1.0 != 2\nE     Use -v to get more diff\n=========================== short test summary info ============================\nFAILED tests/test_kvstore_wrong.py::test_pull - assert [1.0, 1.0] == [2, 2]\n============================== 1 failed in 0.36s ===============================\n", "stack": "", "rank": null, "has_failed": false}]');
INSERT INTO "kvbot_logs" VALUES(3,'8ba34926da62b3cfd9b78b1143c4d30a',1.79871755447901773448e+09,'host-server','unit/test_kvstore_awaited','4e4acfe48c35e3842101102e3660ff87ceb0b35f','passed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore_awaited.py .\n\n============================== 1 passed in 0.85s ===============================\n", "stack": "", "rank": null, "has_failed": false}]');
INSERT INTO "kvbot_logs" VALUES(4,'8ba34926da62b3cfd9b78b1143c4d30a',1.79871755705301308633e+09,'host-server','unit/test_kvstore_old','4e4acfe48c35e3842101102e3660ff87ceb0b35f','failed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore_old.py F\n\n=================================== FAILURES ===================================\n__________________________________ test_pull ___________________________________\ntests/test_kvstore_old.py:8: in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nE   assert [1.0, 1.0] == [2, 2]\nE     \nE     At index 0 diff: 1.0 != 2\nE     Use -v to get more diff\n=========================== short test summary info ============================\nFAILED tests/test_kvstore_old.py::test_pull - assert [1.0, 1.0] == [2, 2]\n============================== 1 failed in 0.30s ===============================\n", "stack": "", "rank": null, "has_failed": false}]');
INSERT INTO "kvbot_logs" VALUES(5,'8ba34926da62b3cfd9b78b1143c4d30a',1.7987175632640032768e+09,'host-server','unit/test_kvstore','0df17e94e0404ee64c3f07e038e81c4aa1bcab59','passed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore.py .\n\n============================== 1 passed in 0.09s ===============================\n", "stack": "", "rank": null, "has_failed": false}]');
INSERT INTO "kvbot_logs" VALUES(6,'8ba34926da62b3cfd9b78b1143c4d30a',1.79871756537901902198e+09,'host-server','unit/test_kvstore_wrong','4e4acfe48c35e3842101102e3660ff87ceb0b35f','failed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore_wrong.py F\n\n=================================== FAILURES ===================================\n__________________________________ test_pull ___________________________________\ntests/test_kvstore_wrong.py:9: in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nE   assert [1.0, 1.0] == [2, 2]\nE     \nE     At index 0 diff: 1.0 != 2\nE     Use -v to get more diff\n=============================== warnings summary ===============================\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37: DeprecationWarning: `np.bool` is a deprecated alias for the builtin `bool`. To silence this warning, use `bool` by itself. Doing this will not modify any behavior and is safe. If you specifically wanted the numpy scalar type, use `np.bool_` here.\n  Deprecated in NumPy 1.20; for more details and guidance: https://numpy.org/devdocs/release/1.20.0-notes.html#deprecations\n    bool = onp.bool\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143: DeprecationWarning: In accordance with NEP 32, the function mirr was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    mirr = onp.mirr\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160: DeprecationWarning: In accordance with NEP 32, the function npv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    npv = onp.npv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164: DeprecationWarning: In accordance with NEP 32, the function pmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pmt = onp.pmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173: DeprecationWarning: In accordance with NEP 32, the function ppmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    ppmt = onp.ppmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176: DeprecationWarning: In accordance with NEP 32, the function pv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pv = onp.pv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177: DeprecationWarning: In accordance with NEP 32, the function rate was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    rate = onp.rate\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47: DeprecationWarning: The distutils package is deprecated and slated for removal in Python 3.12. Use setuptools or check PEP 632 for potential alternatives\n    from distutils.version import LooseVersion\n\n-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html\n=========================== short test summary info ============================\nFAILED tests/test_kvstore_wrong.py::test_pull - assert [1.0, 1.0] == [2, 2]\n======================== 1 failed, 8 warnings in 7.80s =========================\n", "stack": "", "rank": null, "has_failed": false}]');
INSERT INTO "kvbot_logs" VALUES(7,'8ba34926da62b3cfd9b78b1143c4d30a',1.7987175653840079307e+09,'host-server','unit/test_kvstore_old','0df17e94e0404ee64c3f07e038e81c4aa1bcab59','failed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore_old.py F\n\n=================================== FAILURES ===================================\n__________________________________ test_pull ___________________________________\ntests/test_kvstore_old.py:8: in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nE   assert [1.0, 1.0] == [2, 2]\nE     \nE     At index 0 diff: 1.0 != 2\nE     Use -v to get more diff\n=========================== short test summary info ============================\nFAILED tests/test_kvstore_old.py::test_pull - assert [1.0, 1.0] == [2, 2]\n============================== 1 failed in 0.27s ===============================\n", "stack": "", "rank": null, "has_failed": false}]');
INSERT INTO "kvbot_logs" VALUES(8,'56d8e9dafda6114e8809b4fd00c86c75',1.7987176590300097466e+09,'host-server','unit/test_kvstore_wrong','f18e50cfae425acd85daa11848470fdb474b15bc','failed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore_wrong.py F\n\n=================================== FAILURES ===================================\n__________________________________ test_pull ___________________________________\ntests/test_kvstore_wrong.py:9: in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nE   assert [1.0, 1.0] == [2, 2]\nE     \nE     At index 0 diff: 1.0 != 2\nE     Use -v to get more diff\n=========================== short test summary info ============================\nFAILED tests/test_kvstore_wrong.py::test_pull - assert [1.0, 1.0] == [2, 2]\n============================== 1 failed in 0.35s ===============================\n", "stack": "", "rank": null, "has_failed": false}]');
INSERT INTO "kvbot_logs" VALUES(9,'56d8e9dafda6114e8809b4fd00c86c75',1.7987176698050067425e+09,'host-server','unit/test_kvstore_wrong','f18e50cfae425acd85daa11848470fdb474b15bc','failed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore_wrong.py F\n\n=================================== FAILURES ===================================\n__________________________________ test_pull ___________________________________\ntests/test_kvstore_wrong.py:9: in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nE   assert [1.0, 1.0] == [2, 2]\nE     \nE     At index 0 diff: 1.0 != 2\nE     Use -v to get more diff\n=============================== warnings summary ===============================\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37: DeprecationWarning: `np.bool` is a deprecated alias for the builtin `bool`. To silence this warning, use `bool` by itself. Doing this will not modify any behavior and is safe. If you specifically wanted the numpy scalar type, use `np.bool_` here.\n  Deprecated in NumPy 1.20; for more details and guidance: https://numpy.org/devdocs/release/1.20.0-notes.html#deprecations\n    bool = onp.bool\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143: DeprecationWarning: In accordance with NEP 32, the function mirr was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    mirr = onp.mirr\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160: DeprecationWarning: In accordance with NEP 32, the function npv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    npv = onp.npv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164: DeprecationWarning: In accordance with NEP 32, the function pmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pmt = onp.pmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173: DeprecationWarning: In accordance with NEP 32, the function ppmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    ppmt = onp.ppmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176: DeprecationWarning: In accordance with NEP 32, the function pv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pv = onp.pv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177: DeprecationWarning: In accordance with NEP 32, the function rate was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    rate = onp.rate\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47: DeprecationWarning: The distutils package is deprecated and slated for removal in Python 3.12. Use setuptools or check PEP 632 for potential alternatives\n    from distutils.version import LooseVersion\n\n-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html\n=========================== short test summary info ============================\nFAILED tests/test_kvstore_wrong.py::test_pull - assert [1.0, 1.0] == [2, 2]\n======================== 1 failed, 8 warnings in 7.94s =========================\n", "stack": "", "rank": null, "has_failed": false}]');
CREATE TABLE kvbot_offers (
	run_id VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	place INTEGER NOT NULL, 
	since FLOAT NOT NULL, 
	sha VARCHAR NOT NULL, 
	cell JSON NOT NULL, 
	holder VARCHAR NOT NULL, 
	work JSON, 
	PRIMARY KEY (run_id, "key")
);
CREATE TABLE kvbot_quarantine (
	repository VARCHAR NOT NULL, 
	entry VARCHAR NOT NULL, 
	times INTEGER NOT NULL, 
	last_run VARCHAR NOT NULL, 
	PRIMARY KEY (repository, entry)
);
CREATE TABLE kvbot_runners (
	id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	queue VARCHAR NOT NULL, 
	gpus INTEGER NOT NULL, 
	is_draining BOOLEAN NOT NULL, 
	seen_at FLOAT NOT NULL, wheel_gpus INTEGER, shortage TEXT DEFAULT '' NOT NULL, fault TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "kvbot_runners" VALUES('server','host-server','cpu',0,0,1.79871767143400621414e+09,NULL,'','');
CREATE TABLE kvbot_runs (
	sequence INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	delivery VARCHAR NOT NULL, 
	created_at FLOAT NOT NULL, 
	repository VARCHAR NOT NULL, 
	number BIGINT NOT NULL, 
	head VARCHAR NOT NULL, 
	pull JSON NOT NULL, 
	installation BIGINT, 
	may_run_code BOOLEAN NOT NULL, 
	rerun JSON, 
	stage VARCHAR NOT NULL, 
	problem TEXT NOT NULL, 
	target VARCHAR NOT NULL, 
	report JSON, 
	gpu_check BOOLEAN NOT NULL, 
	max_inline INTEGER NOT NULL, 
	version INTEGER NOT NULL, 
	publish_attempts INTEGER NOT NULL, 
	publish_at FLOAT, 
	sent JSON NOT NULL, is_dry BOOLEAN DEFAULT 0 NOT NULL, rulings JSON, verdict VARCHAR, standings JSON, 
	PRIMARY KEY (sequence), 
	UNIQUE (id), 
	UNIQUE (delivery)
);
INSERT INTO "kvbot_runs" VALUES(1,'8ba34926da62b3cfd9b78b1143c4d30a','9d9fd8d4-5f87-48f1-91c7-9ed70ac3a5c9',1.79871752375974726673e+09,'sample/mxnet',1,'4e4acfe48c35e3842101102e3660ff87ceb0b35f','{"repository": "sample/mxnet", "number": 1, "head": "4e4acfe48c35e3842101102e3660ff87ceb0b35f", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:42555/sample/mxnet/pull/1", "title": "A change", "is_merge_group": false}',7,1,'null','done','','0df17e94e0404ee64c3f07e038e81c4aa1bcab59','{"schema": 1, "base": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "head": "4e4acfe48c35e3842101102e3660ff87ceb0b35f", "verdict": "failed", "findings": [{"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 5, "message": "`push` has no argument `first`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|first|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}, {"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 6, "message": "`push` has no argument `second`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|second|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}, {"rule": "test-failure", "category": "failure", "level": "error", "path": "tests/test_kvstore_wrong.py", "line": 9, "message": "`test_pull` fails in `unit/test_kvstore_wrong` (seed 1). `AssertionError: assert [1.0, 1.0] == [2, 2]` at `assert out.asnumpy().tolist() == [2, 2]`. It failed again when retried, and the base does not fail this way. Reproduce it with `kvbot review --base 0df17e94e040 --head 4e4acfe48c35 --only unit/test_kvstore_wrong --seed 1 --no-cache`.", "patch": null, "identity": "in test_pull", "detail": "tests/test_kvstore_wrong.py:9 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "in_diff": true, "replacement": null, "evidence": "measured", "replaces": "", "test": null, "is_fact": false, "aliases": ["c6cce99655ccce95ff43"], "failure": null, "is_dismissed": false}], "cells": [{"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 10.3, "cached": false, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_awaited", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore_awaited.py", "failures": [], "seconds": 11.0, "cached": false, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 2.1, "cached": false, "cpu_seconds": 0.5, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_wrong", "outcome": "failed", "cause": "new", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_wrong.py", "line": 9, "detail": "tests/test_kvstore_wrong.py:9 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_wrong.py", 9]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 10.8, "cached": false, "cpu_seconds": 2.7, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}], "gaps": [], "notes": ["Runtime: MXNet''s 1.9.1 wheel."], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_awaited", "selected": true, "reason": "its file changed"}, {"id": "unit/test_kvstore_old", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_wrong", "selected": true, "reason": "its file changed"}], "coverage": null, "static_gaps": [], "is_indirect": false, "untested": [], "merge": "", "on_wheel": true, "quarantine": [], "unbuilt": [], "leaves_out_edits": false, "expected_seconds": 0}',1,20,7,0,NULL,'{"comments": "done 2", "checks": "{}", "review": "posted", "late": "3acc4f7929bea64735ca"}',0,'[{"verb": "dismiss", "subject": "e98b276765590adea7b7", "user": "maintainer", "reason": "Our fork takes it", "comment_id": 9, "rule": "unknown-keyword", "level": "error"}, {"verb": "override", "subject": "kvstore/review", "user": "maintainer", "reason": "Known", "comment_id": 12, "rule": "", "level": "error"}]','failed','{"cpu": {"place": 0, "phase": "cells", "done": 1, "total": 4, "seconds_left": 3.0, "failing": []}}');
INSERT INTO "kvbot_runs" VALUES(2,'615cd1d210bc279b0c9f8ed0d816642e','79813bb8-8288-44b5-a15e-b30181734ba0',1.79871762072766590116e+09,'sample/mxnet',1,'4e4acfe48c35e3842101102e3660ff87ceb0b35f','{"repository": "sample/mxnet", "number": 1, "head": "4e4acfe48c35e3842101102e3660ff87ceb0b35f", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:42555/sample/mxnet/pull/1", "title": "A change", "is_merge_group": false}',7,1,'{"sha": null, "failed_only": false, "globs": ["unit/test_kvstore_awaited"], "problem": null, "comment_id": 15}','testing','','0df17e94e0404ee64c3f07e038e81c4aa1bcab59','{"schema": 1, "base": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "head": "4e4acfe48c35e3842101102e3660ff87ceb0b35f", "verdict": "failed", "findings": [{"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 5, "message": "`push` has no argument `first`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|first|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}, {"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 6, "message": "`push` has no argument `second`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|second|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_awaited", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_awaited.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_old", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_old.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_wrong", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_awaited", "selected": true, "reason": "its file changed"}, {"id": "unit/test_kvstore_old", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_wrong", "selected": true, "reason": "its file changed"}], "coverage": null, "static_gaps": [], "is_indirect": false, "untested": [], "merge": "", "on_wheel": true, "quarantine": [], "unbuilt": [], "leaves_out_edits": false, "expected_seconds": 0}',1,20,3,0,NULL,'{"comments": "testing 2", "checks": "{}"}',0,'[{"verb": "dismiss", "subject": "e98b276765590adea7b7", "user": "maintainer", "reason": "Our fork takes it", "comment_id": 9, "rule": "unknown-keyword", "level": "error"}, {"verb": "override", "subject": "kvstore/review", "user": "maintainer", "reason": "Known", "comment_id": 12, "rule": "", "level": "error"}]',NULL,'{"cpu": {"place": 0, "phase": "cells", "done": 0, "total": 1, "seconds_left": 11.0, "failing": []}}');
INSERT INTO "kvbot_runs" VALUES(3,'56d8e9dafda6114e8809b4fd00c86c75','d033e0e1-34f5-468b-848b-769297039684',1.79871763887528038025e+09,'sample/mxnet',2,'f18e50cfae425acd85daa11848470fdb474b15bc','{"repository": "sample/mxnet", "number": 2, "head": "f18e50cfae425acd85daa11848470fdb474b15bc", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:42555/sample/mxnet/pull/2", "title": "A change", "is_merge_group": false}',7,1,'null','testing','','0df17e94e0404ee64c3f07e038e81c4aa1bcab59','{"schema": 1, "base": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "head": "f18e50cfae425acd85daa11848470fdb474b15bc", "verdict": "failed", "findings": [{"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 5, "message": "`push` has no argument `first`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|first|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}, {"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 6, "message": "`push` has no argument `second`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|second|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_awaited", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_awaited.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_old", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_old.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_wrong", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_awaited", "selected": true, "reason": "its file changed"}, {"id": "unit/test_kvstore_old", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_wrong", "selected": true, "reason": "its file changed"}], "coverage": null, "static_gaps": [], "is_indirect": false, "untested": [], "merge": "", "on_wheel": true, "quarantine": [], "unbuilt": [], "leaves_out_edits": false, "expected_seconds": 0}',1,20,4,0,NULL,'{"comments": "testing 0", "checks": "{\"kvstore/review\": [[20], \"failure\", \"2 errors\"], \"kvstore/tests\": [[21], null, \"Failing: test_pull. 1 of 4 cells done, about 10 seconds left\"], \"kvstore/gpu\": [[25], \"skipped\", \"The change needs none of these cells\"]}", "review": "posted"}',0,'[]',NULL,'{"cpu": {"place": 0, "phase": "cells", "done": 1, "total": 4, "seconds_left": 9.75, "failing": [["unit/test_kvstore_wrong", "test_pull"]]}}');
CREATE TABLE kvbot_schema (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT kvbot_schema_pkc PRIMARY KEY (version_num)
);
INSERT INTO "kvbot_schema" VALUES('0005');
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('delivery-0-9d9fd8d4-5f87-48f1-91c7-9ed70ac3a5c9',1,'handle','gAROLg==',NULL,NULL,1798717522817,1798717523794,'py_pickle','kvbot',1798717523000);
INSERT INTO "operation_outputs" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-1-0',1,'work','gAROLg==',NULL,NULL,1798717524256,1798717525156,'py_pickle','kvbot',1798717525000);
INSERT INTO "operation_outputs" VALUES('review-8ba34926da62b3cfd9b78b1143c4d30a',1,'work','gAROLg==',NULL,NULL,1798717524416,1798717539388,'py_pickle','kvbot',1798717539000);
INSERT INTO "operation_outputs" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-2-0',1,'work','gAROLg==',NULL,NULL,1798717539980,1798717541055,'py_pickle','kvbot',1798717541000);
INSERT INTO "operation_outputs" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-3-0',1,'work','gAROLg==',NULL,NULL,1798717546088,1798717546665,'py_pickle','kvbot',1798717546000);
INSERT INTO "operation_outputs" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-4-0',1,'work','gAROLg==',NULL,NULL,1798717561949,1798717562272,'py_pickle','kvbot',1798717562000);
INSERT INTO "operation_outputs" VALUES('test-8ba34926da62b3cfd9b78b1143c4d30a-cpu-0',1,'work','gAROLg==',NULL,NULL,1798717540048,1798717565920,'py_pickle','kvbot',1798717565000);
INSERT INTO "operation_outputs" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-5-0',1,'work','gAROLg==',NULL,NULL,1798717566302,1798717567243,'py_pickle','kvbot',1798717567000);
INSERT INTO "operation_outputs" VALUES('delivery-0-82aab01b-c9cb-47f9-a484-dc2377004dbd',1,'handle','gAROLg==',NULL,NULL,1798717567552,1798717567661,'py_pickle','kvbot',1798717567000);
INSERT INTO "operation_outputs" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-6-0',1,'work','gAROLg==',NULL,NULL,1798717567820,1798717567988,'py_pickle','kvbot',1798717567000);
INSERT INTO "operation_outputs" VALUES('delivery-0-69937b14-6a61-40cd-94df-37ca15520f25',1,'handle','gAROLg==',NULL,NULL,1798717568636,1798717568743,'py_pickle','kvbot',1798717568000);
INSERT INTO "operation_outputs" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-7-0',1,'work','gAROLg==',NULL,NULL,1798717569224,1798717570234,'py_pickle','kvbot',1798717570000);
INSERT INTO "operation_outputs" VALUES('delivery-0-79813bb8-8288-44b5-a15e-b30181734ba0',1,'handle','gAROLg==',NULL,NULL,1798717620499,1798717621006,'py_pickle','kvbot',1798717621000);
INSERT INTO "operation_outputs" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-1-0',1,'work','gAROLg==',NULL,NULL,1798717621582,1798717623079,'py_pickle','kvbot',1798717623000);
INSERT INTO "operation_outputs" VALUES('review-615cd1d210bc279b0c9f8ed0d816642e',1,'work','gAROLg==',NULL,NULL,1798717621478,1798717629965,'py_pickle','kvbot',1798717629000);
INSERT INTO "operation_outputs" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-2-0',1,'work','gAROLg==',NULL,NULL,1798717630488,1798717631138,'py_pickle','kvbot',1798717631000);
INSERT INTO "operation_outputs" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-3-0',1,'work','gAROLg==',NULL,NULL,1798717637350,1798717638260,'py_pickle','kvbot',1798717638000);
INSERT INTO "operation_outputs" VALUES('delivery-0-d033e0e1-34f5-468b-848b-769297039684',1,'handle','gAROLg==',NULL,NULL,1798717638752,1798717638949,'py_pickle','kvbot',1798717638000);
INSERT INTO "operation_outputs" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-1-0',1,'work','gAROLg==',NULL,NULL,1798717639424,1798717639694,'py_pickle','kvbot',1798717639000);
INSERT INTO "operation_outputs" VALUES('review-56d8e9dafda6114e8809b4fd00c86c75',1,'work','gAROLg==',NULL,NULL,1798717639341,1798717645721,'py_pickle','kvbot',1798717645000);
INSERT INTO "operation_outputs" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-2-0',1,'work','gAROLg==',NULL,NULL,1798717646372,1798717647645,'py_pickle','kvbot',1798717647000);
INSERT INTO "operation_outputs" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-3-0',1,'work','gAROLg==',NULL,NULL,1798717652706,1798717653360,'py_pickle','kvbot',1798717653000);
INSERT INTO "operation_outputs" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-4-0',1,'work','gAROLg==',NULL,NULL,1798717670668,1798717670894,'py_pickle','kvbot',1798717670000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('2F39BDBED46610E1CC71F7C11FDC8C64','deliveries',NULL,4,NULL,NULL,1,1,0.2,1798717521000,1798717521589,'kvbot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('35BED615EA5C10A66A26D7C97241519A','publish',NULL,2,NULL,NULL,1,1,0.2,1798717521000,1798717521694,'kvbot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('328C6DF9CE4B0D9FD98F993D6F1E5728','review',NULL,2,NULL,NULL,1,1,0.2,1798717521000,1798717521753,'kvbot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('068A0FDC94F0E5C0BB481F565924E04F','cpu-of-server',NULL,8,NULL,NULL,1,0,0.2,1798717521000,1798717521797,'kvbot',NULL,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('delivery-0-9d9fd8d4-5f87-48f1-91c7-9ed70ac3a5c9','{"namedArgs":{},"positionalArgs":["9d9fd8d4-5f87-48f1-91c7-9ed70ac3a5c9",{"repository":"sample/mxnet","installation":7,"action":"opened","number":1,"pull":{"repository":"sample/mxnet","number":1,"head":"4e4acfe48c35e3842101102e3660ff87ceb0b35f","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:42555/sample/mxnet/pull/1","title":"A change","is_merge_group":false},"rerun":null,"user":"","comment_id":null,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":null,"is_inline":false,"thread":null},0]}',1798717522000);
INSERT INTO "workflow_input" VALUES('review-8ba34926da62b3cfd9b78b1143c4d30a','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a"]}',1798717523000);
INSERT INTO "workflow_input" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-1-0','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a"]}',1798717524000);
INSERT INTO "workflow_input" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-2-0','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a"]}',1798717539000);
INSERT INTO "workflow_input" VALUES('test-8ba34926da62b3cfd9b78b1143c4d30a-cpu-0','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a","cpu",0]}',1798717539000);
INSERT INTO "workflow_input" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-3-0','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a"]}',1798717545000);
INSERT INTO "workflow_input" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-4-0','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a"]}',1798717560000);
INSERT INTO "workflow_input" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-5-0','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a"]}',1798717566000);
INSERT INTO "workflow_input" VALUES('delivery-0-82aab01b-c9cb-47f9-a484-dc2377004dbd','{"namedArgs":{},"positionalArgs":["82aab01b-c9cb-47f9-a484-dc2377004dbd",{"repository":"sample/mxnet","installation":7,"action":"created","number":1,"pull":null,"rerun":null,"user":"maintainer","comment_id":9,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":{"verb":"dismiss","subject":"","sha":"","reason":"Our fork takes it","problem":""},"is_inline":true,"thread":3},0]}',1798717567000);
INSERT INTO "workflow_input" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-6-0','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a"]}',1798717567000);
INSERT INTO "workflow_input" VALUES('delivery-0-69937b14-6a61-40cd-94df-37ca15520f25','{"namedArgs":{},"positionalArgs":["69937b14-6a61-40cd-94df-37ca15520f25",{"repository":"sample/mxnet","installation":7,"action":"created","number":1,"pull":null,"rerun":null,"user":"maintainer","comment_id":12,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":{"verb":"override","subject":"kvstore/review","sha":"4e4acfe48c35e3842101102e3660ff87ceb0b35f","reason":"Known","problem":""},"is_inline":false,"thread":null},0]}',1798717568000);
INSERT INTO "workflow_input" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-7-0','{"namedArgs":{},"positionalArgs":["8ba34926da62b3cfd9b78b1143c4d30a"]}',1798717568000);
INSERT INTO "workflow_input" VALUES('delivery-0-79813bb8-8288-44b5-a15e-b30181734ba0','{"namedArgs":{},"positionalArgs":["79813bb8-8288-44b5-a15e-b30181734ba0",{"repository":"sample/mxnet","installation":7,"action":"created","number":1,"pull":null,"rerun":{"sha":null,"failed_only":false,"globs":["unit/test_kvstore_awaited"],"problem":null,"comment_id":null},"user":"maintainer","comment_id":15,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":null,"is_inline":false,"thread":null},0]}',1798717620000);
INSERT INTO "workflow_input" VALUES('review-615cd1d210bc279b0c9f8ed0d816642e','{"namedArgs":{},"positionalArgs":["615cd1d210bc279b0c9f8ed0d816642e"]}',1798717621000);
INSERT INTO "workflow_input" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-1-0','{"namedArgs":{},"positionalArgs":["615cd1d210bc279b0c9f8ed0d816642e"]}',1798717621000);
INSERT INTO "workflow_input" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-2-0','{"namedArgs":{},"positionalArgs":["615cd1d210bc279b0c9f8ed0d816642e"]}',1798717630000);
INSERT INTO "workflow_input" VALUES('test-615cd1d210bc279b0c9f8ed0d816642e-cpu-0','{"namedArgs":{},"positionalArgs":["615cd1d210bc279b0c9f8ed0d816642e","cpu",0]}',1798717630000);
INSERT INTO "workflow_input" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-3-0','{"namedArgs":{},"positionalArgs":["615cd1d210bc279b0c9f8ed0d816642e"]}',1798717636000);
INSERT INTO "workflow_input" VALUES('delivery-0-d033e0e1-34f5-468b-848b-769297039684','{"namedArgs":{},"positionalArgs":["d033e0e1-34f5-468b-848b-769297039684",{"repository":"sample/mxnet","installation":7,"action":"opened","number":2,"pull":{"repository":"sample/mxnet","number":2,"head":"f18e50cfae425acd85daa11848470fdb474b15bc","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:42555/sample/mxnet/pull/2","title":"A change","is_merge_group":false},"rerun":null,"user":"","comment_id":null,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":null,"is_inline":false,"thread":null},0]}',1798717638000);
INSERT INTO "workflow_input" VALUES('review-56d8e9dafda6114e8809b4fd00c86c75','{"namedArgs":{},"positionalArgs":["56d8e9dafda6114e8809b4fd00c86c75"]}',1798717639000);
INSERT INTO "workflow_input" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-1-0','{"namedArgs":{},"positionalArgs":["56d8e9dafda6114e8809b4fd00c86c75"]}',1798717639000);
INSERT INTO "workflow_input" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-2-0','{"namedArgs":{},"positionalArgs":["56d8e9dafda6114e8809b4fd00c86c75"]}',1798717645000);
INSERT INTO "workflow_input" VALUES('test-56d8e9dafda6114e8809b4fd00c86c75-cpu-0','{"namedArgs":{},"positionalArgs":["56d8e9dafda6114e8809b4fd00c86c75","cpu",0]}',1798717646000);
INSERT INTO "workflow_input" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-3-0','{"namedArgs":{},"positionalArgs":["56d8e9dafda6114e8809b4fd00c86c75"]}',1798717651000);
INSERT INTO "workflow_input" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-4-0','{"namedArgs":{},"positionalArgs":["56d8e9dafda6114e8809b4fd00c86c75"]}',1798717670000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('delivery-0-9d9fd8d4-5f87-48f1-91c7-9ed70ac3a5c9','null',NULL,1798717523000);
INSERT INTO "workflow_output" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-1-0','null',NULL,1798717525000);
INSERT INTO "workflow_output" VALUES('review-8ba34926da62b3cfd9b78b1143c4d30a','null',NULL,1798717539000);
INSERT INTO "workflow_output" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-2-0','null',NULL,1798717541000);
INSERT INTO "workflow_output" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-3-0','null',NULL,1798717546000);
INSERT INTO "workflow_output" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-4-0','null',NULL,1798717562000);
INSERT INTO "workflow_output" VALUES('test-8ba34926da62b3cfd9b78b1143c4d30a-cpu-0','null',NULL,1798717565000);
INSERT INTO "workflow_output" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-5-0','null',NULL,1798717567000);
INSERT INTO "workflow_output" VALUES('delivery-0-82aab01b-c9cb-47f9-a484-dc2377004dbd','null',NULL,1798717567000);
INSERT INTO "workflow_output" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-6-0','null',NULL,1798717568000);
INSERT INTO "workflow_output" VALUES('delivery-0-69937b14-6a61-40cd-94df-37ca15520f25','null',NULL,1798717568000);
INSERT INTO "workflow_output" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-7-0','null',NULL,1798717570000);
INSERT INTO "workflow_output" VALUES('delivery-0-79813bb8-8288-44b5-a15e-b30181734ba0','null',NULL,1798717621000);
INSERT INTO "workflow_output" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-1-0','null',NULL,1798717623000);
INSERT INTO "workflow_output" VALUES('review-615cd1d210bc279b0c9f8ed0d816642e','null',NULL,1798717629000);
INSERT INTO "workflow_output" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-2-0','null',NULL,1798717631000);
INSERT INTO "workflow_output" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-3-0','null',NULL,1798717638000);
INSERT INTO "workflow_output" VALUES('delivery-0-d033e0e1-34f5-468b-848b-769297039684','null',NULL,1798717639000);
INSERT INTO "workflow_output" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-1-0','null',NULL,1798717639000);
INSERT INTO "workflow_output" VALUES('review-56d8e9dafda6114e8809b4fd00c86c75','null',NULL,1798717645000);
INSERT INTO "workflow_output" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-2-0','null',NULL,1798717647000);
INSERT INTO "workflow_output" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-3-0','null',NULL,1798717653000);
INSERT INTO "workflow_output" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-4-0','null',NULL,1798717670000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-9d9fd8d4-5f87-48f1-91c7-9ed70ac3a5c9','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717522000,1798717523000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798717522000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717523000,'null',NULL,NULL,0,'kvbot','582dbbfd-b897-40de-9bc5-22ffc6d2e9c4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('review-8ba34926da62b3cfd9b78b1143c4d30a','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717523000,1798717539000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798717524000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717539000,'null',NULL,NULL,0,'kvbot','39934f87-cc59-42b3-98ca-1b7c27f22a16',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717524000,1798717525000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717524000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717525000,'null',NULL,NULL,0,'kvbot','0a8fb86f-5ddc-4008-89da-b390bc744799',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717539000,1798717541000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717539000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717541000,'null',NULL,NULL,0,'kvbot','cfd4decd-a266-4f50-aeb9-1fc5dacfd191',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('test-8ba34926da62b3cfd9b78b1143c4d30a-cpu-0','SUCCESS','test',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717539000,1798717565000,'1','',NULL,NULL,1,'cpu-of-server',NULL,NULL,NULL,1798717540000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798717565000,'null',NULL,NULL,0,'kvbot','67daec7f-f93b-4400-b490-15ecb6365ffd',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-3-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717545000,1798717546000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717546000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717546000,'null',NULL,NULL,0,'kvbot','3877903d-49a5-482a-b640-296d31d8f7e9',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-4-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717560000,1798717562000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717561000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717562000,'null',NULL,NULL,0,'kvbot','acb2afbf-9429-4fe3-a5a5-c8699380120f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-5-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717566000,1798717567000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717566000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717567000,'null',NULL,NULL,0,'kvbot','c2fca84e-cf19-4c56-9402-fef8086b3c8f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-82aab01b-c9cb-47f9-a484-dc2377004dbd','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717567000,1798717567000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798717567000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717567000,'null',NULL,NULL,0,'kvbot','20f9abe0-b2f1-4b30-8419-b3aefddd2038',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-6-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717567000,1798717568000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717567000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717568000,'null',NULL,NULL,0,'kvbot','0a43e13d-468d-47f6-95aa-2e4b9395ff2d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-69937b14-6a61-40cd-94df-37ca15520f25','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717568000,1798717568000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798717568000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717568000,'null',NULL,NULL,0,'kvbot','bf38b4c6-c367-49c3-9bfb-4a0ef7269430',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-8ba34926da62b3cfd9b78b1143c4d30a-7-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717568000,1798717570000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717569000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717570000,'null',NULL,NULL,0,'kvbot','c99a9fc8-e838-4b1a-88a1-693dadb45ba4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-79813bb8-8288-44b5-a15e-b30181734ba0','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717620000,1798717621000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798717620000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717621000,'null',NULL,NULL,0,'kvbot','e2156e3f-9c87-4052-906c-69b56c10f9e5',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('review-615cd1d210bc279b0c9f8ed0d816642e','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717621000,1798717629000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798717621000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717629000,'null',NULL,NULL,0,'kvbot','e45b2b39-1183-4e90-bddf-cf1a92e52b92',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717621000,1798717623000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717621000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717623000,'null',NULL,NULL,0,'kvbot','2980fe2c-3198-45c7-a852-b47adc390f2a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717630000,1798717631000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717630000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717631000,'null',NULL,NULL,0,'kvbot','c7b6c26c-23a2-433b-9c9c-ae8bcde229dd',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('test-615cd1d210bc279b0c9f8ed0d816642e-cpu-0','PENDING','test',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717630000,1798717630000,'1','',NULL,NULL,1,'cpu-of-server',NULL,NULL,NULL,1798717630000,NULL,0,NULL,NULL,'64fef5b3-13ce-4c39-883d-888a55cddd34',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'kvbot','231377c8-1bb9-4ae2-b256-09ca4cb8a2cf',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-615cd1d210bc279b0c9f8ed0d816642e-3-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717636000,1798717638000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717637000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717638000,'null',NULL,NULL,0,'kvbot','86c90caf-6791-49d0-873b-f6cf508ebcc7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-d033e0e1-34f5-468b-848b-769297039684','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717638000,1798717639000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798717638000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717639000,'null',NULL,NULL,0,'kvbot','b6899516-993f-4296-a74f-7a9e2c51de7b',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('review-56d8e9dafda6114e8809b4fd00c86c75','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717639000,1798717645000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798717639000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717645000,'null',NULL,NULL,0,'kvbot','3e1bcab2-6d8c-4b35-ac40-f019eba35d50',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717639000,1798717639000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717639000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717639000,'null',NULL,NULL,0,'kvbot','faa7ea31-4aab-439d-a081-c33d41b73361',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717645000,1798717647000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717646000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717647000,'null',NULL,NULL,0,'kvbot','f4de4ff6-3eea-4b14-91bc-7dbc289bed82',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('test-56d8e9dafda6114e8809b4fd00c86c75-cpu-0','PENDING','test',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717646000,1798717646000,'1','',NULL,NULL,1,'cpu-of-server',NULL,NULL,NULL,1798717646000,NULL,0,NULL,NULL,'29f39094-00ac-4620-acfe-0f820c6043d9',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'kvbot','75d976c3-06fb-4f19-9cdd-2d7f220478a4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-3-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717651000,1798717653000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717652000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717653000,'null',NULL,NULL,0,'kvbot','980410bd-67d3-4b10-ace4-30544e0b1f4f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-56d8e9dafda6114e8809b4fd00c86c75-4-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798717670000,1798717670000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798717670000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798717670000,'null',NULL,NULL,0,'kvbot','74a1ea42-acc0-4601-8dd0-6d0b9036a784',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_kvbot_runs_head ON kvbot_runs (head);
CREATE INDEX ix_kvbot_runs_publish_at ON kvbot_runs (publish_at);
CREATE INDEX ix_kvbot_runs_stage ON kvbot_runs (stage);
CREATE INDEX ix_kvbot_runs_pull ON kvbot_runs (repository, number);
CREATE INDEX ix_kvbot_logs_created_at ON kvbot_logs (created_at);
CREATE INDEX ix_kvbot_logs_run_id ON kvbot_logs (run_id);
CREATE INDEX ix_kvbot_intermittent_times ON kvbot_intermittent (times);
CREATE INDEX ix_kvbot_runs_verdict ON kvbot_runs (verdict, sequence);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
