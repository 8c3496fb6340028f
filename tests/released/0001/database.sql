BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('fe96c120-ce2e-4104-a8f4-92df56644b17','1',1798220605000,1798220605000,'kvbot');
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
	sent JSON NOT NULL, 
	PRIMARY KEY (sequence), 
	UNIQUE (id), 
	UNIQUE (delivery)
);
INSERT INTO "kvbot_runs" VALUES(1,'afd8ad02e9819b7c7cb2584552aceb6b','8b40c9d1-d6d0-41cb-ba9f-ed0148a55ffd',1.79822060667294692992e+09,'sample/mxnet',1,'3917bf6a601b903d3dcd9a1ce9acd5178bdf9944','{"repository": "sample/mxnet", "number": 1, "head": "3917bf6a601b903d3dcd9a1ce9acd5178bdf9944", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:38709/sample/mxnet/pull/1"}',7,1,'null','done','','d23230bd59a127ae5b034183cf33194355410b3d','{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "3917bf6a601b903d3dcd9a1ce9acd5178bdf9944", "verdict": "failed", "findings": [{"rule": "unknown-keyword", "category": "api", "level": "error", "path": "tests/test_kvstore.py", "line": 10, "message": "`pull` has no argument `outs`. Did you mean `out`? It is defined at `mxnet/kvstore/kvstore.py:264`.", "patch": "--- a/tests/test_kvstore.py\t\n+++ b/tests/test_kvstore.py\t\n@@ -7,5 +7,5 @@\n     time.sleep(1)\n     kv, out = mx.kv.create(), mx.nd.zeros(2)\n     kv.init(0, mx.nd.ones(2))\n-    kv.pull(0, outs=out)\n+    kv.pull(0, out=out)\n     assert out.asnumpy().tolist() == [1, 1]\n", "identity": "test_pull|pull|outs|1", "detail": "", "in_diff": true, "replacement": "    kv.pull(0, out=out)", "evidence": "static", "replaces": "", "test": null}, {"rule": "test-failure", "category": "failure", "level": "error", "path": "tests/test_kvstore.py", "line": 10, "message": "`test_pull` fails in `unit/test_kvstore` (seed 1). `TypeError: KVStore.pull() got an unexpected keyword argument ''outs''` at `kv.pull(0, outs=out)`. It failed again when retried, and the merge base does not fail this way. Reproduce it with `kvbot review --base d23230bd59a1 --head 3917bf6a601b --only unit/test_kvstore --seed 1 --no-cache`.", "patch": null, "identity": "in test_pull", "detail": "tests/test_kvstore.py:10 in test_pull\n    kv.pull(0, outs=out)\nTypeError: KVStore.pull() got an unexpected keyword argument ''outs''", "in_diff": true, "replacement": null, "evidence": "measured", "replaces": "", "test": null}], "cells": [{"id": "unit/test_kvstore", "outcome": "failed", "cause": "new", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore.py", "failures": [{"test": "test_pull", "error": "TypeError: KVStore.pull() got an unexpected keyword argument ''outs''", "signature": "TypeError|TypeError: KVStore.pull() got an unexpected keyword argument ''outs''|kv.pull(0, outs=out)", "path": "tests/test_kvstore.py", "line": 10, "detail": "tests/test_kvstore.py:10 in test_pull\n    kv.pull(0, outs=out)\nTypeError: KVStore.pull() got an unexpected keyword argument ''outs''", "statement": "kv.pull(0, outs=out)", "rank": null, "seed": 1, "frames": [["tests/test_kvstore.py", 10]], "operations": ["create", "init", "pull"]}], "seconds": 3.5, "cached": false, "cpu_seconds": 2.3, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": ["Runtime: MXNet''s 1.9.1 wheel."], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}], "coverage": {"behaviours": [{"operation": "init", "store": "local", "data": "dense_small", "state": "unmeasured", "base": null, "cell": "", "test": "", "emulated": false, "dtypes": ["float32"], "devices": [1], "challenged": false, "reason": "`unit/test_kvstore` fails, so part of it does not run"}, {"operation": "pull", "store": "local", "data": "dense_small", "state": "unmeasured", "base": null, "cell": "", "test": "", "emulated": false, "dtypes": [], "devices": [], "challenged": false, "reason": "`unit/test_kvstore` fails, so part of it does not run"}], "unrun_lines": null, "conclusive": false, "cpu_seconds": 4.3}}',1,20,3,0,NULL,'{"review": "posted"}');
INSERT INTO "kvbot_runs" VALUES(2,'05f2c0e64d27fffd9505dc52b34e7938','78f00fd3-fe99-46df-8a38-ffbea1c96253',1.79822062132358980184e+09,'sample/mxnet',2,'41c45b3427db9123d691d6bc1c2d81f02f0e570d','{"repository": "sample/mxnet", "number": 2, "head": "41c45b3427db9123d691d6bc1c2d81f02f0e570d", "base_branch": "main", "author": "outsider", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:38709/sample/mxnet/pull/2"}',7,0,'null','awaiting_approval','','d23230bd59a127ae5b034183cf33194355410b3d','{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "41c45b3427db9123d691d6bc1c2d81f02f0e570d", "verdict": "incomplete", "findings": [], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "awaiting approval", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}], "coverage": null}',1,20,2,0,NULL,'{}');
INSERT INTO "kvbot_runs" VALUES(3,'d89094bc225764d4a73186f6e023b478','58ff8cad-8266-46e7-bcff-113034eed21c',1.79822062216790366177e+09,'sample/mxnet',3,'4ff1fad0e1348bd5fcf81092e98588acc06ccab5','{"repository": "sample/mxnet", "number": 3, "head": "4ff1fad0e1348bd5fcf81092e98588acc06ccab5", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:38709/sample/mxnet/pull/3"}',7,1,'null','testing','','d23230bd59a127ae5b034183cf33194355410b3d','{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "4ff1fad0e1348bd5fcf81092e98588acc06ccab5", "verdict": "incomplete", "findings": [], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}], "coverage": null}',1,20,2,0,NULL,'{}');
CREATE TABLE kvbot_schema (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT kvbot_schema_pkc PRIMARY KEY (version_num)
);
INSERT INTO "kvbot_schema" VALUES('0001');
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
INSERT INTO "operation_outputs" VALUES('delivery-0-8b40c9d1-d6d0-41cb-ba9f-ed0148a55ffd',1,'handle','gAROLg==',NULL,NULL,1798220606613,1798220606676,'py_pickle','kvbot',1798220606000);
INSERT INTO "operation_outputs" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-1-0',1,'work','gAROLg==',NULL,NULL,1798220606860,1798220606878,'py_pickle','kvbot',1798220606000);
INSERT INTO "operation_outputs" VALUES('reviewing-afd8ad02e9819b7c7cb2584552aceb6b',1,'work','gAROLg==',NULL,NULL,1798220606810,1798220607341,'py_pickle','kvbot',1798220607000);
INSERT INTO "operation_outputs" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-2-0',1,'work','gAROLg==',NULL,NULL,1798220607515,1798220607584,'py_pickle','kvbot',1798220607000);
INSERT INTO "operation_outputs" VALUES('testing-afd8ad02e9819b7c7cb2584552aceb6b',1,'work','gAROLg==',NULL,NULL,1798220607520,1798220620826,'py_pickle','kvbot',1798220620000);
INSERT INTO "operation_outputs" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-3-0',1,'work','gAROLg==',NULL,NULL,1798220621015,1798220621074,'py_pickle','kvbot',1798220621000);
INSERT INTO "operation_outputs" VALUES('delivery-0-78f00fd3-fe99-46df-8a38-ffbea1c96253',1,'handle','gAROLg==',NULL,NULL,1798220621313,1798220621325,'py_pickle','kvbot',1798220621000);
INSERT INTO "operation_outputs" VALUES('publish-05f2c0e64d27fffd9505dc52b34e7938-1-0',1,'work','gAROLg==',NULL,NULL,1798220621428,1798220621440,'py_pickle','kvbot',1798220621000);
INSERT INTO "operation_outputs" VALUES('reviewing-05f2c0e64d27fffd9505dc52b34e7938',1,'work','gAROLg==',NULL,NULL,1798220621370,1798220621770,'py_pickle','kvbot',1798220621000);
INSERT INTO "operation_outputs" VALUES('publish-05f2c0e64d27fffd9505dc52b34e7938-2-0',1,'work','gAROLg==',NULL,NULL,1798220621941,1798220621960,'py_pickle','kvbot',1798220621000);
INSERT INTO "operation_outputs" VALUES('delivery-0-58ff8cad-8266-46e7-bcff-113034eed21c',1,'handle','gAROLg==',NULL,NULL,1798220622158,1798220622169,'py_pickle','kvbot',1798220622000);
INSERT INTO "operation_outputs" VALUES('publish-d89094bc225764d4a73186f6e023b478-1-0',1,'work','gAROLg==',NULL,NULL,1798220622395,1798220622606,'py_pickle','kvbot',1798220622000);
INSERT INTO "operation_outputs" VALUES('reviewing-d89094bc225764d4a73186f6e023b478',1,'work','gAROLg==',NULL,NULL,1798220622207,1798220622622,'py_pickle','kvbot',1798220622000);
INSERT INTO "operation_outputs" VALUES('publish-d89094bc225764d4a73186f6e023b478-2-0',1,'work','gAROLg==',NULL,NULL,1798220622842,1798220622860,'py_pickle','kvbot',1798220622000);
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
INSERT INTO "queues" VALUES('B3F72A236F8A4B6BB29150A58397A1CD','deliveries',NULL,4,NULL,NULL,1,1,0.2,1798220605000,1798220605387,'kvbot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('7154E6953FC9739847E8B8D3E3F4EFC1','publish',NULL,2,NULL,NULL,1,1,0.2,1798220605000,1798220605403,'kvbot',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('7F25BD0EFD2454F18BBB2C21E57F202C','review',NULL,2,NULL,NULL,1,0,0.2,1798220605000,1798220605405,'kvbot',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('D5769C4E8FD9C4B50E95D02B97494387','cpu',NULL,1,NULL,NULL,1,0,0.2,1798220605000,1798220605407,'kvbot',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('delivery-0-8b40c9d1-d6d0-41cb-ba9f-ed0148a55ffd','{"namedArgs":{},"positionalArgs":["8b40c9d1-d6d0-41cb-ba9f-ed0148a55ffd",{"repository":"sample/mxnet","installation":7,"action":"opened","number":1,"pull":{"repository":"sample/mxnet","number":1,"head":"3917bf6a601b903d3dcd9a1ce9acd5178bdf9944","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:38709/sample/mxnet/pull/1"},"rerun":null,"user":"","comment_id":null,"run_id":""},0]}',1798220605000);
INSERT INTO "workflow_input" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-1-0','{"namedArgs":{},"positionalArgs":["afd8ad02e9819b7c7cb2584552aceb6b"]}',1798220606000);
INSERT INTO "workflow_input" VALUES('reviewing-afd8ad02e9819b7c7cb2584552aceb6b','{"namedArgs":{},"positionalArgs":["afd8ad02e9819b7c7cb2584552aceb6b"]}',1798220606000);
INSERT INTO "workflow_input" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-2-0','{"namedArgs":{},"positionalArgs":["afd8ad02e9819b7c7cb2584552aceb6b"]}',1798220607000);
INSERT INTO "workflow_input" VALUES('testing-afd8ad02e9819b7c7cb2584552aceb6b','{"namedArgs":{},"positionalArgs":["afd8ad02e9819b7c7cb2584552aceb6b"]}',1798220607000);
INSERT INTO "workflow_input" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-3-0','{"namedArgs":{},"positionalArgs":["afd8ad02e9819b7c7cb2584552aceb6b"]}',1798220620000);
INSERT INTO "workflow_input" VALUES('delivery-0-78f00fd3-fe99-46df-8a38-ffbea1c96253','{"namedArgs":{},"positionalArgs":["78f00fd3-fe99-46df-8a38-ffbea1c96253",{"repository":"sample/mxnet","installation":7,"action":"opened","number":2,"pull":{"repository":"sample/mxnet","number":2,"head":"41c45b3427db9123d691d6bc1c2d81f02f0e570d","base_branch":"main","author":"outsider","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:38709/sample/mxnet/pull/2"},"rerun":null,"user":"","comment_id":null,"run_id":""},0]}',1798220621000);
INSERT INTO "workflow_input" VALUES('publish-05f2c0e64d27fffd9505dc52b34e7938-1-0','{"namedArgs":{},"positionalArgs":["05f2c0e64d27fffd9505dc52b34e7938"]}',1798220621000);
INSERT INTO "workflow_input" VALUES('reviewing-05f2c0e64d27fffd9505dc52b34e7938','{"namedArgs":{},"positionalArgs":["05f2c0e64d27fffd9505dc52b34e7938"]}',1798220621000);
INSERT INTO "workflow_input" VALUES('publish-05f2c0e64d27fffd9505dc52b34e7938-2-0','{"namedArgs":{},"positionalArgs":["05f2c0e64d27fffd9505dc52b34e7938"]}',1798220621000);
INSERT INTO "workflow_input" VALUES('delivery-0-58ff8cad-8266-46e7-bcff-113034eed21c','{"namedArgs":{},"positionalArgs":["58ff8cad-8266-46e7-bcff-113034eed21c",{"repository":"sample/mxnet","installation":7,"action":"opened","number":3,"pull":{"repository":"sample/mxnet","number":3,"head":"4ff1fad0e1348bd5fcf81092e98588acc06ccab5","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:38709/sample/mxnet/pull/3"},"rerun":null,"user":"","comment_id":null,"run_id":""},0]}',1798220621000);
INSERT INTO "workflow_input" VALUES('publish-d89094bc225764d4a73186f6e023b478-1-0','{"namedArgs":{},"positionalArgs":["d89094bc225764d4a73186f6e023b478"]}',1798220622000);
INSERT INTO "workflow_input" VALUES('reviewing-d89094bc225764d4a73186f6e023b478','{"namedArgs":{},"positionalArgs":["d89094bc225764d4a73186f6e023b478"]}',1798220622000);
INSERT INTO "workflow_input" VALUES('publish-d89094bc225764d4a73186f6e023b478-2-0','{"namedArgs":{},"positionalArgs":["d89094bc225764d4a73186f6e023b478"]}',1798220622000);
INSERT INTO "workflow_input" VALUES('testing-d89094bc225764d4a73186f6e023b478','{"namedArgs":{},"positionalArgs":["d89094bc225764d4a73186f6e023b478"]}',1798220622000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('delivery-0-8b40c9d1-d6d0-41cb-ba9f-ed0148a55ffd','null',NULL,1798220606000);
INSERT INTO "workflow_output" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-1-0','null',NULL,1798220606000);
INSERT INTO "workflow_output" VALUES('reviewing-afd8ad02e9819b7c7cb2584552aceb6b','null',NULL,1798220607000);
INSERT INTO "workflow_output" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-2-0','null',NULL,1798220607000);
INSERT INTO "workflow_output" VALUES('testing-afd8ad02e9819b7c7cb2584552aceb6b','null',NULL,1798220620000);
INSERT INTO "workflow_output" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-3-0','null',NULL,1798220621000);
INSERT INTO "workflow_output" VALUES('delivery-0-78f00fd3-fe99-46df-8a38-ffbea1c96253','null',NULL,1798220621000);
INSERT INTO "workflow_output" VALUES('publish-05f2c0e64d27fffd9505dc52b34e7938-1-0','null',NULL,1798220621000);
INSERT INTO "workflow_output" VALUES('reviewing-05f2c0e64d27fffd9505dc52b34e7938','null',NULL,1798220621000);
INSERT INTO "workflow_output" VALUES('publish-05f2c0e64d27fffd9505dc52b34e7938-2-0','null',NULL,1798220621000);
INSERT INTO "workflow_output" VALUES('delivery-0-58ff8cad-8266-46e7-bcff-113034eed21c','null',NULL,1798220622000);
INSERT INTO "workflow_output" VALUES('publish-d89094bc225764d4a73186f6e023b478-1-0','null',NULL,1798220622000);
INSERT INTO "workflow_output" VALUES('reviewing-d89094bc225764d4a73186f6e023b478','null',NULL,1798220622000);
INSERT INTO "workflow_output" VALUES('publish-d89094bc225764d4a73186f6e023b478-2-0','null',NULL,1798220622000);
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
INSERT INTO "workflow_status" VALUES('delivery-0-8b40c9d1-d6d0-41cb-ba9f-ed0148a55ffd','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220605000,1798220606000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798220606000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220606000,'null',NULL,NULL,0,'kvbot','7809149a-4660-4731-9d03-02917806e677',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220606000,1798220606000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798220606000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220606000,'null',NULL,NULL,0,'kvbot','4ca4f27f-13c3-4a47-9042-aa09c5959a3f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('reviewing-afd8ad02e9819b7c7cb2584552aceb6b','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220606000,1798220607000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798220606000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798220607000,'null',NULL,NULL,0,'kvbot','3f93b82e-14f1-4d06-8fe2-7bd1d301bc3c',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220607000,1798220607000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798220607000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220607000,'null',NULL,NULL,0,'kvbot','fdc474db-55e2-40e9-a39b-701561a1725a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('testing-afd8ad02e9819b7c7cb2584552aceb6b','SUCCESS','test',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220607000,1798220620000,'1','',NULL,NULL,1,'cpu',NULL,NULL,NULL,1798220607000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798220620000,'null',NULL,NULL,0,'kvbot','ab48833e-5e82-42f0-8b42-81392332a8a8',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-afd8ad02e9819b7c7cb2584552aceb6b-3-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220620000,1798220621000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798220621000,NULL,0,'sample/mxnet#1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220621000,'null',NULL,NULL,0,'kvbot','3fb619ab-66e9-4992-8eb3-794e36304325',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-78f00fd3-fe99-46df-8a38-ffbea1c96253','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220621000,1798220621000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798220621000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220621000,'null',NULL,NULL,0,'kvbot','4fa66c67-ba01-49b5-b307-3a420235b901',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-05f2c0e64d27fffd9505dc52b34e7938-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220621000,1798220621000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798220621000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220621000,'null',NULL,NULL,0,'kvbot','ca74e550-1633-4a7a-acd9-e2b44923cff4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('reviewing-05f2c0e64d27fffd9505dc52b34e7938','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220621000,1798220621000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798220621000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798220621000,'null',NULL,NULL,0,'kvbot','8a148366-7fb6-4e55-bb3c-d6dfc28d30f9',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-05f2c0e64d27fffd9505dc52b34e7938-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220621000,1798220621000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798220621000,NULL,0,'sample/mxnet#2',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220621000,'null',NULL,NULL,0,'kvbot','83628710-cf10-4fa1-88b3-390285a0a477',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery-0-58ff8cad-8266-46e7-bcff-113034eed21c','SUCCESS','delivery',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220621000,1798220622000,'1','',NULL,NULL,1,'deliveries',NULL,NULL,NULL,1798220622000,NULL,0,'sample/mxnet#3',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220622000,'null',NULL,NULL,0,'kvbot','3af75a7b-6e70-4eba-ba8e-c30ffbbc434c',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-d89094bc225764d4a73186f6e023b478-1-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220622000,1798220622000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798220622000,NULL,0,'sample/mxnet#3',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220622000,'null',NULL,NULL,0,'kvbot','528fd991-89dd-48dc-8c30-2b6b0723b7e7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('reviewing-d89094bc225764d4a73186f6e023b478','SUCCESS','review',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220622000,1798220622000,'1','',NULL,NULL,1,'review',NULL,NULL,NULL,1798220622000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798220622000,'null',NULL,NULL,0,'kvbot','0e34e753-9ef1-481e-8e54-fd09548c8604',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('publish-d89094bc225764d4a73186f6e023b478-2-0','SUCCESS','publish',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220622000,1798220622000,'1','',NULL,NULL,1,'publish',NULL,NULL,NULL,1798220622000,NULL,0,'sample/mxnet#3',NULL,NULL,NULL,'portable_json',NULL,0,0,1798220622000,'null',NULL,NULL,0,'kvbot','3a55a834-927d-4400-adb1-1f5be635f119',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('testing-d89094bc225764d4a73186f6e023b478','PENDING','test',NULL,NULL,NULL,NULL,NULL,NULL,'server',1798220622000,1798220622000,'1','',NULL,NULL,1,'cpu',NULL,NULL,NULL,1798220622000,NULL,0,NULL,NULL,'4669fae9-3673-42c8-8687-ca00e9c9257b',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'kvbot','f4c92988-35db-43a2-ad99-04f9cf6048d2',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_kvbot_runs_stage ON kvbot_runs (stage);
CREATE INDEX ix_kvbot_runs_publish_at ON kvbot_runs (publish_at);
CREATE INDEX ix_kvbot_runs_head ON kvbot_runs (head);
CREATE INDEX ix_kvbot_runs_pull ON kvbot_runs (repository, number);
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
