//! A folder to run the binary in, with one listed server on loopback that hangs up on every caller.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

const COLLECTING: &str = "--registry dump.json --skip-evidence --contact me@census.test --allow-net 127.0.0.1 --rate 500";

pub struct Home {
    folder: tempfile::TempDir,
    calls: Arc<AtomicUsize>,
}

impl Home {
    /// The server is `test.a/shy`.
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let home = Self {
            folder: tempfile::tempdir().unwrap(),
            calls: Arc::default(),
        };
        let calls = home.calls.clone();
        std::thread::spawn(move || {
            for _call in listener.incoming() {
                calls.fetch_add(1, Ordering::SeqCst);
            }
        });
        let remote = json!({"type": "streamable-http", "url": url});
        home.write(
            "dump.json",
            &json!([{"name": "test.a/shy", "remotes": [remote]}]).to_string(),
        );
        home
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    /// Standard error. The command must end with `status`.
    pub fn run(&self, arguments: &str, status: i32) -> String {
        let output = crate::common::program()
            .args(arguments.split_whitespace())
            .current_dir(self.folder.path())
            .output()
            .unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {errors}");
        errors
    }

    /// Runs a command that collects, and returns whether it contacted the server.
    pub fn collect(&self, arguments: &str, status: i32) -> bool {
        self.run(&format!("{arguments} {COLLECTING}"), status);
        self.calls.swap(0, Ordering::SeqCst) > 0
    }
}
