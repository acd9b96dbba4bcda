//! Compiles statements.

use super::{Compiler, expressions::Typed, types::Type};
use crate::{
    program::{Action, CaseArm, Expression, For, Guarded, Place, PouId, Root, Scalar, Statement},
    source::{Checked, Span, refuse},
    syntax::ast::{self, Body, Section, StatementKind as Is},
};

pub(crate) fn assignment(place: Place, ty: &Type, value: Typed, span: Span) -> Checked<Statement> {
    let value = value.into_type(ty)?;
    let action =
        if ty.scalar().is_some() { Action::Assign(place, value) } else { Action::Copy(place, value, ty.cells()) };
    Ok(Statement { span, action })
}

impl Compiler<'_, '_> {
    pub(super) fn body(&mut self, pou: &ast::Pou, id: PouId) -> Checked<Vec<Statement>> {
        let span = pou.name.span;
        let statements = match &pou.body {
            Body::Statements(statements) => statements,
            Body::Other(language) => {
                let advice = if language.contains("diagram") {
                    "; scan the .st file that the editor generates from it"
                } else {
                    ""
                };
                return refuse(span, format!("it is {language}{advice}"));
            }
        };
        let (record, image) = (self.scope.clone(), self.units[id].image.clone());
        let mut body = Vec::new();
        for field in record.fields.iter().filter(|it| it.section == Section::Temporary && it.root == Root::Instance) {
            let initial = self.allocate(&image[field.offset as usize..][..field.ty.cells() as usize], span)?;
            let initial = Typed::read(Place::global(initial), field.ty.clone(), span);
            body.push(assignment(Place::own(field), &field.ty, initial, span)?);
        }
        body.extend(self.block(statements)?);
        Ok(body)
    }

    fn block(&mut self, statements: &[ast::Statement]) -> Checked<Vec<Statement>> {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    fn guarded(&mut self, guarded: &ast::Guarded) -> Checked<Guarded> {
        let condition = self.condition(&guarded.condition)?;
        Ok(Guarded { span: guarded.span, condition, body: self.block(&guarded.body)? })
    }

    fn in_loop<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        self.loops += 1;
        let result = inner(self);
        self.loops -= 1;
        result
    }

    fn statement(&mut self, statement: &ast::Statement) -> Checked<Statement> {
        let span = statement.span;
        let action = match &statement.kind {
            Is::Assign(target, value) => {
                let (place, ty) = self.target(target)?;
                return assignment(place, &ty, self.expression(value, Some(&ty))?, span);
            }
            Is::Call(callee, arguments) => self.call_statement(callee, arguments, span)?,
            Is::If(arms, otherwise) => {
                Action::If(arms.iter().map(|arm| self.guarded(arm)).collect::<Checked<_>>()?, self.block(otherwise)?)
            }
            Is::Case(selector, arms, otherwise) => {
                let selector = self.expression(selector, None)?;
                let arms = arms.iter().map(|arm| self.case_arm(arm, &selector.ty)).collect::<Checked<_>>()?;
                Action::Case(selector.into_scalar(Scalar::Lint)?, arms, self.block(otherwise)?)
            }
            Is::For(each) => {
                let ast::For { counter, from, to, by, body } = &**each;
                let (place, ty) = self.target(counter)?;
                let Some(ty) = ty.scalar().filter(|ty| ty.is_integer()) else {
                    return refuse(counter.span, format!("a loop counter must be an integer, not {ty}"));
                };
                let (from, to) = (self.integer(from, ty)?, self.integer(to, Scalar::Lint)?);
                let by = by.as_ref().map_or(Ok(Expression::Constant(ty, 1)), |by| self.integer(by, Scalar::Lint))?;
                let body = self.in_loop(|compiler| compiler.block(body))?;
                Action::For(Box::new(For { counter: place, ty, from, to, by, body }))
            }
            Is::While(guarded) => Action::While(self.in_loop(|compiler| compiler.guarded(guarded))?),
            Is::Repeat(guarded) => Action::Repeat(self.in_loop(|compiler| compiler.guarded(guarded))?),
            Is::Exit | Is::Continue if self.loops == 0 => return refuse(span, "this is allowed only inside a loop"),
            Is::Exit => Action::Exit,
            Is::Continue => Action::Continue,
            Is::Return => Action::Return,
        };
        Ok(Statement { span, action })
    }

    fn case_arm(&mut self, arm: &ast::CaseArm, selector: &Type) -> Checked<CaseArm> {
        let mut value =
            |label: &ast::Expression| match self.expression(label, Some(selector))?.into_scalar(Scalar::Lint)? {
                Expression::Constant(_, value) => Ok(value),
                _ => refuse(label.span, "a CASE label must be a constant"),
            };
        let labels = arm.labels.iter().map(|(low, high)| Ok((value(low)?, value(high.as_ref().unwrap_or(low))?)));
        Ok(CaseArm { labels: labels.collect::<Checked<_>>()?, body: self.block(&arm.body)? })
    }
}
