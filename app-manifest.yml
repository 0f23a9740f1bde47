# The GitHub App that /setup registers. It adds the URLs, which depend on where goesred runs.
name: goesred
description: Stops a pull request from adding promptfoo eval tests that cannot go red.
public: false
default_events: [pull_request, merge_group, check_run, check_suite]
default_permissions:
  metadata: read
  contents: read
  merge_queues: read
  checks: write
  pull_requests: write
  statuses: write # never used: GitHub lets a ruleset pin a check only to an app that holds it
