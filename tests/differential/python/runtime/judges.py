"""Scripted judges, and a LangSmith client for a mock server."""

import json
import os
import uuid
from datetime import UTC, datetime
from typing import get_args, get_origin

from deepeval.models import DeepEvalBaseLLM
from langsmith import Client
from langsmith.schemas import Example
from scripted import GOOD_ANSWER, get_scenario


def _build_reply(schema, verdict):
    reply = {}
    for name, field in schema.model_fields.items():
        if name == "verdicts":
            verdicts = ("yes", "no") if verdict == "mixed" else (verdict, verdict)
            reply[name] = [_build_reply(get_args(field.annotation)[0], item) for item in verdicts]
        elif get_origin(field.annotation) is list:
            reply[name] = ["first", "second"]
        else:
            reply[name] = {"verdict": verdict, "score": {"yes": 10, "mixed": 5, "no": 0}[verdict]}.get(name, "text")
    return reply


class _Judge(DeepEvalBaseLLM):
    def load_model(self):
        return self

    def get_model_name(self):
        return "scripted"

    def generate(self, prompt, schema):
        return json.dumps(_build_reply(schema, get_scenario()[0]))

    async def a_generate(self, prompt, schema):
        return self.generate(prompt, schema)


JUDGE = _Judge()
CLIENT = Client(api_url=os.environ["LANGSMITH_ENDPOINT"], auto_batch_tracing=False, info={})
EXAMPLES = [
    Example(
        id=uuid.uuid4(),
        dataset_id=uuid.uuid4(),
        created_at=datetime.now(UTC),
        inputs={"question": "How long?"},
        outputs={"answer": GOOD_ANSWER},
    )
]
