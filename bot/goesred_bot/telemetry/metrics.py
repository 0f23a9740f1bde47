"""The metrics of `/metrics`. Label values are constants and numeric ids."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
_DURATION_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)

WEBHOOKS = Counter("goesred_webhooks", "Deliveries, by response status.", ["status"], registry=REGISTRY)
JOBS = Counter("goesred_jobs", "Job attempts, by outcome.", ["kind", "outcome"], registry=REGISTRY)
QUEUE_JOBS = Gauge("goesred_queue_jobs", "Unfinished jobs in the shared queue.", ["state"], registry=REGISTRY)
QUEUE_AGE = Gauge("goesred_queue_age_seconds", "Age of the oldest waiting or running job.", registry=REGISTRY)
DATABASE_UP = Gauge("goesred_database_up", "Whether the database accepted a write at this scrape.", registry=REGISTRY)
CHECKS = Counter("goesred_checks", "Completed checks, by conclusion.", ["conclusion"], registry=REGISTRY)
UNFINISHED_REVIEWS = Counter(
    "goesred_unfinished_reviews", "Checks that report that the review could not finish.", registry=REGISTRY
)
TIME_TO_CHECK = Histogram(
    "goesred_time_to_check_seconds",
    "From the delivery to its completed check.",
    buckets=_DURATION_BUCKETS,
    registry=REGISTRY,
)
ANALYSIS_DURATION = Histogram(
    "goesred_analysis_seconds",
    "Time in an analysis process, reads included.",
    buckets=_DURATION_BUCKETS,
    registry=REGISTRY,
)
GITHUB_REQUESTS = Counter("goesred_github_requests", "Requests to GitHub.", ["method", "status"], registry=REGISTRY)
QUOTA_REMAINING = Gauge(
    "goesred_github_quota_remaining",
    "Requests remaining in this rate limit window.",
    ["installation", "resource"],
    registry=REGISTRY,
)
DROPPED_CONNECTIONS = Counter(
    "goesred_dropped_connections", "Incoming connections closed at a limit.", ["limit"], registry=REGISTRY
)
