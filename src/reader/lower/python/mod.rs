//! Python: statements, and the names that they bind.

mod expressions;

use std::rc::Rc;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, PySourceType, Stmt};
use ruff_text_size::Ranged;

use super::blocks::{BlockKind, Blocks};
use crate::reader::forms::HINTS;
use crate::reader::syntax::{Block, Class, Expr, Function, Parameter};

pub fn module(text: &str) -> Block {
    let parsed = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
    let mut lowering = Lowering {
        blocks: Blocks::new(),
    };
    lowering.visit_body(&parsed.syntax().body);
    Block {
        is_broken: parsed.has_invalid_syntax(),
        ..lowering.blocks.into_module()
    }
}

/// Converts ruff's tree to our syntax. For a node that our syntax lacks, the visitor goes on to the expressions inside.
struct Lowering {
    blocks: Blocks,
}

fn offset_of(node: &impl Ranged) -> usize {
    node.start().to_usize()
}

impl<'a> Visitor<'a> for Lowering {
    fn visit_expr(&mut self, expression: &'a ast::Expr) {
        let lowered = self.expression(expression);
        self.blocks.keep(lowered);
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::FunctionDef(it) => {
                let function = self.function(it);
                self.define(&it.name, Expr::Function(Rc::new(function)));
            }
            Stmt::ClassDef(it) => {
                let class = self.class(it);
                self.define(&it.name, Expr::Class(Rc::new(class)));
            }
            Stmt::Assign(it) => self.assign(&it.targets, &it.value),
            Stmt::AnnAssign(it) => it
                .value
                .iter()
                .for_each(|value| self.assign(std::slice::from_ref(&it.target), value)),
            Stmt::AugAssign(it) => {
                let more = self.kept(&it.value);
                if let ast::Expr::Name(target) = &*it.target {
                    self.blocks.extend(&target.id, more);
                }
            }
            Stmt::Return(it) => {
                let value = it
                    .value
                    .as_ref()
                    .map_or(Expr::Null, |value| self.expression(value));
                self.blocks.add_early_return(value);
            }
            Stmt::For(it) => {
                let each = self.each(&it.iter, &it.target, "forEach", |lowering| {
                    lowering.visit_body(&it.body)
                });
                self.blocks.keep(each);
            }
            Stmt::Import(it) => it.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(it) => self.import_from(it),
            _ => visitor::walk_stmt(self, statement),
        }
    }
}

impl Lowering {
    fn kept(&mut self, expression: &ast::Expr) -> Rc<Expr> {
        let lowered = self.expression(expression);
        self.blocks.keep(lowered)
    }

    fn define(&mut self, name: &str, value: Expr) {
        let value = self.blocks.keep(value);
        self.declare(name, value);
    }

    fn declare(&mut self, name: &str, value: Rc<Expr>) {
        if self.blocks.is_in_class_body() {
            self.blocks.declare(&format!("this.{name}"), value, None);
        } else {
            self.blocks.declare(name, value, None);
        }
    }

    fn assign(&mut self, targets: &[ast::Expr], value: &ast::Expr) {
        let value = self.kept(value);
        targets
            .iter()
            .for_each(|target| self.bind(target, value.clone()));
    }

    fn bind(&mut self, target: &ast::Expr, value: Rc<Expr>) {
        if let ast::Expr::Tuple(targets) = target {
            for (index, target) in targets.elts.iter().enumerate() {
                self.bind(
                    target,
                    Rc::new(Expr::Member(
                        value.clone(),
                        Box::new(Expr::Number(index as f64)),
                    )),
                );
            }
            return;
        }
        match self.expression(target) {
            Expr::Name(name) if name.starts_with("this.") => {
                self.blocks.declare(&name, value, Some(BlockKind::Class))
            }
            Expr::Name(name) => self.declare(&name, value),
            Expr::Member(_, key) if key.as_text().is_some_and(|key| HINTS.contains(&key)) => {
                self.blocks.keep(Expr::Object {
                    properties: vec![(*key, Expr::Unknown)],
                    offset: offset_of(target),
                });
            }
            _ => {}
        }
    }

    /// A loop or a comprehension, as a call of `method` with its body.
    fn each(
        &mut self,
        items: &ast::Expr,
        target: &ast::Expr,
        method: &str,
        body: impl FnOnce(&mut Self),
    ) -> Expr {
        let offset = offset_of(items);
        let items = Rc::new(self.expression(items));
        let name: Rc<str> = "#item".into();
        self.blocks.enter(BlockKind::Function);
        self.blocks.declare(&name, Rc::new(Expr::Unknown), None);
        self.bind(target, Rc::new(Expr::Name(name.clone())));
        body(self);
        let body = self.blocks.leave_function(
            vec![Parameter {
                name,
                annotation: None,
                default: None,
            }],
            offset,
        );
        Expr::call(
            Expr::member(items, method),
            vec![Expr::Function(Rc::new(body))],
            offset,
        )
    }

    fn import(&mut self, alias: &ast::Alias) {
        let top = alias.name.split('.').next().unwrap_or_default();
        let (name, module) = alias
            .asname
            .as_ref()
            .map_or((top, top), |name| (name.as_str(), alias.name.as_str()));
        self.blocks
            .declare(name, Rc::new(Expr::Import(module.into())), None);
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let module =
            ".".repeat(import.level as usize) + import.module.as_deref().unwrap_or_default();
        for alias in &import.names {
            if &alias.name == "*" {
                self.blocks.add_star_import(&module);
            } else {
                let value =
                    Expr::member(Rc::new(Expr::Import(module.as_str().into())), &alias.name);
                self.blocks.declare(
                    alias.asname.as_ref().unwrap_or(&alias.name),
                    Rc::new(value),
                    None,
                );
            }
        }
    }

    /// Opens a function's block. `self` is left out, since a caller does not pass it.
    fn enter_function(&mut self, parameters: &ast::Parameters) -> Vec<Parameter> {
        let named = parameters
            .iter_non_variadic_params()
            .filter(|it| !["self", "cls"].contains(&it.name().as_str()));
        let lowered = named.map(|it| Parameter {
            name: it.name().as_str().into(),
            annotation: it
                .annotation()
                .map(|annotation| self.expression(annotation)),
            default: it
                .default()
                .map(|default| Rc::new(self.expression(default))),
        });
        let lowered = lowered.collect();
        self.blocks.enter(BlockKind::Function);
        for parameter in parameters {
            self.blocks
                .declare(parameter.name(), Rc::new(Expr::Unknown), None);
        }
        lowered
    }

    fn function(&mut self, function: &ast::StmtFunctionDef) -> Function {
        let decorators = function
            .decorator_list
            .iter()
            .map(|it| self.expression(&it.expression));
        let decorators = decorators.collect();
        let parameters = self.enter_function(&function.parameters);
        for statement in &function.body {
            match statement {
                Stmt::Return(ast::StmtReturn {
                    value: Some(value), ..
                }) => {
                    let value = self.expression(value);
                    self.blocks.add_last_return(value);
                }
                other => self.visit_stmt(other),
            }
        }
        Function {
            name: function.name.as_str().into(),
            docstring: docstring_of(&function.body),
            decorators,
            ..self.blocks.leave_function(parameters, offset_of(function))
        }
    }

    fn class(&mut self, class: &ast::StmtClassDef) -> Class {
        let bases = class
            .bases()
            .iter()
            .map(|base| self.expression(base))
            .collect();
        let mut fields = Vec::new();
        for statement in &class.body {
            if let Stmt::AnnAssign(field) = statement
                && let ast::Expr::Name(name) = &*field.target
            {
                fields.push(Parameter {
                    name: name.id.as_str().into(),
                    annotation: Some(self.expression(&field.annotation)),
                    default: field
                        .value
                        .as_ref()
                        .map(|value| Rc::new(self.expression(value))),
                });
            }
        }
        self.blocks.enter(BlockKind::Class);
        self.visit_body(&class.body);
        Class {
            bases,
            fields,
            body: self.blocks.leave(),
            offset: offset_of(class),
        }
    }
}

/// The docstring of a body, without the indentation of its lines.
fn docstring_of(body: &[Stmt]) -> Option<String> {
    let text = body
        .first()?
        .as_expr_stmt()?
        .value
        .as_string_literal_expr()?
        .value
        .to_str();
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let later_lines = text.lines().skip(1).filter(|line| !line.trim().is_empty());
    let common = later_lines.map(indentation).min().unwrap_or(0);
    let lines = text
        .lines()
        .map(|line| &line[indentation(line).min(common)..]);
    Some(Vec::from_iter(lines).join("\n").trim().to_owned())
}
