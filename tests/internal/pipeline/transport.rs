//! HTTP/2, a proxy and IPv6.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use futures::StreamExt;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::demo::loopback::{Asked, tls_for};
use crate::demo::mcp;
use crate::internal::rig::{Rig, endpoint, listing_each, outcomes};
use crate::model::failure::Cause;

#[derive(Default)]
struct Tally {
    /// Those that carried a request. How many more are opened before the first shows HTTP/2 depends on the load.
    connections: AtomicUsize,
    requests: AtomicUsize,
    resets: AtomicUsize,
    handshakes: Mutex<Vec<String>>,
}

async fn answer_over_h2(
    request: hyper::Request<h2::RecvStream>,
    mut respond: h2::server::SendResponse<Bytes>,
    tally: Arc<Tally>,
) -> Option<()> {
    let (head, mut body) = request.into_parts();
    let mut bytes = Vec::new();
    while let Some(chunk) = body.data().await {
        bytes.extend(chunk.ok()?);
    }
    let path = head.uri.path().to_owned();
    let body = serde_json::from_slice(&bytes).unwrap();
    let asked = Asked {
        method: "POST".into(),
        host: "h2.test".into(),
        path,
        query: String::new(),
        headers: head.headers,
        body,
    };
    if asked.path == "/always-reset"
        || (asked.path == "/reset-once"
            && asked.body["method"] == "tools/list"
            && tally.resets.fetch_add(1, Ordering::SeqCst) == 0)
    {
        respond.send_reset(h2::Reason::INTERNAL_ERROR);
        return None;
    }
    tally
        .handshakes
        .lock()
        .extend((asked.body["method"] == "initialize").then(|| asked.path.clone()));
    let mut answer = mcp::plain(&asked, "2025-06-18", &[serde_json::json!({"name": "a"})]);
    let mut out = respond
        .send_response(
            hyper::Response::builder()
                .status(answer.status)
                .body(())
                .unwrap(),
            false,
        )
        .ok()?;
    out.send_data(answer.body.next().await?.ok()?, true).ok()
}

#[tokio::test]
async fn many_endpoints_share_an_http2_connection_through_a_goaway_and_resets() {
    let urls = (0..30)
        .map(|index| index.to_string())
        .chain(["reset-once".into(), "always-reset".into()]);
    let rig = Rig::new(
        listing_each(urls.map(|path| format!("https://h2.test/{path}"))),
        |_| None,
    )
    .await;
    let ((tls, root), listener, tally) = (
        tls_for(&["h2.test".into()]).unwrap(),
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
        Arc::<Tally>::default(),
    );
    rig.server
        .hosts
        .write()
        .insert("h2.test".into(), vec![listener.local_addr().unwrap()]);
    let counting = tally.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let tls = tls.clone();
            let tally = counting.clone();
            tokio::spawn(async move {
                let mut connection = h2::server::handshake(tls.accept(socket).await.ok()?)
                    .await
                    .ok()?;
                let mut is_counted = false;
                while let Some(Ok((request, respond))) = connection.accept().await {
                    if !is_counted {
                        tally.connections.fetch_add(1, Ordering::SeqCst);
                        is_counted = true;
                    }
                    tokio::spawn(answer_over_h2(request, respond, tally.clone()));
                    if tally.requests.fetch_add(1, Ordering::SeqCst) == 60 {
                        connection.graceful_shutdown();
                    }
                }
                Some(())
            });
        }
    });
    let mut job = rig.job();
    job.net.extra_roots.push(root);
    let tables = rig.run(job).await;
    assert_eq!(
        outcomes(&tables),
        format!("{}connect_error ok", "ok ".repeat(30))
    );
    assert_eq!(endpoint(&tables, "reset-once").tool_count, Some(1));
    assert_eq!(tally.handshakes.lock().len(), 31);
    let connections = tally.connections.load(Ordering::SeqCst);
    assert!((2..16).contains(&connections), "{connections}");
}

#[tokio::test]
async fn a_proxy_carries_everything_but_what_the_guard_refuses() {
    let rig = Rig::new(
        listing_each([
            "https://stream.a.test/",
            "https://inside.b.test/",
            "https://nowhere.c.test/",
        ]),
        |_| None,
    )
    .await;
    rig.server
        .hosts
        .write()
        .insert("inside.b.test".into(), vec!["127.0.0.2:9".parse().unwrap()]);
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let upstream = rig.server.address;
    let tunnels = Arc::new(Mutex::new(std::collections::BTreeSet::new()));
    let mut job = rig.job();
    job.net.proxy = Some(
        format!("http://{}", proxy.local_addr().unwrap())
            .parse()
            .unwrap(),
    );
    let asked_for = tunnels.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = proxy.accept().await {
            let asked_for = asked_for.clone();
            tokio::spawn(async move {
                let mut client = BufReader::new(socket);
                let mut head = String::new();
                while client.read_line(&mut head).await.ok()? > 2 {}
                asked_for
                    .lock()
                    .insert(head.split(" HTTP").next()?.to_owned());
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.ok()?;
                tokio::io::copy_bidirectional(
                    &mut client,
                    &mut TcpStream::connect(upstream).await.ok()?,
                )
                .await
                .ok()
            });
        }
    });
    assert_eq!(
        outcomes(&rig.run(job).await),
        "skipped_address dns_error ok"
    );
    assert_eq!(
        Vec::from_iter(tunnels.lock().clone()),
        ["CONNECT registry.test:443", "CONNECT stream.a.test:443"]
    );
}

#[tokio::test]
#[ignore = "needs IPv6 loopback; .ci/run says when there is none"]
async fn an_ipv6_endpoint_is_probed() {
    let listener = TcpListener::bind("[::1]:0").await.unwrap();
    let entries = listing_each([format!("http://{}/", listener.local_addr().unwrap())]);
    let rig = Rig::new(Vec::new(), |_| None).await;
    let upstream = rig.server.address;
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut socket, &mut TcpStream::connect(upstream).await?)
                    .await
            });
        }
    });
    let mut job = rig.job();
    let dump = rig.home.path().join("dump.json");
    std::fs::write(&dump, entries[0].to_string()).unwrap();
    // The dump names one address literal and no host, so the system's resolver is never asked.
    job.source = crate::collect::Source::open(dump.to_str().unwrap()).unwrap();
    job.net.fixed_hosts = None;
    assert_eq!(endpoint(&rig.run(job).await, "[::1]").tool_count, Some(1));
}

#[tokio::test]
async fn each_fault_of_a_certificate_has_its_cause() {
    let rig = Rig::new(
        listing_each([
            "https://expired.test/",
            "https://misnamed.a.test/",
            "https://stranger.test/",
        ]),
        |_| None,
    )
    .await;
    let mut job = rig.job();
    rig.server
        .hosts
        .write()
        .insert("misnamed.a.test".into(), vec![rig.server.address]);
    for (host, last_year) in [("expired.test", 2001), ("stranger.test", 2101)] {
        let key = rcgen::KeyPair::generate().unwrap();
        let mut parameters = rcgen::CertificateParams::new([host.to_owned()]).unwrap();
        parameters
            .distinguished_name
            .push(rcgen::DnType::CommonName, host);
        parameters.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        let certificate = parameters.self_signed(&key).unwrap().der().clone();
        if host == "expired.test" {
            job.net.extra_roots.push(certificate.clone());
        }
        let key = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der());
        let acceptor = crate::demo::loopback::acceptor(certificate, key).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        rig.server
            .hosts
            .write()
            .insert(host.into(), vec![listener.local_addr().unwrap()]);
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let _ = acceptor.accept(socket).await;
            }
        });
    }
    let tables = rig.run(job).await;
    assert_eq!(outcomes(&tables), "tls_error tls_error tls_error");
    assert_eq!(
        endpoint(&tables, "expired").failure,
        Some(Cause::CertificateExpired)
    );
    assert_eq!(
        endpoint(&tables, "misnamed").failure,
        Some(Cause::CertificateName)
    );
    assert_eq!(
        endpoint(&tables, "stranger").failure,
        Some(Cause::CertificateIssuer)
    );
}
