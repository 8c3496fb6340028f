SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dbos;
CREATE FUNCTION dbos.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text, object_name text DEFAULT NULL::text, object_id text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN
    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    IF (object_name IS NULL) != (object_id IS NULL) THEN
        RAISE EXCEPTION 'object_name and object_id must be given together';
    END IF;
    IF object_name = '' OR object_id = '' THEN
        RAISE EXCEPTION 'object_name and object_id cannot be empty strings';
    END IF;
    IF object_name IS NOT NULL AND (class_name IS NOT NULL OR config_name IS NOT NULL) THEN
        RAISE EXCEPTION 'object_name and object_id cannot be combined with class_name or config_name';
    END IF;
    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;
    INSERT INTO "dbos".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name,
        object_name, object_id
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;
    INSERT INTO "dbos".workflow_input (
        workflow_uuid, inputs
    ) VALUES (
        v_workflow_id, v_serialized_inputs
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;
    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION dbos.notifications_function() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    payload text := NEW.destination_uuid || '::' || NEW.topic;
BEGIN
    PERFORM pg_notify('dbos_notifications_channel', payload);
    RETURN NEW;
END;
$$;
CREATE FUNCTION dbos.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_topic TEXT := COALESCE(topic, '__null__topic__');
    v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
BEGIN
    INSERT INTO "dbos".notifications (
        destination_uuid, topic, message, message_uuid, serialization
    ) VALUES (
        destination_id, v_topic, message, v_message_id, 'portable_json'
    )
    ON CONFLICT (message_uuid) DO NOTHING;
    UPDATE "dbos".workflow_status
    -- Status is tested in SET, not WHERE, so the planner cannot scan idx_workflow_status_suspended.
    SET delay_until_epoch_ms = CASE WHEN status = 'SUSPENDED' THEN 0 ELSE delay_until_epoch_ms END
    WHERE workflow_uuid = destination_id
        AND suspend_key = v_topic;
EXCEPTION
    WHEN foreign_key_violation THEN
        RAISE EXCEPTION 'DBOS non-existent workflow'
            USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                ERRCODE = 'foreign_key_violation';
END;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dbos.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text
);
CREATE TABLE dbos.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE dbos.durable_object_state (
    application_name text NOT NULL,
    object_name text NOT NULL,
    object_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE dbos.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE dbos.notifications (
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE dbos.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE dbos.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text,
    object_name text,
    object_id text,
    queue_partition_key text
);
CREATE TABLE dbos.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text,
    suspend_key text,
    archive_pending boolean,
    result_waiter_ids text[],
    object_name text,
    object_id text
);
CREATE TABLE public.kvbot_assignments (
    run_id character varying NOT NULL,
    queue character varying NOT NULL,
    attempt integer NOT NULL,
    starts integer NOT NULL,
    state character varying NOT NULL,
    since double precision NOT NULL,
    runner character varying NOT NULL,
    brief json NOT NULL,
    token character varying,
    renew_token_at double precision,
    progress json,
    report json,
    problem text NOT NULL
);
CREATE TABLE public.kvbot_heads (
    repository character varying NOT NULL,
    number bigint NOT NULL,
    sha character varying NOT NULL,
    approved_by character varying
);
CREATE TABLE public.kvbot_inbox (
    sequence integer NOT NULL,
    delivery character varying NOT NULL,
    event json NOT NULL
);
CREATE SEQUENCE public.kvbot_inbox_sequence_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.kvbot_inbox_sequence_seq OWNED BY public.kvbot_inbox.sequence;
CREATE TABLE public.kvbot_intermittent (
    repository character varying NOT NULL,
    cell character varying NOT NULL,
    test character varying NOT NULL,
    times integer NOT NULL,
    last_run character varying NOT NULL
);
CREATE TABLE public.kvbot_logs (
    id integer NOT NULL,
    run_id character varying NOT NULL,
    created_at double precision NOT NULL,
    runner character varying NOT NULL,
    cell character varying NOT NULL,
    sha character varying NOT NULL,
    outcome character varying NOT NULL,
    roles json NOT NULL
);
CREATE SEQUENCE public.kvbot_logs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.kvbot_logs_id_seq OWNED BY public.kvbot_logs.id;
CREATE TABLE public.kvbot_runners (
    id character varying NOT NULL,
    name character varying NOT NULL,
    queue character varying NOT NULL,
    gpus integer NOT NULL,
    is_draining boolean NOT NULL,
    seen_at double precision NOT NULL
);
CREATE TABLE public.kvbot_runs (
    sequence integer NOT NULL,
    id character varying NOT NULL,
    delivery character varying NOT NULL,
    created_at double precision NOT NULL,
    repository character varying NOT NULL,
    number bigint NOT NULL,
    head character varying NOT NULL,
    pull json NOT NULL,
    installation bigint,
    may_run_code boolean NOT NULL,
    rerun json,
    stage character varying NOT NULL,
    problem text NOT NULL,
    target character varying NOT NULL,
    report json,
    gpu_check boolean NOT NULL,
    max_inline integer NOT NULL,
    version integer NOT NULL,
    publish_attempts integer NOT NULL,
    publish_at double precision,
    sent json NOT NULL,
    is_dry boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.kvbot_runs_sequence_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.kvbot_runs_sequence_seq OWNED BY public.kvbot_runs.sequence;
CREATE TABLE public.kvbot_schema (
    version_num character varying(32) NOT NULL
);
ALTER TABLE ONLY public.kvbot_inbox ALTER COLUMN sequence SET DEFAULT nextval('public.kvbot_inbox_sequence_seq'::regclass);
ALTER TABLE ONLY public.kvbot_logs ALTER COLUMN id SET DEFAULT nextval('public.kvbot_logs_id_seq'::regclass);
ALTER TABLE ONLY public.kvbot_runs ALTER COLUMN sequence SET DEFAULT nextval('public.kvbot_runs_sequence_seq'::regclass);
INSERT INTO dbos.application_versions VALUES ('d741f91a-61fd-47da-a697-9eecec9c3adb', '1', 1798287398517, 1798287398517, 'kvbot');
INSERT INTO dbos.dbos_migrations VALUES (142);
INSERT INTO dbos.operation_outputs VALUES ('delivery-0-eb328aa4-9b81-48ff-a418-df7050f60184', 1, 'handle', 'gAROLg==', NULL, NULL, 1798287420284, 1798287420418, 'py_pickle', 'kvbot', 1798287420422);
INSERT INTO dbos.operation_outputs VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-1-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798287420569, 1798287420771, 'py_pickle', 'kvbot', 1798287420772);
INSERT INTO dbos.operation_outputs VALUES ('review-2402c30c73dbf7cd315f9375b33fc8cc', 1, 'work', 'gAROLg==', NULL, NULL, 1798287420582, 1798287421845, 'py_pickle', 'kvbot', 1798287421846);
INSERT INTO dbos.operation_outputs VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-2-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798287421942, 1798287422010, 'py_pickle', 'kvbot', 1798287422012);
INSERT INTO dbos.operation_outputs VALUES ('test-2402c30c73dbf7cd315f9375b33fc8cc-cpu-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798287422432, 1798287452972, 'py_pickle', 'kvbot', 1798287452976);
INSERT INTO dbos.operation_outputs VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-3-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798287453133, 1798287453207, 'py_pickle', 'kvbot', 1798287453208);
INSERT INTO dbos.operation_outputs VALUES ('delivery-0-7e1b46f3-4ac3-47bb-ae5d-9b3a2de8f0db', 1, 'handle', 'gAROLg==', NULL, NULL, 1798287453378, 1798287453440, 'py_pickle', 'kvbot', 1798287453450);
INSERT INTO dbos.operation_outputs VALUES ('publish-9668b5be39b876765b767527ae387029-1-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798287453640, 1798287453757, 'py_pickle', 'kvbot', 1798287453760);
INSERT INTO dbos.operation_outputs VALUES ('review-9668b5be39b876765b767527ae387029', 1, 'work', 'gAROLg==', NULL, NULL, 1798287453663, 1798287454757, 'py_pickle', 'kvbot', 1798287454758);
INSERT INTO dbos.operation_outputs VALUES ('publish-9668b5be39b876765b767527ae387029-2-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798287454844, 1798287454971, 'py_pickle', 'kvbot', 1798287454972);
INSERT INTO dbos.queues VALUES ('9dbc6f47-00f0-4625-9b35-3b0186d747b5', 'deliveries', NULL, 4, NULL, NULL, true, true, 0.2, 1798287398629, 1798287420010, 'kvbot', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('d71c8720-ea44-49a2-8728-6d381ee934ed', 'publish', NULL, 2, NULL, NULL, true, true, 0.2, 1798287398687, 1798287420082, 'kvbot', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('b3bb9ea0-bd28-40f0-99f9-e3b206e81106', 'review', NULL, 2, NULL, NULL, true, true, 0.2, 1798287398721, 1798287420091, 'kvbot', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('953a7ce8-ce32-41eb-bf0a-bfefd221ad71', 'cpu', NULL, 1, NULL, NULL, true, false, 0.2, 1798287398745, 1798287420103, 'kvbot', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('67f07bc9-c676-49e1-adab-30559fcd32e0', 'gpu', NULL, 1, NULL, NULL, true, false, 0.2, 1798287398762, 1798287420113, 'kvbot', NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_input VALUES ('delivery-0-eb328aa4-9b81-48ff-a418-df7050f60184', '{"namedArgs":{},"positionalArgs":["eb328aa4-9b81-48ff-a418-df7050f60184",{"repository":"sample/mxnet","installation":7,"action":"opened","number":1,"pull":{"repository":"sample/mxnet","number":1,"head":"a1862f630eb3a195ec0094dd6834fb78080e9fce","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:39181/sample/mxnet/pull/1","title":"A change"},"rerun":null,"user":"","comment_id":null,"run_id":""},0]}', 1798287420219);
INSERT INTO dbos.workflow_input VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-1-0', '{"namedArgs":{},"positionalArgs":["2402c30c73dbf7cd315f9375b33fc8cc"]}', 1798287420469);
INSERT INTO dbos.workflow_input VALUES ('review-2402c30c73dbf7cd315f9375b33fc8cc', '{"namedArgs":{},"positionalArgs":["2402c30c73dbf7cd315f9375b33fc8cc"]}', 1798287420483);
INSERT INTO dbos.workflow_input VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-2-0', '{"namedArgs":{},"positionalArgs":["2402c30c73dbf7cd315f9375b33fc8cc"]}', 1798287421901);
INSERT INTO dbos.workflow_input VALUES ('test-2402c30c73dbf7cd315f9375b33fc8cc-cpu-0', '{"namedArgs":{},"positionalArgs":["2402c30c73dbf7cd315f9375b33fc8cc","cpu",0]}', 1798287422318);
INSERT INTO dbos.workflow_input VALUES ('test-2402c30c73dbf7cd315f9375b33fc8cc-gpu-0', '{"namedArgs":{},"positionalArgs":["2402c30c73dbf7cd315f9375b33fc8cc","gpu",0]}', 1798287422333);
INSERT INTO dbos.workflow_input VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-3-0', '{"namedArgs":{},"positionalArgs":["2402c30c73dbf7cd315f9375b33fc8cc"]}', 1798287453071);
INSERT INTO dbos.workflow_input VALUES ('delivery-0-7e1b46f3-4ac3-47bb-ae5d-9b3a2de8f0db', '{"namedArgs":{},"positionalArgs":["7e1b46f3-4ac3-47bb-ae5d-9b3a2de8f0db",{"repository":"sample/mxnet","installation":7,"action":"opened","number":2,"pull":{"repository":"sample/mxnet","number":2,"head":"cb18b694f78537ec7546255c534f8776d50331b5","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:39181/sample/mxnet/pull/2","title":"A change"},"rerun":null,"user":"","comment_id":null,"run_id":""},0]}', 1798287453302);
INSERT INTO dbos.workflow_input VALUES ('publish-9668b5be39b876765b767527ae387029-1-0', '{"namedArgs":{},"positionalArgs":["9668b5be39b876765b767527ae387029"]}', 1798287453521);
INSERT INTO dbos.workflow_input VALUES ('review-9668b5be39b876765b767527ae387029', '{"namedArgs":{},"positionalArgs":["9668b5be39b876765b767527ae387029"]}', 1798287453577);
INSERT INTO dbos.workflow_input VALUES ('publish-9668b5be39b876765b767527ae387029-2-0', '{"namedArgs":{},"positionalArgs":["9668b5be39b876765b767527ae387029"]}', 1798287454796);
INSERT INTO dbos.workflow_input VALUES ('test-9668b5be39b876765b767527ae387029-cpu-0', '{"namedArgs":{},"positionalArgs":["9668b5be39b876765b767527ae387029","cpu",0]}', 1798287455171);
INSERT INTO dbos.workflow_input VALUES ('test-9668b5be39b876765b767527ae387029-gpu-0', '{"namedArgs":{},"positionalArgs":["9668b5be39b876765b767527ae387029","gpu",0]}', 1798287455177);
INSERT INTO dbos.workflow_output VALUES ('delivery-0-eb328aa4-9b81-48ff-a418-df7050f60184', 'null', NULL, 1798287420446);
INSERT INTO dbos.workflow_output VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-1-0', 'null', NULL, 1798287420778);
INSERT INTO dbos.workflow_output VALUES ('review-2402c30c73dbf7cd315f9375b33fc8cc', 'null', NULL, 1798287421848);
INSERT INTO dbos.workflow_output VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-2-0', 'null', NULL, 1798287422019);
INSERT INTO dbos.workflow_output VALUES ('test-2402c30c73dbf7cd315f9375b33fc8cc-cpu-0', 'null', NULL, 1798287452982);
INSERT INTO dbos.workflow_output VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-3-0', 'null', NULL, 1798287453212);
INSERT INTO dbos.workflow_output VALUES ('delivery-0-7e1b46f3-4ac3-47bb-ae5d-9b3a2de8f0db', 'null', NULL, 1798287453454);
INSERT INTO dbos.workflow_output VALUES ('publish-9668b5be39b876765b767527ae387029-1-0', 'null', NULL, 1798287453765);
INSERT INTO dbos.workflow_output VALUES ('review-9668b5be39b876765b767527ae387029', 'null', NULL, 1798287454761);
INSERT INTO dbos.workflow_output VALUES ('publish-9668b5be39b876765b767527ae387029-2-0', 'null', NULL, 1798287454977);
INSERT INTO dbos.workflow_status VALUES ('delivery-0-eb328aa4-9b81-48ff-a418-df7050f60184', 'SUCCESS', 'delivery', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287420217, 1798287420446, '1', '', NULL, NULL, 1, 'deliveries', NULL, NULL, NULL, 1798287420254, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287420446, 'null', NULL, NULL, false, 'kvbot', '77bc8695-a33c-41dc-8571-03362797ee42', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-1-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287420468, 1798287420778, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798287420531, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287420778, 'null', NULL, NULL, false, 'kvbot', '9981d066-2774-46a1-aa41-789db2d5a1db', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('review-2402c30c73dbf7cd315f9375b33fc8cc', 'SUCCESS', 'review', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287420482, 1798287421848, '1', '', NULL, NULL, 1, 'review', NULL, NULL, NULL, 1798287420539, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287421848, 'null', NULL, NULL, false, 'kvbot', '926b2833-8c63-404e-b8b2-ed16d02a1740', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-2-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287421897, 1798287422019, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798287421930, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287422019, 'null', NULL, NULL, false, 'kvbot', '624e6c0d-2fc7-4573-9266-28d5f1e955a4', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('test-2402c30c73dbf7cd315f9375b33fc8cc-gpu-0', 'ENQUEUED', 'test', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287422330, 1798287422330, '1', '', NULL, NULL, 0, 'gpu', NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'kvbot', 'b78e406a-0512-47b8-b35e-648f5bc4c7a8', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('test-2402c30c73dbf7cd315f9375b33fc8cc-cpu-0', 'SUCCESS', 'test', NULL, NULL, NULL, NULL, NULL, NULL, 'runner-b5c031b09035e396', 1798287422317, 1798287452982, '1', '', NULL, NULL, 1, 'cpu', NULL, NULL, NULL, 1798287422409, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287452982, 'null', NULL, NULL, false, 'kvbot', '5cec46a8-2107-4f3b-ab95-3b66e1498bd5', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-2402c30c73dbf7cd315f9375b33fc8cc-3-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287453070, 1798287453212, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798287453106, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287453212, 'null', NULL, NULL, false, 'kvbot', 'f60e6bf9-5731-4fca-9892-09efeb3fb493', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('delivery-0-7e1b46f3-4ac3-47bb-ae5d-9b3a2de8f0db', 'SUCCESS', 'delivery', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287453301, 1798287453454, '1', '', NULL, NULL, 1, 'deliveries', NULL, NULL, NULL, 1798287453359, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287453454, 'null', NULL, NULL, false, 'kvbot', 'bc763cfc-cc1f-44de-8499-c21d6948ef03', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-9668b5be39b876765b767527ae387029-1-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287453518, 1798287453765, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798287453585, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287453765, 'null', NULL, NULL, false, 'kvbot', '82ecb403-f38b-4c61-ba6c-71c2e7513896', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('review-9668b5be39b876765b767527ae387029', 'SUCCESS', 'review', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287453571, 1798287454761, '1', '', NULL, NULL, 1, 'review', NULL, NULL, NULL, 1798287453640, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287454761, 'null', NULL, NULL, false, 'kvbot', '1bcb5bf7-df1b-49ad-9a95-125de257280a', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-9668b5be39b876765b767527ae387029-2-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287454795, 1798287454977, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798287454826, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798287454977, 'null', NULL, NULL, false, 'kvbot', 'ebed8911-0d1e-4537-aad8-b32c2576e1ef', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('test-9668b5be39b876765b767527ae387029-gpu-0', 'ENQUEUED', 'test', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798287455176, 1798287455176, '1', '', NULL, NULL, 0, 'gpu', NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'kvbot', 'f97424d0-4d6c-422d-aca1-e8de676674d5', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('test-9668b5be39b876765b767527ae387029-cpu-0', 'PENDING', 'test', NULL, NULL, NULL, NULL, NULL, NULL, 'runner-b5c031b09035e396', 1798287455170, 1798287455258, '1', '', NULL, NULL, 1, 'cpu', NULL, NULL, NULL, 1798287455258, NULL, 0, NULL, NULL, 'ea94ea28-4f44-41cd-95bf-a7e96adf3e70', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'kvbot', '7168a523-7d2b-4cd0-91d1-5d019a35a7d5', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.kvbot_assignments VALUES ('2402c30c73dbf7cd315f9375b33fc8cc', 'gpu', 0, 0, 'waiting', 1798287421.874411, '', '{"git_url": "http://127.0.0.1:39181/sample/mxnet.git", "config": "", "kept": [], "is_whole": false}', 'expired', 1798288022.29936, NULL, NULL, '');
INSERT INTO public.kvbot_assignments VALUES ('2402c30c73dbf7cd315f9375b33fc8cc', 'cpu', 0, 1, 'ended', 1798287452.971703, 'cpu', '{"git_url": "http://127.0.0.1:39181/sample/mxnet.git", "config": "", "kept": [], "is_whole": false}', NULL, 1798288022.29932, '{"lines": ["Started on cpu", "[1/2] unit/test_kvstore", "[2/2] gpu/test_kvstore_gpu", "Measuring coverage"], "cells": {"unit/test_kvstore": {"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 8.6, "cached": false, "cpu_seconds": 3.8, "doubt": "", "fixed": [], "comparisons": []}, "gpu/test_kvstore_gpu": {"id": "gpu/test_kvstore_gpu", "outcome": "not_run", "cause": null, "emulated": true, "reason": "no GPU to run it on; with GPUs mapped to CPUs, 1 test passed", "required": true, "file": "tests/gpu/test_kvstore_gpu.py", "failures": [], "seconds": 7.8, "cached": false, "cpu_seconds": 3.1, "doubt": "", "fixed": [], "comparisons": []}}}', '{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "a1862f630eb3a195ec0094dd6834fb78080e9fce", "verdict": "incomplete", "findings": [], "cells": [{"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 8.6, "cached": false, "cpu_seconds": 3.8, "doubt": "", "fixed": [], "comparisons": []}, {"id": "gpu/test_kvstore_gpu", "outcome": "not_run", "cause": null, "emulated": false, "reason": "it is a GPU runner''s", "required": true, "file": "tests/gpu/test_kvstore_gpu.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": ["Runtime: MXNet''s 1.9.1 wheel."], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}, {"id": "gpu/test_kvstore_gpu", "selected": true, "reason": "its file changed; emulated: no GPU runner"}], "coverage": {"behaviours": [{"operation": "init", "store": "local", "data": "dense_small", "state": "checked", "base": "checked", "cell": "unit/test_kvstore", "test": "test_pull", "emulated": false, "dtypes": ["float32"], "devices": [1], "challenged": true, "reason": ""}, {"operation": "pull", "store": "local", "data": "dense_small", "state": "checked", "base": "checked", "cell": "unit/test_kvstore", "test": "test_pull", "emulated": false, "dtypes": ["float32"], "devices": [1], "challenged": true, "reason": ""}], "unrun_lines": null, "conclusive": true, "cpu_seconds": 12.3}}', '');
INSERT INTO public.kvbot_assignments VALUES ('9668b5be39b876765b767527ae387029', 'gpu', 0, 0, 'waiting', 1798287454.7737, '', '{"git_url": "http://127.0.0.1:39181/sample/mxnet.git", "config": "", "kept": [], "is_whole": false}', 'expired', 1798288055.148493, NULL, NULL, '');
INSERT INTO public.kvbot_assignments VALUES ('9668b5be39b876765b767527ae387029', 'cpu', 0, 1, 'running', 1798287455.293914, 'cpu', '{"git_url": "http://127.0.0.1:39181/sample/mxnet.git", "config": "", "kept": [], "is_whole": false}', 'expired', 1798288055.148446, '{"lines": ["Started on cpu", "[1/2] unit/test_kvstore", "[2/2] gpu/test_kvstore_gpu"], "cells": {"unit/test_kvstore": null, "gpu/test_kvstore_gpu": null}}', NULL, '');
INSERT INTO public.kvbot_heads VALUES ('sample/mxnet', 1, 'a1862f630eb3a195ec0094dd6834fb78080e9fce', NULL);
INSERT INTO public.kvbot_heads VALUES ('sample/mxnet', 2, 'cb18b694f78537ec7546255c534f8776d50331b5', NULL);
INSERT INTO public.kvbot_logs VALUES (1, '2402c30c73dbf7cd315f9375b33fc8cc', 1798287431.241482, 'cpu', 'gpu/test_kvstore_gpu', 'a1862f630eb3a195ec0094dd6834fb78080e9fce', 'passed', '[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/gpu/test_kvstore_gpu.py .\n\n=============================== warnings summary ===============================\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37: DeprecationWarning: `np.bool` is a deprecated alias for the builtin `bool`. To silence this warning, use `bool` by itself. Doing this will not modify any behavior and is safe. If you specifically wanted the numpy scalar type, use `np.bool_` here.\n  Deprecated in NumPy 1.20; for more details and guidance: https://numpy.org/devdocs/release/1.20.0-notes.html#deprecations\n    bool = onp.bool\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143: DeprecationWarning: In accordance with NEP 32, the function mirr was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    mirr = onp.mirr\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160: DeprecationWarning: In accordance with NEP 32, the function npv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    npv = onp.npv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164: DeprecationWarning: In accordance with NEP 32, the function pmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pmt = onp.pmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173: DeprecationWarning: In accordance with NEP 32, the function ppmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    ppmt = onp.ppmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176: DeprecationWarning: In accordance with NEP 32, the function pv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pv = onp.pv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177: DeprecationWarning: In accordance with NEP 32, the function rate was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    rate = onp.rate\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47: DeprecationWarning: The distutils package is deprecated and slated for removal in Python 3.12. Use setuptools or check PEP 632 for potential alternatives\n    from distutils.version import LooseVersion\n\n-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html\n======================== 1 passed, 8 warnings in 6.13s =========================\n", "stack": ""}]');
INSERT INTO public.kvbot_logs VALUES (2, '2402c30c73dbf7cd315f9375b33fc8cc', 1798287432.284226, 'cpu', 'unit/test_kvstore', 'a1862f630eb3a195ec0094dd6834fb78080e9fce', 'passed', '[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore.py .\n\n=============================== warnings summary ===============================\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37: DeprecationWarning: `np.bool` is a deprecated alias for the builtin `bool`. To silence this warning, use `bool` by itself. Doing this will not modify any behavior and is safe. If you specifically wanted the numpy scalar type, use `np.bool_` here.\n  Deprecated in NumPy 1.20; for more details and guidance: https://numpy.org/devdocs/release/1.20.0-notes.html#deprecations\n    bool = onp.bool\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143: DeprecationWarning: In accordance with NEP 32, the function mirr was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    mirr = onp.mirr\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160: DeprecationWarning: In accordance with NEP 32, the function npv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    npv = onp.npv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164: DeprecationWarning: In accordance with NEP 32, the function pmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pmt = onp.pmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173: DeprecationWarning: In accordance with NEP 32, the function ppmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    ppmt = onp.ppmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176: DeprecationWarning: In accordance with NEP 32, the function pv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pv = onp.pv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177: DeprecationWarning: In accordance with NEP 32, the function rate was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    rate = onp.rate\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47: DeprecationWarning: The distutils package is deprecated and slated for removal in Python 3.12. Use setuptools or check PEP 632 for potential alternatives\n    from distutils.version import LooseVersion\n\n-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html\n======================== 1 passed, 8 warnings in 6.78s =========================\n", "stack": ""}]');
INSERT INTO public.kvbot_logs VALUES (3, '2402c30c73dbf7cd315f9375b33fc8cc', 1798287437.416968, 'cpu', 'unit/test_kvstore', 'd23230bd59a127ae5b034183cf33194355410b3d', 'passed', '[{"name": "pytest", "text": "============================= test session starts ==============================\nplatform linux -- Python 3.11.7, pytest-9.2.0, pluggy-1.7.0\nrootdir: /tmp/checkout\ncollected 1 item\n\ntests/test_kvstore.py .\n\n=============================== warnings summary ===============================\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/utils.py:37: DeprecationWarning: `np.bool` is a deprecated alias for the builtin `bool`. To silence this warning, use `bool` by itself. Doing this will not modify any behavior and is safe. If you specifically wanted the numpy scalar type, use `np.bool_` here.\n  Deprecated in NumPy 1.20; for more details and guidance: https://numpy.org/devdocs/release/1.20.0-notes.html#deprecations\n    bool = onp.bool\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:143: DeprecationWarning: In accordance with NEP 32, the function mirr was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    mirr = onp.mirr\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:160: DeprecationWarning: In accordance with NEP 32, the function npv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    npv = onp.npv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:164: DeprecationWarning: In accordance with NEP 32, the function pmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pmt = onp.pmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:173: DeprecationWarning: In accordance with NEP 32, the function ppmt was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    ppmt = onp.ppmt\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:176: DeprecationWarning: In accordance with NEP 32, the function pv was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    pv = onp.pv\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy/fallback.py:177: DeprecationWarning: In accordance with NEP 32, the function rate was removed from NumPy version 1.20.  A replacement for this function is available in the numpy_financial library: https://pypi.org/project/numpy-financial\n    rate = onp.rate\n\n../../kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47\n  /kvbot/runtime/lib/python3.11/site-packages/mxnet/numpy_dispatch_protocol.py:47: DeprecationWarning: The distutils package is deprecated and slated for removal in Python 3.12. Use setuptools or check PEP 632 for potential alternatives\n    from distutils.version import LooseVersion\n\n-- Docs: https://docs.pytest.org/en/stable/how-to/capture-warnings.html\n======================== 1 passed, 8 warnings in 3.83s =========================\n", "stack": ""}]');
INSERT INTO public.kvbot_runners VALUES ('runner-8e576e0a0ee76284', 'gpu', 'gpu', 1, false, 1798287419.762011);
INSERT INTO public.kvbot_runners VALUES ('runner-b5c031b09035e396', 'cpu', 'cpu', 0, false, 1798287455.008879);
INSERT INTO public.kvbot_runs VALUES (1, '2402c30c73dbf7cd315f9375b33fc8cc', 'eb328aa4-9b81-48ff-a418-df7050f60184', 1798287420.4098783, 'sample/mxnet', 1, 'a1862f630eb3a195ec0094dd6834fb78080e9fce', '{"repository": "sample/mxnet", "number": 1, "head": "a1862f630eb3a195ec0094dd6834fb78080e9fce", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:39181/sample/mxnet/pull/1", "title": "A change"}', 7, true, 'null', 'awaiting_gpu', '', 'd23230bd59a127ae5b034183cf33194355410b3d', '{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "a1862f630eb3a195ec0094dd6834fb78080e9fce", "verdict": "incomplete", "findings": [], "cells": [{"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 8.6, "cached": false, "cpu_seconds": 3.8, "doubt": "", "fixed": [], "comparisons": []}, {"id": "gpu/test_kvstore_gpu", "outcome": "not_run", "cause": null, "emulated": false, "reason": "waiting for a GPU runner", "required": true, "file": "tests/gpu/test_kvstore_gpu.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": ["Runtime: MXNet''s 1.9.1 wheel."], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}, {"id": "gpu/test_kvstore_gpu", "selected": true, "reason": "its file changed; emulated: no GPU runner"}], "coverage": {"behaviours": [{"operation": "init", "store": "local", "data": "dense_small", "state": "checked", "base": "checked", "cell": "unit/test_kvstore", "test": "test_pull", "emulated": false, "dtypes": ["float32"], "devices": [1], "challenged": true, "reason": ""}, {"operation": "pull", "store": "local", "data": "dense_small", "state": "checked", "base": "checked", "cell": "unit/test_kvstore", "test": "test_pull", "emulated": false, "dtypes": ["float32"], "devices": [1], "challenged": true, "reason": ""}], "unrun_lines": null, "conclusive": true, "cpu_seconds": 12.3}}', true, 20, 3, 0, NULL, '{}', false);
INSERT INTO public.kvbot_runs VALUES (2, '9668b5be39b876765b767527ae387029', '7e1b46f3-4ac3-47bb-ae5d-9b3a2de8f0db', 1798287453.4231975, 'sample/mxnet', 2, 'cb18b694f78537ec7546255c534f8776d50331b5', '{"repository": "sample/mxnet", "number": 2, "head": "cb18b694f78537ec7546255c534f8776d50331b5", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:39181/sample/mxnet/pull/2", "title": "A change"}', 7, true, 'null', 'testing', '', 'd23230bd59a127ae5b034183cf33194355410b3d', '{"schema": 1, "base": "d23230bd59a127ae5b034183cf33194355410b3d", "head": "cb18b694f78537ec7546255c534f8776d50331b5", "verdict": "incomplete", "findings": [], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": []}, {"id": "gpu/test_kvstore_gpu", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/gpu/test_kvstore_gpu.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": []}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "its file changed"}, {"id": "gpu/test_kvstore_gpu", "selected": true, "reason": "its file changed"}], "coverage": null}', true, 20, 2, 0, NULL, '{}', false);
INSERT INTO public.kvbot_schema VALUES ('0002');
SELECT pg_catalog.setval('public.kvbot_inbox_sequence_seq', 2, true);
SELECT pg_catalog.setval('public.kvbot_logs_id_seq', 3, true);
SELECT pg_catalog.setval('public.kvbot_runs_sequence_seq', 2, true);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY dbos.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY dbos.durable_object_state
    ADD CONSTRAINT durable_object_state_pkey PRIMARY KEY (application_name, object_name, object_id, key);
ALTER TABLE ONLY dbos.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY dbos.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY dbos.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY dbos.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY dbos.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY public.kvbot_assignments
    ADD CONSTRAINT kvbot_assignments_pkey PRIMARY KEY (run_id, queue);
ALTER TABLE ONLY public.kvbot_heads
    ADD CONSTRAINT kvbot_heads_pkey PRIMARY KEY (repository, number, sha);
ALTER TABLE ONLY public.kvbot_inbox
    ADD CONSTRAINT kvbot_inbox_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.kvbot_intermittent
    ADD CONSTRAINT kvbot_intermittent_pkey PRIMARY KEY (repository, cell, test);
ALTER TABLE ONLY public.kvbot_logs
    ADD CONSTRAINT kvbot_logs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.kvbot_runners
    ADD CONSTRAINT kvbot_runners_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.kvbot_runs
    ADD CONSTRAINT kvbot_runs_delivery_key UNIQUE (delivery);
ALTER TABLE ONLY public.kvbot_runs
    ADD CONSTRAINT kvbot_runs_id_key UNIQUE (id);
ALTER TABLE ONLY public.kvbot_runs
    ADD CONSTRAINT kvbot_runs_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.kvbot_schema
    ADD CONSTRAINT kvbot_schema_pkc PRIMARY KEY (version_num);
CREATE INDEX idx_application_versions_owner_timestamp ON dbos.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON dbos.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_external_objects_store_created_at ON dbos.external_objects USING btree (store_id, created_at);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON dbos.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON dbos.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON dbos.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON dbos.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_archive_pending ON dbos.workflow_status USING btree (application_name, completed_at, workflow_uuid) WHERE (archive_pending IS TRUE);
CREATE INDEX idx_workflow_status_attributes ON dbos.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON dbos.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON dbos.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON dbos.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON dbos.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON dbos.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_object ON dbos.workflow_status USING btree (object_name, created_at) INCLUDE (application_name) WHERE (object_name IS NOT NULL);
CREATE INDEX idx_workflow_status_object_id ON dbos.workflow_status USING btree (object_id, created_at) INCLUDE (application_name) WHERE (object_id IS NOT NULL);
CREATE INDEX idx_workflow_status_parent_workflow_id ON dbos.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON dbos.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON dbos.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON dbos.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON dbos.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON dbos.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON dbos.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON dbos.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON dbos.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON dbos.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON dbos.workflow_status USING btree (created_at);
CREATE INDEX ix_kvbot_intermittent_times ON public.kvbot_intermittent USING btree (times);
CREATE INDEX ix_kvbot_logs_created_at ON public.kvbot_logs USING btree (created_at);
CREATE INDEX ix_kvbot_logs_run_id ON public.kvbot_logs USING btree (run_id);
CREATE INDEX ix_kvbot_runs_head ON public.kvbot_runs USING btree (head);
CREATE INDEX ix_kvbot_runs_publish_at ON public.kvbot_runs USING btree (publish_at);
CREATE INDEX ix_kvbot_runs_pull ON public.kvbot_runs USING btree (repository, number);
CREATE INDEX ix_kvbot_runs_stage ON public.kvbot_runs USING btree (stage);
CREATE TRIGGER dbos_notifications_trigger AFTER INSERT ON dbos.notifications FOR EACH ROW EXECUTE FUNCTION dbos.notifications_function();
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
