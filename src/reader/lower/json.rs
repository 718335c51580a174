//! A JSON file, as a module that exports it.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use serde_json::Value;

use crate::reader::syntax::{Block, Expr};
use crate::text::pattern;

pub fn module(text: &str) -> Block {
    let value = serde_json::from_str(text);
    let is_broken = value.is_err();
    let mut offsets = Offsets::in_text(text);
    let data = Rc::new(value.map_or(Expr::Unknown, |value| lower(&value, &mut offsets)));
    Block {
        names: [("exports.default".into(), data.clone())].into(),
        expressions: vec![data],
        is_broken,
        ..Block::default()
    }
}

/// The offsets of each `"name"` value. serde_json keeps no positions, so a tool is placed at the next use of its name.
struct Offsets(HashMap<String, VecDeque<usize>>);

impl Offsets {
    fn in_text(text: &str) -> Self {
        let mut by_name = HashMap::<_, VecDeque<_>>::new();
        let names = pattern!(r#""name"\s*:\s*("(?:[^"\\]|\\.)*")"#).captures_iter(text);
        for written in names.filter_map(|found| found.get(1)) {
            if let Ok(name) = serde_json::from_str(written.as_str()) {
                by_name.entry(name).or_default().push_back(written.start());
            }
        }
        Self(by_name)
    }

    fn of(&mut self, object: &Value) -> Option<usize> {
        self.0.get_mut(object["name"].as_str()?)?.pop_front()
    }
}

fn lower(value: &Value, offsets: &mut Offsets) -> Expr {
    match value {
        Value::Null => Expr::Null,
        Value::Bool(truth) => Expr::Boolean(*truth),
        Value::Number(number) => number.as_f64().map_or(Expr::Unknown, Expr::Number),
        Value::String(text) => Expr::text(text),
        Value::Array(items) => Expr::List(items.iter().map(|item| lower(item, offsets)).collect()),
        Value::Object(members) => Expr::Object {
            offset: offsets.of(value).unwrap_or(0),
            properties: members
                .iter()
                .map(|(key, member)| (Expr::text(key), lower(member, offsets)))
                .collect(),
        },
    }
}
