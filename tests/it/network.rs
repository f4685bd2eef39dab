//! A proxy and a private CA, as an Enterprise Server site has them.

use std::io::Write;
use std::net::TcpListener;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::Pr;
use crate::support::fake::http::Request;

/// A proxy whose tunnels end in the fake, over TLS. Returns its address and the CA's certificate.
fn start_proxy(pr: &Pr) -> (String, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority
        .distinguished_name
        .push(DnType::CommonName, "Private CA");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let leaf = CertificateParams::new(["localhost".into()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    #[allow(deprecated, reason = "the binary uses ring too")]
    let tls = ServerConfig::builder().with_no_client_auth();
    let tls = Arc::new(
        tls.with_single_cert(
            vec![leaf.der().clone()],
            key.serialize_der().try_into().unwrap(),
        )
        .unwrap(),
    );

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let serve = pr.github().server();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            assert_eq!(Request::read(&mut stream).unwrap().method, "CONNECT");
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            serve(StreamOwned::new(
                ServerConnection::new(tls.clone()).unwrap(),
                stream,
            ));
        }
    });
    (address, authority.pem())
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "other systems keep their roots in a store of their own"
)]
fn git_and_the_api_both_go_through_the_proxy_and_trust_the_ca() {
    let mut pr = Pr::new();
    let (proxy, authority) = start_proxy(pr.code().approve());
    let roots = pr.write("../ca.pem", authority).outside("ca.pem");
    // That port speaks no TLS, so only the proxy leads to an answer.
    let server = format!("https://localhost:{}", pr.github().port);
    let job = || {
        let job = pr
            .pushed()
            .env("GITHUB_SERVER_URL", &server)
            .env("GITHUB_API_URL", "")
            .env("GITHUB_GRAPHQL_URL", "");
        job.env("HTTPS_PROXY", &proxy)
    };
    job().run().exits(2).says("certificate");
    assert_eq!(pr.github().state().requests.len(), 0);
    job()
        .env("SSL_CERT_FILE", roots.to_str().unwrap())
        .run()
        .exits(0);
    assert_eq!(pr.github().states(), ["pending", "success"]);
}
