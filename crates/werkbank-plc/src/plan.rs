//! Decides what each file of a project runs.

use std::collections::HashSet;

use crate::{
    compile,
    program::Program,
    project::{Item, Names, Project},
    syntax::ast::{Pou, PouKind, Unit},
};

pub(crate) struct Plan<'p> {
    pub file: u32,
    pub unit: &'p Unit,
    /// Its programs, if it has no configuration and no other file's runs them.
    programs: Vec<&'p Pou>,
}

fn is_configured(unit: &Unit) -> bool {
    unit.configuration.as_ref().is_some_and(|configuration| !configuration.instances.is_empty())
}

/// One for each file that parsed.
pub(crate) fn plans<'p>(project: &'p Project, names: &Names<'p>) -> Vec<Plan<'p>> {
    let mut configured = HashSet::new();
    for (file, unit) in project.units() {
        for instance in unit.configuration.iter().flat_map(|configuration| &configuration.instances) {
            if let Some(Item::Pou(pou)) = names.item(&instance.program, file) {
                configured.insert(pou.span);
            }
        }
    }
    let plan = |(file, unit): (u32, &'p Unit)| {
        let loose =
            |pou: &&Pou| pou.kind == PouKind::Program && !is_configured(unit) && !configured.contains(&pou.span);
        Plan { file, unit, programs: unit.pous.iter().filter(loose).collect() }
    };
    project.units().map(plan).collect()
}

impl<'p> Plan<'p> {
    /// A file that does not run is a library.
    pub(crate) fn runs(&self) -> bool {
        is_configured(self.unit) || !self.programs.is_empty()
    }

    pub(crate) fn compile(&self, names: &Names<'p>) -> Program {
        compile::compile(names, self.file, self.unit, &self.programs)
    }
}
