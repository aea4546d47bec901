//! Bytes on the wire: checked views of input, and writers of output.

pub(crate) mod classic;
