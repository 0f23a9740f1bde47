"""The files of one generated suite, in the formats that promptfoo reads."""

import csv
import io
import json
import re

import openpyxl
import yaml

# Cells below or beside the data that add no row or column.
BLANK_CELLS = [("A12", " "), ("B14", '=IF(A14="","",A14)'), ("M2", " "), ("C13", "#N/A")]
MODULE_TEMPLATES = {
    "cjs": "// Evals\nmodule.exports = {};\n",
    "mjs": "const config = {};\nexport default config;\n",
    "ts": "const config: object = {} as const;\nexport default config satisfies object;\n",
}
# Edits that js-yaml accepts and libyaml does not, as (pattern, replacement).
YAML_VARIANTS = [
    (r"\A", "%YAML 1.3\n---\n"),
    (r"\A", "# \x1b[31m \x0c \u2028 note\n"),
    (r"(?m)^( *(?:type|description):) ", "\\1\t"),
    (r"\Z", "\t\n"),
    (r"([&*]id)(\d{3})\b", r"\1.\2"),
    (r"(?m)^( *)(query: .*)", rf"\1{'k' * 1100}: 1\n\1\2"),
    (r"\{query:", '{mark: ?a, emoji: "\\\\ud83d\\\\ude00", query:'),
]


class SuiteDirectory:
    def __init__(self, rng, path):
        self.rng, self.path, self.file_count = rng, path, 0
        path.mkdir(parents=True)

    def add(self, extension, content, stem=None):
        """Write `content`, verbatim if it is a string, else in the format of `extension`. Return its `file://` URL."""
        self.file_count += 1
        name = f"{stem or f'file{self.file_count}'}.{extension}"
        if extension == "xlsx":
            workbook = openpyxl.Workbook()
            for row in content:
                workbook.active.append(row)
            for reference, value in self.rng.sample(BLANK_CELLS, self.rng.choice([0, 0, 1, 2])):
                workbook.active[reference] = value
            workbook.save(self.path / name)
        else:
            text = content if isinstance(content, str) else self._serialize(extension, content)
            (self.path / name).write_bytes(text.encode())
        return f"file://{name}"

    def _serialize(self, extension, data):
        rng = self.rng
        if extension == "json":
            return json.dumps(data, default=str, indent=rng.choice([None, 2]))
        if extension in MODULE_TEMPLATES:
            return MODULE_TEMPLATES[extension].replace("{}", self._serialize("json", data))
        if extension == "jsonl":
            return "".join(json.dumps(item, default=str) + rng.choice(["\n", "\n\n"]) for item in data)
        bom, line_ending = rng.choice(["", "", "", "\ufeff"]), rng.choice(["\n", "\n", "\r\n"])
        if extension == "csv":
            text = io.StringIO()
            quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
            csv.writer(text, lineterminator=line_ending, quoting=quoting).writerows(data)
            return bom + text.getvalue()
        # An object that is used twice becomes an anchor and an alias.
        flow = rng.choice([False, False, None])
        text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, default_flow_style=flow, line_break=line_ending)
        return re.sub(*rng.choice(YAML_VARIANTS), text) if rng.random() < 0.3 else text


class _Dumper(yaml.CSafeDumper):
    pass


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)
