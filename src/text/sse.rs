//! Server-sent events, parsed as the bytes arrive.

use std::borrow::Cow;
use std::time::Duration;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    pub name: String,
    pub data: String,
}

/// Whether more bytes may follow those in a buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum StreamState {
    Open,
    Ended,
}

/// A cursor over a buffer that only grows, so that the bytes can also be kept as they were received.
#[derive(Default)]
pub struct Parser {
    line_start: usize,
    /// The offset up to which no line end was found, so that a long line is searched only once.
    searched: usize,
    after_cr: bool,
    name: String,
    data: Option<String>,
}

impl Parser {
    /// The next event in `buffer`. Once the stream has ended, an event that lacks its blank line counts too.
    pub fn next(&mut self, buffer: &[u8], state: StreamState) -> Option<Event> {
        while let Some(line) = self.next_line(buffer, state) {
            // Lossy decoding is many times slower, and seldom needed.
            let line = match str::from_utf8(line) {
                Ok(line) => Cow::Borrowed(line),
                Err(_) => String::from_utf8_lossy(line),
            };
            let line = line.trim_start_matches('\u{feff}');
            let (field, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match (field, &mut self.data) {
                ("event", _) => value.clone_into(&mut self.name),
                ("data", Some(data)) => data.extend(["\n", value]),
                ("data", None) => self.data = Some(value.to_owned()),
                _ if line.is_empty() => {
                    if let Some(event) = self.dispatch() {
                        return Some(event);
                    }
                }
                _ => {}
            }
        }
        if state == StreamState::Ended {
            self.dispatch()
        } else {
            None
        }
    }

    /// How much of the buffer lies before the next event.
    pub fn consumed(&self) -> usize {
        self.line_start
    }

    fn dispatch(&mut self) -> Option<Event> {
        let name = std::mem::take(&mut self.name);
        self.data
            .take()
            .filter(|data| !data.trim().is_empty())
            .map(|data| Event { name, data })
    }

    fn next_line<'b>(&mut self, buffer: &'b [u8], state: StreamState) -> Option<&'b [u8]> {
        let first = *buffer.get(self.line_start)?;
        if std::mem::take(&mut self.after_cr) && first == b'\n' {
            self.line_start += 1;
        }
        let start = self.line_start;
        let from = self.searched.max(self.line_start);
        self.searched = buffer.len();
        let line_end = memchr::memchr2(b'\r', b'\n', &buffer[from..]).map(|found| from + found);
        let line_end = line_end
            .or((state == StreamState::Ended && start < buffer.len()).then_some(buffer.len()))?;
        self.after_cr = buffer.get(line_end) == Some(&b'\r');
        self.line_start = buffer.len().min(line_end + 1);
        self.searched = self.line_start;
        Some(&buffer[start..line_end])
    }
}

/// The events of a finished stream.
pub fn events(stream: &[u8]) -> impl Iterator<Item = Event> {
    let mut parser = Parser::default();
    std::iter::from_fn(move || parser.next(stream, StreamState::Ended))
}

/// Where a stream that has closed may be taken up again, and after how long.
#[derive(Debug, PartialEq)]
pub struct Resumption {
    pub last_event_id: String,
    pub retry: Option<Duration>,
}

/// `None` unless a complete event had an id. Resuming from the id of a cut-off event would skip that event.
pub fn resumption(stream: &str) -> Option<Resumption> {
    let mut parser = Parser::default();
    let mut pending_id = None;
    let mut last_id = None;
    let mut retry = None;
    while let Some(line) = parser.next_line(stream.as_bytes(), StreamState::Open) {
        let line = str::from_utf8(line).unwrap_or(":");
        match line.split_once(':') {
            Some(("id", id)) => pending_id = Some(id.trim()),
            Some(("retry", milliseconds)) => {
                retry = milliseconds.trim().parse().ok().map(Duration::from_millis)
            }
            None if line.is_empty() => last_id = pending_id,
            _ => {}
        }
    }
    last_id.filter(|id| !id.is_empty()).map(|id| Resumption {
        last_event_id: id.to_owned(),
        retry,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn in_pieces(stream: &[u8], size: usize) -> Vec<Event> {
        let mut parser = Parser::default();
        let mut found = Vec::new();
        for length in (0..stream.len()).step_by(size) {
            found.extend(std::iter::from_fn(|| {
                parser.next(&stream[..length], StreamState::Open)
            }));
        }
        found.extend(std::iter::from_fn(|| {
            parser.next(stream, StreamState::Ended)
        }));
        found
    }

    #[test]
    fn comments_empty_events_and_a_missing_last_line_are_tolerated() {
        let stream =
            "\u{feff}data:\n\n: ping\nid: 1\nevent: endpoint\ndata: /a\n\ndata:b\ndata:  c";
        let found: Vec<_> = events(stream.as_bytes())
            .map(|event| (event.name, event.data))
            .collect();
        assert_eq!(
            found,
            [
                ("endpoint".into(), "/a".into()),
                (String::new(), "b\n c".into())
            ]
        );
    }

    proptest! {
        #![proptest_config(crate::internal::support::seeded())]

        #[test]
        fn what_was_written_is_read_back(texts in prop::collection::vec("[a-z{]\\PC{0,9}(\n[a-z]{0,3})?", 0..5), end in "\r|\n|\r\n", size in 1..9usize) {
            let write = |text: &String| text.split('\n').map(|line| format!("data: {line}{end}")).collect::<String>() + &end;
            let stream: String = texts.iter().map(write).collect();
            let read: Vec<_> = in_pieces(stream.as_bytes(), size).into_iter().map(|event| event.data).collect();
            prop_assert_eq!(read, texts);
        }

        #[test]
        fn chunking_never_matters(stream in "(data:|event:|\r|\n|\\PC){0,40}", size in 1..9usize) {
            prop_assert_eq!(in_pieces(stream.as_bytes(), size), events(stream.as_bytes()).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_stream_resumes_after_its_last_whole_event() {
        let expected = Resumption {
            last_event_id: "1".into(),
            retry: Some(Duration::from_millis(50)),
        };
        assert_eq!(
            resumption("id: 1\r\nretry: 50\r\ndata:\r\n\r\nid: 2\ndata: {\"cut"),
            Some(expected)
        );
        assert_eq!(resumption(": ping\n\n"), None);
    }
}
