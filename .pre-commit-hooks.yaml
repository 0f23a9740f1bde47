- id: goesred
  name: goesred
  description: Stops a commit from adding promptfoo eval tests that cannot go red.
  language: python
  language_version: python3.15 # pre-commit itself may run on an older Python
  entry: goesred
  args: [--base, origin/HEAD]
  # A suite can reference any file, and pre-commit never passes deleted files to a hook.
  always_run: true
  pass_filenames: false
