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
    problem text NOT NULL,
    gpus integer DEFAULT 0 NOT NULL,
    on_wheel boolean DEFAULT false NOT NULL
);
CREATE TABLE public.kvbot_branches (
    repository character varying NOT NULL,
    name character varying NOT NULL,
    installation bigint,
    used_at double precision NOT NULL,
    tip character varying NOT NULL,
    moves integer NOT NULL,
    brief json NOT NULL,
    lends boolean NOT NULL,
    wants_token boolean NOT NULL,
    token character varying,
    health json
);
CREATE TABLE public.kvbot_dismissals (
    repository character varying NOT NULL,
    rule character varying NOT NULL,
    times integer NOT NULL,
    last_run character varying NOT NULL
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
CREATE TABLE public.kvbot_offers (
    run_id character varying NOT NULL,
    key character varying NOT NULL,
    place integer NOT NULL,
    since double precision NOT NULL,
    sha character varying NOT NULL,
    cell json NOT NULL,
    holder character varying NOT NULL,
    work json
);
CREATE TABLE public.kvbot_quarantine (
    repository character varying NOT NULL,
    entry character varying NOT NULL,
    times integer NOT NULL,
    last_run character varying NOT NULL
);
CREATE TABLE public.kvbot_runners (
    id character varying NOT NULL,
    name character varying NOT NULL,
    queue character varying NOT NULL,
    gpus integer NOT NULL,
    is_draining boolean NOT NULL,
    seen_at double precision NOT NULL,
    wheel_gpus integer,
    shortage text DEFAULT ''::text NOT NULL,
    fault text DEFAULT ''::text NOT NULL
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
    is_dry boolean DEFAULT false NOT NULL,
    rulings json,
    verdict character varying,
    standings json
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
INSERT INTO dbos.application_versions VALUES ('33111132-aac3-4ec0-ac72-dd3aa4763eb7', '1', 1798717720456, 1798717720456, 'kvbot');
INSERT INTO dbos.dbos_migrations VALUES (142);
INSERT INTO dbos.operation_outputs VALUES ('delivery-0-dadbf292-5103-48c0-b116-f1a3b6ca5e95', 1, 'handle', 'gAROLg==', NULL, NULL, 1798717732821, 1798717733893, 'py_pickle', 'kvbot', 1798717733908);
INSERT INTO dbos.operation_outputs VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-1-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717734487, 1798717735462, 'py_pickle', 'kvbot', 1798717735480);
INSERT INTO dbos.operation_outputs VALUES ('review-ce799cdefdef9324eabb2db93a932d6b', 1, 'work', 'gAROLg==', NULL, NULL, 1798717734155, 1798717743348, 'py_pickle', 'kvbot', 1798717743352);
INSERT INTO dbos.operation_outputs VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-2-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717743962, 1798717745182, 'py_pickle', 'kvbot', 1798717745187);
INSERT INTO dbos.operation_outputs VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-3-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717750174, 1798717750608, 'py_pickle', 'kvbot', 1798717750620);
INSERT INTO dbos.operation_outputs VALUES ('test-ce799cdefdef9324eabb2db93a932d6b-cpu-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717745141, 1798717751791, 'py_pickle', 'kvbot', 1798717751804);
INSERT INTO dbos.operation_outputs VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-4-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717752756, 1798717753621, 'py_pickle', 'kvbot', 1798717753626);
INSERT INTO dbos.operation_outputs VALUES ('delivery-0-26d4be67-2801-4892-9832-480b9225c49e', 1, 'handle', 'gAROLg==', NULL, NULL, 1798717754328, 1798717754582, 'py_pickle', 'kvbot', 1798717754593);
INSERT INTO dbos.operation_outputs VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-5-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717754775, 1798717755464, 'py_pickle', 'kvbot', 1798717755478);
INSERT INTO dbos.operation_outputs VALUES ('delivery-0-799cb144-608f-46ca-8059-b39f7e4ea52e', 1, 'handle', 'gAROLg==', NULL, NULL, 1798717756056, 1798717756363, 'py_pickle', 'kvbot', 1798717756365);
INSERT INTO dbos.operation_outputs VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-6-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717756812, 1798717757256, 'py_pickle', 'kvbot', 1798717757258);
INSERT INTO dbos.operation_outputs VALUES ('delivery-0-7aa12ffa-4c78-4bca-957b-f1c55a4f1372', 1, 'handle', 'gAROLg==', NULL, NULL, 1798717757543, 1798717757745, 'py_pickle', 'kvbot', 1798717757753);
INSERT INTO dbos.operation_outputs VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-1-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717758233, 1798717758790, 'py_pickle', 'kvbot', 1798717758792);
INSERT INTO dbos.operation_outputs VALUES ('review-47a57b24ef0f03377353bd370c06d37b', 1, 'work', 'gAROLg==', NULL, NULL, 1798717757986, 1798717763124, 'py_pickle', 'kvbot', 1798717763129);
INSERT INTO dbos.operation_outputs VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-2-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717763464, 1798717763915, 'py_pickle', 'kvbot', 1798717763916);
INSERT INTO dbos.operation_outputs VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-3-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717769134, 1798717769621, 'py_pickle', 'kvbot', 1798717769632);
INSERT INTO dbos.operation_outputs VALUES ('delivery-0-d7e8e4f0-d194-4b5a-a621-0e9b579966e7', 1, 'handle', 'gAROLg==', NULL, NULL, 1798717783826, 1798717784039, 'py_pickle', 'kvbot', 1798717784041);
INSERT INTO dbos.operation_outputs VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-1-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717784696, 1798717785150, 'py_pickle', 'kvbot', 1798717785166);
INSERT INTO dbos.operation_outputs VALUES ('review-5be58eea6a55e03c978d6618940c0dcf', 1, 'work', 'gAROLg==', NULL, NULL, 1798717784416, 1798717789676, 'py_pickle', 'kvbot', 1798717789680);
INSERT INTO dbos.operation_outputs VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-2-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717789988, 1798717790846, 'py_pickle', 'kvbot', 1798717790848);
INSERT INTO dbos.operation_outputs VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-3-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717796114, 1798717796432, 'py_pickle', 'kvbot', 1798717796441);
INSERT INTO dbos.operation_outputs VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-4-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717798788, 1798717799249, 'py_pickle', 'kvbot', 1798717799255);
INSERT INTO dbos.operation_outputs VALUES ('help-5be58eea6a55e03c978d6618940c0dcf-0-runner-a7a94d49975f2a48', 1, 'work', 'gAROLg==', NULL, NULL, 1798717819794, 1798717824701, 'py_pickle', 'kvbot', 1798717824754);
INSERT INTO dbos.operation_outputs VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-5-0', 1, 'work', 'gAROLg==', NULL, NULL, 1798717825594, 1798717825728, 'py_pickle', 'kvbot', 1798717825729);
INSERT INTO dbos.queues VALUES ('4e179479-7518-4626-9acc-9759daf70bfd', 'cpu-of-runner-e15b0e30ccba75ea', NULL, 8, NULL, NULL, true, false, 0.2, 1798717731992, 1798717731822, 'kvbot', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('f1d28934-c431-4329-b860-bbf1e9bac670', 'cpu-of-runner-f4a65f100d90a89e', NULL, 8, NULL, NULL, true, false, 0.2, 1798717783267, 1798717783064, 'kvbot', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('6a8675ae-02be-42c7-9757-b373380eaa1c', 'cpu-of-runner-a7a94d49975f2a48', NULL, 8, NULL, NULL, true, false, 0.2, 1798717819267, 1798717819108, 'kvbot', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('f813ef96-108a-4068-afe2-15dfa1e83533', 'deliveries', NULL, 4, NULL, NULL, true, true, 0.2, 1798717720658, 1798717819413, 'kvbot', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('e3374e34-1986-4b19-b20e-b0ca9623cd59', 'publish', NULL, 2, NULL, NULL, true, true, 0.2, 1798717720730, 1798717819451, 'kvbot', 1, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('abebf84b-04ea-44e7-bdd0-1014481d2461', 'review', NULL, 2, NULL, NULL, true, true, 0.2, 1798717720756, 1798717819548, 'kvbot', 1, NULL, NULL, NULL);
INSERT INTO dbos.workflow_input VALUES ('delivery-0-dadbf292-5103-48c0-b116-f1a3b6ca5e95', '{"namedArgs":{},"positionalArgs":["dadbf292-5103-48c0-b116-f1a3b6ca5e95",{"repository":"sample/mxnet","installation":7,"action":"opened","number":1,"pull":{"repository":"sample/mxnet","number":1,"head":"4e4acfe48c35e3842101102e3660ff87ceb0b35f","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:45835/sample/mxnet/pull/1","title":"A change","is_merge_group":false},"rerun":null,"user":"","comment_id":null,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":null,"is_inline":false,"thread":null},0]}', 1798717732526);
INSERT INTO dbos.workflow_input VALUES ('review-ce799cdefdef9324eabb2db93a932d6b', '{"namedArgs":{},"positionalArgs":["ce799cdefdef9324eabb2db93a932d6b"]}', 1798717734008);
INSERT INTO dbos.workflow_input VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-1-0', '{"namedArgs":{},"positionalArgs":["ce799cdefdef9324eabb2db93a932d6b"]}', 1798717734091);
INSERT INTO dbos.workflow_input VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-2-0', '{"namedArgs":{},"positionalArgs":["ce799cdefdef9324eabb2db93a932d6b"]}', 1798717743734);
INSERT INTO dbos.workflow_input VALUES ('test-ce799cdefdef9324eabb2db93a932d6b-cpu-0', '{"namedArgs":{},"positionalArgs":["ce799cdefdef9324eabb2db93a932d6b","cpu",0]}', 1798717744609);
INSERT INTO dbos.workflow_input VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-3-0', '{"namedArgs":{},"positionalArgs":["ce799cdefdef9324eabb2db93a932d6b"]}', 1798717749934);
INSERT INTO dbos.workflow_input VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-4-0', '{"namedArgs":{},"positionalArgs":["ce799cdefdef9324eabb2db93a932d6b"]}', 1798717752606);
INSERT INTO dbos.workflow_input VALUES ('delivery-0-26d4be67-2801-4892-9832-480b9225c49e', '{"namedArgs":{},"positionalArgs":["26d4be67-2801-4892-9832-480b9225c49e",{"repository":"sample/mxnet","installation":7,"action":"created","number":1,"pull":null,"rerun":null,"user":"maintainer","comment_id":9,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":{"verb":"dismiss","subject":"","sha":"","reason":"Our fork takes it","problem":""},"is_inline":true,"thread":3},0]}', 1798717754081);
INSERT INTO dbos.workflow_input VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-5-0', '{"namedArgs":{},"positionalArgs":["ce799cdefdef9324eabb2db93a932d6b"]}', 1798717754629);
INSERT INTO dbos.workflow_input VALUES ('delivery-0-799cb144-608f-46ca-8059-b39f7e4ea52e', '{"namedArgs":{},"positionalArgs":["799cb144-608f-46ca-8059-b39f7e4ea52e",{"repository":"sample/mxnet","installation":7,"action":"created","number":1,"pull":null,"rerun":null,"user":"maintainer","comment_id":12,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":{"verb":"override","subject":"kvstore/review","sha":"4e4acfe48c35e3842101102e3660ff87ceb0b35f","reason":"Known","problem":""},"is_inline":false,"thread":null},0]}', 1798717755782);
INSERT INTO dbos.workflow_input VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-6-0', '{"namedArgs":{},"positionalArgs":["ce799cdefdef9324eabb2db93a932d6b"]}', 1798717756549);
INSERT INTO dbos.workflow_input VALUES ('delivery-0-7aa12ffa-4c78-4bca-957b-f1c55a4f1372', '{"namedArgs":{},"positionalArgs":["7aa12ffa-4c78-4bca-957b-f1c55a4f1372",{"repository":"sample/mxnet","installation":7,"action":"created","number":1,"pull":null,"rerun":{"sha":null,"failed_only":false,"globs":["unit/test_kvstore_awaited"],"problem":null,"comment_id":null},"user":"maintainer","comment_id":15,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":null,"is_inline":false,"thread":null},0]}', 1798717757391);
INSERT INTO dbos.workflow_input VALUES ('review-47a57b24ef0f03377353bd370c06d37b', '{"namedArgs":{},"positionalArgs":["47a57b24ef0f03377353bd370c06d37b"]}', 1798717757823);
INSERT INTO dbos.workflow_input VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-1-0', '{"namedArgs":{},"positionalArgs":["47a57b24ef0f03377353bd370c06d37b"]}', 1798717757929);
INSERT INTO dbos.workflow_input VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-2-0', '{"namedArgs":{},"positionalArgs":["47a57b24ef0f03377353bd370c06d37b"]}', 1798717763333);
INSERT INTO dbos.workflow_input VALUES ('test-47a57b24ef0f03377353bd370c06d37b-cpu-0', '{"namedArgs":{},"positionalArgs":["47a57b24ef0f03377353bd370c06d37b","cpu",0]}', 1798717763790);
INSERT INTO dbos.workflow_input VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-3-0', '{"namedArgs":{},"positionalArgs":["47a57b24ef0f03377353bd370c06d37b"]}', 1798717769010);
INSERT INTO dbos.workflow_input VALUES ('delivery-0-d7e8e4f0-d194-4b5a-a621-0e9b579966e7', '{"namedArgs":{},"positionalArgs":["d7e8e4f0-d194-4b5a-a621-0e9b579966e7",{"repository":"sample/mxnet","installation":7,"action":"opened","number":2,"pull":{"repository":"sample/mxnet","number":2,"head":"f18e50cfae425acd85daa11848470fdb474b15bc","base_branch":"main","author":"maintainer","is_open":true,"is_draft":false,"updated_at":"2020-01-01T00:00:01Z","url":"http://127.0.0.1:45835/sample/mxnet/pull/2","title":"A change","is_merge_group":false},"rerun":null,"user":"","comment_id":null,"run_id":"","is_merge_group":false,"written_at":null,"is_answered":false,"order":null,"is_inline":false,"thread":null},0]}', 1798717783619);
INSERT INTO dbos.workflow_input VALUES ('review-5be58eea6a55e03c978d6618940c0dcf', '{"namedArgs":{},"positionalArgs":["5be58eea6a55e03c978d6618940c0dcf"]}', 1798717784126);
INSERT INTO dbos.workflow_input VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-1-0', '{"namedArgs":{},"positionalArgs":["5be58eea6a55e03c978d6618940c0dcf"]}', 1798717784425);
INSERT INTO dbos.workflow_input VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-2-0', '{"namedArgs":{},"positionalArgs":["5be58eea6a55e03c978d6618940c0dcf"]}', 1798717789714);
INSERT INTO dbos.workflow_input VALUES ('test-5be58eea6a55e03c978d6618940c0dcf-cpu-0', '{"namedArgs":{},"positionalArgs":["5be58eea6a55e03c978d6618940c0dcf","cpu",0]}', 1798717790401);
INSERT INTO dbos.workflow_input VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-3-0', '{"namedArgs":{},"positionalArgs":["5be58eea6a55e03c978d6618940c0dcf"]}', 1798717795939);
INSERT INTO dbos.workflow_input VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-4-0', '{"namedArgs":{},"positionalArgs":["5be58eea6a55e03c978d6618940c0dcf"]}', 1798717798453);
INSERT INTO dbos.workflow_input VALUES ('help-5be58eea6a55e03c978d6618940c0dcf-0-runner-a7a94d49975f2a48', '{"namedArgs":{},"positionalArgs":["5be58eea6a55e03c978d6618940c0dcf",0]}', 1798717819490);
INSERT INTO dbos.workflow_input VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-5-0', '{"namedArgs":{},"positionalArgs":["5be58eea6a55e03c978d6618940c0dcf"]}', 1798717825463);
INSERT INTO dbos.workflow_output VALUES ('delivery-0-dadbf292-5103-48c0-b116-f1a3b6ca5e95', 'null', NULL, 1798717733948);
INSERT INTO dbos.workflow_output VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-1-0', 'null', NULL, 1798717735498);
INSERT INTO dbos.workflow_output VALUES ('review-ce799cdefdef9324eabb2db93a932d6b', 'null', NULL, 1798717743361);
INSERT INTO dbos.workflow_output VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-2-0', 'null', NULL, 1798717745200);
INSERT INTO dbos.workflow_output VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-3-0', 'null', NULL, 1798717750645);
INSERT INTO dbos.workflow_output VALUES ('test-ce799cdefdef9324eabb2db93a932d6b-cpu-0', 'null', NULL, 1798717751866);
INSERT INTO dbos.workflow_output VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-4-0', 'null', NULL, 1798717753702);
INSERT INTO dbos.workflow_output VALUES ('delivery-0-26d4be67-2801-4892-9832-480b9225c49e', 'null', NULL, 1798717754607);
INSERT INTO dbos.workflow_output VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-5-0', 'null', NULL, 1798717755497);
INSERT INTO dbos.workflow_output VALUES ('delivery-0-799cb144-608f-46ca-8059-b39f7e4ea52e', 'null', NULL, 1798717756373);
INSERT INTO dbos.workflow_output VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-6-0', 'null', NULL, 1798717757279);
INSERT INTO dbos.workflow_output VALUES ('delivery-0-7aa12ffa-4c78-4bca-957b-f1c55a4f1372', 'null', NULL, 1798717757756);
INSERT INTO dbos.workflow_output VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-1-0', 'null', NULL, 1798717758819);
INSERT INTO dbos.workflow_output VALUES ('review-47a57b24ef0f03377353bd370c06d37b', 'null', NULL, 1798717763138);
INSERT INTO dbos.workflow_output VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-2-0', 'null', NULL, 1798717763929);
INSERT INTO dbos.workflow_output VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-3-0', 'null', NULL, 1798717769658);
INSERT INTO dbos.workflow_output VALUES ('delivery-0-d7e8e4f0-d194-4b5a-a621-0e9b579966e7', 'null', NULL, 1798717784054);
INSERT INTO dbos.workflow_output VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-1-0', 'null', NULL, 1798717785178);
INSERT INTO dbos.workflow_output VALUES ('review-5be58eea6a55e03c978d6618940c0dcf', 'null', NULL, 1798717789690);
INSERT INTO dbos.workflow_output VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-2-0', 'null', NULL, 1798717790875);
INSERT INTO dbos.workflow_output VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-3-0', 'null', NULL, 1798717796454);
INSERT INTO dbos.workflow_output VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-4-0', 'null', NULL, 1798717799278);
INSERT INTO dbos.workflow_output VALUES ('help-5be58eea6a55e03c978d6618940c0dcf-0-runner-a7a94d49975f2a48', 'null', NULL, 1798717824839);
INSERT INTO dbos.workflow_output VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-5-0', 'null', NULL, 1798717825732);
INSERT INTO dbos.workflow_status VALUES ('delivery-0-dadbf292-5103-48c0-b116-f1a3b6ca5e95', 'SUCCESS', 'delivery', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717732523, 1798717733948, '1', '', NULL, NULL, 1, 'deliveries', NULL, NULL, NULL, 1798717732712, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717733948, 'null', NULL, NULL, false, 'kvbot', '8787dad6-7db9-4913-af18-c76ee4dbc01b', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-1-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717734090, 1798717735498, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717734152, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717735498, 'null', NULL, NULL, false, 'kvbot', 'ad525afb-680f-4d2a-bdda-c12a879f2eda', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('review-ce799cdefdef9324eabb2db93a932d6b', 'SUCCESS', 'review', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717734007, 1798717743361, '1', '', NULL, NULL, 1, 'review', NULL, NULL, NULL, 1798717734102, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717743361, 'null', NULL, NULL, false, 'kvbot', '203555f9-8754-47f8-b792-cdb292864b14', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-2-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717743733, 1798717745200, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717743847, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717745200, 'null', NULL, NULL, false, 'kvbot', '03389d9b-9732-4f69-aba1-1df53faf8a64', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-3-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717749913, 1798717750645, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717750065, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717750645, 'null', NULL, NULL, false, 'kvbot', 'f26e418b-921e-4e64-86e4-3c0dfcb31cdd', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('test-ce799cdefdef9324eabb2db93a932d6b-cpu-0', 'SUCCESS', 'test', NULL, NULL, NULL, NULL, NULL, NULL, 'runner-e15b0e30ccba75ea', 1798717744608, 1798717751866, '1', '', NULL, NULL, 1, 'cpu-of-runner-e15b0e30ccba75ea', NULL, NULL, NULL, 1798717744916, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717751866, 'null', NULL, NULL, false, 'kvbot', 'fd125e79-6685-433f-846f-05a888a662d1', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-4-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717752605, 1798717753702, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717752693, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717753702, 'null', NULL, NULL, false, 'kvbot', '37c0d2ca-fd54-4308-9847-5a12dd573b63', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('delivery-0-26d4be67-2801-4892-9832-480b9225c49e', 'SUCCESS', 'delivery', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717754080, 1798717754607, '1', '', NULL, NULL, 1, 'deliveries', NULL, NULL, NULL, 1798717754235, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717754607, 'null', NULL, NULL, false, 'kvbot', '34c19613-84be-4730-b074-a2d8c6d99340', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-5-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717754628, 1798717755497, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717754702, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717755497, 'null', NULL, NULL, false, 'kvbot', '9094da32-0f87-407c-a819-3923d7f6c170', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('delivery-0-799cb144-608f-46ca-8059-b39f7e4ea52e', 'SUCCESS', 'delivery', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717755776, 1798717756373, '1', '', NULL, NULL, 1, 'deliveries', NULL, NULL, NULL, 1798717755895, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717756373, 'null', NULL, NULL, false, 'kvbot', '635413da-87c3-4474-be65-6763d414bb85', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-ce799cdefdef9324eabb2db93a932d6b-6-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717756531, 1798717757279, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717756683, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717757279, 'null', NULL, NULL, false, 'kvbot', '80fa787b-10a1-451d-89c1-b77f81f148bc', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('delivery-0-7aa12ffa-4c78-4bca-957b-f1c55a4f1372', 'SUCCESS', 'delivery', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717757390, 1798717757756, '1', '', NULL, NULL, 1, 'deliveries', NULL, NULL, NULL, 1798717757448, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717757756, 'null', NULL, NULL, false, 'kvbot', '070a3b38-8fe6-408f-9d8f-b20cdfb46082', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-1-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717757923, 1798717758819, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717758096, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717758819, 'null', NULL, NULL, false, 'kvbot', '241e94b7-6b4b-4572-84d6-e8e9e5a8d48f', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('review-47a57b24ef0f03377353bd370c06d37b', 'SUCCESS', 'review', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717757822, 1798717763138, '1', '', NULL, NULL, 1, 'review', NULL, NULL, NULL, 1798717757910, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717763138, 'null', NULL, NULL, false, 'kvbot', '15de6473-2f2f-4575-a505-0c33c383addd', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-2-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717763331, 1798717763929, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717763400, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717763929, 'null', NULL, NULL, false, 'kvbot', '9d50334c-fa8d-482d-80c8-c85b540e7646', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('test-47a57b24ef0f03377353bd370c06d37b-cpu-0', 'PENDING', 'test', NULL, NULL, NULL, NULL, NULL, NULL, 'runner-e15b0e30ccba75ea', 1798717763790, 1798717763991, '1', '', NULL, NULL, 1, 'cpu-of-runner-e15b0e30ccba75ea', NULL, NULL, NULL, 1798717763991, NULL, 0, NULL, NULL, 'f64cb8c5-d410-4eea-952b-bc3d26b9aa2a', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'kvbot', '11977592-0fbc-4204-94e3-96f168dcaae4', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-47a57b24ef0f03377353bd370c06d37b-3-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717769009, 1798717769658, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717769064, NULL, 0, 'sample/mxnet#1', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717769658, 'null', NULL, NULL, false, 'kvbot', '06fe7c99-c944-42ff-b8c7-6c93e6158428', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('delivery-0-d7e8e4f0-d194-4b5a-a621-0e9b579966e7', 'SUCCESS', 'delivery', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717783616, 1798717784054, '1', '', NULL, NULL, 1, 'deliveries', NULL, NULL, NULL, 1798717783734, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717784054, 'null', NULL, NULL, false, 'kvbot', 'c285d1c6-7958-4e6c-a117-c59004d7ee2a', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-1-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717784410, 1798717785178, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717784581, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717785178, 'null', NULL, NULL, false, 'kvbot', '952b36a8-7b95-4104-95ff-b8aaabae9a71', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('review-5be58eea6a55e03c978d6618940c0dcf', 'SUCCESS', 'review', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717784125, 1798717789690, '1', '', NULL, NULL, 1, 'review', NULL, NULL, NULL, 1798717784252, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717789690, 'null', NULL, NULL, false, 'kvbot', 'd476363a-2ffe-43c7-9f37-8578dbc7bbd6', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('test-5be58eea6a55e03c978d6618940c0dcf-cpu-0', 'PENDING', 'test', NULL, NULL, NULL, NULL, NULL, NULL, 'runner-f4a65f100d90a89e', 1798717790397, 1798717790665, '1', '', NULL, NULL, 1, 'cpu-of-runner-f4a65f100d90a89e', NULL, NULL, NULL, 1798717790665, NULL, 0, NULL, NULL, 'e3b5f040-04b6-42cc-a434-e5db1eda8b46', NULL, 'portable_json', NULL, false, false, NULL, 'null', NULL, NULL, false, 'kvbot', '4879a6ef-a35e-465e-841d-20bd72f231b1', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-2-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717789713, 1798717790875, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717789828, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717790875, 'null', NULL, NULL, false, 'kvbot', '257e48a2-f368-4430-8992-17f18aeb0d04', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-3-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717795938, 1798717796454, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717796029, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717796454, 'null', NULL, NULL, false, 'kvbot', 'fc0dc4de-5ccd-45b7-a732-40b0fde317c6', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-4-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717798444, 1798717799278, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717798615, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717799278, 'null', NULL, NULL, false, 'kvbot', 'd306dce3-4810-4a0d-8535-8ff3b81f0391', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('help-5be58eea6a55e03c978d6618940c0dcf-0-runner-a7a94d49975f2a48', 'SUCCESS', 'help', NULL, NULL, NULL, NULL, NULL, NULL, 'runner-a7a94d49975f2a48', 1798717819482, 1798717824839, '1', '', NULL, NULL, 1, 'cpu-of-runner-a7a94d49975f2a48', NULL, NULL, NULL, 1798717819627, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717824839, 'null', NULL, NULL, false, 'kvbot', '339d8b8f-1a75-4972-812d-66f82bfe886f', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('publish-5be58eea6a55e03c978d6618940c0dcf-5-0', 'SUCCESS', 'publish', NULL, NULL, NULL, NULL, NULL, NULL, 'server', 1798717825453, 1798717825732, '1', '', NULL, NULL, 1, 'publish', NULL, NULL, NULL, 1798717825537, NULL, 0, 'sample/mxnet#2', NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798717825732, 'null', NULL, NULL, false, 'kvbot', 'a2d200b4-6f4b-45b9-92d0-1af5c7401bff', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.kvbot_assignments VALUES ('47a57b24ef0f03377353bd370c06d37b', 'cpu', 0, 1, 'running', 1798717764.141213, 'first', '{"git_url": "http://127.0.0.1:45835/sample/mxnet.git", "config": "[runner]\ncores = 3\n[tests]\nstall_seconds = 300\n", "kept": [{"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 10.3, "cached": true, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 2.1, "cached": true, "cpu_seconds": 0.5, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_wrong", "outcome": "failed", "cause": "new", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_wrong.py", "line": 9, "detail": "tests/test_kvstore_wrong.py:9 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_wrong.py", 9]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 10.8, "cached": true, "cpu_seconds": 2.7, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}], "is_whole": false, "suspects": ["unit/test_kvstore_wrong"]}', 'expired', 1798718363.662149, '{"lines": ["Started on first", "[1/1] unit/test_kvstore_awaited"], "cells": {"unit/test_kvstore_awaited": null}, "phase": "cells", "shares": {"unit/test_kvstore_awaited": 11.0}}', NULL, '', 0, true);
INSERT INTO public.kvbot_assignments VALUES ('5be58eea6a55e03c978d6618940c0dcf', 'cpu', 0, 1, 'running', 1798717791.014485, 'second', '{"git_url": "http://127.0.0.1:45835/sample/mxnet.git", "config": "[runner]\ncores = 3\n[tests]\nstall_seconds = 300\n", "kept": [], "is_whole": false, "suspects": []}', 'expired', 1798718390.132434, '{"lines": ["Started on second", "[1/4] unit/test_kvstore_wrong", "[2/4] unit/test_kvstore_awaited"], "cells": {"unit/test_kvstore_wrong": {"id": "unit/test_kvstore_wrong", "outcome": "failed", "cause": "new", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_wrong.py", "line": 9, "detail": "tests/test_kvstore_wrong.py:9 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_wrong.py", 9]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 9.0, "cached": true, "cpu_seconds": 2.8, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "unit/test_kvstore_awaited": null, "unit/test_kvstore_old": {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 2.1, "cached": true, "cpu_seconds": 0.5, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "unit/test_kvstore": {"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 10.3, "cached": true, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}}, "phase": "cells", "shares": {"unit/test_kvstore": 10.299999999999999, "unit/test_kvstore_awaited": 11.0, "unit/test_kvstore_old": 2.1, "unit/test_kvstore_wrong": 3.0}}', NULL, '', 0, true);
INSERT INTO public.kvbot_branches VALUES ('sample/mxnet', 'main', 7, 1798717789.924834, '0df17e94e0404ee64c3f07e038e81c4aa1bcab59', 0, '{"git_url": "http://127.0.0.1:45835/sample/mxnet.git", "config": "[runner]\ncores = 3\n[tests]\nstall_seconds = 300\n", "kept": [], "is_whole": false, "suspects": []}', true, false, NULL, '{"commit": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "moves": 0, "cells": [{"result": {"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 9.3, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "red_since": "", "last_passed": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59"}, {"result": {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 8.5, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "red_since": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "last_passed": ""}], "problem": ""}');
INSERT INTO public.kvbot_dismissals VALUES ('sample/mxnet', 'unknown-keyword', 1, 'ce799cdefdef9324eabb2db93a932d6b');
INSERT INTO public.kvbot_heads VALUES ('sample/mxnet', 1, '4e4acfe48c35e3842101102e3660ff87ceb0b35f', NULL);
INSERT INTO public.kvbot_heads VALUES ('sample/mxnet', 2, 'f18e50cfae425acd85daa11848470fdb474b15bc', NULL);
INSERT INTO public.kvbot_offers VALUES ('47a57b24ef0f03377353bd370c06d37b', '5162baeb546480582330375e16aabce272696c073cb253ffcdb448189ec792d7', 0, 1798717765.188128, '4e4acfe48c35e3842101102e3660ff87ceb0b35f', '{"id": "unit/test_kvstore_awaited", "file": "tests/test_kvstore_awaited.py", "args": [], "workers": 0, "servers": 0, "backend": null, "driver": "pytest", "environment": [], "limits": {"timeout_seconds": 900, "stall_seconds": 300, "output_megabytes": 16, "memory_megabytes": 6144}, "gpus": 0, "takes_spare_gpus": false, "emulated": false, "forked": true, "trial": {"probed": true, "traced": [], "tests": [], "corrupted": [], "insertions": [], "bounds": [], "debugged": false}, "topology": "", "is_found": false, "tests": [], "needs_store": true, "mpi": false}', 'runner-e15b0e30ccba75ea', NULL);
INSERT INTO public.kvbot_offers VALUES ('5be58eea6a55e03c978d6618940c0dcf', '28a1a2945817fbf2a1e321147daff1c5ef8b6fcabe1a1c520cd6ea3cf31334d4', 0, 1798717797.306891, 'f18e50cfae425acd85daa11848470fdb474b15bc', '{"id": "unit/test_kvstore_wrong", "file": "tests/test_kvstore_wrong.py", "args": [], "workers": 0, "servers": 0, "backend": null, "driver": "pytest", "environment": [], "limits": {"timeout_seconds": 900, "stall_seconds": 300, "output_megabytes": 16, "memory_megabytes": 6144}, "gpus": 0, "takes_spare_gpus": false, "emulated": false, "forked": true, "trial": {"probed": true, "traced": [], "tests": [], "corrupted": [], "insertions": [], "bounds": [], "debugged": false}, "topology": "", "is_found": false, "tests": [], "needs_store": true, "mpi": false}', 'runner-f4a65f100d90a89e', NULL);
INSERT INTO public.kvbot_offers VALUES ('5be58eea6a55e03c978d6618940c0dcf', '5162baeb546480582330375e16aabce272696c073cb253ffcdb448189ec792d7', 1, 1798717797.308103, 'f18e50cfae425acd85daa11848470fdb474b15bc', '{"id": "unit/test_kvstore_awaited", "file": "tests/test_kvstore_awaited.py", "args": [], "workers": 0, "servers": 0, "backend": null, "driver": "pytest", "environment": [], "limits": {"timeout_seconds": 900, "stall_seconds": 300, "output_megabytes": 16, "memory_megabytes": 6144}, "gpus": 0, "takes_spare_gpus": false, "emulated": false, "forked": true, "trial": {"probed": true, "traced": [], "tests": [], "corrupted": [], "insertions": [], "bounds": [], "debugged": false}, "topology": "", "is_found": false, "tests": [], "needs_store": true, "mpi": false}', 'runner-f4a65f100d90a89e', NULL);
INSERT INTO public.kvbot_offers VALUES ('5be58eea6a55e03c978d6618940c0dcf', '42bbb1718fbdc71805f6b2861ad763b051ba8edc1faf23006b02bd76e019dfee', 2, 1798717797.312156, 'f18e50cfae425acd85daa11848470fdb474b15bc', '{"id": "unit/test_kvstore_old", "file": "tests/test_kvstore_old.py", "args": [], "workers": 0, "servers": 0, "backend": null, "driver": "pytest", "environment": [], "limits": {"timeout_seconds": 900, "stall_seconds": 300, "output_megabytes": 16, "memory_megabytes": 6144}, "gpus": 0, "takes_spare_gpus": false, "emulated": false, "forked": true, "trial": {"probed": true, "traced": [], "tests": [], "corrupted": [], "insertions": [], "bounds": [], "debugged": false}, "topology": "", "is_found": false, "tests": [], "needs_store": true, "mpi": false}', 'runner-a7a94d49975f2a48', '{"result": {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 2.1, "cached": true, "cpu_seconds": 0.5, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "head": {"outcome": "failed", "reason": "1 test failed, 0 passed", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "passed": [], "skipped": [], "loaded": true, "seconds": 2.1, "cached": true, "cpu_seconds": 0.5, "peak_megabytes": 118, "seen": {"observations": [{"test": "test_pull", "operation": "init", "store": "local", "data": "dense_small", "dtype": "float32", "devices": 1, "size": 2, "bound": 1000000, "traits": ["one_axis"]}, {"test": "test_pull", "operation": "pull", "store": "local", "data": "dense_small", "dtype": "float32", "devices": 1, "size": 2, "bound": 1000000, "traits": ["one_axis"]}], "raised": [], "unrun": {}}, "corrupted": [], "wants_gpu": false, "measurements": [], "ending": "ordinary", "native_lines": null, "assertions": [{"function": "test_pull", "digest": "8eb6f2dabf84", "line": 8, "is_direct": true, "held": false}], "stopped_early": false, "deselected": [], "trace": {"": [], "test_pull": []}, "was_exited": false}, "base": {"outcome": "failed", "reason": "1 test failed, 0 passed", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "passed": [], "skipped": [], "loaded": true, "seconds": 8.5, "cached": true, "cpu_seconds": 2.6, "peak_megabytes": 119, "seen": {"observations": [{"test": "test_pull", "operation": "init", "store": "local", "data": "dense_small", "dtype": "float32", "devices": 1, "size": 2, "bound": 1000000, "traits": ["one_axis"]}, {"test": "test_pull", "operation": "pull", "store": "local", "data": "dense_small", "dtype": "float32", "devices": 1, "size": 2, "bound": 1000000, "traits": ["one_axis"]}], "raised": [], "unrun": {}}, "corrupted": [], "wants_gpu": false, "measurements": [], "ending": "ordinary", "native_lines": null, "assertions": [{"function": "test_pull", "digest": "8eb6f2dabf84", "line": 8, "is_direct": true, "held": false}], "stopped_early": false, "deselected": [], "trace": {"": [], "test_pull": []}, "was_exited": false}}');
INSERT INTO public.kvbot_offers VALUES ('5be58eea6a55e03c978d6618940c0dcf', '1b65f0daf8ce9464ca2436a4452ba961de49e8db6724740c9a54491c0cac4281', 3, 1798717797.31665, 'f18e50cfae425acd85daa11848470fdb474b15bc', '{"id": "unit/test_kvstore", "file": "tests/test_kvstore.py", "args": [], "workers": 0, "servers": 0, "backend": null, "driver": "pytest", "environment": [], "limits": {"timeout_seconds": 900, "stall_seconds": 300, "output_megabytes": 16, "memory_megabytes": 6144}, "gpus": 0, "takes_spare_gpus": false, "emulated": false, "forked": true, "trial": {"probed": true, "traced": [], "tests": [], "corrupted": [], "insertions": [], "bounds": [], "debugged": false}, "topology": "", "is_found": false, "tests": [], "needs_store": true, "mpi": false}', 'runner-a7a94d49975f2a48', '{"result": {"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 10.3, "cached": true, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, "head": {"outcome": "passed", "reason": "1 test passed", "failures": [], "passed": ["test_pull"], "skipped": [], "loaded": true, "seconds": 10.3, "cached": true, "cpu_seconds": 2.6, "peak_megabytes": 117, "seen": {"observations": [{"test": "test_pull", "operation": "init", "store": "local", "data": "dense_small", "dtype": "float32", "devices": 1, "size": 2, "bound": 1000000, "traits": ["one_axis"]}, {"test": "test_pull", "operation": "pull", "store": "local", "data": "dense_small", "dtype": "float32", "devices": 1, "size": 2, "bound": 1000000, "traits": ["one_axis"]}], "raised": [], "unrun": {}}, "corrupted": [], "wants_gpu": false, "measurements": [], "ending": "ordinary", "native_lines": null, "assertions": [{"function": "test_pull", "digest": "971bbd5c038d", "line": 8, "is_direct": true, "held": true}], "stopped_early": false, "deselected": [], "trace": {"": [], "test_pull": []}, "was_exited": false}, "base": {"outcome": "passed", "reason": "1 test passed", "failures": [], "passed": ["test_pull"], "skipped": [], "loaded": true, "seconds": 9.3, "cached": true, "cpu_seconds": 2.8, "peak_megabytes": 117, "seen": {"observations": [{"test": "test_pull", "operation": "init", "store": "local", "data": "dense_small", "dtype": "float32", "devices": 1, "size": 2, "bound": 1000000, "traits": ["one_axis"]}, {"test": "test_pull", "operation": "pull", "store": "local", "data": "dense_small", "dtype": "float32", "devices": 1, "size": 2, "bound": 1000000, "traits": ["one_axis"]}], "raised": [], "unrun": {}}, "corrupted": [], "wants_gpu": false, "measurements": [], "ending": "ordinary", "native_lines": null, "assertions": [{"function": "test_pull", "digest": "971bbd5c038d", "line": 8, "is_direct": true, "held": true}], "stopped_early": false, "deselected": [], "trace": {"": [], "test_pull": []}, "was_exited": false}}');
INSERT INTO public.kvbot_runners VALUES ('runner-e15b0e30ccba75ea', 'first', 'cpu', 0, false, 1798717826.113152, 0, '', '');
INSERT INTO public.kvbot_runners VALUES ('runner-a7a94d49975f2a48', 'helper', 'cpu', 0, false, 1798717826.86162, 0, '', '');
INSERT INTO public.kvbot_runners VALUES ('runner-f4a65f100d90a89e', 'second', 'cpu', 0, false, 1798717827.014958, 0, '', '');
INSERT INTO public.kvbot_runs VALUES (2, '47a57b24ef0f03377353bd370c06d37b', '7aa12ffa-4c78-4bca-957b-f1c55a4f1372', 1798717757.708674, 'sample/mxnet', 1, '4e4acfe48c35e3842101102e3660ff87ceb0b35f', '{"repository": "sample/mxnet", "number": 1, "head": "4e4acfe48c35e3842101102e3660ff87ceb0b35f", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:45835/sample/mxnet/pull/1", "title": "A change", "is_merge_group": false}', 7, true, '{"sha": null, "failed_only": false, "globs": ["unit/test_kvstore_awaited"], "problem": null, "comment_id": 15}', 'testing', '', '0df17e94e0404ee64c3f07e038e81c4aa1bcab59', '{"schema": 1, "base": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "head": "4e4acfe48c35e3842101102e3660ff87ceb0b35f", "verdict": "failed", "findings": [{"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 5, "message": "`push` has no argument `first`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|first|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}, {"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 6, "message": "`push` has no argument `second`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|second|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_awaited", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_awaited.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_old", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_old.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_wrong", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_awaited", "selected": true, "reason": "its file changed"}, {"id": "unit/test_kvstore_old", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_wrong", "selected": true, "reason": "its file changed"}], "coverage": null, "static_gaps": [], "is_indirect": false, "untested": [], "merge": "", "on_wheel": true, "quarantine": [], "unbuilt": [], "leaves_out_edits": false, "expected_seconds": 0}', true, 20, 3, 0, NULL, '{"comments": "testing 2", "checks": "{}"}', false, '[{"verb": "dismiss", "subject": "e98b276765590adea7b7", "user": "maintainer", "reason": "Our fork takes it", "comment_id": 9, "rule": "unknown-keyword", "level": "error"}, {"verb": "override", "subject": "kvstore/review", "user": "maintainer", "reason": "Known", "comment_id": 12, "rule": "", "level": "error"}]', NULL, '{"cpu": {"place": 0, "phase": "cells", "done": 0, "total": 1, "seconds_left": 11.0, "failing": []}}');
INSERT INTO public.kvbot_runs VALUES (3, '5be58eea6a55e03c978d6618940c0dcf', 'd7e8e4f0-d194-4b5a-a621-0e9b579966e7', 1798717784.0286107, 'sample/mxnet', 2, 'f18e50cfae425acd85daa11848470fdb474b15bc', '{"repository": "sample/mxnet", "number": 2, "head": "f18e50cfae425acd85daa11848470fdb474b15bc", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:45835/sample/mxnet/pull/2", "title": "A change", "is_merge_group": false}', 7, true, 'null', 'testing', '', '0df17e94e0404ee64c3f07e038e81c4aa1bcab59', '{"schema": 1, "base": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "head": "f18e50cfae425acd85daa11848470fdb474b15bc", "verdict": "failed", "findings": [{"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 5, "message": "`push` has no argument `first`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|first|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}, {"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 6, "message": "`push` has no argument `second`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|second|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}], "cells": [{"id": "unit/test_kvstore", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_awaited", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_awaited.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_old", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_old.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_wrong", "outcome": "not_run", "cause": null, "emulated": false, "reason": "testing", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [], "seconds": 0.0, "cached": false, "cpu_seconds": 0.0, "doubt": "", "fixed": [], "comparisons": [], "waiting": "runner", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}], "gaps": [], "notes": [], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_awaited", "selected": true, "reason": "its file changed"}, {"id": "unit/test_kvstore_old", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_wrong", "selected": true, "reason": "its file changed"}], "coverage": null, "static_gaps": [], "is_indirect": false, "untested": [], "merge": "", "on_wheel": true, "quarantine": [], "unbuilt": [], "leaves_out_edits": false, "expected_seconds": 0}', true, 20, 5, 0, NULL, '{"comments": "testing 0", "checks": "{\"kvstore/review\": [[20], \"failure\", \"2 errors\"], \"kvstore/tests\": [[21], null, \"Failing: test_pull. 2 of 4 cells done, about 20 seconds left\"], \"kvstore/gpu\": [[25], \"skipped\", \"The change needs none of these cells\"]}", "review": "posted"}', false, '[]', NULL, '{"cpu": {"place": 0, "phase": "cells", "done": 2, "total": 4, "seconds_left": 21.299999999999997, "failing": [["unit/test_kvstore_wrong", "test_pull"]]}}');
INSERT INTO public.kvbot_runs VALUES (1, 'ce799cdefdef9324eabb2db93a932d6b', 'dadbf292-5103-48c0-b116-f1a3b6ca5e95', 1798717733.8654776, 'sample/mxnet', 1, '4e4acfe48c35e3842101102e3660ff87ceb0b35f', '{"repository": "sample/mxnet", "number": 1, "head": "4e4acfe48c35e3842101102e3660ff87ceb0b35f", "base_branch": "main", "author": "maintainer", "is_open": true, "is_draft": false, "updated_at": "2020-01-01T00:00:01Z", "url": "http://127.0.0.1:45835/sample/mxnet/pull/1", "title": "A change", "is_merge_group": false}', 7, true, 'null', 'done', '', '0df17e94e0404ee64c3f07e038e81c4aa1bcab59', '{"schema": 1, "base": "0df17e94e0404ee64c3f07e038e81c4aa1bcab59", "head": "4e4acfe48c35e3842101102e3660ff87ceb0b35f", "verdict": "failed", "findings": [{"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 5, "message": "`push` has no argument `first`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|first|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}, {"rule": "unknown-keyword", "category": "api", "level": "error", "path": "example/train.py", "line": 6, "message": "`push` has no argument `second`. It takes `key`, `value` and `priority`. It is defined at `mxnet/kvstore/kvstore.py:184`. Checked against MXNet 1.9.1; the project''s requirements name no version.", "patch": null, "identity": "|push|second|1", "detail": "", "in_diff": true, "replacement": null, "evidence": "static", "replaces": "", "test": null, "is_fact": false, "aliases": [], "failure": null, "is_dismissed": false}, {"rule": "test-failure", "category": "failure", "level": "error", "path": "tests/test_kvstore_wrong.py", "line": 9, "message": "`test_pull` fails in `unit/test_kvstore_wrong` (seed 1). `AssertionError: assert [1.0, 1.0] == [2, 2]` at `assert out.asnumpy().tolist() == [2, 2]`. It failed again when retried, and the base does not fail this way. Reproduce it with `kvbot review --base 0df17e94e040 --head 4e4acfe48c35 --only unit/test_kvstore_wrong --seed 1 --no-cache`.", "patch": null, "identity": "in test_pull", "detail": "tests/test_kvstore_wrong.py:9 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "in_diff": true, "replacement": null, "evidence": "measured", "replaces": "", "test": null, "is_fact": false, "aliases": ["c6cce99655ccce95ff43"], "failure": null, "is_dismissed": false}], "cells": [{"id": "unit/test_kvstore", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore.py", "failures": [], "seconds": 10.3, "cached": true, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_awaited", "outcome": "passed", "cause": null, "emulated": false, "reason": "1 test passed", "required": true, "file": "tests/test_kvstore_awaited.py", "failures": [], "seconds": 11.0, "cached": true, "cpu_seconds": 2.6, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 1, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_old", "outcome": "failed", "cause": "preexisting", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_old.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_old.py", "line": 8, "detail": "tests/test_kvstore_old.py:8 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_old.py", 8]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 2.1, "cached": true, "cpu_seconds": 0.5, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}, {"id": "unit/test_kvstore_wrong", "outcome": "failed", "cause": "new", "emulated": false, "reason": "1 test failed, 0 passed", "required": true, "file": "tests/test_kvstore_wrong.py", "failures": [{"test": "test_pull", "error": "AssertionError: assert [1.0, 1.0] == [2, 2]", "signature": "AssertionError||assert out.asnumpy().tolist() == [2, 2]", "path": "tests/test_kvstore_wrong.py", "line": 9, "detail": "tests/test_kvstore_wrong.py:9 in test_pull\n    assert out.asnumpy().tolist() == [2, 2]\nAssertionError: assert [1.0, 1.0] == [2, 2]\n  \n  At index 0 diff: 1.0 != 2\n  Use -v to get more diff", "statement": "assert out.asnumpy().tolist() == [2, 2]", "rank": null, "seed": 1, "frames": [["tests/test_kvstore_wrong.py", 9]], "operations": ["create", "init", "pull"], "error_type": "AssertionError", "error_pattern": "", "native": [], "signal": 0, "regressions": []}], "seconds": 10.8, "cached": true, "cpu_seconds": 2.7, "doubt": "", "fixed": [], "comparisons": [], "waiting": "", "flaky_at_base": false, "cacheable": true, "tests_passed": 0, "gone": [], "proves_nothing": false, "gpus": 0, "is_quarantined": false, "quarantined": [], "same_cause_as": ""}], "gaps": [], "notes": ["Runtime: MXNet''s 1.9.1 wheel."], "unread": [], "plan": [{"id": "unit/test_kvstore", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_awaited", "selected": true, "reason": "its file changed"}, {"id": "unit/test_kvstore_old", "selected": true, "reason": "it runs `example/train.py`, which changed"}, {"id": "unit/test_kvstore_wrong", "selected": true, "reason": "its file changed"}], "coverage": null, "static_gaps": [], "is_indirect": false, "untested": [], "merge": "", "on_wheel": true, "quarantine": [], "unbuilt": [], "leaves_out_edits": false, "expected_seconds": 0}', true, 20, 6, 0, NULL, '{"comments": "done 2", "checks": "{}", "review": "posted", "late": "3acc4f7929bea64735ca"}', false, '[{"verb": "dismiss", "subject": "e98b276765590adea7b7", "user": "maintainer", "reason": "Our fork takes it", "comment_id": 9, "rule": "unknown-keyword", "level": "error"}, {"verb": "override", "subject": "kvstore/review", "user": "maintainer", "reason": "Known", "comment_id": 12, "rule": "", "level": "error"}]', 'failed', '{"cpu": {"place": 0, "phase": "preparing", "done": 0, "total": 0, "seconds_left": 0, "failing": []}}');
INSERT INTO public.kvbot_schema VALUES ('0005');
SELECT pg_catalog.setval('public.kvbot_inbox_sequence_seq', 5, true);
SELECT pg_catalog.setval('public.kvbot_logs_id_seq', 1, false);
SELECT pg_catalog.setval('public.kvbot_runs_sequence_seq', 3, true);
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
ALTER TABLE ONLY public.kvbot_branches
    ADD CONSTRAINT kvbot_branches_pkey PRIMARY KEY (repository, name);
ALTER TABLE ONLY public.kvbot_dismissals
    ADD CONSTRAINT kvbot_dismissals_pkey PRIMARY KEY (repository, rule);
ALTER TABLE ONLY public.kvbot_heads
    ADD CONSTRAINT kvbot_heads_pkey PRIMARY KEY (repository, number, sha);
ALTER TABLE ONLY public.kvbot_inbox
    ADD CONSTRAINT kvbot_inbox_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY public.kvbot_intermittent
    ADD CONSTRAINT kvbot_intermittent_pkey PRIMARY KEY (repository, cell, test);
ALTER TABLE ONLY public.kvbot_logs
    ADD CONSTRAINT kvbot_logs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.kvbot_offers
    ADD CONSTRAINT kvbot_offers_pkey PRIMARY KEY (run_id, key);
ALTER TABLE ONLY public.kvbot_quarantine
    ADD CONSTRAINT kvbot_quarantine_pkey PRIMARY KEY (repository, entry);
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
CREATE INDEX ix_kvbot_runs_verdict ON public.kvbot_runs USING btree (verdict, sequence);
CREATE TRIGGER dbos_notifications_trigger AFTER INSERT ON dbos.notifications FOR EACH ROW EXECUTE FUNCTION dbos.notifications_function();
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
