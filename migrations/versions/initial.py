"""The whole schema."""

import sqlalchemy as sa
from alembic import op

revision = "initial"
down_revision = None


def namespace_id(primary_key: bool = True) -> sa.Column[str]:
    owner = sa.ForeignKey("namespaces.id", ondelete="CASCADE")
    return sa.Column("namespace_id", sa.String, owner, nullable=False, primary_key=primary_key, index=not primary_key)


def upgrade() -> None:
    op.create_table("tenants", sa.Column("name", sa.String, primary_key=True))
    op.create_table(
        "api_keys",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("digest", sa.String, nullable=False, unique=True),
        sa.Column("tenant", sa.String, sa.ForeignKey("tenants.name"), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_table(
        "namespaces",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("tenant", sa.String, sa.ForeignKey("tenants.name"), nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.UniqueConstraint("tenant", "name"),
    )
    op.create_table(
        "checkpoints",
        namespace_id(),
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("report", sa.JSON),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "banks",
        namespace_id(),
        sa.Column("model", sa.String, primary_key=True),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("checkpoint_id", sa.String),
        sa.Column("layout", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(["namespace_id", "checkpoint_id"], ["checkpoints.namespace_id", "checkpoints.id"]),
    )
    op.create_table(
        "problems",
        namespace_id(),
        sa.Column("model", sa.String, primary_key=True),
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("solved_at", sa.Double, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.Index("ix_problems_age", "namespace_id", "solved_at", "size"),
    )
    op.create_table(
        "fragments",
        namespace_id(),
        sa.Column("model", sa.String, primary_key=True),
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["namespace_id", "model", "digest"], ["problems.namespace_id", "problems.model", "problems.digest"]
        ),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.String, primary_key=True),
        namespace_id(primary_key=False),
        sa.Column("tenant", sa.String, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("time_limit", sa.Double, nullable=False),
        sa.Column("idempotency_key", sa.String),
        sa.Column("fingerprint", sa.String),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("ticket", sa.String, unique=True),
        sa.Column("beats", sa.BigInteger, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("cancelling", sa.Boolean, nullable=False),
        sa.Column("progress", sa.JSON, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("ended_at", sa.Double, index=True),
        sa.UniqueConstraint("tenant", "idempotency_key"),
        sa.Index("ix_jobs_tenant", "tenant", "id"),
        sa.Index("ix_jobs_state", "state", "tenant"),
    )
    for name in ("job_requests", "job_results"):
        op.create_table(
            name,
            sa.Column("job_id", sa.String, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
            sa.Column("data", sa.LargeBinary, nullable=False),
        )
