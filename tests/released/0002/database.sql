BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('4db835e6-56a6-45cc-9bdc-5e030f5ede27','1',1798287351000,1798287351000,'kvbot');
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
	problem TEXT NOT NULL, 
	PRIMARY KEY (run_id, queue)
);
INSERT INTO "kvbot_assignments" VALUES('06c17e9626bfb99647a606e5360d436f','cpu',0,1,'running',1.79828738488900518417e+09,'host-server','{"git_url": "http://127.0.0.1:33353/sample/mxnet.git", "config": "", "kept": [], "is_whole": true}',NULL,NULL,'{"lines": ["Started on host-server", "[1/1] unit/test_kvstore"], "cells": {"unit/test_kvstore": null}}',NULL,'');
CREATE TABLE kvbot_heads (
	repository VARCHAR NOT NULL, 
	number BIGINT NOT NULL, 
	sha VARCHAR NOT NULL, 
	approved_by VARCHAR, 
	PRIMARY KEY (repository, number, sha)
);
INSERT INTO "kvbot_heads" VALUES('sample/mxnet',1,'3917bf6a601b903d3dcd9a1ce9acd5178bdf9944',NULL);
INSERT INTO "kvbot_heads" VALUES('sample/mxnet',2,'41c45b3427db9123d691d6bc1c2d81f02f0e570d',NULL);
INSERT INTO "kvbot_heads" VALUES('sample/mxnet',3,'4ff1fad0e1348bd5fcf81092e98588acc06ccab5',NULL);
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
INSERT INTO "kvbot_logs" VALUES(1,'bfd1f2606ba0e21cf136c7df7d68d1f5',1.7982873607300133705e+09,'host-server','unit/test_kvstore','3917bf6a601b903d3dcd9a1ce9acd5178bdf9944','failed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore.py F\n\n=================================== FAILURES ===================================\n__________________________________ test_pull ___________________________________\ntests/test_kvstore.py:10: in test_pull\n    kv.pull(0, outs=out)\nE   TypeError: KVStore.pull() got an unexpected keyword argument ''outs''\n=============================== warnings summary ===============================\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37: DeprecationWarning: `np.bool` is a deprecated alias for the builtin `bool`. To silence this warning, use `bool` by itself. Doing this will not modify any behavior and is safe. If you specifically wanted the numpy scalar type, use `np.bool_` here.\n  Deprecated in NumPy 1.20; for more details and guidance: https://numpy.org/devdocs/release/1.20.0-notes.html#deprecations\n    bool = onp.bool\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143: DeprecationWarning: In accordance with NEP 32, the function mirr was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    mirr = onp.mirr\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160: DeprecationWarning: In accordance with NEP 32, the function npv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    npv = onp.npv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164: DeprecationWarning: In accordance with NEP 32, the function pmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pmt = onp.pmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173: DeprecationWarning: In accordance with NEP 32, the function ppmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    ppmt = onp.ppmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176: DeprecationWarning: In accordance with NEP 32, the function pv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pv = onp.pv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177: DeprecationWarning: In accordance with NEP 32, the function rate was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    rate = onp.rate\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47: DeprecationWarning: The distutils package is deprecated and slated for removal in Python 3.12. Use setuptools or check PEP 632 for potential alternatives\n    from distutils.version import LooseVersion\n\n-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html\n=========================== short test summary info ============================\nFAILED tests/test_kvstore.py::test_pull - TypeError: KVStore.pull() got an un...\n======================== 1 failed, 8 warnings in 4.35s =========================\n", "stack": ""}]');
INSERT INTO "kvbot_logs" VALUES(2,'bfd1f2606ba0e21cf136c7df7d68d1f5',1.79828736579001402856e+09,'host-server','unit/test_kvstore','d23230bd59a127ae5b034183cf33194355410b3d','passed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore.py .\n\n=============================== warnings summary ===============================\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37: DeprecationWarning: `np.bool` is a deprecated alias for the builtin `bool`. To silence this warning, use `bool` by itself. Doing this will not modify any behavior and is safe. If you specifically wanted the numpy scalar type, use `np.bool_` here.\n  Deprecated in NumPy 1.20; for more details and guidance: https://numpy.org/devdocs/release/1.20.0-notes.html#deprecations\n    bool = onp.bool\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143: DeprecationWarning: In accordance with NEP 32, the function mirr was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    mirr = onp.mirr\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160: DeprecationWarning: In accordance with NEP 32, the function npv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    npv = onp.npv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164: DeprecationWarning: In accordance with NEP 32, the function pmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pmt = onp.pmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173: DeprecationWarning: In accordance with NEP 32, the function ppmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    ppmt = onp.ppmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176: DeprecationWarning: In accordance with NEP 32, the function pv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pv = onp.pv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177: DeprecationWarning: In accordance with NEP 32, the function rate was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    rate = onp.rate\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47: DeprecationWarning: The distutils package is deprecated and slated for removal in Python 3.12. Use setuptools or check PEP 632 for potential alternatives\n    from distutils.version import LooseVersion\n\n-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html\n======================== 1 passed, 8 warnings in 3.88s =========================\n", "stack": ""}]');
INSERT INTO "kvbot_logs" VALUES(3,'bfd1f2606ba0e21cf136c7df7d68d1f5',1.79828737188601779934e+09,'host-server','unit/test_kvstore','3917bf6a601b903d3dcd9a1ce9acd5178bdf9944','failed','[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore.py F\n\n=================================== FAILURES ===================================\n__________________________________ test_pull ___________________________________\ntests/test_kvstore.py:10: in test_pull\n    kv.pull(0, outs=out)\nE   TypeError: KVStore.pull() got an unexpected keyword argument ''outs''\n=============================== warnings summary ===============================\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37: DeprecationWarning: `np.bool` is a deprecated alias for the builtin `bool`. To silence this warning, use `bool` by itself. Doing this will not modify any behavior and is safe. If you specifically wanted the numpy scalar type, use `np.bool_` here.\n  Deprecated in NumPy 1.20; for more details and guidance: https://numpy.org/devdocs/release/1.20.0-notes.html#deprecations\n    bool = onp.bool\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143: DeprecationWarning: In accordance with NEP 32, the function mirr was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    mirr = onp.mirr\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160: DeprecationWarning: In accordance with NEP 32, the function npv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    npv = onp.npv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164: DeprecationWarning: In accordance with NEP 32, the function pmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pmt = onp.pmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173: DeprecationWarning: In accordance with NEP 32, the function ppmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    ppmt = onp.ppmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176: DeprecationWarning: In accordance with NEP 32, the function pv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pv = onp.pv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177: DeprecationWarning: In accordance with NEP 32, the function rate was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    rate = onp.rate\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47: DeprecationWarning: The distutils package is deprecated and slated for removal in Python 3.12. Use setuptools or check PEP 632 for potential alternatives\n    from distutils.version import LooseVersion\n\n-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html\n=========================== short test summary info ============================\nFAILED tests/test_kvstore.py::test_pull - TypeError: KVStore.pull() got an un...\n======================== 1 failed, 8 warnings in 4.62s =========================\n", "stack": ""}]');
CREATE TABLE kvbot_runners (
	id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	queue VARCHAR NOT NULL, 
	gpus INTEGER NOT NULL, 
	is_draining BOOLEAN NOT NULL, 
	seen_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "kvbot_runners" VALUES('server','host-server','cpu',0,0,1.79828738498101830482e+09);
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
	sent JSON NOT NULL, is_dry BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (sequence), 
	UNIQUE (id), 
	UNIQUE (delivery)
);
INSERT INTO "kvbot_runs" VALUES(1,'bfd1f2606ba0e21cf136c7df7d68d1f5','31e77a52-321a-4890-be72-d32282b4ec63',1.7982873530305452347e+09,'sample/mxnet',1,'3917bf6a601b903d3dcd9a1ce9acd5178bdf9944','{"repository": "sample/mxnet", "number": 1, "head": "3917bf6a601b903d3dcd9a1ce9acd5178bdf9944", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:33353/sample/mxnet/pull/1", "title": "A change"}',7,1,'null','done','','d23230bd59a127ae5b034183cf33194355410b3d','{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "3917bf6a601b903d3dcd9a1ce9acd5178bdf9944", "verdict": "failed", "findings": [{"rule": "unknown-keyword", "category": "api", "level": "error", "path": "tests/test_kvstore.py", "line": 10, "message": "`pull` has no argument `outs`. Did you mean `out`? It is defined at `mxnet/kvstore/kvstore.py:264`.", "patch": "--- a/tests/test_kvstore.py\t\n+++ b/tests/test_kvstore.py\t\n@@ -7,5 +7,5 @@\n     time.sleep(1)\n     kv, out = mx.kv.create(), mx.nd.zeros(2)\n     kv.init(0, mx.nd.ones(2))\n-    kv.pull(0, outs=out)\n+    kv.pull(0, out=out)\n     assert out.asnumpy().tolist() == [1, 1]\n", "identity": "test_pull|pull|outs|1", "detail": "", "in_diff": true, "replacement": "    kv.pull(0, out=out)", "evidence": "static", "replaces": "", "test": null}, {"rule": "test-failure", "category": "failure", "level": "error", "path": "tests/test_kvstore.py", "line": 10, "message": "`test_pull` fails in `unit/test_kvstore` (seed 1). `TypeError: KVStore.pull() got an unexpected keyword argument ''outs''` at `kv.pull(0, outs=out)`. It failed again when retried, and the merge base does not fail this way. Reproduce it with `kvbot review --base d23230bd59a1 --head 3917bf6a601b --only unit/test_kvstore --seed 1 --no-cache`.", "patch": null, "identity": "in test_pull", "detail": "tests/test_kvstore.py:10 in test_pull\n    kv.pull(0, outs=out)\nTypeError: KVStore.pull() got an unexpected keyword argument ''outs''", "in_diff": true, "replacement": null, "evidence": "measured", "replaces": "", "test": null}], "cells": [{"id": "unit/test_kvstore", "outcome": "failed", "cause": "new", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore.py", "failures": [{"test": "test_pull", "error": "TypeError: KVStore.pull() got an unexpected keyword argument ''outs''", "signature": "TypeError|TypeError: KVStore.pull() got an unexpected keyword argument ''outs''|kv.pull(0, outs=out)", "path": "tests/test_kvstore.py", "line": 10, "detail": "tests/test_kvstore.py:10 in test_pull\n    kv.pull(0, outs=out)\nTypeError: KVStore.pull() got an unexpected keyword argument ''outs''", "statement": "kv.pull(0, outs=out)", "rank": null, "seed": 1, "frames": [["tests/test_kvstore.py", 10]], "operations": ["create", "init", "pull"]}], "seconds": 5.7, "cached": false, "cpu_seconds": 3.1, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": ["Runtime: MXNet''s 1.9.1 wheel."], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}], "coverage": {"behaviours": [{"operation": "init", "store": "local", "data": "dense_small", "state": "unmeasured", "base": null, "cell": "", "test": "", "emulated": false, "dtypes": ["float32"], "devices": [1], "challenged": false, "reason": "`unit/test_kvstore` fails, so part of it does not run"}, {"operation": "pull", "store": "local", "data": "dense_small", "state": "unmeasured", "base": null, "cell": "", "test": "", "emulated": false, "dtypes": [], "devices": [], "challenged": false, "reason": "`unit/test_kvstore` fails, so part of it does not run"}], "unrun_lines": null, "conclusive": false, "cpu_seconds": 6.8}}',1,20,3,0,NULL,'{"review": "posted"}',0);
INSERT INTO "kvbot_runs" VALUES(2,'1b415c379957dfbc8d244eebe8d02660','d1fd84b6-b871-4724-ab18-2dab794e4122',1.79828738111715030669e+09,'sample/mxnet',2,'41c45b3427db9123d691d6bc1c2d81f02f0e570d','{"repository": "sample/mxnet", "number": 2, "head": "41c45b3427db9123d691d6bc1c2d81f02f0e570d", "base_branch": "main", "author": "outsider", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:33353/sample/mxnet/pull/2", "title": "A change"}',7,0,'null','awaiting_approval','','d23230bd59a127ae5b034183cf33194355410b3d','{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "41c45b3427db9123d691d6bc1c2d81f02f0e570d", "verdict": "incomplete", "findings": [], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "awaiting approval", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}], "coverage": null}',1,20,2,0,NULL,'{}',0);
INSERT INTO "kvbot_runs" VALUES(3,'06c17e9626bfb99647a606e5360d436f','51572d7e-ce6c-4200-b021-8f66cd97c390',1.79828738359763193126e+09,'sample/mxnet',3,'4ff1fad0e1348bd5fcf81092e98588acc06ccab5','{"repository": "sample/mxnet", "number": 3, "head": "4ff1fad0e1348bd5fcf81092e98588acc06ccab5", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:33353/sample/mxnet/pull/3", "title": "A change"}',7,1,'null','testing','','d23230bd59a127ae5b034183cf33194355410b3d','{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "4ff1fad0e1348bd5fcf81092e98588acc06ccab5", "verdict": "incomplete", "findings": [], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}], "coverage": null}',1,20,2,0,NULL,'{}',0);
CREATE TABLE kvbot_schema (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT kvbot_schema_pkc PRIMARY KEY (version_num)
);
INSERT INTO "kvbot_schema" VALUES('0002');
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
INSERT INTO "operation_outputs" VALUES('delivery-0-31e77a52-321a-4890-be72-d32282b4ec63',1,'handle','gAROLg==',NULL,NULL,1798287352860,1798287353058,'py_pickle','kvbot',1798287353000);
INSERT INTO "operation_outputs" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-1-0',1,'work','gAROLg==',NULL,NULL,1798287353161,1798287353379,'py_pickle','kvbot',1798287353000);
INSERT INTO "operation_outputs" VALUES('review-bfd1f2606ba0e21cf136c7df7d68d1f5',1,'work','gAROLg==',NULL,NULL,1798287353190,1798287354581,'py_pickle','kvbot',1798287354000);
INSERT INTO "operation_outputs" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-2-0',1,'work','gAROLg==',NULL,NULL,1798287354652,1798287354761,'py_pickle','kvbot',1798287354000);
INSERT INTO "operation_outputs" VALUES('test-bfd1f2606ba0e21cf136c7df7d68d1f5-cpu-0',1,'work','gAROLg==',NULL,NULL,1798287354665,1798287380444,'py_pickle','kvbot',1798287380000);
INSERT INTO "operation_outputs" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-3-0',1,'work','gAROLg==',NULL,NULL,1798287380576,1798287380877,'py_pickle','kvbot',1798287380000);
INSERT INTO "operation_outputs" VALUES('delivery-0-d1fd84b6-b871-4724-ab18-2dab794e4122',1,'handle','gAROLg==',NULL,NULL,1798287381076,1798287381129,'py_pickle','kvbot',1798287381000);
INSERT INTO "operation_outputs" VALUES('publish-1b415c379957dfbc8d244eebe8d02660-1-0',1,'work','gAROLg==',NULL,NULL,1798287381255,1798287381364,'py_pickle','kvbot',1798287381000);
INSERT INTO "operation_outputs" VALUES('review-1b415c379957dfbc8d244eebe8d02660',1,'work','gAROLg==',NULL,NULL,1798287381212,1798287383156,'py_pickle','kvbot',1798287383000);
INSERT INTO "operation_outputs" VALUES('publish-1b415c379957dfbc8d244eebe8d02660-2-0',1,'work','gAROLg==',NULL,NULL,1798287383232,1798287383362,'py_pickle','kvbot',1798287383000);
INSERT INTO "operation_outputs" VALUES('delivery-0-51572d7e-ce6c-4200-b021-8f66cd97c390',1,'handle','gAROLg==',NULL,NULL,1798287383552,1798287383613,'py_pickle','kvbot',1798287383000);
INSERT INTO "operation_outputs" VALUES('publish-06c17e9626bfb99647a606e5360d436f-1-0',1,'work','gAROLg==',NULL,NULL,1798287383730,1798287383913,'py_pickle','kvbot',1798287383000);
INSERT INTO "operation_outputs" VALUES('review-06c17e9626bfb99647a606e5360d436f',1,'work','gAROLg==',NULL,NULL,1798287383780,1798287384845,'py_pickle','kvbot',1798287384000);
INSERT INTO "operation_outputs" VALUES('publish-06c17e9626bfb99647a606e5360d436f-2-0',1,'work','gAROLg==',NULL,NULL,1798287384881,1798287384925,'py_pickle','kvbot',1798287384000);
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
INSERT INTO "queues" VALUES('1A0AA56D1988063DB207972ACC7ACECB','deliveries',NULL,4,NULL,NULL,1,1,0.2,1798287351000,1798287351789,'kvbot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('3ECEA6A114C5E9A78C4008FB25C8319D','publish',NULL,2,NULL,NULL,1,1,0.2,1798287351000,1798287351804,'kvbot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('CB9C8876FF6E33CCF756827EB2E59EDF','review',NULL,2,NULL,NULL,1,1,0.2,1798287351000,1798287351813,'kvbot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('46A8B96C0F45540922FF6CC4FA4F4A01','cpu',NULL,1,NULL,NULL,1,0,0.2,1798287351000,1798287351822,'kvbot',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('A7EBDCD08D7B68F9FBAF8D3A2CFFAE61','gpu',NULL,1,NULL,NULL,1,0,0.2,1798287351000,1798287351830,'kvbot',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('delivery-0-31e77a52-321a-4890-be72-d32282b4ec63','{"namedArgs":{},"positionalArgs":["31e77a52-321a-4890-be72-d32282b4ec63",{"repository":"sample/mxnet","installation":7,"action":"opened","number":1,"pull":{"repository":"sample/mxnet","number":1,"head":"3917bf6a601b903d3dcd9a1ce9acd5178bdf9944","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:33353/sample/mxnet/pull/1","title":"A change"},"rerun":null,"user":"","comment_id":null,"run_id":""},0]}',1798287352000);
INSERT INTO "workflow_input" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-1-0','{"namedArgs":{},"positionalArgs":["bfd1f2606ba0e21cf136c7df7d68d1f5"]}',1798287353000);
INSERT INTO "workflow_input" VALUES('review-bfd1f2606ba0e21cf136c7df7d68d1f5','{"namedArgs":{},"positionalArgs":["bfd1f2606ba0e21cf136c7df7d68d1f5"]}',1798287353000);
INSERT INTO "workflow_input" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-2-0','{"namedArgs":{},"positionalArgs":["bfd1f2606ba0e21cf136c7df7d68d1f5"]}',1798287354000);
INSERT INTO "workflow_input" VALUES('test-bfd1f2606ba0e21cf136c7df7d68d1f5-cpu-0','{"namedArgs":{},"positionalArgs":["bfd1f2606ba0e21cf136c7df7d68d1f5","cpu",0]}',1798287354000);
INSERT INTO "workflow_input" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-3-0','{"namedArgs":{},"positionalArgs":["bfd1f2606ba0e21cf136c7df7d68d1f5"]}',1798287380000);
INSERT INTO "workflow_input" VALUES('delivery-0-d1fd84b6-b871-4724-ab18-2dab794e4122','{"namedArgs":{},"positionalArgs":["d1fd84b6-b871-4724-ab18-2dab794e4122",{"repository":"sample/mxnet","installation":7,"action":"opened","number":2,"pull":{"repository":"sample/mxnet","number":2,"head":"41c45b3427db9123d691d6bc1c2d81f02f0e570d","base_branch":"main","author":"outsider","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:33353/sample/mxnet/pull/2","title":"A change"},"rerun":null,"user":"","comment_id":null,"run_id":""},0]}',1798287381000);
INSERT INTO "workflow_input" VALUES('publish-1b415c379957dfbc8d244eebe8d02660-1-0','{"namedArgs":{},"positionalArgs":["1b415c379957dfbc8d244eebe8d02660"]}',1798287381000);
INSERT INTO "workflow_input" VALUES('review-1b415c379957dfbc8d244eebe8d02660','{"namedArgs":{},"positionalArgs":["1b415c379957dfbc8d244eebe8d02660"]}',1798287381000);
INSERT INTO "workflow_input" VALUES('publish-1b415c379957dfbc8d244eebe8d02660-2-0','{"namedArgs":{},"positionalArgs":["1b415c379957dfbc8d244eebe8d02660"]}',1798287383000);
INSERT INTO "workflow_input" VALUES('delivery-0-51572d7e-ce6c-4200-b021-8f66cd97c390','{"namedArgs":{},"positionalArgs":["51572d7e-ce6c-4200-b021-8f66cd97c390",{"repository":"sample/mxnet","installation":7,"action":"opened","number":3,"pull":{"repository":"sample/mxnet","number":3,"head":"4ff1fad0e1348bd5fcf81092e98588acc06ccab5","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:33353/sample/mxnet/pull/3","title":"A change"},"rerun":null,"user":"","comment_id":null,"run_id":""},0]}',1798287383000);
INSERT INTO "workflow_input" VALUES('publish-06c17e9626bfb99647a606e5360d436f-1-0','{"namedArgs":{},"positionalArgs":["06c17e9626bfb99647a606e5360d436f"]}',1798287383000);
INSERT INTO "workflow_input" VALUES('review-06c17e9626bfb99647a606e5360d436f','{"namedArgs":{},"positionalArgs":["06c17e9626bfb99647a606e5360d436f"]}',1798287383000);
INSERT INTO "workflow_input" VALUES('publish-06c17e9626bfb99647a606e5360d436f-2-0','{"namedArgs":{},"positionalArgs":["06c17e9626bfb99647a606e5360d436f"]}',1798287384000);
INSERT INTO "workflow_input" VALUES('test-06c17e9626bfb99647a606e5360d436f-cpu-0','{"namedArgs":{},"positionalArgs":["06c17e9626bfb99647a606e5360d436f","cpu",0]}',1798287384000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('delivery-0-31e77a52-321a-4890-be72-d32282b4ec63','null',NULL,1798287353000);
INSERT INTO "workflow_output" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-1-0','null',NULL,1798287353000);
INSERT INTO "workflow_output" VALUES('review-bfd1f2606ba0e21cf136c7df7d68d1f5','null',NULL,1798287354000);
INSERT INTO "workflow_output" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-2-0','null',NULL,1798287354000);
INSERT INTO "workflow_output" VALUES('test-bfd1f2606ba0e21cf136c7df7d68d1f5-cpu-0','null',NULL,1798287380000);
INSERT INTO "workflow_output" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-3-0','null',NULL,1798287380000);
INSERT INTO "workflow_output" VALUES('delivery-0-d1fd84b6-b871-4724-ab18-2dab794e4122','null',NULL,1798287381000);
INSERT INTO "workflow_output" VALUES('publish-1b415c379957dfbc8d244eebe8d02660-1-0','null',NULL,1798287381000);
INSERT INTO "workflow_output" VALUES('review-1b415c379957dfbc8d244eebe8d02660','null',NULL,1798287383000);
INSERT INTO "workflow_output" VALUES('publish-1b415c379957dfbc8d244eebe8d02660-2-0','null',NULL,1798287383000);
INSERT INTO "workflow_output" VALUES('delivery-0-51572d7e-ce6c-4200-b021-8f66cd97c390','null',NULL,1798287383000);
INSERT INTO "workflow_output" VALUES('publish-06c17e9626bfb99647a606e5360d436f-1-0','null',NULL,1798287383000);
INSERT INTO "workflow_output" VALUES('review-06c17e9626bfb99647a606e5360d436f','null',NULL,1798287384000);
INSERT INTO "workflow_output" VALUES('publish-06c17e9626bfb99647a606e5360d436f-2-0','null',NULL,1798287384000);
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
INSERT INTO "workflow_status" VALUES('delivery-0-31e77a52-321a-4890-be72-d32282b4ec63','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287352000,1798287353000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798287352000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287353000,'null',NULL,NULL,0,'kvbot','d4a77913-73cf-49fd-b61e-1b0e1f7be1dd',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287353000,1798287353000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798287353000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287353000,'null',NULL,NULL,0,'kvbot','5679ac9c-c728-45f8-b281-0dea3474cc29',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('review-bfd1f2606ba0e21cf136c7df7d68d1f5','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287353000,1798287354000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798287353000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287354000,'null',NULL,NULL,0,'kvbot','79d0f02e-60ac-4d22-aa2d-cdda7d1b469d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287354000,1798287354000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798287354000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287354000,'null',NULL,NULL,0,'kvbot','b27dc998-5717-44d5-bd6a-315470542885',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('test-bfd1f2606ba0e21cf136c7df7d68d1f5-cpu-0','SUCCESS','test',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287354000,1798287380000,'1','',NULL,NULL,1,'cpu',NULL,NULL,NULL,1798287354000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798287380000,'null',NULL,NULL,0,'kvbot','63288f71-c468-47e3-bd34-0b584a376018',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-bfd1f2606ba0e21cf136c7df7d68d1f5-3-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287380000,1798287380000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798287380000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287380000,'null',NULL,NULL,0,'kvbot','9d098be5-fea3-4f39-a0bc-e7ef5a6cdeea',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-d1fd84b6-b871-4724-ab18-2dab794e4122','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287381000,1798287381000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798287381000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287381000,'null',NULL,NULL,0,'kvbot','066abb5f-5235-4f0a-bda2-dae1f281cb70',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-1b415c379957dfbc8d244eebe8d02660-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287381000,1798287381000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798287381000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287381000,'null',NULL,NULL,0,'kvbot','ae9ea797-ed48-4b50-bfd5-b76b797e2403',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('review-1b415c379957dfbc8d244eebe8d02660','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287381000,1798287383000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798287381000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287383000,'null',NULL,NULL,0,'kvbot','8bef5887-9bc6-4d68-9630-55ce7b5c255a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-1b415c379957dfbc8d244eebe8d02660-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287383000,1798287383000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798287383000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287383000,'null',NULL,NULL,0,'kvbot','8db099ee-98c5-4f8e-aef2-eab3273ee912',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-51572d7e-ce6c-4200-b021-8f66cd97c390','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287383000,1798287383000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798287383000,NULL,0,'sample/mxnet#3',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287383000,'null',NULL,NULL,0,'kvbot','eaee441f-7420-4fa4-ac63-d5a7b2011909',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-06c17e9626bfb99647a606e5360d436f-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287383000,1798287383000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798287383000,NULL,0,'sample/mxnet#3',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287383000,'null',NULL,NULL,0,'kvbot','864b5c7c-5213-4f2a-8fcc-4f98b74e374e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('review-06c17e9626bfb99647a606e5360d436f','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287383000,1798287384000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798287383000,NULL,0,'sample/mxnet#3',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287384000,'null',NULL,NULL,0,'kvbot','d514f088-219d-4913-8b10-6204a63174d6',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-06c17e9626bfb99647a606e5360d436f-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287384000,1798287384000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798287384000,NULL,0,'sample/mxnet#3',NULL,NULL,NULL,'portable_json',NULL,0,0,1798287384000,'null',NULL,NULL,0,'kvbot','001c7f57-097e-4a2a-ab3b-f4bf15e326e5',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('test-06c17e9626bfb99647a606e5360d436f-cpu-0','PENDING','test',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798287384000,1798287384000,'1','',NULL,NULL,1,'cpu',NULL,NULL,NULL,1798287384000,NULL,0,NULL,NULL,'f1a569c0-2356-4c10-a020-384e1df6d2b5',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'kvbot','28848117-b2e1-4629-88ee-4b4313f0381f',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_kvbot_runs_head ON kvbot_runs (head);
CREATE INDEX ix_kvbot_runs_stage ON kvbot_runs (stage);
CREATE INDEX ix_kvbot_runs_publish_at ON kvbot_runs (publish_at);
CREATE INDEX ix_kvbot_runs_pull ON kvbot_runs (repository, number);
CREATE INDEX ix_kvbot_logs_run_id ON kvbot_logs (run_id);
CREATE INDEX ix_kvbot_logs_created_at ON kvbot_logs (created_at);
CREATE INDEX ix_kvbot_intermittent_times ON kvbot_intermittent (times);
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
