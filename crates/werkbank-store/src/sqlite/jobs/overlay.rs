//! The journal in memory: the jobs whose rows in the table are out of date.

use std::sync::Arc;

use compliance_core::{JobId, TenantId};
use foldhash::HashMap;
use parking_lot::RwLock;

use super::lanes::Front;
use crate::{JobKey, JobRow};

/// The overlay as of the last commit. The writer holds the lock from before a commit until it has published it, and a
/// reader while it takes the overlay and its snapshot of the database. So nobody sees half a commit.
pub(in crate::sqlite) type Published = Arc<RwLock<Arc<Overlay>>>;

/// None of its jobs is in a lane: a job that joins one goes into the table at once. Readers share it. If one holds
/// it during a commit, the writer copies it, less the jobs of the tenants that the commit leaves alone.
#[derive(Clone, Default)]
pub(in crate::sqlite) struct Overlay {
    tenants: HashMap<TenantId, Arc<HashMap<JobId, Arc<JobRow>>>>,
    /// Which of these jobs holds a lease key.
    leases: HashMap<Arc<str>, JobKey>,
    /// By encoded lane. Dropping one is always safe.
    pub(super) fronts: HashMap<Arc<str>, Front>,
}

impl Overlay {
    pub(super) fn get(&self, tenant: &str, id: &str) -> Option<&Arc<JobRow>> {
        self.tenants.get(tenant)?.get(id)
    }

    pub(super) fn job(&self, key: &JobKey) -> Option<&Arc<JobRow>> {
        self.get(key.tenant.as_str(), key.id.as_str())
    }

    pub(super) fn holder_of(&self, lease_key: &str) -> Option<&Arc<JobRow>> {
        self.job(self.leases.get(lease_key)?)
    }

    pub(super) fn jobs(&self) -> impl Iterator<Item = &Arc<JobRow>> {
        self.tenants.values().flat_map(|jobs| jobs.values())
    }

    pub(super) fn jobs_of(&self, tenant: &TenantId) -> impl Iterator<Item = &Arc<JobRow>> {
        self.tenants.get(tenant).into_iter().flat_map(|jobs| jobs.values())
    }

    pub(super) fn front(&self, lane: &str) -> &Front {
        self.fronts.get(lane).unwrap_or(Front::UNKNOWN)
    }

    /// `None` if the job's row in the table is current.
    pub(super) fn set(&mut self, key: &JobKey, row: Option<Arc<JobRow>>) {
        let jobs = Arc::make_mut(self.tenants.entry(key.tenant.clone()).or_default());
        let lease = row.as_ref().and_then(|row| row.lease_key.as_deref()).map(Arc::from);
        let old = match row {
            Some(row) => jobs.insert(key.id.clone(), row),
            None => jobs.remove(&key.id),
        };
        if jobs.is_empty() {
            self.tenants.remove(&key.tenant);
        }
        // The key may have passed to a job that was set before this one.
        if let Some(freed) = old.as_ref().and_then(|old| old.lease_key.as_deref())
            && self.leases.get(freed) == Some(key)
        {
            self.leases.remove(freed);
        }
        self.leases.extend(lease.map(|lease| (lease, key.clone())));
    }
}
