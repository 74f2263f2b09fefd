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
INSERT INTO answers VALUES('q_1a2b25451a48a96b8ce4f2f','dana','rejected','shop/ticket',1772452992000000);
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
INSERT INTO approvals VALUES('ap_1a2b254504ec2bea26a4364','q_1a2b254504e36beebd9c3c6','task/old','used','["alice"]',1772539200000000,'op_0f6e69aa825eb094c8982b3f',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b254506a8475867c025f','q_1a2b254506a6fbb7ada7c52','task/new','used','["alice"]',1772539201000000,'op_6a619cdc7509ca401bd227db',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b254507182b50cb06550','q_1a2b2545071b4441dd168ca','task/new','pending','["alice"]',1772539201000000,NULL,NULL,0);
INSERT INTO approvals VALUES('ap_1a2b254507fda2e13aa1ea5','q_1a2b254507a0bdfdc5340c3','task','used','["alice"]',1772539201000000,'succeeded',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2545096625d647deb98','q_1a2b25450943e78dd1c8581','task','used','["alice"]',1772539201000000,'reserved',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b254509ca8b095f76a41','q_1a2b254509be6130801c066','task','used','["alice"]',1772539201000000,'cancelled',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b25450a7305c2e11f524','q_1a2b25450a5ac6ae00b4d82','task','used','["alice"]',1772539201000000,'unknown',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b25450b3a9318ad34f98','q_1a2b25450b10e36ca197095','task','used','["alice"]',1772539201000000,'contradicted',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b25450bf8bf5a33682e0','q_1a2b25450bd98f22f3b4c7b','task','used','["alice"]',1772539201000000,'disputed',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b25450e078474ae21545','granted','task','granted','["alice"]',1772539381000000,NULL,NULL,0);
INSERT INTO approvals VALUES('ap_1a2b25450e32dde7d9eb79f','rejected','task','rejected','["alice"]',1772539381000000,NULL,'too much',0);
INSERT INTO approvals VALUES('ap_1a2b25450eda533189c03f1','revoked','task','revoked','["alice"]',1772539381000000,NULL,'no reason was given',0);
INSERT INTO approvals VALUES('ap_1a2b254510ecbcc3b80307e','q_1a2b254510e6eb1a97adcb7','task/job_1a2b254510765fb6dd3f31e','used','["alice"]',1772539381000000,'op_b58274e7a91cbd784daefdd4',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b254511bc9c33703e489','q_1a2b254511b54253e10fac4','task/job_1a2b254511568a8baaa2b66','pending','["alice"]',1772539381000000,NULL,NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2545179ce3f4fd82855','q_1a2b2545179075b7416374a','shop/ticket','used','["bob","dana"]',1772539392000000,'op_b10be10d06e610ab2bbd86d1',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2545184aa0f8e03973a','q_1a2b2545184ee200aa41e87','shop/ticket','used','["bob","dana"]',1772539392000000,'op_ced7d9ed1d8848b5ae5aba61',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b254518facb5185eb95c','q_1a2b254518f55a1a7a828d7','shop/ticket','used','["bob"]',1772539392000000,'op_1b33f7257db37e04567aa93c',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b2545195b0298e1769ad','q_1a2b2545195fd09057eb0d3','shop/ticket','used','["bob","dana"]',1772539392000000,'op_a86ba333f9335eca4e022b46',NULL,0);
INSERT INTO approvals VALUES('ap_1a2b25451a0db32a6dfb64a','q_1a2b25451a025a6526dec61','shop/ticket','pending','["bob"]',1772539392000000,NULL,NULL,0);
INSERT INTO approvals VALUES('ap_1a2b25451a45422bb3ccb6f','q_1a2b25451a48a96b8ce4f2f','shop/ticket','rejected','["bob"]',1772539392000000,NULL,'50 at most',0);
INSERT INTO approvals VALUES('ap_1a2b25451b8ad2d1774ff4e','q_1a2b25451b8b230efeae527','shop','used','[]',1772452992000000,'op_453e6ef9ee7206fa60e97f55',NULL,0);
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
INSERT INTO asks VALUES('ap_1a2b25451a0db32a6dfb64a','lead','shop/ticket',1772539392000000);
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
INSERT INTO budgets VALUES('task/job_1a2b25450f7667a71554f94','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b25450f7667a71554f94',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b254510765fb6dd3f31e','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b254510765fb6dd3f31e',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b254511568a8baaa2b66','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b254511568a8baaa2b66',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b2545122fd96bd1ff550','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b2545122fd96bd1ff550',0,'[]',NULL,NULL,NULL,NULL);
INSERT INTO budgets VALUES('task/job_1a2b2545146a377d25445a7','[]','[]','[]','[]','[]',1,'Asia/Tokyo',NULL,'alice','job_1a2b2545146a377d25445a7',0,'[]',NULL,NULL,NULL,NULL);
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
INSERT INTO counters VALUES('/gr_1a2b2545170181684c6075e/USD',9223372036854775807,'USD','lifetime',4000000,70000000,8000000);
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
INSERT INTO earmark VALUES('a0d60164ca5ee16638a0c687c230a148',2,NULL,NULL);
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
INSERT INTO events VALUES('succeeded','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'13203AF80156116151B277FAC890B131F1185E083E5B0869C07708A656329DA9',1772452981000000,'task','admitted','admitted',NULL,'job_1a2b25450f7667a71554f94',0,'{}',NULL);
INSERT INTO events VALUES('unknown','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'D1CE8E902FF829FCDC4E08A5E53BC56425EDC828CE5E15DFBB47E1EF1FDFB506',1772452981000000,'task','admitted','admitted',NULL,'job_1a2b254510765fb6dd3f31e',0,'{}',NULL);
INSERT INTO events VALUES('waiting','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'C59C8B8C19330EC330EE1A00396C7C48A57FF2571F12601E340C44C6BB9B45A2',1772452981000000,'task','admitted','admitted',NULL,'job_1a2b254511568a8baaa2b66',0,'{}',NULL);
INSERT INTO events VALUES('failed','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'93009001FF8B4E92A284CD6DDCA3B4772097E6CD14B0D7A45C4C6DFE36FC8F28',1772452981000000,'task','admitted','admitted',NULL,'job_1a2b2545122fd96bd1ff550',0,'{}',NULL);
INSERT INTO events VALUES('cancelled','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'60F40C2AFFC9E1E2D7AC8D7AA753D39AFCDE43E7804AC820EECC57362604C87D',1772452991000000,'task','admitted','admitted',NULL,'job_1a2b254512f7eb9225e194b',0,'{}',NULL);
INSERT INTO events VALUES('expired','feed','','work',1,NULL,NULL,1772452992000000,'{"n":1}',X'93A213C2F1805E4FBE259B0F58FE15793F15DFC95B35B46FEB1B518E1D5452D6',1772452991000000,'task','admitted','admitted',NULL,'job_1a2b2545137f828da40910d',0,'{}',NULL);
INSERT INTO events VALUES('superseded','feed','','work',1,'item','2',NULL,'{"n":1}',X'1566051A5338E25225F07BDEBD81FF657026723F9D1643E74427F6C5BDA94AED',1772452991000000,'task','admitted','admitted',NULL,'job_1a2b25451396557be1fbb31',0,'{}',NULL);
INSERT INTO events VALUES('denied','feed','','work',1,'branch',NULL,NULL,'{"n":1}',X'28FEE55609A6A440161BF12DD464755ACF121BA37F77945CF988214AB54DC0A9',1772452991000000,'task','admitted','admitted',NULL,'job_1a2b254513b46c86fe5c6f8',0,'{}',NULL);
INSERT INTO events VALUES('overlap','feed','','work',1,'item','2',NULL,'{"n":1}',X'1A388FBAEC88850C91217200B53EA794FC90CD2FE86A7BD10F76ABBD204A3B22',1772452991000000,'task','overlap','overlap','job_1a2b25451396557be1fbb31 already stands for this work','job_1a2b25451396557be1fbb31',0,'{}',NULL);
INSERT INTO events VALUES('running','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'8C537F0FAA677ACC05333E6CABC0F6F43498DB8624FD2CC3D07EC9178AAC1676',1772452992000000,'task','admitted','admitted',NULL,'job_1a2b2545146a377d25445a7',0,'{}',NULL);
INSERT INTO events VALUES('pending','feed','','work',1,NULL,NULL,NULL,'{"n":1}',X'59AE32C997ECBA44C225C8975DE39C2416862C45E766F3021FF6C1C48243BE82',1772452992000000,'task','admitted','admitted',NULL,'job_1a2b254514ae57a733338b6',0,'{}',NULL);
INSERT INTO events VALUES('pending','feed','291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401','work',1,NULL,NULL,NULL,'"other content"',X'291C0B9D235CFA41B0BA3DD6129D680033848514044EC246E2BBB9884474F401',1772452992000000,'task','conflict','conflict','an event with this id had other content',NULL,0,'{}',NULL);
INSERT INTO events VALUES('ahead','feed','','work',1,'item','4',NULL,'{"n":1}',X'F96C477839B015C5B95BDE63C30FE87F5E961C931DE5ADBBC0351C171DD092B6',1772452992000000,'task','ahead','ahead','the ledger has not seen version 4 of item yet','job_1a2b254515225dfd94f5d44',0,'{}',NULL);
INSERT INTO events VALUES('stale','feed','','work',1,'item','1',NULL,'{"n":1}',X'CA4FD4153C80D134FE4C48CA2ED93BA2D0564F7EB8EAC981F0832B63D97D0B5F',1772452992000000,'task','stale','stale','it is for version 1, and item is at 3',NULL,0,'{}',NULL);
INSERT INTO events VALUES('unsupported','feed','','work',2,NULL,NULL,NULL,'{"n":1}',X'17173AE4ECFDE82CC52EAC5FC3ECE566739613943EE432527CA8EC3FB405DEAA',1772452992000000,'task','unsupported','unsupported','work has no version 2',NULL,0,'{}',NULL);
INSERT INTO events VALUES('refused','feed','','none',1,NULL,NULL,NULL,'{"n":1}',X'631EF170A738A77D32F1A421827A4629944F2596886DC4C09460F75549948356',1772452992000000,NULL,'denied','denied','there is no workflow none',NULL,0,'{}',NULL);
INSERT INTO events VALUES('late','feed','','work',1,NULL,NULL,1772452800000000,'{"n":1}',X'16EE1469C85BC78D0787B7BF6DDD98515AFBC7B6D342D04062463EF907C4A729',1772452992000000,'task','expired','expired','it expired at 2026-03-02 12:00:00 UTC',NULL,0,'{}',NULL);
INSERT INTO events VALUES('t','feed','','desk',1,NULL,NULL,NULL,NULL,X'50107F3B3E79984F9B4B5381186C69605840FD62C551C79E357C842BE300E201',1772452992000000,'shop','admitted','admitted',NULL,'job_1a2b2545174dc7c64baffdc',0,'{"customer":"c1"}','shop');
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
INSERT INTO grants VALUES('gr_1a2b2545170181684c6075e','shop','dana',100000000,1772452992000000,1772539392000000,'[]','{"customer":["c1"]}',NULL,NULL,'USD');
CREATE INDEX grants_by_budget ON grants (budget, expires_at);
DROP TABLE IF EXISTS heads;
CREATE TABLE heads (
    chain TEXT PRIMARY KEY,
    seq INTEGER NOT NULL,
    hash BLOB NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO heads VALUES('',11,X'E1A59CEDD91084ED0A8FF41D600722D637657A511FC8ADDE76225EF02E51100A');
INSERT INTO heads VALUES('shop',29,X'450D9E87241303CE6683D561E827119DF09CAAC3AB5192EBF51B1420208D2063');
INSERT INTO heads VALUES('task',89,X'4B8140C163FB01593AFD17777BF1C813A6497EFFD908EB951F9D68AD52CF146E');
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
INSERT INTO jobs VALUES('job_1a2b25450f7667a71554f94','succeeded','work',1,'task','feed','succeeded',NULL,NULL,NULL,1772452981000000,1,'[]',NULL,'{"step":2}',NULL,NULL,1772452981000000,NULL,53,X'3DDBF078217B8EE36F68C8CD03DD65E6',1,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b254510765fb6dd3f31e','unknown','work',1,'task','feed','unknown',NULL,NULL,NULL,1772452981000000,1,'[]','one of its operations is unknown','{"step":2}',NULL,NULL,NULL,NULL,56,X'EAD12A3E90D324B4CF0E2D4194DD4045',1,1,'succeeded',0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b254511568a8baaa2b66','waiting','work',1,'task','feed','waiting',NULL,NULL,NULL,1772452981000000,0,'[]','it needs approval','{"step":2}','q_1a2b254511b54253e10fac4',1772539381000000,NULL,NULL,61,X'CCF574BE1B51A79E6E60D5CA9CAD4EFC',1,0,NULL,0,1772452981000000,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2545122fd96bd1ff550','failed','work',1,'task','feed','failed',NULL,NULL,NULL,1772452981000000,2,'["it broke","it broke"]','attempt 2 failed, and it has no attempts left','{"step":2}',NULL,NULL,1772452986000000,NULL,66,X'894FD012042FC5CC4C44E70DE0F12AFD',1,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b254512f7eb9225e194b','cancelled','work',1,'task','feed','cancelled',NULL,NULL,NULL,1772452991000000,0,'[]','no reason was given',NULL,NULL,NULL,1772452991000000,NULL,72,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2545137f828da40910d','expired','work',1,'task','feed','expired',NULL,NULL,1772452992000000,1772452991000000,0,'[]','its event expired at 2026-03-02 12:03:12 UTC',NULL,NULL,NULL,1772452992000000,NULL,74,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b25451396557be1fbb31','superseded','work',1,'task','feed','superseded','item','2',NULL,1772452991000000,0,'[]','item has moved from version 2 to 3',NULL,NULL,NULL,1772452992000000,'item',75,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b254513b46c86fe5c6f8','denied','work',1,'task','feed','denied','branch',NULL,NULL,1772452991000000,0,'[]','The resource branch is not allowed to alice. Ask an admin.',NULL,NULL,NULL,1772452992000000,'branch',76,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2545146a377d25445a7','running','work',1,'task','feed','running',NULL,NULL,NULL,1772452992000000,1,'[]',NULL,NULL,NULL,1772453052000000,NULL,NULL,81,X'E10BADA101C116BA3152F5F794170CB9',1,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b254514ae57a733338b6','pending','work',1,'task','feed','pending',NULL,NULL,NULL,1772452992000000,0,'[]',NULL,NULL,NULL,1772452992000000,NULL,NULL,83,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b254515225dfd94f5d44','waiting','work',1,'task','feed','ahead','item','4',NULL,1772452992000000,0,'[]','the ledger has not seen version 4 of item yet',NULL,NULL,1772452992000000,NULL,'item',85,NULL,0,0,NULL,0,NULL,0,'{}',0);
INSERT INTO jobs VALUES('job_1a2b2545174dc7c64baffdc','pending','desk',1,'shop','feed','t',NULL,NULL,NULL,1772452992000000,0,'[]',NULL,NULL,NULL,1772452992000000,NULL,NULL,5,NULL,0,0,NULL,0,NULL,0,'{"customer":"c1"}',1);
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
INSERT INTO journal VALUES('',1,1772452800000000,X'8196BF09FDD0C22F','admin','rate.set','EUR/USD','{"rate":"1.5"}',X'3C2D21DD5AEBD98F3FB8179E65FEE212D07183261F69281E394494ABC78463BA',2);
INSERT INTO journal VALUES('',2,1772452800000000,X'2AE6BA8C8DF208B0','admin','resource.set','branch','{"version":"abc","allowed":true}',X'4375BFF6040DB3E540F28CF82D8A0E8E807B11F86745E4D50C832A9A762013D9',2);
INSERT INTO journal VALUES('',3,1772452800000000,X'09F5212A5CF74DA1','admin','resource.set','branch','{"version":"def","allowed":true}',X'3E464DFD8A5F96E0C08305E344CD3FF91EA0AFD9B185DBF56EF8B021F50775AC',2);
INSERT INTO journal VALUES('',4,1772452800000000,X'08B92A8308411C2E','admin','resource.set','item','{"version":2,"allowed":true}',X'24F26B7BB127F1175D5815C270946A49C795C6BE3234BC55F615DB26E809CAF7',2);
INSERT INTO journal VALUES('',5,1772452800000000,X'7BDF9FE23502E7E9','admin','source.set','feed','{"publishers":["alice"],"routes":[{"workflow":"work","on":["stock.*"],"when":null,"name":"work","workflow_version":1,"id":null,"resource":null,"version":null,"expires_at":null}]}',X'A264630F587C0AC6DF44E7D7AF3CF34F7EBA5D5E0638A695D2D31BF445454995',2);
INSERT INTO journal VALUES('',6,1772452800000000,X'98B56C7B14109EC6','admin','notification.set','team','{"on":["approval"],"url_env":"TEAM_URL","secret_env":"TEAM_SECRET"}',X'2AE2739C022943581A5B47A53744C33B38C6408E9F7E99284A3374D3C12B05EE',2);
INSERT INTO journal VALUES('',7,1772452991000000,X'3774DFA74889E9DB','admin','resource.set','item','{"version":3,"allowed":true}',X'F9C2D667297C6DCD3F94B96BB633454A8025062C2EE4D1F12B7CAA624A42F86C',2);
INSERT INTO journal VALUES('',8,1772452991000000,X'64815C24EC81F77D','admin','resource.set','branch','{"version":"def","allowed":false}',X'477009DE71F0C37BDEE7844C028188EF1C0CDA66651243F96023B24A1085A914',2);
INSERT INTO journal VALUES('',9,1772452992000000,X'D181A72CACA87793','admin','event.denied','feed/refused','{"workflow":"none","reason":"there is no workflow none","digest":"631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356"}',X'AC2A02337041DEF8F549F0E49C0B925802CDDCC485FC7EF7A4C681673F66D3F4',2);
INSERT INTO journal VALUES('',10,1772452992000000,X'4A9E0AE1017EE773','admin','token.created','tok_ed0a87c2dd95a797','{"holder":"dana"}',X'998D2EE5A4BBC872F4D47750C0B965DE4472972873B719618FF2D011C30F3EFB',2);
INSERT INTO journal VALUES('',11,1772452992000000,X'D843A0A2515CCCB2','admin','workflow.set','desk','{"actor":"bob","budgets":["shop"],"sources":["feed"]}',X'E1A59CEDD91084ED0A8FF41D600722D637657A511FC8ADDE76225EF02E51100A',2);
INSERT INTO journal VALUES('shop',1,1772452992000000,X'DC26266716D149AE','admin','budget.set','shop','{"limits":["900 USD/7 days"],"spenders":["bob"],"approvers":["dana"]}',X'86617A2A0EE6A92E9768FF495AEC301F56D4386AB663AD7F37D61B4304235073',2);
INSERT INTO journal VALUES('shop',2,1772452992000000,X'15EE81C5EC71DD3E','admin','budget.rule_set','shop','{"rule":"cap","limit":"150 USD/30 days","per":["customer"]}',X'CADD32D352E04AA0518254EEEE08E9DAB3378E706BEADA4670E64C6CD558315D',2);
INSERT INTO journal VALUES('shop',3,1772452992000000,X'29E51B297BB7588C','admin','budget.rule_set','shop','{"rule":"lead","limit":"50 USD","per":["customer"],"ask":["dana"]}',X'CD3670CC03347B8A87A07F723605FE71E7960FF59F901AFC2E770874B56EC2C3',2);
INSERT INTO journal VALUES('shop',4,1772452992000000,X'6C86A710AEEC988E','admin','budget.rule_set','shop','{"rule":"new","per":["customer"],"first":true,"ask":true,"observe":true}',X'FB25BA86A83150097E111F4FAAD4FA241A637665BB2776B8E83AE675E65D945E',2);
INSERT INTO journal VALUES('shop',5,1772452992000000,X'7A6CF8AC4E9E663B','dana','grant.made','gr_1a2b2545170181684c6075e','{"budget":"shop","where":{"customer":"b18ecc3214523d94c4c0030c912b0e8f"},"limit":"100 USD","expires_at":"2026-03-03 12:03:12 UTC"}',X'7E6BA79E242EF71B57D40BC9CFBCA43C2128F5C7A16DF41D2202543C7D131533',2);
INSERT INTO journal VALUES('shop',6,1772452992000000,X'56966BA5B1605144','admin','event.admitted','feed/t','{"workflow":"desk","job":"job_1a2b2545174dc7c64baffdc","digest":"50107f3b3e79984f9b4b5381186c69605840fd62c551c79e357c842be300e201"}',X'FAB5E36C7A9D95E3DF2F3C7D475B8D5448A67654C115D85B87A50F3212D0055C',2);
INSERT INTO journal VALUES('shop',7,1772452992000000,X'CE87B0918F7F47D6','bob','budget.opened','shop/ticket','{"limits":[]}',X'6F7D5040229D0DDE0DCF7C43B6EA691A3C0EA19AC12256FEE0CF480638D645E7',2);
INSERT INTO journal VALUES('shop',8,1772452992000000,X'5C56BE899ACCD759','bob','operation.started','op_b10be10d06e610ab2bbd86d1','{"amount":"70 USD","digest":"10cd30b163b5c4c258219916997d3e5650c43170bf4d844d022e2098ab648f5a","labels":"46f38155f33dd1f02afa985fbdfee686"}',X'E0767B359A9E17F39A534626AA0CC7B0E45DDDE756F91C00C4D1C330158E6626',2);
INSERT INTO journal VALUES('shop',9,1772452992000000,X'5C56BE899ACCD759','bob','operation.granted','op_b10be10d06e610ab2bbd86d1','{"grant":"gr_1a2b2545170181684c6075e","voter":"dana","approval":"ap_1a2b2545179ce3f4fd82855"}',X'4E257EBAE391BA9E2B6088B6389097D1C14C983ED1283EB673351D2C526A1167',2);
INSERT INTO journal VALUES('shop',10,1772452992000000,X'5C56BE899ACCD759','bob','operation.observed','op_b10be10d06e610ab2bbd86d1','{"budget":"shop","rule":"new","outcome":"asked"}',X'7660C204282F31EB6F3BFCC9FE88829B9A18D7D391C3EDD42EA32954E651AB3B',2);
INSERT INTO journal VALUES('shop',11,1772452992000000,X'77A3ACE4B1D922FE','bob','operation.succeeded','op_b10be10d06e610ab2bbd86d1','{"by":"apply","amount":"70 USD"}',X'D8F29E4192627D7A85CD472FAD09C5C92EBE04A0DFDA4A88759979804BC5D3B9',2);
INSERT INTO journal VALUES('shop',12,1772452992000000,X'A1F0C9A73204BF61','bob','operation.started','op_ced7d9ed1d8848b5ae5aba61','{"amount":"8 USD","digest":"410bfbaef2a314acbf53178aec896fcced79d401b38d687758405c3630bd7d25","labels":"46f38155f33dd1f02afa985fbdfee686"}',X'D25F3CB3AB665ADAC1156A6C5653B811FB6C62B7B70C9FF1213C27797B66F5E9',2);
INSERT INTO journal VALUES('shop',13,1772452992000000,X'A1F0C9A73204BF61','bob','operation.granted','op_ced7d9ed1d8848b5ae5aba61','{"grant":"gr_1a2b2545170181684c6075e","voter":"dana","approval":"ap_1a2b2545184aa0f8e03973a"}',X'F63FB8631E13AF38F4CEF09BEBBB9F22375F972AB56F576AC176E176C970F9B6',2);
INSERT INTO journal VALUES('shop',14,1772452992000000,X'9B4066883B1105AF','bob','operation.succeeded','op_ced7d9ed1d8848b5ae5aba61','{"by":"apply","amount":"8 USD"}',X'424E73B8E8F74FEE26C3454DACFC4F4F0892BD305BD26C51651DBEB75A0A6460',2);
INSERT INTO journal VALUES('shop',15,1772452992000000,X'4EAEB04A037C754D','bob','operation.started','op_1b33f7257db37e04567aa93c','{"amount":"40 USD","digest":"242427d3da5ce5084c4771fc2afa5649ed32be9de153552938ece1b5f99041db","labels":"a9a538c78a2522b48257af3c299d5d30"}',X'6087C571E899D3CE877A2381DD1E2707ED951CB568EDBF94760628832816E9AE',2);
INSERT INTO journal VALUES('shop',16,1772452992000000,X'4EAEB04A037C754D','bob','operation.observed','op_1b33f7257db37e04567aa93c','{"budget":"shop","rule":"new","outcome":"asked"}',X'89FD5A12B560027E35FD6AB646D0180DF929E5FA637C4C59B62DC751CD856DE8',2);
INSERT INTO journal VALUES('shop',17,1772452992000000,X'4613BB1E8896F238','bob','operation.succeeded','op_1b33f7257db37e04567aa93c','{"by":"apply","amount":"40 USD"}',X'A2C11D376F8900CE7362531683FB7D91FAC4F20969AD063FF359219AE91FB823',2);
INSERT INTO journal VALUES('shop',18,1772452992000000,X'1684ABF3BAE93E4D','bob','operation.started','op_a86ba333f9335eca4e022b46','{"amount":"4 USD","digest":"5a781f1c35a256874a3733a7fd416ef1199d513575eb9af3225479ad24bb7834","labels":"46f38155f33dd1f02afa985fbdfee686"}',X'5C42432B9F8350E6A09BE1A93DF0AD5BBC92A87347E889E6580FEEC935608478',2);
INSERT INTO journal VALUES('shop',19,1772452992000000,X'1684ABF3BAE93E4D','bob','operation.granted','op_a86ba333f9335eca4e022b46','{"grant":"gr_1a2b2545170181684c6075e","voter":"dana","approval":"ap_1a2b2545195b0298e1769ad"}',X'BD9148218D8573F6A82A80A20D16341DBBE1FDC9B9BBBC247EE692E9C8FC5C8D',2);
INSERT INTO journal VALUES('shop',20,1772452992000000,X'5F9C72C9993DD537','bob','operation.pending','op_a86ba333f9335eca4e022b46','{"by":"apply","until":"2026-03-09 12:03:12 UTC"}',X'9A0241E7976A784E22B9B147CB90B40396418E46CAAF03B05EB57877E083EF60',2);
INSERT INTO journal VALUES('shop',21,1772452992000000,X'421D8A0FBE027F09','bob','budget.refused','shop/ticket','{"action":"refund","amount":"100 USD","refusal":"rf_669952cb7eeffa9ea90c4ffe","labels":"46f38155f33dd1f02afa985fbdfee686","rule":"cap","command":"begin_call","code":"over_budget","reason":"100 USD is more than the rule cap of shop allows for this customer. Of its 150 USD/30 days, 68 USD is available: 4 USD is held and 78 USD is committed. The largest holds: op_a86ba333f9335eca4e022b46 (unknown, 4 USD). Settle those, ask for less, wait until 2026-04-02 00:00:00 UTC, or have an admin raise the limit."}',X'46C62DDB64F489415623A3729AD0AA1C96D1E893DC4392D9E310E25FCEA54A0B',2);
INSERT INTO journal VALUES('shop',22,1772452992000000,X'F80878AA929532A3','bob','quote.made','q_1a2b25451a025a6526dec61','{"budget":"shop/ticket","action":"refund","amount":"60 USD","digest":"9fde552217eed2a72aa8895e5d6a9a81ff2421a85c38e7b176e2750ee82682b3","labels":"4f3154814d3f9574126302b62382b783"}',X'ECE79D9A32E32A911CAFEFC7A56A24B0B99E61FD2748CB5AB5066CB4C77DE622',2);
INSERT INTO journal VALUES('shop',23,1772452992000000,X'F80878AA929532A3','bob','quote.refused','q_1a2b25451a025a6526dec61','{"command":"begin_call","code":"approval_required","reason":"refund for 60 USD needs 1 approval. The rule lead of shop asks dana. They can run `earmark approve q_1a2b25451a025a6526dec61`; then make the same call again."}',X'E8267C4AF29171F06D0B2FFDA6104C863610CEC27620D680A58829C8F50513A6',2);
INSERT INTO journal VALUES('shop',24,1772452992000000,X'49C8A88EAB4C96D5','bob','quote.made','q_1a2b25451a48a96b8ce4f2f','{"budget":"shop/ticket","action":"refund","amount":"60 USD","digest":"4e332d3b0b9fe2788a68cf34da43afe23df900624ec0c87a509291822d3babfd","labels":"63eecfd43330458065556a219091a44a"}',X'67B8AFD89B316CF899C78161FA9564DE15260135E7037C8E4DF1108D4511C006',2);
INSERT INTO journal VALUES('shop',25,1772452992000000,X'49C8A88EAB4C96D5','bob','quote.refused','q_1a2b25451a48a96b8ce4f2f','{"command":"begin_call","code":"approval_required","reason":"refund for 60 USD needs 1 approval. The rule lead of shop asks dana. They can run `earmark approve q_1a2b25451a48a96b8ce4f2f`; then make the same call again."}',X'D3D203E17A006518249D33076E9CD84D0E5F723C67D1DD871B435AAE4BF82684',2);
INSERT INTO journal VALUES('shop',26,1772452992000000,X'6E3B94C4EA3CF628','dana','quote.rejected','q_1a2b25451a48a96b8ce4f2f','{"approval":"ap_1a2b25451a45422bb3ccb6f","reason":"50 at most"}',X'EC375B6D9425C228F7E817B18E31EE28A1AA3765124BDBF49A0223F3CCA869A4',2);
INSERT INTO journal VALUES('shop',27,1772452992000000,X'DB3BB8B41DCEBA0C','admin','operation.reversed','op_ced7d9ed1d8848b5ae5aba61','{"amount":"8 USD","reason":"the card was closed"}',X'1D0492FC165B77547BC18043B67442B0F238048A817093926D11936D7FC59F4F',2);
INSERT INTO journal VALUES('shop',28,1772452992000000,X'4F1158A451C47954','admin','operation.recorded','op_453e6ef9ee7206fa60e97f55','{"action":"refund","amount":"16 USD","budget":"shop","paid_at":"2026-03-02 12:03:12 UTC","digest":"c33cdce8490a855a1f299b2854c3cf5d88bdd3cf3022ff632d521efec2523590","labels":"46f38155f33dd1f02afa985fbdfee686"}',X'4C0CED1683E9EF2007E46C0D123B39DA61A9C17D6254EF06143BBAE60DA6A8DE',2);
INSERT INTO journal VALUES('shop',29,1772452992000000,X'3C2BBA0569A200E7','admin','budget.erased','shop','{"label":"customer","records":"operations","count":1}',X'450D9E87241303CE6683D561E827119DF09CAAC3AB5192EBF51B1420208D2063',2);
INSERT INTO journal VALUES('task',1,1772452800000000,X'0803053D44DC98AF','admin','budget.set','task','{"limits":["1000 USD/day","100 calls"],"spenders":["alice"],"approvers":["dana","eli"],"reconcilers":["rita"],"approve_above":["50 USD"],"timezone":"Asia/Tokyo"}',X'FEF3486D5504D50165394AC332F1A54695FFD000B012BFED68D8F832FC31EB18',2);
INSERT INTO journal VALUES('task',2,1772452800000000,X'07755C1E47EE198D','admin','budget.set','task/cold','{"quorum":2}',X'2FF673F593CBDC8D2C12930663D8526A1A2CF661A84D58FA875769AE2373B126',2);
INSERT INTO journal VALUES('task',3,1772452800000000,X'AF51EA2D2AB2C327','admin','budget.frozen','task/cold','{"reason":"under review"}',X'3B91BA805D7713D4208938EEF1C39126DA8CDD9B10CB33945F0CD1FDCECFE324',2);
INSERT INTO journal VALUES('task',4,1772452800000000,X'2A4D48AD9581326F','admin','workflow.set','work','{"actor":"alice","budget":"task","sources":["feed"],"max_attempts":2}',X'2576180D202C79F5B1FAE1EB218E836D9FC9EE3554D1B81B783C4FCBAAE67CBF',2);
INSERT INTO journal VALUES('task',5,1772452800000000,X'857402C7F894539D','admin','schedule.set','schedule:hourly','{"cron":"0 * * * *","workflow":"work"}',X'8E34EEC09DBFDC57B007777C83EB4A7586FCE523CF15E57369EEB7163FE813F6',2);
INSERT INTO journal VALUES('task',6,1772452800000000,X'EA45F84941E6CE95','alice','budget.opened','task/old','{"limits":["10 USD"]}',X'145445A3CACC71669BCC03AA8407162A258ECAF19B3B765F8CC1AB66B98C5928',2);
INSERT INTO journal VALUES('task',7,1772452800000000,X'14491F268FFBBE0D','alice','operation.started','op_0f6e69aa825eb094c8982b3f','{"amount":"1 USD","digest":"204173f0a4d22d8652849b55fdd021c3d419e05ec45a1cb0f7c5bb38f9087332"}',X'CB0389AFDC2BC75B2ACA95FDD4F403D44A2BE95846385D379CA88E5827F9E0AA',2);
INSERT INTO journal VALUES('task',8,1772452800000000,X'573691DBD0AC5998','alice','operation.succeeded','op_0f6e69aa825eb094c8982b3f','{"by":"apply","amount":"1 USD"}',X'30242DE7470D7690653130FB5F4E10B2AB7094046CC2DF143AC6DCA91472C605',2);
INSERT INTO journal VALUES('task',9,1772452801000000,X'5B4274F5B47FAC9D','admin','ledger.pruned','operations','{"count":1,"before":"2026-03-02 12:00:01+00:00"}',X'DDA59B098A2CA5F83403A37CEF889543A732C67F0AC514BE81E6AE92D40B89FC',2);
INSERT INTO journal VALUES('task',10,1772452801000000,X'FE454E46119156D6','admin','ledger.pruned','quotes','{"count":1,"before":"2026-03-02 12:00:01+00:00"}',X'6DAB6A2424C339F4C4A4720A5103A7E6DE6AAE96A205271BECE539050666933E',2);
INSERT INTO journal VALUES('task',11,1772452801000000,X'DA94EA8E17CF7094','alice','budget.opened','task/new','{"limits":["500 USD"]}',X'E3F0D8BA4265047346E79369526CEDD8A9C19BD39ADB1D5C807BC903A1584B42',2);
INSERT INTO journal VALUES('task',12,1772452801000000,X'3D2F388D02859446','alice','operation.started','op_6a619cdc7509ca401bd227db','{"amount":"2 USD","digest":"524000a8207fc49b08ebb710bee94e83fa9271f9a897ca920c0474755517407c"}',X'D7C17CA5081A7E6217AC352069A620A20507661E0D05C7BA98FDD7DA61323CA8',2);
INSERT INTO journal VALUES('task',13,1772452801000000,X'1FE1294521D46456','alice','operation.succeeded','op_6a619cdc7509ca401bd227db','{"by":"apply","amount":"2 USD"}',X'16EC86B64886A28F5847353CB007FAA0ACA19AB9651603D22DD5EAA39F5093C2',2);
INSERT INTO journal VALUES('task',14,1772452801000000,X'EE425B0B5E107CAA','alice','quote.made','q_1a2b2545071b4441dd168ca','{"budget":"task/new","action":"pay","amount":"60 USD","digest":"58539cc7fcff9fff5377d1839e913a975689c94f7272dc9a5b8db4085ebb9463"}',X'D4E3CBD927F8E4B0E1F369F4E8B1F88099701E7A2F3CAFBFAB7AA2EA83C5A548',2);
INSERT INTO journal VALUES('task',15,1772452801000000,X'EE425B0B5E107CAA','alice','quote.refused','q_1a2b2545071b4441dd168ca','{"command":"begin_call","code":"approval_required","reason":"pay for 60 USD needs 1 approval. An approver can run `earmark approve q_1a2b2545071b4441dd168ca`; then make the same call again."}',X'F015CBB50E8FF2E764867948025846AD5801A483EB9EFCA6DC620765FEA301B5',2);
INSERT INTO journal VALUES('task',16,1772452801000000,X'389A784B7BAD2113','alice','quote.made','q_1a2b254507a0bdfdc5340c3','{"budget":"task","action":"buy","amount":"4 EUR","digest":"7751e0c3716315420d23610182f283aee71a2d60bd9a445f3dbbcfdd4d1af94e"}',X'AD6AAAD188162865028B6F3228FF4596F6DB5578DA1ACEEE29DCE3D2FB2DFAC3',2);
INSERT INTO journal VALUES('task',17,1772452801000000,X'D297C57518DE0569','alice','quote.approved','q_1a2b254507a0bdfdc5340c3','{"approval":"ap_1a2b254507fda2e13aa1ea5","missing":0}',X'D3E7D0B4740CD484156A96586A6271CA699C623E3906170F8BC96B827B7626AD',2);
INSERT INTO journal VALUES('task',18,1772452801000000,X'E463965946C834B2','alice','operation.reserved','succeeded','{"quote":"q_1a2b254507a0bdfdc5340c3","approval":"ap_1a2b254507fda2e13aa1ea5","amount":"4 EUR"}',X'86B18B138156FD3E5DD3AD4B5FA436DA0053268C9E9684942329749BC9495BD4',2);
INSERT INTO journal VALUES('task',19,1772452801000000,X'CD754F475F326502','alice','operation.claimed','succeeded','{"amount":"4 EUR"}',X'DFBAD4B9E835D5409D703DAB785E038681C7846847E137F365901A0426697E46',2);
INSERT INTO journal VALUES('task',20,1772452801000000,X'76B3D569D75AA27A','alice','operation.succeeded','succeeded','{"by":"apply","amount":"4 EUR"}',X'0B0381B98E4891FF15A196AF874F3FCEF5AA3E1F5902EAF9B8341A15536C4C32',2);
INSERT INTO journal VALUES('task',21,1772452801000000,X'043707C05D8EAE8D','admin','operation.credited','succeeded','{"amount":"2 EUR","key":"back"}',X'1767897CE37D68191D5CF8BE46BCACBF014B3A12485FA8BB666DFA52209BE85B',2);
INSERT INTO journal VALUES('task',22,1772452801000000,X'C62B758D3A06675D','alice','quote.made','q_1a2b25450943e78dd1c8581','{"budget":"task","action":"buy","amount":"8 USD","digest":"671e6d1ba86ffbe2e4cf80ecb665125374f898b6444e6c9a01f26cd2055fd089"}',X'8F844F2A284026A7D6CCE0E155F9067328BE0C4A960F6A2233F95EA3D402018D',2);
INSERT INTO journal VALUES('task',23,1772452801000000,X'3F14E2C2ED98B87D','alice','quote.approved','q_1a2b25450943e78dd1c8581','{"approval":"ap_1a2b2545096625d647deb98","missing":0}',X'AC6177D2CE8840FBA0B2A89987B07DA16F913F9810183A624BADCCE46B597430',2);
INSERT INTO journal VALUES('task',24,1772452801000000,X'DBFA7A0C84A8478F','alice','operation.reserved','reserved','{"quote":"q_1a2b25450943e78dd1c8581","approval":"ap_1a2b2545096625d647deb98","amount":"8 USD"}',X'08D7443B70707E14258C444CEF357E391B651CC0898C4A40802C43C57892AEE3',2);
INSERT INTO journal VALUES('task',25,1772452801000000,X'7C950F360125466E','alice','quote.made','q_1a2b254509be6130801c066','{"budget":"task","action":"buy","amount":"9 USD","digest":"cb745a6fec7241df82d91d336446f9918f6a9e34050073c43c5d22d7f849b38b"}',X'DBE58B6DAC66A34D5F22A18EF28C41991F6F7F032106014495ED958BF56F83C9',2);
INSERT INTO journal VALUES('task',26,1772452801000000,X'FD06EC99F794A3A3','alice','quote.approved','q_1a2b254509be6130801c066','{"approval":"ap_1a2b254509ca8b095f76a41","missing":0}',X'1924BFCCADA3A12CA5EE5F552A9BEFA32013B1F47A37EA2531250D10C8CA3314',2);
INSERT INTO journal VALUES('task',27,1772452801000000,X'5925F77DD169EDAC','alice','operation.reserved','cancelled','{"quote":"q_1a2b254509be6130801c066","approval":"ap_1a2b254509ca8b095f76a41","amount":"9 USD"}',X'D99C69AD0C48A771DD466C9D25F8F96DE22ABAACA3658B36AC2B761D6EE33DF5',2);
INSERT INTO journal VALUES('task',28,1772452801000000,X'90EA1F6AD2A10BAF','alice','operation.released','cancelled','{"reason":"it was cancelled by alice"}',X'2886667560DF12A82BB4B403721A8BEDB7731F35C254B06E27E07769FBB01724',2);
INSERT INTO journal VALUES('task',29,1772452801000000,X'AA592976A10F81CE','alice','quote.made','q_1a2b25450a5ac6ae00b4d82','{"budget":"task","action":"buy","amount":"16 USD","digest":"acc68602b33637ccf0a8dc7cba0ec33af5bc0d726980a449fdd7216d8ced9457"}',X'F068A374C2F46B05D9CF9F1A11E0A6EBB936E5A4B7AF702D0C80C6C04AD9DBAB',2);
INSERT INTO journal VALUES('task',30,1772452801000000,X'5D5BEB05586EBEAE','alice','quote.approved','q_1a2b25450a5ac6ae00b4d82','{"approval":"ap_1a2b25450a7305c2e11f524","missing":0}',X'230DDF7E822019E58AD6E26272CDADAECDBAFEAA0BE93D497AD376B2726BC4AC',2);
INSERT INTO journal VALUES('task',31,1772452801000000,X'C2C2A728DDD8570B','alice','operation.reserved','unknown','{"quote":"q_1a2b25450a5ac6ae00b4d82","approval":"ap_1a2b25450a7305c2e11f524","amount":"16 USD"}',X'C8209E66B58181EF8D51B3D8B912A1EEFE3C6B3E8D6D6AA2882F6C1074230A7A',2);
INSERT INTO journal VALUES('task',32,1772452801000000,X'1C0E63CCF2873DC8','alice','operation.claimed','unknown','{"amount":"16 USD"}',X'13AC516C1807E682FBE4EB1E20EC264ECD25BEF0BB099CC005DA7FD52A9857D7',2);
INSERT INTO journal VALUES('task',33,1772452801000000,X'C4DBBD19E26CFA3A','alice','operation.unanswered','unknown','{"reason":"the call ended with TimeoutError"}',X'C4DF730BBDD937DBA8D74A806DDAEA212D84A121568AFF959C78774F5DD87D03',2);
INSERT INTO journal VALUES('task',34,1772452801000000,X'741D624762FBB642','alice','quote.made','q_1a2b25450b10e36ca197095','{"budget":"task","action":"buy","amount":"32 USD","digest":"47e47a148bfffa41de81a527575b8afe450f663973c0ee881422150243a9fc5f"}',X'1ACBB674D9AEE7AC31F54F4CF677F5FD47269CE07DAD4BB4AAE01CC89953E41C',2);
INSERT INTO journal VALUES('task',35,1772452801000000,X'2A2263FF9A73FFF3','alice','quote.approved','q_1a2b25450b10e36ca197095','{"approval":"ap_1a2b25450b3a9318ad34f98","missing":0}',X'F080D4C22B3C5B60BFBA39EA2E26D97B756EE4A305FC2FA46109D3C4F2B26AD8',2);
INSERT INTO journal VALUES('task',36,1772452801000000,X'C6345423413A5CBE','alice','operation.reserved','contradicted','{"quote":"q_1a2b25450b10e36ca197095","approval":"ap_1a2b25450b3a9318ad34f98","amount":"32 USD"}',X'C642FAAEB3E72E86A79AA3E642D500D48F98B1F64BCB8BA9AB12B6F8292F3A45',2);
INSERT INTO journal VALUES('task',37,1772452801000000,X'A6260C2564DF894F','alice','operation.claimed','contradicted','{"amount":"32 USD"}',X'D63D3979BECAC9FD5EB067220639693AFABA0CC0B27C58E843480843D0562D17',2);
INSERT INTO journal VALUES('task',38,1772452801000000,X'3E16ADEE4205D863','alice','operation.unanswered','contradicted','{"reason":"the call ended with TimeoutError"}',X'32B659EE528E74F8EF781ECB6FC5D710B508D27724E98B8F0F7B93126C679AA6',2);
INSERT INTO journal VALUES('task',39,1772452801000000,X'D77471A3C64DBC69','alice','quote.made','q_1a2b25450bd98f22f3b4c7b','{"budget":"task","action":"buy","amount":"5 USD","digest":"3680cd5da7f4d73ed215f0aad7b0dbd41618bcaabf13107f5d64310da1f74c7a"}',X'374FA16A029CF1D93C5CA0EF60AF9115739C8572ED6C61AF262C6C3B572CD350',2);
INSERT INTO journal VALUES('task',40,1772452801000000,X'6D1CF4003A37AA41','alice','quote.approved','q_1a2b25450bd98f22f3b4c7b','{"approval":"ap_1a2b25450bf8bf5a33682e0","missing":0}',X'6D681B3BC971873ECB45EFD95E075E2476C8BDBC4DD0AF5BBF799A0DFE4C5E09',2);
INSERT INTO journal VALUES('task',41,1772452801000000,X'2AB902C1F58DDC8A','alice','operation.reserved','disputed','{"quote":"q_1a2b25450bd98f22f3b4c7b","approval":"ap_1a2b25450bf8bf5a33682e0","amount":"5 USD"}',X'2A34338D0130DDEF3E5EF77B2197016D68FA35AE1D99AE657B068F48D162E016',2);
INSERT INTO journal VALUES('task',42,1772452801000000,X'AAC1D73DB526B305','alice','operation.claimed','disputed','{"amount":"5 USD"}',X'C34725A093B0B826FB0E4C4F0323228F66877B352CFA62B98038CAE45AB8FE2F',2);
INSERT INTO journal VALUES('task',43,1772452801000000,X'413177744C1983BA','alice','operation.disputed','disputed','{"by":"apply","amount":"64 USD","reason":"it was quoted at 5 USD, but the receiver reports 64 USD"}',X'60B3B560260C0C7F2E9B69AAF432F62CE5D3A114D1F9A9F7989DD15F33918517',2);
INSERT INTO journal VALUES('task',44,1772452981000000,X'45C7420283A07A36','dana','operation.released','contradicted','{"by":"person","evidence":"no_effect","reason":"not on the statement"}',X'326689206B0B3D2CF13C31111F5DB3F4FF0FA6CF177247B73FF587D288F7F495',2);
INSERT INTO journal VALUES('task',45,1772452981000000,X'F0A5E718A43B16F7','admin','operation.succeeded','contradicted','{"by":"lookup","amount":"32 USD","late":true,"reason":"it was released, and then evidence showed that it took effect"}',X'CBB5472D12673449946DD6C15153B2F6ED267325A8181A164C6149287F145673',2);
INSERT INTO journal VALUES('task',46,1772452981000000,X'C720121A2BA3E154','alice','quote.made','granted','{"budget":"task","action":"buy","amount":"3 USD","digest":"af869c5bfe1f3b9fcf2a26461c3244de4adcd9d10429fbc521f45e55b4ba7e0f"}',X'B2C72C87B5BE847048A9B7FBE46162D535D555E322B47526E90478AB04C3E787',2);
INSERT INTO journal VALUES('task',47,1772452981000000,X'E3B5110212CB1BDA','alice','quote.approved','granted','{"approval":"ap_1a2b25450e078474ae21545","missing":0}',X'AB2B5BCE147CC39C1B44C456B4D4677653AFB798FFD4B063D6A295E8DCD0C0FB',2);
INSERT INTO journal VALUES('task',48,1772452981000000,X'C6898FFCD2B8E1D2','alice','quote.made','rejected','{"budget":"task","action":"buy","amount":"70 USD","digest":"23ac08214535363d0d30a234ccdc849325605fa4d8829030f5680d9c0196ed04"}',X'00DF50E4E7B3BB84FD7A000522CAD18BCBEA31A7E4930C5AA36DFB4B73EF56DD',2);
INSERT INTO journal VALUES('task',49,1772452981000000,X'DC7EA709B68CF589','alice','quote.approved','rejected','{"approval":"ap_1a2b25450e32dde7d9eb79f","missing":1}',X'D1162A4F8ED72494ED243E98C064D02111D22FF5F7AD1188D8098F3373ACDF1C',2);
INSERT INTO journal VALUES('task',50,1772452981000000,X'D144E9418E69428E','dana','quote.rejected','rejected','{"approval":"ap_1a2b25450e32dde7d9eb79f","reason":"too much"}',X'F407225FD9CC2A2B91DA65E717D882A94252FF68AC6CCC5372F22CA3D6B6E0F4',2);
INSERT INTO journal VALUES('task',51,1772452981000000,X'255E2762912C8E85','alice','quote.made','revoked','{"budget":"task","action":"buy","amount":"7 USD","digest":"bd58bfe5c8b7ebad7403946a50a224b3fd454448b5de74f926c1a0b7bb1e7032"}',X'67742B1255FC36894B3538E2F0E93219C833BB6195A202F81914E3F425F6E800',2);
INSERT INTO journal VALUES('task',52,1772452981000000,X'FBFA6157A3AEAC79','alice','quote.approved','revoked','{"approval":"ap_1a2b25450eda533189c03f1","missing":0}',X'CE690A32BC25FDA8E2EF790B81EE42F26E1E3CBD217F59040DB349A2B078CE02',2);
INSERT INTO journal VALUES('task',53,1772452981000000,X'20A802BDF21AD3AE','dana','quote.revoked','revoked','{"approval":"ap_1a2b25450eda533189c03f1","reason":"no reason was given"}',X'8D0C2F5276B64FF5EC17B1C998B54D9DB777AF2761C8BFCEE65FE8657B5A7779',2);
INSERT INTO journal VALUES('task',54,1772452981000000,X'8F223610288EB724','admin','event.admitted','feed/succeeded','{"workflow":"work","job":"job_1a2b25450f7667a71554f94","digest":"13203af80156116151b277fac890b131f1185e083e5b0869c07708a656329da9"}',X'2B52187C038B34A676AF94D9D5D68CD27873336B639CB87BBD0A914F83EBE963',2);
INSERT INTO journal VALUES('task',55,1772452981000000,X'D3AC73484824F9E2','alice','job.running','job_1a2b25450f7667a71554f94','{"attempt":1}',X'EF9820D3DAA471FC65BF84845A0C1B538E626688223CF3056258D2E6051492AB',2);
INSERT INTO journal VALUES('task',56,1772452981000000,X'F6F360BBAAE701CA','alice','job.succeeded','job_1a2b25450f7667a71554f94','{}',X'D713E039F084E956862E091508A5551FAE0BC9594232DF11DF1E7A54736254D7',2);
INSERT INTO journal VALUES('task',57,1772452981000000,X'C6BD38BB240DF011','admin','event.admitted','feed/unknown','{"workflow":"work","job":"job_1a2b254510765fb6dd3f31e","digest":"d1ce8e902ff829fcdc4e08a5e53bc56425edc828ce5e15dfbb47e1ef1fdfb506"}',X'B11F4DE3E3E55C0768189AE0AA6DA7111B5F9913B1644748935605081A4BFBBA',2);
INSERT INTO journal VALUES('task',58,1772452981000000,X'8BFC0463339B65A3','alice','job.running','job_1a2b254510765fb6dd3f31e','{"attempt":1}',X'B9B5F98507BD268695C68DB58EC4047CF06985C0BEC7BF6DC3D2791DEB82C61F',2);
INSERT INTO journal VALUES('task',59,1772452981000000,X'0AD7768BA015080E','alice','operation.started','op_b58274e7a91cbd784daefdd4','{"amount":"10 USD","digest":"64d5f36bc42c53376469aad718ebb2271df24523b1cad387b8489b36cb27250d"}',X'A40554527DF549DE6A031D430FC95633CBB81621D41C27914D3DFF491DBF7FEA',2);
INSERT INTO journal VALUES('task',60,1772452981000000,X'40F73D5FF4FE5512','alice','operation.unanswered','op_b58274e7a91cbd784daefdd4','{"reason":"the call ended with TimeoutError"}',X'F53F55A06B11BFB7E23D3A2869D7563F64DB1AFA60D5DE19371DE55158F681A7',2);
INSERT INTO journal VALUES('task',61,1772452981000000,X'E3414F8D65AE741A','alice','job.unknown','job_1a2b254510765fb6dd3f31e','{"reason":"one of its operations is unknown"}',X'DE878843B21455DDA5BACCBAD3CDF4FAF17CBC2ADC3E5B3C21CD5563EE18E4C7',2);
INSERT INTO journal VALUES('task',62,1772452981000000,X'50717174D8A826EB','admin','event.admitted','feed/waiting','{"workflow":"work","job":"job_1a2b254511568a8baaa2b66","digest":"c59c8b8c19330ec330ee1a00396c7c48a57ff2571f12601e340c44c6bb9b45a2"}',X'4957A3A286FA7D5F17A379F515D8A6778FD3E6D32D238A889E61EF53DEF128D2',2);
INSERT INTO journal VALUES('task',63,1772452981000000,X'78A30B4E4BA2F206','alice','job.running','job_1a2b254511568a8baaa2b66','{"attempt":1}',X'D4660B549DEF5DD1E5DCAB5201649A669571B264912D00F009037629AB49EBA2',2);
INSERT INTO journal VALUES('task',64,1772452981000000,X'5840F5114FB4235A','alice','quote.made','q_1a2b254511b54253e10fac4','{"budget":"task/job_1a2b254511568a8baaa2b66","action":"pay","amount":"100 USD","digest":"568b2020430fb185ccbd4bb1de2e6288ef9406d8362b5ce35f9d995b3a12e2ea"}',X'A1205168824970A3DE9789EE6BABC5F941DF6B296A9A4D4AEC9465A0E52A9BA9',2);
INSERT INTO journal VALUES('task',65,1772452981000000,X'5840F5114FB4235A','alice','quote.refused','q_1a2b254511b54253e10fac4','{"command":"begin_call","code":"approval_required","reason":"pay for 100 USD needs 1 approval. An approver can run `earmark approve q_1a2b254511b54253e10fac4`; then make the same call again."}',X'B6CA77655AC0FEB84D09F0A4DBE89ABD97190045A751D643EA34DD79F34313D0',2);
INSERT INTO journal VALUES('task',66,1772452981000000,X'1BB9E1383DDEBD3B','alice','job.waiting','job_1a2b254511568a8baaa2b66','{"reason":"it needs approval","quote":"q_1a2b254511b54253e10fac4"}',X'85AA53AACE52BF96BCC2937D57A6B6D2CBFD76487F086BA766BEE8CA878B4A78',2);
INSERT INTO journal VALUES('task',67,1772452981000000,X'8BAB40FBFFC3CD1F','admin','event.admitted','feed/failed','{"workflow":"work","job":"job_1a2b2545122fd96bd1ff550","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}',X'F8995E688060D5D36162D8C75D7C44A446BB278BFB72803664B5E5B28C5D6DD8',2);
INSERT INTO journal VALUES('task',68,1772452981000000,X'0AAA492365E47963','alice','job.running','job_1a2b2545122fd96bd1ff550','{"attempt":1}',X'3E4E703071DABB579CE68D117A143EA73EF55D6CCFE89B262C86EE23893675FE',2);
INSERT INTO journal VALUES('task',69,1772452981000000,X'2105C28DCBF2B251','alice','job.pending','job_1a2b2545122fd96bd1ff550','{"reason":"attempt 1 failed"}',X'2816705E4A628194E9BD4B25F3432EB7BDDB77CEC21B570F2803246E918D2238',2);
INSERT INTO journal VALUES('task',70,1772452986000000,X'E659E5F4577B4D0E','admin','event.duplicate','feed/failed','{"workflow":"work","job":"job_1a2b2545122fd96bd1ff550","digest":"93009001ff8b4e92a284cd6ddca3b4772097e6cd14b0d7a45c4c6dfe36fc8f28"}',X'D9FB86E058E36A4BD7AF58AC36A88A5C19F8BB86A51FBB5A980EE12F6060D85D',2);
INSERT INTO journal VALUES('task',71,1772452986000000,X'1C741460E70A1CBD','alice','job.running','job_1a2b2545122fd96bd1ff550','{"attempt":2}',X'5BB3A5F1760A0B75E6C47D3E2AE6A4733F2BACEF070BB5CF1C4E0FBD33D8B52C',2);
INSERT INTO journal VALUES('task',72,1772452986000000,X'032DC52A228874C6','alice','job.failed','job_1a2b2545122fd96bd1ff550','{"reason":"attempt 2 failed, and it has no attempts left"}',X'37EF590DFA0DA4B14147011CFD9F3C312EE512D94A072061714665C48AD014A3',2);
INSERT INTO journal VALUES('task',73,1772452991000000,X'135A8D8DB0DA6905','admin','event.admitted','feed/cancelled','{"workflow":"work","job":"job_1a2b254512f7eb9225e194b","digest":"60f40c2affc9e1e2d7ac8d7aa753d39afcde43e7804ac820eecc57362604c87d"}',X'94A9B1BA63C2343DB8F924BE2F92BFAE730E2529E15C9B3D38FB74848A146A42',2);
INSERT INTO journal VALUES('task',74,1772452991000000,X'C83AA709FF0C1827','admin','job.cancelled','job_1a2b254512f7eb9225e194b','{"reason":"no reason was given"}',X'83F6A506F4ABE51254267B79BC33FCE3495B37F61936F0B0B349DF259D479A83',2);
INSERT INTO journal VALUES('task',75,1772452991000000,X'BC1576910313B8F5','admin','event.admitted','feed/expired','{"workflow":"work","job":"job_1a2b2545137f828da40910d","digest":"93a213c2f1805e4fbe259b0f58fe15793f15dfc95b35b46feb1b518e1d5452d6"}',X'44BCF8B7E6B57C80327ADDB7EC6E0F60763DD101B7395F408231C8D029963718',2);
INSERT INTO journal VALUES('task',76,1772452991000000,X'22D087189BB11164','admin','event.admitted','feed/superseded','{"workflow":"work","job":"job_1a2b25451396557be1fbb31","digest":"1566051a5338e25225f07bdebd81ff657026723f9d1643e74427f6c5bda94aed"}',X'2B93EFC43EA1C261D64B7F74C2565F4FCE6AC1C0F9FB266C2238A37791E14EAB',2);
INSERT INTO journal VALUES('task',77,1772452991000000,X'FFCAA5654F3CD5FC','admin','event.admitted','feed/denied','{"workflow":"work","job":"job_1a2b254513b46c86fe5c6f8","digest":"28fee55609a6a440161bf12dd464755acf121ba37f77945cf988214ab54dc0a9"}',X'E780F807547775DE55635871706CBE7E88E8EA26BD7E9CC18D1B7FF6AC73743D',2);
INSERT INTO journal VALUES('task',78,1772452991000000,X'4A8630F8090CED39','admin','event.overlap','feed/overlap','{"workflow":"work","job":"job_1a2b25451396557be1fbb31","reason":"job_1a2b25451396557be1fbb31 already stands for this work","digest":"1a388fbaec88850c91217200b53ea794fc90cd2fe86a7bd10f76abbd204a3b22"}',X'7BA210FBF880856BCA2FC9ACAA10DA20211C1844F42A90AD82765DB9B64F0D7D',2);
INSERT INTO journal VALUES('task',79,1772452992000000,X'2BB41EA321E06041','alice','job.expired','job_1a2b2545137f828da40910d','{"reason":"its event expired at 2026-03-02 12:03:12 UTC"}',X'378C881FB0C68FA3F31DB82A2A28E3F6AF6671233A1A50123FA833ABDB4DAA9A',2);
INSERT INTO journal VALUES('task',80,1772452992000000,X'D84C5A55E3E2C55A','alice','job.superseded','job_1a2b25451396557be1fbb31','{"reason":"item has moved from version 2 to 3"}',X'19E220846E2E0838560CA3EAE7FDA9D4563A56DD94214006B26CDFE481AC0945',2);
INSERT INTO journal VALUES('task',81,1772452992000000,X'988DE65238F7B945','alice','job.denied','job_1a2b254513b46c86fe5c6f8','{"reason":"The resource branch is not allowed to alice. Ask an admin."}',X'E3AFFBCADF1998136FEDFD64DC5598DBFDF7119B57CE4505C925994918C385FF',2);
INSERT INTO journal VALUES('task',82,1772452992000000,X'B7EBD1749E813FE6','admin','event.admitted','feed/running','{"workflow":"work","job":"job_1a2b2545146a377d25445a7","digest":"8c537f0faa677acc05333e6cabc0f6f43498db8624fd2cc3d07ec9178aac1676"}',X'CF6D3B5EDE5106F99CBB23B289806B791D012D603A35E4BC936D9080BD4FF957',2);
INSERT INTO journal VALUES('task',83,1772452992000000,X'E99EE8362F3B7F60','alice','job.running','job_1a2b2545146a377d25445a7','{"attempt":1}',X'7B7FB92093FD0DAD0AC3FE80253CD09AE256B0DB274B131ABB63C7547BAB0CA8',2);
INSERT INTO journal VALUES('task',84,1772452992000000,X'9C66F999A75F3CB1','admin','event.admitted','feed/pending','{"workflow":"work","job":"job_1a2b254514ae57a733338b6","digest":"59ae32c997ecba44c225c8975de39c2416862c45e766f3021ff6c1c48243be82"}',X'F5FE7E66FAB638ED4021E25BD384DDF30BBBE933DEEA95576FA5F344F312930C',2);
INSERT INTO journal VALUES('task',85,1772452992000000,X'51F7739DFD2DD2FA','admin','event.conflict','feed/pending','{"workflow":"work","reason":"an event with this id had other content","digest":"291c0b9d235cfa41b0ba3dd6129d680033848514044ec246e2bbb9884474f401"}',X'6BC044181A89A5B5B0E9F323B757EBF7253C6310E25C7AC49E99F8DD5A930C60',2);
INSERT INTO journal VALUES('task',86,1772452992000000,X'166846A820AE4301','admin','event.ahead','feed/ahead','{"workflow":"work","job":"job_1a2b254515225dfd94f5d44","reason":"the ledger has not seen version 4 of item yet","digest":"f96c477839b015c5b95bde63c30fe87f5e961c931de5adbbc0351c171dd092b6"}',X'2FF68748126E22BB2BE3D76B53F2841DA5F388AF69BAC6ED871537EA42A4C00E',2);
INSERT INTO journal VALUES('task',87,1772452992000000,X'D3ACC84A64E07B18','admin','event.stale','feed/stale','{"workflow":"work","reason":"it is for version 1, and item is at 3","digest":"ca4fd4153c80d134fe4c48ca2ed93ba2d0564f7eb8eac981f0832b63d97d0b5f"}',X'8DFD474F968BD15F0E904CF67B325105D422DDCB7A9F5C6C4A237F1D75FD7AC9',2);
INSERT INTO journal VALUES('task',88,1772452992000000,X'71DD4431C04A9946','admin','event.unsupported','feed/unsupported','{"workflow":"work","reason":"work has no version 2","digest":"17173ae4ecfde82cc52eac5fc3ece566739613943ee432527ca8ec3fb405deaa"}',X'1BD4A17E4E01D4EA95B7E224710A9CB7893824D35723D605E52BD5EB3DC4C3DE',2);
INSERT INTO journal VALUES('task',89,1772452992000000,X'871783A45B33A560','admin','event.expired','feed/late','{"workflow":"work","reason":"it expired at 2026-03-02 12:00:00 UTC","digest":"16ee1469c85bc78d0787b7bf6ddd98515afbc7b6d342d04062463ef907c4a729"}',X'4B8140C163FB01593AFD17777BF1C813A6497EFFD908EB951F9D68AD52CF146E',2);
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
INSERT INTO operations VALUES('op_0f6e69aa825eb094c8982b3f','succeeded','task/old','alice','pay',1000000,0,1000000,0,'q_1a2b254504e36beebd9c3c6','ap_1a2b254504ec2bea26a4364',X'FB35A12969A37B2976524DCEACCC7356',1772452800000000,NULL,1772452800000000,1772452860000000,1772452800000000,NULL,1,NULL,NULL,0,0,0,0,0,NULL,NULL,X'ABD607C37C5371DCE06BBE8F3FB03AD70F805EF9DE583613D778F1924368DFCD',X'3B6B8ACC3C5E5E1DAC47F7629E92EAE6',0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,'__main__:pay',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_6a619cdc7509ca401bd227db','succeeded','task/new','alice','pay',2000000,0,2000000,0,'q_1a2b254506a6fbb7ada7c52','ap_1a2b254506a8475867c025f',X'2C4F0F5E916B71DC39C115F41A3FF7CC',1772452801000000,NULL,1772452801000000,1772452861000000,1772452801000000,'"paid done"',0,NULL,NULL,0,0,0,0,0,NULL,NULL,X'0125057EDFC99884497A82D70F0BE4BD78AF4E6E921D4FE3E1DC4EF6672815F8',X'CAD7809AC849CF24399F590256F850D8',0,'USD','{}','["done"]',NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,'__main__:pay',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('succeeded','succeeded','task','alice','buy',4000000,0,4000000,2000000,'q_1a2b254507a0bdfdc5340c3','ap_1a2b254507fda2e13aa1ea5',X'A65FC1AA94C30CDCE4CB7BAF18230CA0',1772452801000000,NULL,1772452801000000,1772452861000000,1772452801000000,'{"receipt":1}',0,NULL,NULL,0,0,0,0,0,NULL,'{"USD":1.5E0}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',X'5E3E545B877CC74CA216C23B33410713',0,'EUR','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('reserved','reserved','task','alice','buy',8000000,8000000,0,0,'q_1a2b25450943e78dd1c8581','ap_1a2b2545096625d647deb98',X'595E471E51DBB2849ABB0F30965AF5AA',1772452801000000,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,0,0,0,0,0,1772539201000000,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('cancelled','released','task','alice','buy',9000000,0,0,0,'q_1a2b254509be6130801c066','ap_1a2b254509ca8b095f76a41',X'36F433715566D9480D70E0C6B55D8DBA',1772452801000000,NULL,NULL,NULL,1772452801000000,NULL,0,NULL,'it was cancelled by alice',0,0,0,0,0,NULL,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('unknown','unknown','task','alice','buy',16000000,16000000,0,0,'q_1a2b25450a5ac6ae00b4d82','ap_1a2b25450a7305c2e11f524',X'2DECB9FA3637AB948BD84826454ECBA8',1772452801000000,NULL,1772452801000000,1772452861000000,NULL,NULL,0,NULL,'the call ended with TimeoutError',0,0,0,0,1,1772452801000000,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',X'DC5D187D955D3DB779C1C792F27C898E',0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('contradicted','succeeded','task','alice','buy',32000000,0,32000000,0,'q_1a2b25450b10e36ca197095','ap_1a2b25450b3a9318ad34f98',X'1205975FBEB9E6623FEC661C5A0635BA',1772452801000000,NULL,1772452801000000,1772452861000000,1772452981000000,'{"receipt":3}',0,NULL,'it was released, and then evidence showed that it took effect',0,1,0,1,1,NULL,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',X'2BF6F40511AC427059886EE8836C4ABB',0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,1772452981000000,NULL);
INSERT INTO operations VALUES('disputed','unknown','task','alice','buy',5000000,64000000,0,0,'q_1a2b25450bd98f22f3b4c7b','ap_1a2b25450bf8bf5a33682e0',X'33F5821D425BF476886C3EAB087E6C58',1772452801000000,NULL,1772452801000000,1772452861000000,NULL,'{"receipt":4}',0,NULL,'it was quoted at 5 USD, but the receiver reports 64 USD',1,0,0,0,0,NULL,NULL,X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',X'CFDBAC6BCA9D04CDCBC03E7CA2483DFD',0,'USD','{}',NULL,NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_b58274e7a91cbd784daefdd4','unknown','task/job_1a2b254510765fb6dd3f31e','alice','pay',10000000,10000000,0,0,'q_1a2b254510e6eb1a97adcb7','ap_1a2b254510ecbcc3b80307e',X'059818301EF315A16EB38C42C6EFB512',1772452981000000,'job_1a2b254510765fb6dd3f31e',1772452981000000,1772453041000000,NULL,NULL,0,NULL,'the call ended with TimeoutError',0,0,0,0,1,1772452981000000,NULL,X'052AFA6AADAAA18CC3818E0812FDF3B2D6FE0E6DD3C0964B9DDAA7302A1FFB00',X'4BD150B2AF81092A25FE5FF3493A74C0',0,'USD','{}','["lost"]',NULL,NULL,0,'[]',NULL,NULL,NULL,NULL,'__main__:pay',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_b10be10d06e610ab2bbd86d1','succeeded','shop/ticket','bob','refund',70000000,0,70000000,0,'q_1a2b2545179075b7416374a','ap_1a2b2545179ce3f4fd82855',X'64AC65988D8A039142AA12D387413631',1772452992000000,NULL,1772452992000000,1772453052000000,1772452992000000,'"refunded"',0,NULL,NULL,0,0,0,0,0,NULL,NULL,X'32FFB30BC10376E8A71713366F23C0C090D153E25F234F79C9975B8E41930D1F',X'D5D7363687B3FD8724A3CDCBBEC1CF3A',0,'USD','{"customer":"c1"}','["granted"]',NULL,NULL,0,'[["shop","new","asked"]]','["/gr_1a2b2545170181684c6075e/USD"]','re_granted',NULL,NULL,'__main__:refund',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_ced7d9ed1d8848b5ae5aba61','released','shop/ticket','bob','refund',8000000,0,0,0,'q_1a2b2545184ee200aa41e87','ap_1a2b2545184aa0f8e03973a',X'D1D202B751066F9BABE71EBA020742D1',1772452992000000,NULL,1772452992000000,1772453052000000,1772452992000000,'"refunded"',0,NULL,'the card was closed',0,0,0,0,0,NULL,NULL,X'DE2968C145D067F418DBB83387ECC9D1FC38D02369B0E64A14DDA041C5B72EDB',X'73B2EA3A76F15B9DC773BC78DA8E5A86',0,'USD','{"customer":"c1"}','["reversed"]',NULL,NULL,0,'[]','["/gr_1a2b2545170181684c6075e/USD"]','re_reversed',NULL,NULL,'__main__:refund',NULL,0,NULL,1,0,0,1,8000000,0,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_1b33f7257db37e04567aa93c','succeeded','shop/ticket','bob','refund',40000000,0,40000000,0,'q_1a2b254518f55a1a7a828d7','ap_1a2b254518facb5185eb95c',X'5D2BCC0974AA3370048A7E69BCEF0916',1772452992000000,NULL,1772452992000000,1772453052000000,1772452992000000,NULL,1,NULL,NULL,0,0,0,0,0,NULL,NULL,X'51E2A287D9D0535C90AE2ED45780DAEFD213B4830930ED0BDD7D79243684F469',X'5A8B97933C1A93497FA045F4C3C99013',0,'USD','{}',NULL,'{"customer":["85c53116276de1ec8be0b614e29086d2"]}',NULL,0,'[["shop","new","asked"]]',NULL,'re_erased',NULL,NULL,'__main__:refund',NULL,0,NULL,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_a86ba333f9335eca4e022b46','unknown','shop/ticket','bob','refund',4000000,4000000,0,0,'q_1a2b2545195fd09057eb0d3','ap_1a2b2545195b0298e1769ad',X'8E5EF1C857D0EC37C56D63CA021E7DB7',1772452992000000,NULL,1772452992000000,1772453052000000,NULL,NULL,0,NULL,'its receiver has accepted it, and has not finished',0,0,0,0,1,1772452992000000,NULL,X'9C067C31388DDB1042DDF4C3C8B6021D023C7785FDC06887FF3D3B03DAF9478F',X'648F7C2459127C59F0DCEC9327B22C31',0,'USD','{"customer":"c1"}','["pending"]',NULL,NULL,0,'[]','["/gr_1a2b2545170181684c6075e/USD"]','re_pending',NULL,NULL,'__main__:refund',NULL,1,1773057792000000,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO operations VALUES('op_453e6ef9ee7206fa60e97f55','succeeded','shop','admin','refund',16000000,0,16000000,0,'q_1a2b25451b8b230efeae527','ap_1a2b25451b8ad2d1774ff4e',X'7586407748037E0BC318AE6257D13B1D',1772452992000000,NULL,1772452992000000,NULL,1772452992000000,NULL,0,NULL,NULL,0,0,0,0,0,NULL,NULL,X'75BED04472E85F7A470039A557260541E31556F9427D27074B97A7C8A537B437',X'00',0,'USD','{"customer":"c1"}','["x"]',NULL,NULL,0,'[]',NULL,'re_x',NULL,NULL,NULL,NULL,0,NULL,0,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL);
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
    budget, action, args_digest, (CASE WHEN raised = 1 OR disputed = 1 THEN 0 ELSE coalesce(deadline, 9223372036854775807) END)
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
INSERT INTO outbox VALUES('team','approval/ap_1a2b254507182b50cb06550',1772452801000000,'{}',0,1772452801000000,NULL);
INSERT INTO outbox VALUES('team','approval/ap_1a2b25450e32dde7d9eb79f',1772452981000000,'{}',0,1772452981000000,NULL);
INSERT INTO outbox VALUES('team','approval/ap_1a2b254511bc9c33703e489',1772452981000000,'{}',0,1772452981000000,NULL);
INSERT INTO outbox VALUES('team','approval/ap_1a2b25451a0db32a6dfb64a',1772452992000000,'{}',0,1772452992000000,NULL);
INSERT INTO outbox VALUES('team','approval/ap_1a2b25451a45422bb3ccb6f',1772452992000000,'{}',0,1772452992000000,NULL);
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
INSERT INTO quotes VALUES('q_1a2b254504e36beebd9c3c6','task/old','alice','pay',NULL,X'ABD607C37C5371DCE06BBE8F3FB03AD70F805EF9DE583613D778F1924368DFCD',NULL,NULL,1000000,'{}',1772539200000000,X'204173F0A4D22D8652849B55FDD021C3D419E05EC45A1CB0F7C5BB38F9087332',1772452800000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b254506a6fbb7ada7c52','task/new','alice','pay','{"order":"done","amount":2}',X'0125057EDFC99884497A82D70F0BE4BD78AF4E6E921D4FE3E1DC4EF6672815F8',NULL,NULL,2000000,'{}',1772539201000000,X'524000A8207FC49B08EBB710BEE94E83FA9271F9A897CA920C0474755517407C',1772452801000000,NULL,0,0,'USD','{}','["done"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2545071b4441dd168ca','task/new','alice','pay','{"order":"asked","amount":60}',X'3FB5C71FFC897BD6DDE92873E1480441E145C41B0A52AF39973AD1524657CFA8',NULL,NULL,60000000,'{}',1772539201000000,X'58539CC7FCFF9FFF5377D1839E913A975689C94F7272DC9A5B8DB4085EBB9463',1772452801000000,NULL,0,0,'USD','{}','["asked"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b254507a0bdfdc5340c3','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,4000000,'{"USD":1.5E0}',1772539201000000,X'7751E0C3716315420D23610182F283AEE71A2D60BD9A445F3DBBCFDD4D1AF94E',1772452801000000,NULL,0,0,'EUR','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b25450943e78dd1c8581','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,8000000,'{}',1772539201000000,X'671E6D1BA86FFBE2E4CF80ECB665125374F898B6444E6C9A01F26CD2055FD089',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b254509be6130801c066','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,9000000,'{}',1772539201000000,X'CB745A6FEC7241DF82D91D336446F9918F6A9E34050073C43C5D22D7F849B38B',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b25450a5ac6ae00b4d82','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,16000000,'{}',1772539201000000,X'ACC68602B33637CCF0A8DC7CBA0EC33AF5BC0D726980A449FDD7216D8CED9457',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b25450b10e36ca197095','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,32000000,'{}',1772539201000000,X'47E47A148BFFFA41DE81A527575B8AFE450F663973C0EE881422150243A9FC5F',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b25450bd98f22f3b4c7b','task','alice','buy','{"sku":7}',X'BCBC5F3C8769FD687940CEDE5A3364FBD63AE38C142BC99FAF6D3872FD00D94A',NULL,NULL,5000000,'{}',1772539201000000,X'3680CD5DA7F4D73ED215F0AAD7B0DBD41618BCAABF13107F5D64310DA1F74C7A',1772452801000000,NULL,0,0,'USD','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b254510e6eb1a97adcb7','task/job_1a2b254510765fb6dd3f31e','alice','pay','{"order":"lost","amount":10}',X'052AFA6AADAAA18CC3818E0812FDF3B2D6FE0E6DD3C0964B9DDAA7302A1FFB00',NULL,NULL,10000000,'{}',1772539381000000,X'64D5F36BC42C53376469AAD718EBB2271DF24523B1CAD387B8489B36CB27250D',1772452981000000,'job_1a2b254510765fb6dd3f31e',0,0,'USD','{}','["lost"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b254511b54253e10fac4','task/job_1a2b254511568a8baaa2b66','alice','pay','{"order":"large","amount":100}',X'70B0CDCFAC7DF59EC152F9462996801C8FC67ADE3ED3820A73E9439CBB3A0B6E',NULL,NULL,100000000,'{}',1772539381000000,X'568B2020430FB185CCBD4BB1DE2E6288EF9406D8362B5CE35F9D995B3A12E2EA',1772452981000000,'job_1a2b254511568a8baaa2b66',0,0,'USD','{}','["large"]',NULL,NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2545179075b7416374a','shop/ticket','bob','refund','{"order":"granted","customer":"c1","amount":70}',X'32FFB30BC10376E8A71713366F23C0C090D153E25F234F79C9975B8E41930D1F',NULL,NULL,70000000,'{}',1772539392000000,X'10CD30B163B5C4C258219916997D3E5650C43170BF4D844D022E2098AB648F5A',1772452992000000,NULL,0,0,'USD','{"customer":"c1"}','["granted"]',NULL,NULL,'[["shop","lead","customer c1 would reach 70 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b2545184ee200aa41e87','shop/ticket','bob','refund','{"order":"reversed","customer":"c1","amount":8}',X'DE2968C145D067F418DBB83387ECC9D1FC38D02369B0E64A14DDA041C5B72EDB',NULL,NULL,8000000,'{}',1772539392000000,X'410BFBAEF2A314ACBF53178AEC896FCCED79D401B38D687758405C3630BD7D25',1772452992000000,NULL,0,0,'USD','{"customer":"c1"}','["reversed"]',NULL,NULL,'[["shop","lead","customer c1 would reach 78 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b254518f55a1a7a828d7','shop/ticket','bob','refund',NULL,X'51E2A287D9D0535C90AE2ED45780DAEFD213B4830930ED0BDD7D79243684F469',NULL,NULL,40000000,'{}',1772539392000000,X'242427D3DA5CE5084C4771FC2AFA5649ED32BE9DE153552938ECE1B5F99041DB',1772452992000000,NULL,0,0,'USD','{}',NULL,'{"customer":["85c53116276de1ec8be0b614e29086d2"]}',NULL,NULL,NULL);
INSERT INTO quotes VALUES('q_1a2b2545195fd09057eb0d3','shop/ticket','bob','refund','{"order":"pending","customer":"c1","amount":4}',X'9C067C31388DDB1042DDF4C3C8B6021D023C7785FDC06887FF3D3B03DAF9478F',NULL,NULL,4000000,'{}',1772539392000000,X'5A781F1C35A256874A3733A7FD416EF1199D513575EB9AF3225479AD24BB7834',1772452992000000,NULL,0,0,'USD','{"customer":"c1"}','["pending"]',NULL,NULL,'[["shop","lead","customer c1 would reach 82 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b25451a025a6526dec61','shop/ticket','bob','refund','{"order":"asks","customer":"c3","amount":60}',X'8A7182B3782290832B7792398C08FA96AD90ECBD5306D96361831671416A6281',NULL,NULL,60000000,'{}',1772539392000000,X'9FDE552217EED2A72AA8895E5D6A9A81FF2421A85C38E7B176E2750EE82682B3',1772452992000000,NULL,0,0,'USD','{"customer":"c3"}','["asks"]',NULL,NULL,'[["shop","lead","customer c3 would reach 60 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b25451a48a96b8ce4f2f','shop/ticket','bob','refund','{"order":"rejected","customer":"c4","amount":60}',X'238C513F095EE7979C0C6F3EFAA6C3D8F473EA797DB27A4B9F3A45CF2EE23E65',NULL,NULL,60000000,'{}',1772539392000000,X'4E332D3B0B9FE2788A68CF34DA43AFE23DF900624EC0C87A509291822D3BABFD',1772452992000000,NULL,0,0,'USD','{"customer":"c4"}','["rejected"]',NULL,NULL,'[["shop","lead","customer c4 would reach 60 USD; the limit without approval is 50 USD"]]',NULL);
INSERT INTO quotes VALUES('q_1a2b25451b8b230efeae527','shop','admin','refund','{}',X'75BED04472E85F7A470039A557260541E31556F9427D27074B97A7C8A537B437',NULL,NULL,16000000,'{}',1772452992000000,X'C33CDCE8490A855A1F299B2854C3CF5D88BDD3CF3022FF632D521EFEC2523590',1772452992000000,NULL,0,1,'USD','{"customer":"c1"}','["x"]',NULL,NULL,NULL,NULL);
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
INSERT INTO rejections VALUES('23eee4263ba44b941296ec7f1fd7f4a2','q_1a2b25451a48a96b8ce4f2f',60000000,'dana','50 at most',1772452992000000,1775131392000000,'USD');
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
INSERT INTO requests VALUES('20a745bf99345dcaeb749956091174a8','["q_1a2b25451a48a96b8ce4f2f"]');
INSERT INTO requests VALUES('2560f7dabb49c902727c1d84d4d4f3de','["q_1a2b25451a025a6526dec61"]');
INSERT INTO requests VALUES('b2b2c4d30de4bc73ebe9a6eee4935a3d','["q_1a2b254511b54253e10fac4"]');
INSERT INTO requests VALUES('e8de295ac0f24af7304c4305f6e5ec4c','["q_1a2b2545071b4441dd168ca"]');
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
INSERT INTO terms VALUES(-8494579903545003104,'','quote',1772452981000000,'q_1a2b254511b54253e10fac4','');
INSERT INTO terms VALUES(-7191091716376644078,'','operation',1772452992000000,'op_ced7d9ed1d8848b5ae5aba61','');
INSERT INTO terms VALUES(-4215546915379618497,'','operation',1772452981000000,'op_b58274e7a91cbd784daefdd4','');
INSERT INTO terms VALUES(-4172671875833050432,'','operation',1772452801000000,'op_6a619cdc7509ca401bd227db','');
INSERT INTO terms VALUES(-3233459189564177584,'','quote',1772452992000000,'q_1a2b25451a025a6526dec61','');
INSERT INTO terms VALUES(-2709463262693196723,'','quote',1772452801000000,'q_1a2b2545071b4441dd168ca','');
INSERT INTO terms VALUES(1592518528493104688,'','operation',1772452992000000,'op_a86ba333f9335eca4e022b46','');
INSERT INTO terms VALUES(1748983143730604400,'customer','quote',1772452992000000,'q_1a2b25451a48a96b8ce4f2f','');
INSERT INTO terms VALUES(4142185893318943096,'','quote',1772452992000000,'q_1a2b25451a48a96b8ce4f2f','');
INSERT INTO terms VALUES(4895413496900842574,'customer','event',1772452992000000,'t','feed/');
INSERT INTO terms VALUES(4895413496900842574,'customer','job',1772452992000000,'job_1a2b2545174dc7c64baffdc','');
INSERT INTO terms VALUES(4895413496900842574,'customer','operation',1772452992000000,'op_453e6ef9ee7206fa60e97f55','');
INSERT INTO terms VALUES(4895413496900842574,'customer','operation',1772452992000000,'op_a86ba333f9335eca4e022b46','');
INSERT INTO terms VALUES(4895413496900842574,'customer','operation',1772452992000000,'op_b10be10d06e610ab2bbd86d1','');
INSERT INTO terms VALUES(4895413496900842574,'customer','operation',1772452992000000,'op_ced7d9ed1d8848b5ae5aba61','');
INSERT INTO terms VALUES(4895413496900842574,'customer','refusal',1772452992000000,'rf_669952cb7eeffa9ea90c4ffe','');
INSERT INTO terms VALUES(5395104992458594383,'','operation',1772452992000000,'op_453e6ef9ee7206fa60e97f55','');
INSERT INTO terms VALUES(6376851018777205190,'customer','quote',1772452992000000,'q_1a2b25451a025a6526dec61','');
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
INSERT INTO tokens VALUES('tok_ed0a87c2dd95a797','dana',1772452992000000,NULL,NULL,'made for a test, and thrown away',X'ED0A87C2DD95A7976EF140CE2EAE418CCB5889D5FA83A00F3FF42B9B4F4994D3',NULL,'{}');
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
