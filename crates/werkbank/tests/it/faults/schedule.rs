//! Which fault comes when. The seed fixes the order, the victims and the pauses; the machine decides the rest.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use rand::{Rng, rngs::StdRng, seq::SliceRandom};
use rustix::process::Signal;
use tokio::time::sleep;

use super::{
    clients::World,
    fault::Fault,
    plan::Script,
    rig::{Runners, Servers, until},
};

/// A fault can miss, as when a landing is over before the signal. It is then done again.
const MISSES: usize = 30;

/// For each fault, how often it was done and how much it hit.
pub type Tally = BTreeMap<Fault, (u64, u64)>;

pub async fn play(world: &Arc<World>, servers: &mut Servers, runners: &mut Runners) -> Tally {
    let plan = &world.plan;
    match &plan.script {
        Script::Faults(faults) => {
            let (near, far) = faults.iter().partition(|fault| fault.is_on_the_servers_side());
            let mut strikes = 0;
            let near = track(world, near, plan.dice("servers"), plan.servers(), async |fault, server| {
                strikes += 1;
                fault.strike_server(world, servers, server, format!("striker-{strikes}")).await
            });
            let far = track(world, far, plan.dice("runners"), plan.runners, async |fault, index| {
                fault.strike_runner_or_link(world, runners, index).await
            });
            let (near, far) = tokio::join!(near, far);
            near.into_iter().chain(far).collect()
        }
        Script::KillMidway => {
            let midway = (plan.jobs as f64 * plan.dice("kill").random_range(0.3..0.6)) as usize;
            // In steps, each with its own patience.
            for step in 1..=20 {
                until("jobs to end", async || (world.history().ended.len() >= midway * step / 20).then_some(())).await;
            }
            let hits = Fault::KillServer.strike_server(world, servers, 0, String::new()).await;
            assert!(hits > 0, "the kill broke off no request");
            [(Fault::KillServer, (1, hits))].into()
        }
        Script::NoFencing => {
            for route in ["heartbeat", "complete"] {
                until("stale calls", async || (*world.history().swapped.get(route)? >= 8).then_some(())).await;
            }
            Tally::new()
        }
        Script::LoseRunner => {
            runners.all[0].process.signal(Signal::KILL);
            std::future::pending().await
        }
    }
}

/// Does `faults` one after another, in shuffled rounds.
async fn track(
    world: &World,
    mut faults: Vec<Fault>,
    mut dice: StdRng,
    victims: usize,
    mut strike: impl AsyncFnMut(Fault, usize) -> u64,
) -> Tally {
    let (plan, started, mut tally) = (&world.plan, Instant::now(), Tally::new());
    while !faults.is_empty() {
        faults.shuffle(&mut dice);
        for &fault in &faults {
            if tally.len() == faults.len() && world.history().ordered >= plan.jobs && started.elapsed() >= plan.duration
            {
                return tally;
            }
            let victim = dice.random_range(usize::from(plan.spare_first)..victims);
            sleep(plan.rest.mul_f64(dice.random_range(0.5..1.5))).await;
            for misses in 0.. {
                assert!(misses < MISSES, "{fault:?} never hit anything");
                let (at, hits) = (started.elapsed().as_secs_f64(), strike(fault, victim).await);
                let ended = world.history().ended.len();
                println!("{at:7.1} s  {fault:?} {victim}: {hits} {}; {ended} jobs have ended", fault.hits());
                let (times, all_hits) = tally.entry(fault).or_default();
                (*times, *all_hits) = (*times + 1, *all_hits + hits);
                if *all_hits > 0 {
                    break;
                }
            }
        }
    }
    tally
}
