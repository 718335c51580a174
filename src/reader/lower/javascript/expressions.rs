//! JavaScript's expressions.

use std::rc::Rc;

use oxc_ast::ast::{
    self, AssignmentOperator, BinaryOperator, Expression, LogicalOperator, MemberExpression,
    UnaryOperator,
};
use oxc_ast_visit::{Visit, walk};

use super::Lowering;
use crate::reader::forms::HINTS;
use crate::reader::lower::blocks::BlockKind;
use crate::reader::syntax::{Expr, SUPER_ARGUMENTS};

impl Lowering {
    pub(super) fn expression(&mut self, expression: &Expression) -> Expr {
        match expression.get_inner_expression() {
            Expression::BooleanLiteral(it) => Expr::Boolean(it.value),
            Expression::NullLiteral(_) => Expr::Null,
            Expression::NumericLiteral(it) => Expr::Number(it.value),
            Expression::StringLiteral(it) => Expr::text(&it.value),
            Expression::TemplateLiteral(it) => self.template(it),
            Expression::TaggedTemplateExpression(it) => self.template(&it.quasi),
            Expression::Identifier(it) if it.name == "undefined" => Expr::Null,
            Expression::Identifier(it) => Expr::Name(it.name.as_str().into()),
            Expression::ArrayExpression(it) => Expr::List(
                it.elements
                    .iter()
                    .map(|element| self.element(element))
                    .collect(),
            ),
            Expression::ObjectExpression(it) => self.object(it),
            Expression::ArrowFunctionExpression(it) => self.arrow(it),
            Expression::FunctionExpression(it) => self.function(it),
            Expression::ClassExpression(it) => self.class(it),
            Expression::AwaitExpression(it) => self.expression(&it.argument),
            Expression::ImportExpression(it) => imported(&self.expression(&it.source)),
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::CallExpression(it) => self.call(&it.callee, &it.arguments, it.span.start),
            Expression::NewExpression(it) => self.call(&it.callee, &it.arguments, it.span.start),
            Expression::ChainExpression(it) => match &it.expression {
                ast::ChainElement::CallExpression(it) => {
                    self.call(&it.callee, &it.arguments, it.span.start)
                }
                other => other
                    .as_member_expression()
                    .map_or(Expr::Unknown, |member| self.member(member)),
            },
            Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
                Expr::Add(self.shared(&it.left), self.shared(&it.right))
            }
            Expression::LogicalExpression(it) if it.operator == LogicalOperator::And => Expr::If {
                test: Box::new(self.expression(&it.left)),
                then: self.shared(&it.right),
                otherwise: Rc::new(Expr::Boolean(false)),
            },
            Expression::LogicalExpression(it) => {
                Expr::Or(self.shared(&it.left), self.shared(&it.right))
            }
            Expression::ConditionalExpression(it) => Expr::If {
                test: Box::new(self.expression(&it.test)),
                then: self.shared(&it.consequent),
                otherwise: self.shared(&it.alternate),
            },
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot => {
                Expr::Not(Box::new(self.expression(&it.argument)))
            }
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::Void => {
                self.visit_expression(&it.argument);
                Expr::Null
            }
            Expression::SequenceExpression(it) => self.sequence(&it.expressions),
            other => match other.as_member_expression() {
                Some(member) => self.member(member),
                None => {
                    walk::walk_expression(self, other);
                    Expr::Unknown
                }
            },
        }
    }

    fn shared(&mut self, expression: &Expression) -> Rc<Expr> {
        Rc::new(self.expression(expression))
    }

    fn sequence(&mut self, expressions: &[Expression]) -> Expr {
        let Some((last, others)) = expressions.split_last() else {
            return Expr::Unknown;
        };
        others.iter().for_each(|other| self.visit_expression(other));
        self.expression(last)
    }

    fn template(&mut self, template: &ast::TemplateLiteral) -> Expr {
        let mut parts = Vec::new();
        for (index, piece) in template.quasis.iter().enumerate() {
            parts.push(Expr::text(
                piece.value.cooked.as_ref().unwrap_or(&piece.value.raw),
            ));
            parts.extend(
                template
                    .expressions
                    .get(index)
                    .map(|inner| self.expression(inner)),
            );
        }
        if parts.len() == 1 {
            parts.remove(0)
        } else {
            Expr::Template(parts)
        }
    }

    fn element(&mut self, element: &ast::ArrayExpressionElement) -> Expr {
        match element {
            ast::ArrayExpressionElement::SpreadElement(it) => {
                Expr::Spread(Box::new(self.expression(&it.argument)))
            }
            other => other
                .as_expression()
                .map_or(Expr::Null, |it| self.expression(it)),
        }
    }

    pub(super) fn key(&mut self, key: &ast::PropertyKey) -> Expr {
        match (key.name(), key.as_expression()) {
            (Some(name), _) => Expr::text(&name),
            (None, Some(computed)) => self.expression(computed),
            (None, None) => Expr::Unknown,
        }
    }

    fn object(&mut self, object: &ast::ObjectExpression) -> Expr {
        let properties = object.properties.iter().map(|property| match property {
            ast::ObjectPropertyKind::SpreadProperty(it) => (
                Expr::Unknown,
                Expr::Spread(Box::new(self.expression(&it.argument))),
            ),
            ast::ObjectPropertyKind::ObjectProperty(it) => {
                (self.key(&it.key), self.expression(&it.value))
            }
        });
        let object = Expr::Object {
            properties: properties.collect(),
            offset: object.span.start as usize,
        };
        self.blocks.noted(object)
    }

    fn member(&mut self, member: &MemberExpression) -> Expr {
        if let Some(name) = dotted_name(member) {
            return Expr::Name(name.into());
        }
        let key = match member {
            MemberExpression::ComputedMemberExpression(it) => self.expression(&it.expression),
            other => other
                .static_property_name()
                .map_or(Expr::Unknown, Expr::text),
        };
        Expr::Member(self.shared(member.object()), Box::new(key))
    }

    fn call(&mut self, callee: &Expression, arguments: &[ast::Argument], offset: u32) -> Expr {
        if let Some(enumeration) = self.compiled_enumeration(callee, offset) {
            return enumeration;
        }
        let is_super = matches!(callee, Expression::Super(_));
        let callee = self.expression(callee);
        let arguments = arguments.iter().map(|argument| match argument {
            ast::Argument::SpreadElement(it) => {
                Expr::Spread(Box::new(self.expression(&it.argument)))
            }
            other => other
                .as_expression()
                .map_or(Expr::Unknown, |it| self.expression(it)),
        });
        let mut arguments: Vec<_> = arguments.collect();
        if is_super {
            let arguments = self.blocks.keep(Expr::List(arguments));
            self.blocks
                .declare(SUPER_ARGUMENTS, arguments, Some(BlockKind::Class));
            return Expr::Unknown;
        }
        match (callee.last_name(), &arguments[..]) {
            ("require", [module]) => imported(module),
            // What compilers put around `require`.
            ("__importDefault" | "__importStar" | "__toESM", [_, ..]) => arguments.remove(0),
            ("__exportStar", [Expr::Import(module), ..]) => {
                self.blocks.add_star_import(module);
                Expr::Unknown
            }
            _ => self
                .blocks
                .noted(Expr::call(callee, arguments, offset as usize)),
        }
    }

    fn assignment(&mut self, assignment: &ast::AssignmentExpression) -> Expr {
        let value = self.expression(&assignment.right);
        // `exports.a = exports.b = void 0` only announces the exports, and gives them no value.
        if matches!(value, Expr::Null) {
            return value;
        }
        let value = self.blocks.keep(value);
        if let ast::AssignmentTarget::AssignmentTargetIdentifier(target) = &assignment.left {
            if assignment.operator == AssignmentOperator::Addition {
                self.blocks.extend(&target.name, value);
            } else {
                self.blocks.assign(&target.name, value);
            }
            return Expr::Name(target.name.as_str().into());
        }
        let Some(member) = assignment.left.as_member_expression() else {
            return Expr::Unknown;
        };
        if let Some(name) = dotted_name(member) {
            let kind = if name.starts_with("this.") {
                BlockKind::Class
            } else {
                BlockKind::Function
            };
            self.blocks.declare(&name, value, Some(kind));
            return Expr::Name(name.into());
        }
        if let Some(hint) = member
            .static_property_name()
            .filter(|name| HINTS.contains(name))
        {
            let properties = vec![(Expr::text(hint), Expr::Unknown)];
            self.blocks.keep(Expr::Object {
                properties,
                offset: assignment.span.start as usize,
            });
        }
        Expr::Unknown
    }
}

fn imported(module: &Expr) -> Expr {
    module
        .as_text()
        .map_or(Expr::Unknown, |module| Expr::Import(module.into()))
}

/// The dotted name of a member that our syntax treats as a plain name: `this.a` or `exports.a`.
fn dotted_name(member: &MemberExpression) -> Option<String> {
    let key = match member {
        MemberExpression::PrivateFieldExpression(it) => it.field.name.as_str(),
        other => other.static_property_name()?,
    };
    match member.object() {
        Expression::ThisExpression(_) => Some(format!("this.{key}")),
        Expression::Identifier(it) if it.name == "exports" => Some(format!("exports.{key}")),
        Expression::Identifier(it) if it.name == "module" && key == "exports" => {
            Some("exports.default".into())
        }
        Expression::StaticMemberExpression(it) if it.object.is_specific_id("module") => {
            Some(format!("exports.{key}"))
        }
        _ => None,
    }
}
