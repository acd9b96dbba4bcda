//! Where each located variable lies in the Modbus tables, as in OpenPLC v3.

use crate::program::{Area, Location, Scalar, Width};

/// Every table has this many entries, except the input registers.
const ENTRIES: u32 = 8192;
const WORDS: u32 = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Table {
    Coils,
    DiscreteInputs,
    InputRegisters,
    HoldingRegisters,
}

impl Table {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Table::Coils => "coils",
            Table::DiscreteInputs => "discrete-inputs",
            Table::InputRegisters => "input-registers",
            Table::HoldingRegisters => "holding-registers",
        }
    }

    pub(crate) fn entries(self) -> u32 {
        if self == Table::InputRegisters { WORDS } else { ENTRIES }
    }

    fn is_writable(self) -> bool {
        matches!(self, Table::Coils | Table::HoldingRegisters)
    }
}

/// The entries that hold one variable, high word first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Entries {
    pub table: Table,
    pub first: u16,
    pub count: u16,
}

impl Entries {
    /// `None` for a location that Modbus does not reach.
    pub(crate) fn of(location: Location) -> Option<Self> {
        let (table, start, count, variables) = match (location.area, location.width) {
            (Area::Output, Width::Bit) => (Table::Coils, 0, 1, ENTRIES),
            (Area::Input, Width::Bit) => (Table::DiscreteInputs, 0, 1, ENTRIES),
            (Area::Input, Width::Word) => (Table::InputRegisters, 0, 1, WORDS),
            (Area::Output, Width::Word) => (Table::HoldingRegisters, 0, 1, WORDS),
            (Area::Memory, Width::Word) => (Table::HoldingRegisters, 1024, 1, WORDS),
            (Area::Memory, Width::Double) => (Table::HoldingRegisters, 2048, 2, WORDS),
            (Area::Memory, Width::Long) => (Table::HoldingRegisters, 4096, 4, WORDS),
            _ => return None,
        };
        (location.index < variables.into()).then(|| Self { table, first: start + count * location.index as u16, count })
    }

    pub(crate) fn writable(location: Location) -> Option<Self> {
        Self::of(location).filter(|entries| entries.table.is_writable())
    }

    /// What the entries read when the variable holds `value`.
    pub(crate) fn words(self, value: i64) -> Vec<u16> {
        (0..self.count).rev().map(|word| (value >> (16 * word)) as u16).collect()
    }

    /// What a variable of type `ty` holds once `words` are written.
    pub(crate) fn value(ty: Scalar, words: &[u16]) -> i64 {
        ty.wrap(words.iter().fold(0, |value, word| value << 16 | i64::from(*word)))
    }
}
