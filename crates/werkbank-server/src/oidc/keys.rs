//! The provider's signing keys: cached, refreshed on a timer and for an unknown key id, and kept while it is down.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::RwLock;

use super::{
    jwt::{Key, Signed},
    provider::Provider,
    provider_down, refused,
};
use crate::error::Reply;

/// How long a key that the provider has withdrawn stays trusted.
const MAX_AGE: Duration = Duration::from_secs(300);

/// The least time between two fetches that tokens cause, since anyone can send an unknown key id.
const MIN_GAP: Duration = Duration::from_secs(5);

pub(super) struct Keys {
    provider: Arc<Provider>,
    known: RwLock<Vec<Arc<Key>>>,
    /// Held during a fetch. Tokens whose key is known never wait for it.
    fetches: tokio::sync::Mutex<Fetches>,
}

#[derive(Default)]
struct Fetches {
    last_for_a_token: Option<Instant>,
    failing: bool,
}

impl Keys {
    pub(crate) fn start(provider: Arc<Provider>) -> Arc<Self> {
        let keys = Arc::new(Self { provider, known: RwLock::default(), fetches: tokio::sync::Mutex::default() });
        tokio::spawn(keep_fresh(Arc::downgrade(&keys)));
        keys
    }

    /// The keys that may have signed `token`: at least one.
    pub(crate) async fn for_token(self: &Arc<Self>, token: &Signed<'_>) -> Reply<Vec<Arc<Key>>> {
        let candidates = || {
            let keys: Vec<_> = self.known.read().iter().filter(|key| token.may_be_from(key)).cloned().collect();
            Some(keys).filter(|keys| !keys.is_empty())
        };
        if let Some(keys) = candidates() {
            return Ok(keys);
        }
        // The fetch that is under way may bring the key, and then the allowance is saved for a real rotation.
        drop(self.fetches.lock().await);
        if let Some(keys) = candidates() {
            return Ok(keys);
        }
        // On a task of its own, so that a caller who hangs up cannot cut a fetch short.
        let failing = tokio::spawn(self.clone().fetch_for_a_token()).await.unwrap_or(true);
        candidates()
            .ok_or_else(|| if failing { provider_down() } else { refused("the provider has no such signing key") })
    }

    /// Returns whether the provider is down, as far as is known.
    async fn fetch_for_a_token(self: Arc<Self>) -> bool {
        let mut fetches = self.fetches.lock().await;
        if fetches.last_for_a_token.is_none_or(|last| last.elapsed() >= MIN_GAP) {
            self.fetch(&mut fetches).await;
            fetches.last_for_a_token = Some(Instant::now());
        }
        fetches.failing
    }

    async fn fetch(&self, fetches: &mut Fetches) {
        let fetched = self.provider.keys().await;
        match &fetched {
            Ok(keys) => *self.known.write() = keys.iter().filter_map(Key::parse).map(Arc::new).collect(),
            Err(_) if fetches.failing => {}
            Err(cause) => tracing::warn!(%cause, "could not fetch the OpenID provider's keys; known ones still work"),
        }
        fetches.failing = fetched.is_err();
    }
}

async fn keep_fresh(keys: Weak<Keys>) {
    while let Some(keys) = keys.upgrade() {
        let mut fetches = keys.fetches.lock().await;
        keys.fetch(&mut fetches).await;
        let pause = if fetches.failing { MIN_GAP } else { MAX_AGE };
        drop(fetches);
        drop(keys);
        tokio::time::sleep(pause).await;
    }
}
