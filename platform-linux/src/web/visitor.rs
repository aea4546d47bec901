//! A socket that has left the relay's loop with an HTTP request.

use std::io::{self, Cursor};
use std::net::IpAddr;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::TcpStream;

#[cfg(target_os = "linux")]
type Tls = rustls::ServerConnection;
#[cfg(not(target_os = "linux"))]
type Tls = std::convert::Infallible;

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<S: AsyncRead + AsyncWrite + Unpin + Send> Stream for S {}

/// Answer its one request and close it, since the next could be for the relay. This is only for
/// `roomlet-hub`, and may change.
#[doc(hidden)]
pub struct Visitor {
    pub peer: IpAddr,
    pub(crate) socket: std::net::TcpStream,
    pub(crate) tls: Option<Tls>,
    /// What has been read from it so far.
    pub(crate) input: Vec<u8>,
}

impl Visitor {
    pub fn has_tls(&self) -> bool {
        self.tls.is_some()
    }

    /// Its plain bytes, from the first.
    pub async fn into_stream(self) -> io::Result<impl AsyncRead + AsyncWrite + Unpin + Send> {
        let socket = TcpStream::from_std(self.socket)?;
        let stream: Box<dyn Stream> = match self.tls {
            #[cfg(target_os = "linux")]
            Some(tls) => Box::new(crate::linux::tls::adopt(socket, tls).await?),
            None => Box::new(socket),
        };
        let (reader, writer) = tokio::io::split(stream);
        Ok(tokio::io::join(Cursor::new(self.input).chain(reader), writer))
    }
}
