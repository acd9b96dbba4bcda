//! The rules that find flaws by reading a program.

pub(crate) mod catalog;
pub(crate) mod flow;
pub(crate) mod report;
pub(crate) mod text;

mod once;

use compliance_core::models::Severity;

use self::catalog::Rule;
use crate::{
    program::{Expression, Operator, Program, walk},
    project::Project,
    source::Span,
};

pub(crate) struct Flaw {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub span: Span,
    /// The variable that it is about. Without one, the statement identifies it.
    pub variable: Option<String>,
    pub title: String,
}

impl Flaw {
    fn new(rule: &'static Rule, span: Span, title: String) -> Self {
        Self { rule, severity: rule.severity, span, variable: None, title }
    }

    fn about(self, variable: &str) -> Self {
        Self { variable: Some(variable.to_owned()), ..self }
    }

    fn rated(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}

/// The coding guidelines that need types or addresses.
pub(crate) fn check_program(project: &Project, program: &Program, flaws: &mut Vec<Flaw>) {
    overlapping_addresses(program, flaws);
    float_equality(program, flaws);
    once::check(project, program, flaws);
}

fn overlapping_addresses(program: &Program, flaws: &mut Vec<Flaw>) {
    for point in program.points.values() {
        let mut declared = point.names.iter().filter(|variable| variable.declared);
        let Some(first) = declared.next() else { continue };
        // Two programs that declare one signal under one name share it on purpose.
        for other in declared.filter(|other| !other.name.eq_ignore_ascii_case(&first.name)) {
            let title = format!("`{}` at {} is the same memory as `{}`", other.name, other.address, first.name);
            flaws.push(Flaw::new(&catalog::OVERLAPPING_ADDRESS, other.span, title).about(&other.name));
        }
    }
}

fn float_equality(program: &Program, flaws: &mut Vec<Flaw>) {
    // The guideline allows a comparison with zero, which is also how a divisor is checked.
    let is_zero = |operand: &Expression| matches!(operand, Expression::Constant(ty, value) if ty.number(*value) == 0.0);
    for pou in program.pous.iter().filter(|pou| !pou.span.in_library()) {
        walk::statements(&pou.body, &mut |node, span| {
            if let walk::Node::Expression(Expression::Binary(Operator::Equal | Operator::NotEqual, ty, operands)) = node
                && ty.is_real()
                && !operands.iter().any(is_zero)
            {
                let title = "Floating-point values are compared for equality".to_owned();
                flaws.push(Flaw::new(&catalog::FLOAT_EQUALITY, span, title));
            }
        });
    }
}
