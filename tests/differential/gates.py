"""Compares traced gates with what bash, make and npm do when a stub `promptfoo` exits with 100.

python -m tests.differential.gates [COUNT [FIRST_SEED]]
"""

import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.suites import CONFIG
from tests.support.tools import SEARCH_PATH
from tests.support.workflows import create_files, get_gates

STUB = '#!/bin/sh\necho executed >> "$STUB_LOG"\necho output\nexit "$STUB_EXIT_CODE"\n'
# `@` is the code that contains the eval, and `#` another command.
POSIX_FORMS = [
    "@ || #", "# || @", "@ && #", "# && @", "@ && # || #", "@ | cat", "@ 2>&1 | tee log", "echo a | @", "@; #", "#; @",
    "@; #; #", "{ @; }", "( @ )", "{ @; } > log", "x=$( @ )", "echo $( @ )", "export x=$( @ )", "! { @; }",
    "f() { @; }; f", "f() { @; }; f || #", "f() { #; @; #; }; if f; then #; fi", "g() { @ || return 0; }; g",
    "g() { @; return; }; g; #", "if @; then #; else #; fi", "if ! { @; }; then #; fi", "if #; then @; fi",
    "if #; then #; elif @; then #; else #; fi", "for i in 1 2; do #; @; done", "for i in 1 2; do @ && break; done",
    "for i in 1 2; do @ || continue; #; done", "for i in 1 2 3; do @ && exit 0; done; exit 1",
    "n=0; until @; do n=$((n + 1)); [ $n -lt 2 ] || #; [ $n -lt 3 ] || break; done", "while @; do break; done",
    "@ || c=$?; #", "c=0; @ || c=$?; #; #", "set +e; @; c=$?; #; #", "set +e; @; set -e; #", "set -e; @; #",
    "@ || touch failed; test ! -f failed", "set +e; @; echo $? > code; exit $(cat code)", "@ || [ $? -eq 100 ]",
    "@ || c=$?; case ${c:-0} in 0|100) #;; *) #;; esac", "@ || c=$((c + 1)); exit ${c:-0}",
    "{ @; } & wait", "{ @; } & p=$!; #; wait $p", "trap '#' EXIT; @", "trap 'exit ${c:-0}' EXIT; @ || c=3",
]  # fmt: skip
BASH_FORMS = [
    *POSIX_FORMS, "set -o pipefail; @ | cat", "@ | cat; exit ${PIPESTATUS[0]}", "@ | cat; c=${PIPESTATUS[0]}; #",
    "h() { local x=$( @ ); }; h", "h() { local c; @ || c=1; }; h; #", "@ || c=$?; [[ ${c:-0} == 0 ]]",
    "@ || c=$?; if (( c > 0 )); then #; fi", "trap '#' ERR; @; #", "a=(); @ || a+=(x); exit ${#a[@]}",
    "for ((k = 0; k < 2; k++)); do @; done", "cat <( @ ); #",
]  # fmt: skip
COMMANDS = [
    "true", "true", "echo a", "echo a", ":", "false", "exit 0", "exit 1", "set +e", "set -e", "c=$?", "exit ${c:-0}",
    "exit $?", 'test -z "$c"', '[ "${c:-0}" -eq 0 ]', '[ "${c:-0}" -ne 100 ]', "test $? = 0",
]  # fmt: skip


def generate_script(generator, command, forms):
    """Return one line of shell code around `command`."""
    for _ in range(generator.choice([0, 1, 1, 2, 2, 3])):
        form = generator.choice(forms).replace("${#a[@]}", "\0")
        while "#" in form:
            form = form.replace("#", generator.choice(COMMANDS), 1)
        # A subshell keeps functions from redefining themselves, and loops from sharing a counter.
        inner = f"( {command} )" if "() {" in command or "until" in command or "((k" in command else command
        command = form.replace("@", inner).replace("\0", "${#a[@]}")
    return command


def wrap_in_script_file(generator, command, files):
    path = f"script{len(files)}.sh"
    shebang, forms = generator.choice([("bash", BASH_FORMS), ("bash -e", BASH_FORMS), ("sh", POSIX_FORMS)])
    options = generator.choice(["", "", "set -e\n"])
    files[path] = f"#!/bin/{shebang}\n{options}{generate_script(generator, command, forms)}\n"
    return generator.choice(
        [f"./{path}", f"bash {path}", f"exec ./{path}", f". ./{path}" if shebang == "sh" else f"./{path}"]
    )


def wrap_in_makefile(generator, command, files):
    path = f"rules{len(files)}.mk"
    recipe = generate_script(generator, command, POSIX_FORMS).replace("$", "$$")
    header = generator.choice(
        ["", "", "", ".ONESHELL:", ".IGNORE:", "SHELL := /bin/bash\n.SHELLFLAGS := -eo pipefail -c"]
    )
    prefix, last_line = generator.choice(["", "", "@", "-", "@-"]), generator.choice(["", "\techo a\n", "\t-false\n"])
    files[path] = (
        f"{header}\nRUN = {recipe.replace('#', r'\#')}\nall: evals\n\t@echo a\nevals:\n\t{prefix}$(RUN)\n{last_line}"
    )
    return f"make -f {path} {generator.choice(['', 'all', 'evals', '-k', '-i', '-s evals'])}"


def wrap_in_package_script(generator, command, files):
    scripts = files.setdefault("package.json", {"scripts": {}})["scripts"]
    name = f"script{len(scripts)}"
    scripts[generator.choice(["", "", "pre", "post"]) + name] = generate_script(generator, command, POSIX_FORMS)
    scripts.setdefault(name, "echo a")
    return f"npm run {name}"


def generate_repository(seed):
    """Return the files, the step's script, and the command line with which GitHub runs that."""
    generator, files, command = random.Random(seed), {}, "promptfoo eval"
    wrappers = [wrap_in_script_file, wrap_in_makefile, wrap_in_package_script]
    for wrap in generator.choices(wrappers, [6, 5, 1], k=generator.choice([0, 0, 1, 1, 2])):
        command = wrap(generator, command, files)
    shell, flags = generator.choice(
        [(None, ["bash", "-e"]), ("bash", ["bash", "-eo", "pipefail"]), ("sh", ["sh", "-e"])]
    )
    script = generate_script(generator, command, POSIX_FORMS if shell == "sh" else BASH_FORMS)
    return create_files({"run": script, **({"shell": shell} if shell else {})}, files=files), script, flags


def execute_step(files, script, flags, stub_exit_code):
    """Return whether the step fails, and whether it executes the stub."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for path, text in {**files, "bin/promptfoo": STUB, "step.sh": script}.items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_text(text)
            (directory / path).chmod(0o755)
        environment = {
            "PATH": f"{directory / 'bin'}{os.pathsep}{SEARCH_PATH}",
            "HOME": name,
            "npm_config_update_notifier": "false",
            "STUB_LOG": str(directory / "stub.log"),
            "STUB_EXIT_CODE": str(stub_exit_code),
        }
        process = subprocess.run(
            [*flags, "step.sh"],
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        return process.returncode != 0, (directory / "stub.log").exists()


def compare_gates(seeds):
    """Return the count of each (traced, observed) pair, and a description of each pair that disagrees."""
    counts, mismatches = Counter(), []
    for seed in seeds:
        files, script, flags = generate_repository(seed)
        always_fails, is_executed = execute_step(files, script, flags, 0)
        if always_fails:
            continue
        observed = "not-run" if not is_executed else "gated" if execute_step(files, script, flags, 100)[0] else "open"
        traced = get_gates(files)[CONFIG].state
        counts[traced, observed] += 1
        if traced not in (observed, "unknown"):
            sources = {path: text for path, text in files.items() if path.startswith(("script", "rules", "package"))}
            mismatches.append(f"seed {seed}: traced {traced}, observed {observed}: {flags} {script!r} {sources}")
    return counts, mismatches


def main():
    count, first_seed = (int(text) for text in [*sys.argv[1:], *["1000", "0"][len(sys.argv) - 1 :]])
    counts, mismatches = compare_gates(range(first_seed, first_seed + count))
    print(
        *mismatches,
        *(f"{total:6} traced {traced}, observed {observed}" for (traced, observed), total in sorted(counts.items())),
        sep="\n",
    )
    return bool(mismatches)


if __name__ == "__main__":
    sys.exit(main())
