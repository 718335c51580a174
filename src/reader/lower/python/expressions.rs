//! Python's expressions.

use std::rc::Rc;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, BoolOp, InterpolatedStringElement, Operator};

use super::{Lowering, offset_of};
use crate::reader::syntax::{Call, Expr};

impl Lowering {
    pub(super) fn expression(&mut self, expression: &ast::Expr) -> Expr {
        let offset = offset_of(expression);
        match expression {
            ast::Expr::NoneLiteral(_) => Expr::Null,
            ast::Expr::EllipsisLiteral(_) => Expr::Name("...".into()),
            ast::Expr::BooleanLiteral(it) => Expr::Boolean(it.value),
            ast::Expr::NumberLiteral(it) => number(&it.value).map_or(Expr::Unknown, Expr::Number),
            ast::Expr::StringLiteral(it) => Expr::text(it.value.to_str()),
            ast::Expr::FString(it) => self.template(&it.value),
            ast::Expr::Name(it) => Expr::Name(it.id.as_str().into()),
            ast::Expr::Attribute(it) => match self.expression(&it.value) {
                Expr::Name(name) if ["self", "cls"].contains(&&*name) => {
                    Expr::Name(format!("this.{}", it.attr).into())
                }
                object => Expr::member(Rc::new(object), &it.attr),
            },
            ast::Expr::Subscript(it) => {
                Expr::Member(self.shared(&it.value), Box::new(self.expression(&it.slice)))
            }
            ast::Expr::List(ast::ExprList { elts, .. })
            | ast::Expr::Set(ast::ExprSet { elts, .. })
            | ast::Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                Expr::List(elts.iter().map(|item| self.expression(item)).collect())
            }
            ast::Expr::Starred(it) => Expr::Spread(Box::new(self.expression(&it.value))),
            ast::Expr::Dict(it) => {
                let items = it.items.iter().map(|item| {
                    let key = item.key.as_ref().map(|key| self.expression(key));
                    self.property(key, &item.value)
                });
                let object = Expr::Object {
                    properties: items.collect(),
                    offset,
                };
                self.blocks.noted(object)
            }
            ast::Expr::Call(it) => self.call(it, offset),
            ast::Expr::Await(it) => self.expression(&it.value),
            ast::Expr::BinOp(it) if matches!(it.op, Operator::Add | Operator::BitOr) => {
                Expr::Add(self.shared(&it.left), self.shared(&it.right))
            }
            ast::Expr::UnaryOp(it) if it.op == ast::UnaryOp::Not => {
                Expr::Not(Box::new(self.expression(&it.operand)))
            }
            ast::Expr::BoolOp(it) if it.op == BoolOp::Or => {
                let choices = it.values.iter().map(|value| self.expression(value));
                choices
                    .reduce(|first, second| Expr::Or(Rc::new(first), Rc::new(second)))
                    .unwrap_or(Expr::Unknown)
            }
            ast::Expr::If(it) => Expr::If {
                test: Box::new(self.expression(&it.test)),
                then: self.shared(&it.body),
                otherwise: self.shared(&it.orelse),
            },
            ast::Expr::ListComp(it) if it.generators.len() == 1 => {
                let generator = &it.generators[0];
                self.each(&generator.iter, &generator.target, "map", |lowering| {
                    generator
                        .ifs
                        .iter()
                        .for_each(|test| lowering.visit_expr(test));
                    let item = lowering.expression(&it.elt);
                    lowering.blocks.add_last_return(item);
                })
            }
            other => {
                visitor::walk_expr(self, other);
                Expr::Unknown
            }
        }
    }

    fn shared(&mut self, expression: &ast::Expr) -> Rc<Expr> {
        Rc::new(self.expression(expression))
    }

    /// Lowers one entry of a dictionary. An entry without a key is `**value`.
    fn property(&mut self, key: Option<Expr>, value: &ast::Expr) -> (Expr, Expr) {
        let value = self.expression(value);
        match key {
            Some(key) => (key, value),
            None => (Expr::Unknown, Expr::Spread(Box::new(value))),
        }
    }

    fn call(&mut self, call: &ast::ExprCall, offset: usize) -> Expr {
        let keywords = call
            .arguments
            .keywords
            .iter()
            .map(|it| self.property(it.arg.as_deref().map(Expr::text), &it.value));
        let properties: Vec<_> = keywords.collect();
        let keywords = (!properties.is_empty())
            .then(|| self.blocks.noted(Expr::Object { properties, offset }));
        let arguments = call
            .arguments
            .args
            .iter()
            .map(|argument| self.expression(argument))
            .collect();
        let call = Call {
            callee: self.expression(&call.func),
            arguments,
            keywords,
            offset,
        };
        self.blocks.noted(Expr::Call(Box::new(call)))
    }

    fn template(&mut self, value: &ast::FStringValue) -> Expr {
        let mut parts = Vec::new();
        for part in value {
            match part {
                ast::FStringPart::Literal(text) => parts.push(Expr::text(text)),
                ast::FStringPart::FString(formatted) => {
                    parts.extend(formatted.elements.iter().map(|element| match element {
                        InterpolatedStringElement::Literal(text) => Expr::text(&text.value),
                        InterpolatedStringElement::Interpolation(inner) => {
                            self.expression(&inner.expression)
                        }
                    }))
                }
            }
        }
        Expr::Template(parts)
    }
}

fn number(number: &ast::Number) -> Option<f64> {
    match number {
        ast::Number::Int(whole) => whole.as_i64().map(|whole| whole as f64),
        ast::Number::Float(real) => Some(*real),
        ast::Number::Complex { .. } => None,
    }
}
