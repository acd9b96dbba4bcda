//! One run: start everything, play the script under load, let the queue drain, and read the store.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{task::JoinSet, time::sleep};

use super::{
    checker::{Evidence, Stored},
    clients::{Api, Worker, World, order_scans, produce},
    plan::Plan,
    rig::{PATIENCE, Runners, Servers},
    schedule,
    usage::Usage,
};

const PRODUCERS: usize = 4;

pub struct Outcome {
    pub evidence: Evidence,
    pub usage: Usage,
}

pub async fn run(plan: Plan) -> Outcome {
    println!("{plan:?}");
    // Each connection takes three files here: the client's end, and the link's two.
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).ok();

    let started = Instant::now();
    let mut servers = Servers::start(&plan).await;
    let world = World::create(plan.clone(), servers.nodes.iter().map(|node| node.front.clone()).collect()).await;
    let mut runners = Runners::start(&plan, &servers);
    let watch = runners.watch.clone();
    let spared =
        plan.spare_first.then(|| [("server", servers.process(0).id()), ("runner", runners.all[0].process.id())]);
    let mut usage = Usage::of(spared.into_iter().flatten());

    let (mut producers, mut workers) = (JoinSet::new(), JoinSet::new());
    for index in 0..PRODUCERS {
        producers.spawn(produce(world.clone(), index, PRODUCERS));
    }
    for index in 0..plan.runners {
        producers.spawn(order_scans(world.clone(), index));
    }
    for index in 0..plan.clients {
        workers.spawn(Worker::new(&world, format!("client-{index}"), index).work());
    }
    let script = async {
        let tally = schedule::play(&world, &mut servers, &mut runners).await;
        world.script_over.cancel();
        tally
    };
    let load = async {
        producers.join_all().await;
        world.script_over.cancelled().await;
        drain(&world).await;
        world.drained.cancel();
    };
    let tally = tokio::select! {
        (tally, ..) = async { tokio::join!(script, load, workers.join_all()) } => tally,
        never = usage.watch() => match never {},
        death = watch.death() => panic!("{death}"),
        () = stall(&world) => panic!("no job has ended for {PATIENCE:?}"),
    };
    world.stragglers.close();
    world.stragglers.wait().await;
    runners.stop().await;

    let (ran, location) = (started.elapsed(), servers.abandon_store().await);
    let evidence = Evidence { stored: Stored::read(&location).await, told: std::mem::take(&mut world.history()) };
    println!("{:?}, seed {}, {:.0} s", plan.store, plan.seed, ran.as_secs_f64());
    for (fault, (times, hits)) in tally {
        println!("  {fault:?} x {times}: {hits} {}", fault.hits());
    }
    println!("{evidence}");
    Outcome { evidence, usage }
}

/// Waits until each acknowledged job has ended. One that has vanished is left to the checker.
async fn drain(world: &Arc<World>) {
    let mut api = Api::direct(world, 0);
    let mut jobs: Vec<_> = world.history().jobs.values().cloned().collect();
    jobs.sort();
    for (tenant, id) in jobs {
        while !world.history().ended.contains(&id) {
            if api.job(tenant, &id).await.is_none_or(|job| job.state.has_ended()) {
                world.history().ended.insert(id.clone());
            } else {
                sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

/// Returns once the run has stopped making progress.
async fn stall(world: &World) {
    loop {
        let before = world.history().ended.len();
        sleep(PATIENCE).await;
        if world.history().ended.len() == before {
            return;
        }
    }
}
