//! The value of an expression, as far as it can be told without running the code.

use std::rc::Rc;

use indexmap::IndexMap;

use super::syntax::{Class, Function, Name};
use crate::text::pattern;

const LONGEST_TEXT: usize = 256 << 10;

/// A block with values for its names, as an index into the evaluator's list of scopes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position<'s> {
    pub file: &'s str,
    pub offset: usize,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Certainty {
    /// A part of it is unknown.
    Partial,
    /// One of the values that it can have, such as a default.
    Likely,
    Certain,
}

#[derive(Clone)]
pub enum Value<'s> {
    Unknown,
    Null,
    Boolean(bool),
    Number(f64),
    Text(Rc<str>, Certainty),
    /// An unknown item in a list may stand for any number of items.
    List(Rc<[Value<'s>]>),
    Object(Rc<Object<'s>>),
    Function(Rc<Function>, ScopeId),
    /// A class, with the scope of its body.
    Class(Rc<Class>, ScopeId),
    Module(&'s str),
    Foreign(Rc<Foreign<'s>>),
}

#[derive(Clone, Default)]
pub struct Object<'s> {
    pub entries: IndexMap<Name, Value<'s>>,
    /// Whether it may have keys that are not among the entries.
    pub is_open: bool,
    /// The literals that it was made of.
    pub origins: Vec<Position<'s>>,
}

/// A value from a library, such as `z.string().optional()` or `list[str]`, recorded as the chain of calls that made it.
pub struct Foreign<'s> {
    pub receiver: Value<'s>,
    pub name: Name,
    pub arguments: Vec<Value<'s>>,
    pub keywords: Rc<Object<'s>>,
    /// The dependency that it was imported from, as the source calls that.
    pub library: Option<Name>,
}

impl<'s> Object<'s> {
    pub fn get(&self, key: &str) -> Option<&Value<'s>> {
        self.entries.get(key)
    }

    /// The value of the first of `keys` that it has, unless that is null.
    pub fn first_of(&self, keys: &[&str]) -> Option<&Value<'s>> {
        keys.iter()
            .find_map(|key| self.get(key).filter(|value| !matches!(value, Value::Null)))
    }

    pub fn spread(&mut self, other: &Value<'s>) {
        match other {
            Value::Object(other) if self.entries.len() + other.entries.len() <= MOST_ITEMS => {
                self.entries.extend(other.entries.clone());
                self.origins.extend(other.origins.iter().take(16));
                self.is_open |= other.is_open;
            }
            Value::Null | Value::Boolean(_) => {}
            _ => self.is_open = true,
        }
    }
}

/// The most items of one list or object. Without a limit, code that doubles one again and again would exhaust memory.
pub const MOST_ITEMS: usize = 10_000;

impl<'s> Value<'s> {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into(), Certainty::Certain)
    }

    pub fn foreign(
        receiver: Self,
        name: &str,
        arguments: Vec<Self>,
        keywords: Rc<Object<'s>>,
    ) -> Self {
        Self::Foreign(Rc::new(Foreign {
            library: receiver.library(),
            receiver,
            name: name.into(),
            arguments,
            keywords,
        }))
    }

    /// A module that is not in the package.
    pub fn dependency(module: &str) -> Self {
        Self::Foreign(Rc::new(Foreign {
            receiver: Self::Unknown,
            name: module.into(),
            arguments: Vec::new(),
            keywords: Rc::default(),
            library: Some(module.into()),
        }))
    }

    pub fn library(&self) -> Option<Name> {
        if let Self::Foreign(foreign) = self {
            foreign.library.clone()
        } else {
            None
        }
    }

    /// Whether it comes from a framework for agents, whose tools go to a model of their own and to no MCP client.
    pub fn is_of_an_agent(&self) -> bool {
        let frameworks = pattern!(
            r"(?x-u) ^( pydantic_ai | @?langchain\w* | langgraph | smolagents | crewai\w* | strands | autogen\w* | llama_?index
            | agno | @openai/agents\w* ) ([./-]|$) | ^(ai | agents (\.\w+)?) $"
        );
        self.library()
            .is_some_and(|library| frameworks.is_match(&library) && !library.contains("mcp"))
    }

    /// Text of which no part is missing.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text, certainty) if *certainty != Certainty::Partial => Some(text),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&Rc<Object<'s>>> {
        if let Self::Object(object) = self {
            Some(object)
        } else {
            None
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown | Self::Foreign(_))
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Null => Some(false),
            Self::Boolean(truth) => Some(*truth),
            Self::Number(number) => Some(*number != 0.0),
            Self::Text(text, Certainty::Certain) => Some(!text.is_empty()),
            Self::Object(object) if object.is_open => None,
            Self::List(_)
            | Self::Object(_)
            | Self::Function(..)
            | Self::Class(..)
            | Self::Module(_) => Some(true),
            Self::Text(..) | Self::Unknown | Self::Foreign(_) => None,
        }
    }

    /// Marks it as only one of several values that its expression can have.
    pub fn doubted(self) -> Self {
        match self {
            Self::Text(text, Certainty::Certain) => Self::Text(text, Certainty::Likely),
            Self::Object(object) => Self::Object(Rc::new(Object {
                is_open: true,
                ..Rc::unwrap_or_clone(object)
            })),
            Self::Null | Self::Boolean(_) | Self::Number(_) => Self::Unknown,
            other => other,
        }
    }

    /// One text of `parts`, with an ellipsis for each that is unknown.
    pub fn concatenation(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = String::new();
        let mut least = Certainty::Certain;
        for part in parts {
            let (text, certainty) = match part {
                Self::Text(text, certainty) if joined.len() + text.len() <= LONGEST_TEXT => {
                    (text, certainty)
                }
                Self::Number(number) => (number.to_string().into(), Certainty::Certain),
                _ => ("…".into(), Certainty::Partial),
            };
            joined += &text;
            if certainty < least {
                least = certainty;
            }
        }
        Self::Text(joined.into(), least)
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().take(MOST_ITEMS).collect())
    }

    /// What spreading it adds to a list.
    pub fn items(&self) -> Vec<Self> {
        if let Self::List(items) = self {
            items.to_vec()
        } else {
            vec![Self::Unknown]
        }
    }
}
