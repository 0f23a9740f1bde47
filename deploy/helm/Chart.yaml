apiVersion: v2
name: goesred
description: Stops a pull request from adding promptfoo eval tests that cannot go red.
type: application
version: 0.2.0
appVersion: "0.2.0"
