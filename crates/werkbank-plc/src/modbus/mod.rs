//! Modbus TCP with OpenPLC's address map.

pub(crate) mod map;
pub(crate) mod protocol;
pub(crate) mod server;
