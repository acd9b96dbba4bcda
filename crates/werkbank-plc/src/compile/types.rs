//! Types as the compiler knows them.

use std::{collections::HashMap, fmt, rc::Rc};

use crate::{
    limits,
    program::{Cell, PouId, Root, Scalar},
    source::{Checked, Span, refuse},
    syntax::ast::{Name, Section},
};

#[derive(Debug, Clone)]
pub(crate) enum Type {
    Scalar(Scalar),
    /// Stored as a `DINT`.
    Enum(Rc<HashMap<String, i64>>),
    Text,
    /// One dimension; the element holds the next.
    Array(Rc<Array>),
    /// A structure or a function block.
    Record(Rc<Record>),
}

#[derive(Debug)]
pub(crate) struct Array {
    pub low: i64,
    pub high: i64,
    pub element: Type,
    pub(super) cells: u32,
}

#[derive(Debug, Default, Clone)]
pub(crate) struct Record {
    pub name: String,
    pub fields: Vec<Field>,
    pub by_key: HashMap<String, usize>,
    pub cells: u32,
    pub pou: Option<PouId>,
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub ty: Type,
    pub section: Section,
    pub root: Root,
    pub offset: Cell,
    pub constant: bool,
    /// The value of an elementary constant.
    pub value: Option<i64>,
    /// `EN`, `ENO` and a function's result take no argument by position.
    pub implicit: bool,
}

/// A type with its initial value.
#[derive(Debug, Clone)]
pub(crate) struct Shape {
    pub ty: Type,
    pub image: Vec<i64>,
}

impl Type {
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        match self {
            Type::Scalar(scalar) => Some(*scalar),
            Type::Enum(_) => Some(Scalar::Dint),
            _ => None,
        }
    }

    pub(crate) fn cells(&self) -> u32 {
        match self {
            Type::Scalar(_) | Type::Enum(_) => 1,
            Type::Text => limits::TEXT_CELLS,
            Type::Array(array) => array.cells,
            Type::Record(record) => record.cells,
        }
    }

    /// Whether a value of one can be copied to the other cell by cell.
    pub(crate) fn same_layout(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Text, Type::Text) => true,
            (Type::Array(a), Type::Array(b)) => a.cells == b.cells && a.element.same_layout(&b.element),
            (Type::Record(a), Type::Record(b)) => Rc::ptr_eq(a, b),
            _ => self.scalar().is_some() && self.scalar() == other.scalar(),
        }
    }

    /// The type under all of an array's dimensions.
    pub(crate) fn innermost(&self) -> &Type {
        if let Type::Array(array) = self { array.element.innermost() } else { self }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => f.write_str(scalar.name()),
            Type::Enum(_) => f.write_str("an enumeration"),
            Type::Text => f.write_str("STRING"),
            Type::Array(array) => write!(f, "ARRAY [{}..{}] OF {}", array.low, array.high, array.element),
            Type::Record(record) => f.write_str(&record.name),
        }
    }
}

impl Record {
    pub(crate) fn field(&self, key: &str) -> Option<&Field> {
        self.by_key.get(key).map(|&at| &self.fields[at])
    }

    pub(crate) fn member(&self, name: &Name) -> Checked<&Field> {
        let missing = || refuse(name.span, format!("`{}` has no member named `{}`", self.name, name.text));
        self.field(&name.key).map_or_else(missing, Ok)
    }
}

impl Shape {
    pub(crate) fn zeroed(ty: Type) -> Self {
        Self { image: vec![0; ty.cells() as usize], ty }
    }
}

pub(crate) fn fit(cells: u128, span: Span) -> Checked<u32> {
    if cells > limits::MEMORY_CELLS.into() {
        let limit = limits::MEMORY_CELLS;
        return refuse(
            span,
            format!("this needs {cells} values of memory, over the limit of {limit}; make it smaller"),
        );
    }
    Ok(cells as u32)
}
