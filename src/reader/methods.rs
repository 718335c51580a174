//! The few operators and built-in methods with which declarations are put together.

use std::rc::Rc;

use super::evaluate::{Arguments, Evaluator};
use super::value::{Certainty, Object, Value};

pub fn add<'s>(left: Value<'s>, right: Value<'s>) -> Value<'s> {
    match (&left, &right) {
        (Value::Number(left), Value::Number(right)) => Value::Number(left + right),
        (Value::Text(..), _) | (_, Value::Text(..)) => Value::concatenation([left, right]),
        (Value::List(_), _) | (_, Value::List(_)) => {
            Value::list([left.items(), right.items()].concat())
        }
        (Value::Object(_), _) | (_, Value::Object(_)) => merged(&[left, right]),
        // Python's `str | None`.
        _ => Value::foreign(Value::Unknown, "Union", vec![left, right], Rc::default()),
    }
}

fn merged<'s>(parts: &[Value<'s>]) -> Value<'s> {
    let mut object = Object::default();
    parts.iter().for_each(|part| object.spread(part));
    Value::Object(Rc::new(object))
}

/// `None` when it is no method that we know.
pub fn call<'s>(
    evaluator: &mut Evaluator<'s>,
    receiver: &Value<'s>,
    name: &str,
    arguments: &Arguments<'s>,
) -> Option<Value<'s>> {
    let given = &arguments.positional[..];
    match receiver {
        Value::Text(text, certainty) => of_text(text, *certainty, name, given),
        Value::List(items) => of_list(evaluator, items, name, given),
        Value::Object(object) if object.get(name).is_none() => of_object(object, name, given),
        Value::Foreign(_) | Value::Unknown => match (name, given) {
            (
                "freeze" | "dedent" | "cleandoc" | "structuredClone" | "deepcopy" | "list"
                | "tuple",
                [inner],
            ) => Some(inner.clone()),
            ("dict", _) => Some(merged(
                &[given, &[Value::Object(arguments.keywords.clone())]].concat(),
            )),
            ("assign", [Value::Object(_), ..]) => Some(merged(given)),
            ("entries" | "values" | "keys", [Value::Object(object)]) => {
                of_object(object, name, &[])
            }
            _ => None,
        },
        _ => None,
    }
}

fn of_text<'s>(
    text: &str,
    certainty: Certainty,
    name: &str,
    given: &[Value<'s>],
) -> Option<Value<'s>> {
    let changed = match (name, given) {
        ("trim" | "strip", []) => text.trim().to_owned(),
        ("toLowerCase" | "lower", []) => text.to_lowercase(),
        ("toUpperCase" | "upper", []) => text.to_uppercase(),
        ("join", [Value::List(items)]) => return Some(joined(items, text)),
        ("concat", _) => {
            return Some(Value::concatenation(
                [&[Value::Text(text.into(), certainty)], given].concat(),
            ));
        }
        ("format" | "replace" | "replaceAll", _) => {
            return Some(Value::Text(text.into(), Certainty::Partial));
        }
        _ => return None,
    };
    Some(Value::Text(changed.into(), certainty))
}

fn joined<'s>(items: &[Value<'s>], separator: &str) -> Value<'s> {
    let separator = Value::text(separator);
    let parts = items
        .iter()
        .flat_map(|item| [separator.clone(), item.clone()]);
    Value::concatenation(parts.skip(1))
}

fn of_list<'s>(
    evaluator: &mut Evaluator<'s>,
    items: &[Value<'s>],
    name: &str,
    given: &[Value<'s>],
) -> Option<Value<'s>> {
    Some(match (name, given) {
        ("join", [separator]) => joined(items, separator.as_text()?),
        // A tool that a filter turns off is still declared.
        ("filter" | "slice" | "sort", _) => Value::list(items.to_vec()),
        ("concat", _) => Value::list(
            items
                .iter()
                .cloned()
                .chain(given.iter().flat_map(Value::items)),
        ),
        ("flat", _) => Value::list(items.iter().flat_map(Value::items)),
        ("map" | "flatMap", [Value::Function(function, home)]) => {
            let results = items
                .iter()
                .map(|item| evaluator.apply(function, *home, &Arguments::of(vec![item.clone()])));
            if name == "map" {
                Value::list(results)
            } else {
                Value::list(results.flat_map(|result| result.items()))
            }
        }
        _ => return None,
    })
}

fn of_object<'s>(object: &Object<'s>, name: &str, given: &[Value<'s>]) -> Option<Value<'s>> {
    let entries = object
        .entries
        .iter()
        .map(|(key, value)| (Value::text(key), value.clone()));
    Some(match (name, given) {
        ("entries" | "items", []) => {
            Value::list(entries.map(|(key, value)| Value::list([key, value])))
        }
        ("values", []) => Value::list(entries.map(|(_, value)| value)),
        ("keys", []) => Value::list(entries.map(|(key, _)| key)),
        ("get", [key, default @ ..]) => match object.get(key.as_text()?) {
            Some(value) => value.clone(),
            None if object.is_open => Value::Unknown,
            None => default.first().cloned().unwrap_or(Value::Null),
        },
        _ => return None,
    })
}
