PRAGMA page_size=4096;
BEGIN TRANSACTION;
DROP TABLE IF EXISTS answers;
CREATE TABLE answers (
    id TEXT NOT NULL REFERENCES quotes,
    actor TEXT NOT NULL,
    answer TEXT NOT NULL,
    budget TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (id, actor)
) STRICT, WITHOUT ROWID;
INSERT INTO answers VALUES('q_1a2b2688fa4c06f36900c4e','dana','rejected','shop/ticket',1772452992000000);
INSERT INTO answers VALUES('rejected','dana','rejected','task',1772452981000000);
INSERT INTO answers VALUES('revoked','dana','revoked','task',1772452981000000);
CREATE INDEX answers_by_budget ON answers (budget, created_at);
CREATE INDEX answers_by_time ON answers (created_at);
DROP TABLE IF EXISTS approvals;
CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    quote_id TEXT NOT NULL REFERENCES quotes,
    budget TEXT NOT NULL,
    state TEXT NOT NULL,
    votes TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    operation_id TEXT,
    reason TEXT,
    ordinal INTEGER NOT NULL,
    UNIQUE (quote_id, ordinal),
    CHECK (CASE state
        WHEN 'used' THEN operation_id IS NOT NULL
        WHEN 'pending' THEN TRUE WHEN 'granted' THEN TRUE
        WHEN 'rejected' THEN TRUE WHEN 'revoked' THEN TRUE
        ELSE FALSE END)
) STRICT, WITHOUT ROWID;
INSERT INTO approvals VALUES('ap_1a2b2688d61addcc7bec221','q_1a2b2688d614766d88aec4a','task/old','used','["alice"]',1772539200000000,'op_0f6e69aa825eb094c8982b3f',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688d8ad1748602238c','q_1a2b2688d8abe5c8857a85e','task/new','used','["alice"]',1772539201000000,'op_6a619cdc7509ca401bd227db',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688d90dc466b538678','q_1a2b2688d90214573f92e3f','task/new','pending','["alice"]',1772539201000000,NULL,NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688da4d0140414596c','q_1a2b2688da088d31fb4e805','task','used','["alice"]',1772539201000000,'succeeded',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688dcbed11246584a3','q_1a2b2688dc794df0e00c976','task','used','["alice"]',1772539201000000,'reserved',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688dd55151d70827ee','q_1a2b2688dd3277c2d51db7e','task','used','["alice"]',1772539201000000,'cancelled',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688de4272c344916f0','q_1a2b2688de3b2b56d9f03f7','task','used','["alice"]',1772539201000000,'unknown',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688df34931433e56a6','q_1a2b2688df26093c13ea399','task','used','["alice"]',1772539201000000,'contradicted',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688e09ad8b126aca09','q_1a2b2688e08a2031e81b076','task','used','["alice"]',1772539201000000,'disputed',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688e4e9e5b617222f0','granted','task','granted','["alice"]',1772539381000000,NULL,NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688e522548b6f1731b','rejected','task','rejected','["alice"]',1772539381000000,NULL,'too much',0);
INSERT INTO approvals VALUES('ap_1a2b2688e679b958cc07bb2','revoked','task','revoked','["alice"]',1772539381000000,NULL,'no reason was given',0);
INSERT INTO approvals VALUES('ap_1a2b2688ea5a2f853fd7396','q_1a2b2688ea52428279a986c','task/job_1a2b2688e9c5d31f1974777','used','["alice"]',1772539381000000,'op_b58274e7a91cbd784daefdd4',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688ec0b383ab21be92','q_1a2b2688ec029aded58d241','task/job_1a2b2688eb3c7cd9d08c4ec','pending','["alice"]',1772539381000000,NULL,NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688f70a05ebba153ad','q_1a2b2688f701967331780d9','shop/ticket','used','["bob","dana"]',1772539392000000,'op_b10be10d06e610ab2bbd86d1',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688f787a335dd3f832','q_1a2b2688f7883f51a6baa30','shop/ticket','used','["bob","dana"]',1772539392000000,'op_ced7d9ed1d8848b5ae5aba61',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688f82ed8ade0daed9','q_1a2b2688f827ee6c726efa1','shop/ticket','used','["bob"]',1772539392000000,'op_1b33f7257db37e04567aa93c',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688f8cec10060bc2eb','q_1a2b2688f8c5190924edf27','shop/ticket','used','["bob","dana"]',1772539392000000,'op_a86ba333f9335eca4e022b46',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688fa0defadacf9780','q_1a2b2688fa0748b5fa92fec','shop/ticket','pending','["bob"]',1772539392000000,NULL,NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2688fa423ff26cd27a2','q_1a2b2688fa4c06f36900c4e','shop/ticket','rejected','["bob"]',1772539392000000,NULL,'50 at most',0);
INSERT INTO approvals VALUES('ap_1a2b2688fc07d47876493fc','q_1a2b2688fc019cb07ca0795','shop','used','[]',1772452992000000,'op_453e6ef9ee7206fa60e97f55',NULL,0);
CREATE INDEX approvals_pending ON approvals (expires_at) WHERE state = 'pending';
CREATE INDEX approvals_pending_by_budget ON approvals (budget) WHERE state = 'pending';
CREATE INDEX approvals_unused ON approvals (budget, expires_at) WHERE state <> 'used';
DROP TABLE IF EXISTS asks;
CREATE TABLE asks (
    approval_id TEXT NOT NULL,
    rule TEXT NOT NULL,
    budget TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (approval_id, rule)
) STRICT, WITHOUT ROWID;
INSERT INTO asks VALUES('ap_1a2b2688fa0defadacf9780','lead','shop/ticket',1772539392000000);
CREATE INDEX asks_by_budget ON asks (rule, budget);
CREATE INDEX asks_by_time ON asks (rule, expires_at, approval_id);
DROP TABLE IF EXISTS bookings;
CREATE TABLE bookings (
    operation_id TEXT NOT NULL REFERENCES operations,
    seq INTEGER NOT NULL,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    change INTEGER NOT NULL,
    PRIMARY KEY (operation_id, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO bookings VALUES('contradicted',0,1772452981000000,'payment',32000000);
INSERT INTO bookings VALUES('op_ced7d9ed1d8848b5ae5aba61',0,1772452992000000,'payment',8000000);
INSERT INTO bookings VALUES('op_ced7d9ed1d8848b5ae5aba61',1,1772452992000000,'reversal',-8000000);
INSERT INTO bookings VALUES('succeeded',0,1772452801000000,'payment',4000000);
INSERT INTO bookings VALUES('succeeded',1,1772452801000000,'credit',-2000000);
CREATE INDEX bookings_by_time ON bookings (at);
DROP TABLE IF EXISTS budgets;
CREATE TABLE budgets (
    path TEXT PRIMARY KEY,
    limits TEXT NOT NULL,
    spenders TEXT NOT NULL,
    approvers TEXT NOT NULL,
    reconcilers TEXT NOT NULL,
    approve_above TEXT NOT NULL,
    quorum INTEGER NOT NULL CHECK (quorum > 0),
    timezone TEXT NOT NULL,
    frozen TEXT,
    owner TEXT,
    job_id TEXT,
    declared INTEGER NOT NULL
, rules TEXT NOT NULL DEFAULT '[]', meter TEXT, recount TEXT, dropped TEXT, granted_until INTEGER) STRICT, WITHOUT ROWID;
INSERT INTO budgets VALUES('shop','["900 USD/7 days"]','["bob"]','["dana"]','[]','[]',1,'UTC',NULL,NULL,NULL,1,'[{"budget":"shop","name":"cap","actions":[],"where":{},"unless":{},"limit":"150 USD/30 days","per":["customer"],"first":false,"ask":false,"quorum":null,"observe":false,"meter":"shop//e7e419c06bfdbb6d"},{"budget":"shop","name":"lead","actions":[],"where":{},"unless":{},"limit":"50 USD","per":["customer"],"first":false,"ask":["dana"],"quorum":null,"observe":false,"meter":"shop//4840e9b3e48c0c82"},{"budget":"shop","name":"new","actions":[],"where":{},"unless":{},"limit":null,"per":["customer"],"first":true,"ask":true,"quorum":null,"observe":true,"meter":"shop//41cfa2fa4d6e78f1"}]',NULL,NULL,NULL,1772539392000000);
INSERT INTO budgets VALUES('shop/ticket','[]','[]','[]','[]','[]',1,'UTC',NULL,'bob',NULL,0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task','["1000 USD/day","100 calls"]','["alice"]','["dana","eli"]','["rita"]','["50 USD"]',1,'Asia/Tokyo',NULL,NULL,NULL,1,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/cold','[]','[]','[]','[]','[]',2,'UTC','under review',NULL,NULL,1,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b2688e7d66248731dee7','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b2688e7d66248731dee7',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b2688e9c5d31f1974777','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b2688e9c5d31f1974777',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b2688eb3c7cd9d08c4ec','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b2688eb3c7cd9d08c4ec',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b2688ecad4145b6d04bd','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b2688ecad4145b6d04bd',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b2688f0197fa93f4ac15','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b2688f0197fa93f4ac15',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/new','["500 USD"]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice',NULL,0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/old','["10 USD"]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice',NULL,0,'[]',NULL,NULL,NULL,NULL);
CREATE INDEX budgets_declared ON budgets (path) WHERE declared = 1;
CREATE INDEX budgets_declared_under ON budgets ((path || '')) WHERE declared = 1;
CREATE INDEX budgets_frozen ON budgets (path) WHERE frozen IS NOT NULL;
CREATE TRIGGER queues_follow_freezes AFTER UPDATE OF frozen ON budgets
WHEN (OLD.frozen IS NULL) <> (NEW.frozen IS NULL) BEGIN
    UPDATE job_queues SET freezes = freezes + CASE WHEN NEW.frozen IS NULL THEN -1 ELSE 1 END
    WHERE budget >= NEW.path AND budget < NEW.path || '0'
        AND (budget = NEW.path OR budget > NEW.path || '/');
END;
DROP TABLE IF EXISTS counters;
CREATE TABLE "counters" (
    budget TEXT NOT NULL,
    ends INTEGER NOT NULL,
    unit TEXT NOT NULL,
    span TEXT NOT NULL,
    held INTEGER NOT NULL CHECK (held >= 0),
    committed INTEGER NOT NULL CHECK (committed >= 0),
    released INTEGER NOT NULL CHECK (released >= 0),
    PRIMARY KEY (budget, ends, unit, span)
) STRICT, WITHOUT ROWID;
INSERT INTO counters VALUES('/gr_1a2b2688f59020b5d8b0cae/USD',9223372036854775807,'USD','lifetime',4000000,70000000,8000000);
INSERT INTO counters VALUES('shop',1773061920000000,'USD','7 days',0,126000000,8000000);
INSERT INTO counters VALUES('shop',9223372036854775807,'USD','lifetime',4000000,126000000,8000000);
INSERT INTO counters VALUES('shop//41cfa2fa4d6e78f1/85c53116276de1ec8be0b614e29086d2',9223372036854775807,'calls','lifetime',0,1000000,0);
INSERT INTO counters VALUES('shop//41cfa2fa4d6e78f1/ceb5c36d9440ab7cf0cbaa35c1559417',9223372036854775807,'calls','lifetime',1000000,2000000,1000000);
INSERT INTO counters VALUES('shop//4840e9b3e48c0c82/85c53116276de1ec8be0b614e29086d2',9223372036854775807,'USD','lifetime',0,40000000,0);
INSERT INTO counters VALUES('shop//4840e9b3e48c0c82/ceb5c36d9440ab7cf0cbaa35c1559417',9223372036854775807,'USD','lifetime',4000000,86000000,8000000);
INSERT INTO counters VALUES('shop//e7e419c06bfdbb6d/85c53116276de1ec8be0b614e29086d2',1775088000000000,'USD','30 days',0,40000000,0);
INSERT INTO counters VALUES('shop//e7e419c06bfdbb6d/85c53116276de1ec8be0b614e29086d2',9223372036854775807,'USD','lifetime',0,40000000,0);
INSERT INTO counters VALUES('shop//e7e419c06bfdbb6d/ceb5c36d9440ab7cf0cbaa35c1559417',1775088000000000,'USD','30 days',0,86000000,8000000);
INSERT INTO counters VALUES('shop//e7e419c06bfdbb6d/ceb5c36d9440ab7cf0cbaa35c1559417',9223372036854775807,'USD','lifetime',4000000,86000000,8000000);
INSERT INTO counters VALUES('task',1772463600000000,'USD','day',0,38000000,9000000);
INSERT INTO counters VALUES('task',9223372036854775807,'USD','lifetime',98000000,38000000,9000000);
INSERT INTO counters VALUES('task',9223372036854775807,'calls','lifetime',4000000,4000000,1000000);
INSERT INTO counters VALUES('task/new',9223372036854775807,'USD','lifetime',0,2000000,0);
INSERT INTO counters VALUES('task/old',9223372036854775807,'USD','lifetime',0,1000000,0);
DROP TABLE IF EXISTS credits;
CREATE TABLE credits (
    operation_id TEXT NOT NULL REFERENCES operations,
    key TEXT NOT NULL,
    amount INTEGER NOT NULL CHECK (amount >= 0),
    created_at INTEGER NOT NULL,
    unit TEXT NOT NULL,
    PRIMARY KEY (operation_id, key)
) STRICT, WITHOUT ROWID;
INSERT INTO credits VALUES('succeeded','back',2000000,1772452801000000,'EUR');
DROP TABLE IF EXISTS destinations;
CREATE TABLE destinations (
    id TEXT PRIMARY KEY,
    undelivered INTEGER NOT NULL,
    due_at INTEGER,
    not_before INTEGER NOT NULL,
    rested_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX destinations_behind ON destinations (undelivered) WHERE undelivered > 0;
CREATE INDEX destinations_due ON destinations (due_at) WHERE due_at IS NOT NULL;
DROP TABLE IF EXISTS early_failures;
CREATE TABLE early_failures (
    root TEXT NOT NULL,
    reference TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (root, reference)
) STRICT, WITHOUT ROWID;
DROP TABLE IF EXISTS earmark;
CREATE TABLE earmark (
    id TEXT NOT NULL,
    format INTEGER NOT NULL,
    retired TEXT,
    copy_id TEXT
) STRICT;
INSERT INTO earmark VALUES('cbb1108e199319fffa6106db3a321ead',2,NULL,NULL);
DROP TABLE IF EXISTS events;
CREATE TABLE events (
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    variant TEXT NOT NULL,
    workflow TEXT NOT NULL,
    workflow_version INTEGER NOT NULL,
    resource TEXT,
    version TEXT,
    expires_at INTEGER,
    data TEXT,
    digest BLOB NOT NULL,
    received_at INTEGER NOT NULL,
    budget TEXT,
    outcome TEXT NOT NULL,
    original TEXT NOT NULL,
    reason TEXT,
    job_id TEXT,
    pruned INTEGER NOT NULL, labels TEXT NOT NULL DEFAULT '{}', spend_from TEXT,
    PRIMARY KEY (id, source, variant)
) STRICT;
INSERT INTO events VALUES('succeeded','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'13203AF80156116151B277FAC890B131F1185E083E5B0869C07708A656329DA9',1772452981000000,'task','admitted','admitted',NULL,'job_1a2b2688e7d66248731dee7',0,'{}',NULL);
INSERT INTO events VALUES('unknown','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'D1CE8E902FF829FCDC4E08A5E53BC56425EDC828CE5E15DFBB47E1EF1FDFB506',1772452981000000,'task','admitted','admitted',NULL,'job_1a2b2688e9c5d31f1974777',0,'{}',NULL);
INSERT INTO events VALUES('waiting','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'C59C8B8C19330EC330EE1A00396C7C48A57FF2571F12601E340C44C6BB9B45A2',1772452981000000,'task','admitted','admitted',NULL,'job_1a2b2688eb3c7cd9d08c4ec',0,'{}',NULL);
INSERT INTO events VALUES('failed','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'93009001FF8B4E92A284CD6DDCA3B4772097E6CD14B0D7A45C4C6DFE36FC8F28',1772452981000000,'task','admitted','admitted',NULL,'job_1a2b2688ecad4145b6d04bd',0,'{}',NULL);
INSERT INTO events VALUES('cancelled','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'60F40C2AFFC9E1E2D7AC8D7AA753D39AFCDE43E7804AC820EECC57362604C87D',1772452991000000,'task','admitted','admitted',NULL,'job_1a2b2688ede233dbfa60e9d',0,'{}',NULL);
INSERT INTO events VALUES('expired','feed','','work',1,NULL,NULL,1772452992000000,'{"n":1}',X'93A213C2F1805E4FBE259B0F58FE15793F15DFC95B35B46FEB1B518E1D5452D6',1772452991000000,'task','admitted','admitted',NULL,'job_1a2b2688ee6c82c19f64353',0,'{}',NULL);
INSERT INTO events VALUES('superseded','feed','','work',1,'item','2',NULL,'{"n":1}',X'1566051A5338E25225F07BDEBD81FF657026723F9D1643E74427F6C5BDA94AED',1772452991000000,'task','admitted','admitted',NULL,'job_1a2b2688eecb9ab0d14fd5f',0,'{}',NULL);
INSERT INTO events VALUES('denied','feed','','work',1,'branch',NULL,NULL,'{"n":1}',X'28FEE55609A6A440161BF12DD464755ACF121BA37F77945CF988214AB54DC0A9',1772452991000000,'task','admitted','admitted',NULL,'job_1a2b2688eed01d82a1aed44',0,'{}',NULL);
INSERT INTO events VALUES('overlap','feed','','work',1,'item','2',NULL,'{"n":1}',X'1A388FBAEC88850C91217200B53EA794FC90CD2FE86A7BD10F76ABBD204A3B22',1772452991000000,'task','overlap','overlap','job_1a2b2688eecb9ab0d14fd5f already stands for this work','job_1a2b2688eecb9ab0d14fd5f',0,'{}',NULL);
INSERT INTO events VALUES('running','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'8C537F0FAA677ACC05333E6CABC0F6F43498DB8624FD2CC3D07EC9178AAC1676',1772452992000000,'task','admitted','admitted',NULL,'job_1a2b2688f0197fa93f4ac15',0,'{}',NULL);
INSERT INTO events VALUES('pending','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'59AE32C997ECBA44C225C8975DE39C2416862C45E766F3021FF6C1C48243BE82',1772452992000000,'task','admitted','admitted',NULL,'job_1a2b2688f0a473556b50f97',0,'{}',NULL);
INSERT INTO events VALUES('pending','feed','291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401','work',1,NULL,NULL,NULL,'"other content"',X'291C0B9D235CFA41B0BA3DD6129D680033848514044EC246E2BBB9884474F401',1772452992000000,'task','conflict','conflict','an event with this id had other content',NULL,0,'{}',NULL);
INSERT INTO events VALUES('ahead','feed','','work',1,'item','4',NULL,'{"n":1}',X'F96C477839B015C5B95BDE63C30FE87F5E961C931DE5ADBBC0351C171DD092B6',1772452992000000,'task','ahead','ahead','the ledger has not seen version 4 of item yet','job_1a2b2688f19c39d2470eb23',0,'{}',NULL);
INSERT INTO events VALUES('stale','feed','','work',1,'item','1',NULL,'{"n":1}',X'CA4FD4153C80D134FE4C48CA2ED93BA2D0564F7EB8EAC981F0832B63D97D0B5F',1772452992000000,'task','stale','stale','it is for version 1, and item is at 3',NULL,0,'{}',NULL);
INSERT INTO events VALUES('unsupported','feed','','work',2,NULL,NULL,NULL,'{"n":1}',X'17173AE4ECFDE82CC52EAC5FC3ECE566739613943EE432527CA8EC3FB405DEAA',1772452992000000,'task','unsupported','unsupported','work has no version 2',NULL,0,'{}',NULL);
INSERT INTO events VALUES('refused','feed','','none',1,NULL,NULL,NULL,'{"n":1}',X'631EF170A738A77D32F1A421827A4629944F2596886DC4C09460F75549948356',1772452992000000,NULL,'denied','denied','there is no workflow none',NULL,0,'{}',NULL);
INSERT INTO events VALUES('late','feed','','work',1,NULL,NULL,1772452800000000,'{"n":1}',X'16EE1469C85BC78D0787B7BF6DDD98515AFBC7B6D342D04062463EF907C4A729',1772452992000000,'task','expired','expired','it expired at 2026-03-02 12:00:00 UTC',NULL,0,'{}',NULL);
INSERT INTO events VALUES('t','feed','','desk',1,NULL,NULL,NULL,NULL,X'50107F3B3E79984F9B4B5381186C69605840FD62C551C79E357C842BE300E201',1772452992000000,'shop','admitted','admitted',NULL,'job_1a2b2688f613f4d71d6061f',0,'{"customer":"c1"}','shop');
CREATE INDEX events_by_budget ON events (budget, received_at);
CREATE INDEX events_by_outcome ON events (outcome, received_at) WHERE outcome <> 'admitted';
CREATE INDEX events_by_source ON events (('' || source), received_at);
CREATE INDEX events_by_time ON events (received_at);
DROP TABLE IF EXISTS grants;
CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    budget TEXT NOT NULL REFERENCES budgets,
    "by" TEXT NOT NULL,
    "limit" INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    actions TEXT NOT NULL,
    "where" TEXT NOT NULL,
    note TEXT,
    revoked_at INTEGER,
    unit TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO grants VALUES('gr_1a2b2688f59020b5d8b0cae','shop','dana',100000000,1772452992000000,1772539392000000,'[]','{"customer":["c1"]}',NULL,NULL,'USD');
CREATE INDEX grants_by_budget ON grants (budget, expires_at);
DROP TABLE IF EXISTS heads;
CREATE TABLE heads (
    chain TEXT PRIMARY KEY,
    seq INTEGER NOT NULL,
    hash BLOB NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO heads VALUES('',11,X'6A8EE24BAD1047582B1F7DD2DBE0B55C24B80E2E14B2B188FDECAD1EA6414AF1');
INSERT INTO heads VALUES('shop',29,X'2D28CE04908B236C3E272B425F8D7E204806932784E8443E1EB03C8C0F7A2F15');
INSERT INTO heads VALUES('task',89,X'F9AEACB21BA73FDE02DA67114432F4BFD0540593A8A5BBE5507A555857F6D9D4');
DROP TABLE IF EXISTS job_queues;
CREATE TABLE job_queues (
    budget TEXT NOT NULL,
    workflow TEXT NOT NULL,
    workflow_version INTEGER NOT NULL,
    due_at INTEGER,
    place INTEGER NOT NULL,
    freezes INTEGER NOT NULL,
    PRIMARY KEY (budget, workflow, workflow_version)
) STRICT, WITHOUT ROWID;
INSERT INTO job_queues VALUES('shop','desk',1,1772452992000000,0,0);
INSERT INTO job_queues VALUES('task','work',1,1772452992000000,15,0);
CREATE INDEX job_queues_due ON job_queues (workflow, due_at)
    WHERE due_at IS NOT NULL AND freezes = 0;
CREATE INDEX job_queues_in_turn ON job_queues (workflow, place)
    WHERE due_at IS NOT NULL AND freezes = 0;
DROP TABLE IF EXISTS jobs;
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    workflow TEXT NOT NULL,
    workflow_version INTEGER NOT NULL,
    budget TEXT NOT NULL,
    source TEXT NOT NULL,
    event_id TEXT NOT NULL,
    resource TEXT,
    version TEXT,
    expires_at INTEGER,
    created_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL CHECK (attempts >= 0),
    errors TEXT NOT NULL,
    reason TEXT,
    saved TEXT,
    waiting_for TEXT,
    due_at INTEGER,
    finished_at INTEGER,
    lane TEXT,
    turn INTEGER NOT NULL,
    lease BLOB,
    started INTEGER NOT NULL,
    unknown INTEGER NOT NULL CHECK (unknown >= 0),
    verdict TEXT,
    forgiven INTEGER NOT NULL,
    waited_since INTEGER,
    put_off INTEGER NOT NULL, labels TEXT NOT NULL DEFAULT '{}', for_tenant INTEGER NOT NULL DEFAULT 0,
    CHECK (CASE state
        WHEN 'running' THEN lease IS NOT NULL AND due_at IS NOT NULL
        WHEN 'pending' THEN TRUE WHEN 'waiting' THEN TRUE WHEN 'unknown' THEN TRUE
        WHEN 'succeeded' THEN TRUE WHEN 'failed' THEN TRUE WHEN 'expired' THEN TRUE
        WHEN 'denied' THEN TRUE WHEN 'superseded' THEN TRUE WHEN 'cancelled' THEN TRUE
        ELSE FALSE END),
    CHECK (finished_at IS NULL OR unknown = 0)
) STRICT;
INSERT INTO jobs VALUES('job_1a2b2688e7d66248731dee7','succeeded','work',1,'task','feed','succeeded',NULL,NULL,NULL,1772452981000000,1,'[]',NULL,'{"step":2}',NULL,NULL,1772452981000000,NULL,53,X'3DB3FD662D4D2BD22FEF16241F8D8BA0',1,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688e9c5d31f1974777','unknown','work',1,'task','feed','unknown',NULL,NULL,NULL,1772452981000000,1,'[]','one of its operations is unknown','{"step":2}',NULL,NULL,NULL,NULL,56,X'8EAE6B0DFDED9ED2882B5F89C1E3C7CD',1,1,'succeeded',0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688eb3c7cd9d08c4ec','waiting','work',1,'task','feed','waiting',NULL,NULL,NULL,1772452981000000,0,'[]','it needs approval','{"step":2}','q_1a2b2688ec029aded58d241',1772539381000000,NULL,NULL,61,X'1E30B4803908ECEABD7CB742E6342D4F',1,0,NULL,0,1772452981000000,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688ecad4145b6d04bd','failed','work',1,'task','feed','failed',NULL,NULL,NULL,1772452981000000,2,'["it broke","it broke"]','attempt 2 failed, and it has no attempts left','{"step":2}',NULL,NULL,1772452986000000,NULL,66,X'3AB75142E0AD3694E3182F771577FA71',1,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688ede233dbfa60e9d','cancelled','work',1,'task','feed','cancelled',NULL,NULL,NULL,1772452991000000,0,'[]','no reason was given',NULL,NULL,NULL,1772452991000000,NULL,72,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688ee6c82c19f64353','expired','work',1,'task','feed','expired',NULL,NULL,1772452992000000,1772452991000000,0,'[]','its event expired at 2026-03-02 12:03:12 UTC',NULL,NULL,NULL,1772452992000000,NULL,74,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688eecb9ab0d14fd5f','superseded','work',1,'task','feed','superseded','item','2',NULL,1772452991000000,0,'[]','item has moved from version 2 to 3',NULL,NULL,NULL,1772452992000000,'item',75,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688eed01d82a1aed44','denied','work',1,'task','feed','denied','branch',NULL,NULL,1772452991000000,0,'[]','The resource branch is not allowed to alice. Ask an admin.',NULL,NULL,NULL,1772452992000000,'branch',76,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688f0197fa93f4ac15','running','work',1,'task','feed','running',NULL,NULL,NULL,1772452992000000,1,'[]',NULL,NULL,NULL,1772453052000000,NULL,NULL,81,X'8B1E75595B31CFA2602434172535D6F9',1,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688f0a473556b50f97','pending','work',1,'task','feed','pending',NULL,NULL,NULL,1772452992000000,0,'[]',NULL,NULL,NULL,1772452992000000,NULL,NULL,83,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688f19c39d2470eb23','waiting','work',1,'task','feed','ahead','item','4',NULL,1772452992000000,0,'[]','the ledger has not seen version 4 of item yet',NULL,NULL,1772452992000000,NULL,'item',85,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2688f613f4d71d6061f','pending','desk',1,'shop','feed','t',NULL,NULL,NULL,1772452992000000,0,'[]',NULL,NULL,NULL,1772452992000000,NULL,NULL,5,NULL,0,0,NULL,0,NULL,0,'{"customer":"c1"}',1);
CREATE TRIGGER job_joins_queue AFTER UPDATE OF due_at, workflow_version ON jobs
WHEN NEW.due_at IS NOT NULL BEGIN
    UPDATE job_queues SET due_at = NEW.due_at
    WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version
        AND (due_at IS NULL OR due_at > NEW.due_at);
    INSERT INTO job_queues
    SELECT NEW.budget, NEW.workflow, NEW.workflow_version, NEW.due_at, 0, (
        SELECT count(*) FROM budgets WHERE frozen IS NOT NULL
        AND path || '/' = substr(NEW.budget || '/', 1, length(path) + 1))
    WHERE NOT EXISTS (SELECT 1 FROM job_queues
        WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version);
END;
CREATE TRIGGER job_leaves_queue AFTER UPDATE OF due_at, workflow_version ON jobs
WHEN OLD.due_at IS NOT NULL BEGIN
    UPDATE job_queues SET
        due_at = (SELECT due_at FROM jobs WHERE budget || '' = OLD.budget AND workflow = OLD.workflow
            AND workflow_version = OLD.workflow_version AND due_at IS NOT NULL
            ORDER BY due_at LIMIT 1),
        place = 1 + coalesce((SELECT place FROM job_queues WHERE workflow = OLD.workflow
            AND due_at IS NOT NULL AND freezes = 0 ORDER BY place DESC LIMIT 1), 0)
    WHERE budget = OLD.budget AND workflow = OLD.workflow AND workflow_version = OLD.workflow_version
        AND (due_at >= OLD.due_at OR NEW.attempts > OLD.attempts);
END;
CREATE INDEX jobs_by_budget ON jobs (budget, created_at);
CREATE INDEX jobs_by_outcome ON jobs (state, created_at) WHERE state <> 'succeeded';
CREATE INDEX jobs_by_time ON jobs (created_at);
CREATE INDEX jobs_by_version ON jobs (lane, workflow, version, finished_at)
    WHERE lane IS NOT NULL AND (finished_at IS NULL OR started = 1);
CREATE INDEX jobs_by_workflow ON jobs (('' || workflow), created_at);
CREATE INDEX jobs_in_group ON jobs (lane, (state || ''), workflow, turn)
    WHERE lane IS NOT NULL
    AND state || '' NOT IN ('succeeded', 'failed', 'expired', 'denied', 'superseded', 'cancelled');
CREATE INDEX jobs_put_off ON jobs (workflow, due_at) WHERE put_off > 0;
CREATE INDEX jobs_queued ON jobs ((budget || ''), workflow, workflow_version, due_at, turn)
    WHERE due_at IS NOT NULL;
CREATE INDEX jobs_waiting ON jobs (
    resource, waiting_for, (CASE WHEN substr(version, 1, 1) <> '"' THEN CAST(version AS BIGINT) END),
    version
) WHERE state || '' = 'waiting';
CREATE TRIGGER new_job_joins_queue AFTER INSERT ON jobs WHEN NEW.due_at IS NOT NULL BEGIN
    UPDATE job_queues SET due_at = NEW.due_at
    WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version
        AND (due_at IS NULL OR due_at > NEW.due_at);
    INSERT INTO job_queues
    SELECT NEW.budget, NEW.workflow, NEW.workflow_version, NEW.due_at, 0, (
        SELECT count(*) FROM budgets WHERE frozen IS NOT NULL
        AND path || '/' = substr(NEW.budget || '/', 1, length(path) + 1))
    WHERE NOT EXISTS (SELECT 1 FROM job_queues
        WHERE budget = NEW.budget AND workflow = NEW.workflow AND workflow_version = NEW.workflow_version);
END;
DROP TABLE IF EXISTS journal;
CREATE TABLE journal (
    chain TEXT NOT NULL,
    seq INTEGER NOT NULL CHECK (seq > 0),
    at INTEGER NOT NULL,
    command BLOB NOT NULL,
    actor TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    facts TEXT NOT NULL,
    hash BLOB NOT NULL, format INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (chain, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO journal VALUES('',1,1772452800000000,X'BC53F2EFEA8AB47B','admin','rate.set','EUR/USD','{"rate":"1.5"}',X'8DA03494054BFEA526380104883FB5D0C1B4259B2D6702215E3D829EAA9D78CE',2);
INSERT INTO journal VALUES('',2,1772452800000000,X'63F7A5B380094956','admin','resource.set','branch','{"version":"abc","allowed":true}',X'E0332738BE996981F6A54D0F485E5D43B635FF0D2394E93AA735A61923362F43',2);
INSERT INTO journal VALUES('',3,1772452800000000,X'36624E56D0B74BBC','admin','resource.set','branch','{"version":"def","allowed":true}',X'126A7458C009B04BEC31809423B67864651D3214B7729C6D1002DEABD35F3364',2);
INSERT INTO journal VALUES('',4,1772452800000000,X'3AB6A34918810BA6','admin','resource.set','item','{"version":2,"allowed":true}',X'DF26921A6E6ED4C712A7B07A6DC298C0FEF4B85FB13044E13608D6931C39B16D',2);
INSERT INTO journal VALUES('',5,1772452800000000,X'BEBB3A2D576B15DB','admin','source.set','feed','{"publishers":["alice"],"routes":[{"workflow":"work","on":["stock.*"],"when":null,"name":"work","workflow_version":1,"id":null,"resource":null,"version":null,"expires_at":null}]}',X'30FBC8F915EE24B21C055078F4ED232A1B1F5D357E453729BBCFC653A33B2C3B',2);
INSERT INTO journal VALUES('',6,1772452800000000,X'839868F8E580588E','admin','notification.set','team','{"on":["approval"],"url_env":"TEAM_URL","secret_env":"TEAM_SECRET"}',X'356BBBAFB3D0EC17F8D0DF1570628B3954D58F59BD5504ED8086A1261E7D34D1',2);
INSERT INTO journal VALUES('',7,1772452991000000,X'43118C88EC147350','admin','resource.set','item','{"version":3,"allowed":true}',X'186E9A4BBFFFE717B150F46FC476262EE2D30F1437B830A33D85EE18DC2BFF5E',2);
INSERT INTO journal VALUES('',8,1772452991000000,X'B78533D5E51A694F','admin','resource.set','branch','{"version":"def","allowed":false}',X'EA8D6156B3FF8F5D74D393BF07B9A17D7886279B580DA41457AA385819910DA1',2);
INSERT INTO journal VALUES('',9,1772452992000000,X'428571F7AC2F8FA2','admin','event.denied','feed/refused','{"workflow":"none","reason":"there is no workflow none","digest":"631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356"}',X'F5EAAA28A887ADAF4F56394EB22AE18286A5936B6C1213EE06B55BEF6A70032D',2);
INSERT INTO journal VALUES('',10,1772452992000000,X'48F24181DBCE7998','admin','token.created','tok_6a47f55ae988052b','{"holder":"dana"}',X'7C91118451862378CC1C271C094BDF2DB2AFE9880D932B1DAAAC2A783BDFDDF2',2);
INSERT INTO journal VALUES('',11,1772452992000000,X'A9C7DD3AEA301267','admin','workflow.set','desk','{"actor":"bob","budgets":["shop"],"sources":["feed"]}',X'6A8EE24BAD1047582B1F7DD2DBE0B55C24B80E2E14B2B188FDECAD1EA6414AF1',2);
INSERT INTO journal VALUES('shop',1,1772452992000000,X'58E35553E4F4C5D0','admin','budget.set','shop','{"limits":["900 USD/7 days"],"spenders":["bob"],"approvers":["dana"]}',X'D0DF7F499470081127F0586AB633ECDBD771853C7162EC7BAA87838EA9AF4412',2);
INSERT INTO journal VALUES('shop',2,1772452992000000,X'05E4320F19A21FC7','admin','budget.rule_set','shop','{"rule":"cap","limit":"150 USD/30 days","per":["customer"]}',X'6320ABEEB681C412BC61794E1B178E60051C86358B1B9F93783F616030B298D6',2);
INSERT INTO journal VALUES('shop',3,1772452992000000,X'19800E0E4AB1C661','admin','budget.rule_set','shop','{"rule":"lead","limit":"50 USD","per":["customer"],"ask":["dana"]}',X'4A159865548E8AD77ED3613F15BEB9D40E0C166498E21DBB065DEDC14BE928E3',2);
INSERT INTO journal VALUES('shop',4,1772452992000000,X'D636F4A25F5CB5D2','admin','budget.rule_set','shop','{"rule":"new","per":["customer"],"first":true,"ask":true,"observe":true}',X'9C1C58726233956B3A71B4A44D4773697C9DACDEAAE1FEB5728B59B9A7472917',2);
INSERT INTO journal VALUES('shop',5,1772452992000000,X'E00A0CC457C3CE84','dana','grant.made','gr_1a2b2688f59020b5d8b0cae','{"budget":"shop","where":{"customer":"b18ecc3214523d94c4c0030c912b0e8f"},"limit":"100 USD","expires_at":"2026-03-03 12:03:12 UTC"}',X'0F51D93D00E9F24A94B2B5520D7B6AEEAE5E243A8B1C58A370B4A89B0DFF23D8',2);
INSERT INTO journal VALUES('shop',6,1772452992000000,X'B491C2D1A9BE79AD','admin','event.admitted','feed/t','{"workflow":"desk","job":"job_1a2b2688f613f4d71d6061f","digest":"50107f3b3e79984f9b4b5381186c69605840fd62c551c79e357c842be300e201"}',X'F61F4DD438B965533449E600CB48A2FE5E3908938D3EEC5925AEB89F981A34A6',2);
INSERT INTO journal VALUES('shop',7,1772452992000000,X'E518F03699F2645D','bob','budget.opened','shop/ticket','{"limits":[]}',X'04A79F5051689B910307D9F282BA7D582224F4BC69EE47E9F7E3DCACCC187BD2',2);
INSERT INTO journal VALUES('shop',8,1772452992000000,X'9BD4C188640ACA50','bob','operation.started','op_b10be10d06e610ab2bbd86d1','{"amount":"70 USD","digest":"5ca1bd0899bf3ca9659427f7b86c1d6a0ca3438a5e7362fbe9d065e538296dc9","labels":"46f38155f33dd1f02afa985fbdfee686"}',X'93BE6EBC185ABBE9C4CB72FC0CED3020DEB7FD47D07536DFF40D646403002FDB',2);
INSERT INTO journal VALUES('shop',9,1772452992000000,X'9BD4C188640ACA50','bob','operation.granted','op_b10be10d06e610ab2bbd86d1','{"grant":"gr_1a2b2688f59020b5d8b0cae","voter":"dana","approval":"ap_1a2b2688f70a05ebba153ad"}',X'F2B3C519D2730CB6A1EEDD7105A6AFFA1194CC9EB4E7717A04DAE5DA99C2FEB0',2);
INSERT INTO journal VALUES('shop',10,1772452992000000,X'9BD4C188640ACA50','bob','operation.observed','op_b10be10d06e610ab2bbd86d1','{"budget":"shop","rule":"new","outcome":"asked"}',X'FE349F03F13C02309B660F68A36B5EC38A143C166A92BE0552827A46B0181C7E',2);
INSERT INTO journal VALUES('shop',11,1772452992000000,X'EBE2672C35F92186','bob','operation.succeeded','op_b10be10d06e610ab2bbd86d1','{"by":"apply","amount":"70 USD"}',X'D088E23B04D6B20F012A6FAB043101C3CC0B4D78855F7AB89429C87DE7ABDF75',2);
INSERT INTO journal VALUES('shop',12,1772452992000000,X'5AE4E38F275B2C88','bob','operation.started','op_ced7d9ed1d8848b5ae5aba61','{"amount":"8 USD","digest":"47704f74c743d66372a904be1ca75f5a5ca90e3d9dde9b322e350fe80c8b4b22","labels":"46f38155f33dd1f02afa985fbdfee686"}',X'F83AAFA9F9268C5FA5245D365369989188473CFE8FC5F27DB9BDA05BA752F565',2);
INSERT INTO journal VALUES('shop',13,1772452992000000,X'5AE4E38F275B2C88','bob','operation.granted','op_ced7d9ed1d8848b5ae5aba61','{"grant":"gr_1a2b2688f59020b5d8b0cae","voter":"dana","approval":"ap_1a2b2688f787a335dd3f832"}',X'25EC6C7EFF910D4BF58883C18230E6087094D85FAD0E7C3BA3760CE277FFB423',2);
INSERT INTO journal VALUES('shop',14,1772452992000000,X'F5915E14E31DE03A','bob','operation.succeeded','op_ced7d9ed1d8848b5ae5aba61','{"by":"apply","amount":"8 USD"}',X'7A17A5B813FA4CBBF98A357D5E4E0C14B1EF1AC6590387434595F1B816648161',2);
INSERT INTO journal VALUES('shop',15,1772452992000000,X'13A13FE3C8E6D4B7','bob','operation.started','op_1b33f7257db37e04567aa93c','{"amount":"40 USD","digest":"e6e76635f4ee396438ae3a1c6caa96c594700e96a9ce0cd8f27330ba3fb9851a","labels":"a9a538c78a2522b48257af3c299d5d30"}',X'B29653E224FAD0A4BC22CA8C7814663CD4C505261D00C75C131D21B8F5734136',2);
INSERT INTO journal VALUES('shop',16,1772452992000000,X'13A13FE3C8E6D4B7','bob','operation.observed','op_1b33f7257db37e04567aa93c','{"budget":"shop","rule":"new","outcome":"asked"}',X'B2EF842A27E3EACD0AA2EA928107C76B796F030B547E8DDF856052CEBA28CD22',2);
INSERT INTO journal VALUES('shop',17,1772452992000000,X'EB42086914573307','bob','operation.succeeded','op_1b33f7257db37e04567aa93c','{"by":"apply","amount":"40 USD"}',X'E3C26436CAEC2B97E2C14830CC29FD9CDD94B9C31D722127094A7C1EEDCB2590',2);
INSERT INTO journal VALUES('shop',18,1772452992000000,X'53FDAA4BEA522098','bob','operation.started','op_a86ba333f9335eca4e022b46','{"amount":"4 USD","digest":"ab69c25f01945e49d5d6ea4685483e2ce9bab1bb68e700670c36d296089da5e2","labels":"46f38155f33dd1f02afa985fbdfee686"}',X'3E87F79C5FBEC8CA7345A31C967ABCA7FB6F8041B6D8C022F9F1F8A389B7EFA8',2);
INSERT INTO journal VALUES('shop',19,1772452992000000,X'53FDAA4BEA522098','bob','operation.granted','op_a86ba333f9335eca4e022b46','{"grant":"gr_1a2b2688f59020b5d8b0cae","voter":"dana","approval":"ap_1a2b2688f8cec10060bc2eb"}',X'DEA79C4296402798762AC24C6E0CA7ECCAF7544D89C88BC95CC31A86C9541DA7',2);
INSERT INTO journal VALUES('shop',20,1772452992000000,X'80CFEBA68CF0DB23','bob','operation.pending','op_a86ba333f9335eca4e022b46','{"by":"apply","until":"2026-03-09 12:03:12 UTC"}',X'5760DAF44225F27558D03CCCD2F80E7FD36605DE60FA16AEECE73C59C85306A3',2);
INSERT INTO journal VALUES('shop',21,1772452992000000,X'CE7216E20F389FA7','bob','budget.refused','shop/ticket','{"action":"refund","amount":"100 USD","refusal":"rf_669952cb7eeffa9ea90c4ffe","labels":"46f38155f33dd1f02afa985fbdfee686","rule":"cap","command":"begin_call","code":"over_budget","reason":"100 USD is more than the rule cap of shop allows for this customer. Of its 150 USD/30 days, 68 USD is available: 4 USD is held and 78 USD is committed. The largest holds: op_a86ba333f9335eca4e022b46 (unknown, 4 USD). Settle those, ask for less, wait until 2026-04-02 00:00:00 UTC, or have an admin raise the limit."}',X'65CE9C3B3447B27F3458A91EEB31F35B78D988A07AC14DBFDFDB2133D6CAFF8B',2);
INSERT INTO journal VALUES('shop',22,1772452992000000,X'0BEC980079DB91B4','bob','quote.made','q_1a2b2688fa0748b5fa92fec','{"budget":"shop/ticket","action":"refund","amount":"60 USD","digest":"c5342f552cf07095329c320a5846f3a4b473d328bb1ebf61085f9e4e8a183672","labels":"4f3154814d3f9574126302b62382b783"}',X'305758A933234BF4741635F6EF3196309ACFC1ECDF7E11447F8C636AF5A35960',2);
INSERT INTO journal VALUES('shop',23,1772452992000000,X'0BEC980079DB91B4','bob','quote.refused','q_1a2b2688fa0748b5fa92fec','{"command":"begin_call","code":"approval_required","reason":"refund for 60 USD needs 1 approval. The rule lead of shop asks dana. They can run `earmark approve q_1a2b2688fa0748b5fa92fec`; then make the same call again."}',X'29CCBEB84CADA7D5B020CFB6B92FFC17B7D1579980418BEFC7F4146C1C808C8F',2);
INSERT INTO journal VALUES('shop',24,1772452992000000,X'8D2224CAE5E7B88D','bob','quote.made','q_1a2b2688fa4c06f36900c4e','{"budget":"shop/ticket","action":"refund","amount":"60 USD","digest":"b670ba1c5ff0fdb21aaa3fd6374e277b91db711abdee3455f9f9c98d7f08b734","labels":"63eecfd43330458065556a219091a44a"}',X'78BCC6019D704CC0211262ED10336680EB6FE1E7B40DEA04939B097EF2BF4B17',2);
INSERT INTO journal VALUES('shop',25,1772452992000000,X'8D2224CAE5E7B88D','bob','quote.refused','q_1a2b2688fa4c06f36900c4e','{"command":"begin_call","code":"approval_required","reason":"refund for 60 USD needs 1 approval. The rule lead of shop asks dana. They can run `earmark approve q_1a2b2688fa4c06f36900c4e`; then make the same call again."}',X'E00C1DA201B1EB87667E6E028CBC4C733EBB893FC26AC1469912AAEBD13A92D6',2);
INSERT INTO journal VALUES('shop',26,1772452992000000,X'0217E9E014889C57','dana','quote.rejected','q_1a2b2688fa4c06f36900c4e','{"approval":"ap_1a2b2688fa423ff26cd27a2","reason":"50 at most"}',X'77BD4E4FE10CF5650C08E1EF477800B7D7546C0B944D88058C05976CEFA8981D',2);
INSERT INTO journal VALUES('shop',27,1772452992000000,X'AE64782BC7079858','admin','operation.reversed','op_ced7d9ed1d8848b5ae5aba61','{"amount":"8 USD","reason":"the card was closed"}',X'02689C4D815FE0789C750F9165C0D547AD9B57DFF80A2BF38B9EB69A181EED59',2);
INSERT INTO journal VALUES('shop',28,1772452992000000,X'E1FD4C82971C8F8A','admin','operation.recorded','op_453e6ef9ee7206fa60e97f55','{"action":"refund","amount":"16 USD","budget":"shop","paid_at":"2026-03-02 12:03:12 UTC","digest":"a66add2d2ed8895e431114d7bb3f3fc2a8e9c50c13c53ade729edb02b7faf430","labels":"46f38155f33dd1f02afa985fbdfee686"}',X'2C43190046D8D68DAE2A7EB77963CD3C8E9CA8FACED38BA3CC1A201E0B19536B',2);
INSERT INTO journal VALUES('shop',29,1772452992000000,X'AB68EDBBE6AD963D','admin','budget.erased','shop','{"label":"customer","records":"operations","count":1}',X'2D28CE04908B236C3E272B425F8D7E204806932784E8443E1EB03C8C0F7A2F15',2);
INSERT INTO journal VALUES('task',1,1772452800000000,X'80EF71CD3943CB15','admin','budget.set','task','{"limits":["1000 USD/day","100 calls"],"spenders":["alice"],"approvers":["dana","eli"],"reconcilers":["rita"],"approve_above":["50 USD"],"timezone":"Asia/Tokyo"}',X'A01764381752CBE556BDC8013CA5769728A57B481765DA1E04E6A7B7F674174C',2);
INSERT INTO journal VALUES('task',2,1772452800000000,X'E66A2623B808BFDD','admin','budget.set','task/cold','{"quorum":2}',X'A717FA3D04B86355CB2EB000BEC3ED4573B5B603219DC70B325D1E9B15D15ACF',2);
INSERT INTO journal VALUES('task',3,1772452800000000,X'85B92479806F54D2','admin','budget.frozen','task/cold','{"reason":"under review"}',X'5B1AD8663A97CF2F2AD6B44B4BD1FF16B0C785FBE8E5C5771453CD0AD5776851',2);
INSERT INTO journal VALUES('task',4,1772452800000000,X'5EF336CAD5102789','admin','workflow.set','work','{"actor":"alice","budget":"task","sources":["feed"],"max_attempts":2}',X'18BC670C23DB0861D67F2B82D52514236F2A2760264A764EAA89F08E84254EF2',2);
INSERT INTO journal VALUES('task',5,1772452800000000,X'64DE97C1ABB90054','admin','schedule.set','schedule:hourly','{"cron":"0 * * * *","workflow":"work"}',X'D51F856EBBE9FF127A928B23E84A7399B576AF6F727318413AF5EBDA3F19E76F',2);
INSERT INTO journal VALUES('task',6,1772452800000000,X'F48B44D97CE9168A','alice','budget.opened','task/old','{"limits":["10 USD"]}',X'3E5C0BC6589C8516440BED2701D675CBB2FA092B925E4D37A732B936252C727E',2);
INSERT INTO journal VALUES('task',7,1772452800000000,X'AB4DD85D9B06A3ED','alice','operation.started','op_0f6e69aa825eb094c8982b3f','{"amount":"1 USD","digest":"59169d84c281a14ec645cefae96f1ee11f521faa6d0ae6428d32365517cee445"}',X'71FF68CBDFC55380984C7FA9A2FA46872E2ABDFF8027BD547D78894A38E4D528',2);
INSERT INTO journal VALUES('task',8,1772452800000000,X'40892911B92012AA','alice','operation.succeeded','op_0f6e69aa825eb094c8982b3f','{"by":"apply","amount":"1 USD"}',X'6AC331A8898BCAFF6CB8C819BFA4D5FA9ADF6891DDFBC90646685E068C31C9C9',2);
INSERT INTO journal VALUES('task',9,1772452801000000,X'8A7C14924508D42B','admin','ledger.pruned','operations','{"count":1,"before":"2026-03-02 12:00:01+00:00"}',X'969FB024AD167A4061B168D270C7603C73AD9D364A781C48C640F64C1339D65D',2);
INSERT INTO journal VALUES('task',10,1772452801000000,X'D70F89ECFE84AA3B','admin','ledger.pruned','quotes','{"count":1,"before":"2026-03-02 12:00:01+00:00"}',X'6EC508221399712D6A57B54243ED9CC7A4B83FCFD55998A4BA137CAE861B998D',2);
INSERT INTO journal VALUES('task',11,1772452801000000,X'FAB331FB6FEB1A11','alice','budget.opened','task/new','{"limits":["500 USD"]}',X'FFEDFAB5250A1C8A2CF3E2B56465239A647454F2794DEB86089FA9D88F45A232',2);
INSERT INTO journal VALUES('task',12,1772452801000000,X'FF09A7E691966445','alice','operation.started','op_6a619cdc7509ca401bd227db','{"amount":"2 USD","digest":"6dcb9a16a97be2ae9c6895514a1e69ce16f910adee9dfc609550e82ee54d28ad"}',X'8FC39A8A189DA0620DBC9AA93917C308F45BD3E74D822AAE13C5995612B8C416',2);
INSERT INTO journal VALUES('task',13,1772452801000000,X'1A98B0F62BB242B7','alice','operation.succeeded','op_6a619cdc7509ca401bd227db','{"by":"apply","amount":"2 USD"}',X'E3F0016B609FDC1A90E327356A34C4D65ECFC06A45F34F2C1B030056EF9EA52B',2);
INSERT INTO journal VALUES('task',14,1772452801000000,X'53E09F875831E108','alice','quote.made','q_1a2b2688d90214573f92e3f','{"budget":"task/new","action":"pay","amount":"60 USD","digest":"abba84c24a202153a0402ca688794e7e12c577de6b9895c9e21c4412fb54e93e"}',X'8A5924AFE411DE94DF55099D64E973AAF7D9E8EF0E467E9F1FA445B98DCB3F8D',2);
INSERT INTO journal VALUES('task',15,1772452801000000,X'53E09F875831E108','alice','quote.refused','q_1a2b2688d90214573f92e3f','{"command":"begin_call","code":"approval_required","reason":"pay for 60 USD needs 1 approval. An approver can run `earmark approve q_1a2b2688d90214573f92e3f`; then make the same call again."}',X'4EE77E21BD60E2704A50EA3887AD25CE3DD4CF588C5075F0FCFA1627769916F1',2);
INSERT INTO journal VALUES('task',16,1772452801000000,X'ADD7744855B6D986','alice','quote.made','q_1a2b2688da088d31fb4e805','{"budget":"task","action":"buy","amount":"4 EUR","digest":"9cb7be3dca2ac570ea8c1692713bd8aca5057469c9010d7cb472e9b81626dc41"}',X'68867CE1135B0B9D5E20ED7BC6BB2A047257B006237D7799AAA8F6D502BB915F',2);
INSERT INTO journal VALUES('task',17,1772452801000000,X'241E5B4F3E229183','alice','quote.approved','q_1a2b2688da088d31fb4e805','{"approval":"ap_1a2b2688da4d0140414596c","missing":0}',X'D9B2D967826A57DD7B94B63E70E8CBBEC7D332CF39841F79859C9D43F214F57D',2);
INSERT INTO journal VALUES('task',18,1772452801000000,X'6EFE29827793CFF6','alice','operation.reserved','succeeded','{"quote":"q_1a2b2688da088d31fb4e805","approval":"ap_1a2b2688da4d0140414596c","amount":"4 EUR"}',X'F6B59AF16DCBC377D9147700AC374EAEEB8533A9F0828C97110494DCDB16D4A3',2);
INSERT INTO journal VALUES('task',19,1772452801000000,X'1BA3CE8B6945E961','alice','operation.claimed','succeeded','{"amount":"4 EUR"}',X'4FC11AABCDBC97F79039DD45F63F523A4E3CF40DFC072E6790E9A417C58EA39E',2);
INSERT INTO journal VALUES('task',20,1772452801000000,X'B9AAA6FE82CD377A','alice','operation.succeeded','succeeded','{"by":"apply","amount":"4 EUR"}',X'FBE3FAA5ABC689857B9AC69D570D6603E8082D5699149F450A6968A3A7BFFF1B',2);
INSERT INTO journal VALUES('task',21,1772452801000000,X'AFCA5CE5CE12CA58','admin','operation.credited','succeeded','{"amount":"2 EUR","key":"back"}',X'147B2167BCF2541CBF64D8980C15B12A7CC831739A361FD894DE27317206C839',2);
INSERT INTO journal VALUES('task',22,1772452801000000,X'1D03BA1F19EE3AC3','alice','quote.made','q_1a2b2688dc794df0e00c976','{"budget":"task","action":"buy","amount":"8 USD","digest":"f7c6b2fd7cb3b895b96593f27299865631b4b3b6ed205ad548c4a122d12a2a66"}',X'3DA7FDDD9DD68BB93BFA7BCF7742564A8ACD1907B9170D39C16DCDF7770318F7',2);
INSERT INTO journal VALUES('task',23,1772452801000000,X'9A7D6A4BD1B23E12','alice','quote.approved','q_1a2b2688dc794df0e00c976','{"approval":"ap_1a2b2688dcbed11246584a3","missing":0}',X'2D1DCBCD595751D7C0623243D07B59B11335E443B631EDAA49C4F1A5BD698B7D',2);
INSERT INTO journal VALUES('task',24,1772452801000000,X'218B5758A28B5246','alice','operation.reserved','reserved','{"quote":"q_1a2b2688dc794df0e00c976","approval":"ap_1a2b2688dcbed11246584a3","amount":"8 USD"}',X'5271CFBAB97EFF4428E57AC304E1B41C5A9ED66844250226FAAD7A338E893C3A',2);
INSERT INTO journal VALUES('task',25,1772452801000000,X'2281961F9D02807C','alice','quote.made','q_1a2b2688dd3277c2d51db7e','{"budget":"task","action":"buy","amount":"9 USD","digest":"9cecc3f3a60e7a56bc2defe7997e0916179b1cbd565cc76c2a4122a3abb5a1a3"}',X'FEB81D7016178249299ECDF54CBD9B08A44C4B304C11C49489C282D921AF07DB',2);
INSERT INTO journal VALUES('task',26,1772452801000000,X'292AAC03C38D00BF','alice','quote.approved','q_1a2b2688dd3277c2d51db7e','{"approval":"ap_1a2b2688dd55151d70827ee","missing":0}',X'98FFAEE846DC747F9BE6E210BA83A218351448312D23AE8CDEE1958759010B56',2);
INSERT INTO journal VALUES('task',27,1772452801000000,X'214F67A852F82E33','alice','operation.reserved','cancelled','{"quote":"q_1a2b2688dd3277c2d51db7e","approval":"ap_1a2b2688dd55151d70827ee","amount":"9 USD"}',X'964F3A5383588852FB44695129A6E3ADBA2A52164887D725EE0B4ECEE2C826F1',2);
INSERT INTO journal VALUES('task',28,1772452801000000,X'311F8E5ECF5B9556','alice','operation.released','cancelled','{"reason":"it was cancelled by alice"}',X'17FA54CDB17C043212EB67FFDC5CB1FB6F1DD515356F6424F1637EC8217009AE',2);
INSERT INTO journal VALUES('task',29,1772452801000000,X'881E9B88B4E28253','alice','quote.made','q_1a2b2688de3b2b56d9f03f7','{"budget":"task","action":"buy","amount":"16 USD","digest":"6713cd6f7c35d107d5caf6f4c3a214d99da98dfcdc73108f694e8f9f9bd96a99"}',X'064360D2D93E099131B671D68D65EC974793949093D9B448BD6B5C791D478F71',2);
INSERT INTO journal VALUES('task',30,1772452801000000,X'8BFFC8D0CA8CB00C','alice','quote.approved','q_1a2b2688de3b2b56d9f03f7','{"approval":"ap_1a2b2688de4272c344916f0","missing":0}',X'7AFB4A962A9EC1948E443721AE0102A1DC4AD36331FE77F131313F2EB191ACD2',2);
INSERT INTO journal VALUES('task',31,1772452801000000,X'A9FE3BDFD851D5F3','alice','operation.reserved','unknown','{"quote":"q_1a2b2688de3b2b56d9f03f7","approval":"ap_1a2b2688de4272c344916f0","amount":"16 USD"}',X'4947665D50090DC4148BE7DF3F6482D0863351032F8E19772DFDD09642FA6C62',2);
INSERT INTO journal VALUES('task',32,1772452801000000,X'5305F91F9E9683C4','alice','operation.claimed','unknown','{"amount":"16 USD"}',X'A858BFB5319558AC49A9B5EBFBE3F6FC6413924C37F467B498603A59F909093E',2);
INSERT INTO journal VALUES('task',33,1772452801000000,X'73CEDE3249A584FB','alice','operation.unanswered','unknown','{"reason":"the call ended with TimeoutError"}',X'8B327AD91E2241A17543AD5F533B9B95B6B5301CEC60DEC2A2AD61031F3087C7',2);
INSERT INTO journal VALUES('task',34,1772452801000000,X'5E89C8A5F1D9A445','alice','quote.made','q_1a2b2688df26093c13ea399','{"budget":"task","action":"buy","amount":"32 USD","digest":"7c7fe87389c5cc88f36cad9f0da1ba28ba0f418cca0f097acf646e6b66f0dd5c"}',X'077707E260F7E84618296B603031AA5824D053DB82698F95875C4BAC1B091D55',2);
INSERT INTO journal VALUES('task',35,1772452801000000,X'1BC17E56E4FABD5B','alice','quote.approved','q_1a2b2688df26093c13ea399','{"approval":"ap_1a2b2688df34931433e56a6","missing":0}',X'5CF13F092946E765589F01393E9258EEE874B79A7AA9A1239700D23806A031DC',2);
INSERT INTO journal VALUES('task',36,1772452801000000,X'00108701FEA4EBBA','alice','operation.reserved','contradicted','{"quote":"q_1a2b2688df26093c13ea399","approval":"ap_1a2b2688df34931433e56a6","amount":"32 USD"}',X'39294A2F18354974115B867D1AC0849812003BB1D5C6698759860B9F6898ACED',2);
INSERT INTO journal VALUES('task',37,1772452801000000,X'54DAA933E8185FFA','alice','operation.claimed','contradicted','{"amount":"32 USD"}',X'8554D98F50AF77BB2AC854A329EBBE575D9DF53D192B81AAEEAFCC39F892F493',2);
INSERT INTO journal VALUES('task',38,1772452801000000,X'4F630232729BE3C8','alice','operation.unanswered','contradicted','{"reason":"the call ended with TimeoutError"}',X'57269302494B53ED9799B64498DF2A01BE37F7F56DDDFB14F39F47C8E8854FF2',2);
INSERT INTO journal VALUES('task',39,1772452801000000,X'5BB4D979A4DC076E','alice','quote.made','q_1a2b2688e08a2031e81b076','{"budget":"task","action":"buy","amount":"5 USD","digest":"93a0d4e0530d94ae112efb33aabbd0c9e831ec8715ed0ad0fb1f605c88947f2a"}',X'FF418919B37C1D04A6DB3B34E1B4B3725B13300B50FE4F9BBEF1FE482EAAE7DB',2);
INSERT INTO journal VALUES('task',40,1772452801000000,X'70F3E6A2DB731DCB','alice','quote.approved','q_1a2b2688e08a2031e81b076','{"approval":"ap_1a2b2688e09ad8b126aca09","missing":0}',X'908F716D3D968D8DD03B0E7B59D92FE3DE9AD06A743D9F1255CD474D68E48831',2);
INSERT INTO journal VALUES('task',41,1772452801000000,X'060AE7BBC8EDB215','alice','operation.reserved','disputed','{"quote":"q_1a2b2688e08a2031e81b076","approval":"ap_1a2b2688e09ad8b126aca09","amount":"5 USD"}',X'681859386CAD9EEB85B5B24578CE3D522C544539DFF72831BBD4EF9F74F4B1C9',2);
INSERT INTO journal VALUES('task',42,1772452801000000,X'AC440DB8266EF80A','alice','operation.claimed','disputed','{"amount":"5 USD"}',X'9266FC657ACD094B74D7342D6F51D94A02235BE3F27B24832120C242EB2451CD',2);
INSERT INTO journal VALUES('task',43,1772452801000000,X'8C476EA4DB1D5F09','alice','operation.disputed','disputed','{"by":"apply","amount":"64 USD","reason":"it was quoted at 5 USD, but the receiver reports 64 USD"}',X'0FB7D186024DC7D07FEF06B0A5FCC7A3588C678FA47C036C7F453B9D0BA5361E',2);
INSERT INTO journal VALUES('task',44,1772452981000000,X'1808EE3C8DEE0DF7','dana','operation.released','contradicted','{"by":"person","evidence":"no_effect","reason":"not on the statement"}',X'7A5445AC4C8D56BEBB8B7D8F70088B42F66F6D65555FBB47C37AF4299DD4C621',2);
INSERT INTO journal VALUES('task',45,1772452981000000,X'BFDFFF2F4EB9F714','admin','operation.succeeded','contradicted','{"by":"lookup","amount":"32 USD","late":true,"reason":"it was released, and then evidence showed that it took effect"}',X'F4615AD5C308D9DAF2A55A3F2E99A8415C5B66FE00798260947951D8B2353A2C',2);
INSERT INTO journal VALUES('task',46,1772452981000000,X'5D1F33E603EDC19E','alice','quote.made','granted','{"budget":"task","action":"buy","amount":"3 USD","digest":"af869c5bfe1f3b9fcf2a26461c3244de4adcd9d10429fbc521f45e55b4ba7e0f"}',X'538B434B7C9784CBB3B267B51E2A6C5D179558662AE6F5A0F8EEBBF010430E37',2);
INSERT INTO journal VALUES('task',47,1772452981000000,X'A26EC0E0DA9F8A76','alice','quote.approved','granted','{"approval":"ap_1a2b2688e4e9e5b617222f0","missing":0}',X'A172DA60C82142AD9C33934ED43E70820C8CA52EBAC01BF515F0CFFB048EC613',2);
INSERT INTO journal VALUES('task',48,1772452981000000,X'B6D2FE2D8C68C040','alice','quote.made','rejected','{"budget":"task","action":"buy","amount":"70 USD","digest":"23ac08214535363d0d30a234ccdc849325605fa4d8829030f5680d9c0196ed04"}',X'D87E448ABCDEBC670CD58FC5D1AD2D01C53A6A08C23D26C40ADBED513A2E9B2E',2);
INSERT INTO journal VALUES('task',49,1772452981000000,X'89DAA95F56E61308','alice','quote.approved','rejected','{"approval":"ap_1a2b2688e522548b6f1731b","missing":1}',X'FF34CBAD2A2116C413E361B6B9A64CBA6F8C85923CA039495681F694E7DE1344',2);
INSERT INTO journal VALUES('task',50,1772452981000000,X'E553F91062A4A5EC','dana','quote.rejected','rejected','{"approval":"ap_1a2b2688e522548b6f1731b","reason":"too much"}',X'912B0D41A840488170935B3CB655527FEEDE70694531358F74174221149EE9C5',2);
INSERT INTO journal VALUES('task',51,1772452981000000,X'282E770D4691D0C9','alice','quote.made','revoked','{"budget":"task","action":"buy","amount":"7 USD","digest":"bd58bfe5c8b7ebad7403946a50a224b3fd454448b5de74f926c1a0b7bb1e7032"}',X'F1C52D758C0962C51F956203B2AEAD96DBB7F19B548A4AC3177F95C606752600',2);
INSERT INTO journal VALUES('task',52,1772452981000000,X'C389F0052D39D228','alice','quote.approved','revoked','{"approval":"ap_1a2b2688e679b958cc07bb2","missing":0}',X'F5AA961395F77D3D4024065D4FE48717262D9FBFBB59D2E41E4CBFCDB2696A4C',2);
INSERT INTO journal VALUES('task',53,1772452981000000,X'0FA1D388CE731430','dana','quote.revoked','revoked','{"approval":"ap_1a2b2688e679b958cc07bb2","reason":"no reason was given"}',X'A07276CC82F3534C90CB0B05EA4F8AADC97654D032B42B4BD57CF712049454FD',2);
INSERT INTO journal VALUES('task',54,1772452981000000,X'0A6A56AE6E52A552','admin','event.admitted','feed/succeeded','{"workflow":"work","job":"job_1a2b2688e7d66248731dee7","digest":"13203af80156116151b277fac890b131f1185e083e5b0869c07708a656329da9"}',X'BAEA0BF75BA4354C8F4EA7F8245D3BC8CF36110E8F40960E7EAD33366777DE84',2);
INSERT INTO journal VALUES('task',55,1772452981000000,X'C9CE84DB9A735A02','alice','job.running','job_1a2b2688e7d66248731dee7','{"attempt":1}',X'2270794861416379D5842CB9B1500A900BC7684E145AFE76CFCA25C32CCC6568',2);
INSERT INTO journal VALUES('task',56,1772452981000000,X'9199CBC66384AEE9','alice','job.succeeded','job_1a2b2688e7d66248731dee7','{}',X'8D0F66FDE425F90A58E30EDAFE684F2EF43AC338AC757D28B4299F345D8E0EF6',2);
INSERT INTO journal VALUES('task',57,1772452981000000,X'299BC2B731BF3AFE','admin','event.admitted','feed/unknown','{"workflow":"work","job":"job_1a2b2688e9c5d31f1974777","digest":"d1ce8e902ff829fcdc4e08a5e53bc56425edc828ce5e15dfbb47e1ef1fdfb506"}',X'0FDA4080E89265C8A7353078BD146786C47A04884E80B734BF47B613051ED6EB',2);
INSERT INTO journal VALUES('task',58,1772452981000000,X'AD41D8F72F27EEC9','alice','job.running','job_1a2b2688e9c5d31f1974777','{"attempt":1}',X'E93051CAEDDDBFD6F194980E3DC0C4DFC3D20CC75E710BA5A66F29BB8EA07BD1',2);
INSERT INTO journal VALUES('task',59,1772452981000000,X'0033D70FE5ABA9A1','alice','operation.started','op_b58274e7a91cbd784daefdd4','{"amount":"10 USD","digest":"912ff5a457a614f2377ddfab5fd37bb4610afe571541a606d58d9d779c91499a"}',X'9158341A7F35AABBD79FE58A0012139D7D57407A1BA6C47F40E6BA6293DACE96',2);
INSERT INTO journal VALUES('task',60,1772452981000000,X'C88160C80F03016D','alice','operation.unanswered','op_b58274e7a91cbd784daefdd4','{"reason":"the call ended with TimeoutError"}',X'5E432FD1C167AC60A2EA8B9D4FDC911B21A6C0DD54E44C6993EBB14AC574E87A',2);
INSERT INTO journal VALUES('task',61,1772452981000000,X'71092A7003BBF700','alice','job.unknown','job_1a2b2688e9c5d31f1974777','{"reason":"one of its operations is unknown"}',X'A4D5B3D549D3FD93D52BDCB4CE27586C7931EE0806AF6E01399F44A5C0411078',2);
INSERT INTO journal VALUES('task',62,1772452981000000,X'DBEA07B18F64DD65','admin','event.admitted','feed/waiting','{"workflow":"work","job":"job_1a2b2688eb3c7cd9d08c4ec","digest":"c59c8b8c19330ec330ee1a00396c7c48a57ff2571f12601e340c44c6bb9b45a2"}',X'E4D7C4794CE51826A1C39919EB7EA00087EE81C70328C85BFBDD32B23CC5375C',2);
INSERT INTO journal VALUES('task',63,1772452981000000,X'50E2DA3EB52C2E2D','alice','job.running','job_1a2b2688eb3c7cd9d08c4ec','{"attempt":1}',X'0A1AAEF5CDA5FBBAFA06205B0C471A806C944E016F3AA33D7B390775C039EA19',2);
INSERT INTO journal VALUES('task',64,1772452981000000,X'8D2A1B1D7C1284E7','alice','quote.made','q_1a2b2688ec029aded58d241','{"budget":"task/job_1a2b2688eb3c7cd9d08c4ec","action":"pay","amount":"100 USD","digest":"d9e62887701cfbe1dddbaefe1a52c4a52974ef6b40e246d984d92f69ac585a77"}',X'0A211B58702450DAF62135CC2882E563D1B521DD67A7497B7B1BC412D04B4395',2);
INSERT INTO journal VALUES('task',65,1772452981000000,X'8D2A1B1D7C1284E7','alice','quote.refused','q_1a2b2688ec029aded58d241','{"command":"begin_call","code":"approval_required","reason":"pay for 100 USD needs 1 approval. An approver can run `earmark approve q_1a2b2688ec029aded58d241`; then make the same call again."}',X'5B70CE81FE364DD8F36FA6E9E2BA144BA8EB951A01DA959B6B075159ABB53D26',2);
INSERT INTO journal VALUES('task',66,1772452981000000,X'EBAC77624C948945','alice','job.waiting','job_1a2b2688eb3c7cd9d08c4ec','{"reason":"it needs approval","quote":"q_1a2b2688ec029aded58d241"}',X'5739B6467CBB0623809370ED998D426EF1435E3D811B5BE80D7D90BDD6A7D88B',2);
INSERT INTO journal VALUES('task',67,1772452981000000,X'83BA3A231B43138C','admin','event.admitted','feed/failed','{"workflow":"work","job":"job_1a2b2688ecad4145b6d04bd","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}',X'43BC24918F68831005031F74EB3540B09550D9E063F4313ADA5C04480A5A0A63',2);
INSERT INTO journal VALUES('task',68,1772452981000000,X'CB8B216F69782D0B','alice','job.running','job_1a2b2688ecad4145b6d04bd','{"attempt":1}',X'CB2669493875BCE159FE8268E15FF849AE35E889CB1A68B52AF195D6BBC58554',2);
INSERT INTO journal VALUES('task',69,1772452981000000,X'C4047D41F4BD9FB1','alice','job.pending','job_1a2b2688ecad4145b6d04bd','{"reason":"attempt 1 failed"}',X'8890601759196805B8A81F35B6189EEDB0B15AB2A67166CB47603819314DB9B7',2);
INSERT INTO journal VALUES('task',70,1772452986000000,X'C0E07D64177E747D','admin','event.duplicate','feed/failed','{"workflow":"work","job":"job_1a2b2688ecad4145b6d04bd","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}',X'94FC8105CE611DDB7A2EDECFC4F0D8D431EE2CA133EE2A943483F8BB46EAF463',2);
INSERT INTO journal VALUES('task',71,1772452986000000,X'9196E50B2D1FC021','alice','job.running','job_1a2b2688ecad4145b6d04bd','{"attempt":2}',X'ACA01696BCD1C88DB2DF33874446C4E249E80C836D8290C79EA266025670CB8D',2);
INSERT INTO journal VALUES('task',72,1772452986000000,X'936E7DEC2764322F','alice','job.failed','job_1a2b2688ecad4145b6d04bd','{"reason":"attempt 2 failed, and it has no attempts left"}',X'C3D01CD486B41E3BB347AA25D50CDC05EED7A0BBD885F421A5312785146EC0E3',2);
INSERT INTO journal VALUES('task',73,1772452991000000,X'7906082F04C4C7A5','admin','event.admitted','feed/cancelled','{"workflow":"work","job":"job_1a2b2688ede233dbfa60e9d","digest":"60f40c2affc9e1e2d7ac8d7aa753d39afcde43e7804ac820eecc57362604c87d"}',X'7ECFD8354D4F5B7AAF33B102408B5262BE7FE045AD5AC5726A1927F326173368',2);
INSERT INTO journal VALUES('task',74,1772452991000000,X'CDEBBCF9B9ECBD97','admin','job.cancelled','job_1a2b2688ede233dbfa60e9d','{"reason":"no reason was given"}',X'A0A19056A4DF1E8D198A6411E3653DC7D0F911F7426470A47EF7C1412F4C7954',2);
INSERT INTO journal VALUES('task',75,1772452991000000,X'ECE31F0926F854A1','admin','event.admitted','feed/expired','{"workflow":"work","job":"job_1a2b2688ee6c82c19f64353","digest":"93a213c2f1805e4fbe259b0f58fe15793f15dfc95b35b46feb1b518e1d5452d6"}',X'3137B222689223B40901168E4612890CFD1E454441CBA44F6B06EC2E18E19DFE',2);
INSERT INTO journal VALUES('task',76,1772452991000000,X'BB9DAA8E3862697A','admin','event.admitted','feed/superseded','{"workflow":"work","job":"job_1a2b2688eecb9ab0d14fd5f","digest":"1566051a5338e25225f07bdebd81ff657026723f9d1643e74427f6c5bda94aed"}',X'A291CB5B7DB64719E2EE88022FADCEED04A06FED80CC9D930F508C03B94D27A3',2);
INSERT INTO journal VALUES('task',77,1772452991000000,X'D9E5C20A64BDDC87','admin','event.admitted','feed/denied','{"workflow":"work","job":"job_1a2b2688eed01d82a1aed44","digest":"28fee55609a6a440161bf12dd464755acf121ba37f77945cf988214ab54dc0a9"}',X'965785F925B32FE24098D891CA90BEB0FF413162D8056BD09B50FBBA7D55DDC4',2);
INSERT INTO journal VALUES('task',78,1772452991000000,X'601F69850A954091','admin','event.overlap','feed/overlap','{"workflow":"work","job":"job_1a2b2688eecb9ab0d14fd5f","reason":"job_1a2b2688eecb9ab0d14fd5f already stands for this work","digest":"1a388fbaec88850c91217200b53ea794fc90cd2fe86a7bd10f76abbd204a3b22"}',X'3D7A4A5B4609795A63A412D6CC24277F935DFBCC5C3B2419BBADEA83844D97DA',2);
INSERT INTO journal VALUES('task',79,1772452992000000,X'B1EF801A34CB32AD','alice','job.expired','job_1a2b2688ee6c82c19f64353','{"reason":"its event expired at 2026-03-02 12:03:12 UTC"}',X'DB04D0CE956399F413D10085FD83C4B551E272A062A90334F1C50E4AB75F1560',2);
INSERT INTO journal VALUES('task',80,1772452992000000,X'6B611E9E5E007167','alice','job.superseded','job_1a2b2688eecb9ab0d14fd5f','{"reason":"item has moved from version 2 to 3"}',X'66396E41F795E881CEA1C7E23558C83B1DD616B140478217648A454853DCF9C5',2);
INSERT INTO journal VALUES('task',81,1772452992000000,X'3620323BD569F8C3','alice','job.denied','job_1a2b2688eed01d82a1aed44','{"reason":"The resource branch is not allowed to alice. Ask an admin."}',X'2B3B9DE8FCD198C260DD879009B5E70F0624681C460FC261FE062DCB48E42544',2);
INSERT INTO journal VALUES('task',82,1772452992000000,X'24F398FE71BBA85C','admin','event.admitted','feed/running','{"workflow":"work","job":"job_1a2b2688f0197fa93f4ac15","digest":"8c537f0faa677acc05333e6cabc0f6f43498db8624fd2cc3d07ec9178aac1676"}',X'E04287E46C50D166E9C216F6587D74319D3BA819B9B67655FF28D45D7F3B12F7',2);
INSERT INTO journal VALUES('task',83,1772452992000000,X'70AE873E594791DD','alice','job.running','job_1a2b2688f0197fa93f4ac15','{"attempt":1}',X'DD3E3324C4C3A786F9C5B10399C7F6D74974AAEFE4D8170799049AD79C99CB79',2);
INSERT INTO journal VALUES('task',84,1772452992000000,X'8F1A6E5BDB6AA1FB','admin','event.admitted','feed/pending','{"workflow":"work","job":"job_1a2b2688f0a473556b50f97","digest":"59ae32c997ecba44c225c8975de39c2416862c45e766f3021ff6c1c48243be82"}',X'E430BFC3958894E07F02055D7DE9CB06597E811403A7F74CAE38AA8CA5066480',2);
INSERT INTO journal VALUES('task',85,1772452992000000,X'6B304351D7975312','admin','event.conflict','feed/pending','{"workflow":"work","reason":"an event with this id had other content","digest":"291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401"}',X'7DD15FC2A873DB9AF8FCCB43A7108E4C9A8EEB0BFAFFAE23E8A890835E1E3D9A',2);
INSERT INTO journal VALUES('task',86,1772452992000000,X'1E775A77A3E74C18','admin','event.ahead','feed/ahead','{"workflow":"work","job":"job_1a2b2688f19c39d2470eb23","reason":"the ledger has not seen version 4 of item yet","digest":"f96c477839b015c5b95bde63c30fe87f5e961c931de5adbbc0351c171dd092b6"}',X'B4E56A65FF8B603D8AE42407177D168C642DB812600866928AA33F281375B33E',2);
INSERT INTO journal VALUES('task',87,1772452992000000,X'B3D3F779B953F760','admin','event.stale','feed/stale','{"workflow":"work","reason":"it is for version 1, and item is at 3","digest":"ca4fd4153c80d134fe4c48ca2ed93ba2d0564f7eb8eac981f0832b63d97d0b5f"}',X'4ED30881314C1505F03665825E4DA4D669FEE16C1DED8B468D861891A240A2C8',2);
INSERT INTO journal VALUES('task',88,1772452992000000,X'092E603141296DA9','admin','event.unsupported','feed/unsupported','{"workflow":"work","reason":"work has no version 2","digest":"17173ae4ecfde82cc52eac5fc3ece566739613943ee432527ca8ec3fb405deaa"}',X'D111C86FEA58F855AB86DE63579EF373143503991665F4A4E69729DFEE1DAD29',2);
INSERT INTO journal VALUES('task',89,1772452992000000,X'29BF8E7600AD056E','admin','event.expired','feed/late','{"workflow":"work","reason":"it expired at 2026-03-02 12:00:00 UTC","digest":"16ee1469c85bc78d0787b7bf6ddd98515afbc7b6d342d04062463ef907c4a729"}',X'F9AEACB21BA73FDE02DA67114432F4BFD0540593A8A5BBE5507A555857F6D9D4',2);
CREATE TRIGGER format_1_is_retired BEFORE INSERT ON journal WHEN NEW.format < 2
BEGIN SELECT RAISE(ABORT,
    'format 1 is retired, as the ledger was migrated. Upgrade Earmark and restart this process'
); END;
CREATE INDEX journal_by_subject ON journal (subject, at);
CREATE TRIGGER journal_is_fixed BEFORE UPDATE ON journal
BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER journal_is_kept BEFORE DELETE ON journal
BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
DROP TABLE IF EXISTS notifications;
CREATE TABLE notifications (
    name TEXT PRIMARY KEY,
    "on" TEXT NOT NULL,
    kind TEXT NOT NULL,
    url TEXT,
    url_env TEXT,
    secret_env TEXT,
    budget TEXT,
    percent INTEGER NOT NULL,
    unknown_after INTEGER NOT NULL,
    console_url TEXT
, overdue_after INTEGER NOT NULL DEFAULT 3600000000) STRICT, WITHOUT ROWID;
INSERT INTO notifications VALUES('team','["approval"]','webhook',NULL,'TEAM_URL','TEAM_SECRET',NULL,80,900000000,NULL,3600000000);
CREATE INDEX notifications_by_budget ON notifications ((coalesce(budget, '')));
CREATE INDEX notifications_by_delay ON notifications (unknown_after);
DROP TABLE IF EXISTS operations;
CREATE TABLE operations (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    budget TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    amount INTEGER NOT NULL,
    held INTEGER NOT NULL,
    committed INTEGER NOT NULL,
    credited INTEGER NOT NULL,
    quote_id TEXT NOT NULL REFERENCES quotes,
    approval_id TEXT NOT NULL UNIQUE REFERENCES approvals,
    idempotency_key BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    job_id TEXT,
    dispatched_at INTEGER,
    deadline INTEGER,
    settled_at INTEGER,
    result TEXT,
    result_gone INTEGER NOT NULL,
    code TEXT,
    reason TEXT,
    disputed INTEGER NOT NULL,
    contradicted INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    lookups INTEGER NOT NULL,
    raised INTEGER NOT NULL,
    due_at INTEGER,
    rates TEXT,
    args_digest BLOB NOT NULL,
    claim BLOB,
    ordinal INTEGER NOT NULL,
    unit TEXT NOT NULL, labels TEXT NOT NULL DEFAULT '{}', "key" TEXT, erased TEXT, "also" TEXT, lowered INTEGER NOT NULL DEFAULT 0, observed TEXT NOT NULL DEFAULT '[]', grants TEXT, reference TEXT, retry_of TEXT, unseen_key TEXT, origin TEXT, process TEXT, pending INTEGER NOT NULL DEFAULT 0, pending_until INTEGER, reversed INTEGER NOT NULL DEFAULT 0, outside INTEGER NOT NULL DEFAULT 0, by_person INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0, was_committed INTEGER, was_credited INTEGER, callback_tries INTEGER, callback_at INTEGER, looked_up_at INTEGER, lookup_endings TEXT,
    CHECK (amount >= 0 AND credited BETWEEN 0 AND committed AND CASE state
        WHEN 'reserved' THEN committed = 0 AND held >= amount
        WHEN 'unknown' THEN committed = 0 AND held >= amount
            AND dispatched_at IS NOT NULL AND claim IS NOT NULL
        WHEN 'succeeded' THEN held = 0 AND dispatched_at IS NOT NULL AND claim IS NOT NULL
        WHEN 'released' THEN committed = 0 AND held = 0
        ELSE FALSE END)
) STRICT;
INSERT INTO operations VALUES('op_0f6e69aa825eb094c8982b3f','succeeded','task/old','alice','pay',1000000,0,1000000,0,'q_1a2b2688d614766d88aec4a','ap_1a2b2688d61addcc7bec221',X'DE9B202B83D731E4738EAE0065A5000C',1772452800000000,NULL,1772452800000000,1772452860000000,1772452800000000,NULL,1,NULL,NULL,0,0,0,0,0,NULL,NULL,X'ABD607C37C5371DCE06BBE8F3FB03AD70F805EF9DE583613D778F1924368DFCD',X'CCC53A3A4B7A2064A80861D44561361C',0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,'__main__:pay',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_6a619cdc7509ca401bd227db','succeeded','task/new','alice','pay',2000000,0,2000000,0,'q_1a2b2688d8abe5c8857a85e','ap_1a2b2688d8ad1748602238c',X'ECCD3BFE475CCC9D1C42591736993669',1772452801000000,NULL,1772452801000000,1772452861000000,1772452801000000,'"paid done"',0,NULL,NULL,0,0,0,0,0,NULL,NULL,X'0125057EDFC99884497A82D70F0BE4BD78AF4E6E921D4FE3E1DC4EF6672815F8',X'337134D1B00D480D2F62E58AB77CFE91',0,'USD','{}','["done"]',NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,'__main__:pay',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('succeeded','succeeded','task','alice','buy',4000000,0,4000000,2000000,'q_1a2b2688da088d31fb4e805','ap_1a2b2688da4d0140414596c',X'181188855C2CF8D47DF08C27509BCE63',1772452801000000,NULL,1772452801000000,1772452861000000,1772452801000000,'{"receipt":1}',0,NULL,NULL,0,0,0,0,0,NULL,'{"USD":1.5E0}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',X'65C2B38EB1E7AD026CE9DAB060DF50A5',0,'EUR','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('reserved','reserved','task','alice','buy',8000000,8000000,0,0,'q_1a2b2688dc794df0e00c976','ap_1a2b2688dcbed11246584a3',X'CEA00E9B51256D9142FE780807BF0602',1772452801000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0,0,0,1772539201000000,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('cancelled','released','task','alice','buy',9000000,0,0,0,'q_1a2b2688dd3277c2d51db7e','ap_1a2b2688dd55151d70827ee',X'E27AC50A74E82098B9A1B412BFA548FF',1772452801000000,NULL,NULL,NULL,1772452801000000,NULL,0,NULL,'it was cancelled by alice',0,0,0,0,0,NULL,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('unknown','unknown','task','alice','buy',16000000,16000000,0,0,'q_1a2b2688de3b2b56d9f03f7','ap_1a2b2688de4272c344916f0',X'A66109F761F290E49EA0AA961B8F710A',1772452801000000,NULL,1772452801000000,1772452861000000,NULL,NULL,0,NULL,'the call ended with TimeoutError',0,0,0,0,1,1772452801000000,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',X'ACE992002F011B4ECF41055DF9F30CCF',0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('contradicted','succeeded','task','alice','buy',32000000,0,32000000,0,'q_1a2b2688df26093c13ea399','ap_1a2b2688df34931433e56a6',X'770DE46965C31304A13028F292FA4BDD',1772452801000000,NULL,1772452801000000,1772452861000000,1772452981000000,'{"receipt":3}',0,NULL,'it was released, and then evidence showed that it took effect',0,1,0,1,1,NULL,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',X'F573B8ED602BA52250FD140448621F3A',0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,1772452981000000,NULL);
INSERT INTO operations VALUES('disputed','unknown','task','alice','buy',5000000,64000000,0,0,'q_1a2b2688e08a2031e81b076','ap_1a2b2688e09ad8b126aca09',X'B23C5E0BDD7123C72CA9BB5360F59BF3',1772452801000000,NULL,1772452801000000,1772452861000000,NULL,'{"receipt":4}',0,NULL,'it was quoted at 5 USD, but the receiver reports 64 USD',1,0,0,0,0,NULL,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',X'EC98A91261C5948E4EC5B0CF1F30374C',0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_b58274e7a91cbd784daefdd4','unknown','task/job_1a2b2688e9c5d31f1974777','alice','pay',10000000,10000000,0,0,'q_1a2b2688ea52428279a986c','ap_1a2b2688ea5a2f853fd7396',X'96C8CE40F94A4DA7B88C984BD10B3A6C',1772452981000000,'job_1a2b2688e9c5d31f1974777',1772452981000000,1772453041000000,NULL,NULL,0,NULL,'the call ended with TimeoutError',0,0,0,0,1,1772452981000000,NULL,X'052AFA6AADAAA18CC3818E0812FDF3B2D6FE0E6DD3C0964B9DDAA7302A1FFB00',X'4D57D5FB82DBDED9FED85E810FAABBEE',0,'USD','{}','["lost"]',NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,'__main__:pay',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_b10be10d06e610ab2bbd86d1','succeeded','shop/ticket','bob','refund',70000000,0,70000000,0,'q_1a2b2688f701967331780d9','ap_1a2b2688f70a05ebba153ad',X'7FD7D38B8421C2A953E0F315DEF3068A',1772452992000000,NULL,1772452992000000,1772453052000000,1772452992000000,'"refunded"',0,NULL,NULL,0,0,0,0,0,NULL,NULL,X'32FFB30BC10376E8A71713366F23C0C090D153E25F234F79C9975B8E41930D1F',X'F20915927A8E6B5BC10E9B492D296FCE',0,'USD','{"customer":"c1"}','["granted"]',NULL,NULL,0,'[["shop","new","asked"]]','["/gr_1a2b2688f59020b5d8b0cae/USD"]','re_granted',NULL,NULL,'__main__:refund',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_ced7d9ed1d8848b5ae5aba61','released','shop/ticket','bob','refund',8000000,0,0,0,'q_1a2b2688f7883f51a6baa30','ap_1a2b2688f787a335dd3f832',X'8D939403DC1A4FF071C4B180CE18E961',1772452992000000,NULL,1772452992000000,1772453052000000,1772452992000000,'"refunded"',0,NULL,'the card was closed',0,0,0,0,0,NULL,NULL,X'DE2968C145D067F418DBB83387ECC9D1FC38D02369B0E64A14DDA041C5B72EDB',X'CA8B3BD65FFFA9507AEC68A000A305A1',0,'USD','{"customer":"c1"}','["reversed"]',NULL,NULL,0,'[]','["/gr_1a2b2688f59020b5d8b0cae/USD"]','re_reversed',NULL,NULL,'__main__:refund',NULL,0,NULL,1,0,0,1,8000000,0,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_1b33f7257db37e04567aa93c','succeeded','shop/ticket','bob','refund',40000000,0,40000000,0,'q_1a2b2688f827ee6c726efa1','ap_1a2b2688f82ed8ade0daed9',X'96CAA46221BAAE82F9225AFCAE1977F2',1772452992000000,NULL,1772452992000000,1772453052000000,1772452992000000,NULL,1,NULL,NULL,0,0,0,0,0,NULL,NULL,X'51E2A287D9D0535C90AE2ED45780DAEFD213B4830930ED0BDD7D79243684F469',X'F1DBA91301DA6F4A3A82911168FFD6B0',0,'USD','{}',NULL,'{"customer":["85c53116276de1ec8be0b614e29086d2"]}',NULL,0,'[["shop","new","asked"]]',NULL,'re_erased',NULL,NULL,'__main__:refund',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_a86ba333f9335eca4e022b46','unknown','shop/ticket','bob','refund',4000000,4000000,0,0,'q_1a2b2688f8c5190924edf27','ap_1a2b2688f8cec10060bc2eb',X'2295B216459AD147F6F76A7C1629CAB5',1772452992000000,NULL,1772452992000000,1772453052000000,NULL,NULL,0,NULL,'its receiver has accepted it, and has not finished',0,0,0,0,1,1772452992000000,NULL,X'9C067C31388DDB1042DDF4C3C8B6021D023C7785FDC06887FF3D3B03DAF9478F',X'A1D9C92012DF0C008B8AA2F66945DD19',0,'USD','{"customer":"c1"}','["pending"]',NULL,NULL,0,'[]','["/gr_1a2b2688f59020b5d8b0cae/USD"]','re_pending',NULL,NULL,'__main__:refund',NULL,1,1773057792000000,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_453e6ef9ee7206fa60e97f55','succeeded','shop','admin','refund',16000000,0,16000000,0,'q_1a2b2688fc019cb07ca0795','ap_1a2b2688fc07d47876493fc',X'74920910AC420C5930A2DC8D248F52C7',1772452992000000,NULL,1772452992000000,NULL,1772452992000000,NULL,0,NULL,NULL,0,0,0,0,0,NULL,NULL,X'75BED04472E85F7A470039A557260541E31556F9427D27074B97A7C8A537B437',X'00',0,'USD','{"customer":"c1"}','["x"]',NULL,NULL,0,'[]',NULL,'re_x',NULL,NULL,NULL,NULL,0,NULL,0,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TRIGGER format_1_takes_no_lookups BEFORE UPDATE OF due_at ON operations
WHEN NEW.state = OLD.state
    AND NOT EXISTS (SELECT 1 FROM pragma_function_list WHERE name = 'earmark_format_2')
BEGIN SELECT RAISE(ABORT,
    'format 1 is retired, as the ledger was migrated. Upgrade Earmark and restart this process'
); END;
CREATE TRIGGER operations_are_kept BEFORE DELETE ON operations
BEGIN SELECT RAISE(ABORT, 'an operation cannot be removed'); END;
CREATE INDEX operations_by_budget ON operations (budget, created_at);
CREATE INDEX operations_by_idempotency_key ON operations (idempotency_key);
CREATE INDEX operations_by_reference ON operations (reference, created_at)
    WHERE reference IS NOT NULL;
CREATE INDEX operations_by_time ON operations (created_at);
CREATE INDEX operations_callbacks_due ON operations (action, callback_at)
    WHERE callback_at IS NOT NULL;
CREATE INDEX operations_contradicted ON operations (budget) WHERE contradicted = 1;
CREATE INDEX operations_due ON operations (action, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX operations_estimated ON operations (budget, created_at) WHERE estimated = 1;
CREATE INDEX operations_observed ON operations (settled_at) WHERE observed <> '[]';
CREATE INDEX operations_open ON operations (
    budget, action, (CASE WHEN raised = 1 OR disputed = 1 THEN 0 ELSE coalesce(deadline, 9223372036854775807) END)
) WHERE settled_at IS NULL;
CREATE INDEX operations_open_by_arguments ON operations (
    (budget || ''), action, args_digest, (CASE WHEN raised = 1 OR disputed = 1 THEN 0 ELSE coalesce(deadline, 9223372036854775807) END)
) WHERE state || '' = 'unknown' AND "key" IS NULL;
CREATE INDEX operations_paid ON operations (settled_at)
    WHERE state = 'succeeded' AND settled_at IS NOT NULL;
CREATE INDEX operations_pending ON operations (pending_until, id) WHERE pending = 1;
CREATE INDEX operations_released ON operations (created_at) WHERE state = 'released';
CREATE INDEX operations_reserved ON operations (due_at) WHERE state = 'reserved';
CREATE INDEX operations_retried ON operations (retry_of, ordinal) WHERE retry_of IS NOT NULL;
CREATE INDEX operations_retried_live ON operations (retry_of)
    WHERE retry_of IS NOT NULL AND state <> 'released';
CREATE INDEX operations_stalled ON operations (unit, held)
    WHERE held > 0 AND (raised = 1 OR disputed = 1 OR dispatched_at IS NULL);
CREATE INDEX operations_unknown_by_age ON operations (
    (CASE WHEN pending = 1 THEN 2 WHEN lookups = 0 OR disputed = 1 THEN 0 ELSE 1 END), dispatched_at, id
) WHERE state = 'unknown';
DROP TABLE IF EXISTS outbox;
CREATE TABLE outbox (
    notification TEXT NOT NULL,
    news TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    facts TEXT,
    tries INTEGER NOT NULL,
    due_at INTEGER, destination TEXT,
    PRIMARY KEY (notification, news)
) STRICT, WITHOUT ROWID;
INSERT INTO outbox VALUES('team','approval/ap_1a2b2688d90dc466b538678',1772452801000000,'{}',0,1772452801000000,NULL);
INSERT INTO outbox VALUES('team','approval/ap_1a2b2688e522548b6f1731b',1772452981000000,'{}',0,1772452981000000,NULL);
INSERT INTO outbox VALUES('team','approval/ap_1a2b2688ec0b383ab21be92',1772452981000000,'{}',0,1772452981000000,NULL);
INSERT INTO outbox VALUES('team','approval/ap_1a2b2688fa0defadacf9780',1772452992000000,'{}',0,1772452992000000,NULL);
INSERT INTO outbox VALUES('team','approval/ap_1a2b2688fa423ff26cd27a2',1772452992000000,'{}',0,1772452992000000,NULL);
CREATE INDEX outbox_due ON outbox (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_queued ON outbox (destination, created_at, news)
    WHERE destination IS NOT NULL AND due_at IS NULL;
CREATE INDEX outbox_unsent ON outbox (created_at) WHERE facts IS NOT NULL;
DROP TABLE IF EXISTS parameters;
CREATE TABLE parameters (
    root TEXT NOT NULL,
    action TEXT NOT NULL,
    names TEXT NOT NULL,
    PRIMARY KEY (root, action)
) STRICT, WITHOUT ROWID;
DROP TABLE IF EXISTS positions;
CREATE TABLE positions (
    source TEXT NOT NULL,
    part TEXT NOT NULL,
    position TEXT NOT NULL,
    PRIMARY KEY (source, part)
) STRICT, WITHOUT ROWID;
INSERT INTO positions VALUES('feed','0','20');
DROP TABLE IF EXISTS quotes;
CREATE TABLE quotes (
    id TEXT PRIMARY KEY,
    budget TEXT NOT NULL,
    proposer TEXT NOT NULL,
    action TEXT NOT NULL,
    args TEXT,
    args_digest BLOB NOT NULL,
    resource TEXT,
    version TEXT,
    amount INTEGER NOT NULL CHECK (amount >= 0),
    rates TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    digest BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    job_id TEXT,
    escalated INTEGER NOT NULL,
    lapsed INTEGER NOT NULL,
    unit TEXT NOT NULL
, labels TEXT NOT NULL DEFAULT '{}', "key" TEXT, erased TEXT, "also" TEXT, asked TEXT, rejected TEXT) STRICT, WITHOUT ROWID;
INSERT INTO quotes VALUES('granted','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,3000000,'{}',1772539381000000,X'AF869C5BFE1F3B9FCF2A26461C3244DE4ADCD9D10429FBC521F45E55B4BA7E0F',1772452981000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688d614766d88aec4a','task/old','alice','pay',NULL,X'ABD607C37C5371DCE06BBE8F3FB03AD70F805EF9DE583613D778F1924368DFCD',NULL,NULL,1000000,'{}',1772539200000000,X'59169D84C281A14EC645CEFAE96F1EE11F521FAA6D0AE6428D32365517CEE445',1772452800000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688d8abe5c8857a85e','task/new','alice','pay','{"order":"done","amount":2}',X'0125057EDFC99884497A82D70F0BE4BD78AF4E6E921D4FE3E1DC4EF6672815F8',NULL,NULL,2000000,'{}',1772539201000000,X'6DCB9A16A97BE2AE9C6895514A1E69CE16F910ADEE9DFC609550E82EE54D28AD',1772452801000000,NULL,0,0,'USD','{}','["done"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688d90214573f92e3f','task/new','alice','pay','{"order":"asked","amount":60}',X'3FB5C71FFC897BD6DDE92873E1480441E145C41B0A52AF39973AD1524657CFA8',NULL,NULL,60000000,'{}',1772539201000000,X'ABBA84C24A202153A0402CA688794E7E12C577DE6B9895C9E21C4412FB54E93E',1772452801000000,NULL,0,0,'USD','{}','["asked"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688da088d31fb4e805','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,4000000,'{"USD":1.5E0}',1772539201000000,X'9CB7BE3DCA2AC570EA8C1692713BD8ACA5057469C9010D7CB472E9B81626DC41',1772452801000000,NULL,0,0,'EUR','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688dc794df0e00c976','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,8000000,'{}',1772539201000000,X'F7C6B2FD7CB3B895B96593F27299865631B4B3B6ED205AD548C4A122D12A2A66',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688dd3277c2d51db7e','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,9000000,'{}',1772539201000000,X'9CECC3F3A60E7A56BC2DEFE7997E0916179B1CBD565CC76C2A4122A3ABB5A1A3',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688de3b2b56d9f03f7','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,16000000,'{}',1772539201000000,X'6713CD6F7C35D107D5CAF6F4C3A214D99DA98DFCDC73108F694E8F9F9BD96A99',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688df26093c13ea399','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,32000000,'{}',1772539201000000,X'7C7FE87389C5CC88F36CAD9F0DA1BA28BA0F418CCA0F097ACF646E6B66F0DD5C',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688e08a2031e81b076','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,5000000,'{}',1772539201000000,X'93A0D4E0530D94AE112EFB33AABBD0C9E831EC8715ED0AD0FB1F605C88947F2A',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688ea52428279a986c','task/job_1a2b2688e9c5d31f1974777','alice','pay','{"order":"lost","amount":10}',X'052AFA6AADAAA18CC3818E0812FDF3B2D6FE0E6DD3C0964B9DDAA7302A1FFB00',NULL,NULL,10000000,'{}',1772539381000000,X'912FF5A457A614F2377DDFAB5FD37BB4610AFE571541A606D58D9D779C91499A',1772452981000000,'job_1a2b2688e9c5d31f1974777',0,0,'USD','{}','["lost"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688ec029aded58d241','task/job_1a2b2688eb3c7cd9d08c4ec','alice','pay','{"order":"large","amount":100}',X'70B0CDCFAC7DF59EC152F9462996801C8FC67ADE3ED3820A73E9439CBB3A0B6E',NULL,NULL,100000000,'{}',1772539381000000,X'D9E62887701CFBE1DDDBAEFE1A52C4A52974EF6B40E246D984D92F69AC585A77',1772452981000000,'job_1a2b2688eb3c7cd9d08c4ec',0,0,'USD','{}','["large"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688f701967331780d9','shop/ticket','bob','refund','{"order":"granted","customer":"c1","amount":70}',X'32FFB30BC10376E8A71713366F23C0C090D153E25F234F79C9975B8E41930D1F',NULL,NULL,70000000,'{}',1772539392000000,X'5CA1BD0899BF3CA9659427F7B86C1D6A0CA3438A5E7362FBE9D065E538296DC9',1772452992000000,NULL,0,0,'USD','{"customer":"c1"}','["granted"]',NULL,NULL,'[["shop","lead","customer c1 would reach 70 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b2688f7883f51a6baa30','shop/ticket','bob','refund','{"order":"reversed","customer":"c1","amount":8}',X'DE2968C145D067F418DBB83387ECC9D1FC38D02369B0E64A14DDA041C5B72EDB',NULL,NULL,8000000,'{}',1772539392000000,X'47704F74C743D66372A904BE1CA75F5A5CA90E3D9DDE9B322E350FE80C8B4B22',1772452992000000,NULL,0,0,'USD','{"customer":"c1"}','["reversed"]',NULL,NULL,'[["shop","lead","customer c1 would reach 78 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b2688f827ee6c726efa1','shop/ticket','bob','refund',NULL,X'51E2A287D9D0535C90AE2ED45780DAEFD213B4830930ED0BDD7D79243684F469',NULL,NULL,40000000,'{}',1772539392000000,X'E6E76635F4EE396438AE3A1C6CAA96C594700E96A9CE0CD8F27330BA3FB9851A',1772452992000000,NULL,0,0,'USD','{}',NULL,'{"customer":["85c53116276de1ec8be0b614e29086d2"]}',NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2688f8c5190924edf27','shop/ticket','bob','refund','{"order":"pending","customer":"c1","amount":4}',X'9C067C31388DDB1042DDF4C3C8B6021D023C7785FDC06887FF3D3B03DAF9478F',NULL,NULL,4000000,'{}',1772539392000000,X'AB69C25F01945E49D5D6EA4685483E2CE9BAB1BB68E700670C36D296089DA5E2',1772452992000000,NULL,0,0,'USD','{"customer":"c1"}','["pending"]',NULL,NULL,'[["shop","lead","customer c1 would reach 82 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b2688fa0748b5fa92fec','shop/ticket','bob','refund','{"order":"asks","customer":"c3","amount":60}',X'8A7182B3782290832B7792398C08FA96AD90ECBD5306D96361831671416A6281',NULL,NULL,60000000,'{}',1772539392000000,X'C5342F552CF07095329C320A5846F3A4B473D328BB1EBF61085F9E4E8A183672',1772452992000000,NULL,0,0,'USD','{"customer":"c3"}','["asks"]',NULL,NULL,'[["shop","lead","customer c3 would reach 60 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b2688fa4c06f36900c4e','shop/ticket','bob','refund','{"order":"rejected","customer":"c4","amount":60}',X'238C513F095EE7979C0C6F3EFAA6C3D8F473EA797DB27A4B9F3A45CF2EE23E65',NULL,NULL,60000000,'{}',1772539392000000,X'B670BA1C5FF0FDB21AAA3FD6374E277B91DB711ABDEE3455F9F9C98D7F08B734',1772452992000000,NULL,0,0,'USD','{"customer":"c4"}','["rejected"]',NULL,NULL,'[["shop","lead","customer c4 would reach 60 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b2688fc019cb07ca0795','shop','admin','refund','{}',X'75BED04472E85F7A470039A557260541E31556F9427D27074B97A7C8A537B437',NULL,NULL,16000000,'{}',1772452992000000,X'A66ADD2D2ED8895E431114D7BB3F3FC2A8E9C50C13C53ADE729EDB02B7FAF430',1772452992000000,NULL,0,1,'USD','{"customer":"c1"}','["x"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('rejected','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,70000000,'{}',1772539381000000,X'23AC08214535363D0D30A234CCDC849325605FA4D8829030F5680D9C0196ED04',1772452981000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('revoked','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,7000000,'{}',1772539381000000,X'BD58BFE5C8B7EBAD7403946A50A224B3FD454448B5DE74F926C1A0B7BB1E7032',1772452981000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
CREATE TRIGGER a_lapse_is_final BEFORE UPDATE OF lapsed ON quotes WHEN NEW.lapsed <> 1
BEGIN SELECT RAISE(ABORT, 'a quote cannot be changed'); END;
CREATE TRIGGER arguments_are_fixed BEFORE UPDATE OF args ON quotes WHEN NEW.args IS NOT NULL
BEGIN SELECT RAISE(ABORT, 'a quote cannot be changed'); END;
CREATE TRIGGER quotes_are_fixed BEFORE UPDATE OF
    id, budget, proposer, action, args_digest, resource, version, amount, rates, expires_at,
    digest, created_at, job_id, escalated, unit ON quotes
BEGIN SELECT RAISE(ABORT, 'a quote cannot be changed'); END;
DROP TABLE IF EXISTS rates;
CREATE TABLE rates (
    unit TEXT PRIMARY KEY,
    rates TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO rates VALUES('EUR','{"USD":1.5E0}');
DROP TABLE IF EXISTS refusals;
CREATE TABLE refusals (
    id TEXT PRIMARY KEY,
    budget TEXT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    amount INTEGER NOT NULL,
    code TEXT NOT NULL,
    rule TEXT,
    created_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    times INTEGER NOT NULL,
    labels TEXT NOT NULL,
    "key" TEXT,
    erased TEXT,
    "also" TEXT,
    rates TEXT,
    identity TEXT,
    unit TEXT NOT NULL
, subject TEXT) STRICT;
INSERT INTO refusals VALUES('rf_669952cb7eeffa9ea90c4ffe','shop/ticket','bob','refund',100000000,'over_budget','cap',1772452992000000,1772452992000000,1,'{"customer":"c1"}','["refused"]',NULL,NULL,NULL,'617614b381dac0e548e0c52251945c1d','USD','shop/ticket');
CREATE INDEX refusals_by_budget ON refusals (budget, created_at);
CREATE INDEX refusals_by_time ON refusals (created_at);
DROP TABLE IF EXISTS rejections;
CREATE TABLE rejections (
    subject TEXT NOT NULL,
    quote_id TEXT NOT NULL,
    amount INTEGER NOT NULL,
    "by" TEXT NOT NULL,
    reason TEXT NOT NULL,
    at INTEGER NOT NULL,
    until INTEGER NOT NULL,
    unit TEXT NOT NULL,
    PRIMARY KEY (subject, quote_id)
) STRICT, WITHOUT ROWID;
INSERT INTO rejections VALUES('23eee4263ba44b941296ec7f1fd7f4a2','q_1a2b2688fa4c06f36900c4e',60000000,'dana','50 at most',1772452992000000,1775131392000000,'USD');
DROP TABLE IF EXISTS replaced_versions;
CREATE TABLE replaced_versions (
    resource TEXT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (resource, version)
) STRICT, WITHOUT ROWID;
INSERT INTO replaced_versions VALUES('branch','abc');
DROP TABLE IF EXISTS replies;
CREATE TABLE replies (
    key BLOB PRIMARY KEY,
    content BLOB NOT NULL,
    at INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;
CREATE INDEX replies_by_time ON replies (at);
DROP TABLE IF EXISTS requests;
CREATE TABLE requests (
    identity TEXT PRIMARY KEY,
    quote_ids TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO requests VALUES('20a745bf99345dcaeb749956091174a8','["q_1a2b2688fa4c06f36900c4e"]');
INSERT INTO requests VALUES('2560f7dabb49c902727c1d84d4d4f3de','["q_1a2b2688fa0748b5fa92fec"]');
INSERT INTO requests VALUES('b2b2c4d30de4bc73ebe9a6eee4935a3d','["q_1a2b2688ec029aded58d241"]');
INSERT INTO requests VALUES('e8de295ac0f24af7304c4305f6e5ec4c','["q_1a2b2688d90214573f92e3f"]');
DROP TABLE IF EXISTS resources;
CREATE TABLE resources (
    id TEXT PRIMARY KEY,
    version TEXT,
    allowed INTEGER NOT NULL,
    actors TEXT,
    barred INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO resources VALUES('branch','"def"',0,NULL,1);
INSERT INTO resources VALUES('item','3',1,NULL,0);
DROP TABLE IF EXISTS roles;
CREATE TABLE roles (
    actor TEXT NOT NULL,
    role TEXT NOT NULL,
    starts TEXT NOT NULL,
    ends TEXT NOT NULL,
    PRIMARY KEY (actor, role, starts)
) STRICT, WITHOUT ROWID;
INSERT INTO roles VALUES('alice','any','task/','task0');
INSERT INTO roles VALUES('alice','spenders','task/','task0');
INSERT INTO roles VALUES('bob','any','shop/','shop0');
INSERT INTO roles VALUES('bob','spenders','shop/','shop0');
INSERT INTO roles VALUES('dana','any','shop/','shop0');
INSERT INTO roles VALUES('dana','any','task/','task0');
INSERT INTO roles VALUES('dana','approvers','shop/','shop0');
INSERT INTO roles VALUES('dana','approvers','task/','task0');
INSERT INTO roles VALUES('dana','rule:lead','shop/','shop0');
INSERT INTO roles VALUES('eli','any','task/','task0');
INSERT INTO roles VALUES('eli','approvers','task/','task0');
INSERT INTO roles VALUES('rita','any','task/','task0');
INSERT INTO roles VALUES('rita','reconcilers','task/','task0');
CREATE INDEX roles_by_budget ON roles (starts);
DROP TABLE IF EXISTS schedules;
CREATE TABLE schedules (
    name TEXT PRIMARY KEY,
    cron TEXT NOT NULL,
    workflow TEXT NOT NULL REFERENCES workflows,
    workflow_version INTEGER NOT NULL,
    timezone TEXT NOT NULL,
    catch_up INTEGER NOT NULL,
    paused INTEGER NOT NULL,
    next_at INTEGER,
    missed_at INTEGER
) STRICT, WITHOUT ROWID;
INSERT INTO schedules VALUES('hourly','0 * * * *','work',1,'UTC',3600000000,0,1772456400000000,NULL);
CREATE INDEX schedules_due ON schedules (next_at) WHERE next_at IS NOT NULL;
DROP TABLE IF EXISTS sources;
CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    publishers TEXT NOT NULL,
    authoritative INTEGER NOT NULL,
    kind TEXT,
    secret_env TEXT NOT NULL,
    routes TEXT NOT NULL,
    servers TEXT NOT NULL,
    topics TEXT NOT NULL,
    stream TEXT,
    subject TEXT,
    consumer_group TEXT,
    options TEXT NOT NULL,
    credentials_env TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO sources VALUES('feed','["alice"]',0,NULL,'[]','[{"workflow":"work","on":["stock.*"],"when":null,"name":"work","workflow_version":1,"id":null,"resource":null,"version":null,"expires_at":null}]','[]','[]',NULL,NULL,NULL,'{}','{}');
DROP TABLE IF EXISTS spellings;
CREATE TABLE spellings (
    plain TEXT PRIMARY KEY,
    identities TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO spellings VALUES('20a745bf99345dcaeb749956091174a8','["20a745bf99345dcaeb749956091174a8"]');
INSERT INTO spellings VALUES('2560f7dabb49c902727c1d84d4d4f3de','["2560f7dabb49c902727c1d84d4d4f3de"]');
INSERT INTO spellings VALUES('b2b2c4d30de4bc73ebe9a6eee4935a3d','["b2b2c4d30de4bc73ebe9a6eee4935a3d"]');
INSERT INTO spellings VALUES('e8de295ac0f24af7304c4305f6e5ec4c','["e8de295ac0f24af7304c4305f6e5ec4c"]');
DROP TABLE IF EXISTS terms;
CREATE TABLE terms (
    term INTEGER NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    at INTEGER NOT NULL,
    record TEXT NOT NULL,
    part TEXT NOT NULL,
    PRIMARY KEY (term, name, kind, at, record, part)
) STRICT, WITHOUT ROWID;
INSERT INTO terms VALUES(-8494579903545003104,'','quote',1772452981000000,'q_1a2b2688ec029aded58d241','');
INSERT INTO terms VALUES(-7191091716376644078,'','operation',1772452992000000,'op_ced7d9ed1d8848b5ae5aba61','');
INSERT INTO terms VALUES(-4215546915379618497,'','operation',1772452981000000,'op_b58274e7a91cbd784daefdd4','');
INSERT INTO terms VALUES(-4172671875833050432,'','operation',1772452801000000,'op_6a619cdc7509ca401bd227db','');
INSERT INTO terms VALUES(-3233459189564177584,'','quote',1772452992000000,'q_1a2b2688fa0748b5fa92fec','');
INSERT INTO terms VALUES(-2709463262693196723,'','quote',1772452801000000,'q_1a2b2688d90214573f92e3f','');
INSERT INTO terms VALUES(1592518528493104688,'','operation',1772452992000000,'op_a86ba333f9335eca4e022b46','');
INSERT INTO terms VALUES(1748983143730604400,'customer','quote',1772452992000000,'q_1a2b2688fa4c06f36900c4e','');
INSERT INTO terms VALUES(4142185893318943096,'','quote',1772452992000000,'q_1a2b2688fa4c06f36900c4e','');
INSERT INTO terms VALUES(4895413496900842574,'customer','event',1772452992000000,'t','feed/');
INSERT INTO terms VALUES(4895413496900842574,'customer','job',1772452992000000,'job_1a2b2688f613f4d71d6061f','');
INSERT INTO terms VALUES(4895413496900842574,'customer','operation',1772452992000000,'op_453e6ef9ee7206fa60e97f55','');
INSERT INTO terms VALUES(4895413496900842574,'customer','operation',1772452992000000,'op_a86ba333f9335eca4e022b46','');
INSERT INTO terms VALUES(4895413496900842574,'customer','operation',1772452992000000,'op_b10be10d06e610ab2bbd86d1','');
INSERT INTO terms VALUES(4895413496900842574,'customer','operation',1772452992000000,'op_ced7d9ed1d8848b5ae5aba61','');
INSERT INTO terms VALUES(4895413496900842574,'customer','refusal',1772452992000000,'rf_669952cb7eeffa9ea90c4ffe','');
INSERT INTO terms VALUES(5395104992458594383,'','operation',1772452992000000,'op_453e6ef9ee7206fa60e97f55','');
INSERT INTO terms VALUES(6376851018777205190,'customer','quote',1772452992000000,'q_1a2b2688fa0748b5fa92fec','');
INSERT INTO terms VALUES(8745969076625837095,'','refusal',1772452992000000,'rf_669952cb7eeffa9ea90c4ffe','');
INSERT INTO terms VALUES(9039991502939896026,'','operation',1772452992000000,'op_b10be10d06e610ab2bbd86d1','');
DROP TABLE IF EXISTS tokens;
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    actor TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER,
    note TEXT,
    sha256 BLOB NOT NULL
, task TEXT, labels TEXT NOT NULL DEFAULT '{}') STRICT, WITHOUT ROWID;
INSERT INTO tokens VALUES('tok_6a47f55ae988052b','dana',1772452992000000,NULL,NULL,'made for a test, and thrown away',X'6A47F55AE988052BBA21C9361BEADF56361DDF38780AF3EE25A06A748739E9A0',NULL,'{}');
DROP TABLE IF EXISTS unknown_scans;
CREATE TABLE unknown_scans (
    name TEXT PRIMARY KEY,
    dispatched_at INTEGER NOT NULL,
    operation_id TEXT NOT NULL
) STRICT, WITHOUT ROWID;
DROP TABLE IF EXISTS workflows;
CREATE TABLE workflows (
    name TEXT PRIMARY KEY,
    actor TEXT NOT NULL,
    "limit" TEXT,
    sources TEXT NOT NULL,
    versions TEXT NOT NULL,
    overlap TEXT NOT NULL,
    lease INTEGER NOT NULL,
    max_attempts INTEGER NOT NULL CHECK (max_attempts > 0),
    max_wait INTEGER NOT NULL,
    recheck TEXT NOT NULL
, budgets TEXT NOT NULL DEFAULT '[]', budget TEXT REFERENCES budgets) STRICT, WITHOUT ROWID;
INSERT INTO workflows VALUES('desk','bob',NULL,'["feed"]','[1]','skip',60000000,3,604800000000,'dispatch','["shop"]',NULL);
INSERT INTO workflows VALUES('work','alice',NULL,'["feed"]','[1]','skip',60000000,2,604800000000,'dispatch','[]','task');
COMMIT TRANSACTION;
