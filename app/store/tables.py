"""The schema. Times are seconds since the epoch. All that a namespace owns is deleted with its row."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    UniqueConstraint,
)

metadata = MetaData()


def namespace_id(primary_key: bool = True) -> Column[str]:
    owner = ForeignKey("namespaces.id", ondelete="CASCADE")
    return Column("namespace_id", String, owner, nullable=False, primary_key=primary_key, index=not primary_key)


tenants = Table("tenants", metadata, Column("name", String, primary_key=True))

keys = Table(
    "api_keys",
    metadata,
    Column("id", String, primary_key=True),
    Column("digest", String, nullable=False, unique=True),
    Column("tenant", String, ForeignKey("tenants.name"), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

# A name that is erased and used again gets a new id, so that work begun before the erasure has nowhere to write.
namespaces = Table(
    "namespaces",
    metadata,
    Column("id", String, primary_key=True),
    Column("tenant", String, ForeignKey("tenants.name"), nullable=False),
    Column("name", String, nullable=False),
    UniqueConstraint("tenant", "name"),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    namespace_id(),
    Column("id", String, primary_key=True),  # `Checkpoint.id`
    Column("model", String, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("report", JSON),
    Column("data", LargeBinary, nullable=False),
)

banks = Table(
    "banks",
    metadata,
    namespace_id(),
    Column("model", String, primary_key=True),
    Column("version", BigInteger, nullable=False),  # rises with every change to the row or its fragments
    Column("checkpoint_id", String),  # the active one; null for the shipped one
    Column("layout", LargeBinary, nullable=False),
    ForeignKeyConstraint(["namespace_id", "checkpoint_id"], checkpoints.primary_key.columns.values()),
)

problems = Table(
    "problems",
    metadata,
    namespace_id(),
    Column("model", String, primary_key=True),
    Column("digest", String, primary_key=True),
    Column("solved_at", Double, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("ix_problems_age", "namespace_id", "solved_at", "size"),
)

fragments = Table(
    "fragments",
    metadata,
    namespace_id(),
    Column("model", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("digest", String, nullable=False),
    Column("data", LargeBinary, nullable=False),
    ForeignKeyConstraint(["namespace_id", "model", "digest"], problems.primary_key.columns.values()),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    namespace_id(primary_key=False),
    Column("tenant", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("time_limit", Double, nullable=False),
    Column("idempotency_key", String),
    Column("fingerprint", String),  # of the request that used that key
    Column("state", String, nullable=False, default="queued"),
    Column("turn", Integer, nullable=False),  # among its tenant's jobs that have not ended
    Column("ticket", String, unique=True),  # null once it has ended
    Column("beats", BigInteger, nullable=False, default=0),  # rises while a worker is at it
    Column("failures", Integer, nullable=False, default=0),
    Column("cancelling", Boolean, nullable=False, default=False),
    Column("progress", JSON, nullable=False, default={}),
    Column("error", String),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("ended_at", Double, index=True),
    UniqueConstraint("tenant", "idempotency_key"),
    Index("ix_jobs_tenant", "tenant", "id"),
    Index("ix_jobs_state", "state", "tenant"),
)

# Apart from the job's row, which is written twice a second. The request is deleted when the job ends.
job_requests, job_results = (
    Table(
        name,
        metadata,
        Column("job_id", String, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        Column("data", LargeBinary, nullable=False),
    )
    for name in ("job_requests", "job_results")
)
