//! A JSON file, as a module that exports it.

use std::rc::Rc;

use serde_json::Value;

use crate::reader::syntax::{Block, Expr};

pub fn module(text: &str) -> Block {
    let value = serde_json::from_str(text);
    let mut offsets = Offsets { text, last: 0 };
    let data = Rc::new(value.map_or(Expr::Unknown, |value| lower(&value, &mut offsets)));
    Block {
        names: [("exports.default".into(), data.clone())].into(),
        expressions: vec![data],
        ..Block::default()
    }
}

/// serde_json keeps no positions, so a tool stands where its name is next written.
struct Offsets<'t> {
    text: &'t str,
    last: usize,
}

impl Offsets<'_> {
    fn of(&mut self, object: &Value) -> usize {
        if object["name"].is_string() && object["inputSchema"].is_object() {
            self.last += self.text[self.last..]
                .find(&object["name"].to_string())
                .unwrap_or(0);
        }
        self.last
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
            offset: offsets.of(value),
            properties: members
                .iter()
                .map(|(key, member)| (Expr::text(key), lower(member, offsets)))
                .collect(),
        },
    }
}
