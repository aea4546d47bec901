//! One order. The authority checks each name by a handshake with the relay on port 443 (`tls-alpn-01`).

use std::error::Error as _;
use std::net::IpAddr;
use std::time::Duration;

use instant_acme::{
    Account, AuthorizationStatus, ChallengeType, Error, Identifier, Key, NewOrder, Order,
    OrderStatus, Problem, RetryPolicy,
};
use rcgen::{CertificateParams, CustomExtension, DistinguishedName, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::CertifiedKey;

use super::client::Https;
use crate::linux::tls::{self, certificates::Certificates};
use crate::options::Acme;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const POLLS: RetryPolicy = RetryPolicy::new().backoff(1.5).timeout(TIME_LIMIT);
/// Let's Encrypt certifies an IP address only with this profile, which lasts six days.
const ADDRESS_PROFILE: &str = "shortlived";

/// Returns a new key and its chain in PEM, or what went wrong and what to check.
pub(super) fn place(
    settings: &Acme,
    account_key: PrivatePkcs8KeyDer<'static>,
    certificates: &Certificates,
) -> Result<String, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    let outcome = runtime.block_on(async {
        tokio::time::timeout(TIME_LIMIT, order(settings, account_key, certificates)).await
    });
    // A lookup that hangs must not keep this thread.
    runtime.shutdown_background();
    outcome.unwrap_or(Err(Error::Timeout(None))).map_err(|error| explain(&error))
}

async fn order(
    Acme { names, directory, .. }: &Acme,
    account_key: PrivatePkcs8KeyDer<'static>,
    certificates: &Certificates,
) -> Result<String, Error> {
    // The ACME crate panics on an address that is none.
    directory.parse::<hyper::Uri>()?;
    // An authority that knows the key answers with its account, so nothing else needs to be kept.
    let key = (Key::from_pkcs8_der(account_key.clone_key())?, account_key.into());
    let builder = Account::builder_with_http(Box::new(Https::new()?));
    let (account, _) = builder.create_from_key(key, directory.clone()).await?;

    let identify =
        |name: &String| name.parse().map_or(Identifier::Dns(name.clone()), Identifier::Ip);
    let identifiers: Vec<_> = names.iter().map(identify).collect();
    let mut request = NewOrder::new(&identifiers);
    if identifiers.iter().any(|identifier| matches!(identifier, Identifier::Ip(_)))
        && account.profiles().any(|profile| profile.name == ADDRESS_PROFILE)
    {
        request = request.profile(ADDRESS_PROFILE);
    }
    let mut order = account.new_order(&request).await?;
    answer_challenges(&mut order, certificates).await?;
    match order.poll_ready(&POLLS).await {
        Ok(OrderStatus::Ready) => {}
        outcome => {
            let problem = failed_challenge(&mut order).await.map(Error::Api);
            return Err(problem.or(outcome.err()).unwrap_or(Error::Str("the order was refused")));
        }
    }

    let key = KeyPair::generate().map_err(other)?;
    let request = params(names.clone())?.serialize_request(&key).map_err(other)?;
    order.finalize_csr(request.der()).await?;
    Ok(key.serialize_pem() + &order.poll_certificate(&POLLS).await?)
}

async fn answer_challenges(order: &mut Order, certificates: &Certificates) -> Result<(), Error> {
    let mut authorizations = order.authorizations();
    while let Some(mut authorization) = authorizations.next().await.transpose()? {
        if authorization.status != AuthorizationStatus::Pending {
            continue;
        }
        let challenge = authorization.challenge(ChallengeType::TlsAlpn01);
        let mut challenge = challenge.ok_or(Error::Unsupported("the tls-alpn-01 challenge"))?;
        let name = challenge.identifier().to_string();
        let answer = answer(&name, challenge.key_authorization().digest().as_ref())?;
        certificates.add_challenge(name.parse().map_or(name, reverse_name), answer);
        challenge.set_ready().await?;
    }
    Ok(())
}

/// The certificate that proves to the authority that the account's owner runs this relay.
fn answer(name: &str, digest: &[u8]) -> Result<CertifiedKey, Error> {
    let (mut params, key) = (params(vec![name.into()])?, KeyPair::generate().map_err(other)?);
    params.custom_extensions.push(CustomExtension::new_acme_identifier(digest));
    let certificate = params.self_signed(&key).map_err(other)?;
    let key = tls::provider().key_provider.load_private_key(key.into()).map_err(other)?;
    Ok(CertifiedKey::new(vec![certificate.into()], key))
}

/// These have no Common Name, since an authority refuses one that is an address or a placeholder.
fn params(names: Vec<String>) -> Result<CertificateParams, Error> {
    let mut params = CertificateParams::new(names).map_err(other)?;
    params.distinguished_name = DistinguishedName::new();
    Ok(params)
}

/// The name that an authority asks for when it checks an address, by RFC 8738.
fn reverse_name(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => {
            let [a, b, c, d] = address.octets();
            format!("{d}.{c}.{b}.{a}.in-addr.arpa")
        }
        IpAddr::V6(address) => {
            let digits = format!("{:032x}", address.to_bits());
            digits.chars().rev().flat_map(|digit| [digit, '.']).collect::<String>() + "ip6.arpa"
        }
    }
}

/// An order says only that it failed. The reason is in a challenge.
async fn failed_challenge(order: &mut Order) -> Option<Problem> {
    let mut authorizations = order.authorizations();
    loop {
        let mut authorization = authorizations.next().await?.ok()?;
        let challenges = &authorization.refresh().await.ok()?.challenges;
        if let Some(problem) = challenges.iter().find_map(|challenge| challenge.error.clone()) {
            return Some(problem);
        }
    }
}

fn explain(error: &Error) -> String {
    let Error::Api(Problem { r#type, detail, .. }) = error else {
        let causes = std::iter::successors(error.source(), |&cause| cause.source());
        let cause = causes.last().unwrap_or(error);
        return format!(
            "check this machine's internet connection, its clock, its list of authorities (the \
             package ca-certificates) and any --acme-directory, since the authority gave no usable \
             answer: {cause}"
        );
    };
    let cure = match r#type.as_deref().and_then(|kind| kind.rsplit(':').next()) {
        Some("dns") => "check that the name is spelled right, and points to this machine",
        Some("connection" | "tls" | "unauthorized") => {
            "check that the name points to this machine, and that TCP port 443 reaches this relay \
             from the internet"
        }
        Some("rateLimited") => "wait, and keep --data from one start to the next",
        _ => "check the name",
    };
    format!("{cure}, since the authority says: {}", detail.as_deref().unwrap_or("no"))
}

fn other(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Other(error.into())
}
