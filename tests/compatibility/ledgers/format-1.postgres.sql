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
CREATE FUNCTION stored_ledger.refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN RAISE EXCEPTION '%', TG_ARGV[0]; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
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
    pruned bigint NOT NULL
);
CREATE TABLE stored_ledger.heads (
    chain text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    hash bytea NOT NULL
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
    console_url text COLLATE pg_catalog."C"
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
    due_at bigint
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
    CONSTRAINT quotes_amount_check CHECK ((amount >= 0))
);
CREATE TABLE stored_ledger.rates (
    unit text NOT NULL COLLATE pg_catalog."C",
    rates text NOT NULL COLLATE pg_catalog."C"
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
CREATE TABLE stored_ledger.tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    expires_at bigint,
    revoked_at bigint,
    note text COLLATE pg_catalog."C",
    sha256 bytea NOT NULL
);
CREATE TABLE stored_ledger.workflows (
    name text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    budget text NOT NULL COLLATE pg_catalog."C",
    "limit" text COLLATE pg_catalog."C",
    sources text NOT NULL COLLATE pg_catalog."C",
    versions text NOT NULL COLLATE pg_catalog."C",
    overlap text NOT NULL COLLATE pg_catalog."C",
    lease bigint NOT NULL,
    max_attempts bigint NOT NULL,
    max_wait bigint NOT NULL,
    recheck text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT workflows_max_attempts_check CHECK ((max_attempts > 0))
);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e5babc42d39e812b', 'q_1a2b150e5ba19daa9b67ba4', 'task/old', 'used', '["alice"]', 1772539200000000, 'op_0f6e69aa825eb094c8982b3f', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e5d46835910352cc', 'q_1a2b150e5d3149779387b22', 'task/new', 'used', '["alice"]', 1772539201000000, 'op_6a619cdc7509ca401bd227db', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e5dc7da998e1ed6f', 'q_1a2b150e5dcda737fe61007', 'task/new', 'pending', '["alice"]', 1772539201000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e5e487858aa7d9a4', 'q_1a2b150e5e1901fcf9ad321', 'task', 'used', '["alice"]', 1772539201000000, 'succeeded', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e5f9968fc1fac213', 'q_1a2b150e5f6a385a06863de', 'task', 'used', '["alice"]', 1772539201000000, 'reserved', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e6011cc77ef1fdec', 'q_1a2b150e5ff03f02058f779', 'task', 'used', '["alice"]', 1772539201000000, 'cancelled', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e60cd175da303b3e', 'q_1a2b150e609071fbef98ff8', 'task', 'used', '["alice"]', 1772539201000000, 'unknown', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e61f6c84b9c88470', 'q_1a2b150e61cb99df166cff7', 'task', 'used', '["alice"]', 1772539201000000, 'contradicted', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e62d7bd96bdbcf1d', 'q_1a2b150e62af8b686a353b3', 'task', 'used', '["alice"]', 1772539201000000, 'disputed', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e642ead176a38e57', 'granted', 'task', 'granted', '["alice"]', 1772539381000000, NULL, NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e646af9ce8740015', 'rejected', 'task', 'rejected', '["alice"]', 1772539381000000, NULL, 'too much', 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e64e106a77ad2f99', 'revoked', 'task', 'revoked', '["alice"]', 1772539381000000, NULL, 'no reason was given', 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e6653fdafa50b3a3', 'q_1a2b150e665185f67fac1fd', 'task/job_1a2b150e65d3c564ad532eb', 'used', '["alice"]', 1772539381000000, 'op_b58274e7a91cbd784daefdd4', NULL, 0);
INSERT INTO stored_ledger.approvals VALUES ('ap_1a2b150e6753ca3a1af57bd', 'q_1a2b150e67547b68c110beb', 'task/job_1a2b150e66d22fcb6e51340', 'pending', '["alice"]', 1772539381000000, NULL, NULL, 0);
INSERT INTO stored_ledger.budgets VALUES ('task', '["1000 USD/day","100 calls"]', '["alice"]', '["dana","eli"]', '["rita"]', '["50 USD"]', 1, 'Asia/Tokyo', NULL, NULL, NULL, 1);
INSERT INTO stored_ledger.budgets VALUES ('task/cold', '[]', '[]', '[]', '[]', '[]', 2, 'UTC', 'under review', NULL, NULL, 1);
INSERT INTO stored_ledger.budgets VALUES ('task/old', '["10 USD"]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', NULL, 0);
INSERT INTO stored_ledger.budgets VALUES ('task/new', '["500 USD"]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', NULL, 0);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b150e6539f8ca39def9f', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b150e6539f8ca39def9f', 0);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b150e65d3c564ad532eb', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b150e65d3c564ad532eb', 0);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b150e66d22fcb6e51340', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b150e66d22fcb6e51340', 0);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b150e67c03846ea50c5a', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b150e67c03846ea50c5a', 0);
INSERT INTO stored_ledger.budgets VALUES ('task/job_1a2b150e6accba1267536a2', '[]', '[]', '[]', '[]', '[]', 1, 'Asia/Tokyo', NULL, 'alice', 'job_1a2b150e6accba1267536a2', 0);
INSERT INTO stored_ledger.counters VALUES ('task/old', 9223372036854775807, 'USD', 'lifetime', 0, 1000000, 0);
INSERT INTO stored_ledger.counters VALUES ('task/new', 9223372036854775807, 'USD', 'lifetime', 0, 2000000, 0);
INSERT INTO stored_ledger.counters VALUES ('task', 1772463600000000, 'USD', 'day', 0, 38000000, 9000000);
INSERT INTO stored_ledger.counters VALUES ('task', 9223372036854775807, 'USD', 'lifetime', 98000000, 38000000, 9000000);
INSERT INTO stored_ledger.counters VALUES ('task', 9223372036854775807, 'calls', 'lifetime', 4000000, 4000000, 1000000);
INSERT INTO stored_ledger.credits VALUES ('succeeded', 'back', 2000000, 1772452801000000, 'EUR');
INSERT INTO stored_ledger.earmark VALUES ('7e37aabb776e9664214a609044d4f8e4', 1, NULL, NULL);
INSERT INTO stored_ledger.events VALUES ('succeeded', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x13203af80156116151b277fac890b131f1185e083e5b0869c07708a656329da9', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e6539f8ca39def9f', 0);
INSERT INTO stored_ledger.events VALUES ('unknown', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\xd1ce8e902ff829fcdc4e08a5e53bc56425edc828ce5e15dfbb47e1ef1fdfb506', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e65d3c564ad532eb', 0);
INSERT INTO stored_ledger.events VALUES ('waiting', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\xc59c8b8c19330ec330ee1a00396c7c48a57ff2571f12601e340c44c6bb9b45a2', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e66d22fcb6e51340', 0);
INSERT INTO stored_ledger.events VALUES ('failed', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28', 1772452981000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e67c03846ea50c5a', 0);
INSERT INTO stored_ledger.events VALUES ('cancelled', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x60f40c2affc9e1e2d7ac8d7aa753d39afcde43e7804ac820eecc57362604c87d', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e6909f686da1f2fb', 0);
INSERT INTO stored_ledger.events VALUES ('expired', 'feed', '', 'work', 1, NULL, NULL, 1772452992000000, '{"n":1}', '\x93a213c2f1805e4fbe259b0f58fe15793f15dfc95b35b46feb1b518e1d5452d6', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e69571320c21e4da', 0);
INSERT INTO stored_ledger.events VALUES ('superseded', 'feed', '', 'work', 1, 'item', '2', NULL, '{"n":1}', '\x1566051a5338e25225f07bdebd81ff657026723f9d1643e74427f6c5bda94aed', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e699485e1a7341e0', 0);
INSERT INTO stored_ledger.events VALUES ('denied', 'feed', '', 'work', 1, 'branch', NULL, NULL, '{"n":1}', '\x28fee55609a6a440161bf12dd464755acf121ba37f77945cf988214ab54dc0a9', 1772452991000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e69c082588f311b6', 0);
INSERT INTO stored_ledger.events VALUES ('overlap', 'feed', '', 'work', 1, 'item', '2', NULL, '{"n":1}', '\x1a388fbaec88850c91217200b53ea794fc90cd2fe86a7bd10f76abbd204a3b22', 1772452991000000, 'task', 'overlap', 'overlap', 'job_1a2b150e699485e1a7341e0 already stands for this work', 'job_1a2b150e699485e1a7341e0', 0);
INSERT INTO stored_ledger.events VALUES ('running', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x8c537f0faa677acc05333e6cabc0f6f43498db8624fd2cc3d07ec9178aac1676', 1772452992000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e6accba1267536a2', 0);
INSERT INTO stored_ledger.events VALUES ('pending', 'feed', '', 'work', 1, NULL, NULL, NULL, '{"n":1}', '\x59ae32c997ecba44c225c8975de39c2416862c45e766f3021ff6c1c48243be82', 1772452992000000, 'task', 'admitted', 'admitted', NULL, 'job_1a2b150e6b06cf8ae7df81b', 0);
INSERT INTO stored_ledger.events VALUES ('pending', 'feed', '291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401', 'work', 1, NULL, NULL, NULL, '"other content"', '\x291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401', 1772452992000000, 'task', 'conflict', 'conflict', 'an event with this id had other content', NULL, 0);
INSERT INTO stored_ledger.events VALUES ('ahead', 'feed', '', 'work', 1, 'item', '4', NULL, '{"n":1}', '\xf96c477839b015c5b95bde63c30fe87f5e961c931de5adbbc0351c171dd092b6', 1772452992000000, 'task', 'ahead', 'ahead', 'the ledger has not seen version 4 of item yet', 'job_1a2b150e6b478c8ea9e74fd', 0);
INSERT INTO stored_ledger.events VALUES ('stale', 'feed', '', 'work', 1, 'item', '1', NULL, '{"n":1}', '\xca4fd4153c80d134fe4c48ca2ed93ba2d0564f7eb8eac981f0832b63d97d0b5f', 1772452992000000, 'task', 'stale', 'stale', 'it is for version 1, and item is at 3', NULL, 0);
INSERT INTO stored_ledger.events VALUES ('unsupported', 'feed', '', 'work', 2, NULL, NULL, NULL, '{"n":1}', '\x17173ae4ecfde82cc52eac5fc3ece566739613943ee432527ca8ec3fb405deaa', 1772452992000000, 'task', 'unsupported', 'unsupported', 'work has no version 2', NULL, 0);
INSERT INTO stored_ledger.events VALUES ('refused', 'feed', '', 'none', 1, NULL, NULL, NULL, '{"n":1}', '\x631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356', 1772452992000000, NULL, 'denied', 'denied', 'there is no workflow none', NULL, 0);
INSERT INTO stored_ledger.events VALUES ('late', 'feed', '', 'work', 1, NULL, NULL, 1772452800000000, '{"n":1}', '\x16ee1469c85bc78d0787b7bf6ddd98515afbc7b6d342d04062463ef907c4a729', 1772452992000000, 'task', 'expired', 'expired', 'it expired at 2026-03-02 12:00:00 UTC', NULL, 0);
INSERT INTO stored_ledger.heads VALUES ('task', 89, '\xc032e976309714098173164377415c43fa90ab61879d90cdf0467101a85668d0');
INSERT INTO stored_ledger.heads VALUES ('', 10, '\x25bb74201cb2c0756ac5eb3b444b6866e452d7fe2099ce090188bea1886d5cc1');
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e6539f8ca39def9f', 'succeeded', 'work', 1, 'task', 'feed', 'succeeded', NULL, NULL, NULL, 1772452981000000, 1, '[]', NULL, '{"step":2}', NULL, NULL, 1772452981000000, NULL, 53, '\x5b70cce52f0fb48656b9347c0b08f3b8', 1, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e65d3c564ad532eb', 'unknown', 'work', 1, 'task', 'feed', 'unknown', NULL, NULL, NULL, 1772452981000000, 1, '[]', 'one of its operations is unknown', '{"step":2}', NULL, NULL, NULL, NULL, 56, '\xec6d6f0ae3d95feeb3e26e7a80d90f7a', 1, 1, 'succeeded', 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e66d22fcb6e51340', 'waiting', 'work', 1, 'task', 'feed', 'waiting', NULL, NULL, NULL, 1772452981000000, 0, '[]', 'it needs approval', '{"step":2}', 'q_1a2b150e67547b68c110beb', 1772539381000000, NULL, NULL, 61, '\xa3bf6524bbcacfe0dea6cb64d1b08237', 1, 0, NULL, 0, 1772452981000000, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e67c03846ea50c5a', 'failed', 'work', 1, 'task', 'feed', 'failed', NULL, NULL, NULL, 1772452981000000, 2, '["it broke","it broke"]', 'attempt 2 failed, and it has no attempts left', '{"step":2}', NULL, NULL, 1772452986000000, NULL, 66, '\x98b58d74cba483cd6d05e7cc752093ab', 1, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e6909f686da1f2fb', 'cancelled', 'work', 1, 'task', 'feed', 'cancelled', NULL, NULL, NULL, 1772452991000000, 0, '[]', 'no reason was given', NULL, NULL, NULL, 1772452991000000, NULL, 72, NULL, 0, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e69571320c21e4da', 'expired', 'work', 1, 'task', 'feed', 'expired', NULL, NULL, 1772452992000000, 1772452991000000, 0, '[]', 'its event expired at 2026-03-02 12:03:12 UTC', NULL, NULL, NULL, 1772452992000000, NULL, 74, NULL, 0, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e699485e1a7341e0', 'superseded', 'work', 1, 'task', 'feed', 'superseded', 'item', '2', NULL, 1772452991000000, 0, '[]', 'item has moved from version 2 to 3', NULL, NULL, NULL, 1772452992000000, 'item', 75, NULL, 0, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e69c082588f311b6', 'denied', 'work', 1, 'task', 'feed', 'denied', 'branch', NULL, NULL, 1772452991000000, 0, '[]', 'The resource branch is not allowed to alice. Ask an admin.', NULL, NULL, NULL, 1772452992000000, 'branch', 76, NULL, 0, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e6accba1267536a2', 'running', 'work', 1, 'task', 'feed', 'running', NULL, NULL, NULL, 1772452992000000, 1, '[]', NULL, NULL, NULL, 1772453052000000, NULL, NULL, 81, '\x6438f8606ce839053848e654427238f7', 1, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e6b06cf8ae7df81b', 'pending', 'work', 1, 'task', 'feed', 'pending', NULL, NULL, NULL, 1772452992000000, 0, '[]', NULL, NULL, NULL, 1772452992000000, NULL, NULL, 83, NULL, 0, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.jobs VALUES ('job_1a2b150e6b478c8ea9e74fd', 'waiting', 'work', 1, 'task', 'feed', 'ahead', 'item', '4', NULL, 1772452992000000, 0, '[]', 'the ledger has not seen version 4 of item yet', NULL, NULL, 1772452992000000, NULL, 'item', 85, NULL, 0, 0, NULL, 0, NULL, 0);
INSERT INTO stored_ledger.journal VALUES ('task', 1, 1772452800000000, '\xb968a664397bed49', 'admin', 'budget.set', 'task', '{"limits":["1000 USD/day","100 calls"],"spenders":["alice"],"approvers":["dana","eli"],"reconcilers":["rita"],"approve_above":["50 USD"],"timezone":"Asia/Tokyo"}', '\x8896a26a98923aeda81f395e79d2fc9c599197225c5db2373a1c8baee4e060b0');
INSERT INTO stored_ledger.journal VALUES ('task', 2, 1772452800000000, '\x175afc8c8359ccb9', 'admin', 'budget.set', 'task/cold', '{"quorum":2}', '\xb5b2e4836625df63a21bff7fe74330837980fe56c374c44d9ca74120faa8392d');
INSERT INTO stored_ledger.journal VALUES ('task', 3, 1772452800000000, '\xf3313a06d05f63dc', 'admin', 'budget.frozen', 'task/cold', '{"reason":"under review"}', '\xc6dae594fd3e9838e52a4ee3bca8ff6d708415cde547eefd7a9fb708c8e46223');
INSERT INTO stored_ledger.journal VALUES ('', 1, 1772452800000000, '\x84a7f7008c53b22c', 'admin', 'rate.set', 'EUR/USD', '{"rate":"1.5"}', '\x4e759f2a0f781a6474640d91b6d82a93454e8f9fb4588847b47c9c4de3db1329');
INSERT INTO stored_ledger.journal VALUES ('', 2, 1772452800000000, '\xa19153d620cb1f21', 'admin', 'resource.set', 'branch', '{"version":"abc","allowed":true}', '\x53961e2b3cda3af7dfef356e0482883a84b69c473cc32c4ca89cb4648152e3fa');
INSERT INTO stored_ledger.journal VALUES ('', 3, 1772452800000000, '\x0b38346705a8f721', 'admin', 'resource.set', 'branch', '{"version":"def","allowed":true}', '\x8b81cb0c34d21c50aaea8fb1821101bc177a2d2a50f82c516f3c2bf90e592fef');
INSERT INTO stored_ledger.journal VALUES ('', 4, 1772452800000000, '\x8f3663a5094322f4', 'admin', 'resource.set', 'item', '{"version":2,"allowed":true}', '\x177b87c524a006d44d18ae41c920ecc2896cabd78848ab978e8012a8db734587');
INSERT INTO stored_ledger.journal VALUES ('', 5, 1772452800000000, '\xaf9c017a6ba936bb', 'admin', 'source.set', 'feed', '{"publishers":["alice"],"routes":[{"workflow":"work","on":["stock.*"],"when":null,"name":"work","workflow_version":1,"id":null,"resource":null,"version":null,"expires_at":null}]}', '\x3c94b5f97fe42d9e6b3091f17326db779a8d54e1fc68375d939be2263597d506');
INSERT INTO stored_ledger.journal VALUES ('task', 4, 1772452800000000, '\x3878db64ddcbfa3b', 'admin', 'workflow.set', 'work', '{"actor":"alice","budget":"task","sources":["feed"],"max_attempts":2}', '\x06af6884c1d0850fa7b9334340f9666647d7bb8e4c071578695c99fb01dfffdf');
INSERT INTO stored_ledger.journal VALUES ('task', 5, 1772452800000000, '\x0f14f5d4eb8a6a75', 'admin', 'schedule.set', 'schedule:hourly', '{"cron":"0 * * * *","workflow":"work"}', '\x2b78414c2baf91c94d3d5d858b14f503e2d3b3a240710b391b813ff6b5937a87');
INSERT INTO stored_ledger.journal VALUES ('', 6, 1772452800000000, '\xf75cd695c52845a6', 'admin', 'notification.set', 'team', '{"on":["approval"],"url_env":"TEAM_URL","secret_env":"TEAM_SECRET"}', '\xb43591f1908e171367b4c1f6a83db319738cade7ffaebb304251e347f3d6c2bd');
INSERT INTO stored_ledger.journal VALUES ('task', 6, 1772452800000000, '\xe9e1e08702c22849', 'alice', 'budget.opened', 'task/old', '{"limits":["10 USD"]}', '\x9fe67fd562853cf8263c7e7798cf59bf5c02f22811b7564ea901c0904af6d33a');
INSERT INTO stored_ledger.journal VALUES ('task', 7, 1772452800000000, '\x92e0d07b7a807617', 'alice', 'operation.started', 'op_0f6e69aa825eb094c8982b3f', '{"amount":"1 USD","digest":"38a6b9448ae3a08e155e29000158294f0a990c56eb698a8848cc740442ec8aaa"}', '\x4afb5109046ca9f063f35e3c6049a183a78be8846669d3a6c5db7a696e1c2e9b');
INSERT INTO stored_ledger.journal VALUES ('task', 8, 1772452800000000, '\x6ca039e571984636', 'alice', 'operation.succeeded', 'op_0f6e69aa825eb094c8982b3f', '{"by":"apply","amount":"1 USD"}', '\xe21f34f0b239253971c06240a1f6726c103f384dca00074a94557b96c1c1a4ec');
INSERT INTO stored_ledger.journal VALUES ('task', 9, 1772452801000000, '\x44325c799f3101ed', 'admin', 'ledger.pruned', 'operations', '{"count":1,"before":"2026-03-02 12:00:01+00:00"}', '\x431703b1bc1671d6b22f662018f6f411f58811879a975a9433964b4fb1572cef');
INSERT INTO stored_ledger.journal VALUES ('task', 10, 1772452801000000, '\x00d11c425eb64e5a', 'admin', 'ledger.pruned', 'quotes', '{"count":1,"before":"2026-03-02 12:00:01+00:00"}', '\x22a07c2ce9907a650c2fd48599d57f5bd362a42ad1b2cef5c10bafd70020eac3');
INSERT INTO stored_ledger.journal VALUES ('task', 11, 1772452801000000, '\x51240c40cadd2a99', 'alice', 'budget.opened', 'task/new', '{"limits":["500 USD"]}', '\xa9faae3e74227e9f17bdbf297ff8a428a522d297415c73aa56bab1a5825dc66b');
INSERT INTO stored_ledger.journal VALUES ('task', 12, 1772452801000000, '\xc8f9c481befead8d', 'alice', 'operation.started', 'op_6a619cdc7509ca401bd227db', '{"amount":"2 USD","digest":"8404a0fea4f8cc32f081723bbe8421f836c1f57bac3a56628ff90cbdfcbea11e"}', '\xd642274a827d48dbb35bf340454bf09e01cab168bb4f91ba86b483b1710a737a');
INSERT INTO stored_ledger.journal VALUES ('task', 13, 1772452801000000, '\xc9f4f172c85a6d92', 'alice', 'operation.succeeded', 'op_6a619cdc7509ca401bd227db', '{"by":"apply","amount":"2 USD"}', '\x02a453bb8bd583a66c13e099777e2188ca39f902c579a7d97eaec34feff11cb0');
INSERT INTO stored_ledger.journal VALUES ('task', 14, 1772452801000000, '\xaa6468650a741248', 'alice', 'quote.made', 'q_1a2b150e5dcda737fe61007', '{"budget":"task/new","action":"pay","amount":"60 USD","digest":"79c556719addd33dff9637e89c728acc01acb64dbbb4ce352d4a796ae934f7fa"}', '\x1eb70b84ad5dc501b7bd63c5e3d1a44b2e1e7a23afa39b8577c8e2f34af73195');
INSERT INTO stored_ledger.journal VALUES ('task', 15, 1772452801000000, '\xaa6468650a741248', 'alice', 'quote.refused', 'q_1a2b150e5dcda737fe61007', '{"command":"begin_call","code":"approval_required","reason":"pay for 60 USD needs 1 approval. An approver can run `earmark approve q_1a2b150e5dcda737fe61007`; then make the same call again."}', '\x16ef36e017229bce395c9450c8dab7aa4d4e45a637d9db7bbd47d8bbca478526');
INSERT INTO stored_ledger.journal VALUES ('task', 16, 1772452801000000, '\x402cc9cd47bde2a2', 'alice', 'quote.made', 'q_1a2b150e5e1901fcf9ad321', '{"budget":"task","action":"buy","amount":"4 EUR","digest":"a4d272b4496323a78d7ab9f08b64330dfd77b142d16faecb59bf829ba3780381"}', '\x8a13cc7893216a6f109b65e6f407aad72bbcb83164aaad2ef758cebf999e88b6');
INSERT INTO stored_ledger.journal VALUES ('task', 17, 1772452801000000, '\x2c905e01c5a7cc9c', 'alice', 'quote.approved', 'q_1a2b150e5e1901fcf9ad321', '{"approval":"ap_1a2b150e5e487858aa7d9a4","missing":0}', '\x784e72aefbe82e47e28dea4a8c03867686da6d0ff65b9bca56017c6985b4cddd');
INSERT INTO stored_ledger.journal VALUES ('task', 18, 1772452801000000, '\x5c75f37c5d162d36', 'alice', 'operation.reserved', 'succeeded', '{"quote":"q_1a2b150e5e1901fcf9ad321","approval":"ap_1a2b150e5e487858aa7d9a4","amount":"4 EUR"}', '\x6c0c784bca135371eccba19d09d7df0f2baf359ab1773a1ea4f662a900ade548');
INSERT INTO stored_ledger.journal VALUES ('task', 19, 1772452801000000, '\x815805393d5f894e', 'alice', 'operation.claimed', 'succeeded', '{"amount":"4 EUR"}', '\x0b8e127d153a1b33e2b7cb7b8338b1770b30a05b15e3ed93275e0970cffc67cb');
INSERT INTO stored_ledger.journal VALUES ('task', 20, 1772452801000000, '\xd83e2e855948e0bc', 'alice', 'operation.succeeded', 'succeeded', '{"by":"apply","amount":"4 EUR"}', '\x19f9ebae74ebaa309afbc48c86bb7024460f411a7037dd23691ce9e4225b2bca');
INSERT INTO stored_ledger.journal VALUES ('task', 21, 1772452801000000, '\x089650d6f9445969', 'admin', 'operation.credited', 'succeeded', '{"amount":"2 EUR","key":"back"}', '\x7806297a8e4edfd75fc2253230d1dd196ba6ef9cd85e6aed072c7368a4fbd32c');
INSERT INTO stored_ledger.journal VALUES ('task', 22, 1772452801000000, '\xce6f4660771f48cd', 'alice', 'quote.made', 'q_1a2b150e5f6a385a06863de', '{"budget":"task","action":"buy","amount":"8 USD","digest":"061917d2da867fc0721592d6c8df6392f263457680bc6e4ae73508171393d20d"}', '\x4c6a2667ea1a06082b237f53c035be05c8397f422bcce9c24737d7c9ca94c247');
INSERT INTO stored_ledger.journal VALUES ('task', 23, 1772452801000000, '\xccb821ec9a3c377d', 'alice', 'quote.approved', 'q_1a2b150e5f6a385a06863de', '{"approval":"ap_1a2b150e5f9968fc1fac213","missing":0}', '\xa64c3eb782af08d2fa2ba2822363aa4b608117522578f40bc8215925f198dda1');
INSERT INTO stored_ledger.journal VALUES ('task', 24, 1772452801000000, '\x095fc8d5ba5dff41', 'alice', 'operation.reserved', 'reserved', '{"quote":"q_1a2b150e5f6a385a06863de","approval":"ap_1a2b150e5f9968fc1fac213","amount":"8 USD"}', '\xbff1c767cd7b8bf4e0ad6f3411bb917c02b79497882ab79cb0be11a8ab753d8b');
INSERT INTO stored_ledger.journal VALUES ('task', 25, 1772452801000000, '\xf687a68633c214e5', 'alice', 'quote.made', 'q_1a2b150e5ff03f02058f779', '{"budget":"task","action":"buy","amount":"9 USD","digest":"18e427e6bad513575d06a5982d6d676ceaaa95037d1039269803f4e5221e0f84"}', '\x53c75f33bd33c6c191b62f54465262c31dd5be53edaa16a919b2305d78d2ead7');
INSERT INTO stored_ledger.journal VALUES ('task', 26, 1772452801000000, '\xefdd4366ec2a763c', 'alice', 'quote.approved', 'q_1a2b150e5ff03f02058f779', '{"approval":"ap_1a2b150e6011cc77ef1fdec","missing":0}', '\x61d0036460d1bd487bf5e53bdd138f26bf411c7a821483d5dc4c6e6730a78b88');
INSERT INTO stored_ledger.journal VALUES ('task', 27, 1772452801000000, '\x1d03ee64359aa791', 'alice', 'operation.reserved', 'cancelled', '{"quote":"q_1a2b150e5ff03f02058f779","approval":"ap_1a2b150e6011cc77ef1fdec","amount":"9 USD"}', '\xacd6858e0e46029623b8e3b205449c145961645d28a30405aa0e04affc4126fe');
INSERT INTO stored_ledger.journal VALUES ('task', 28, 1772452801000000, '\xae6a35276d8f0bf7', 'alice', 'operation.released', 'cancelled', '{"reason":"it was cancelled by alice"}', '\x90a24aecfefc58688b1c4b03b4338b3654fc6c9587e0946fe2eca16625da6412');
INSERT INTO stored_ledger.journal VALUES ('task', 29, 1772452801000000, '\x3289fd95a0146740', 'alice', 'quote.made', 'q_1a2b150e609071fbef98ff8', '{"budget":"task","action":"buy","amount":"16 USD","digest":"e14caa2855ecea044ee31326b927913bd8c30041136697367710496b75ba8cb2"}', '\x5fbcaf6a8fb7c8cee93b2115cf3dc65249f5693420468ea1d657b044ff980e89');
INSERT INTO stored_ledger.journal VALUES ('task', 30, 1772452801000000, '\x04ef04e57c494683', 'alice', 'quote.approved', 'q_1a2b150e609071fbef98ff8', '{"approval":"ap_1a2b150e60cd175da303b3e","missing":0}', '\x3c5483f96ca8c8f5995e50c740fcc9a3a4612208f67ddd3a0252b6e6f4166f9c');
INSERT INTO stored_ledger.journal VALUES ('task', 31, 1772452801000000, '\xeb586e264d1f48af', 'alice', 'operation.reserved', 'unknown', '{"quote":"q_1a2b150e609071fbef98ff8","approval":"ap_1a2b150e60cd175da303b3e","amount":"16 USD"}', '\x4430ce6a8c27833a681ceffdf0cbb5ed425db9f61c3f3840fcabc7336e21e0d8');
INSERT INTO stored_ledger.journal VALUES ('task', 32, 1772452801000000, '\x15fa0167fb0cedc9', 'alice', 'operation.claimed', 'unknown', '{"amount":"16 USD"}', '\x359eb201aa7e088b16f043b639283ba481725062b83200d93e24b7d0e3b4a5ac');
INSERT INTO stored_ledger.journal VALUES ('task', 33, 1772452801000000, '\xd84c038d9707f4cf', 'alice', 'operation.unanswered', 'unknown', '{"reason":"the call ended with TimeoutError"}', '\xc05e6de92ba7419e31b21699fe78a8e1a250c638a628869500367a4845e8e458');
INSERT INTO stored_ledger.journal VALUES ('task', 34, 1772452801000000, '\xe88717e543d52253', 'alice', 'quote.made', 'q_1a2b150e61cb99df166cff7', '{"budget":"task","action":"buy","amount":"32 USD","digest":"5d5e0487570fbd64955e5c17093f68adf1960f119d904bdc05a02a7e3707698b"}', '\xa76778c7ef81a8c2f4588fc2f2a19fd20dce2d0a12e32b4da054f0180e857352');
INSERT INTO stored_ledger.journal VALUES ('task', 35, 1772452801000000, '\x1903677211d3e4fc', 'alice', 'quote.approved', 'q_1a2b150e61cb99df166cff7', '{"approval":"ap_1a2b150e61f6c84b9c88470","missing":0}', '\x3ac7b75b69a02a1b5dd5468e6b8e73ef352c944d8b880d680006d44fdc5302ea');
INSERT INTO stored_ledger.journal VALUES ('task', 36, 1772452801000000, '\x1da494681223fb8a', 'alice', 'operation.reserved', 'contradicted', '{"quote":"q_1a2b150e61cb99df166cff7","approval":"ap_1a2b150e61f6c84b9c88470","amount":"32 USD"}', '\x2ca7ba070b2070bc9b618ffac051f4205712c52d2004c8e236cd853ac90f51c0');
INSERT INTO stored_ledger.journal VALUES ('task', 37, 1772452801000000, '\x27146b8b97e3c482', 'alice', 'operation.claimed', 'contradicted', '{"amount":"32 USD"}', '\xb88720f405b7a3a6108aa5bc3d37a48dfc8e320b36d06e4deed3309cfb60f86e');
INSERT INTO stored_ledger.journal VALUES ('task', 38, 1772452801000000, '\x92c24e40751d141d', 'alice', 'operation.unanswered', 'contradicted', '{"reason":"the call ended with TimeoutError"}', '\x5229c9efa068cd704b9a990b625f2a7f488751d61699c0bf0c46eae7b9884cff');
INSERT INTO stored_ledger.journal VALUES ('task', 39, 1772452801000000, '\x71094d92fdca86ea', 'alice', 'quote.made', 'q_1a2b150e62af8b686a353b3', '{"budget":"task","action":"buy","amount":"5 USD","digest":"093ac74cb6904cd2abb5663e8be6442992b70458b231595f1c97fe29ddd8d476"}', '\x408c5baeab0c18b38487188ec0beb33225e14a709bdf5fbb0f11b891327976ad');
INSERT INTO stored_ledger.journal VALUES ('task', 40, 1772452801000000, '\x237ce185a4d13ca0', 'alice', 'quote.approved', 'q_1a2b150e62af8b686a353b3', '{"approval":"ap_1a2b150e62d7bd96bdbcf1d","missing":0}', '\x4df43e3c6d9b0f224583b8ef1f72c4478e929b0b0313be5599a85921e6299638');
INSERT INTO stored_ledger.journal VALUES ('task', 41, 1772452801000000, '\x214ed41d184bbdf2', 'alice', 'operation.reserved', 'disputed', '{"quote":"q_1a2b150e62af8b686a353b3","approval":"ap_1a2b150e62d7bd96bdbcf1d","amount":"5 USD"}', '\xcbcc0098474b3abb4a64fba04014cad51295181a10eccf834d6bb0d6903c4379');
INSERT INTO stored_ledger.journal VALUES ('task', 42, 1772452801000000, '\x3a5ed5b43be1e6f3', 'alice', 'operation.claimed', 'disputed', '{"amount":"5 USD"}', '\x4421c10331fe6e94fe50a08945299eb9ede3e1cb9ceeb359f96db852255f7fe4');
INSERT INTO stored_ledger.journal VALUES ('task', 43, 1772452801000000, '\x7e6e8e7cdd4cf70b', 'alice', 'operation.disputed', 'disputed', '{"by":"apply","amount":"64 USD","reason":"it was quoted at 5 USD, but the receiver reports 64 USD"}', '\x2cd8cad16f375247b5f5ce9ec7bcdd4618d7f987093f562639cf7018bfd54344');
INSERT INTO stored_ledger.journal VALUES ('task', 44, 1772452981000000, '\x7136342ed23aa7c6', 'dana', 'operation.released', 'contradicted', '{"by":"person","evidence":"no_effect","reason":"not on the statement"}', '\xcd5bf931c562b58f8ff872a752225e500303f4f421863cc149375eeccfc278a3');
INSERT INTO stored_ledger.journal VALUES ('task', 45, 1772452981000000, '\xb65f79727634a995', 'admin', 'operation.succeeded', 'contradicted', '{"by":"lookup","amount":"32 USD","late":true,"reason":"it was released, and then evidence showed that it took effect"}', '\xcb1ee3910507896012957b214e3f29fda4c59d8b148013bc41701db7093b62d7');
INSERT INTO stored_ledger.journal VALUES ('task', 46, 1772452981000000, '\x5f5ed9ee7a0aa8ba', 'alice', 'quote.made', 'granted', '{"budget":"task","action":"buy","amount":"3 USD","digest":"af869c5bfe1f3b9fcf2a26461c3244de4adcd9d10429fbc521f45e55b4ba7e0f"}', '\x984d14f27ac8595a0300fcbf80af9f8462a6c55f0ea5926df90dfaac4433f0c1');
INSERT INTO stored_ledger.journal VALUES ('task', 47, 1772452981000000, '\xb6a8268bff5fe298', 'alice', 'quote.approved', 'granted', '{"approval":"ap_1a2b150e642ead176a38e57","missing":0}', '\x02d08e23adc7a8429a0db61c9881d4e4d099e949d69455bedda7670a1f35b04a');
INSERT INTO stored_ledger.journal VALUES ('task', 48, 1772452981000000, '\xb574728626d882fb', 'alice', 'quote.made', 'rejected', '{"budget":"task","action":"buy","amount":"70 USD","digest":"23ac08214535363d0d30a234ccdc849325605fa4d8829030f5680d9c0196ed04"}', '\x437f3680bdc55e083c20da6314e76438d8242efc277c2094f7f02b850c4d08b9');
INSERT INTO stored_ledger.journal VALUES ('task', 49, 1772452981000000, '\x7dc7701a9b7f8b1e', 'alice', 'quote.approved', 'rejected', '{"approval":"ap_1a2b150e646af9ce8740015","missing":1}', '\x1122a46f46b78aa8c23b534ab30f1558e891e588792f15ed138b36d8ecf228ec');
INSERT INTO stored_ledger.journal VALUES ('task', 50, 1772452981000000, '\xa85f64be7ac55432', 'dana', 'quote.rejected', 'rejected', '{"approval":"ap_1a2b150e646af9ce8740015","reason":"too much"}', '\x9afe0b6e52df98a1846257626114f730bc01dd341035c24db3e140b76f91f488');
INSERT INTO stored_ledger.journal VALUES ('task', 51, 1772452981000000, '\xfc89a9894aa00595', 'alice', 'quote.made', 'revoked', '{"budget":"task","action":"buy","amount":"7 USD","digest":"bd58bfe5c8b7ebad7403946a50a224b3fd454448b5de74f926c1a0b7bb1e7032"}', '\xee3d56c83c4bd21734de0bdce2c6f72df11b7cf93c9231bd219126857c44ffa3');
INSERT INTO stored_ledger.journal VALUES ('task', 52, 1772452981000000, '\xec0d26f9266e946d', 'alice', 'quote.approved', 'revoked', '{"approval":"ap_1a2b150e64e106a77ad2f99","missing":0}', '\x44b308ce74f1dbec12fe00fc7a47ad00571ce792d1eaacff5a6e7c4ae37586fc');
INSERT INTO stored_ledger.journal VALUES ('task', 53, 1772452981000000, '\x988fd8836ec5fbaa', 'dana', 'quote.revoked', 'revoked', '{"approval":"ap_1a2b150e64e106a77ad2f99","reason":"no reason was given"}', '\x3ca83e895835753b9b27e5f65477c6963e9eb3e536fab4999cc4abeb2b1d82c7');
INSERT INTO stored_ledger.journal VALUES ('task', 54, 1772452981000000, '\xcdc5da4c8cb4dd06', 'admin', 'event.admitted', 'feed/succeeded', '{"workflow":"work","job":"job_1a2b150e6539f8ca39def9f","digest":"13203af80156116151b277fac890b131f1185e083e5b0869c07708a656329da9"}', '\x8531639fe3d10781170428cf66f60305b4d65cd8543c3db3e353da72f1fbcbd3');
INSERT INTO stored_ledger.journal VALUES ('task', 55, 1772452981000000, '\x040827d22c566e09', 'alice', 'job.running', 'job_1a2b150e6539f8ca39def9f', '{"attempt":1}', '\x78479dbabf513bc78166180376a89d96d38ac8f8d4203f511dbd853cd0f8bb50');
INSERT INTO stored_ledger.journal VALUES ('task', 56, 1772452981000000, '\xd17125be160b0870', 'alice', 'job.succeeded', 'job_1a2b150e6539f8ca39def9f', '{}', '\x5b2921a928a7a8b1ae7487ad1753055b16fd6e11a81cf4d4a471e7da24e40f7b');
INSERT INTO stored_ledger.journal VALUES ('task', 57, 1772452981000000, '\x0e8208e5875f9818', 'admin', 'event.admitted', 'feed/unknown', '{"workflow":"work","job":"job_1a2b150e65d3c564ad532eb","digest":"d1ce8e902ff829fcdc4e08a5e53bc56425edc828ce5e15dfbb47e1ef1fdfb506"}', '\x8cc17839928e0a1ff4520ce28ccecb451daa77914b8ea80e32fd115402fc69b6');
INSERT INTO stored_ledger.journal VALUES ('task', 58, 1772452981000000, '\x221971b4e773f2f2', 'alice', 'job.running', 'job_1a2b150e65d3c564ad532eb', '{"attempt":1}', '\xb00b65830ce48fa29de6b46f6800e9e04774b1c93f60a7456492bc099c411cd5');
INSERT INTO stored_ledger.journal VALUES ('task', 59, 1772452981000000, '\x4c3d338808218683', 'alice', 'operation.started', 'op_b58274e7a91cbd784daefdd4', '{"amount":"10 USD","digest":"83c6dc9b2157ce56e500a9f600eb7e881c8c7855c9c0f546e611f096f43ae2c4"}', '\x9e1c238991229f9c8e83b1b4ba482f9297ddd6e1c6785646e673e4b1b6cb661d');
INSERT INTO stored_ledger.journal VALUES ('task', 60, 1772452981000000, '\x5f34fd67f4ba678d', 'alice', 'operation.unanswered', 'op_b58274e7a91cbd784daefdd4', '{"reason":"the call ended with TimeoutError"}', '\x78c836ef398268f0b8c7ef07fa2fb0d5a99b3a7743ebf8c45c7704460a539970');
INSERT INTO stored_ledger.journal VALUES ('task', 61, 1772452981000000, '\x7f7755de36703c99', 'alice', 'job.unknown', 'job_1a2b150e65d3c564ad532eb', '{"reason":"one of its operations is unknown"}', '\xe225930e7555352bded52df384f445c28db5d87ca2bd8328ea0d6abe74a75e8a');
INSERT INTO stored_ledger.journal VALUES ('task', 62, 1772452981000000, '\x7dad596211661e80', 'admin', 'event.admitted', 'feed/waiting', '{"workflow":"work","job":"job_1a2b150e66d22fcb6e51340","digest":"c59c8b8c19330ec330ee1a00396c7c48a57ff2571f12601e340c44c6bb9b45a2"}', '\x4500b4d00cdb91ebbd066442281caf5cd24c88478423588f12843db7a2216659');
INSERT INTO stored_ledger.journal VALUES ('task', 63, 1772452981000000, '\x70fb0e43cf5841b0', 'alice', 'job.running', 'job_1a2b150e66d22fcb6e51340', '{"attempt":1}', '\x21afe2c69be9956ae9ef13356c91be74bd4d4ec3ab61be62d36ccd91183d5984');
INSERT INTO stored_ledger.journal VALUES ('task', 64, 1772452981000000, '\xd2474fc3b86ef23b', 'alice', 'quote.made', 'q_1a2b150e67547b68c110beb', '{"budget":"task/job_1a2b150e66d22fcb6e51340","action":"pay","amount":"100 USD","digest":"38642c643dd68c6a4ee78082f84a3e25425ac895cbd176ce8624c76453d83d7d"}', '\x0a58a11877243783bc223ab103772de4b684b11715e1e0a110b7bdae0135b7b4');
INSERT INTO stored_ledger.journal VALUES ('task', 65, 1772452981000000, '\xd2474fc3b86ef23b', 'alice', 'quote.refused', 'q_1a2b150e67547b68c110beb', '{"command":"begin_call","code":"approval_required","reason":"pay for 100 USD needs 1 approval. An approver can run `earmark approve q_1a2b150e67547b68c110beb`; then make the same call again."}', '\xabdfeee12170cc08b515dfd825c8d964ff2c45010414c949ae7ffb3e4dae779d');
INSERT INTO stored_ledger.journal VALUES ('task', 66, 1772452981000000, '\x9cef7848512ed636', 'alice', 'job.waiting', 'job_1a2b150e66d22fcb6e51340', '{"reason":"it needs approval","quote":"q_1a2b150e67547b68c110beb"}', '\x4f3091022065013a3e24e4ab0c2a5cd1a6fafb95712dd310468cbfd4cde25ace');
INSERT INTO stored_ledger.journal VALUES ('task', 67, 1772452981000000, '\x8b4d658a4cfc48ac', 'admin', 'event.admitted', 'feed/failed', '{"workflow":"work","job":"job_1a2b150e67c03846ea50c5a","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}', '\xc55414f3a871652e69eb428835e98860897574a8f52d012ba1195d5efae76ba0');
INSERT INTO stored_ledger.journal VALUES ('task', 68, 1772452981000000, '\x5288d52bd7c0dc7d', 'alice', 'job.running', 'job_1a2b150e67c03846ea50c5a', '{"attempt":1}', '\xae0ccab538ea96641925ff6d8c23ff0214302c92aa05ea265d7bc9d872fa4f2e');
INSERT INTO stored_ledger.journal VALUES ('task', 69, 1772452981000000, '\x8126077bd4ac33fc', 'alice', 'job.pending', 'job_1a2b150e67c03846ea50c5a', '{"reason":"attempt 1 failed"}', '\xfc92d4708f0534e603ede766f9587b99d9ede8b287ca3d560450c1d5fe1bd8bf');
INSERT INTO stored_ledger.journal VALUES ('task', 70, 1772452986000000, '\xd574adb67e6a0be7', 'admin', 'event.duplicate', 'feed/failed', '{"workflow":"work","job":"job_1a2b150e67c03846ea50c5a","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}', '\x42b878840021b28b9ef062263052d220ed4a606fa18f8b3684ffa456277f884f');
INSERT INTO stored_ledger.journal VALUES ('task', 71, 1772452986000000, '\x0354a7b6e23a6db5', 'alice', 'job.running', 'job_1a2b150e67c03846ea50c5a', '{"attempt":2}', '\x19f64ce4a60abad5341452f5a8e780c7e732298bf9360eaac9b38923a44ee821');
INSERT INTO stored_ledger.journal VALUES ('task', 72, 1772452986000000, '\x0562d327de3f1ca5', 'alice', 'job.failed', 'job_1a2b150e67c03846ea50c5a', '{"reason":"attempt 2 failed, and it has no attempts left"}', '\x1c7b066b9a5d3b777f5326adfc9a7376d3d9a9c3e7b938acf931c173b312ee3b');
INSERT INTO stored_ledger.journal VALUES ('task', 73, 1772452991000000, '\xc121074e7d29ab67', 'admin', 'event.admitted', 'feed/cancelled', '{"workflow":"work","job":"job_1a2b150e6909f686da1f2fb","digest":"60f40c2affc9e1e2d7ac8d7aa753d39afcde43e7804ac820eecc57362604c87d"}', '\xfbb463c6e64507464f4f1ddf4ba2b5a7d2efa6807b7c7ef6cd00c938da631f09');
INSERT INTO stored_ledger.journal VALUES ('task', 74, 1772452991000000, '\x48916c52549bcd70', 'admin', 'job.cancelled', 'job_1a2b150e6909f686da1f2fb', '{"reason":"no reason was given"}', '\x619cc9271d0f69667c53c9acfab37a327b602a88eb02fb8cd526af3409ff21e1');
INSERT INTO stored_ledger.journal VALUES ('task', 75, 1772452991000000, '\x438cf6d6551c90d5', 'admin', 'event.admitted', 'feed/expired', '{"workflow":"work","job":"job_1a2b150e69571320c21e4da","digest":"93a213c2f1805e4fbe259b0f58fe15793f15dfc95b35b46feb1b518e1d5452d6"}', '\xa52d7ce2575d87de21f07eff00df9a24d9c9722ad084ab3798e451ae4e8ff044');
INSERT INTO stored_ledger.journal VALUES ('task', 76, 1772452991000000, '\x3bcf1c392e88166c', 'admin', 'event.admitted', 'feed/superseded', '{"workflow":"work","job":"job_1a2b150e699485e1a7341e0","digest":"1566051a5338e25225f07bdebd81ff657026723f9d1643e74427f6c5bda94aed"}', '\xd6a879b20e7349c00670386bfd04e953ea67b8890461404c0088e4fb413e332b');
INSERT INTO stored_ledger.journal VALUES ('task', 77, 1772452991000000, '\x441b8f4c4e914383', 'admin', 'event.admitted', 'feed/denied', '{"workflow":"work","job":"job_1a2b150e69c082588f311b6","digest":"28fee55609a6a440161bf12dd464755acf121ba37f77945cf988214ab54dc0a9"}', '\xab8bbbb8db0371b6d61053a0a6967570a954d0de1e30915b1fd2f9d23670c1b9');
INSERT INTO stored_ledger.journal VALUES ('task', 78, 1772452991000000, '\x4bae282de52396cc', 'admin', 'event.overlap', 'feed/overlap', '{"workflow":"work","job":"job_1a2b150e699485e1a7341e0","reason":"job_1a2b150e699485e1a7341e0 already stands for this work","digest":"1a388fbaec88850c91217200b53ea794fc90cd2fe86a7bd10f76abbd204a3b22"}', '\xea8097b52b862e04b82c6cfa57b085f347ceb43f5c6316d923f95c967a3ebd22');
INSERT INTO stored_ledger.journal VALUES ('', 7, 1772452991000000, '\x7d8d9300f1762c5b', 'admin', 'resource.set', 'item', '{"version":3,"allowed":true}', '\x1ca908ad778725a41747d46931c1187920902428c18b25afc2a1954f02cc00e3');
INSERT INTO stored_ledger.journal VALUES ('', 8, 1772452991000000, '\x073df04a6f7c9711', 'admin', 'resource.set', 'branch', '{"version":"def","allowed":false}', '\x7049b1ed67befbc704dc9b1a16c4699e4df849e3bf0d3b1e19fb16531381b660');
INSERT INTO stored_ledger.journal VALUES ('task', 79, 1772452992000000, '\x11db236436a010e7', 'alice', 'job.expired', 'job_1a2b150e69571320c21e4da', '{"reason":"its event expired at 2026-03-02 12:03:12 UTC"}', '\x52cf4ff37d49fa637fd77f64647701f514dd68dbbf860f13118239cad5b6df3a');
INSERT INTO stored_ledger.journal VALUES ('task', 80, 1772452992000000, '\xee33b86ee46ece72', 'alice', 'job.superseded', 'job_1a2b150e699485e1a7341e0', '{"reason":"item has moved from version 2 to 3"}', '\x6c9b95a3d09d2d01a2c70c88e918c034fedc64c9f053e703146c53674ba607dd');
INSERT INTO stored_ledger.journal VALUES ('task', 81, 1772452992000000, '\xe58ca5ec4ea7b006', 'alice', 'job.denied', 'job_1a2b150e69c082588f311b6', '{"reason":"The resource branch is not allowed to alice. Ask an admin."}', '\x82f25bfcb0ae68687f3452d37c2c6903a3685ed5f4acb0b2c41911050a40c643');
INSERT INTO stored_ledger.journal VALUES ('task', 82, 1772452992000000, '\xb0ddd244383d1ea0', 'admin', 'event.admitted', 'feed/running', '{"workflow":"work","job":"job_1a2b150e6accba1267536a2","digest":"8c537f0faa677acc05333e6cabc0f6f43498db8624fd2cc3d07ec9178aac1676"}', '\x04507a35f7964e268c89f3325ce005dec4aa3793274ae889c60f9a6b13150600');
INSERT INTO stored_ledger.journal VALUES ('task', 83, 1772452992000000, '\x2e2f7c08c8f82128', 'alice', 'job.running', 'job_1a2b150e6accba1267536a2', '{"attempt":1}', '\x0f7b7b8b180658e7dd6ba5ad2d436a413f0dd85f95df293fc97eb6aa08847880');
INSERT INTO stored_ledger.journal VALUES ('task', 84, 1772452992000000, '\x96f9bf31dfb105b2', 'admin', 'event.admitted', 'feed/pending', '{"workflow":"work","job":"job_1a2b150e6b06cf8ae7df81b","digest":"59ae32c997ecba44c225c8975de39c2416862c45e766f3021ff6c1c48243be82"}', '\x7b5be00a69a4fdcd18fe13e9c8e45bc34364c2228e6c10c36764bf4c72363e8f');
INSERT INTO stored_ledger.journal VALUES ('task', 85, 1772452992000000, '\x513684483f26c4b2', 'admin', 'event.conflict', 'feed/pending', '{"workflow":"work","reason":"an event with this id had other content","digest":"291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401"}', '\xe1b57e4cd2ca890518e59bd6ce11516901acad07c762774a808c7e206079e7bc');
INSERT INTO stored_ledger.journal VALUES ('task', 86, 1772452992000000, '\x8ae0c84b7bacad3f', 'admin', 'event.ahead', 'feed/ahead', '{"workflow":"work","job":"job_1a2b150e6b478c8ea9e74fd","reason":"the ledger has not seen version 4 of item yet","digest":"f96c477839b015c5b95bde63c30fe87f5e961c931de5adbbc0351c171dd092b6"}', '\x5df04486e9731d257565d61e30f38cd2cbe3ec61b200cd122c0ee9323a90d40b');
INSERT INTO stored_ledger.journal VALUES ('task', 87, 1772452992000000, '\x41408bcdace4e694', 'admin', 'event.stale', 'feed/stale', '{"workflow":"work","reason":"it is for version 1, and item is at 3","digest":"ca4fd4153c80d134fe4c48ca2ed93ba2d0564f7eb8eac981f0832b63d97d0b5f"}', '\x527b6b839184a8b346fdd25ad7f4d2d4c7641026793b7b167631591765810624');
INSERT INTO stored_ledger.journal VALUES ('task', 88, 1772452992000000, '\xcbe63513d12b14bd', 'admin', 'event.unsupported', 'feed/unsupported', '{"workflow":"work","reason":"work has no version 2","digest":"17173ae4ecfde82cc52eac5fc3ece566739613943ee432527ca8ec3fb405deaa"}', '\x31da39ffee2e93579ca94b10fa39aea1e1a64aba9993964109356496e442e72a');
INSERT INTO stored_ledger.journal VALUES ('', 9, 1772452992000000, '\xcd23686530efd174', 'admin', 'event.denied', 'feed/refused', '{"workflow":"none","reason":"there is no workflow none","digest":"631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356"}', '\xdee213757ccdb560ea724b7b3f3eb4d7ce67046b3fc29e07430a688e14bbb25e');
INSERT INTO stored_ledger.journal VALUES ('task', 89, 1772452992000000, '\x7819f0f52917e308', 'admin', 'event.expired', 'feed/late', '{"workflow":"work","reason":"it expired at 2026-03-02 12:00:00 UTC","digest":"16ee1469c85bc78d0787b7bf6ddd98515afbc7b6d342d04062463ef907c4a729"}', '\xc032e976309714098173164377415c43fa90ab61879d90cdf0467101a85668d0');
INSERT INTO stored_ledger.journal VALUES ('', 10, 1772452992000000, '\x1c9ed1bf14d946c8', 'admin', 'token.created', 'tok_8071075d40fac7bb', '{"holder":"dana"}', '\x25bb74201cb2c0756ac5eb3b444b6866e452d7fe2099ce090188bea1886d5cc1');
INSERT INTO stored_ledger.notifications VALUES ('team', '["approval"]', 'webhook', NULL, 'TEAM_URL', 'TEAM_SECRET', NULL, 80, 900000000, NULL);
INSERT INTO stored_ledger.operations VALUES ('op_0f6e69aa825eb094c8982b3f', 'succeeded', 'task/old', 'alice', 'pay', 1000000, 0, 1000000, 0, 'q_1a2b150e5ba19daa9b67ba4', 'ap_1a2b150e5babc42d39e812b', '\x53f4e7698e764a8293d6aaa1ae8a5727', 1772452800000000, NULL, 1772452800000000, 1772452860000000, 1772452800000000, NULL, 1, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\xabd607c37c5371dce06bbe8f3fb03ad70f805ef9de583613d778f1924368dfcd', '\x51f3b26bb95e541578ec2dbca973d8bc', 0, 'USD');
INSERT INTO stored_ledger.operations VALUES ('op_6a619cdc7509ca401bd227db', 'succeeded', 'task/new', 'alice', 'pay', 2000000, 0, 2000000, 0, 'q_1a2b150e5d3149779387b22', 'ap_1a2b150e5d46835910352cc', '\x7fe19024533da1acf452a3e5a83ce8f6', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452801000000, '"paid done"', 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, NULL, '\x0125057edfc99884497a82d70f0be4bd78af4e6e921d4fe3e1dc4ef6672815f8', '\xa89ad6142547982d00784a713793bb33', 0, 'USD');
INSERT INTO stored_ledger.operations VALUES ('succeeded', 'succeeded', 'task', 'alice', 'buy', 4000000, 0, 4000000, 2000000, 'q_1a2b150e5e1901fcf9ad321', 'ap_1a2b150e5e487858aa7d9a4', '\xb24cc3083d5a5d29260a9fdb063814e1', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452801000000, '{"receipt":1}', 0, NULL, NULL, 0, 0, 0, 0, 0, NULL, '{"USD":1.5E0}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x212945fc2b354f170f6eb4c488fccacc', 0, 'EUR');
INSERT INTO stored_ledger.operations VALUES ('reserved', 'reserved', 'task', 'alice', 'buy', 8000000, 8000000, 0, 0, 'q_1a2b150e5f6a385a06863de', 'ap_1a2b150e5f9968fc1fac213', '\xcfa5d57175e70ecff4a33cc276b43078', 1772452801000000, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 1772539201000000, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, 0, 'USD');
INSERT INTO stored_ledger.operations VALUES ('cancelled', 'released', 'task', 'alice', 'buy', 9000000, 0, 0, 0, 'q_1a2b150e5ff03f02058f779', 'ap_1a2b150e6011cc77ef1fdec', '\x35c307139acb818fa45884288fb5c1bc', 1772452801000000, NULL, NULL, NULL, 1772452801000000, NULL, 0, NULL, 'it was cancelled by alice', 0, 0, 0, 0, 0, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, 0, 'USD');
INSERT INTO stored_ledger.operations VALUES ('unknown', 'unknown', 'task', 'alice', 'buy', 16000000, 16000000, 0, 0, 'q_1a2b150e609071fbef98ff8', 'ap_1a2b150e60cd175da303b3e', '\x60eb71145926229f8e9fbcbfaa8babd7', 1772452801000000, NULL, 1772452801000000, 1772452861000000, NULL, NULL, 0, NULL, 'the call ended with TimeoutError', 0, 0, 0, 0, 1, 1772452801000000, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x6e02fbe64cf0bdda0fcad6aaba10d782', 0, 'USD');
INSERT INTO stored_ledger.operations VALUES ('disputed', 'unknown', 'task', 'alice', 'buy', 5000000, 64000000, 0, 0, 'q_1a2b150e62af8b686a353b3', 'ap_1a2b150e62d7bd96bdbcf1d', '\xe613d7203a3e91c406e6d81bbd7b8fb4', 1772452801000000, NULL, 1772452801000000, 1772452861000000, NULL, '{"receipt":4}', 0, NULL, 'it was quoted at 5 USD, but the receiver reports 64 USD', 1, 0, 0, 0, 0, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x85c447079d4756ad0068803775af67da', 0, 'USD');
INSERT INTO stored_ledger.operations VALUES ('contradicted', 'succeeded', 'task', 'alice', 'buy', 32000000, 0, 32000000, 0, 'q_1a2b150e61cb99df166cff7', 'ap_1a2b150e61f6c84b9c88470', '\x3d3860b476531087daef6e2527b031a3', 1772452801000000, NULL, 1772452801000000, 1772452861000000, 1772452981000000, '{"receipt":3}', 0, NULL, 'it was released, and then evidence showed that it took effect', 0, 1, 0, 1, 1, NULL, NULL, '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', '\x0c3ee2e78a1c6984a6e4b836c6975531', 0, 'USD');
INSERT INTO stored_ledger.operations VALUES ('op_b58274e7a91cbd784daefdd4', 'unknown', 'task/job_1a2b150e65d3c564ad532eb', 'alice', 'pay', 10000000, 10000000, 0, 0, 'q_1a2b150e665185f67fac1fd', 'ap_1a2b150e6653fdafa50b3a3', '\x48d53e45788fa0c83194a1b069fd6f75', 1772452981000000, 'job_1a2b150e65d3c564ad532eb', 1772452981000000, 1772453041000000, NULL, NULL, 0, NULL, 'the call ended with TimeoutError', 0, 0, 0, 0, 1, 1772452981000000, NULL, '\x052afa6aadaaa18cc3818e0812fdf3b2d6fe0e6dd3c0964b9ddaa7302a1ffb00', '\xda2aec796e678388f001c2b9c23da65c', 0, 'USD');
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b150e5dc7da998e1ed6f', 1772452801000000, '{"id":"q_1a2b150e5dcda737fe61007","amount":"60 USD","budget":"task/new","actor":"alice","action":"pay"}', 0, 1772452801000000);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b150e646af9ce8740015', 1772452981000000, '{"id":"rejected","amount":"70 USD","budget":"task","actor":"alice","action":"buy"}', 0, 1772452981000000);
INSERT INTO stored_ledger.outbox VALUES ('team', 'approval/ap_1a2b150e6753ca3a1af57bd', 1772452981000000, '{"id":"q_1a2b150e67547b68c110beb","amount":"100 USD","budget":"task/job_1a2b150e66d22fcb6e51340","actor":"alice","action":"pay"}', 0, 1772452981000000);
INSERT INTO stored_ledger.positions VALUES ('feed', '0', '20');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e5ba19daa9b67ba4', 'task/old', 'alice', 'pay', NULL, '\xabd607c37c5371dce06bbe8f3fb03ad70f805ef9de583613d778f1924368dfcd', NULL, NULL, 1000000, '{}', 1772539200000000, '\x38a6b9448ae3a08e155e29000158294f0a990c56eb698a8848cc740442ec8aaa', 1772452800000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e5d3149779387b22', 'task/new', 'alice', 'pay', '{"order":"done","amount":2}', '\x0125057edfc99884497a82d70f0be4bd78af4e6e921d4fe3e1dc4ef6672815f8', NULL, NULL, 2000000, '{}', 1772539201000000, '\x8404a0fea4f8cc32f081723bbe8421f836c1f57bac3a56628ff90cbdfcbea11e', 1772452801000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e5dcda737fe61007', 'task/new', 'alice', 'pay', '{"order":"asked","amount":60}', '\x3fb5c71ffc897bd6dde92873e1480441e145c41b0a52af39973ad1524657cfa8', NULL, NULL, 60000000, '{}', 1772539201000000, '\x79c556719addd33dff9637e89c728acc01acb64dbbb4ce352d4a796ae934f7fa', 1772452801000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e5e1901fcf9ad321', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 4000000, '{"USD":1.5E0}', 1772539201000000, '\xa4d272b4496323a78d7ab9f08b64330dfd77b142d16faecb59bf829ba3780381', 1772452801000000, NULL, 0, 0, 'EUR');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e5f6a385a06863de', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 8000000, '{}', 1772539201000000, '\x061917d2da867fc0721592d6c8df6392f263457680bc6e4ae73508171393d20d', 1772452801000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e5ff03f02058f779', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 9000000, '{}', 1772539201000000, '\x18e427e6bad513575d06a5982d6d676ceaaa95037d1039269803f4e5221e0f84', 1772452801000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e609071fbef98ff8', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 16000000, '{}', 1772539201000000, '\xe14caa2855ecea044ee31326b927913bd8c30041136697367710496b75ba8cb2', 1772452801000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e61cb99df166cff7', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 32000000, '{}', 1772539201000000, '\x5d5e0487570fbd64955e5c17093f68adf1960f119d904bdc05a02a7e3707698b', 1772452801000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e62af8b686a353b3', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 5000000, '{}', 1772539201000000, '\x093ac74cb6904cd2abb5663e8be6442992b70458b231595f1c97fe29ddd8d476', 1772452801000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('granted', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 3000000, '{}', 1772539381000000, '\xaf869c5bfe1f3b9fcf2a26461c3244de4adcd9d10429fbc521f45e55b4ba7e0f', 1772452981000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('rejected', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 70000000, '{}', 1772539381000000, '\x23ac08214535363d0d30a234ccdc849325605fa4d8829030f5680d9c0196ed04', 1772452981000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('revoked', 'task', 'alice', 'buy', '{"sku":7}', '\xbcbc5f3c8769fd687940cede5a3364fbd63ae38c142bc99faf6d3872fd00d94a', NULL, NULL, 7000000, '{}', 1772539381000000, '\xbd58bfe5c8b7ebad7403946a50a224b3fd454448b5de74f926c1a0b7bb1e7032', 1772452981000000, NULL, 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e665185f67fac1fd', 'task/job_1a2b150e65d3c564ad532eb', 'alice', 'pay', '{"order":"lost","amount":10}', '\x052afa6aadaaa18cc3818e0812fdf3b2d6fe0e6dd3c0964b9ddaa7302a1ffb00', NULL, NULL, 10000000, '{}', 1772539381000000, '\x83c6dc9b2157ce56e500a9f600eb7e881c8c7855c9c0f546e611f096f43ae2c4', 1772452981000000, 'job_1a2b150e65d3c564ad532eb', 0, 0, 'USD');
INSERT INTO stored_ledger.quotes VALUES ('q_1a2b150e67547b68c110beb', 'task/job_1a2b150e66d22fcb6e51340', 'alice', 'pay', '{"order":"large","amount":100}', '\x70b0cdcfac7df59ec152f9462996801c8fc67ade3ed3820a73e9439cbb3a0b6e', NULL, NULL, 100000000, '{}', 1772539381000000, '\x38642c643dd68c6a4ee78082f84a3e25425ac895cbd176ce8624c76453d83d7d', 1772452981000000, 'job_1a2b150e66d22fcb6e51340', 0, 0, 'USD');
INSERT INTO stored_ledger.rates VALUES ('EUR', '{"USD":1.5E0}');
INSERT INTO stored_ledger.replaced_versions VALUES ('branch', 'abc');
INSERT INTO stored_ledger.requests VALUES ('e8de295ac0f24af7304c4305f6e5ec4c', '["q_1a2b150e5dcda737fe61007"]');
INSERT INTO stored_ledger.requests VALUES ('b2b2c4d30de4bc73ebe9a6eee4935a3d', '["q_1a2b150e67547b68c110beb"]');
INSERT INTO stored_ledger.resources VALUES ('item', '3', 1, NULL, 0);
INSERT INTO stored_ledger.resources VALUES ('branch', '"def"', 0, NULL, 1);
INSERT INTO stored_ledger.schedules VALUES ('hourly', '0 * * * *', 'work', 1, 'UTC', 3600000000, 0, 1772456400000000, NULL);
INSERT INTO stored_ledger.sources VALUES ('feed', '["alice"]', 0, NULL, '[]', '[{"workflow":"work","on":["stock.*"],"when":null,"name":"work","workflow_version":1,"id":null,"resource":null,"version":null,"expires_at":null}]', '[]', '[]', NULL, NULL, NULL, '{}', '{}');
INSERT INTO stored_ledger.tokens VALUES ('tok_8071075d40fac7bb', 'dana', 1772452992000000, NULL, NULL, 'made for a test, and thrown away', '\x8071075d40fac7bb9214235a9fb5212dbff2ab289f1f11f81c8b4ec54f2ce8cc');
INSERT INTO stored_ledger.workflows VALUES ('work', 'alice', 'task', NULL, '["feed"]', '[1]', 'skip', 60000000, 2, 604800000000, 'dispatch');
ALTER TABLE ONLY stored_ledger.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.approvals
    ADD CONSTRAINT approvals_quote_id_ordinal_key UNIQUE (quote_id, ordinal);
ALTER TABLE ONLY stored_ledger.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (path);
ALTER TABLE ONLY stored_ledger.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (budget, ends, unit, span);
ALTER TABLE ONLY stored_ledger.credits
    ADD CONSTRAINT credits_pkey PRIMARY KEY (operation_id, key);
ALTER TABLE ONLY stored_ledger.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id, source, variant);
ALTER TABLE ONLY stored_ledger.heads
    ADD CONSTRAINT heads_pkey PRIMARY KEY (chain);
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
ALTER TABLE ONLY stored_ledger.positions
    ADD CONSTRAINT positions_pkey PRIMARY KEY (source, part);
ALTER TABLE ONLY stored_ledger.quotes
    ADD CONSTRAINT quotes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (unit);
ALTER TABLE ONLY stored_ledger.replaced_versions
    ADD CONSTRAINT replaced_versions_pkey PRIMARY KEY (resource, version);
ALTER TABLE ONLY stored_ledger.replies
    ADD CONSTRAINT replies_pkey PRIMARY KEY (key);
ALTER TABLE ONLY stored_ledger.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY stored_ledger.resources
    ADD CONSTRAINT resources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stored_ledger.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (name);
ALTER TABLE ONLY stored_ledger.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY stored_ledger.workflows
    ADD CONSTRAINT workflows_pkey PRIMARY KEY (name);
CREATE INDEX approvals_pending ON stored_ledger.approvals USING btree (expires_at) WHERE (state = 'pending'::text);
CREATE INDEX approvals_unused ON stored_ledger.approvals USING btree (budget, expires_at) WHERE (state <> 'used'::text);
CREATE INDEX budgets_declared ON stored_ledger.budgets USING btree (path) WHERE (declared = 1);
CREATE INDEX events_by_budget ON stored_ledger.events USING btree (budget, received_at);
CREATE INDEX events_by_outcome ON stored_ledger.events USING btree (outcome, received_at) WHERE (outcome <> 'admitted'::text);
CREATE INDEX events_by_time ON stored_ledger.events USING btree (received_at);
CREATE INDEX jobs_by_budget ON stored_ledger.jobs USING btree (budget, created_at);
CREATE INDEX jobs_by_outcome ON stored_ledger.jobs USING btree (state, created_at) WHERE (state <> 'succeeded'::text);
CREATE INDEX jobs_by_time ON stored_ledger.jobs USING btree (created_at);
CREATE INDEX jobs_by_version ON stored_ledger.jobs USING btree (lane, workflow, version, finished_at) WHERE ((lane IS NOT NULL) AND ((finished_at IS NULL) OR (started = 1)));
CREATE INDEX jobs_due ON stored_ledger.jobs USING btree (workflow, workflow_version, due_at, turn) WHERE (due_at IS NOT NULL);
CREATE INDEX jobs_in_lane ON stored_ledger.jobs USING btree (lane, state, workflow, turn) WHERE ((lane IS NOT NULL) AND (state <> ALL (ARRAY['succeeded'::text, 'failed'::text, 'expired'::text, 'denied'::text, 'superseded'::text, 'cancelled'::text])));
CREATE INDEX jobs_put_off ON stored_ledger.jobs USING btree (workflow, due_at) WHERE (put_off > 0);
CREATE INDEX journal_by_subject ON stored_ledger.journal USING btree (subject, at);
CREATE INDEX operations_by_budget ON stored_ledger.operations USING btree (budget, created_at);
CREATE INDEX operations_by_time ON stored_ledger.operations USING btree (created_at);
CREATE INDEX operations_contradicted ON stored_ledger.operations USING btree (budget) WHERE (contradicted = 1);
CREATE INDEX operations_due ON stored_ledger.operations USING btree (action, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX operations_open ON stored_ledger.operations USING btree (budget) WHERE (settled_at IS NULL);
CREATE INDEX operations_released ON stored_ledger.operations USING btree (created_at) WHERE (state = 'released'::text);
CREATE INDEX operations_reserved ON stored_ledger.operations USING btree (due_at) WHERE (state = 'reserved'::text);
CREATE INDEX outbox_due ON stored_ledger.outbox USING btree (notification, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX replies_by_time ON stored_ledger.replies USING btree (at);
CREATE INDEX schedules_due ON stored_ledger.schedules USING btree (next_at) WHERE (next_at IS NOT NULL);
CREATE TRIGGER a_lapse_is_final BEFORE UPDATE OF lapsed ON stored_ledger.quotes FOR EACH ROW WHEN ((new.lapsed <> 1)) EXECUTE FUNCTION stored_ledger.refuse('a quote cannot be changed');
CREATE TRIGGER arguments_are_fixed BEFORE UPDATE OF args ON stored_ledger.quotes FOR EACH ROW WHEN ((new.args IS NOT NULL)) EXECUTE FUNCTION stored_ledger.refuse('a quote cannot be changed');
CREATE TRIGGER journal_is_fixed BEFORE DELETE OR UPDATE OR TRUNCATE ON stored_ledger.journal FOR EACH STATEMENT EXECUTE FUNCTION stored_ledger.refuse('the journal is append-only');
CREATE TRIGGER operations_are_kept BEFORE DELETE OR TRUNCATE ON stored_ledger.operations FOR EACH STATEMENT EXECUTE FUNCTION stored_ledger.refuse('an operation cannot be removed');
CREATE TRIGGER quotes_are_fixed BEFORE UPDATE OF id, budget, proposer, action, args_digest, resource, version, amount, rates, expires_at, digest, created_at, job_id, escalated, unit ON stored_ledger.quotes FOR EACH ROW EXECUTE FUNCTION stored_ledger.refuse('a quote cannot be changed');
ALTER TABLE ONLY stored_ledger.approvals
    ADD CONSTRAINT approvals_quote_id_fkey FOREIGN KEY (quote_id) REFERENCES stored_ledger.quotes(id);
ALTER TABLE ONLY stored_ledger.counters
    ADD CONSTRAINT counters_budget_fkey FOREIGN KEY (budget) REFERENCES stored_ledger.budgets(path);
ALTER TABLE ONLY stored_ledger.credits
    ADD CONSTRAINT credits_operation_id_fkey FOREIGN KEY (operation_id) REFERENCES stored_ledger.operations(id);
ALTER TABLE ONLY stored_ledger.operations
    ADD CONSTRAINT operations_approval_id_fkey FOREIGN KEY (approval_id) REFERENCES stored_ledger.approvals(id);
ALTER TABLE ONLY stored_ledger.operations
    ADD CONSTRAINT operations_quote_id_fkey FOREIGN KEY (quote_id) REFERENCES stored_ledger.quotes(id);
ALTER TABLE ONLY stored_ledger.schedules
    ADD CONSTRAINT schedules_workflow_fkey FOREIGN KEY (workflow) REFERENCES stored_ledger.workflows(name);
ALTER TABLE ONLY stored_ledger.workflows
    ADD CONSTRAINT workflows_budget_fkey FOREIGN KEY (budget) REFERENCES stored_ledger.budgets(path);
