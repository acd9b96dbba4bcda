//! Sockets that can take a whole fleet of runners at once.

use std::{io, net::SocketAddr};

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket, lookup_host};

/// Every runner reconnects at the same moment after a restart. The kernel lowers this to its own limit.
const BACKLOG: u32 = 65_535;

pub(crate) async fn bind(address: &str) -> Result<TcpListener> {
    let resolved = lookup_host(address).await.ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    let resolved = resolved
        .with_context(|| format!("cannot listen on {address:?}: give a host and a port, as in 127.0.0.1:8470"))?;
    open(resolved).map_err(|error| anyhow::anyhow!("cannot listen on {address}: {error}; choose another with --listen"))
}

fn open(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Each long poll holds a file descriptor, and the usual soft limit is 1,024.
pub(crate) fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(1 << 20);
    if limit.current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit })
    {
        tracing::debug!(%error, "could not raise the limit on open files");
    }
}
