-- Replacements of jobs, in the order of their commits. A job's last one, if it has any, overrules its row in `jobs`.
CREATE TABLE job_changes (
    number INTEGER PRIMARY KEY,
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL,
    lane TEXT,
    due_at INTEGER,
    lease_key TEXT,
    version INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;

-- A row that is overruled may still name a lease key that has passed to another job.
DROP INDEX jobs_by_lease;
CREATE INDEX jobs_by_lease ON jobs (lease_key) WHERE lease_key IS NOT NULL;
