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
CREATE SCHEMA stored_ledger;
CREATE FUNCTION stored_ledger.count_freezes() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    UPDATE job_queues SET freezes = freezes + CASE WHEN NEW.frozen IS NULL THEN -1 ELSE 1 END
    WHERE budget >= NEW.path AND budget < NEW.path || '0'
        AND (budget = NEW.path OR budget > NEW.path || '/');
    RETURN NULL;
END $$;
CREATE FUNCTION stored_ledger.join_queue() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    UPDATE job_queues SET due_at = NEW.due_at
    WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version
        AND (due_at IS NULL OR due_at > NEW.due_at);
    INSERT INTO job_queues
    SELECT NEW.budget, NEW.workflow, NEW.workflow_version, NEW.due_at, 0, (
        SELECT count(*) FROM budgets WHERE frozen IS NOT NULL
        AND path || '/' = substr(NEW.budget || '/', 1, length(path) + 1))
    WHERE NOT EXISTS (SELECT 1 FROM job_queues
        WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version);
    RETURN NULL;
END $$;
CREATE FUNCTION stored_ledger.leave_queue() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    UPDATE job_queues SET
        due_at = (SELECT due_at FROM jobs WHERE budget || '' = OLD.budget AND workflow = OLD.workflow
            AND workflow_version = OLD.workflow_version AND due_at IS NOT NULL
            ORDER BY due_at LIMIT 1),
        place = 1 + coalesce((SELECT place FROM job_queues WHERE workflow = OLD.workflow
            AND due_at IS NOT NULL AND freezes = 0 ORDER BY place DESC LIMIT 1), 0)
    WHERE budget = OLD.budget AND workflow = OLD.workflow AND workflow_version = OLD.workflow_version
        AND (due_at >= OLD.due_at OR NEW.attempts > OLD.attempts);
    RETURN NULL;
END $$;
CREATE FUNCTION stored_ledger.refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN RAISE EXCEPTION '%', TG_ARGV[0]; END $$;
CREATE FUNCTION stored_ledger.refuse_format_1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN RAISE object_not_in_prerequisite_state USING MESSAGE =
    'format 1 is retired, as the ledger was migrated. Upgrade Earmark and restart this process';
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE stored_ledger.answers (
    id text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    answer text NOT NULL COLLATE pg_catalog."C",
    budget text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
CREATE TABLE stored_ledger.approvals (
    id text NOT NULL COLLATE pg_catalog."C",
    quote_id text NOT NULL COLLATE pg_catalog."C",
    budget text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    votes text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    operation_id text COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    ordinal bigint NOT NULL,
    CONSTRAINT approvals_check CHECK (
CASE state
    WHEN 'used'::text THEN (operation_id IS NOT NULL)
    WHEN 'pending'::text THEN true
    WHEN 'granted'::text THEN true
    WHEN 'rejected'::text THEN true
    WHEN 'revoked'::text THEN true
    ELSE false
END)
);
CREATE TABLE stored_ledger.asks (
    approval_id text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    budget text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
);
CREATE TABLE stored_ledger.bookings (
    operation_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    at bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    change bigint NOT NULL
);
CREATE TABLE stored_ledger.budgets (
    path text NOT NULL COLLATE pg_catalog."C",
    limits text NOT NULL COLLATE pg_catalog."C",
    spenders text NOT NULL COLLATE pg_catalog."C",
    approvers text NOT NULL COLLATE pg_catalog."C",
    reconcilers text NOT NULL COLLATE pg_catalog."C",
    approve_above text NOT NULL COLLATE pg_catalog."C",
    quorum bigint NOT NULL,
    timezone text NOT NULL COLLATE pg_catalog."C",
    frozen text COLLATE pg_catalog."C",
    owner text COLLATE pg_catalog."C",
    job_id text COLLATE pg_catalog."C",
    declared bigint NOT NULL,
    rules text DEFAULT '[]'::text NOT NULL COLLATE pg_catalog."C",
    meter text COLLATE pg_catalog."C",
    recount text COLLATE pg_catalog."C",
    dropped text COLLATE pg_catalog."C",
    granted_until bigint,
    CONSTRAINT budgets_quorum_check CHECK ((quorum > 0))
);
CREATE TABLE stored_ledger.counters (
    budget text NOT NULL COLLATE pg_catalog."C",
    ends bigint NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    span text NOT NULL COLLATE pg_catalog."C",
    held bigint NOT NULL,
    committed bigint NOT NULL,
    released bigint NOT NULL,
    CONSTRAINT counters_committed_check CHECK ((committed >= 0)),
    CONSTRAINT counters_held_check CHECK ((held >= 0)),
    CONSTRAINT counters_released_check CHECK ((released >= 0))
);
CREATE TABLE stored_ledger.credits (
    operation_id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    created_at bigint NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT credits_amount_check CHECK ((amount >= 0))
);
CREATE TABLE stored_ledger.destinations (
    id text NOT NULL COLLATE pg_catalog."C",
    undelivered bigint NOT NULL,
    due_at bigint,
    not_before bigint NOT NULL,
    rested_at bigint NOT NULL
);
CREATE TABLE stored_ledger.early_failures (
    root text NOT NULL COLLATE pg_catalog."C",
    reference text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.earmark (
    id text NOT NULL COLLATE pg_catalog."C",
    format bigint NOT NULL,
    retired text COLLATE pg_catalog."C",
    copy_id text COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.events (
    id text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    workflow text NOT NULL COLLATE pg_catalog."C",
    workflow_version bigint NOT NULL,
    resource text COLLATE pg_catalog."C",
    version text COLLATE pg_catalog."C",
    expires_at bigint,
    data text COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    received_at bigint NOT NULL,
    budget text COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    original text NOT NULL COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    job_id text COLLATE pg_catalog."C",
    pruned bigint NOT NULL,
    labels text DEFAULT '{}'::text NOT NULL COLLATE pg_catalog."C",
    spend_from text COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.grants (
    id text NOT NULL COLLATE pg_catalog."C",
    budget text NOT NULL COLLATE pg_catalog."C",
    by text NOT NULL COLLATE pg_catalog."C",
    "limit" bigint NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    actions text NOT NULL COLLATE pg_catalog."C",
    "where" text NOT NULL COLLATE pg_catalog."C",
    note text COLLATE pg_catalog."C",
    revoked_at bigint,
    unit text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.heads (
    chain text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    hash bytea NOT NULL
);
CREATE TABLE stored_ledger.job_queues (
    budget text NOT NULL COLLATE pg_catalog."C",
    workflow text NOT NULL COLLATE pg_catalog."C",
    workflow_version bigint NOT NULL,
    due_at bigint,
    place bigint NOT NULL,
    freezes bigint NOT NULL
);
CREATE TABLE stored_ledger.jobs (
    id text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    workflow text NOT NULL COLLATE pg_catalog."C",
    workflow_version bigint NOT NULL,
    budget text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL COLLATE pg_catalog."C",
    resource text COLLATE pg_catalog."C",
    version text COLLATE pg_catalog."C",
    expires_at bigint,
    created_at bigint NOT NULL,
    attempts bigint NOT NULL,
    errors text NOT NULL COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    saved text COLLATE pg_catalog."C",
    waiting_for text COLLATE pg_catalog."C",
    due_at bigint,
    finished_at bigint,
    lane text COLLATE pg_catalog."C",
    turn bigint NOT NULL,
    lease bytea,
    started bigint NOT NULL,
    unknown bigint NOT NULL,
    verdict text COLLATE pg_catalog."C",
    forgiven bigint NOT NULL,
    waited_since bigint,
    put_off bigint NOT NULL,
    labels text DEFAULT '{}'::text NOT NULL COLLATE pg_catalog."C",
    for_tenant bigint DEFAULT 0 NOT NULL,
    CONSTRAINT jobs_attempts_check CHECK ((attempts >= 0)),
    CONSTRAINT jobs_check CHECK (
CASE state
    WHEN 'running'::text THEN ((lease IS NOT NULL) AND (due_at IS NOT NULL))
    WHEN 'pending'::text THEN true
    WHEN 'waiting'::text THEN true
    WHEN 'unknown'::text THEN true
    WHEN 'succeeded'::text THEN true
    WHEN 'failed'::text THEN true
    WHEN 'expired'::text THEN true
    WHEN 'denied'::text THEN true
    WHEN 'superseded'::text THEN true
    WHEN 'cancelled'::text THEN true
    ELSE false
END),
    CONSTRAINT jobs_check1 CHECK (((finished_at IS NULL) OR (unknown = 0))),
    CONSTRAINT jobs_unknown_check CHECK ((unknown >= 0))
);
CREATE TABLE stored_ledger.journal (
    chain text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    at bigint NOT NULL,
    command bytea NOT NULL,
    actor text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    facts text NOT NULL COLLATE pg_catalog."C",
    hash bytea NOT NULL,
    format bigint DEFAULT 1 NOT NULL,
    CONSTRAINT journal_seq_check CHECK ((seq > 0))
);
CREATE TABLE stored_ledger.notifications (
    name text NOT NULL COLLATE pg_catalog."C",
    "on" text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    url text COLLATE pg_catalog."C",
    url_env text COLLATE pg_catalog."C",
    secret_env text COLLATE pg_catalog."C",
    budget text COLLATE pg_catalog."C",
    percent bigint NOT NULL,
    unknown_after bigint NOT NULL,
    console_url text COLLATE pg_catalog."C",
    overdue_after bigint DEFAULT '3600000000'::bigint NOT NULL
);
CREATE TABLE stored_ledger.operations (
    id text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    budget text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    held bigint NOT NULL,
    committed bigint NOT NULL,
    credited bigint NOT NULL,
    quote_id text NOT NULL COLLATE pg_catalog."C",
    approval_id text NOT NULL COLLATE pg_catalog."C",
    idempotency_key bytea NOT NULL,
    created_at bigint NOT NULL,
    job_id text COLLATE pg_catalog."C",
    dispatched_at bigint,
    deadline bigint,
    settled_at bigint,
    result text COLLATE pg_catalog."C",
    result_gone bigint NOT NULL,
    code text COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    disputed bigint NOT NULL,
    contradicted bigint NOT NULL,
    estimated bigint NOT NULL,
    lookups bigint NOT NULL,
    raised bigint NOT NULL,
    due_at bigint,
    rates text COLLATE pg_catalog."C",
    args_digest bytea NOT NULL,
    claim bytea,
    ordinal bigint NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    labels text DEFAULT '{}'::text NOT NULL COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    erased text COLLATE pg_catalog."C",
    also text COLLATE pg_catalog."C",
    lowered bigint DEFAULT 0 NOT NULL,
    observed text DEFAULT '[]'::text NOT NULL COLLATE pg_catalog."C",
    grants text COLLATE pg_catalog."C",
    reference text COLLATE pg_catalog."C",
    retry_of text COLLATE pg_catalog."C",
    unseen_key text COLLATE pg_catalog."C",
    origin text COLLATE pg_catalog."C",
    process text COLLATE pg_catalog."C",
    pending bigint DEFAULT 0 NOT NULL,
    pending_until bigint,
    reversed bigint DEFAULT 0 NOT NULL,
    outside bigint DEFAULT 0 NOT NULL,
    by_person bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    was_committed bigint,
    was_credited bigint,
    callback_tries bigint,
    callback_at bigint,
    looked_up_at bigint,
    lookup_endings text COLLATE pg_catalog."C",
    CONSTRAINT operations_check CHECK (((amount >= 0) AND ((credited >= 0) AND (credited <= committed)) AND
CASE state
    WHEN 'reserved'::text THEN ((committed = 0) AND (held >= amount))
    WHEN 'unknown'::text THEN ((committed = 0) AND (held >= amount) AND (dispatched_at IS NOT NULL) AND (claim IS NOT NULL))
    WHEN 'succeeded'::text THEN ((held = 0) AND (dispatched_at IS NOT NULL) AND (claim IS NOT NULL))
    WHEN 'released'::text THEN ((committed = 0) AND (held = 0))
    ELSE false
END))
);
CREATE TABLE stored_ledger.outbox (
    notification text NOT NULL COLLATE pg_catalog."C",
    news text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    facts text COLLATE pg_catalog."C",
    tries bigint NOT NULL,
    due_at bigint,
    destination text COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.parameters (
    root text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    names text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.positions (
    source text NOT NULL COLLATE pg_catalog."C",
    part text NOT NULL COLLATE pg_catalog."C",
    "position" text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.quotes (
    id text NOT NULL COLLATE pg_catalog."C",
    budget text NOT NULL COLLATE pg_catalog."C",
    proposer text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    args text COLLATE pg_catalog."C",
    args_digest bytea NOT NULL,
    resource text COLLATE pg_catalog."C",
    version text COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    rates text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    digest bytea NOT NULL,
    created_at bigint NOT NULL,
    job_id text COLLATE pg_catalog."C",
    escalated bigint NOT NULL,
    lapsed bigint NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    labels text DEFAULT '{}'::text NOT NULL COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    erased text COLLATE pg_catalog."C",
    also text COLLATE pg_catalog."C",
    asked text COLLATE pg_catalog."C",
    rejected text COLLATE pg_catalog."C",
    CONSTRAINT quotes_amount_check CHECK ((amount >= 0))
);
CREATE TABLE stored_ledger.rates (
    unit text NOT NULL COLLATE pg_catalog."C",
    rates text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.refusals (
    id text NOT NULL COLLATE pg_catalog."C",
    budget text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    code text NOT NULL COLLATE pg_catalog."C",
    rule text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    last_at bigint NOT NULL,
    times bigint NOT NULL,
    labels text NOT NULL COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    erased text COLLATE pg_catalog."C",
    also text COLLATE pg_catalog."C",
    rates text COLLATE pg_catalog."C",
    identity text COLLATE pg_catalog."C",
    unit text NOT NULL COLLATE pg_catalog."C",
    subject text COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.rejections (
    subject text NOT NULL COLLATE pg_catalog."C",
    quote_id text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    by text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    until bigint NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.replaced_versions (
    resource text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.replies (
    key bytea NOT NULL,
    content bytea NOT NULL,
    at bigint NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE stored_ledger.requests (
    identity text NOT NULL COLLATE pg_catalog."C",
    quote_ids text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.resources (
    id text NOT NULL COLLATE pg_catalog."C",
    version text COLLATE pg_catalog."C",
    allowed bigint NOT NULL,
    actors text COLLATE pg_catalog."C",
    barred bigint NOT NULL
);
CREATE TABLE stored_ledger.roles (
    actor text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    starts text NOT NULL COLLATE pg_catalog."C",
    ends text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.schedules (
    name text NOT NULL COLLATE pg_catalog."C",
    cron text NOT NULL COLLATE pg_catalog."C",
    workflow text NOT NULL COLLATE pg_catalog."C",
    workflow_version bigint NOT NULL,
    timezone text NOT NULL COLLATE pg_catalog."C",
    catch_up bigint NOT NULL,
    paused bigint NOT NULL,
    next_at bigint,
    missed_at bigint
);
CREATE TABLE stored_ledger.sources (
    name text NOT NULL COLLATE pg_catalog."C",
    publishers text NOT NULL COLLATE pg_catalog."C",
    authoritative bigint NOT NULL,
    kind text COLLATE pg_catalog."C",
    secret_env text NOT NULL COLLATE pg_catalog."C",
    routes text NOT NULL COLLATE pg_catalog."C",
    servers text NOT NULL COLLATE pg_catalog."C",
    topics text NOT NULL COLLATE pg_catalog."C",
    stream text COLLATE pg_catalog."C",
    subject text COLLATE pg_catalog."C",
    consumer_group text COLLATE pg_catalog."C",
    options text NOT NULL COLLATE pg_catalog."C",
    credentials_env text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.spellings (
    plain text NOT NULL COLLATE pg_catalog."C",
    identities text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.terms (
    term bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C",
    part text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    expires_at bigint,
    revoked_at bigint,
    note text COLLATE pg_catalog."C",
    sha256 bytea NOT NULL,
    task text COLLATE pg_catalog."C",
    labels text DEFAULT '{}'::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.unknown_scans (
    name text NOT NULL COLLATE pg_catalog."C",
    dispatched_at bigint NOT NULL,
    operation_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE stored_ledger.workflows (
    name text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    "limit" text COLLATE pg_catalog."C",
    sources text NOT NULL COLLATE pg_catalog."C",
    versions text NOT NULL COLLATE pg_catalog."C",
    overlap text NOT NULL COLLATE pg_catalog."C",
    lease bigint NOT NULL,
    max_attempts bigint NOT NULL,
    max_wait bigint NOT NULL,
    recheck text NOT NULL COLLATE pg_catalog."C",
    budgets text DEFAULT '[]'::text NOT NULL COLLATE pg_catalog."C",
    budget text COLLATE pg_catalog."C",
    CONSTRAINT workflows_max_attempts_check CHECK ((max_attempts > 0))
);
INSERT INTO stored_ledger.answers VALUES ('rejected', 'dana', 'rejected', 'task', 1772452981000000);
INSERT INTO stored_ledger.answers VALUES ('revoked', 'dana', 'revoked', 'task', 1772452981000000);
INSERT INTO stored_ledger.answers VALUES ('q_1a2b2689eadb9025ccd9568', 'dana', 'rejected', 'shop/ticket', 1772452992000000);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689b452ab1f91540eb', 'q_1a2b2689b45a1fc5f225e0c', 'task/old', 'used', '["alice"]', 1772539200000000, 'op_0f6e69aa825eb094c8982b3f', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689b850662ad109129', 'q_1a2b2689b853fc56540f40f', 'task/new', 'used', '["alice"]', 1772539201000000, 'op_6a619cdc7509ca401bd227db', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689b992f9adafb9c4d', 'q_1a2b2689b99041b981c2f7e', 'task/new', 'pending', '["alice"]', 1772539201000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689bb34e473f7a52c5', 'q_1a2b2689ba87afc29425230', 'task', 'used', '["alice"]', 1772539201000000, 'succeeded', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689bede77311789d82', 'q_1a2b2689be8a924d7f7a7b2', 'task', 'used', '["alice"]', 1772539201000000, 'reserved', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689c090b1c79e1b486', 'q_1a2b2689c0037ea313b7420', 'task', 'used', '["alice"]', 1772539201000000, 'cancelled', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689c2bd54ef0e3b092', 'q_1a2b2689c24a3c0f8f7e63d', 'task', 'used', '["alice"]', 1772539201000000, 'unknown', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689c547d551851f1c3', 'q_1a2b2689c503daef2d9d4ba', 'task', 'used', '["alice"]', 1772539201000000, 'contradicted', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689c85ce8b5dcf862f', 'q_1a2b2689c7ca521dfe554bf', 'task', 'used', '["alice"]', 1772539201000000, 'disputed', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689cc8b82944a0d2d4', 'granted', 'task', 'granted', '["alice"]', 1772539381000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689cd4523d4e829e65', 'rejected', 'task', 'rejected', '["alice"]', 1772539381000000, NULL, 'too much', 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689cea5955ae7a7248', 'revoked', 'task', 'revoked', '["alice"]', 1772539381000000, NULL, 'no reason was given', 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689d188a913d59d050', 'q_1a2b2689d180456bf3a48d9', 'task/job_1a2b2689d044e68a725513f', 'used', '["alice"]', 1772539381000000, 'op_b58274e7a91cbd784daefdd4', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689d34555c47b8bc5f', 'q_1a2b2689d3418b70595a0f5', 'task/job_1a2b2689d2a632ef5e6b16c', 'pending', '["alice"]', 1772539381000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689e42b0ef304d9c10', 'q_1a2b2689e42abab1a259c08', 'shop/ticket', 'used', '["bob","dana"]', 1772539392000000, 'op_b10be10d06e610ab2bbd86d1', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689e55ebe47b3c0a3b', 'q_1a2b2689e5506ab305026c5', 'shop/ticket', 'used', '["bob","dana"]', 1772539392000000, 'op_ced7d9ed1d8848b5ae5aba61', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689e64e1ba450f5758', 'q_1a2b2689e64c99abfd3209e', 'shop/ticket', 'used', '["bob"]', 1772539392000000, 'op_1b33f7257db37e04567aa93c', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689e7d810e0ec6a2aa', 'q_1a2b2689e7d9105e667fddc', 'shop/ticket', 'used', '["bob","dana"]', 1772539392000000, 'op_a86ba333f9335eca4e022b46', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689e9c2d41f2e52795', 'q_1a2b2689e9ceaf93124e3c9', 'shop/ticket', 'pending', '["bob"]', 1772539392000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689ead3cf26929dbe7', 'q_1a2b2689eadb9025ccd9568', 'shop/ticket', 'rejected', '["bob"]', 1772539392000000, NULL, '50 at most', 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2689ed40921d8850626', 'q_1a2b2689ed448176026bde7', 'shop', 'used', '[]', 1772452992000000, 'op_453e6ef9ee7206fa60e97f55', NULL, 0);
INSERT INTO stored_ledger.asks VALUES ('ap_1a2b2689e9c2d41f2e52795', 'lead', 'shop/ticket', 1772539392000000);
INSERT INTO stored_ledger.bookings VALUES ('succeeded', 0, 1772452801000000, 'payment', 4000000);
INSERT INTO stored_ledger.bookings VALUES ('succeeded', 1, 1772452801000000, 'credit', -2000000);
INSERT INTO stored_ledger.bookings VALUES ('contradicted', 0, 1772452981000000, 'payment', 32000000);
INSERT INTO stored_ledger.bookings VALUES ('op_ced7d9ed1d8848b5ae5aba61', 0, 1772452992000000, 'payment', 8000000);
INSERT INTO stored_ledger.bookings VALUES ('op_ced7d9ed1d8848b5ae5aba61', 1, 1772452992000000, 'reversal', -8000000);
INSERT INTO stored_ledger.budgets VALUES ('task', '["1000 USD/day","100 calls"]', '["alice"]', '["dana","eli"]', '["rita"]', '["50 USD"]', 1, 'Asia/Tokyo', NULL, NULL, NULL, 1, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/cold', '[]', '[]', '[]', '[]', '[]', 2, 'UTC', 'under review', NULL, NULL, 1, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/old', '["10 USD"]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', NULL, 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/new', '["500 USD"]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', NULL, 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b2689cf069d2f9858c5f', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b2689cf069d2f9858c5f', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b2689d044e68a725513f', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b2689d044e68a725513f', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b2689d2a632ef5e6b16c', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b2689d2a632ef5e6b16c', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b2689d48fc135ab0c416', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b2689d48fc135ab0c416', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b2689dcad9f425056b3d', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b2689dcad9f425056b3d', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('shop', '["900 USD/7 days"]', '["bob"]', '["dana"]', '[]', '[]', 1, 'UTC', NULL, NULL, NULL, 1, '[{"budget":"shop","name":"cap","actions":[],"where":{},"unless":{},"limit":"150 USD/30 days","per":["customer"],"first":false,"ask":false,"quorum":null,"observe":false,"meter":"shop//e7e419c06bfdbb6d"},{"budget":"shop","name":"lead","actions":[],"where":{},"unless":{},"limit":"50 USD","per":["customer"],"first":false,"ask":["dana"],"quorum":null,"observe":false,"meter":"shop//4840e9b3e48c0c82"},{"budget":"shop","name":"new","actions":[],"where":{},"unless":{},"limit":null,"per":["customer"],"first":true,"ask":true,"quorum":null,"observe":true,"meter":"shop//41cfa2fa4d6e78f1"}]', NULL, NULL, NULL, 1772539392000000);
INSERT INTO stored_ledger.budgets VALUES ('shop/ticket', '[]', '[]', '[]', '[]', '[]', 1, 'UTC', NULL, 'bob', NULL, 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.counters VALUES ('shop//41cfa2fa4d6e78f1/85c53116276de1ec8be0b614e29086d2', 9223372036854775807, 'calls', 'lifetime', 0, 1000000, 0);
INSERT INTO stored_ledger.counters VALUES ('task/old', 9223372036854775807, 'USD', 'lifetime', 0, 1000000, 0);
INSERT INTO stored_ledger.counters VALUES ('task/new', 9223372036854775807, 'USD', 'lifetime', 0, 2000000, 0);
INSERT INTO stored_ledger.counters VALUES ('/gr_1a2b2689e23f2e5ad421735/USD', 9223372036854775807, 'USD', 'lifetime', 4000000, 70000000, 8000000);
INSERT INTO stored_ledger.counters VALUES ('shop', 9223372036854775807, 'USD', 'lifetime', 4000000, 126000000, 8000000);
INSERT INTO stored_ledger.counters VALUES ('shop', 1773061920000000, 'USD', '7 days', 0, 126000000, 8000000);
INSERT INTO stored_ledger.counters VALUES ('shop//e7e419c06bfdbb6d/ceb5c36d9440ab7cf0cbaa35c1559417', 9223372036854775807, 'USD', 'lifetime', 4000000, 86000000, 8000000);
INSERT INTO stored_ledger.counters VALUES ('shop//e7e419c06bfdbb6d/ceb5c36d9440ab7cf0cbaa35c1559417', 1775088000000000, 'USD', '30 days', 0, 86000000, 8000000);
INSERT INTO stored_ledger.counters VALUES ('shop//4840e9b3e48c0c82/ceb5c36d9440ab7cf0cbaa35c1559417', 9223372036854775807, 'USD', 'lifetime', 4000000, 86000000, 8000000);
INSERT INTO stored_ledger.counters VALUES ('shop//41cfa2fa4d6e78f1/ceb5c36d9440ab7cf0cbaa35c1559417', 9223372036854775807, 'calls', 'lifetime', 1000000, 2000000, 1000000);
INSERT INTO stored_ledger.counters VALUES ('task', 1772463600000000, 'USD', 'day', 0, 38000000, 9000000);
INSERT INTO stored_ledger.counters VALUES ('task', 9223372036854775807, 'USD', 'lifetime', 98000000, 38000000, 9000000);
INSERT INTO stored_ledger.counters VALUES ('task', 9223372036854775807, 'calls', 'lifetime', 4000000, 4000000, 1000000);
INSERT INTO stored_ledger.counters VALUES ('shop//e7e419c06bfdbb6d/85c53116276de1ec8be0b614e29086d2', 9223372036854775807, 'USD', 'lifetime', 0, 40000000, 0);
INSERT INTO stored_ledger.counters VALUES ('shop//e7e419c06bfdbb6d/85c53116276de1ec8be0b614e29086d2', 1775088000000000, 'USD', '30 days', 0, 40000000, 0);
INSERT INTO stored_ledger.counters VALUES ('shop//4840e9b3e48c0c82/85c53116276de1ec8be0b614e29086d2', 9223372036854775807, 'USD', 'lifetime', 0, 40000000, 0);
INSERT INTO stored_ledger.credits VALUES ('succeeded', 'back', 2000000, 1772452801000000, 'EUR');
INSERT INTO stored_ledger.earmark VALUES ('3fd51a53059d5c815ca83693206a5fbf', 2, NULL, NULL);
INSERT INTO stored_ledger.events VALUES ('succeeded', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x13203af80156116151b277fac890b131f1185e083e5b0869c07708a656329da9', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689cf069d2f9858c5f', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('unknown', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\xd1ce8e902ff829fcdc4e08a5e53bc56425edc828ce5e15dfbb47e1ef1fdfb506', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689d044e68a725513f', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('waiting', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\xc59c8b8c19330ec330ee1a00396c7c48a57ff2571f12601e340c44c6bb9b45a2', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689d2a632ef5e6b16c', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('failed', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689d48fc135ab0c416', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('cancelled', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x60f40c2affc9e1e2d7ac8d7aa753d39afcde43e7804ac820eecc57362604c87d', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689d839010a28dc8cf', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('expired', 'feed', '', 'work', 1, NULL, NULL, 1772452992000000, '{"n":1}', '\x93a213c2f1805e4fbe259b0f58fe15793f15dfc95b35b46feb1b518e1d5452d6', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689d8ac1082115ff89', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('superseded', 'feed', '', 'work', 1, 'item', '2', NULL, '{"n":1}', '\x1566051a5338e25225f07bdebd81ff657026723f9d1643e74427f6c5bda94aed', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689d9150b9dea062cb', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('denied', 'feed', '', 'work', 1, 'branch', NULL, NULL, '{"n":1}', '\x28fee55609a6a440161bf12dd464755acf121ba37f77945cf988214ab54dc0a9', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689d98bc548f4db3ec', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('overlap', 'feed', '', 'work', 1, 'item', '2', NULL, '{"n":1}', '\x1a388fbaec88850c91217200b53ea794fc90cd2fe86a7bd10f76abbd204a3b22', 1772452991000000, 'task', 'overlap', 'overlap', 'job_1a2b2689d9150b9dea062cb already stands for this work', 'job_1a2b2689d9150b9dea062cb', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('running', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x8c537f0faa677acc05333e6cabc0f6f43498db8624fd2cc3d07ec9178aac1676', 1772452992000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689dcad9f425056b3d', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('pending', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x59ae32c997ecba44c225c8975de39c2416862c45e766f3021ff6c1c48243be82', 1772452992000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2689ddc499f9a58264b', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('pending', 'feed', '291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401', 'work', 1, NULL, NULL, NULL, '"other content"', '\x291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401', 1772452992000000, 'task', 'conflict', 'conflict', 'an event with this id had other content', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('ahead', 'feed', '', 'work', 1, 'item', '4', NULL, '{"n":1}', '\xf96c477839b015c5b95bde63c30fe87f5e961c931de5adbbc0351c171dd092b6', 1772452992000000, 'task', 'ahead', 'ahead', 'the ledger has not seen version 4 of item yet', 'job_1a2b2689dea54ad769feb95', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('stale', 'feed', '', 'work', 1, 'item', '1', NULL, '{"n":1}', '\xca4fd4153c80d134fe4c48ca2ed93ba2d0564f7eb8eac981f0832b63d97d0b5f', 1772452992000000, 'task', 'stale', 'stale', 'it is for version 1, and item is at 3', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('unsupported', 'feed', '', 'work', 2, NULL, NULL, NULL, '{"n":1}', '\x17173ae4ecfde82cc52eac5fc3ece566739613943ee432527ca8ec3fb405deaa', 1772452992000000, 'task', 'unsupported', 'unsupported', 'work has no version 2', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('refused', 'feed', '', 'none', 1, NULL, NULL, NULL, '{"n":1}', '\x631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356', 1772452992000000, NULL, 'denied', 'denied', 'there is no workflow none', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('late', 'feed', '', 'work', 1, NULL, NULL, 1772452800000000, '{"n":1}', '\x16ee1469c85bc78d0787b7bf6ddd98515afbc7b6d342d04062463ef907c4a729', 1772452992000000, 'task', 'expired', 'expired', 'it expired at 2026-03-02 12:00:00 UTC', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('t', 'feed', '', 'desk', 1, NULL, NULL, NULL, NULL, '\x50107f3b3e79984f9b4b5381186c69605840fd62c551c79e357c842be300e201', 1772452992000000, 'shop', 'admitted', 'admitted', NULL, 'job_1a2b2689e2ec1f947ab407f', 0, '{"customer":"c1"}', 'shop');
INSERT INTO stored_ledger.grants VALUES ('gr_1a2b2689e23f2e5ad421735', 'shop', 'dana', 100000000, 1772452992000000, 1772539392000000, '[]', '{"customer":["c1"]}', NULL, NULL, 'USD');
INSERT INTO stored_ledger.heads VALUES ('task', 89, '\x7b62cb76780475b6c7cfde5b8eb6e0746d0faf2635d7f76873f3a37eaec9d78d');
INSERT INTO stored_ledger.heads VALUES ('', 11, '\x2ffe63b66050dd9aaa93d77b7f1276ccb9374913639141988c88332a69765e99');
INSERT INTO stored_ledger.heads VALUES ('shop', 29, '\x343beb46e8f7577e9512f2f54ad8e9a24c0dbdef3863c81471f156f5a89d1fef');
INSERT INTO stored_ledger.job_queues VALUES ('task', 'work', 1, 1772452992000000, 14, 0);
INSERT INTO stored_ledger.job_queues VALUES ('shop', 'desk', 1, 1772452992000000, 0, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689e2ec1f947ab407f', 'pending', 'desk', 1, 'shop', 'feed', 't', NULL, NULL, NULL, 1772452992000000, 0, '[]', NULL, NULL, NULL, 1772452992000000, NULL, NULL, 5, NULL, 0, 0, NULL, 0, NULL, 0, '{"customer":"c1"}', 1);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689cf069d2f9858c5f', 'succeeded', 'work', 1, 'task', 'feed', 'succeeded', NULL, NULL, NULL, 1772452981000000, 1, '[]', NULL, '{"step":2}', NULL, NULL, 1772452981000000, NULL, 53, '\x010d7b9a54ffc7ceb7a065af950154df', 1, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689d044e68a725513f', 'unknown', 'work', 1, 'task', 'feed', 'unknown', NULL, NULL, NULL, 1772452981000000, 1, '[]', 'one of its operations is unknown', '{"step":2}', NULL, NULL, NULL, NULL, 56, '\x11188a5865aebcc020953682f90b7105', 1, 1, 'succeeded', 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689d2a632ef5e6b16c', 'waiting', 'work', 1, 'task', 'feed', 'waiting', NULL, NULL, NULL, 1772452981000000, 0, '[]', 'it needs approval', '{"step":2}', 'q_1a2b2689d3418b70595a0f5', 1772539381000000, NULL, NULL, 61, '\xa3adcf3a4a97a7dd42caf8ceeddc8020', 1, 0, NULL, 0, 1772452981000000, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689d48fc135ab0c416', 'failed', 'work', 1, 'task', 'feed', 'failed', NULL, NULL, NULL, 1772452981000000, 2, '["it broke","it broke"]', 'attempt 2 failed, and it has no attempts left', '{"step":2}', NULL, NULL, 1772452986000000, NULL, 66, '\xe4cffa0c1b3720ad7b74ce82d13bb988', 1, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689d839010a28dc8cf', 'cancelled', 'work', 1, 'task', 'feed', 'cancelled', NULL, NULL, NULL, 1772452991000000, 0, '[]', 'no reason was given', NULL, NULL, NULL, 1772452991000000, NULL, 72, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689d8ac1082115ff89', 'expired', 'work', 1, 'task', 'feed', 'expired', NULL, NULL, 1772452992000000, 1772452991000000, 0, '[]', 'its event expired at 2026-03-02 12:03:12 UTC', NULL, NULL, NULL, 1772452992000000, NULL, 74, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689d9150b9dea062cb', 'superseded', 'work', 1, 'task', 'feed', 'superseded', 'item', '2', NULL, 1772452991000000, 0, '[]', 'item has moved from version 2 to 3', NULL, NULL, NULL, 1772452992000000, 'item', 75, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689d98bc548f4db3ec', 'denied', 'work', 1, 'task', 'feed', 'denied', 'branch', NULL, NULL, 1772452991000000, 0, '[]', 'The resource branch is not allowed to alice. Ask an admin.', NULL, NULL, NULL, 1772452992000000, 'branch', 76, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689dcad9f425056b3d', 'running', 'work', 1, 'task', 'feed', 'running', NULL, NULL, NULL, 1772452992000000, 1, '[]', NULL, NULL, NULL, 1772453052000000, NULL, NULL, 81, '\x8da8db3f241bbb5ca6ce50e2744ca259', 1, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689ddc499f9a58264b', 'pending', 'work', 1, 'task', 'feed', 'pending', NULL, NULL, NULL, 1772452992000000, 0, '[]', NULL, NULL, NULL, 1772452992000000, NULL, NULL, 83, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2689dea54ad769feb95', 'waiting', 'work', 1, 'task', 'feed', 'ahead', 'item', '4', NULL, 1772452992000000, 0, '[]', 'the ledger has not seen version 4 of item yet', NULL, NULL, 1772452992000000, NULL, 'item', 85, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.journal VALUES ('task', 1, 1772452800000000, '\x6aa6d8729c57c87c', 'admin', 'budget.set', 'task', '{"limits":["1000 USD/day","100 calls"],"spenders":["alice"],"approvers":["dana","eli"],"reconcilers":["rita"],"approve_above":["50 USD"],"timezone":"Asia/Tokyo"}', '\xe77d4fecdb8c9ebe9f7bf7780919b14cff40529001e170e7c0f2fcc27d104025', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 2, 1772452800000000, '\x57505d4ce463bc68', 'admin', 'budget.set', 'task/cold', '{"quorum":2}', '\x13cc1442eab054eef99313e73d077578593994d1274af8365a47c43cc3cb2557', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 3, 1772452800000000, '\x00a44a278210ec57', 'admin', 'budget.frozen', 'task/cold', '{"reason":"under review"}', '\x7f91ac34ae2ffe5012a43657762885d004cfc787702fc0ad48a1be9854f3b1c4', 2);
INSERT INTO stored_ledger.journal VALUES ('', 1, 1772452800000000, '\xc9081c5608c7e6cd', 'admin', 'rate.set', 'EUR/USD', '{"rate":"1.5"}', '\x27f1b21c25b98b2b16e38add3ad20dfd896f12a8baad9280cfce7fca424e889f', 2);
INSERT INTO stored_ledger.journal VALUES ('', 2, 1772452800000000, '\xe01f3acb2dd31b54', 'admin', 'resource.set', 'branch', '{"version":"abc","allowed":true}', '\x3c6bc27b86146fd91c4303de8b09b8ce7e549aabb7ecbccd26d0c7bc9cc519c3', 2);
INSERT INTO stored_ledger.journal VALUES ('', 3, 1772452800000000, '\xd9a1bb1912ffe182', 'admin', 'resource.set', 'branch', '{"version":"def","allowed":true}', '\x0060dc4eab5a747a8dc628a97e430a4e057d344f9e39b5d7c8cd588685eb72b4', 2);
INSERT INTO stored_ledger.journal VALUES ('', 4, 1772452800000000, '\x79281da9b1683288', 'admin', 'resource.set', 'item', '{"version":2,"allowed":true}', '\xbb43b8554c05da6100fb8a1629f008d9f71c775b95a8017ebbb3fb0af8ca91e3', 2);
INSERT INTO stored_ledger.journal VALUES ('', 5, 1772452800000000, '\x7625891c2595fd30', 'admin', 'source.set', 'feed', '{"publishers":["alice"],"routes":[{"workflow":"work","on":["stock.*"],"when":null,"name":"work","workflow_version":1,"id":null,"resource":null,"version":null,"expires_at":null}]}', '\x85b42bfb5accb6aa4bc1a2f1707b8c6563174bd3b00603988700c56678daac84', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 4, 1772452800000000, '\x7ab348d799553257', 'admin', 'workflow.set', 'work', '{"actor":"alice","budget":"task","sources":["feed"],"max_attempts":2}', '\x45f9ed4dee0794788c3c2fa9d467bd70c88ab37b020a528794f47175a9588419', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 5, 1772452800000000, '\x942e20fdbab2841d', 'admin', 'schedule.set', 'schedule:hourly', '{"cron":"0 * * * *","workflow":"work"}', '\xff2bf8f26b4afe2188a2b1cf838987a04c1da306a981f617f150a37b1428b81e', 2);
INSERT INTO stored_ledger.journal VALUES ('', 6, 1772452800000000, '\x4b179c7d8aee33e3', 'admin', 'notification.set', 'team', '{"on":["approval"],"url_env":"TEAM_URL","secret_env":"TEAM_SECRET"}', '\xaa170307562ec0badfd4ff7496d3151307286a152ac6dbb66a75cf22daf3d83d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 6, 1772452800000000, '\x53b6aab585d0e8c7', 'alice', 'budget.opened', 'task/old', '{"limits":["10 USD"]}', '\xce6ea4e3d70e94a0b435dd16a933c84e4fbff1bd144a2ae797dee5dc2951b45d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 7, 1772452800000000, '\xf4dca9528d3e0fb8', 'alice', 'operation.started', 'op_0f6e69aa825eb094c8982b3f', '{"amount":"1 USD","digest":"b25802e62a247ca84831def455dc438d5cd7a5e3845f3d29be9035041957475e"}', '\x02f7413e0dbbf23fbbf80c5f0ca35fe88950e0aa01fe70e237eb2c40f457c10e', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 8, 1772452800000000, '\xe0194e839bdbfff2', 'alice', 'operation.succeeded', 'op_0f6e69aa825eb094c8982b3f', '{"by":"apply","amount":"1 USD"}', '\xff869db4fe08c989523111fff6f48511dbc46bb746df00ff4a59c61714e5f0b6', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 9, 1772452801000000, '\xecb9ea73e5fee0b6', 'admin', 'ledger.pruned', 'operations', '{"count":1,"before":"2026-03-02 12:00:01+00:00"}', '\xde0c12c3916c6260a459486bd709bbfd0fc24c29d322beef8fe5ea3064e787a5', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 10, 1772452801000000, '\x3d36efbb824dc543', 'admin', 'ledger.pruned', 'quotes', '{"count":1,"before":"2026-03-02 12:00:01+00:00"}', '\xd10b8faab6fd1968056f1cc6016600fd04525f0b04881cfdcd2017d8bf1c827d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 11, 1772452801000000, '\x873a986828f7f750', 'alice', 'budget.opened', 'task/new', '{"limits":["500 USD"]}', '\x98b555c02b46a12d7af7b85c7223f7a0e8667d300f66c3d6e96f08b8e625380c', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 12, 1772452801000000, '\xc69ac62009599f0d', 'alice', 'operation.started', 'op_6a619cdc7509ca401bd227db', '{"amount":"2 USD","digest":"443fe8a80b22c14e5d87ef5f1127a89f0cfb2225bc307e6cd3e7d9723306bb4b"}', '\x2e9140c4a136ea5b121ee60ce328fc9914db70339a80da0361bfb953ff06b35b', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 13, 1772452801000000, '\x5b7378c3c55821ab', 'alice', 'operation.succeeded', 'op_6a619cdc7509ca401bd227db', '{"by":"apply","amount":"2 USD"}', '\x10c5c808f306de0ba0f843252c98fca97db7f7e30b3fd02f0b763b9c868a8ec2', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 14, 1772452801000000, '\xe25af3d0c2de25e5', 'alice', 'quote.made', 'q_1a2b2689b99041b981c2f7e', '{"budget":"task/new","action":"pay","amount":"60 USD","digest":"4a7110a0ac160039295d907ea1d7a59794b4eba0e43b035a9f1f99cc8609bd4a"}', '\x744118276149c355197977ed92f510e3f11626847b5072a906f0015e50b5dd78', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 15, 1772452801000000, '\xe25af3d0c2de25e5', 'alice', 'quote.refused', 'q_1a2b2689b99041b981c2f7e', '{"command":"begin_call","code":"approval_required","reason":"pay for 60 USD needs 1 approval. An approver can run `earmark approve q_1a2b2689b99041b981c2f7e`; then make the same call again."}', '\xb43b83b02b365355c88736eab45bb10247b09f24bc97911664596706d8fe222e', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 16, 1772452801000000, '\xd84be494124e927d', 'alice', 'quote.made', 'q_1a2b2689ba87afc29425230', '{"budget":"task","action":"buy","amount":"4 EUR","digest":"a9ac1574028344843faa1f9266c69fe6f899b56e7c5bd3195c59724a490d8640"}', '\x0b4fdf2c9d4e846adf5ab9c9658a39487be2542720ecbfec8e895d17a48dce8b', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 17, 1772452801000000, '\x2c5f74b822fcfd8a', 'alice', 'quote.approved', 'q_1a2b2689ba87afc29425230', '{"approval":"ap_1a2b2689bb34e473f7a52c5","missing":0}', '\x541fbdd651570902e684ae8acc7d173882492e44ca09cdcd6868c051d93c6708', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 18, 1772452801000000, '\x1ac07dc94687a418', 'alice', 'operation.reserved', 'succeeded', '{"quote":"q_1a2b2689ba87afc29425230","approval":"ap_1a2b2689bb34e473f7a52c5","amount":"4 EUR"}', '\x7d8c7c615a3a40ec866d6e4e0231cb4ec5d60726da5f5a43157d2bd7671ecda6', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 19, 1772452801000000, '\x255afe0783247ad1', 'alice', 'operation.claimed', 'succeeded', '{"amount":"4 EUR"}', '\x4686f7875f398fd4e7569b5fd1df22109cc1009994b7c3888f075a4499b3ddba', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 20, 1772452801000000, '\xff2c093e80f48ff0', 'alice', 'operation.succeeded', 'succeeded', '{"by":"apply","amount":"4 EUR"}', '\xae832aef3ea93306ebbe210b934882c0c8ef62473341c9fe1da0435a944d25ad', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 21, 1772452801000000, '\x37261d69940906fb', 'admin', 'operation.credited', 'succeeded', '{"amount":"2 EUR","key":"back"}', '\x61fb25fb1071da394b4dc49025a57b6b966a72cc8660db789fc251f94cea7739', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 22, 1772452801000000, '\xed6ee3c82e2ae50a', 'alice', 'quote.made', 'q_1a2b2689be8a924d7f7a7b2', '{"budget":"task","action":"buy","amount":"8 USD","digest":"92cc0b9f9c1581057740892d134d41b483410172e7c44efadf99a36862abee61"}', '\x25b0cd53b8dd4333d10a4b7e2f4609da6400f96734f5f64da1dc63232507c375', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 23, 1772452801000000, '\x42aa5c8f0676e60d', 'alice', 'quote.approved', 'q_1a2b2689be8a924d7f7a7b2', '{"approval":"ap_1a2b2689bede77311789d82","missing":0}', '\x612588e548b4cef55cdfebc75b0e80fff3b5558134dc64f3187f02b4e291fbc5', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 24, 1772452801000000, '\xb7f74d75a33369bb', 'alice', 'operation.reserved', 'reserved', '{"quote":"q_1a2b2689be8a924d7f7a7b2","approval":"ap_1a2b2689bede77311789d82","amount":"8 USD"}', '\xdc7fab54ca61f045a9a3ec7991a54be45541d68537fe5770349d5eb5e24ca3e0', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 25, 1772452801000000, '\x82de7d831112b9a2', 'alice', 'quote.made', 'q_1a2b2689c0037ea313b7420', '{"budget":"task","action":"buy","amount":"9 USD","digest":"1206fb8d5afdbb686c48cc1cf4e99f723ce66552dab5b508266994e3b1a07af1"}', '\xc2b44856f9d15289bce9c2266756afd122d14105ecdd32894ff02a4c0eb5ab4f', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 26, 1772452801000000, '\xd0c3dabfb53ccd91', 'alice', 'quote.approved', 'q_1a2b2689c0037ea313b7420', '{"approval":"ap_1a2b2689c090b1c79e1b486","missing":0}', '\x9a8e822d08b29b1c4749af9943a260967dfda2a644443bd42dbc88c119811f93', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 27, 1772452801000000, '\xe0f014ebda99ed26', 'alice', 'operation.reserved', 'cancelled', '{"quote":"q_1a2b2689c0037ea313b7420","approval":"ap_1a2b2689c090b1c79e1b486","amount":"9 USD"}', '\x5857de376f756cf8758b7dd17d714c3ed5f64f9279694dba2f4fb7eabdbab047', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 28, 1772452801000000, '\x2f47f3dfb157af2e', 'alice', 'operation.released', 'cancelled', '{"reason":"it was cancelled by alice"}', '\x774c2a5fd77af2b8d92f67758b752b61b91272f682ab4b82b0187d1e41d388e6', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 29, 1772452801000000, '\xec04b952e9fe9ed9', 'alice', 'quote.made', 'q_1a2b2689c24a3c0f8f7e63d', '{"budget":"task","action":"buy","amount":"16 USD","digest":"fdc32b3e8155160e853bbfcf955e3d47815be9b969e7b82ad0cc36aa1ba541fa"}', '\x182472859bfe43702b9173e65ad5fffbddacf255677b10c79a68f280a2b76584', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 30, 1772452801000000, '\x3b2359e5bebc428c', 'alice', 'quote.approved', 'q_1a2b2689c24a3c0f8f7e63d', '{"approval":"ap_1a2b2689c2bd54ef0e3b092","missing":0}', '\xdc16cf15c960e37df1596685a2700ccbe0a1a07df3e913f077664a09356dc9b8', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 31, 1772452801000000, '\x036811dc21eac72c', 'alice', 'operation.reserved', 'unknown', '{"quote":"q_1a2b2689c24a3c0f8f7e63d","approval":"ap_1a2b2689c2bd54ef0e3b092","amount":"16 USD"}', '\x0ee3337e29844630927ac797fdac4eb685b18c6594a339bcd9bc55bb8d5948ba', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 32, 1772452801000000, '\xe8eb198e8464c1bf', 'alice', 'operation.claimed', 'unknown', '{"amount":"16 USD"}', '\x2913e4470c548a1a0b5f67c435736d36bdc15d927cfafe3bff7f3ebaa6948d46', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 33, 1772452801000000, '\x066fd1d977f966c1', 'alice', 'operation.unanswered', 'unknown', '{"reason":"the call ended with TimeoutError"}', '\x801948dd1428a722624d010eca06d391475db0c6797a9f65c93e3faad8c14666', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 34, 1772452801000000, '\x5d83280f0dc4c859', 'alice', 'quote.made', 'q_1a2b2689c503daef2d9d4ba', '{"budget":"task","action":"buy","amount":"32 USD","digest":"6be5a8104bd2428d97406b2c4a37b3ac88d12c300d0ad4a8aba59f554d3d8188"}', '\x707d661559e29da2e915fcfce00f1e4a619e1eb4724b08c2e8dc4ec8ce9254b2', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 35, 1772452801000000, '\xbd8004d3adc78f08', 'alice', 'quote.approved', 'q_1a2b2689c503daef2d9d4ba', '{"approval":"ap_1a2b2689c547d551851f1c3","missing":0}', '\x63ae83d29dbea450b3f2468ff455278677da65b172fa1a7e1ddf10f8d680cba4', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 36, 1772452801000000, '\x19bb97d66d19e4c1', 'alice', 'operation.reserved', 'contradicted', '{"quote":"q_1a2b2689c503daef2d9d4ba","approval":"ap_1a2b2689c547d551851f1c3","amount":"32 USD"}', '\xb46b22997ff0e006e4451c58f59ff48107eb65a80abafa88ced4be614fc5d29b', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 37, 1772452801000000, '\x2020fa6eb8440c91', 'alice', 'operation.claimed', 'contradicted', '{"amount":"32 USD"}', '\x54537ba1c0e839441f0783a50f40d363294ee9a3ffd70bed7b5e523a2712d525', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 38, 1772452801000000, '\x5a72ac85926e6c0d', 'alice', 'operation.unanswered', 'contradicted', '{"reason":"the call ended with TimeoutError"}', '\x1b1385e291d294d60b942351b491d0a163cffb9d5288b66a08f7940a8946e78b', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 39, 1772452801000000, '\xabe47f1c7216137e', 'alice', 'quote.made', 'q_1a2b2689c7ca521dfe554bf', '{"budget":"task","action":"buy","amount":"5 USD","digest":"6f049112565a240df06eb951359cfc0899c900c49775b53e7aabe9cb0a9e57b8"}', '\x1c386acc804adf28ad721a7d0790af7e3f1e6f28c647539b968de7a761822823', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 40, 1772452801000000, '\xb89e356a4b7c2fca', 'alice', 'quote.approved', 'q_1a2b2689c7ca521dfe554bf', '{"approval":"ap_1a2b2689c85ce8b5dcf862f","missing":0}', '\xd630e2c99878580c8057a17f2731fdea32338021c66db343e09ece6e89f1c04c', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 41, 1772452801000000, '\xbfca7c1d2c379339', 'alice', 'operation.reserved', 'disputed', '{"quote":"q_1a2b2689c7ca521dfe554bf","approval":"ap_1a2b2689c85ce8b5dcf862f","amount":"5 USD"}', '\x23a2bd61814280136711a004c9f4010b71bab9112dee712eabfc309c0385c956', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 42, 1772452801000000, '\x0b1b5c281c28cdbb', 'alice', 'operation.claimed', 'disputed', '{"amount":"5 USD"}', '\x9ba718c09aec4f59658e00e921248d28e22ddb94cc1da04435ed3ee86f696219', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 43, 1772452801000000, '\x7346fe2dc063c874', 'alice', 'operation.disputed', 'disputed', '{"by":"apply","amount":"64 USD","reason":"it was quoted at 5 USD, but the receiver reports 64 USD"}', '\x88af7599e481a0860d9fc154c7ac91b239b1e23053a552eb798b9a6bcfb64f21', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 44, 1772452981000000, '\xf7f85124bb73df59', 'dana', 'operation.released', 'contradicted', '{"by":"person","evidence":"no_effect","reason":"not on the statement"}', '\x41ebf934f25944470ed820c2d45dc2b47fe1824e1c0f3dd35ef18951c092f0aa', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 45, 1772452981000000, '\x0fcf9948a9ac257e', 'admin', 'operation.succeeded', 'contradicted', '{"by":"lookup","amount":"32 USD","late":true,"reason":"it was released, and then evidence showed that it took effect"}', '\xbd5a8ad915efe80f9711c0c2f34bb8414739395d07f750b35f17e1d82bdfa82a', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 46, 1772452981000000, '\x885148cf9328472e', 'alice', 'quote.made', 'granted', '{"budget":"task","action":"buy","amount":"3 USD","digest":"af869c5bfe1f3b9fcf2a26461c3244de4adcd9d10429fbc521f45e55b4ba7e0f"}', '\x56388ee085d6872cd56e6beaba88a5304831ebec8250bbc6fc7be88ceba468b0', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 47, 1772452981000000, '\xad0ae275600f51fe', 'alice', 'quote.approved', 'granted', '{"approval":"ap_1a2b2689cc8b82944a0d2d4","missing":0}', '\x307ab2aa86da8b47e205182499a5d5d52a80cc50d2c97d5dbb6945b5407253a5', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 48, 1772452981000000, '\xd582bbb50dc308f7', 'alice', 'quote.made', 'rejected', '{"budget":"task","action":"buy","amount":"70 USD","digest":"23ac08214535363d0d30a234ccdc849325605fa4d8829030f5680d9c0196ed04"}', '\x55ed8b213da53696e1a042c2c2db6dd5efc86b19eede57684a8c553c27398b2d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 49, 1772452981000000, '\x02e467eed2248e24', 'alice', 'quote.approved', 'rejected', '{"approval":"ap_1a2b2689cd4523d4e829e65","missing":1}', '\x35b29beea862160a1845e84fb97d44406c8049534c2070141c976ae79313e2cb', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 50, 1772452981000000, '\x694bc0f5c8411839', 'dana', 'quote.rejected', 'rejected', '{"approval":"ap_1a2b2689cd4523d4e829e65","reason":"too much"}', '\xb946c942d8c9b8de87370f3ca123fca45c0f3d4f5153d61db1819d045b6ba625', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 51, 1772452981000000, '\xb68505f92e5b6ac0', 'alice', 'quote.made', 'revoked', '{"budget":"task","action":"buy","amount":"7 USD","digest":"bd58bfe5c8b7ebad7403946a50a224b3fd454448b5de74f926c1a0b7bb1e7032"}', '\x3009864009e5613c5499865c7a434edacb86708526a03b3f59ce911465a847bd', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 52, 1772452981000000, '\xc1962b30d3bb47ca', 'alice', 'quote.approved', 'revoked', '{"approval":"ap_1a2b2689cea5955ae7a7248","missing":0}', '\xa381d8d4c5e3350a22a8669574948f5fcc284cbe9d75bedd64b5cd58f62e8b4d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 53, 1772452981000000, '\x04dc1191d722ee41', 'dana', 'quote.revoked', 'revoked', '{"approval":"ap_1a2b2689cea5955ae7a7248","reason":"no reason was given"}', '\x4411a777c4feb2e1b98e2debcfa4c21d497cd67e0d53afe7971322f30383ffb9', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 54, 1772452981000000, '\x0608ab03f031add9', 'admin', 'event.admitted', 'feed/succeeded', '{"workflow":"work","job":"job_1a2b2689cf069d2f9858c5f","digest":"13203af80156116151b277fac890b131f1185e083e5b0869c07708a656329da9"}', '\x85e0459b2005966a357194fb7966884653927df407e378e7a0b6e9a0b89f6fa4', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 55, 1772452981000000, '\x36d2df3443daadd3', 'alice', 'job.running', 'job_1a2b2689cf069d2f9858c5f', '{"attempt":1}', '\xf72f7dd3a90d82f7dcbc016aa351cae4ef87f12d6ee826cc07f1f2482f65bffa', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 56, 1772452981000000, '\x7ac2734ab094088f', 'alice', 'job.succeeded', 'job_1a2b2689cf069d2f9858c5f', '{}', '\x4337f4865084c90c5dd2984d2aefc534c184d4a5e43310494aecbd9a28922705', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 57, 1772452981000000, '\x36bfd6a6102c7f0c', 'admin', 'event.admitted', 'feed/unknown', '{"workflow":"work","job":"job_1a2b2689d044e68a725513f","digest":"d1ce8e902ff829fcdc4e08a5e53bc56425edc828ce5e15dfbb47e1ef1fdfb506"}', '\xa2a44252ee1068fbfbc8bfb35819a3a6f9a9885239079509ae399b9d8fc7c93e', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 58, 1772452981000000, '\xf25914ea9d145999', 'alice', 'job.running', 'job_1a2b2689d044e68a725513f', '{"attempt":1}', '\xe5449b735a0768d8569257b3b32fb5611acf44ffc6356202ae0bab835e8e579f', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 59, 1772452981000000, '\xbde976940389dfe6', 'alice', 'operation.started', 'op_b58274e7a91cbd784daefdd4', '{"amount":"10 USD","digest":"246bf0f2aee3edcd0b90f1565ce4fbdbb98acf71fb99faec8cabf2382a5e8738"}', '\x958196413bca9dc889635a35429701e61f6b4ce3ccbd24215a83ff45e2785aed', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 60, 1772452981000000, '\x82e2892fb36af2fa', 'alice', 'operation.unanswered', 'op_b58274e7a91cbd784daefdd4', '{"reason":"the call ended with TimeoutError"}', '\x5b844944774a281f080d96a82e5e1023d36d0c6d2e677a1bbd35417f17d7b101', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 61, 1772452981000000, '\x829d6637a4de6fdf', 'alice', 'job.unknown', 'job_1a2b2689d044e68a725513f', '{"reason":"one of its operations is unknown"}', '\xc5618511c73aafdac67ea86bc39d86d66a012a717b9bb4f219172145df68e46d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 62, 1772452981000000, '\x4f1f69c6629fb91f', 'admin', 'event.admitted', 'feed/waiting', '{"workflow":"work","job":"job_1a2b2689d2a632ef5e6b16c","digest":"c59c8b8c19330ec330ee1a00396c7c48a57ff2571f12601e340c44c6bb9b45a2"}', '\x847ce1dadae28c65f2ec9c0787f71d52019b4463f38b7a6a975f0d7102b1af83', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 63, 1772452981000000, '\x800b92b0e60d1ddc', 'alice', 'job.running', 'job_1a2b2689d2a632ef5e6b16c', '{"attempt":1}', '\xd19a042ca16a695d0b202e9adc7456a6f7750ba3a0012ef68bcf0c6747030625', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 64, 1772452981000000, '\xfbc8ba6c0f734af9', 'alice', 'quote.made', 'q_1a2b2689d3418b70595a0f5', '{"budget":"task/job_1a2b2689d2a632ef5e6b16c","action":"pay","amount":"100 USD","digest":"876a312c31c3e155bfd62a2d2640649062e197072b1d7fd62615e7ef3c4053e8"}', '\x372da6a8e7dbbeca3d4105a7216863c65a9c16a72b86cdc04f83c7651e59ce87', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 65, 1772452981000000, '\xfbc8ba6c0f734af9', 'alice', 'quote.refused', 'q_1a2b2689d3418b70595a0f5', '{"command":"begin_call","code":"approval_required","reason":"pay for 100 USD needs 1 approval. An approver can run `earmark approve q_1a2b2689d3418b70595a0f5`; then make the same call again."}', '\x7cfcf0a8371db23fc4d81957a3c0f3ea7849053e398404f42c66f0cf363b439d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 66, 1772452981000000, '\x0e1c82a05c008aa2', 'alice', 'job.waiting', 'job_1a2b2689d2a632ef5e6b16c', '{"reason":"it needs approval","quote":"q_1a2b2689d3418b70595a0f5"}', '\x775b0484300bc54912789de1bac79a9eae47a2795c16899846008f5989d6f9fe', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 67, 1772452981000000, '\x2f6b77b6779b068d', 'admin', 'event.admitted', 'feed/failed', '{"workflow":"work","job":"job_1a2b2689d48fc135ab0c416","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}', '\x61e27e99ae7508d892e8aaf7d42482b94b91baec9a240a3dc48f25cb3aaff53e', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 68, 1772452981000000, '\xe5eb625910dc0acd', 'alice', 'job.running', 'job_1a2b2689d48fc135ab0c416', '{"attempt":1}', '\xc8e2715fb9dad276a73158e11230d9e29efb1676516e11f4442eef79dfca5f6f', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 69, 1772452981000000, '\xc2904bb223c0156b', 'alice', 'job.pending', 'job_1a2b2689d48fc135ab0c416', '{"reason":"attempt 1 failed"}', '\x10b779331e7c7c85fed7633cdf78a9c0105230f5a91c1bc65b30970ba490011f', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 70, 1772452986000000, '\x1072e41889b96c45', 'admin', 'event.duplicate', 'feed/failed', '{"workflow":"work","job":"job_1a2b2689d48fc135ab0c416","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}', '\xbfde2a5b685417046aad863979fab0a1c6e3a5e4a8c0f7611202905fbadca5f1', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 71, 1772452986000000, '\xbc18cc0501255982', 'alice', 'job.running', 'job_1a2b2689d48fc135ab0c416', '{"attempt":2}', '\x729525bf2fba50974e2cf60611d7070864a1c072deb74be88ee32e35c1f2aa18', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 72, 1772452986000000, '\x2912683db359c568', 'alice', 'job.failed', 'job_1a2b2689d48fc135ab0c416', '{"reason":"attempt 2 failed, and it has no attempts left"}', '\xc7267394ebe4e3d1bf3d10e8dcc90c6af8970af5ab73374d7702c887b94ddd72', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 73, 1772452991000000, '\x471ff27c698f8063', 'admin', 'event.admitted', 'feed/cancelled', '{"workflow":"work","job":"job_1a2b2689d839010a28dc8cf","digest":"60f40c2affc9e1e2d7ac8d7aa753d39afcde43e7804ac820eecc57362604c87d"}', '\x3794c8b09ab1929847ba02197a1e977388d33ff82ffd31035a271be440580d07', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 74, 1772452991000000, '\xf1717f6d2a6084e5', 'admin', 'job.cancelled', 'job_1a2b2689d839010a28dc8cf', '{"reason":"no reason was given"}', '\x9e4a9a923f4ff88033ca0eba617e2bc5cf2d006093d9cdebc2de043158713f38', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 75, 1772452991000000, '\xcf287206479ca5f4', 'admin', 'event.admitted', 'feed/expired', '{"workflow":"work","job":"job_1a2b2689d8ac1082115ff89","digest":"93a213c2f1805e4fbe259b0f58fe15793f15dfc95b35b46feb1b518e1d5452d6"}', '\x0d93adedf450bb82ddee59afb9385c4ebaa892d395597e045f2dfaf0ceca8025', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 76, 1772452991000000, '\xded4488525d5696b', 'admin', 'event.admitted', 'feed/superseded', '{"workflow":"work","job":"job_1a2b2689d9150b9dea062cb","digest":"1566051a5338e25225f07bdebd81ff657026723f9d1643e74427f6c5bda94aed"}', '\x5bab589386344091e5410ef091ccaefb904268a15bd04f0739129d5e30184279', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 77, 1772452991000000, '\x5df93ca1ae28715e', 'admin', 'event.admitted', 'feed/denied', '{"workflow":"work","job":"job_1a2b2689d98bc548f4db3ec","digest":"28fee55609a6a440161bf12dd464755acf121ba37f77945cf988214ab54dc0a9"}', '\xbd82706b696bcfa9ff9c1972771e560e8f81ee7c61e9857df68a5cff34c1db96', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 78, 1772452991000000, '\xbfc774f76453b114', 'admin', 'event.overlap', 'feed/overlap', '{"workflow":"work","job":"job_1a2b2689d9150b9dea062cb","reason":"job_1a2b2689d9150b9dea062cb already stands for this work","digest":"1a388fbaec88850c91217200b53ea794fc90cd2fe86a7bd10f76abbd204a3b22"}', '\x235c255ab4aad74910086e5dc2e8f03d1cb0e2a5a67e67f577c20f1a3d399efb', 2);
INSERT INTO stored_ledger.journal VALUES ('', 7, 1772452991000000, '\x5b63761c3c44b4c1', 'admin', 'resource.set', 'item', '{"version":3,"allowed":true}', '\x56ce839045c55c052cf8c2f085b5547501a2443983a78b5458eeb41d923e3362', 2);
INSERT INTO stored_ledger.journal VALUES ('', 8, 1772452991000000, '\x20ac0d95ee69e2f2', 'admin', 'resource.set', 'branch', '{"version":"def","allowed":false}', '\x1dc057f3739ad6a778de01042da1bfeda1c9ead161a73e2cf60418af67ae06e9', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 79, 1772452992000000, '\x0cdb501b54226f2b', 'alice', 'job.expired', 'job_1a2b2689d8ac1082115ff89', '{"reason":"its event expired at 2026-03-02 12:03:12 UTC"}', '\xe0b8cfe4a1fb63322ece55a469a2961ac70e4e1d038008ef5cd9bbfe94fab365', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 80, 1772452992000000, '\xc11fb3871260c4b9', 'alice', 'job.superseded', 'job_1a2b2689d9150b9dea062cb', '{"reason":"item has moved from version 2 to 3"}', '\xbc4c6e76494095948885c6aa7ddc4187b3af971d1e157b791bbb470029cc20f6', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 81, 1772452992000000, '\xb617eed64177b272', 'alice', 'job.denied', 'job_1a2b2689d98bc548f4db3ec', '{"reason":"The resource branch is not allowed to alice. Ask an admin."}', '\x26288b46b3e3061392f747957d0013c2f7d1b04e70e59528f3cfc2beabd41bef', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 82, 1772452992000000, '\xbf67ac6a65a2f8ad', 'admin', 'event.admitted', 'feed/running', '{"workflow":"work","job":"job_1a2b2689dcad9f425056b3d","digest":"8c537f0faa677acc05333e6cabc0f6f43498db8624fd2cc3d07ec9178aac1676"}', '\x4f82589bc52158535ad55324a88d4ce3d69bdec8043656e213b671cb1e309c29', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 83, 1772452992000000, '\x624e45bbef09f77d', 'alice', 'job.running', 'job_1a2b2689dcad9f425056b3d', '{"attempt":1}', '\x5ec8835b92f10c222c46ca6aec1a4bc10484cbcd40c26128c4273c8a7eb04087', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 84, 1772452992000000, '\xb8d89860d1a81365', 'admin', 'event.admitted', 'feed/pending', '{"workflow":"work","job":"job_1a2b2689ddc499f9a58264b","digest":"59ae32c997ecba44c225c8975de39c2416862c45e766f3021ff6c1c48243be82"}', '\x3139df2ebd74c1e7bb205aa1ab10b243888ba966cd31e09513d9c79d5560d9dc', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 85, 1772452992000000, '\xe09cadfde43969e1', 'admin', 'event.conflict', 'feed/pending', '{"workflow":"work","reason":"an event with this id had other content","digest":"291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401"}', '\x556c26b9e454b273428ec01ae92e4116c20973d4ca6ae99f775f52412bc6435b', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 86, 1772452992000000, '\xfb984c926bc5ef68', 'admin', 'event.ahead', 'feed/ahead', '{"workflow":"work","job":"job_1a2b2689dea54ad769feb95","reason":"the ledger has not seen version 4 of item yet","digest":"f96c477839b015c5b95bde63c30fe87f5e961c931de5adbbc0351c171dd092b6"}', '\x3d569172c42985be0912e5502fb66f2921aa7256cf316ee8b50d988f469cec64', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 87, 1772452992000000, '\xe23aa8087fab74a0', 'admin', 'event.stale', 'feed/stale', '{"workflow":"work","reason":"it is for version 1, and item is at 3","digest":"ca4fd4153c80d134fe4c48ca2ed93ba2d0564f7eb8eac981f0832b63d97d0b5f"}', '\x0283329b603ce86025f4936a629b315e955cede0372f5d920aeaa6beb02d350e', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 88, 1772452992000000, '\xa9745274f2d59f5f', 'admin', 'event.unsupported', 'feed/unsupported', '{"workflow":"work","reason":"work has no version 2","digest":"17173ae4ecfde82cc52eac5fc3ece566739613943ee432527ca8ec3fb405deaa"}', '\xe9012fa9fa0d413a5db5b372662e7da2d120e4fbd091318148eb86b4e1d89f9d', 2);
INSERT INTO stored_ledger.journal VALUES ('', 9, 1772452992000000, '\x9312927f7f887fa8', 'admin', 'event.denied', 'feed/refused', '{"workflow":"none","reason":"there is no workflow none","digest":"631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356"}', '\x34e5035a3bdfb198dd91d150f00230a6255145d088938dbe8147e60331eb3058', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 89, 1772452992000000, '\x5b372b538b91d505', 'admin', 'event.expired', 'feed/late', '{"workflow":"work","reason":"it expired at 2026-03-02 12:00:00 UTC","digest":"16ee1469c85bc78d0787b7bf6ddd98515afbc7b6d342d04062463ef907c4a729"}', '\x7b62cb76780475b6c7cfde5b8eb6e0746d0faf2635d7f76873f3a37eaec9d78d', 2);
INSERT INTO stored_ledger.journal VALUES ('', 10, 1772452992000000, '\xac1b68f958efaa03', 'admin', 'token.created', 'tok_7091406069f3f657', '{"holder":"dana"}', '\xd14c0b40f10207d3b7b9e99240a85a8404fc3c487d183ada154e641cbce617b7', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 1, 1772452992000000, '\xaefcc2f720c53bd6', 'admin', 'budget.set', 'shop', '{"limits":["900 USD/7 days"],"spenders":["bob"],"approvers":["dana"]}', '\xf66cfe9d0d16aef8395a5bfb384fa35f630fff4ef50d16dcc59e55cab19419e0', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 2, 1772452992000000, '\x4c21b8d460bcbe67', 'admin', 'budget.rule_set', 'shop', '{"rule":"cap","limit":"150 USD/30 days","per":["customer"]}', '\xf68e33a2d29760f9cded094955284d4e4649db6cf4fce5f711bdeabd297cce6e', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 3, 1772452992000000, '\x11f370c8ee6c8420', 'admin', 'budget.rule_set', 'shop', '{"rule":"lead","limit":"50 USD","per":["customer"],"ask":["dana"]}', '\x8929890e809674ffffc5d01f1e961f068e318d956a49db83d2713842575348c9', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 4, 1772452992000000, '\x958f9b9ddead2c76', 'admin', 'budget.rule_set', 'shop', '{"rule":"new","per":["customer"],"first":true,"ask":true,"observe":true}', '\x1d2bc8076bcf914f34aa966e22359382c098685b22d3e7d46565cf15685b24d6', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 5, 1772452992000000, '\xdafd925fccaf3d10', 'dana', 'grant.made', 'gr_1a2b2689e23f2e5ad421735', '{"budget":"shop","where":{"customer":"b18ecc3214523d94c4c0030c912b0e8f"},"limit":"100 USD","expires_at":"2026-03-03 12:03:12 UTC"}', '\xa996b7f01fbd2b73c0d14ce1977615edb1388b2ed62f4bbff2257dbeab799ea6', 2);
INSERT INTO stored_ledger.journal VALUES ('', 11, 1772452992000000, '\x205ee172f4f55ff8', 'admin', 'workflow.set', 'desk', '{"actor":"bob","budgets":["shop"],"sources":["feed"]}', '\x2ffe63b66050dd9aaa93d77b7f1276ccb9374913639141988c88332a69765e99', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 6, 1772452992000000, '\x0b5c68475827d247', 'admin', 'event.admitted', 'feed/t', '{"workflow":"desk","job":"job_1a2b2689e2ec1f947ab407f","digest":"50107f3b3e79984f9b4b5381186c69605840fd62c551c79e357c842be300e201"}', '\x19d383d581e879962f8bfadc3fb57f3afb6cde579a9cc8fd9e886dd473eaab37', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 7, 1772452992000000, '\xdb93dc183012ab80', 'bob', 'budget.opened', 'shop/ticket', '{"limits":[]}', '\x8f45e181109e13adfe89754afca48499e15a9c3f0db7d7941d1158fb14e0a0ea', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 8, 1772452992000000, '\x69d44f14a9dfa87b', 'bob', 'operation.started', 'op_b10be10d06e610ab2bbd86d1', '{"amount":"70 USD","digest":"bc5d34551b5d7b4f2bf83c50ca7fbbaea70f2a8cb6ee4ee67e718eb26263a52d","labels":"46f38155f33dd1f02afa985fbdfee686"}', '\xb506d098e554e33624f3c6034edbd61a7cc27bc557dcf672549748b7428b920f', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 9, 1772452992000000, '\x69d44f14a9dfa87b', 'bob', 'operation.granted', 'op_b10be10d06e610ab2bbd86d1', '{"grant":"gr_1a2b2689e23f2e5ad421735","voter":"dana","approval":"ap_1a2b2689e42b0ef304d9c10"}', '\x37616cb3af0cff0bbf5ef40b8bf7c85498257aa92a7e2d772a62c9771d9d38c5', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 10, 1772452992000000, '\x69d44f14a9dfa87b', 'bob', 'operation.observed', 'op_b10be10d06e610ab2bbd86d1', '{"budget":"shop","rule":"new","outcome":"asked"}', '\x880412ef602269c0ded562efea4b66883c7fab2285355f6b27c112d40195ea7a', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 11, 1772452992000000, '\x35607873ad7a6153', 'bob', 'operation.succeeded', 'op_b10be10d06e610ab2bbd86d1', '{"by":"apply","amount":"70 USD"}', '\xa898d4c61267107f0edaa7ed440c3b0c6d1a7c95eadeb8411c9e8ffd8120b366', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 12, 1772452992000000, '\x6d3ed2b2293a9504', 'bob', 'operation.started', 'op_ced7d9ed1d8848b5ae5aba61', '{"amount":"8 USD","digest":"a86a0cc78d119f5afd7ce0be7a7d8f688807216807b2b7f6e9823cbb94aa3b30","labels":"46f38155f33dd1f02afa985fbdfee686"}', '\x554f0e6b109005fccacdd29977785560cee85cb916955759c606ffd7fbf9a4da', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 13, 1772452992000000, '\x6d3ed2b2293a9504', 'bob', 'operation.granted', 'op_ced7d9ed1d8848b5ae5aba61', '{"grant":"gr_1a2b2689e23f2e5ad421735","voter":"dana","approval":"ap_1a2b2689e55ebe47b3c0a3b"}', '\x9aa8684794ddd2a3647cb1abc699a0f9830b711b425dfe2c471925b8ab96c503', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 14, 1772452992000000, '\x672f9bcd9848c9ba', 'bob', 'operation.succeeded', 'op_ced7d9ed1d8848b5ae5aba61', '{"by":"apply","amount":"8 USD"}', '\x3ffc88b2c71151997f2f5095977123b40c0961a9a2a8b22215747a311948ebdc', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 15, 1772452992000000, '\x9bab8cf47af4699b', 'bob', 'operation.started', 'op_1b33f7257db37e04567aa93c', '{"amount":"40 USD","digest":"a2f07f7b3c2a151c1aabafd1c9ba5d2ffb352d2795eb2526dab653ee26d6912c","labels":"a9a538c78a2522b48257af3c299d5d30"}', '\xdc3b805a0246b7cef8355993c35b9a6e5b2c9152d6e1279db63fecf4e683b704', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 16, 1772452992000000, '\x9bab8cf47af4699b', 'bob', 'operation.observed', 'op_1b33f7257db37e04567aa93c', '{"budget":"shop","rule":"new","outcome":"asked"}', '\xfa034779c846e3d356f2b9816355074477b6def8a2c3f2c28cdfe1e87c495de5', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 17, 1772452992000000, '\xace603aa08a83faf', 'bob', 'operation.succeeded', 'op_1b33f7257db37e04567aa93c', '{"by":"apply","amount":"40 USD"}', '\xdcc170c4a43e38b52322a3b067d95f5f3f948793b826cfadcd6a07413054d7c8', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 18, 1772452992000000, '\x5cd04500d6078648', 'bob', 'operation.started', 'op_a86ba333f9335eca4e022b46', '{"amount":"4 USD","digest":"32d9e7f1ab02d068a5ee5b052583c7b2b5871c0e9d692fd8492e5f1739551a2b","labels":"46f38155f33dd1f02afa985fbdfee686"}', '\xafc0536487c6cb934bbf66e7cdc444021dd4f29537af939a04815e3ecefd3338', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 19, 1772452992000000, '\x5cd04500d6078648', 'bob', 'operation.granted', 'op_a86ba333f9335eca4e022b46', '{"grant":"gr_1a2b2689e23f2e5ad421735","voter":"dana","approval":"ap_1a2b2689e7d810e0ec6a2aa"}', '\xd3cf31f11fac292502a5a89893eb983cfbf08425bdcebbfff152cc83098da5f7', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 20, 1772452992000000, '\xa38fa2efbcde8ee1', 'bob', 'operation.pending', 'op_a86ba333f9335eca4e022b46', '{"by":"apply","until":"2026-03-09 12:03:12 UTC"}', '\x3cf0b05b4a559ac433ba88bd77d08760432601270ae480877b4f64ab02619a6a', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 21, 1772452992000000, '\xcc7b849812d3af9b', 'bob', 'budget.refused', 'shop/ticket', '{"action":"refund","amount":"100 USD","refusal":"rf_669952cb7eeffa9ea90c4ffe","labels":"46f38155f33dd1f02afa985fbdfee686","rule":"cap","command":"begin_call","code":"over_budget","reason":"100 USD is more than the rule cap of shop allows for this customer. Of its 150 USD/30 days, 68 USD is available: 4 USD is held and 78 USD is committed. The largest holds: op_a86ba333f9335eca4e022b46 (unknown, 4 USD). Settle those, ask for less, wait until 2026-04-02 00:00:00 UTC, or have an admin raise the limit."}', '\x335981df448de2adc517b2ae823b03dc8a42bcf717eec9d1790b1be7f2402d05', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 22, 1772452992000000, '\x6748ee055c7bde73', 'bob', 'quote.made', 'q_1a2b2689e9ceaf93124e3c9', '{"budget":"shop/ticket","action":"refund","amount":"60 USD","digest":"57a65be63a60aea6bc87e4ca13b4a33a11e7aef6a2022e72f8249602c9fc78a0","labels":"4f3154814d3f9574126302b62382b783"}', '\xd4c0cf8c71c32e1749022cbf4b9a111342b3eab0020205bfde6ff7189131bf8b', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 23, 1772452992000000, '\x6748ee055c7bde73', 'bob', 'quote.refused', 'q_1a2b2689e9ceaf93124e3c9', '{"command":"begin_call","code":"approval_required","reason":"refund for 60 USD needs 1 approval. The rule lead of shop asks dana. They can run `earmark approve q_1a2b2689e9ceaf93124e3c9`; then make the same call again."}', '\x7e579cf76081a67c1486d840ac27c97c7f114d657f013b3e34c1e58145ef1200', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 24, 1772452992000000, '\xaa27ca03aa8b4f6c', 'bob', 'quote.made', 'q_1a2b2689eadb9025ccd9568', '{"budget":"shop/ticket","action":"refund","amount":"60 USD","digest":"09e317e624b8f4c28209a0a1ea4be657cb5299261c798dbacad9e6d670f85355","labels":"63eecfd43330458065556a219091a44a"}', '\xb32bd941a11e53003dd7ff8b5bbdc8c0296d70117bd425b462d02049a6f33ddc', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 25, 1772452992000000, '\xaa27ca03aa8b4f6c', 'bob', 'quote.refused', 'q_1a2b2689eadb9025ccd9568', '{"command":"begin_call","code":"approval_required","reason":"refund for 60 USD needs 1 approval. The rule lead of shop asks dana. They can run `earmark approve q_1a2b2689eadb9025ccd9568`; then make the same call again."}', '\x880f0f180951013d520fb493a0be8c62501e59b6445c8e1eea92752a7dd24c81', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 26, 1772452992000000, '\x7dbeddf994bcffa8', 'dana', 'quote.rejected', 'q_1a2b2689eadb9025ccd9568', '{"approval":"ap_1a2b2689ead3cf26929dbe7","reason":"50 at most"}', '\x561d29f971dad623f44b5c2e253d861b8edd7a99ff3f33453b06e1a298a3d65b', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 27, 1772452992000000, '\x8812e98fc417087d', 'admin', 'operation.reversed', 'op_ced7d9ed1d8848b5ae5aba61', '{"amount":"8 USD","reason":"the card was closed"}', '\xea9c9be5146432c584e1f385374ccf31195fbce9020c3fe4c05ddac4468eb2bf', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 28, 1772452992000000, '\x40e088937039d8f7', 'admin', 'operation.recorded', 'op_453e6ef9ee7206fa60e97f55', '{"action":"refund","amount":"16 USD","budget":"shop","paid_at":"2026-03-02 12:03:12 UTC","digest":"919e79d0842c6cb301ac059a882d1c9e8f2ca513d55573f8115a0bada633eb6a","labels":"46f38155f33dd1f02afa985fbdfee686"}', '\xdc591f44522580397c33298e37310d82905bfd832b9f93a77ed94bedc911b3dd', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 29, 1772452992000000, '\x6f0eec34872b4d1e', 'admin', 'budget.erased', 'shop', '{"label":"customer","records":"operations","count":1}', '\x343beb46e8f7577e9512f2f54ad8e9a24c0dbdef3863c81471f156f5a89d1fef', 2);
INSERT INTO stored_ledger.notifications VALUES ('team', '["approval"]', 'webhook', NULL, 'TEAM_URL', 'TEAM_SECRET', NULL, 80, 900000000, NULL, 3600000000);
INSERT INTO stored_ledger.operations VALUES ('op_0f6e69aa825eb094c8982b3f', 'succeeded', 'task/old', 'alice', 'pay', 1000000, 0, 1000000, 0, 'q_1a2b2689b45a1fc5f225e0c', 'ap_1a2b2689b452ab1f91540eb', '\xfa189e204801aa8b63f48da5aa8bcb6b', 1772452800000000, NULL, 1772452800000000, 1772452860000000, 1772452800000000, NULL, 1, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\xabd607c37c5371dce06bbe8f3fb03ad70f805ef9de583613d778f1924368dfcd', '\xfab720272b7a9f0579f1589686f34663', 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, '__main__:pay', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_6a619cdc7509ca401bd227db', 'succeeded', 'task/new', 'alice', 'pay', 2000000, 0, 2000000, 0, 'q_1a2b2689b853fc56540f40f', 'ap_1a2b2689b850662ad109129', '\x18b2e52f0f7d8330709fb96d805c6a7f', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452801000000, '"paid done"', 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x0125057edfc99884497a82d70f0be4bd78af4e6e921d4fe3e1dc4ef6672815f8', '\x5a0d1cebe18d9707d7665f43e893dc33', 0, 'USD', '{}', '["done"]', NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, '__main__:pay', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('succeeded', 'succeeded', 'task', 'alice', 'buy', 4000000, 0, 4000000, 2000000, 'q_1a2b2689ba87afc29425230', 'ap_1a2b2689bb34e473f7a52c5', '\xe49315d7865fe800036590d88b19e5c6', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452801000000, '{"receipt":1}', 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, '{"USD":1.5E0}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\xf68e96dc901e6e4cb314ef00450962cc', 0, 'EUR', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('reserved', 'reserved', 'task', 'alice', 'buy', 8000000, 8000000, 0, 0, 'q_1a2b2689be8a924d7f7a7b2', 'ap_1a2b2689bede77311789d82', '\xbebfaa097faff0baa069250935189c9a', 1772452801000000, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 1772539201000000, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('cancelled', 'released', 'task', 'alice', 'buy', 9000000, 0, 0, 0, 'q_1a2b2689c0037ea313b7420', 'ap_1a2b2689c090b1c79e1b486', '\xea68b60893b3ec82a1e76c7290e7a203', 1772452801000000, NULL, NULL, NULL, 1772452801000000, NULL, 0, NULL, 'it was cancelled by alice', 0, 0, 0, 0, 0, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('unknown', 'unknown', 'task', 'alice', 'buy', 16000000, 16000000, 0, 0, 'q_1a2b2689c24a3c0f8f7e63d', 'ap_1a2b2689c2bd54ef0e3b092', '\x451b6cdcb43d33ba08027b5dce4795d7', 1772452801000000, NULL, 1772452801000000, 1772452861000000, NULL, NULL, 0, NULL, 'the call ended with TimeoutError', 0, 0, 0, 0, 1, 1772452801000000, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x70779e0045cffdda4c6ab8341867b612', 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('disputed', 'unknown', 'task', 'alice', 'buy', 5000000, 64000000, 0, 0, 'q_1a2b2689c7ca521dfe554bf', 'ap_1a2b2689c85ce8b5dcf862f', '\x85213fe235a2bd54bab5f536bf2169ad', 1772452801000000, NULL, 1772452801000000, 1772452861000000, NULL, '{"receipt":4}', 0, NULL, 'it was quoted at 5 USD, but the receiver reports 64 USD', 1, 0, 0, 0, 0, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x197411fe8f79cd4db975f6389671f271', 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('contradicted', 'succeeded', 'task', 'alice', 'buy', 32000000, 0, 32000000, 0, 'q_1a2b2689c503daef2d9d4ba', 'ap_1a2b2689c547d551851f1c3', '\xb06abc27b04912be0a1975f2a2b2b37e', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452981000000, '{"receipt":3}', 0, NULL, 'it was released, and then evidence showed that it took effect', 0, 1, 0, 1, 1, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x35bb58735f3db4450cf8f5c8a09e3261', 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, 1772452981000000, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_b58274e7a91cbd784daefdd4', 'unknown', 'task/job_1a2b2689d044e68a725513f', 'alice', 'pay', 10000000, 10000000, 0, 0, 'q_1a2b2689d180456bf3a48d9', 'ap_1a2b2689d188a913d59d050', '\x12fffcb82b2f505df372bd176d650334', 1772452981000000, 'job_1a2b2689d044e68a725513f', 1772452981000000, 1772453041000000, NULL, NULL, 0, NULL, 'the call ended with TimeoutError', 0, 0, 0, 0, 1, 1772452981000000, NULL, '\x052afa6aadaaa18cc3818e0812fdf3b2d6fe0e6dd3c0964b9ddaa7302a1ffb00', '\xa91c40883390f02716d0043f8a25c4e9', 0, 'USD', '{}', '["lost"]', NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, '__main__:pay', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_b10be10d06e610ab2bbd86d1', 'succeeded', 'shop/ticket', 'bob', 'refund', 70000000, 0, 70000000, 0, 'q_1a2b2689e42abab1a259c08', 'ap_1a2b2689e42b0ef304d9c10', '\x186de795cdaaadd0af4478d041357411', 1772452992000000, NULL, 1772452992000000, 1772453052000000, 1772452992000000, '"refunded"', 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x32ffb30bc10376e8a71713366f23c0c090d153e25f234f79c9975b8e41930d1f', '\x75656505a28ff654d79b15a1017e7ac5', 0, 'USD', '{"customer":"c1"}', '["granted"]', NULL, NULL, 0, '[["shop","new","asked"]]', '["/gr_1a2b2689e23f2e5ad421735/USD"]', 're_granted', NULL, NULL, '__main__:refund', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_a86ba333f9335eca4e022b46', 'unknown', 'shop/ticket', 'bob', 'refund', 4000000, 4000000, 0, 0, 'q_1a2b2689e7d9105e667fddc', 'ap_1a2b2689e7d810e0ec6a2aa', '\x065efa260687335aadbc4326f8719365', 1772452992000000, NULL, 1772452992000000, 1772453052000000, NULL, NULL, 0, NULL, 'its receiver has accepted it, and has not finished', 0, 0, 0, 0, 1, 1772452992000000, NULL, '\x9c067c31388ddb1042ddf4c3c8b6021d023c7785fdc06887ff3d3b03daf9478f', '\xd6fe29a525bbc4c082211053e0d5551c', 0, 'USD', '{"customer":"c1"}', '["pending"]', NULL, NULL, 0, '[]', '["/gr_1a2b2689e23f2e5ad421735/USD"]', 're_pending', NULL, NULL, '__main__:refund', NULL, 1, 1773057792000000, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_ced7d9ed1d8848b5ae5aba61', 'released', 'shop/ticket', 'bob', 'refund', 8000000, 0, 0, 0, 'q_1a2b2689e5506ab305026c5', 'ap_1a2b2689e55ebe47b3c0a3b', '\xdee211054f25ef6d0dcf0922cfaa54d8', 1772452992000000, NULL, 1772452992000000, 1772453052000000, 1772452992000000, '"refunded"', 0, NULL, 'the card was closed', 0, 0, 0, 0, 0, NULL, NULL, '\xde2968c145d067f418dbb83387ecc9d1fc38d02369b0e64a14dda041c5b72edb', '\xc9acbee6e0d02f27abfafba31bc2b367', 0, 'USD', '{"customer":"c1"}', '["reversed"]', NULL, NULL, 0, '[]', '["/gr_1a2b2689e23f2e5ad421735/USD"]', 're_reversed', NULL, NULL, '__main__:refund', NULL, 0, NULL, 1, 0, 0, 1, 8000000, 0, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_453e6ef9ee7206fa60e97f55', 'succeeded', 'shop', 'admin', 'refund', 16000000, 0, 16000000, 0, 'q_1a2b2689ed448176026bde7', 'ap_1a2b2689ed40921d8850626', '\xa4fbb9729c1a09789a04c77599b5a651', 1772452992000000, NULL, 1772452992000000, NULL, 1772452992000000, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x75bed04472e85f7a470039a557260541e31556f9427d27074b97a7c8a537b437', '\x00', 0, 'USD', '{"customer":"c1"}', '["x"]', NULL, NULL, 0, '[]', NULL, 're_x', NULL, NULL, NULL, NULL, 0, NULL, 0, 1, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_1b33f7257db37e04567aa93c', 'succeeded', 'shop/ticket', 'bob', 'refund', 40000000, 0, 40000000, 0, 'q_1a2b2689e64c99abfd3209e', 'ap_1a2b2689e64e1ba450f5758', '\x92b8b6cd4af8df1d81263e5376293999', 1772452992000000, NULL, 1772452992000000, 1772453052000000, 1772452992000000, NULL, 1, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x51e2a287d9d0535c90ae2ed45780daefd213b4830930ed0bdd7d79243684f469', '\x010d43334d0b2c782b570fa4dba98b96', 0, 'USD', '{}', NULL, '{"customer":["85c53116276de1ec8be0b614e29086d2"]}', NULL, 0, '[["shop","new","asked"]]', NULL, 're_erased', NULL, NULL, '__main__:refund', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b2689b992f9adafb9c4d', 1772452801000000, '{}', 0, 1772452801000000, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b2689cd4523d4e829e65', 1772452981000000, '{}', 0, 1772452981000000, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b2689d34555c47b8bc5f', 1772452981000000, '{}', 0, 1772452981000000, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b2689e9c2d41f2e52795', 1772452992000000, '{}', 0, 1772452992000000, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b2689ead3cf26929dbe7', 1772452992000000, '{}', 0, 1772452992000000, NULL);
INSERT INTO stored_ledger.positions VALUES ('feed', '0', '20');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689b45a1fc5f225e0c', 'task/old', 'alice', 'pay', NULL, '\xabd607c37c5371dce06bbe8f3fb03ad70f805ef9de583613d778f1924368dfcd', NULL, NULL, 1000000, '{}', 1772539200000000, '\xb25802e62a247ca84831def455dc438d5cd7a5e3845f3d29be9035041957475e', 1772452800000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689b853fc56540f40f', 'task/new', 'alice', 'pay', '{"order":"done","amount":2}', '\x0125057edfc99884497a82d70f0be4bd78af4e6e921d4fe3e1dc4ef6672815f8', NULL, NULL, 2000000, '{}', 1772539201000000, '\x443fe8a80b22c14e5d87ef5f1127a89f0cfb2225bc307e6cd3e7d9723306bb4b', 1772452801000000, NULL, 0, 0, 'USD', '{}', '["done"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689b99041b981c2f7e', 'task/new', 'alice', 'pay', '{"order":"asked","amount":60}', '\x3fb5c71ffc897bd6dde92873e1480441e145c41b0a52af39973ad1524657cfa8', NULL, NULL, 60000000, '{}', 1772539201000000, '\x4a7110a0ac160039295d907ea1d7a59794b4eba0e43b035a9f1f99cc8609bd4a', 1772452801000000, NULL, 0, 0, 'USD', '{}', '["asked"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689ba87afc29425230', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 4000000, '{"USD":1.5E0}', 1772539201000000, '\xa9ac1574028344843faa1f9266c69fe6f899b56e7c5bd3195c59724a490d8640', 1772452801000000, NULL, 0, 0, 'EUR', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689be8a924d7f7a7b2', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 8000000, '{}', 1772539201000000, '\x92cc0b9f9c1581057740892d134d41b483410172e7c44efadf99a36862abee61', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689c0037ea313b7420', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 9000000, '{}', 1772539201000000, '\x1206fb8d5afdbb686c48cc1cf4e99f723ce66552dab5b508266994e3b1a07af1', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689c24a3c0f8f7e63d', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 16000000, '{}', 1772539201000000, '\xfdc32b3e8155160e853bbfcf955e3d47815be9b969e7b82ad0cc36aa1ba541fa', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689c503daef2d9d4ba', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 32000000, '{}', 1772539201000000, '\x6be5a8104bd2428d97406b2c4a37b3ac88d12c300d0ad4a8aba59f554d3d8188', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689c7ca521dfe554bf', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 5000000, '{}', 1772539201000000, '\x6f049112565a240df06eb951359cfc0899c900c49775b53e7aabe9cb0a9e57b8', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('granted', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 3000000, '{}', 1772539381000000, '\xaf869c5bfe1f3b9fcf2a26461c3244de4adcd9d10429fbc521f45e55b4ba7e0f', 1772452981000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('rejected', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 70000000, '{}', 1772539381000000, '\x23ac08214535363d0d30a234ccdc849325605fa4d8829030f5680d9c0196ed04', 1772452981000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('revoked', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 7000000, '{}', 1772539381000000, '\xbd58bfe5c8b7ebad7403946a50a224b3fd454448b5de74f926c1a0b7bb1e7032', 1772452981000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689d180456bf3a48d9', 'task/job_1a2b2689d044e68a725513f', 'alice', 'pay', '{"order":"lost","amount":10}', '\x052afa6aadaaa18cc3818e0812fdf3b2d6fe0e6dd3c0964b9ddaa7302a1ffb00', NULL, NULL, 10000000, '{}', 1772539381000000, '\x246bf0f2aee3edcd0b90f1565ce4fbdbb98acf71fb99faec8cabf2382a5e8738', 1772452981000000, 'job_1a2b2689d044e68a725513f', 0, 0, 'USD', '{}', '["lost"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689d3418b70595a0f5', 'task/job_1a2b2689d2a632ef5e6b16c', 'alice', 'pay', '{"order":"large","amount":100}', '\x70b0cdcfac7df59ec152f9462996801c8fc67ade3ed3820a73e9439cbb3a0b6e', NULL, NULL, 100000000, '{}', 1772539381000000, '\x876a312c31c3e155bfd62a2d2640649062e197072b1d7fd62615e7ef3c4053e8', 1772452981000000, 'job_1a2b2689d2a632ef5e6b16c', 0, 0, 'USD', '{}', '["large"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689e42abab1a259c08', 'shop/ticket', 'bob', 'refund', '{"order":"granted","customer":"c1","amount":70}', '\x32ffb30bc10376e8a71713366f23c0c090d153e25f234f79c9975b8e41930d1f', NULL, NULL, 70000000, '{}', 1772539392000000, '\xbc5d34551b5d7b4f2bf83c50ca7fbbaea70f2a8cb6ee4ee67e718eb26263a52d', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c1"}', '["granted"]', NULL, NULL, '[["shop","lead","customer c1 would reach 70 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689e5506ab305026c5', 'shop/ticket', 'bob', 'refund', '{"order":"reversed","customer":"c1","amount":8}', '\xde2968c145d067f418dbb83387ecc9d1fc38d02369b0e64a14dda041c5b72edb', NULL, NULL, 8000000, '{}', 1772539392000000, '\xa86a0cc78d119f5afd7ce0be7a7d8f688807216807b2b7f6e9823cbb94aa3b30', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c1"}', '["reversed"]', NULL, NULL, '[["shop","lead","customer c1 would reach 78 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689e7d9105e667fddc', 'shop/ticket', 'bob', 'refund', '{"order":"pending","customer":"c1","amount":4}', '\x9c067c31388ddb1042ddf4c3c8b6021d023c7785fdc06887ff3d3b03daf9478f', NULL, NULL, 4000000, '{}', 1772539392000000, '\x32d9e7f1ab02d068a5ee5b052583c7b2b5871c0e9d692fd8492e5f1739551a2b', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c1"}', '["pending"]', NULL, NULL, '[["shop","lead","customer c1 would reach 82 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689e9ceaf93124e3c9', 'shop/ticket', 'bob', 'refund', '{"order":"asks","customer":"c3","amount":60}', '\x8a7182b3782290832b7792398c08fa96ad90ecbd5306d96361831671416a6281', NULL, NULL, 60000000, '{}', 1772539392000000, '\x57a65be63a60aea6bc87e4ca13b4a33a11e7aef6a2022e72f8249602c9fc78a0', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c3"}', '["asks"]', NULL, NULL, '[["shop","lead","customer c3 would reach 60 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689eadb9025ccd9568', 'shop/ticket', 'bob', 'refund', '{"order":"rejected","customer":"c4","amount":60}', '\x238c513f095ee7979c0c6f3efaa6c3d8f473ea797db27a4b9f3a45cf2ee23e65', NULL, NULL, 60000000, '{}', 1772539392000000, '\x09e317e624b8f4c28209a0a1ea4be657cb5299261c798dbacad9e6d670f85355', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c4"}', '["rejected"]', NULL, NULL, '[["shop","lead","customer c4 would reach 60 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689ed448176026bde7', 'shop', 'admin', 'refund', '{}', '\x75bed04472e85f7a470039a557260541e31556f9427d27074b97a7c8a537b437', NULL, NULL, 16000000, '{}', 1772452992000000, '\x919e79d0842c6cb301ac059a882d1c9e8f2ca513d55573f8115a0bada633eb6a', 1772452992000000, NULL, 0, 1, 'USD', '{"customer":"c1"}', '["x"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2689e64c99abfd3209e', 'shop/ticket', 'bob', 'refund', NULL, '\x51e2a287d9d0535c90ae2ed45780daefd213b4830930ed0bdd7d79243684f469', NULL, NULL, 40000000, '{}', 1772539392000000, '\xa2f07f7b3c2a151c1aabafd1c9ba5d2ffb352d2795eb2526dab653ee26d6912c', 1772452992000000, NULL, 0, 0, 'USD', '{}', NULL, '{"customer":["85c53116276de1ec8be0b614e29086d2"]}', NULL, NULL, NULL);
INSERT INTO stored_ledger.rates VALUES ('EUR', '{"USD":1.5E0}');
INSERT INTO stored_ledger.refusals VALUES ('rf_669952cb7eeffa9ea90c4ffe', 'shop/ticket', 'bob', 'refund', 100000000, 'over_budget', 'cap', 1772452992000000, 1772452992000000, 1, '{"customer":"c1"}', '["refused"]', NULL, NULL, NULL, '617614b381dac0e548e0c52251945c1d', 'USD', 'shop/ticket');
INSERT INTO stored_ledger.rejections VALUES ('23eee4263ba44b941296ec7f1fd7f4a2', 'q_1a2b2689eadb9025ccd9568', 60000000, 'dana', '50 at most', 1772452992000000, 1775131392000000, 'USD');
INSERT INTO stored_ledger.replaced_versions VALUES ('branch', 'abc');
INSERT INTO stored_ledger.requests VALUES ('e8de295ac0f24af7304c4305f6e5ec4c', '["q_1a2b2689b99041b981c2f7e"]');
INSERT INTO stored_ledger.requests VALUES ('b2b2c4d30de4bc73ebe9a6eee4935a3d', '["q_1a2b2689d3418b70595a0f5"]');
INSERT INTO stored_ledger.requests VALUES ('2560f7dabb49c902727c1d84d4d4f3de', '["q_1a2b2689e9ceaf93124e3c9"]');
INSERT INTO stored_ledger.requests VALUES ('20a745bf99345dcaeb749956091174a8', '["q_1a2b2689eadb9025ccd9568"]');
INSERT INTO stored_ledger.resources VALUES ('item', '3', 1, NULL, 0);
INSERT INTO stored_ledger.resources VALUES ('branch', '"def"', 0, NULL, 1);
INSERT INTO stored_ledger.roles VALUES ('alice', 'any', 'task/', 'task0');
INSERT INTO stored_ledger.roles VALUES ('alice', 'spenders', 'task/', 'task0');
INSERT INTO stored_ledger.roles VALUES ('dana', 'any', 'task/', 'task0');
INSERT INTO stored_ledger.roles VALUES ('dana', 'approvers', 'task/', 'task0');
INSERT INTO stored_ledger.roles VALUES ('eli', 'any', 'task/', 'task0');
INSERT INTO stored_ledger.roles VALUES ('eli', 'approvers', 'task/', 'task0');
INSERT INTO stored_ledger.roles VALUES ('rita', 'any', 'task/', 'task0');
INSERT INTO stored_ledger.roles VALUES ('rita', 'reconcilers', 'task/', 'task0');
INSERT INTO stored_ledger.roles VALUES ('bob', 'any', 'shop/', 'shop0');
INSERT INTO stored_ledger.roles VALUES ('bob', 'spenders', 'shop/', 'shop0');
INSERT INTO stored_ledger.roles VALUES ('dana', 'any', 'shop/', 'shop0');
INSERT INTO stored_ledger.roles VALUES ('dana', 'approvers', 'shop/', 'shop0');
INSERT INTO stored_ledger.roles VALUES ('dana', 'rule:lead', 'shop/', 'shop0');
INSERT INTO stored_ledger.schedules VALUES ('hourly', '0 * * * *', 'work', 1, 'UTC', 3600000000, 0, 1772456400000000, NULL);
INSERT INTO stored_ledger.sources VALUES ('feed', '["alice"]', 0, NULL, '[]', '[{"workflow":"work","on":["stock.*"],"when":null,"name":"work","workflow_version":1,"id":null,"resource":null,"version":null,"expires_at":null}]', '[]', '[]', NULL, NULL, NULL, '{}', '{}');
INSERT INTO stored_ledger.spellings VALUES ('e8de295ac0f24af7304c4305f6e5ec4c', '["e8de295ac0f24af7304c4305f6e5ec4c"]');
INSERT INTO stored_ledger.spellings VALUES ('b2b2c4d30de4bc73ebe9a6eee4935a3d', '["b2b2c4d30de4bc73ebe9a6eee4935a3d"]');
INSERT INTO stored_ledger.spellings VALUES ('2560f7dabb49c902727c1d84d4d4f3de', '["2560f7dabb49c902727c1d84d4d4f3de"]');
INSERT INTO stored_ledger.spellings VALUES ('20a745bf99345dcaeb749956091174a8', '["20a745bf99345dcaeb749956091174a8"]');
INSERT INTO stored_ledger.terms VALUES (-4172671875833050432, '', 'operation', 1772452801000000, 'op_6a619cdc7509ca401bd227db', '');
INSERT INTO stored_ledger.terms VALUES (-2709463262693196723, '', 'quote', 1772452801000000, 'q_1a2b2689b99041b981c2f7e', '');
INSERT INTO stored_ledger.terms VALUES (-4215546915379618497, '', 'operation', 1772452981000000, 'op_b58274e7a91cbd784daefdd4', '');
INSERT INTO stored_ledger.terms VALUES (-8494579903545003104, '', 'quote', 1772452981000000, 'q_1a2b2689d3418b70595a0f5', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'job', 1772452992000000, 'job_1a2b2689e2ec1f947ab407f', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'event', 1772452992000000, 't', 'feed/');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'operation', 1772452992000000, 'op_b10be10d06e610ab2bbd86d1', '');
INSERT INTO stored_ledger.terms VALUES (9039991502939896026, '', 'operation', 1772452992000000, 'op_b10be10d06e610ab2bbd86d1', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'operation', 1772452992000000, 'op_ced7d9ed1d8848b5ae5aba61', '');
INSERT INTO stored_ledger.terms VALUES (-7191091716376644078, '', 'operation', 1772452992000000, 'op_ced7d9ed1d8848b5ae5aba61', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'operation', 1772452992000000, 'op_a86ba333f9335eca4e022b46', '');
INSERT INTO stored_ledger.terms VALUES (1592518528493104688, '', 'operation', 1772452992000000, 'op_a86ba333f9335eca4e022b46', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'refusal', 1772452992000000, 'rf_669952cb7eeffa9ea90c4ffe', '');
INSERT INTO stored_ledger.terms VALUES (8745969076625837095, '', 'refusal', 1772452992000000, 'rf_669952cb7eeffa9ea90c4ffe', '');
INSERT INTO stored_ledger.terms VALUES (6376851018777205190, 'customer', 'quote', 1772452992000000, 'q_1a2b2689e9ceaf93124e3c9', '');
INSERT INTO stored_ledger.terms VALUES (-3233459189564177584, '', 'quote', 1772452992000000, 'q_1a2b2689e9ceaf93124e3c9', '');
INSERT INTO stored_ledger.terms VALUES (1748983143730604400, 'customer', 'quote', 1772452992000000, 'q_1a2b2689eadb9025ccd9568', '');
INSERT INTO stored_ledger.terms VALUES (4142185893318943096, '', 'quote', 1772452992000000, 'q_1a2b2689eadb9025ccd9568', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'operation', 1772452992000000, 'op_453e6ef9ee7206fa60e97f55', '');
INSERT INTO stored_ledger.terms VALUES (5395104992458594383, '', 'operation', 1772452992000000, 'op_453e6ef9ee7206fa60e97f55', '');
INSERT INTO stored_ledger.tokens VALUES ('tok_7091406069f3f657', 'dana', 1772452992000000, NULL, NULL, 'made for a test, and thrown away', '\x7091406069f3f6572d20dd25b40bb67389d15e6f2ba37cec508881b5d7dd22b6', NULL, '{}');
INSERT INTO stored_ledger.workflows VALUES ('work', 'alice', NULL, '["feed"]', '[1]', 'skip', 60000000, 2, 604800000000, 'dispatch', '[]', 'task');
INSERT INTO stored_ledger.workflows VALUES ('desk', 'bob', NULL, '["feed"]', '[1]', 'skip', 60000000, 3, 604800000000, 'dispatch', '["shop"]', NULL);
ALTER TABLE ONLY stored_ledger.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (id, actor);
ALTER TABLE ONLY stored_ledger.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.approvals
    ADD CONSTRAINT approvals_quote_id_ordinal_key UNIQUE (quote_id, ordinal);
ALTER TABLE ONLY stored_ledger.asks
    ADD CONSTRAINT asks_pkey PRIMARY KEY (approval_id, rule);
ALTER TABLE ONLY stored_ledger.bookings
    ADD CONSTRAINT bookings_pkey PRIMARY KEY (operation_id, seq);
ALTER TABLE ONLY stored_ledger.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (path);
ALTER TABLE ONLY stored_ledger.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (budget, ends, unit, span);
ALTER TABLE ONLY stored_ledger.credits
    ADD CONSTRAINT credits_pkey PRIMARY KEY (operation_id, key);
ALTER TABLE ONLY stored_ledger.destinations
    ADD CONSTRAINT destinations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.early_failures
    ADD CONSTRAINT early_failures_pkey PRIMARY KEY (root, reference);
ALTER TABLE ONLY stored_ledger.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id, source, variant);
ALTER TABLE ONLY stored_ledger.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.heads
    ADD CONSTRAINT heads_pkey PRIMARY KEY (chain);
ALTER TABLE ONLY stored_ledger.job_queues
    ADD CONSTRAINT job_queues_pkey PRIMARY KEY (budget, workflow, workflow_version);
ALTER TABLE ONLY stored_ledger.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (chain, seq);
ALTER TABLE ONLY stored_ledger.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stored_ledger.operations
    ADD CONSTRAINT operations_approval_id_key UNIQUE (approval_id);
ALTER TABLE ONLY stored_ledger.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (notification, news);
ALTER TABLE ONLY stored_ledger.parameters
    ADD CONSTRAINT parameters_pkey PRIMARY KEY (root, action);
ALTER TABLE ONLY stored_ledger.positions
    ADD CONSTRAINT positions_pkey PRIMARY KEY (source, part);
ALTER TABLE ONLY stored_ledger.quotes
    ADD CONSTRAINT quotes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (unit);
ALTER TABLE ONLY stored_ledger.refusals
    ADD CONSTRAINT refusals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.rejections
    ADD CONSTRAINT rejections_pkey PRIMARY KEY (subject, quote_id);
ALTER TABLE ONLY stored_ledger.replaced_versions
    ADD CONSTRAINT replaced_versions_pkey PRIMARY KEY (resource, version);
ALTER TABLE ONLY stored_ledger.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (key);
ALTER TABLE ONLY stored_ledger.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY stored_ledger.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.roles
    ADD CONSTRAINT roles_pkey PRIMARY KEY (actor, role, starts);
ALTER TABLE ONLY stored_ledger.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stored_ledger.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stored_ledger.spellings
    ADD CONSTRAINT spellings_pkey PRIMARY KEY (plain);
ALTER TABLE ONLY stored_ledger.terms
    ADD CONSTRAINT terms_pkey PRIMARY KEY (term, name, kind, at, record, part);
ALTER TABLE ONLY stored_ledger.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.unknown_scans
    ADD CONSTRAINT unknown_scans_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stored_ledger.workflows
    ADD CONSTRAINT workflows_pkey PRIMARY KEY (name);
CREATE INDEX answers_by_budget ON stored_ledger.answers USING btree (budget, created_at);
CREATE INDEX answers_by_time ON stored_ledger.answers USING btree (created_at);
CREATE INDEX approvals_pending ON stored_ledger.approvals USING btree (expires_at, id) WHERE (state = 'pending'::text);
CREATE INDEX approvals_pending_by_budget ON stored_ledger.approvals USING btree (budget) WHERE (state = 'pending'::text);
CREATE INDEX approvals_unused ON stored_ledger.approvals USING btree (budget, expires_at) WHERE (state <> 'used'::text);
CREATE INDEX asks_by_budget ON stored_ledger.asks USING btree (rule, budget);
CREATE INDEX asks_by_time ON stored_ledger.asks USING btree (rule, expires_at, approval_id);
CREATE INDEX bookings_by_time ON stored_ledger.bookings USING btree (at);
CREATE INDEX budgets_declared ON stored_ledger.budgets USING btree (path) WHERE (declared = 1);
CREATE INDEX budgets_declared_under ON stored_ledger.budgets USING btree (((path || ''::text))) WHERE (declared = 1);
CREATE INDEX budgets_frozen ON stored_ledger.budgets USING btree (path) WHERE (frozen IS NOT NULL);
CREATE INDEX destinations_behind ON stored_ledger.destinations USING btree (undelivered) WHERE (undelivered > 0);
CREATE INDEX destinations_due ON stored_ledger.destinations USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX events_by_budget ON stored_ledger.events USING btree (budget, received_at);
CREATE INDEX events_by_outcome ON stored_ledger.events USING btree (outcome, received_at) WHERE (outcome <> 'admitted'::text);
CREATE INDEX events_by_source ON stored_ledger.events USING btree (((''::text || source)), received_at);
CREATE INDEX events_by_time ON stored_ledger.events USING btree (received_at);
CREATE INDEX grants_by_budget ON stored_ledger.grants USING btree (budget, expires_at);
CREATE INDEX job_queues_due ON stored_ledger.job_queues USING btree (workflow, due_at) WHERE ((due_at IS NOT NULL) AND (freezes = 0));
CREATE INDEX job_queues_in_turn ON stored_ledger.job_queues USING btree (workflow, place) WHERE ((due_at IS NOT NULL) AND (freezes = 0));
CREATE INDEX jobs_by_budget ON stored_ledger.jobs USING btree (budget, created_at);
CREATE INDEX jobs_by_outcome ON stored_ledger.jobs USING btree (state, created_at) WHERE (state <> 'succeeded'::text);
CREATE INDEX jobs_by_time ON stored_ledger.jobs USING btree (created_at);
CREATE INDEX jobs_by_version ON stored_ledger.jobs USING btree (lane, workflow, version, finished_at) WHERE ((lane IS NOT NULL) AND ((finished_at IS NULL) OR (started = 1)));
CREATE INDEX jobs_by_workflow ON stored_ledger.jobs USING btree (((''::text || workflow)), created_at);
CREATE INDEX jobs_in_group ON stored_ledger.jobs USING btree (lane, ((state || ''::text)), workflow, turn) WHERE ((lane IS NOT NULL) AND ((state || ''::text) <> ALL (ARRAY['succeeded'::text, 'failed'::text, 'expired'::text, 'denied'::text, 'superseded'::text, 'cancelled'::text])));
CREATE INDEX jobs_put_off ON stored_ledger.jobs USING btree (workflow, due_at) WHERE (put_off > 0);
CREATE INDEX jobs_queued ON stored_ledger.jobs USING btree (((budget || ''::text)), workflow, workflow_version, due_at, turn) WHERE (due_at IS NOT NULL);
CREATE INDEX jobs_waiting ON stored_ledger.jobs USING btree (resource, waiting_for, (
CASE
    WHEN (substr(version, 1, 1) <> '"'::text) THEN (version)::bigint
    ELSE NULL::bigint
END), version) WHERE ((state || ''::text) = 'waiting'::text);
CREATE INDEX journal_by_subject ON stored_ledger.journal USING btree (subject, at);
CREATE INDEX notifications_by_budget ON stored_ledger.notifications USING btree (COALESCE(budget, ''::text));
CREATE INDEX notifications_by_delay ON stored_ledger.notifications USING btree (unknown_after);
CREATE INDEX operations_by_budget ON stored_ledger.operations USING btree (budget, created_at);
CREATE INDEX operations_by_idempotency_key ON stored_ledger.operations USING btree (idempotency_key);
CREATE INDEX operations_by_reference ON stored_ledger.operations USING btree (reference, created_at) WHERE (reference IS NOT NULL);
CREATE INDEX operations_by_time ON stored_ledger.operations USING btree (created_at);
CREATE INDEX operations_callbacks_due ON stored_ledger.operations USING btree (action, callback_at) WHERE (callback_at IS NOT NULL);
CREATE INDEX operations_contradicted ON stored_ledger.operations USING btree (budget) WHERE (contradicted = 1);
CREATE INDEX operations_due ON stored_ledger.operations USING btree (action, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX operations_estimated ON stored_ledger.operations USING btree (budget, created_at) WHERE (estimated = 1);
CREATE INDEX operations_observed ON stored_ledger.operations USING btree (settled_at) WHERE (observed <> '[]'::text);
CREATE INDEX operations_open ON stored_ledger.operations USING btree (budget, action, (
CASE
    WHEN ((raised = 1) OR (disputed = 1)) THEN (0)::bigint
    ELSE COALESCE(deadline, '9223372036854775807'::bigint)
END)) WHERE (settled_at IS NULL);
CREATE INDEX operations_open_by_arguments ON stored_ledger.operations USING btree (((budget || ''::text)), action, args_digest, (
CASE
    WHEN ((raised = 1) OR (disputed = 1)) THEN (0)::bigint
    ELSE COALESCE(deadline, '9223372036854775807'::bigint)
END)) WHERE (((state || ''::text) = 'unknown'::text) AND (key IS NULL));
CREATE INDEX operations_paid ON stored_ledger.operations USING btree (settled_at) WHERE ((state = 'succeeded'::text) AND (settled_at IS NOT NULL));
CREATE INDEX operations_pending ON stored_ledger.operations USING btree (pending_until, id) WHERE (pending = 1);
CREATE INDEX operations_released ON stored_ledger.operations USING btree (created_at) WHERE (state = 'released'::text);
CREATE INDEX operations_reserved ON stored_ledger.operations USING btree (due_at) WHERE (state = 'reserved'::text);
CREATE INDEX operations_retried ON stored_ledger.operations USING btree (retry_of, ordinal) WHERE (retry_of IS NOT NULL);
CREATE INDEX operations_retried_live ON stored_ledger.operations USING btree (retry_of) WHERE ((retry_of IS NOT NULL) AND (state <> 'released'::text));
CREATE INDEX operations_stalled ON stored_ledger.operations USING btree (unit, held) WHERE ((held > 0) AND ((raised = 1) OR (disputed = 1) OR (dispatched_at IS NULL)));
CREATE INDEX operations_unknown_by_age ON stored_ledger.operations USING btree ((
CASE
    WHEN (pending = 1) THEN 2
    WHEN ((lookups = 0) OR (disputed = 1)) THEN 0
    ELSE 1
END), dispatched_at, id) WHERE (state = 'unknown'::text);
CREATE INDEX outbox_due ON stored_ledger.outbox USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX outbox_queued ON stored_ledger.outbox USING btree (destination, created_at, news) WHERE ((destination IS NOT NULL) AND (due_at IS NULL));
CREATE INDEX outbox_unsent ON stored_ledger.outbox USING btree (created_at) WHERE (facts IS NOT NULL);
CREATE INDEX refusals_by_budget ON stored_ledger.refusals USING btree (budget, created_at);
CREATE INDEX refusals_by_time ON stored_ledger.refusals USING btree (created_at);
CREATE INDEX replies_by_time ON stored_ledger.replies USING btree (at);
CREATE INDEX roles_by_budget ON stored_ledger.roles USING btree (starts);
CREATE INDEX schedules_due ON stored_ledger.schedules USING btree (next_at) WHERE (next_at IS NOT NULL);
CREATE TRIGGER a_lapse_is_final BEFORE UPDATE OF lapsed ON stored_ledger.quotes FOR EACH ROW WHEN ((new.lapsed <> 1)) EXECUTE FUNCTION stored_ledger.refuse('a quote cannot be changed');
CREATE TRIGGER arguments_are_fixed BEFORE UPDATE OF args ON stored_ledger.quotes FOR EACH ROW WHEN ((new.args IS NOT NULL)) EXECUTE FUNCTION stored_ledger.refuse('a quote cannot be changed');
CREATE TRIGGER format_1_is_retired BEFORE INSERT ON stored_ledger.journal FOR EACH ROW WHEN (((new.format < 2) AND (current_setting('earmark.format_2'::text, true) IS DISTINCT FROM 'on'::text))) EXECUTE FUNCTION stored_ledger.refuse_format_1();
CREATE TRIGGER format_1_repeats_no_claims BEFORE UPDATE OF format ON stored_ledger.earmark FOR EACH ROW WHEN (((new.format = old.format) AND (current_setting('earmark.format_2'::text, true) IS DISTINCT FROM 'on'::text))) EXECUTE FUNCTION stored_ledger.refuse_format_1();
CREATE TRIGGER format_1_takes_no_lookups BEFORE UPDATE OF due_at ON stored_ledger.operations FOR EACH ROW WHEN (((new.state = old.state) AND (current_setting('earmark.format_2'::text, true) IS DISTINCT FROM 'on'::text))) EXECUTE FUNCTION stored_ledger.refuse_format_1();
CREATE TRIGGER job_joins_queue AFTER INSERT OR UPDATE OF due_at, workflow_version ON stored_ledger.jobs FOR EACH ROW WHEN ((new.due_at IS NOT NULL)) EXECUTE FUNCTION stored_ledger.join_queue();
CREATE TRIGGER job_leaves_queue AFTER UPDATE OF due_at, workflow_version ON stored_ledger.jobs FOR EACH ROW WHEN ((old.due_at IS NOT NULL)) EXECUTE FUNCTION stored_ledger.leave_queue();
CREATE TRIGGER journal_is_fixed BEFORE DELETE OR UPDATE OR TRUNCATE ON stored_ledger.journal FOR EACH STATEMENT EXECUTE FUNCTION stored_ledger.refuse('the journal is append-only');
CREATE TRIGGER operations_are_kept BEFORE DELETE OR TRUNCATE ON stored_ledger.operations FOR EACH STATEMENT EXECUTE FUNCTION stored_ledger.refuse('an operation cannot be removed');
CREATE TRIGGER queues_follow_freezes AFTER UPDATE OF frozen ON stored_ledger.budgets FOR EACH ROW WHEN (((old.frozen IS NULL) <> (new.frozen IS NULL))) EXECUTE FUNCTION stored_ledger.count_freezes();
CREATE TRIGGER quotes_are_fixed BEFORE UPDATE OF id, budget, proposer, action, args_digest, resource, version, amount, rates, expires_at, digest, created_at, job_id, escalated, unit ON stored_ledger.quotes FOR EACH ROW EXECUTE FUNCTION stored_ledger.refuse('a quote cannot be changed');
ALTER TABLE ONLY stored_ledger.answers
    ADD CONSTRAINT answers_id_fkey FOREIGN KEY (id) REFERENCES stored_ledger.quotes(id);
ALTER TABLE ONLY stored_ledger.approvals
    ADD CONSTRAINT approvals_quote_id_fkey FOREIGN KEY (quote_id) REFERENCES stored_ledger.quotes(id);
ALTER TABLE ONLY stored_ledger.bookings
    ADD CONSTRAINT bookings_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES stored_ledger.operations(id);
ALTER TABLE ONLY stored_ledger.credits
    ADD CONSTRAINT credits_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES stored_ledger.operations(id);
ALTER TABLE ONLY stored_ledger.grants
    ADD CONSTRAINT grants_budget_fkey FOREIGN KEY (budget) REFERENCES stored_ledger.budgets(path);
ALTER TABLE ONLY stored_ledger.operations
    ADD CONSTRAINT operations_approval_id_fkey FOREIGN KEY (approval_id) REFERENCES stored_ledger.approvals(id);
ALTER TABLE ONLY stored_ledger.operations
    ADD CONSTRAINT operations_quote_id_fkey FOREIGN KEY (quote_id) REFERENCES stored_ledger.quotes(id);
ALTER TABLE ONLY stored_ledger.schedules
    ADD CONSTRAINT schedules_workflow_fkey FOREIGN KEY (workflow) REFERENCES stored_ledger.workflows(name);
ALTER TABLE ONLY stored_ledger.workflows
    ADD CONSTRAINT workflows_optional_budget_fkey FOREIGN KEY (budget) REFERENCES stored_ledger.budgets(path);
