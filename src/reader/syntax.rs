//! As much of JavaScript, TypeScript and Python as it takes to follow a declaration.
//!
//! There is no control flow. A block is its names and a list of expressions, and a loop is a call of `forEach`.

use std::collections::HashMap;
use std::rc::Rc;

pub type Name = Rc<str>;

pub enum Expr {
    Unknown,
    /// `null`, `undefined` or `None`.
    Null,
    Boolean(bool),
    Number(f64),
    Text(Rc<str>),
    /// `this.a` and `exports.a` are names too.
    Name(Name),
    Template(Vec<Expr>),
    /// `+`, and Python's `|`.
    Add(Rc<Expr>, Rc<Expr>),
    Not(Box<Expr>),
    /// The first unless it is false or missing.
    Or(Rc<Expr>, Rc<Expr>),
    If {
        test: Box<Expr>,
        then: Rc<Expr>,
        otherwise: Rc<Expr>,
    },
    List(Vec<Expr>),
    /// A spread. It stands only in a list, among arguments, or as a property's value, where its key is ignored.
    Spread(Box<Expr>),
    Object {
        properties: Vec<(Expr, Expr)>,
        offset: usize,
    },
    Member(Rc<Expr>, Box<Expr>),
    Call(Box<Call>),
    Function(Rc<Function>),
    Class(Rc<Class>),
    Block(Rc<Block>),
    /// A module, by what the source calls it.
    Import(Rc<str>),
}

/// A call, or a `new`.
pub struct Call {
    pub callee: Expr,
    pub arguments: Vec<Expr>,
    /// Python's keyword arguments, as an object.
    pub keywords: Option<Expr>,
    pub offset: usize,
}

pub struct Function {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Rc<Block>,
    pub docstring: Option<String>,
    pub decorators: Vec<Expr>,
    /// Whether anything in it looks like the declaration of a tool.
    pub may_declare: bool,
    pub offset: usize,
}

/// A function's parameter, or a field of a Python class.
pub struct Parameter {
    pub name: Name,
    pub annotation: Option<Expr>,
    pub default: Option<Rc<Expr>>,
}

/// The name, in a class's body, of the list that its constructor gives to `super`.
pub const SUPER_ARGUMENTS: &str = "super()";

/// A class. Its members are the names `this.NAME` of its body.
pub struct Class {
    pub bases: Vec<Expr>,
    pub fields: Vec<Parameter>,
    pub body: Rc<Block>,
    pub offset: usize,
}

#[derive(Default)]
pub struct Block {
    pub names: HashMap<Name, Rc<Expr>>,
    pub expressions: Vec<Rc<Expr>>,
    /// What a function's body returns at its end.
    pub result: Option<Rc<Expr>>,
    /// The modules whose names a module takes over.
    pub star_imports: Vec<Rc<str>>,
    /// Whether this is a module whose file did not parse, so that a part or all of it is missing here.
    pub is_broken: bool,
}

impl Expr {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn member(object: Rc<Self>, key: &str) -> Self {
        Self::Member(object, Box::new(Self::text(key)))
    }

    pub fn call(callee: Self, arguments: Vec<Self>, offset: usize) -> Self {
        Self::Call(Box::new(Call {
            callee,
            arguments,
            keywords: None,
            offset,
        }))
    }

    /// An expression that is one of two, when the reader cannot tell which.
    pub fn either(then: Rc<Self>, otherwise: Rc<Self>) -> Self {
        Self::If {
            test: Box::new(Self::Unknown),
            then,
            otherwise,
        }
    }

    /// The last word of a name or of a member: `tool` for `server.tool`. Empty for anything else.
    pub fn last_name(&self) -> &str {
        match self {
            Self::Name(name) => name.rsplit('.').next().unwrap_or_default(),
            Self::Member(_, key) => key.as_text().unwrap_or_default(),
            _ => "",
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// Whether it is an object that spells out one of these keys.
    pub fn has_key(&self, keys: &[&str]) -> bool {
        let Self::Object { properties, .. } = self else {
            return false;
        };
        properties
            .iter()
            .any(|(key, _)| key.as_text().is_some_and(|key| keys.contains(&key)))
    }
}
