//! Bytes on the wire: checked views of input, and writers of output.

pub(crate) mod checkpoint;
pub(crate) mod classic;
pub(crate) mod datagram;
mod fields;
pub(crate) mod http;
pub(crate) mod native;
pub(crate) mod notice;
pub(crate) mod operator;
pub(crate) mod position;
pub(crate) mod properties;
pub(crate) mod request;
pub(crate) mod ticket;
pub(crate) mod tokens;
pub(crate) mod websocket;

pub(crate) use roomlet_internal::json;
