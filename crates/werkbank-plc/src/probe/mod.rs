//! Finds out by running a program what a Modbus client can make it do.
//!
//! The search runs in memory. Each lead is then cut down to a short recipe and confirmed over a real connection.

mod confirm;
mod dependencies;
mod recipe;
mod report;
mod search;
mod states;
mod timeline;
mod trial;

use std::{
    collections::{BTreeMap, HashMap},
    io,
    sync::atomic::{AtomicBool, Ordering},
};

use compliance_core::{fingerprint::Fingerprint, models::DastFinding};

use self::{
    dependencies::Dependencies,
    states::{Handle, State},
    timeline::Timeline,
};
use crate::{
    limits,
    machine::{Fault, Machine},
    modbus::map::{Entries, Table},
    program::{Cell, Point, Program},
    project::Project,
    rules::flow::Analysis,
};

pub(crate) struct Probed {
    pub findings: Vec<(DastFinding, Fingerprint)>,
    /// A fault that the program runs into by itself, and that no finding accounts for.
    pub own_fault: Option<Fault>,
    /// If the budget ran out, how far the probe had got.
    pub cut_short: Option<String>,
}

struct Probe<'p> {
    program: &'p Program,
    points: HashMap<Cell, &'p Point>,
    dependencies: Dependencies,
    timeline: Timeline,
    handles: Vec<Handle<'p>>,
    analysis: &'p Analysis,
    /// In steps, not in time, so that the findings are the same on every machine. Each stage has this much.
    budget: u64,
    cancel: &'p AtomicBool,
}

pub(crate) fn budget(project: &Project, program: &Program) -> u64 {
    let lines = program.pous.iter().filter(|pou| pou.live && !pou.span.in_library()).map(|pou| {
        let source = &project.file(pou.span).source;
        (source.row(pou.span.end) - source.row(pou.span.start)) as u64
    });
    (limits::PROBE_STEPS / 500 * lines.sum::<u64>()).clamp(limits::PROBE_STEPS, limits::PROBE_STEPS_AT_MOST)
}

pub(crate) fn probe(
    project: &Project,
    program: &Program,
    analysis: &Analysis,
    budget: u64,
    cancel: &AtomicBool,
) -> io::Result<Probed> {
    let probe = Probe::new(program, analysis, budget, cancel);
    let mut states = states::states(&probe.handles, &probe.dependencies, &analysis.culprits);
    let mut machine = Machine::new(program);
    let (base, own_fault) = probe.running_state(&mut machine, &states);
    let Some(base) = base else { return Ok(Probed { findings: Vec::new(), own_fault, cut_short: None }) };
    states[1..].iter_mut().for_each(|state| probe.calm(&mut machine, &base, state));
    let (leads, searched) = search::search(&probe, &base, &states);
    let mut cut_short =
        (searched < states.len()).then(|| format!("it searched {searched} of {} input states", states.len()));

    let proofs = confirm::with_client(&probe, async |client| {
        let mut proofs = Vec::new();
        for (done, leads) in leads.values().enumerate() {
            if !probe.goes_on(client.plc.borrow().machine.steps) {
                cut_short.get_or_insert_with(|| format!("it confirmed only the first {done} of its leads"));
                break;
            }

            for lead in leads {
                let essentials = probe.essentials(&mut machine, lead, &base, &states[lead.state]);
                let state: BTreeMap<Cell, i64> = base.iter().copied().chain(essentials).collect();
                if let Some(proof) = client.confirm(lead, state.into_iter().collect()).await? {
                    proofs.push(proof);
                    break;
                }
            }
        }
        Ok(proofs)
    })?;
    Ok(Probed {
        findings: proofs.iter().map(|proof| report::finding(project, &probe, proof)).collect(),
        own_fault: own_fault.filter(|fault| !proofs.iter().any(|proof| proof.after == Err(*fault))),
        cut_short,
    })
}

impl<'p> Probe<'p> {
    fn new(program: &'p Program, analysis: &'p Analysis, budget: u64, cancel: &'p AtomicBool) -> Self {
        let dependencies = Dependencies::new(program);
        Self {
            program,
            points: program.points.values().map(|point| (point.cell, point)).collect(),
            timeline: Timeline::new(program, &dependencies),
            handles: states::handles(program, &dependencies),
            dependencies,
            analysis,
            budget,
            cancel,
        }
    }

    fn goes_on(&self, steps: u64) -> bool {
        steps < self.budget && !self.cancel.load(Ordering::Relaxed)
    }

    /// For a variable that is written or watched, all of which Modbus reaches.
    fn entries(&self, cell: Cell) -> (&Point, Entries) {
        let point = self.points[&cell];
        (point, Entries::of(point.location()).expect("handles and watched outputs are in the Modbus map"))
    }

    /// A rung that faults undisturbed can't be searched, so a state that does that loses its register settings.
    fn calm(&self, machine: &mut Machine, base: &State, state: &mut State) {
        let all: Vec<usize> = (0..self.program.rungs.len()).collect();
        let last = self.timeline.ticks.len() - 1;
        if self.goes_on(machine.steps) && self.run(machine, &all, [base, state], None, last).is_err() {
            let is_register =
                |point: &Point| Entries::writable(point.location()).is_some_and(|it| it.table != Table::Coils);
            state.retain(|(cell, _)| !is_register(self.points[cell]));
        }
    }

    /// The fewest settings with which the program runs undisturbed, and the fault that it meets with none.
    ///
    /// `x / setpoint` faults at once while the setpoint is still zero; in a plant an HMI has set it.
    fn running_state(&self, machine: &mut Machine, states: &[State]) -> (Option<State>, Option<Fault>) {
        let (all, none): (Vec<usize>, _) = ((0..self.program.rungs.len()).collect(), State::new());
        let last = self.timeline.ticks.len() - 1;
        let Err(fault) = self.run(machine, &all, [&none, &none], None, last) else { return (Some(none), None) };
        let mut runs =
            |state: &State| self.goes_on(machine.steps) && self.run(machine, &all, [state, &none], None, last).is_ok();
        let remedies = states::remedies(self.program, &self.handles);
        let running = remedies.iter().chain(&states[1..]).filter(|state| !state.is_empty()).find(|state| runs(state));
        (running.map(|state| recipe::shrink(state.clone(), runs)), Some(fault))
    }
}
