BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('01a2f206-24a0-72ec-b716-8546f871b5b3','jobs-1',1750056818592,1750056818592,'goesred');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE goesred_claims (
	name TEXT NOT NULL, 
	process TEXT NOT NULL, 
	ticket TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "goesred_claims" VALUES('commit:<repository>:<head 1.1>','<process>','50ab693f5c1c43288da4540fc4b74a68');
INSERT INTO "goesred_claims" VALUES('pull:<repository>:1','<process>','50ab693f5c1c43288da4540fc4b74a68');
INSERT INTO "goesred_claims" VALUES('commit:<repository>:<head 2.0>','<process>','92f1660b41684a64a63aec500482f6e1');
INSERT INTO "goesred_claims" VALUES('pull:<repository>:2','<process>','92f1660b41684a64a63aec500482f6e1');
CREATE TABLE goesred_notes (
	name TEXT NOT NULL, 
	written_at BIGINT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "goesred_notes" VALUES('0:deliveries-scanned-at',1750056818,'1750056819');
INSERT INTO "goesred_notes" VALUES('<installation>:non-configs:<repository>:0.1.0',1750056820,'5235d4f39dca120a240381cbdc4c96585432cdbc');
CREATE TABLE goesred_processes (
	id TEXT NOT NULL, 
	pulse TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "goesred_processes" VALUES('<process>','6ef72c1e606143548eee9d9ce0b1c33f');
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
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
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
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
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('94A91C6843E53A82F587EF82DD0D631F','jobs',NULL,32,NULL,NULL,1,1,0.25,1750056818536,1750056818530,'goesred',NULL,12,NULL,NULL);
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
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
);
INSERT INTO "workflow_input" VALUES('cac5be9ce997443ba191c6c4d5387e1f:0','{"namedArgs":{},"positionalArgs":[{"kind":"catch-up","delivery":"start-up","installation":0,"repository_id":0,"repository":"","repository_url":"","commit":"","pull":null,"before":"","may_comment":true,"backfill":false,"quota_share":0,"received_at":1750056818.5573459,"key":"cac5be9ce997443ba191c6c4d5387e1f","attempt":0,"failures":0,"version":1}]}',1750056818566);
INSERT INTO "workflow_input" VALUES('f3e11307e16f444e9556ebd32f439597:0','{"namedArgs":{},"positionalArgs":[{"kind":"review","delivery":"61293ae0-9b7f-4882-9520-d182b860692e","installation":<installation>,"repository_id":<repository>,"repository":"acme/shop","repository_url":"https://github.com/acme/shop","commit":"","pull":{"number":1,"head":"<head 1.0>","base":"<base>","base_ref":"main","updated_at":"2025-06-15T21:20:18Z","open":true},"before":"","may_comment":true,"backfill":false,"quota_share":0,"received_at":1750056818.736221,"key":"f3e11307e16f444e9556ebd32f439597","attempt":0,"failures":0,"version":1}]}',1750056818742);
INSERT INTO "workflow_input" VALUES('b97a7663405a481c91a00fe2487257fb:0','{"namedArgs":{},"positionalArgs":[{"kind":"review","delivery":"07bbdc91-20f8-480f-a2eb-ae6464e1bed6","installation":<installation>,"repository_id":<repository>,"repository":"acme/shop","repository_url":"https://github.com/acme/shop","commit":"","pull":{"number":1,"head":"<head 1.1>","base":"<base>","base_ref":"main","updated_at":"2025-06-15T21:20:20Z","open":true},"before":"<head 1.0>","may_comment":true,"backfill":false,"quota_share":0,"received_at":1750056820.839343,"key":"b97a7663405a481c91a00fe2487257fb","attempt":0,"failures":0,"version":1}]}',1750056820842);
INSERT INTO "workflow_input" VALUES('7632723a467d446f8d908b4bce5f140f:0','{"namedArgs":{},"positionalArgs":[{"kind":"review","delivery":"60456933-d6fc-4139-9382-8f1d2e710c04","installation":<installation>,"repository_id":<repository>,"repository":"acme/shop","repository_url":"https://github.com/acme/shop","commit":"","pull":{"number":2,"head":"<head 2.0>","base":"<base>","base_ref":"main","updated_at":"2025-06-15T21:20:20Z","open":true},"before":"","may_comment":true,"backfill":false,"quota_share":0,"received_at":1750056820.8992882,"key":"7632723a467d446f8d908b4bce5f140f","attempt":0,"failures":0,"version":1}]}',1750056820901);
INSERT INTO "workflow_input" VALUES('7d3b5e0f18e14b6b9a4be56497d3d561:0','{"namedArgs":{},"positionalArgs":[{"kind":"review","delivery":"9c9beedb-511a-4cd5-8d3d-4afbc68ee615","installation":<installation>,"repository_id":<repository>,"repository":"acme/shop","repository_url":"https://github.com/acme/shop","commit":"","pull":{"number":3,"head":"<head 3.0>","base":"<base>","base_ref":"main","updated_at":"2025-06-15T21:20:23Z","open":true},"before":"","may_comment":true,"backfill":false,"quota_share":0,"received_at":1750056823.9101763,"key":"7d3b5e0f18e14b6b9a4be56497d3d561","attempt":0,"failures":0,"version":1}]}',1750056823911);
INSERT INTO "workflow_input" VALUES('7d3b5e0f18e14b6b9a4be56497d3d561:1','{"namedArgs":{},"positionalArgs":[{"kind":"review","delivery":"9c9beedb-511a-4cd5-8d3d-4afbc68ee615","installation":<installation>,"repository_id":<repository>,"repository":"acme/shop","repository_url":"https://github.com/acme/shop","commit":"","pull":{"number":3,"head":"<head 3.0>","base":"<base>","base_ref":"main","updated_at":"2025-06-15T21:20:23Z","open":true},"before":"","may_comment":true,"backfill":false,"quota_share":0,"received_at":1750056823.9101763,"key":"7d3b5e0f18e14b6b9a4be56497d3d561","attempt":1,"failures":0,"version":1}]}',1750056823961);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000)
);
INSERT INTO "workflow_output" VALUES('cac5be9ce997443ba191c6c4d5387e1f:0','null',NULL,1750056818881);
INSERT INTO "workflow_output" VALUES('f3e11307e16f444e9556ebd32f439597:0','null',NULL,1750056820759);
INSERT INTO "workflow_output" VALUES('7d3b5e0f18e14b6b9a4be56497d3d561:0','null',NULL,1750056823974);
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
    created_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (unixepoch('subsec') * 1000),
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
INSERT INTO "workflow_status" VALUES('cac5be9ce997443ba191c6c4d5387e1f:0','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'<process>',1750056818565,1750056818879,'jobs-1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1750056818777,NULL,1,'0',NULL,NULL,NULL,'portable_json',NULL,0,0,1750056818879,'null',NULL,NULL,0,'goesred','01a2f206-247d-7780-aa1e-7229918946f3',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('f3e11307e16f444e9556ebd32f439597:0','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'<process>',1750056818741,1750056820759,'jobs-1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1750056818812,NULL,1,'<installation>',NULL,NULL,NULL,'portable_json',NULL,0,0,1750056820759,'null',NULL,NULL,0,'goesred','01a2f206-2535-73a0-9ded-51377e407fdc',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('b97a7663405a481c91a00fe2487257fb:0','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'<process>',1750056820841,1750056820858,'jobs-1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1750056820858,NULL,1,'<installation>',NULL,'01a2f206-2d6f-71fc-86ea-aebb93bc5f91',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'goesred','01a2f206-2d68-7706-92f6-6e25deec13be',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7632723a467d446f8d908b4bce5f140f:0','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'<process>',1750056820901,1750056820917,'jobs-1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1750056820917,NULL,1,'<installation>',NULL,'01a2f206-2dab-73a0-bd53-c4d24c5da6f0',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'goesred','01a2f206-2da5-73ab-a936-e39ca9df88e1',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7d3b5e0f18e14b6b9a4be56497d3d561:0','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'<process>',1750056823911,1750056823974,'jobs-1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1750056823926,NULL,1,'<installation>',NULL,NULL,NULL,'portable_json',NULL,0,0,1750056823974,'null',NULL,NULL,0,'goesred','01a2f206-3966-7081-be2e-b79c3a242d22',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7d3b5e0f18e14b6b9a4be56497d3d561:1','DELAYED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1750056823961,1750056823961,'jobs-1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,'<installation>',NULL,NULL,NULL,'portable_json',1750057432920,0,0,NULL,'null',NULL,NULL,0,'goesred','01a2f206-3998-7502-bcd1-2b59762c2240',NULL,NULL,NULL,NULL,NULL);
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
