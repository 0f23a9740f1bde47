"""Asks Node what JavaScript makes of some data."""

import json
import subprocess

from tests.support.tools import require_program


def map_in_node(function, items):
    """Applies the source text of a JavaScript function to each item. A call that throws gives None."""
    script = f"""
        const apply = {function};
        const items = JSON.parse(require('fs').readFileSync(0, 'utf8'));
        console.log(JSON.stringify(items.map((item) => {{ try {{ return apply(item); }} catch {{ return null; }} }})));
    """
    done = subprocess.run(
        [require_program("node"), "-e", script], input=json.dumps(items).encode(), capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)
