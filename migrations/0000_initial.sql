CREATE TABLE `bundle_nodes` (
	`bundle_id` text NOT NULL,
	`uid` text NOT NULL,
	`customer` text NOT NULL,
	PRIMARY KEY(`bundle_id`, `uid`),
	FOREIGN KEY (`bundle_id`) REFERENCES `bundles`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `bundle_nodes_by_uid` ON `bundle_nodes` (`uid`,`customer`);--> statement-breakpoint
CREATE TABLE `bundles` (
	`id` text PRIMARY KEY NOT NULL,
	`created_at` integer NOT NULL,
	`name` text NOT NULL,
	`uploader_id` text NOT NULL,
	`uploader_name` text NOT NULL,
	`digest` text NOT NULL,
	`customer` text,
	`cluster_name` text,
	`cluster_id` text,
	`pinned` integer NOT NULL,
	`ticket` text,
	`symptom` text,
	`stated_captured_at` integer,
	`mutes` text NOT NULL,
	`resent` integer DEFAULT false NOT NULL,
	`status` text NOT NULL,
	`revision` integer NOT NULL,
	`attempts` integer NOT NULL,
	`touched_at` integer NOT NULL,
	`error` text,
	`captured_at` integer,
	`verdict` text,
	`summary` text,
	`state_lines` integer,
	`pack` text,
	FOREIGN KEY (`cluster_id`) REFERENCES `clusters`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `bundles_by_age` ON `bundles` (`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `bundles_by_uploader` ON `bundles` (`uploader_id`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `bundles_by_customer` ON `bundles` (`customer`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `bundles_by_cluster` ON `bundles` (`cluster_id`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `bundles_by_status` ON `bundles` (`status`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `bundles_by_ticket` ON `bundles` (`ticket`,`created_at`,`id`);--> statement-breakpoint
CREATE INDEX `bundles_by_capture` ON `bundles` (`cluster_id`,`captured_at`);--> statement-breakpoint
CREATE INDEX `bundles_by_digest` ON `bundles` (`digest`,`uploader_id`);--> statement-breakpoint
CREATE TABLE `clusters` (
	`id` text PRIMARY KEY NOT NULL,
	`customer` text NOT NULL,
	`name` text,
	`created_at` integer NOT NULL,
	`version` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `clusters_by_name` ON `clusters` (`customer`,`name`);--> statement-breakpoint
CREATE INDEX `clusters_by_bare_name` ON `clusters` (`name`);--> statement-breakpoint
CREATE INDEX `clusters_by_age` ON `clusters` (`created_at`,`id`);--> statement-breakpoint
CREATE TABLE `counters` (
	`name` text PRIMARY KEY NOT NULL,
	`value` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `deliveries` (
	`id` text PRIMARY KEY NOT NULL,
	`issue_id` integer NOT NULL,
	`body` text NOT NULL,
	`attempts` integer NOT NULL,
	`due_at` integer NOT NULL,
	FOREIGN KEY (`issue_id`) REFERENCES `issues`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `deliveries_by_due` ON `deliveries` (`due_at`);--> statement-breakpoint
CREATE INDEX `deliveries_by_issue` ON `deliveries` (`issue_id`);--> statement-breakpoint
CREATE TABLE `events` (
	`id` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`cluster_id` text NOT NULL,
	`issue_id` integer,
	`bundle_id` text,
	`at` integer NOT NULL,
	`actor` text,
	`kind` text NOT NULL,
	`text` text NOT NULL,
	FOREIGN KEY (`cluster_id`) REFERENCES `clusters`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`issue_id`) REFERENCES `issues`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`bundle_id`) REFERENCES `bundles`(`id`) ON UPDATE no action ON DELETE set null
);
--> statement-breakpoint
CREATE INDEX `events_by_cluster` ON `events` (`cluster_id`);--> statement-breakpoint
CREATE INDEX `events_by_issue` ON `events` (`issue_id`);--> statement-breakpoint
CREATE INDEX `events_by_bundle` ON `events` (`bundle_id`);--> statement-breakpoint
CREATE TABLE `files` (
	`bundle_id` text NOT NULL,
	`upload` integer NOT NULL,
	`position` integer NOT NULL,
	`name` text NOT NULL,
	`offset` integer NOT NULL,
	`size` integer NOT NULL,
	PRIMARY KEY(`bundle_id`, `upload`, `position`),
	FOREIGN KEY (`bundle_id`) REFERENCES `bundles`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `fingerprints` (
	`cluster_id` text NOT NULL,
	`fingerprint` text NOT NULL,
	`issue_id` integer NOT NULL,
	PRIMARY KEY(`cluster_id`, `fingerprint`),
	FOREIGN KEY (`cluster_id`) REFERENCES `clusters`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`issue_id`) REFERENCES `issues`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `fingerprints_by_issue` ON `fingerprints` (`issue_id`);--> statement-breakpoint
CREATE TABLE `garbage` (
	`key` text PRIMARY KEY NOT NULL,
	`due_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `garbage_by_due` ON `garbage` (`due_at`);--> statement-breakpoint
CREATE TABLE `guards` (
	`holds` integer NOT NULL,
	CONSTRAINT "stale_read" CHECK(holds = 1)
);
--> statement-breakpoint
CREATE TABLE `issues` (
	`id` integer PRIMARY KEY NOT NULL,
	`cluster_id` text NOT NULL,
	`customer` text NOT NULL,
	`rule` text,
	`signature` text NOT NULL,
	`manual` integer NOT NULL,
	`title` text NOT NULL,
	`summary` text NOT NULL,
	`severity` text NOT NULL,
	`terms` text NOT NULL,
	`status` text NOT NULL,
	`resolution` text,
	`closed_at` integer,
	`ignored_until` integer,
	`assignee` text,
	`ticket` text,
	`triaged` integer NOT NULL,
	`occurrences` integer NOT NULL,
	`first_seen_at` integer NOT NULL,
	`last_seen_at` integer NOT NULL,
	`last_bundle_id` text,
	`active_at` integer NOT NULL,
	`precedence` integer NOT NULL,
	`fate` text,
	`fate_why` text,
	`fate_bundle_id` text,
	`fate_at` integer,
	FOREIGN KEY (`cluster_id`) REFERENCES `clusters`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `issues_by_activity` ON `issues` (`active_at`);--> statement-breakpoint
CREATE INDEX `issues_by_status` ON `issues` (`status`,`active_at`);--> statement-breakpoint
CREATE INDEX `issues_by_cluster` ON `issues` (`cluster_id`,`active_at`);--> statement-breakpoint
CREATE INDEX `issues_by_customer` ON `issues` (`customer`,`active_at`);--> statement-breakpoint
CREATE INDEX `issues_by_assignee` ON `issues` (`assignee`,`status`,`active_at`);--> statement-breakpoint
CREATE INDEX `issues_by_severity` ON `issues` (`severity`,`status`,`active_at`);--> statement-breakpoint
CREATE INDEX `issues_by_rule` ON `issues` (`rule`,`status`,`active_at`);--> statement-breakpoint
CREATE INDEX `issues_by_signature` ON `issues` (`signature`,`status`,`active_at`);--> statement-breakpoint
CREATE INDEX `issues_like_rule` ON `issues` (`rule`,`precedence`,`cluster_id`);--> statement-breakpoint
CREATE INDEX `issues_like_signature` ON `issues` (`signature`,`precedence`,`cluster_id`);--> statement-breakpoint
CREATE INDEX `issues_by_pattern` ON `issues` (`signature`,`last_seen_at`) WHERE status != 'wrong';--> statement-breakpoint
CREATE INDEX `issues_to_wake` ON `issues` (`ignored_until`) WHERE ignored_until is not null;--> statement-breakpoint
CREATE INDEX `issues_by_fate` ON `issues` (`fate_bundle_id`) WHERE fate_bundle_id is not null;--> statement-breakpoint
CREATE TABLE `occurrences` (
	`bundle_id` text NOT NULL,
	`issue_id` integer NOT NULL,
	`fingerprint` text NOT NULL,
	`captured_at` integer NOT NULL,
	`finding` text,
	PRIMARY KEY(`bundle_id`, `issue_id`),
	FOREIGN KEY (`bundle_id`) REFERENCES `bundles`(`id`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`issue_id`) REFERENCES `issues`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `occurrences_by_issue` ON `occurrences` (`issue_id`,`captured_at`);--> statement-breakpoint
CREATE TABLE `patterns` (
	`signature` text PRIMARY KEY NOT NULL,
	`clusters` integer NOT NULL,
	`issues` integer NOT NULL,
	`unresolved` integer NOT NULL,
	`resolved` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `patterns_by_reach` ON `patterns` (`clusters`,`signature`);--> statement-breakpoint
CREATE TABLE `rates` (
	`key` text PRIMARY KEY NOT NULL,
	`count` integer NOT NULL,
	`reset_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `report_parts` (
	`bundle_id` text NOT NULL,
	`position` integer NOT NULL,
	`data` text NOT NULL,
	PRIMARY KEY(`bundle_id`, `position`),
	FOREIGN KEY (`bundle_id`) REFERENCES `bundles`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `sessions` (
	`hash` text PRIMARY KEY NOT NULL,
	`token_hash` text NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `tokens` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`hash` text NOT NULL,
	`scope` text NOT NULL,
	`customer` text,
	`cluster` text,
	`created_at` integer NOT NULL,
	`last_used_at` integer,
	`revoked_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_hash_unique` ON `tokens` (`hash`);--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_by_name` ON `tokens` (`name`) WHERE revoked_at is null;--> statement-breakpoint
CREATE TABLE `uploads` (
	`bundle_id` text NOT NULL,
	`position` integer NOT NULL,
	`blob_key` text,
	`digest` text NOT NULL,
	`size` integer NOT NULL,
	`created_at` integer NOT NULL,
	`expiry_attempts` integer DEFAULT 0 NOT NULL,
	PRIMARY KEY(`bundle_id`, `position`),
	FOREIGN KEY (`bundle_id`) REFERENCES `bundles`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `uploads_to_expire` ON `uploads` (`created_at`) WHERE blob_key is not null;--> statement-breakpoint
CREATE VIRTUAL TABLE `issue_search` USING fts5(
	terms, content = '', contentless_delete = 1, detail = none,
	tokenize = "unicode61 tokenchars '.:_/-'"
);
