//! How fast jobs are leased and completed, and how soon a new one starts.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use compliance_core::models::werkbank::{Batch, BatchAnswer};
use futures_util::future::try_join_all;
use serde::de::IgnoredAny;

use crate::{
    http::Connection,
    peers::Peers,
    report::{Runs, alone, beside, runs},
    server::{COMPLETE, Customer, LEASE, Lease, Server},
};

/// The same as in `peers/measure.mjs`.
const JOBS: usize = 10_000;
const CLIENTS: usize = 64;

/// A run is this many rounds of [`JOBS`] on one store, so that it pays for the work that SQLite's store puts off.
const ROUNDS: usize = 3;

/// Four runners with 125 slots each hold as many jobs as batched graphile-worker's local queue.
const BATCH_CLIENTS: usize = 4;
const BATCH: usize = 125;

const DONE: &str = r#"{"status":"succeeded"}"#;

/// Leases and completes `slots` jobs, singly or through the batch routes.
async fn cycle(runner: &mut Connection, id: usize, slots: usize) -> Result<()> {
    let ask = format!(r#"{{"runner_id":"runner-{id}","max_jobs":{slots}}}"#);
    if slots == 1 {
        let lease: Lease = runner.post(LEASE, ask).await?.context("the queue ran dry")?;
        return runner.post::<IgnoredAny>(COMPLETE, lease.request(DONE)).await.map(drop);
    }
    let leases: Batch<Lease> = runner.post(&format!("{LEASE}/batch"), ask).await?.context("no answer")?;
    let results: Vec<String> = leases.items.iter().map(|lease| lease.request(DONE)).collect();
    let body = format!(r#"{{"items":[{}]}}"#, results.join(","));
    let answers: Batch<BatchAnswer<IgnoredAny>> =
        runner.post(&format!("{COMPLETE}/batch"), body).await?.context("no answer")?;
    ensure!(answers.items.iter().filter(|answer| answer.status == 200).count() == slots, "a batch came short");
    Ok(())
}

/// Works off [`JOBS`] jobs, and returns the seconds taken.
async fn drain(server: &Server, clients: usize, slots: usize) -> Result<f64> {
    let mut runners = try_join_all((0..clients).map(|_| server.runner())).await?;
    let (left, started) = (&Cell::new(JOBS), Instant::now());
    try_join_all(runners.iter_mut().enumerate().map(async |(id, runner)| {
        while left.get() > 0 {
            left.set(left.get() - slots);
            cycle(runner, id, slots).await?;
        }
        anyhow::Ok(())
    }))
    .await?;
    Ok(started.elapsed().as_secs_f64())
}

/// Jobs a second in one run. Before each round, and off the clock, `refill` enqueues that round's jobs.
async fn rate(server: &Server, mut refill: Option<&mut Customer>, clients: usize, slots: usize) -> Result<f64> {
    let mut secs = 0.0;
    for _ in 0..ROUNDS {
        if let Some(customer) = &mut refill {
            customer.enqueue(JOBS, &[]).await?;
        }
        secs += drain(server, clients, slots).await?;
    }
    Ok((ROUNDS * JOBS) as f64 / secs)
}

async fn drain_fresh(store: Option<String>, clients: usize, slots: usize) -> Result<f64> {
    let server = Server::start(store)?;
    rate(&server, Some(&mut server.customer("acme").await?), clients, slots).await
}

pub async fn throughput(peers: &Peers) -> Result<()> {
    let [mut single, mut batched, mut mongo, mut graphile, mut graphile_batched, mut boss, mut plain] =
        <[Runs; 7]>::default();
    for _ in 0..runs() {
        single.push(drain_fresh(None, CLIENTS, 1).await?);
        batched.push(drain_fresh(None, BATCH_CLIENTS, BATCH).await?);
        mongo.push(drain_fresh(peers.fresh_mongo(), CLIENTS, 1).await?);
        graphile.push(peers.measure("graphile")?);
        graphile_batched.push(peers.measure("graphile-batched")?);
        boss.push(peers.measure("pg-boss")?);
        plain.push(peers.measure("find-and-modify")?);
    }
    beside("Lease + complete, SQLite, jobs/s", &single, "graphile-worker", &graphile);
    beside("The same", &single, "pg-boss", &boss);
    beside("Through the batch routes, jobs/s", &batched, "graphile-worker, batched", &graphile_batched);
    beside("Lease + complete, MongoDB, jobs/s", &mongo, "`findAndModify` per lease", &plain);
    Ok(())
}

pub async fn latency(peers: &Peers) -> Result<()> {
    let [mut ours, mut theirs] = <[Runs; 2]>::default();
    for _ in 0..runs() {
        let server = Server::start(None)?;
        let (mut customer, mut runner, mut waits) =
            (server.customer("acme").await?, server.runner().await?, Runs::default());
        let job = customer.job(&[]).to_string();
        for _ in 0..200 {
            let poll = async {
                let lease = runner.post::<Lease>(LEASE, r#"{"runner_id":"r","wait_secs":30}"#).await?;
                anyhow::Ok((lease.context("no job")?, Instant::now()))
            };
            let enqueue = async {
                tokio::time::sleep(Duration::from_millis(10)).await;
                let sent = Instant::now();
                customer.api.post::<IgnoredAny>("/api/v1/jobs", job.clone()).await.map(|_| sent)
            };
            let ((lease, started), sent) = tokio::try_join!(poll, enqueue)?;
            waits.push((started - sent).as_secs_f64() * 1e3);
            runner.post::<IgnoredAny>(COMPLETE, lease.request(DONE)).await?;
        }
        ours.push(waits.median());
        theirs.push(peers.measure("graphile-latency")?);
    }
    beside("Enqueue to start, median ms (less is better)", &ours, "graphile-worker", &theirs);
    Ok(())
}

/// The rate with a million jobs queued, in three shapes, beside the rate with 10,000.
pub async fn scale() -> Result<()> {
    const MILLION: usize = 1_000_000;
    for (shape, tenants, foreign) in [
        ("1,000,000 queued", 1, 0),
        ("99% of them for other runners", 1, MILLION - JOBS),
        ("Spread over 1,000 tenants", 1_000, 0),
    ] {
        let server = Server::start(None)?;
        let (filling, mut refill) = (Instant::now(), None);
        for tenant in 0..tenants {
            let mut customer = server.customer(&format!("tenant-{tenant}")).await?;
            customer.enqueue(foreign, &["elsewhere"]).await?;
            if foreign > 0 {
                refill = Some(customer);
            } else {
                customer.enqueue(MILLION / tenants, &[]).await?;
            }
        }
        let [mut filled, mut large, mut small] = <[Runs; 3]>::default();
        filled.push(MILLION as f64 / filling.elapsed().as_secs_f64());
        for _ in 0..runs() {
            large.push(rate(&server, refill.as_mut(), CLIENTS, 1).await?);
            small.push(drain_fresh(None, CLIENTS, 1).await?);
        }
        if tenants == 1 && foreign == 0 {
            alone("Enqueue in batches of 1,000, jobs/s (one run)", &filled);
        }
        beside(&format!("{shape}, jobs/s"), &large, "10,000 queued", &small);
    }
    Ok(())
}
