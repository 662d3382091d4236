"""Durable background work: long solves and retraining. `docs/jobs.md` has the life of a job."""
