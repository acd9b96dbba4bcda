//! Finds the target that a person named.

use anyhow::{Context, Result};
use compliance_core::models::{NewTarget, Target};
use werkbank_client::Client;

/// By name, by id, or by a path to the directory that it is named after.
pub(crate) async fn find(client: &Client, name: &str) -> Result<Option<Target>> {
    if let Some(target) = client.target_named(name).await? {
        return Ok(Some(target));
    }
    if let Ok(id) = name.parse() {
        match client.target(&id).await {
            Err(error) if error.status() == Some(404) => {}
            target => return Ok(Some(target?)),
        }
    }
    match std::fs::canonicalize(name) {
        Ok(path) => Ok(client.target_named(&path.to_string_lossy()).await?),
        Err(_) => Ok(None),
    }
}

pub(crate) async fn require(client: &Client, name: &str) -> Result<Target> {
    find(client, name).await?.with_context(|| format!("there is no target {name:?}: see `werkbank targets list`"))
}

/// Another command may create it at the same moment.
pub(crate) async fn create(client: &Client, name: &str) -> Result<Target> {
    match client.create_target(&NewTarget::new(name)).await {
        Err(error) if error.status() == Some(409) => Ok(client.target_named(name).await?.ok_or(error)?),
        target => Ok(target?),
    }
}
