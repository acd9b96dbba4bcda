//! Serves a soft PLC over TCP. It shares one thread with the scans, so a request always falls between two of them,
//! and dropping the future closes the port and every connection.

use std::{cell::RefCell, convert::Infallible, io, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpListener,
};

use super::protocol::SoftPlc;
use crate::limits;

/// The unit identifier and the longest protocol data unit.
const LONGEST_FRAME: usize = 254;

pub(crate) fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

pub(crate) async fn serve(listener: TcpListener, plc: &RefCell<SoftPlc<'_>>) -> Infallible {
    let mut clients = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) if clients.len() < limits::MODBUS_CLIENTS => {
                    stream.set_nodelay(true).ok();
                    clients.push(converse(stream, plc));
                }
                Ok(_one_too_many) => {}
                // Out of file descriptors, most likely: trying again at once would spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            },
            Some(_ended) = clients.next() => {}
        }
    }
}

/// Answers one client until it leaves, or sends something that is not Modbus TCP.
pub(crate) async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    plc: &RefCell<SoftPlc<'_>>,
) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let (mut header, mut frame) = ([0; 6], [0; LONGEST_FRAME]);
    loop {
        stream.read_exact(&mut header).await?;
        let length = usize::from(u16::from_be_bytes([header[4], header[5]]));
        if header[2..4] != [0, 0] || !(2..=LONGEST_FRAME).contains(&length) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        stream.read_exact(&mut frame[..length]).await?;
        let reply = plc.borrow_mut().answer(frame[1], &frame[2..length]);
        let length = (reply.len() as u16 + 1).to_be_bytes();
        stream.write_all(&[&header[..4], &length, &frame[..1], &reply].concat()).await?;
    }
}
