//! What should happen once in a scan: writing an output, and calling a function block instance.
//!
//! Setting a default and overriding it under a condition is how ladder coils and limits are written, so it is not
//! reported. A write that always discards an earlier one is, and so are writes from two POUs.

use std::collections::{BTreeMap, HashMap};

use super::{Flaw, catalog};
use crate::{
    program::{Action, Area, Cell, Located, Place, Program, Root, Statement, walk},
    project::Project,
    source::Span,
};

pub(crate) fn check(project: &Project, program: &Program, flaws: &mut Vec<Flaw>) {
    let outputs = program.points.values().filter(|point| point.location().area == Area::Output);
    let outputs: HashMap<Cell, &Located> = outputs.map(|point| (point.cell, point.variable())).collect();
    let mut first_writers = HashMap::new();
    for (id, pou) in program.pous.iter().enumerate().filter(|(_, pou)| !pou.span.in_library()) {
        calls(project, &pou.body, flaws);
        let mut unread: HashMap<Cell, Span> = HashMap::new();
        for statement in &pou.body {
            let mut written = BTreeMap::new();
            walk::statements(std::slice::from_ref(statement), &mut |node, span| match node {
                walk::Node::Read(place) if place.root == Root::Located => drop(unread.remove(&place.offset)),
                walk::Node::Write(place) if place.root == Root::Located && place.indices.is_empty() => {
                    written.insert(place.offset, span);
                }
                walk::Node::Statement(Statement { action: Action::Return, .. }) => unread.clear(),
                _ => {}
            });
            for (cell, span) in written {
                let Some(output) = outputs.get(&cell) else { continue };
                let flaw = |title| Flaw::new(&catalog::OUTPUT_WRITTEN_TWICE, span, title).about(&output.name);
                let (first_pou, first) = *first_writers.entry(cell).or_insert((id, span));
                if let Some(earlier) = unread.insert(cell, span).filter(|_| always_writes(statement, cell)) {
                    flaws.push(flaw(format!(
                        "This write to `{}` discards the one at {}",
                        output.name,
                        project.place(earlier)
                    )));
                } else if first_pou != id {
                    flaws.push(flaw(format!("`{}` is also written at {}", output.name, project.place(first))));
                }
            }
        }
    }
}

fn always_writes(statement: &Statement, cell: Cell) -> bool {
    let any = |body: &[Statement]| body.iter().any(|statement| always_writes(statement, cell));
    match &statement.action {
        Action::Assign(place, _) => place.root == Root::Located && place.offset == cell,
        Action::Group(body) => any(body),
        Action::If(arms, otherwise) => any(otherwise) && arms.iter().all(|arm| any(&arm.body)),
        Action::Case(_, arms, otherwise) => any(otherwise) && arms.iter().all(|arm| any(&arm.body)),
        _ => false,
    }
}

/// Only two calls in the same run of statements count. In real programs, a second call under a condition resets a
/// timer, and calls under separate conditions are steps of a sequence.
fn calls(project: &Project, body: &[Statement], flaws: &mut Vec<Flaw>) {
    let mut blocks = vec![body];
    walk::statements(body, &mut |node, _| {
        let walk::Node::Statement(Statement { action, .. }) = node else { return };
        match action {
            Action::If(arms, otherwise) => blocks.extend(arms.iter().map(|arm| &arm.body[..]).chain([&otherwise[..]])),
            Action::Case(_, arms, otherwise) => {
                blocks.extend(arms.iter().map(|arm| &arm.body[..]).chain([&otherwise[..]]))
            }
            Action::For(each) => blocks.push(&each.body),
            Action::While(guarded) | Action::Repeat(guarded) => blocks.push(&guarded.body),
            _ => {}
        }
    });
    for block in blocks {
        let mut made = HashMap::new();
        for statement in block {
            let Action::Group(steps) = &statement.action else { continue };
            let instance = steps.iter().find_map(|step| match &step.action {
                Action::Invoke(_, Place { root, offset, indices }) if indices.is_empty() => {
                    Some((*root == Root::Instance, *offset))
                }
                _ => None,
            });
            if let Some(earlier) = instance.and_then(|instance| made.insert(instance, statement.span)) {
                let call = project.quote(statement.span);
                let name = call.split('(').next().unwrap_or("").trim();
                let title = format!("`{name}` is called again in the same scan, after {}", project.place(earlier));
                flaws.push(Flaw::new(&catalog::BLOCK_CALLED_TWICE, statement.span, title).about(name));
            }
        }
    }
}
