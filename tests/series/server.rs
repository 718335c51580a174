//! An MCP server on loopback. Each path lists the tools that a test has given it.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

type ToolsByPath = Arc<Mutex<HashMap<String, Vec<Value>>>>;

pub struct Server {
    port: u16,
    tools: ToolsByPath,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            tools: ToolsByPath::default(),
        };
        let tools = server.tools.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A client that has left is no concern of the test.
                let _ = answer(stream, &tools);
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }

    pub fn serve(&self, path: &str, tools: &[Value]) {
        self.tools.lock().insert(format!("/{path}"), tools.to_vec());
    }

    /// The path answers 404 from now on.
    pub fn take_down(&self, path: &str) {
        self.tools.lock().remove(&format!("/{path}"));
    }
}

fn answer(mut stream: TcpStream, tools: &ToolsByPath) -> io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let request: Value = serde_json::from_slice(&body).unwrap_or_default();
    let path = head.first().and_then(|line| line.split(' ').nth(1));
    let reply =
        |result| json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string();
    let (status, body) = match (
        tools.lock().get(path.unwrap_or_default()),
        request["method"].as_str(),
    ) {
        (None, _) => (404, String::new()),
        (_, Some("initialize")) => (
            200,
            reply(json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}})),
        ),
        (Some(tools), Some("tools/list")) => (200, reply(json!({"tools": tools}))),
        _ => (202, String::new()),
    };
    let length = body.len();
    write!(
        stream,
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}"
    )
}
