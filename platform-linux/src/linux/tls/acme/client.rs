//! The HTTPS client for an authority. The ACME crate's own brings HTTP/2, which would add much to the binary.

use std::pin::Pin;

use bytes::Bytes;
use http_body_util::Limited;
use hyper::Request;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use instant_acme::{BodyWrapper, BytesResponse, Error, HttpClient};

const MAX_ANSWER_BYTES: usize = 256 << 10;

pub(super) struct Https(Client<HttpsConnector<HttpConnector>, BodyWrapper<Bytes>>);

impl Https {
    /// Trusts the system's authorities, or those that `SSL_CERT_FILE` names.
    pub fn new() -> Result<Self, Error> {
        let roots = HttpsConnectorBuilder::new()
            .with_provider_and_native_roots(crate::linux::tls::provider())
            .map_err(|error| Error::Other(error.into()))?;
        let connector = roots.https_only().enable_http1().build();
        Ok(Self(Client::builder(TokioExecutor::new()).build(connector)))
    }
}

impl HttpClient for Https {
    fn request(
        &self,
        request: Request<BodyWrapper<Bytes>>,
    ) -> Pin<Box<dyn Future<Output = Result<BytesResponse, Error>> + Send>> {
        let response = self.0.request(request);
        Box::pin(async {
            let response = response.await.map_err(|error| Error::Other(error.into()))?;
            Ok(response.map(|body| Limited::new(body, MAX_ANSWER_BYTES)).into())
        })
    }
}
