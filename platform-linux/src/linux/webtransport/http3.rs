//! As much HTTP/3 as a browser needs before it sends datagrams.
//!
//! The relay accepts the first request without reading it. A session can do nothing until it has shown
//! a key that only a connection's `welcome` gives, and that connection's origin has been checked.

use bytes::Bytes;
use quinn_proto::coding::Codec;
use quinn_proto::{Connection, Dir, StreamId, VarInt};

const CONTROL_STREAM: u8 = 0;
const HEADERS_FRAME: u8 = 1;
const SETTINGS_FRAME: u8 = 4;

/// Each of these is set to 1. Browsers follow different drafts of WebTransport, and each needs its own.
const SETTINGS: [u32; 7] = [
    0x08,        // Extended CONNECT, of RFC 9220.
    0x33,        // HTTP datagrams, of RFC 9297.
    0xff_d277,   // The same, in its draft 4.
    0x2b60_3742, // WebTransport draft 2.
    0xc671_706a, // The most sessions, in draft 7.
    0x14e9_cd29, // The same, in draft 13.
    0x2c7c_f000, // WebTransport draft 15.
];

/// The response in QPACK: no dynamic table, entry 25 of the static one (`:status: 200`), and one field
/// whose name has 7 + 21 bytes and whose value has 7.
const ACCEPTED: &[u8] = b"\x00\x00\xd9\x27\x15sec-webtransport-http3-draft\x07draft02";

pub(super) fn send_settings(quic: &mut Connection) {
    let mut settings = Vec::new();
    for name in SETTINGS {
        VarInt::from_u32(name).encode(&mut settings);
        settings.push(1);
    }
    if let Some(stream) = quic.streams().open(Dir::Uni) {
        let bytes = [&[CONTROL_STREAM][..], &frame(SETTINGS_FRAME, &settings)].concat();
        let _ = quic.send_stream(stream).write(&bytes);
    }
}

/// Accepts the browser's request if it has come, and returns its stream.
pub(super) fn accept_request(quic: &mut Connection) -> Option<StreamId> {
    let stream = quic.streams().accept(Dir::Bi)?;
    quic.send_stream(stream).write(&frame(HEADERS_FRAME, ACCEPTED)).ok()?;
    Some(stream)
}

/// A datagram starts with the number of its request.
pub(super) fn wrap_datagram(request: StreamId, payload: &[u8]) -> Bytes {
    let mut datagram = Vec::with_capacity(1 + payload.len());
    VarInt::from_u32(request.index() as u32).encode(&mut datagram);
    datagram.extend_from_slice(payload);
    datagram.into()
}

pub(super) fn unwrap_datagram(mut datagram: &[u8]) -> &[u8] {
    VarInt::decode(&mut datagram).map_or(&[], |_| datagram)
}

fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
    let mut frame = vec![kind];
    VarInt::from_u32(payload.len() as u32).encode(&mut frame);
    frame.extend_from_slice(payload);
    frame
}
