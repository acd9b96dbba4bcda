//! Cuts a lead's state down to the settings that it needs, so that a person can replay it.

use super::{
    Probe,
    search::{Control, Effect, Lead},
    states::State,
    timeline::WRITE,
};
use crate::{
    machine::{Fault, Machine},
    program::Cell,
};

/// Removes from `state` what `still_works` does not need, in ever smaller pieces.
pub(crate) fn shrink(mut state: State, mut still_works: impl FnMut(&State) -> bool) -> State {
    let mut piece = state.len();
    while piece > 0 {
        let mut at = 0;
        while at < state.len() {
            let without = [&state[..at], &state[state.len().min(at + piece)..]].concat();
            if still_works(&without) {
                state = without;
            } else {
                at += piece;
            }
        }
        piece = if piece == 1 { 0 } else { piece.div_ceil(2) };
    }
    state
}

impl Probe<'_> {
    /// Runs just `rungs` from the start to the end of scan `last`.
    pub(super) fn run(
        &self,
        machine: &mut Machine,
        rungs: &[usize],
        states: [&State; 2],
        write: Option<(Cell, i64)>,
        last: usize,
    ) -> Result<(), Fault> {
        machine.restart();
        states.into_iter().flatten().for_each(|&(cell, value)| machine.store(cell, value));
        for (scan, &tick) in self.timeline.ticks[..=last].iter().enumerate() {
            if let Some((cell, value)) = write.filter(|_| scan == WRITE) {
                machine.store(cell, value);
            }
            machine.tick = tick;
            machine.reset_watchdog();
            rungs.iter().try_for_each(|rung| machine.run(&self.program.rungs[*rung]))?;
        }
        Ok(())
    }

    /// The part of `state` that `lead` needs on top of `base`.
    pub(super) fn essentials(&self, machine: &mut Machine, lead: &Lead, base: &State, state: &State) -> State {
        if state.is_empty() {
            return State::new();
        }
        let (rungs, variables) = match lead.effect {
            Effect::Fault { rung } => self.dependencies.slice(&[rung]),
            _ => self.dependencies.slice(self.dependencies.writers_of(lead.watched())),
        };
        let mut state = state.clone();
        state.retain(|(cell, _)| self.dependencies.variable(*cell).is_some_and(|it| variables.contains(&it)));
        shrink(state, |state| self.goes_on(machine.steps) && self.shows(machine, &rungs, [base, state], lead))
    }

    fn shows(&self, machine: &mut Machine, rungs: &[usize], states: [&State; 2], lead: &Lead) -> bool {
        let watched = lead.watched() as usize;
        let mut outcome =
            |write, last| self.run(machine, rungs, states, write, last).ok().map(|()| machine.memory[watched]);
        let Some(undisturbed) = outcome(None, lead.scan) else { return false };
        match (lead.effect, outcome(Some((lead.cell, lead.value)), lead.scan)) {
            (Effect::Fault { .. }, disturbed) => disturbed.is_none(),
            (_, None) => false,
            (_, Some(value)) if value == undisturbed => false,
            (Effect::Sticks, Some(value)) => value == lead.value,
            (Effect::Controls { how: Control::Bypasses(input, release), .. }, _) => {
                let mut released = |last| outcome(Some((input, release)), last).is_some_and(|value| value != 0);
                undisturbed == 0 && (released(lead.scan) || released(self.timeline.ticks.len() - 1))
            }
            (Effect::Controls { .. }, _) => true,
        }
    }
}
