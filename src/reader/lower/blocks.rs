//! The blocks that are open while a file is being lowered.

use std::rc::Rc;

use crate::reader::forms;
use crate::reader::syntax::{Block, Expr, Function, Name, Parameter};

#[derive(Clone, Copy, PartialEq)]
pub enum BlockKind {
    Plain,
    Function,
    Class,
}

struct Open {
    kind: BlockKind,
    block: Block,
    signs_before: usize,
    returns_early: bool,
}

pub struct Blocks {
    module: Block,
    open: Vec<Open>,
    /// How many expressions so far look like the declaration of a tool.
    signs: usize,
}

impl Blocks {
    pub fn new() -> Self {
        Self {
            module: Block::default(),
            open: Vec::new(),
            signs: 0,
        }
    }

    pub fn into_module(self) -> Block {
        self.module
    }

    pub fn enter(&mut self, kind: BlockKind) {
        self.open.push(Open {
            kind,
            block: Block::default(),
            signs_before: self.signs,
            returns_early: false,
        });
    }

    pub fn leave(&mut self) -> Rc<Block> {
        Rc::new(self.open.pop().map(|open| open.block).unwrap_or_default())
    }

    /// Closes a plain block, and keeps it if anything in it is worth a look.
    pub fn leave_plain(&mut self) {
        let block = self.leave();
        if !block.expressions.is_empty() {
            self.keep(Expr::Block(block));
        }
    }

    pub fn leave_function(&mut self, parameters: Vec<Parameter>, offset: usize) -> Function {
        let may_declare = self
            .open
            .last()
            .is_some_and(|open| self.signs > open.signs_before);
        Function {
            name: "".into(),
            parameters,
            body: self.leave(),
            docstring: None,
            decorators: Vec::new(),
            may_declare,
            offset,
        }
    }

    pub fn is_in_class_body(&self) -> bool {
        self.open
            .last()
            .is_some_and(|open| open.kind == BlockKind::Class)
    }

    fn innermost(&mut self, kind: Option<BlockKind>) -> &mut Block {
        let found = self
            .open
            .iter_mut()
            .rfind(|open| kind.is_none_or(|kind| open.kind == kind));
        found.map_or(&mut self.module, |open| &mut open.block)
    }

    /// Passes a new expression through, and notes what it looks like.
    pub fn noted(&mut self, expression: Expr) -> Expr {
        if forms::may_declare(&expression) {
            self.signs += 1;
        }
        expression
    }

    /// Adds an expression to those that the search will visit.
    pub fn keep(&mut self, expression: Expr) -> Rc<Expr> {
        let is_a_leaf = matches!(
            expression,
            Expr::Unknown
                | Expr::Null
                | Expr::Boolean(_)
                | Expr::Number(_)
                | Expr::Text(_)
                | Expr::Name(_)
        );
        let expression = Rc::new(expression);
        if !is_a_leaf {
            self.innermost(None).expressions.push(expression.clone());
        }
        expression
    }

    /// Declares `name` in the innermost block of that kind, or of any.
    pub fn declare(&mut self, name: &str, value: Rc<Expr>, kind: Option<BlockKind>) {
        set(self.innermost(kind), name.into(), value);
    }

    /// Gives a value to a name that was declared before. Bundlers declare at the top, and assign in a function.
    pub fn assign(&mut self, name: &str, value: Rc<Expr>) {
        let declaring = self
            .open
            .iter_mut()
            .rfind(|open| open.block.names.contains_key(name));
        set(
            declaring.map_or(&mut self.module, |open| &mut open.block),
            name.into(),
            value,
        );
    }

    /// `+=`, which may or may not be reached.
    pub fn extend(&mut self, name: &str, more: Rc<Expr>) {
        let declaring = self
            .open
            .iter_mut()
            .rfind(|open| open.block.names.contains_key(name));
        let block = declaring.map_or(&mut self.module, |open| &mut open.block);
        if let Some(value) = block.names.get_mut(name) {
            *value = Rc::new(Expr::either(
                Rc::new(Expr::Add(value.clone(), more)),
                Rc::new(Expr::Unknown),
            ));
        }
    }

    pub fn add_star_import(&mut self, module: &str) {
        self.module.star_imports.push(module.into());
    }

    /// Records a `return` inside a branch, which makes the function's result uncertain.
    pub fn add_early_return(&mut self, value: Expr) {
        self.keep(value);
        if let Some(function) = self.innermost_function() {
            function.returns_early = true;
        }
    }

    /// The return that ends a function.
    pub fn add_last_return(&mut self, value: Expr) {
        let mut result = self.keep(value);
        if let Some(function) = self.innermost_function() {
            if function.returns_early {
                result = Rc::new(Expr::either(result, Rc::new(Expr::Unknown)));
            }
            function.block.result = Some(result);
        }
    }

    fn innermost_function(&mut self) -> Option<&mut Open> {
        self.open
            .iter_mut()
            .rfind(|open| open.kind == BlockKind::Function)
    }
}

/// A name that is given a second value keeps its first, which is then marked as uncertain.
fn set(block: &mut Block, name: Name, value: Rc<Expr>) {
    let known = block
        .names
        .entry(name)
        .or_insert_with(|| Rc::new(Expr::Unknown));
    match (&**known, &*value) {
        (Expr::Unknown, _) => *known = value,
        (Expr::If { test, .. }, _) if matches!(**test, Expr::Unknown) => {}
        _ => *known = Rc::new(Expr::either(known.clone(), value)),
    }
}
