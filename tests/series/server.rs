//! An MCP server on loopback. Each path lists the tools, or gives the document, that a test has given it.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

enum Served {
    Tools(Vec<Value>),
    Document(Value),
}

type ByPath = Arc<Mutex<HashMap<String, Served>>>;

pub struct Server {
    address: SocketAddr,
    served: ByPath,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            served: ByPath::default(),
        };
        let served = server.served.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A client that has left is no concern of the test.
                let _ = answer(stream, &served);
            }
        });
        server
    }

    /// The same server as another site, which a crawler reaches by using this one as its proxy. It cannot listen
    /// there, since macOS has only 127.0.0.1.
    pub fn as_site(&self, host: &str) -> Self {
        Self {
            address: SocketAddr::new(host.parse().unwrap(), self.address.port()),
            served: self.served.clone(),
        }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    pub fn serve(&self, path: &str, tools: &[Value]) {
        self.served
            .lock()
            .insert(format!("/{path}"), Served::Tools(tools.to_vec()));
    }

    pub fn serve_document(&self, path: &str, document: Value) {
        self.served
            .lock()
            .insert(format!("/{path}"), Served::Document(document));
    }

    /// The path answers 404 from now on.
    pub fn take_down(&self, path: &str) {
        self.served.lock().remove(&format!("/{path}"));
    }
}

fn answer(mut stream: TcpStream, served: &ByPath) -> io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let request: Value = serde_json::from_slice(&body).unwrap_or_default();
    let target = head.first().and_then(|line| line.split(' ').nth(1));
    let target = target.unwrap_or_default();
    // A proxy is sent the whole URL.
    let url = url::Url::parse(target).ok();
    let path = url.as_ref().map_or(target, url::Url::path);
    let reply =
        |result| json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string();
    let (status, body) = match (served.lock().get(path), request["method"].as_str()) {
        (None, _) => (404, String::new()),
        (Some(Served::Document(document)), _) => (200, document.to_string()),
        (_, Some("initialize")) => (
            200,
            reply(json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}})),
        ),
        (Some(Served::Tools(tools)), Some("tools/list")) => (200, reply(json!({"tools": tools}))),
        _ => (202, String::new()),
    };
    let length = body.len();
    write!(
        stream,
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}"
    )
}
