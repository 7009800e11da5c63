"""Prometheus metrics. No label holds an id or any text of a person's."""

from prometheus_client import Counter, Gauge, Histogram

STAGE_SECONDS = Histogram(
    "emorag_stage_seconds",
    "Time in each stage of a turn",
    ["stage"],
    buckets=(0.005, 0.02, 0.05, 0.1, 0.25, 1, 2.5, 5, 10, 30, 120),
)
QUEUE_DEPTH = Gauge("emorag_queue_depth", "Work waiting or under way in this process", ["queue"])
TOKENS = Counter("emorag_tokens", "Tokens of prompts and answers", ["work"])
ERRORS = Counter("emorag_errors", "Failures that people were told of", ["kind"])
