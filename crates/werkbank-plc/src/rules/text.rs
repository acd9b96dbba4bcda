//! The rules that need only a file's text and syntax tree, so they also cover POUs that can't be run.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicBool, Ordering},
};

use compliance_core::models::Severity;

use super::{Flaw, catalog};
use crate::{
    limits, naming,
    program::{Area, Scalar},
    project::{File, Item, Names},
    syntax::ast::{Body, Declaration, ExpressionKind, Pou, Section, Statement, StatementKind, Unit},
};

/// The bodies of the stock blocks that the editor adds to programs whether they use them or not, without spaces.
const EDITOR_STOCK: [&str; 3] = [
    "{{LogMessage(GetFbVar(LEVEL),(char*)GetFbVar(MSG,.body),GetFbVar(MSG,.len));}}",
    "{externvoid__PythonEvalFB(int,PYTHON_EVAL*);__PythonEvalFB(0,data__);}",
    "{externvoid__PythonEvalFB(int,PYTHON_EVAL*);__PythonEvalFB(1,(PYTHON_EVAL*)(void*)data__);}",
];
/// Pragmas that instruct a compiler or an editor, and are not code.
const DIRECTIVES: [&str; 5] = ["attribute", "region", "endregion", "enable code", "disable code"];

const UNUSED_NAMED: usize = 8;

pub(crate) fn check_file(file: &File, flaws: &mut Vec<Flaw>) {
    for (name, span) in &file.secrets.found {
        let title = match name {
            Some(name) => format!("A credential for `{name}` is written into the program"),
            None => "A string in the program holds a credential".to_owned(),
        };
        flaws.push(Flaw { variable: name.clone(), ..Flaw::new(&catalog::HARDCODED_CREDENTIAL, *span, title) });
    }
    let text = &file.source.text;
    for span in &file.pragmas {
        let pragma = &text[span.range()];
        let inner = pragma.trim_matches(['{', '}']).trim().to_ascii_lowercase();
        let is_code = inner.contains([';', '(', '#']) && !DIRECTIVES.iter().any(|word| inner.starts_with(word));
        if is_code && !EDITOR_STOCK.contains(&pragma.split_whitespace().collect::<String>().as_str()) {
            flaws.push(Flaw::new(&catalog::INLINE_C, *span, "The program holds inline C code".to_owned()));
        }
    }
    let mut embedded = HashSet::new();
    for span in file.comments.iter().filter(|span| text[span.range()].starts_with("(*FILE:")) {
        // The editor writes one such comment for each line of the file.
        let comment = file.secrets.mask(text, span.range());
        let name = comment.trim_start_matches("(*FILE:").split_whitespace().next().unwrap_or("");
        let name = name.trim_end_matches("*)");
        if embedded.insert(name.to_owned()) {
            let title = format!("A comment adds the file `{name:.80}` to the PLC runtime");
            flaws.push(Flaw::new(&catalog::EMBEDDED_FILE, *span, title).about(name));
        }
    }
}

pub(crate) fn check_unit(file: u32, unit: &Unit, names: &Names, cancel: &AtomicBool, flaws: &mut Vec<Flaw>) {
    for pou in unit.pous.iter().take_while(|_| !cancel.load(Ordering::Relaxed)) {
        if calls_itself(pou, file, names) {
            let title = format!("`{}` calls itself, directly or through other POUs", pou.name.text);
            flaws.push(Flaw::new(&catalog::RECURSION, pou.name.span, title).about(&pou.name.text));
        }
        if let Body::Statements(body) = &pou.body {
            unused_variables(pou, flaws);
            dead_code(body, flaws);
        }
    }
}

fn calls_itself(pou: &Pou, file: u32, names: &Names) -> bool {
    let mut seen = HashSet::new();
    let mut level = vec![pou];
    for _ in 0..limits::CALL_DEPTH {
        let used = level.iter().flat_map(|user| {
            let is_variable = |key: &str| user.variables.iter().flat_map(|it| &it.names).any(|name| name.key == key);
            user.uses.iter().filter_map(move |name| match names.item(name, file) {
                Some(Item::Pou(used)) if !used.span.in_library() && !is_variable(&name.key) => Some(used),
                _ => None,
            })
        });
        level = used.filter(|used| seen.insert(used.span)).collect();
    }
    seen.contains(&pou.span)
}

/// A located variable that the code ignores is usually there for an HMI or a spare terminal, so of those only a
/// safety input counts.
fn unused_variables(pou: &Pou, flaws: &mut Vec<Flaw>) {
    let is_safety = |name: &str| naming::is_permissive(name) || naming::is_hazard(name);
    let is_local = |declaration: &&Declaration| matches!(declaration.section, Section::Local | Section::Temporary);
    let mut unused = Vec::new();
    for declaration in pou.variables.iter().filter(is_local) {
        for name in declaration.names.iter().filter(|name| !pou.mentions.contains(&name.key)) {
            match &declaration.address {
                None => unused.push(name),
                Some(address) if address.location.area == Area::Input && is_safety(&name.text) => {
                    let title = format!("The input `{}` at {address} is never read", name.text);
                    flaws.push(
                        Flaw::new(&catalog::UNUSED_VARIABLE, name.span, title).about(&name.text).rated(Severity::Low),
                    );
                }
                Some(_) => {}
            }
        }
    }
    // Real programs have them by the dozen, so a POU gets one finding for all.
    if let Some(first) = unused.first() {
        let named: Vec<String> = unused.iter().take(UNUSED_NAMED).map(|name| format!("`{}`", name.text)).collect();
        let more = if unused.len() > named.len() {
            format!(" and {} more", unused.len() - named.len())
        } else {
            String::new()
        };
        let title = format!("`{}` never uses {}{more}", pou.name.text, named.join(", "));
        flaws.push(Flaw::new(&catalog::UNUSED_VARIABLE, first.span, title).about("local variables"));
    }
}

fn dead_code(body: &[Statement], flaws: &mut Vec<Flaw>) {
    let mut report =
        |span, why: &str| flaws.push(Flaw::new(&catalog::DEAD_CODE, span, format!("This never runs: {why}")));
    let mut blocks = vec![body];
    while let Some(block) = blocks.pop() {
        for (at, statement) in block.iter().enumerate() {
            let guarded = match &statement.kind {
                StatementKind::Return | StatementKind::Exit | StatementKind::Continue => {
                    block.get(at + 1).inspect(|next| report(next.span, "the statement before it leaves the block"));
                    break;
                }
                StatementKind::If(arms, otherwise) => {
                    blocks.push(otherwise);
                    arms.as_slice()
                }
                StatementKind::While(guarded) => std::slice::from_ref(guarded),
                StatementKind::Case(_, arms, otherwise) => {
                    blocks.extend(arms.iter().map(|arm| arm.body.as_slice()).chain([otherwise.as_slice()]));
                    continue;
                }
                StatementKind::For(each) => {
                    blocks.push(&each.body);
                    continue;
                }
                StatementKind::Repeat(guarded) => {
                    blocks.push(&guarded.body);
                    continue;
                }
                StatementKind::Assign(..) | StatementKind::Call(..) => continue,
            };
            for arm in guarded {
                match arm.condition.kind {
                    ExpressionKind::Fixed(Scalar::Bool, 0) | ExpressionKind::Integer(0) if !arm.body.is_empty() => {
                        report(arm.span, "its condition is always false");
                    }
                    _ => blocks.push(&arm.body),
                }
            }
        }
    }
}
