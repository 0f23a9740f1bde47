name: goesred
description: Fails when a change adds promptfoo eval tests that cannot go red. Calls no model and needs no token.
branding: {icon: alert-circle, color: red}

inputs:
  base:
    description: The ref to compare with. The default is the pull request's or merge group's base, else the default branch.
    default: >-
      ${{ github.event.merge_group.base_sha
      || format('origin/{0}', github.base_ref || github.event.repository.default_branch) }}
  path:
    description: The checked-out repository, or a directory or config in it.
    default: .
  fail-on:
    description: The lowest severity at which a new finding fails the step (error, warning or info). The default is the policy's.
    default: ""

runs:
  using: composite
  steps:
    # `update-environment: false` keeps the job's own Python, but also leaves LD_LIBRARY_PATH unset. Self-hosted runners
    # and container jobs need that variable to load libpython, so each step below sets it.
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false

    - name: Install goesred
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        cd "$GITHUB_ACTION_PATH"
        "$PYTHON" -m venv "$RUNNER_TEMP/goesred-uv"
        "$RUNNER_TEMP/goesred-uv/bin/pip" install --quiet --disable-pip-version-check uv==0.14.1
        export UV_PROJECT_ENVIRONMENT="$RUNNER_TEMP/goesred"
        "$RUNNER_TEMP/goesred-uv/bin/uv" sync --quiet --frozen --no-dev --no-editable --python "$PYTHON"

    - name: Review the change
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BASE: ${{ inputs.base }}
        TARGET: ${{ inputs.path }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        # In a container job another user owns the workspace, and git rejects it unless it is a safe.directory.
        index=${GIT_CONFIG_COUNT:-0}
        export GIT_CONFIG_COUNT=$((index + 1)) "GIT_CONFIG_KEY_$index=safe.directory" "GIT_CONFIG_VALUE_$index=*"
        run_goesred() { "$RUNNER_TEMP/goesred/bin/goesred" "--base=$BASE" ${FAIL_ON:+"--fail-on=$FAIL_ON"} "$@" -- "$TARGET"; }
        run_goesred --format markdown >> "$GITHUB_STEP_SUMMARY" 2> /dev/null || true # the next line sets the exit code
        run_goesred
