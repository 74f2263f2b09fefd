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
INSERT INTO stored_ledger.answers VALUES ('q_1a2b254596e7815ffe9ceaf', 'dana', 'rejected', 'shop/ticket', 1772452992000000);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25457bad58249ed2c99', 'q_1a2b25457ba9a29d2f30e22', 'task/old', 'used', '["alice"]', 1772539200000000, 'op_0f6e69aa825eb094c8982b3f', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25457de92b47409b39f', 'q_1a2b25457de6340978a1835', 'task/new', 'used', '["alice"]', 1772539201000000, 'op_6a619cdc7509ca401bd227db', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25457e9ebe0f9fe1c29', 'q_1a2b25457e905b24a184aea', 'task/new', 'pending', '["alice"]', 1772539201000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25457f7e1007c85ff89', 'q_1a2b25457f2455d591a341e', 'task', 'used', '["alice"]', 1772539201000000, 'succeeded', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2545816661be34ec702', 'q_1a2b2545813cab37670f52b', 'task', 'used', '["alice"]', 1772539201000000, 'reserved', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2545822207f751753c2', 'q_1a2b254581f573859b40172', 'task', 'used', '["alice"]', 1772539201000000, 'cancelled', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25458318c8c1096684e', 'q_1a2b254582e2db823307f95', 'task', 'used', '["alice"]', 1772539201000000, 'unknown', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25458468cf1da720186', 'q_1a2b2545843df7254a18b43', 'task', 'used', '["alice"]', 1772539201000000, 'contradicted', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b254585ac46b1caed02d', 'q_1a2b25458577457dad3b1c4', 'task', 'used', '["alice"]', 1772539201000000, 'disputed', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b254587e3039846bc3aa', 'granted', 'task', 'granted', '["alice"]', 1772539381000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25458848b21797601a2', 'rejected', 'task', 'rejected', '["alice"]', 1772539381000000, NULL, 'too much', 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b254588f54b55e7da81c', 'revoked', 'task', 'revoked', '["alice"]', 1772539381000000, NULL, 'no reason was given', 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25458aabe59da642881', 'q_1a2b25458aa47d9614dea26', 'task/job_1a2b25458a2d5c6f59e8140', 'used', '["alice"]', 1772539381000000, 'op_b58274e7a91cbd784daefdd4', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25458c59b007d489d2f', 'q_1a2b25458c5b67ced11bc54', 'task/job_1a2b25458b7bdbfeb056d00', 'pending', '["alice"]', 1772539381000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25459338c7af14e41e3', 'q_1a2b2545933a1aa889d4a43', 'shop/ticket', 'used', '["bob","dana"]', 1772539392000000, 'op_b10be10d06e610ab2bbd86d1', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b254593e1dab754630b4', 'q_1a2b254593e45da4570df50', 'shop/ticket', 'used', '["bob","dana"]', 1772539392000000, 'op_ced7d9ed1d8848b5ae5aba61', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2545948bd74a8f01e42', 'q_1a2b2545948e01e05f92917', 'shop/ticket', 'used', '["bob"]', 1772539392000000, 'op_1b33f7257db37e04567aa93c', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b254595206a6ba4c8dd7', 'q_1a2b2545952238a7b7afcb5', 'shop/ticket', 'used', '["bob","dana"]', 1772539392000000, 'op_a86ba333f9335eca4e022b46', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b25459689e522b55b716', 'q_1a2b25459682bcd3fc6ae08', 'shop/ticket', 'pending', '["bob"]', 1772539392000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b254596e70e590cdecab', 'q_1a2b254596e7815ffe9ceaf', 'shop/ticket', 'rejected', '["bob"]', 1772539392000000, NULL, '50 at most', 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b2545984421cdcd0f5a6', 'q_1a2b2545984217935e5a2f2', 'shop', 'used', '[]', 1772452992000000, 'op_453e6ef9ee7206fa60e97f55', NULL, 0);
INSERT INTO stored_ledger.asks VALUES ('ap_1a2b25459689e522b55b716', 'lead', 'shop/ticket', 1772539392000000);
INSERT INTO stored_ledger.bookings VALUES ('succeeded', 0, 1772452801000000, 'payment', 4000000);
INSERT INTO stored_ledger.bookings VALUES ('succeeded', 1, 1772452801000000, 'credit', -2000000);
INSERT INTO stored_ledger.bookings VALUES ('contradicted', 0, 1772452981000000, 'payment', 32000000);
INSERT INTO stored_ledger.bookings VALUES ('op_ced7d9ed1d8848b5ae5aba61', 0, 1772452992000000, 'payment', 8000000);
INSERT INTO stored_ledger.bookings VALUES ('op_ced7d9ed1d8848b5ae5aba61', 1, 1772452992000000, 'reversal', -8000000);
INSERT INTO stored_ledger.budgets VALUES ('task', '["1000 USD/day","100 calls"]', '["alice"]', '["dana","eli"]', '["rita"]', '["50 USD"]', 1, 'Asia/Tokyo', NULL, NULL, NULL, 1, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/cold', '[]', '[]', '[]', '[]', '[]', 2, 'UTC', 'under review', NULL, NULL, 1, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/old', '["10 USD"]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', NULL, 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/new', '["500 USD"]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', NULL, 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b2545894a135c6bc27b6', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b2545894a135c6bc27b6', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b25458a2d5c6f59e8140', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b25458a2d5c6f59e8140', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b25458b7bdbfeb056d00', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b25458b7bdbfeb056d00', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b25458cfeb24f20ff929', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b25458cfeb24f20ff929', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b2545901307bf2ea307c', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b2545901307bf2ea307c', 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.budgets VALUES ('shop', '["900 USD/7 days"]', '["bob"]', '["dana"]', '[]', '[]', 1, 'UTC', NULL, NULL, NULL, 1, '[{"budget":"shop","name":"cap","actions":[],"where":{},"unless":{},"limit":"150 USD/30 days","per":["customer"],"first":false,"ask":false,"quorum":null,"observe":false,"meter":"shop//e7e419c06bfdbb6d"},{"budget":"shop","name":"lead","actions":[],"where":{},"unless":{},"limit":"50 USD","per":["customer"],"first":false,"ask":["dana"],"quorum":null,"observe":false,"meter":"shop//4840e9b3e48c0c82"},{"budget":"shop","name":"new","actions":[],"where":{},"unless":{},"limit":null,"per":["customer"],"first":true,"ask":true,"quorum":null,"observe":true,"meter":"shop//41cfa2fa4d6e78f1"}]', NULL, NULL, NULL, 1772539392000000);
INSERT INTO stored_ledger.budgets VALUES ('shop/ticket', '[]', '[]', '[]', '[]', '[]', 1, 'UTC', NULL, 'bob', NULL, 0, '[]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.counters VALUES ('shop//41cfa2fa4d6e78f1/85c53116276de1ec8be0b614e29086d2', 9223372036854775807, 'calls', 'lifetime', 0, 1000000, 0);
INSERT INTO stored_ledger.counters VALUES ('task/old', 9223372036854775807, 'USD', 'lifetime', 0, 1000000, 0);
INSERT INTO stored_ledger.counters VALUES ('task/new', 9223372036854775807, 'USD', 'lifetime', 0, 2000000, 0);
INSERT INTO stored_ledger.counters VALUES ('/gr_1a2b2545927d52ba6ea0d7e/USD', 9223372036854775807, 'USD', 'lifetime', 4000000, 70000000, 8000000);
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
INSERT INTO stored_ledger.earmark VALUES ('495e65b7e94caa5e485c3ed756052876', 2, NULL, NULL);
INSERT INTO stored_ledger.events VALUES ('succeeded', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x13203af80156116151b277fac890b131f1185e083e5b0869c07708a656329da9', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2545894a135c6bc27b6', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('unknown', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\xd1ce8e902ff829fcdc4e08a5e53bc56425edc828ce5e15dfbb47e1ef1fdfb506', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b25458a2d5c6f59e8140', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('waiting', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\xc59c8b8c19330ec330ee1a00396c7c48a57ff2571f12601e340c44c6bb9b45a2', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b25458b7bdbfeb056d00', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('failed', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b25458cfeb24f20ff929', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('cancelled', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x60f40c2affc9e1e2d7ac8d7aa753d39afcde43e7804ac820eecc57362604c87d', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b25458e54affe4a6accc', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('expired', 'feed', '', 'work', 1, NULL, NULL, 1772452992000000, '{"n":1}', '\x93a213c2f1805e4fbe259b0f58fe15793f15dfc95b35b46feb1b518e1d5452d6', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b25458eb45eb80c133b5', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('superseded', 'feed', '', 'work', 1, 'item', '2', NULL, '{"n":1}', '\x1566051a5338e25225f07bdebd81ff657026723f9d1643e74427f6c5bda94aed', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b25458eefcfe3e1e4ad5', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('denied', 'feed', '', 'work', 1, 'branch', NULL, NULL, '{"n":1}', '\x28fee55609a6a440161bf12dd464755acf121ba37f77945cf988214ab54dc0a9', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b25458f23bb5329b7e0b', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('overlap', 'feed', '', 'work', 1, 'item', '2', NULL, '{"n":1}', '\x1a388fbaec88850c91217200b53ea794fc90cd2fe86a7bd10f76abbd204a3b22', 1772452991000000, 'task', 'overlap', 'overlap', 'job_1a2b25458eefcfe3e1e4ad5 already stands for this work', 'job_1a2b25458eefcfe3e1e4ad5', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('running', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x8c537f0faa677acc05333e6cabc0f6f43498db8624fd2cc3d07ec9178aac1676', 1772452992000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b2545901307bf2ea307c', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('pending', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x59ae32c997ecba44c225c8975de39c2416862c45e766f3021ff6c1c48243be82', 1772452992000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b254590814cc10f4d518', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('pending', 'feed', '291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401', 'work', 1, NULL, NULL, NULL, '"other content"', '\x291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401', 1772452992000000, 'task', 'conflict', 'conflict', 'an event with this id had other content', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('ahead', 'feed', '', 'work', 1, 'item', '4', NULL, '{"n":1}', '\xf96c477839b015c5b95bde63c30fe87f5e961c931de5adbbc0351c171dd092b6', 1772452992000000, 'task', 'ahead', 'ahead', 'the ledger has not seen version 4 of item yet', 'job_1a2b254590d281f2638e8b5', 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('stale', 'feed', '', 'work', 1, 'item', '1', NULL, '{"n":1}', '\xca4fd4153c80d134fe4c48ca2ed93ba2d0564f7eb8eac981f0832b63d97d0b5f', 1772452992000000, 'task', 'stale', 'stale', 'it is for version 1, and item is at 3', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('unsupported', 'feed', '', 'work', 2, NULL, NULL, NULL, '{"n":1}', '\x17173ae4ecfde82cc52eac5fc3ece566739613943ee432527ca8ec3fb405deaa', 1772452992000000, 'task', 'unsupported', 'unsupported', 'work has no version 2', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('refused', 'feed', '', 'none', 1, NULL, NULL, NULL, '{"n":1}', '\x631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356', 1772452992000000, NULL, 'denied', 'denied', 'there is no workflow none', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('late', 'feed', '', 'work', 1, NULL, NULL, 1772452800000000, '{"n":1}', '\x16ee1469c85bc78d0787b7bf6ddd98515afbc7b6d342d04062463ef907c4a729', 1772452992000000, 'task', 'expired', 'expired', 'it expired at 2026-03-02 12:00:00 UTC', NULL, 0, '{}', NULL);
INSERT INTO stored_ledger.events VALUES ('t', 'feed', '', 'desk', 1, NULL, NULL, NULL, NULL, '\x50107f3b3e79984f9b4b5381186c69605840fd62c551c79e357c842be300e201', 1772452992000000, 'shop', 'admitted', 'admitted', NULL, 'job_1a2b254592cb0dff5affaea', 0, '{"customer":"c1"}', 'shop');
INSERT INTO stored_ledger.grants VALUES ('gr_1a2b2545927d52ba6ea0d7e', 'shop', 'dana', 100000000, 1772452992000000, 1772539392000000, '[]', '{"customer":["c1"]}', NULL, NULL, 'USD');
INSERT INTO stored_ledger.heads VALUES ('task', 89, '\x6df862930ba99f272343bb7e6f0d04b0beaf5db120cd36f52c559ca6ffad43c2');
INSERT INTO stored_ledger.heads VALUES ('', 11, '\x9ce4a68966fdb3dcdb00d4b1d9714bf635b428f879179474e9ad7450040c313e');
INSERT INTO stored_ledger.heads VALUES ('shop', 29, '\x15879e5c2c6192d8e4a3e098fae4ae9fd97b0817597d2ef3a8e4a27044715a10');
INSERT INTO stored_ledger.job_queues VALUES ('task', 'work', 1, 1772452992000000, 14, 0);
INSERT INTO stored_ledger.job_queues VALUES ('shop', 'desk', 1, 1772452992000000, 0, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b254592cb0dff5affaea', 'pending', 'desk', 1, 'shop', 'feed', 't', NULL, NULL, NULL, 1772452992000000, 0, '[]', NULL, NULL, NULL, 1772452992000000, NULL, NULL, 5, NULL, 0, 0, NULL, 0, NULL, 0, '{"customer":"c1"}', 1);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2545894a135c6bc27b6', 'succeeded', 'work', 1, 'task', 'feed', 'succeeded', NULL, NULL, NULL, 1772452981000000, 1, '[]', NULL, '{"step":2}', NULL, NULL, 1772452981000000, NULL, 53, '\x3c826fe4763afe98265d675691ff99b5', 1, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b25458a2d5c6f59e8140', 'unknown', 'work', 1, 'task', 'feed', 'unknown', NULL, NULL, NULL, 1772452981000000, 1, '[]', 'one of its operations is unknown', '{"step":2}', NULL, NULL, NULL, NULL, 56, '\x8abf2db0d4dbef1611fc39d67849c364', 1, 1, 'succeeded', 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b25458b7bdbfeb056d00', 'waiting', 'work', 1, 'task', 'feed', 'waiting', NULL, NULL, NULL, 1772452981000000, 0, '[]', 'it needs approval', '{"step":2}', 'q_1a2b25458c5b67ced11bc54', 1772539381000000, NULL, NULL, 61, '\xca451806974d41d84faca9a7900ff669', 1, 0, NULL, 0, 1772452981000000, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b25458cfeb24f20ff929', 'failed', 'work', 1, 'task', 'feed', 'failed', NULL, NULL, NULL, 1772452981000000, 2, '["it broke","it broke"]', 'attempt 2 failed, and it has no attempts left', '{"step":2}', NULL, NULL, 1772452986000000, NULL, 66, '\x3a70b24eea166ddbf24930a970142985', 1, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b25458e54affe4a6accc', 'cancelled', 'work', 1, 'task', 'feed', 'cancelled', NULL, NULL, NULL, 1772452991000000, 0, '[]', 'no reason was given', NULL, NULL, NULL, 1772452991000000, NULL, 72, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b25458eb45eb80c133b5', 'expired', 'work', 1, 'task', 'feed', 'expired', NULL, NULL, 1772452992000000, 1772452991000000, 0, '[]', 'its event expired at 2026-03-02 12:03:12 UTC', NULL, NULL, NULL, 1772452992000000, NULL, 74, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b25458eefcfe3e1e4ad5', 'superseded', 'work', 1, 'task', 'feed', 'superseded', 'item', '2', NULL, 1772452991000000, 0, '[]', 'item has moved from version 2 to 3', NULL, NULL, NULL, 1772452992000000, 'item', 75, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b25458f23bb5329b7e0b', 'denied', 'work', 1, 'task', 'feed', 'denied', 'branch', NULL, NULL, 1772452991000000, 0, '[]', 'The resource branch is not allowed to alice. Ask an admin.', NULL, NULL, NULL, 1772452992000000, 'branch', 76, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b2545901307bf2ea307c', 'running', 'work', 1, 'task', 'feed', 'running', NULL, NULL, NULL, 1772452992000000, 1, '[]', NULL, NULL, NULL, 1772453052000000, NULL, NULL, 81, '\xde03f61ffd68a0481d7e3ba8ceec539f', 1, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b254590814cc10f4d518', 'pending', 'work', 1, 'task', 'feed', 'pending', NULL, NULL, NULL, 1772452992000000, 0, '[]', NULL, NULL, NULL, 1772452992000000, NULL, NULL, 83, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b254590d281f2638e8b5', 'waiting', 'work', 1, 'task', 'feed', 'ahead', 'item', '4', NULL, 1772452992000000, 0, '[]', 'the ledger has not seen version 4 of item yet', NULL, NULL, 1772452992000000, NULL, 'item', 85, NULL, 0, 0, NULL, 0, NULL, 0, '{}', 0);
INSERT INTO stored_ledger.journal VALUES ('task', 1, 1772452800000000, '\xa8e5a6d59d9fbda8', 'admin', 'budget.set', 'task', '{"limits":["1000 USD/day","100 calls"],"spenders":["alice"],"approvers":["dana","eli"],"reconcilers":["rita"],"approve_above":["50 USD"],"timezone":"Asia/Tokyo"}', '\xc548b28379bd1e7a5e37c484568c3899bebed4096a024ddebb8bec0f2b077779', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 2, 1772452800000000, '\x555aa649accd5ef6', 'admin', 'budget.set', 'task/cold', '{"quorum":2}', '\xcef4e418d2652db46277d67edb136c343702daa3b9c1290f07b876318f425e27', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 3, 1772452800000000, '\x68deae58a5d8965e', 'admin', 'budget.frozen', 'task/cold', '{"reason":"under review"}', '\xaf450f13222d0a3d1c90f4da47f6e8dfd10dc6efe84d3858e411f58c6fb33675', 2);
INSERT INTO stored_ledger.journal VALUES ('', 1, 1772452800000000, '\x2ffde49bdbf0745a', 'admin', 'rate.set', 'EUR/USD', '{"rate":"1.5"}', '\x5cd61d93b8619ecbdcc06419c873b742031c26ac48b99608df6fc5b434a5f962', 2);
INSERT INTO stored_ledger.journal VALUES ('', 2, 1772452800000000, '\xe303bd40edc6d95c', 'admin', 'resource.set', 'branch', '{"version":"abc","allowed":true}', '\xd7c50288e9d4dbdaa1821684a1fb473f596b2fe163cd235375865f293ef857ff', 2);
INSERT INTO stored_ledger.journal VALUES ('', 3, 1772452800000000, '\x2158e5666b3b6da6', 'admin', 'resource.set', 'branch', '{"version":"def","allowed":true}', '\xf2f78da212d52dbe7e32c5b2875f2203ab9df93a8b2741ac3dd7381c305dc236', 2);
INSERT INTO stored_ledger.journal VALUES ('', 4, 1772452800000000, '\x99a6052555eeca24', 'admin', 'resource.set', 'item', '{"version":2,"allowed":true}', '\xfbac2636053befa111a2d73b46fcb12f6c696d765cf2887da703f420ca7aa983', 2);
INSERT INTO stored_ledger.journal VALUES ('', 5, 1772452800000000, '\x93f107f808c34741', 'admin', 'source.set', 'feed', '{"publishers":["alice"],"routes":[{"workflow":"work","on":["stock.*"],"when":null,"name":"work","workflow_version":1,"id":null,"resource":null,"version":null,"expires_at":null}]}', '\x9545313f1889b46d98ba7a38dea88ea3443d08a3b53167907ff99a4288199bbf', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 4, 1772452800000000, '\x8a59dd0f227066ce', 'admin', 'workflow.set', 'work', '{"actor":"alice","budget":"task","sources":["feed"],"max_attempts":2}', '\xdbd75400635d6cb0c9ad633bfec97633e07d8e6e6766a84a416b5f2b977155ab', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 5, 1772452800000000, '\xbbd697d263955a8f', 'admin', 'schedule.set', 'schedule:hourly', '{"cron":"0 * * * *","workflow":"work"}', '\xeaf3340418861871ee2b434252682f52fc399f95132db606ca1986e2568b58ed', 2);
INSERT INTO stored_ledger.journal VALUES ('', 6, 1772452800000000, '\x29a7fb147c987dec', 'admin', 'notification.set', 'team', '{"on":["approval"],"url_env":"TEAM_URL","secret_env":"TEAM_SECRET"}', '\xa72cf1c1d4ca410c0c9accc675d18501f4302b3c4c4aa6331c505197d1d653e3', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 6, 1772452800000000, '\xd26e6253d4c4c4fc', 'alice', 'budget.opened', 'task/old', '{"limits":["10 USD"]}', '\x9f3407753d49f94142500efbae63dd8e9612f59b6f9e1fc3444018de3383743a', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 7, 1772452800000000, '\xafa7c8d3cfee1ec4', 'alice', 'operation.started', 'op_0f6e69aa825eb094c8982b3f', '{"amount":"1 USD","digest":"425a76e437328eadba1497e49db0ebd2473c476a54cb619efda667f64ae0ba92"}', '\x46016a68d68fe5be5fc455e256e65b16b796c2ab77912a079055b182a5937c42', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 8, 1772452800000000, '\xe08093ce280b1414', 'alice', 'operation.succeeded', 'op_0f6e69aa825eb094c8982b3f', '{"by":"apply","amount":"1 USD"}', '\x599db1ae92b456760a44baaeb7eff5cefa85a88ce7a029a7a00b499188a4c200', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 9, 1772452801000000, '\xc3ae4462cbe84672', 'admin', 'ledger.pruned', 'operations', '{"count":1,"before":"2026-03-02 12:00:01+00:00"}', '\xf9d5ccc99ae398650531e759325b3db1c0a3852cfdbde710de9f3d073aaed6a6', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 10, 1772452801000000, '\xb0f713a2f644b9f5', 'admin', 'ledger.pruned', 'quotes', '{"count":1,"before":"2026-03-02 12:00:01+00:00"}', '\x7c4cf859cb60895173d576f919c3767492aa20f92f4d7cf580d67cbf57067654', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 11, 1772452801000000, '\x5cac00b6b074f5a9', 'alice', 'budget.opened', 'task/new', '{"limits":["500 USD"]}', '\xbbca62562ca288cbb92d6317cd167a0dd65af1734dee4037cff07ee4e9468496', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 12, 1772452801000000, '\xaac32ddfbcbea6aa', 'alice', 'operation.started', 'op_6a619cdc7509ca401bd227db', '{"amount":"2 USD","digest":"042ea55354290a025f801d0530dfbfef30022567de87eda12cba02010f6e3e45"}', '\x8166993ccdd410677f699f16ee346daedab5199394fbb8be9e255e0d6e0bedfa', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 13, 1772452801000000, '\x8a2c73d9ac6d3b7c', 'alice', 'operation.succeeded', 'op_6a619cdc7509ca401bd227db', '{"by":"apply","amount":"2 USD"}', '\x31f0a139d6e0003ecd2443c2375ee7c6bcc7c3ca86efacf904a76596c129f02c', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 14, 1772452801000000, '\xca7fc30c0560cf53', 'alice', 'quote.made', 'q_1a2b25457e905b24a184aea', '{"budget":"task/new","action":"pay","amount":"60 USD","digest":"7a9a27e54eaba2e6e347163f1a29b436a963ad7aa9a8a0a803833e2df2eaa00b"}', '\x3a1955ab62653ab05fa2b8fa5d628ecba7d0bdbcbe6371ab5f547089315d7395', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 15, 1772452801000000, '\xca7fc30c0560cf53', 'alice', 'quote.refused', 'q_1a2b25457e905b24a184aea', '{"command":"begin_call","code":"approval_required","reason":"pay for 60 USD needs 1 approval. An approver can run `earmark approve q_1a2b25457e905b24a184aea`; then make the same call again."}', '\x092f569865e87ad9063e43574f7c90e9cd3d903929a532b7f347d37d5ca3caa5', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 16, 1772452801000000, '\xc3b08331919238f0', 'alice', 'quote.made', 'q_1a2b25457f2455d591a341e', '{"budget":"task","action":"buy","amount":"4 EUR","digest":"e5b6b523ae62803c0ef097650500c9b856b9b291d53b5e39a0066a2ac46014d3"}', '\xb099a31edf9fabddbd997e35a744df9eb5592a9050f08f1f34e1f5db1873e38b', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 17, 1772452801000000, '\x92a1cc594d482233', 'alice', 'quote.approved', 'q_1a2b25457f2455d591a341e', '{"approval":"ap_1a2b25457f7e1007c85ff89","missing":0}', '\x4b10083ede6a75b6ea43d14ba8aa519836df0995092de060b6b41217e4e19468', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 18, 1772452801000000, '\xd56ac34b19f99f9b', 'alice', 'operation.reserved', 'succeeded', '{"quote":"q_1a2b25457f2455d591a341e","approval":"ap_1a2b25457f7e1007c85ff89","amount":"4 EUR"}', '\xd86140cb7367b40f7ac289a2d105775da8b1138d1ea22efee88f4a6492322e12', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 19, 1772452801000000, '\x61450992639128ef', 'alice', 'operation.claimed', 'succeeded', '{"amount":"4 EUR"}', '\xca6ded6081bf18c6c390d55c17bea497d6ede269fd0e802141991d34ac1a9a4c', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 20, 1772452801000000, '\xaa675cf72e851cd8', 'alice', 'operation.succeeded', 'succeeded', '{"by":"apply","amount":"4 EUR"}', '\x00406b4f794cf323f028ce5c8d242e90822f7ecc9030b3ad2380f9d9072132ca', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 21, 1772452801000000, '\x26b142cc01b0eb10', 'admin', 'operation.credited', 'succeeded', '{"amount":"2 EUR","key":"back"}', '\x2a71abb3b3ec65ddf84141c05e5fff96ba9d83930d1597bd3032f11be28d61f8', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 22, 1772452801000000, '\x2d0df923607854c1', 'alice', 'quote.made', 'q_1a2b2545813cab37670f52b', '{"budget":"task","action":"buy","amount":"8 USD","digest":"c01301dbce4069e7f607cfdb9d8c933cd67347524272c802f59e61b5a3298e74"}', '\x3633b684c8d201e8651106f31ff9c995581e32303a63b13d8005d6ec33cb0b10', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 23, 1772452801000000, '\x4620849ea77ea341', 'alice', 'quote.approved', 'q_1a2b2545813cab37670f52b', '{"approval":"ap_1a2b2545816661be34ec702","missing":0}', '\xb5a742f7a85f5da5faece30055261a104a2be2fb8032c06fd8b456611275829d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 24, 1772452801000000, '\x90f395fc24a7da9c', 'alice', 'operation.reserved', 'reserved', '{"quote":"q_1a2b2545813cab37670f52b","approval":"ap_1a2b2545816661be34ec702","amount":"8 USD"}', '\x09c80f362dfdd141f4d49ad83767dd4e4373537f437efbc713558800805ecefe', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 25, 1772452801000000, '\xef41a398472a1598', 'alice', 'quote.made', 'q_1a2b254581f573859b40172', '{"budget":"task","action":"buy","amount":"9 USD","digest":"12591f1ff282684064cc85646ef22dcf7908363c55f244f427615a71b4d57ff3"}', '\x0d5ef15aea920ef4ff7d5659ce0b99aab4b950222baebac55b50b902867aef14', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 26, 1772452801000000, '\x14e1b2d14826c847', 'alice', 'quote.approved', 'q_1a2b254581f573859b40172', '{"approval":"ap_1a2b2545822207f751753c2","missing":0}', '\x1fb7bdce76def4e0d5f8a5258008c2ad21f511e65d59f1c24c8cc51ea8ac7773', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 27, 1772452801000000, '\xf3fe731f40c49890', 'alice', 'operation.reserved', 'cancelled', '{"quote":"q_1a2b254581f573859b40172","approval":"ap_1a2b2545822207f751753c2","amount":"9 USD"}', '\xb4ee34097673f06816f0b6e749c97de12b23b910f4ae94db96e8b31ad4e17d3d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 28, 1772452801000000, '\x461bf42833d59a14', 'alice', 'operation.released', 'cancelled', '{"reason":"it was cancelled by alice"}', '\xe869104187fd0b1df6d644392c10e1b2907fb788da5f5408aa150adfbba324e2', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 29, 1772452801000000, '\xea12fc49ce7194e2', 'alice', 'quote.made', 'q_1a2b254582e2db823307f95', '{"budget":"task","action":"buy","amount":"16 USD","digest":"56d979e76ad58e7325c043b7e68e5e41d222155542a9cd21e4ea2bf905e9713e"}', '\x6937658b3244cd4619ef6b937dd632fc0952efa3d5d122442b304f60edef7547', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 30, 1772452801000000, '\x1e4c4dcb0cea22a8', 'alice', 'quote.approved', 'q_1a2b254582e2db823307f95', '{"approval":"ap_1a2b25458318c8c1096684e","missing":0}', '\xda3a35f42b44f807e895cc89a0226b6c533f9ab78408b45dd0fe35268eaf99c6', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 31, 1772452801000000, '\x289041d618f3638e', 'alice', 'operation.reserved', 'unknown', '{"quote":"q_1a2b254582e2db823307f95","approval":"ap_1a2b25458318c8c1096684e","amount":"16 USD"}', '\xb80008a6611889fee77ad257c921460cbcbd670ed984811d46587ba960c948d0', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 32, 1772452801000000, '\xec117df8dfe8dadd', 'alice', 'operation.claimed', 'unknown', '{"amount":"16 USD"}', '\x7aa57f88fe88a58a687c8c9c9a7d8232cdf70a8052cfef7eef6ee05fd595f1e1', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 33, 1772452801000000, '\x2c8734ed22219e2e', 'alice', 'operation.unanswered', 'unknown', '{"reason":"the call ended with TimeoutError"}', '\xc4e7e31b841046505572b9e36f3ebf79b282594ad11f74e36bec8dbe4ec0a035', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 34, 1772452801000000, '\x8415e16584f28e8c', 'alice', 'quote.made', 'q_1a2b2545843df7254a18b43', '{"budget":"task","action":"buy","amount":"32 USD","digest":"e7b3922f215a02c695ff587c7df9654c7d6d5b4d771bb526a07ad2a38e04d7be"}', '\xa0e482792e42076dd6a67934bf58462477d84f582a6e4b7a6f3d4bd14cc4a5ff', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 35, 1772452801000000, '\x223eec28a05d5436', 'alice', 'quote.approved', 'q_1a2b2545843df7254a18b43', '{"approval":"ap_1a2b25458468cf1da720186","missing":0}', '\xc4b8c63f7f537c749187d65d0ee7b0fc537cbd806a9deef6024d25d5592563f8', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 36, 1772452801000000, '\x052210d4a19ceeef', 'alice', 'operation.reserved', 'contradicted', '{"quote":"q_1a2b2545843df7254a18b43","approval":"ap_1a2b25458468cf1da720186","amount":"32 USD"}', '\xd3cfc053018a0f5e02aea455f1f3d596dcf0244a26efdf98b299f807ae52658e', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 37, 1772452801000000, '\x3bde687368d1f220', 'alice', 'operation.claimed', 'contradicted', '{"amount":"32 USD"}', '\x5dd747a4d54930813fb13b59144a6138211cd4256fc255bcea2c6dae15895a36', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 38, 1772452801000000, '\x658680ade3011e2e', 'alice', 'operation.unanswered', 'contradicted', '{"reason":"the call ended with TimeoutError"}', '\x4a049347590a9e614ffd5c6c7e099ee412b1b4f5e2bab1078b72138ddac78068', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 39, 1772452801000000, '\x048c03f794883374', 'alice', 'quote.made', 'q_1a2b25458577457dad3b1c4', '{"budget":"task","action":"buy","amount":"5 USD","digest":"2dfa26649686410372f85b7bb30e3f312ce34bb2d5a9278ef439992f1a356db7"}', '\xbccbd734cae0ca86bd3609d35c958b540941ec43270e76a8d79cc6ebde5aa862', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 40, 1772452801000000, '\x169a5519f99c7b10', 'alice', 'quote.approved', 'q_1a2b25458577457dad3b1c4', '{"approval":"ap_1a2b254585ac46b1caed02d","missing":0}', '\x3943431f0998d3fc131d6433156bca5e4aede6c6f33a920032c5e2be3752dc42', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 41, 1772452801000000, '\x65aa48eb483c4fc5', 'alice', 'operation.reserved', 'disputed', '{"quote":"q_1a2b25458577457dad3b1c4","approval":"ap_1a2b254585ac46b1caed02d","amount":"5 USD"}', '\x38a91f187ba91d3a7e8c0e318afd613c3fb4c47aec209a63cf793dc137a8cbb7', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 42, 1772452801000000, '\xa1edeee76a94a5f6', 'alice', 'operation.claimed', 'disputed', '{"amount":"5 USD"}', '\x345baba24bcc84db1dcc5c366206d20114146e8b01e97f3dde5bc9cb0e6d0529', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 43, 1772452801000000, '\xbb71bd8019ca4b70', 'alice', 'operation.disputed', 'disputed', '{"by":"apply","amount":"64 USD","reason":"it was quoted at 5 USD, but the receiver reports 64 USD"}', '\xbc72090eaa580c5408626329ad6dd1c12f8125d1e12126d3ccc54b9fbf6077b7', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 44, 1772452981000000, '\x4241e5475f2becf6', 'dana', 'operation.released', 'contradicted', '{"by":"person","evidence":"no_effect","reason":"not on the statement"}', '\x4fa09ecb92662a6c3d46798bc030cbb8dc73fadcce8722246ca39b33e7f7e610', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 45, 1772452981000000, '\x9c0dd1a2fea91d21', 'admin', 'operation.succeeded', 'contradicted', '{"by":"lookup","amount":"32 USD","late":true,"reason":"it was released, and then evidence showed that it took effect"}', '\x7792492ce0a85f98ffe1e351defe9e1d87354787e8055f98bc6def76bee03a2c', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 46, 1772452981000000, '\xa3727f7f9065d3fb', 'alice', 'quote.made', 'granted', '{"budget":"task","action":"buy","amount":"3 USD","digest":"af869c5bfe1f3b9fcf2a26461c3244de4adcd9d10429fbc521f45e55b4ba7e0f"}', '\x485483571903062cafccea6c729a4d47c7e73ec9eb1fba4b8793e672fa15b6c4', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 47, 1772452981000000, '\xe1eadf1c25cf4d0f', 'alice', 'quote.approved', 'granted', '{"approval":"ap_1a2b254587e3039846bc3aa","missing":0}', '\x824d4e52bae449592d15b78b0677511522319f373dba53d72fd3d64ff046e7cc', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 48, 1772452981000000, '\x83e135c819a3bce5', 'alice', 'quote.made', 'rejected', '{"budget":"task","action":"buy","amount":"70 USD","digest":"23ac08214535363d0d30a234ccdc849325605fa4d8829030f5680d9c0196ed04"}', '\xd6c5a2de1971594a734d1c72be19c7361fe7e93e6d351d1a40a3c8ad3d0df04d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 49, 1772452981000000, '\x8312a87095f849a9', 'alice', 'quote.approved', 'rejected', '{"approval":"ap_1a2b25458848b21797601a2","missing":1}', '\x559604788e6a0c51e5dcc6a26d4115394ed43349d7503844b25a51969ce47d69', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 50, 1772452981000000, '\xb89d0ba4d086bfa9', 'dana', 'quote.rejected', 'rejected', '{"approval":"ap_1a2b25458848b21797601a2","reason":"too much"}', '\x3c446f4671a50fc3a2e304eae7985fd7a4fd09115f364bc3df82b90660d9532d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 51, 1772452981000000, '\x458fe7922a9b52f3', 'alice', 'quote.made', 'revoked', '{"budget":"task","action":"buy","amount":"7 USD","digest":"bd58bfe5c8b7ebad7403946a50a224b3fd454448b5de74f926c1a0b7bb1e7032"}', '\xd764104c840b7af5ffc8d1f347cd7023ff225dae0548abcf112004ef078c1617', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 52, 1772452981000000, '\x70a0a2d7eec9f0b8', 'alice', 'quote.approved', 'revoked', '{"approval":"ap_1a2b254588f54b55e7da81c","missing":0}', '\x4368d000e00127c4e9e2717f4ed7d05c5254c1dd791a4e7f6a807f6ada33af1e', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 53, 1772452981000000, '\xc93077c796f71ada', 'dana', 'quote.revoked', 'revoked', '{"approval":"ap_1a2b254588f54b55e7da81c","reason":"no reason was given"}', '\x31efd188bbc127b2ad9379ef747faf2a9fab9179feda4d260cca85cf597bb4d1', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 54, 1772452981000000, '\xcf3a8f1630979681', 'admin', 'event.admitted', 'feed/succeeded', '{"workflow":"work","job":"job_1a2b2545894a135c6bc27b6","digest":"13203af80156116151b277fac890b131f1185e083e5b0869c07708a656329da9"}', '\x1c1d010848dcdb86d97a151d9e68dd1e5cd22f03e2c628f70d89f7e0dcf0e2d6', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 55, 1772452981000000, '\x7faa6463df346405', 'alice', 'job.running', 'job_1a2b2545894a135c6bc27b6', '{"attempt":1}', '\x1a968c73bcbbdb7862759f75eaed8a106004a3e6dfab11c55f25efaea078c728', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 56, 1772452981000000, '\xb31efd5142304f29', 'alice', 'job.succeeded', 'job_1a2b2545894a135c6bc27b6', '{}', '\xff76ba52a1f1320a1271e8248b312ac23a68ce299567c2578ef5aa1abf19dd71', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 57, 1772452981000000, '\xd61a05060e864613', 'admin', 'event.admitted', 'feed/unknown', '{"workflow":"work","job":"job_1a2b25458a2d5c6f59e8140","digest":"d1ce8e902ff829fcdc4e08a5e53bc56425edc828ce5e15dfbb47e1ef1fdfb506"}', '\x3460f87fe6c4d5e567981baa24c291849d2e7ab2b0a325d9f42be3145f3a9e8d', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 58, 1772452981000000, '\x7b1ac0bceb2e52dd', 'alice', 'job.running', 'job_1a2b25458a2d5c6f59e8140', '{"attempt":1}', '\x7cc0876fa0440b8fc9350f3f6e0e3b9b0c9b9ecab0e3116808f55cc6a5dab7e7', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 59, 1772452981000000, '\x262982453c18e97e', 'alice', 'operation.started', 'op_b58274e7a91cbd784daefdd4', '{"amount":"10 USD","digest":"a566ede78fe9b3a396e0bec80dc21adfbc8d75557853940b5518a95679289d68"}', '\x181535a45e83dcc7adc64bfb0834e0fbbed522dbd6cf6931ea8741bcbcbce898', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 60, 1772452981000000, '\xb6114f85f435027f', 'alice', 'operation.unanswered', 'op_b58274e7a91cbd784daefdd4', '{"reason":"the call ended with TimeoutError"}', '\x7b3a91532a24faaefc4122fed31a0a0409b215475185e85793ab919b99613ba4', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 61, 1772452981000000, '\x53fcd7da7bc85a7e', 'alice', 'job.unknown', 'job_1a2b25458a2d5c6f59e8140', '{"reason":"one of its operations is unknown"}', '\x2c14fe6b8e7a3ac468f3c85759c4fb2716ef6381684aa233b132ea09397fd0c9', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 62, 1772452981000000, '\x3763d91312cfb412', 'admin', 'event.admitted', 'feed/waiting', '{"workflow":"work","job":"job_1a2b25458b7bdbfeb056d00","digest":"c59c8b8c19330ec330ee1a00396c7c48a57ff2571f12601e340c44c6bb9b45a2"}', '\x961d0a7a5349d72f6317c3679eb19e4d30703cd58dea939adc06b8cb6e0c5ecc', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 63, 1772452981000000, '\x5e1dbab7abe4e21c', 'alice', 'job.running', 'job_1a2b25458b7bdbfeb056d00', '{"attempt":1}', '\xbdac6dd4274f4ef7b6a86d6bbc3db9920ce5be34235a14b0202bc450f8738579', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 64, 1772452981000000, '\x15a2a3186774e938', 'alice', 'quote.made', 'q_1a2b25458c5b67ced11bc54', '{"budget":"task/job_1a2b25458b7bdbfeb056d00","action":"pay","amount":"100 USD","digest":"98b9bf61a346fa0735b9a48fd6c08610d8a486126b4e7014d36a6f80b5592fdd"}', '\x4996796d8dd8a94e157b4c1c86d2e2669f7569b572d6c9f4b1ae3a4a6adaf402', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 65, 1772452981000000, '\x15a2a3186774e938', 'alice', 'quote.refused', 'q_1a2b25458c5b67ced11bc54', '{"command":"begin_call","code":"approval_required","reason":"pay for 100 USD needs 1 approval. An approver can run `earmark approve q_1a2b25458c5b67ced11bc54`; then make the same call again."}', '\x59e400f5361c167f04e0ec3fc063852f1396ab4dfd0b6d528e54dd6a31d8208a', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 66, 1772452981000000, '\x0d8ba6fa14726720', 'alice', 'job.waiting', 'job_1a2b25458b7bdbfeb056d00', '{"reason":"it needs approval","quote":"q_1a2b25458c5b67ced11bc54"}', '\x21cd082182bf2646ecc124c40dba0e7b6485ec552d08ba1294e6ddd41f0cba3b', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 67, 1772452981000000, '\x8bb8e44cd7a2e865', 'admin', 'event.admitted', 'feed/failed', '{"workflow":"work","job":"job_1a2b25458cfeb24f20ff929","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}', '\x2402bd1fab640e3c7b7fc5eefefbbd10dcb7752e62fc18de60538cc72a8a02a7', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 68, 1772452981000000, '\x8344abf70994b8d5', 'alice', 'job.running', 'job_1a2b25458cfeb24f20ff929', '{"attempt":1}', '\x748fd64825f817fca22505f9a8c13964374eccadd746861b17052b54b0da0e64', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 69, 1772452981000000, '\xf0b3283a4b91414d', 'alice', 'job.pending', 'job_1a2b25458cfeb24f20ff929', '{"reason":"attempt 1 failed"}', '\x5f364d942bb590c913d53711183ab350af979ab5275e8ce2d0a974c135524ec9', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 70, 1772452986000000, '\x1f83d0eee57be636', 'admin', 'event.duplicate', 'feed/failed', '{"workflow":"work","job":"job_1a2b25458cfeb24f20ff929","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}', '\xaad33e3198189ebc1e0a26b20399ac7263261ccafcb5c91c5e6be914fd0e24f3', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 71, 1772452986000000, '\xe02400d99f17962b', 'alice', 'job.running', 'job_1a2b25458cfeb24f20ff929', '{"attempt":2}', '\xad4a24c0845767cb5a52616f434c083b29db8dfd674d13a58fd246514348f374', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 72, 1772452986000000, '\x9425cf1050d5f456', 'alice', 'job.failed', 'job_1a2b25458cfeb24f20ff929', '{"reason":"attempt 2 failed, and it has no attempts left"}', '\x3cf9fe923ef94130c9ae5ba8dfa9a39dbdfb2a79a2bf9b7cc70028192711184b', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 73, 1772452991000000, '\x6ed7aa5b69ee65cc', 'admin', 'event.admitted', 'feed/cancelled', '{"workflow":"work","job":"job_1a2b25458e54affe4a6accc","digest":"60f40c2affc9e1e2d7ac8d7aa753d39afcde43e7804ac820eecc57362604c87d"}', '\x1fedf7bb37fbf2215937c17b2b326467af72ce35287519c402b3019be71585a7', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 74, 1772452991000000, '\xbbc9d0cc15c18edd', 'admin', 'job.cancelled', 'job_1a2b25458e54affe4a6accc', '{"reason":"no reason was given"}', '\x24832d8e79f44092d3e908826dc155915a28c9971154f5ecbd13bebb427c91cd', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 75, 1772452991000000, '\x9e2576e8de7f6ed8', 'admin', 'event.admitted', 'feed/expired', '{"workflow":"work","job":"job_1a2b25458eb45eb80c133b5","digest":"93a213c2f1805e4fbe259b0f58fe15793f15dfc95b35b46feb1b518e1d5452d6"}', '\x8cfaf35a52a5b8a4cb920315b8da19ca346ecc06c1fb121d3a06034d424319ef', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 76, 1772452991000000, '\x91c26479beca1332', 'admin', 'event.admitted', 'feed/superseded', '{"workflow":"work","job":"job_1a2b25458eefcfe3e1e4ad5","digest":"1566051a5338e25225f07bdebd81ff657026723f9d1643e74427f6c5bda94aed"}', '\x43ada39eb4250605870e9a637e40311a8cba9fabf95e31c8402b880b4ae39556', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 77, 1772452991000000, '\x88842edf1b0c38ab', 'admin', 'event.admitted', 'feed/denied', '{"workflow":"work","job":"job_1a2b25458f23bb5329b7e0b","digest":"28fee55609a6a440161bf12dd464755acf121ba37f77945cf988214ab54dc0a9"}', '\xeb3bc642cb22e797c510b2055fa7a9411d0ce2020ea1e58f9882574bc2f921f9', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 78, 1772452991000000, '\xaeadaf6f83a62fc9', 'admin', 'event.overlap', 'feed/overlap', '{"workflow":"work","job":"job_1a2b25458eefcfe3e1e4ad5","reason":"job_1a2b25458eefcfe3e1e4ad5 already stands for this work","digest":"1a388fbaec88850c91217200b53ea794fc90cd2fe86a7bd10f76abbd204a3b22"}', '\x4811c633aeaa67724795bb234f078c99ec3112b626bdece1ea3d62102f0278f6', 2);
INSERT INTO stored_ledger.journal VALUES ('', 7, 1772452991000000, '\x8daf73575b06fb6b', 'admin', 'resource.set', 'item', '{"version":3,"allowed":true}', '\x676efbbce6d75ccfb2a000eb137209341987539c7acc5d954d1bf7c3b3c3d6fc', 2);
INSERT INTO stored_ledger.journal VALUES ('', 8, 1772452991000000, '\xf7265f36b09acedd', 'admin', 'resource.set', 'branch', '{"version":"def","allowed":false}', '\xcfc6727df890701ce20e61b14383d2e5f8e3a1872ec2b9150886033a84d4d34c', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 79, 1772452992000000, '\x03e6be5a2dad8c44', 'alice', 'job.expired', 'job_1a2b25458eb45eb80c133b5', '{"reason":"its event expired at 2026-03-02 12:03:12 UTC"}', '\x51047efa59a34de76ad3002d2223cd189d4df1b2a035238f47d385bea369e38a', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 80, 1772452992000000, '\xb1aa2777a8c3fe04', 'alice', 'job.superseded', 'job_1a2b25458eefcfe3e1e4ad5', '{"reason":"item has moved from version 2 to 3"}', '\x957ef33b2f31831111982f56fa850431fd628341166b9c27ebd03f44c28db200', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 81, 1772452992000000, '\xe36e379645bda775', 'alice', 'job.denied', 'job_1a2b25458f23bb5329b7e0b', '{"reason":"The resource branch is not allowed to alice. Ask an admin."}', '\x71416c231c177c107b356b355cb265fbd5f23edf7c520fd2d72e6ebedf35ffbd', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 82, 1772452992000000, '\x2d28a8bd3638e6dd', 'admin', 'event.admitted', 'feed/running', '{"workflow":"work","job":"job_1a2b2545901307bf2ea307c","digest":"8c537f0faa677acc05333e6cabc0f6f43498db8624fd2cc3d07ec9178aac1676"}', '\x6c6e9fd78938790dd1c357d5e7b841c79d1234af0e63b6bb6614b8657c55d385', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 83, 1772452992000000, '\x692d69f62041a31f', 'alice', 'job.running', 'job_1a2b2545901307bf2ea307c', '{"attempt":1}', '\x1281de891317d0c33038aab01b036770a6dc627c1a2c7fd6a45f6fc6e0e9a5c6', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 84, 1772452992000000, '\xbc1067be460b0561', 'admin', 'event.admitted', 'feed/pending', '{"workflow":"work","job":"job_1a2b254590814cc10f4d518","digest":"59ae32c997ecba44c225c8975de39c2416862c45e766f3021ff6c1c48243be82"}', '\xdf3b4adf71e6ae21fe3efa3d57b3d7bba7375565e0012806348202b3c39015ed', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 85, 1772452992000000, '\x3394dffba829d357', 'admin', 'event.conflict', 'feed/pending', '{"workflow":"work","reason":"an event with this id had other content","digest":"291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401"}', '\xaab70d9f27ad4fa1c6f5026bcf8b33fba650cf5dc05cd09f58aab454c0d6246f', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 86, 1772452992000000, '\x3f775541146e951d', 'admin', 'event.ahead', 'feed/ahead', '{"workflow":"work","job":"job_1a2b254590d281f2638e8b5","reason":"the ledger has not seen version 4 of item yet","digest":"f96c477839b015c5b95bde63c30fe87f5e961c931de5adbbc0351c171dd092b6"}', '\xbcc9f728f5510f4567f1fadc18312a08f0d4bc5a46ff12e5dbeb5da204a38239', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 87, 1772452992000000, '\xc6d920a8e85246ed', 'admin', 'event.stale', 'feed/stale', '{"workflow":"work","reason":"it is for version 1, and item is at 3","digest":"ca4fd4153c80d134fe4c48ca2ed93ba2d0564f7eb8eac981f0832b63d97d0b5f"}', '\x1559b43cee220a8f811d7539de3d78a7f5852c73a2ab006708d19d771912dc59', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 88, 1772452992000000, '\x087df195714c095d', 'admin', 'event.unsupported', 'feed/unsupported', '{"workflow":"work","reason":"work has no version 2","digest":"17173ae4ecfde82cc52eac5fc3ece566739613943ee432527ca8ec3fb405deaa"}', '\xe98b1b95a58ddcfb1fb6293dc46eaa15a383050fc12fbdb5f554eeedb16fbbed', 2);
INSERT INTO stored_ledger.journal VALUES ('', 9, 1772452992000000, '\x53c89ba86f7f310a', 'admin', 'event.denied', 'feed/refused', '{"workflow":"none","reason":"there is no workflow none","digest":"631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356"}', '\x0f6f4a5e676ef33536f97ec0e84cca2602f08fdbdbdaf621cefa1ff8c5669b68', 2);
INSERT INTO stored_ledger.journal VALUES ('task', 89, 1772452992000000, '\xfe9d04afc7e144c5', 'admin', 'event.expired', 'feed/late', '{"workflow":"work","reason":"it expired at 2026-03-02 12:00:00 UTC","digest":"16ee1469c85bc78d0787b7bf6ddd98515afbc7b6d342d04062463ef907c4a729"}', '\x6df862930ba99f272343bb7e6f0d04b0beaf5db120cd36f52c559ca6ffad43c2', 2);
INSERT INTO stored_ledger.journal VALUES ('', 10, 1772452992000000, '\xd39663a1e6f9e324', 'admin', 'token.created', 'tok_402ca4fc6488ac39', '{"holder":"dana"}', '\x7aa1d9382fffa7deea300f57585af1ec6b10040463efcf5ad742db544a3ced52', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 1, 1772452992000000, '\x3e27c145c5b8f33e', 'admin', 'budget.set', 'shop', '{"limits":["900 USD/7 days"],"spenders":["bob"],"approvers":["dana"]}', '\x2dece1477afbf5ec925be9fadf93b607e324ad418ae7d6c827be2a8dd38b7cda', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 2, 1772452992000000, '\x6f607cb1a96b65a5', 'admin', 'budget.rule_set', 'shop', '{"rule":"cap","limit":"150 USD/30 days","per":["customer"]}', '\xfe0b4510b313b54641a70bdd361a3cc2ad353d8d7e178d667dc79fe53f0f4b95', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 3, 1772452992000000, '\x2d4ad984cff1d782', 'admin', 'budget.rule_set', 'shop', '{"rule":"lead","limit":"50 USD","per":["customer"],"ask":["dana"]}', '\xb458b728429c1de8435b63914a1e431772b6dbf69e82a2fb5103028ee6131449', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 4, 1772452992000000, '\x007bf4d08fbd65f9', 'admin', 'budget.rule_set', 'shop', '{"rule":"new","per":["customer"],"first":true,"ask":true,"observe":true}', '\x9547c20bf3b0c16dd53ffd76aaaae24430b505ddface2e14206d1c6e904e96d2', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 5, 1772452992000000, '\xac222ffae24cccb7', 'dana', 'grant.made', 'gr_1a2b2545927d52ba6ea0d7e', '{"budget":"shop","where":{"customer":"b18ecc3214523d94c4c0030c912b0e8f"},"limit":"100 USD","expires_at":"2026-03-03 12:03:12 UTC"}', '\x20ac49093a1cff5f42fdccb09e0a17c5be49e6e49fe0cec982dc7ae70c6bccdd', 2);
INSERT INTO stored_ledger.journal VALUES ('', 11, 1772452992000000, '\x8d45a4f46bcabbf6', 'admin', 'workflow.set', 'desk', '{"actor":"bob","budgets":["shop"],"sources":["feed"]}', '\x9ce4a68966fdb3dcdb00d4b1d9714bf635b428f879179474e9ad7450040c313e', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 6, 1772452992000000, '\x6f69ff8d7b586e11', 'admin', 'event.admitted', 'feed/t', '{"workflow":"desk","job":"job_1a2b254592cb0dff5affaea","digest":"50107f3b3e79984f9b4b5381186c69605840fd62c551c79e357c842be300e201"}', '\x4ea610e4c69b60ff3704dc654ff81972a8ae1a023b63943cf825f791490bdc5a', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 7, 1772452992000000, '\x0da0f43cfdb10775', 'bob', 'budget.opened', 'shop/ticket', '{"limits":[]}', '\x7c40d5328af2f3430321d297bdf82b0c7445c55ce0c88751c0161bc2c20fcfd5', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 8, 1772452992000000, '\x6f34b8fb768f9c8d', 'bob', 'operation.started', 'op_b10be10d06e610ab2bbd86d1', '{"amount":"70 USD","digest":"44068d7e8ef98fc584efffa8a15369dd8ccbfb7ce1c8db44d2a5e3b612a3e8fb","labels":"46f38155f33dd1f02afa985fbdfee686"}', '\x6bb6cd3d680eb453c7b053995a39f1bd2d49bc5ff5cfffedaa1cc145ece0706e', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 9, 1772452992000000, '\x6f34b8fb768f9c8d', 'bob', 'operation.granted', 'op_b10be10d06e610ab2bbd86d1', '{"grant":"gr_1a2b2545927d52ba6ea0d7e","voter":"dana","approval":"ap_1a2b25459338c7af14e41e3"}', '\x6de92e0d54afd311766bc97a9ff746ba624087d1b941f8503190e13d5e8d73db', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 10, 1772452992000000, '\x6f34b8fb768f9c8d', 'bob', 'operation.observed', 'op_b10be10d06e610ab2bbd86d1', '{"budget":"shop","rule":"new","outcome":"asked"}', '\x026779965e6ab4a13e824ae2d87c61287b099958c5ee8eb3e095a8b87b1fcc44', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 11, 1772452992000000, '\x82d3da57c9997acc', 'bob', 'operation.succeeded', 'op_b10be10d06e610ab2bbd86d1', '{"by":"apply","amount":"70 USD"}', '\x9da80423c72a0a627697799b86cf130a091a0271394d13e2d56e3d00ef6da60b', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 12, 1772452992000000, '\x97c671b74422404b', 'bob', 'operation.started', 'op_ced7d9ed1d8848b5ae5aba61', '{"amount":"8 USD","digest":"b93b26cf661c625c086b640c204b8c11bb67995282a075bca476f0b19b065833","labels":"46f38155f33dd1f02afa985fbdfee686"}', '\xfff196dafd930293aef9db3c8dcfbbf6683a5544abef4a3eadce65386bf5be38', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 13, 1772452992000000, '\x97c671b74422404b', 'bob', 'operation.granted', 'op_ced7d9ed1d8848b5ae5aba61', '{"grant":"gr_1a2b2545927d52ba6ea0d7e","voter":"dana","approval":"ap_1a2b254593e1dab754630b4"}', '\x4a3b17906d2acb1b5e4c9d0b2807941053e6193f80e1e181e3b775cff2960f9e', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 14, 1772452992000000, '\x67f6031b7c94fc31', 'bob', 'operation.succeeded', 'op_ced7d9ed1d8848b5ae5aba61', '{"by":"apply","amount":"8 USD"}', '\x6fcdc292c0d6d0caf86e782a71a00caa2f9260cf8dd8df520de7e0801f7e707f', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 15, 1772452992000000, '\xd618ee269b371098', 'bob', 'operation.started', 'op_1b33f7257db37e04567aa93c', '{"amount":"40 USD","digest":"482a7c121e00b716002d4362e89dfbf021ba5366ca5445ba145e819fe8d6d7ba","labels":"a9a538c78a2522b48257af3c299d5d30"}', '\x3e82225304a00fb80232de261f1c8f88519e0c62c331e0df845cab9a6a37f2e1', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 16, 1772452992000000, '\xd618ee269b371098', 'bob', 'operation.observed', 'op_1b33f7257db37e04567aa93c', '{"budget":"shop","rule":"new","outcome":"asked"}', '\x907beea91c6928d82f380de66448faaf0a0f024045a7dc138c3a791377c51f28', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 17, 1772452992000000, '\xae0e215da4ec0191', 'bob', 'operation.succeeded', 'op_1b33f7257db37e04567aa93c', '{"by":"apply","amount":"40 USD"}', '\x82ebb713480ebeb796025e43b33952f1b78b55cec7b15de925a6c03e89ab5879', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 18, 1772452992000000, '\x50bfe1608df7029e', 'bob', 'operation.started', 'op_a86ba333f9335eca4e022b46', '{"amount":"4 USD","digest":"b890d1366ac283a508691ad3373a80e2a95f71f7401f87615206b9179729756b","labels":"46f38155f33dd1f02afa985fbdfee686"}', '\x4fabdd6d503e42eea311ea9aa34184e16259db7844f87bbf7816bd3f932a0004', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 19, 1772452992000000, '\x50bfe1608df7029e', 'bob', 'operation.granted', 'op_a86ba333f9335eca4e022b46', '{"grant":"gr_1a2b2545927d52ba6ea0d7e","voter":"dana","approval":"ap_1a2b254595206a6ba4c8dd7"}', '\xca89cec03c36de25fe09ee44c4bd1edce2307c788c6b85eede92ca03d73aa12a', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 20, 1772452992000000, '\x0a0f2a81dc69c9df', 'bob', 'operation.pending', 'op_a86ba333f9335eca4e022b46', '{"by":"apply","until":"2026-03-09 12:03:12 UTC"}', '\x0edf773b3a816e62f3ada2cc2a8b430c6398eda4165802656fb0cf2d01050330', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 21, 1772452992000000, '\x206f8f527321ace9', 'bob', 'budget.refused', 'shop/ticket', '{"action":"refund","amount":"100 USD","refusal":"rf_669952cb7eeffa9ea90c4ffe","labels":"46f38155f33dd1f02afa985fbdfee686","rule":"cap","command":"begin_call","code":"over_budget","reason":"100 USD is more than the rule cap of shop allows for this customer. Of its 150 USD/30 days, 68 USD is available: 4 USD is held and 78 USD is committed. The largest holds: op_a86ba333f9335eca4e022b46 (unknown, 4 USD). Settle those, ask for less, wait until 2026-04-02 00:00:00 UTC, or have an admin raise the limit."}', '\x319cec34ed67e95ae2c128ea4648613b4afed3f3f7bfc7592f73f539cb078f7a', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 22, 1772452992000000, '\xcc0dc8b4d753de8b', 'bob', 'quote.made', 'q_1a2b25459682bcd3fc6ae08', '{"budget":"shop/ticket","action":"refund","amount":"60 USD","digest":"7133430ff2f47a037dd09b8391cd44c4868dc98c45f87018d792476cd09e5171","labels":"4f3154814d3f9574126302b62382b783"}', '\x3683b7ffec088a7a30225420ee6a9d3c62788998eed4702e4c50ec470dede17c', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 23, 1772452992000000, '\xcc0dc8b4d753de8b', 'bob', 'quote.refused', 'q_1a2b25459682bcd3fc6ae08', '{"command":"begin_call","code":"approval_required","reason":"refund for 60 USD needs 1 approval. The rule lead of shop asks dana. They can run `earmark approve q_1a2b25459682bcd3fc6ae08`; then make the same call again."}', '\x0cd16b35ac2ece7adf231dd2189ce24f7b644dfe4bc411c26c420f1386f72ecf', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 24, 1772452992000000, '\x1bb2ba782e7cd61c', 'bob', 'quote.made', 'q_1a2b254596e7815ffe9ceaf', '{"budget":"shop/ticket","action":"refund","amount":"60 USD","digest":"4b348dd52bc6384479bedfc8a617566ad566f2eed3a3469afe16721d17410045","labels":"63eecfd43330458065556a219091a44a"}', '\xed0a251d3a67fc5e529967ba680df20ce6a411135ac6eb615612f3bfc3cb8eaf', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 25, 1772452992000000, '\x1bb2ba782e7cd61c', 'bob', 'quote.refused', 'q_1a2b254596e7815ffe9ceaf', '{"command":"begin_call","code":"approval_required","reason":"refund for 60 USD needs 1 approval. The rule lead of shop asks dana. They can run `earmark approve q_1a2b254596e7815ffe9ceaf`; then make the same call again."}', '\x01774ccee281caeb54921a42ed9799cb7752a4e814a6e42e0797c0cb7af51775', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 26, 1772452992000000, '\xd4afa4b08d227762', 'dana', 'quote.rejected', 'q_1a2b254596e7815ffe9ceaf', '{"approval":"ap_1a2b254596e70e590cdecab","reason":"50 at most"}', '\xf1161c9b9e501142584e42adc9571c0630598f8ef584f3fdf9c59149b4ab6c60', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 27, 1772452992000000, '\xd08a49104ae7540e', 'admin', 'operation.reversed', 'op_ced7d9ed1d8848b5ae5aba61', '{"amount":"8 USD","reason":"the card was closed"}', '\x32a6cd911e1ae6f8fc1378e7ce43141c005de5d82b03f70d26af0640373ad219', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 28, 1772452992000000, '\xb7008bca89259959', 'admin', 'operation.recorded', 'op_453e6ef9ee7206fa60e97f55', '{"action":"refund","amount":"16 USD","budget":"shop","paid_at":"2026-03-02 12:03:12 UTC","digest":"34514669ff9470b96d36086a78ac4851f1123f154f704c57b4b86ddbde1489fe","labels":"46f38155f33dd1f02afa985fbdfee686"}', '\x2b2d96f886247e92aff8ef9cff4310d03d8bcb12fd13428b95d34a2b05d0cc59', 2);
INSERT INTO stored_ledger.journal VALUES ('shop', 29, 1772452992000000, '\x462692ff7f4987c1', 'admin', 'budget.erased', 'shop', '{"label":"customer","records":"operations","count":1}', '\x15879e5c2c6192d8e4a3e098fae4ae9fd97b0817597d2ef3a8e4a27044715a10', 2);
INSERT INTO stored_ledger.notifications VALUES ('team', '["approval"]', 'webhook', NULL, 'TEAM_URL', 'TEAM_SECRET', NULL, 80, 900000000, NULL, 3600000000);
INSERT INTO stored_ledger.operations VALUES ('op_0f6e69aa825eb094c8982b3f', 'succeeded', 'task/old', 'alice', 'pay', 1000000, 0, 1000000, 0, 'q_1a2b25457ba9a29d2f30e22', 'ap_1a2b25457bad58249ed2c99', '\x34e058f7cc9136e5d866ecccf15dd64e', 1772452800000000, NULL, 1772452800000000, 1772452860000000, 1772452800000000, NULL, 1, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\xabd607c37c5371dce06bbe8f3fb03ad70f805ef9de583613d778f1924368dfcd', '\x24024dbc55b64840d71eaee633b97ccc', 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, '__main__:pay', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_6a619cdc7509ca401bd227db', 'succeeded', 'task/new', 'alice', 'pay', 2000000, 0, 2000000, 0, 'q_1a2b25457de6340978a1835', 'ap_1a2b25457de92b47409b39f', '\x6cf31f2534c6d2b8ae9cdc6a9c46d1d1', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452801000000, '"paid done"', 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x0125057edfc99884497a82d70f0be4bd78af4e6e921d4fe3e1dc4ef6672815f8', '\xae9654ff85697b7988d02d6942fc1d11', 0, 'USD', '{}', '["done"]', NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, '__main__:pay', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('succeeded', 'succeeded', 'task', 'alice', 'buy', 4000000, 0, 4000000, 2000000, 'q_1a2b25457f2455d591a341e', 'ap_1a2b25457f7e1007c85ff89', '\x3c52e7f9758bb544a58c738bb7a47ba8', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452801000000, '{"receipt":1}', 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, '{"USD":1.5E0}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x09e4f9e9d4adc68863e6a1d14bf6408d', 0, 'EUR', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('reserved', 'reserved', 'task', 'alice', 'buy', 8000000, 8000000, 0, 0, 'q_1a2b2545813cab37670f52b', 'ap_1a2b2545816661be34ec702', '\xba49b7f4a13f74b2d0578d4d9c6ff0ec', 1772452801000000, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 1772539201000000, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('cancelled', 'released', 'task', 'alice', 'buy', 9000000, 0, 0, 0, 'q_1a2b254581f573859b40172', 'ap_1a2b2545822207f751753c2', '\xa52fd0e08c4f82b6fbaadaaad27f85dc', 1772452801000000, NULL, NULL, NULL, 1772452801000000, NULL, 0, NULL, 'it was cancelled by alice', 0, 0, 0, 0, 0, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('unknown', 'unknown', 'task', 'alice', 'buy', 16000000, 16000000, 0, 0, 'q_1a2b254582e2db823307f95', 'ap_1a2b25458318c8c1096684e', '\x33fb90f410cacb210d490858b2c437d6', 1772452801000000, NULL, 1772452801000000, 1772452861000000, NULL, NULL, 0, NULL, 'the call ended with TimeoutError', 0, 0, 0, 0, 1, 1772452801000000, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x700940df7f65a88fa203a2d9b60a12a2', 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('disputed', 'unknown', 'task', 'alice', 'buy', 5000000, 64000000, 0, 0, 'q_1a2b25458577457dad3b1c4', 'ap_1a2b254585ac46b1caed02d', '\xf00a73d74a4d20e29abc2b76a24b52c5', 1772452801000000, NULL, 1772452801000000, 1772452861000000, NULL, '{"receipt":4}', 0, NULL, 'it was quoted at 5 USD, but the receiver reports 64 USD', 1, 0, 0, 0, 0, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x205f0b38c64e18df5015a5539db53e3d', 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('contradicted', 'succeeded', 'task', 'alice', 'buy', 32000000, 0, 32000000, 0, 'q_1a2b2545843df7254a18b43', 'ap_1a2b25458468cf1da720186', '\x0ba10854043caa5bb7fa1bcc34679601', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452981000000, '{"receipt":3}', 0, NULL, 'it was released, and then evidence showed that it took effect', 0, 1, 0, 1, 1, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x4761ea7b8cebb642937cc473cac6a715', 0, 'USD', '{}', NULL, NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, 1772452981000000, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_b58274e7a91cbd784daefdd4', 'unknown', 'task/job_1a2b25458a2d5c6f59e8140', 'alice', 'pay', 10000000, 10000000, 0, 0, 'q_1a2b25458aa47d9614dea26', 'ap_1a2b25458aabe59da642881', '\x2f55559554f9234c767e814a74980a2f', 1772452981000000, 'job_1a2b25458a2d5c6f59e8140', 1772452981000000, 1772453041000000, NULL, NULL, 0, NULL, 'the call ended with TimeoutError', 0, 0, 0, 0, 1, 1772452981000000, NULL, '\x052afa6aadaaa18cc3818e0812fdf3b2d6fe0e6dd3c0964b9ddaa7302a1ffb00', '\x77933afc716d9e0f0bafa77954153927', 0, 'USD', '{}', '["lost"]', NULL, NULL, 0, '[]', NULL, NULL, NULL, NULL, '__main__:pay', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_b10be10d06e610ab2bbd86d1', 'succeeded', 'shop/ticket', 'bob', 'refund', 70000000, 0, 70000000, 0, 'q_1a2b2545933a1aa889d4a43', 'ap_1a2b25459338c7af14e41e3', '\xdf45671e2711e71d77dc6fbb1631cf7f', 1772452992000000, NULL, 1772452992000000, 1772453052000000, 1772452992000000, '"refunded"', 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x32ffb30bc10376e8a71713366f23c0c090d153e25f234f79c9975b8e41930d1f', '\x462c3c272bebe47f454af99dd33c8b3e', 0, 'USD', '{"customer":"c1"}', '["granted"]', NULL, NULL, 0, '[["shop","new","asked"]]', '["/gr_1a2b2545927d52ba6ea0d7e/USD"]', 're_granted', NULL, NULL, '__main__:refund', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_a86ba333f9335eca4e022b46', 'unknown', 'shop/ticket', 'bob', 'refund', 4000000, 4000000, 0, 0, 'q_1a2b2545952238a7b7afcb5', 'ap_1a2b254595206a6ba4c8dd7', '\x4853c9c5251b21232a76552346908a60', 1772452992000000, NULL, 1772452992000000, 1772453052000000, NULL, NULL, 0, NULL, 'its receiver has accepted it, and has not finished', 0, 0, 0, 0, 1, 1772452992000000, NULL, '\x9c067c31388ddb1042ddf4c3c8b6021d023c7785fdc06887ff3d3b03daf9478f', '\x81299e04c24bb601bec89a82e20db81f', 0, 'USD', '{"customer":"c1"}', '["pending"]', NULL, NULL, 0, '[]', '["/gr_1a2b2545927d52ba6ea0d7e/USD"]', 're_pending', NULL, NULL, '__main__:refund', NULL, 1, 1773057792000000, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_ced7d9ed1d8848b5ae5aba61', 'released', 'shop/ticket', 'bob', 'refund', 8000000, 0, 0, 0, 'q_1a2b254593e45da4570df50', 'ap_1a2b254593e1dab754630b4', '\x0d1c29009851936fb282957b5ba8aa8f', 1772452992000000, NULL, 1772452992000000, 1772453052000000, 1772452992000000, '"refunded"', 0, NULL, 'the card was closed', 0, 0, 0, 0, 0, NULL, NULL, '\xde2968c145d067f418dbb83387ecc9d1fc38d02369b0e64a14dda041c5b72edb', '\x441bd8224b632bea4e4ffd0ca0aca7b2', 0, 'USD', '{"customer":"c1"}', '["reversed"]', NULL, NULL, 0, '[]', '["/gr_1a2b2545927d52ba6ea0d7e/USD"]', 're_reversed', NULL, NULL, '__main__:refund', NULL, 0, NULL, 1, 0, 0, 1, 8000000, 0, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_453e6ef9ee7206fa60e97f55', 'succeeded', 'shop', 'admin', 'refund', 16000000, 0, 16000000, 0, 'q_1a2b2545984217935e5a2f2', 'ap_1a2b2545984421cdcd0f5a6', '\xdb32142f9b77344e1f197f6c362a09aa', 1772452992000000, NULL, 1772452992000000, NULL, 1772452992000000, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x75bed04472e85f7a470039a557260541e31556f9427d27074b97a7c8a537b437', '\x00', 0, 'USD', '{"customer":"c1"}', '["x"]', NULL, NULL, 0, '[]', NULL, 're_x', NULL, NULL, NULL, NULL, 0, NULL, 0, 1, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_1b33f7257db37e04567aa93c', 'succeeded', 'shop/ticket', 'bob', 'refund', 40000000, 0, 40000000, 0, 'q_1a2b2545948e01e05f92917', 'ap_1a2b2545948bd74a8f01e42', '\xef7868ad38b8f1f63af4e7afc9c411ec', 1772452992000000, NULL, 1772452992000000, 1772453052000000, 1772452992000000, NULL, 1, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x51e2a287d9d0535c90ae2ed45780daefd213b4830930ed0bdd7d79243684f469', '\xd52f73de8c2851fd486e02170e812e7d', 0, 'USD', '{}', NULL, '{"customer":["85c53116276de1ec8be0b614e29086d2"]}', NULL, 0, '[["shop","new","asked"]]', NULL, 're_erased', NULL, NULL, '__main__:refund', NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b25457e9ebe0f9fe1c29', 1772452801000000, '{}', 0, 1772452801000000, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b25458848b21797601a2', 1772452981000000, '{}', 0, 1772452981000000, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b25458c59b007d489d2f', 1772452981000000, '{}', 0, 1772452981000000, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b25459689e522b55b716', 1772452992000000, '{}', 0, 1772452992000000, NULL);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b254596e70e590cdecab', 1772452992000000, '{}', 0, 1772452992000000, NULL);
INSERT INTO stored_ledger.positions VALUES ('feed', '0', '20');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b25457ba9a29d2f30e22', 'task/old', 'alice', 'pay', NULL, '\xabd607c37c5371dce06bbe8f3fb03ad70f805ef9de583613d778f1924368dfcd', NULL, NULL, 1000000, '{}', 1772539200000000, '\x425a76e437328eadba1497e49db0ebd2473c476a54cb619efda667f64ae0ba92', 1772452800000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b25457de6340978a1835', 'task/new', 'alice', 'pay', '{"order":"done","amount":2}', '\x0125057edfc99884497a82d70f0be4bd78af4e6e921d4fe3e1dc4ef6672815f8', NULL, NULL, 2000000, '{}', 1772539201000000, '\x042ea55354290a025f801d0530dfbfef30022567de87eda12cba02010f6e3e45', 1772452801000000, NULL, 0, 0, 'USD', '{}', '["done"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b25457e905b24a184aea', 'task/new', 'alice', 'pay', '{"order":"asked","amount":60}', '\x3fb5c71ffc897bd6dde92873e1480441e145c41b0a52af39973ad1524657cfa8', NULL, NULL, 60000000, '{}', 1772539201000000, '\x7a9a27e54eaba2e6e347163f1a29b436a963ad7aa9a8a0a803833e2df2eaa00b', 1772452801000000, NULL, 0, 0, 'USD', '{}', '["asked"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b25457f2455d591a341e', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 4000000, '{"USD":1.5E0}', 1772539201000000, '\xe5b6b523ae62803c0ef097650500c9b856b9b291d53b5e39a0066a2ac46014d3', 1772452801000000, NULL, 0, 0, 'EUR', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2545813cab37670f52b', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 8000000, '{}', 1772539201000000, '\xc01301dbce4069e7f607cfdb9d8c933cd67347524272c802f59e61b5a3298e74', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b254581f573859b40172', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 9000000, '{}', 1772539201000000, '\x12591f1ff282684064cc85646ef22dcf7908363c55f244f427615a71b4d57ff3', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b254582e2db823307f95', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 16000000, '{}', 1772539201000000, '\x56d979e76ad58e7325c043b7e68e5e41d222155542a9cd21e4ea2bf905e9713e', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2545843df7254a18b43', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 32000000, '{}', 1772539201000000, '\xe7b3922f215a02c695ff587c7df9654c7d6d5b4d771bb526a07ad2a38e04d7be', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b25458577457dad3b1c4', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 5000000, '{}', 1772539201000000, '\x2dfa26649686410372f85b7bb30e3f312ce34bb2d5a9278ef439992f1a356db7', 1772452801000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('granted', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 3000000, '{}', 1772539381000000, '\xaf869c5bfe1f3b9fcf2a26461c3244de4adcd9d10429fbc521f45e55b4ba7e0f', 1772452981000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('rejected', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 70000000, '{}', 1772539381000000, '\x23ac08214535363d0d30a234ccdc849325605fa4d8829030f5680d9c0196ed04', 1772452981000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('revoked', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 7000000, '{}', 1772539381000000, '\xbd58bfe5c8b7ebad7403946a50a224b3fd454448b5de74f926c1a0b7bb1e7032', 1772452981000000, NULL, 0, 0, 'USD', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b25458aa47d9614dea26', 'task/job_1a2b25458a2d5c6f59e8140', 'alice', 'pay', '{"order":"lost","amount":10}', '\x052afa6aadaaa18cc3818e0812fdf3b2d6fe0e6dd3c0964b9ddaa7302a1ffb00', NULL, NULL, 10000000, '{}', 1772539381000000, '\xa566ede78fe9b3a396e0bec80dc21adfbc8d75557853940b5518a95679289d68', 1772452981000000, 'job_1a2b25458a2d5c6f59e8140', 0, 0, 'USD', '{}', '["lost"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b25458c5b67ced11bc54', 'task/job_1a2b25458b7bdbfeb056d00', 'alice', 'pay', '{"order":"large","amount":100}', '\x70b0cdcfac7df59ec152f9462996801c8fc67ade3ed3820a73e9439cbb3a0b6e', NULL, NULL, 100000000, '{}', 1772539381000000, '\x98b9bf61a346fa0735b9a48fd6c08610d8a486126b4e7014d36a6f80b5592fdd', 1772452981000000, 'job_1a2b25458b7bdbfeb056d00', 0, 0, 'USD', '{}', '["large"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2545933a1aa889d4a43', 'shop/ticket', 'bob', 'refund', '{"order":"granted","customer":"c1","amount":70}', '\x32ffb30bc10376e8a71713366f23c0c090d153e25f234f79c9975b8e41930d1f', NULL, NULL, 70000000, '{}', 1772539392000000, '\x44068d7e8ef98fc584efffa8a15369dd8ccbfb7ce1c8db44d2a5e3b612a3e8fb', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c1"}', '["granted"]', NULL, NULL, '[["shop","lead","customer c1 would reach 70 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b254593e45da4570df50', 'shop/ticket', 'bob', 'refund', '{"order":"reversed","customer":"c1","amount":8}', '\xde2968c145d067f418dbb83387ecc9d1fc38d02369b0e64a14dda041c5b72edb', NULL, NULL, 8000000, '{}', 1772539392000000, '\xb93b26cf661c625c086b640c204b8c11bb67995282a075bca476f0b19b065833', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c1"}', '["reversed"]', NULL, NULL, '[["shop","lead","customer c1 would reach 78 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2545952238a7b7afcb5', 'shop/ticket', 'bob', 'refund', '{"order":"pending","customer":"c1","amount":4}', '\x9c067c31388ddb1042ddf4c3c8b6021d023c7785fdc06887ff3d3b03daf9478f', NULL, NULL, 4000000, '{}', 1772539392000000, '\xb890d1366ac283a508691ad3373a80e2a95f71f7401f87615206b9179729756b', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c1"}', '["pending"]', NULL, NULL, '[["shop","lead","customer c1 would reach 82 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b25459682bcd3fc6ae08', 'shop/ticket', 'bob', 'refund', '{"order":"asks","customer":"c3","amount":60}', '\x8a7182b3782290832b7792398c08fa96ad90ecbd5306d96361831671416a6281', NULL, NULL, 60000000, '{}', 1772539392000000, '\x7133430ff2f47a037dd09b8391cd44c4868dc98c45f87018d792476cd09e5171', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c3"}', '["asks"]', NULL, NULL, '[["shop","lead","customer c3 would reach 60 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b254596e7815ffe9ceaf', 'shop/ticket', 'bob', 'refund', '{"order":"rejected","customer":"c4","amount":60}', '\x238c513f095ee7979c0c6f3efaa6c3d8f473ea797db27a4b9f3a45cf2ee23e65', NULL, NULL, 60000000, '{}', 1772539392000000, '\x4b348dd52bc6384479bedfc8a617566ad566f2eed3a3469afe16721d17410045', 1772452992000000, NULL, 0, 0, 'USD', '{"customer":"c4"}', '["rejected"]', NULL, NULL, '[["shop","lead","customer c4 would reach 60 USD; the limit without approval is 50 USD"]]', NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2545984217935e5a2f2', 'shop', 'admin', 'refund', '{}', '\x75bed04472e85f7a470039a557260541e31556f9427d27074b97a7c8a537b437', NULL, NULL, 16000000, '{}', 1772452992000000, '\x34514669ff9470b96d36086a78ac4851f1123f154f704c57b4b86ddbde1489fe', 1772452992000000, NULL, 0, 1, 'USD', '{"customer":"c1"}', '["x"]', NULL, NULL, NULL, NULL);
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b2545948e01e05f92917', 'shop/ticket', 'bob', 'refund', NULL, '\x51e2a287d9d0535c90ae2ed45780daefd213b4830930ed0bdd7d79243684f469', NULL, NULL, 40000000, '{}', 1772539392000000, '\x482a7c121e00b716002d4362e89dfbf021ba5366ca5445ba145e819fe8d6d7ba', 1772452992000000, NULL, 0, 0, 'USD', '{}', NULL, '{"customer":["85c53116276de1ec8be0b614e29086d2"]}', NULL, NULL, NULL);
INSERT INTO stored_ledger.rates VALUES ('EUR', '{"USD":1.5E0}');
INSERT INTO stored_ledger.refusals VALUES ('rf_669952cb7eeffa9ea90c4ffe', 'shop/ticket', 'bob', 'refund', 100000000, 'over_budget', 'cap', 1772452992000000, 1772452992000000, 1, '{"customer":"c1"}', '["refused"]', NULL, NULL, NULL, '617614b381dac0e548e0c52251945c1d', 'USD', 'shop/ticket');
INSERT INTO stored_ledger.rejections VALUES ('23eee4263ba44b941296ec7f1fd7f4a2', 'q_1a2b254596e7815ffe9ceaf', 60000000, 'dana', '50 at most', 1772452992000000, 1775131392000000, 'USD');
INSERT INTO stored_ledger.replaced_versions VALUES ('branch', 'abc');
INSERT INTO stored_ledger.requests VALUES ('e8de295ac0f24af7304c4305f6e5ec4c', '["q_1a2b25457e905b24a184aea"]');
INSERT INTO stored_ledger.requests VALUES ('b2b2c4d30de4bc73ebe9a6eee4935a3d', '["q_1a2b25458c5b67ced11bc54"]');
INSERT INTO stored_ledger.requests VALUES ('2560f7dabb49c902727c1d84d4d4f3de', '["q_1a2b25459682bcd3fc6ae08"]');
INSERT INTO stored_ledger.requests VALUES ('20a745bf99345dcaeb749956091174a8', '["q_1a2b254596e7815ffe9ceaf"]');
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
INSERT INTO stored_ledger.terms VALUES (-2709463262693196723, '', 'quote', 1772452801000000, 'q_1a2b25457e905b24a184aea', '');
INSERT INTO stored_ledger.terms VALUES (-4215546915379618497, '', 'operation', 1772452981000000, 'op_b58274e7a91cbd784daefdd4', '');
INSERT INTO stored_ledger.terms VALUES (-8494579903545003104, '', 'quote', 1772452981000000, 'q_1a2b25458c5b67ced11bc54', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'job', 1772452992000000, 'job_1a2b254592cb0dff5affaea', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'event', 1772452992000000, 't', 'feed/');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'operation', 1772452992000000, 'op_b10be10d06e610ab2bbd86d1', '');
INSERT INTO stored_ledger.terms VALUES (9039991502939896026, '', 'operation', 1772452992000000, 'op_b10be10d06e610ab2bbd86d1', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'operation', 1772452992000000, 'op_ced7d9ed1d8848b5ae5aba61', '');
INSERT INTO stored_ledger.terms VALUES (-7191091716376644078, '', 'operation', 1772452992000000, 'op_ced7d9ed1d8848b5ae5aba61', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'operation', 1772452992000000, 'op_a86ba333f9335eca4e022b46', '');
INSERT INTO stored_ledger.terms VALUES (1592518528493104688, '', 'operation', 1772452992000000, 'op_a86ba333f9335eca4e022b46', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'refusal', 1772452992000000, 'rf_669952cb7eeffa9ea90c4ffe', '');
INSERT INTO stored_ledger.terms VALUES (8745969076625837095, '', 'refusal', 1772452992000000, 'rf_669952cb7eeffa9ea90c4ffe', '');
INSERT INTO stored_ledger.terms VALUES (6376851018777205190, 'customer', 'quote', 1772452992000000, 'q_1a2b25459682bcd3fc6ae08', '');
INSERT INTO stored_ledger.terms VALUES (-3233459189564177584, '', 'quote', 1772452992000000, 'q_1a2b25459682bcd3fc6ae08', '');
INSERT INTO stored_ledger.terms VALUES (1748983143730604400, 'customer', 'quote', 1772452992000000, 'q_1a2b254596e7815ffe9ceaf', '');
INSERT INTO stored_ledger.terms VALUES (4142185893318943096, '', 'quote', 1772452992000000, 'q_1a2b254596e7815ffe9ceaf', '');
INSERT INTO stored_ledger.terms VALUES (4895413496900842574, 'customer', 'operation', 1772452992000000, 'op_453e6ef9ee7206fa60e97f55', '');
INSERT INTO stored_ledger.terms VALUES (5395104992458594383, '', 'operation', 1772452992000000, 'op_453e6ef9ee7206fa60e97f55', '');
INSERT INTO stored_ledger.tokens VALUES ('tok_402ca4fc6488ac39', 'dana', 1772452992000000, NULL, NULL, 'made for a test, and thrown away', '\x402ca4fc6488ac3907993acd12bcc9f0e6bc385ef7272cc7b93710efe70b1944', NULL, '{}');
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
CREATE INDEX operations_open_by_arguments ON stored_ledger.operations USING btree (budget, action, args_digest, (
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
